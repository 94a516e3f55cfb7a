"""Inserting, deleting, accepting, rejecting and answering in text documents."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document.changes import Accept, Reject
from tests.pipelines.formats.odf import build as b
from tests.pipelines.formats.odf.build import cell, gone, listed, marked, odt, p, region, row, tracked
from tests.pipelines.formats.odf.copies import Reading, comments, edited, lines, part, replaced, texts
from tests.pipelines.formats.odf.drafts import accepted, appearance, rejected, settled

CLAUSES = listed(
    p("Fees") + listed(p("Pay in euros."), p("Pay on time.")),
    p("Term") + listed(p("One year.")),
    attributes='text:style-name="Clauses"',
)
CONTRACT = odt(b.h("Terms") + CLAUSES + p("Signed"))
BEFORE = [
    "Part I Terms",
    "18. Fees",
    "18.1 Pay in euros.",
    "18.2 Pay on time.",
    "19. Term",
    "19.1 One year.",
    "Signed",
]
TABLE = b.sheet("T", row(cell("Item"), cell("Fee")), row(cell("Support"), cell("1,200")))
both_ways = pytest.mark.parametrize("track", [True, False])


def final(copy, original, track):
    """Returns the copy as if accepted, having seen that rejecting gives the original."""
    assert {one.outcome for one in copy.edits + copy.annotations} == {"tracked" if track else "changed"}
    assert bool(formats.read(copy.data).revisions) == track
    if track:
        assert appearance(rejected(copy.data)) == appearance(original)
        assert lines(accepted(copy.data)) == lines(copy.data)
    return accepted(copy.data)


@both_ways
@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"after": "b3"}, ["18.1 Pay in euros.", "18.2 New.", "18.3 Pay on time."]),
        ({"before": "b5"}, ["18.2 Pay on time.", "19. New.", "20. Term", "20.1 One year."]),
        ({"after": "b4", "like": "b2"}, ["18.2 Pay on time.", "19. New.", "20. Term"]),
        ({"after": "b3", "like": "b7"}, ["18.1 Pay in euros.", "New.", "18.2 Pay on time.", "19. Term"]),
        ({"after": "b7", "like": "b5"}, ["Signed", "20. New."]),
        ({"before": "b1"}, ["Part I New.", "Part II Terms"]),
    ],
)
def test_a_new_paragraph_is_numbered_like_its_neighbour(edit, expected, track):
    copy = edited(CONTRACT, {"action": "insert", "text": "New.", **edit}, track=track)
    assert "|".join(expected) in "|".join(lines(final(copy, CONTRACT, track)))


@both_ways
@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        (3, 3, ["Part I Terms", "18. Fees", "18.1 Pay on time.", "19. Term", "19.1 One year.", "Signed"]),
        (2, 4, ["Part I Terms", "18. Term", "18.1 One year.", "Signed"]),
        (5, 5, [*BEFORE[:4], "18.3 One year.", "Signed"]),
        (1, 1, BEFORE[1:]),
        (5, 7, BEFORE[:4]),
    ],
)
def test_a_deleted_paragraph_takes_its_number_along(first, last, expected, track):
    copy = edited(CONTRACT, {"action": "delete", "block": f"b{first}", "through": f"b{last}"}, track=track)
    assert lines(final(copy, CONTRACT, track)) == expected


def test_whole_paragraphs_are_listed_as_changes_to_themselves():
    edits = {"action": "insert", "after": "b3", "text": "New."}, {"action": "delete", "block": "b6"}
    document = formats.read(edited(CONTRACT, *edits).data)
    assert [(one.spans[0].block, document.words(one.spans), one.deleted) for one in document.revisions] == [
        (3, "New.", ""),
        (6, "", "One year.\n"),
    ]


def test_new_text_is_formatted_like_most_of_its_neighbour_and_begins_no_page():
    breaking = (
        '<style:style style:name="P1" style:family="paragraph" style:parent-style-name="Plain">'
        '<style:paragraph-properties fo:break-before="page" fo:margin-left="2cm"/></style:style>'
    )
    data = odt(f'<text:p text:style-name="P1">Term: {b.span("the long rest")}</text:p>', automatic=breaking)
    copy = edited(data, {"action": "insert", "after": "b1", "text": "a *b*"}).data
    assert appearance(copy)[1][1] == [("a ", ["Bold"]), ("b", ["Apostil1", "Bold"])]
    assert [part(copy).count(text) for text in ("break-before", "2cm", 'fo:font-style="italic"')] == [1, 2, 1]


@both_ways
def test_a_replacement_makes_and_removes_real_paragraphs(track):
    pairs = ("euros.\nPay on", "euros, and on"), ("One year.", "One year.\nIt renews.")
    assert lines(final(replaced(CONTRACT, *pairs, track=track), CONTRACT, track))[2:6] == [
        "18.1 Pay in euros, and on time.",
        "19. Term",
        "19.1 One year.",
        "19.2 It renews.",
    ]


def test_a_line_feed_among_line_breaks_is_one_too():
    copy = replaced(odt(p("Acme<text:line-break/>Leeds")), ("Acme\nLeeds", "Acme\n1 High St\nLeeds"))
    assert texts(copy.data) == ["Acme\n1 High St\nLeeds"]


@both_ways
def test_every_story_takes_changes(track):
    header = b.master(
        "".join(f"<style:{one}>{p('Draft one')}</style:{one}>" for one in ("header", "header-left"))
    )
    box = b.frame(p("Sign here"), attributes='draw:style-name="Frame"')
    data = odt(p(f"Text{b.footnote('See above')}{box}"), masters=header)
    copy = replaced(data, ("one", "two"), ("above", "below"), ("here", "there"), track=track)
    assert lines(final(copy, data, track)) == ["Text", "See below", "Sign there", "Draft two"]
    assert part(accepted(copy.data), "styles.xml").count("Draft two") == 2


def test_a_drawing_changes_only_directly():
    data = odt(p("Text" + b.drawing("Pay now")))
    assert replaced(data, ("now", "later")).annotations[0].outcome == "suggested"
    assert lines(replaced(data, ("now", "later"), track=False).data) == ["Text", "Pay later"]


@both_ways
def test_rows_are_inserted_and_deleted(track):
    data = odt(TABLE + p("End"))
    edits = (
        {"action": "insert", "after": "b1", "cells": ["Audit"], "comment": "New."},
        {"action": "delete", "block": "b3", "row": True, "comment": "Gone."},
    )
    copy = final(edited(data, *edits, track=track), data, track)
    assert [(one.text, one.cell and one.cell.row) for one in formats.read(copy).blocks] == [
        ("Item", 1),
        ("Fee", 1),
        ("Audit", 2),
        ("", 2),
        ("End", None),
    ]
    assert sorted(comments(copy)) == ["Gone.", "New."]


@both_ways
def test_a_deletion_takes_the_tables_and_notes_inside_it(track):
    data = odt(p("Start") + p(f"Fees{b.footnote('Net')}") + TABLE + p("More") + p("End"))
    copy = final(edited(data, {"action": "delete", "block": "b2", "through": "b8"}, track=track), data, track)
    assert [block.text for block in formats.read(copy).blocks] == ["Start", "End"]


@both_ways
def test_the_only_paragraph_of_a_cell_is_emptied_or_swapped(track):
    data, delete = odt(TABLE + p("End")), {"action": "delete", "block": "b1"}
    assert "An empty paragraph stays" in edited(data, delete, track=track).edits[0].reason
    copy = final(
        edited(data, delete, {"action": "insert", "after": "b1", "text": "Work"}, track=track), data, track
    )
    assert [block.text for block in formats.read(copy).blocks][:2] == ["Work", "Fee"]


def test_a_new_number_is_not_overridden_by_the_stored_one():
    data = odt(b.sheet("T", row(cell("12", 'office:value-type="float" office:value="12"'))))
    assert "office:value" not in part(replaced(data, ("12", "15")).data)


MERGED = b.sheet(
    "T",
    row(cell("a", 'table:number-rows-spanned="2"'), cell("b")),
    row("<table:covered-table-cell/>", cell("c")),
)


@pytest.mark.parametrize(
    ("body", "edit", "cause"),
    [
        (MERGED, {"action": "insert", "after": "b2", "cells": ["x"]}, "merged"),
        (MERGED, {"action": "delete", "block": "b2", "row": True}, "merged"),
        (TABLE, {"action": "insert", "after": "b1", "cells": ["x", "y", "z"]}, "2 cells"),
        (
            f'<text:section text:name="S" text:protected="true">{p("a")}</text:section>',
            {"action": "delete", "block": "b1"},
            "protected section",
        ),
        (p("a" + b.span("b", "Secret")), {"action": "delete", "block": "b2"}, "hidden"),
    ],
)
def test_an_edit_that_cannot_be_exact_is_refused_and_the_others_are_made(body, edit, cause):
    data = odt(body + p("End"))
    last = f"b{len(formats.read(data).blocks)}"
    copy = edited(data, edit, {"action": "insert", "after": last, "text": "More"})
    assert ([one.outcome for one in copy.edits], cause in copy.edits[0].reason) == (
        ["refused", "tracked"],
        True,
    )
    assert lines(copy.data) == [*lines(data), "More"]


def test_protected_changes_are_not_settled_and_allow_no_direct_edit():
    data = odt(
        f'<text:tracked-changes text:protection-key="eA==">{region("i", "insertion")}</text:tracked-changes>'
        + p(marked("i", "a"))
    )
    copy = edited(
        data, {"action": "accept", "all": True}, {"action": "insert", "after": "b1", "text": "b"}, track=False
    )
    assert ([one.outcome for one in copy.edits], copy.data) == (["refused"] * 2, data)


def test_a_change_to_their_insertion_leaves_theirs_pending():
    data = odt(tracked(region("i", "insertion", author="Ann")) + p(f"Pay {marked('i', 'within ten days')}."))
    copy = replaced(data, ("ten", "sixty")).data
    assert [(one.kind, one.author) for one in formats.read(copy).revisions] == [
        ("inserted", "Ann"),
        ("inserted", "Ann"),
        ("deleted", "Legal"),
        ("inserted", "Legal"),
        ("inserted", "Ann"),
    ]
    assert texts(rejected(copy, "Legal")) == ["Pay within ten days."]
    assert texts(rejected(copy, "Ann")) == ["Pay sixty."]
    assert texts(rejected(copy)) == ["Pay ."]


def test_a_deletion_over_list_items_comes_back_as_libreoffice_stored_it():
    def clauses(*items, attributes=""):
        return listed(*items, attributes=f'text:style-name="Clauses" {attributes}')

    removed = clauses(listed(p("b")), p("Two") + listed(p("c"), p("")), attributes='xml:id="x"')
    left = clauses(
        p("One") + listed(p("a"), p(f"{gone('d')}d")), p("Three"), attributes='text:continue-list="x"'
    )
    data = odt(tracked(region("d", "deletion", removed)) + left)
    assert lines(rejected(data)) == [
        "18. One",
        "18.1 a",
        "18.2 b",
        "19. Two",
        "19.1 c",
        "19.2 d",
        "20. Three",
    ]
    assert lines(accepted(data)) == ["18. One", "18.1 a", "18.2 d", "19. Three"]
    assert "continue-list" not in part(accepted(data))


START, END = marked("c", "|").split("|")


@pytest.mark.parametrize(
    ("body", "without"),
    [
        (p("a") + START + p("b") + TABLE + END + p("c"), ["a", "c"]),
        (p(f"a{START}b") + TABLE + p(f"c{END}d"), ["ad"]),
        (p(f"a{START}b") + b.sheet("T", row(cell("c"), cell(f"d{END}e"))), ["a", "e"]),
        (p("a") + START + p("b") + p(f"c{END}d"), ["a", "d"]),
        (p(f"a {START}b{END} c"), ["a  c"]),
    ],
)
@pytest.mark.parametrize(
    ("kind", "removing", "keeping"), [("insertion", Reject, Accept), ("deletion", Accept, Reject)]
)
def test_any_range_can_be_removed_or_kept(body, without, kind, removing, keeping):
    data = odt(tracked(region("c", kind)) + body)
    assert texts(settled(data, removing)) == without
    assert texts(settled(data, keeping)) == texts(odt(body.replace(START, "").replace(END, "")))
    assert "change-id" not in part(settled(data, removing)) + part(settled(data, keeping))


def test_whole_paragraphs_come_back_between_paragraphs():
    data = odt(tracked(region("d", "deletion", p("b") + p("c"))) + p("a") + gone("d") + p("d"))
    assert (texts(rejected(data)), texts(accepted(data))) == (["a", "b", "c", "d"], ["a", "d"])


def test_rejected_formatting_is_removed_and_the_outcome_says_so():
    direct = '<style:style style:name="T1" style:family="text"/>'
    body = p(b.span(f"a {marked('f', 'b')}", "T1") + b.span(" c"))
    copy = edited(
        odt(tracked(region("f", "format-change")) + body, automatic=direct), {"action": "reject", "all": True}
    )
    assert appearance(copy.data)[0][1] == [("a ", ["T1"]), ("b", []), (" c", ["Bold"])]
    assert "does not record" in copy.edits[0].reason


def test_a_tracked_column_goes_with_its_cells():
    style = b.TRACKED_ROW.replace("table-row", "table-cell")
    rows = (row(cell(text), cell(gone(text), 'table:style-name="Tracked"')) for text in "ab")
    table = b.sheet("T", *rows, columns='<table:table-column table:number-columns-repeated="2"/>')
    data = odt(tracked(*(region(name, "deletion", p("x")) for name in "ab")) + table, automatic=style)
    assert (part(accepted(data)).count("<table:table-cell"), "repeated" in part(accepted(data))) == (2, False)
    assert texts(rejected(data)) == ["a", "x", "b", "x"]


def test_a_comment_on_a_rejected_change_stays_on_what_comes_back():
    copy = edited(
        b.rich_odt(), {"action": "reject", "id": "r1"}, {"action": "reply", "id": "r1", "comment": "No."}
    )
    assert Reading(copy.data).comments["No."] == "sixty"


def threads(data):
    return [(one.text, one.author, one.parent, one.resolved) for one in formats.read(data).comments]


def test_a_thread_is_answered_resolved_reopened_and_removed():
    reply = {"action": "reply", "id": "c1", "comment": "Ours."}
    first = edited(b.rich_odt(), {"action": "resolve", "id": "c1"}, reply).data
    assert threads(first) == [("Which bank?", "Finance", None, True), ("Ours.", "Legal", "c1", True)]
    assert '<office:annotation-end office:name="c1"/><office:annotation' in part(first)
    assert 'loext:parent-name="c1"' in part(first)
    second = edited(first, {"action": "reopen", "all": True}, reply | {"comment": "In Leeds."}).data
    assert [one[::3] for one in threads(second)] == [
        ("Which bank?", False),
        ("Ours.", False),
        ("In Leeds.", False),
    ]
    assert comments(edited(second, {"action": "remove", "id": "c2"}).data) == ["Which bank?", "In Leeds."]
    removed = edited(second, {"action": "remove", "id": "c1"}).data
    assert ("annotation" in part(removed), texts(removed)) == (False, texts(b.rich_odt()))


def test_removing_a_comment_leaves_the_spaces_around_it():
    data = odt(p(f"a {b.comment('Why?')} b"))
    assert texts(edited(data, {"action": "remove", "all": True}).data) == texts(data) == ["a  b"]
