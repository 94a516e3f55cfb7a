"""Reads a text document."""

import re
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Document, Progress, unreported
from apostil.pipelines.formats.locations import Label, Locations
from apostil.pipelines.formats.odf.annotations import Annotation
from apostil.pipelines.formats.odf.contents import Contents
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.flow import Flow
from apostil.pipelines.formats.odf.margins import read_margins
from apostil.pipelines.formats.odf.names import DRAW, STYLE_NAME, TABLE, TRACKED_CHANGES, H, P
from apostil.pipelines.formats.odf.odt.comments import read_comments
from apostil.pipelines.formats.odf.odt.revisions import Recorded, read_revisions
from apostil.pipelines.formats.odf.paragraph_reader import Scope
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.protocol import File
from apostil.pipelines.limits import check_pages

_TABLE = TABLE + "table"
_STEPS = 20


class ParsedText(NamedTuple):
    """A text document's trees, and where its blocks, comments and revisions lie in them."""

    file: OdfFile
    contents: Contents
    comments: dict[str, Annotation]
    revisions: dict[str, Recorded]


class _TextFlow(Flow):
    def __init__(self, file: OdfFile) -> None:
        super().__init__(Contents(file.objects), file.body, file.styles)
        self.locations = Locations()

    def locate(self, text: str, heading: int, label: Label | None, scope: Scope) -> str:
        if not scope.location:
            self.location = self.locations.next(text, heading, label)
            return self.location
        return (scope.story == "body" and self.locations.in_table(text, heading, label)) or scope.location

    def location_of(self, thing: str, scope: Scope) -> str:
        return f"{thing} {'in' if scope.once else 'at'} {scope.location}"

    def shape(self, shape: Element, scope: Scope) -> None:
        location, empties = scope.location or self.location, shape.tag == DRAW + "text-box"
        super().shape(shape, replace(scope, location=location, story="text box", empties=empties))


def read(file: File) -> Document[OdfSource[ParsedText]]:
    """Returns the text document in a file."""
    check_pages(pages := _pages(file.package))
    parsed = _parse(file.package, file.progress)
    return parsed.contents.document(
        "odt",
        OdfSource(file.package, parsed, _parse),
        pages,
        tuple(one.comment for one in parsed.comments.values()),
        tuple(one.revision for one in parsed.revisions.values()),
    )


def _parse(package: Package, progress: Progress = unreported) -> ParsedText:
    file = OdfFile(package)
    flow = _TextFlow(file)
    children = list(file.body)
    step = len(children) // _STEPS + 1
    for start in range(0, len(children), step):
        progress(start / len(children))
        flow.read(children[start : start + step], Scope(empties=True))
    read_margins(flow, file, first_masters(file))
    return ParsedText(file, flow.contents, read_comments(flow.contents), read_revisions(flow.contents))


def _pages(package: Package) -> int:
    """Returns the number of pages, as the program that saved the file counted them."""
    found = re.search(rb'page-count="(\d{1,9})"', package.read("meta.xml")) if "meta.xml" in package else None
    return int(found[1]) if found else 0


def first_masters(file: OdfFile) -> list[str | None]:
    """Returns the master pages in use: the first page's, and each that a paragraph or table turns to."""
    turning = file.styles.turning
    default = "Standard" if "Standard" in file.masters else next(iter(file.masters), None)
    if not turning:
        return [default]
    shown = (child for child in file.body if child.tag != TRACKED_CHANGES)
    top = ((child,) if child.tag == _TABLE else child.iter(P, H, _TABLE) for child in shown)
    used = [e.get(STYLE_NAME) or e.get(TABLE + "style-name") for e in chain.from_iterable(top)]
    first = [] if used and used[0] in turning else [default]
    return first + [turning[name] for name in dict.fromkeys(used) if name in turning]
