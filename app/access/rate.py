"""What a call through the gateway costs its client."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from apostil.app.errors import Refusal, RefusalCode
from apostil.app.services import Services
from apostil.storage.accounts.rates import Allowance, Rates
from apostil.storage.redis.connection import OUTAGES, new_id

_HOUR = 3600
_YEAR = 365 * 24 * _HOUR


@dataclass(frozen=True)
class GatewaySession:
    """One client's run of calls, which share a budget."""

    client: str  # a key's id, an address, or an id of the process
    idle: int = _HOUR
    renewal: str = "A new session starts after an hour without calls."


@asynccontextmanager
async def process_session(services: Services) -> AsyncIterator[GatewaySession]:
    """Opens a session that ends with the process. Its idle time only clears up after one that was killed."""
    session = GatewaySession(new_id("process"), _YEAR, "Start `apostil stdio` again for a new session.")
    try:
        yield session
    finally:
        with suppress(*OUTAGES):
            await services.shared(_rates).end_session(session.client)


@asynccontextmanager
async def charging(services: Services, session: GatewaySession, weight: int) -> AsyncIterator[None]:
    """Takes the weight or refuses, and gives it back if the call is then not carried out."""
    if not weight:
        yield
        return
    settings, rates = services.settings, services.shared(_rates)
    allowance = Allowance(
        session.client, settings.gateway_rate, settings.gateway_burst, settings.gateway_budget, session.idle
    )
    if (wait := await rates.take(allowance, weight)) == math.inf:
        cause = f"This call would pass the session's budget of {allowance.budget:,} units."
        raise Refusal(RefusalCode.BUDGET_EXHAUSTED, f"{cause} {session.renewal}")
    if seconds := math.ceil(wait):
        cause = f"A client has {allowance.rate:,} units a minute, with a burst of {allowance.burst:,}."
        raise Refusal(RefusalCode.RATE_LIMITED, f"{cause} Try again in {seconds} s.", retry_after=seconds)
    try:
        yield
    except Exception:
        with suppress(*OUTAGES):
            await rates.give_back(allowance, weight)
        raise


def _rates(services: Services) -> Rates:
    return Rates(services.store.redis)
