"""What a reader has found so far, and where in the file each thing is."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from apostil.pipelines.document import Block, Comment, Document, Part, Revision, Span, Table
from apostil.pipelines.formats.odf.annotations import Annotation
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.grid import CELLS
from apostil.pipelines.formats.odf.names import P
from apostil.pipelines.formats.odf.objects import Objects
from apostil.pipelines.formats.package import Element

Source = TypeVar("Source")


class Position(NamedTuple):
    """Where an element that marks a point or an end of a range stands among the blocks."""

    offsets: dict[int, int]  # by block: in its paragraph's visible text, then in any hidden text
    following: int  # the first block that begins after it


class Words(NamedTuple):
    """Some of a paragraph's visible text, or of its hidden text."""

    paragraph: Element
    start: int
    end: int
    hidden: bool = False


class Place(NamedTuple):
    """Where some blocks are in the file. Those that are read once for several headers have several."""

    by_block: dict[int, Element]
    hidden_pieces: set[int]

    @property
    def paragraphs(self) -> list[Element]:
        return list(self.by_block.values())

    def words(self, span: Span) -> list[Words]:
        return [Words(self.by_block[span.block], span.start, span.end, span.block in self.hidden_pieces)]


class Contents:
    """The blocks of a document while it is read, and the way back from each to its element."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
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

    def paragraph(self, block: int) -> Element:
        """Returns a block's element for a writer, and first gives an empty cell a paragraph."""
        if (element := self.elements[block]).tag in CELLS:
            element.append(element := new(P))
            self.elements[block] = element
        return element

    def words(self, span: Span) -> Words:
        return Words(self.paragraph(span.block), span.start, span.end, span.block in self.hidden_pieces)

    def places(self, blocks: Sequence[int]) -> list[Place]:
        """Returns each place at which all of these blocks stand."""
        each = [[self.paragraph(block), *self.twins.get(block, ())] for block in blocks]
        if len(set(map(len, each))) > 1:
            each = [paragraphs[:1] for paragraphs in each]
        return [
            Place(dict(zip(blocks, one, strict=True)), self.hidden_pieces) for one in zip(*each, strict=True)
        ]

    def has_line_break(self, spans: Sequence[Span]) -> bool:
        """Returns whether some words hold a line break, as those of an address do, and no paragraph's end."""
        return len(spans) == 1 and "\n" in self.blocks[spans[0].block].text[spans[0].start : spans[0].end]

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
