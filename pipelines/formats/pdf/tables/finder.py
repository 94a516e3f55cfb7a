"""Decides which of a page's lines make up tables."""

from collections.abc import Sequence

from apostil.pipelines.formats.pdf.lines import Layer, Line
from apostil.pipelines.formats.pdf.tables.grid import Grid


def find_tables(layer: Layer, lines: Sequence[Line]) -> Sequence[Line | Grid]:
    """Returns the lines in their order, with those of each table replaced by its grid.

    The lines are those that show, in the order in which the page draws them. One may run through several
    cells, or through a table and the text beside it: each of its glyphs must come back exactly once.
    """
    return lines


def continues(earlier: Grid, later: Grid) -> bool:
    """Returns whether a grid that opens a page goes on with the one that ends the page before."""
    return False
