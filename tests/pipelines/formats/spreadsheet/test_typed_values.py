from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.datetime import WINDOWS_EPOCH

from apostil.pipelines.document import Cell
from apostil.pipelines.formats.number_formats.codes import BUILT_IN, number_format
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.spreadsheet.typed_values import Display, Typed, typed_value

GENERAL = Display("general")


def serial(text):
    return (datetime.fromisoformat(text) - WINDOWS_EPOCH) / timedelta(1)


def over(shown, value, text, kind="number"):
    return typed_value(text, Cell(0, 1, 1, float(value)), Display(kind, shown, value))


@pytest.mark.parametrize(
    ("shown", "value", "text", "expected"),
    [
        ("$1,200.00", 1200, "$1,350.50", 1350.5),
        ("$1,200.00", 1200, "1350", 1350),
        ("$ 1,200", 1200, "$ (75)", -75),
        ("7.5%", 0.075, "8.2%", 0.082),
        ("1.234,50 €", 1234.5, "2.000,25 €", 2000.25),
        ("1 234,5", 1234.5, "12.5", 12.5),
        ("1,235k", 1234567, "1,300k", 1_300_000),
        ("1.2 m", 1_200_000, "-1.5 m", -1_500_000),
        ("1.20E+03", 1200, "1.30E+04", 13000),
        ("2 1/2", 2.5, "3 1/4", 3.25),
        ("00120", 120, "00130", 130),
        ("(555) 010-1234", 5550101234, "(555) 010-9999", 5550109999),
    ],
)
def test_a_number_that_is_typed_as_shown_stays_a_number(shown, value, text, expected):
    assert over(shown, value, text) == Typed("number", value=expected)


@pytest.mark.parametrize(
    ("shown", "old", "text", "expected"),
    [
        ("15 Jan 2024", "2024-01-15", "3 Feb 2025", "2025-02-03"),
        ("01/15/24", "2024-01-15", "02/03/25", "2025-02-03"),
        ("15.01.2024", "2024-01-15", "02.03.2025", "2025-03-02"),
        ("15-Jan", "2024-01-15", "29-Feb", "2024-02-29"),
        ("Jan-24", "2024-01-31", "Feb-25", "2025-02-01"),
        ("Monday, January 15, 2024", "2024-01-15", "Monday, March 2, 2026", "2026-03-02"),
        ("2024年1月15日", "2024-01-15", "2024年4月1日", "2024-04-01"),
        ("2:30 PM", "1899-12-30T14:30", "12:15 AM", "1899-12-30T00:15"),
        ("03/03/2024", "2024-03-03", "2026-03-01", "2026-03-01"),
        ("03/03/2024", "2024-03-03", "13/04/2024", "2024-04-13"),
        ("03/03/2024", "2024-03-03", "5 March 2026", "2026-03-05"),
    ],
)
def test_a_date_that_is_typed_as_shown_stays_a_date(shown, old, text, expected):
    assert over(shown, serial(old), text, "date") == Typed("date", value=serial(expected))


@pytest.mark.parametrize(
    ("shown", "value", "text", "kind"),
    [
        ("7.5%", 0.075, "8", "number"),
        ("$5", 5, "€6", "number"),
        ("1,235k", 1234567, "1300", "number"),
        ("5", 5, "1,5", "general"),
        ("5", 5, "about 6", "general"),
        ("5", 5, "12345678901234567", "general"),
        ("03/03/2024", serial("2024-03-03"), "04/05/2024", "date"),
        ("2024-01-15", serial("2024-01-15"), "2024-02-30", "date"),
        ("2024-01-15", serial("2024-01-15"), "45000", "date"),
    ],
)
def test_a_value_that_would_be_a_guess_is_refused(shown, value, text, kind):
    with pytest.raises(Unwritable, match="no value for this cell"):
        over(shown, value, text, kind)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-12.5", Typed("number", value=-12.5)),
        ("7.5%", Typed("number", value=0.075, code="0.0%")),
        ("$1,200.00", Typed("number", value=1200, code='"$"#,##0.00')),
        ("2026-03-01", Typed("date", value=serial("2026-03-01"), code="yyyy-mm-dd")),
        ("37:30", Typed("date", value=37.5 / 24, code="[h]:mm")),
        ("true", Typed("truth", value=True)),
        ("=A1", Typed("formula", "=A1")),
        ("'=A1", Typed("text", "=A1")),
        (" ", Typed("empty")),
        *(
            (text, Typed("text", text))
            for text in ("007", "+44 20 7946", "3 desks", "1/2", "'Tis", "Q1", "=")
        ),
    ],
)
def test_an_empty_cell_takes_what_is_typed(text, expected):
    assert typed_value(text, None, GENERAL)._replace(remark="") == expected


def test_text_stays_text_unless_its_cell_is_formatted_for_values():
    old, money = Cell(0, 1, 1, "TBD"), Display("number", "$5", 5)
    assert typed_value("2024", old, GENERAL)[:2] == ("text", "2024")
    assert typed_value("=1 each", old, money, whole=False) == Typed("text", "=1 each")
    assert typed_value("$6", old, money) == Typed("number", value=6)
    assert typed_value("Q1", None, money) == Typed("text", "Q1")
    assert "stored as text" in typed_value("03/04/2026", None, GENERAL).remark
    assert typed_value("n/a", Cell(0, 1, 1, 5.0), money) == Typed("text", "n/a")


def test_part_of_a_formulas_result_cannot_be_replaced():
    with pytest.raises(Unwritable, match="result"):
        typed_value("Total 6", Cell(0, 1, 1, "Total 5", '="Total "&A2'), GENERAL, whole=False)


CODES = [
    "0",
    "#,##0.00",
    "0.0%",
    '"€"#,##0;-"€"#,##0',
    "#,##0,",
    '0.0,,"m"',
    BUILT_IN[44],
    BUILT_IN[39],
    "0.00E+00",
]


@given(
    st.sampled_from(CODES), st.floats(1e6, 1e9), st.floats(-1e9, 1e9).filter(lambda value: abs(value) > 1e-9)
)
def test_any_number_typed_as_its_format_shows_it_shows_so_again(code, example, value):
    show = number_format(code, WINDOWS_EPOCH).number
    assert show(over(show(example), example, show(value)).value).strip("()-$ ") == show(value).strip("()-$ ")


def test_a_negative_figure_that_rounds_to_nothing_is_typed_and_shown_as_zero():
    show = number_format('"€"#,##0;-"€"#,##0', WINDOWS_EPOCH).number
    assert show(over(show(1e6), 1e6, show(-0.25)).value) == show(-0.0) == "€0"
