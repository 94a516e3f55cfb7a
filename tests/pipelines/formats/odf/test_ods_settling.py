"""Accepting and rejecting the tracked changes of a spreadsheet. The records are LibreOffice's."""

import pytest

from apostil.pipelines import formats
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import (
    cell,
    cell_change,
    changed_ods,
    figure,
    formula,
    row,
    sheet,
    sheet_change,
)
from tests.pipelines.formats.odf.copies import cells, comments, edited, part

REJECT_ALL = {"action": "reject", "all": True}


def lost(*held, names=()):
    """Returns what a deletion took: cells, each after its row and column or its change's name."""
    entries = [f'<table:change-deletion table:id="{name}"/>' for name in names]
    for *place, content in held:
        old = content.replace("table:table-cell", "table:change-track-table-cell")
        opening = f' table:id="{place[0]}">' if len(place) == 1 else f">{address('cell', *place)}"
        entries.append(f"<table:cell-content-deletion{opening}{old}</table:cell-content-deletion>")
    return f"<table:deletions>{''.join(entries)}</table:deletions>"


def address(kind, at_row, column):
    return f'<table:{kind}-address table:column="{column - 1}" table:row="{at_row - 1}" table:table="0"/>'


def pending(data):
    return [(one.author, one.deleted) for one in formats.read(data).revisions if one.kind == "deleted"]


TWICE = changed_ods(
    [cell_change("a", 1, 1, figure(1), "Ann"), cell_change("b", 1, 1, figure(2), "Bob", after="a")],
    row(figure(3), formula("[.A1]*2", 6)),
)


@pytest.mark.parametrize(
    ("actions", "shown", "left"),
    [
        ({"Ann": "reject", "Bob": "reject"}, ["1", "=A1*2"], []),
        ({"Ann": "accept", "Bob": "reject"}, ["2", "=A1*2"], []),
        ({"Bob": "reject"}, ["2", "=A1*2"], [("Ann", "1")]),
        ({"Ann": "reject"}, ["3", "6"], [("Bob", "1")]),
        ({"Ann": "accept"}, ["3", "6"], [("Bob", "2")]),
        ({"Bob": "accept"}, ["3", "6"], []),
    ],
)
def test_two_changes_to_one_cell_are_settled_each_by_itself(actions, shown, left):
    copy = edited(TWICE, *({"action": action, "author": author} for author, action in actions.items()))
    assert ([*cells(copy.data).values()], pending(copy.data)) == (shown, left)
    assert {one.outcome for one in copy.edits} == {"changed"}


def test_a_rejected_row_goes_and_references_other_changes_and_its_note_follow():
    changes = [
        sheet_change("a", "insertion", "row", 2, author="Ann"),
        cell_change("b", 3, 1, figure(7), "Bob"),
    ]
    rows = (
        row(figure(1)),
        row(cell("New", before=build.comment("Why?"))),
        row(figure(3)),
        row(formula("SUM([.A1:.$A$3])", 4)),
    )
    copy = edited(changed_ods(changes, *rows), {"action": "reject", "author": "Ann"}).data
    assert (cells(copy), comments(copy)) == (
        {"Costs!A1": "1", "Costs!A2": "3", "Costs!A3": "=SUM(A1:$A$2)"},
        ["Why?"],
    )
    assert cells(edited(copy, REJECT_ALL).data)["Costs!A2"] == "7"


def test_deletions_of_rows_and_of_columns_are_accepted_only_together():
    changes = [
        sheet_change("a", "deletion", "row", 2, author="Ann"),
        sheet_change("b", "deletion", "column", 2, author="Bob"),
    ]
    data = changed_ods(changes, row(figure(1), figure(2)), row(figure(3), figure(4)))
    [alone] = edited(data, {"action": "accept", "author": "Bob"}).edits
    assert (alone.outcome, "both rows and columns" in alone.reason) == ("refused", True)
    assert not formats.read(edited(data, {"action": "accept", "all": True}).data).revisions


def test_a_rejected_column_goes():
    rows = (
        row(figure(1), cell("New"), figure(2), formula("[.A1]+[.C1]", 3)),
        row(cell("x", 'table:number-columns-repeated="3"')),
    )
    copy = edited(changed_ods([sheet_change("a", "insertion", "column", 2)], *rows), REJECT_ALL).data
    assert cells(copy) == {
        "Costs!A1": "1",
        "Costs!B1": "2",
        "Costs!C1": "=A1+B1",
        "Costs!A2": "x",
        "Costs!B2": "x",
    }


DELETED = [
    cell_change("a", 2, 1, figure(30), "Ann"),
    sheet_change("b", "deletion", "row", 2, lost((2, 1, figure(2))), "Bob"),
    sheet_change(
        "c",
        "deletion",
        "row",
        2,
        lost(("a", figure(3)), (2, 2, formula("[.A3]*2", 6, 'table:cell-address="Costs.B3"')), names="b"),
        "Bob",
    ),
]


def test_deleted_rows_come_back_in_order_with_their_formulas_and_pending_changes():
    data = changed_ods(DELETED, row(figure(1)), row(figure(4)), row(formula("SUM([.A1:.A2])", 5)))
    copy = edited(data, {"action": "reject", "author": "Bob"}).data
    assert [*cells(copy).values()] == ["1", "2", "3", "=A3*2", "4", "=SUM(A1:A4)"]
    assert cells(edited(copy, REJECT_ALL).data)["Costs!A3"] == "30"
    assert cells(edited(data, REJECT_ALL).data)["Costs!A3"] == "30"


def test_a_deleted_row_reads_from_left_to_right_however_it_is_recorded():
    change = sheet_change("a", "deletion", "row", 1, lost((1, 2, figure(5)), (1, 1, cell("Rent"))))
    assert pending(changed_ods([change], row(figure(1)))) == [("Finance", "Rent\t5")]


def test_an_accepted_deletion_takes_the_changes_in_its_rows_along():
    copy = edited(changed_ods(DELETED, row(figure(1))), {"action": "accept", "author": "Bob"}).data
    assert ("Ann" in part(copy), cells(copy)) == (False, {"Costs!A1": "1"})


def test_a_row_that_was_inserted_and_deleted_again_takes_no_other_with_it():
    changes = [
        sheet_change("a", "insertion", "row", 2, author="Ann"),
        sheet_change("b", "deletion", "row", 2, lost(names="a")),
    ]
    data = changed_ods(changes, row(figure(1)), row(figure(2)))
    for edit in (REJECT_ALL, {"action": "reject", "author": "Ann"}):
        assert cells(edited(data, edit).data) == cells(data)


def test_moved_cells_go_back_and_those_that_they_covered_return():
    places = address("source-range", 1, 1) + address("target-range", 2, 1)
    move = (
        f'<table:movement table:id="a">{places}{build.signed()}{lost((2, 1, cell("Under")))}</table:movement>'
    )
    copy = edited(changed_ods([move], row(cell()), row(cell("Moved"))), REJECT_ALL).data
    assert cells(copy) == {"Costs!A1": "Moved", "Costs!A2": "Under"}


def test_a_rejected_sheet_goes():
    changes = f"<table:tracked-changes>{sheet_change('a', 'insertion', 'table', 1)}</table:tracked-changes>"
    data = build.package("ods", changes + sheet("New", row(cell("x"))) + sheet("Costs", row(figure(1))))
    assert cells(edited(data, REJECT_ALL).data) == {"Costs!A1": "1"}


ROW_GONE, ROW_NEW = (
    sheet_change("a", "deletion", "row", 3, lost((3, 1, figure(3)))),
    sheet_change("a", "insertion", "row", 2),
)


@pytest.mark.parametrize(
    ("change", "last", "reason"),
    [
        (ROW_GONE, formula("SUM([.A1:.A2])", 3), "may have held them"),
        (ROW_GONE, formula("[.#REF!]*2", 3), "broken reference"),
        (ROW_NEW, formula("[.A2]", 2), "refers to the inserted cells"),
    ],
)
def test_a_rejection_that_could_change_a_figure_is_refused_and_the_others_are_made(change, last, reason):
    data = changed_ods(
        [change, cell_change("b", 1, 1, figure(9), "Bob")], row(figure(1)), row(figure(2)), row(last)
    )
    copy = edited(data, {"action": "reject", "author": "Finance"}, {"action": "reject", "author": "Bob"})
    assert [one.outcome for one in copy.edits] == ["refused", "changed"]
    assert reason in copy.edits[0].reason
    assert [*cells(copy.data).values()][:2] == ["9", "2"]


def test_protected_changes_are_not_settled():
    key = '<s><item name="TrackedChangesProtectionKey">AA==</item></s>'
    data = changed_ods([cell_change("a", 1, 1, figure(1))], row(figure(2)), parts={"settings.xml": key})
    copy = edited(data, {"action": "accept", "all": True})
    assert (copy.data, "password" in copy.edits[0].reason) == (data, True)
