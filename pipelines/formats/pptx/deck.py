"""A presentation's slides, and the way back from a block to its shape."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.drawingml import Fonts
from apostil.pipelines.formats.elements import (
    child,
    integer,
)
from apostil.pipelines.formats.package import Element, Package, WorkingCopy
from apostil.pipelines.formats.pptx.labels import Bullets
from apostil.pipelines.formats.pptx.ranges import TextRange
from apostil.pipelines.formats.reading_order import Edges
from apostil.pipelines.limits import check_pages

MODERN_RELATIONSHIPS = "http://schemas.microsoft.com/office/2018/10/relationships"


class Post(NamedTuple):
    """A comment or reply as the file has it."""

    text: str
    author: str
    date: str
    element: Element


class Thread(NamedTuple):
    """A comment that the file already has, with its replies."""

    posts: list[Post]
    part: str
    modern: bool
    position: complex  # x + iy in EMU, from the corner of its shape, or else of the slide
    shape_id: str | None = None  # only modern comments name their shape
    words: TextRange | None = None  # and their words
    resolved: bool = False


@dataclass(eq=False)
class Slide:
    """A slide as it was read."""

    part: str
    id: str
    number: int
    root: Element
    links: list[opc.Link]
    threads: list[Thread] = field(default_factory=list)
    shapes: dict[str, "Shape"] = field(default_factory=dict)  # those that were read, by id

    def related(self, kind: str) -> str | None:
        return next((link.part for link in self.links if link.kind == kind), None)

    def comments_link(self, *, modern: bool) -> opc.Link | None:
        found = (link for link in self.links if link.kind == "comments")
        return next((link for link in found if link.type.startswith(MODERN_RELATIONSHIPS) == modern), None)


@dataclass(eq=False, slots=True)
class Shape:
    """A shape, table or other frame that may hold text."""

    element: Element
    kind: str  # its element's name: "sp", "graphicFrame", "grpSp", "pic"
    hidden: bool
    identity: Element | None = None  # its `cNvPr`, with its id, name and link
    id: str = ""
    role: str = ""  # the type of placeholder; empty for any other shape
    templates: tuple[Element, ...] = ()  # the layout's and the master's placeholders that it inherits from
    bullets: Bullets = field(default_factory=dict)  # inherited from those
    fonts: Fonts = field(default_factory=dict)  # likewise
    lines: int = 1  # paragraphs, or rows of a table
    twins: list[tuple[Slide, str, Element]] = field(default_factory=list)  # the same on later slides, unread
    blocks: range = range(0)  # the indexes of its blocks in the document
    edges: Edges | None = None  # in its group, once they are worked out


class Place(NamedTuple):
    """Where a block is in the deck."""

    slide: Slide
    shape: Shape | None = None
    line: int = 0  # the index of the paragraph, or of the table's row
    where: str = ""  # for words that are not on the slide itself: "speaker notes"
    element: Element | None = None  # the paragraph, or the properties that hold an alternative text
    part: str = ""  # which holds that


class Deck:
    """A presentation as it was read."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.part = opc.main_part(package) or ""
        self.root = package.xml(self.part)
        self.links = opc.links(package, self.part)
        self.relationships = opc.relationship_namespace(package)
        self.slides: list[Slide] = []
        self.places: list[Place] = []  # one for each block
        self.posts: dict[str, tuple[Slide, Thread, Post]] = {}  # by the comment's id

    def listed_slides(self) -> list[tuple[str, str | None]]:
        """Returns the id and part of each slide in the order shown; no part where the file has lost it."""
        listing = child(self.root, "sldIdLst")
        entries = [] if listing is None else list(listing.iterchildren("{*}sldId"))
        check_pages(len(entries), "slides")
        parts = {link.id: link.part for link in self.links}
        return [(e.get("id", ""), parts.get(e.get(f"{{{self.relationships}}}id", ""))) for e in entries]

    def related(self, kind: str) -> str | None:
        return next((link.part for link in self.links if link.kind == kind), None)

    def shown_number(self, slide: Slide) -> int:
        """Returns the number that a field on the slide shows."""
        return slide.number + integer(self.root.get("firstSlideNum"), 1) - 1

    @cached_property
    def authors(self) -> dict[str | None, str]:
        """Names by id. Classic ids are numbers and modern ones GUIDs, so they never collide."""
        parts = filter(None, map(self.related, ("commentAuthors", "authors")))
        entries = (entry for part in parts for entry in self.package.xml(part).iterchildren("*"))
        return {entry.get("id"): " ".join(entry.get("name", "").split()) for entry in entries}


class Draft(NamedTuple):
    """A comment to write."""

    text: str
    shape: Shape | None
    words: TextRange | None
    position: complex  # on the slide
    corner: complex  # of the shape


def add_part(
    package: WorkingCopy, source: str, stem: str, root: Element, content_type: str, relationship: str
) -> str:
    """Adds a part under PowerPoint's own name for it, if that is free. Returns the `r:id`."""
    name = f"ppt/{stem}.xml"
    if name in package:
        name = package.unused_name(f"ppt/{stem}_{{}}.xml")
    return opc.add_part(package, source, name, root, content_type, relationship)
