import re

import pytest

from apostil.pipelines import formats, limits
from apostil.pipelines.document import Cell, Mark, Table, markdown
from apostil.pipelines.errors import TooLarge, Unreadable
from apostil.pipelines.finding import Finding
from apostil.pipelines.formats.docx import reader
from apostil.pipelines.formats.drawingml import DRAWING
from apostil.pipelines.formats.protocol import File
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.readback import annotated, comments

DELETED_MARK = f'<w:rPr><w:del w:id="7" {b.BY_LEGAL}/></w:rPr>'


def blocks(*body, **parts):
    return formats.read(b.word(*body, **parts)).blocks


def texts(*body, **parts):
    return [block.text for block in blocks(*body, **parts)]


def test_every_story_is_read_once_and_marked():
    assert [(x.story, x.location, x.text) for x in formats.read(b.rich_docx()).blocks] == [
        ("body", "heading “Supply agreement”", "Supply agreement"),
        ("body", "clause 1", "Payment"),
        ("body", "clause 1.1", "Fees are due within thirty days."),
        ("footnote", "footnote 1", "Counted from the invoice date."),
        ("body", "clause 1.1(a)", "Subject to clause 1.1, see the price list."),
        ("body", "table 1, row 1", "Item"),
        ("body", "table 1, row 1", "Price"),
        *(("body", "table 1, row 2", text) for text in ("Support", "1,200")),
        *(("body", "table 1.1, row 1", text) for text in ("net", "gross")),
        ("body", "table 1, row 2", ""),
        ("body", "clause 1.1, paragraph 2", "The Supplier uses best endeavours"),
        ("body", "clause 1.1, paragraph 2", " secretly"),
        ("body", "clause 1.1, paragraph 3", "Signed by the Customer"),
        ("text box", "text box at clause 1.1, paragraph 3", "Draft for discussion"),
        ("header", "header", "Strictly confidential"),
        ("footer", "footer", "Version 3"),
    ]


def strict(xml):
    xml = xml.replace(b.W, "http://purl.oclc.org/ooxml/wordprocessingml/main")
    return xml.replace(b.R, "http://purl.oclc.org/ooxml/officeDocument/relationships").encode()


def default_namespace(xml):
    return re.sub("(</?)w:", r"\1", xml).replace("xmlns:w=", f'xmlns="{b.W}" xmlns:w=').encode()


@pytest.mark.parametrize(
    "options",
    [
        {"respell": strict},
        {"respell": default_namespace},
        {"respell": lambda xml: re.sub(r"\b(w|mc|r)(:(?=\w)|=)", r"x\1\2", xml).encode()},
        {"respell": lambda xml: f'<?xml version="1.0" encoding="UTF-16"?>{xml}'.encode("utf-16")},
        {"respell": lambda xml: xml.encode("utf-8-sig")},
        {"respell": lambda xml: xml.replace("><", ">\r\n  <").replace('"', "'").encode()},
        {"respell": lambda xml: re.sub(r"(</[\w:]+|<[\w:]+)>", r"\1 >", xml).encode()},
        {"respell": lambda xml: re.sub(r"<([\w:]+)([^<>]*)/>", r"<\1\2></\1>", xml).encode()},
        {"respell": lambda xml: xml.replace("<w:p>", "<w:p><!-- <w:t>no</w:t> --><?skip it?>").encode()},
        {"respell": lambda xml: xml.replace("Fees", "<![CDATA[Fe]]>&#101;&#x73;").encode()},
        {"main": "text/main2.xml"},
        {"main_type": "application/vnd.ms-word.document.macroEnabled.main+xml"},
        {"main_type": "application/vnd.openxmlformats-officedocument.wordprocessingml.template.main+xml"},
    ],
)
def test_any_spelling_of_a_file_gives_the_same_result(options):
    plain, other = b.rich_docx(), b.rich_docx(**options)
    findings = [
        Finding("One", "ees are due"),
        Finding("Two", "thirty days", replacement="thirty working days"),
    ]
    assert markdown.render(formats.read(other)) == markdown.render(formats.read(plain))
    assert comments(annotated(other, *findings)) == comments(annotated(plain, *findings))


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: xml.replace("</w:pPr>", ""),
        lambda xml: xml.replace("</w:body></w:document>", ""),
        lambda xml: xml.replace("Counted", "A & B"),
        lambda xml: xml.replace("<w:document", '<!DOCTYPE d [<!ENTITY e "x">]><w:document'),
    ],
)
def test_damaged_xml_is_refused(respell):
    with pytest.raises(Unreadable, match="damaged"):
        formats.read(b.rich_docx(respell=lambda xml: respell(xml).encode()))


def test_revisions_are_read_as_accepted():
    document = formats.read(
        b.word(
            b.p("Kept"),
            b.p("Joined ", properties=DELETED_MARK),
            b.p(b.inserted("gone", tag="moveFrom"), b.inserted("here", tag="moveTo")),
            b.p("Before a table", properties=DELETED_MARK),
            b.table(b.row("old", properties=f'<w:del w:id="8" {b.BY_LEGAL}/>'), b.row("new")),
        )
    )
    shown = [None if block.deleted else block.text for block in document.blocks]
    assert shown == ["Kept", "Joined here", None, "Before a table", None, "new"]
    assert document.blocks[-1].location == "table 1, row 1"
    assert "tracked changes" in document.warnings[0]


def test_fields_show_results_and_not_instructions():
    nested = b.field("IF", "yes", inner=b.field("DOCPROPERTY Kind", "secret"))
    simple = f'<w:fldSimple w:instr="PAGE">{b.run("4")}</w:fldSimple>'
    unclosed = '<w:r><w:fldChar w:fldCharType="begin"/></w:r>'
    assert texts(b.p(nested, " on ", simple), b.p("a", unclosed), b.p("b", b.field("PAGE", "2"))) == [
        "yes on 4",
        "a",
        "b2",
    ]


def form_field(data):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
    return begin + '<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "≥☑"),
        ("<w:r><w:noBreakHyphen/><w:softHyphen/><w:br/><w:tab/></w:r>", "\u2011\n\t"),
        ("<w:r><w:t>a\r\nb&#10;c&#x9f;&amp;&lt;</w:t></w:r>", "a b c &<"),
        (form_field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☒"),
        (
            form_field(
                '<w:ddList><w:result w:val="1"/><w:listEntry w:val="a"/><w:listEntry w:val="b"/></w:ddList>'
            ),
            "b",
        ),
        (
            f"<w:r><w:ruby><w:rt>{b.run('かん')}</w:rt><w:rubyBase>{b.run('漢')}</w:rubyBase></w:ruby></w:r>",
            "漢",
        ),
        (
            '<w:r><mc:AlternateContent><mc:Choice Requires="w16se"><w16se:symEx w16se:char="1F642"/>'
            "</mc:Choice><mc:Fallback><w:t>🙂</w:t></mc:Fallback></mc:AlternateContent></w:r>",
            "🙂",
        ),
        (
            f"<m:oMath><m:f><m:num>{math('a+b')}</m:num><m:den><m:sSup><m:e>{math('c')}</m:e>"
            f'<m:sup>{math("2")}</m:sup></m:sSup></m:den></m:f><m:d><m:dPr><m:begChr m:val="["/></m:dPr>'
            f"<m:e>{math('x&lt;1')}</m:e></m:d></m:oMath>",
            "((a+b)/c^2)[x<1)",
        ),
    ],
)
def test_special_characters_are_read_and_take_comments(content, shown):
    data = b.word(b.p("left", content, "right"))
    assert [block.text for block in formats.read(data).blocks] == [f"left{shown}right"]
    copy = annotated(data, Finding("Before", f"t{shown}"), Finding("After", f"{shown}r"))
    document = formats.read(copy)
    assert [block.text for block in document.blocks] == [f"left{shown}right"]
    assert [document.words(comment.spans) for comment in document.comments] == [
        f"t{shown}".rstrip(),
        f"{shown}r",
    ]


def test_hidden_text_through_styles():
    hide = "<w:rPr><w:vanish/></w:rPr>"
    styles = (
        b.style("Base", hide)
        + b.style("Note", '<w:basedOn w:val="Base"/>')
        + b.style("Ghost", hide, "character")
    )
    ghost = '<w:rStyle w:val="Ghost"/>'
    history = f'<w:rPrChange w:id="1" {b.BY_LEGAL}>{hide}</w:rPrChange>'
    found = blocks(
        b.p("a", b.run("b", ghost), b.run("c", ghost + '<w:vanish w:val="0"/>'), b.run("d", history)),
        b.styled(b.runs("e", b.run("f", ghost)), "Note"),
        b.p("g", properties=hide),
        styles=styles,
    )
    assert [(x.text, x.hidden) for x in found] == [
        ("acd", False),
        ("b", True),
        ("f", False),
        ("e", True),
        ("g", False),
    ]


def test_headings_through_styles_that_may_form_a_circle():
    styles = (
        b.style("Top", '<w:basedOn w:val="Sub"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr>')
        + b.style("Sub", '<w:basedOn w:val="Top"/>')
        + b.style("Plain", '<w:basedOn w:val="Top"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>')
        + b.style("heading 3", "")
    )
    found = blocks(
        b.styled("Scope", "Sub"), b.styled("Text", "Plain"), b.styled("Fees", "heading 3"), styles=styles
    )
    assert [block.heading for block in found] == [2, 0, 3]
    assert found[1].location == "“Scope”, paragraph 1"


def test_tables_know_their_merged_cells_header_rows_and_nested_tables():
    wide = '<w:gridSpan w:val="2"/><w:vMerge w:val="restart"/>'
    document = formats.read(
        b.word(
            b.table(
                b.row(b.cell(b.p("wide"), properties=wide), "c", properties="<w:tblHeader/>"),
                b.row(
                    b.cell(b.p("covered"), b.p(), properties='<w:gridSpan w:val="2"/><w:vMerge/>'),
                    b.cell(b.p()),
                ),
                b.row(
                    b.cell(b.table(b.row("x", "y")), b.p("z", b.reference("footnote", 1))),
                    properties='<w:gridBefore w:val="1"/><w:tblHeader/>',
                ),
            ),
            b.table(
                b.row(
                    b.cell(b.p("next"), properties='<w:hMerge w:val="restart"/>'),
                    b.cell(b.p(), properties="<w:hMerge/>"),
                )
            ),
            footnotes=b.note("footnote", 1, b.p("note")),
        )
    )
    assert [(x.text, x.location, x.cell) for x in document.blocks] == [
        ("wide", "table 1, row 1", Cell(0, 1, 1, rows=2, columns=2)),
        ("c", "table 1, row 1", Cell(0, 1, 3)),
        ("covered", "table 1, row 2", Cell(0, 2, 1, columns=2)),
        ("", "table 1, row 2", Cell(0, 2, 3)),
        ("x", "table 1.1, row 1", Cell(1, 1, 1)),
        ("y", "table 1.1, row 1", Cell(1, 1, 2)),
        ("z", "table 1, row 3", Cell(0, 3, 2)),
        ("note", "footnote 1", Cell(0, 3, 2)),
        ("next", "table 2, row 1", Cell(2, 1, 1, columns=2)),
    ]
    assert [block.text for block in document.blocks if block.hidden] == ["covered"]
    assert document.tables == (Table("table 1", None, 1), Table("table 1.1", Cell(0, 3, 2)), Table("table 2"))


def test_an_empty_paragraph_is_a_block_that_is_not_counted():
    found = blocks(b.p("One"), "<w:p/>", b.p(" "), b.p("Two"))
    assert [x.location for x in found] == [
        "paragraph 1",
        "after paragraph 1",
        "after paragraph 1",
        "paragraph 2",
    ]


@pytest.mark.parametrize(
    ("quote", "replacement"),
    [
        ("Two", ""),
        ("One Two", "Both"),
        ("One Two Three", "Three"),
        ("secret", ""),
        ("note", ""),
        ("cell", ""),
    ],
)
def test_blocks_keep_their_ids_in_a_copy_with_replacements(quote, replacement):
    data = b.word(
        b.p("One"),
        b.p(),
        b.p("Two"),
        b.p("Three", b.run("secret", "<w:vanish/>"), b.reference("footnote", 1)),
        b.table(b.row("cell")),
        b.p("Last"),
        footnotes=b.note("footnote", 1, b.p("note")),
    )
    copy = formats.read(annotated(data, Finding("Why", quote, replacement=replacement)))
    assert copy.revisions
    assert [(x.story, x.hidden) for x in copy.blocks] == [
        (x.story, x.hidden) for x in formats.read(data).blocks
    ]
    assert copy.blocks[-1].text == "Last"


@pytest.mark.parametrize("empty", ["<w:p/>", b.p(properties="<w:rPr><w:b/></w:rPr>")])
def test_an_empty_cell_takes_a_comment_and_new_words(empty):
    data = b.word(b.table(b.row("Fee", b.cell(empty), b.cell(empty))))
    findings = [Finding("Why", block="b2", replacement="100"), Finding("Why", block="b3")]
    copy = formats.read(annotated(data, *findings))
    assert [block.text for block in copy.blocks] == ["Fee", "100", ""]
    assert [comment.spans for comment in copy.comments] == [((1, 0, 3),), ((2, 0, 0),)]


def test_notes_are_numbered_in_the_order_of_their_references():
    found = blocks(
        b.p("Text", b.reference("footnote", 9), b.reference("endnote", 1), b.reference("footnote", 2)),
        footnotes="".join(b.note("footnote", key, b.p(f"note {key}")) for key in (2, 5, 9)),
        endnotes=b.note("endnote", 1, b.p("last")),
    )
    assert [(x.location, x.text, x.hidden) for x in found[1:]] == [
        ("footnote 1", "note 9", False),
        ("endnote i", "last", False),
        ("footnote 2", "note 2", False),
        ("unused footnote", "note 5", True),
    ]


def test_a_repeated_header_is_read_once_and_an_unshown_one_is_hidden():
    found = blocks(
        b.p("One", properties=b.section("header1")),
        b.section("header2", ("header3", "first")),
        header1=b.p("Draft"),
        header2=b.p("Draft"),
        header3=b.p("Old client"),
    )
    assert [(block.text, block.hidden) for block in found[1:]] == [("Draft", False), ("Old client", True)]


DIAGRAM = f'<m xmlns="{DRAWING}"><p><r><rPr strike="sngStrike"/><t>Parent</t></r></p></m>'.encode()


def test_diagrams_and_watermarks_are_read():
    found = blocks(
        b.p("Chart", '<w:r><w:drawing><dgm:relIds r:dm="diagramData1"/></w:drawing></w:r>'),
        b.section("header1"),
        diagramData1=DIAGRAM,
        header1=b.p('<w:r><w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict></w:r>'),
    )
    assert [(x.location, x.text) for x in found[1:] if x.text] == [
        ("diagram at paragraph 1", "Parent"),
        ("header", "DRAFT"),
    ]
    assert found[1].marks == (Mark("struck", 0, 6),)


@pytest.mark.parametrize(
    "data",
    [
        b.word(b.item("x") * 50, numbering=b.abstract(b.level(0, "decimal", "long" * 10)) + b.instance()),
        b.word(b.p('<w:r><dgm:relIds r:dm="diagramData1"/></w:r>') * 200, diagramData1=DIAGRAM),
    ],
)
def test_text_that_is_stored_once_and_shown_often_is_refused_while_it_is_read(data, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 1000)
    with pytest.raises(TooLarge):
        reader.read(File(data))


def test_what_is_not_read_is_named():
    data = b.word(b.p("Text"), '<w:altChunk r:id="aFChunk1"/>', aFChunk1=b"<data/>", oleObject1=b"<object/>")
    assert formats.read(data).warnings == (
        "Text in embedded objects was not read.",
        "Text in imported content that Word converts on opening was not read.",
    )


def test_a_long_document_reports_progress():
    seen = []
    assert len(formats.read(b.large_docx(2000, 1), seen.append).blocks) > 2000
    assert len(seen) > 1
    assert seen == sorted(seen)
    assert seen[-1] <= 1
