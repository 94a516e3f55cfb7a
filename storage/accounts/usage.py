"""What each organisation has used, by day (UTC), pipeline, owner and channel."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import msgspec
from redis.asyncio import Redis

from apostil.storage.errors import Denied
from apostil.storage.location import Prices
from apostil.storage.redis.connection import PREFIX, Script, new_id


class Account(msgspec.Struct, frozen=True):
    """Whom a call is counted against."""

    org: str
    owner: str
    pipeline: str
    channel: str

    def owns(self, other: "Account") -> bool:
        """Says whether both have one owner and one pipeline. The channel does not matter."""
        return (self.org, self.owner, self.pipeline) == (other.org, other.owner, other.pipeline)


class UsageRow(msgspec.Struct):
    """What one owner used of one pipeline, through one channel, on one day."""

    day: str
    pipeline: str
    channel: str
    owner: str
    calls: int = 0
    failures: int = 0
    refunds: int = 0
    milliseconds: int = 0
    pages: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_millionths: int = 0


class Usage:
    """Charges calls that are not jobs, and counts what all calls use."""

    def __init__(self, redis: Redis, prices: Prices) -> None:
        self._redis, self._prices = redis, prices
        self._charge, self._count = Script(redis, "charge"), Script(redis, "count")
        self._refund = Script(redis, "refund")

    async def charge(self, account: Account) -> bool:
        """Charges a call that is not a job, and says whether that took a credit."""
        verdict: str = await self._charge(who=account, receipt=new_id("call"))
        if verdict not in {"paid", "free"}:
            raise Denied(verdict)
        return verdict == "paid"

    async def refund(self, account: Account, paid: bool) -> None:
        """Undoes `charge`, which returned `paid`. The call still counts against the day's quota."""
        await self._refund(who=account, paid=paid, receipt=new_id("refund"))

    async def count(
        self,
        account: Account,
        input_tokens: int,
        output_tokens: int,
        job_id: str | None = None,
        **others: int,
    ) -> None:
        """Adds to today's usage. Tokens are priced now, so that a new price leaves the past alone."""
        cost = round(input_tokens * self._prices.input + output_tokens * self._prices.output)
        amounts = {"input_tokens": input_tokens, "output_tokens": output_tokens, "cost_millionths": cost}
        await self._count(who=account, job=job_id, amounts=amounts | others, receipt=new_id("count"))

    async def rows(self, org: str, days: Sequence[date]) -> list[UsageRow]:
        async with self._redis.pipeline(transaction=False) as batch:
            for day in days:
                batch.hgetall(f"{PREFIX}usage:{org}:{day}")
            records = await batch.execute()
        metrics: dict[tuple[str, str, str, str], dict[str, int]] = defaultdict(dict)
        for day, record in zip(days, records, strict=True):
            for field, amount in record.items():
                pipeline, channel, metric, owner = field.split("|", 3)
                metrics[str(day), pipeline, channel, owner][metric] = int(amount)
        return [
            msgspec.structs.replace(UsageRow(*group), **amounts) for group, amounts in sorted(metrics.items())
        ]
