"""The function behind each check in `CHECKS`. Importing this compiles the patterns of them all."""

from collections.abc import Callable, Iterable

from apostil.pipelines.steps.checks import (
    abbreviations,
    amounts,
    brackets,
    consistency,
    dates,
    doubled,
    hidden_content,
    ibans,
    numbering,
    placeholders,
    references,
    spelling,
    terms,
    undefined,
)
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.sheets import error_values, runs, text_numbers, totals

FUNCTIONS: dict[str, Callable[[CheckContext], Iterable[CheckHit]]] = {
    "cross-references": references.cross_references,
    "numbering": numbering.numbering,
    "defined-terms": terms.defined_terms,
    "undefined-terms": undefined.undefined_terms,
    "amounts": amounts.amounts,
    "dates": dates.dates,
    "placeholders": placeholders.placeholders,
    "brackets": brackets.brackets,
    "ibans": ibans.ibans,
    "spelling": spelling.spelling,
    "doubled-words": doubled.doubled_words,
    "consistency": consistency.consistency,
    "abbreviations": abbreviations.abbreviations,
    "formula-runs": runs.formula_runs,
    "short-totals": totals.short_totals,
    "formula-errors": error_values.formula_errors,
    "numbers-as-text": text_numbers.numbers_as_text,
    "hidden-content": hidden_content.hidden_content,
    "pending-revisions": hidden_content.pending_revisions,
    "empty-placeholders": hidden_content.empty_placeholders,
}
