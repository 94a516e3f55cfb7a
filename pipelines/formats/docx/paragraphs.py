"""Makes blocks of the paragraphs that a pass over a flow finds."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import compress
from typing import Literal, NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Link, Mark
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.docx import formatting, markup
from apostil.pipelines.formats.docx.collector import Collector
from apostil.pipelines.formats.docx.layout import Layout, atom_offsets
from apostil.pipelines.formats.docx.source import Flow, Paragraph, Stretch
from apostil.pipelines.formats.docx.tables import OpenTable
from apostil.pipelines.formats.headings import is_heading
from apostil.pipelines.formats.locations import Label

AttachmentKind = Literal["footnote", "endnote", "text box", "diagram", "word art", "drawing", "imported"]

LINE_BREAK = "\u2028"  # stands in for "\n", which in XML text is a space
_CONTENTS_LINK = re.compile(rb"""(?:w:anchor=.|PAGEREF\s+)_Toc""")
_MAX_CONTENTS_ENTRY = 400  # characters
_PROGRESS_STEP = 1 << 18


class Attachment(NamedTuple):
    """Something with text of its own that is read after the paragraph which it is in."""

    kind: AttachmentKind
    tag: re.Match[bytes]
    hidden: bool = False
    deleted: bool = False


class Host(NamedTuple):
    """The paragraph that an attachment hangs on."""

    flow: Flow
    paragraph: Paragraph
    location: str
    cell: Cell | None


class _Member(NamedTuple):
    """One w:p of those that read as one paragraph, because the marks between them are deleted."""

    start: int
    close: int
    attachments: list[Attachment]
    removals: list[Stretch]


class Paragraphs:
    """Holds what is known of the paragraph being read, and adds its blocks to the collector when it ends.

    `attach` reads the notes and drawings in it.
    """

    def __init__(
        self, collector: Collector, flow: Flow, attach: Callable[[Attachment, Host], None] | None = None
    ) -> None:
        self.collector, self.flow, self.attach = collector, flow, attach
        self.part, self.data, self.index = flow.part, flow.part.data, collector.add_flow(flow)
        self.format = collector.styles.format(b"")
        self.start = -1  # of the w:p being read; -1 between paragraphs
        self.joined: list[_Member] = []  # the paragraphs just before it whose marks are deleted
        self.positions: list[int] = []
        self.pieces: list[bytes] = []
        self.runs: list[tuple[int, int, bool]] = []  # start, end and hidden, where unlike the paragraph
        self.may_mark = False  # whether a run of this paragraph is struck or off the line
        self.attachments: list[Attachment] = []
        self.removals: list[Stretch] = []  # the deleted runs of this paragraph
        self.deleted_until = flow.end + 1 if flow.deleted else 0  # the end of a deleted row, cell or flow
        self.fields: list[int] = []  # where each open field begins
        self.instructions: list[int] = []  # the same, of those that have not reached their result
        self.addresses: dict[int, str] = {}  # where they lead, for those that are links
        self.links: list[tuple[int, int, str]] = []  # the start, end and address of each in this paragraph
        self.shape_hidden = False
        self.next_symbols = flow.part.next_symbol_font(flow.start)
        self.tables: list[OpenTable] = []  # from the outermost
        self.cell, self.covered, self.table_style = flow.cell, False, ""
        self.latest = "the start"  # the location of the last paragraph with text
        self.next_report = len(self.data) if flow.location else _PROGRESS_STEP

    def _close_paragraph(self, close: int) -> None:
        form, start, self.start = self.format, self.start, -1
        if start < 0 or (self.positions and self.positions[0] < start and not self.joined):
            raise damaged("it has text outside of any paragraph")
        if (
            self.runs
            or self.attachments
            or self.removals
            or self.joined
            or form.hidden
            or form.mark_removed
            or start < self.deleted_until
        ):
            self.joined.append(_Member(start, close, self.attachments, self.removals))
            self.attachments, self.removals = [], []
            if not form.mark_removed or start < self.deleted_until:
                self._add_members(ended=True)
        else:
            self._add(Paragraph(self.part, self.index, start, start, close, self.positions, self.pieces))
            self.positions, self.pieces, self.may_mark = [], [], False
        if self.instructions and not self.joined:
            self.instructions.clear()  # a field that is left open must not swallow the rest of the document
        if form.ends_section and not self.flow.location:
            self.collector.end_section(self.data[start:close], close)
        if close > self.next_report:
            self.next_report = close + _PROGRESS_STEP
            self.collector.progress(close / len(self.data))

    def _flush(self) -> None:
        """Adds paragraphs whose marks are deleted, and which a table or the end leaves nothing to join."""
        if self.joined:
            self._add_members(ended=False)

    def _add(self, paragraph: Paragraph) -> str:
        """Counts a paragraph and adds the block of its visible text. Returns the location of its place."""
        form, flow, label = self.format, self.flow, None
        text = _text(paragraph) if paragraph.pieces else ""
        if self.may_mark or form.may_mark or self.table_style:
            self.may_mark, paragraph.styles = True, (form.style, self.table_style)
        if form.list_id and (text or not (form.mark_hidden or form.ends_section)):
            label = self.collector.numbering.next(form, flow.story)
            self.collector.count_repeated(label.text if label else "")
        if not text:
            return self._add_empty(paragraph, label)
        if paragraph.close > self.next_symbols:
            text = formatting.in_symbol_fonts(Layout(paragraph), text)
            self.next_symbols = self.part.next_symbol_font(paragraph.close)
        story, heading = flow.story, form.heading
        if flow.location:
            location, heading = flow.location, 0
        elif (form.contents or self.fields) and self._is_contents(paragraph, text):
            story, location, heading = "contents", "table of contents", 0
        elif self.tables:
            clause = label and self.collector.locations.in_table(text, form.heading, label)
            location = clause or self.tables[-1].row_name
        else:
            location = self.collector.locations.next(text, form.heading, label)
        block = Block(
            text,
            location,
            self.cell,
            story,
            flow.hidden or self.covered,
            heading if heading and is_heading(text, numbered=bool(label)) else 0,
            label.text if label else "",
            label.level + 1 if label else 0,
            self._marks(paragraph) if self.may_mark else (),
        )
        self.collector.add(self._with_links(block, paragraph) if self.links else block, paragraph)
        flow.paragraphs.append(paragraph)
        self.latest = location
        return location

    def _is_contents(self, paragraph: Paragraph, text: str) -> bool:
        """Returns whether a paragraph has the style of a table of contents, or is an entry in its field."""
        listed = self.format.contents or _CONTENTS_LINK.search(self.data, paragraph.start, paragraph.close)
        return bool(listed) and len(text) <= _MAX_CONTENTS_ENTRY

    def _with_links(self, block: Block, paragraph: Paragraph) -> Block:
        offsets, links = atom_offsets(paragraph), list[Link]()
        for *edges, address in sorted(self.links):
            start, end = (offsets[bisect_left(paragraph.positions, edge)] for edge in edges)
            if start < end and (not links or links[-1].end <= start):
                self.collector.count_repeated(address)
                links.append(Link(start, end, address))
        self.links = []
        return replace(block, links=tuple(links))

    def _add_empty(self, paragraph: Paragraph, label: Label | None) -> str:
        flow, location = self.flow, self._location_without_text()
        # A merged cell hides those that it covers, which are blocks only for any text that they have or had.
        if not self.covered or self.data.find(b"<w:delText", paragraph.start, paragraph.close) >= 0:
            block = Block("", location, self.cell, flow.story, flow.hidden or self.covered)
            if label:
                block = replace(block, label=label.text, depth=label.level + 1)
            self.collector.add(block, paragraph)
            flow.paragraphs.append(paragraph)
        return location if self.tables or flow.location else self.latest

    def _add_members(self, *, ended: bool) -> None:
        """Adds for each w:p a block, then its hidden text, then its notes and text boxes.

        Paragraphs that are joined have their text in the first that keeps any, so that it keeps its id.
        Without `ended`, the last paragraph's mark is deleted too.
        """
        members, flow, last = self.joined, self.flow, self.joined[-1]
        deleted = last.start < self.deleted_until
        whole = Paragraph(self.part, self.index, 0, last.start, last.close, self.positions, self.pieces)
        concealed = [self._hidden_at(position) for position in whole.positions]
        shown, hidden = _only(whole, [not flag for flag in concealed]), _only(whole, concealed)
        keeper = next((one for one in members if shown.positions and shown.positions[0] < one.close), last)
        if deleted or not (ended or shown.pieces or self._cell_is_empty()):
            keeper = _Member(len(self.data), 0, [], [])
        location = self._location_without_text()
        for member in members:
            own = Paragraph(self.part, self.index, member.start, member.start, member.close, [], [])
            if member is keeper:
                shown.start = member.start
                location = self._add(shown)
            else:
                self._add_deleted(own, location)
                if member.start < keeper.start:
                    flow.paragraphs.append(own)
            holder = shown if member.start >= keeper.start else own
            self._add_hidden(_within(hidden, member), member, holder, location, deleted=deleted)
            for attachment in member.attachments if self.attach else ():
                unseen = flow.hidden or attachment.hidden or self._hidden_at(attachment.tag.start())
                attachment = attachment._replace(hidden=unseen, deleted=deleted or attachment.deleted)
                assert self.attach
                self.attach(attachment, Host(flow, holder, location, None if deleted else self.cell))
        self.positions, self.pieces, self.may_mark, self.runs, self.joined = [], [], False, [], []

    def _add_deleted(self, paragraph: Paragraph, location: str, *, hidden: bool = False) -> None:
        block = Block("", location, None, self.flow.story, hidden or self.flow.hidden, deleted=True)
        self.collector.add(block, paragraph)

    def _add_hidden(
        self, paragraph: Paragraph, member: _Member, holder: Paragraph, location: str, *, deleted: bool
    ) -> None:
        """Adds the block of a paragraph's hidden text, if it has any, even if all of that is deleted."""
        text = _text(paragraph)
        if text and not deleted:
            paragraph.styles = holder.styles
            marks = self._marks(paragraph) if self.may_mark else ()
            self.collector.add(
                Block(text, location, self.cell, self.flow.story, True, marks=marks), paragraph
            )
        elif text or any(map(self._hides_text, member.removals)):
            self._add_deleted(paragraph, location, hidden=True)
        else:
            return
        self.flow.hidden_text.setdefault(holder.start, []).append(paragraph)

    def _hides_text(self, removal: Stretch) -> bool:
        if not (self.runs or self.format.hidden):
            return False
        return any(
            self._hidden_at(tag.start()) for tag in markup.opening(b"w:delText").finditer(self.data, *removal)
        )

    def _cell_is_empty(self) -> bool:
        """Returns whether the current cell has no block yet. Word keeps a paragraph in every cell."""
        if not self.tables:
            return False
        blocks = self.collector.blocks
        kept = (blocks[paragraph.block] for paragraph in reversed(self.flow.paragraphs))
        return next((block.cell for block in kept if not block.deleted), None) != self.cell

    def _marks(self, paragraph: Paragraph) -> tuple[Mark, ...]:
        return formatting.marks(Layout(paragraph), self.collector.styles)

    def _location_without_text(self) -> str:
        return self.flow.location or (self.tables and self.tables[-1].row_name) or f"after {self.latest}"

    def _hidden_at(self, position: int) -> bool:
        index = bisect_right(self.runs, (position, len(self.data))) - 1
        return self.runs[index][2] if index >= 0 and position < self.runs[index][1] else self.format.hidden


def _only(paragraph: Paragraph, chosen: list[bool]) -> Paragraph:
    positions, pieces = list(compress(paragraph.positions, chosen)), list(compress(paragraph.pieces, chosen))
    return replace(paragraph, positions=positions, pieces=pieces)


def _within(paragraph: Paragraph, member: _Member) -> Paragraph:
    """Returns the part of a joined paragraph that lies in one w:p."""
    own = slice(*(bisect_right(paragraph.positions, edge) for edge in (member.start, member.close)))
    positions, pieces = paragraph.positions[own], paragraph.pieces[own]
    return Paragraph(
        paragraph.part, paragraph.flow, member.start, member.start, member.close, positions, pieces
    )


def _text(paragraph: Paragraph) -> str:
    """Returns the paragraph's text; nothing if it is all blank."""
    text = markup.text(b"".join(paragraph.pieces))
    return "" if text.isspace() else text.replace(LINE_BREAK, "\n")
