"""Writes the redline of two Word files, part by part."""

import re
from itertools import count

from apostil.pipelines.document import Document
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.comparison.blocks import compare_blocks
from apostil.pipelines.formats.docx.comparison.definitions import Definitions, add_empty_part
from apostil.pipelines.formats.docx.comparison.sections import Sections
from apostil.pipelines.formats.docx.comparison.story import Comparison, Story
from apostil.pipelines.formats.docx.comparison.version import Version
from apostil.pipelines.formats.docx.protection import Protection
from apostil.pipelines.formats.docx.signature import Signature, revision_ids
from apostil.pipelines.formats.docx.source import DocxSource
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.elements import integer
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.redlining import Redline

_STYLE = re.compile(rb"""<w:[pr]Style\s+w:val=["']([^"']*)""")
_PARAGRAPH_TARGET = re.compile(r"PAGEREF\s+(\w+)|REF\s+(\w+)(?=(?:\s*\\\w)*?\s*\\[rnw])")
_PROTECTED = (
    "The redline is protected as the new version is. "
    "To accept or reject its changes, first stop the protection, under Review > Restrict Editing."
)
_DEFAULTS = (
    "The default font or spacing of the two versions differs. Word cannot show that as a tracked change."
)


def write_redline(old: Document[DocxSource], new: Document[DocxSource], author: str) -> Redline:
    """Returns the new version with tracked changes that lead to it from the old."""
    ours, theirs, package = Version(old.source), Version(new.source), new.source.package.working_copy()
    _check_comparable(ours, theirs)
    ids = revision_ids(part.data for part in new.source.parts)
    comparison = Comparison(ours, theirs, package, Signature(author), ids, Definitions(ours, theirs, package))
    for kind in ("footnote", "endnote"):
        if any(flow.story == kind for version in (ours, theirs) for flow in version.source.flows):
            comparison.notes[kind] = _notes(comparison, f"{kind}s")
    stories = _compare_styles(comparison)
    body = Story(comparison, old.source.main.name, new.source.main.name)
    holders = [body.tree.ensured(root, "body") for root in (body.old_root, body.tree.root)]
    was, last = (body.tree.ensured(holder, "sectPr", before=()) for holder in holders)
    comparison.sections[last] = was
    sections = Sections(body)
    compare_blocks(body, *holders)
    stories += [body, *comparison.notes.values(), *sections.compare()]
    for kind, notes in comparison.notes.items():
        _number_notes(kind, notes, body.tree)
    body.restore_bookmarks({name for story in stories for name in _deleted_targets(story.tree)})
    comparison.definitions.finish()
    for story in stories:
        story.finish()
    data = package.save()
    warnings = [_DEFAULTS] if _defaults(ours) != _defaults(theirs) else []
    if data is not package.data:
        warnings += [_PROTECTED] if Protection(new.source, track=True).forbids_settling else []
        warnings += opc.signature_warnings(package)
    return Redline(data, warnings)


def _check_comparable(old: Version, new: Version) -> None:
    if opc.relationship_namespace(old.package) != opc.relationship_namespace(new.package):
        raise Unwritable("One file is saved as Strict Open XML, and the other is not.")
    ours, theirs = (
        [version.digest(link.part) for link in version.source.links if link.kind == "aFChunk"]
        for version in (old, new)
    )
    if ours != theirs:
        raise Unwritable(
            "The files import different content, which Word converts on opening and cannot track."
        )


def _notes(comparison: Comparison, kind: str) -> Story:
    """Returns the footnotes or endnotes. A new version that has none gains the old one's separators."""
    old_name = comparison.old.part(kind)
    if name := comparison.new.part(kind):
        return Story(comparison, old_name, name)
    main = comparison.new.source.main.name
    name, _ = add_empty_part(comparison.package, main, kind, comparison.old.data(old_name or ""))
    story = Story(comparison, old_name, name)
    separators = [note for note in story.old_root if _is_separator(story.tree, note)]
    story.tree.root.extend([story.carried(note) for note in separators])
    story.is_changed = True
    return story


def _is_separator(tree: Tree, note: Element) -> bool:
    return tree.get(note, "type") not in {"", "normal"}


def _number_notes(kind: str, notes: Story, body: Tree) -> None:
    """Gives the notes ids and places in the order of their marks, if any came from the old version.

    LibreOffice takes notes by their order.
    """
    tree = notes.tree
    by_id = {tree.get(note, "id"): note for note in tree.all(kind) if not _is_separator(tree, note)}
    if not any(key.startswith("old") for key in by_id):
        return
    separators = (integer(tree.get(note, "id")) for note in tree.all(kind) if _is_separator(tree, note))
    references = body.all(f"{kind}Reference")
    numbers = dict(
        zip(
            dict.fromkeys([*(body.get(one, "id") for one in references), *by_id]),
            count(max([0, *separators]) + 1),
        )
    )
    for reference in references:
        reference.set(body.w + "id", str(numbers[body.get(reference, "id")]))
    for key, number in numbers.items():
        if key in by_id:
            by_id[key].set(tree.w + "id", str(number))
            tree.root.append(by_id[key])


def _deleted_targets(tree: Tree) -> set[str]:
    """Returns the bookmarks whose paragraph's number or page a deleted field shows. Rejecting needs them."""
    instructions = "".join(one.text or "" for one in tree.all("delInstrText"))
    return {page or number for page, number in _PARAGRAPH_TARGET.findall(instructions)}


def _compare_styles(comparison: Comparison) -> list[Story]:
    """Marks the changes to the styles that the new version uses. Returns their part, if it was compared."""
    old, new, definitions = comparison.old, comparison.new, comparison.definitions
    if not (definitions.styles_differ and (name := new.part("styles")) and (old_name := old.part("styles"))):
        return []
    story = Story(comparison, old_name, name)
    tree = story.tree
    definitions.keep_styles_in(name, tree)
    styles = {tree.get(style, "styleId"): style for style in tree.all("style")}
    used = {markup.text(key) for part in new.source.parts for key in set(_STYLE.findall(part.data))}
    waiting = [*used, *(key for key, style in styles.items() if tree.get(style, "default") in markup.ON)]
    formers = {
        definitions.style_ids[tree.get(one, "styleId")]: one
        for one in tree.all("style", within=story.old_root)
    }
    while waiting:
        if (style := styles.pop(key := waiting.pop(), None)) is not None:
            waiting.append(tree.get(tree.child(style, "basedOn"), "val"))
            for kind in ("pPr", "rPr") if key in formers else ():
                story.track(style, kind, tree.child(formers[key], kind))
    return [story]


def _defaults(version: Version) -> list[object]:
    defaults = version.definitions("styles", "rPrDefault", "pPrDefault")
    return [look for default in defaults for one in default.iterchildren("*") if (look := version.look(one))]
