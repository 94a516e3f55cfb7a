"""Does a run's heavy work in parser processes, which have limits on time and memory and can be killed."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from apostil.pipelines.document import Progress
from apostil.pipelines.runners.executor import Executor, Result
from apostil.workers.parsers.parser import ParserCall
from apostil.workers.parsers.pool import Parsers
from apostil.workers.shares import Ticket


class ParserExecutor(Executor):
    """The executor of one run, whose input has `size` bytes. It holds one parser at a time."""

    def __init__(
        self,
        parsers: Parsers,
        ticket: Ticket,
        size: int,
        report: Callable[[str, float], None] = lambda stage, progress: None,
    ) -> None:
        super().__init__(report)
        self._parsers, self._ticket, self._size = parsers, ticket, size
        self._turn = asyncio.Lock()

    async def call(
        self, work: Callable[..., Result], progress: Progress, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Result:
        call = ParserCall(work, args, kwargs, self._size, progress)
        async with self._turn:
            result: Result = await self._parsers.run(self._ticket, call)
        return result
