"""Writes edits as tracked changes, where rejecting them is sure to give back the original."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from apostil.pipelines.document import Document, MarkKind, Span
from apostil.pipelines.document.changes import Replace
from apostil.pipelines.formats.docx import formatting, markup
from apostil.pipelines.formats.docx.layout import (
    INSERTIONS,
    RUN,
    Layout,
    Layouts,
    Point,
    content_start,
    paragraph_start,
)
from apostil.pipelines.formats.docx.patch import Order, Patch
from apostil.pipelines.formats.docx.protection import Obstacle, Protection
from apostil.pipelines.formats.docx.source import DocxSource, Paragraph, Stretch, XmlPart

SPLIT = "apostil-split"  # an element that stands for a new paragraph end until the part is a tree

_UNSPLITTABLE = {b"w:sdt", b"w:customXml", b"w:fldSimple"}
_TYPED_INTO = re.compile(rb"<w:instrText[^>]*>\s*(?:HYPERLINK|FORMTEXT)")  # their result is the author's text
_NOT_TEXT = re.compile(rb"<(?:m:|w:(?:drawing|pict|object|\w+Reference|del|moveFrom|fldSimple|sdt)[\s/>])")
_BARRIER = re.compile(rb"</?w:(?:tbl|tc|sdt|customXml|sectPr|altChunk|drawing|pict)[\s/>]")
_PARAGRAPH = markup.opening(b"w:p")
_IN_FIELD = "The words are in a field that Word recalculates."
_IN_FIXED_CONTROL = (
    "The words are in a content control that is locked, bound to data, chosen from a list or not filled in."
)


@dataclass
class Splices:
    """The tracked changes that make one replacement in one part. They are written together or not at all."""

    part: XmlPart
    deletions: list[tuple[Point, Point]] = field(default_factory=list)
    insertions: list[tuple[Point, list[bytes]]] = field(default_factory=list)  # with the run of each line
    marks: list[int] = field(default_factory=list)  # where the paragraphs start whose mark is deleted
    filled: list[markup.Extent] = field(default_factory=list)  # the empty paragraphs that gain text
    joins: list[tuple[int, int]] = field(default_factory=list)  # where the last must be set like the first

    @property
    def restructures(self) -> bool:
        """Whether a `Restructurer` has to finish the work."""
        return bool(self.joins) or any(len(runs) > 1 for _, runs in self.insertions)

    def points(self) -> list[Point]:
        return [
            *(point for pair in self.deletions for point in pair),
            *(point for point, _ in self.insertions),
        ]

    def write(self, patch: Patch) -> None:
        stamps = patch.stamps
        for empty in self.filled:
            patch.open(empty, b"w:p")
        for start, end in self.deletions:
            patch.delete(start, end)
        for point, runs in self.insertions:
            lines = [run and b"<w:ins %b>%b</w:ins>" % (stamps.new(), run) for run in runs]
            patch.add(point, Order.INSERTION, f"<{SPLIT}/>".encode().join(lines))
        for paragraph in self.marks:
            _delete_mark(self.part.data, paragraph, patch, b"<w:del %b/>" % stamps.new())


class Tracker:
    """Works out the tracked changes that make a replacement in some paragraphs, given by their blocks."""

    def __init__(
        self,
        document: Document[DocxSource],
        layouts: Layouts,
        protection: Protection,
        paragraphs: dict[int, Paragraph],
    ) -> None:
        self._blocks, self._styles = document.blocks, document.source.styles
        self._layouts, self._protection, self._paragraphs = layouts, protection, paragraphs
        self._splices = Splices(next(iter(paragraphs.values())).part)

    def plan(self, change: Replace) -> Splices:
        """Returns the splices, or raises `Obstacle`."""
        splices = self._splices
        # Among lines that are broken inside one paragraph, a new line is another of those.
        breaks = any("\n" in self._blocks[block].text[start:end] for block, start, end in change.spans)
        gaps: dict[Span, tuple[Point, int]] = {}  # text of other marks follows where an insertion was made
        for spans, text, marks in change.edits:
            self._delete(spans)
            block, start, end = spans[-1]
            gap, lines = Span(block, end, end), [text] if breaks else text.split("\n")
            if start < end:
                gaps[gap] = splices.deletions[-1][1], start
            if not text:
                continue
            if not self._blocks[block].text:
                self._fill(block, lines, marks)
            elif len(lines) > 1 and end == len(self._blocks[block].text):
                self._insert(gap, gaps, lines[:1], marks)
                gaps[gap] = self._at_edge(
                    block, ["", *lines[1:]], marks, Point(self._paragraphs[block].close)
                )
            elif len(lines) > 1 and end == 0 and self._blocks[block].story not in {"footnote", "endnote"}:
                first = markup.extent(splices.part.data, self._paragraphs[block].start)
                self._at_edge(block, [*lines[:-1], ""], marks, paragraph_start(splices.part.data, first))
                self._insert(gap, gaps, lines[-1:], marks)
            else:
                self._insert(gap, gaps, lines, marks)
        return splices

    def _layout(self, block: int) -> Layout:
        return self._layouts.of(self._paragraphs[block])

    def _delete(self, spans: Sequence[Span]) -> None:
        splices = self._splices
        for first, second in pairwise(span.block for span in spans):
            splices.marks += self._marks_between(first, second)
        for span in spans:
            splices.deletions += self._deletions(span)
        if len(spans) > 1 and spans[0].start:
            ends = self._paragraphs[spans[0].block].last, self._paragraphs[spans[-1].block].last
            if _paragraph_format(splices.part.data, ends[0]) != _paragraph_format(splices.part.data, ends[1]):
                splices.joins.append(ends)

    def _insert(
        self, gap: Span, gaps: dict[Span, tuple[Point, int]], lines: list[str], marks: frozenset[MarkKind]
    ) -> None:
        if lines == [""]:
            return
        if gap not in gaps:
            gaps[gap] = self._gap(gap.block, gap.start)
        point, model = gaps[gap]
        layout, marked = self._layout(gap.block), self._blocks[gap.block].marks
        properties = formatting.for_new_text(layout, self._styles, marked, model, marks)
        self._add(point.outside_insertions(), properties, lines)

    def _fill(self, block: int, lines: list[str], marks: frozenset[MarkKind]) -> None:
        if self._blocks[block].deleted:
            raise Obstacle("A pending change deletes the paragraph.")
        empty = markup.extent(self._splices.part.data, self._paragraphs[block].start)
        self._splices.filled.append(empty)
        # In a note or an empty control, the words belong after the mark or inside.
        inside = self._splices.part.data.find(b"</w:sdtContent", empty.inner, empty.close)
        layout = self._layout(block)
        self._at_edge(
            block, lines, marks, Point(empty.close) if inside < 0 else layout.between_elements(inside)
        )

    def _at_edge(
        self, block: int, lines: list[str], marks: frozenset[MarkKind], point: Point
    ) -> tuple[Point, int]:
        """Inserts lines outside all that a paragraph holds, set as most of it is. Returns the gap there."""
        layout = self._layout(block)
        self._check_unlocked(block, point.position)
        if self._splices.part.fields.at(point.position):
            raise Obstacle(_IN_FIELD)
        properties = formatting.with_marks(
            formatting.usual(layout), self._styles, layout.paragraph.styles, marks
        )
        self._add(point, properties, lines)
        return point, max(layout.offsets[-1] - 1, 0)

    def _add(self, point: Point, properties: bytes, lines: list[str]) -> None:
        part, around = self._splices.part, point.within.lineage() if point.within else []
        enclosed = any(node.name in _UNSPLITTABLE for node in around)
        if len(lines) > 1 and (
            enclosed or part.fields.at(point.position) or part.controls.at(point.position)
        ):
            raise Obstacle("The words are in a field or a content control, in which no paragraph can end.")
        self._splices.insertions.append((point, [formatting.new_run(properties, line) for line in lines]))

    def _deletions(self, span: Span) -> list[tuple[Point, Point]]:
        """Returns the stretches to delete. A picture, bookmark or note reference among the words stays."""
        found: list[tuple[Point, Point]] = []
        layout, offset = self._layout(span.block), span.start
        while offset < span.end:
            atom = layout.atom_at(offset)
            if computed := _computed_field(layout, atom):
                first, end = _text_of(layout, computed)
                if first < span.start or end > span.end:
                    raise Obstacle(_IN_FIELD)
                found += self._whole_field(span.block, computed)
            else:
                self._check(span.block, atom)
                end = min(layout.offsets[atom + 1], span.end)
                found.append((layout.before(offset), layout.after(end - 1)))
            offset = end
        return found

    def _gap(self, block: int, offset: int) -> tuple[Point, int]:
        """Returns where text goes that replaces nothing, and the character whose formatting it takes."""
        layout = self._layout(block)
        options, obstacles = [], []
        for neighbour in (offset - 1, offset):
            if 0 <= neighbour < layout.offsets[-1]:
                try:
                    options.append((self._beside(block, neighbour, after=neighbour < offset), neighbour))
                except Obstacle as obstacle:
                    obstacles.append(obstacle)
        if not options:
            raise obstacles[0]
        # Words added beside a link, a field or a content control do not belong in it.
        return min(options, key=lambda option: _depth(layout, option[1]))

    def _beside(self, block: int, offset: int, *, after: bool) -> Point:
        layout = self._layout(block)
        atom = layout.atom_at(offset)
        if not (computed := _computed_field(layout, atom)):
            self._check(block, atom)
            return layout.after(offset) if after else layout.before(offset)
        first, end = _text_of(layout, computed)
        if offset != (end - 1 if after else first):
            raise Obstacle(_IN_FIELD)
        runs = self._whole_field(block, computed)
        return runs[-1][1] if after else runs[0][0]

    def _check(self, block: int, atom: int) -> None:
        layout = self._layout(block)
        position = layout.positions[atom]
        self._check_unlocked(block, position)
        names = [node.name for node in layout.around(position)]
        wrappers = [name in INSERTIONS for name in names[1:]]
        if names[:1] != [RUN]:
            raise Obstacle("The words are in an equation.")
        if b"w:fldSimple" in names:
            raise Obstacle(_IN_FIELD)
        if wrappers != sorted(wrappers, reverse=True):  # an insertion that holds more than runs cannot be cut
            raise Obstacle("The words are in a link or a content control that is itself a pending change.")
        if layout.indivisible(position):
            raise Obstacle("The words are ruby text or an emoji, which Word keeps in one piece.")
        if layout.note_reference(atom) is not None:
            raise Obstacle("The words include the mark of a footnote or endnote.")

    def _check_unlocked(self, block: int, position: int) -> None:
        part, cell = self._layout(block).paragraph.part, self._blocks[block].cell
        self._protection.check(part, position, cell.column if cell else 0)
        if part.fixed_controls.at(position):
            raise Obstacle(_IN_FIXED_CONTROL)

    def _whole_field(self, block: int, whole: Stretch) -> list[tuple[Point, Point]]:
        """Returns a stretch for each of its runs."""
        layout = self._layout(block)
        opening, closing = (layout.around(position)[:1] for position in whole)
        if _NOT_TEXT.search(layout.data, *whole) or [node.name for node in opening + closing] != [RUN, RUN]:
            raise Obstacle(_IN_FIELD)
        self._check_unlocked(block, whole.start)
        for atom in range(*(bisect_left(layout.positions, position) for position in whole)):
            self._check(block, atom)
        start = layout.between_elements(whole.start)
        end = layout.between_elements(markup.extent(layout.data, whole.end).end)
        runs = [*opening, *layout.runs(*whole)]
        points = [Point(position, run.parent) for run in runs for position in (run.start, run.end)]
        points[0], points[-1] = start, end
        return list(zip(points[::2], points[1::2], strict=True))

    def _marks_between(self, first: int, second: int) -> list[int]:
        """Returns the paragraphs that lose their mark to join two blocks: the first, and any empty ones."""
        paragraph, end = self._layout(first).paragraph, self._layout(second).paragraph.start
        data = paragraph.part.data
        if paragraph.last >= end:
            raise Obstacle("The words are partly hidden text.")
        if _BARRIER.search(data, paragraph.close, end):
            raise Obstacle("The words run across a table, a picture or the edge of a content control.")
        marks = []
        for start in (paragraph.last, *(t.start() for t in _PARAGRAPH.finditer(data, paragraph.close, end))):
            whole = markup.extent(data, start)
            properties = data[whole.inner : content_start(data, whole.inner, b"w:pPr")]
            if b"<w:sectPr" in properties:
                raise Obstacle("The words run across a section break.")
            self._check_unlocked(first, whole.close)
            if markup.value(properties, b"w:del") is None and markup.value(properties, b"w:moveFrom") is None:
                marks.append(start)
        return marks


def _paragraph_format(data: bytes, paragraph: int) -> bytes:
    """Returns a paragraph's own properties, without those of its mark."""
    whole = markup.extent(data, paragraph)
    own = data[whole.inner : content_start(data, whole.inner, b"w:pPr")] if whole.inner < whole.close else b""
    return own.partition(b"<w:rPr")[0].removesuffix(b"</w:pPr>").removeprefix(b"<w:pPr>")


def _depth(layout: Layout, offset: int) -> int:
    position = layout.positions[layout.atom_at(offset)]
    wrappers = [node for node in layout.around(position) if node.name not in INSERTIONS]
    return len(wrappers) + bool(layout.paragraph.part.fields.at(position))


def _computed_field(layout: Layout, atom: int) -> Stretch | None:
    """Returns the field that the atom is in, if Word would overwrite a change to its result."""
    found, data = layout.paragraph.part.fields.at(layout.positions[atom]), layout.data
    if found is None:
        return None
    if found.start < layout.paragraph.start or found.end > layout.paragraph.close:
        raise Obstacle("The words are in a table of contents or another field that Word rebuilds.")
    plain = _TYPED_INTO.search(data, *found) and data.count(b"<w:fldChar ", *found) <= 2
    return None if plain else found


def _text_of(layout: Layout, stretch: Stretch) -> tuple[int, int]:
    first, last = (layout.offsets[bisect_left(layout.positions, position)] for position in stretch)
    return first, last


def _delete_mark(data: bytes, paragraph: int, patch: Patch, deletion: bytes) -> None:
    """Adds the deletion to the paragraph's w:pPr/w:rPr, either of which may be missing."""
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
