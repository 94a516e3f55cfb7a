"""The steps that need no model: built-in checks and `match`."""

from collections.abc import Iterator

from apostil.pipelines.document import Document, Progress, unreported
from apostil.pipelines.finding import Finding
from apostil.pipelines.steps import match
from apostil.pipelines.steps.checks import CHECKS, Check, coverage
from apostil.pipelines.steps.checks.context import is_workbook
from apostil.pipelines.steps.config import StepsConfig


def findings(
    document: Document[object], config: StepsConfig, progress: Progress = unreported
) -> Iterator[Finding]:
    """Yields the findings of the checks, and then of the `match` steps, which may have very many."""
    checks = _checks(document, config)
    matches = [step.match for step in config.steps if step.match]
    if checks:
        from apostil.pipelines.steps.checks.checker import Checker  # a pipeline of rules needs no check

        checker = Checker(document, config.accept_words)
        for done, check in enumerate(checks, 1):
            yield from checker.findings(check)
            progress(done / (len(checks) + len(matches)))
    if matches:
        matcher = match.Matcher(document)
        for done, step in enumerate(matches, len(checks) + 1):
            yield from matcher.findings(step)
            progress(done / (len(checks) + len(matches)))


def unchecked_share(document: Document[object], config: StepsConfig) -> float:
    """Returns the share of the text that is in a language which the pipeline's checks do not know."""
    if not any(check.reads == "wording" for check in _checks(document, config)):
        return 0
    return coverage.foreign_share(document)


def _checks(document: Document[object], config: StepsConfig) -> list[Check]:
    """Returns the checks that the pipeline names and that apply to this kind of document."""
    scopes = {"any", "workbooks" if is_workbook(document) else "text"}
    named = (check for name, check in CHECKS.items() if config.runs_check(name, in_all=check.in_all))
    return [check for check in named if check.scope in scopes]
