"""Takes the metadata out of a picture, such as who took it and where. Its pixels are not touched."""

import io
import re
import struct
import warnings
from collections.abc import Iterator

from lxml import etree
from PIL import Image

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats.package import parse, serialize

_JPEG, _PNG = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
_ORIENTATION = 0x112
_SCAN, _END = 0xDA, 0xD9
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd8\x01]")
_FOR_COLOUR = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}  # by marker
_FOR_DRAWING = {b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP", b"sBIT", b"bKGD", b"pHYs"}
_FOR_ANIMATION = {b"acTL", b"fcTL", b"fdAT", b"msOG"}
_PERSONAL_TAGS = {0x10D, 0x10E, 0x10F, 0x110, 0x13B, 0x13C, 0x2BC, 0x8298, 0x83BB, 0x8769, 0x8825}
_SVG_PATHS = re.compile(r"\{.*\}(?:docname|docbase|export-filename|absref)")


def without_metadata(data: bytes) -> bytes:
    """Returns a JPEG, PNG or SVG picture without its metadata; any other data, or a damaged one, as it is."""
    if data.startswith(_JPEG):
        return _jpeg(data)
    if data.startswith(_PNG):
        return _png(data)
    return _svg(data) if b"<svg" in data[:2048] and data.lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"<" else data


def keeps_metadata(data: bytes) -> bool:
    """Returns whether a TIFF, WebP or GIF picture has metadata, which `without_metadata` leaves."""
    if not data.startswith((b"II*\0", b"MM\0*", b"RIFF", b"GIF8")):
        return False
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
            said = image.info.get("comment") or image.info.get("xmp")
            return bool(said or _PERSONAL_TAGS.intersection(image.getexif()))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False


def _jpeg(data: bytes) -> bytes:
    kept = [data[:2]]
    for marker, segment in _segments(data):
        if marker == _END:  # cameras put further pictures after it
            return b"".join([*kept, segment])
        if marker == 0xE1 and segment[4:10] == b"Exif\0\0":
            kept.append(_only_orientation(segment[4:]))
        elif not (0xE0 <= marker <= 0xEF or marker == 0xFE) or segment[4:].startswith(
            _FOR_COLOUR.get(marker, b"\xff" * 9)
        ):
            kept.append(segment)
    return b"".join(kept) if any(segment[1:2] == bytes([_SCAN]) for segment in kept) else data


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields each marker with its segment. That of a scan has the scan's data too."""
    at = 2
    while found := _MARKER.search(data, at):
        start, marker = found.start(), found[0][1]
        at = start + 2 + (0 if marker == _END else int.from_bytes(data[start + 2 : start + 4]))
        if marker == _SCAN:
            at = following.start() if (following := _MARKER.search(data, at)) else len(data)
        yield marker, data[start:at]


def _only_orientation(exif: bytes) -> bytes:
    """Returns a segment that turns the picture as this one does; nothing if it does not."""
    tags = Image.Exif()
    try:
        with warnings.catch_warnings(action="ignore"):
            tags.load(exif)
            turn = tags.get(_ORIENTATION)
    except (OSError, ValueError, SyntaxError, struct.error):
        return b""
    if turn not in range(2, 9):
        return b""
    tags = Image.Exif()
    tags[_ORIENTATION] = turn
    return b"\xff\xe1%b%b" % ((len(body := tags.tobytes()) + 2).to_bytes(2), body)


def _png(data: bytes) -> bytes:
    kept, at = [_PNG], len(_PNG)
    while at + 12 <= len(data):
        end, kind = at + 12 + int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        if kind[:1].isupper() or kind in _FOR_DRAWING or kind in _FOR_ANIMATION:
            kept.append(data[at:end])
        if kind == b"IEND":
            return b"".join(kept)
        at = end
    return data


def _svg(data: bytes) -> bytes:
    try:
        root = parse(data)
    except (etree.XMLSyntaxError, Unreadable):
        return data
    paths = {
        str(name) for element in root.iter("*") for name in element.attrib if _SVG_PATHS.match(str(name))
    }
    if not (paths or b"<!--" in data or next(root.iter("{*}metadata"), None) is not None):
        return data
    etree.strip_attributes(root, *paths)
    etree.strip_elements(root.getroottree(), "{*}metadata", etree.Comment, with_tail=False)
    return serialize(root)
