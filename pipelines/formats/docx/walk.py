"""One pass over the bytes of a flow, which finds its paragraphs and their text."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import compress
from typing import ClassVar, Literal, NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Mark
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.docx import formatting, markup, symbols
from apostil.pipelines.formats.docx.collector import Collector
from apostil.pipelines.formats.docx.layout import Layout
from apostil.pipelines.formats.docx.source import CommentMarkers, Flow, Paragraph, Stretch
from apostil.pipelines.formats.docx.styles import MARKING
from apostil.pipelines.formats.docx.tables import OpenTable, cell_format
from apostil.pipelines.formats.headings import is_heading
from apostil.pipelines.formats.locations import Label

Tag = re.Match[bytes]
AttachmentKind = Literal["footnote", "endnote", "text box", "diagram", "word art"]

_LINE_BREAK = "\u2028"  # stands in for "\n", which in XML text is a space
_FIXED_CONTROL = re.compile(
    rb"<w\d*:(?:dataBinding|showingPlcHdr|dropDownList|date|checkbox)[\s/>]|[cC]ontentLocked"
)
_PLAIN_CONTROL = re.compile(rb"<w:(?:text|comboBox)[\s/>]")
_HIDDEN_SHAPE = re.compile(rb"""\shidden=.(?:1|true)|visibility:\s*hidden""")
_ONLY_A_NOTE_MARK = re.compile(
    rb"(?:<[^>]*/>)*+</w:rPr>(?:<w:(?:footnoteRef|endnoteRef|lastRendered)[^>]*/>)+</w:r>"
)
_TABLE_STYLE = re.compile(rb"\s*<w:tblPr>\s*(<w:tblStyle" + markup.TAG_REST + b")")
_CELL_PROPERTIES = re.compile(rb"\s*<w:tcPr[^>/]*>")
_PROGRESS_STEP = 1 << 18


class Attachment(NamedTuple):
    """Something with text of its own that is read after the paragraph which it is in."""

    kind: AttachmentKind
    tag: Tag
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


class Walk:
    """Adds the blocks of one flow to the collector. `attach` reads the notes and drawings in it."""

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
        self.shape_hidden = False
        self.tables: list[OpenTable] = []  # from the outermost
        self.cell, self.covered, self.table_style = flow.cell, False, ""
        self.latest = "the start"  # the location of the last paragraph with text
        self.next_report = len(self.data) if flow.location else _PROGRESS_STEP

    def read(self) -> None:
        """Reads the flow. The three commonest tags are handled in place: a long document has a million."""
        data, search, formats, handlers = self.data, _TOKEN.search, self.collector.formats, self.HANDLERS
        position, end = self.flow.start, self.flow.end
        while tag := search(data, position, end):
            kind, position = tag.lastgroup, tag.end()
            if kind == "text":
                self.positions.append(tag.start())
                self.pieces.append(tag["text"])
            elif kind == "close":
                self._close_paragraph(tag.start())
            elif kind == "word" or kind == "other":
                position = handlers[tag[kind]](self, tag) or position
            elif kind == "marking":
                self._marking(tag)
            else:
                self.start = tag.start()
                if kind == "properties":
                    position = data.index(b"</w:pPr", position)
                properties = data[tag.end() : position]
                if (form := formats.get(properties)) is None:
                    form = formats[properties] = self.collector.styles.format(properties)
                    self.part.revised |= form.revised
                self.format = form
                if kind == "empty":
                    self._close_paragraph(position)
        self._flush()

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
        if flow.location:
            location = flow.location
        elif self.tables:
            clause = label and self.collector.locations.in_table(text, form.heading, label)
            location = clause or self.tables[-1].row_name
        else:
            location = self.collector.locations.next(text, form.heading, label)
        block = Block(
            text,
            location,
            self.cell,
            flow.story,
            flow.hidden or self.covered,
            form.heading
            if form.heading and not flow.location and is_heading(text, numbered=bool(label))
            else 0,
            label.text if label else "",
            label.level + 1 if label else 0,
            self._marks(paragraph) if self.may_mark else (),
        )
        self.collector.add(block, paragraph)
        flow.paragraphs.append(paragraph)
        self.latest = location
        return location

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

    # Each handler may return the position at which to go on.

    def _show(self, tag: Tag, piece: bytes) -> None:
        if piece and self.start >= 0:
            self.positions.append(tag.start())
            self.pieces.append(piece)

    def _character(self, tag: Tag) -> None:
        self._show(tag, symbols.CHARACTERS[tag["word"]])

    def _break(self, tag: Tag) -> None:
        self.collector.counts["page break"] += b"page" in tag[0]
        if self.pieces:
            self._show(tag, _LINE_BREAK.encode())

    def _symbol(self, tag: Tag) -> None:
        self._show(tag, symbols.symbol(tag[0]))

    def _equation(self, tag: Tag) -> int:
        end = self._pass_over(tag, self._skip(tag))
        self._show(tag, symbols.equation(self.data[tag.start() : end]))
        return end

    def _subdocument(self, tag: Tag) -> None:
        self.collector.not_read.append("subdocuments")

    def _vanish(self, tag: Tag) -> None:
        self._show_run(tag, hidden=bool(markup.switch(tag[0], b"w:vanish")))

    def _marking(self, tag: Tag) -> None:
        self.may_mark = self.may_mark or not _ONLY_A_NOTE_MARK.match(self.data, tag.start())

    def _run_style(self, tag: Tag) -> None:
        styles, known = self.collector.styles, self.collector.run_styles
        if tag[0] not in known:
            style = markup.attribute(tag[0], b"w:val")
            known[tag[0]] = styles.hides(style), styles.may_mark(style)
        hides, may_mark = known[tag[0]]
        if may_mark:
            self._marking(tag)
        if hides:
            self._show_run(tag, hidden=not self.format.hidden)  # two styles that hide cancel each other

    def _show_run(self, tag: Tag, *, hidden: bool) -> None:
        if self.start >= 0:
            self.runs.append((tag.start(), markup.closing(self.data, b"w:r", tag.end())[1], hidden))

    def _field(self, tag: Tag) -> int | None:
        if b"begin" in tag[0]:
            self.fields.append(tag.start())
            self.instructions.append(tag.start())
            if tag[0].endswith(b"/>"):
                return None
            end = self._skip(tag)
            self._show(tag, symbols.form_value(self.data[tag.start() : end]))
            return end
        if self.instructions:
            kept = bisect_right(self.positions, self.instructions.pop())
            del self.positions[kept:], self.pieces[kept:]
        if self.fields and b"separate" not in tag[0]:
            self.part.fields.add(self.fields.pop(), tag.start())
        return None

    def _control(self, tag: Tag) -> int:
        end = self._skip(tag)
        fixed = _FIXED_CONTROL.search(self.data, tag.start(), end)
        if fixed or _PLAIN_CONTROL.search(self.data, tag.start(), end):
            stretch = tag.start(), markup.closing(self.data, b"w:sdt", end)[1]
            self.part.controls.add(*stretch)
            if fixed:
                self.part.fixed_controls.add(*stretch)
        return end

    def _skip(self, tag: Tag) -> int:
        return markup.extent(self.data, tag.start()).end

    def _pass_over(self, tag: Tag, end: int) -> int:
        """Reads from an element only what is no text: its comments, notes, text boxes and hidden runs."""
        position = tag.end()
        while inner := _TOKEN.search(self.data, position, end):
            handler, position = self.HANDLERS.get(inner["word"] or inner["other"]), inner.end()
            if handler and handler in _READ_WHEN_PASSED_OVER:
                position = handler(self, inner) or position
        return end

    def _revised(self, tag: Tag) -> None:
        self.part.revised = True

    def _former_properties(self, tag: Tag) -> int:
        self.part.revised = True
        return self._skip(tag)

    def _removed(self, tag: Tag) -> int:
        self.part.revised, first = True, len(self.attachments)
        end = self._pass_over(tag, self._skip(tag))
        self.attachments[first:] = [one._replace(deleted=True) for one in self.attachments[first:]]
        if self.start >= 0:
            self.removals.append(Stretch(tag.start(), end))
        return end

    def _choice_end(self, tag: Tag) -> int | None:
        """Skips the other choices and the fallback, which say the same. An emoji is text only there."""
        if self.data.startswith(b"<w16se:symEx", self.data.rfind(b"<", 0, tag.start())):
            return None
        return markup.closing(self.data, b"mc:AlternateContent", tag.end())[1]

    def _comment(self, tag: Tag) -> None:
        key, edge = markup.attribute(tag[0], b"w:id"), tag["word"]
        self.part.comment_ids.add(key)
        markers = self.collector.comment_markers.setdefault(key, CommentMarkers(self.index))
        if edge == b"commentReference":
            if markers.reference < 0:
                markers.reference = tag.start()
        elif markers.flow == self.index and edge == b"commentRangeStart":
            markers.start = tag.start()
        elif markers.flow == self.index:
            markers.end = tag.start()

    def _note(self, tag: Tag) -> None:
        self.attachments.append(Attachment("footnote" if b"foot" in tag["word"] else "endnote", tag))

    def _shape(self, tag: Tag) -> None:
        self.shape_hidden = bool(_HIDDEN_SHAPE.search(tag[0]))

    def _text_box(self, tag: Tag) -> int:
        self.attachments.append(Attachment("text box", tag, self.shape_hidden))
        return self._skip(tag)

    def _drawn_text(self, tag: Tag) -> None:
        kind: AttachmentKind = "diagram" if tag["other"] == b"dgm:relIds" else "word art"
        self.attachments.append(Attachment(kind, tag, self.shape_hidden))

    def _table(self, tag: Tag) -> None:
        self._flush()
        if not tag[0].endswith(b"/>"):
            named = _TABLE_STYLE.match(self.data, tag.end())
            style = markup.attribute(named[1], b"w:val") if named else ""
            self.tables.append(
                OpenTable(self.cell, self.covered, style if self.collector.styles.may_mark(style) else "")
            )
            self._enter_cell()

    def _table_end(self, tag: Tag) -> None:
        self._flush()
        del self.tables[-1:]
        self._enter_cell()

    def _row(self, tag: Tag) -> None:
        self._flush()
        if not self.tables or tag.start() < self.deleted_until:
            return
        properties = self.data[tag.end() : self.data.find(b"<w:tc", tag.end())].partition(b"</w:tr")[0]
        if b"<w:del " in properties or b"<w:del/" in properties:
            self.deleted_until = self._skip(tag)
            return
        table = self.tables[-1]
        if table.index < 0:
            table.begin(self._table_name(), self.collector.tables)
        table.next_row(properties.partition(b"<w:trPrChange")[0], self.collector.tables)

    def _table_name(self) -> str:
        """Returns the name of the table that begins. The second inside "table 3" is "table 3.2"."""
        if len(self.tables) > 1:
            outer = self.tables[-2]
            outer.nested += 1
            return f"{outer.name}.{outer.nested}"
        if self.flow.location:  # people count only the tables of the body
            return f"table in {self.flow.location}"
        self.collector.counts["table"] += 1
        return f"table {self.collector.counts['table']}"

    def _cell(self, tag: Tag) -> int:
        if self.joined:
            self._flush()
        data, end = self.data, tag.end()
        if _CELL_PROPERTIES.match(data, end):
            end = data.index(b"</w:tcPr", end)
        if self.tables and (table := self.tables[-1]).index >= 0 and end > self.deleted_until:
            form = cell_format(data[tag.end() : end])
            if form.deleted:
                self.deleted_until = self._skip(tag)
            else:
                table.next_cell(form)
                self.cell, self.covered = table.cell, table.covered
        return end

    def _enter_cell(self) -> None:
        if self.tables:
            table = self.tables[-1]
            self.cell, self.covered, self.table_style = table.cell, table.covered, table.style
        else:
            self.cell, self.covered, self.table_style = self.flow.cell, False, ""

    # By the name of a tag. A name without a prefix is Word's own.
    HANDLERS: ClassVar[dict[bytes, Callable[["Walk", Tag], int | None]]] = {
        name: handler
        for names, handler in {
            b"tc": _cell,
            b"tr": _row,
            b"tbl": _table,
            b"/w:tbl": _table_end,
            b"tab ptab noBreakHyphen": _character,
            b"br cr": _break,
            b"sym": _symbol,
            b"m:oMathPara m:oMath": _equation,
            b"subDoc": _subdocument,
            b"vanish": _vanish,
            b"rStyle": _run_style,
            b"fldChar": _field,
            b"sdtPr": _control,
            b"sdtEndPr rt pPr": _skip,
            b"ins moveTo": _revised,
            b"del moveFrom": _removed,
            b"rPrChange tblGridChange": _former_properties,
            b"/mc:Choice": _choice_end,
            b"commentRangeStart commentRangeEnd commentReference": _comment,
            b"footnoteReference endnoteReference": _note,
            b"wp:docPr v:shape v:rect": _shape,
            b"txbxContent wne:txbxContent wp:txbxContent": _text_box,
            b"dgm:relIds v:textpath": _drawn_text,
        }.items()
        for name in names.split()
    }


_READ_WHEN_PASSED_OVER = {
    *(Walk._comment, Walk._note, Walk._shape, Walk._text_box, Walk._drawn_text, Walk._choice_end),
    *(Walk._vanish, Walk._run_style, Walk._former_properties),
}
_TOKEN = re.compile(
    rb"""<
    (?:w:(?:t(?:\s[^>]*)?(?<!/)>(?P<text>[^<]*)
           |p(?:\s[^>]*+)?(?:(?:(?<=/)|/)>(?P<empty>)|>(?:\s*<w:pPr[^>/]*>(?P<properties>))?)
           |(?P<word>%b)%b
           |%b(?P<marking>))
      |/w:p\s*>(?P<close>)
      |(?!w:)(?P<other>%b)%b)"""
    % (
        b"|".join(name for name in Walk.HANDLERS if b":" not in name),
        markup.TAG_REST,
        MARKING,
        b"|".join(name for name in Walk.HANDLERS if b":" in name),
        markup.TAG_REST,
    ),
    re.VERBOSE,
)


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
    return "" if text.isspace() else text.replace(_LINE_BREAK, "\n")
