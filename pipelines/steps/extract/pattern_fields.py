"""Fields that come from a pipeline's patterns, with no model."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

from apostil.pipelines.json_pointer import pointer
from apostil.pipelines.steps.extract import value_parsing
from apostil.pipelines.steps.extract.passage import Passage
from apostil.pipelines.steps.extract.schema import Schema
from apostil.pipelines.steps.extract.tree import Leaf, Tree
from apostil.pipelines.steps.live import SMALL
from apostil.pipelines.steps.patterns import BadPattern, Groups, Pattern

_MAX_MATCHES = 50_000
_RAISED = re.compile(f"[{SMALL}]+")
_POWER_OF_TEN = re.compile(f"10[{SMALL}]+")


def mistakes(patterns: Mapping[str, str], schema: Schema) -> Iterator[tuple[str, str]]:
    """Yields the field and the mistake for each pattern that is invalid or names no property."""
    for name, source in patterns.items():
        if name not in schema.fields:
            yield f"patterns.{name}", "is not one of the schema's properties"
        try:
            _compiled(source)
        except BadPattern as error:
            yield f"patterns.{name}", str(error)


def find(
    patterns: Mapping[str, str], schema: Schema, passage: Passage, warnings: list[str]
) -> dict[str, Tree]:
    """Returns each pattern's value: its first match, or all of them for an array. Adds to `warnings`."""
    found: dict[str, Tree] = {}
    for name, source in patterns.items():
        shape, path = schema.followed(schema.fields[name]), pointer("", name)
        field = _Field(_compiled(source), schema, passage, warnings)
        matches = field.pattern.matches(passage.text)
        if "array" in schema.types(shape):
            items = enumerate(islice(matches, _MAX_MATCHES))
            found[name] = [
                field.value(groups, shape.get("items", {}), pointer(path, n)) for n, groups in items
            ]
            if next(matches, None):
                warnings.append(f"{path} has only the first {_MAX_MATCHES:,} matches.")
        else:
            found[name] = next((field.value(groups, shape, path) for groups in matches), None)
    return found


def _compiled(source: str) -> Pattern:
    return Pattern(f"(?m){source}")


class _Field:
    """Turns one pattern's matches into values of the type that the schema asks for."""

    def __init__(self, pattern: Pattern, schema: Schema, passage: Passage, warnings: list[str]) -> None:
        self.pattern, self._schema, self._passage, self._warnings = pattern, schema, passage, warnings

    def value(self, groups: Groups, shape: dict[str, Any], path: str) -> Tree:
        """Returns an object of the named groups, or for any other type the first group that matched."""
        if properties := self._schema.followed(shape).get("properties"):
            return {
                name: self._leaf(groups[number], groups[0], properties[name], pointer(path, name))
                for name, number in self.pattern.names.items()
                if name in properties
            }
        return self._leaf(
            next((group for group in groups[1:] if group[0] >= 0), groups[0]), groups[0], shape, path
        )

    def _leaf(self, group: tuple[int, int], match: tuple[int, int], shape: dict[str, Any], path: str) -> Tree:
        if not (text := " ".join(self._passage.shown(group).split())):
            return None
        # A group of digits stops short of the power in "10⁶".
        raised = _RAISED.match(self._passage.text, group[1])
        whole = text + (raised[0] if raised else "")
        readings = self._readings(whole, shape) or [text]
        if len(readings) > 1:
            self._warnings.append(
                f"{path} was read as {readings[0]}, but “{whole}” could also be {readings[1]}."
            )
        evidence = self._passage.evidence(match)
        evidence.location = self._passage.evidence(group).location
        return Leaf(readings[0], evidence)

    def _readings(self, text: str, shape: dict[str, Any]) -> list[Any]:
        """Returns what the text says in the type that the schema asks for, the likeliest first."""
        types = self._schema.types(shape)
        if self._schema.followed(shape).get("format") == "date":
            return list(dict.fromkeys(day.isoformat() for day, _, _ in value_parsing.dates(text)))
        if "string" in types:
            return []
        if "number" in types or "integer" in types:
            found = list(value_parsing.numbers(text))
            numbers = [n for n, *place in found if place == list(found[0][1:])]
            if found and _POWER_OF_TEN.fullmatch(text, *found[0][1:]):
                numbers.append(Decimal(10))  # with a note mark
            if "number" not in types:
                numbers = [n for n in numbers if n == int(n)]
            return list(dict.fromkeys(int(n) if n == int(n) else float(n) for n in numbers))
        return [True] if "boolean" in types else []
