"""What the reader leaves for the writer. All positions are byte offsets into a part."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from apostil.pipelines.formats.docx.styles import Styles
from apostil.pipelines.formats.opc import Link
from apostil.pipelines.formats.package import Package


class Stretch(NamedTuple):
    start: int
    end: int


class Stretches:
    """Elements that may nest, of which the outermost counts. All are added before the first is looked up."""

    def __init__(self) -> None:
        self._all: list[Stretch] = []

    def add(self, start: int, end: int) -> None:
        self._all.append(Stretch(start, end))

    def at(self, position: int) -> Stretch | None:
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
    name: str
    data: bytes
    fields: Stretches = field(default_factory=Stretches)  # from first to last w:fldChar
    controls: Stretches = field(default_factory=Stretches)  # those that hold nothing but text
    fixed_controls: Stretches = field(default_factory=Stretches)  # of those, the ones that nobody types into
    comments: dict[str, Stretch] = field(default_factory=dict)  # by id: from first to last marker


class Paragraph(Struct, gc=False):
    """A place that can hold a comment: one w:p, or several whose marks are deleted."""

    part: XmlPart
    story: int  # where its body or note starts; no range leaves that
    start: int
    last: int  # where the last w:p starts
    close: int  # where its end tag starts
    positions: list[int]  # where each atom starts: an element that shows characters
    pieces: list[bytes]  # the characters of each atom, as XML text
    styles: tuple[str, str] = "", ""  # the ids of its own style and of its table's

    def shares_story(self, other: "Paragraph") -> bool:
        return self.part is other.part and self.story == other.story


class Aside(NamedTuple):
    """A place where Word allows no comment."""

    host: Paragraph | None  # None for the start of the document
    where: str


class NoteMark(NamedTuple):
    """Where the body refers to a footnote or endnote."""

    paragraph: Paragraph
    position: int
    id: int


class Section(NamedTuple):
    properties: bytes
    end: int
    next_block: int


@dataclass
class Source:
    package: Package
    main: XmlPart
    parts: list[XmlPart]  # all that hold text
    comments: XmlPart | None
    comment_texts: dict[str, str]  # by id
    styles: Styles
    links: list[Link]  # of the main part
    sections: list[Section]
    note_marks: dict[tuple[XmlPart, int], NoteMark]  # by the part and story of the note's paragraphs
