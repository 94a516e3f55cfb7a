import pytest

from apostil.pipelines.document.a1 import Area
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.spreadsheet.dependants import NamedTable
from apostil.pipelines.formats.spreadsheet.formula_syntax import Scope, check_formula

SCOPE = Scope({"costs", "p&l"}, {"rate"}, [NamedTable("Sales", 0, Area(1, 1, 9, 2), ["Net", "Tax rate"])])


def checked(formula):
    return check_formula(formula, SCOPE, (20, 26))


@pytest.mark.parametrize(
    "formula",
    [
        *(
            '=-A1^2%+(B$2 & "a""b")',
            "=IF(A1>=1,,'P&L'!D5)",
            "=TODAY()",
            "=SUM(Costs!A:A,1:2)*Rate",
            "=1.5E-3",
        ),
        *(
            "=SUM(A1:INDEX(A1:A9,2))",
            "=SUMPRODUCT((A1:A9>1)*B1:B9)",
            "=SUM({1,2;3,-4})",
            "=ROW(Z20)",
            "=#N/A",
        ),
        *("=SUM(Sales[Net])", "=Sales[[#Totals],[Tax rate]]", '=SUMIFS(A:A,B:B,">"&C1,OFFSET(A1,1,1),TRUE)'),
    ],
)
def test_a_sound_formula_is_stored_as_typed(formula):
    assert checked(formula) == (formula, formula[1:], False)


def test_a_formula_is_stored_as_excel_spells_it():
    assert checked('=ifna(a1,"x")') == ('=IFNA(A1,"x")', '_xlfn.IFNA(A1,"x")', False)
    assert (
        checked("=Sales[@Net]*Sales[@[Tax rate]]").stored
        == "Sales[[#This Row],[Net]]*Sales[[#This Row],[Tax rate]]"
    )
    assert checked("=SUM((A1:A9>1)*B1:B9)").array


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("=SUM(A1", "closing bracket"),
        ("=A1)", "cannot have “\\)”"),
        ("=A1+", "incomplete"),
        ("=A1 B1", "lacks an operator"),
        ("=2(A1)", "lacks an operator"),
        ("=SUM(A1+,1)", "lacks a value"),
        ("=()", "lacks a value"),
        ('="open', "cannot have"),
        ("=SUM(A1;A2)", "with commas"),
        ("=ROUND(A1)", "number of arguments"),
        ("=SUM()", "number of arguments"),
        ("=SUMIFS(A:A,B:B,1,C:C)", "number of arguments"),
        ("=COUNTIF(A1:A9*2,1)", "needs a reference"),
        ("=SUMME(A1)", "unknown"),
        ("=UNIQUE(A1:A9)", "spill"),
        ("=A1:A9*2", "several values"),
        ("=Sales!A1", "sheet"),
        ("=[1]Costs!A1", "sheet"),
        ("=cmd|'/c calc'!A1", "does not define"),
        ("=Sales[Gross]", "columns"),
        ("=A0", "no sheet has"),
        ("=SUM(Z:Z)", "its own cell"),
        ("=SUM({1,2;3})", "rectangle"),
        (f'="{"x" * 256}"', "255"),
    ],
)
def test_a_formula_that_excel_would_not_open_is_refused(formula, reason):
    with pytest.raises(Unwritable, match=reason):
        checked(formula)
