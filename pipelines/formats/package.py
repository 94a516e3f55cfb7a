"""A ZIP package that is read within bounds and saved by patching: untouched entries are copied compressed."""

import io
import struct
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar, cast

from isal import isal_zlib
from lxml import etree

from apostil.pipelines import limits
from apostil.pipelines.errors import PasswordProtected, TooLarge, damaged

Element = etree._Element
Derived = TypeVar("Derived")

_LOCAL = struct.Struct("<4s5H3L2H")
_CENTRAL = struct.Struct("<4s6H3L5H2L")
_END = struct.Struct("<4s4H2LH")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_MAX_ENTRIES = 0xFFFE  # of a ZIP file without the ZIP64 extension
_OPENING = 16_384  # bytes
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True, collect_ids=False)


def parse(data: bytes) -> Element:
    root = etree.fromstring(data, _PARSER)
    if (dtd := root.getroottree().docinfo.internalDTD) is not None and dtd.entities():
        raise damaged("its XML declares entities, which no office program writes")
    return root


def serialize(root: Element) -> bytes:
    return _DECLARATION + etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=False)


class Package:
    """A package as it was read; it never changes. Part names have no leading slash and match in any case."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error):
            raise damaged("its ZIP directory is missing, as when a file is cut short") from None
        self._comment = archive.comment
        self._order = archive.infolist()
        self._entries = {_key(entry.filename): entry for entry in self._order}
        self._trees: dict[str, Element] = {}
        self._looked_up: dict[object, object] = {}
        if len(self._order) > limits.PACKAGE_PARTS:
            raise TooLarge(f"The file has more than {limits.PACKAGE_PARTS:,} parts. Split it.")
        if sum(entry.file_size for entry in self._order) > limits.UNPACKED_BYTES:
            raise TooLarge(f"The file unpacks to more than {limits.UNPACKED_BYTES >> 30} GB. Split it.")
        if sum(entry.compress_size for entry in self._order) > len(data):
            raise damaged("its ZIP entries overlap")
        if any(entry.flag_bits & _ENCRYPTED for entry in self._order):
            raise PasswordProtected

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    @property
    def names(self) -> list[str]:
        return [entry.filename for entry in self._order]

    def read(self, name: str) -> bytes:
        entry = self._entry(name)
        data = self._inflate(entry, entry.file_size + 1)
        if len(data) != entry.file_size or isal_zlib.crc32(data) != entry.CRC:
            raise damaged(f"its part {name} fails its checksum")
        return data

    def xml(self, name: str) -> Element:
        """Returns the part's tree, which is parsed once. To change it, ask a working copy for it."""
        if _key(name) not in self._trees:
            try:
                self._trees[_key(name)] = parse(self.read(name))
            except etree.XMLSyntaxError as error:
                raise damaged(f"its part {name} is not well-formed XML, at line {error.lineno}") from None
        return self._trees[_key(name)]

    def look_up(self, find: Callable[["Package", str], Derived], name: str) -> Derived:
        """Returns `find(self, name)`, which is worked out once unless the package can change."""
        if (find, name) not in self._looked_up:
            self._looked_up[find, name] = find(self, name)
        return cast(Derived, self._looked_up[find, name])

    def root_name(self, name: str) -> str:
        """Returns the local name of a part's root, from its first bytes and without building a tree."""
        parser = etree.XMLPullParser(["start"], resolve_entities=False)
        opening = self._inflate(self._entry(name), _OPENING)[:_OPENING]
        with suppress(etree.XMLSyntaxError):
            for start in range(0, len(opening), 1024):
                parser.feed(opening[start : start + 1024])
                for _, root in parser.read_events():
                    return str(root.tag).rpartition("}")[2]
        return str(self.xml(name).tag).rpartition("}")[2]

    def working_copy(self) -> "WorkingCopy":
        """Returns the package as it was read, for one writer to change and save."""
        return WorkingCopy(self)

    def _entry(self, name: str) -> zipfile.ZipInfo:
        if _key(name) not in self._entries:
            raise damaged(f"its part {name} is missing")
        return self._entries[_key(name)]

    def _packed(self, entry: zipfile.ZipInfo) -> memoryview:
        magic, name_length, extra_length = b"", 0, 0
        if 0 <= entry.header_offset <= len(self.data) - _LOCAL.size:
            magic, *_, name_length, extra_length = _LOCAL.unpack_from(self.data, entry.header_offset)
        start = entry.header_offset + _LOCAL.size + name_length + extra_length
        if magic != b"PK\x03\x04" or start + entry.compress_size > len(self.data):
            raise damaged(f"its part {entry.filename} is not where its ZIP directory says")
        return memoryview(self.data)[start : start + entry.compress_size]

    def _inflate(self, entry: zipfile.ZipInfo, max_size: int) -> bytes:
        if entry.compress_type == zipfile.ZIP_STORED:
            return bytes(self._packed(entry))
        if entry.compress_type != zipfile.ZIP_DEFLATED:
            raise damaged(
                f"its part {entry.filename} is compressed in a way that office programs do not read"
            )
        try:
            return isal_zlib.decompressobj(wbits=-15).decompress(self._packed(entry), max_size)
        except isal_zlib.error:  # type: ignore[misc]
            raise damaged(f"its part {entry.filename} does not unpack") from None


class WorkingCopy(Package):
    """A package with one writer's changes. Its trees are its own, so the original stays as it was read."""

    def __init__(self, original: Package) -> None:
        self.data, self._comment = original.data, original._comment
        self.original, self._order, self._entries = original, original._order, dict(original._entries)
        self._counterparts: dict[str, dict[Element, Element]] = {}
        self._trees = {}
        self._changes: dict[str, tuple[str, bytes | Element]] = {}
        self._derived: dict[object, object] = {}
        self._numbers: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries or _key(name) in self._changes

    def read(self, name: str) -> bytes:
        if _key(name) not in self._changes:
            return super().read(name)
        content = self._changes[_key(name)][1]
        return content if isinstance(content, bytes) else serialize(content)

    def look_up(self, find: Callable[[Package, str], Derived], name: str) -> Derived:
        return find(self, name)

    def edit(self, name: str) -> Element:
        """Returns the part's tree, and saves whatever is then changed in it."""
        self.put(name, root := self.xml(name))
        return root

    def counterpart(self, name: str, element: Element) -> Element:
        """Returns this copy's element for one in the original's tree, and saves whatever is changed in it.

        A part's first use must come before any other change to it.
        """
        if (key := _key(name)) not in self._counterparts:
            pairs = zip(self.original.xml(name).iter(), self.edit(name).iter(), strict=True)
            self._counterparts[key] = dict(pairs)
        return self._counterparts[key][element]

    def remove(self, name: str) -> None:
        """Leaves a part out. Whatever refers to it is the caller's to remove."""
        for held in (self._entries, self._changes, self._trees):
            held.pop(_key(name), None)
        self._order = [entry for entry in self._order if _key(entry.filename) != _key(name)]

    def once(self, derive: Callable[["WorkingCopy"], Derived]) -> Derived:
        """Returns `derive(self)`, worked out on first use."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(Derived, self._derived[derive])

    def put(self, name: str, content: bytes | Element) -> None:
        """Adds or replaces a part. A tree is serialized on `save`, so it may still change."""
        self._changes[_key(name)] = name, content
        if isinstance(content, bytes):
            self._trees.pop(_key(name), None)
        else:
            self._trees[_key(name)] = content

    def unused_name(self, pattern: str) -> str:
        """Returns the first free name of a pattern such as "xl/comments{}.xml"."""
        number = self._numbers.get(pattern, 1)
        while pattern.format(number) in self:
            number += 1
        self._numbers[pattern] = number
        return pattern.format(number)

    def save(self) -> bytes:
        if not self._changes and self._order is self.original._order:
            return self.data
        now = time.gmtime()[:6]
        added = [
            zipfile.ZipInfo(name, now) for key, (name, _) in self._changes.items() if key not in self._entries
        ]
        if len(self._order) + len(added) > _MAX_ENTRIES:
            raise TooLarge(
                f"With its comments, the file would have more than {_MAX_ENTRIES:,} parts. Split it."
            )
        body: list[bytes | memoryview] = []
        directory: list[bytes] = []
        offset = 0
        for entry in self._order + added:
            key = _key(entry.filename)
            if key in self._changes and self._entries.get(key, entry) is entry:
                content = self.read(key)
                packed: bytes | memoryview = isal_zlib.compress(content, 1, wbits=-15)
                method, checksum, size = zipfile.ZIP_DEFLATED, isal_zlib.crc32(content), len(content)
            else:
                packed, method, checksum, size = (
                    self._packed(entry),
                    entry.compress_type,
                    entry.CRC,
                    entry.file_size,
                )
            is_new = key not in self._entries
            flags = _UTF8_NAME if is_new and not entry.filename.isascii() else entry.flag_bits & _UTF8_NAME
            name = entry.orig_filename.encode("utf-8" if flags or entry.orig_filename.isascii() else "cp437")
            fields = (20, flags, method, *_dos_time(entry), checksum, len(packed), size, len(name), 0)
            body += (_LOCAL.pack(b"PK\x03\x04", *fields), name, packed)
            made_by = entry.create_system << 8 | 20
            directory += (
                _CENTRAL.pack(b"PK\x01\x02", made_by, *fields, 0, 0, 0, entry.external_attr, offset),
                name,
            )
            offset += _LOCAL.size + len(name) + len(packed)
        count, length = len(directory) // 2, sum(map(len, directory))
        end = _END.pack(b"PK\x05\x06", 0, 0, count, count, length, offset, len(self._comment))
        return b"".join([*body, *directory, end, self._comment])


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()


def _dos_time(entry: zipfile.ZipInfo) -> tuple[int, int]:
    year, month, day, hour, minute, second = entry.date_time
    return hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day
