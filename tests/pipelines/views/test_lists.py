from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from apostil.pipelines import formats
from apostil.pipelines.document import Block, Document, Part
from apostil.pipelines.document.a1 import Area, Formula
from apostil.pipelines.views import lists
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.docx.build import BY_LEGAL, deleted, inserted, p
from tests.pipelines.views.documents import listed, prose, sheet


def rows(*arguments):
    return [astuple(entry) for entry in listed(*arguments)]


def clause(number, text, heading=0):
    return Block(text, f"clause {number}", label=number, heading=heading)


def test_the_outline_has_headings_and_clauses_with_their_sizes():
    document = prose(
        clause("1", "Payment", 1), clause("1.1", "Due Date. It is due."), "More.", clause("2", "Law", 1)
    )
    assert rows(lists.outline, document) == [
        ("b1", "clause 1", "Payment", 1, 32),
        ("b2", "clause 1.1", "Due Date", 2, 25),
        ("b4", "clause 2", "Law", 1, 3),
    ]


def test_a_long_outline_has_its_sub_clauses_only_at_a_place():
    document = prose(*(clause(f"{n}{sub}", "Words") for n in range(1, 301) for sub in ("", ".1", ".1.1")))
    assert len(listed(lists.outline, document)) == 600
    assert [one.location for one in listed(lists.outline, document, "7")] == [
        "clause 7",
        "clause 7.1",
        "clause 7.1.1",
    ]


def test_the_outline_of_a_deck_is_its_slides_and_of_a_workbook_its_sheets():
    blocks = (Block("Small print", "slide 1"), Block("Results", "slide 1", heading=1))
    deck = Document("pptx", blocks, None, (Part("slide", "1", 0), Part("slide", "2", 2, hidden=True)))
    assert rows(lists.outline, deck) == [
        ("b1", "slide 1", "Results", 1, 18),
        (None, "slide 2", "(hidden)", 1, 0),
    ]
    book = sheet([None, "Budget"], [None, "Item", 2026, 2027], [None, "Rent", 1, 2])
    assert rows(lists.outline, book) == [("b1", "Costs!B1:D3", "Costs: Item | 2026 | 2027", 1, 24)]
    assert listed(lists.outline, sheet(["Cash", 210_000], ["Debt", 5]))[0].title == "Costs"


def test_a_run_of_copied_formulas_is_one_entry_and_the_odd_one_out_another():
    document = sheet(*([n, f"=A{n}*$A$1", f"=B{n}*$A$1" if n != 4 else "=B4*2"] for n in range(1, 7)))
    assert rows(lists.formulas, document) == [
        ("Costs!B1:C3", "=A1*$A$1", "1"),
        ("Costs!B4", "=A4*$A$1", "4"),
        ("Costs!C4", "=B4*2", "4"),
        ("Costs!B5:C6", "=A5*$A$1", "5"),
    ]
    for limit in (0, 1000):
        with mock.patch.object(lists, "_MAX_READ_DIRECTLY", limit):
            assert rows(lists.formulas, document, "C2:D3") == [("Costs!C2:C3", "=B2*$A$1", "2")]


@given(st.lists(st.lists(st.sampled_from([None, 5, "=K10", "=K10+$A$1", "=L10"]), max_size=4), max_size=5))
def test_the_runs_give_every_formula_back_once(grid):
    def copied(value, row, column):
        return Formula(value, 1, 1).at(row, column) if isinstance(value, str) else value

    document = sheet(
        *([copied(v, r, c) for c, v in enumerate(values, 1)] for r, values in enumerate(grid, 1))
    )
    found = [
        (row, column, Formula(entry.formula, area.top, area.left).at(row, column))
        for entry in listed(lists.formulas, document)
        for area in [Area.named(entry.range.partition("!")[2])]
        for row in range(area.top, area.bottom + 1)
        for column in range(area.left, area.right + 1)
    ]
    assert sorted(found) == [
        (b.cell.row, b.cell.column, b.cell.formula) for b in document.blocks if b.cell.formula
    ]


NEW_PARAGRAPH = p(inserted("A new clause."), properties=f'<w:rPr><w:ins w:id="7" {BY_LEGAL}/></w:rPr>')
NEW_ROW = build.row(
    *(build.cell(p(inserted(word))) for word in ("Fee", "10")), properties=f'<w:ins w:id="8" {BY_LEGAL}/>'
)
BOLD = build.run("bold", f'<w:b/><w:rPrChange w:id="9" {BY_LEGAL}><w:rPr/></w:rPrChange>')


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (p("Pay in ", deleted("30"), inserted("45"), " days."), ("replaced", "30", "45", "text")),
        (p("Pay ", deleted("not "), "now."), ("deleted", "not ", "", "text")),
        (NEW_PARAGRAPH, ("inserted", "", "A new clause.\n", "text")),
        (build.table(NEW_ROW), ("inserted", "", "Fee\n10", "row")),
        (p("Now ", BOLD), ("formatted", "bold", "bold", "text")),
    ],
)
def test_a_change_is_listed_with_its_old_and_new_words(content, expected):
    document = formats.read(build.word(p("Before."), content, p("After.")))
    [change] = listed(lists.changes, document)
    assert (change.kind, change.old, change.new, change.subject) == expected
    assert (change.id, change.author, change.block) == ("r1", "Legal", "b2")
    assert listed(lists.changes, document, "b1") == []


def test_comments_come_with_their_words_in_pages_and_by_place():
    body = [p("See ", build.commented(n, f"words {n}")) for n in range(1, 301)]
    document = formats.read(
        build.word(*body, comments="".join(build.comment(n, f"On {n}") for n in range(1, 301)))
    )
    found = listed(lists.comments, document)
    assert [(one.id, one.quote, one.text, one.block) for one in found] == [
        (f"c{n}", f"words {n}", f"On {n}", f"b{n}") for n in range(1, 301)
    ]
    assert listed(lists.comments, document, "b7-b8") == found[6:8]
