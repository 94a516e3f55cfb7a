import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell, Document, Part
from apostil.pipelines.document.a1 import Address, Area
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.formats.spreadsheet.dependants import Dependants, NamedTable

PARTS = tuple(Part("sheet", name, 0) for name in ("First", "Q1 costs", "Last"))
B2, Z9 = Address(1, 2, 2), Address(0, 9, 26)
NAMES = [("Rate", "'Q1 costs'!$B$2"), ("Twice", "Rate*2"), ("Other", "Last!$A$1"), ("Left", "First!A1")]
TABLE = NamedTable("Sales", 1, Area(1, 1, 9, 3), ["Item", "Net [€]", "Tax"])


def dependants(formulas, changed=(B2,), **more):
    blocks = tuple(Block("", "", Cell(*address, formula=text)) for address, text in formulas.items())
    return Dependants(Document("xlsx", blocks, None, PARTS), changed, NAMES, [TABLE], **more)


@pytest.mark.parametrize(
    "formula",
    [
        *("='Q1 costs'!B2", "=SUM('q1 COSTS'!$A:$C)", "=SUM('Q1 costs'!2:2)", "=SUM(First:Last!B2)"),
        *("=rate", "=Twice+1", "=Left", "=SUM(Sales)", "=SUM(Sales[Net '[€']])", "=SUM(Sales[[Item]:[Tax]])"),
        *('=INDIRECT("x")', "=OFFSET(A1,1,1)", "=Macro(Rate)", "=SUM(A1:INDEX(C:C,3))"),
        "=SUMIF(A1:A5,1,'Q1 costs'!B1)",
    ],
)
def test_a_formula_that_may_read_the_cell_is_stale(formula):
    assert dependants({Z9: formula}).stale == {Z9}


@pytest.mark.parametrize(
    "formula",
    [
        *(
            "=B2",
            "='Q1 costs'!B3",
            "=\"'Q1 costs'!B2\"",
            "='[1]Q1 costs'!B2",
            "=Other",
            "=Macro(B2)",
            "=LOG10(2)+TODAY()",
        ),
        *("=SUM(Sales[Tax])", "=Sales[[#This Row],[Net '[€']]]", "=SUMIF(A1:A5,'Q1 costs'!B1,B1:B5)"),
    ],
)
def test_any_other_keeps_its_result(formula):
    assert not dependants({Z9: formula}).stale


def test_all_the_cells_of_an_array_go_stale_and_take_their_readers_along():
    formulas = {Address(1, 1, 5): "=B1:B2*2", Z9: "='Q1 costs'!E2", Address(2): "='Q1 costs'!E3"}
    arrays = {Address(1, 1, 5): Area(1, 5, 2, 5)}
    assert dependants(formulas, arrays=arrays).stale == {Address(1, 1, 5), Address(1, 2, 5), Z9}
    assert Address(2) in dependants(formulas, arrays=arrays, spilling=arrays).stale


def test_a_charts_range_is_reached_through_formulas_and_names():
    found = dependants({Z9: "=Rate"})
    ranges = ["First!$Z$1:$Z$9", "(Last!$A$1,[0]!Twice)", "First!$Z$1:$Z$8", "[0]!Other"]
    assert list(map(found.reaches, ranges)) == [True, True, False, False]


CELLS = st.tuples(st.integers(1, 20), st.integers(1, 9))


@given(st.dictionaries(CELLS, st.tuples(CELLS, CELLS), max_size=25), st.sets(CELLS, min_size=1, max_size=3))
def test_exactly_the_chain_of_readers_goes_stale(ranges, changed):
    names = {cell: ":".join(cell_name(*end) for end in ends) for cell, ends in ranges.items()}
    expected = set(changed)
    for _ in ranges:
        expected |= {cell for cell in ranges if any(Area.named(names[cell]).holds(*at) for at in expected)}
    formulas = {Address(0, *cell): f"=SUM({name})" for cell, name in names.items()}
    found = dependants(formulas, [Address(0, *cell) for cell in changed])
    assert {address.position for address in found.stale} == expected - changed
