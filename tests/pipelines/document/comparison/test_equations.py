"""Whether a changed equation counts as tracked."""

import pytest

from apostil.pipelines import compare, read
from tests.pipelines.formats.docx.build import BY_LEGAL, p, word


def term(text, change=""):
    words = f"<m:t>{text}</m:t>"
    return (
        f'<m:r><w:{change} w:id="9" {BY_LEGAL}>{words}</w:{change}></m:r>'
        if change
        else f"<m:r>{words}</m:r>"
    )


def price(above, below, rest=" a year."):
    fraction = f"<m:f><m:num>{above}</m:num><m:den>{below}</m:den></m:f>"
    return read(word(p("The price rises by ", f"<m:oMath>{fraction}</m:oMath>", rest)))


@pytest.mark.parametrize(
    ("above", "below", "tracked"),
    [
        (term("a") + term("+b", "ins"), term("12"), True),
        (term("a"), term("12", "del") + term("10", "ins"), True),
        (term("a") + term("+b", "ins"), term("10"), False),
        (term("a"), term("11", "del") + term("10", "ins"), False),
    ],
)
def test_it_is_tracked_if_rejecting_brings_the_old_one_back(above, below, tracked):
    found = compare(price(term("a"), term("12")), price(above, below)).differences
    assert found
    assert all(one.tracked for one in found) == tracked


def test_an_untracked_word_beside_it_stays_untracked():
    returned = price(term("a") + term("+b", "ins"), term("12"), " in each and every month.")
    found = compare(price(term("a"), term("12"), " in each and every year."), returned).differences
    assert [one.new for one in found if not one.tracked] == ["month"]


def test_an_equation_that_changed_in_its_middle_is_not_also_an_untracked_object():
    def area(*terms):
        return read(word(p(f"<m:oMath>{''.join(terms)}</m:oMath>")))

    found = compare(area(term("A=2πr+h")), area(term("A="), term("2", "del"), term("πr+h"))).differences
    assert [(one.old, one.new, one.tracked) for one in found] == [("2πr", "πr", True)]
