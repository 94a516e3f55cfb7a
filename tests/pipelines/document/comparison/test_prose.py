"""The differences between two text documents, and which of them are tracked."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apostil.pipelines import EditRequest, Finding, annotate, compare, read
from apostil.pipelines.document.comparison import documents, pending
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.docx.build import deleted, inserted, item, mark, p, row, run, table, word
from tests.pipelines.formats.odf import build as odf

A, B, C, D = (
    "The Supplier shall deliver the goods within 30 days of each order.",
    "Either party may end this agreement by written notice to the other.",
    "Prices exclude value added tax, which is charged at the rate in force.",
    "Nothing here limits liability for death, personal injury or fraud.",
)


def found(old, new):
    old, new = read(old), read(new)
    return pending.with_tracking(old, new, documents.differences(old, new).differences)


def listed(old, new):
    return [(one.kind, one.old, one.new) for one in found(old, new)]


def tracking(old, new):
    return [(one.old, one.new, one.tracked) for one in found(word(*old), word(*new))]


def plain(*texts):
    return word(*map(p, texts))


def test_paragraphs_come_go_and_move():
    assert listed(plain(A, B, C), plain(A, D, B)) == [("inserted", "", D), ("deleted", C, "")]
    (move,) = found(plain(A, B, C, D, "End."), plain(C, D, "End.", A, B))
    assert (move.kind, move.old, move.old_location) == ("moved", f"{A}\n{B}", "paragraph 1")


def test_a_change_in_a_moved_paragraph_is_a_difference_of_its_own():
    differences = listed(plain(A, B, C, D), plain(B, C, D, A.replace("30", "90")))
    assert [one[0] for one in differences] == ["moved", "replaced"]
    assert differences[1] == ("replaced", "30", "90")


def test_spacing_is_formatting_and_no_difference_between_formats():
    assert listed(plain(f"{A} {B}", "a b"), plain(A, B, "a  b")) == [
        ("formatted", " ", "\n"),
        ("formatted", "", " "),
    ]
    assert listed(plain(f"{A} {B}", ""), odf.odt(odf.p(A) + odf.p(B))) == []
    assert listed(plain("It is not able."), plain("It is notable.")) == [("replaced", "not able", "notable")]


def test_tables_are_compared_by_rows_and_cells():
    old = word(table(row("Item", "Net", "Tax"), row("Desk", "100", ""), row("Lamp", "20", "4")))
    new = word(
        table(row("Item", "Net", "Tax"), row("Pen", "1", "0"), row("Desk", "", "100"), row("Lamp", "20", "4"))
    )
    assert listed(old, new) == [
        ("inserted", "", "Pen | 1 | 0"),
        ("deleted", "100", ""),
        ("inserted", "", "100"),
    ]


def test_every_story_is_compared_and_hiding_is_a_difference():
    def version(number, hiding):
        notes = build.note("footnote", 2, p(f"See {number}."))
        body = p("Pay ", run("not ", hiding), "now.", build.reference("footnote", 2))
        return word(body, build.section("header1"), footnotes=notes, header1=p(f"Draft {number}"))

    differences = listed(version(1, ""), version(2, "<w:vanish/>"))
    assert sorted(differences) == [
        ("deleted", "not", ""),
        ("inserted", "", "not "),
        *[("replaced", "1", "2")] * 2,
    ]


def test_a_stored_page_number_is_no_difference():
    def version(footer):
        return word(p(A), build.section("footer1"), footer1=p(footer))

    assert listed(version("Draft 2 | Page 3 of 12"), version("Draft 2 | Page 7 of 13")) == []
    assert listed(version("Draft 2 | Page 3"), version("Draft 4 | Page 3")) == [("replaced", "2", "4")]


def test_the_only_footnote_may_be_deleted_with_tracking():
    old = word(p(A, build.reference("footnote", 2)), footnotes=build.note("footnote", 2, p(B)))
    gone = f'<w:del w:id="7" {build.BY_LEGAL}>{build.reference("footnote", 2)}</w:del>'
    new = word(p(A, gone), footnotes=build.note("footnote", 2, p(deleted(B), properties=mark("del"))))
    assert [(one.old, one.tracked) for one in found(old, new)] == [(B, True)]


def test_struck_and_raised_words_differ_from_plain_ones():
    new = word(p("Pay ", run("not", "<w:strike/>"), " 10", run("6", '<w:vertAlign w:val="superscript"/>')))
    compared = compare(read(odf.odt(odf.p("Pay not 106"))), read(new))
    assert [(one.old, one.note) for one in compared.differences] == [
        ("not", "Now struck through."),
        ("6", "Now raised."),
    ]


def test_a_reference_that_follows_its_clause_is_no_change_of_content():
    def version(*clauses):
        return word(*map(item, clauses), numbering=build.clauses() + build.instance())

    old, new = version(A, B, "See Section 2 within 2 days."), version(A, C, B, "See Section 3 within 3 days.")
    assert listed(old, new) == [("inserted", "", C), ("formatted", "2", "3"), ("replaced", "2", "3")]


def test_unrelated_documents_are_said_to_be_so():
    other = [f"Mix {n} spoons of flour into warm milk, then whisk until smooth." for n in range(5)]
    assert "next to nothing in common" in compare(read(plain(A, B, C, D)), read(plain(*other))).summary
    assert "in common" not in compare(read(plain(A, B, C, D)), read(plain(A, *other))).summary


def test_no_comment_repeats_hidden_words():
    old = word(p("Price: ", run("our floor is 90", "<w:vanish/>"), "100"))
    compared = compare(read(old), read(odf.odt(odf.p("Price: 100"))))
    assert [one.old for one in compared.differences] == ["our floor is 90"]
    assert [comment.text for comment in read(compared.data).comments] == [
        "Deleted: hidden text or speaker notes, which are not repeated here."
    ]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (["Pay in ", deleted("30"), inserted("60"), " days."], [("30", "60", True)]),
        (["Pay in 3", deleted("0"), inserted("5"), " days."], [("30", "35", True)]),
        (["Pay in ", deleted("45"), inserted("60"), " days."], [("30", "60", False)]),
        (["Pay in ", deleted("130"), inserted("60"), " days."], [("30", "60", False)]),
        (["Pay in ", inserted("60"), " days."], [("30", "60", False)]),
        (["Pay in ", deleted("30"), inserted("6"), "0 days."], [("30", "60", False)]),
        (["Pay in ", deleted("30"), inserted("60"), " weeks."], [("30 days", "60 weeks", False)]),
        ([inserted("Now "), "Pay in 3 0 days."], [("", "Now", True), ("30", "3 0", False)]),
        (["Pay in 3", inserted(" "), "0 days."], [("30", "3 0", True)]),
        ([inserted("Now "), "Pay in 30 weeks."], [("", "Now", True), ("days", "weeks", False)]),
        ([deleted("Pay in 30 days."), inserted("Pay in 60 days.")], [("30", "60", True)]),
    ],
)
def test_a_difference_is_tracked_only_if_rejecting_gives_the_old_words(new, expected):
    assert tracking([p("Pay in 30 days.")], [p(*new)]) == expected


def test_whole_paragraphs_side_by_side_are_told_apart():
    shown, gone = p(inserted(C), properties=mark("ins")), p(deleted(B), properties=mark("del"))
    assert tracking([p(A)], [shown, p(D), p(A)]) == [("", C, True), ("", D, False)]
    assert tracking([p(A), p(B), p(C), p(D)], [p(A), gone, p(D)]) == [(B, "", True), (C, "", False)]


def test_a_move_is_tracked_whichever_paragraph_is_said_to_have_moved():
    left, came = (
        p(build.moved("From", A), properties=mark("moveFrom")),
        p(build.moved("To", A), properties=mark("moveTo")),
    )
    assert [one[2] for one in tracking([p(A), p(B), p(C)], [left, p(B), came, p(C)])] == [True]
    assert [one[2] for one in tracking([p(B), p(A), p(C)], [came, p(B), left, p(C)])] == [True]
    assert [one[2] for one in tracking([p(A), p(B), p(C)], [p(B), came, p(C)])] == [False]


def test_our_change_may_be_countered_openly_or_undone_quietly():
    ours = [
        Finding(quote="30 days", replacement="14 days"),
        Finding(quote="written notice", replacement="notice"),
    ]
    sent = annotate(read(plain(A, B)), ours, "Legal").data
    countered = annotate(read(sent), [Finding(quote="14 days", replacement="21 days")], "Seller").data
    assert [(one.old, one.new, one.tracked, one.undoes) for one in found(sent, countered)] == [
        ("14", "21", True, None)
    ]
    assert [(one.new, one.tracked, one.undoes) for one in found(sent, plain(A, B))] == [
        ("30", False, "Legal"),
        ("written", False, "Legal"),
    ]


@settings(max_examples=30)
@given(st.integers(), st.sampled_from([build.large_docx, odf.large_odt]))
def test_tracked_edits_are_all_tracked_and_an_untracked_one_is_not(seed, large):
    chance, old = random.Random(seed), large(12, 1)
    document = read(old)
    paragraphs = [n for n, block in enumerate(document.blocks) if len(block.text) > 40 and not block.cell]
    quiet, gone, before, *changed = chance.sample(paragraphs, 6)

    def rewording(index, new_words):
        words = document.blocks[index].text.split()
        start = chance.randrange(len(words) - 2)
        quote = " ".join(words[start : start + chance.randint(1, 3)])
        return Finding(quote=quote, replacement=new_words, block=f"b{index + 1}", occurrence=1)

    words = [rewording(n, chance.choice(["", "the", "any other party"])) for n in changed]
    edits = [
        EditRequest("delete", block=f"b{gone + 1}"),
        EditRequest("insert", before=f"b{before + 1}", text=A),
    ]
    edits = edits if document.format == "docx" else []
    assert all(one.tracked for one in found(old, annotate(document, words, edits=edits).data))
    if document.format == "docx":
        altered = annotate(document, [rewording(quiet, "gratis")], track=False).data
        differences = found(old, annotate(read(altered), words, edits=edits).data)
        assert ["gratis" in one.new for one in differences if not one.tracked] == [True]


def test_a_version_with_pending_changes_may_have_more_paragraphs_than_the_next():
    sent = word(p("Pay ", inserted("now")), *[p()] * 3, p("End"))
    found = compare(read(sent), read(word(p("Pay now"), p("End")))).differences
    assert [one.subject for one in found] == ["spacing"] * 3
