"""The order in which a person reads the shapes of a slide."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

Shape = TypeVar("Shape")
Edges = tuple[float, float, float, float]  # left, top, right, bottom
_LEFT, _TOP = 0, 1


def as_laid_out(
    placed: Sequence[tuple[Edges, Shape]],
    overlap: float,
    right_to_left: Callable[[Shape], bool] | None = None,
) -> list[Shape]:
    """Returns shapes in bands from the top, then in columns in the direction of the script.

    Columns may touch, or share as much as `overlap`. Shapes that touch from above stay in one band.
    """
    ordered: list[Shape] = []
    for band in _apart(placed, _TOP, 0):
        columns = _apart(band, _LEFT, overlap)
        if right_to_left and len(columns) > 1 and 2 * sum(right_to_left(s) for _, s in band) > len(band):
            columns.reverse()
        for column in columns:
            ordered += (shape for _, shape in sorted(column, key=lambda entry: entry[0][_TOP]))
    return ordered


def _apart(
    placed: Sequence[tuple[Edges, Shape]], edge: int, overlap: float
) -> list[list[tuple[Edges, Shape]]]:
    """Splits wherever there is a gap along one axis."""
    runs: list[list[tuple[Edges, Shape]]] = []
    reach = -math.inf
    for entry in sorted(placed, key=lambda entry: entry[0][edge]):
        if entry[0][edge] + overlap > reach:
            runs.append([])
        runs[-1].append(entry)
        reach = max(reach, entry[0][edge + 2])
    return runs
