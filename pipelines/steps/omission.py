"""A caller's `omit`: which of the pipeline's steps do not run, and which of its findings are left out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from apostil.pipelines.finding import Finding, identified, is_id
from apostil.pipelines.steps.checks import CHECKS
from apostil.pipelines.steps.config import Step, StepsConfig

ALL = "all"
Config = TypeVar("Config", bound=StepsConfig)
_MAX_NAMED = 10


def steps_left(config: Config, omit: Sequence[str]) -> Config:
    """Returns the settings without the steps whose rules are omitted."""
    if not omit:
        return config
    omitted = set(omit)
    steps = [] if ALL in omitted else [step for step in config.steps if _rule(step) not in omitted]
    skipped = [*config.skip_checks, *omitted.intersection(CHECKS)]
    return config.model_copy(update={"steps": steps, "skip_checks": skipped})


def unknown(config: StepsConfig, omit: Sequence[str]) -> list[str]:
    """Returns the names that are neither a finding's id nor a rule, so that a slip is not passed over."""
    known = rules(config)
    return [name for name in omit if name not in known and not is_id(name)]


def rules(config: StepsConfig) -> set[str]:
    """Returns the rules that `omit` takes."""
    return {ALL, *CHECKS, *filter(None, map(_rule, config.steps))}


class Omission:
    """Gives findings their ids, and drops those that the caller named."""

    def __init__(self, omit: Sequence[str]) -> None:
        self._omit = set(omit)
        self._unused = dict.fromkeys(name for name in omit if is_id(name) and ALL not in self._omit)

    def kept(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        for finding in identified(findings):
            if self._omit.isdisjoint((finding.id, finding.rule)):
                yield finding
            else:
                self._unused.pop(finding.id, None)

    def warnings(self) -> list[str]:
        """Returns a warning if, after all findings have passed, an id has matched none."""
        if not self._unused:
            return []
        named = ", ".join(list(self._unused)[:_MAX_NAMED]) + ", …" * (len(self._unused) > _MAX_NAMED)
        return [f"`omit` has ids that none of the findings has: {named}."]


def _rule(step: Step) -> str | None:
    named = step.match or step.review
    return named.name if named else step.check
