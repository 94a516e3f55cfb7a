"""The built-in checks.

A check is a function from a `Subject` to its `Fault`s, named like the check, in the module of its row.
Modules are imported on first use, so that listing the checks costs nothing.
"""

from typing import Literal, NamedTuple

from apostil.pipelines.finding import Severity


class Check(NamedTuple):
    name: str
    severity: Severity
    module: str
    description: str
    scope: Literal["any", "text", "workbooks"] = "any"  # "text" is any document but a workbook


_CHECKS = [
    Check("cross-references", "error", "references", "References to parts that do not exist", "text"),
    Check("numbering", "warning", "numbering", "Numbers that are skipped or used twice", "text"),
    Check("defined-terms", "warning", "terms", "Terms that are defined twice, or never used", "text"),
    Check("undefined-terms", "warning", "undefined", "Capitalised terms that are never defined", "text"),
    Check("amounts", "error", "amounts", "Numbers whose words and digits disagree"),
    Check("dates", "error", "dates", "Impossible dates and wrong weekdays"),
    Check("placeholders", "warning", "placeholders", "Blanks and drafting notes left in the text"),
    Check("brackets", "warning", "brackets", "Unmatched brackets and quotation marks"),
    Check("ibans", "error", "ibans", "IBANs that fail their checksum"),
    Check("spelling", "warning", "spelling", "Common misspellings"),
    Check("doubled-words", "warning", "doubled", "A word typed twice"),
    Check("consistency", "info", "consistency", "One term spelled or hyphenated in two ways"),
    Check("abbreviations", "info", "abbreviations", "Abbreviations that are never spelled out", "text"),
    Check("formula-runs", "warning", "sheets", "A constant or odd formula in a run of formulas", "workbooks"),
    Check("short-totals", "warning", "sheets", "A total whose range stops short", "workbooks"),
    Check("formula-errors", "error", "sheets", "Error values and broken references", "workbooks"),
    Check("numbers-as-text", "warning", "sheets", "Numbers stored as text", "workbooks"),
    Check("hidden-content", "warning", "sending", "Hidden text, rows, columns, sheets and slides"),
    Check("pending-revisions", "warning", "sending", "Tracked changes not yet accepted or rejected"),
    Check("empty-placeholders", "info", "sending", "Empty placeholders on slides", "text"),
]
CHECKS = {check.name: check for check in _CHECKS}
