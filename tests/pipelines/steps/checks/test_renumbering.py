"""A job whose edits renumber clauses names the references that keep an old number."""

import pytest

from apostil.pipelines import EditRequest as Edit
from apostil.pipelines import Finding, read
from apostil.pipelines.annotate import annotate
from apostil.pipelines.steps.checks.renumbering import stale_references
from tests.pipelines.formats.docx.build import clauses, instance, item, word
from tests.pipelines.model_jobs import Job

NUMBERING = clauses() + instance()
CONTRACT = word(
    item("Goods come in May, subject to clause 3."),
    item("Invoices are due in a month, as clause 1 and section 3 of the Companies Act allow."),
    item("Late sums bear interest."),
    numbering=NUMBERING,
)
INSERT = Edit("insert", after="2", text="Disputed sums may be withheld, despite clause 3.")


@pytest.mark.parametrize(
    ("options", "stale"),
    [
        ({"edits": [INSERT]}, ["clause 1 (3 is now 4)."]),
        ({"edits": [Edit("delete", block="2")], "track": False}, ["clause 1 (3 is now 2)."]),
        (
            {"annotations": [Finding("", "allow.", replacement="allow.\nNo set-off.")]},
            ["clause 1 (3 is now 4)."],
        ),
        (
            {"edits": [INSERT], "annotations": [Finding("", "May", replacement="June")]},
            ["clause 1 (3 is now 4)."],
        ),
        ({"edits": [INSERT], "annotations": [Finding("", "clause 3", replacement="clause 4")]}, []),
        ({"edits": [Edit("delete", block="3")]}, ["clause 1 (3 is deleted)."]),
        (
            {
                "edits": [Edit("insert", before="1", text="Terms.")],
                "annotations": [Finding("", "Late", replacement="Due")],
            },
            ["clause 2 (3 is now 4)."],
        ),
        ({"edits": [Edit("insert", after="3", text="No set-off.")]}, []),
    ],
)
def test_references_to_a_moved_number_are_named(options, stale):
    warnings = Job("comment", CONTRACT, **options).finish()["warnings"]
    assert [warning.partition("in the copy's ")[2] for warning in warnings] == stale


@pytest.mark.parametrize("edit", [INSERT, Edit("delete", block="2")])
def test_a_rejection_that_restores_the_numbers_leaves_no_reference_stale(edit):
    redline = annotate(read(CONTRACT), [], "Them", edits=[edit]).data
    warnings = Job("comment", redline, edits=[Edit("reject", all=True)]).finish()["warnings"]
    assert not [warning for warning in warnings if "renumber" in warning]


def test_a_reference_that_a_rejection_brings_back_is_named():
    contract = word(
        item("Goods come in May, subject to clause 2."), item("Late sums bear interest."), numbering=NUMBERING
    )
    struck = Finding("", "May, subject to clause 2.", replacement="May.")
    redline = annotate(read(contract), [struck], "Them").data
    edits = [Edit("reject", all=True), Edit("insert", after="1", text="No set-off.")]
    warnings = Job("comment", redline, edits=edits).finish()["warnings"]
    assert [warning for warning in warnings if warning.endswith("clause 1 (2 is now 3).")]


def test_no_copy_is_read_back_for_a_document_without_references():
    contract = read(word(item("Goods come in May."), item("Late sums bear interest."), numbering=NUMBERING))
    assert stale_references(contract, pytest.fail, pytest.fail) == []


def test_a_comment_on_a_misplaced_reference_has_words_that_can_be_quoted():
    texts = ("Goods come in May.", "Invoices are due under this clause 3.", "Late sums bear interest.")
    contract = word(*map(item, texts), numbering=clauses() + instance())
    comments = [one["comment"] for one in Job("review", contract).finish()["annotations"]]
    assert "“this clause 3” stands in 2. Correct the number." in comments
