"""Columns and lists of shares that do not make 100%."""

import re
from collections.abc import Iterator

from apostil.pipelines.document import Span
from apostil.pipelines.steps.checks.arithmetic import labels
from apostil.pipelines.steps.checks.arithmetic.figure import Miscalculation, agrees
from apostil.pipelines.steps.checks.arithmetic.tables import FigureTable, Row
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.figures import DIVIDES, NEAR_WHOLE, NOT_ALL, SHARE
from apostil.pipelines.steps.checks.hit import CheckHit

_MAX_SHARES = 12
_MAX_ITEM = 200  # characters
# "(a) 40% on signature", "forty per cent (40%) on delivery"
_OPENS_WITH_SHARE = re.compile(
    rf"(?:\(?\w{{1,4}}[.)]\s+|[-–•]\s+)?(?:[\w -]{{3,30}}cent \()?{SHARE.pattern} \w"
)


def wrong_shares(table: FigureTable, *, is_whole: bool) -> Iterator[Miscalculation]:
    """Yields the last figure of each such column. One whose total says 100% is left to `wrong_sums`."""
    headings = table.headings()
    if labels.SEPARATE_WHOLES.search(" ".join(headings.values())):
        return
    for column, heading in headings.items():
        needs_all = is_whole and labels.ALL_SHARES.search(f"{headings.get(1, '')} {heading}")
        if not (needs_all or labels.SHARES.search(heading)) or labels.NOT_ADDED.search(heading):
            continue
        rows = [row for row in table.rows if row.figures or row.texts.get(column, "") not in heading]
        if not 1 < len(rows) <= _MAX_SHARES or not all(column in row.figures for row in rows):
            continue
        last = rows[-1].figures[column]
        if labels.is_total(rows[-1].label):
            rows.pop()
        shares = [row.figures[column] for row in rows]
        if last.value == 100 or any(
            labels.is_total(row.label) or labels.ASIDE.match(row.label) for row in rows
        ):
            continue
        if not all(share.value >= 0 and (share.unit == "%" or "%" in heading) for share in shares):
            continue
        added, allowance = sum(share.value for share in shares), sum(share.rounding for share in shares)
        least = NEAR_WHOLE[0] if needs_all and (labels.ALL_SHARES.search(heading) or len(shares) > 2) else 100
        if _is_a_scale(rows, column):
            continue
        if least <= added <= NEAR_WHOLE[1] and not agrees(added, 100, allowance):
            terms = " + ".join(share.text for share in shares)
            yield Miscalculation(last, f"These shares make {added:g}%, not 100%: {terms}.")


def _is_a_scale(rows: list[Row], column: int) -> bool:
    """Returns whether percentages rise or fall with a quantity, as in "over 30 days: 25%"."""
    values = [row.figures[column].value for row in rows]
    is_graded = sorted(set(values)) in (values, values[::-1])
    return 100 in values or (is_graded and all(re.search(r"\d", row.label) for row in rows))


def wrong_instalments(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each list that divides something up, with items that open with their shares."""
    blocks = context.document.blocks
    for index, block in enumerate(blocks if "%" in context.text else ()):
        intro = block.text[-_MAX_ITEM:].rpartition(". ")[2] if block.text.endswith(":") else ""
        if not DIVIDES.search(intro):
            continue
        items, shares = [intro], []
        for item in blocks[index + 1 : index + 2 + _MAX_SHARES]:
            share = _OPENS_WITH_SHARE.match(item.text) if item.text.count("%") == 1 else None
            if not share:
                break
            items.append(item.text)
            shares.append(share)
        added = sum(float(share[1]) for share in shares)
        # A list that is cut short, as by a page's end, has no full stop.
        is_complete = added > 100 or items[-1].endswith(".")
        is_off = NEAR_WHOLE[0] <= added <= NEAR_WHOLE[1] and abs(added - 100) > 1
        if len(shares) > 1 and is_off and is_complete and not NOT_ALL.search(" ".join(items)):
            terms, last = " + ".join(f"{share[1]}%" for share in shares), shares[-1]
            span = Span(index + len(shares), last.start(1), last.string.index("%") + 1)
            yield CheckHit([span], f"These shares make {added:g}%, not 100%: {terms}.")
