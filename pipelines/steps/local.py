"""The steps that need no model: built-in checks and `match`."""

import importlib
from collections.abc import Hashable, Iterator
from difflib import get_close_matches
from itertools import islice

from apostil.pipelines import limits
from apostil.pipelines.definition import Definition
from apostil.pipelines.document import Document, Progress, unreported
from apostil.pipelines.finding import Finding
from apostil.pipelines.steps import match
from apostil.pipelines.steps.checks import CHECKS, Check
from apostil.pipelines.steps.checks.fault import Fault
from apostil.pipelines.steps.checks.subject import Subject

_ALL = "all"
_PLACES_NAMED = 5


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
) -> list[Finding]:
    subject = Subject(document, definition.accept_words)
    named = {step.check for step in definition.steps}
    scopes = {"any", "workbooks" if subject.is_workbook else "text"}
    checks = [
        check
        for name, check in CHECKS.items()
        if named & {name, _ALL} and name not in definition.skip_checks and check.scope in scopes
    ]
    matches = [step.match for step in definition.steps if step.match]
    found: list[Finding] = []
    for done, check in enumerate(checks, 1):
        found += _run(check, subject)
        progress(done / (len(checks) + len(matches)))
    if matches:
        joined = match.searchable(document)
        for done, step in enumerate(matches, len(checks) + 1):
            # One past the limit, so that the result can say that there were more.
            found += islice(match.findings(joined, step), limits.ANNOTATIONS + 1)
            progress(done / (len(checks) + len(matches)))
    return found


def _unknown(name: str) -> str:
    if nearest := get_close_matches(name.lower(), CHECKS, n=1):
        return f"there is no check called {name!r}. Did you mean {nearest[0]!r}?"
    return f"there is no check called {name!r}. The checks are {', '.join(CHECKS)}."


def _run(check: Check, subject: Subject) -> Iterator[Finding]:
    module = importlib.import_module(f"apostil.pipelines.steps.checks.{check.module}")
    recurring: dict[Hashable, list[Fault]] = {}
    for fault in getattr(module, check.name.replace("-", "_"))(subject):
        recurring.setdefault(fault.comment if fault.key is None else fault.key, []).append(fault)
    for first, *others in recurring.values():
        comment = first.comment + _recurrence(subject.document, first, others)
        yield Finding(comment, "", first.spans, check.name, check.severity, first.replacement)


def _recurrence(document: Document[object], first: Fault, others: list[Fault]) -> str:
    if not others:
        return ""
    here, *places = dict.fromkeys(
        document.blocks[fault.spans[0].block].location for fault in [first, *others]
    )
    joint = "; " if any("," in place for place in places[:_PLACES_NAMED]) else ", "
    named = joint.join(places[:_PLACES_NAMED]) + (" and elsewhere" if len(places) > _PLACES_NAMED else "")
    return f" This occurs {len(others) + 1:,} times" + (f"; see also {named}." if places else f" in {here}.")
