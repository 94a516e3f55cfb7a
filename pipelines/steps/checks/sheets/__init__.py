"""Checks of spreadsheets, for any format whose cells have values and formulas."""

from apostil.pipelines.steps.checks.sheets.error_values import formula_errors
from apostil.pipelines.steps.checks.sheets.runs import formula_runs
from apostil.pipelines.steps.checks.sheets.text_numbers import numbers_as_text
from apostil.pipelines.steps.checks.sheets.totals import short_totals

__all__ = ["formula_errors", "formula_runs", "numbers_as_text", "short_totals"]
