"""A document as a job stores it: all but its source, in one file that can be read in pieces.

The file is MessagePack: the length of the header, the header, and then each list in chunks of
about `_CHUNK` items. The header says where every chunk starts, so a view decodes only those that it shows.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, Generic, Self, TypeVar, cast, overload

from msgspec import Struct, msgpack

from apostil.pipelines.document import Block, Comment, Document, Part, Revision, Table

Item = TypeVar("Item")
Read = Callable[[int, int], bytes]  # (start, length) of a file; fewer bytes at its end
_CHUNK = 128
_MAX_CHUNK = 4096  # blocks, where a chunk grows to the end of a row
_LENGTH = struct.Struct("<I")
_FIRST_READ = 128 * 1024  # holds the header, and all of most documents


class _Chunks(Struct, array_like=True):
    """Where one list lies."""

    starts: list[int]  # the index of each chunk's first item, and then the number of items
    offsets: list[int]  # in bytes from the end of the header, likewise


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
        starts = _row_starts(document) if name == "blocks" else [*range(0, len(items), _CHUNK), len(items)]
        chunks = [msgpack.encode(items[start:end]) for start, end in pairwise(starts)]
        places[name] = _Chunks(starts, list(accumulate(map(len, chunks), initial=size)))
        body += chunks
        size = places[name].offsets[-1]
    header = msgpack.encode(_Header(document.format, document.pages, places))
    return b"".join([_LENGTH.pack(len(header)), header, *body])


def _row_starts(document: Document[object]) -> list[int]:
    """Returns where to cut the blocks so that no row of a table is divided, and then their number."""

    def row(index: int) -> tuple[int, int] | None:
        cell = document.blocks[index].cell
        while cell and cell.table < len(document.tables) and (outer := document.tables[cell.table].parent):
            cell = outer
        return (cell.table, cell.row) if cell else None

    starts, count = [0], len(document.blocks)
    while starts[-1] < count:
        end, limit = min(starts[-1] + _CHUNK, count), min(starts[-1] + _MAX_CHUNK, count)
        if last := row(end - 1):
            while end < limit and row(end) == last:
                end += 1
        starts.append(end)
    return starts


class StoredList(Sequence[Item], Generic[Item]):
    """A list whose chunks are read and decoded when they are first needed."""

    def __init__(self, read: Read, chunks: _Chunks, kind: type[Item]) -> None:
        self._read, self._starts, self._offsets = read, chunks.starts, chunks.offsets
        self._decoder = _decoder(cast(Hashable, kind))
        self._decoded: dict[int, list[Item]] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Item]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        starts = self._starts
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            if start >= stop:
                return []
            chunks = range(bisect_right(starts, start) - 1, bisect_left(starts, stop))
            self._load([chunk for chunk in chunks if chunk not in self._decoded])
            items = [item for chunk in chunks for item in self._decoded[chunk]]
            return items[start - starts[chunks[0]] : stop - starts[chunks[0]] : step]
        index = range(len(self))[index]
        if (chunk := bisect_right(starts, index) - 1) not in self._decoded:
            self._load([chunk])
        return self._decoded[chunk][index - starts[chunk]]

    def page_starts(self, size: int) -> list[int]:
        """Returns the first item of each page, for pages of whole chunks and about `size` stored bytes."""
        chunks = [0]
        while (chunk := bisect_left(self._offsets, self._offsets[chunks[-1]] + size)) < len(self._starts) - 1:
            chunks.append(chunk)
        return [self._starts[chunk] for chunk in chunks]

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
