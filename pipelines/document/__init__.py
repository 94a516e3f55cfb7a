"""What every reader yields: blocks of text as a person sees them, each with the way back to the file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct

Story = Literal[
    "body",
    "header",
    "footer",
    "footnote",
    "endnote",
    "text box",
    "speaker notes",
    "comment",
    "empty placeholder",
]
Progress = Callable[[float], None]  # the fraction done, from 0 to 1
Source = TypeVar("Source")


def unreported(fraction: float) -> None:
    """The `Progress` of a caller that does not watch."""


class Cell(Struct, gc=False):
    """A block's place in a table or sheet. The blocks of one table come together, row by row."""

    table: int  # unique in the document; in a workbook, the index of the sheet in `Document.parts`
    row: int  # from 1
    column: int  # from 1
    value: float | str | bool | None = None  # sheets: as stored, with a date as its serial number
    formula: str | None = None  # sheets: in Excel's A1 notation, with the leading "="
    error: bool = False  # sheets: `value` is an error such as "#DIV/0!"


MarkKind = Literal["struck", "raised", "lowered"]


class Mark(Struct, frozen=True, gc=False):
    """Formatting that changes what `text[start:end]` of its block means.

    A block's marks are in order of `start`. Two of one kind neither touch nor overlap.
    """

    kind: MarkKind
    start: int
    end: int


class Block(Struct, gc=False):
    """A paragraph or a cell. Its text is empty only for an empty placeholder or a formula with no result."""

    text: str  # pending revisions as if accepted; U+00AD for a hyphen that a line's end may have caused
    location: str  # what a person would say: "clause 18.1", "page 4", "Costs!B7", "slide 3"
    place: Any = None  # the way back into the file, known only to the format's own writer
    cell: Cell | None = None
    story: Story = "body"
    hidden: bool = False
    heading: int = 0  # outline level, from 1
    label: str = ""  # the automatic number or bullet before the text: "18.1", "(b)", "•"
    depth: int = 0  # list level, from 1
    author: str = ""  # of an existing comment
    marks: tuple[Mark, ...] = ()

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


class Span(NamedTuple):
    """`text[start:end]` of the block with this index."""

    block: int
    start: int
    end: int


@dataclass
class Document(Generic[Source]):
    format: str  # "docx", "pdf" and so on, also for their templates and files with macros
    blocks: list[Block]  # in reading order
    source: Source  # what the reader parsed, for the writer
    parts: list[Part] = field(default_factory=list)
    pages: int = 0  # pages, slides or sheets; 0 where the file does not say
    revisions: list[int] = field(default_factory=list)  # for each pending revision, the nearest block
    warnings: list[str] = field(default_factory=list)  # whatever was not read
    extension: str = ""  # under which its program opens the file, whatever it was named: "docm", "ott"

    def words(self, spans: Sequence[Span]) -> str:
        return "\n".join(self.blocks[block].text[start:end] for block, start, end in spans)


def block_id(index: int) -> str:
    return f"b{index + 1}"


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
