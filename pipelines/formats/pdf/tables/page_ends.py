"""Joins the parts of a table that goes on over a page end."""

from apostil.pipelines.formats.pdf.tables.grid import Grid

_SLACK = 2  # points


def continues(earlier: Grid, later: Grid) -> bool:
    """Returns whether a grid that opens a page goes on with the one that ends the page before.

    If it does, its cells are given the earlier one's columns, since some of those may be empty on its page.
    """
    if len(earlier.columns) == len(later.columns) and _top_row(earlier) == _top_row(later):
        return True
    if later.has_own_header or not (places := _places(earlier, later)):
        return False
    for cell in later.cells:
        first, last = places[cell.column - 1], places[cell.column + cell.columns - 2]
        cell.column, cell.columns = first + 1, last - first + 1
    later.columns = earlier.columns
    return True


def _top_row(grid: Grid) -> list[str]:
    return [line.text for cell in grid.cells if cell.row == 1 for line in cell.lines]


def _places(earlier: Grid, later: Grid) -> list[int]:
    """Returns the earlier column under which each later one stands; none unless each has one to itself."""
    places: list[int] = []
    for left, right in later.columns:
        start = places[-1] + 1 if places else 0
        shared = [min(right, end) - max(left, begin) for begin, end in earlier.columns[start:]]
        if not shared or max(shared) < -_SLACK:
            return []
        places.append(start + shared.index(max(shared)))
    return places if 2 * len(places) > len(earlier.columns) else []
