"""Finds each value in the document. A model's quote is checked; a value without one is looked up."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from apostil.pipelines.json_pointer import pointer
from apostil.pipelines.steps.extract.passage import DECIMAL, IN_A_CODE, Passage, Place
from apostil.pipelines.steps.extract.tree import Leaf, Tree
from apostil.pipelines.steps.live import SEPARATOR, as_read

_NOT_FOUND = "the value was not found in the document"
_NOT_IN_ROW = "the value was not found beside the rest of its item"
_NOT_SHOWN = "the value is in the embedded invoice data, but not in the visible text"
_ELSEWHERE = "the value is printed only under the label of something else"
_INVENTED = "the quote given for the value is not in the document"
_PARTIAL = "the quote given for the value does not hold the whole of it"
_UNQUOTED = "the value is a judgement, and no quote was given for it"
_ROW_NUMBER = re.compile(r"\A\s*\|? ?\d+ \|")  # as the Markdown of a sheet has it
_PERCENT = re.compile(r"\s?%")
_CANDIDATES = 50  # places that are weighed for one value


class _Item(NamedTuple):
    """Where an item of a list stands."""

    anchor: Place
    row: Place
    reach: Place  # up to the rows of the items on either side


_UNPLACED = _Item((0, 0), (0, 0), (0, 0))


class EvidenceFinder:
    """Finds the evidence for values in one passage.

    `choices` are texts that name a judgement. `exact` values are the file's own, not a model's. `fit` scores
    a place for the field with a given pointer, and rules it out with a score below 0.
    """

    def __init__(
        self,
        passage: Passage,
        quotes: Mapping[str, str] = {},
        choices: Collection[str] = (),
        *,
        exact: bool = False,
        fit: Callable[[str, Passage, Place], int] | None = None,
    ) -> None:
        self._passage, self._choices, self._exact, self._fit = passage, choices, exact, fit
        self._quotes = {
            f"/{path.lstrip('#/')}".rstrip("/"): quote for path, quote in quotes.items() if quote.strip()
        }
        self._places: dict[tuple[type, object], list[Place]] = {}
        self._taken: set[Place] = set()

    def trace(self, data: Any, path: str = "", item: _Item | None = None) -> Tree:
        """Returns the data with each value's evidence, or with the reason why it has none."""
        if isinstance(data, dict):
            return self.record(data, path, item)
        if isinstance(data, list):
            return self._items(data, path, item)
        if isinstance(data, str) and not self._exact:
            data = as_read(data).replace(SEPARATOR, "")
        if data is None or data == "":
            return None if data is None else Leaf(data)
        if not self._exact and not self._is_judgement(data) and self._passage.is_misreading(data):
            return Leaf(data, misread=True)
        if quote := self._quotes.get(path) or self._quotes.get(f"/data{path}"):
            return self._quoted(data, path, quote, item)
        return self._looked_up(data, path, item)

    def record(self, data: dict[str, Any], path: str = "", item: _Item | None = None) -> dict[str, Tree]:
        """Returns `trace` for an object."""
        return {key: self.trace(value, pointer(path, key), item) for key, value in data.items()}

    def _items(self, data: list[Any], path: str, outer: _Item | None) -> list[Tree]:
        """Traces a list. Each item is tied to a row, so that no other's "2" vouches for its own."""
        rows, after = [], outer.row[0] if outer else 0
        for value in data:
            rows.append(found := self._anchor(value, after))
            after = found[1] if found else after
        taken = sorted({self._passage.row(anchor[0]) for anchor in rows if anchor})
        items = []
        for index, (value, anchor) in enumerate(zip(data, rows, strict=True)):
            item = _UNPLACED
            if anchor:
                at = bisect_left(taken, row := self._passage.row(anchor[0]))
                start = taken[at - 1][1] if at else 0
                end = taken[at + 1][0] if at + 1 < len(taken) else len(self._passage.text)
                item = _Item(anchor, row, (start, end))
            if not isinstance(value, dict) or any(field is not None for field in value.values()):
                items.append(self.trace(value, pointer(path, index), item))
        return items

    def _anchor(self, data: Any, after: int) -> Place | None:
        """Returns the place of an item's most telling value, in the next row that fits best."""
        scalars = list(_scalars(data))
        values = [(value, places) for value in scalars if (places := self._unquoted(value))]
        if not values:
            return None
        telling, places = min(
            values, key=lambda entry: (_is_figure(entry[0]), len(entry[1]), -len(str(entry[0])))
        )
        start = bisect_left(places, (after, 0))

        def fit(place: Place) -> int:
            row = self._passage.row(place[0])
            return sum(bool(_within(others, row)) for _, others in values)

        best = max([*places[start : start + 5], *places[:1]], key=fit)
        return None if _is_figure(telling) and fit(best) < min(len(scalars), 2) else best

    def _quoted(self, value: Any, path: str, quote: str, item: _Item | None) -> Leaf:
        found = self._passage.quoted(quote) or self._passage.quoted(_ROW_NUMBER.sub("", quote))
        if not (found := [(start, end) for start, end in found if self._passage.text[start:end].strip()]):
            return Leaf(value, doubt=_INVENTED)
        places = self._passage.places(value)
        held = [
            (place, (min(start, place[0]), end))
            for start, end in (_nearest(found, item.anchor[0]) if item else _first_and_last(found))
            # A sign is no token, so the quote's own may lie just before what was found.
            for place in _within(places, (start - 2, end))
        ]
        if held:
            _, quoted = held[0] if item else max(held, key=lambda pair: self._label_score(path, pair[0]))
            return Leaf(value, self._passage.evidence(quoted))
        if self._is_judgement(value):
            return Leaf(value, self._passage.evidence(found[0]))
        return Leaf(value, doubt=_PARTIAL)

    def _looked_up(self, value: Any, path: str, item: _Item | None) -> Leaf:
        if not (places := self._unquoted(value)):
            doubt = _NOT_SHOWN if self._exact else _UNQUOTED if self._is_judgement(value) else _NOT_FOUND
            return Leaf(value, doubt=doubt)
        figure = _is_figure(value)
        if item:
            near = _within(places, item.row) or _within(places, item.reach)
            places = _nearest(near if figure else near or places, item.anchor[0])
            if figure:  # the 3 of "Part 3" is the last choice for its quantity
                places = [p for p in places if not item.anchor[0] < p[1] <= item.anchor[1]] or places
        else:
            places = places[::-1] if figure else places  # totals come last, and names first
        if not places:
            return Leaf(value, doubt=_NOT_SHOWN if self._exact else _NOT_IN_ROW)
        if not item and not (
            places := [p for p in _first_and_last(places) if self._label_score(path, p)[0] >= 0]
        ):
            return Leaf(value, doubt=_ELSEWHERE)
        best = max(
            places[: 2 * _CANDIDATES],
            key=lambda place: self._likelihood(str(value), "" if item else path, place),
        )
        if item:
            self._taken.add(best)
        return Leaf(value, self._passage.evidence(best, context=True))

    def _label_score(self, path: str, place: Place) -> tuple[int, int]:
        """Returns the place's `fit`, and how many words of the field's name are in its label."""
        words = re.findall(r"[A-Z]{3,}|[^\W\d_][^\W\d_A-Z]{2,}", path.rpartition("/")[2])
        label = self._passage.label(place).text if words else ""
        fit = self._fit(path, self._passage, place) if self._fit else 0
        return fit, sum(word.lower() in label for word in words)

    def _likelihood(self, value: str, path: str, place: Place) -> tuple[bool, tuple[int, int], bool, bool]:
        """Ranks a place: best alone, after the field's label, with the value's own digits."""
        text, (start, end) = self._passage.text, place
        embedded = re.search(r"\w[-/:.]?\Z", text[max(start - 2, 0) : start]) or re.match(
            r"[-/:]?\w| ?%", text[end : end + 2]
        )
        same_digits = re.sub(r"\D", "", text[start:end]) == re.sub(r"\D", "", value)
        return not embedded, self._label_score(path, place), same_digits, place not in self._taken

    def _unquoted(self, value: Any) -> list[Place]:
        """Returns a value's places, but not inside a date or a code, where it is by chance."""
        if (key := (type(value), value)) in self._places:
            return self._places[key]
        places, text = self._passage.places(value), self._passage.text
        if _is_figure(value):
            if self._exact:  # a credit note may print the other sign, and no amount is a percentage
                places = places or self._passage.places(f"-{value}".removeprefix("--"))
                places = [place for place in places if not _PERCENT.match(text, place[1])]
            places = [place for place in places if not any(IN_A_CODE.match(text, at) for at in place)]
        self._places[key] = places
        return places

    def _is_judgement(self, value: Any) -> bool:
        if isinstance(value, str):
            return value in self._choices and not re.search(r"\d|^[A-Z]{3}$", value)
        return isinstance(value, bool)


def _scalars(data: Any) -> Iterator[Any]:
    """Yields the values of an item itself, not those of the lists inside it."""
    if isinstance(data, dict):
        for value in data.values():
            yield from _scalars(value)
    elif data not in (None, "") and not isinstance(data, list):
        yield data


def _is_figure(value: Any) -> bool:
    return not isinstance(value, str) or DECIMAL.fullmatch(value) is not None


def _within(places: list[Place], bounds: Place) -> list[Place]:
    first, last = bisect_left(places, (bounds[0], 0)), bisect_right(places, (bounds[1], 0))
    return [place for place in places[first : min(last, first + _CANDIDATES)] if place[1] <= bounds[1]]


def _first_and_last(places: list[Place]) -> list[Place]:
    return places[:_CANDIDATES] + places[_CANDIDATES:][-_CANDIDATES:]


def _nearest(places: list[Place], offset: int) -> list[Place]:
    at = bisect_left(places, (offset, 0))
    return sorted(
        places[max(at - _CANDIDATES, 0) : at + _CANDIDATES], key=lambda place: abs(place[0] - offset)
    )
