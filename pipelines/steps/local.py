"""The steps that need no model: built-in checks and `match`."""

from collections.abc import Iterator
from difflib import get_close_matches

from apostil.pipelines.definition import Definition
from apostil.pipelines.document import Document, Progress, unreported
from apostil.pipelines.finding import Finding
from apostil.pipelines.steps import match
from apostil.pipelines.steps.checks import CHECKS, Check, coverage
from apostil.pipelines.steps.checks.checker import Checker
from apostil.pipelines.steps.checks.subject import is_workbook

_ALL = "all"


def mistakes(definition: Definition) -> list[tuple[str, str]]:
    """(field, what is wrong)."""
    found = []
    for number, step in enumerate(definition.steps):
        if step.check and step.check not in {_ALL, *CHECKS}:
            found.append((f"steps.{number}.check", _unknown(step.check)))
        elif step.match:
            found += [(f"steps.{number}.match.{field}", why) for field, why in match.mistakes(step.match)]
    skipped = enumerate(definition.skip_checks)
    return found + [
        (f"skip_checks.{number}", _unknown(name)) for number, name in skipped if name not in CHECKS
    ]


def findings(
    document: Document[object], definition: Definition, progress: Progress = unreported
) -> Iterator[Finding]:
    """Yields the findings of the checks, and then of the `match` steps, which may have very many."""
    checks = _checks(document, definition)
    matches = [step.match for step in definition.steps if step.match]
    if checks:
        checker = Checker(document, definition.accept_words)
        for done, check in enumerate(checks, 1):
            yield from checker.findings(check)
            progress(done / (len(checks) + len(matches)))
    if matches:
        matcher = match.Matcher(document)
        for done, step in enumerate(matches, len(checks) + 1):
            yield from matcher.findings(step)
            progress(done / (len(checks) + len(matches)))


def unchecked_share(document: Document[object], definition: Definition) -> float:
    """Returns the share of the text that is in a language which the pipeline's checks do not know."""
    if not any(check.reads_wording and check.name != "ibans" for check in _checks(document, definition)):
        return 0
    return coverage.foreign_share(document)


def _checks(document: Document[object], definition: Definition) -> list[Check]:
    named = {step.check for step in definition.steps}
    scopes = {"any", "workbooks" if is_workbook(document) else "text"}
    return [
        check
        for name, check in CHECKS.items()
        if named & {name, _ALL} and name not in definition.skip_checks and check.scope in scopes
    ]


def _unknown(name: str) -> str:
    if nearest := get_close_matches(name.lower(), CHECKS, n=1):
        return f"there is no check called {name!r}. Did you mean {nearest[0]!r}?"
    return f"there is no check called {name!r}. The checks are {', '.join(CHECKS)}."
