"""What someone else has done to a pipeline while it was open in the editor."""

import difflib
from typing import NamedTuple

from apostil.pipelines.definition import Definition
from apostil.storage.redis.connection import digest

_MAX_LINES = 60


class Conflict(NamedTuple):
    """A change or a removal that saving would undo."""

    version: str  # the form sends this back, to show that its user has been told
    removed: bool
    lines: list[str]  # of the YAML, each after "+" or "-"
    more: int  # lines that are left out


def between(started: Definition, stored: Definition | None) -> Conflict | None:
    """Returns how the stored pipeline differs from the one that the editor started from, if it does."""
    if stored is None:
        return Conflict("removed", True, [], 0)
    if stored.as_data() == started.as_data():
        return None
    _, _, *difference = difflib.unified_diff(
        started.as_yaml().splitlines(), stored.as_yaml().splitlines(), n=0
    )
    lines = [line for line in difference if line.startswith(("+", "-"))]
    return Conflict(digest(stored.as_json()), False, lines[:_MAX_LINES], len(lines[_MAX_LINES:]))
