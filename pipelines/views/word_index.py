"""Says in which blocks a word occurs. It is built with array operations alone, so that it costs a job little.

Each word of the document is one 64-bit posting: its first seven letters at five bits each, its block, and its
position there. The postings are sorted, so words that start alike lie together. Digits and other alphabets
share their five bits with English letters, so what the index finds must be checked in the text.

Stored, it has the number of postings, the bits for a position, every `_STRIDE`th posting, and then them all.
"""

import re
import string
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from apostil.pipelines.document import FURNITURE, Block
from apostil.pipelines.document.words import UNSPACED
from apostil.pipelines.views.chunks import Read

Postings = NDArray[np.uint64]
KEY_LETTERS, _LETTER_BITS = 7, 5
_PLACE_BITS = 64 - KEY_LETTERS * _LETTER_BITS
_STRIDE = 1024
_END_OF_BLOCK = "\0"
_ASCII = bytes(range(128))
_UNSPACED = re.compile(f"[{UNSPACED}]")
_MAX_REPLACED = 48  # distinct characters; for more, one pass that looks at every character is quicker
_SPACES = bytes(byte if byte > 127 or not byte or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_CODES = bytes(
    string.ascii_lowercase.find(chr(byte)) + 1
    or dict(zip(b"0123456789", (27, 28, 29, 30, 31, 10, 17, 24, 26, 11), strict=True)).get(byte, 0)
    or (1 + byte % 31) * (byte > 127)
    for byte in range(256)
)
_FIRST_BYTES = bytes(range(0xC0, 0x100))  # of characters outside ASCII, which say little about them
_UNSEARCHED = frozenset({"contents", "page number", "line number"})


@cache
def _folded(character: str) -> str:
    if _UNSPACED.match(character) and character.isalnum():
        return f" {character} "  # with no spaces to go by, each is a word
    parts = unicodedata.normalize("NFKD", character).casefold()
    kinds = [unicodedata.category(part) for part in parts]
    kept = (part for part, kind in zip(parts, kinds, strict=True) if kind[0] != "M" and kind != "Cf")
    return "".join(part if part.isalnum() else " " for part in kept)


def fold(text: str) -> bytes:
    """Returns a text's words in lower case and without accents, with only spaces between them."""
    if not text.isascii():
        text = text.replace("\u00ad\n", "") if "\u00ad" in text else text
        others = set(text.encode(errors="replace").translate(None, _ASCII).decode())
        foreign = {one: _folded(one) for one in others if _folded(one) != one}
        if len(foreign) > _MAX_REPLACED:
            text = text.translate(str.maketrans(foreign))
        else:
            for character, folded in foreign.items():
                text = text.replace(character, folded)
    data = text.encode(errors="replace")
    if b"," in data:  # 1,200 is 1200
        array = np.frombuffer(b" %b " % data, np.uint8)
        commas = np.flatnonzero(array == ord(","))
        inside = commas[(array[commas - 1] - 48 < 10) & (array[commas + 1] - 48 < 10)]
        data = np.delete(array, inside)[1:-1].tobytes() if len(inside) else data
    return data.translate(_SPACES)


def build(blocks: Sequence[Block]) -> bytes:
    """Returns the index of a document. It leaves out tables of contents, and furniture that repeats."""
    texts = [block.text for block in blocks]
    seen: set[str] = set()
    for index in [n for n, block in enumerate(blocks) if block.story != "body"]:
        story, text = blocks[index].story, texts[index]
        if story in _UNSEARCHED or (story in FURNITURE and text in seen):
            texts[index] = ""
        elif story in FURNITURE:
            seen.add(text)
    joined = _END_OF_BLOCK.join(texts)
    if joined.count(_END_OF_BLOCK) >= len(texts):
        joined = _END_OF_BLOCK.join([text.replace(_END_OF_BLOCK, " ") for text in texts])
    data = b"\0%b        " % fold(joined)
    data = data if data.isascii() else data.translate(None, _FIRST_BYTES)
    codes = np.frombuffer(data.translate(_CODES), np.uint8)
    in_word = codes > 0
    starts = np.flatnonzero(in_word[1:] > in_word[:-1]) + 1
    postings = _keys(codes, starts)
    firsts = np.searchsorted(starts, np.flatnonzero(np.frombuffer(data, np.uint8) == 0))
    counts = np.diff(firsts, append=len(starts))
    bits = max(_PLACE_BITS - len(blocks).bit_length(), 0)
    places = np.arange(len(starts), dtype=np.uint32)
    places -= np.repeat(firsts.astype(np.uint32), counts)
    places &= (1 << bits) - 1
    places |= np.repeat(np.arange(len(firsts), dtype=np.uint32) << bits, counts)
    postings <<= _PLACE_BITS
    postings |= places
    postings.sort()
    return np.concatenate(
        [np.array([len(postings), bits], np.uint64), postings[::_STRIDE], postings]
    ).tobytes()


def _keys(codes: NDArray[np.uint8], starts: NDArray[np.intp]) -> Postings:
    """Returns `_key` of each word."""
    keys, going = np.zeros(len(starts), np.uint64), np.ones(len(starts), np.bool_)
    for letter in range(KEY_LETTERS):
        code = codes[letter:].take(starts)
        going &= code > 0
        keys <<= _LETTER_BITS
        keys |= code * going
    return keys


class WordIndex:
    """Reads what `build` wrote. A word's place is its block, shifted left by `bits`, and its position."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._count, self.bits = map(int, self._numbers(0, 2))
        self._strides = self._numbers(2, -(-self._count // _STRIDE))

    def places(self, word: bytes) -> NDArray[np.int64]:
        """Returns where a folded word may stand, in order."""
        return _places(self._between(_key(word), _key(word) + 1))

    def starting(self, prefix: bytes) -> dict[bytes, NDArray[np.int64]]:
        """Returns the places of the words that start with some English letters, by their first seven."""
        free = max(KEY_LETTERS - len(prefix), 0) * _LETTER_BITS
        postings = self._between(_key(prefix), _key(prefix) + (1 << free))
        keys = postings >> _PLACE_BITS
        edges = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist(), len(keys)] if len(keys) else []
        return {_letters(int(keys[start])): _places(postings[start:end]) for start, end in pairwise(edges)}

    def _between(self, low: int, high: int) -> Postings:
        """Returns the postings whose keys are from `low` up to `high`."""
        edges = np.array([low << _PLACE_BITS, (high << _PLACE_BITS) - 1], np.uint64)
        first = max(int(np.searchsorted(self._strides, edges[0])) - 1, 0) * _STRIDE
        stop = min(int(np.searchsorted(self._strides, edges[1], "right")) * _STRIDE, self._count)
        near = self._numbers(2 + len(self._strides) + first, stop - first)
        return near[np.searchsorted(near, edges[0]) : np.searchsorted(near, edges[1], "right")]

    def _numbers(self, start: int, count: int) -> Postings:
        return np.frombuffer(self._read(8 * start, 8 * count) if count > 0 else b"", np.uint64)


def _key(word: bytes) -> int:
    key = 0
    for code in word.translate(_CODES, _FIRST_BYTES)[:KEY_LETTERS].ljust(KEY_LETTERS, b"\0"):
        key = key << _LETTER_BITS | code
    return key


def _letters(key: int) -> bytes:
    codes = (key >> _LETTER_BITS * shift & 31 for shift in reversed(range(KEY_LETTERS)))
    return bytes(96 + code for code in codes if code)


def _places(postings: Postings) -> NDArray[np.int64]:
    return (postings & ((1 << _PLACE_BITS) - 1)).view(np.int64)
