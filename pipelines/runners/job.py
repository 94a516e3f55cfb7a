"""What a run is given and what it reports, in forms that pass between processes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from msgspec import Struct

from apostil.pipelines.definition import Definition
from apostil.pipelines.document import Progress
from apostil.pipelines.finding import Finding

COPY, TEXT, REPORT = "copy", "text.md", "report.json"  # what a run leaves in `Assignment.folder`
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Source:
    filename: str
    path: Path


@dataclass(frozen=True)
class Assignment:
    definition: Definition
    document: Source
    folder: Path
    annotations: Sequence[Finding] = ()
    instructions: str = ""
    supporting: Sequence[Source] = ()
    spare_cores: int = 0  # that nothing else is using


class Tokens(Struct):
    """Counted as calls end, so that a job that fails or is cancelled has them too."""

    input: int = 0
    output: int = 0


class Outcome(Struct):
    """The little that a job's record keeps. All else is in the run's files."""

    format: str
    pages: int = 0
    sha256: str = ""  # of the copy
    extension: str = ""  # of the copy


class Host:
    """Where a run does its heavy work and says how far it is. This one works in the caller's own process."""

    def __init__(self, report: Callable[[str, float], None] = lambda stage, progress: None) -> None:
        self.report = report

    async def parse(
        self,
        stage: str,
        between: tuple[float, float],
        work: Callable[Concatenate[Progress, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Calls `work(progress, …)`, perhaps in another process, while the job's progress moves `between`."""
        start, end = between
        self.report(stage, start)
        return await self.call(
            work, lambda done: self.report(stage, start + done * (end - start)), args, kwargs
        )

    async def call(
        self, work: Callable[..., Result], progress: Progress, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Result:
        return work(progress, *args, **kwargs)
