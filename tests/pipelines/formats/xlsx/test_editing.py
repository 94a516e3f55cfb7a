import io
import re
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Protection
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.marked import marked
from tests.pipelines.formats.xlsx.build import (
    LINKS,
    MAIN,
    drawing,
    large_xlsx,
    parts_of,
    raw,
    raw_parts,
    rich_xlsx,
    saved,
    text_row,
    zipped,
)
from tests.support.needs import libreoffice
from tests.support.open_xml_sdk import new_complaints

SHEET, BOOK_LINKS = "xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels"


def edited(data, *pairs, **cells):
    """From (quote or place, replacement) pairs, and from the first sheet's cells by name."""
    document = formats.read(data)
    pairs = [*pairs, *((f"{document.parts[0].name}!{name}", text) for name, text in cells.items())]
    findings = [
        Finding(block=at, replacement=new) if "!" in at else Finding(quote=at, replacement=new)
        for at, new in pairs
    ]
    return annotate(document, findings, "Legal", track=False)


def outcomes(copy):
    return [entry.outcome for entry in copy.annotations]


def opened(copy, **options):
    return openpyxl.load_workbook(io.BytesIO(copy.data), **options)


def test_values_that_are_typed_as_shown_keep_their_kind_and_format():
    copy = edited(
        rich_xlsx(),
        ("15.0%", "17.5%"),
        ("2,400.00", "2,500.50"),
        ("rent", "lease"),
        D2="2026-03-01",
        E2="=b2*c2*2",
        A7="FALSE",
    )
    sheet = opened(copy).active
    assert [cell.value for cell in sheet[2]][:3] == ["Office lease", 0.175, 2500.5]
    assert (sheet["D2"].value.date(), sheet["E2"].value, sheet["A7"].value) == (
        date(2026, 3, 1),
        "=B2*C2*2",
        False,
    )
    assert (sheet["C2"].number_format, sheet["A2"].comment.text) == ('"$"#,##0.00', "Agreed in March")
    assert [(entry.outcome, entry.reason) for entry in copy.annotations] == [("changed", None)] * 6


def test_empty_cells_are_filled_and_get_the_format_that_was_typed():
    typed = {
        "G1": "007",
        "F2": "7.5%",
        "A5": "$1,200.00",
        "B9": "2026-03-01",
        "A9": "12",
        "H20": " two\nlines _x0041_",
    }
    copy = edited(data := rich_xlsx(), **typed)
    shown = {
        block.location.partition("!")[2]: block for block in formats.read(copy.data).blocks if block.cell
    }
    assert {name: shown[name].text for name in typed} == typed
    assert [shown[name].cell.value for name in ("G1", "F2", "A5", "A9")] == ["007", 0.075, 1200, 12]
    assert opened(copy, read_only=True).active.max_row == 20
    assert new_complaints(copy.data, data, "xlsx") == []


def test_a_shared_string_changes_in_one_cell_and_is_gone_once_no_cell_has_it():
    cells = "".join(
        f'<c r="{letter}1" t="s"><v>{n}</v></c>' for letter, n in zip("ABC", (0, 0, 1), strict=True)
    )
    data = raw(f'<row r="1">{cells}</row>', strings="<si><t>Rent</t></si><si><t>Secret</t></si>")
    copy = edited(data, A1="Lease", C1="Lease")
    assert [cell.value for cell in opened(copy).active[1]] == ["Lease", "Rent", "Lease"]
    assert re.findall(b"<t>(.*?)<", parts_of(copy.data)["xl/strings.xml"]) == [b"Rent", b"Lease"]


@pytest.mark.parametrize("shared", [True, False], ids=["shared", "inline"])
def test_rich_text_keeps_its_fonts_and_marks(shared):
    runs = '<r><t>$250</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>'
    runs += "<r><rPr><b/></rPr><t> a m2</t></r>"
    content = 't="s"><v>0</v>' if shared else f't="inlineStr"><is>{runs}</is>'
    parts = raw_parts(f'<row r="1"><c r="A1" {content}</c></row>', strings=f"<si>{runs}</si>")
    if not shared:
        del parts["xl/strings.xml"]
    copy = edited(zipped(parts), ("$250", "$260"), ("m2", "m<sup>2</sup> now"))
    assert marked(formats.read(copy.data).blocks[0]) == "$260^2^ a m^2^ now"
    value = opened(copy, rich_text=True).active["A1"].value if shared else None
    assert not shared or [bool(run.font.b) for run in value[1:]] == [False, True, True, True]


def test_words_that_a_format_adds_are_not_the_cells_own():
    data = raw(text_row("Rent").replace('t="', 's="1" t="'), formats=["&quot;Item: &quot;@"])
    assert opened(edited(data, ("Rent", "Lease"))).active["A1"].value == "Lease"
    assert outcomes(edited(data, ("Item", "Thing"))) == ["suggested"]


def test_the_copies_of_a_shared_formula_outlive_its_first_cell():
    parts = parts_of(large_xlsx(40, 1))
    link = f'<Relationship Id="rId9" Type="{LINKS}/calcChain" Target="calcChain.xml"/></Relationships>'
    parts[BOOK_LINKS] = parts[BOOK_LINKS].replace(b"</Relationships>", link.encode())
    parts["xl/calcChain.xml"] = f'<calcChain xmlns="{MAIN}"><c r="G2" i="1"/></calcChain>'
    copy = edited(zipped(parts), G2="5.00", G4="=1")
    assert [cell.value for cell in opened(copy).active["G"][1:]] == [
        5,
        "=D3*E3*(1-F3)",
        "=1",
        "=D5*E5*(1-F5)",
    ]
    assert opened(copy, data_only=True).active["G3"].value > 0
    assert "formula is gone: =D2*E2*(1-F2)" in copy.annotations[0].reason
    assert not any(b"calcChain" in name.encode() + part for name, part in parts_of(copy.data).items())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A workbook with a table, a name, an array and a chart, as LibreOffice has calculated it."""
    book = openpyxl.Workbook()
    (sales := book.active).title = "Sales"
    for row in (["Item", "Net"], ["Desks", 10], ["Lamps", 20]):
        sales.append(row)
    sales.add_table(Table(displayName="Orders", ref="A1:B3"))
    sales["D1"], sales["D2"], sales["E2"] = 0.25, "=D1*100", ArrayFormula("E2:E3", "=B2:B3*2")
    book.defined_names["Total"] = DefinedName("Total", attr_text="Sums!$A$1")
    sums = book.create_sheet("Sums")
    sums.append(
        ["=SUM(Orders[Net])", "=Total*(1+Sales!D1)", "=Sales!E3", '=INDIRECT("Sales!B"&2)', "=Sales!D2"]
    )
    sums.add_chart(chart := BarChart(), "A5")
    chart.add_data(Reference(sums, 2, 1, 2, 1))
    chart.add_data(Reference(sums, 5, 1, 5, 1))
    (path := tmp_path_factory.mktemp("model") / "model.xlsx").write_bytes(saved(book))
    return libreoffice(path, "xlsx")


def results(data):
    return [cell.value for cell in openpyxl.load_workbook(io.BytesIO(data), data_only=True)["Sums"][1]]


def test_no_dependent_result_is_left_and_libreoffice_calculates_the_new_ones(model, tmp_path):
    assert results(model) == [30, 37.5, 40, 10, 25]
    copy = edited(
        model, ("Sums!F1", "=SUM((Sales!B2:B3>11)*Sales!B2:B3)+IFNA(1,2)"), B2="12", B3="40", B1="Net [€]"
    )
    assert outcomes(copy) == ["changed"] * 4
    assert results(copy.data) == [None, None, None, None, 25, None]
    assert [
        b.text for b in formats.read(copy.data).blocks if b.story == "chart" and b.text[:1].isdigit()
    ] == ["25"]
    book = opened(copy)
    assert (book["Sums"]["A1"].value, book["Sales"].tables["Orders"].column_names) == (
        "=SUM(Orders[Net '[€']])",
        ["Item", "Net [€]"],
    )
    assert book.calculation.fullCalcOnLoad
    assert new_complaints(copy.data, model, "xlsx") == []
    (path := tmp_path / "copy.xlsx").write_bytes(copy.data)
    assert results(libreoffice(path, "xlsx")) == [52, 65, 80, 12, 25, 53]


@pytest.mark.parametrize(
    ("cell", "text", "reason"),
    [
        ("E3", "1", "one of several"),
        ("B1", "item", "none of its others"),
        ("B1", "", "must be a text"),
        ("B2", "12 or so", "no value"),
        ("B2", "=SUM(B3", "closing bracket"),
        ("A2", "x" * 40_000, "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_changed_exactly_is_suggested_and_the_rest_is_made(model, cell, text, reason):
    copy = edited(model, **{cell: text, "A3": "Bulbs"})
    assert (outcomes(copy), reason in copy.annotations[0].reason) == (["suggested", "changed"], True)
    assert results(copy.data)[:3] == [30, 37.5, 40]


def test_only_the_unlocked_cells_of_a_protected_sheet_change():
    book = openpyxl.Workbook()
    book.active.append(["Locked", "Open"])
    book.active["B1"].protection, book.active.protection.sheet = Protection(locked=False), True
    copy = edited(saved(book), A1="x", B1="y", C1="z")
    assert outcomes(copy) == ["suggested", "changed", "suggested"]
    assert [cell.value for cell in opened(copy).active[1]] == ["Locked", "y", None]


def test_covered_cells_and_words_outside_cells_are_not_changed():
    copy = edited(rich_xlsx(), ("Draft", "Final"), ("Share Price", "Rate"), B6="x")
    assert outcomes(copy) == ["suggested"] * 3


def test_a_totals_row_and_its_table_agree():
    book = openpyxl.Workbook()
    for row in (["Item", "Net"], ["Desks", 10], ["Total", "=SUBTOTAL(109,B2:B2)"]):
        book.active.append(row)
    book.active.add_table(Table(displayName="Orders", ref="A1:B3", totalsRowCount=1))
    copy = edited(data := saved(book), A3="Sum", B3="=MAX(Orders[Net])")
    label, total = opened(copy).active.tables["Orders"].tableColumns
    assert (label.totalsRowLabel, total.totalsRowFunction, total.totalsRowFormula.attr_text) == (
        "Sum",
        "custom",
        "MAX(Orders[Net])",
    )
    assert new_complaints(copy.data, data, "xlsx") == []


def test_a_pivot_table_is_refreshed_and_a_linked_text_box_emptied():
    key, kind, name, box = drawing(("7", ""))
    box = box.replace("<sp>", '<sp textlink="$A$2">').replace("a:r>", "a:fld>")
    parts = raw_parts(
        text_row("Net") + '<row r="2"><c r="A2"><v>7</v></c></row>',
        after='<drawing r:id="rId9"/>',
        related=[(key, kind, name, box)],
    )
    link = f'<Relationship Id="rId9" Type="{LINKS}/pivotCacheDefinition" Target="cache.xml"/></Relationships>'
    parts[BOOK_LINKS] = parts[BOOK_LINKS].replace("</Relationships>", link)
    parts["xl/cache.xml"] = (
        '<cache><cacheSource><worksheetSource ref="A1:A2" sheet="Costs"/></cacheSource></cache>'
    )
    copy = edited(zipped(parts), A1="Gross", A2="8")
    assert outcomes(copy) == ["suggested", "changed"]
    assert [block.text for block in formats.read(copy.data).blocks] == ["Net", "8"]
    assert b'refreshOnLoad="1"' in parts_of(copy.data)["xl/cache.xml"]


CELLS = st.tuples(st.integers(1, 5), st.integers(1, 4))
VALUES = st.integers(-999, 999) | st.text("ab<&é🙂", min_size=1, max_size=4) | st.just("=1+1")


@given(
    st.dictionaries(CELLS, VALUES, min_size=1),
    st.dictionaries(CELLS, VALUES | st.none(), min_size=1),
    st.booleans(),
)
def test_any_cells_take_any_values_and_the_others_keep_theirs(old, new, bare):
    book = openpyxl.Workbook()
    for (row, column), value in old.items():
        book.active.cell(row, column, value)
    parts = parts_of(saved(book))
    if bare:  # the first cell of a row need not say where it is
        parts[SHEET] = re.sub(rb' r="A\d"', b"", parts[SHEET])
    new = {at: value for at, value in new.items() if at in old or value is not None}
    copy = edited(
        zipped(parts), **{cell_name(*at): "" if value is None else str(value) for at, value in new.items()}
    )
    was_text = {at for at, value in old.items() if isinstance(value, str) and value != "=1+1"}
    expected = old | {
        at: str(value) if at in was_text and value is not None else value for at, value in new.items()
    }
    found = {(cell.row, cell.column): cell.value for row in opened(copy).active.rows for cell in row}
    assert {at: value for at, value in found.items() if value is not None} == {
        at: value for at, value in expected.items() if value is not None
    }
