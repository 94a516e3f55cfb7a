"""Marks the ends of paragraphs, which hold their properties.

A paragraph that loses its mark takes the properties of the next. The last mark of a cell, story or content
control cannot be lost, so it stands for the last of both versions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from apostil.pipelines.formats.docx.comparison.story import Story
from apostil.pipelines.formats.docx.settling import CONTENT
from apostil.pipelines.formats.docx.tree import Tree, parent_of
from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import Element

_BLOCKS = ("{*}p", "{*}tbl", "{*}sdt", "{*}customXml")


@dataclass(slots=True)
class Mark:
    """The end of a paragraph of the redline, and its w:pPr in each version that has it."""

    paragraph: Element
    old: Element | None
    new: Element | None
    moved: bool = False


def properties(tree: Tree, paragraph: Element) -> Element:
    """Returns a paragraph's properties; empty ones in place of none."""
    found = tree.child(paragraph, "pPr")
    return tree.new("pPr") if found is None else found


def write_marks(story: Story, marks: Sequence[Mark | None]) -> None:
    """Writes the revisions of the marks in one cell or story, in which None stands for a table."""
    parted = [one for mark in marks for one in _parted(story.tree, mark)]
    for _, group in groupby(parted, lambda mark: mark and mark.paragraph.getparent()):
        together = [mark for mark in group if mark]
        if together and next(together[-1].paragraph.itersiblings(*_BLOCKS), None) is None:
            _share_last(story.tree, together)
    may_join = False
    for mark in parted:
        follows_change, may_join = may_join, mark is not None and (mark.old is None or mark.new is None)
        if mark:
            if follows_change or may_join:
                _lead_with_a_run(story, mark.paragraph, tracked=may_join)
            _write(story, mark)


def _lead_with_a_run(story: Story, paragraph: Element, *, tracked: bool) -> None:
    """Puts an empty run before a changed content control that begins a paragraph.

    Programs that descend from Open-Xml-PowerTools fail to join such a paragraph to another.
    """
    tree = story.tree
    first = next(paragraph.iterchildren(tree.tags("r", "sdt", "smartTag")), None)
    if first is not None and first.tag != tree.r and (revisions := tree.all(*CONTENT, within=first)):
        tree.prepend(paragraph, [run := tree.new("r")])
        if tracked:  # so that the paragraph can go altogether
            story.mark([run], tree.name(revisions[0]))


def _section(tree: Tree, mark: Mark) -> tuple[Element | None, Element | None]:
    return tree.child(mark.old, "sectPr"), tree.child(mark.new, "sectPr")


def _parted(tree: Tree, mark: Mark | None) -> list[Mark | None]:
    """Returns a mark that ends a section in only one version as two: one deleted, and one inserted."""
    if mark is None or mark.old is None or mark.new is None:
        return [mark]
    old, new = _section(tree, mark)
    if (old is None) == (new is None):
        return [mark]
    mark.paragraph.addnext(added := tree.new("p"))
    detach(mark.new)
    return [Mark(mark.paragraph, mark.old, None), Mark(added, None, mark.new)]


def _share_last(tree: Tree, marks: list[Mark]) -> None:
    """Gives the last mark to the version that lacks it, in place of that version's own last."""
    last = marks[-1]
    if last.old is not None and last.new is not None:
        return
    side = "old" if last.old is None else "new"
    for mark in reversed(marks):
        if (own := getattr(mark, side)) is not None:
            if all(one is None for one in (*_section(tree, mark), *_section(tree, last))):
                setattr(last, side, own)
                setattr(mark, side, None)
            return


def _write(story: Story, mark: Mark) -> None:
    tree, paragraph, old, new = story.tree, mark.paragraph, mark.old, mark.new
    own, wanted = tree.child(paragraph, "pPr"), old if new is None else new
    if own is not None and own is not wanted:
        detach(own)
    if wanted is None:
        following = next(paragraph.itersiblings(tree.p))
        ends = takewhile(lambda one: tree.name(one).endswith("RangeEnd"), paragraph.itersiblings())
        tree.prepend(following, [*paragraph, *ends])
        detach(paragraph)
        return
    if own is not wanted and len(wanted):
        paragraph.insert(0, story.carried(wanted) if new is None else wanted)
    if old is None:
        story.marker.mark_paragraph(paragraph, "moveTo" if mark.moved else "ins")
    elif new is None:
        story.marker.mark_paragraph(paragraph, "moveFrom" if mark.moved else "del")
    else:
        _compare(story, paragraph, old, new)


def _compare(story: Story, paragraph: Element, old: Element, new: Element) -> None:
    tree = story.tree
    place = old if old.getparent() is None else parent_of(old)
    story.track(new, "rPr", tree.child(old, "rPr"), place)
    if not story.track(new, "pPr", old, place):
        story.comparison.definitions.pair_lists(old, new)
    if len(new) and new.getparent() is not paragraph:
        paragraph.insert(0, new)
    was, section = tree.child(old, "sectPr"), tree.child(new, "sectPr")
    if was is not None and section is not None:
        story.comparison.sections[section] = was
