import openpyxl
import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Block, Cell, Document, Part
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.sheets.error_values import formula_errors
from apostil.pipelines.steps.checks.sheets.runs import formula_runs
from apostil.pipelines.steps.checks.sheets.text_numbers import numbers_as_text
from apostil.pipelines.steps.checks.sheets.totals import short_totals
from tests.pipelines.formats.xlsx.build import large_xlsx, saved

CHECKS = [formula_errors, formula_runs, numbers_as_text, short_totals]


def block(table, row, column, entry):
    """An entry is a number, a text, a formula, or a formula and its error."""
    formula, value = (
        entry if isinstance(entry, tuple) else (entry, 1) if str(entry)[0] == "=" else (None, entry)
    )
    cell = Cell(
        table,
        row,
        column,
        value if isinstance(value, str) else float(value),
        formula,
        isinstance(entry, tuple),
    )
    return Block(str(value), cell_name(row, column), cell=cell)


def found(check, *sheets):
    """For each finding: its first cell, how often it occurs, and its comment."""
    blocks, parts = [], []
    for table, rows in enumerate(sheets):
        parts.append(Part("sheet", f"Sheet{table + 1}", len(blocks)))
        for row, entries in enumerate(rows, 1):
            blocks += [block(table, row, n, e) for n, e in enumerate(entries, 1) if e is not None]
    document, groups = Document("xlsx", tuple(blocks), None, tuple(parts)), {}
    for hit in check(CheckContext(document)):
        groups.setdefault(hit.key, []).append(hit)
    return [(document.blocks[f[0].spans[0].block].location, len(f), f[0].comment) for f in groups.values()]


def places(check, *sheets):
    return [(location, count) for location, count, _ in found(check, *sheets)]


def orders(count=8, **changes):
    """Column D multiplies B by C. `changes` replaces its cells, as in `D4=12`."""
    rows = [["Item", n, 2.5, changes.get(f"D{n}", f"=B{n}*C{n}")] for n in range(2, count + 2)]
    return [["Name", "Quantity", "Price", "Net"], *rows]


def column(heading, *entries):
    return [[entry] for entry in (heading, *entries)]


@pytest.mark.parametrize("check", CHECKS)
def test_sound_workbooks_and_other_documents_give_nothing(check):
    assert not list(check(CheckContext(formats.read(large_xlsx(800, 1)))))
    table = Document("docx", [Block("12", "page 1", cell=Cell(0, 1, 1))], None, [Part("page", "1", 0)])
    assert not list(check(CheckContext(table)))


def test_a_break_is_told_with_the_formula_that_belongs_there():
    typed, other = found(formula_runs, orders(12, D4=12, D8="=B8*C7"))
    assert typed == (
        "D4",
        1,
        "This is a typed number among the 10 copies of one formula in its column. "
        "Copied here, that formula is =B4*C4",
    )
    assert other[0] == "D8"
    assert "=B8*C7, differs" in other[2]


def test_breaks_along_a_row_and_in_the_last_row():
    assert places(formula_runs, [[100, "=A1*1.1", "=B1*1.1", 130, "=D1*1.1", "=E1*1.1"]]) == [("D1", 1)]
    assert places(formula_runs, orders(D9=12)) == [("D9", 1)]


def test_many_breaks_in_one_run_are_one_finding():
    assert places(formula_runs, orders(60, D4=1, D9=1, D20=1, D22=1, D50=1)) == [("D4", 5)]


@pytest.mark.parametrize(
    "rows",
    [
        orders(D2=12),
        orders(D5="=SUM(D2:D4)"),
        orders(D5="=D3+D4"),
        orders(D9="=SUM(D2:D8)"),
        orders(D5="n/a"),
        orders(D5="=+$B5 * C5"),
        orders(30, D7=1, D13=1, D19=1, D25=1),
        [*orders(), ["Total", 44, 20, 110]],
        [*orders(), ["Freight", None, None, 15]],
        column("Paid", "=TRUE()", "=TRUE()", "=FALSE()", "=TRUE()", "=TRUE()"),
        column("Balance", 100, "=A2+B3", "=A3+B4", "=A4+B5", "=A5+B6"),
    ],
)
def test_what_is_meant_breaks_no_run(rows):
    assert found(formula_runs, rows) == []


@pytest.mark.parametrize(
    ("total", "missed", "right"),
    [
        ("=SUM(A2:A5)", "A6", "=SUM(A2:A6)"),
        ("=ROUND(AVERAGE($A$2:$A4),2)", "A5:A6", "=ROUND(AVERAGE($A$2:$A6),2)"),
        ("=SUBTOTAL(9,A3:A6)", "A2", "=SUBTOTAL(9,A2:A6)"),
    ],
)
def test_a_short_total_is_told_with_the_right_formula(total, missed, right):
    comment = f"{total} leaves out {missed}. With all the figures, it is {right}"
    assert found(short_totals, column("Cost", 1, 2, 3, 4, 5, None, total)) == [("A8", 1, comment)]


def test_a_short_total_of_formulas_that_were_never_calculated():
    book = openpyxl.Workbook()
    for row in [*orders(), ["Total", None, None, "=SUM(D2:D8)"]]:
        book.active.append(row)
    [hit] = short_totals(CheckContext(formats.read(saved(book))))
    assert hit.comment.endswith("=SUM(D2:D9)")


def test_short_totals_along_rows_and_on_other_sheets():
    months = [["Jan", "Feb", "Mar", "Apr", "Year"], *([1, 2, 3, 4, f"=SUM(A{n}:C{n})"] for n in range(2, 72))]
    assert places(short_totals, months) == [("E2", 70)]
    [(_, _, comment)] = found(short_totals, column("Cost", *range(12)), [["=SUM(Sheet1!A2:A12)"]])
    assert comment.endswith("=SUM(Sheet1!A2:A13)")


@pytest.mark.parametrize(
    "rows",
    [
        column("Cost", 1, 2, 3, "=SUM(A2:A4)", "=AVERAGE(A2:A4)"),
        column(2024, 1, 2, 3, 4, "=SUM(A2:A5)"),
        column("Cost", 1, 2, "=SUM(A2:A3)", 3, 4, "=SUM(A5:A6)", "=A4+A7"),
        column("Cost", 1, 2, 3, 4, "=SUM(A2:A4)-A5"),
        column("Cost", 1, 2, 3, 4, "=SUM(A2:A3)", "=SUM(A4:A5)"),
        [[n, f"=SUM(A$1:A{n})"] for n in range(1, 12)],
        [["Q1", "Q2", "Q3", "Target", "Total"], [1, 2, 3, 9, "=SUM(A2:C2)"]],
        [["Id", "Rent", "Food", "Fuel", "Total"], [7, 1, 2, 3, "=SUM(B2:D2)"]],
        [["Rent", 1], ["Food", 2], ["Fuel", 3], ["of which diesel", 1], ["Total", "=SUM(B1:B3)"]],
    ],
)
def test_totals_that_are_complete(rows):
    assert found(short_totals, rows) == []


def test_an_error_is_reported_where_it_arises_and_once():
    rows = [[1, 0, (f"=A{n}/B{n}", "#DIV/0!"), (f"=C{n}*2", "#DIV/0!")] for n in (1, 2, 3)]
    summary = [[("=SUM(Sheet1!C:C)", "#DIV/0!")]]
    comment = "This formula divides by zero or by an empty cell, and gives #DIV/0!: =A1/B1"
    assert found(formula_errors, rows, summary) == [("C1", 3, comment)]


def test_broken_references_count_even_when_their_error_is_caught():
    rows = [["=IFERROR(#REF!*2,0)", '=IF(A1="#REF!",1,0)', ("=IF(A1,A1,NA())", "#N/A"), (None, "#N/A")]]
    assert places(formula_errors, rows) == [("A1", 1), ("D1", 1)]


def test_one_error_all_over_a_sheet_is_one_finding():
    assert places(formula_errors, [[(f"=Name_{n}", "#NAME?")] for n in range(9)]) == [("A1", 9)]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (column("Stock", 10, 250, "30", 4, " 1,200.50", 7), ("A4", 2)),
        (column("Betrag", "1.200,50", "13,00", "7"), ("A2", 3)),
        (column("March", "$1,200", "$35", "(4.50)"), ("A2", 3)),
        (column("Salary", 52000, "61000", 48000), ("A3", 1)),
        (column("mass_g", 4100, "3900", 5200), ("A3", 1)),
        (column("Item", 1, "2", "=SUM(A2:A3)"), ("A3", 1)),
        ([["Sales", 10, 20, "30", 40]], ("D1", 1)),
    ],
)
def test_figures_stored_as_text(rows, expected):
    assert places(numbers_as_text, rows) == [expected]


@pytest.mark.parametrize(
    "rows",
    [
        column("Town", "01067", 10115, "80331", 20095),
        column("Town", 10115, "80331", 20095, 50667),
        column("Postcode", 1010, "80331", 200, 50667),
        column("Customer ID", 7, "81", 200, 5),
        column("Price code", "10", "20", "30"),
        column("Contact", "2025550100", 12, 13),
        column("Clause", "1.10", "1.11", "1.12"),
        column("Rank", "1", "2", "3"),
        column("2024", 10, 20, 30),
        column("Stock", 10, "1.2.3", 30, "12 boxes", '="7"', 4),
    ],
)
def test_codes_and_headings_are_not_figures(rows):
    assert found(numbers_as_text, rows) == []
