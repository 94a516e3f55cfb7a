"""Reads the HTML, web archive, RTF or plain text that a Word document imports when it is opened."""

import email
import email.policy
import re
from contextlib import suppress

import charset_normalizer
from lxml import etree, html
from striprtf.striprtf import rtf_to_text

from apostil.pipelines.document import Block, Cell, Link, Mark, MarkKind, Table, merged_marks
from apostil.pipelines.document.comment_text import writable
from apostil.pipelines.formats.elements import integer
from apostil.pipelines.formats.package import Element

_BLOCKS = {
    *("address", "article", "blockquote", "caption", "center", "dd", "div", "dt", "figcaption", "footer"),
    *(
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "header",
        "hr",
        "li",
        "p",
        "pre",
        "section",
        "table",
        "td",
        "th",
        "tr",
    ),
}
_UNSHOWN = {"head", "script", "style", "template", "xml"}
_MARKS: dict[str, MarkKind] = {
    "s": "struck",
    "strike": "struck",
    "del": "struck",
    "sup": "raised",
    "sub": "lowered",
}
_HIDDEN = re.compile(r"display\s*:\s*none|mso-hide\s*:\s*all", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_MAX_SPAN = 1_000
Content = tuple[list[Block], list[Table]]


def read(data: bytes, content_type: str) -> Content | None:
    """Returns the blocks and tables of an imported file; None if it is of a kind that is not read."""
    if data.lstrip().startswith(b"{\\rtf"):
        with suppress(ValueError, LookupError):
            return _lines(rtf_to_text(data.decode("latin-1"), errors="replace"))  # type: ignore[no-untyped-call]
        return None
    if (
        "rfc822" in content_type
        or "multipart" in content_type
        or data.lstrip()[:13].lower() == b"mime-version:"
    ):
        body = email.message_from_bytes(data.lstrip(), policy=email.policy.default).get_body(
            ("html", "plain")
        )
        content = body.get_payload(decode=True) if body else None
        if not (body and isinstance(content, bytes)):
            return None
        data, content_type = content, body.get_content_type()
        with suppress(LookupError):
            data = data.decode(body.get_content_charset() or "", "replace").encode("utf-8-sig", "replace")
    text = charset_normalizer.from_bytes(data).best()
    if text is None or not ("html" in content_type or content_type == "text/plain"):
        return None
    return _Page(writable(str(text))).content if "html" in content_type else _lines(str(text))


def _lines(text: str) -> Content:
    return [Block(line, "") for line in writable(text).split("\n")], []


class _Page:
    """The paragraphs and tables of some HTML."""

    def __init__(self, markup: str) -> None:
        self._blocks: list[Block] = []
        self._tables: list[Table] = []
        self._text = ""
        self._marks: list[Mark] = []
        self._links: list[Link] = []
        self._cell: Cell | None = None
        self._heading, self._label, self._hidden = 0, "", False
        with suppress(etree.ParserError):  # it is empty
            self._read(
                html.document_fromstring(markup.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
            )
        self._end_paragraph()
        self.content = self._blocks, self._tables

    def _read(self, element: Element) -> None:
        name = element.tag if isinstance(element.tag, str) else "head"  # a comment shows nothing either
        if name in _UNSHOWN:
            return
        hides = not self._hidden and bool(_HIDDEN.search(element.get("style", "")))
        if name in _BLOCKS or hides:
            self._end_paragraph()
        self._hidden |= hides
        if name == "table":
            self._read_table(element)
        else:
            self._read_content(element, name)
        if name in _BLOCKS or hides:
            self._end_paragraph()
            self._heading, self._label = 0, ""
        self._hidden &= not hides

    def _read_content(self, element: Element, name: str) -> None:
        if re.fullmatch("h[1-6]", name):
            self._heading = int(name[1])
        elif name == "br":
            self._text = self._text.rstrip(" ") + "\n"
        start, first = len(self._text), len(self._blocks)
        self._add_text(element.text)
        number = integer(element.get("start"), 1)
        for child in element:
            if child.tag == "li":
                self._end_paragraph()
                self._label, number = f"{number}." if name == "ol" else "•", number + 1
            self._read(child)
            self._add_text(child.tail)
        start, end = start if first == len(self._blocks) else 0, len(self._text.rstrip())
        if name in _MARKS:
            self._marks.append(Mark(_MARKS[name], start, end))
        elif name == "a" and start < end and not (address := element.get("href", "#")).startswith("#"):
            self._links = [*(link for link in self._links if link.end <= start), Link(start, end, address)]

    def _read_table(self, table: Element) -> None:
        for caption in table.iterchildren("caption"):
            self._read(caption)
        outer, index = self._cell, len(self._tables)
        self._tables.append(Table("", outer))
        taken: dict[int, int] = {}  # by column, the last row of the cell above
        rows = (row for row in table.iter("tr") if next(row.iterancestors("table")) is table)
        for number, row in enumerate(rows, 1):
            column = 1
            for cell in row.iterchildren("td", "th"):
                while taken.get(column, 0) >= number:
                    column += 1
                high, wide = (
                    min(max(integer(cell.get(key), 1), 1), _MAX_SPAN) for key in ("rowspan", "colspan")
                )
                self._cell = Cell(index, number, column, rows=high, columns=wide)
                taken.update(dict.fromkeys(range(column, column + wide), number + high - 1))
                self._read(cell)
        self._cell = outer

    def _add_text(self, text: str | None) -> None:
        text = _SPACE.sub(" ", writable(text or ""))
        self._text += text.lstrip(" ") if self._text[-1:] in {"", " ", "\n"} else text

    def _end_paragraph(self) -> None:
        if text := self._text.rstrip():
            marks, links = merged_marks(self._marks), tuple(self._links)
            block = Block(
                text,
                "",
                self._cell,
                "body",
                self._hidden,
                self._heading,
                self._label,
                marks=marks,
                links=links,
            )
            self._blocks.append(block)
            self._label = ""
        self._text, self._marks, self._links = "", [], []
