"""The pending revisions and the comments that the reader finds."""

import pytest

from apostil.pipelines import EditRequest, formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document.revisions import grouped
from apostil.pipelines.views.markup import change_entries, quoted_comments
from tests.pipelines.formats.docx import build as b


def described(*body, **parts):
    """Each revision as its kind, its subject, and the words that it is on or took away."""
    document = formats.read(b.word(*body, **parts))
    return [(r.kind, r.subject, r.deleted or document.words(r.spans)) for r in document.revisions]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b.p("a", b.deleted("b"), b.inserted("c")), [("deleted", "text", "b"), ("inserted", "text", "c")]),
        (b.p("a", properties=b.mark("del")) + b.p("b"), [("deleted", "paragraph", "\n")]),
        (b.p("a", properties=b.mark("ins")) + b.p("b"), [("inserted", "paragraph", "")]),
        (b.p("a", b.run("b", "<w:b/>" + b.former("rPr", "<w:i/>"))), [("formatted", "text", "b")]),
        (b.p("a", properties=b.former("pPr", "<w:keepNext/>")), [("formatted", "paragraph", "a")]),
        (b.p("a", properties=f"<w:numPr>{b.stamp('ins')}</w:numPr>"), [("formatted", "numbering", "a")]),
        (b.table(b.row("a", "b", properties=b.stamp("ins"))), [("inserted", "row", "a\nb")]),
        (b.table(b.row("a", properties=b.stamp("del")), b.row("b")), [("deleted", "row", "")]),
        (b.table(b.row("a", b.cell(b.p("b"), properties=b.stamp("cellIns")))), [("inserted", "cell", "b")]),
        (b.table(b.row(b.cell(b.p("a"), properties=b.former("tcPr")))), [("formatted", "cell", "a")]),
        (b.p("a") + b.section(extra=b.former("sectPr")), [("formatted", "section", "")]),
        (b.p(b.text_box(b.p(b.inserted("boxed")))), [("inserted", "text", "boxed")]),
        (
            b.p("a", properties=f"<w:rPr>{b.stamp('ins')}{b.former('rPr', b.stamp('ins'))}</w:rPr>"),
            [("inserted", "paragraph", ""), ("formatted", "paragraph", "")],
        ),
    ],
)
def test_each_kind_of_revision_is_read(body, expected):
    assert described(body) == expected


def test_revisions_are_read_in_every_story_in_reading_order():
    assert described(
        b.p(b.inserted("one"), b.reference("footnote", 1)),
        b.p(b.inserted("three")),
        b.p(properties=b.section("header1")),
        b.section("header2"),
        footnotes=b.note("footnote", 1, b.p(b.inserted("two"))),
        header1=b.p("Draft ", b.deleted("four")),
        header2=b.p("Draft ", b.deleted("four")),
        styles=b.style("Plain", f"<w:rPr>{b.former('rPr')}</w:rPr>"),
    ) == [
        *(("inserted", "text", words) for words in ("one", "two", "three")),
        ("deleted", "text", "four"),
        ("formatted", "style", ""),
    ]


def test_text_that_was_inserted_and_then_deleted_is_withdrawn():
    document = formats.read(b.word(b.p("a", b.inserted(b.deleted("b")))))
    assert [(r.kind, r.spans, r.deleted, r.withdrawn, r.author, r.date) for r in document.revisions] == [
        (kind, ((0, 1, 1),), "", "b", "Legal", "2026-01-05T10:00:00") for kind in ("inserted", "deleted")
    ]


def test_a_move_and_a_deleted_paragraph_each_read_as_one_change():
    document = formats.read(
        b.word(
            b.p(b.moved("From", "words")),
            b.p(b.deleted("Gone"), properties=b.mark("del")),
            b.p("Kept ", b.moved("To", "words")),
        )
    )
    assert [(change.kind, len(change.revisions)) for change in grouped(document)] == [
        ("moved", 2),
        ("deleted", 2),
    ]
    assert [(block.text, block.deleted) for block in document.blocks] == [
        ("", False),
        ("", True),
        ("Kept words", False),
    ]


def test_a_note_whose_reference_is_deleted_is_neither_shown_nor_counted():
    found = formats.read(
        b.word(
            b.p("a", b.inserted(b.reference("footnote", 1), tag="del"), b.reference("footnote", 2)),
            footnotes=b.note("footnote", 1, b.p("old")) + b.note("footnote", 2, b.p("kept")),
        )
    ).blocks
    assert [(x.text, x.label, x.deleted) for x in found[1:]] == [("", "", True), ("kept", "1", False)]


def test_comments_are_read_as_threads():
    document = formats.read(b.threaded())
    assert [(c.id, c.text, document.words(c.spans), c.parent, c.resolved) for c in document.comments] == [
        ("c1", "Too long.", "10 days", None, True),
        ("c2", "Agreed.", "10 days", "c1", True),
        ("c3", "Please halve this.", "45 days", None, False),
        ("c4", "Forgotten.", "", None, False),
    ]
    assert [comment.hidden for comment in document.comments] == [False, False, False, True]
    assert {(comment.author, comment.date) for comment in document.comments} == {
        ("Legal", "2026-01-05T10:00:00")
    }


def test_a_comment_added_while_tracking_is_no_change_and_quotes_deleted_words():
    reference = b.inserted('<w:r><w:rPr><w:b/></w:rPr><w:commentReference w:id="1"/></w:r>')
    body = b.p("Pay", reference), b.p("in ", b.commented(2, b.deleted("ten")), " days")
    document = formats.read(b.word(*body, comments=b.comment(1, "One") + b.comment(2, "Two")))
    assert len(document.revisions) == 2
    assert [entry.old for entry in change_entries(document)] == ["ten"]
    assert [one.quote for one in quoted_comments(document)] == ["", "ten"]


def test_the_cells_of_a_deleted_row_are_listed_apart():
    cells = (b.cell(b.p(b.deleted(text))) for text in ("Fee", "90"))
    document = formats.read(b.word(b.table(b.row(*cells, properties=b.stamp("del")), b.row("Tax", "9"))))
    assert [entry.old for entry in change_entries(document)] == ["Fee\n90"]


def test_a_moved_paragraph_is_one_change_with_its_marks():
    gone, come = (b.p(b.moved(end, "Fees"), properties=b.mark(f"move{end}")) for end in ("From", "To"))
    (change,) = grouped(formats.read(b.word(gone, b.p("Term"), come, b.p("Law"))))
    assert [one.subject for one in change.revisions].count("paragraph") == 2


@pytest.mark.parametrize("kind", ["footnote", "endnote"])
def test_a_deleted_note_comes_back_with_its_mark_and_with_no_other_change(kind):
    gone = b.inserted(b.reference(kind, 1), tag="del")
    body = b.p("Pay", b.deleted(" soon", 1), gone, " in", b.deleted(" full", 2))
    document = formats.read(b.word(body, **{f"{kind}s": b.note(kind, 1, b.p(b.deleted("By cheque.", 3)))}))
    first, second = change_entries(document)
    assert (first.old, second.old) == (" soon\nBy cheque.", " full")
    for change, texts in ((first, ["Pay soon in", "By cheque."]), (second, ["Pay in full", ""])):
        copy = annotate(document, [], "Us", edits=[EditRequest("reject", id=change.id, comment="It stays.")])
        assert [block.text for block in formats.read(copy.data).blocks] == texts
