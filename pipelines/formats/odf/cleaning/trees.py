"""The content and styles of a file that is being cleaned."""

from functools import cached_property
from typing import Any

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning.sweep import WHOLE_FILE
from apostil.pipelines.formats.odf.editing import nodes, whitespace
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.file import CONTENT, STYLES, OdfFile
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import DRAW, STYLE, TABLE, H, P
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.package import Element


class Trees:
    """Both trees, which are saved as they are left. Text is changed through `take_out` and `open`."""

    def __init__(self, document: Document[OdfSource[Any]]) -> None:
        self._document, self.package = document, document.source.package.working_copy()
        self.file = OdfFile(self.package, self.package.edit(CONTENT))
        self.roots: list[tuple[Element, Styles]] = [(self.file.root, self.file.styles)]
        if STYLES in self.package:
            self.roots.append((self.package.edit(STYLES), self.file.master_styles))
        self._inline = Inline(new(P), self.file.styles)
        self._opened: dict[Element, None] = {}

    def all(self, *tags: str) -> list[Element]:
        return [element for root, _ in self.roots for element in root.iter(tags)]

    def open(self, paragraph: Element | None) -> None:
        """Makes a paragraph ready to lose some of its content, without its spaces running together."""
        if paragraph is not None and paragraph not in self._opened:
            self._opened[paragraph] = None
            whitespace.drop_collapsed(paragraph, self._inline)

    def take_out(self, node: Element, *, leaving: str = "") -> None:
        """Removes an element from between paragraphs or from among text, and leaves text in its place."""
        if node.getparent() is not None:
            self.open(nodes.paragraph_of(node))
            nodes.replace(node, [leaving])

    def finish(self) -> None:
        for paragraph in self._opened:
            whitespace.spell_out(paragraph, self._inline)

    def locate(self, element: Element) -> str:
        """Returns an element's slide or sheet, or the location of the nearest paragraph that has text."""
        for holder in (element, *element.iterancestors()):
            if holder in self._parts:
                return self._parts[holder]
            if holder.tag == STYLE + "master-page":
                return "master slide" if self._document.format == "odp" else "header or footer"
        return self._locations.get(element) or next(
            filter(None, map(self._locations.get, element.iterancestors())), WHOLE_FILE
        )

    @cached_property
    def _parts(self) -> dict[Element, str]:
        tag = {"ods": TABLE + "table", "odp": DRAW + "page"}.get(self._document.format)
        names = [one.name if one.kind == "sheet" else f"slide {one.name}" for one in self._document.parts]
        return dict(zip(self.file.body.iterchildren(tag) if tag else (), names, strict=False))

    @cached_property
    def _locations(self) -> dict[Element, str]:
        """Each paragraph's location: that of the first block with its words, or else of the one before."""
        by_text = {block.text: block.location for block in reversed(self._document.blocks) if block.text}
        found, location = {}, "start of the document"
        for paragraph in self.file.body.iter(P, H) if self._document.format == "odt" else ():
            found[paragraph] = location = by_text.get(self._inline.text(paragraph), location)
        return found
