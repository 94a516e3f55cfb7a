"""The function behind each check of workbooks."""

from apostil.pipelines.steps.checks.context import CheckFunction
from apostil.pipelines.steps.checks.sheets import (
    error_values,
    percentages,
    rates,
    runs,
    text_numbers,
    totals,
    typed_totals,
)

FUNCTIONS: dict[str, CheckFunction] = {
    "formula-runs": runs.formula_runs,
    "short-totals": totals.short_totals,
    "typed-totals": typed_totals.typed_totals,
    "summed-percentages": percentages.summed_percentages,
    "typed-rates": rates.typed_rates,
    "formula-errors": error_values.formula_errors,
    "numbers-as-text": text_numbers.numbers_as_text,
}
