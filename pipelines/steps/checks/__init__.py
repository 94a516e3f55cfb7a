"""The list of built-in checks.

A check is a row here, and a function from a `CheckContext` to its `CheckHit`s in `functions.py`.
The two are apart so that listing the checks, or validating a pipeline, imports none of them.
"""

from typing import Literal, NamedTuple

from apostil.pipelines.finding import Severity


class Check(NamedTuple):
    """What a built-in check finds, and where it applies."""

    name: str
    severity: Severity
    description: str
    discreet: str  # its comment on hidden text or speaker notes, which repeats none of their words
    scope: Literal["any", "text", "workbooks"] = "any"  # "text" is any document but a workbook
    # Wording needs a language that the checks know, and codes do not. Both are read in the live text.
    # A check of structure reads, and gives spans in, the original.
    reads: Literal["wording", "codes", "structure"] = "wording"
    in_all: bool = True  # else too many of its findings are unwanted, and it runs only where it is named


_CHECKS = [
    Check(
        "cross-references",
        "error",
        "References to parts that do not exist, or to the wrong one",
        "A reference leads nowhere, or to the wrong place.",
        scope="text",
    ),
    Check(
        "numbering",
        "warning",
        "Numbers that are skipped or used twice",
        "A number is skipped or used twice.",
        scope="text",
    ),
    Check(
        "defined-terms",
        "warning",
        "Terms that are defined twice, or never used",
        "A term is defined twice, or never used.",
        scope="text",
    ),
    Check(
        "undefined-terms",
        "warning",
        "Capitalised terms that are never defined",
        "A capitalised term is not defined.",
        scope="text",
    ),
    Check(
        "name-drift",
        "warning",
        "Names and terms that drift by a letter or in their capitals",
        "A name or term is written in two ways.",
        scope="text",
    ),
    Check(
        "currencies",
        "warning",
        "A stray amount in another currency",
        "An amount is in another currency than the rest.",
        scope="text",
    ),
    Check(
        "amounts",
        "error",
        "Words that disagree with digits, and figures that cannot be right",
        "An amount cannot be right.",
    ),
    Check(
        "arithmetic",
        "error",
        "Totals, products, taxes and shares that do not add up",
        "A figure does not add up.",
        scope="text",
        reads="codes",
    ),
    Check(
        "dates",
        "error",
        "Impossible dates, wrong weekdays and wrong periods",
        "A date is impossible, or disagrees with its weekday or period.",
    ),
    Check(
        "placeholders",
        "warning",
        "Blanks and drafting notes left in the text",
        "A blank or a drafting note is left.",
    ),
    Check(
        "brackets",
        "warning",
        "Unmatched brackets and quotation marks",
        "A bracket or quotation mark has no partner.",
    ),
    Check("ibans", "error", "IBANs that fail their checksum", "An IBAN is not valid.", reads="codes"),
    Check("spelling", "warning", "Misspellings and slips of the finger", "A word looks misspelt."),
    Check("doubled-words", "warning", "A word or phrase typed twice", "Words are typed twice."),
    Check("grammar", "warning", "“A” for “an”, “it’s” for “its” and the like", "The grammar has a slip."),
    Check(
        "punctuation", "info", "Stray, doubled and missing marks and spaces", "The punctuation has a slip."
    ),
    Check(
        "consistency", "info", "One term spelled or hyphenated in two ways", "A term is spelled in two ways."
    ),
    Check(
        "abbreviations",
        "info",
        "Abbreviations that are never spelled out",
        "An abbreviation is never spelled out.",
        scope="text",
        in_all=False,
    ),
    # A cell is reported by the first of these that finds fault with it, so the more telling come first.
    Check(
        "formula-errors",
        "error",
        "Error values and broken references",
        "A cell has an error value or a broken reference.",
        scope="workbooks",
        reads="structure",
    ),
    Check(
        "short-totals",
        "warning",
        "A total whose range stops short",
        "A total leaves out figures.",
        scope="workbooks",
        reads="structure",
    ),
    Check(
        "typed-totals",
        "error",
        "A typed total that does not add up",
        "A typed total does not add up.",
        scope="workbooks",
        reads="structure",
    ),
    Check(
        "summed-percentages",
        "warning",
        "A sum of margins or other ratios",
        "Percentages of different amounts are added.",
        scope="workbooks",
        reads="structure",
    ),
    Check(
        "formula-runs",
        "warning",
        "A constant or odd formula in a run of formulas",
        "A cell breaks a run of copied formulas.",
        scope="workbooks",
        reads="structure",
    ),
    Check(
        "typed-rates",
        "warning",
        "A rate that is typed into formulas",
        "A rate is typed into a formula.",
        scope="workbooks",
        reads="structure",
    ),
    Check(
        "numbers-as-text",
        "warning",
        "Numbers stored as text",
        "A number is stored as text.",
        scope="workbooks",
        reads="structure",
    ),
    Check(
        "hidden-content",
        "warning",
        "Hidden text, rows, columns, sheets and slides",
        "This is hidden, but whoever gets the file can read it.",
        reads="structure",
    ),
    Check(
        "pending-revisions",
        "warning",
        "Tracked changes not yet accepted or rejected",
        "Tracked changes are pending.",
        reads="structure",
    ),
    Check(
        "empty-placeholders",
        "info",
        "Empty placeholders on slides",
        "A placeholder is empty.",
        scope="text",
        reads="structure",
    ),
]
CHECKS = {check.name: check for check in _CHECKS}
