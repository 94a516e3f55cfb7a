"""An embedded chart's titles, and the copy of its labels and values that it keeps as a table."""

from itertools import islice

from apostil.pipelines.formats.charts import MAX_POINTS, Chart, Points, Series
from apostil.pipelines.formats.drawingml import Paragraph
from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import CHART, OFFICE, TABLE, P
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.package import Element

_TITLES = tuple(CHART + name for name in ("title", "subtitle", "footer"))
_MAX_REPEATS = 20  # of one cell


def read_chart(chart: Element) -> Chart:
    """Returns a `chart:chart`, with a series for each column of its table."""
    inline = Inline(chart, Styles([]))
    titles = [Paragraph(inline.text(one)) for title in chart.iter(*_TITLES) for one in title.iter(P)]
    if (table := chart.find(TABLE + "table")) is None:
        return Chart(titles, [])
    named, labelled = grid.header_rows(table) > 0, table.find(TABLE + "table-header-columns") is not None
    columns: dict[int, Points] = {}
    for at, _, row in islice(grid.rows(table), MAX_POINTS + 2):
        for first, count, cell in grid.cells(row):
            for column in range(first, first + min(count, _MAX_REPEATS)):
                columns.setdefault(column, {})[at - 1 - named] = _shown(cell, inline)
    labels = [columns.pop(1, {})] if labelled else []
    labels = [{at: text for at, text in one.items() if at >= 0} for one in labels if any(one.values())]
    return Chart(titles, [Series(values.pop(-1, ""), values, labels) for values in columns.values()])


def _shown(cell: Element, inline: Inline) -> str:
    if cell.get(OFFICE + "value", "").lower().endswith("nan"):  # a point that is missing
        return ""
    return " ".join(map(inline.text, cell.findall(P) or cell.iter(P))) or cell.get(OFFICE + "value", "")
