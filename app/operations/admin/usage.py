"""What an organisation has used."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from msgspec.structs import asdict

from apostil.app.access.callers import Caller
from apostil.app.operations.operation import Result
from apostil.storage.accounts.usage import UsageRow
from apostil.storage.store import Store


class Totals(Result, kw_only=True):
    """The measures of usage. Being keyword-only, they are encoded after a subclass's own fields."""

    calls: int
    failures: int
    refunds: int
    milliseconds: int
    pages: int
    input_tokens: int
    output_tokens: int
    cost: float


class PricedRow(Totals):
    """What one owner (a key or a user) used of one pipeline, through one channel, on one day."""

    day: str
    pipeline: str
    channel: str
    owner: str


class PeriodTotals(Totals):
    days: int


class UsageReport(PeriodTotals, kw_only=True):
    rows: list[PricedRow]


async def report(store: Store, caller: Caller, days: int) -> UsageReport:
    """Returns the totals and the rows of the last days, today included."""
    caller.require("manager")
    today = datetime.now(UTC).date()
    stored = await store.usage.rows(caller.org.name, [today - timedelta(ago) for ago in range(days)])
    rows = list(map(_priced, stored))
    return UsageReport(days, **asdict(add_up(rows)), rows=rows)


def add_up(rows: Sequence[Totals]) -> Totals:
    totals = Totals(**{name: sum(getattr(row, name) for row in rows) for name in Totals.__struct_fields__})
    totals.cost = round(float(totals.cost), 6)  # it is counted in millionths
    return totals


def _priced(row: UsageRow) -> PricedRow:
    fields = asdict(row)
    return PricedRow(cost=fields.pop("cost_millionths") / 1e6, **fields)
