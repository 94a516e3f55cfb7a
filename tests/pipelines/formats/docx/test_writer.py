import io

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from apostil.pipelines.document import Span
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.readback import (
    accepted,
    annotated,
    attribute,
    comments,
    files,
    name,
    rejected,
    roots,
    tracked,
)
from tests.support.needs import libreoffice

BOUND = '<w:dataBinding w:xpath="/a" w:storeItemID="{0}"/>'
RESTYLED = f'<w:i/><w:rPrChange w:id="5" {b.BY_LEGAL}><w:rPr/></w:rPrChange>'


def ancestors(data, tag):
    return [[name(above) for above in found.iterancestors()] for found in roots(data)[0].iter(f"{{*}}{tag}")]


@pytest.mark.parametrize(
    "quote",
    [
        "uppl",
        "The Supplier uses",
        "within thirty da",
        "irty",
        "clause 1.1, see the pri",
        "gross",
        "secret",
        "by the Cust",
    ],
)
def test_a_comment_covers_exactly_its_quote(quote):
    original = b.rich_docx()
    copy = annotated(original, Finding("Look", quote, block="b13" if quote == "uppl" else None))
    assert [(text, words.replace("sixty", "")) for text, words in comments(copy)] == [
        ("Too strong?", "best endeavours"),
        ("Look", quote),
    ]
    assert rejected(copy) == rejected(original)


def test_a_comment_crosses_paragraphs_but_stays_in_its_cell():
    copy = annotated(b.rich_docx(), Finding("One", "Payment Fees"), Finding("Two", "Item Price"))
    assert comments(copy)[1:] == [("One", "PaymentFees"), ("“Item Price”: Two", "Item")]


@pytest.mark.parametrize(
    ("quote", "where", "host"),
    [
        ("confidential", "header", "Supply agreement"),
        ("Version 3", "footer", "Supply agreement"),
        ("for discussion", "text box", "Signed by the Customer"),
    ],
)
def test_words_that_take_no_comment_are_named_on_the_nearest_paragraph(quote, where, host):
    text, words = comments(annotated(b.rich_docx(), Finding("Look", quote, replacement="other")))[-1]
    assert text == f"In the {where}, “{quote}”: Look"
    assert words.startswith(host)


def test_a_text_box_in_a_paragraph_without_text_is_commented_on_the_next():
    data = b.word(b.p("Before"), b.p(b.text_box(b.p("Cover"))), b.p("After"))
    assert comments(annotated(data, Finding("Look", "Cover"))) == [
        ("In the text box, “Cover”: Look", "After")
    ]


def test_a_header_is_commented_in_its_own_section():
    data = b.word(b.p("One", properties=b.section()), b.p("Two"), b.section("header1"), header1=b.p("Annex"))
    assert comments(annotated(data, Finding("Look", "Annex")))[0][1] == "Two"


def test_words_in_two_notes_are_not_changed():
    data = b.word(
        b.p("Text", b.reference("footnote", 1), b.reference("footnote", 2)),
        footnotes=b.note("footnote", 1, b.p("first")) + b.note("footnote", 2, b.p("second")),
    )
    copy = annotated(data, Finding("Look", "first second", replacement="one"))
    assert comments(copy) == [("In the footnote, “first second”: Look\nSuggested: “one”", "")]


@pytest.mark.parametrize("body", [b.p("Text"), "<w:p/>", b.p(properties="<w:keepNext/>"), b.section(), ""])
def test_comments_without_words_are_at_the_start(body):
    data = b.word(body, respell=lambda xml: xml.replace("<w:body></w:body>", "<w:body/>").encode())
    copy = annotated(data, Finding("One"), Finding("Two"))
    assert comments(copy) == [("One", ""), ("Two", "")]
    assert ancestors(copy, "commentReference") == [["r", "p", "body", "document"]] * 2
    assert annotated(copy, Finding("One")) == copy


def test_awkward_comments_stay_text():
    text = "<b>&amp;</b> =1+1\n\n\tשלום 🙂"
    copy = annotated(b.word(b.p("Text")), Finding(text + "\x00", "Text"))
    (comment,) = docx.Document(io.BytesIO(copy)).comments
    assert (comment.text, comment.author, comment.initials) == (text, "Reviewer", "R")


def test_comment_styles_are_used_only_where_they_exist():
    styles = (
        '<w:style w:type="paragraph" w:styleId="Kommentartext"><w:name w:val="annotation text"/></w:style>'
    )
    copy = annotated(b.word(b.p("Text"), styles=styles), Finding("Look", "Text"))
    used = [
        node for root in roots(copy, {"document", "comments"}) for node in root.iter("{*}pStyle", "{*}rStyle")
    ]
    assert [attribute(node, "val") for node in used] == ["Kommentartext"]


def test_earlier_comments_and_their_side_parts_stay():
    original = b.word(
        b.p(b.commented(0, "a"), b.commented(2147483647, "b"), '<w:commentRangeEnd w:id="50001"/>', "c d"),
        comments=b.comment(0, "A") + b.comment(50000, "unanchored") + b.comment(2147483647, "B"),
        commentsExtended=b"<commentsEx/>",
        people=b"<people/>",
    )
    copy = annotated(original, Finding("C", "c"), Finding("D", "d"))
    assert [attribute(comment, "id") for comment in roots(copy, {"comments"})[0]][3:] == ["50002", "50003"]
    changed = {path for path, content in files(copy).items() if files(original)[path] != content}
    assert changed == {"word/document.xml", "word/comments.xml", "word/commentsExtended.xml"}


def test_an_empty_comments_part_is_filled():
    data = b.word(b.p("Text"), comments=f'<w:comments xmlns:w="{b.W}"/>'.encode())
    assert comments(annotated(data, Finding("Look", "Text"))) == [("Look", "Text")]


def test_a_relationship_that_lost_its_comments_part_is_not_doubled():
    data = b.word(
        b.p("Text"), comments="", respell=lambda xml: xml.replace('"comments.xml', '"gone.xml').encode()
    )
    copy = annotated(data, Finding("Look", "Text"))
    assert files(copy)["word/_rels/document.xml.rels"].count(b'/comments"') == 1
    assert [comment.text for comment in docx.Document(io.BytesIO(copy)).comments] == ["Look"]


def test_a_comment_in_a_table_of_contents_is_referred_to_after_it():
    begin, end = b.field("TOC", "@").split(b.run("@"))
    for rest in ("", b.p("Next")):
        copy = annotated(b.word(b.p(begin, "Scope"), b.p(end), rest), Finding("Look", "Scope"))
        assert comments(copy) == [("Look", "Scope")]
        assert name([*roots(copy)[0].iter("{*}fldChar", "{*}commentReference")][-1]) == "commentReference"


@pytest.mark.parametrize(
    "data",
    [
        b.word(b.p(f"<w:r><w:t>one{b.run('two')}</w:t></w:r>")),
        b.word(b.p("two"), comments=f'<w:other xmlns:w="{b.W}"/>'.encode()),
        *(
            b.word(
                b.item("two"),
                numbering=b.abstract(b.level(0, "decimal", "@")) + b.instance(),
                respell=lambda xml, wrong=wrong: xml.encode().replace(b"@", wrong),
            )
            for wrong in (b"\xff", b"&#99999999;", b"&#xD800;")
        ),
    ],
)
def test_damage_is_blamed_on_the_file_and_never_copied(data):
    with pytest.raises(Unreadable, match=r"damaged or incomplete \(its? "):
        annotated(data, Finding("Look", "tw"))


def test_no_comment_is_written_twice():
    findings = [
        Finding("Two\nlines", "Fees"),
        Finding("Header", "confidential"),
        Finding("Note", "invoice"),
        Finding("Tracked", "best endeavours", replacement="reasonable endeavours"),
        Finding("Longer", "Signed by", replacement="Signed by or for"),
        Finding("Lost", "not in there"),
    ]
    copy = annotated(b.rich_docx(), *findings)
    assert annotated(copy, *findings) == copy
    assert comments(annotated(copy, Finding("Two\nlines", "are due")))[-1] == ("Two\nlines", "are due")


def test_space_that_word_ignores_stays_ignored():
    copy = annotated(b.word(b.p("<w:r><w:t> one two three </w:t></w:r>")), Finding("Look", "two"))
    shown = [t.text if t.attrib else t.text.strip() for t in roots(copy)[0].iter("{*}t")]
    assert "".join(shown) == "one two three"


@pytest.mark.parametrize(
    "body",
    [
        b.p(b.control("the name", properties=BOUND)),
        b.p(b.control("the name", properties="<w:text/>")),
        b.control(b.p("the name"), properties=BOUND) + b.p("Next"),
        b.control(b.p("the name"), properties=BOUND) + b.control(b.p("A"), properties=BOUND) * 6 + "<w:p/>",
        b.control(b.p("the name"), properties=BOUND) + b.control(b.p("Rich text")) + b.p("Next"),
        b.table(b.row(b.control(b.cell(b.p("the name")), properties=BOUND))) + "<w:p></w:p>",
    ],
)
def test_a_comment_is_referred_to_outside_a_control_that_word_refills(body):
    copy = annotated(b.word(body), Finding("Look", "name"))
    assert comments(copy) == [("Look", "name")]
    assert ancestors(copy, "commentReference") == [["r", "p", "body", "document"]]


@pytest.mark.parametrize(
    ("body", "quote", "replacement", "removed", "added"),
    [
        (b.p("use best endeavours"), "best endeavours", "all endeavours", ["best"], ["all"]),
        (b.p("a very big dog"), "a very big", "a big", ["very "], []),
        (b.p("a dog"), "a dog", "a\tbig dog", [], ["\tbig"]),
        (b.p(b.inserted("one two three")), "two", "2 & <3", ["two"], ["2 & <3"]),
        (b.p(b.inserted(b.inserted("one two", key=3), tag="moveTo")), "one", "1", ["one"], ["1"]),
        (b.p(b.run("one two three", RESTYLED)), "two", "2", ["two"], ["2"]),
        (b.p("see ", b.field("REF a", "4.2"), " now"), "see 4.2 now", "see 5 now", ["4.2"], ["5"]),
        (b.p("see ", b.field("REF a", "4")), "see 4", "see 4 now", [], [" now"]),
        (b.p(b.field("HYPERLINK x", "old site")), "old site", "new site", ["old"], ["new"]),
        (b.p(b.link("old site")), "old site", "new site", ["old"], ["new"]),
        (b.p("one", b.reference("footnote", 1), " two"), "one two", "3", ["one", " two"], ["3"]),
    ],
)
def test_a_replacement_is_tracked(body, quote, replacement, removed, added):
    original = b.word(body)
    copy = annotated(original, Finding("Why", quote, replacement=replacement))
    assert (tracked(copy, "del"), tracked(copy, "ins")) == (removed, added)
    assert rejected(copy) == rejected(original)
    assert accepted(copy) == accepted(original).replace(quote, replacement)
    assert [text for text, _ in comments(copy)] == ["Why"]
    assert_sound(copy)


def assert_sound(copy):
    root = roots(copy)[0]
    ids = [attribute(node, "id") for node in root.iter("{*}ins", "{*}del", "{*}moveTo", "{*}rPrChange")]
    assert len(set(ids)) == len(ids)
    wrong = "//w:ins//w:ins | //w:moveTo//w:ins[@w:author='Reviewer'] | //w:r//w:r"
    wrong += " | //w:del//w:t | //w:del//w:instrText"
    assert not root.xpath(f"{wrong} | //w:delText[not(ancestor::w:del)]", namespaces={"w": b.W})


def test_new_words_take_the_formatting_of_the_old_without_its_history():
    copy = annotated(b.word(b.p("a ", b.run("b", RESTYLED))), Finding("Why", "b", replacement="c"))
    assert [name(node) for node in roots(copy)[0].iterfind(".//{*}ins//{*}rPr/*")] == ["i"]


@pytest.mark.parametrize(
    "properties",
    [
        "",
        "<w:pPr/>",
        "<w:pPr><w:rPr/></w:pPr>",
        f'<w:pPr><w:rPr><w:ins w:id="1" {b.BY_LEGAL}/><w:b/></w:rPr></w:pPr>',
        f'<w:pPr><w:keepNext/><w:pPrChange w:id="1" {b.BY_LEGAL}><w:pPr/></w:pPrChange></w:pPr>',
    ],
)
def test_a_replacement_joins_paragraphs(properties):
    original = b.word(f"<w:p>{properties}{b.run('one two')}</w:p><w:p/>", b.p("three four"))
    copy = annotated(original, Finding("Why", "one two\nthree four", replacement="one four"))
    assert accepted(copy) == "one four¶"
    assert rejected(copy) == rejected(original)
    order = [name(node) for node in roots(copy)[0].find(".//{*}pPr").iterdescendants()]
    assert order == sorted(order, key=["keepNext", "rPr", "ins", "del", "b", "pPrChange", "pPr"].index)


@pytest.mark.parametrize(
    "body",
    [
        b.p(b.field("REF a", "one two three")),
        b.p(f'<w:fldSimple w:instr="TITLE">{b.run("one two")}</w:fldSimple>'),
        b.p(b.control("one two", properties=BOUND)),
        b.table(b.row("one", "two")),
        b.p("one", properties=b.section()) + b.p("two"),
    ],
)
def test_an_unsafe_replacement_is_only_suggested(body):
    original = b.word(body)
    copy = annotated(original, Finding("Why", "one two", replacement="1"))
    assert accepted(copy) == accepted(original)
    assert comments(copy)[0][0].endswith("Why\nSuggested: “1”")


def test_a_comment_on_a_simple_field_is_referred_to_after_it():
    body = b.p(f'<w:fldSimple w:instr="TITLE">{b.run("Supply terms")}</w:fldSimple>')
    copy = annotated(b.word(body), Finding("Why?", "Supply"))
    assert ancestors(copy, "commentReference") == [["r", "p", "body", "document"]]


@pytest.mark.parametrize("words", [["Terms"], []])
def test_a_comment_from_a_header_does_not_follow_a_page_break(words):
    body = b.p(*words, '<w:r><w:br w:type="page"/></w:r>') + b.p() + b.section("header")
    copy = annotated(b.word(body, header=b.p("Draft")), Finding("Why?", "Draft"))
    assert [name(found) for found in roots(copy)[0].iter("{*}br", "{*}commentReference")] == [
        "commentReference",
        "br",
    ]


WRAPPERS = [str, b.link, b.control, lambda run: b.field("HYPERLINK x", run), b.inserted]
PIECES = st.lists(
    st.tuples(
        st.text("ab é&<🙂\t", min_size=1, max_size=8),
        st.sampled_from(["", "<w:b/>"]),
        st.sampled_from(WRAPPERS),
    ),
    min_size=1,
    max_size=6,
)


def document_and_spans(pieces, data):
    text = "x" + "".join(piece for piece, _, _ in pieces)
    content = [
        wrap(b.run(piece, properties)).replace('"901"', f'"{n}"')
        for n, (piece, properties, wrap) in enumerate(pieces)
    ]
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    return b.word(b.p("x", *content)), text, data.draw(st.lists(edges, min_size=1, max_size=5))


@given(PIECES, st.data())
def test_any_overlapping_comments_cover_their_spans_and_change_nothing(pieces, data):
    original, text, spans = document_and_spans(pieces, data)
    copy = annotated(original, *(Finding(str(n), spans=[Span(0, *span)]) for n, span in enumerate(spans)))
    assert comments(copy) == [(str(n), text[start:end]) for n, (start, end) in enumerate(spans)]
    assert rejected(copy) == rejected(original)
    assert_sound(copy)


@given(PIECES, st.text("abc &", max_size=8), st.data())
def test_any_replacement_can_be_accepted_or_rejected(pieces, new, data):
    original, text, ((start, end), *others) = document_and_spans(pieces, data)
    findings = [Finding(str(n), spans=[Span(0, *span)]) for n, span in enumerate(others)]
    copy = annotated(original, *findings, Finding("Why", spans=[Span(0, start, end)], replacement=new))
    assert accepted(copy) == f"{text[:start]}{new}{text[end:]}¶"
    assert rejected(copy) == rejected(original)
    assert len(comments(copy)) == len(others) + 1
    assert_sound(copy)


def test_libreoffice_keeps_the_notes_in_order(tmp_path):
    keys = range(1, 5)
    data = b.word(
        *(b.p(f"Text {key}", b.reference("footnote", key)) for key in keys),
        footnotes='<w:footnote w:type="separator" w:id="-1"><w:p/></w:footnote>'
        '<w:footnote w:type="continuationSeparator" w:id="0"><w:p/></w:footnote>'
        + "".join(b.note("footnote", key, b.p("<w:r><w:footnoteRef/></w:r>", f"n{key}")) for key in keys),
    )
    (tmp_path / "copy.docx").write_bytes(annotated(data, Finding("One", "Text 2"), Finding("Two", "Text 3")))
    root = etree.fromstring(libreoffice(tmp_path / "copy.docx", "fodt"))
    assert ["".join(note.itertext()).strip() for note in root.iter("{*}note-body")] == [
        "n1",
        "n2",
        "n3",
        "n4",
    ]


def test_libreoffice_shows_the_comments_and_changes(tmp_path):
    findings = [
        Finding("In a note", "invoice date"),
        Finding("Softer", "Fees are due", replacement="Fees fall due"),
    ]
    (tmp_path / "copy.docx").write_bytes(annotated(b.rich_docx(), *findings))
    root = etree.fromstring(libreoffice(tmp_path / "copy.docx", "fodt"))
    shown = {"".join(note.find("{*}p").itertext()) for note in root.iter("{*}annotation")}
    assert shown == {"Too strong?", "In the footnote, “invoice date”: In a note", "Softer"}
    assert [node.text for node in root.iterfind(".//{*}change-info/{*}creator")].count("Reviewer") == 2
