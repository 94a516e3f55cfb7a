"""What the reader leaves for the writer. All positions are byte offsets into a part."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from apostil.pipelines.formats.package import Package

Atom = tuple[int, bytes]  # where an element that shows characters starts, and those characters as XML text


class Stretch(NamedTuple):
    start: int
    end: int


@dataclass(eq=False)
class XmlPart:
    name: str
    data: bytes
    fields: list[Stretch] = field(default_factory=list)  # from first to last w:fldChar
    controls: list[Stretch] = field(default_factory=list)  # content controls whose content Word may replace
    comments: dict[str, Stretch] = field(default_factory=dict)  # by id: from first to last marker


class Paragraph(Struct, gc=False):
    """A place that can hold a comment: one w:p, or several whose marks are deleted."""

    part: XmlPart
    story: int  # where its body or note starts; no range leaves that
    start: int
    last: int  # where the last w:p starts
    close: int  # where its end tag starts
    atoms: list[Atom]


class Aside(NamedTuple):
    """A place where Word allows no comment."""

    host: Paragraph | None  # None for the start of the document
    where: str


@dataclass
class Source:
    package: Package
    main: XmlPart
    parts: list[XmlPart]  # all that hold text
    comment_texts: dict[str, str]  # by id
    style_ids: dict[str, str]  # by lower-case name
