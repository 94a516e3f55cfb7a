"""What the reader makes of the grids that a table finder gives it."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Cell
from apostil.pipelines.formats.pdf import tables
from apostil.pipelines.formats.pdf.lines import split_at_gaps
from tests.pipelines.formats.pdf.build import Sheet, annotated, annotations, covered, pdf, show

ROWS = "Rent for    250\nMarch       net"
PAGE = Sheet(show("Rent for") + show("250", 144) + show("March", y=648) + show("net", 144, 648))


@pytest.fixture(autouse=True)
def one_row_of_two_cells(monkeypatch):
    def find_tables(layer, lines, tags):
        left, right = zip(*(split_at_gaps(layer, line, 12) for line in lines), strict=True)
        cells = [tables.GridCell(1, 1, list(left)), tables.GridCell(1, 2, list(right[::-1]))]
        return [tables.Grid(layer.box, cells)]

    monkeypatch.setattr(tables, "find_tables", find_tables)
    monkeypatch.setattr(tables, "continues", lambda earlier, later: True)


def test_a_table_goes_on_over_a_page_end():
    document = formats.read(pdf(PAGE, PAGE))
    assert [block.text for block in document.blocks] == ["Rent for\nMarch", "net\n250"] * 2
    assert [block.cell for block in document.blocks] == [Cell(0, r, c) for r in (1, 2) for c in (1, 2)]
    assert len(document.tables) == 1


def test_a_block_may_have_its_glyphs_in_any_order():
    copy = annotated(pdf(PAGE), "for March", "t 25").data
    assert [covered(mark, ROWS) for mark in annotations(copy, "/Highlight")] == ["forMarch", "25t"]
    document = formats.read(copy)
    assert [document.words(comment.spans) for comment in document.comments] == ["for\nMarch", "t\n25"]
