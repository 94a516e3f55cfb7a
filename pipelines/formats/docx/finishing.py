"""Does in the trees of the touched parts what cannot be spliced into their bytes."""

from dataclasses import dataclass, field

from lxml import etree

from apostil.pipelines.formats.docx.drafting import Step
from apostil.pipelines.formats.docx.marking import Marker
from apostil.pipelines.formats.docx.restructuring import Restructurer
from apostil.pipelines.formats.docx.review import settle_stories
from apostil.pipelines.formats.docx.settling import settle_formatting
from apostil.pipelines.formats.docx.signature import LABEL, Stamps
from apostil.pipelines.formats.docx.source import DocxSource, XmlPart
from apostil.pipelines.formats.docx.text_boxes import mirror_text_boxes
from apostil.pipelines.formats.docx.thread_edits import mark_replies, remove_comments
from apostil.pipelines.formats.docx.tree import Tree, parent_of
from apostil.pipelines.formats.package import Element, WorkingCopy


@dataclass
class TreeWork:
    """What is left to do in one part, besides settling its labelled revisions and making its splits."""

    stamps: Stamps
    steps: list[Step] = field(default_factory=list)
    joins: list[tuple[int, int]] = field(default_factory=list)
    replies: list[tuple[list[str], str, bytes]] = field(default_factory=list)  # as `mark_replies` takes them
    boxes: set[int] = field(default_factory=set)  # a paragraph of each text box that changes
    withdraws: str = ""  # the author, if the new deletions may lie in pending insertions of their own


def finish(
    package: WorkingCopy,
    source: DocxSource,
    work: dict[XmlPart, TreeWork],
    new_comments: set[str],
    answered: set[str],
    removed: set[str],
) -> list[str]:
    """Does the work, and removes comments. Returns any warning. The sets are of comments' `w:id`s."""
    trees = {part: Tree(package.edit(part.name)) for part in work}
    labelled = [tree for tree in trees.values() if tree.root.xpath(f"boolean(//@{LABEL})")]
    shapes: dict[XmlPart, list[Element]] = {}
    for part, todo in work.items():
        tree = trees[part]
        restructurer = Restructurer(tree, part, Marker(tree, todo.stamps, source.styles))
        boxed = (restructurer.paragraphs[position] for position in todo.boxes)
        shapes[part] = list(
            dict.fromkeys(one for p in boxed for one in p.iterancestors("{*}AlternateContent"))
        )
        if tree in labelled:  # first, so that new paragraphs copy the formatting that stays
            settle_formatting(tree, _labelled)
        if todo.stamps.used:
            restructurer.make(todo.steps, todo.joins, new_comments)
        if todo.replies:
            mark_replies(tree, todo.replies)
    labelled = [tree for tree in trees.values() if tree.root.xpath(f"boolean(//@{LABEL})")]
    for tree in labelled:
        settle_formatting(tree, _labelled)
    lost = settle_stories(package, labelled, _labelled, new_comments | answered)
    for part, todo in work.items():
        if todo.withdraws:
            comments = new_comments | {comment.key for comment in source.comments.values()}
            lost |= _withdraw(package, trees[part], todo.withdraws, comments)
        mirror_text_boxes(trees[part], shapes[part], todo.stamps)
    for tree in labelled:
        etree.strip_attributes(tree.root, LABEL)
    remove_comments(package, lost | removed)
    count = len(lost - removed)
    return [f"Comments that were only on removed text went with it ({count})."] if count else []


def _withdraw(package: WorkingCopy, tree: Tree, author: str, comments: set[str]) -> set[str]:
    """Takes out what an author deleted from their own insertions, as Word does. Returns any lost comments.

    LibreOffice would read one author's insertion and deletion of the same words as no change at all.
    """

    def is_withdrawal(deletion: Element) -> bool:
        holder = parent_of(deletion)
        insertion = tree.child(holder, "ins") if tree.name(holder) in {"rPr", "trPr"} else holder
        signed = {tree.get(one, "author") for one in (insertion, deletion)}
        return tree.name(insertion) == "ins" and signed == {author}

    own = set(filter(is_withdrawal, tree.all("del")))
    return settle_stories(package, [tree], lambda one: one in own or None, comments) if own else set()


def _labelled(revision: Element) -> bool | None:
    state = revision.get(LABEL)
    return None if state is None else state == "1"
