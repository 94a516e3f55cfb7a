"""Writes edits as tracked changes, where rejecting them is sure to give back the original."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from docx.oxml.parser import OxmlElement
from lxml import etree

from apostil.pipelines.document import Span
from apostil.pipelines.edits import Edit
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.layout import INSERTIONS, RUN, Layout, Point, content_start
from apostil.pipelines.formats.docx.patch import Order, Patch, Stamps
from apostil.pipelines.formats.docx.source import Stretch

_TYPED_INTO = re.compile(rb"<w:instrText[^>]*>\s*(?:HYPERLINK|FORMTEXT)")  # their result is the author's text
_NOT_TEXT = re.compile(rb"<(?:m:|w:(?:drawing|pict|object|\w+Reference|del|moveFrom|fldSimple|sdt)[\s/>])")
_BARRIER = re.compile(rb"</?w:(?:tbl|tc|sdt|customXml|sectPr|altChunk|drawing|pict)[\s/>]")
_PARAGRAPH = markup.opening(b"w:p")
_HISTORY = (b"w:rPrChange", b"w:ins", b"w:moveTo")


class Untrackable(Exception):
    """Word would lose the change, or could not take it back."""


@dataclass
class Changes:
    """All of one note's, which are written together or not at all."""

    deletions: list[tuple[Point, Point]] = field(default_factory=list)
    insertions: list[tuple[Point, bytes]] = field(default_factory=list)  # with the run to insert
    marks: list[int] = field(default_factory=list)  # where the paragraphs start whose mark is deleted

    def points(self) -> list[Point]:
        return [
            *(point for pair in self.deletions for point in pair),
            *(point for point, _ in self.insertions),
        ]

    def write(self, data: bytes, patch: Patch, stamps: Stamps) -> None:
        for start, end in self.deletions:
            patch.delete(start, end)
        for point, run in self.insertions:
            patch.add(point, Order.INSERTION, b"<w:ins %b>%b</w:ins>" % (stamps.new(), run))
        for paragraph in self.marks:
            _delete_mark(data, paragraph, patch, b"<w:del %b/>" % stamps.new())


def plan(edits: Sequence[Edit], layout_of: Callable[[int], Layout]) -> Changes:
    changes = Changes()
    for spans, text, _ in edits:
        for first, second in pairwise(layout_of(span.block) for span in spans):
            changes.marks += _marks_between(first, second)
        for span in spans:
            changes.deletions += _deletions(layout_of(span.block), span)
        if not text:
            continue
        layout, (_, start, end) = layout_of(spans[-1].block), spans[-1]
        point, model = (changes.deletions[-1][1], start) if start < end else _gap(layout, start)
        run = b"<w:r>%b%b</w:r>" % (_formatting(layout, model), _run_content(text))
        changes.insertions.append((point.outside_insertions(), run))
    return changes


def _run_content(text: str) -> bytes:
    """Text, tabs and line breaks as the children of a w:r."""
    run = OxmlElement("w:r")
    run.text = text
    return etree.tostring(run, encoding="UTF-8").partition(b">")[2].removesuffix(b"</w:r>")


def _deletions(layout: Layout, span: Span) -> list[tuple[Point, Point]]:
    """Only characters are deleted: a picture, bookmark or note reference among them stays."""
    found: list[tuple[Point, Point]] = []
    offset = span.start
    while offset < span.end:
        atom = layout.atom_at(offset)
        if computed := _computed_field(layout, atom):
            first, end = _text_of(layout, computed)
            if first < span.start or end > span.end:
                raise Untrackable
            found += _whole_field(layout, computed)
        else:
            _check(layout, atom)
            end = min(layout.offsets[atom + 1], span.end)
            found.append((layout.before(offset), layout.after(end - 1)))
        offset = end
    return found


def _gap(layout: Layout, offset: int) -> tuple[Point, int]:
    """Where text goes that replaces nothing, and the character whose formatting it takes."""
    options = []
    for neighbour in (offset - 1, offset):
        if 0 <= neighbour < layout.offsets[-1]:
            try:
                options.append((_beside(layout, neighbour, after=neighbour < offset), neighbour))
            except Untrackable:
                continue
    if not options:
        raise Untrackable
    # Words added beside a link, a field or a content control do not belong in it.
    return min(options, key=lambda option: _depth(layout, option[1]))


def _depth(layout: Layout, offset: int) -> int:
    position = layout.positions[layout.atom_at(offset)]
    wrappers = [node for node in layout.around(position) if node.name not in INSERTIONS]
    return len(wrappers) + bool(layout.paragraph.part.fields.at(position))


def _beside(layout: Layout, offset: int, *, after: bool) -> Point:
    atom = layout.atom_at(offset)
    if not (computed := _computed_field(layout, atom)):
        _check(layout, atom)
        return layout.after(offset) if after else layout.before(offset)
    first, end = _text_of(layout, computed)
    if offset != (end - 1 if after else first):
        raise Untrackable
    runs = _whole_field(layout, computed)
    return runs[-1][1] if after else runs[0][0]


def _check(layout: Layout, atom: int) -> None:
    position = layout.positions[atom]
    names = [node.name for node in layout.around(position)]
    wrappers = [name in INSERTIONS for name in names[1:]]
    if (
        names[:1] != [RUN]
        or b"w:fldSimple" in names
        or wrappers != sorted(wrappers, reverse=True)  # an insertion that holds more than runs cannot be cut
        or layout.indivisible(position)
        or layout.paragraph.part.fixed_controls.at(position)
    ):
        raise Untrackable


def _computed_field(layout: Layout, atom: int) -> Stretch | None:
    """The field that the atom is in, if Word would overwrite a change to its result."""
    found, data = layout.paragraph.part.fields.at(layout.positions[atom]), layout.data
    if found is None:
        return None
    if found.start < layout.paragraph.start or found.end > layout.paragraph.close:
        raise Untrackable
    plain = _TYPED_INTO.search(data, *found) and data.count(b"<w:fldChar ", *found) <= 2
    return None if plain else found


def _text_of(layout: Layout, stretch: Stretch) -> tuple[int, int]:
    first, last = (layout.offsets[bisect_left(layout.positions, position)] for position in stretch)
    return first, last


def _whole_field(layout: Layout, whole: Stretch) -> list[tuple[Point, Point]]:
    """A stretch for each of its runs."""
    if _NOT_TEXT.search(layout.data, *whole):
        raise Untrackable
    for atom in range(*(bisect_left(layout.positions, position) for position in whole)):
        _check(layout, atom)
    start = layout.between_elements(whole.start)
    end = layout.between_elements(markup.extent(layout.data, whole.end).end)
    runs = [layout.around(whole.start)[0], *layout.runs(*whole)]
    points = [Point(position, run.parent) for run in runs for position in (run.start, run.end)]
    points[0], points[-1] = start, end
    return list(zip(points[::2], points[1::2], strict=True))


def _formatting(layout: Layout, offset: int) -> bytes:
    """Of the character's run, without that run's own revisions."""
    run = layout.around(layout.positions[layout.atom_at(offset)])[0]
    properties = layout.data[run.inner : content_start(layout.data, run.inner, b"w:rPr")]
    for name in _HISTORY:
        properties = properties.replace(markup.element(properties, name), b"")
    return properties


def _marks_between(first: Layout, second: Layout) -> list[int]:
    """The paragraphs that lose their mark to join two blocks: the first, and the empty ones after it."""
    paragraph, end, data = first.paragraph, second.paragraph.start, first.data
    if paragraph.last >= end or _BARRIER.search(data, paragraph.close, end):
        raise Untrackable
    marks = []
    for start in (paragraph.last, *(tag.start() for tag in _PARAGRAPH.finditer(data, paragraph.close, end))):
        inner = data.index(b">", start) + 1
        properties = data[inner : content_start(data, inner, b"w:pPr")]
        if b"<w:sectPr" in properties or paragraph.part.fixed_controls.at(start):
            raise Untrackable
        if markup.value(properties, b"w:del") is None and markup.value(properties, b"w:moveFrom") is None:
            marks.append(start)
    return marks


def _delete_mark(data: bytes, paragraph: int, patch: Patch, deletion: bytes) -> None:
    """Into w:pPr/w:rPr, either of which may be missing, at the place that the schema gives it."""
    whole = markup.extent(data, paragraph)
    if whole.inner == whole.end or content_start(data, whole.inner, b"w:pPr") == whole.inner:
        patch.open(whole, b"w:p")
        patch.add(Point(whole.inner), Order.PROPERTIES, b"<w:pPr><w:rPr>%b</w:rPr></w:pPr>" % deletion)
        return
    properties = markup.extent(data, whole.inner)
    if tag := markup.opening(b"w:rPr").search(data, properties.inner, properties.close):
        mark = markup.extent(data, tag.start())
        patch.open(mark, b"w:rPr")
        patch.add(Point(content_start(data, mark.inner, b"w:ins")), Order.PROPERTIES, deletion)
    else:
        history = data.find(b"<w:pPrChange", properties.inner, properties.close)
        patch.open(properties, b"w:pPr")
        point = Point(properties.close if history < 0 else history)
        patch.add(point, Order.PROPERTIES, b"<w:rPr>%b</w:rPr>" % deletion)
