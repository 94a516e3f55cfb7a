"""An incremental update: objects and their index, appended to a file that stays as it is."""

import hashlib
import re
import struct
from io import BytesIO
from itertools import groupby
from typing import Any

from pypdf.generic import (
    ArrayObject,
    ByteStringObject,
    DecodedStreamObject,
    DictionaryObject,
    IndirectObject,
    PdfObject,
    TextStringObject,
)

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.pdf.objects import Objects, Stored, from_pypdf

Entry = tuple[int, int, int]  # as in a cross-reference stream
FREE_LIST: Entry = (0, 0, 65535)
_MAX_OBJECTS = 2**23 - 1  # what viewers take
_PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")


class Update:
    """Collects the objects that are to be appended to a file."""

    def __init__(self, objects: Objects) -> None:
        reader = objects.reader
        self._objects, self._encryption = objects, reader._encryption
        self._out = bytearray(b"\n")
        self._entries: dict[int, Entry] = {}
        self._packed: dict[int, bytes] = {}
        highest = max(max(numbers, default=0) for numbers in (reader.xref_objStm, *reader.xref.values()))
        self._size: int = max(highest + 1, objects.integer(reader.trailer, "/Size") or 0)
        # What the standards set limits to:
        self.longest_string = self.longest_array = 0
        self.has_private_characters = False

    def reserve(self) -> int:
        """Returns an object number that is not in use."""
        if self._size >= _MAX_OBJECTS:
            raise damaged("no object number is left")
        self._size += 1
        return self._size - 1

    def put(self, number: int, body: bytes, generation: int = 0) -> None:
        self._entries[number] = (1, len(self._objects.data) + len(self._out), generation)
        self._out += b"%d %d obj\n%b\nendobj\n" % (number, generation, body)

    def add_stream(self, entries: bytes, content: bytes) -> int:
        number = self.reserve()
        self.put(number, stream_syntax(entries, self._encrypted_content(content, number)))
        return number

    def replace_metadata(self, reference: IndirectObject, xmp: bytes) -> None:
        if self._encryption and self._encryption.encrypt_metadata:
            xmp = self._encrypted_content(xmp, reference.idnum, reference.generation)
        self.put(reference.idnum, stream_syntax(b"/Type/Metadata/Subtype/XML", xmp), reference.generation)

    def _encrypted_content(self, content: bytes, number: int, generation: int = 0) -> bytes:
        if not self._encryption:
            return content
        plain = DecodedStreamObject()
        plain.set_data(content)
        return bytes(self._encrypted(plain, number, generation)._data)

    def string(self, text: str, holder: int) -> bytes:
        """Returns the syntax of a text string in the object with this number."""
        plain = text.isascii() and text.isprintable()
        data = text.encode() if plain else f"\ufeff{text}".encode("utf-16-be", errors="replace")
        self.longest_string = max(self.longest_string, len(data))
        self.has_private_characters |= not plain and bool(_PRIVATE_USE.search(text))
        if self._encryption:
            data = self._encrypted(ByteStringObject(data), holder)
        return b"<%b>" % data.hex().encode()

    def amend(self, reference: IndirectObject, values: dict[str, bytes]) -> None:
        """Stores a dictionary again, byte for byte but for the syntax of these values."""
        self._store(reference, self._objects.entries_of(reference), values)

    def set_annotations(
        self, page: IndirectObject, kept: list[bytes] | None, numbers: list[int], *, tagged: bool
    ) -> None:
        """Stores the page again with new annotations after those `kept`, by default all that it had.

        A tagged page takes its tab order from the structure. The array always becomes the page's own, since
        other pages may share one that is stored apart.
        """
        entries = self._objects.entries_of(page)
        earlier, count = b" ".join(kept or ()), len(kept or ())
        if kept is None and "/Annots" in entries:
            earlier, count = self._earlier_annotations(entries["/Annots"][1])
        self.longest_array = max(self.longest_array, count + len(numbers))
        values = {"/Annots": b"[%b]" % b" ".join([earlier, *(b"%d 0 R" % n for n in numbers)])}
        self._store(page, entries, values | ({"/Tabs": b"/S"} if tagged else {}))

    def _store(
        self, reference: IndirectObject, entries: dict[str, tuple[bytes, Stored]], values: dict[str, bytes]
    ) -> None:
        kept = [entry for key, (entry, _) in entries.items() if key not in values]
        body = b"<<%b>>" % b"\n".join(
            [*kept, *(b"%b %b" % (key.encode(), value) for key, value in values.items())]
        )
        # The strings of a packed object are not encrypted one by one, so it must stay packed.
        if self._encryption and reference.idnum in self._objects.reader.xref_objStm:
            self._packed[reference.idnum] = body
        else:
            self.put(reference.idnum, body, reference.generation)

    def _earlier_annotations(self, stored: Stored) -> tuple[bytes, int]:
        """Returns the items of the page's /Annots, as they must stand in the page itself, and how many."""
        array = self._objects.parsed(stored)[0]
        if isinstance(array, IndirectObject) and self._objects.stored(array):
            if self._encryption:  # strings in the array are encrypted for its own number
                items = found if isinstance(found := from_pypdf(array.get_object), ArrayObject) else []
                return b" ".join(map(self.by_reference, items)), len(items)
            array = self._objects.parsed(self._objects.followed(stored))[0]
        if not isinstance(array, ArrayObject):
            return b"", 0
        if any(isinstance(item, DictionaryObject) for item in array):
            return self._objects.items(stored), len(array)
        return b" ".join(pointer(item) for item in array if isinstance(item, IndirectObject)), len(array)

    def by_reference(self, item: PdfObject) -> bytes:
        """Returns the syntax of an array's item. A dictionary is stored apart, and referred to."""
        if not isinstance(item, DictionaryObject):
            return _syntax(item)
        number = self.reserve()
        self.put(number, _syntax(self._encrypted(item, number)))
        return b"%d 0 R" % number

    def _encrypted(self, value: PdfObject, number: int, generation: int = 0) -> Any:
        return (
            from_pypdf(self._encryption.encrypt_object, value, number, generation)
            if self._encryption
            else value
        )

    def finish(self) -> bytes:
        """Returns what is to be appended. A file whose index is damaged gets a whole new one."""
        self._pack()
        objects, previous = self._objects, self._objects.index
        entries = {0: FREE_LIST} | (objects.locations() if previous is None else {}) | self._entries
        if not all(
            0 <= n < _MAX_OBJECTS and 0 <= a < 2**32 and 0 <= b < 2**16 for n, (_, a, b) in entries.items()
        ):
            raise damaged("its index names objects that cannot be")
        start = len(objects.data) + len(self._out)
        had_table = previous is None or objects.data[previous : previous + 40].lstrip().startswith(b"xref")
        if had_table and all(kind != 2 for kind, _, _ in entries.values()):
            self._out += b"xref\n%btrailer\n<<%b>>\n" % (
                index_table(entries),
                self._trailer(),
            )
        else:
            number = self.reserve()
            entries = entries | {number: (1, start, 0)}
            ranges = b" ".join(b"%d %d" % (run[0], len(run)) for run in _runs(entries))
            rows = b"".join(struct.pack(">BII", *entries[number]) for number in sorted(entries))
            self.put(
                number, stream_syntax(b"/Type/XRef/W[1 4 4]/Index[%b]%b" % (ranges, self._trailer()), rows)
            )
        return bytes(self._out + b"startxref\n%d\n%%%%EOF\n" % start)

    def _pack(self) -> None:
        if not self._packed:
            return
        header, bodies = bytearray(), bytearray()
        for number, body in self._packed.items():
            header += b"%d %d " % (number, len(bodies))
            bodies += body + b"\n"
        entries = b"/Type/ObjStm/N %d/First %d" % (len(self._packed), len(header))
        holder = self.add_stream(entries, bytes(header + bodies))
        self._entries |= {number: (2, holder, position) for position, number in enumerate(self._packed)}

    def _trailer(self) -> bytes:
        trailer, previous = self._objects.reader.trailer, self._objects.index
        entries = [b"/Size %d" % self._size, b"" if previous is None else b"/Prev %d" % previous]
        for key in ("/Root", "/Info", "/Encrypt"):
            if key in trailer:
                entries.append(b"%b %b" % (key.encode(), _syntax(_verbatim(trailer.raw_get(key)))))
        # The first identifier is the document's, and keys its encryption. The second is this version's.
        if identifiers := self._objects.array(trailer, "/ID"):
            first = _syntax(_verbatim(self._objects.resolve(identifiers[0]) or ByteStringObject(b"")))
            entries.append(b"/ID[%b<%b>]" % (first, hashlib.sha256(self._out).hexdigest()[:32].encode()))
        return b"".join(entries)


def pointer(reference: IndirectObject) -> bytes:
    return b"%d %d R" % (reference.idnum, reference.generation)


def stream_syntax(entries: bytes, content: bytes) -> bytes:
    return b"<<%b/Length %d>>\nstream\n%b\nendstream" % (entries, len(content), content)


def _runs(entries: dict[int, Entry]) -> list[list[int]]:
    """Returns the object numbers, in runs without gaps."""
    return [[n for _, n in run] for _, run in groupby(enumerate(sorted(entries)), lambda n: n[1] - n[0])]


def index_table(entries: dict[int, Entry]) -> bytes:
    rows = []
    for run in _runs(entries):
        rows.append(b"%d %d\n" % (run[0], len(run)))
        rows += (b"%010d %05d %c \n" % (*entries[n][1:], b"fn"[entries[n][0]]) for n in run)
    return b"".join(rows)


def _verbatim(value: Any) -> Any:
    """Returns the value with its strings as the bytes that were read: pypdf may spell them otherwise."""
    if isinstance(value, TextStringObject):
        return ByteStringObject(from_pypdf(value.get_original_bytes))
    if isinstance(value, DictionaryObject):
        return DictionaryObject({key: _verbatim(value.raw_get(key)) for key in value})
    return value


def _syntax(value: PdfObject) -> bytes:
    out = BytesIO()
    from_pypdf(value.write_to_stream, out)
    return out.getvalue()
