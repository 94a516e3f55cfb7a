"""One pass over a story: the body, a note, a text box, a header or a comment."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import compress
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Mark, Story
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.docx import formatting, markup, symbols
from apostil.pipelines.formats.docx.layout import Layout
from apostil.pipelines.formats.docx.source import Aside, Paragraph, Stretch, XmlPart
from apostil.pipelines.formats.docx.styles import MARKING
from apostil.pipelines.formats.locations import Label

if TYPE_CHECKING:
    from apostil.pipelines.formats.docx.reader import Reader

Tag = re.Match[bytes]

_CHARACTERS = {b"tab": b"\t", b"ptab": b"\t", b"noBreakHyphen": "\u2011".encode()}
_LINE_BREAK = "\u2028"  # stands in for "\n", which in XML text is a space
_COMMENT_MARKER = re.compile(rb"<w:comment(RangeStart|RangeEnd|Reference)" + markup.TAG_REST)
_FIXED_CONTROL = re.compile(
    rb"<w\d*:(?:dataBinding|showingPlcHdr|dropDownList|date|checkbox)[\s/>]|[cC]ontentLocked"
)
_PLAIN_CONTROL = re.compile(rb"<w:(?:text|comboBox)[\s/>]")
_HIDDEN_SHAPE = re.compile(rb"""\shidden=.(?:1|true)|visibility:\s*hidden""")
_MERGED_AWAY = re.compile(rb"<w:[vh]Merge(?![^>]*restart)")
_ONLY_A_NOTE_MARK = re.compile(
    rb"(?:<[^>]*/>)*+</w:rPr>(?:<w:(?:footnoteRef|endnoteRef|lastRendered)[^>]*/>)+</w:r>"
)
_TABLE_STYLE = re.compile(rb"\s*<w:tblPr>\s*(<w:tblStyle" + markup.TAG_REST + b")")
_PROGRESS_STEP = 1 << 18


class Setting(NamedTuple):
    """What all blocks of a story share."""

    story: Story
    location: str = ""  # none in the body, where each paragraph has its own
    aside: Aside | None = None
    cell: Cell | None = None
    hidden: bool = False


class Attachment(NamedTuple):
    """Something with text of its own that is read after the paragraph which it is in."""

    kind: Literal["footnote", "endnote", "comment", "text box", "diagram", "word art"]
    tag: Tag
    hidden: bool = False


class Walk:
    def __init__(self, reader: "Reader", part: XmlPart, setting: Setting) -> None:
        self.reader, self.part, self.setting, self.data = reader, part, setting, part.data
        self.origin = 0
        self.format = reader.styles.format(b"")
        self.start = self.last = -1  # of the paragraph being read; -1 between paragraphs
        self.positions: list[int] = []
        self.pieces: list[bytes] = []
        self.runs: list[
            tuple[int, int, bool]
        ] = []  # start, end and hidden, where a run differs from its style
        self.may_mark = False  # whether a run of this paragraph is struck or off the line
        self.attachments: list[Attachment] = []
        self.fields: list[int] = []  # where each open field begins
        self.instructions: list[int] = []  # the same, of those that have not reached their result
        self.shape_hidden = False
        self.tables = 0  # how many are open
        self.table_styles = [""]  # of each, from the outermost, if it may mark text
        self.table = self.row = self.column = self.span = 0
        self.cell, self.cell_hidden = setting.cell, False
        self.table_name = self.row_name = ""
        self.latest = "the start"  # the location of the last paragraph with text
        self.next_report = len(self.data) if setting.location else _PROGRESS_STEP

    def read(self, start: int, end: int) -> None:
        """The three commonest tags are handled in place, since a long document has a million."""
        data, search, formats, handlers = self.data, _TOKEN.search, self.reader.formats, self.HANDLERS
        self.origin = position = start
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
                self.last = tag.start()
                if self.start < 0:
                    self.start = self.last
                if kind == "properties":
                    position = data.index(b"</w:pPr", position)
                properties = data[tag.end() : position]
                if (form := formats.get(properties)) is None:
                    form = formats[properties] = self.reader.styles.format(properties)
                self.format = form
                if kind == "empty":
                    self._close_paragraph(position)
        self._flush()

    def _close_paragraph(self, close: int) -> None:
        form = self.format
        if form.revised:
            self.reader.revision()
        if not form.mark_removed:
            self._emit(close)
        if form.ends_section and not self.setting.location:
            self.reader.end_section(self.data[self.last : close], close)

    def _flush(self) -> None:
        """A paragraph whose mark is deleted joins the next, unless a table or the end comes first."""
        if self.start >= 0:
            if self.pieces or self.attachments:
                self._emit(markup.extent(self.data, self.last).close)
            self.start = -1

    def _emit(self, close: int) -> None:
        start, self.start = self.start, -1
        if not (self.pieces or self.format.list_id or self.attachments):
            return
        if start < 0 or (self.positions and self.positions[0] < start):
            raise damaged("it has text outside of any paragraph")
        paragraph = Paragraph(self.part, self.origin, start, self.last, close, self.positions, self.pieces)
        if self.may_mark or self.format.may_mark or self.table_styles[-1]:
            self.may_mark, paragraph.styles = True, (self.format.style, self.table_styles[-1])
        if self.runs or self.attachments or self.format.hidden:
            self._add_with_extras(paragraph)
        else:
            self._add(paragraph)
        self.positions, self.pieces, self.may_mark = [], [], False
        self.instructions.clear()  # a field that is left open must not swallow the rest of the document
        if close > self.next_report:
            self.next_report = close + _PROGRESS_STEP
            self.reader.progress(close / len(self.data))

    def _add(self, paragraph: Paragraph) -> str:
        """Counts the paragraph and adds its visible text. Returns its location, if it has such text."""
        form, text, label = self.format, _text(paragraph), None
        story, fixed, aside, _, hidden = self.setting
        if form.list_id and (text or not (form.mark_hidden or form.ends_section)):
            label = self.reader.numbering.next(form, story)
        if not text:
            return ""
        location = self.latest = fixed or self._location(text, label)
        heading = 0 if fixed else form.heading
        block = Block(
            text, location, aside or paragraph, self.cell, story, hidden or self.cell_hidden, heading
        )
        if self.may_mark:
            block.marks = self._marks(paragraph)
        if label:
            self.reader.count_repeated(label.text)
            block.label, block.depth = label.text, label.level + 1
        self.reader.blocks.append(block)
        return location

    def _add_with_extras(self, whole: Paragraph) -> None:
        """Its visible text, then its hidden text, then its notes, comments and text boxes."""
        setting = self.setting
        concealed = [self._hidden_at(position) for position in whole.positions]
        shown, hidden = _only(whole, [not flag for flag in concealed]), _only(whole, concealed)
        location = self._add(shown) or setting.location or (self.row_name if self.tables else self.latest)
        if text := _text(hidden):
            place, marks = setting.aside or hidden, self._marks(hidden) if self.may_mark else ()
            self.reader.blocks.append(
                Block(text, location, place, self.cell, setting.story, True, marks=marks)
            )
        for attachment in self.attachments:
            unseen = setting.hidden or attachment.hidden or self._hidden_at(attachment.tag.start())
            host = Setting(setting.story, location, setting.aside or Aside(shown, ""), self.cell, unseen)
            self.reader.attach(attachment, self.part, host)
        self.runs, self.attachments = [], []

    def _marks(self, paragraph: Paragraph) -> tuple[Mark, ...]:
        return formatting.marks(Layout(paragraph), self.reader.styles)

    def _location(self, text: str, label: Label | None) -> str:
        if self.tables:
            return (
                label and self.reader.locations.in_table(text, self.format.heading, label)
            ) or self.row_name
        return self.reader.locations.next(text, self.format.heading, label)

    def _hidden_at(self, position: int) -> bool:
        index = bisect_right(self.runs, (position, len(self.data))) - 1
        return self.runs[index][2] if index >= 0 and position < self.runs[index][1] else self.format.hidden

    # Each handler may return the position at which to go on.

    def _show(self, tag: Tag, piece: bytes) -> None:
        if piece and self.start >= 0:
            self.positions.append(tag.start())
            self.pieces.append(piece)

    def _character(self, tag: Tag) -> None:
        self._show(tag, _CHARACTERS[tag["word"]])

    def _break(self, tag: Tag) -> None:
        self.reader.counts["page break"] += b"page" in tag[0]
        if self.pieces:
            self._show(tag, _LINE_BREAK.encode())

    def _symbol(self, tag: Tag) -> None:
        self._show(tag, symbols.symbol(tag[0]))

    def _equation(self, tag: Tag) -> int:
        end = self._pass_over(tag)
        self._show(tag, symbols.equation(self.data[tag.start() : end]))
        return end

    def _subdocument(self, tag: Tag) -> None:
        self.reader.not_read.append("subdocuments")

    def _vanish(self, tag: Tag) -> None:
        self._show_run(tag, hidden=bool(markup.switch(tag[0], b"w:vanish")))

    def _marking(self, tag: Tag) -> None:
        self.may_mark = self.may_mark or not _ONLY_A_NOTE_MARK.match(self.data, tag.start())

    def _run_style(self, tag: Tag) -> None:
        styles, known = self.reader.styles, self.reader.run_styles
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

    def _pass_over(self, tag: Tag) -> int:
        return self._comments_in(tag.end(), self._skip(tag))

    def _comments_in(self, start: int, end: int) -> int:
        for marker in _COMMENT_MARKER.finditer(self.data, start, end):
            self._comment(marker)
        return end

    def _revised(self, tag: Tag) -> None:
        self.reader.revision()

    def _removed(self, tag: Tag) -> int:
        self.reader.revision()
        return self._pass_over(tag)

    def _choice_end(self, tag: Tag) -> int | None:
        """The other choices and the fallback say the same again, but an emoji is text only there."""
        if self.data.startswith(b"<w16se:symEx", self.data.rfind(b"<", 0, tag.start())):
            return None
        return markup.closing(self.data, b"mc:AlternateContent", tag.end())[1]

    def _comment(self, tag: Tag) -> None:
        key = markup.attribute(tag[0], b"w:id")
        known = self.part.comments.get(key)
        reference = tag[0].startswith(b"<w:commentReference")
        if not (known and reference):
            self.part.comments[key] = Stretch(known.start if known else tag.start(), tag.start())
        if reference:
            self.attachments.append(Attachment("comment", tag))

    def _note(self, tag: Tag) -> None:
        self.attachments.append(Attachment("footnote" if b"foot" in tag["word"] else "endnote", tag))

    def _shape(self, tag: Tag) -> None:
        self.shape_hidden = bool(_HIDDEN_SHAPE.search(tag[0]))

    def _text_box(self, tag: Tag) -> int:
        self.attachments.append(Attachment("text box", tag, self.shape_hidden))
        return self._skip(tag)

    def _drawn_text(self, tag: Tag) -> None:
        kind: Literal["diagram", "word art"] = "diagram" if tag["other"] == b"dgm:relIds" else "word art"
        self.attachments.append(Attachment(kind, tag, self.shape_hidden))

    def _table(self, tag: Tag) -> None:
        """A table inside another is read as part of the outer cell."""
        self._flush()
        if not tag[0].endswith(b"/>"):
            self.tables += 1
            named = _TABLE_STYLE.match(self.data, tag.end())
            style = markup.attribute(named[1], b"w:val") if named else ""
            self.table_styles.append(style if self.reader.styles.may_mark(style) else "")
            if self.tables == 1:
                self.row = 0

    def _table_end(self, tag: Tag) -> None:
        self._flush()
        self.tables = max(self.tables - 1, 0)
        del self.table_styles[self.tables + 1 :]
        if not self.tables:
            self.cell, self.cell_hidden = self.setting.cell, False

    def _row(self, tag: Tag) -> int | None:
        self._flush()
        properties = self.data[tag.end() : self.data.find(b"<w:tc", tag.end())].partition(b"</w:tr")[0]
        if b"<w:del " in properties:
            return self._removed(tag)
        if self.tables == 1:
            if not self.row:
                self.table, self.table_name = self.reader.new_table(numbered=not self.setting.location)
            self.row += 1
            self.row_name = f"{self.table_name}, row {self.row}"
            self.column, self.span = 0, 1 + (markup.number(properties, b"w:gridBefore") or 0)
        return None

    def _cell(self, tag: Tag) -> int:
        if self.start >= 0:
            self._flush()
        data, end = self.data, tag.end()
        if _CELL_PROPERTIES.match(data, end):
            end = data.index(b"</w:tcPr", end)
        properties = data[tag.end() : end]
        if properties not in self.reader.cells:
            self.reader.cells[properties] = _cell_format(properties)
        span, merged_away, removed = self.reader.cells[properties]
        if removed:
            return self._removed(tag)
        if self.tables == 1:
            self.column += self.span
            self.span, self.cell_hidden = span, merged_away
            self.cell = self.setting.cell or Cell(self.table, self.row, self.column)
        return end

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
            b"ins moveTo tblPrChange trPrChange": _revised,
            b"del moveFrom rPrChange": _removed,
            b"/mc:Choice": _choice_end,
            b"commentRangeStart commentRangeEnd commentReference": _comment,
            b"footnoteReference endnoteReference": _note,
            b"wp:docPr v:shape v:rect": _shape,
            b"txbxContent wne:txbxContent wp:txbxContent": _text_box,
            b"dgm:relIds v:textpath": _drawn_text,
        }.items()
        for name in names.split()
    }


_CELL_PROPERTIES = re.compile(rb"\s*<w:tcPr[^>/]*>")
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


def _cell_format(properties: bytes) -> tuple[int, bool, bool]:
    """How many columns a cell spans, whether a merged cell covers it, and whether it is deleted."""
    current = properties.partition(b"<w:tcPrChange")[0]
    return (
        markup.number(current, b"w:gridSpan") or 1,
        bool(_MERGED_AWAY.search(current)),
        b"<w:cellDel" in current,
    )


def _only(paragraph: Paragraph, chosen: list[bool]) -> Paragraph:
    positions, pieces = list(compress(paragraph.positions, chosen)), list(compress(paragraph.pieces, chosen))
    return replace(paragraph, positions=positions, pieces=pieces)


def _text(paragraph: Paragraph) -> str:
    """Nothing, if it is all blank."""
    text = markup.text(b"".join(paragraph.pieces)).replace(_LINE_BREAK, "\n")
    return "" if text.isspace() else text
