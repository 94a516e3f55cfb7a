"""Reads a presentation, and writes comments on its slides."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Document, Part, Progress, Story
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.elements import Signature, wording
from apostil.pipelines.formats.odf.flow import Flow, Scope, is_hidden_shape
from apostil.pipelines.formats.odf.names import DRAW, PRESENTATION, SVG
from apostil.pipelines.formats.odf.odp.layout import box, in_reading_order
from apostil.pipelines.formats.odf.source import Source, Styles
from apostil.pipelines.formats.outcomes import outcome
from apostil.pipelines.formats.package import Element
from apostil.pipelines.limits import check_pages
from apostil.pipelines.note import Copy, Note

_PAGE, _GROUP, _CLASS = DRAW + "page", DRAW + "g", PRESENTATION + "class"
_MARGINS: dict[str | None, Story] = {
    "header": "header",
    "footer": "footer",
    "date-time": "footer",
    "page-number": "footer",
}
_MARKER = 0.7  # the room for a comment's marker, in centimetres
_MARKERS_DOWN = 8
_NO_SLIDE = "The presentation has no slide that could hold a comment."
_ONLY_SUGGESTED = "A presentation has no tracked changes."


class _Place(NamedTuple):
    slide: Element
    shape: Element | None = None  # none for text that has no place on the slide itself


def read(source: Source, progress: Progress) -> Document[Source]:
    slides = source.body.findall(_PAGE)
    check_pages(len(slides), "slides")
    reader = _Reader(Document("odp", [], source, pages=len(slides)), source.body, source.styles)
    for index, slide in enumerate(slides):
        progress(index / len(slides))
        reader.slide(slide, index + 1)
    return reader.finish()


class _Reader(Flow):
    def __init__(self, document: Document[Source], root: Element, styles: Styles) -> None:
        super().__init__(document, root, styles)
        self.masters: set[str | None] = set()
        self.declared = {
            (kind, declaration.get(PRESENTATION + "name")): " ".join((declaration.text or "").split())
            for kind in _MARGINS
            for declaration in root.iterchildren(f"{PRESENTATION}{kind}-decl")
        }

    def slide(self, slide: Element, number: int) -> None:
        style = slide.get(DRAW + "style-name")
        hidden = self.styles.get("drawing-page", style, PRESENTATION + "visibility") == "hidden"
        self.document.parts.append(Part("slide", str(number), len(self.blocks), hidden))
        scope = Scope(f"slide {number}", hidden=hidden, place=_Place(slide))
        self._shapes(slide, slide, scope)
        self._margins(slide, scope)
        for shape in slide.iterfind(f"{PRESENTATION}notes/{DRAW}*"):
            if shape.get(_CLASS) not in _MARGINS:
                self.shape(shape, replace(scope, story="speaker notes"))
        for annotation in slide.iterchildren(names.SLIDE_ANNOTATION, names.ANNOTATION):
            self.comment(annotation, scope)

    def _shapes(self, parent: Element, slide: Element, scope: Scope) -> None:
        for shape in in_reading_order(parent):
            kind = shape.get(_CLASS)
            place = _Place(slide, shape)
            if shape.tag == _GROUP:
                self._shapes(shape, slide, replace(scope, hidden=scope.hidden or is_hidden_shape(shape)))
            elif kind in _MARGINS:
                start = len(self.blocks)
                if kind != "page-number":
                    self.shape(shape, replace(scope, story=_MARGINS[kind], place=place))
                self.drop_repeats(start)
            elif shape.get(PRESENTATION + "placeholder") == "true":
                self.blocks.append(Block("", scope.location, place, None, "empty placeholder", scope.hidden))
            else:
                self.shape(shape, replace(scope, heading=int(kind == "title"), place=place))

    def _margins(self, slide: Element, scope: Scope) -> None:
        """The slide's header and footer, and the text that its master shows."""
        start = len(self.blocks)
        for kind, story in _MARGINS.items():
            shown = self.styles.get(
                "drawing-page", slide.get(DRAW + "style-name"), f"{PRESENTATION}display-{kind}"
            )
            text = self.declared.get((kind, slide.get(f"{PRESENTATION}use-{kind}-name")))
            if text and shown != "false":
                self.blocks.append(Block(text, scope.location, scope.place, None, story, scope.hidden))
        name, masters = slide.get(DRAW + "master-page-name"), self.document.source.masters
        if name in masters and name not in self.masters:
            self.masters.add(name)
            shapes = [shape for shape in masters[name].iterchildren(DRAW + "*") if not shape.get(_CLASS)]
            self.within(masters[name], self.document.source.master_styles).read(
                shapes, replace(scope, story="footer")
            )
        self.drop_repeats(start)


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    source, signature = document.source, Signature(author)
    said = {(b.place.slide, wording(b.text)) for b in document.blocks if b.story == "comment"}
    markers: dict[Element, _Markers] = {}
    outcomes: dict[int, Outcome] = {}
    if (first := source.body.find(_PAGE)) is None:
        copy = source.copy(dict.fromkeys(range(len(notes)), Outcome("refused", _NO_SLIDE)))
        copy.warnings.append(_NO_SLIDE)
        return copy
    for index, note in enumerate(notes):
        block = document.blocks[note.spans[0].block] if note.spans else None
        slide, shape = block.place if block else _Place(first)
        where = block.story if block and shape is None else ""
        text = note.text(quoting=True, where=where)
        known = (slide, wording(text)) in said
        reason = where and f"The words are in the {where}, so the comment is at the corner of the slide."
        outcomes[index] = outcome(note, said=known, obstacle=_ONLY_SUGGESTED, displaced=reason)
        if known:
            continue
        if slide not in markers:
            markers[slide] = _Markers(slide)
        x, y = markers[slide].beside(shape)
        position = {SVG + "x": f"{x:.2f}cm", SVG + "y": f"{y:.2f}cm"}
        slide.append(signature.annotation(text, position, names.SLIDE_ANNOTATION))
    return source.copy(outcomes)


class _Markers:
    """Finds each comment on a slide a spot at its shape's corner that no other marker covers."""

    def __init__(self, slide: Element) -> None:
        earlier = map(box, slide.iterchildren(names.SLIDE_ANNOTATION, names.ANNOTATION))
        self.taken = {(round(x / _MARKER), round(y / _MARKER)) for x, y, _, _ in earlier}
        self.tried: dict[tuple[int, int], int] = {}

    def beside(self, shape: Element | None) -> tuple[float, float]:
        x, y = (0.0, 0.0) if shape is None else box(shape)[:2]
        corner = max(int(x / _MARKER) - 1, 0), max(round(y / _MARKER), 0)
        spot, step = corner, self.tried.get(corner, 0)
        while spot in self.taken:
            step += 1
            spot = corner[0] + step // _MARKERS_DOWN, corner[1] + step % _MARKERS_DOWN
        self.taken.add(spot)
        self.tried[corner] = step
        return spot[0] * _MARKER, spot[1] * _MARKER
