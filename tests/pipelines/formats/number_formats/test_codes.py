import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from apostil.pipelines.formats.number_formats.codes import BUILT_IN, NumberFormat


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("General", 1200, "1200"),
        ("General", 0.1 + 0.2, "0.3"),
        ("General", -1 / 3, "-0.333333333"),
        ("General", 123456789012, "1.23457E+11"),
        ("General", 0.00001, "0.00001"),
        ("General", 1.5e-12, "1.5E-12"),
        ('General" kg"', -2.5, "-2.5 kg"),
        ("[Red]", 7, "7"),
        ("@", 7.5, "7.5"),
        ("0.0%", 0.075, "7.5%"),
        ("0.00", 1.005, "1.01"),
        ("0", 2.5, "3"),
        ("0", -2.5, "-3"),
        ("0.00", -0.001, "0.00"),
        ("#,##0.00", 123456789012345, "123,456,789,012,345.00"),
        ('"$"#,##0.00', -1200, "-$1,200.00"),
        ("#,##0.00\\ [$€-407]", 1200, "1,200.00 €"),
        ("#,##0;[Red](#,##0)", -1200, "(1,200)"),
        (BUILT_IN[44], 1200, "$ 1,200.00"),
        (BUILT_IN[44], -5, "$ (5.00)"),
        (BUILT_IN[44], 0, "$ -"),
        ('0.0,,"m"', 12_345_678, "12.3m"),
        ("#,###", 0, ""),
        ("#.##", 0.5, ".5"),
        ("00000", 501, "00501"),
        ("[<=9999999]###-####;(###) ###-####", 5550100, "555-0100"),
        ("[<=9999999]###-####;(###) ###-####", 2025550100, "(202) 555-0100"),
        ('[>=1000]0.0,"k";0', -5, "-5"),
        ('"Yes";"Yes";"No"', 0, "No"),
        ('0" a;b"', 1, "1 a;b"),
        ("0.00E+00", 12345, "1.23E+04"),
        ("0.00E+00", 0.00099999, "1.00E-03"),
        ("##0.0E+0", 12345, "12.3E+3"),
        ("# ?/?", 1.5, "1 1/2"),
        ("# ??/??", 0.3125, "5/16"),
        ("# ?/8", 2.25, "2 2/8"),
        ("# ?/?", 3, "3"),
        ("?/?", 1.5, "3/2"),
        (BUILT_IN[14], 45306, "2024-01-15"),
        ("dddd, mmmm d, yyyy", 45306, "Monday, January 15, 2024"),
        ("[$-409]DD/MM/YY;@", 45306, "15/01/24"),
        ("d.m.yyyy h:mm AM/PM", 45306.75, "15.1.2024 6:00 PM"),
        ("yyyy-mm-dd hh:mm:ss", 45306.9999999, "2024-01-16 00:00:00"),
        ("mm:ss.00", 61.25 / 86400, "01:01.25"),
        ("[h]:mm", 1.5, "36:00"),
        ("yyyy-mm-dd", 0, "1900-01-00"),
        ('[$-411]ggge"年"m"月"d"日"(aaa)', 45383, "令和6年4月1日(月)"),
        ("[$-411]ge\\.m\\.d", 43585, "H31.4.30"),
        ('[$-ja-JP-x-gannen]ggge"年"', 43586, "令和元年"),
        ("ggee", 32515, "昭64"),
        ("[$-404]e/m/d", 45383, "113/4/1"),
        ("[$-107041E]d/m/yyyy", 45383, "1/4/2567"),
        ("d/m/bb", 45383, "1/4/67"),
        ("e aaaa", 45383, "2024 Monday"),
        ("yyyy-mm-dd", 59, "1900-02-28"),
        ("yyyy-mm-dd", 60, "1900-02-29"),
        ("yyyy-mm-dd", 61, "1900-03-01"),
        ("yyyy-mm-dd", -1, "-1"),
        ("yyyy-mm-dd", 1e9, "1000000000"),
    ],
)
def test_numbers_show_as_in_excel(code, value, shown):
    assert NumberFormat(code, WINDOWS_EPOCH).number(float(value)) == shown


def test_dates_count_from_1904_where_the_workbook_says_so():
    assert NumberFormat("ddd yyyy-mm-dd", MAC_EPOCH).number(0.0) == "Fri 1904-01-01"


def test_the_last_section_is_for_text():
    assert NumberFormat('0;0;0;"Dear "@', WINDOWS_EPOCH).text("Legal") == "Dear Legal"
    assert not NumberFormat(BUILT_IN[44], WINDOWS_EPOCH).changes_text


CODES = [
    *'0#?.,%/;@"\\_*[]{} 18ymdhsegba',
    "[$-411]",
    "E+",
    "[h]",
    "AM/PM",
    "General",
    "[<0]",
    "[$€]",
    "0" * 60,
    "%" * 90,
]


@given(
    st.lists(st.lists(st.sampled_from(CODES), max_size=9), min_size=40),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_no_format_makes_a_number_unreadable(codes, value):
    for code in codes:
        assert isinstance(NumberFormat("".join(code), WINDOWS_EPOCH).number(value), str)
