"""The function behind each check in `CHECKS`. Importing this compiles the patterns of them all."""

from apostil.pipelines.steps.checks import (
    Check,
    abbreviations,
    amounts,
    brackets,
    consistency,
    currencies,
    dates,
    doubled,
    drift,
    grammar,
    hidden_content,
    ibans,
    numbering,
    placeholders,
    punctuation,
    references,
    spelling,
    terms,
    undefined,
)
from apostil.pipelines.steps.checks.arithmetic.check import arithmetic
from apostil.pipelines.steps.checks.context import CheckFunction

_FUNCTIONS: dict[str, CheckFunction] = {
    "cross-references": references.cross_references,
    "numbering": numbering.numbering,
    "defined-terms": terms.defined_terms,
    "undefined-terms": undefined.undefined_terms,
    "name-drift": drift.name_drift,
    "currencies": currencies.currencies,
    "amounts": amounts.amounts,
    "arithmetic": arithmetic,
    "dates": dates.dates,
    "placeholders": placeholders.placeholders,
    "brackets": brackets.brackets,
    "ibans": ibans.ibans,
    "spelling": spelling.spelling,
    "doubled-words": doubled.doubled_words,
    "grammar": grammar.grammar,
    "punctuation": punctuation.punctuation,
    "consistency": consistency.consistency,
    "abbreviations": abbreviations.abbreviations,
    "hidden-content": hidden_content.hidden_content,
    "pending-revisions": hidden_content.pending_revisions,
    "empty-placeholders": hidden_content.empty_placeholders,
}


def function_of(check: Check) -> CheckFunction:
    """Returns the function that runs a check."""
    if check.scope == "workbooks":
        from apostil.pipelines.steps.checks.sheets.functions import FUNCTIONS  # these load openpyxl

        return FUNCTIONS[check.name]
    return _FUNCTIONS[check.name]
