"""Reads a table whose columns are parted by white space."""

from collections.abc import Sequence
from itertools import pairwise

from apostil.pipelines.formats.pdf.tables import columns, headers
from apostil.pipelines.formats.pdf.tables.draft import Draft, cells_of
from apostil.pipelines.formats.pdf.tables.fragments import Fragment, TextRow
from apostil.pipelines.formats.pdf.tables.rows import row_starts
from apostil.pipelines.formats.pdf.tables.rules import FULL_RULE, Rules


def draft(rows: Sequence[TextRow], rules: Rules) -> Draft | None:
    """Returns the rows as a table; None if they have no two columns."""
    if not (between := columns.gutters(rows)):
        return None
    columns.assign(rows, between)
    ruled = _ruled_rows(rows, rules)
    size = headers.size(rows, ruled)
    if size and len(inner := columns.gutters(rows[size:])) > len(between):  # headings hid a gutter
        columns.assign(rows, between := inner)
    cells = headers.cells(rows[:size], rows[size:], between, rules)
    header_rows = max([cell.last_row + 1 for cell in cells], default=0)
    body: list[list[Fragment]] = []
    for row, is_start in zip(rows[size:], row_starts(rows[size:], ruled[size:]), strict=True):
        if is_start:
            body.append([])
        body[-1] += row.fragments
    for number, fragments in enumerate(body, header_rows):
        cells += cells_of(number, fragments)
    return Draft(cells, header_rows or None, inner_rules=sum(ruled))


def _ruled_rows(rows: Sequence[TextRow], rules: Rules) -> list[bool]:
    """Returns for each row whether a rule runs across the table between it and the one above."""
    left = min([row.fragments[0].left for row in rows])
    right = max([row.fragments[-1].right for row in rows])
    covers = [rules.cover(row.level, above.level, left, right) for above, row in pairwise(rows)]
    return [cover > FULL_RULE for cover in (0, *covers)]
