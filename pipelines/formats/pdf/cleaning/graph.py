"""All the objects that a PDF's catalog leads to, which can be changed and then written as a new file."""

import hashlib
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import Any

from pypdf.generic import (
    ByteStringObject,
    DecodedStreamObject,
    DictionaryObject,
    IndirectObject,
    NameObject,
    NullObject,
    StreamObject,
    TextStringObject,
)

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.pdf.objects import Objects, from_pypdf
from apostil.pipelines.formats.pdf.writing.update import FREE_LIST, Entry, index_table, stream_syntax

_PLAIN = frozenset(range(33, 127)) - frozenset(b"#()<>[]{}/%")
_PER_STREAM = 200  # objects


@contextmanager
def names_as_bytes() -> Iterator[None]:
    """Has pypdf keep a name's bytes. It would guess at their encoding, and fonts are found by name."""
    guesses, NameObject.CHARSETS = NameObject.CHARSETS, ("latin1",)  # type: ignore[assignment]
    try:
        yield
    finally:
        NameObject.CHARSETS = guesses


def resolved(value: Any) -> Any:
    """Returns the object that a value stands for; None for one that is missing."""
    if isinstance(value, IndirectObject):
        value = from_pypdf(value.get_object)
    return None if isinstance(value, NullObject | IndirectObject) else value


def entry(holder: Any, *keys: str) -> Any:
    """Returns the value at a path of keys, or None."""
    for key in keys:
        holder = resolved(dict.get(holder, key)) if isinstance(holder, DictionaryObject) else None
    return holder


def items(holder: Any, *keys: str) -> list[Any]:
    """Returns the objects in the array at a path of keys, or the one object that stands in its place."""
    value = entry(holder, *keys)
    return [one for one in map(resolved, value if isinstance(value, list) else [value]) if one is not None]


def content_of(stream: Any) -> bytes:
    return from_pypdf(stream.get_data) if isinstance(stream, StreamObject) else b""


def set_content(stream: StreamObject, data: bytes, *, compress: bool = True) -> None:
    """Gives a stream new data."""
    for key in ("/Filter", "/DecodeParms", "/DL"):
        stream.pop(key, None)
    stream._data, stream.decoded_self = zlib.compress(data) if compress else data, None
    if compress:
        stream[NameObject("/Filter")] = NameObject("/FlateDecode")
        stream.decoded_self = DecodedStreamObject()
        stream.decoded_self.set_data(data)


class Graph:
    """A file's objects. Use it inside `names_as_bytes`."""

    def __init__(self, objects: Objects) -> None:
        self._objects, self.trailer = objects, objects.reader.trailer
        self.catalog = entry(self.trailer, "/Root")
        self.pages = [resolved(objects.page(number)) for number in range(objects.page_count)]
        if not all(isinstance(one, DictionaryObject) for one in (self.catalog, *self.pages)):
            raise damaged("its tree of pages is broken")
        self._dropped: dict[int, Any] = {}  # by `id`

    def drop(self, value: Any) -> None:
        """Leaves an object out of the new file, whatever still refers to it."""
        self._dropped[id(value)] = value

    def is_dropped(self, value: Any) -> bool:
        return id(value) in self._dropped

    def dictionaries(self) -> Iterator[DictionaryObject]:
        """Yields each dictionary and stream. What is removed from one before the next is not followed."""
        pending, seen = [self.catalog], {id(self.catalog): self.catalog}
        while pending:
            if isinstance(holder := pending.pop(), DictionaryObject):
                yield holder
            for value in [] if self.is_dropped(holder) else _members(holder):
                if isinstance(value, dict | list) and id(value) not in seen and not self.is_dropped(value):
                    seen[id(value)] = value
                    pending.append(value)

    def written(self) -> bytes:
        """Returns a file of the objects that are still reached, encrypted as the original is."""
        return _Writer(self, self._objects).file()


def _members(holder: Any) -> Iterator[Any]:
    return map(resolved, list(dict.values(holder) if isinstance(holder, dict) else holder))


def syntax(value: Any, reference: Callable[[Any], bytes], cipher: Callable[[bytes], bytes] = bytes) -> bytes:
    """Returns the syntax of a value. `reference` gives that of one which is stored apart."""

    def spelled(value: Any) -> bytes:
        if isinstance(value, IndirectObject | StreamObject):
            return reference(value)
        if isinstance(value, NameObject):
            letters = value[1:].encode("latin1", errors="replace")
            return b"/" + b"".join([b"%c" % c if c in _PLAIN else b"#%02X" % c for c in letters])
        if isinstance(value, dict):
            return b"<<%b>>" % b"".join([b"%b %b" % (spelled(k), spelled(v)) for k, v in dict.items(value)])
        if isinstance(value, list):
            return b"[%b]" % b" ".join(map(spelled, value))
        if isinstance(value, TextStringObject | ByteStringObject):
            data = value.get_encoded_bytes() if isinstance(value, TextStringObject) else bytes(value)
            return b"<%b>" % cipher(data).hex().encode()
        value.write_to_stream(out := BytesIO())
        return out.getvalue()

    return spelled(value)


class _Writer:
    def __init__(self, graph: Graph, objects: Objects) -> None:
        self._graph, self._encryption = graph, objects.reader._encryption
        self._packs = bool(objects.reader.xref_objStm)
        self._out = bytearray(objects.data[:8] + b"\n%\xe2\xe3\xcf\xd3\n")
        self._queue: list[Any] = [None]  # by new number
        self._numbers: dict[int, int] = {}  # by `id`
        self._entries: dict[int, Entry] = {0: FREE_LIST}

    def file(self) -> bytes:
        trailer = b"/Root %b" % self._reference(self._graph.catalog)
        if info := entry(self._graph.trailer, "/Info"):
            trailer += b"/Info %b" % self._reference(info)
        packed: list[tuple[int, bytes]] = []
        for number, value in enumerate(self._queue):
            if isinstance(value, StreamObject):
                self._put_stream(number, value)
            elif number and self._packs:
                packed.append((number, syntax(value, self._reference)))
            elif number:
                self._put(number, syntax(value, self._reference, partial(self._encrypted, number)))
        for start in range(0, len(packed), _PER_STREAM):
            self._pack(packed[start : start + _PER_STREAM])
        return self._finished(trailer + self._identity())

    def _reference(self, value: Any) -> bytes:
        if (value := resolved(value)) is None or self._graph.is_dropped(value):
            return b"null"
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._queue)
            self._queue.append(value)
        return b"%d 0 R" % self._numbers[id(value)]

    def _put(self, number: int, body: bytes) -> None:
        self._entries[number] = (1, len(self._out), 0)
        self._out += b"%d 0 obj\n%b\nendobj\n" % (number, body)

    def _put_stream(self, number: int, stream: StreamObject) -> None:
        entries = {key: value for key, value in dict.items(stream) if key != "/Length"}
        spelled = syntax(entries, self._reference, partial(self._encrypted, number))[2:-2]
        is_open = (
            entry(stream, "/Type") == "/Metadata"
            and self._encryption
            and not self._encryption.encrypt_metadata
        )
        data = bytes(stream._data) if is_open else self._encrypted(number, stream._data, is_stream=True)
        self._put(number, stream_syntax(spelled, data))

    def _encrypted(self, number: int, data: bytes, *, is_stream: bool = False) -> bytes:
        if not self._encryption:
            return data
        cipher = self._encryption._make_crypt_filter(number, 0)
        return bytes((cipher.stm_crypt if is_stream else cipher.str_crypt).encrypt(data))

    def _pack(self, members: list[tuple[int, bytes]]) -> None:
        holder, header, bodies = len(self._queue), bytearray(), bytearray()
        self._queue.append(None)
        for position, (number, body) in enumerate(members):
            self._entries[number] = (2, holder, position)
            header += b"%d %d " % (number, len(bodies))
            bodies += body + b"\n"
        entries = b"/Type/ObjStm/N %d/First %d/Filter/FlateDecode" % (len(members), len(header))
        self._put(
            holder,
            stream_syntax(entries, self._encrypted(holder, zlib.compress(header + bodies), is_stream=True)),
        )

    def _identity(self) -> bytes:
        """Returns the trailer's /ID and /Encrypt. The old first id stays only if it keys the encryption."""
        own = b"<%b>" % hashlib.sha256(self._out).hexdigest()[:32].encode()
        if not self._encryption:
            return b"/ID[%b%b]" % (own, own)
        trailer = self._graph.trailer
        first = next(iter(items(trailer, "/ID")), ByteStringObject(b""))

        def inlined(value: Any) -> bytes:
            return syntax(resolved(value) or NullObject(), inlined)

        self._queue.append(None)
        self._put(number := len(self._queue) - 1, inlined(entry(trailer, "/Encrypt")))
        return b"/Encrypt %d 0 R/ID[%b%b]" % (number, inlined(first) if first else b"<>", own)

    def _finished(self, trailer: bytes) -> bytes:
        start, size = len(self._out), len(self._queue)
        if self._packs:
            entries = self._entries | {size: (1, start, 0)}
            rows = zlib.compress(
                b"".join(struct.pack(">BIH", *entries[number]) for number in sorted(entries))
            )
            self._put(
                size,
                stream_syntax(
                    b"/Type/XRef/W[1 4 2]/Size %d/Filter/FlateDecode%b" % (size + 1, trailer), rows
                ),
            )
        else:
            self._out += b"xref\n%btrailer\n<</Size %d%b>>\n" % (index_table(self._entries), size, trailer)
        return bytes(self._out + b"startxref\n%d\n%%%%EOF\n" % start)
