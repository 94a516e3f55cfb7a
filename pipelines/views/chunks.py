"""Lists that are stored in chunks of MessagePack, so that a part can be read without the rest."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, Generic, TypeVar, cast, overload

from msgspec import Struct, msgpack

Item = TypeVar("Item")
Read = Callable[[int, int], bytes]  # (start, length) of a file; fewer bytes at its end
CHUNK = 128  # items


class Chunks(Struct, array_like=True):
    """Where one list lies."""

    starts: list[int]  # the index of each chunk's first item, and then the number of items
    offsets: list[int]  # in bytes, likewise


def encode(
    items: Sequence[object], offset: int, starts: list[int] | None = None
) -> tuple[Chunks, list[bytes]]:
    """Returns a list's chunks, and where they lie if they are stored from `offset` on."""
    starts = starts or [*range(0, len(items), CHUNK), len(items)]
    chunks = [msgpack.encode(items[start:end]) for start, end in pairwise(starts)]
    return Chunks(starts, list(accumulate(map(len, chunks), initial=offset))), chunks


class StoredList(Sequence[Item], Generic[Item]):
    """A list whose chunks are read and decoded when they are first needed."""

    def __init__(self, read: Read, chunks: Chunks, kind: type[Item]) -> None:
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


@cache
def _decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(list[kind])
