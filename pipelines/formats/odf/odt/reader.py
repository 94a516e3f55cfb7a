"""Reads a text document."""

import re
from itertools import chain

from msgspec.structs import replace

from apostil.pipelines.document import Document, Progress
from apostil.pipelines.formats.locations import Label, Locations
from apostil.pipelines.formats.odf.flow import Flow, Scope
from apostil.pipelines.formats.odf.margins import read_margins
from apostil.pipelines.formats.odf.names import STYLE, STYLE_NAME, TABLE, H, P
from apostil.pipelines.formats.odf.source import Source
from apostil.pipelines.formats.package import Element
from apostil.pipelines.limits import check_pages

_TABLE = TABLE + "table"
_STEPS = 20


class _TextFlow(Flow):
    def __init__(self, document: Document[Source]) -> None:
        super().__init__(document, document.source.body, document.source.styles)
        self.locations = Locations()

    def locate(self, text: str, heading: int, label: Label | None, scope: Scope) -> str:
        if not scope.location:
            self.location = self.locations.next(text, heading, label)
            return self.location
        return (scope.story == "body" and self.locations.in_table(text, heading, label)) or scope.location

    def shape(self, shape: Element, scope: Scope) -> None:
        super().shape(shape, replace(scope, location=scope.location or self.location, story="text box"))


def read(source: Source, progress: Progress) -> Document[Source]:
    document = Document("odt", [], source, pages=_pages(source))
    check_pages(document.pages)
    flow = _TextFlow(document)
    children = list(source.body)
    step = len(children) // _STEPS + 1
    for start in range(0, len(children), step):
        progress(start / len(children))
        flow.read(children[start : start + step], Scope())
    read_margins(flow, _masters(source))
    return flow.finish()


def _pages(source: Source) -> int:
    """As the program that saved the file counted them."""
    if "meta.xml" not in source.package:
        return 0
    found = re.search(rb'page-count="(\d{1,9})"', source.package.read("meta.xml"))
    return int(found[1]) if found else 0


def _masters(source: Source) -> list[str | None]:
    """The master pages in use: the first page's, and each that a paragraph or table turns to."""
    styles = source.styles
    turning = {
        name: master
        for family, name in styles.all
        if (master := styles.get(family or "", name, STYLE + "master-page-name"))
    }
    default = "Standard" if "Standard" in source.masters else next(iter(source.masters), None)
    if not turning:
        return [default]
    top = ((child,) if child.tag == _TABLE else child.iter(P, H, _TABLE) for child in source.body)
    used = [e.get(STYLE_NAME) or e.get(TABLE + "style-name") for e in chain.from_iterable(top)]
    first = [] if used and used[0] in turning else [default]
    return first + [turning[name] for name in dict.fromkeys(used) if name in turning]
