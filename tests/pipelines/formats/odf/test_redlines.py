"""The redline of two text documents."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.formats.odf.odt import redline
from tests.pipelines.formats.odf import build as b
from tests.pipelines.formats.odf.build import cell, listed, odt, p, row
from tests.pipelines.formats.odf.copies import comments, part
from tests.pipelines.formats.odf.drafts import accepted, rejected
from tests.pipelines.formats.odf.versions import Versions, seen

SEEDS = st.integers(0, 2**32)
FEES = "The Customer shall pay the fees within thirty days."


def compared(old, new):
    return redline(formats.read(old), formats.read(new), "Legal")


def changes(old, new):
    """Returns the changes of a redline that has been seen to lead from the old version to the new."""
    data = compared(old, new).data
    assert (seen(rejected(data)), seen(accepted(data))) == (seen(old), seen(new))
    document = formats.read(data)
    return [(one.kind, one.deleted or document.words(one.spans)) for one in document.revisions]


@settings(max_examples=60)
@given(SEEDS)
def test_any_redline_accepts_to_the_new_version_and_rejects_to_the_old(seed):
    old, new = Versions(random.Random(seed)).pair()
    data, warnings = compared(old, new)
    assert seen(accepted(data)) == seen(new)
    # Each paragraph has its story, cell and text, then its number and level, then its style.
    said = " ".join(warnings)
    known = 3 if "to numbering" in said else 5 if "to paragraph formatting" in said else 6
    assert [one[:known] for one in seen(rejected(data))] == [one[:known] for one in seen(old)]


@settings(max_examples=15)
@given(SEEDS)
def test_a_document_does_not_differ_from_itself(seed):
    data = Versions(random.Random(seed)).pair()[0]
    copy, warnings = compared(data, data)
    assert (formats.read(copy).revisions, comments(copy), warnings) == ((), [], [])


def test_only_the_words_that_differ_are_marked():
    found = changes(odt(p(FEES)), odt(p(FEES.replace("thirty", "sixty"))))
    assert found == [("deleted", "thirty"), ("inserted", "sixty")]


def test_a_new_clause_is_one_change_although_later_numbers_move():
    def contract(number, *clauses):
        reference = b.field(number).replace('"text"', '"number"')
        return odt(listed(*map(p, clauses), attributes='text:style-name="Clauses"') + p(f"See {reference}"))

    document = formats.read(compared(contract(19, FEES, "Term"), contract(20, FEES, "Audit", "Term")).data)
    assert [document.words(one.spans) for one in document.revisions] == ["Audit"]


@pytest.mark.parametrize("turn", [1, -1])
def test_a_paragraph_that_is_split_or_joined_keeps_its_words(turn):
    more = "Interest runs on any late payment from that day."
    found = changes(*[odt(p(f"{FEES} {more}")), odt(p(FEES) + p(more))][::turn])
    assert {text for _, text in found} == {" ", "\n"}


def test_formatting_is_a_change_of_its_own():
    plain, bold = odt(p(FEES)), odt(p(FEES.replace("thirty", b.span("thirty"))))
    assert changes(plain, bold) == changes(bold, plain) == [("formatted", "thirty")]


def test_formatting_that_is_stored_for_a_whole_paragraph_is_the_same():
    automatic = (
        '<style:style style:name="P1" style:family="paragraph">'
        '<style:text-properties fo:font-weight="bold"/></style:style>'
    )
    old = odt(f'<text:p text:style-name="P1">{FEES}</text:p>', automatic=automatic)
    document = formats.read(compared(old, odt(p(f"{b.span(FEES)} Or else."))).data)
    assert [one.kind for one in document.revisions] == ["inserted"]


def test_a_link_that_leads_elsewhere_is_replaced():
    old, new = (
        odt(p(f'Pay <text:a xlink:href="https://{host}/">here</text:a>.')) for host in ("a.test", "b.test")
    )
    assert changes(old, new) == [("deleted", "here"), ("inserted", "here")]


def test_a_row_comes_as_a_row_and_a_merged_one_with_its_others():
    first, plain = row(cell("Item"), cell("Fee")), row(cell("Support"), cell("9"))
    merged = row(cell("a", 'table:number-rows-spanned="2"'), cell("b"))
    merged += row("<table:covered-table-cell/>", cell("c"))
    old, new = (odt(b.sheet("T", first, rows) + p("End")) for rows in (merged, plain))
    assert changes(old, new)
    rows = [one.kind for one in formats.read(compared(old, new).data).revisions if one.subject == "row"]
    assert rows == ["deleted", "deleted", "inserted"]


@pytest.mark.parametrize("turn", [1, -1])
def test_a_paragraph_that_holds_only_a_floating_box_comes_and_goes_with_it(turn):
    box = b.frame(p("Box"), attributes='draw:style-name="Frame" text:anchor-type="paragraph"')
    assert changes(*[odt(p(FEES) + p(box) + p("End")), odt(p(FEES) + p("End"))][::turn])


def test_a_footer_that_went_comes_back():
    old = odt(p(FEES), masters=b.master(f"<style:footer>{p('Draft')}</style:footer>"))
    data = compared(old, odt(p(FEES), masters=b.master(""))).data
    assert [one.text for one in formats.read(rejected(data)).blocks] == [FEES, "Draft"]
    assert "Draft" not in part(accepted(data), "styles.xml")


def test_only_the_new_version_keeps_its_comments():
    old, new = odt(p(f"Gone{b.comment('Old')}") + p(FEES)), odt(p(FEES + b.comment("New")))
    assert comments(compared(old, new).data) == ["New"]


def with_style(name):
    return "".join(f'<text:p text:style-name="{name}">{FEES}{n}</text:p>' for n in range(3))


def with_field(value):
    return p(f'Pay <text:user-field-get text:name="fee">{value}</text:user-field-get>')


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            with_style("Plain"),
            with_style("H1"),
            "“Plain”, and now has “H1”. So it is in the next 2 paragraphs",
        ),
        (with_field(100), with_field(900), "“900” was “100”"),
        (b.drawing("Draft") + p(FEES), p(FEES), "went: “Draft”"),
        (*(listed(p(FEES), attributes=f'text:style-name="{one}"') for one in ("Dots", "Clauses")), "bullet"),
    ],
)
def test_what_cannot_be_tracked_gets_a_comment_and_a_warning(old, new, said):
    data, warnings = compared(odt(old), odt(new))
    (comment,) = comments(data)
    assert (said in comment, len(warnings), formats.read(data).revisions) == (True, 1, ())


def test_headings_that_are_numbered_otherwise_are_warned_of():
    old, new = odt(b.h("Fees"), styles=b.TEXT_STYLES.replace("Part ", "Title ")), odt(b.h("Fees"))
    assert comments(compared(old, new).data) == ["Not tracked: the headings were numbered in another way."]
