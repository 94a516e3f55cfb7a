"""Usage, added up by day, pipeline and channel, and scaled for drawing."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from apostil.app.operations.operation import Json

_MEASURES = ("calls", "failures", "pages", "input_tokens", "output_tokens", "cost")


class Charts(NamedTuple):
    days: dict[date, Json]
    pipelines: dict[str, Json]
    channels: dict[str, Json]
    tops: dict[str, float]  # where the daily chart of each measure ends


def of(rows: Sequence[Json], period: int) -> Charts:
    today = datetime.now(UTC).date()
    dates = [str(today - timedelta(ago)) for ago in reversed(range(period))]
    days = {date.fromisoformat(day): sums for day, sums in _sums(rows, "day", dates).items()}
    tops = {name: _round_top(max(sums[name] for sums in days.values())) for name in ("calls", "cost")}
    return Charts(days, _busiest_first(_sums(rows, "pipeline")), _busiest_first(_sums(rows, "channel")), tops)


def _sums(rows: Sequence[Json], facet: str, expected: Iterable[str] = ()) -> dict[str, Json]:
    sums = {name: dict.fromkeys(_MEASURES, 0) for name in [*expected, *(row[facet] for row in rows)]}
    for row in rows:
        for measure in _MEASURES:
            sums[row[facet]][measure] += row[measure]
    return sums


def _busiest_first(sums: dict[str, Json]) -> dict[str, Json]:
    return dict(sorted(sums.items(), key=lambda item: -item[1]["calls"]))


def _round_top(highest: float) -> float:
    """The next round number, whose half is round too."""
    power = 10.0 ** math.floor(math.log10(highest or 1))
    return next(step * power for step in (2, 4, 6, 8, 10) if step * power >= highest)
