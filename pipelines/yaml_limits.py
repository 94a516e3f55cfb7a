"""Bounds what a YAML text may grow to. A few lines of aliases can stand for billions of values."""

from dataclasses import dataclass
from typing import Any

import yaml

MAX_VALUES = 100_000
MAX_REPEATED_CHARACTERS = 1_000_000
MAX_DEPTH = 100


class YamlTooLarge(Exception):
    """Names the limit that was passed."""


@dataclass
class _Size:
    values: int
    characters: int


def check(source: str | bytes, loader: Any) -> None:
    """Raises `YamlTooLarge`, or the parser's own error, without building any value."""
    total, repeated = _Size(0, 0), 0
    anchors: dict[str | None, _Size | None] = {}  # none while the anchor's value is still open
    opened: list[tuple[str | None, _Size]] = []  # each with the total before it
    for event in yaml.parse(source, loader):
        if isinstance(event, yaml.AliasEvent):
            if (size := anchors.get(event.anchor, _Size(1, 0))) is None:
                raise YamlTooLarge(f"an alias repeats itself, past the limit of {MAX_VALUES:,} values")
            total = _Size(total.values + size.values, total.characters + size.characters)
            repeated += size.characters
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = _Size(1, len(event.value))
            total = _Size(total.values + 1, total.characters + len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = None
            opened.append((event.anchor, total))
            total = _Size(total.values + 1, total.characters)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchors[anchor] = _Size(total.values - before.values, total.characters - before.characters)
        if total.values > MAX_VALUES:
            raise YamlTooLarge(f"it has more than {MAX_VALUES:,} values, counting what aliases repeat")
        if repeated > MAX_REPEATED_CHARACTERS:
            raise YamlTooLarge(f"its aliases repeat more than {MAX_REPEATED_CHARACTERS:,} characters")
        if len(opened) > MAX_DEPTH:
            raise YamlTooLarge(f"it is nested more than {MAX_DEPTH} levels deep")
