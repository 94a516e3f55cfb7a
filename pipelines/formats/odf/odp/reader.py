"""Reads a presentation."""

from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Document, Part, Progress, Story, unreported
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.annotations import Annotation, comment_of, in_threads
from apostil.pipelines.formats.odf.contents import Contents
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.flow import Flow, is_decoration, is_hidden_shape
from apostil.pipelines.formats.odf.names import DRAW, PRESENTATION
from apostil.pipelines.formats.odf.odp.layout import in_reading_order
from apostil.pipelines.formats.odf.paragraph_reader import Scope
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.protocol import File
from apostil.pipelines.formats.thread_fallback import reads_as_resolved
from apostil.pipelines.limits import check_pages

_PAGE, _GROUP, _CLASS = DRAW + "page", DRAW + "g", PRESENTATION + "class"
_SHAPE, _NOTES, _PLACEHOLDER = DRAW + "*", PRESENTATION + "notes", PRESENTATION + "placeholder"
_MARGINS: dict[str | None, Story] = {
    "header": "header",
    "footer": "footer",
    "date-time": "footer",
    "page-number": "footer",
}


class ParsedDeck(NamedTuple):
    """A presentation's trees, and where its slides, blocks and comments lie in them."""

    file: OdfFile
    contents: Contents
    slides: list[Element]
    comments: dict[str, Annotation]


def read(file: File) -> Document[OdfSource[ParsedDeck]]:
    """Returns the presentation in a file."""
    deck = _parse(file.package, file.progress)
    comments = tuple(one.comment for one in deck.comments.values())
    return deck.contents.document("odp", OdfSource(file.package, deck, _parse), len(deck.slides), comments)


def _parse(package: Package, progress: Progress = unreported) -> ParsedDeck:
    file = OdfFile(package)
    slides = file.body.findall(_PAGE)
    check_pages(len(slides), "slides")
    reader = _Reader(file)
    for index, slide in enumerate(slides):
        progress(index / len(slides))
        reader.slide(slide, index + 1)
    comments = {one.comment.id: one for one in in_threads(reader.contents.annotations)}
    return ParsedDeck(file, reader.contents, slides, comments)


class _Reader(Flow):
    def __init__(self, file: OdfFile) -> None:
        super().__init__(Contents(file.objects), file.body, file.styles)
        self.file = file
        self.masters: set[str | None] = set()
        self.declarations = {
            (kind, declaration.get(PRESENTATION + "name")): declaration
            for kind in _MARGINS
            for declaration in file.body.iterchildren(f"{PRESENTATION}{kind}-decl")
        }

    def slide(self, slide: Element, number: int) -> None:
        style = slide.get(DRAW + "style-name")
        hidden = self.styles.get("drawing-page", style, PRESENTATION + "visibility") == "hidden"
        self.contents.parts.append(Part("slide", str(number), len(self.blocks), hidden))
        scope = Scope(f"slide {number}", hidden=hidden)
        self._shapes(slide, scope)
        self._margins(slide, replace(scope, once=True))
        for shape in (one for notes in slide.iterchildren(_NOTES) for one in notes.iterchildren(_SHAPE)):
            if shape.get(_CLASS) not in _MARGINS and not is_decoration(shape):
                self.shape(shape, replace(scope, story="speaker notes"))
        for element in slide.iterchildren(names.SLIDE_ANNOTATION, names.ANNOTATION):
            comment = comment_of(element, self.inline, scope.location, len(self.blocks) - 1, hidden=hidden)
            comment = replace(comment, resolved=reads_as_resolved(comment.text))
            self.contents.annotations.append(Annotation(element, comment))

    def empties_in_cells(self, scope: Scope) -> bool:
        return True

    def _shapes(self, parent: Element, scope: Scope) -> None:
        for shape in in_reading_order(parent):
            kind = shape.get(_CLASS)
            if shape.tag == _GROUP:
                self._shapes(shape, inner := replace(scope, hidden=scope.hidden or is_hidden_shape(shape)))
                self.describe(shape, inner)
            elif kind in _MARGINS:
                if kind != "page-number":
                    self.shape(shape, replace(scope, story=_MARGINS[kind], once=True))
            elif shape.get(_PLACEHOLDER) == "true":
                self.add(Block("", scope.location, None, "empty placeholder", scope.hidden), shape, scope)
            elif not is_decoration(shape):
                self.shape(shape, replace(scope, heading=int(kind == "title")))

    def _margins(self, slide: Element, scope: Scope) -> None:
        """Reads the slide's header and footer, and the text that its master shows."""
        style = slide.get(DRAW + "style-name")
        for kind, story in _MARGINS.items() if self.declarations else ():
            declared = self.declarations.get((kind, slide.get(f"{PRESENTATION}use-{kind}-name")))
            shown = self.styles.get("drawing-page", style, f"{PRESENTATION}display-{kind}") != "false"
            if shown and declared is not None and (text := " ".join((declared.text or "").split())):
                self.add(Block(text, scope.location, None, story, scope.hidden), declared, scope)
        name, masters = slide.get(DRAW + "master-page-name"), self.file.masters
        if name in masters and name not in self.masters:
            self.masters.add(name)
            shapes = [shape for shape in masters[name].iterchildren(_SHAPE) if not shape.get(_CLASS)]
            if shapes := [shape for shape in shapes if not is_decoration(shape)]:
                master = self.within(masters[name], self.file.master_styles)
                master.read(shapes, replace(scope, story="footer"))
