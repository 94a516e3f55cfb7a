"""Some blocks of a document, in which a value can be looked up however it is spelled."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

from apostil.pipelines.document import Block
from apostil.pipelines.folding import SOFT_HYPHEN
from apostil.pipelines.steps.extract import spellings
from apostil.pipelines.steps.extract.tree import Source

Place = tuple[int, int]  # where words start and end in `Passage.text`
DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?")
# A text is compared token by token, so punctuation and spacing do not count, and half a word is no match.
_TOKEN = re.compile(
    r"\d+(?:[.,]\d+)*|[\u0e00-\u0eff\u2e80-\u9fff$€£¥₹%]|(?:[^\W\d_\u2e80-\u9fff]|[\u0300-\u036f])+"
)
IN_A_CODE = re.compile(r"(?<=\d)[-/]\d|(?<=\d[-/])\d")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CURRENCIES = {
    "EUR": ("€", "euro", "euros"),
    "GBP": ("£", "sterling"),
    "INR": ("₹", "Rs"),
    "MYR": ("RM", "ringgit"),
    "PLN": ("zł",),
    "CZK": ("Kč",),
    "CHF": ("SFr",),
    **dict.fromkeys(["JPY", "CNY"], ("¥",)),
    **dict.fromkeys(["SEK", "NOK", "DKK"], ("kr",)),
    **dict.fromkeys(["USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"], ("$", "dollars")),
}
_CONTEXT = 50  # characters on each side of a value, at most
_GROUPED_DIGITS = 6  # a number this long may be printed in groups, as an account's is


class Passage:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        texts = [f"{block.label} {block.text}" if block.label else block.text for block in blocks]
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self.text = "\n".join(texts)
        self._found: dict[str, list[Place]] = {}

    def words(self, wanted: str) -> list[Place]:
        """Where the text stands, in order."""
        if not (key := "".join(map(_folded, _TOKEN.findall(wanted)))):
            return [found.span() for found in re.finditer(re.escape(wanted.strip()), self.text) if found[0]]
        if key not in self._found:
            haystack, starts, ends = self._tokens
            places, at = [], -1
            while (at := haystack.find(key, at + 1)) >= 0:
                if at in starts and at + len(key) in ends:
                    places.append((starts[at], ends[at + len(key)]))
            self._found[key] = places
        return self._found[key]

    def places(self, value: object) -> list[Place]:
        """Where the whole of a value stands, in order."""
        if isinstance(value, bool):
            return []
        text = str(value).strip()
        if not isinstance(value, str) or DECIMAL.fullmatch(text):
            places = self._numbers.get(Decimal(text), [])
            if places or not text.isdecimal() or len(text) < _GROUPED_DIGITS:
                return places
        if _ISO_DATE.match(text) and (places := self._moments(text)):
            return places
        found = [place for spelling in (text, *_CURRENCIES.get(text, ())) for place in self.words(spelling)]
        return sorted(place for place in found if not any(IN_A_CODE.match(self.text, at) for at in place))

    def row(self, at: int) -> Place:
        """The table row, or else the line, that holds this offset."""
        number = bisect_right(self._rows, at)
        return self._rows[number - 1], self._rows[number] - 1

    def source(self, place: Place, *, context: bool = False) -> Source:
        """With `context`, the quote takes in some words of its line on each side."""
        start, end = place
        number = bisect_right(self._starts, start) - 1
        block = self._blocks[number]
        if context:
            label = len(block.label) + bool(block.label)
            before = self.text[max(start - _CONTEXT, self._starts[number] + label) : start]
            after = self.text[end : end + _CONTEXT]
            start -= len(_near_words(before[::-1]))
            end += len(_near_words(after))
        quote = self.text[start:end].replace(SOFT_HYPHEN, "").strip()
        return Source(quote, f"{block.location} (hidden)" if block.hidden else block.location)

    def _moments(self, text: str) -> list[Place]:
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            time = f"{moment.hour}:{moment.minute:02}"
            days = self._dates.get(moment.date(), [])
            return [day for day in days if time == "0:00" or time in self.text[slice(*self.row(day[0]))]]
        return []

    @cached_property
    def _tokens(self) -> tuple[str, dict[int, int], dict[int, int]]:
        """All tokens run together, and for the offsets where one starts or ends, those in the text."""
        tokens = list(_TOKEN.finditer(self.text))
        keys = [_folded(token[0]) for token in tokens]
        edges = [0, *accumulate(map(len, keys))]
        starts = dict(zip(edges, (token.start() for token in tokens), strict=False))
        return "".join(keys), starts, dict(zip(edges[1:], (token.end() for token in tokens), strict=True))

    @cached_property
    def _numbers(self) -> dict[Decimal, list[Place]]:
        found = defaultdict(set)
        for value, start, end in spellings.numbers(self.text):
            found[value].add((start, end))
        for block, start in zip(self._blocks, self._starts, strict=False):
            if block.cell and type(block.cell.value) in {int, float}:  # a sheet may show it rounded
                found[Decimal(str(block.cell.value))].add((start, start + len(block.text)))
        return {value: sorted(places) for value, places in found.items()}

    @cached_property
    def _dates(self) -> dict[date, list[Place]]:
        found = defaultdict(set)
        for value, start, end in spellings.dates(self.text):
            found[value].add((start, end))
        return {value: sorted(places) for value, places in found.items()}

    @cached_property
    def _rows(self) -> list[int]:
        rows, previous = [0], None
        for block, start, end in zip(self._blocks, self._starts, self._starts[1:], strict=False):
            row = (block.cell.table, block.cell.row) if block.cell else None
            if start and (row is None or row != previous):
                rows.append(start)
            if row is None:
                rows += [start + found.end() for found in re.finditer("\n", self.text[start : end - 1])]
            previous = row
        return [*rows, len(self.text) + 1]


def _folded(token: str) -> str:
    return unicodedata.normalize("NFKC", token).casefold()


def _near_words(text: str) -> str:
    """Up to the end of the line, or else of the last whole word."""
    line, ends, _ = text.partition("\n")
    return line if ends or len(text) < _CONTEXT else line.rpartition(" ")[0]
