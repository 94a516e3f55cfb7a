"""One difference between two versions of a document."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from apostil.pipelines.document.model import Cell, Document, Revision, Span

DifferenceKind = Literal["inserted", "deleted", "replaced", "moved", "formatted"]
Subject = Literal[
    "text",
    "paragraph",
    "row",
    "column",
    "cell",
    "table",
    "sheet",
    "slide",
    "value",
    "formula",
    "formula to value",
    "value to formula",
    "link",
    "object",
    "spacing",
    "numbering",
    "section",
    "style",
]


class Difference(Struct, frozen=True, gc=False):
    """What the old version has, and what the new one has in its place.

    A version that has nothing there has one empty span, where it would stand, or none if no block is near.
    """

    kind: DifferenceKind
    old: str
    new: str
    old_spans: tuple[Span, ...]
    spans: tuple[Span, ...]  # in the new version
    subject: Subject = "text"
    note: str = ""  # what `old` and `new` do not say
    location: str = ""  # where the first span's block does not name the place, as for a whole row
    old_location: str = ""  # of what was deleted whole, or moved
    cell: Cell | None = None  # of the new version's sheet, where that is empty
    gap: Span | None = None  # of a move: the place in the new version that the words left
    tracked: bool = False  # the new version shows it as a pending change
    undoes: str | None = None  # the author of the old version's pending change that it takes back

    @property
    def block(self) -> int:
        """The index of its block in the new version; -1 without one."""
        return self.spans[0].block if self.spans else -1


def kind_of(old: str, new: str) -> DifferenceKind:
    """Returns the kind of the difference in which `new` stands in the place of `old`."""
    return "replaced" if old and new else "inserted" if new else "deleted"


class UpdatedField(NamedTuple):
    """The stored value of a field that printing brings up to date."""

    span: Span
    is_date: bool  # or else it is a number


def is_of_an_object(revision: Revision) -> bool:
    """Returns whether a revision is of a picture or the like, which is text that has no characters."""
    wordless = not (revision.deleted or revision.withdrawn) and all(s.start == s.end for s in revision.spans)
    return revision.subject == "text" and wordless and not revision.blank


def whole(document: Document[object], blocks: Iterable[int]) -> tuple[Span, ...]:
    """Returns the spans of whole blocks."""
    return tuple([Span(index, 0, len(document.blocks[index].text)) for index in blocks])


def outermost_cell(document: Document[object], block: int) -> Cell | None:
    """Returns a block's cell in the table that is in no other."""
    cell = document.blocks[block].cell
    while cell and (outer := document.tables[cell.table].parent):
        cell = outer
    return cell


def gap_before(document: Document[object], blocks: Sequence[int], position: int) -> tuple[Span, ...]:
    """Returns the empty span before `blocks[position]`, or after the last of them."""
    if position < len(blocks):
        return (Span(blocks[position], 0, 0),)
    return tuple(Span(block, end, end) for block, _, end in whole(document, blocks[-1:]))
