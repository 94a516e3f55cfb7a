"""Finds the row that names the columns of a sheet or table."""

import re
from collections import defaultdict
from collections.abc import Sequence

from apostil.pipelines.document import Block, Cell, Table

MAX_BLOCKS = 600  # from the start of a table, among which its header is looked for
_MAX_ROWS = 12  # likewise, of those with content
_MAX_CHARACTERS, _MAX_GUESSED = 4000, 400  # of a header, and of a first row that is only taken for one
_AMOUNT = re.compile(
    r"(?!(?:19|20)\d\d$)[^\w/]{0,3}\d[\d,. ]*[^\w/]{0,3}"
)  # a year or a date may head a column


def header(opening: Sequence[Block], number: int, table: Table, *, sheet: bool) -> list[int]:
    """Returns which of a table's first blocks are its header. A sheet may have a title above that."""
    rows: dict[int, list[tuple[int, Cell]]] = defaultdict(list)
    for position, block in enumerate(opening[:MAX_BLOCKS]):
        if block.cell and block.cell.table == number:
            rows[block.cell.row].append((position, block.cell))
    first = list(rows.items())[:_MAX_ROWS]
    if not sheet:
        found = [cell for row, cells in first if row <= max(table.header_rows, 1) for cell in cells]
    else:
        width = max((len(cells) for _, cells in first), default=0)
        wide = [(row, cells) for row, cells in first if 2 * len(cells) > width]
        found = dict(wide).get(table.header_rows) or (wide[0][1] if wide else [])
        guessed = bool(found) and found[0][1].row != table.header_rows
        if guessed and any(_AMOUNT.fullmatch(opening[position].text) for position, _ in found):
            return []
    size = sum(len(opening[position].text) for position, _ in found)
    limit = _MAX_CHARACTERS if sheet or table.header_rows else _MAX_GUESSED
    return [position for position, _ in found] if size <= limit else []
