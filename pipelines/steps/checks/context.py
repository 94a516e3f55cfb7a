"""The document as checks see it: one string, its words and its languages, each worked out once."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from apostil.pipelines.document import Block, Document, Span
from apostil.pipelines.document.multisearch import find_all
from apostil.pipelines.steps import languages
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.joined import LINE_BREAK, JoinedText
from apostil.pipelines.steps.live import SEPARATOR, LiveText

Result = TypeVar("Result")

_ALIKE = {
    **dict.fromkeys(f"{LINE_BREAK}\v\u00a0\u2002\u2003\u2007\u2009\u202f\u2028", " "),
    **dict.fromkeys("‐‑", "-"),
    "’": "'",
}
_UNSEEN = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_UNSEEN_OR_ACCENT = re.compile(f"[{_UNSEEN}\u0300-\u036f](?:(?<=\u00ad){LINE_BREAK})?")
# One byte for each character keeps offsets, and lets `bytes` methods do the work. Other scripts become "?".
_CODEC = "cp1252"
_WORDS_ONLY = "".join(
    character.lower() if character.isalnum() or character in "?_" else " "
    for character in bytes(range(256)).decode(_CODEC, "replace")
).encode(_CODEC)
_PASSAGE, _SURROUNDINGS, _SAMPLE = 200, 1500, 20_000  # characters on either side


class CheckContext:
    """What every check is given.

    `document` and `text` are the live text, and a check's spans count in that. Offsets count in `text`, where
    a line feed ends each paragraph and a line break is a space.
    """

    def __init__(self, document: Document[object], accept_words: Iterable[str] = ()) -> None:
        self.live = LiveText(document, apart=True)
        self.document = self.live.document
        self.is_workbook = is_workbook(document)
        self._accepted = {" ".join(words.replace("’", "'").casefold().split()) for words in accept_words}
        self._shared: dict[object, Any] = {}
        self._languages: dict[tuple[int, int], str | None] = {}

    def accepts(self, words: str) -> bool:
        """Returns whether the pipeline's `accept_words` has these words."""
        return words.casefold() in self._accepted

    def shared(self, work: Callable[["CheckContext"], Result]) -> Result:
        """Returns `work(self)`, which is done once for all the checks that ask."""
        if work not in self._shared:
            self._shared[work] = work(self)
        result: Result = self._shared[work]
        return result

    @cached_property
    def joined(self) -> JoinedText:
        """All that was typed, which leaves out a sheet's numbers and formulas."""
        blocks = enumerate(self.document.blocks)
        if self.is_workbook:
            typed = [
                n
                for n, block in blocks
                if (cell := block.cell) is None
                or (type(cell.value) is str and not cell.formula and not cell.error)
            ]
        else:
            typed = [n for n, block in blocks if block.text]
        return JoinedText(self.document, typed)

    @cached_property
    def _cleaned(self) -> tuple[str, list[int], list[int]]:
        """The text; where characters were dropped from it; how many had been dropped before each place."""
        text, places, dropped = self.joined.text, [], [0]

        def drop(match: re.Match[str]) -> str:
            places.append(match.start() - dropped[-1])
            dropped.append(dropped[-1] + len(match[0]))
            return ""

        if any(character in text for character in _UNSEEN) or not unicodedata.is_normalized("NFC", text):
            composed = re.sub("[A-Za-z][\u0300-\u036f]", _compose, text)
            text = _UNSEEN_OR_ACCENT.sub(drop, composed)
        for character, plain in _ALIKE.items():
            text = text.replace(character, plain)
        return text, places, dropped

    @cached_property
    def text(self) -> str:
        return self._cleaned[0]

    @cached_property
    def data(self) -> bytes:
        """`text` with one byte for each character."""
        return self.text.replace("?", "!").replace(SEPARATOR, "*").encode(_CODEC, "replace")

    @cached_property
    def _letters(self) -> bytes:
        return self.data.translate(_WORDS_ONLY)

    @cached_property
    def letters(self) -> str:
        """`text` in lower case, with a space for all that is no part of a word."""
        return self._letters.decode(_CODEC)

    @cached_property
    def words(self) -> list[str]:
        return self.letters.split()

    @cached_property
    def vocabulary(self) -> Counter[str]:
        return Counter(self.words)

    def occurrences(self, phrases: Iterable[str]) -> list[tuple[int, str]]:
        """Returns where each phrase, spelled as in `letters`, stands as whole words."""
        known = self.vocabulary
        wanted = [p for p in phrases if p in known or (" " in p.strip() and all(map(known.get, p.split())))]
        if not wanted:
            return []
        padded = [f" {phrase} ".encode(_CODEC) for phrase in wanted]
        found = [(start, wanted[number]) for number, start in find_all(padded, b" " + self._letters)]
        return [(at, p) for at, p in found if p in known or "\n" not in self.text[at : at + len(p)]]

    def raw(self, offset: int) -> int:
        """Returns the offset in `joined.text` of an offset in `text`."""
        _, places, dropped = self._cleaned
        return offset + dropped[bisect_right(places, offset)]

    def spans(self, start: int, end: int) -> list[Span]:
        """Returns the spans of `text[start:end]`."""
        last = self.raw(end - 1) + 1
        accent = unicodedata.combining(self.joined.text[last : last + 1] or " ")
        return self.joined.spans(self.raw(start), last + bool(accent))

    def as_typed(self, start: int, end: int) -> str:
        """Returns `text[start:end]` with its line breaks and soft hyphens."""
        return self.joined.text[self.raw(start) : self.raw(end - 1) + 1]

    def block(self, offset: int) -> Block:
        """Returns the block that holds this offset."""
        return self.document.blocks[self.index(offset)]

    def index(self, offset: int) -> int:
        """Returns the index of the block that holds this offset."""
        return self.joined.indexes[self.joined.position(self.raw(offset))]

    def before(self, offset: int, reach: int) -> str:
        """Returns up to `reach` characters before the offset, in its paragraph."""
        return self.text[max(offset - reach, 0) : offset].rpartition("\n")[2]

    def after(self, offset: int, reach: int) -> str:
        """Returns up to `reach` characters from the offset on, in its paragraph."""
        return self.text[offset : offset + reach].partition("\n")[0]

    def language(self, offset: int) -> str | None:
        """Returns "en", "fr", "de" or "other", by the nearest text that tells; else None."""
        here = offset - len(self.before(offset, _PASSAGE)), offset + len(self.after(offset, _PASSAGE))
        windows = [here]
        for reach in (_SURROUNDINGS, _SAMPLE):
            middle = offset - offset % reach + reach // 2
            windows.append((max(middle - reach, 0), middle + reach))
        for window in windows:
            if window not in self._languages:
                self._languages[window] = languages.of(self.letters[window[0] : window[1]].split())
            if language := self._languages[window]:
                return language
        return None


CheckFunction = Callable[[CheckContext], Iterable[CheckHit]]


def is_workbook(document: Document[object]) -> bool:
    return any(part.kind == "sheet" for part in document.parts)


def _compose(match: re.Match[str]) -> str:
    """Returns the accented letter, then the accent again, to be dropped like any unseen character."""
    return unicodedata.normalize("NFC", match[0])[0] + match[0][1]


def wordset(words: str) -> frozenset[str]:
    """Returns the words of a list that is written with spaces."""
    return frozenset(words.split())
