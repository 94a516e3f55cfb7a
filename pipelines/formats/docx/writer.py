"""Writes notes into a Word document as comments and tracked changes."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from apostil.pipelines.document import Document, Span
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import markup, tracking
from apostil.pipelines.formats.docx.comments import Comments, unused_ids
from apostil.pipelines.formats.docx.layout import Layout, Point, content_start
from apostil.pipelines.formats.docx.patch import Order, Patch, Stamps
from apostil.pipelines.formats.docx.source import Aside, Paragraph, Source, XmlPart
from apostil.pipelines.note import Copy, Note

_ID = re.compile(rb"""w:id\s*=\s*["'](\d+)""")
_CELL_EDGE = re.compile(rb"</?w:tc[\s>]")
_PAGE_BREAK = re.compile(rb"<w:br\s[^>]*page")
_FIRST_REVISION = 100_000  # clear of the ids of new comments
_MOST_CONTROLS = 12  # in a row, that a reference is taken past
# It goes neither out of its note nor into a cell that is deleted or merged away.
_PARAGRAPH_OR_LIMIT = re.compile(
    rb"<(?P<paragraph>w:p)[\s/>]|</w:(?:foot|end)note\s*>|<w:(?:del|cellDel|[vh]Merge(?![^>]*restart))[\s/>]"
)
_IN_NOTES = (
    "Some comments are in footnotes or endnotes. LibreOffice can lose the text of notes when it opens "
    "such a file, so do not save the copy from there."
)


class _Range(NamedTuple):
    part: XmlPart
    start: Point
    end: Point
    reference: Point | None  # if the run that refers to the comment cannot follow its end


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    package = document.source.package.working_copy()
    writer = _Writer(document, author)
    for note in notes:
        writer.write(note)
    if not writer.comments:
        return Copy(package.data)
    for part, patch in writer.patches.items():
        package.put(part.name, patch.apply())
    writer.comments.save(package, writer.patches)
    in_notes = any(part is not document.source.main for part in writer.patches)
    return Copy(package.save(), opc.signature_warnings(package) + ([_IN_NOTES] if in_notes else []))


class _Writer:
    def __init__(self, document: Document[Source], author: str) -> None:
        self.blocks, self.source = document.blocks, document.source
        signature = f'w:author={quoteattr(author)} w:date="{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"'.encode()
        self.comments = Comments(self.source, author, signature)
        self.stamps = Stamps(signature, self._revision_ids())
        self.patches: dict[XmlPart, Patch] = {}
        self.layouts: dict[int, Layout] = {}

    def write(self, note: Note) -> None:
        if not (spans := self._in_one_range(note.spans)):
            self._write_aside(note, self.blocks[note.spans[0].block].place if note.spans else Aside(None, ""))
            return
        part, whole = self._layout(spans[0].block).paragraph.part, len(spans) == len(note.spans)
        start = min(((self._layout(s.block).before(s.start), s.block) for s in spans), key=_position)[0]
        end, block = max(((self._layout(s.block).after(s.end - 1), s.block) for s in spans), key=_position)
        wordings = {note.text(quoting=not whole, tracked=tracked) for tracked in (False, True)}
        if any(self.comments.has(text, part, start.position, end.position) for text in wordings):
            return
        changes = self._track(note, part) if whole and note.edits else None
        points = sorted(
            [start, end, *(changes.points() if changes else ())], key=lambda point: point.position
        )
        start, end = points[0].outside_insertions(), points[-1].outside_insertions()
        inserted = {point.position for point, _ in changes.insertions} if changes else set()
        text = note.text(quoting=not whole, tracked=changes is not None)
        self._comment(text, _Range(part, start, end, self._lasting(end, block)), inserted)

    def _in_one_range(self, spans: Sequence[Span]) -> list[Span]:
        """A range cannot leave its story, and LibreOffice drops one that leaves its table cell."""
        kept: list[Span] = []
        last: Paragraph | None = None
        for span in spans:
            place = self.blocks[span.block].place
            if not isinstance(place, Paragraph) or (last and not last.shares_story(place)):
                continue
            if last and _CELL_EDGE.search(place.part.data, last.close, place.start):
                break
            kept.append(span)
            last = place
        return kept

    def _write_aside(self, note: Note, aside: Aside) -> None:
        """On the text of the nearest paragraph, or before that for a note that has no words."""
        text, block = note.text(where=aside.where), self._nearest(aside.host)
        host = self._blank if block is None else self._layout(block).paragraph
        if self.comments.has(text, host.part, host.start, host.close):
            return
        if block is None:
            start = end = self._in_blank
            reference = None
        else:
            layout = self._layout(block)
            start = layout.before(0).outside_insertions()
            # A reference after a closing page break would stand alone on the next page.
            last = len(self.blocks[block].text.rstrip()) - 1
            end = layout.after(last).outside_insertions() if note.spans else start
            reference = self._lasting(end, block)
        self._comment(
            text, _Range(host.part, start, end, reference), {start.position} if start == end else set()
        )

    def _nearest(self, host: Paragraph | None) -> int | None:
        """The first block with visible text from the host on, else the last before it.

        LibreOffice hangs on some ranges that hold nothing but drawings.
        """
        shown = (host and self._shown.get(host.part)) or self._shown.get(self.source.main)
        if not shown:
            return None
        return shown[min(bisect_left(shown, (host.start if host else 0, 0)), len(shown) - 1)][1]

    @cached_property
    def _shown(self) -> dict[XmlPart, list[tuple[int, int]]]:
        """Where each paragraph with visible text starts, and its block."""
        found = defaultdict(list)
        for index, block in enumerate(self.blocks):
            if isinstance(block.place, Paragraph) and not block.hidden:
                found[block.place.part].append((block.place.start, index))
        return {part: sorted(starts) for part, starts in found.items()}

    def _comment(self, text: str, on: _Range, inserted: set[int]) -> None:
        patch = self._patch(on.part)
        start, end, reference = self.comments.add(text)
        patch.add(
            on.start, Order.START_BEFORE_INSERTION if on.start.position in inserted else Order.START, start
        )
        order = Order.END_AFTER_INSERTION if on.end.position in inserted else Order.END
        patch.add(on.end, order, end)
        patch.add(on.reference or on.end, order, reference)

    def _track(self, note: Note, part: XmlPart) -> tracking.Changes | None:
        with suppress(tracking.Untrackable):
            changes = tracking.plan(note.edits, self._layout)
            changes.write(part.data, self._patch(part), self.stamps)
            return changes
        return None

    def _lasting(self, end: Point, block: int) -> Point | None:
        """A comment that is referred to inside a field or a plain control goes when Word refills that."""
        layout = self._layout(block)
        paragraph = layout.paragraph
        if control := paragraph.part.controls.at(end.position):
            if control.end <= paragraph.close:
                return layout.between_elements(control.end)
            return self._next_paragraph(paragraph.part, control.end)
        field = paragraph.part.fields.at(end.position)
        if field and field.end < paragraph.close:
            return layout.between_elements(markup.extent(layout.data, field.end).end)
        simple = [node for node in layout.around(end.position) if node.name == b"w:fldSimple"]
        return layout.between_elements(simple[-1].end) if simple else None

    def _next_paragraph(self, part: XmlPart, position: int) -> Point | None:
        """The start of the next one in this story that is in no such control."""
        for _ in range(_MOST_CONTROLS):
            if not (tag := _PARAGRAPH_OR_LIMIT.search(part.data, position)) or not tag["paragraph"]:
                break
            if control := part.controls.at(tag.start()):
                position = control.end
            elif part.data.find(b"<w:sdtContent", position, tag.start()) >= 0:
                # LibreOffice 25.2 crashes on a reference that opens another control.
                position = markup.extent(part.data, tag.start()).end
            else:
                return self._start_of(part, tag.start())
        return None

    def _start_of(self, part: XmlPart, position: int) -> Point:
        """Makes room there, since the paragraph may be <w:p/>."""
        paragraph = markup.extent(part.data, position)
        self._patch(part).open(paragraph, b"w:p")
        is_empty = paragraph.inner == paragraph.close
        return Point(paragraph.inner if is_empty else content_start(part.data, paragraph.inner, b"w:pPr"))

    @cached_property
    def _blank(self) -> Paragraph:
        """The first paragraph of a document without text, or the place for one."""
        main = self.source.main
        body = markup.extent(main.data, main.data.index(b"<w:body"))
        start = close = body.inner
        if tag := markup.opening(b"w:p").search(main.data, body.inner):
            start, close = tag.start(), markup.extent(main.data, tag.start()).close
        return Paragraph(main, body.start, start, start, close, [], [])

    @cached_property
    def _in_blank(self) -> Point:
        """After its drawings, but not after a page break. Makes the paragraph if it is missing."""
        blank = self._blank
        if blank.start < blank.close:
            start = self._start_of(blank.part, blank.start)
            return (
                start if _PAGE_BREAK.search(blank.part.data, blank.start, blank.close) else Point(blank.close)
            )
        patch = self._patch(blank.part)
        patch.add(Point(blank.start), Order.PROPERTIES, b"<w:p>")
        patch.add(Point(blank.start), Order.END_TAG, b"</w:p>")
        patch.open(markup.extent(blank.part.data, blank.story), b"w:body")
        return Point(blank.close)

    def _layout(self, block: int) -> Layout:
        if block not in self.layouts:
            self.layouts[block] = Layout(self.blocks[block].place)
        return self.layouts[block]

    def _patch(self, part: XmlPart) -> Patch:
        if part not in self.patches:
            self.patches[part] = Patch(part.data, self.stamps)
        return self.patches[part]

    def _revision_ids(self) -> Iterator[int]:
        """Lazy, since finding those in use takes a pass over the document that mere comments do not need."""
        taken = {key.decode() for part in self.source.parts for key in _ID.findall(part.data)}
        yield from unused_ids(taken, start=_FIRST_REVISION)


def _position(found: tuple[Point, int]) -> int:
    return found[0].position
