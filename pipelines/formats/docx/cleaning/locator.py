"""Tells where in a Word document an element of a part's tree is."""

import re
from bisect import bisect_right

from apostil.pipelines.document import Document
from apostil.pipelines.formats.docx.source import DocxSource
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.package import Element

_PARAGRAPH = re.compile(rb"<w:p[\s/>]")


class Locator:
    """Gives the location of an element's paragraph, in a part whose tree is still as it was read."""

    def __init__(self, document: Document[DocxSource]) -> None:
        self._document = document
        self._parts = {part.name: part for part in document.source.parts}
        self._locations: dict[str, dict[Element, str]] = {}

    def __call__(self, name: str, element: Element | None) -> str:
        if element is None or name not in self._parts:
            return ""
        tree = Tree(element.getroottree().getroot())
        if name not in self._locations:
            self._locations[name] = self._by_paragraph(name, tree)
        around = (element, *element.iterancestors(tree.p), *element.itersiblings(tree.p, preceding=True))
        return next(filter(None, map(self._locations[name].get, around)), "")

    def _by_paragraph(self, name: str, tree: Tree) -> dict[Element, str]:
        part, document = self._parts[name], self._document
        read = zip(document.source.paragraphs, document.blocks, strict=True)
        known = sorted((one.start, block.location) for one, block in read if one.part is part)
        starts = (found.start() for found in _PARAGRAPH.finditer(part.data))
        return {
            paragraph: known[max(bisect_right(known, start, key=lambda one: one[0]) - 1, 0)][1]
            for paragraph, start in zip(tree.all("p") if known else (), starts, strict=False)
        }
