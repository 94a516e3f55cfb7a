"""Direct changes to the cells of a spreadsheet."""

import zipfile
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Span
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.odf.ods.formulas import excel_formula, open_formula
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import cell, figure, formula, ods, p, row, sheet, span
from tests.pipelines.formats.odf.copies import cells, comments, part, replaced

NUMBER = '<number:number number:decimal-places="2" number:min-integer-digits="1" number:grouping="true"/>'
DATE = (
    '<number:day number:style="long"/><number:text>. </number:text>{}'
    '<number:text> </number:text><number:year number:style="long"/>'
)
DATA_STYLES = {
    "euro": (
        "currency",
        f"{NUMBER}<number:text> </number:text><number:currency-symbol>€</number:currency-symbol>",
    ),
    "rate": ("percentage", f"{NUMBER}<number:text>%</number:text>"),
    "day": ("date", DATE.format('<number:month number:style="long" number:textual="true"/>')),
    "text": ("text", "<number:text-content/>"),
}
STYLES = build.TEXT_STYLES + "".join(
    f'<number:{kind}-style style:name="N{name}">{content}</number:{kind}-style>'
    f'<style:style style:name="{name}" style:family="table-cell" style:data-style-name="N{name}"/>'
    for name, (kind, content) in DATA_STYLES.items()
)


def styled(name, shown="", stored=""):
    return f'<table:table-cell table:style-name="{name}" {stored}>{shown and p(shown)}</table:table-cell>'


def changed(data, *pairs):
    return replaced(data, *pairs, track=False)


EURO = 'office:value-type="currency" office:currency="EUR" office:value="1200.5"'
DAY = 'office:value-type="date" office:date-value="2026-01-05"'


@pytest.mark.parametrize(
    ("old", "typed", "shown", "value", "stored"),
    [
        (styled("euro", "1,200.50 €", EURO), "1300", "1,300.00 €", 1300, 'office:currency="EUR"'),
        (styled("euro", "1.200,50 €", EURO), "2.500,75 €", "2.500,75 €", 2500.75, '"currency"'),
        (styled("euro", "1.200,50 €", EURO), "1300", "1.300,00 €", 1300, '"1300"'),
        (styled("euro", "#NUM!", EURO.replace("1200.5", "NaN")), "5", "5.00 €", 5, '"5"'),
        (styled("rate"), "7.5%", "7.50%", 0.075, '"percentage"'),
        (styled("day", "05. January 2026", DAY), "2026-03-01", "01. March 2026", 46082, '"2026-03-01"'),
        (styled("day", "05. Januar 2026", DAY), "07. März 2026", "07. März 2026", 46088, '"2026-03-07"'),
        (styled("text"), "0012", "0012", "0012", '"string"'),
        (cell(), "12.5%", "12.5%", 0.125, "number:percentage-style"),
        (cell(), "$1,200", "$1,200", 1200, "number:grouping"),
        (cell(), "2026-03-01 14:30", "2026-03-01 14:30", 46082 + 14.5 / 24, '"2026-03-01T14:30:00"'),
        (cell(), "36:05", "36:05", 36 / 24 + 5 / 1440, '"PT36H05M00S"'),
        (figure(1), "true", "TRUE", True, '"boolean"'),
        (figure(1), "None  yet\nreally", "None  yet\nreally", "None  yet\nreally", '"string"'),
    ],
)
def test_a_typed_value_is_stored_and_shown_as_its_cell_does(old, typed, shown, value, stored):
    copy = changed(ods(row(old), styles=STYLES), ("Costs!A1", typed))
    block = formats.read(copy.data).blocks[0]
    assert (copy.annotations[0].outcome, block.text, block.cell.value) == (
        "changed",
        shown,
        pytest.approx(value),
    )
    assert stored in part(copy.data)


def test_words_that_stay_keep_their_formatting_and_the_cell_its_note():
    old = cell(f"Teh {span('total')} cost", before=build.comment("Check"))
    copy = changed(ods(row(old), styles=STYLES), ("Teh", "The"), ("cost", "price")).data
    assert f"The {span('total')} price" in part(copy)
    assert comments(copy) == ["Check"]


def test_plain_words_after_raised_ones_are_in_no_span_within_a_span():
    raised = (
        '<style:style style:name="Up" style:family="text">'
        '<style:text-properties style:text-position="super 58%" fo:color="#ff0000"/></style:style>'
    )
    copy = changed(ods(row(cell(f"10{span('6', 'Up')}")), automatic=raised), ("Costs!A1", "106 calls")).data
    assert f"{span('6', 'Up')}{span(' calls', 'ApostilCell1')}" in part(copy)
    assert 'style:text-position="0% 100%" fo:color="#ff0000"' in part(copy)


@given(st.data(), st.text("ab \n", max_size=4))
def test_any_words_of_a_cell_with_several_paragraphs_are_replaced(data, new):
    text = "one two\nthree\nfour"
    content = p(f"one {span('two')}") + p("three") + p("four")
    document = formats.read(
        ods(row(f'<table:table-cell office:value-type="string">{content}</table:table-cell>'))
    )
    start = data.draw(st.sampled_from([0, 4, 8]))
    end = data.draw(st.sampled_from([n for n in (3, 7, 13, 18) if n > start]))
    finding = Finding(spans=[Span(0, start, end)], replacement=f"x{new}y")
    copy = annotate(document, [finding], "Legal", track=False).data
    assert cells(copy)["Costs!A1"].split() == f"{text[:start]}x{new}y{text[end:]}".split()


def test_one_cell_of_a_run_changes_alone_and_a_sheet_grows():
    run = cell("x", 'table:number-columns-repeated="2"')
    data = ods(row(run, attributes='table:number-rows-repeated="2"'))
    copy = changed(data, ("Costs!B1", "y"), ("Costs!F9", "z")).data
    assert cells(copy) == {
        "Costs!A1": "x",
        "Costs!B1": "y",
        "Costs!A2": "x",
        "Costs!B2": "x",
        "Costs!F9": "z",
    }


def test_only_results_that_depend_on_a_changed_cell_are_dropped():
    array = 'table:number-matrix-columns-spanned="2" table:number-matrix-rows-spanned="1"'
    costs = sheet(
        "Costs",
        row(figure(1), figure(2), formula("[.A1]*2", 2), formula("[.B1]*2", 4), formula("Rate+1", 2)),
        row(formula("[.A1:.B1]*3", 3, array), figure(6), formula("[.B2]", 6)),
    )
    name = '<table:named-range table:name="Rate" table:cell-range-address="$Costs.$A$1"/>'
    body = (
        costs
        + sheet("Sum", row(formula("[$Costs.C1]", 2)))
        + f"<table:named-expressions>{name}</table:named-expressions>"
    )
    copy = changed(build.package("ods", body), ("Costs!A1", "5"))
    assert cells(copy.data) == {
        "Costs!A1": "5",
        "Costs!B1": "2",
        "Costs!C1": "=A1*2",
        "Costs!D1": "4",
        "Costs!E1": "=Rate+1",
        "Costs!A2": "=A1:B1*3",
        "Costs!C2": "=B2",
        "Sum!A1": "=Costs!C1",
    }
    assert "(5) have no stored result" in copy.warnings[0]


def test_a_chart_of_a_changed_cell_loses_its_copy_and_its_picture():
    chart = (
        "<office:body><office:chart><chart:chart>"
        '<chart:plot-area table:cell-range-address="Costs.A1:Costs.A2"/>'
        f"{sheet('local', row(figure(4711)))}</chart:chart></office:chart></office:body>"
    )
    shown = (
        '<draw:frame><draw:object xlink:href="./Object 1"/>'
        '<draw:image xlink:href="./ObjectReplacements/Object 1"/></draw:frame>'
    )
    parts = {"Object 1/content.xml": build.part_of("content", chart), "ObjectReplacements/Object 1": "4711"}
    data = ods(row(figure(4711), figure(1), cell(before=shown)), parts=parts)
    copy = zipfile.ZipFile(BytesIO(changed(data, ("Costs!A1", "5")).data))
    assert [
        name for name in copy.namelist() if b"4711" in copy.read(name) or b"Replacements" in copy.read(name)
    ] == []
    assert "4711" in part(changed(data, ("Costs!B1", "5")).data, "Object 1/content.xml")


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("=SUM(A1:B2,'Q1 costs'!$C$3)", "SUM([.A1:.B2];[$'Q1 costs'.$C$3])"),
        (
            '=IFNA(TEXTJOIN(",",TRUE,A:A),{1,2;3,4})',
            'IFNA(COM.MICROSOFT.TEXTJOIN(",";TRUE();[.A:.A]);{1;2|3;4})',
        ),
        ("=SUM(Jan:Feb!A1)", "SUM([$'Jan'.A1:$'Feb'.A1])"),
    ],
)
def test_a_formula_is_stored_as_open_formula(typed, stored):
    names = {name.lower(): name for name in ("Q1 costs", "Jan", "Feb")}
    assert open_formula(typed, names) == f"of:={stored}"
    assert excel_formula(f"of:={stored}") in {typed.replace("TRUE", "TRUE()"), "=SUM(Jan:Feb!A1:A1)"}


def test_a_new_formula_declares_its_language():
    copy = changed(ods(row(figure(1), figure(2))), ("Costs!B1", "=a1*2")).data
    assert (cells(copy)["Costs!B1"], "xmlns:of=" in part(copy)) == ("=A1*2", True)


MERGED = row(cell("a", 'table:number-columns-spanned="2"'), "<table:covered-table-cell/>")
PIVOT = (
    "<table:data-pilot-tables>"
    '<table:data-pilot-table table:target-range-address="Costs.A1:Costs.C3"/>'
    "</table:data-pilot-tables>"
)
PASSWORD = '<s><set name="ModifyPasswordInfo"><item name="hash">AA==</item></set></s>'


@pytest.mark.parametrize(
    ("data", "typed", "reason"),
    [
        (ods(MERGED), "1", "merged into A1"),
        (
            build.package("ods", sheet("Costs", row(cell()), attributes='table:protected="true"')),
            "1",
            "locked",
        ),
        (build.package("ods", sheet("Costs", row(cell())) + PIVOT), "1", "pivot table"),
        (
            build.changed_ods([build.cell_change("a", 1, 2, cell("x"))], row(cell(), figure(2))),
            "1",
            "pending change",
        ),
        (ods(row(cell()), parts={"settings.xml": PASSWORD}), "1", "password"),
        (ods(row(cell())), "=SUM(A1", "closing bracket"),
        (ods(row(cell(), styled("euro", "1,200.50 €", EURO)), styles=STYLES), "$5", "no value for this cell"),
    ],
)
def test_what_cannot_be_typed_becomes_a_suggestion(data, typed, reason):
    copy = changed(data, ("Costs!B1", typed))
    assert (copy.annotations[0].outcome, reason in copy.annotations[0].reason) == ("suggested", True)
    assert cells(copy.data) == cells(data)
