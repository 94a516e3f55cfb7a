"""Accepting and rejecting revisions, and acting on threads."""

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Span
from apostil.pipelines.document.changes import (
    Accept,
    AddComment,
    Delete,
    Reject,
    RemoveComments,
    Reply,
    Resolve,
)
from apostil.pipelines.document.comment_text import NewComment
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.edited import changed, insert, lines, replacement, settled, structure
from tests.pipelines.formats.docx.readback import comments, files
from tests.pipelines.formats.docx.test_reader import default_namespace, strict
from tests.support.open_xml_sdk import complaints

KEEP, CENTRE, BOLD = "<w:keepNext/>", '<w:jc w:val="center"/>', "<w:b/>"
NUMBER = '<w:ilvl w:val="0"/><w:numId w:val="1"/>'
END = b.p("End")


def control_range(kind, key):
    name = f"w:customXml{kind}Range"
    return f'<{name}Start w:id="{key}" {b.BY_LEGAL}/>', f'<{name}End w:id="{key}"/>'


def tracked_control(kind, content):
    (first, second), (third, fourth) = control_range(kind, 1), control_range(kind, 2)
    return first + b.control(second, content, third) + fourth


def fraction(control, top):
    properties = f"<m:fPr><m:ctrlPr>{control}</m:ctrlPr></m:fPr>"
    return f"<m:oMath><m:f>{properties}<m:num>{top}</m:num><m:den/></m:f></m:oMath>"


def wide(text):
    return b.cell(b.p(text), properties='<w:gridSpan w:val="2"/>')


ONE = "<m:r><m:t>1</m:t></m:r>"
BEGIN, REST = b.field("REF a", "4").split("<w:r><w:instrText")
# The body with revisions, then accepted, then rejected.
CASES = {
    "text": (b.p("a", b.deleted("b"), b.inserted("c")), b.p("ac"), b.p("ab")),
    "withdrawn": (b.p("a", b.inserted(b.deleted("b"), "c")), b.p("ac"), b.p("a")),
    "link": (b.p("a", b.link(b.inserted("b"))), b.p("a", b.link("b")), b.p("a")),
    "joined": (
        b.p("a", properties=KEEP + b.mark("del")) + b.p("b", properties=CENTRE),
        b.p("ab", properties=CENTRE),
        b.p("a", properties=KEEP) + b.p("b", properties=CENTRE),
    ),
    "before a table": (
        b.p(b.inserted("a"), properties=b.mark("ins")) + b.table(b.row("b")) + END,
        b.p("a") + b.table(b.row("b")) + END,
        b.table(b.row("b")) + END,
    ),
    "all of a cell": (
        b.table(b.row(b.cell(b.p(b.deleted("a"), properties=b.mark("del"))))) + END,
        b.table(b.row(b.cell(b.p()))) + END,
        b.table(b.row("a")) + END,
    ),
    "move": (b.p(b.moved("From", "a"), "b", b.moved("To", "a")), b.p("ba"), b.p("ab")),
    "moved table": (
        b.table(b.row(b.cell(b.p(b.moved("From", "a"), properties=b.mark("moveFrom"))))) + END,
        END,
        b.table(b.row("a")) + END,
    ),
    "rows": (
        b.table(b.row("a", properties=b.stamp("ins")), b.row("b", properties=b.stamp("del"))) + END,
        b.table(b.row("a")) + END,
        b.table(b.row("b")) + END,
    ),
    "first row of a merged cell": (
        b.table(
            b.row(b.cell(b.p(), properties='<w:vMerge w:val="restart"/>'), properties=b.stamp("del")),
            b.row(b.cell(b.p(), properties="<w:vMerge/>")),
        ),
        b.table(b.row(b.cell(b.p(), properties='<w:vMerge w:val="restart"/>'))),
        b.table(
            b.row(b.cell(b.p(), properties='<w:vMerge w:val="restart"/>')),
            b.row(b.cell(b.p(), properties="<w:vMerge/>")),
        ),
    ),
    "cell": (
        b.table(b.row("a", b.cell(b.p("b"), properties=b.stamp("cellDel"))), b.row("c", "d")),
        b.table(b.row(wide("a")), b.row("c", "d")),
        b.table(b.row("a", "b"), b.row("c", "d")),
    ),
    "column": (
        b.table(b.row("a", b.cell(b.p("b"), properties=b.stamp("cellIns")))),
        b.table(b.row("a", "b")),
        b.table(b.row("a")).replace("<w:gridCol/>", "", 1),
    ),
    "merge": (
        b.table(
            b.row("a"),
            b.row(b.cell(b.p(), properties=b.stamp("cellMerge").replace("/", ' w:vMerge="cont"/'))),
        ),
        b.table(
            b.row(b.cell(b.p("a"), properties='<w:vMerge w:val="restart"/>')),
            b.row(b.cell(b.p(), properties="<w:vMerge/>")),
        ),
        b.table(b.row("a"), b.row(b.cell(b.p()))),
    ),
    "run format": (
        b.p(b.run("a", BOLD + b.former("rPr", "<w:i/>"))),
        b.p(b.run("a", BOLD)),
        b.p(b.run("a", "<w:i/>")),
    ),
    "paragraph format": (
        b.p("a", properties=CENTRE + b.section() + b.former("pPr", KEEP)) + END,
        b.p("a", properties=CENTRE + b.section()) + END,
        b.p("a", properties=KEEP + b.section()) + END,
    ),
    "numbering": (
        b.p("a", properties=f"<w:numPr>{NUMBER}{b.stamp('ins')}</w:numPr>"),
        b.p("a", properties=f"<w:numPr>{NUMBER}</w:numPr>"),
        b.p("a"),
    ),
    "section": (
        END + b.section(extra="<w:titlePg/>" + b.former("sectPr", "<w:bidi/>")),
        END + b.section(extra="<w:titlePg/>"),
        END + b.section(extra="<w:bidi/>"),
    ),
    "section break": (
        b.p("a", properties=b.mark("ins") + b.section(extra="<w:bidi/>")) + END,
        b.p("a", properties=b.section(extra="<w:bidi/>")) + END,
        b.p("aEnd"),
    ),
    "row format": (
        b.table(b.row("a", properties="<w:cantSplit/>" + b.former("trPr"))),
        b.table(b.row("a", properties="<w:cantSplit/>")),
        b.table(b.row("a")),
    ),
    "control": (b.p(tracked_control("Ins", b.run("a"))), b.p(b.control("a")), b.p("a")),
    "fraction": (
        b.p(fraction(b.stamp("del"), ONE)),
        b.p(f"<m:oMath>{ONE}</m:oMath>"),
        b.p(fraction("", ONE)),
    ),
    "part of a field": (
        b.p(b.inserted(BEGIN), "<w:r><w:instrText" + REST),
        b.p(b.field("REF a", "4")),
        b.p("4"),
    ),
    "text box": (
        b.p(b.text_box(b.p("a", b.inserted("b")))),
        b.p(b.text_box(b.p("ab"))),
        b.p(b.text_box(b.p("a"))),
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("accept", [True, False])
def test_every_kind_of_revision_is_settled_by_id(case, accept):
    body, *results = CASES[case]
    expected = structure(b.word(results[not accept]))
    assert structure(settled(b.word(body), accept=accept)) == expected


@pytest.mark.parametrize("respell", [strict, default_namespace])
def test_any_spelling_of_a_file_is_edited_alike(respell):
    changes = Reject(("r1", "r2")), insert(1, "New"), Reply("c1", "No"), Delete(5, 6, rows=True)
    plain, other = (changed(data, *changes).data for data in (b.rich_docx(), b.rich_docx(respell=respell)))
    assert lines(other) == lines(plain) != lines(b.rich_docx())
    assert comments(other) == comments(plain)


def test_revisions_are_settled_in_every_story_and_a_note_goes_with_its_reference():
    data = b.word(
        b.p(b.commented(0, "a"), b.inserted(b.reference("footnote", 1)), b.reference("footnote", 2)),
        b.section("header1"),
        footnotes=b.note("footnote", 1, b.p("new note")) + b.note("footnote", 2, b.p(b.deleted("back"))),
        header1=b.p("Head", b.inserted("er")),
        comments=f'<w:comment w:id="0" {b.BY_LEGAL}>{b.p("Why", b.inserted(" not"))}</w:comment>',
        styles=b.style("Plain", f"<w:rPr>{BOLD}{b.former('rPr')}</w:rPr>"),
    )
    ids = tuple(revision.id for revision in formats.read(data).revisions)
    copy = changed(data, Reject(ids), AddComment((Span(0, 0, 1),), NewComment("Ours"))).data
    assert (lines(copy), formats.read(copy).revisions) == (["a", "1 back", "Head"], ())
    assert [text for text, _ in comments(copy)] == ["Why", "Ours"]
    assert BOLD.encode() not in files(copy)["word/styles.xml"]


def test_the_rest_stay_pending_with_their_authors():
    theirs = b.deleted("b").replace("Legal", "Sales")
    data = b.word(b.p(b.inserted("a", theirs, "c"), properties=b.mark("ins")), b.p(b.inserted("d", key=1)))
    for accept, author, text, left in (
        (True, "Legal", ["ac", "d"], [("Sales", "deleted")]),
        (False, "Sales", ["abc", "d"], [("Legal", "inserted")] * 3),
    ):
        copy = settled(data, accept=accept, author=author)
        assert (lines(copy), [(r.author, r.kind) for r in formats.read(copy).revisions]) == (text, left)


def test_words_are_changed_inside_an_insertion_that_the_same_job_accepts():
    data = b.word(b.p(b.inserted(b.run("pay in 60 days", BOLD + b.former("rPr")))))
    document = formats.read(data)
    copy = changed(data, Accept(("r1", "r2")), replacement(document, [(0, 7, 9)], "45")).data
    assert [(r.author, r.kind) for r in formats.read(copy).revisions] == [
        ("Reviewer", "deleted"),
        ("Reviewer", "inserted"),
    ]
    assert lines(settled(copy, accept=False)) == ["pay in 60 days"]


def test_a_new_clause_takes_the_place_of_a_rejected_one():
    data = b.word(
        b.p("a"), b.p(b.inserted("theirs"), properties=CENTRE + b.mark("ins") + b.former("pPr")), b.p("b")
    )
    ids = tuple(revision.id for revision in formats.read(data).revisions)
    copy = changed(data, Reject(ids), insert(1, "ours"), track=False).data
    assert structure(copy) == structure(b.word(b.p("a"), b.p("ours"), b.p("b")))


@pytest.mark.parametrize(
    ("body", "action", "words"),
    [
        (b.p("a", b.deleted("b"), "c"), Reject, "b"),
        (b.p("a", b.deleted("b"), "c"), Accept, ""),
        (b.p("a", b.inserted("b"), "c"), Reject, ""),
        (b.p(b.inserted("a"), properties=b.mark("ins")) + END, Reject, ""),
        (b.p(b.deleted("a"), properties=b.mark("del")) + END, Reject, "a"),
        (b.table(b.row(b.cell(b.p(b.inserted("a"))), properties=b.stamp("ins"))) + END, Reject, ""),
    ],
)
def test_a_comment_on_a_change_outlasts_its_settling(body, action, words):
    data = b.word(body)
    revisions = formats.read(data).revisions
    ids, spans = tuple(r.id for r in revisions), tuple(span for r in revisions for span in r.spans)
    copy = changed(data, AddComment(spans, NewComment("No"), revisions=ids), action(ids))
    assert (comments(copy.data), copy.warnings) == ([("No", words)], [])


def test_a_comment_goes_with_its_words_unless_it_is_answered():
    data = b.word(b.p("a", b.inserted(b.commented(0, "b"))), comments=b.comment(0, "Ours"))
    gone, answered = changed(data, Reject(("r1",))), changed(data, Reject(("r1",)), Reply("c1", "No"))
    assert (formats.read(gone.data).comments, "went with it (1)" in gone.warnings[0]) == ((), True)
    assert comments(answered.data) == [("Ours", ""), ("No", "")]


def test_forced_tracking_lets_nobody_settle():
    data = b.word(b.p(b.inserted("a")), settings='<w:documentProtection w:edit="trackedChanges"/>')
    copy = changed(data, Accept(("r1",)))
    assert (copy.outcomes[0].kind, copy.data) == ("refused", data)


def threads(data):
    document = formats.read(data)
    return [
        (c.text, document.words(c.spans), c.parent, c.resolved) for c in document.comments if not c.hidden
    ]


def test_threads_are_answered_resolved_and_reopened():
    changes = (
        Reply("c1", "One"),
        Reply("c1", "Two"),
        Resolve(("c1",), False),
        Reply("c3", "Done"),
        Resolve(("c3",)),
    )
    copy = changed(b.threaded(), *changes).data
    assert threads(copy) == [
        ("Too long.", "10 days", None, False),
        *((text, "10 days", "c1", False) for text in ("Agreed.", "One", "Two")),
        ("Please halve this.", "45 days", None, True),
        ("Done", "45 days", "c5", True),
    ]
    assert [words for _, words in comments(copy)].count("10 days") == 4


@pytest.mark.parametrize("parts", [{}, b.SIDE_PARTS])
def test_the_open_xml_sdk_accepts_a_first_thread(parts):
    data = b.word(b.p(b.commented(0, "Pay"), " now"), comments=b.comment(0, "Earlier"), **parts)
    copy = changed(data, Reply("c1", "Two\nlines"), Resolve(("c1",))).data
    assert threads(copy) == [("Earlier", "Pay", None, True), ("Two\nlines", "Pay", "c1", True)]
    assert complaints(copy, "docx") == []


def test_removed_comments_leave_no_trace():
    data = b.word(b.p(b.commented(0, "Pay"), " now"), comments=b.comment(0, "Earlier"), **b.SIDE_PARTS)
    answered = changed(data, Reply("c1", "One"), Reply("c1", "Two")).data
    assert [text for text, *_ in threads(changed(answered, RemoveComments(("c2",))).data)] == [
        "Earlier",
        "Two",
    ]
    parts = files(changed(answered, RemoveComments(("c1", "c2", "c3"))).data)
    assert b"comment" not in parts["word/document.xml"]
    assert [path for path, xml in parts.items() if "comments" in path and b"Id=" in xml] == []
