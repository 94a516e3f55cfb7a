"""Where a run does its heavy work."""

from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar

from apostil.pipelines.document import Progress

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
        start, end = between
        return lambda done: self.report(stage, start + done * (end - start))

    async def call(
        self, work: Callable[..., Result], progress: Progress, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Result:
        """Returns `work(progress, *args, **kwargs)`. All but `progress` can be pickled."""
        return work(progress, *args, **kwargs)
