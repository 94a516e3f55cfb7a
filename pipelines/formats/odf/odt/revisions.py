"""Reads the tracked changes of a text document.

A change has a record, `text:changed-region`, and marks in the text that name it. Inserted and formatted text
lies between two marks. Deleted text lies in the record, with one mark in its place, or stays between two.
A record with several children is a change to another's change.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Revision, RevisionKind, RevisionSubject, Span, revision_id
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.annotations import signature_of
from apostil.pipelines.formats.odf.contents import Contents
from apostil.pipelines.formats.odf.names import CHANGE_END, CHANGE_START, DELETION, INSERTION
from apostil.pipelines.formats.package import Element

_KINDS: dict[str, RevisionKind] = {
    INSERTION: "inserted",
    DELETION: "deleted",
    names.FORMAT_CHANGE: "formatted",
}
_MOVED: dict[RevisionKind, RevisionKind] = {"inserted": "moved to", "deleted": "moved from"}


class Recorded(NamedTuple):
    """A revision, and the children of records that stand for it: several for a row, or in like headers."""

    revision: Revision
    changes: list[Element]


@dataclass
class MarkedRegion:
    """A record, and its marks."""

    element: Element
    start: Element
    end: Element | None = None

    @property
    def deleted(self) -> bool:
        return self.element.find(DELETION) is not None


def read_revisions(contents: Contents) -> dict[str, Recorded]:
    """Returns the revisions by their ids."""
    found: dict[object, Recorded] = {}
    for region in marked_regions(contents):
        for change, revision in _revisions(contents, region):
            twin = bool(revision.spans) and revision.spans[0].block in contents.twins
            key = replace(revision, date="") if twin else (change, region.start)
            found.setdefault(key, Recorded(revision, [])).changes.append(change)
    ordered = sorted(found.values(), key=_order)
    ordered = sorted([*_of_rows(contents, ordered), *ordered], key=_order)
    return {
        revision_id(n): Recorded(replace(one.revision, id=revision_id(n)), one.changes)
        for n, one in enumerate(ordered)
    }


def _order(one: Recorded) -> tuple[int, ...]:
    return one.revision.spans[0][:2] if one.revision.spans else ()


def marked_regions(contents: Contents) -> list[MarkedRegion]:
    """Returns the records whose marks were read, in the order of those. One may have several pairs."""
    found: list[MarkedRegion] = []
    begun: dict[Element, MarkedRegion] = {}
    for mark, element in contents.regions.items():
        if mark.tag != CHANGE_END:
            found.append(region := MarkedRegion(element, mark))
            begun |= {element: region} if mark.tag == CHANGE_START else {}
        elif element in begun:
            begun.pop(element).end = mark
    return found


def _revisions(contents: Contents, region: MarkedRegion) -> Iterator[tuple[Element, Revision]]:
    """Yields a revision for each change in a record, the oldest first."""
    spans = _spans(contents, region)
    text = "".join(contents.deleted_text.get(region.element, ()))
    withdrawn = region.element.find(INSERTION) is not None
    ends = len(spans) > 1 or "\n" in text
    if len(spans) > 1 and _is_whole_paragraphs(contents, spans):
        spans, text = spans[1:], text and text.removeprefix("\n") + "\n"
    words = text or "\n".join(contents.blocks[block].text[start:end] for block, start, end in spans)
    subject: RevisionSubject = "paragraph" if ends and not words.strip("\n") else "text"
    for change in region.element.iterchildren(*_KINDS, reversed=True):
        kind, info = _KINDS[str(change.tag)], change.find(names.CHANGE_INFO)
        move = "" if info is None or kind == "formatted" else info.findtext(names.LOEXT + "move-id") or ""
        revision = Revision(
            "", _MOVED[kind] if move else kind, subject, spans, *signature_of(info), move=move
        )
        if withdrawn and kind != "formatted":
            revision = replace(revision, withdrawn=text)
        elif kind == "deleted":
            revision = replace(revision, deleted=text)
        yield change, revision


def _spans(contents: Contents, region: MarkedRegion) -> tuple[Span, ...]:
    positions, deletion = contents.positions, region.element.find(DELETION)
    start = positions[region.start]
    last = deletion if region.end is None else region.end
    spans = contents.spans(start, start if last is None else positions.get(last, start))
    if region.end is None and len(spans) > 1 and not contents.blocks[spans[0].block].deleted:
        # A paragraph whose last words were joined to the one before has no place of its own.
        spans = spans if spans[0].start == len(contents.blocks[spans[0].block].text) else spans[:1]
    if len(spans) > 1:  # a note that goes with deleted words is no paragraph among them
        story = contents.blocks[spans[0].block].story
        spans = [s for s in spans if (one := contents.blocks[s.block]).story == story or not one.deleted]
    if not spans and contents.blocks:
        return (Span(min(start.following, len(contents.blocks) - 1), 0, 0),)
    return tuple(spans)


def _is_whole_paragraphs(contents: Contents, spans: tuple[Span, ...]) -> bool:
    """Returns whether a change runs from one paragraph's end to another's, and so is to those that follow."""
    first, last = (contents.blocks[span.block] for span in (spans[0], spans[-1]))
    return not first.deleted and spans[0].start == len(first.text) and spans[-1].end == len(last.text)


def _of_rows(contents: Contents, recorded: list[Recorded]) -> Iterator[Recorded]:
    """Yields a revision for each row or cell that comes or goes with all its text."""
    starts = [_order(one)[:1] for one in recorded]
    for element, blocks in contents.tracked_rows.items():
        inside = recorded[bisect_left(starts, (blocks.start,)) : bisect_left(starts, (blocks.stop,))]
        spans = tuple(Span(n, 0, len(contents.blocks[n].text)) for n in blocks)
        subject: RevisionSubject = "cell" if element.tag in grid.CELLS else "row"
        insertions = [one for one in inside if one.revision.kind in {"inserted", "moved to"}]
        removals = [one for one in inside if one.revision.kind in {"deleted", "moved from"}]
        inserted = sum(span.end - span.start for one in insertions for span in one.revision.spans)
        new = inserted >= sum(span.end for span in spans) and not any(one.revision.deleted for one in inside)
        gone = all(contents.blocks[n].deleted for n in blocks)
        wholes: list[tuple[RevisionKind, list[Recorded]]] = [
            ("inserted", insertions if new else []),
            ("deleted", removals if gone else []),
        ]
        for kind, parts in wholes:
            if parts:
                first = min((one.revision for one in parts), key=lambda revision: revision.date)
                own = [c for one in parts if one.revision.author == first.author for c in one.changes]
                yield Recorded(Revision("", kind, subject, spans, first.author, first.date), own)
