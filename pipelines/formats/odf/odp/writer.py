"""Writes comments on the slides of a presentation."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from lxml import etree

from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import (
    AddComment,
    Change,
    Copy,
    Outcome,
    RemoveComments,
    Reply,
    Resolve,
)
from apostil.pipelines.formats import thread_fallback
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.elements import Signature, add_text
from apostil.pipelines.formats.odf.names import DRAW, SVG
from apostil.pipelines.formats.odf.odp.layout import box
from apostil.pipelines.formats.odf.odp.reader import ParsedDeck
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions

_ALWAYS: frozenset[type[Change]] = frozenset({AddComment, Reply, Resolve, RemoveComments})
CAPABILITIES = Capabilities(_ALWAYS, _ALWAYS)
_MARKER = 0.7  # the room for a comment's marker, in centimetres
_MARKERS_DOWN = 8
_NO_SLIDE = "The presentation has no slide that could hold a comment."


def write(
    document: Document[OdfSource[ParsedDeck]], changes: Sequence[Change], options: WriteOptions
) -> Copy:
    """Returns a copy of the presentation with the changes."""
    if not (changes and document.parts):
        refusals = [Outcome("refused", _NO_SLIDE)] * len(changes)
        return Copy(document.source.package.data, refusals, [_NO_SLIDE] if changes else [])
    writer = _Writer(document.source.take(), options.author)
    return writer.deck.file.copy([writer.add(change) for change in changes])


class _Writer:
    def __init__(self, deck: ParsedDeck, author: str) -> None:
        self.deck, self.author, self.signature = deck, author, Signature(author)
        self._starts = [part.start for part in deck.contents.parts]
        self._markers: dict[Element, _Markers] = {}

    def add(self, change: Change) -> Outcome:
        if isinstance(change, Reply):
            self._answer(change.thread, change.text)
            return thread_fallback.ADDED_TO_NOTE
        if isinstance(change, Resolve):
            for name in change.threads:
                self._answer(name, thread_fallback.state_text(change))
            return thread_fallback.state_outcome(change)
        if isinstance(change, RemoveComments):
            for name in change.comments:
                element = self.deck.comments[name].element
                parent, element.tag = next(element.iterancestors()), "removed"
                etree.strip_elements(parent, "removed", with_tail=False)
            return Outcome("changed")
        assert isinstance(change, AddComment)
        return self._comment(change)

    def _answer(self, name: str, text: str) -> None:
        add_text(self.deck.comments[name].element, f"\n{self.author}:\n{text}")

    def _comment(self, change: AddComment) -> Outcome:
        slide, shape, where = self.deck.slides[0], None, ""
        if change.spans:
            index = change.spans[0].block
            slide = self.deck.slides[bisect_right(self._starts, index) - 1]
            shape = _shape_on(slide, self.deck.contents.elements[index])
            where = self.deck.contents.blocks[index].story if shape is None else ""
        if slide not in self._markers:
            self._markers[slide] = _Markers(slide)
        x, y = self._markers[slide].beside(shape)
        position = {SVG + "x": f"{x:.2f}cm", SVG + "y": f"{y:.2f}cm"}
        text = change.comment.wording(quoting=True, where=where)
        slide.append(self.signature.annotation(text, position, names.SLIDE_ANNOTATION))
        reason = where and f"The words are in the {where}, so the comment is at the corner of the slide."
        return Outcome("commented", reason)


def _shape_on(slide: Element, element: Element) -> Element | None:
    """Returns the shape that holds an element, if that lies on the slide itself."""
    holders = [element, *element.iterancestors()]
    if slide not in holders or not str(holders[holders.index(slide) - 1].tag).startswith(DRAW):
        return None
    return next(one for one, parent in pairwise(holders) if parent is slide or parent.tag == DRAW + "g")


class _Markers:
    """Finds each comment on a slide a place at its shape's corner that no other marker covers."""

    def __init__(self, slide: Element) -> None:
        earlier = map(box, slide.iterchildren(names.SLIDE_ANNOTATION, names.ANNOTATION))
        self.taken = {(round(x / _MARKER), round(y / _MARKER)) for x, y, _, _ in earlier}
        self.tried: dict[tuple[int, int], int] = {}

    def beside(self, shape: Element | None) -> tuple[float, float]:
        x, y = (0.0, 0.0) if shape is None else box(shape)[:2]
        corner = max(int(x / _MARKER) - 1, 0), max(round(y / _MARKER), 0)
        place, step = corner, self.tried.get(corner, 0)
        while place in self.taken:
            step += 1
            place = corner[0] + step // _MARKERS_DOWN, corner[1] + step % _MARKERS_DOWN
        self.taken.add(place)
        self.tried[corner] = step
        return place[0] * _MARKER, place[1] * _MARKER
