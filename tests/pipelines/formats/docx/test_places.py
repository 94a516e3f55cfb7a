"""Where comments go that cannot be on their words, and what the caller is told."""

import pytest
from lxml import etree

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Span
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.readback import (
    accepted,
    annotated,
    comments,
    files,
    name,
    rejected,
    roots,
    tracked,
)
from tests.support.needs import libreoffice
from tests.support.open_xml_sdk import complaints

LIST = '<w:dropDownList><w:listItem w:value="Red wine"/></w:dropDownList>'
TYPED_MARK = '<w:r><w:endnoteReference w:customMarkFollows="1" w:id="2"/><w:t>*</w:t></w:r>'
BEGIN, END = b.field("TOC \\o", "@").split(b.run("@"))
CONTENTS = b.p(BEGIN, b.link("Preamble\t1")) + b.p(b.link("Annexes\t2")) + b.p(END)


def notes(kind, *texts):
    separators = (
        f'<w:{kind} w:type="{role}" w:id="{key}"><w:p/></w:{kind}>'
        for key, role in ((-1, "separator"), (0, "continuationSeparator"))
    )
    own = (b.note(kind, n, b.p(f"<w:r><w:{kind}Ref/></w:r>", text)) for n, text in enumerate(texts, 1))
    return "".join([*separators, *own])


def everywhere():
    """A valid file with words in every kind of place, and with all of the side parts of comments."""
    return b.word(
        CONTENTS,
        b.p("Plain words", b.reference("footnote", 1), b.run("6", b.RAISED), b.reference("endnote", 1)),
        b.p(b.reference("footnote", 2)),
        b.p("Starred", TYPED_MARK, b.run("hidden", "<w:vanish/>"), b.inserted("newly added")),
        b.p("see ", b.field("REF a", "clause four"), b.link(" linked"), b.commented(0, "disputed")),
        b.p(f'<w:fldSimple w:instr="TITLE">{b.run("Simple title")}</w:fldSimple>', b.text_box(b.p("Boxed"))),
        b.p("<m:oMath><m:r><m:t>xyz</m:t></m:r></m:oMath>", b.control(" inline", properties="<w:text/>")),
        b.table(b.row("Left cell", b.cell(b.control(b.p("Chosen"), properties=LIST)))),
        b.p(),
        b.control(b.p("Rich first"), b.p("Rich second")),
        b.p("Closing"),
        b.control(b.p("Red wine"), properties=LIST),
        b.section("header1", "footer1"),
        footnotes=notes("footnote", "First footnote", "Second footnote"),
        endnotes=notes("endnote", "First endnote", "Second endnote"),
        header1=b.p("Running head"),
        footer1=b.p("Running foot"),
        comments=b.comment(0, "Earlier remark"),
        **b.SIDE_PARTS,
    )


def on_every_block(data, **options):
    blocks = formats.read(data).blocks
    return [Finding(f"No. {n}.", spans=[Span(n, 0, len(x.text))], **options) for n, x in enumerate(blocks)]


def report(data, finding):
    (annotation,) = annotate(formats.read(data), [finding], "Reviewer").annotations
    return annotation.outcome, annotation.reason or ""


@pytest.mark.parametrize("replacement", [None, "other\twords", ""])
def test_the_open_xml_sdk_accepts_comments_and_changes_in_every_kind_of_place(replacement):
    original = everywhere()
    findings = [Finding("At the start"), *on_every_block(original, replacement=replacement)]
    copy = annotated(original, *findings)
    assert complaints(copy, "docx") == []
    assert len(comments(copy)) == len(findings) + 1
    assert rejected(copy) == rejected(original)


@pytest.mark.parametrize("kind", ["footnote", "endnote"])
def test_the_open_xml_sdk_accepts_a_first_comment_that_is_on_a_note(kind):
    original = b.word(b.p("Text", b.reference(kind, 1)), **{f"{kind}s": notes(kind, "old words")})
    copy = annotated(original, Finding("Why", "old", replacement="new"))
    assert complaints(copy, "docx") == []
    assert files(copy)["[Content_Types].xml"].count(b"/word/comments.xml") == 1
    assert [path for path in files(copy) if path.endswith("notes.xml.rels")] == []


def test_every_range_is_in_the_body_and_ends_after_something_in_its_paragraph():
    original = everywhere()
    across = Finding("Across", "Rich second\nClosing", replacement="Rich")
    body, *others = roots(annotated(original, across, *on_every_block(original)))
    assert not [marker for root in others for marker in root.iter("{*}commentRangeEnd")]
    for end in body.iter("{*}commentRangeEnd"):
        (paragraph,) = end.iterancestors("{*}p")
        before = [name(node) for node in paragraph.iter()][: list(paragraph.iter()).index(end)]
        assert {"t", "delText", "footnoteReference", "commentRangeStart"} & set(before)


@pytest.mark.parametrize(
    ("quote", "where", "covered"),
    [
        ("First footnote", "footnote", ["footnoteReference"]),
        ("Second footnote", "footnote", ["footnoteReference"]),
        ("First endnote", "endnote", ["endnoteReference"]),
        ("Second endnote", "endnote", ["endnoteReference", "t"]),
    ],
)
def test_a_comment_on_a_note_is_on_its_mark_and_the_change_in_the_note(quote, where, covered):
    original, finding = everywhere(), Finding("Why", quote, replacement=f"{quote.split()[0]} one")
    copy = annotated(original, finding)
    assert comments(copy)[-1][0] == f"In the {where}, “{quote}”: Why"
    (start,) = roots(copy)[0].xpath("//w:commentRangeStart[@w:id != 0]", namespaces={"w": b.W})
    assert [name(node) for node in start.getnext()] == covered
    assert name(start.getnext().getnext()) == "commentRangeEnd"
    assert (tracked(copy, "del"), tracked(copy, "ins")) == ([where], ["one"])
    assert annotated(copy, finding) == copy


def test_a_comment_on_a_text_box_in_a_note_is_on_the_mark():
    data = b.word(
        b.p("One"),
        b.p("Two", b.reference("footnote", 1)),
        footnotes=b.note("footnote", 1, b.p("Note", b.text_box(b.p("Boxed")))),
    )
    assert comments(annotated(data, Finding("Why", "Boxed"))) == [("In the text box, “Boxed”: Why", "")]


def test_a_typed_note_mark_stays_with_its_reference():
    copy = annotated(everywhere(), Finding("Why", "*", replacement="†"))
    assert TYPED_MARK.encode() in files(copy)["word/document.xml"]


@pytest.mark.parametrize(
    ("quote", "outcome", "reason"),
    [
        ("Plain", "commented", ""),
        ("Preamble", "commented", ""),
        ("First footnote", "commented", "on the note's mark"),
        ("Running head", "commented", "in the header"),
        ("Left cell Chosen", "commented", "on their first part"),
        ("Red wine", "commented", "ends the document"),
    ],
)
def test_a_comment_says_why_it_is_not_on_its_words(quote, outcome, reason):
    kind, why = report(everywhere(), Finding("Why", quote))
    assert (kind, reason in why, bool(why)) == (outcome, True, bool(reason))


@pytest.mark.parametrize(
    ("quote", "cause"),
    [
        ("four", "a field that Word recalculates"),
        ("Simple", "a field that Word recalculates"),
        ("Preamble", "a table of contents"),
        ("Chosen", "a content control"),
        ("xyz", "an equation"),
        ("Left cell Chosen", "across table cells"),
    ],
)
def test_a_change_that_cannot_be_tracked_is_suggested_with_its_cause(quote, cause):
    original, finding = everywhere(), Finding("", quote, replacement="other")
    kind, why = report(original, finding)
    assert (kind, cause in why) == ("suggested", True)
    copy = annotated(original, finding)
    assert comments(copy)[-1][0].endswith("Suggested: “other”")
    assert accepted(copy) == accepted(original)
    assert report(copy, finding)[0] == "present"


def test_a_tracked_change_without_a_comment_gets_no_balloon_and_is_made_once():
    original, finding = b.word(b.p("Signed by us")), Finding("", "Signed by", replacement="Signed by or for")
    copy = annotated(original, finding)
    assert (accepted(copy), files(copy).keys()) == ("Signed by or for us¶", files(original).keys())
    assert (report(original, finding), report(copy, finding)[0]) == (("tracked", ""), "present")


def test_a_change_is_made_although_its_comment_is_there():
    commented = annotated(b.word(b.p("Pay now")), Finding("Why", "now"))
    copy = annotated(commented, Finding("Why", "now", replacement="later"))
    assert (accepted(copy), len(comments(copy))) == ("Pay later¶", 1)


@pytest.mark.parametrize(("comment", "outcome"), [("Why", "commented"), ("", "refused")])
def test_no_comment_repeats_hidden_words(comment, outcome):
    secret = b.p("Shown", b.field("REF a", b.run("a secret", "<w:vanish/>")))
    data = b.word(b.p("Text"), b.section("header1"), header1=secret)
    finding = Finding(comment, "secret", replacement="plan")
    assert "secret" not in str(comments(annotated(data, finding)))
    assert report(data, finding)[0] == outcome


def test_a_document_that_is_one_control_gains_a_paragraph_for_the_reference():
    copy = annotated(b.word(b.control(b.p("Red wine"), properties=LIST), b.section()), Finding("Why", "wine"))
    assert [name(node) for node in roots(copy)[0][0]] == ["sdt", "p", "sectPr"]
    assert comments(copy) == [("“wine”: Why", "Red wine")]


def test_a_comment_that_was_moved_nearby_is_not_written_twice():
    copy = annotated(everywhere(), Finding("Why", "Red wine"))
    assert annotated(copy, Finding("Why", "Red wine")) == copy


def test_libreoffice_keeps_all_text_and_shows_every_comment(tmp_path):
    def opened(data):
        (tmp_path / "file.docx").write_bytes(data)
        body = etree.fromstring(libreoffice(tmp_path / "file.docx", "fodt")).find("{*}body")
        said = "".join(text for comment in body.iter("{*}annotation") for text in comment.itertext())
        etree.strip_elements(body, "{*}annotation", "{*}tracked-changes", with_tail=False)
        return "".join("".join(body.itertext()).split()), said

    original = everywhere()
    findings = on_every_block(original)
    text, said = opened(annotated(original, *findings))
    assert text == opened(original)[0]
    assert [finding.comment for finding in findings if finding.comment not in said] == []
