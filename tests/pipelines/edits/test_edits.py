"""A caller's edits, from what they name to the copy; and how they bear on each other."""

import pytest

from apostil.pipelines import EditRequest as Edit
from apostil.pipelines import Finding, Span, annotate, apply, read
from apostil.pipelines.document import revisions
from apostil.pipelines.document.changes import Accept, Delete, Reply
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.docx.build import cell, item, p, row, table

CLAUSES = build.word(
    item("Goods"),
    item("Deliver in May.", 1),
    item("by road,", 2),
    item("or by rail.", 2),
    item("Price"),
    item("Pay in 30 days.", 1),
    table(row("Item", "Price"), row("Bolts", "5"), row(cell(p("Nuts"), p("small")), "3")),
    p("Signed."),
    numbering=build.clauses() + build.instance(),
)


def run(data, *edits, author="Buyer", **options):
    """The copy, and the outcome of each edit and then of each finding."""
    copy = annotate(read(data), author=author, edits=edits, **options)
    return copy.data, [one.outcome for one in (*copy.edits, *copy.annotations)]


def reason(data, *edits):
    return annotate(read(data), edits=edits).edits[-1].reason


def lines(data):
    return [f"{block.label} {block.text}".strip() for block in read(data).blocks if not block.deleted]


def said(data):
    return [(comment.author, comment.text) for comment in read(data).comments]


def pending(data):
    return [change.author for change in revisions.grouped(read(data))]


def returned():
    """With r1 (road → air) and r3 (a new clause) by Eva, r5 (30 → 10) by Ed; and a thread of two, and one."""
    eva = [Finding("Faster.", "road", replacement="air"), Finding("Net?", "Price", occurrence=1)]
    data, _ = run(CLAUSES, Edit("insert", after="b4", text="or by sea."), author="Eva Müller", findings=eva)
    ed = [Finding(quote="30", replacement="10")]
    return run(data, Edit("reply", id="c1", comment="Dearer."), author="Ed Müller", findings=ed)[0]


RETURNED = returned()


def test_what_follows_a_clause_with_sub_clauses_is_the_next_clause():
    data, outcomes = run(
        CLAUSES, Edit("insert", after="Section 1.1", text="1.2 Insure **all**.\n\n1.3 Pack.")
    )
    assert (lines(data)[3:7], outcomes) == (
        ["(b) or by rail.", "1.2 Insure all.", "1.3 Pack.", "2. Price"],
        ["tracked"],
    )


@pytest.mark.parametrize(
    ("typed", "after", "written"),
    [
        ("(c) or by air.", "b4", "(c) or by air."),
        ("(Note) this.", "b4", "(c) (Note) this."),
        ("1.5 million.", "b6", "2.2 1.5 million."),
    ],
)
def test_only_a_number_that_the_document_sets_is_left_out(typed, after, written):
    assert written in lines(run(CLAUSES, Edit("insert", after=after, text=typed))[0])


def test_a_paragraph_after_a_table_is_not_put_in_its_last_cell():
    document = read(run(CLAUSES, Edit("insert", after="table 1", text="Net."))[0])
    assert [(block.text, block.cell) for block in document.blocks[-2:]] == [("Net.", None), ("Signed.", None)]


def test_a_place_is_deleted_whole():
    data, _ = run(CLAUSES, Edit("delete", block="1.1"), Edit("delete", block="table 1"), track=False)
    assert lines(data) == ["1. Goods", "2. Price", "2.1 Pay in 30 days.", "Signed."]


def test_replacing_all_of_a_clause_by_nothing_leaves_no_number():
    data, outcomes = run(CLAUSES, findings=[Finding(quote="by road,", replacement="")])
    assert (lines(data)[2], outcomes) == ("(a) or by rail.", ["tracked"])


@pytest.mark.parametrize(
    ("edit", "outcome", "why"),
    [
        (Edit("insert", after="b99", text="A"), "not_found", "Its blocks are b1 to b15"),
        (Edit("insert", after="b1", text="A", like="9.9"), "not_found", "no place “9.9”"),
        (Edit("insert", after="b1", cells=["A"]), "refused", "in no table"),
        (Edit("delete", block="b1", row=True), "refused", "in no table"),
        (Edit("delete", block="b3", through="b1"), "refused", "comes before"),
        (Edit("accept", id="r9"), "not_found", "Its pending changes are r1, r3, r5"),
        (Edit("accept", id="c1"), "not_found", "no pending change “c1”"),
        (Edit("accept", author="Bob"), "not_found", "by “Eva Müller” (2), “Ed Müller” (1)"),
        (Edit("reject", author="muller"), "ambiguous", "Give the whole name"),
        (Edit("reply", id="c9", comment="A"), "not_found", "Its comments are c1, c2, c3"),
        (Edit("resolve", author="Ed"), "not_found", "no thread by “Ed”"),
    ],
)
def test_an_edit_that_names_nothing_says_what_there_is(edit, outcome, why):
    assert run(RETURNED, edit) == (RETURNED, [outcome])
    assert why in reason(RETURNED, edit)


@pytest.mark.parametrize("typed", ["Eva Müller", "MULLER, Eva", " eva "])
def test_an_author_is_found_as_people_type_names(typed):
    assert pending(run(RETURNED, Edit("accept", author=typed))[0]) == ["Ed Müller"]


def test_an_id_stands_for_the_whole_change_and_its_comment_outlives_it():
    data, outcomes = run(
        RETURNED, Edit("reject", id="[R2]", comment="Too dear."), Edit("reply", id="r5", comment="Why?")
    )
    assert (outcomes, lines(data)[2]) == (["changed", "commented"], "(a) by road,")
    assert {("Buyer", "Too dear."), ("Buyer", "Why?")} < set(said(data))


@pytest.mark.parametrize("order", [1, -1])
def test_the_narrower_of_two_opposite_edits_wins(order):
    edits = [Edit("accept", all=True), Edit("reject", author="Eva"), Edit("accept", id="r3")][::order]
    data, outcomes = run(RETURNED, *edits)
    assert (outcomes, pending(data)) == (["changed"] * 3, [])
    assert {"(a) by road,", "(c) or by sea.", "2.1 Pay in 10 days."} < set(lines(data))


def test_a_reply_to_a_reply_joins_the_thread():
    data, _ = run(RETURNED, Edit("resolve", id="c2", comment="Agreed."))
    assert [(c.text, c.parent, c.resolved) for c in read(data).comments[2:]] == [
        ("Agreed.", "c1", True),
        ("Net?", None, False),
    ]


def test_removing_an_author_takes_their_replies_and_their_whole_threads():
    assert said(run(RETURNED, Edit("remove", author="Ed"))[0]) == [
        ("Eva Müller", "Faster."),
        ("Eva Müller", "Net?"),
    ]
    assert said(run(RETURNED, Edit("remove", author="Eva"))[0]) == []


@pytest.mark.parametrize(
    ("edits", "replacement", "outcomes"),
    [
        ([Edit("accept", id="r1"), Edit("reject", id="r2")], None, ["changed", "refused"]),
        ([Edit("accept", id="r1"), Edit("accept", all=True)], None, ["changed", "changed"]),
        ([Edit("resolve", id="c1"), Edit("reopen", id="c2")], None, ["changed", "refused"]),
        ([Edit("reply", id="c2", comment="A"), Edit("remove", id="c1")], None, ["refused", "changed"]),
        ([Edit("resolve", id="c1"), Edit("remove", all=True)], None, ["refused", "changed"]),
        ([Edit("delete", block="b2")], "May", ["tracked", "refused"]),
        ([Edit("delete", block="b11", row=True)], "Bolts", ["tracked", "refused"]),
        (
            [Edit("insert", after="b11", text="A"), Edit("delete", block="b10", row=True)],
            None,
            ["refused", "tracked"],
        ),
        ([Edit("reject", id="r5")], "in 10 days", ["changed", "refused"]),
        ([Edit("reject", id="r5")], "Pay", ["changed", "tracked"]),
        ([Edit("accept", id="r5")], "in 10 days", ["changed", "tracked"]),
        ([Edit("delete", block="b7"), Edit("reject", id="r5")], None, ["refused", "changed"]),
        ([Edit("insert", after="b1", text="A")], "Goods\nDeliver", ["tracked", "refused"]),
    ],
)
def test_of_two_edits_in_conflict_one_is_refused(edits, replacement, outcomes):
    findings = [Finding(quote=replacement, replacement="X")] if replacement else []
    assert run(RETURNED, *edits, findings=findings)[1] == outcomes


@pytest.mark.parametrize("track", [True, False])
def test_deletions_that_overlap_are_all_made_and_new_text_takes_their_place(track):
    edits = [
        Edit("delete", block="b3", comment="Not needed."),
        Edit("delete", block="b2", through="b4"),
        Edit("delete", block="b4", through="b5"),
        Edit("insert", after="b2", text="Collect."),
    ]
    data, outcomes = run(CLAUSES, *edits, track=track)
    assert (lines(data)[:3], said(data)) == (
        ["1. Goods", "1.1 Collect.", "1.2 Pay in 30 days."],
        [("Buyer", "Not needed.")],
    )
    assert outcomes == ["tracked" if track else "changed"] * 4


@pytest.mark.parametrize("place", [{"after": "b4"}, {"before": "b5"}, {"after": "b5"}])
def test_our_clause_takes_the_place_of_theirs(place):
    data, outcomes = run(RETURNED, Edit("reject", id="r3"), Edit("insert", text="or by post.", **place))
    assert (outcomes, lines(data)[3:6]) == (
        ["changed", "tracked"],
        ["(b) or by rail.", "(c) or by post.", "2. Price"],
    )


def test_a_paragraph_follows_the_words_that_a_rejection_joins():
    data = build.word(p("Ours.", properties=build.mark("ins")), p(build.inserted("Theirs.")), p("End."))
    copy, _ = run(data, Edit("reject", all=True), Edit("insert", after="b1", text="New."))
    assert lines(copy) == ["Ours.", "New.", "End."]
    split = build.word(p("One ", properties=build.mark("ins")), p("sentence."))
    assert run(split, Edit("reject", all=True), Edit("insert", after="b1", text="New."))[1] == [
        "changed",
        "refused",
    ]


def test_the_same_edits_on_the_copy_write_nothing_twice():
    edits = [
        Edit("insert", after="b1", text="One.\nTwo.", comment="New."),
        Edit("insert", before="b4", text="Three."),
        Edit("delete", block="b6"),
        Edit("insert", after="b10", cells=["Nails", "1"]),
        Edit("delete", block="b12", row=True),
        Edit("reply", id="c1", comment="Agreed."),
        Edit("resolve", id="c3", comment="Agreed."),
    ]
    findings = [Finding(quote="Signed.", replacement="Signed.\nDated.")]
    once, outcomes = run(RETURNED, *edits, findings=findings)
    assert set(outcomes) == {"tracked", "commented", "changed"}
    assert run(once, *edits, findings=findings) == (once, ["present"] * 8)


def test_an_id_that_a_repeated_edit_has_shifted_is_not_guessed_at():
    repeated = [Edit("insert", after="b1", text="One."), Edit("reply", id="c1", comment="Agreed.")]
    once, _ = run(RETURNED, *repeated)
    others = [Edit("delete", block="b4"), Edit("remove", id="c3"), Edit("accept", id="r1")]
    assert run(once, *repeated, *others) == (once, ["present"] * 2 + ["ambiguous"] * 3)
    assert run(once, *others)[1] == ["tracked", "changed", "changed"]


def test_the_same_answer_in_another_thread_or_round_is_no_repeat():
    once, _ = run(RETURNED, Edit("reply", id="c1", comment="Agreed."))
    assert run(once, Edit("reply", id="c4", comment="Agreed."))[1] == ["commented"]
    answered, _ = run(once, Edit("reply", id="c1", comment="And this?"), author="Eva")
    assert run(answered, Edit("reply", id="c1", comment="Agreed."))[1] == ["commented"]


def test_a_proposal_is_never_made_unseen_nor_written_on_words_that_go():
    proposals = [
        Finding("Style.", spans=[Span(1, 11, 14)], replacement="June"),
        Finding("Typo?", spans=[Span(2, 3, 7)]),
    ]
    own = [Finding(quote="30", replacement="45")]
    data, outcomes = run(CLAUSES, Edit("delete", block="b3"), findings=own, proposals=proposals, track=False)
    assert outcomes == ["changed", "changed", "suggested", "refused"]
    assert {"1.1 Deliver in May.", "2.1 Pay in 45 days."} < set(lines(data))
    assert (said(data), pending(data)) == ([("Buyer", "Style.\nSuggested: “June”")], [])


def test_a_change_that_names_nothing_is_not_found():
    copy = apply(read(RETURNED), [Accept(("r99",)), Reply("c9", "A"), Delete(0, 99)])
    assert (copy.data, [outcome.kind for outcome in copy.outcomes]) == (RETURNED, ["not_found"] * 3)


def test_what_an_author_deletes_from_their_own_insertions_is_taken_out():
    """LibreOffice shows an insertion and deletion by one author as plain text: "4560 days"."""
    drafted, _ = run(
        CLAUSES,
        Edit("insert", after="1.1(a)", text="by sea,"),
        Edit("insert", after="b9", cells=["Pins", "1"]),
        findings=[Finding("", "30", replacement="45")],
    )
    asked, _ = run(drafted, findings=[Finding("Why so long?", "45")], author="Seller")
    copy, outcomes = run(
        asked,
        Edit("delete", block="1.1(b)"),
        Edit("delete", block="table 1, row 3"),
        findings=[Finding("", "45", replacement="60")],
    )
    assert outcomes == ["tracked"] * 3
    assert [(one.kind, one.deleted) for one in read(copy).revisions] == [("deleted", "30"), ("inserted", "")]
    assert lines(copy) == [line.replace("30", "60") for line in lines(CLAUSES)]
    assert lines(run(copy, Edit("reject", all=True))[0]) == lines(CLAUSES)
    assert said(copy) == [("Seller", "Why so long?")]


def test_a_deletion_stays_tracked_in_an_insertion_that_the_same_job_accepts():
    drafted, _ = run(CLAUSES, findings=[Finding("", "30", replacement="45")])
    copy, _ = run(drafted, Edit("accept", all=True), findings=[Finding("", "45", replacement="60")])
    assert "2.1 Pay in 45 days." in lines(run(copy, Edit("reject", all=True))[0])
