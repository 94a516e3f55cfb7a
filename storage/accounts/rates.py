"""Each gateway client's rate and session budget, which all servers share."""

import math
from dataclasses import asdict, dataclass

from redis.asyncio import Redis

from apostil.storage.redis.connection import PREFIX, Script, new_id


@dataclass(frozen=True)
class Allowance:
    """How much one client may call."""

    client: str
    rate: int  # units a minute
    burst: int
    budget: int
    idle: int  # seconds without a call, after which the session ends


class Rates:
    """Counts the weight of calls against each client's allowance."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._script = Script(redis, "rate")

    async def take(self, allowance: Allowance, weight: int) -> float:
        """Takes the weight and returns zero, or else the seconds until it can: infinite past the budget."""
        wait: int = await self._script(**asdict(allowance), weight=weight, receipt=new_id("rate"))
        return math.inf if wait < 0 else wait / 1000

    async def give_back(self, allowance: Allowance, weight: int) -> None:
        await self.take(allowance, -weight)

    async def end_session(self, client: str) -> None:
        await self._redis.delete(f"{PREFIX}rate:{client}")
