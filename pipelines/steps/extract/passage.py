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
from typing import NamedTuple

import msgspec

from apostil.pipelines.document import Block, Document, marks
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.steps.extract import value_parsing
from apostil.pipelines.steps.extract.results import Evidence
from apostil.pipelines.steps.live import SEPARATOR, SMALL, LiveText, as_read

Place = tuple[int, int]  # where words start and end in `Passage.text`
DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?")
# A text is compared token by token, so punctuation and spacing do not count, and half a word is no match.
_TOKEN = re.compile(
    rf"\d+(?:[.,]\d+)*|[\u0e00-\u0eff\u2e80-\u9fff$€£¥₹%]|(?:[^\W\d_\u2e80-\u9fff{SMALL}]|[\u0300-\u036f])+"
    rf"|(?<=\d)(?:\^|(?=[{SMALL}]))|(?P<small>[⁰¹²³⁴-⁹₀-₉]+)"  # digits are parted from small ones by a "^"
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
_NOT_A_LABEL = re.compile(rf"\d[\d.,]*\s?%|\b(?:{'|'.join(_CURRENCIES)})\b")
_LAST_WORDS = re.compile(r"(\D*[^\W\d_])([\W\d_]*)\Z")  # and the figures and signs after them
_LABEL_REACH = 80  # characters
_CONTEXT = 50  # characters on each side of a value, at most
_GROUPED_DIGITS = 6  # a number this long may be printed in groups, as an account's is


class Label(NamedTuple):
    """The words that say what a value is."""

    text: str  # in lower case
    adjacent: bool  # in the value's own row, with no other figure between


class Passage:
    """The live text of some blocks, in which no value is found in struck words or with a note mark in it."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._live = LiveText(Document("", tuple(filter(_has_content, blocks)), None))
        self._blocks = self._live.document.blocks
        texts = [f"{block.label} {block.text}" if block.label else block.text for block in self._blocks]
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self.text = "\n".join(texts)
        self._found: dict[str, list[Place]] = {}

    def quoted(self, quote: str) -> list[Place]:
        """Returns where a quote stands. It may have tags for marks, leave struck words out, or neither."""
        if (places := self.words(as_read(quote))) or not self._unmarked:
            return places
        found = self._unmarked.words(marks.TAG.sub("", quote))
        return [(self._live_offset(start), self._live_offset(end)) for start, end in found]

    def is_misreading(self, value: object) -> bool:
        """Returns whether the value is there only for someone who overlooks the marks."""
        return self._unmarked is not None and not self.places(value) and bool(self._unmarked.places(value))

    def words(self, wanted: str) -> list[Place]:
        """Returns where the text stands, in order, with or without the note marks that the passage has."""
        if not (key := "".join(_folded(token[0]) for token in _TOKEN.finditer(wanted))):
            return [found.span() for found in re.finditer(re.escape(wanted.strip()), self.text) if found[0]]
        if key not in self._found:
            self._found[key] = self._tokens.find(key) or (
                self._large_tokens.find(key) if self._large_tokens else []
            )
        return self._found[key]

    def places(self, value: object) -> list[Place]:
        """Returns where the whole of a value stands, in order."""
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
        """Returns the table row, or else the line, that holds this offset."""
        number = bisect_right(self._rows, at)
        return self._rows[number - 1], self._rows[number] - 1

    def label(self, place: Place) -> Label:
        """Returns the last words before a value in its row; or else those of the cell or the line above."""
        start = self.row(place[0])[0]
        before = _NOT_A_LABEL.sub(" ", self.text[max(start, place[0] - _LABEL_REACH) : place[0]])
        if found := _LAST_WORDS.search(before):
            return Label(found[1].strip().lower(), not any(map(str.isdigit, found[2])))
        if cell := self._blocks[bisect_right(self._starts, place[0]) - 1].cell:
            above = self._cells.get((cell.table, cell.row - 1, cell.column), "")
        else:
            above = self.text[slice(*self.row(start - 1))] if start else ""
        above = _NOT_A_LABEL.sub(" ", above[-_LABEL_REACH:])
        return Label("" if any(map(str.isdigit, above)) else above.strip().lower(), False)

    def figures(self) -> dict[Place, set[Decimal]]:
        """Returns each number with its readings, in order. "2 173,10" has the reading 173.10 too."""
        by_end: dict[int, list[tuple[int, Decimal]]] = defaultdict(list)
        for value, places in self._numbers.items():
            for start, end in places:
                by_end[end].append((start, value))
        return {(min(found)[0], end): {value for _, value in found} for end, found in sorted(by_end.items())}

    def shown(self, place: Place) -> str:
        """Returns the words at a place, without the characters that nobody sees."""
        return self.text[slice(*place)].replace(SOFT_HYPHEN, "").replace(SEPARATOR, "").strip()

    def evidence(self, place: Place, *, context: bool = False) -> Evidence:
        """Returns the quote and location of a place; with `context`, with some words on each side."""
        start, end = place
        number = bisect_right(self._starts, start) - 1
        block = self._blocks[number]
        if context:
            label = len(block.label) + bool(block.label)
            before = self.text[max(start - _CONTEXT, self._starts[number] + label) : start]
            after = self.text[end : end + _CONTEXT]
            start -= len(_near_words(before[::-1]))
            end += len(_near_words(after))
            if start == self._starts[number] and self._is_labelled_by_cell(number):
                start = self._starts[number - 1]
        return Evidence(
            self.shown((start, end)), f"{block.location} (hidden)" if block.hidden else block.location
        )

    def _is_labelled_by_cell(self, number: int) -> bool:
        """Returns whether a short label is in the cell before this one. A sheet's cell has its address."""
        if not number or not (cell := self._blocks[number].cell) or cell.value is not None:
            return False
        before = self._blocks[number - 1]
        is_beside = before.cell and (before.cell.table, before.cell.row) == (cell.table, cell.row)
        is_short = len(before.text) <= _CONTEXT and "\n" not in before.text
        return bool(is_beside) and is_short and not before.hidden and before.text[:1].isalpha()

    def _moments(self, text: str) -> list[Place]:
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            time = f"{moment.hour}:{moment.minute:02}"
            days = self._dates.get(moment.date(), [])
            return [day for day in days if time == "0:00" or time in self.text[slice(*self.row(day[0]))]]
        return []

    def _live_offset(self, offset: int) -> int:
        """Returns the place in `text` of an offset into the unmarked passage."""
        assert self._unmarked
        number = bisect_right(self._unmarked._starts, offset) - 1
        inside, label = offset - self._unmarked._starts[number], self._blocks[number].label
        lead = min(inside, len(label) + bool(label))
        return self._starts[number] + lead + self._live.offset(number, inside - lead)

    @cached_property
    def _unmarked(self) -> "Passage | None":
        """The same blocks as plain text; None if they have no marks."""
        blocks = self._live.original.blocks
        if self._live.document is self._live.original:
            return None
        return Passage([msgspec.structs.replace(block, marks=()) for block in blocks])

    @cached_property
    def _tokens(self) -> "_TokenIndex":
        return _TokenIndex(list(_TOKEN.finditer(self.text)))

    @cached_property
    def _large_tokens(self) -> "_TokenIndex | None":
        """Those that are not raised or lowered; None if that is all of them."""
        if not any(character in self.text for character in SMALL):
            return None
        return _TokenIndex([token for token in _TOKEN.finditer(self.text) if token[0] and not token["small"]])

    @cached_property
    def _cells(self) -> dict[tuple[int, int, int], str]:
        return {(b.cell.table, b.cell.row, b.cell.column): b.text for b in self._blocks if b.cell}

    @cached_property
    def _numbers(self) -> dict[Decimal, list[Place]]:
        found = defaultdict(set)
        for value, start, end in value_parsing.numbers(self.text):
            found[value].add((start, end))
        for block, start in zip(self._blocks, self._starts, strict=False):
            if block.cell and type(block.cell.value) in {int, float}:  # a sheet may show it rounded
                found[Decimal(str(block.cell.value))].add((start, start + len(block.text)))
        return {value: sorted(places) for value, places in found.items()}

    @cached_property
    def _dates(self) -> dict[date, list[Place]]:
        found = defaultdict(set)
        for value, start, end in value_parsing.dates(self.text):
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


class _TokenIndex:
    """Tokens run together, with the way back from where each starts and ends to the text."""

    def __init__(self, tokens: list[re.Match[str]]) -> None:
        keys = [_folded(token[0]) for token in tokens]
        edges = [0, *accumulate(map(len, keys))]
        self._haystack = "".join(keys)
        self._starts = dict(zip(edges, (token.start() for token in tokens), strict=False))
        self._ends = dict(zip(edges[1:], (token.end() for token in tokens), strict=True))

    def find(self, key: str) -> list[Place]:
        places, at = [], -1
        while (at := self._haystack.find(key, at + 1)) >= 0:
            if at in self._starts and at + len(key) in self._ends:
                places.append((self._starts[at], self._ends[at + len(key)]))
        return places


def _has_content(block: Block) -> bool:
    """Returns whether the block has text, or is a cell whose number format shows nothing of its value."""
    return bool(block.text) or (block.cell is not None and block.cell.value is not None)


def _folded(token: str) -> str:
    return unicodedata.normalize("NFKC", token).casefold() or "^"


def _near_words(text: str) -> str:
    """Returns the text up to the end of its line, or else of its last whole word."""
    line, ends, _ = text.partition("\n")
    return line if ends or len(text) < _CONTEXT else line.rpartition(" ")[0]
