"""The way from a document's blocks, comments and revisions back to the bytes of its file.

All positions are byte offsets into a part.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from apostil.pipelines.document import Cell, Story
from apostil.pipelines.formats.docx.markup import Extent
from apostil.pipelines.formats.docx.styles import Styles
from apostil.pipelines.formats.opc import Link
from apostil.pipelines.formats.package import Package


class Stretch(NamedTuple):
    """Some bytes of a part."""

    start: int
    end: int


class Stretches:
    """Elements that may nest, of which the outermost counts. All are added before the first is looked up."""

    def __init__(self) -> None:
        self._all: list[Stretch] = []

    def add(self, start: int, end: int) -> None:
        self._all.append(Stretch(start, end))

    def at(self, position: int) -> Stretch | None:
        """Returns the outermost stretch that holds the position."""
        index = bisect_right(self._outermost, position, key=lambda stretch: stretch.start) - 1
        return self._outermost[index] if index >= 0 and position < self._outermost[index].end else None

    @cached_property
    def _outermost(self) -> list[Stretch]:
        found: list[Stretch] = []
        for stretch in sorted(self._all):
            if not found or stretch.start >= found[-1].end:
                found.append(stretch)
        return found


@dataclass(eq=False)
class XmlPart:
    """A part of the package, and what the reader noticed in it."""

    name: str
    data: bytes
    fields: Stretches = field(default_factory=Stretches)  # from first to last w:fldChar
    controls: Stretches = field(default_factory=Stretches)  # those that hold nothing but text
    fixed_controls: Stretches = field(default_factory=Stretches)  # of those, the ones that nobody types into
    comment_ids: set[str] = field(default_factory=set)  # that its markers use
    revised: bool = False  # whether it was seen to have revisions

    def next_symbol_font(self, position: int) -> int:
        """Returns where a font of symbols is next named; past the end if none is."""
        index = bisect_right(self._symbol_fonts, position)
        return self._symbol_fonts[index] if index < len(self._symbol_fonts) else len(self.data)

    @cached_property
    def _symbol_fonts(self) -> list[int]:
        found = []
        for name in (b'ascii="Wingdings', b'ascii="Symbol"'):
            position = 0
            while position := self.data.find(name, position) + 1:
                found.append(position)
        return sorted(found)


class Paragraph(Struct, gc=False):
    """Where a block is: one w:p, or several that deleted paragraph marks join."""

    part: XmlPart
    flow: int  # the index in `DocxSource.flows`
    start: int
    last: int  # where the last w:p starts
    close: int  # where its end tag starts
    positions: list[int]  # where each atom starts: an element that shows characters
    pieces: list[bytes]  # the characters of each atom, as XML text
    styles: tuple[str, str] = "", ""  # the ids of its own style and of its table's
    block: int = -1


class NoteMark(NamedTuple):
    """Where the body refers to a footnote or endnote."""

    paragraph: Paragraph
    position: int
    id: int


class Flow(Struct):
    """One run of paragraphs that no range can leave: the body, a note, a text box or a header."""

    part: XmlPart
    start: int
    end: int
    story: Story
    name: str = ""  # what a comment that cannot be in it calls it: "header", "diagram"; none for the body
    location: str = ""  # of all its blocks; none in the body, where each has its own
    host: Paragraph | None = None  # the paragraph that it hangs on; None for the start of the document
    cell: Cell | None = None  # of the host
    hidden: bool = False
    deleted: bool = False  # a pending revision removes its reference or its shape
    boxed: bool = False  # it is a text box, of which the file may hold a second copy
    drawn: bool = False  # its text is no paragraphs of this part, as a chart's is, and cannot be changed
    mark: NoteMark | None = None
    paragraphs: list[Paragraph] = []  # in order, without those that are joined to an earlier one
    hidden_text: dict[int, list[Paragraph]] = {}  # by the start of the paragraph that it is in

    def holder_of(self, paragraph: Paragraph) -> Paragraph:
        """Returns the paragraph that some hidden text, or a joined paragraph, is part of; else itself."""
        index = bisect_right(self.paragraphs, paragraph.start, key=lambda one: one.start) - 1
        return (
            self.paragraphs[index]
            if index >= 0 and paragraph.start <= self.paragraphs[index].close
            else paragraph
        )


class Section(NamedTuple):
    """A section of the body."""

    properties: bytes
    end: int
    next_block: int


class CommentMarkers(Struct):
    """Where a comment's range and reference are. -1 stands for a marker that is missing."""

    flow: int
    start: int = -1
    end: int = -1
    reference: int = -1


class CommentSource(NamedTuple):
    """Where a comment is in the file."""

    key: str  # its w:id
    element: Extent  # in the comments part
    markers: CommentMarkers | None


class RevisionTag(NamedTuple):
    """Where a revision is in the file."""

    part: XmlPart
    element: Extent
    flow: int  # -1 outside the text, as in a style


@dataclass(frozen=True)
class DocxSource:
    """A Word file as it was read."""

    package: Package
    main: XmlPart
    links: list[Link]  # of the main part
    parts: list[XmlPart]  # all that hold text or revisions
    comments_part: XmlPart | None
    styles: Styles
    sections: list[Section]
    flows: list[Flow]
    paragraphs: list[Paragraph]  # parallel to the blocks
    twins: dict[int, list[Paragraph]]  # by block: the same line in other headers or footers
    comments: dict[str, CommentSource]  # by id
    revisions: dict[str, list[RevisionTag]]  # by id; several where the line has twins

    def flow_of(self, block: int) -> Flow:
        return self.flows[self.paragraphs[block].flow]

    def with_twins(self, block: int) -> list[Paragraph]:
        return [self.paragraphs[block], *self.twins.get(block, ())]

    def versions(self, blocks: Sequence[int], others: Sequence[int] = ()) -> list[dict[int, Paragraph]]:
        """Returns the paragraphs of some blocks, and again for each further header or footer that has them.

        Where such a header lacks one of the `others`, its first block stands in.
        """
        found = [{block: self.paragraphs[block] for block in (*blocks, *others)}]
        for twin in self.twins.get(blocks[0], ()):
            beside = {
                block: own
                for block in (*blocks[1:], *others)
                for own in reversed(self.twins.get(block, ()))
                if own.flow == twin.flow
            }
            found.append({**dict.fromkeys(others, twin), **beside, blocks[0]: twin})
        return found
