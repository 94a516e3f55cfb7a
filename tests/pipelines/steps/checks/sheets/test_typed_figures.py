"""Numbers that are typed where a formula belongs, and percentages that are added."""

import pytest

from apostil.pipelines.document import Block, Cell, Document, Part
from apostil.pipelines.document.cell_names import cell_name
from tests.pipelines.steps.typed import findings

QUARTERS = ["GBP", "Q1", "Q2", "Q3", "Q4", "Year"]
SALES = ["Sales", 100, 200, 300, 400, ("=SUM(B2:E2)", 1000)]


def block(row, column, entry, hidden):
    """An entry is a number, a text, a percentage such as "5%", a formula, or a formula and its result."""
    formula, shown = (
        entry if isinstance(entry, tuple) else (entry, 1) if str(entry)[0] == "=" else (None, entry)
    )
    is_share = str(shown).endswith("%") and shown[0].isdigit()
    value = float(shown[:-1]) / 100 if is_share else shown if isinstance(shown, str) else float(shown)
    return Block(str(shown), cell_name(row, column), Cell(0, row, column, value, formula), hidden=hidden)


def found(rows, hidden_row=None):
    blocks = [
        block(row, column, entry, row == hidden_row)
        for row, entries in enumerate(rows, 1)
        for column, entry in enumerate(entries, 1)
        if entry is not None
    ]
    book = Document("xlsx", tuple(blocks), None, (Part("sheet", "Sheet1", 0),))
    return {(f.rule, blocks[f.spans[0].block].location): f.comment for f in findings(book, "all")}


def across(label, formula, *rest, count=4, shown=1):
    return [label, *((formula.replace("@", column), shown) for column in "BCDE"[:count]), *rest]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([QUARTERS, SALES, across("Cost", "=@2/2", 250, "=SUM(B3:E3)", count=3)], ("formula-runs", "E3")),
        ([["Cash", 210], ["Stock", 340], ["Total assets", 580]], ("typed-totals", "B3")),
        (
            [["Area", "Q1", "Q2", "Total"], ["N", 10, 20, 30], ["S", 40, 50, 99], ["W", 15, 25, 40]],
            ("typed-totals", "D3"),
        ),
        (
            [
                QUARTERS,
                SALES,
                ["Profit", 9, 8, 7, 6],
                across("Margin", "=@3/@2", ("=SUM(B4:E4)", "17%"), shown="4%"),
            ],
            ("summed-percentages", "F4"),
        ),
        (
            [QUARTERS, ["Margin", "20%", "30%", "25%", "35%", ("=SUM(B2:E2)", "110%")]],
            ("summed-percentages", "F2"),
        ),
        ([QUARTERS, SALES, across("VAT", "=@2*20%")], ("typed-rates", "B3")),
        (
            [
                QUARTERS[:5],
                *(["Item", n, n, n, n] for n in (1, 2, 3)),
                ["Total", "=SUM(B2:B4)", "=SUM(C2:C3)", "=SUM(D2:D4)", "=SUM(E2:E4)"],
            ],
            ("short-totals", "C5"),
        ),
    ],
)
def test_one_fault_is_one_finding(rows, expected):
    assert list(found(rows)) == [expected]


@pytest.mark.parametrize(
    "rows",
    [
        [[*QUARTERS[:4], "Budget"], SALES[:5], across("Cost", "=@2/2", 250, count=3)],
        [QUARTERS, SALES[:4], across("Cost", "=@2/2", 250, count=3)],
        [["Cash", 210.4], ["Stock", 340.3], ["Total", 551]],
        [["Cash", 210], ["Stock", 340], ["Total", ("=B1*3", 630)]],
        [["Row Labels", "Sum of pay"], ["A", 210], ["B", 340], ["Grand Total", 580]],
        [["A", 10, None, "X", 7], ["B", 20, None, "Y", 8], ["Total", 30, None, "Z", 19]],
        [QUARTERS, SALES, across("Share", "=@2/$F2", ("=SUM(B3:E3)", "90%"), shown="20%")],
        [QUARTERS, ["Weight", "20%", "30%", "25%", "15%", ("=SUM(B2:E2)", "90%")]],
        [QUARTERS, SALES, across("Half", "=@2*0.5")],
        [QUARTERS, SALES, across("VAT at 20%", "=@2*0.2")],
    ],
)
def test_what_is_meant_is_left_alone(rows):
    assert found(rows) == {}


def test_a_typed_rate_is_compared_with_its_input_unless_that_is_hidden():
    rows = [QUARTERS, SALES, across("Tax", "=@2*0.19"), [], ["Tax rate", "25%"]]
    assert "0.19 is typed into this formula, but “Tax rate” in B5 is 25%." in found(rows)["typed-rates", "B3"]
    assert "25" not in found(rows, hidden_row=5)["typed-rates", "B3"]


def test_no_comment_on_a_total_repeats_a_hidden_figure():
    rows = [["Cash", 210], ["Secret", 777], ["Stock", 340], ["Total", 1400]]
    comment = found(rows, hidden_row=2)["typed-totals", "B4"]
    assert "777" not in comment
    assert "1,327" not in comment


def test_a_hidden_row_is_told_once():
    assert found([QUARTERS, SALES], hidden_row=2)["hidden-content", "A2"].endswith("6 such cells, up to F2.")
