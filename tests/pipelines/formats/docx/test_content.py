"""Links, tables of contents, check boxes, charts, pictures and imported files."""

import io

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.document import Cell, markdown
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.docx import build as b
from tests.pipelines.formats.docx.edited import lines
from tests.pipelines.formats.docx.readback import annotated, comments, roots

WP = 'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"'
C = 'xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart"'


def test_links_give_their_addresses():
    external = f'<Relationship Id="x" Type="{b.R}/hyperlink" TargetMode="External" '
    external += 'Target="https://a.example/?a&amp;b"/>'
    data = b.word(
        b.p(
            f'<w:hyperlink r:id="x" w:anchor="top">{b.runs("one", "!")}</w:hyperlink>',
            b.link(" inside "),
            b.field('HYPERLINK "https://b.example" \\l "part"', "two"),
            b.field('HYPERLINK \\l "here"', " here "),
            f'<w:fldSimple w:instr="HYPERLINK mailto:c@example.com">{b.run("three")}</w:fldSimple>',
        ),
        respell=lambda xml: xml.replace("</Relationships>", f"{external}</Relationships>").encode(),
    )
    (block,) = formats.read(data).blocks
    assert [(block.text[link.start : link.end], link.target) for link in block.links] == [
        ("one!", "https://a.example/?a&b#top"),
        ("two", "https://b.example#part"),
        ("three", "mailto:c@example.com"),
    ]


def test_a_table_of_contents_is_marked_and_a_quote_finds_the_heading():
    begin, end = b.field("TOC", "@").split(b.run("@"))
    data = b.word(
        b.styled("Contents", "TOC Heading"),
        b.p(begin, "Payment\t", b.field("PAGEREF _Toc1", "2")),
        b.p(end),
        b.p("Payment"),
        b.p("See page ", b.field("PAGEREF _Toc1", "2")),
        styles=b.style("TOC Heading", ""),
    )
    document = formats.read(data)
    assert [block.story for block in document.blocks if block.text] == ["contents"] * 2 + ["body"] * 2
    assert (
        annotate(document, [Finding("Why", "Payment")], "Reviewer").annotations[0].location == "paragraph 1"
    )


def test_signs_typed_in_a_font_of_symbols_read_as_they_show():
    def font(name):
        return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>'

    box = b.level(0, "bullet", "\uf0a8").replace("</w:lvl>", f"<w:rPr>{font('Wingdings')}</w:rPr></w:lvl>")
    data = b.word(
        b.p(b.run("þ", font("Wingdings")), " Yes ", b.run("\uf06f", font("Wingdings")), " No"),
        b.p("5 ", b.run("m", font("Symbol")), "g"),
        b.item("Signed"),
        numbering=b.abstract(box) + b.instance(),
    )
    assert lines(data) == ["☑ Yes ☐ No", "5 μg", "☐ Signed"]
    assert lines(annotated(data, Finding("", "μg", replacement="mg")))[1] == "5 mg"


def drawing(attributes, content=""):
    inline = f'<wp:inline {WP}><wp:docPr id="1" {attributes}/>{content}</wp:inline>'
    return f"<w:r><w:drawing>{inline}</w:drawing></w:r>"


def test_descriptions_of_pictures_are_read_and_take_comments_nearby():
    data = b.word(
        b.p(
            "Site", drawing('descr="A map of the stie"'), drawing('descr="C:\\map.png"'), drawing('descr=""')
        ),
        b.p('<w:r><w:pict><v:shape alt="A seal"/></w:pict></w:r>', properties=b.section("header1")),
        b.section("header2"),
        header1=b.p(drawing('title="Logo"')),
        header2=b.p(drawing('title="Logo"')),
    )
    assert [(x.text, x.location) for x in formats.read(data).blocks if x.story == "alt text"] == [
        ("A map of the stie", "picture at paragraph 1"),
        ("A seal", "picture at paragraph 1"),
        ("Logo", "picture in header"),
    ]
    assert comments(annotated(data, Finding("Why", "stie", replacement="site"))) == [
        ("In the description of a picture, “stie”: Why\nSuggested: “site”", "Site")
    ]


def test_a_chart_is_a_table_whose_words_take_comments():
    def points(*values):
        return "".join(f'<c:pt idx="{n}"><c:v>{value}</c:v></c:pt>' for n, value in enumerate(values))

    series = f"<c:cat><c:strLit>{points('North', 'Sotuh')}</c:strLit></c:cat>"
    series += f"<c:val><c:numLit>{points(3, 4)}</c:numLit></c:val>"
    plot = f"<c:plotArea><c:barChart><c:ser>{series}</c:ser></c:barChart></c:plotArea>"
    data = b.word(
        b.table(b.row(b.cell(b.p("Sales", drawing("", f'<c:chart {C} r:id="chart1"/>'))))),
        chart1=f"<c:chartSpace {C}><c:chart>{plot}</c:chart></c:chartSpace>".encode(),
    )
    document = formats.read(data)
    assert [(x.text, x.story, x.cell) for x in document.blocks[3:]] == [
        ("Sotuh", "chart", Cell(1, 2, 1)),
        ("4", "chart", Cell(1, 2, 2)),
    ]
    assert (document.tables[1].parent, document.warnings) == (Cell(0, 1, 1), ())
    assert comments(annotated(data, Finding("Why", "Sotuh"))) == [("In the chart, “Sotuh”: Why", "Sales")]


def importing(content, content_type):
    document, buffer = docx.Document(), io.BytesIO()
    part = Part(PackURI("/word/chunk.dat"), content_type, content, document.part.package)
    chunk = document.element.body.makeelement(f"{{{b.W}}}altChunk")
    chunk.set(f"{{{b.R}}}id", document.part.relate_to(part, f"{b.R}/aFChunk"))
    document.element.body.insert(0, chunk)
    document.save(buffer)
    return buffer.getvalue()


ARCHIVE = (
    b'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="p"\n\n--p\n'
    b"Content-Type: text/html; charset=windows-1252\nContent-Transfer-Encoding: quoted-printable\n\n"
    b"<p>Offer</p><p>Pay =80=\n5 now</p><p>End</p>\n--p--\n"
)


@pytest.mark.parametrize(
    ("content", "content_type"),
    [
        ("<title>x</title><h1>Offer</h1>Pay\n €5 <b>now</b><!-- x --><p>End".encode(), "text/html"),
        (ARCHIVE, "message/rfc822"),
        ("Offer\r\n\r\nPay €5 now\r\nEnd".encode("utf-16"), "text/plain"),
        (rb"{\rtf1\ansi Offer\par Pay \'805 {\b now}\par End}", "application/rtf"),
        (b.word(b.p("Offer"), b.p("Pay €5 now"), b.p("End")), "application/msword"),
    ],
)
def test_an_imported_file_is_read_and_commented_once(content, content_type):
    data, finding = importing(content, content_type), Finding("Why", "Offer")
    assert lines(data) == ["Offer", "Pay €5 now", "End"]
    copy = annotated(data, finding)
    assert comments(copy) == [("In the imported content, “Offer”: Why", "")]
    assert len(roots(copy)[0].findall(".//{*}altChunk")) == 1
    assert annotated(copy, finding) == copy


def test_imported_html_keeps_its_structure():
    page = (
        b'<h2>Fees</h2><ol start="3"><li><p>10<sup>6</sup> <s>no</s> <a href="https://a.example">list</a></ol>'
        b'<p style="display:none">secret</p><table><tr><td rowspan=2>a<td>b<tr><td>c</table>'
    )
    document = formats.read(importing(page, "text/html"))
    assert "3. 10<sup>6</sup> ~~no~~ [list](https://a.example)" in markdown.render(document)
    assert [(x.heading, x.hidden) for x in document.blocks[:3]] == [(2, False), (0, False), (0, True)]
    assert [x.cell for x in document.blocks[3:]] == [Cell(0, 1, 1, rows=2), Cell(0, 1, 2), Cell(0, 2, 2)]
