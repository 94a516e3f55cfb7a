"""The objects of a PDF as they are stored. Only those that are asked for are parsed.

Any value may be of any type in a damaged file. What cannot be made sense of raises `Unreadable`.
"""

import logging
import re
from collections.abc import Callable
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple, TypeVar

from pypdf import PdfReader
from pypdf.errors import PdfReadError
from pypdf.generic import ArrayObject, DictionaryObject, IndirectObject, NameObject, StreamObject, read_object

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.pdf.pdfium.document import Pdf

Result = TypeVar("Result")
_MAX_REFERENCES = 8  # that lead to one value
_SPACE = rb"(?:[\s\0]|%[^\r\n]*+)*+"
_GAP = re.compile(_SPACE)
_HEADER = re.compile(_SPACE + rb"(\d{1,18})\s+\d+\s*obj" + _SPACE)
_START_XREF = re.compile(rb"startxref\s+(\d{1,18})")
_NO_INDEX = b"\nstartxref\n0\n%%EOF\n"  # makes pypdf search the file for its objects

# pypdf logs each oddity of each file, which tells whoever runs the server nothing.
logging.getLogger("pypdf").setLevel(logging.ERROR)


def from_pypdf(function: Callable[..., Result], *arguments: object) -> Result:
    """Calls a function of pypdf, which reports a damaged file by an error of any kind."""
    try:
        return function(*arguments)
    except MemoryError:
        raise
    except Exception as error:
        raise damaged("its structure cannot be followed") from error


class Stored(NamedTuple):
    """Where an object's syntax starts: in the file, or in an unpacked object stream."""

    data: bytes
    start: int
    packed: bool


class Objects:
    """A file's objects, found through its cross-reference index."""

    def __init__(self, pdf: Pdf) -> None:
        self.data, self.page_count = pdf.data[pdf.header :], pdf.page_count
        # Where the last cross-reference section starts; None if that is of no use.
        self.index = None if pdf.repaired else _last_index(self.data)
        ending = _NO_INDEX if self.index is None else b"\nstartxref\n%d\n%%%%EOF\n" % self.index
        self.reader = from_pypdf(_reader, self.data + ending, self.index is not None)
        self._streams: dict[int, dict[int, Stored]] = {}
        if self.index is None:
            self._prefer_later_copies()

    def stored(self, reference: IndirectObject) -> Stored | None:
        number, reader = reference.idnum, self.reader
        if number in reader.xref_objStm:
            return self._unpacked(reader.xref_objStm[number][0]).get(number)
        offset = reader.xref.get(reference.generation, {}).get(number)
        header = (
            _HEADER.match(self.data, offset) if offset is not None and 0 <= offset < len(self.data) else None
        )
        return Stored(self.data, header.end(), False) if header and int(header[1]) == number else None

    def parsed(self, stored: Stored) -> tuple[Any, int]:
        """Returns the value, with its strings still encrypted, and where it ends."""
        stream = BytesIO(stored.data)
        stream.seek(stored.start)
        return from_pypdf(read_object, stream, self.reader), stream.tell()

    def get(self, holder: Any, key: str) -> Any:
        """Returns a dictionary's entry, or None. Unlike pypdf, this parses no whole object stream."""
        return (
            self.resolve(holder.raw_get(key))
            if isinstance(holder, DictionaryObject) and key in holder
            else None
        )

    def array(self, holder: Any, key: str) -> list[Any]:
        """Returns the items of a dictionary's entry, or none if it is no array."""
        return value if isinstance(value := self.get(holder, key), ArrayObject) else []

    def integer(self, holder: Any, key: str) -> int | None:
        return int(value) if isinstance(value := self.get(holder, key), int) else None

    def reference(self, holder: Any, key: str) -> IndirectObject | None:
        value = holder.raw_get(key) if isinstance(holder, DictionaryObject) and key in holder else None
        return value if isinstance(value, IndirectObject) else None

    def content(self, reference: IndirectObject) -> bytes:
        """Returns a stream's data, decrypted and unpacked."""
        if not isinstance(stream := from_pypdf(self.reader.get_object, reference), StreamObject):
            raise damaged("one of its streams is missing")
        return from_pypdf(stream.get_data)

    def resolve(self, value: Any) -> Any:
        if not isinstance(value, IndirectObject):
            return value
        stored = self.stored(value)
        return stored and self.parsed(stored)[0]

    def followed(self, stored: Stored) -> Stored:
        """Returns where a value is stored, if this is only a reference to it."""
        for _ in range(_MAX_REFERENCES):
            if not stored.data[stored.start : stored.start + 1].isdigit():
                break
            value = self.parsed(stored)[0]
            if not (isinstance(value, IndirectObject) and (apart := self.stored(value))):
                break
            stored = apart
        return stored

    def entries_of(self, reference: IndirectObject) -> dict[str, tuple[bytes, Stored]]:
        if (stored := self.stored(reference)) is None:
            raise damaged("an object is not where the file's index says")
        return self.entries(stored)

    def entries(self, dictionary: Stored) -> dict[str, tuple[bytes, Stored]]:
        """Returns for each key the entry's own bytes and where its value starts."""
        data, at = dictionary.data, dictionary.start + len(b"<<")
        found: dict[str, tuple[bytes, Stored]] = {}
        while not data.startswith(b">>", at := _skip(data, at)):
            key, middle = self.parsed(dictionary._replace(start=at))
            if not (isinstance(key, NameObject) and data.startswith(b"<<", dictionary.start)):
                raise damaged("one of its dictionaries is broken")
            value = dictionary._replace(start=_skip(data, middle))
            end = self.parsed(value)[1]
            found[key], at = (data[at:end], value), end
        return found

    def items(self, stored: Stored) -> bytes:
        """Returns the syntax of an array's items, or of a value that stands in an array's place."""
        if (array := self.followed(stored)).data.startswith(b"[", array.start):
            return array.data[array.start + 1 : self.parsed(array)[1] - 1]
        return stored.data[stored.start : self.parsed(stored)[1]]

    @cached_property
    def catalog(self) -> Any:
        return self.get(self.reader.trailer, "/Root")

    def page(self, number: int) -> IndirectObject:
        """Returns the reference to the page with this number, from 0."""
        if number >= len(self._pages) or self.get(self.resolve(self._pages[number]), "/Kids") is not None:
            self._pages = self._leaves(trusting=False)
        if number >= len(self._pages) or not isinstance(reference := self._pages[number], IndirectObject):
            raise damaged("its tree of pages is broken")
        return reference

    @cached_property
    def _pages(self) -> list[Any]:
        pages = self._leaves(trusting=True)
        return pages if len(pages) == self.page_count else self._leaves(trusting=False)

    def _leaves(self, *, trusting: bool) -> list[Any]:
        """Returns the pages. `trusting` assumes that a node with as many pages as children has no others."""
        pages, pending, seen = [], [self.reference(self.catalog, "/Pages")], set()
        while pending:
            node = self.resolve(reference := pending.pop())
            if not isinstance(kids := self.get(node, "/Kids"), ArrayObject):
                pages.append(reference)
            elif trusting and self.get(node, "/Count") == len(kids):
                pages += kids
            elif (identity := repr(reference)) not in seen:
                seen.add(identity)
                pending += reversed(kids)
            else:
                raise damaged("its tree of pages has a loop")
        return pages

    def _unpacked(self, number: int) -> dict[int, Stored]:
        if number not in self._streams:
            data, first, header = from_pypdf(_object_stream, self.reader, number)
            members = zip(header[::2], header[1::2], strict=False)
            self._streams[number] = {n: Stored(data, _skip(data, first + at), True) for n, at in members}
        return self._streams[number]

    def _prefer_later_copies(self) -> None:
        """Forgets the packed objects that a later update stored again: after a search, pypdf prefers them."""
        offsets, packed = self.reader.xref.get(0, {}), self.reader.xref_objStm
        for number in offsets.keys() & packed.keys():
            if offsets[number] > offsets.get(packed[number][0], 0):
                del packed[number]

    def locations(self) -> dict[int, tuple[int, int, int]]:
        """Returns each object's index entry: (1, offset, generation) or (2, object stream, position)."""
        by_offset = sorted((at, n, g) for g, offsets in self.reader.xref.items() for n, at in offsets.items())
        found = {n: (1, _skip(self.data, at), generation) for at, n, generation in by_offset if n}
        for holder in {holder for holder, _ in self.reader.xref_objStm.values()}:
            for position, number in enumerate(self._unpacked(holder)):
                if self.reader.xref_objStm.get(number, (None,))[0] == holder:
                    found[number] = (2, holder, position)
        return found


def _object_stream(reader: PdfReader, number: int) -> tuple[bytes, int, list[int]]:
    """Returns its data, where its first object starts, and the number and offset of each."""
    stream: Any = reader.get_object(number)
    data, first = stream.get_data(), int(stream["/First"])
    return data, first, [int(item) for item in data[:first].split()[: 2 * stream["/N"]]]


def _last_index(data: bytes) -> int | None:
    end = _START_XREF.match(data, data.rfind(b"startxref"))
    # Objects after it belong to an update that was cut short, which a new update must not bury.
    return int(end[1]) if end and data.find(b"endobj", end.end()) < 0 else None


class _Reader(PdfReader):
    def cache_indirect_object(self, generation: int, idnum: int, obj: Any) -> Any:
        """Caches all but cross-reference streams, at whose repeated number pypdf would stop reading."""
        is_index = isinstance(obj, StreamObject) and dict.get(obj, "/Type") == "/XRef"
        return obj if is_index else super().cache_indirect_object(generation, idnum, obj)


def _reader(data: bytes, sound: bool) -> PdfReader:
    """Opens the file: strictly if it is sound, which is faster since it does not visit every object."""
    try:
        reader = _Reader(BytesIO(data), strict=sound)
    except PdfReadError:
        return _Reader(BytesIO(data))
    reader.strict = False
    return reader


def _skip(data: bytes, at: int) -> int:
    """Returns the offset past any white space and comments."""
    gap = _GAP.match(data, min(max(at, 0), len(data)))
    return gap.end() if gap else at
