"""What every reader yields: blocks of text as a person sees them, with their comments and pending revisions.

All of it is immutable, plain data, which a job stores. Only `Document.source` leads back to the file.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

from msgspec import Struct

Story = Literal[
    "body",
    "header",
    "footer",
    "footnote",
    "endnote",
    "text box",
    "speaker notes",
    "empty placeholder",
    "chart",
    "alt text",
    "validation message",
    "contents",
    "page number",
    "line number",
    "stamp",
    "watermark",
]
# What a page repeats around its text.
FURNITURE: frozenset[Story] = frozenset(
    {"header", "footer", "page number", "line number", "stamp", "watermark"}
)
MarkKind = Literal["struck", "raised", "lowered"]
RevisionKind = Literal["inserted", "deleted", "moved to", "moved from", "formatted"]
RevisionSubject = Literal[
    "text", "paragraph", "row", "column", "cell", "table", "sheet", "numbering", "section", "style"
]
Progress = Callable[[float], None]  # the fraction done, from 0 to 1
Source_co = TypeVar("Source_co", covariant=True)


def unreported(fraction: float) -> None:
    """Ignores progress, for a caller that does not watch it."""


class Span(NamedTuple):
    """`text[start:end]` of the block with this index."""

    block: int
    start: int
    end: int


class Mark(Struct, frozen=True, gc=False, array_like=True):
    """Formatting that changes what `text[start:end]` of its block means.

    A block's marks are in order of `start`. Two of one kind neither touch nor overlap.
    """

    kind: MarkKind
    start: int
    end: int


class Link(Struct, frozen=True, gc=False, array_like=True):
    """An address outside the document, to which `text[start:end]` of its block leads."""

    start: int
    end: int
    target: str


class Cell(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """A block's place in a table or sheet. A cell that is merged with others is the top left of them."""

    table: int  # the index in `Document.tables`; in a workbook, the sheets come first, in order
    row: int  # from 1
    column: int  # from 1
    value: float | str | bool | None = None  # sheets: as stored, with a date as its serial number
    formula: str | None = None  # sheets: in Excel's A1 notation, with the leading "="
    error: bool = False  # sheets: `value` is an error such as "#DIV/0!"
    rows: int = 1  # how many it spans
    columns: int = 1


class Table(Struct, frozen=True, gc=False):
    """A table or sheet. Its blocks come row by row; those of a table inside it come in their cell's turn."""

    name: str  # "table 3", or a sheet's name
    parent: Cell | None = None  # the cell that a nested table lies in
    header_rows: int = 0  # as far as the file says


class Block(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """A paragraph, or a cell of a sheet.

    An empty paragraph is a block too, so that it can be named. An empty cell of a sheet is none.
    """

    text: str  # as if pending revisions were accepted; U+00AD for a hyphen that a line's end may have caused
    location: str  # what a person would say: "clause 18.1", "page 4", "Costs!B7", "slide 3"
    cell: Cell | None = None  # of the innermost table
    story: Story = "body"
    hidden: bool = False
    heading: int = 0  # outline level, from 1
    label: str = ""  # the automatic number or bullet before the text: "18.1", "(b)", "•"
    depth: int = 0  # list level, from 1
    marks: tuple[Mark, ...] = ()
    # A paragraph that pending revisions remove or join to another. It has no text and no cell, and is there
    # so that the blocks after it keep their ids.
    deleted: bool = False
    links: tuple[Link, ...] = ()  # in order
    continued: bool = False  # PDF: it is the rest of a paragraph that the end of a page or column cut

    @property
    def concealed(self) -> bool:
        """Whether a recipient would not see these words, so that no comment may repeat them."""
        return self.hidden or self.story == "speaker notes"


class Part(NamedTuple):
    """A page, slide or sheet. It holds the blocks from `start` up to the next part's."""

    kind: Literal["page", "slide", "sheet"]
    name: str  # "4" for a page or slide, "Costs" for a sheet
    start: int
    hidden: bool = False
    scanned: bool = False  # its text was read by OCR


class Comment(Struct, frozen=True, gc=False, omit_defaults=True):
    """A comment that the file already has. A reply follows the comment that it answers, and has its place."""

    id: str  # `comment_id` of its index in `Document.comments`
    text: str
    location: str
    block: int  # the one that it is on or comes after; -1 before the first
    spans: tuple[Span, ...] = ()  # none where it is on no words, as on an empty cell or a whole slide
    author: str = ""
    date: str = ""  # ISO 8601, with "Z" only where the time is known to be UTC
    parent: str | None = None  # the id of its thread's first comment
    resolved: bool = False
    hidden: bool = False


class Revision(Struct, frozen=True, gc=False, omit_defaults=True):
    """One pending tracked change, as the file records it. `revisions.grouped` joins those that read as one.

    `spans` are the words that are inserted or formatted, or one empty span where `deleted` stood. For a
    paragraph's end, that is at the end of its text, and `deleted` is a line feed. A row or cell has a span
    for each of its blocks, and its text has revisions of its own. Text that one person inserted and another
    deleted is two revisions on one empty span, which have it in `withdrawn`.
    """

    id: str  # `revision_id` of its index in `Document.revisions`
    kind: RevisionKind
    subject: RevisionSubject
    spans: tuple[Span, ...]  # none only where no block is near
    author: str = ""
    date: str = ""  # as in `Comment`
    deleted: str = ""  # the text that rejecting it brings back
    withdrawn: str = ""  # its text that neither accepting nor rejecting all would keep
    move: str = ""  # the same for both ends of a move
    blank: bool = False  # it holds nothing that shows, as when a comment was added while tracking
    goes_with: str = ""  # for a deletion in a note: the id of the same author's deletion of the note's mark


class Document(Struct, Generic[Source_co], frozen=True):
    """A file as it was read. Blocks, comments and revisions are each in reading order."""

    format: str  # docx, xlsx, pptx, pdf, odt, ods, odp or image
    blocks: tuple[Block, ...]
    source: Source_co  # what the reader parsed and where each block lies in it, for that format's writer
    parts: tuple[Part, ...] = ()
    tables: tuple[Table, ...] = ()
    comments: tuple[Comment, ...] = ()
    revisions: tuple[Revision, ...] = ()
    pages: int = 0  # pages, slides or sheets; 0 where the file does not say
    warnings: tuple[str, ...] = ()  # whatever was not read
    extension: str = ""  # under which its program opens the file, such as "docm"

    def words(self, spans: Sequence[Span]) -> str:
        """Returns the text under the spans, with a line feed between them."""
        return "\n".join(self.blocks[block].text[start:end] for block, start, end in spans)

    def marks(self, spans: Sequence[Span]) -> list[Mark]:
        """Returns the marks of `words(spans)`."""
        found, offset = [], 0
        for block, start, end in spans:
            found += [
                Mark(mark.kind, max(mark.start, start) - start + offset, min(mark.end, end) - start + offset)
                for mark in self.blocks[block].marks
                if mark.start < end and start < mark.end
            ]
            offset += end - start + 1
        return found


class Content(Protocol):
    """What a `Document` and a stored one have in common."""

    @property
    def blocks(self) -> Sequence[Block]: ...

    @property
    def parts(self) -> Sequence[Part]: ...

    @property
    def tables(self) -> Sequence[Table]: ...


def block_id(index: int) -> str:
    return f"b{index + 1}"


def comment_id(index: int) -> str:
    return f"c{index + 1}"


def revision_id(index: int) -> str:
    return f"r{index + 1}"


def merged_marks(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    """Returns marks as a block holds them: in order, with those of one kind that meet joined into one."""
    merged: list[Mark] = []
    latest: dict[MarkKind, int] = {}
    for mark in sorted(marks, key=lambda mark: mark.start):
        if (at := latest.get(mark.kind)) is not None and mark.start <= merged[at].end:
            merged[at] = Mark(mark.kind, merged[at].start, max(mark.end, merged[at].end))
        elif mark.start < mark.end:
            latest[mark.kind] = len(merged)
            merged.append(mark)
    return tuple(merged)
