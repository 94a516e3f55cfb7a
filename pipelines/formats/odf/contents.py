"""What a reader has found so far, and where in the file each thing is."""

from collections import Counter, defaultdict
from typing import NamedTuple, TypeVar

from apostil.pipelines.document import Block, Comment, Document, Part, Revision, Span, Table
from apostil.pipelines.formats.odf.annotations import Annotation
from apostil.pipelines.formats.package import Element

Source = TypeVar("Source")


class Position(NamedTuple):
    """Where an element that marks a point or an end of a range stands among the blocks."""

    offsets: dict[int, int]  # by block: in its paragraph's visible text, then in any hidden text
    following: int  # the first block that begins after it


class Contents:
    """The blocks of a document while it is read, and the way back from each to its element."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.parts: list[Part] = []
        self.tables: list[Table] = []
        self.annotations: list[Annotation] = []
        # By block: its paragraph; for one that has none, its cell, shape or declaration. Not a sheet's cells.
        self.elements: dict[int, Element] = {}
        self.hidden_pieces: set[int] = set()  # the blocks that hold the hidden text of a paragraph
        # By block: further paragraphs with the same wording, in other headers, which are not read twice.
        self.twins: dict[int, list[Element]] = defaultdict(list)
        # Of annotations, change marks and their ends. The record of a deletion has where its text ended.
        self.positions: dict[Element, Position] = {}
        self.regions: dict[Element, Element] = {}  # the record that each change mark names, in their order
        self.deleted_text: dict[Element, list[str]] = defaultdict(list)  # by record
        self.tracked_rows: dict[Element, range] = {}  # rows and cells that come or go with their text
        self.unread: Counter[str] = Counter()
        self.warnings: list[str] = []

    def add(self, block: Block, element: Element) -> int:
        """Adds a block, and returns its index."""
        self.elements[index := len(self.blocks)] = element
        self.blocks.append(block)
        return index

    def spans(self, start: Position, end: Position) -> list[Span]:
        """Returns the text between two positions, with an empty span for each paragraph that has none."""
        found = []
        for index in sorted({*start.offsets, *range(start.following, end.following), *end.offsets}):
            length = len(self.blocks[index].text)
            first = min(start.offsets.get(index, 0), length)
            last = max(min(end.offsets.get(index, length), length), first)
            if first < last or index not in self.hidden_pieces:
                found.append(Span(index, first, last))
        return found

    def document(
        self,
        kind: str,
        source: Source,
        pages: int,
        comments: tuple[Comment, ...],
        revisions: tuple[Revision, ...] = (),
    ) -> Document[Source]:
        unread = [f"The text of {what} ({count}) was not read." for what, count in self.unread.items()]
        blocks, parts, tables = tuple(self.blocks), tuple(self.parts), tuple(self.tables)
        return Document(
            kind, blocks, source, parts, tables, comments, revisions, pages, (*unread, *self.warnings)
        )
