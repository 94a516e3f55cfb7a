"""Reads the bulk of a workbook, its rows and shared strings, as text: a tree would cost too much."""

import html
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from lxml import etree

from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Area
from apostil.pipelines.errors import Unreadable, damaged
from apostil.pipelines.formats.package import Element, Package, parse, serialize

_PIECE = 1 << 21
_MAX_SIZE = 10_000  # of a row in points, or a column in digits; far more than Excel allows
_UTF8 = re.compile(rb"(?:\xef\xbb\xbf)?(?!<\?xml[^<>]*encoding=.(?!utf-8))\s*<[^\0]", re.IGNORECASE)
_ASIDE = re.compile(rb"<(?:!--.*?(?:-->|\Z)|\?(?!xml\s).*?(?:\?>|\Z)|!\[CDATA\[(.*?)(?:]]>|\Z))", re.DOTALL)
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_LIKE_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_LINE_END = re.compile("\r\n?|[\v\f\x85]")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_STRING = re.compile(r"<si\b[^<>]*?(?:/>|>(?:<t>([^<]*)</t></si>|(.*?)(?:</si\s*>|\Z)))", re.DOTALL)
_PHONETIC = re.compile(r"<rPh\b[^<>]*(?<!/)>.*?(?:</rPh\s*>|\Z)", re.DOTALL)
_RUN = re.compile(r"<t(?:\s[^<>]*)?(?<!/)>([^<]*)")


class Bulk:
    """A part, split into the content of one element and a tree of everything else."""

    def __init__(self, package: Package, part: str, element: str) -> None:
        data = package.read(part)
        if not _UTF8.match(data):
            data = serialize(well_formed(data, part))
        if b"!" in data or data.find(b"?", 100) > 0:
            data = _ASIDE.sub(lambda match: _as_text(match[1] or b""), data)
        self._data, self._opening = data, re.compile(rb"<([\w.-]+:|)%b\b[^<>]*>" % element.encode())
        self._start = self._end = len(data)
        self._part, self._prefix = part, ""
        if (tag := self._opening.search(data)) and not tag[0].endswith(b"/>"):
            self._prefix, self._start = tag[1].decode(), tag.end()
            self._end = max(data.rfind(f"</{self._prefix}{element}".encode()), self._start)
        self.frame = well_formed(data[: self._start] + data[self._end :], part)

    def pieces(self, child: str) -> Iterator[tuple[str, float]]:
        """Yields the content in pieces of whole children, without their prefix, with the fraction done."""
        start, closing = self._start, f"</{self._prefix}{child}>".encode()
        while start < self._end:
            cut = self._data.find(closing, start + _PIECE, self._end)
            end = self._end if cut < 0 else cut + len(closing)
            try:
                piece = self._data[start:end].decode()
            except UnicodeDecodeError:
                raise damaged(f"its part {self._part} is not UTF-8") from None
            if self._prefix:
                piece = piece.replace(f"<{self._prefix}", "<").replace(f"</{self._prefix}", "</")
            yield piece, end / self._end
            start = end

    def parsed(self, piece: str) -> Element:
        """Returns an element whose children are this piece of the content."""
        return well_formed(f"<piece{self._declarations}>{piece}</piece>".encode(), self._part)

    @cached_property
    def _declarations(self) -> str:
        prefixes = {
            p: uri for e in (self.frame, *self.frame.iterchildren("*")) for p, uri in e.nsmap.items() if p
        }
        return "".join(f' xmlns:{prefix}="{html.escape(uri)}"' for prefix, uri in prefixes.items())

    def joined(self) -> bytes:
        """Returns the part again, with whatever has changed in `frame`."""
        frame = serialize(self.frame)
        if self._start == self._end or not (tag := self._opening.search(frame)):
            return frame
        content = memoryview(self._data)[self._start : self._end]
        if tag[0].endswith(b"/>"):
            closing = self._data[self._end : self._data.find(b">", self._end) + 1]
            return b"".join((frame[: tag.end() - 2], b">", content, closing, frame[tag.end() :]))
        return b"".join((frame[: tag.end()], content, frame[tag.end() :]))


def well_formed(data: bytes, part: str) -> Element:
    try:
        return parse(data)
    except etree.XMLSyntaxError:
        raise damaged(f"its part {part} is not well-formed XML") from None


class SharedStrings:
    """The texts that a workbook's cells point to."""

    def __init__(self, package: Package, part: str | None) -> None:
        self.part = part
        self.texts: list[str] = []
        self.rich: dict[int, str] = {}  # the markup of those that have fonts of their own, by index
        if part is None:
            return
        self.bulk = Bulk(package, part, "sst")
        for piece, _ in self.bulk.pieces("si"):
            found = _STRING.findall(piece)
            if len(found) != piece.count("<si"):  # every later cell would get another's text
                raise damaged(f"its part {part} is not well-formed XML")
            if "<rPr" in piece:
                self.rich |= {n: rich for n, (_, rich) in enumerate(found, len(self.texts)) if "<rPr" in rich}
            self.texts += [
                shown(unescaped(plain or "".join(_RUN.findall(_PHONETIC.sub("", rich)))))
                for plain, rich in found
            ]


def string_in(holder: Element) -> str:
    """Returns the stored text of an inline string or a note, without its phonetic guide."""
    runs = [holder, *holder.iterchildren("{*}r")]
    return "".join(run.findtext("{*}t") or "" for run in runs)


def unescaped(markup: str) -> str:
    if "&" not in markup:
        return markup
    if "&#" in markup:
        return html.unescape(markup)
    markup = markup.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&apos;", "'")
    return markup.replace("&amp;", "&")


def shown(stored: str) -> str:
    """Returns text as Excel shows it: `_x000D_` stands for a character."""
    if "_x" in stored:
        units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), stored)
        stored = units.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return stored if stored.isprintable() else _UNSEEN.sub("", _LINE_END.sub("\n", stored))


def stored(text: str) -> str:
    return _LIKE_ESCAPE.sub("_x005F_", text)


def size(text: str | None) -> float | None:
    """Returns a row's height or a column's width. One that makes no sense is no reason to refuse a file."""
    try:
        value = abs(float(text or "nan"))
    except ValueError:
        return None
    return min(round(value, 4), _MAX_SIZE) if math.isfinite(value) else None


def area_named(name: str | None) -> Area:
    """Returns the cells that an attribute names, such as "B7" or "B7:C9"."""
    with suppress(ValueError):
        named = Area.named(name or "")
        if named.top >= 1 and named.bottom <= LAST_ROW and named.right <= LAST_COLUMN:
            return named
    raise no_such_cell(name or "")


def no_such_cell(name: str) -> Unreadable:
    return damaged(f"it names a cell that no sheet has, {name[:20]!r}")


def _as_text(data: bytes) -> bytes:
    return data.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")
