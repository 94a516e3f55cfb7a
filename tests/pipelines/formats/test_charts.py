from datetime import date

from pptx.chart.data import BubbleChartData, CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from apostil.pipelines.document import Table
from apostil.pipelines.formats.charts import MAX_POINTS, read_chart
from apostil.pipelines.formats.package import Package
from tests.pipelines.formats.xlsx.build import zipped


def chart_of(markup):
    return read_chart(Package(zipped({"chart.xml": markup})), "chart.xml")


def cells(markup):
    blocks = chart_of(markup).blocks("slide 1", [], hidden=False)
    rows = [[""] * max(b.cell.column for b in blocks if b.cell) for _ in range(blocks[-1].cell.row)]
    for block in blocks:
        if block.cell:
            rows[block.cell.row - 1][block.cell.column - 1] = block.text
    return rows


def columns(categories, **series):
    data = CategoryChartData(number_format="0.0%")
    data.categories = categories
    for name, values in series.items():
        data.add_series(name, values)
    return data.xml_bytes(XL_CHART_TYPE.COLUMN_CLUSTERED)


def test_series_share_their_categories_and_show_as_formatted():
    markup = columns(["North", "South"], Plan=[0.1, None], Actual=[0.125, 0.2])
    assert cells(markup) == [["", "Plan", "Actual"], ["North", "10.0%", "12.5%"], ["South", "", "20.0%"]]
    tables = [Table("table 1")]
    blocks = chart_of(markup).blocks("slide 1", tables, hidden=True)
    assert tables[1] == Table("table 2", header_rows=1)
    assert {(b.story, b.hidden, b.cell.table) for b in blocks} == {("chart", True, 1)}


def test_dates_and_levels_of_categories():
    assert cells(columns([date(2026, 1, 5)], Rate=[1]))[1] == ["2026-01-05", "100.0%"]
    data = CategoryChartData()
    year = data.add_category("2026")
    for quarter in ("Q1", "Q2"):
        year.add_sub_category(quarter)
    data.add_series("Sales", [1, 2])
    assert cells(data.xml_bytes(XL_CHART_TYPE.LINE))[1:] == [["2026", "Q1", "1"], ["", "Q2", "2"]]


def test_series_with_x_values_of_their_own_have_a_column_for_them():
    data = BubbleChartData()
    data.add_series("A").add_data_point(1, 2, 3)
    data.add_series("B").add_data_point(4, 5, 6)
    assert cells(data.xml_bytes(XL_CHART_TYPE.BUBBLE)) == [
        ["", "A", "A (size)", "", "B", "B (size)"],
        [*"123456"],
    ]


def test_a_waterfall_reads_like_any_other_chart():
    markup = (
        '<chartSpace xmlns="urn:chartex"><chartData><data id="0">'
        '<strDim type="cat"><lvl><pt idx="0">Opening</pt></lvl></strDim>'
        '<numDim type="val"><lvl formatCode="#,##0"><pt idx="0">1200</pt></lvl></numDim></data></chartData>'
        "<chart><title><tx><txData><v>Cash</v></txData></tx></title><plotArea><plotAreaRegion>"
        '<series><tx><txData><v>Flow</v></txData></tx><dataId val="0"/></series>'
        '<series hidden="1"><dataId val="0"/></series></plotAreaRegion></plotArea></chart></chartSpace>'
    )
    assert cells(markup) == [["", "Flow"], ["Opening", "1,200"]]
    assert [title.text for title in chart_of(markup).titles] == ["Cash"]


def test_a_long_series_is_cut_short():
    markup = columns(range(MAX_POINTS + 5), Level=[1] * (MAX_POINTS + 5))
    assert chart_of(markup).is_cut_short
    assert len(cells(markup)) == MAX_POINTS + 1
