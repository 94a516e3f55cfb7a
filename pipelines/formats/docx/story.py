"""One pass over a story: the body, a note, a text box, a header or a comment."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from apostil.pipelines.document import Block, Cell, Story
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.docx import markup, symbols
from apostil.pipelines.formats.docx.numbering import Label
from apostil.pipelines.formats.docx.source import Aside, Atom, Paragraph, Stretch, XmlPart

if TYPE_CHECKING:
    from apostil.pipelines.formats.docx.reader import Reader

Tag = re.Match[bytes]

_CHARACTERS = {b"tab": b"\t", b"ptab": b"\t", b"noBreakHyphen": "\u2011".encode()}
_LINE_BREAK = "\u2028"  # stands in for "\n", which in XML text is a space
_COMMENT_MARKER = re.compile(rb"<w:comment(RangeStart|RangeEnd|Reference)" + markup.TAG_REST)
_REPLACEABLE = re.compile(
    rb"<w\d*:(?:dataBinding|showingPlcHdr|dropDownList|date|checkbox)[\s/>]|[cC]ontentLocked"
)
_HIDDEN_SHAPE = re.compile(rb"""\shidden=.(?:1|true)|visibility:\s*hidden""")
_MERGED_AWAY = re.compile(rb"<w:[vh]Merge(?![^>]*restart)")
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
        self.atoms: list[Atom] = []
        self.runs: list[
            tuple[int, int, bool]
        ] = []  # start, end and hidden, where a run differs from its style
        self.attachments: list[Attachment] = []
        self.fields: list[int] = []  # where each open field begins
        self.instructions: list[int] = []  # the same, of those that have not reached their result
        self.shape_hidden = False
        self.tables = 0  # how many are open
        self.table = self.row = self.column = self.span = 0
        self.cell, self.cell_hidden = setting.cell, False
        self.table_name = self.row_name = ""
        self.latest = "the start"  # the location of the last paragraph with text
        self.reported = 0

    def read(self, start: int, end: int) -> None:
        """The three commonest tags are handled in place, since a long document has a million."""
        data, search, formats, handlers = self.data, _TOKEN.search, self.reader.formats, self.HANDLERS
        self.origin = position = start
        while tag := search(data, position, end):
            kind, position = tag.lastgroup, tag.end()
            if kind == "text":
                self.atoms.append((tag.start(), tag["text"]))
            elif kind == "close":
                self._close_paragraph(tag.start())
            elif kind == "name":
                position = handlers[tag["name"]](self, tag) or position
            else:
                self.last = tag.start()
                if self.start < 0:
                    self.start = self.last
                if kind == "properties":
                    position = data.find(b"</w:pPr", position)
                properties = data[tag.end() : position]
                if properties not in formats:
                    formats[properties] = self.reader.styles.format(properties)
                self.format = formats[properties]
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
            self.reader.end_section(self.data[self.last : close])

    def _flush(self) -> None:
        """A paragraph whose mark is deleted joins the next, unless a table or the end comes first."""
        if self.start >= 0:
            if self.atoms or self.attachments:
                self._emit(markup.extent(self.data, self.last).close)
            self.start = -1

    def _emit(self, close: int) -> None:
        form, atoms, start = self.format, self.atoms, self.start
        self.start = -1
        if not (atoms or form.list_id or self.attachments):
            return
        hidden: list[Atom] = []
        if self.runs or form.hidden:
            hidden = [atom for atom in atoms if self._hidden_at(atom[0])]
            atoms = [atom for atom in atoms if not self._hidden_at(atom[0])] if hidden else atoms
        paragraph = Paragraph(self.part, self.origin, start, self.last, close, atoms)
        if start < 0 or (self.atoms and self.atoms[0][0] < start):
            raise damaged("it has text outside of any paragraph")
        location = self._add(paragraph, self.setting.hidden or self.cell_hidden)
        if hidden and (text := _text(hidden)):
            place = self.setting.aside or Paragraph(self.part, self.origin, start, self.last, close, hidden)
            location = location or self._location(text, None)
            self.reader.blocks.append(Block(text, location, place, self.cell, self.setting.story, True))
        for attachment in self.attachments:
            host = self.setting._replace(
                location=location or self._nearest_location(),
                aside=self.setting.aside or Aside(paragraph, ""),
                cell=self.cell,
                hidden=self.setting.hidden or attachment.hidden or self._hidden_at(attachment.tag.start()),
            )
            self.reader.attach(attachment, self.part, host)
        self.atoms, self.runs, self.attachments, self.instructions = [], [], [], []
        if close > self.reported + _PROGRESS_STEP and not self.setting.location:
            self.reported = close
            self.reader.progress(close / len(self.data))

    def _add(self, paragraph: Paragraph, hidden: bool) -> str:
        """Counts the paragraph and adds its visible text. Returns its location, if it has such text."""
        form, setting, text = self.format, self.setting, _text(paragraph.atoms)
        label = None
        if form.list_id and (text or not (form.mark_hidden or form.ends_section)):
            label = self.reader.numbering.next(form, setting.story)
        if not text:
            return ""
        location = self.latest = self._location(text, label)
        block = Block(text, location, setting.aside or paragraph, self.cell, setting.story, hidden)
        if not setting.location:
            block.heading = form.heading
        if label:
            block.label, block.depth = label.text, label.level + 1
        self.reader.blocks.append(block)
        return location

    def _location(self, text: str, label: Label | None) -> str:
        if self.setting.location:
            return self.setting.location
        if self.tables:
            return (
                label and self.reader.locations.in_table(text, self.format.heading, label)
            ) or self.row_name
        return self.reader.locations.next(text, self.format.heading, label)

    def _nearest_location(self) -> str:
        return self.setting.location or (self.row_name if self.tables else self.latest)

    def _hidden_at(self, position: int) -> bool:
        index = bisect_right(self.runs, (position, len(self.data))) - 1
        return self.runs[index][2] if index >= 0 and position < self.runs[index][1] else self.format.hidden

    # Each handler may return the position at which to go on.

    def _character(self, tag: Tag) -> None:
        self.atoms.append((tag.start(), _CHARACTERS[tag["name"][2:]]))

    def _break(self, tag: Tag) -> None:
        if self.atoms:
            self.atoms.append((tag.start(), _LINE_BREAK.encode()))

    def _symbol(self, tag: Tag) -> None:
        self.atoms.append((tag.start(), symbols.symbol(tag[0])))

    def _equation(self, tag: Tag) -> int:
        end = self._pass_over(tag)
        if self.start >= 0:
            self.atoms.append((tag.start(), symbols.equation(self.data[tag.start() : end])))
        return end

    def _vanish(self, tag: Tag) -> None:
        self._show_run(tag, hidden=bool(markup.switch(tag[0], b"w:vanish")))

    def _run_style(self, tag: Tag) -> None:
        styles = self.reader.styles
        if styles.may_hide and styles.hides(markup.attribute(tag[0], b"w:val")):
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
            if shown := symbols.form_value(self.data[tag.start() : end]):
                self.atoms.append((tag.start(), shown))
            return end
        if self.instructions:
            begin = self.instructions.pop()
            while self.atoms and self.atoms[-1][0] > begin:
                self.atoms.pop()
        if self.fields and b"separate" not in tag[0]:
            self.part.fields.add(self.fields.pop(), tag.start())
        return None

    def _control(self, tag: Tag) -> int:
        end = self._skip(tag)
        if _REPLACEABLE.search(self.data, tag.start(), end):
            self.part.controls.add(tag.start(), markup.closing(self.data, b"w:sdt", end)[1])
        return end

    def _skip(self, tag: Tag) -> int:
        return tag.end() if tag[0].endswith(b"/>") else markup.closing(self.data, tag["name"], tag.end())[1]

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
        self.attachments.append(Attachment("footnote" if b"foot" in tag["name"] else "endnote", tag))

    def _shape(self, tag: Tag) -> None:
        self.shape_hidden = bool(_HIDDEN_SHAPE.search(tag[0]))

    def _text_box(self, tag: Tag) -> int:
        self.attachments.append(Attachment("text box", tag, self.shape_hidden))
        return self._skip(tag)

    def _drawn_text(self, tag: Tag) -> None:
        kind: Literal["diagram", "word art"] = "diagram" if tag["name"] == b"dgm:relIds" else "word art"
        self.attachments.append(Attachment(kind, tag, self.shape_hidden))

    def _table(self, tag: Tag) -> None:
        """A table inside another is read as part of the outer cell."""
        self._flush()
        if not tag[0].endswith(b"/>"):
            self.tables += 1
            if self.tables == 1:
                self.row = 0

    def _table_end(self, tag: Tag) -> None:
        self._flush()
        self.tables -= 1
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
            end = data.find(b"</w:tcPr", end)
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

    HANDLERS: ClassVar[dict[bytes, Callable[["Walk", Tag], int | None]]] = {
        b"w:tc": _cell,
        b"w:tr": _row,
        b"w:tbl": _table,
        b"/w:tbl": _table_end,
        **dict.fromkeys((b"w:tab", b"w:ptab", b"w:noBreakHyphen"), _character),
        **dict.fromkeys((b"w:br", b"w:cr"), _break),
        b"w:sym": _symbol,
        **dict.fromkeys((b"m:oMathPara", b"m:oMath"), _equation),
        b"w:vanish": _vanish,
        b"w:rStyle": _run_style,
        b"w:fldChar": _field,
        b"w:sdtPr": _control,
        **dict.fromkeys((b"w:sdtEndPr", b"w:rt", b"w:pPr"), _skip),
        **dict.fromkeys((b"w:ins", b"w:moveTo", b"w:tblPrChange", b"w:trPrChange"), _revised),
        **dict.fromkeys((b"w:del", b"w:moveFrom", b"w:rPrChange"), _removed),
        b"/mc:Choice": _choice_end,
        **dict.fromkeys((b"w:commentRangeStart", b"w:commentRangeEnd", b"w:commentReference"), _comment),
        **dict.fromkeys((b"w:footnoteReference", b"w:endnoteReference"), _note),
        **dict.fromkeys((b"wp:docPr", b"v:shape", b"v:rect"), _shape),
        **dict.fromkeys((b"w:txbxContent", b"wne:txbxContent", b"wp:txbxContent"), _text_box),
        **dict.fromkeys((b"dgm:relIds", b"v:textpath"), _drawn_text),
    }


_CELL_PROPERTIES = re.compile(rb"\s*<w:tcPr[^>/]*>")
_TOKEN = re.compile(
    rb"<(?:w:t(?:\s[^>]*)?(?<!/)>(?P<text>[^<]*)"
    rb"|/w:p\s*>(?P<close>)"
    rb"|w:p(?:\s[^>]*?)?(?:/>(?P<empty>)|>(?:\s*<w:pPr[^>/]*>(?P<properties>))?)"
    rb"|(?P<name>%b)%b)" % (b"|".join(Walk.HANDLERS), markup.TAG_REST)
)


def _cell_format(properties: bytes) -> tuple[int, bool, bool]:
    """How many columns a cell spans, whether a merged cell covers it, and whether it is deleted."""
    current = properties.partition(b"<w:tcPrChange")[0]
    return (
        markup.number(current, b"w:gridSpan") or 1,
        bool(_MERGED_AWAY.search(current)),
        b"<w:cellDel" in current,
    )


def _text(atoms: list[Atom]) -> str:
    """Nothing, if it is all blank."""
    text = markup.text(b"".join([raw for _, raw in atoms])).replace(_LINE_BREAK, "\n")
    return "" if text.isspace() else text
