"""The built-in checks.

A check is a function from a `Subject` to its `Fault`s, named like the check, in the module of its row.
Modules are imported on first use, so that listing the checks costs nothing.
"""

from typing import NamedTuple

from apostil.pipelines.finding import Severity


class Check(NamedTuple):
    name: str
    severity: Severity
    module: str
    description: str


CHECKS = {
    check.name: check
    for check in [
        Check(
            "cross-references",
            "error",
            "references",
            "References to clauses, schedules or figures that do not exist",
        ),
        Check("numbering", "warning", "numbering", "Numbers that are skipped or used twice"),
        Check("defined-terms", "warning", "terms", "Terms that are defined twice, or never used"),
        Check("undefined-terms", "warning", "terms", "Capitalised terms that are never defined"),
        Check("amounts", "error", "amounts", "Numbers whose words and digits disagree"),
        Check("dates", "error", "dates", "Impossible dates and wrong weekdays"),
        Check("placeholders", "warning", "placeholders", "Blanks and drafting notes left in the text"),
        Check("brackets", "warning", "brackets", "Unmatched brackets and quotation marks"),
        Check("ibans", "error", "ibans", "IBANs that fail their checksum"),
        Check("spelling", "warning", "spelling", "Common misspellings"),
        Check("doubled-words", "warning", "spelling", "A word typed twice"),
        Check("consistency", "info", "consistency", "One term spelled or hyphenated in two ways"),
        Check("abbreviations", "info", "abbreviations", "Abbreviations that are never spelled out"),
        Check(
            "formula-runs", "warning", "sheets", "A run of formulas broken by a constant or another formula"
        ),
        Check("short-totals", "warning", "sheets", "A total whose range stops short"),
        Check("formula-errors", "error", "sheets", "Error values and broken references"),
        Check("numbers-as-text", "warning", "sheets", "Numbers stored as text"),
        Check("hidden-content", "warning", "sending", "Hidden text, rows, columns, sheets and slides"),
        Check(
            "pending-revisions",
            "warning",
            "sending",
            "Tracked changes that are neither accepted nor rejected",
        ),
        Check("empty-placeholders", "info", "sending", "Empty placeholders on slides"),
    ]
}
