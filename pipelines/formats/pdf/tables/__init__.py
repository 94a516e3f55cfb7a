"""Finds the tables among a page's lines. The reader knows this package only by the names below."""

from apostil.pipelines.formats.pdf.tables.finder import find_tables
from apostil.pipelines.formats.pdf.tables.grid import Grid, GridCell
from apostil.pipelines.formats.pdf.tables.page_ends import continues

__all__ = ["Grid", "GridCell", "continues", "find_tables"]
