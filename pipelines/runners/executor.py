"""Where a run does its heavy work."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from apostil.pipelines.document import Progress

# Where a stage begins and ends, as fractions of the run.
WHOLE, READING, ASKING, FINISHING = (0.05, 0.95), (0.05, 0.15), (0.15, 0.85), (0.85, 0.95)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Executor:
    """Does a run's heavy work and hears of its progress.

    This one works in the caller's own process. A worker overrides `call` to use a parser process.
    """

    def __init__(self, report: Callable[[str, float], None] = lambda stage, progress: None) -> None:
        self.report = report

    async def execute(
        self,
        stage: str,
        between: tuple[float, float],
        work: Callable[Concatenate[Progress, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Returns `work(progress, …)`, while the run's progress moves `between` two fractions."""
        self.report(stage, between[0])
        return await self.call(work, self.progress(stage, between), args, kwargs)

    def progress(self, stage: str, between: tuple[float, float]) -> Progress:
        """Returns a callback that reports a stage's own progress as its share of the run's."""
        return part_of(partial(self.report, stage), *between)

    async def call(
        self, work: Callable[..., Result], progress: Progress, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Result:
        """Returns `work(progress, *args, **kwargs)`. All but `progress` can be pickled."""
        return work(progress, *args, **kwargs)


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Returns a callback whose 0 to 1 moves `progress` from `start` to `end`."""
    return lambda done: progress(start + done * (end - start))
