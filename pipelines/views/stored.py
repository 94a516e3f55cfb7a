"""A document as a job stores it: all but its source, in one file that can be read in pieces.

The file is MessagePack: the length of the header, the header, and then each list in chunks of
`_CHUNK` items. The header says where every chunk starts, so a view decodes only those that it shows.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, Generic, Self, TypeVar, overload

from msgspec import Struct, msgpack

from apostil.pipelines.document import Block, Comment, Document, Part, Revision, Table

Item = TypeVar("Item")
Read = Callable[[int, int], bytes]  # (start, length) of a file; fewer bytes at its end
_CHUNK = 256
_LENGTH = struct.Struct("<I")
_FIRST_READ = 128 * 1024  # holds the header, and all of most documents


class _Chunks(Struct, array_like=True):
    """Where one list lies."""

    count: int  # of its items
    offsets: list[int]  # of each chunk and of the end, counted from the end of the header


class _Header(Struct):
    format: str
    pages: int
    lists: dict[str, _Chunks]


def encode(document: Document[object]) -> bytes:
    """Returns the file that `StoredDocument` reads."""
    lists: dict[str, Sequence[object]] = {
        "parts": document.parts,
        "tables": document.tables,
        "comments": document.comments,
        "blocks": document.blocks,
        "revisions": document.revisions,
    }
    body: list[bytes] = []
    places, size = {}, 0
    for name, items in lists.items():
        chunks = [msgpack.encode(items[start : start + _CHUNK]) for start in range(0, len(items), _CHUNK)]
        places[name] = _Chunks(len(items), list(accumulate(map(len, chunks), initial=size)))
        body += chunks
        size = places[name].offsets[-1]
    header = msgpack.encode(_Header(document.format, document.pages, places))
    return b"".join([_LENGTH.pack(len(header)), header, *body])


class StoredList(Sequence[Item], Generic[Item]):
    """A list whose chunks are read and decoded when they are first needed."""

    def __init__(self, read: Read, chunks: _Chunks, kind: type[Item]) -> None:
        self._read, self._count, self._offsets = read, chunks.count, chunks.offsets
        self._decoder = _decoder(kind)
        self._decoded: dict[int, list[Item]] = {}

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            start, stop, step = index.indices(self._count)
            chunks = range(start // _CHUNK, -(-stop // _CHUNK))
            self._load([chunk for chunk in chunks if chunk not in self._decoded])
            items = [item for chunk in chunks for item in self._decoded[chunk]]
            return items[start % _CHUNK : max(stop - chunks.start * _CHUNK, 0) : step]
        chunk, position = divmod(range(self._count)[index], _CHUNK)
        if chunk not in self._decoded:
            self._load([chunk])
        return self._decoded[chunk][position]

    def _load(self, chunks: list[int]) -> None:
        """Decodes these chunks, after one read that covers them all."""
        if chunks:
            offsets, start = self._offsets, self._offsets[chunks[0]]
            data = memoryview(self._read(start, offsets[chunks[-1] + 1] - start))
            for chunk in chunks:
                self._decoded[chunk] = self._decoder.decode(
                    data[offsets[chunk] - start : offsets[chunk + 1] - start]
                )


class StoredDocument:
    """A job's document, with the lists of a `Document`. Reading any of them may block."""

    def __init__(self, read: Read) -> None:
        self._read_file, self._opening = read, read(0, _FIRST_READ)
        self._body = 0
        (length,) = _LENGTH.unpack_from(self._opening)
        header = msgpack.decode(self._read(_LENGTH.size, length), type=_Header)
        self._body = _LENGTH.size + length
        self.format, self.pages = header.format, header.pages
        self.blocks = StoredList(self._read, header.lists["blocks"], Block)
        self.parts = StoredList(self._read, header.lists["parts"], Part)
        self.tables = StoredList(self._read, header.lists["tables"], Table)
        self.comments = StoredList(self._read, header.lists["comments"], Comment)
        self.revisions = StoredList(self._read, header.lists["revisions"], Revision)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(lambda start, length: data[start : start + length])

    def whole(self) -> Document[None]:
        """Returns all of the document, at a cost that grows with it."""
        return Document(
            self.format,
            tuple(self.blocks),
            None,
            tuple(self.parts),
            tuple(self.tables),
            tuple(self.comments),
            tuple(self.revisions),
            self.pages,
        )

    def _read(self, start: int, length: int) -> bytes:
        start += self._body
        if start + length <= len(self._opening):
            return self._opening[start : start + length]
        return self._read_file(start, length)


@cache
def _decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(list[kind])
