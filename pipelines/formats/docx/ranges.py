"""Finds the range of the body that takes a comment, and a place for the run that refers to it.

Word shows no comment whose range is in a header, a footer, a text box, a note or another comment. Nor does it
draw one whose range ends between paragraphs, or at the start of one. So every range ends just after something
that a paragraph of the body shows.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from apostil.pipelines.document import Document, Span
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.layout import Layout, Layouts, Point, paragraph_start
from apostil.pipelines.formats.docx.markup import Extent
from apostil.pipelines.formats.docx.patch import Order, Patch
from apostil.pipelines.formats.docx.source import DocxSource, NoteMark, Paragraph

_START = attrgetter("start")
_PAGE_BREAK = re.compile(rb"<w:br\s[^>]*page")
# Nothing is put in a text box, or in a cell or row that is deleted or merged away.
_PARAGRAPH_OR_LIMIT = re.compile(
    rb"<(?P<paragraph>w:p)[\s/>]|<w:(?:txbxContent|del|cellDel|[vh]Merge(?![^>]*restart))[\s/>]"
)


class Range(NamedTuple):
    """Where the three markers of a comment go."""

    start: Point
    end: Point
    reference: Point


class Ranges:
    """Finds ranges in the body of one document."""

    def __init__(self, document: Document[DocxSource], layouts: Layouts, patch: Patch) -> None:
        """`patch` is that of the body, in which an empty paragraph may have to be opened or made."""
        self._blocks, self._source = document.blocks, document.source
        self._layout, self._patch = layouts.of, patch
        self._main, self._data = self._source.main, self._source.main.data
        self._next: dict[int, int | None] = {}  # by position, where the next free paragraph starts

    def on_words(
        self,
        spans: Sequence[Span],
        changes: Sequence[Point] = (),
        revisions: Sequence[tuple[int, Extent]] = (),
    ) -> Range | None:
        """Returns the range over words of the body and their changes, if a reference to it can last.

        `revisions` are elements that it takes in too, each with its block.
        """
        points = list(changes)
        ends: list[tuple[Point, Layout]] = []
        for block, element in revisions:
            layout = self._layout(self._source.paragraphs[block])
            points.append(layout.between_elements(element.start))
            ends.append((layout.between_elements(element.end), layout))
        for block, start, end in [span for span in spans if span.start < span.end] or (
            [] if revisions else spans[:1]
        ):
            layout = self._layout(self._source.paragraphs[block])
            if not self._blocks[block].text:
                ends.append((self._start_of(layout.paragraph.start), layout))
                continue
            first = min(start, layout.offsets[-1] - 1)
            reference = layout.note_reference(layout.atom_at(first))
            points.append(layout.before(first) if reference is None else layout.between_elements(reference))
            ends.append((layout.after(max(end - 1, first)), layout))
        layout = max(ends, key=lambda found: found[0].position)[1]
        points = sorted([*(end for end, _ in ends), *points], key=lambda point: point.position)
        return self._range(points[0], points[-1], layout)

    def on_mark(self, mark: NoteMark | None) -> Range | None:
        """Returns the range over the mark of a note, if there is one and a reference to it can last."""
        if mark is None:
            return None
        layout = self._layout(mark.paragraph)
        return self._range(layout.between_elements(mark.position), self._after(mark), layout)

    def near(self, paragraph: Paragraph | None, *, empty: bool = False) -> Range:
        """Returns a range on the first paragraph with visible text from this one on, else on the last.

        An `empty` one lies before that text. LibreOffice hangs on some ranges that hold nothing but drawings.
        """
        if not self._shown:
            return Range(self._in_blank, self._in_blank, self._in_blank)
        if paragraph and paragraph.part is not self._main:
            paragraph = self._source.flows[paragraph.flow].host
        position = paragraph.start if paragraph else 0
        nearest = self._shown[min(bisect_left(self._shown, position, key=_START), len(self._shown) - 1)]
        if found := self._over(nearest, empty=empty):
            return found
        # No paragraph after the nearest is free, so the last free one is before it.
        found = self._over(self._free[-1] if self._free else nearest, empty=empty, last_resort=True)
        assert found is not None
        return found

    def _after(self, mark: NoteMark) -> Point:
        layout = self._layout(mark.paragraph)
        atom = bisect_left(layout.positions, mark.position)
        if atom < len(layout.positions) and layout.note_reference(atom) == mark.position:
            return layout.after(layout.offsets[atom + 1] - 1)
        return layout.between_elements(markup.extent(self._data, mark.position).end)

    def _over(self, paragraph: Paragraph, *, empty: bool, last_resort: bool = False) -> Range | None:
        layout = self._layout(paragraph)
        # A reference after a closing page break would stand alone on the next page.
        end = (
            layout.before(0) if empty else layout.after(len(self._blocks[paragraph.block].text.rstrip()) - 1)
        )
        return self._range(layout.before(0), end, layout, last_resort=last_resort)

    def _range(self, start: Point, end: Point, layout: Layout, *, last_resort: bool = False) -> Range | None:
        start, end = start.outside_insertions(), end.outside_insertions()
        reference = self._reference(end, layout) or (self._new_last_paragraph if last_resort else None)
        for first, second in self._fragile:
            if reference and first.position < reference.position <= second.position:
                after = self._after(second).outside_insertions()
                reference = self._reference(after, self._layout(second.paragraph)) or reference
        return reference and Range(start, end, reference)

    def _reference(self, end: Point, layout: Layout) -> Point | None:
        """Returns the first place from the end of a range on where a reference to it lasts and does no harm.

        Word drops one in a field or a plain content control when it refills them. LibreOffice drops the text
        of a control that holds paragraphs, if a reference is in the first of them.
        """
        paragraph, control = layout.paragraph, self._main.controls.at(end.position)
        if control and control.end > paragraph.close:
            return self._next_paragraph(control.end)
        if self._opens_control(paragraph.start):
            return self._next_paragraph(paragraph.close)
        point = layout.between_elements(control.end) if control else end
        if field := self._main.fields.at(point.position):
            if field.end > paragraph.close:
                return self._next_paragraph(field.end) or Point(
                    markup.closing(self._data, b"w:p", field.end)[0]
                )
            return layout.between_elements(markup.extent(self._data, field.end).end)
        simple = [node for node in layout.around(point.position) if node.name == b"w:fldSimple"]
        return layout.between_elements(simple[-1].end) if simple else point

    def _opens_control(self, start: int) -> bool:
        """Returns whether the paragraph is the first of a content control that is no building block."""
        control = self._data.rfind(b"<w:sdtPr", max(self._data.rfind(b"</w:p>", 0, start), 0), start)
        return control >= 0 and self._data.find(b"<w:docPartObj", control, start) < 0

    def _is_free(self, start: int) -> bool:
        """Returns whether the paragraph can begin with a reference."""
        main = self._main
        return not (main.controls.at(start) or main.fields.at(start) or self._opens_control(start))

    def _next_paragraph(self, position: int) -> Point | None:
        """Returns the start of the next paragraph that is free."""
        passed = []
        while position not in self._next:
            passed.append(position)
            tag = _PARAGRAPH_OR_LIMIT.search(self._data, position)
            if not tag or not tag["paragraph"]:
                later = bisect_left(self._free, position, key=_START)
                self._next[position] = self._free[later].start if later < len(self._free) else None
            # LibreOffice 25.2 crashes on a reference that opens any control.
            elif self._data.find(b"<w:sdtContent", position, tag.start()) < 0 and self._is_free(tag.start()):
                self._next[position] = tag.start()
            else:
                position = markup.extent(self._data, tag.start()).end
        found = self._next[position]
        self._next.update(dict.fromkeys(passed, found))
        return None if found is None else self._start_of(found)

    def _start_of(self, position: int) -> Point:
        """Returns where the paragraph's content starts, and makes room there, since it may be <w:p/>."""
        paragraph = markup.extent(self._data, position)
        self._patch.open(paragraph, b"w:p")
        return paragraph_start(self._data, paragraph)

    @cached_property
    def _fragile(self) -> list[tuple[NoteMark, NoteMark]]:
        """The first two footnotes, and the first two endnotes, if no reference may come between them.

        At a reference there, LibreOffice sorts the ids of all comments in among those of the notes, and so
        shows the wrong notes. Our ids are high enough to come last, but those of earlier comments are not.
        """
        keys = (markup.count(comment.key) for comment in self._source.comments.values())
        earlier = [key for key in keys if key is not None]
        by_part = defaultdict(list)
        for flow in self._source.flows if earlier else ():
            if flow.mark:
                by_part[flow.part].append(flow.mark)
        pairs = [
            (marks[0], marks[1])
            for marks in by_part.values()
            if len(marks) > 1
            and min(earlier) <= max(mark.id for mark in marks)
            and self._data.find(b"<w:commentReference", marks[0].position, marks[1].position) < 0
        ]
        return sorted(pairs, key=lambda pair: pair[1].position)

    @cached_property
    def _shown(self) -> list[Paragraph]:
        """The paragraphs of the body that have visible text."""
        blocks, body = self._blocks, self._source.flows[0]
        return [one for one in body.paragraphs if blocks[one.block].text and not blocks[one.block].hidden]

    @cached_property
    def _free(self) -> list[Paragraph]:
        return [paragraph for paragraph in self._shown if self._is_free(paragraph.start)]

    @cached_property
    def _in_blank(self) -> Point:
        """A point in the first paragraph of a body without text: after its drawings, but no page break."""
        if not (tag := markup.opening(b"w:p").search(self._data, self._body.inner)):
            return self._new_last_paragraph
        blank, start = markup.extent(self._data, tag.start()), self._start_of(tag.start())
        return start if _PAGE_BREAK.search(self._data, blank.start, blank.close) else Point(blank.close)

    @cached_property
    def _new_last_paragraph(self) -> Point:
        """The inside of a paragraph that is added to a body in which no other can take a reference."""
        body, data = self._body, self._data
        after = max(body.inner, *(data.rfind(b"</w:%b>" % name) for name in (b"p", b"tbl", b"sdt")))
        section = data.find(b"<w:sectPr", after, body.close)
        point = Point(body.close if section < 0 else section)
        self._patch.add(point, Order.PROPERTIES, b"<w:p>")
        self._patch.add(point, Order.END_TAG, b"</w:p>")
        self._patch.open(body, b"w:body")
        return point

    @cached_property
    def _body(self) -> markup.Extent:
        return markup.extent(self._data, self._data.index(b"<w:body"))
