"""The bulk of a workbook, its rows and shared strings, is read as text: a tree of it would cost too much."""

import html
import re
from collections.abc import Iterator

from lxml import etree

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.package import Element, Package, parse, serialize

_PIECE = 1 << 21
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
            data = serialize(parse(data))
        if b"!" in data or data.find(b"?", 100) > 0:
            data = _ASIDE.sub(lambda match: _as_text(match[1] or b""), data)
        self._data, self._opening = data, re.compile(rb"<([\w.-]+:|)%b\b[^<>]*>" % element.encode())
        self._start = self._end = len(data)
        self._prefix = ""
        if (tag := self._opening.search(data)) and not tag[0].endswith(b"/>"):
            self._prefix, self._start = tag[1].decode(), tag.end()
            self._end = max(data.rfind(f"</{self._prefix}{element}".encode()), self._start)
        self.frame = well_formed(data[: self._start] + data[self._end :], part)

    def pieces(self, child: str) -> Iterator[tuple[str, float]]:
        """The content in pieces of whole children, without their prefix, each with the fraction done."""
        start, closing = self._start, f"</{self._prefix}{child}>".encode()
        while start < self._end:
            cut = self._data.find(closing, start + _PIECE, self._end)
            end = self._end if cut < 0 else cut + len(closing)
            piece = self._data[start:end].decode()
            if self._prefix:
                piece = piece.replace(f"<{self._prefix}", "<").replace(f"</{self._prefix}", "</")
            yield piece, end / self._end
            start = end

    def joined(self) -> bytes:
        """The part again, with whatever has changed in `frame`."""
        frame = serialize(self.frame)
        if self._start == self._end or not (tag := self._opening.search(frame)):
            return frame
        content = memoryview(self._data)[self._start : self._end]
        if tag[0].endswith(b"/>"):
            closing = self._data[self._end : self._data.index(b">", self._end) + 1]
            return b"".join((frame[: tag.end() - 2], b">", content, closing, frame[tag.end() :]))
        return b"".join((frame[: tag.end()], content, frame[tag.end() :]))


def well_formed(data: bytes, part: str) -> Element:
    try:
        return parse(data)
    except etree.XMLSyntaxError:
        raise damaged(f"its part {part} is not well-formed XML") from None


def shared_strings(package: Package, part: str) -> list[str]:
    strings: list[str] = []
    for piece, _ in Bulk(package, part, "sst").pieces("si"):
        found = _STRING.findall(piece)
        if len(found) != piece.count("<si"):  # every later cell would get another's text
            raise damaged(f"its part {part} is not well-formed XML")
        strings += [
            shown(unescaped(plain or "".join(_RUN.findall(_PHONETIC.sub("", rich))))) for plain, rich in found
        ]
    return strings


def string_in(holder: Element) -> str:
    """The stored text of an inline string or a note, without its phonetic guide."""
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
    """Text as Excel shows it: `_x000D_` stands for a character."""
    if "_x" in stored:
        units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), stored)
        stored = units.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return stored if stored.isprintable() else _UNSEEN.sub("", _LINE_END.sub("\n", stored))


def stored(text: str) -> str:
    return _LIKE_ESCAPE.sub("_x005F_", text)


def is_true(flag: str | None) -> bool:
    return flag in {"1", "true"}


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def add_child(parent: Element, name: str, **attributes: str) -> Element:
    """In its parent's namespace, which is another in a strict file."""
    return etree.SubElement(parent, str(parent.tag).removesuffix(local_name(parent)) + name, attributes)


def relationship_id(element: Element) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def _as_text(data: bytes) -> bytes:
    return data.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")
