"""Answers, the resolved state and removal, for the notes of a spreadsheet and the comments of slides."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.odf import build
from tests.pipelines.formats.odf.build import cell, comment, frame, p, row
from tests.pipelines.formats.odf.copies import annotations, comments, part, said, texts

BOOK = build.ods(row(cell("Rent", before=comment("Source?")), cell(before=comment("Why empty?"))))
DECK = build.odp(
    build.slide(
        frame(p("Rent")), *(comment(t, tag="officeooo:annotation") for t in ("Source?", "Why empty?"))
    )
)
both = pytest.mark.parametrize("data", [BOOK, DECK], ids=["ods", "odp"])


def edited(data, *edits, findings=()):
    return annotate(formats.read(data), findings, "Legal", edits=[EditRequest(**edit) for edit in edits])


@both
def test_a_reply_is_added_to_the_text_once(data):
    reply = {"action": "reply", "id": "c1", "comment": "The lease."}
    copy = edited(data, reply)
    assert comments(copy.data) == ["Source?\n\nLegal:\nThe lease.", "Why empty?"]
    assert "no replies" in copy.edits[0].reason
    assert edited(copy.data, reply).edits[0].outcome == "present"


@both
def test_a_note_is_resolved_and_reopened_in_words(data):
    resolved = edited(data, {"action": "resolve", "id": "c2"})
    assert "no resolved state" in resolved.edits[0].reason
    assert [one.resolved for one in formats.read(resolved.data).comments] == [False, True]
    reopened = edited(resolved.data, {"action": "reopen", "all": True})
    assert [one.resolved for one in formats.read(reopened.data).comments] == [False, False]


@both
def test_a_removed_note_leaves_nothing_and_its_place_takes_a_new_one(data):
    bare = edited(data, {"action": "remove", "all": True}).data
    assert ("annotation" in part(bare), texts(bare)) == (False, ["Rent"])
    copy = edited(data, {"action": "remove", "id": "c1"}, findings=[Finding("Too high.", "Rent")])
    assert sorted(text[-6:] for text in comments(copy.data)) == [" high.", "empty?"]


def test_one_of_a_run_of_equal_notes_is_removed_alone():
    run = cell("x", 'table:number-columns-repeated="3"', comment("Same"))
    copy = edited(build.ods(row(run)), {"action": "remove", "id": "c2"}).data
    assert [one.location for one in formats.read(copy).comments] == ["Costs!A1", "Costs!C1"]
    assert [said(one) for one in annotations(copy)] == ["Same", "Same"]
