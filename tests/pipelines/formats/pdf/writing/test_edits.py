"""Insertions, deletions and answers in a PDF."""

import pytest

from apostil.pipelines import EditRequest as Edit
from apostil.pipelines import Finding, annotate, read
from tests.pipelines.formats.pdf.build import File, Sheet, annotations, covered, encrypted, pdf, show

TEXT = "The supplier shall deliver.\n\n\nThe customer shall pay."
DRAFT = [
    Edit("insert", after="b1", text="Risk **passes**.\nTitle too."),
    Edit("delete", block="b2", comment="No."),
]


def edited(data, *edits, **options):
    copy = annotate(read(data), edits=edits, author="Buyer", **options)
    return copy.data, [edit.outcome for edit in copy.edits], copy


def discussed(index="table"):
    """A resolved thread of three with a popup, and a note that stands in the page's array itself."""
    file = File()
    first = file.add("<</Type/Annot/Subtype/Text/Rect[300 655 318 673]/Contents(Late?)/T(Ann)/Popup 5 0 R>>")
    popup = file.add(f"<</Type/Annot/Subtype/Popup/Rect[400 600 500 700]/Parent {first}>>")
    answer = "<</Type/Annot/Subtype/Text/Rect[300 655 318 673]/IRT {}/T({}){}>>".format
    second = file.add(answer(first, "Bob", "/Contents(No.)"))
    third = file.add(answer(second, "Ann", "/Contents(Good.)"))
    state = file.add(answer(first, "Ann", "/StateModel(Review)/State(Completed)/M(D:20990101120000)"))
    inline = "<</Type/Annot/Subtype/Text/Rect[300 615 318 633]/Contents(When?)/T(Bob)>>"
    link = "<</Type/Annot/Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://example.com/)>>>>"
    listed = f"/Annots[{link} {first} {popup} {second} {third} {state} {inline}]"
    return file.save(Sheet(show(TEXT), listed), index=index)


FILES = pytest.mark.parametrize(
    "data",
    [discussed(), discussed("stream"), encrypted(discussed(), "AES-256")],
    ids=["table", "stream", "AES"],
)


def threads(data):
    return [(c.author, c.text, c.parent, c.resolved) for c in read(data).comments]


def test_an_insertion_is_a_caret_and_a_deletion_a_strike_out():
    data, outcomes, _ = edited(pdf(TEXT), *DRAFT)
    (caret,), (struck,) = annotations(data, "/Caret"), annotations(data, "/StrikeOut")
    assert outcomes == ["suggested", "suggested"]
    assert (caret["/Contents"], caret["/T"]) == ("¶ Risk passes.\n¶ Title too.", "Buyer")
    assert caret["/Rect"][0] < 72 + 6 * 27 < caret["/Rect"][2]
    assert covered(struck, TEXT) == "The customer shall pay."
    assert [mark["/Contents"] for mark in annotations(data, "/Highlight")] == ["No."]
    assert edited(data, *DRAFT)[:2] == (data, ["present", "present"])


def test_the_words_never_change():
    finding = Finding(quote="deliver", replacement="ship")
    data, outcomes, copy = edited(pdf(TEXT), *DRAFT, findings=[finding], track=False)
    assert (outcomes, copy.annotations[0].outcome) == (["refused", "refused"], "suggested")
    assert all("never change" in one.reason for one in (*copy.edits, *copy.annotations))
    assert read(data).blocks == read(pdf(TEXT)).blocks


@FILES
def test_threads_are_answered_resolved_and_reopened(data):
    edits = [
        Edit("reply", id="c3", comment="Thanks."),
        Edit("reopen", id="c2"),
        Edit("resolve", id="c4", comment="May."),
    ]
    copy, outcomes, _ = edited(data, *edits)
    assert outcomes == ["commented", "changed", "changed"]
    assert threads(copy) == [
        ("Ann", "Late?", None, False),
        ("Bob", "No.", "c1", False),
        ("Ann", "Good.", "c1", False),
        ("Buyer", "Thanks.", "c1", False),
        ("Bob", "When?", None, True),
        ("Buyer", "May.", "c5", True),
    ]
    assert annotations(copy, "/Link")[0]["/A"]["/URI"] == "https://example.com/"
    assert edited(copy, *edits)[:2] == (copy, ["present"] * 3)


@FILES
def test_a_thread_goes_whole_and_a_reply_alone(data):
    copy, outcomes, result = edited(data, Edit("remove", id="c1"))
    assert (outcomes, threads(copy)) == (["changed"], [("Bob", "When?", None, False)])
    assert (len(annotations(copy, "/Text")), annotations(copy, "/Popup")) == (1, [])
    assert "`clean`" in result.warnings[0]
    copy, _, _ = edited(data, Edit("remove", author="bob"))
    assert threads(copy) == [("Ann", "Late?", None, True), ("Ann", "Good.", "c1", True)]
