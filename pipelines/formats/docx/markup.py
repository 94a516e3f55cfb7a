"""WordprocessingML as bytes.

Building a tree of a long document and writing it out costs several times as much as all the rest of a job.
So a part is checked by libxml2, brought into one spelling if it has another, and then searched and spliced.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from html import unescape
from typing import NamedTuple

from docx.oxml.ns import nsmap
from lxml import etree

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.package import Element, Package, serialize

TAG_REST = rb"""(?=[\s/>])(?:[^>"']++|"[^"]*+"|'[^']*+')*+>"""  # a tag from the end of its name
CHARACTER = re.compile(rb"&[^;]+;|\r\n|[^\x80-\xbf][\x80-\xbf]*")  # one character of an element's text
ON, OFF = {"1", "true", "on"}, {"0", "false", "off"}

_STRICT = "http://purl.oclc.org/ooxml"
_PREFIXES = {
    **{nsmap[prefix]: prefix for prefix in ("w", "m", "wp", "dgm", "r")},
    f"{_STRICT}/wordprocessingml/main": "w",
    f"{_STRICT}/officeDocument/math": "m",
    f"{_STRICT}/drawingml/wordprocessingDrawing": "wp",
    f"{_STRICT}/drawingml/diagram": "dgm",
    f"{_STRICT}/officeDocument/relationships": "r",
    "http://schemas.openxmlformats.org/markup-compatibility/2006": "mc",
    "http://schemas.microsoft.com/office/word/2006/wordml": "wne",
    "urn:schemas-microsoft-com:vml": "v",
}
_UTF8 = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml(?:[^>]*utf-8|(?![^>]*encoding))|\s*<\w[^\0])", re.IGNORECASE)
_NAMESPACE = re.compile(rb"""xmlns:?([\w.-]*)\s*=\s*["']([^"']*)""")
_ANY_TAG = re.compile(rb"<([\w:.\x80-\xff-]+)" + TAG_REST)
_EITHER_TAG = re.compile(rb"<(/?)([\w:.\x80-\xff-]+)" + TAG_REST)
_REFERENCE = re.compile(r"&(?:#x0*([0-9A-Fa-f]{1,8})|#0*([0-9]{1,8})|\w+);")
_SURROGATES = range(0xD800, 0xE000)
_CONTROL = re.compile("\r\n|[\n\r\x7f-\x9f]")
_LINE_FEED, _RETURN, _DELETE, _LATIN_1 = b"\n\r\x7f\xc2"  # the bytes that a `_CONTROL` can begin with


class Extent(NamedTuple):
    """Where an element lies. Its content is `data[inner:close]`."""

    start: int
    inner: int
    close: int
    end: int


class _Nothing:
    """A parser target that builds nothing, so libxml2 runs without the interpreter's lock."""

    def close(self) -> None:
        pass


def load(package: Package, name: str) -> bytes:
    """Returns the part as UTF-8, with Word's own prefixes and nothing but tags and text, unchecked."""
    data = package.read(name)
    return data if _is_regular(data) else _respelled(package.xml(name))


def check(name: str, data: bytes) -> None:
    """Refuses a part that is not well-formed."""
    parser = etree.XMLParser(target=_Nothing(), resolve_entities=False, huge_tree=True)  # type: ignore[call-overload]
    try:
        etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise damaged(f"its part {name} is not well-formed XML, at line {error.lineno}") from None


def _is_regular(data: bytes) -> bool:
    if not _UTF8.match(data) or _opens_tag(data, b"!", 1) or _opens_tag(data, b"?", data.find(b"<") + 2):
        return False
    for prefix, uri in set(_NAMESPACE.findall(data)):
        usual = _PREFIXES.get(uri.decode(errors="replace"), "").encode() or prefix
        # Word 2007 declares "mc" under another prefix, and does not use it.
        if usual != prefix and (usual != b"mc" or not prefix or b"<%b:" % prefix in data):
            return False
    return True


def _opens_tag(data: bytes, sign: bytes, position: int) -> bool:
    """Returns whether any "<" is followed by the sign. Looking for the rarer of the two is faster."""
    while position := data.find(sign, position) + 1:
        if data[position - 2] == ord("<"):
            return True
    return False


def _respelled(root: Element) -> bytes:
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    declared = dict.fromkeys(pair for element in root.iter() for pair in element.nsmap.items())
    prefixes = {_PREFIXES[uri]: uri for _, uri in declared if uri in _PREFIXES}
    for prefix, uri in declared:
        if prefix and uri not in _PREFIXES:  # mc:Ignorable names namespaces by their prefixes
            prefixes.setdefault(prefix, uri)
    respelled = etree.Element(root.tag, root.attrib, prefixes)
    _copy_children(root, respelled)
    return serialize(respelled)


def _copy_children(source: Element, target: Element) -> None:
    """Copies an element's descendants. Moving them instead would take lxml quadratic time."""
    for child in source:
        copy = etree.SubElement(target, child.tag, child.attrib)
        copy.text, copy.tail = child.text, child.tail
        _copy_children(child, copy)


@cache
def opening(name: bytes) -> re.Pattern[bytes]:
    return re.compile(b"<" + name + TAG_REST)


@cache
def _closing(name: bytes) -> re.Pattern[bytes]:
    return re.compile(b"</" + name + rb"\s*>")


@cache
def _attribute(name: bytes) -> re.Pattern[bytes]:
    return re.compile(name + rb"""\s*=\s*(["'])(.*?)\1""", re.DOTALL)


def closing(data: bytes, name: bytes, position: int) -> tuple[int, int]:
    """Returns the end tag of the innermost element of this name that is open at `position`."""
    depth = 1
    for tag in _closing(name).finditer(data, position):
        for nested in opening(name).findall(data, position, tag.start()):
            depth += not nested.endswith(b"/>")
        position, depth = tag.end(), depth - 1
        if not depth:
            return tag.span()
    raise damaged(f"it has content that belongs in a {name.decode()} element outside of one")


def extent(data: bytes, start: int) -> Extent:
    """Returns where the first element lies that starts at or after `start`."""
    tag = _ANY_TAG.search(data, start)
    if tag is None:
        raise damaged("its XML has a tag that does not end")
    inner = tag.end()
    close, end = (inner, inner) if tag[0].endswith(b"/>") else closing(data, tag[1], inner)
    return Extent(tag.start(), inner, close, end)


def root_tag(data: bytes) -> re.Match[bytes]:
    """Returns the start tag of a part's root."""
    if not (tag := _ANY_TAG.search(data)):
        raise damaged("one of its parts is empty")
    return tag


def name_end(data: bytes, start: int) -> int:
    """Returns where the name of the tag ends that starts at `start`."""
    tag = _ANY_TAG.match(data, start)
    return tag.end(1) if tag else start


def parent_end(data: bytes, position: int) -> tuple[bytes, int, int]:
    """Returns the name of the innermost element that is open at `position`, and where its end tag lies."""
    open_elements = 0
    for tag in _EITHER_TAG.finditer(data, position):
        if tag[1] and not open_elements:
            return tag[2], tag.start(), tag.end()
        open_elements += -1 if tag[1] else not tag[0].endswith(b"/>")
    return b"", len(data), len(data)


def depth(data: bytes, start: int, end: int) -> int:
    """Returns how many more elements start than end in this stretch."""
    opened = sum(not tag[0].endswith(b"/>") for tag in _ANY_TAG.finditer(data, start, end))
    return opened - data.count(b"</", start, end)


def extents(data: bytes, name: bytes) -> Iterator[Extent]:
    position = 0
    while tag := opening(name).search(data, position):
        found = extent(data, tag.start())
        yield found
        position = found.end


def by_id(data: bytes, name: bytes) -> dict[str, Extent]:
    """Returns the elements of this name by their `w:id`."""
    return {attribute(data[found.start : found.inner], b"w:id"): found for found in extents(data, name)}


def elements(data: bytes, name: bytes) -> Iterator[bytes]:
    return (data[found.start : found.end] for found in extents(data, name))


def element(data: bytes, name: bytes) -> bytes:
    """Returns the first element of this name, or nothing."""
    return next(elements(data, name), b"")


def attribute(tag: bytes, name: bytes) -> str:
    """Returns the value of the first attribute of this name, or nothing."""
    found = _attribute(name).search(tag)
    return text(found[2]) if found else ""


def date(tag: bytes) -> str:
    """Returns the date of a comment or revision. Word's `w:date` is local time despite its "Z"."""
    return attribute(tag, b":dateUtc") or attribute(tag, b"w:date").removesuffix("Z")


def value(data: bytes, name: bytes) -> str | None:
    """Returns the `w:val` of the first element of this name; None without such an element."""
    tag = opening(name).search(data)
    return attribute(tag[0], b"w:val") if tag else None


def number(data: bytes, name: bytes) -> int | None:
    return count(value(data, name) or "")


def count(digits: str) -> int | None:
    digits = digits.strip()
    return int(digits) if digits.isdecimal() and len(digits) < 11 else None


def switch(data: bytes, name: bytes) -> bool | None:
    state = value(data, name)
    return None if state is None else state not in OFF


def text(raw: bytes) -> str:
    """Returns XML text decoded, with one character for each `CHARACTER`. Word shows a line end as a space."""
    try:
        decoded = raw.decode()
    except UnicodeDecodeError:  # only parts that are read whole have been checked
        raise damaged("its XML has bytes that are not text") from None
    if _LINE_FEED in raw or _RETURN in raw or _DELETE in raw or _LATIN_1 in raw:
        decoded = _CONTROL.sub(" ", decoded)
    return _REFERENCE.sub(_referenced, decoded) if "&" in decoded else decoded


def _referenced(reference: re.Match[str]) -> str:
    if reference.lastindex is None:
        return unescape(reference[0])
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    if code > sys.maxunicode or code in _SURROGATES:
        raise damaged("its XML refers to a character that does not exist")
    return _CONTROL.sub(" ", chr(code))
