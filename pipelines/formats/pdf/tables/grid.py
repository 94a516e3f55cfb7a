"""A table as it stands on one page."""

from msgspec import Struct

from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Line


class GridCell(Struct, gc=False):
    """A cell with text, which becomes one block."""

    row: int  # from 1, on this page
    column: int  # from 1
    lines: list[Line]  # in reading order; at least one
    rows: int = 1  # how many it spans
    columns: int = 1


class Grid(Struct, gc=False):
    """The part of a table that is on one page. It is plain data, since it may come from another process."""

    box: Box  # upright
    cells: list[GridCell]  # row by row; empty ones are left out
    header_rows: int = 0
    columns: tuple[tuple[float, float], ...] = ()  # the left and right of each
    has_own_header: bool = False  # its top row is surely headings, not a row that goes on from elsewhere
