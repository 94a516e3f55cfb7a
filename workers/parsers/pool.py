"""A worker's parser processes, and who gets the next one."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, Self

from apostil.workers import shares
from apostil.workers.parsers.fork_server import ForkServer
from apostil.workers.parsers.parser import Parser, ParserCall
from apostil.workers.shares import Tenant, Ticket

_LONG_CALL = 0.1  # seconds; while calls are shorter, a turn comes soon enough with no extra parser


class Parsers:
    """Runs `size` calls at once, and a few more when all are long and someone who has no parser waits."""

    def __init__(self, server: ForkServer, size: int) -> None:
        self.size = size
        self.wanting: set[Ticket] = set()  # those that have a parser, wait for one, or are about to ask
        self.on_release: Callable[[], None] = lambda: None
        self._server = server
        self._idle: list[Parser] = []  # the last one has the warm caches
        self._busy: dict[Ticket, float] = {}  # since when
        self._waiting: dict[Ticket, asyncio.Future[None]] = {}
        self._served: dict[Tenant, float] = {}  # when each last got a parser, for as long as any waits
        self._timer: asyncio.TimerHandle | None = None
        self._stopping: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._idle = [Parser(self._server) for _ in range(self.size)]
        await asyncio.gather(*(parser.ready() for parser in self._idle))
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*self._stopping, *(parser.stop() for parser in self._idle))

    @property
    def spare(self) -> int:
        """How many more jobs would get a parser without waiting."""
        return max(self.size - len(self.wanting), 0)

    def reserve(self, ticket: Ticket) -> None:
        """Counts a job that is about to ask for a parser, until its `run` ends or it calls `release`."""
        self.wanting.add(ticket)

    def release(self, ticket: Ticket) -> None:
        if ticket in self.wanting:
            self.wanting.remove(ticket)
            self.on_release()

    async def run(self, ticket: Ticket, call: ParserCall) -> Any:
        """Makes the call in a parser. Cancelling this kills the process. A ticket has one call at a time."""
        self.reserve(ticket)
        turn = self._waiting[ticket] = asyncio.get_running_loop().create_future()
        try:
            self._hand_out()
            await turn
            parser = self._renewed(self._idle.pop()) if self._idle else Parser(self._server)
            try:
                return await parser.call(call)
            finally:
                self._idle.append(self._renewed(parser))
        finally:
            self._waiting.pop(ticket, None)
            self._busy.pop(ticket, None)
            if len(self._idle) > self.size + 1:
                self._stop(self._idle.pop(0))
            self._hand_out()
            self.release(ticket)

    def _hand_out(self) -> None:
        while ticket := self._next():
            now = time.monotonic()
            if len(self._busy) >= self.size and (wait := max(self._busy.values()) + _LONG_CALL - now) > 0:
                if self._timer:
                    self._timer.cancel()
                self._timer = asyncio.get_running_loop().call_later(wait, self._hand_out)
                return
            self._busy[ticket] = self._served[ticket.org,] = self._served[ticket.org, ticket.owner] = now
            self._waiting.pop(ticket).set_result(None)
        if not self._waiting:
            self._served.clear()

    def _next(self) -> Ticket | None:
        """Returns a ticket of the organisation, then the owner, with the fewest parsers. Equals alternate."""
        busy = shares.tally(self._busy)

        def place(ticket: Ticket) -> list[tuple[int, float]]:
            return [(busy[t], self._served.get(t, 0)) for t in ((ticket.org,), (ticket.org, ticket.owner))]

        entitled = (
            ticket
            for ticket, turn in self._waiting.items()
            if not turn.cancelled() and len(self._busy) < self.size + shares.extra_parsers(ticket, busy)
        )
        return min(entitled, key=place, default=None)

    def _renewed(self, parser: Parser) -> Parser:
        if parser.usable:
            return parser
        self._stop(parser)
        return Parser(self._server)

    def _stop(self, parser: Parser) -> None:
        stopping = asyncio.create_task(parser.stop())
        self._stopping.add(stopping)
        stopping.add_done_callback(self._stopping.discard)
