"""A table whose cells are still fragments, and the grid that it becomes."""

from collections.abc import Sequence
from math import inf

from msgspec import Struct

from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Layer, is_right_to_left
from apostil.pipelines.formats.pdf.tables import wording
from apostil.pipelines.formats.pdf.tables.fragments import Fragment, as_lines
from apostil.pipelines.formats.pdf.tables.grid import Grid, GridCell


class DraftCell(Struct, gc=False, eq=False):
    """Fragments that make one cell. Rows and columns count from 0, and may have gaps."""

    row: int
    last_row: int
    column: int
    last_column: int
    fragments: list[Fragment]  # at least one

    @property
    def text(self) -> str:
        return " ".join([one.text for one in self.fragments])

    @property
    def is_figure(self) -> bool:
        return all(one.is_figure or one.text in wording.PREFIXES for one in self.fragments)


class Draft(Struct, gc=False, eq=False):
    """Cells that may be a table."""

    cells: list[DraftCell]
    header_rows: int | None = None  # rows with a lower number are the header; None to judge by the text
    typed_rules: Sequence[Fragment] = ()  # rows of dashes, which are left out as drawn rules are
    inner_rules: int = 0  # of an unruled table: how many rules run across it, between its rows of text

    @property
    def fragments(self) -> list[Fragment]:
        return [one for cell in self.cells for one in cell.fragments]

    @property
    def box(self) -> Box:
        fragments = self.fragments
        return Box(
            min([one.left for one in fragments]),
            min([one.line.bottom for one in fragments]),
            max([one.right for one in fragments]),
            max([one.line.top for one in fragments]),
        )


def cells_of(row: int, fragments: Sequence[Fragment]) -> list[DraftCell]:
    """Returns a row's fragments as cells. Those that share a column are one."""
    cells: list[DraftCell] = []
    for one in sorted(fragments, key=lambda one: one.first):
        if cells and one.first <= cells[-1].last_column:
            cells[-1].last_column = max(cells[-1].last_column, one.last)
            cells[-1].fragments.append(one)
        else:
            cells.append(DraftCell(row, row, one.first, one.last, [one]))
    return cells


def as_grid(layer: Layer, draft: Draft) -> Grid:
    """Returns the grid, without the rows and columns in which no cell starts."""
    cells = draft.cells
    rows = _renumbered({cell.row for cell in cells}, max([cell.last_row for cell in cells]))
    columns = _renumbered({cell.column for cell in cells}, max([cell.last_column for cell in cells]))
    found, edges = [], [(inf, -inf)] * columns[-1]
    for cell in cells:
        row, column, lines = rows[cell.row], columns[cell.column], as_lines(layer, cell.fragments)
        across = columns[cell.last_column] - column + 1
        found.append(GridCell(row, column, lines, rows[cell.last_row] - row + 1, across))
        if across == 1:
            left, right = edges[column - 1]
            for line in lines:
                left, right = min(left, line.left), max(right, line.right)
            edges[column - 1] = left, right
    lines = [line for cell in found for line in cell.lines]
    if is_right_to_left("".join([line.text for line in lines])):
        edges.reverse()
        for one in found:
            one.column = len(edges) - one.column - one.columns + 2
    found.sort(key=lambda cell: (cell.row, cell.column))
    header = _header_rows(cells) if draft.header_rows is None else draft.header_rows
    header_rows = rows[min(header, len(rows)) - 1] if header else 0
    return Grid(draft.box, found, header_rows, tuple(edges), bool(header) and _heads_numbers(cells, header))


def _heads_numbers(cells: Sequence[DraftCell], header: int) -> bool:
    """Returns whether the rows before this one have words above a column that has numbers alone."""
    headed = {cell.column for cell in cells if cell.row < header and cell.column}
    below = [cell for cell in cells if cell.row >= header and cell.column in headed]
    return bool({cell.column for cell in below} - {cell.column for cell in below if not cell.is_figure})


def _renumbered(used: set[int], last: int) -> list[int]:
    """Returns for each number up to `last` how many of the used ones are not above it."""
    counts, count = [], 0
    for number in range(last + 1):
        count += number in used
        counts.append(count)
    return counts


def _header_rows(cells: Sequence[DraftCell]) -> int:
    """Returns the number of the first row below the header; 0 if the top row is no header."""
    top = min([cell.row for cell in cells])
    end = top + 1
    for cell in sorted(cells, key=lambda cell: cell.row):
        if cell.row >= end:
            break
        if (cell.is_figure and not wording.is_year(cell.text)) or cell.text.endswith(":"):
            return cell.row if cell.row > top else 0
        end = max(end, cell.last_row + 1 + (cell.last_column > cell.column > 0))
    return end
