"""Usage, added up by day, pipeline, channel and owner, and scaled for drawing."""

import math
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, TypeVar

from apostil.app.operations.admin.usage import PricedRow, Totals, UsageReport, add_up

T = TypeVar("T")


class Charts(NamedTuple):
    days: dict[date, Totals]
    pipelines: dict[str, Totals]
    channels: dict[str, Totals]
    owners: dict[str, Totals]
    calls_top: float  # where the daily chart ends
    cost_top: float


def of(usage: UsageReport) -> Charts:
    today = datetime.now(UTC).date()
    period = [today - timedelta(ago) for ago in reversed(range(usage.days))]
    days = dict.fromkeys(period, add_up([])) | _totals_by(usage.rows, lambda row: date.fromisoformat(row.day))
    return Charts(
        days,
        _busiest_first(_totals_by(usage.rows, lambda row: row.pipeline)),
        _busiest_first(_totals_by(usage.rows, lambda row: row.channel)),
        _busiest_first(_totals_by(usage.rows, lambda row: row.owner)),
        _round_top(max(totals.calls for totals in days.values())),
        _round_top(max(totals.cost for totals in days.values())),
    )


def _totals_by(rows: Iterable[PricedRow], group_of: Callable[[PricedRow], T]) -> dict[T, Totals]:
    groups: dict[T, list[PricedRow]] = {}
    for row in rows:
        groups.setdefault(group_of(row), []).append(row)
    return {group: add_up(members) for group, members in groups.items()}


def _busiest_first(totals: dict[str, Totals]) -> dict[str, Totals]:
    return dict(sorted(totals.items(), key=lambda item: -item[1].calls))


def _round_top(highest: float) -> float:
    """Returns the next round number whose half is round too."""
    power = 10.0 ** math.floor(math.log10(highest or 1))
    return next(step * power for step in (2, 4, 6, 8, 10) if step * power >= highest)
