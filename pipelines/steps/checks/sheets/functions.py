"""The function behind each check of workbooks."""

from apostil.pipelines.steps.checks.context import CheckFunction
from apostil.pipelines.steps.checks.sheets import error_values, runs, text_numbers, totals

FUNCTIONS: dict[str, CheckFunction] = {
    "formula-runs": runs.formula_runs,
    "short-totals": totals.short_totals,
    "formula-errors": error_values.formula_errors,
    "numbers-as-text": text_numbers.numbers_as_text,
}
