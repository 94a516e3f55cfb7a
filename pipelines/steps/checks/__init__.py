"""The built-in checks.

A check is a function from a `CheckContext` to its `CheckHit`s, named like it, in the module of its row.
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

    @property
    def reads_wording(self) -> bool:
        """Whether it reads the live text. The others read, and give spans in, the original."""
        return self.module not in {"sheets", "hidden_content"}

    @property
    def discreet(self) -> str:
        """Its comment on hidden text or speaker notes, which repeats none of their words."""
        return _DISCREET[self.name]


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
    Check("hidden-content", "warning", "hidden_content", "Hidden text, rows, columns, sheets and slides"),
    Check("pending-revisions", "warning", "hidden_content", "Tracked changes not yet accepted or rejected"),
    Check("empty-placeholders", "info", "hidden_content", "Empty placeholders on slides", "text"),
]
CHECKS = {check.name: check for check in _CHECKS}
_DISCREET = {
    "cross-references": "A reference leads nowhere.",
    "numbering": "A number is skipped or used twice.",
    "defined-terms": "A term is defined twice, or never used.",
    "undefined-terms": "A capitalised term is not defined.",
    "amounts": "An amount's words and digits disagree.",
    "dates": "A date is impossible, or has the wrong weekday.",
    "placeholders": "A blank or a drafting note is left.",
    "brackets": "A bracket or quotation mark has no partner.",
    "ibans": "An IBAN is not valid.",
    "spelling": "A word looks misspelt.",
    "doubled-words": "A word is typed twice.",
    "consistency": "A term is spelled in two ways.",
    "abbreviations": "An abbreviation is never spelled out.",
    "formula-runs": "A cell breaks a run of copied formulas.",
    "short-totals": "A total leaves out figures.",
    "formula-errors": "A cell has an error value or a broken reference.",
    "numbers-as-text": "A number is stored as text.",
    "hidden-content": "This is hidden, but whoever gets the file can read it.",
    "pending-revisions": "Tracked changes are pending.",
    "empty-placeholders": "A placeholder is empty.",
}
