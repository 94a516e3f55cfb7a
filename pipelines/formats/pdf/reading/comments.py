"""A page's markup as threads of comments, each on its words."""

from collections import defaultdict
from collections.abc import Sequence
from math import isclose

import pypdfium2.raw as c
from msgspec import Struct

from apostil.pipelines.document import Span
from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Layer
from apostil.pipelines.formats.pdf.reading.annotations import Markup
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph
from apostil.pipelines.formats.pdf.reading.positions import Positions
from apostil.pipelines.formats.pdf.source import DELETION


class PageComment(Struct, gc=False):
    """A comment, with the annotations that are grouped with it or set its state."""

    markup: Markup
    text: str
    attached: tuple[int, ...]


class Thread(Struct, gc=False):
    """A comment and its replies. `spans` and `paragraph` count the page's paragraphs."""

    comments: list[PageComment]
    spans: list[Span]
    paragraph: int  # the one that it is on or nearest to; -1 on a page with none
    resolved: bool


def threads(layer: Layer, paragraphs: Sequence[Paragraph], markup: Sequence[Markup]) -> list[Thread]:
    """Returns the page's threads in reading order. Markup without text or replies makes none."""
    by_index = {one.index: one for one in markup}
    answers: dict[int, list[Markup]] = defaultdict(list)
    firsts = []
    for one in markup:
        if one.answers is not None and one.answers in by_index and one.answers != one.index:
            answers[one.answers].append(one)
        elif one.review_state is None:
            firsts.append(one)
    positions, found = Positions(layer, paragraphs), []
    fields = [(number, paragraph.field) for number, paragraph in enumerate(paragraphs) if paragraph.field]
    for first in firsts:
        if not (comments := _comments(first, answers)):
            continue
        attached = [by_index[index] for index in comments[0].attached]
        quads = [quad for one in (first, *attached) if one is first or one.grouped for quad in one.quads]
        spans = [
            Span(number, 0, len(paragraphs[number].text))
            for number, field in fields
            if any(_is_same(Box.around(quad), field) for quad in quads)
        ] or positions.spans_under(map(layer.upright, quads))
        box = layer.upright(first.box.corners())
        if first.kind == c.FPDF_ANNOT_CARET and not spans and (gap := positions.gap_at(box)):
            spans = [gap]
        states = [(one.date, one.index, one.review_state) for one in attached if one.review_state]
        resolved = bool(states) and max(states)[2] != "None"
        found.append(Thread(comments, spans, spans[0].block if spans else positions.nearest(box), resolved))
    return sorted(found, key=lambda thread: (thread.paragraph, thread.spans[0].start if thread.spans else -1))


def _comments(first: Markup, answers: dict[int, list[Markup]]) -> list[PageComment]:
    """Returns a thread's comments: the first, then the replies to any of them as the file lists them."""
    members, comments = [first], []
    for member in members:
        parts = [member]
        for part in parts:
            for answer in answers.get(part.index, ()):
                (parts if answer.grouped or answer.review_state is not None else members).append(answer)
        comments.append(PageComment(member, _text(member), tuple(part.index for part in parts[1:])))
    replies = sorted((one for one in comments[1:] if one.text), key=lambda one: one.markup.index)
    return [comments[0], *replies] if replies or comments[0].text else []


def _text(markup: Markup) -> str:
    """Returns what a comment says. A caret holds only new words, so it is given as a suggestion."""
    if markup.kind == c.FPDF_ANNOT_CARET and markup.text:
        return NewComment(suggestion=markup.text).wording()
    if markup.kind == c.FPDF_ANNOT_STRIKEOUT and markup.text == DELETION:
        return NewComment(suggestion="").wording()
    return markup.text


def _is_same(one: Box, other: Box) -> bool:
    return all(isclose(a, b, abs_tol=0.1) for a, b in zip(one, other, strict=True))
