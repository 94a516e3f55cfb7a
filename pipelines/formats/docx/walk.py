"""One pass over the bytes of a flow, which finds its paragraphs and what they show."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import ClassVar

from apostil.pipelines.formats.docx import markup, symbols
from apostil.pipelines.formats.docx.paragraphs import LINE_BREAK, Attachment, AttachmentKind, Host, Paragraphs
from apostil.pipelines.formats.docx.source import CommentMarkers, Paragraph, Stretch
from apostil.pipelines.formats.docx.styles import MARKING
from apostil.pipelines.formats.docx.tables import OpenTable, cell_format

Tag = re.Match[bytes]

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
_DESCRIBED = re.compile(rb"""\s(?:descr|title|alt)\s*=\s*["'][^"']""")
_INSTRUCTION = re.compile(rb"<w:instrText[^>]*>([^<]*)")
_HYPERLINK = re.compile(r"""\s*HYPERLINK\s+(?:"([^"]+)"|([^\s"\\]\S*))(?:.*?\\l\s+"([^"]*)")?""")


class Walk(Paragraphs):
    """Reads one flow."""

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
            self._show(tag, LINE_BREAK.encode())

    def _symbol(self, tag: Tag) -> None:
        self._show(tag, symbols.symbol(tag[0]))

    def _equation(self, tag: Tag) -> int:
        end = self._pass_over(tag, self._skip(tag))
        self._show(tag, symbols.equation(self.data[tag.start() : end]))
        return end

    def _subdocument(self, tag: Tag) -> None:
        self.collector.not_read("subdocuments")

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
            kept = bisect_right(self.positions, begin := self.instructions.pop())
            del self.positions[kept:], self.pieces[kept:]
            if self.data.find(b"HYPERLINK", begin, tag.start()) >= 0:
                instruction = b"".join(_INSTRUCTION.findall(self.data, begin, tag.start()))
                self.addresses[begin] = _address(markup.text(instruction))
        if self.fields and b"separate" not in tag[0]:
            self.part.fields.add(begin := self.fields.pop(), tag.start())
            if address := self.addresses.pop(begin, ""):
                self.links.append((begin, tag.start(), address))
        return None

    def _simple_field(self, tag: Tag) -> None:
        if b"HYPERLINK" in tag[0] and (address := _address(markup.attribute(tag[0], b"w:instr"))):
            self.links.append((tag.start(), self._skip(tag), address))

    def _link(self, tag: Tag) -> None:
        if b"r:id" in tag[0] and (
            address := self.collector.address(self.part, markup.attribute(tag[0], b"r:id"))
        ):
            anchor = markup.attribute(tag[0], b"w:anchor")
            self.links.append((tag.start(), self._skip(tag), f"{address}#{anchor}" if anchor else address))

    def _imported(self, tag: Tag) -> int:
        self._flush()
        if self.attach and self.start < 0:
            place = Paragraph(self.part, self.index, tag.start(), tag.start(), tag.start(), [], [])
            deleted = tag.start() < self.deleted_until
            host = Host(self.flow, place, self.latest, None if deleted else self.cell)
            self.attach(Attachment("imported", tag, self.flow.hidden, deleted), host)
        return self._skip(tag)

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
        if _DESCRIBED.search(tag[0]) or (
            tag["other"] == b"wp:docPr" and self.collector.has_charts(self.part)
        ):
            self.attachments.append(Attachment("drawing", tag, self.shape_hidden))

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
            b"fldSimple": _simple_field,
            b"hyperlink": _link,
            b"altChunk": _imported,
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


def _address(instruction: str) -> str:
    """Returns where a field leads, if it is a link to somewhere outside the document."""
    if not (found := _HYPERLINK.match(instruction)):
        return ""
    return (found[1] or found[2]).replace("\\\\", "\\") + (f"#{found[3]}" if found[3] else "")
