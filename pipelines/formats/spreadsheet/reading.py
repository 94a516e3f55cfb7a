"""What the readers of both formats of spreadsheet say alike."""

import re

NO_RESULTS = (
    "Formulas with no stored result ({:,}) show as their formulas. "
    "Open the workbook, save it and submit it again to have their results read."
)
_LINK = re.compile(r'=HYPERLINK\(\s*"([^"#][^"]*)"\s*[,)]')


def formula_link(formula: str) -> str:
    """Returns the outside address to which a `HYPERLINK` formula leads, if it spells one out."""
    return link[1] if formula.startswith("=HYPERLINK") and (link := _LINK.match(formula)) else ""
