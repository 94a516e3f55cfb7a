"""Builds presentations."""

import io
import random
import zipfile

import pptx
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.util import Inches

NS = {
    "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
    "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
    "r": "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    "m": "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
    "dgm": "http://schemas.openxmlformats.org/drawingml/2006/diagram",
    "dsp": "http://schemas.microsoft.com/office/drawing/2008/diagram",
    "a14": "http://schemas.microsoft.com/office/drawing/2010/main",
    "a16": "http://schemas.microsoft.com/office/drawing/2014/main",
    "p14": "http://schemas.microsoft.com/office/powerpoint/2010/main",
    "p15": "http://schemas.microsoft.com/office/powerpoint/2012/main",
    "p188": "http://schemas.microsoft.com/office/powerpoint/2018/8/main",
    "pc": "http://schemas.microsoft.com/office/powerpoint/2013/main/command",
    "ac": "http://schemas.microsoft.com/office/drawing/2013/main/command",
}
MODERN = "http://schemas.microsoft.com/office/2018/10/relationships"
LEGAL = "{11111111-1111-4111-8111-111111111111}"
TITLE_AND_CONTENT, COMPARISON, BLANK = 1, 4, 6
WORDS = (
    "revenue margin supplier forecast quarter region growth contract customer delivery risk budget pipeline "
    "review target launch the of and for with rose fell against ahead across our each new annual"
)


def xml(markup):
    declarations = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NS.items())
    return etree.fromstring(f"<root {declarations}>{markup}</root>")[0]


def saved(deck):
    deck.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def select(data, prefix, path):
    """XPath over the parts whose names begin so."""
    roots = [etree.fromstring(part) for name, part in parts(data).items() if name.startswith(prefix)]
    return [found for root in roots for found in root.xpath(path, namespaces=NS)]


def zipped(contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def replaced(data, *pairs):
    """With bytes replaced in the names and contents of all parts."""
    contents = parts(data)
    for old, new in pairs:
        contents = {n.replace(old, new): c.replace(old.encode(), new.encode()) for n, c in contents.items()}
    return zipped(contents)


def strict(data):
    usual, iso = "http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/"
    names = ("presentationml", "drawingml", "officeDocument")
    return replaced(data, *((f"{usual}{name}/2006/", f"{iso}{name}/") for name in names))


def blank():
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[BLANK])


def add_slide(deck, title, body):
    slide = deck.slides.add_slide(deck.slide_layouts[TITLE_AND_CONTENT])
    slide.shapes.title.text, slide.placeholders[1].text = title, body
    return slide


def add_box(holder, text, left=1, top=1, width=2, height=0.5):
    box = holder.shapes.add_textbox(*map(Inches, (left, top, width, height)))
    box.text = text
    return box


def add_picture(holder, description):
    Image.new("RGB", (8, 8), "teal").save(picture := io.BytesIO(), "PNG")
    holder.shapes.add_picture(picture, 0, 0)._element.xpath(".//p:cNvPr")[0].set("descr", description)


def set_paragraphs(shape, *contents):
    body = shape.text_frame._txBody
    for paragraph in body.p_lst:
        body.remove(paragraph)
    body.extend(xml(f"<a:p>{content}</a:p>") for content in contents)


def run(text):
    return f"<a:r><a:t>{text}</a:t></a:r>"


def add_placeholder(slide, role, content):
    box = add_box(slide, "", top=7)
    box._element.xpath(".//p:nvPr")[0].append(xml(f'<p:ph type="{role}"/>'))
    set_paragraphs(box, content)


def add_table(slide, rows):
    table = slide.shapes.add_table(len(rows), len(rows[0]), *map(Inches, (1, 4, 6, len(rows) / 2))).table
    for cell, text in zip(table.iter_cells(), (text for row in rows for text in row), strict=True):
        cell.text = text
    return table


def add_chart(slide, title):
    data = CategoryChartData()
    data.categories = ["North"]
    data.add_series("Sales", [1])
    frame = slide.shapes.add_chart(XL_CHART_TYPE.PIE, *map(Inches, (6, 1, 3, 2)), data)
    frame.chart.chart_title.text_frame.text = title


def add_part(owner, name, content_type, relationship, markup):
    part = Part(PackURI(name), content_type, owner.package, etree.tostring(xml(markup)))
    return owner.relate_to(part, relationship)


def add_graphic(slide, uri, content):
    slide.shapes._spTree.append(
        xml(
            '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="90" name=""/><p:cNvGraphicFramePr/><p:nvPr/>'
            '</p:nvGraphicFramePr><p:xfrm><a:off x="0" y="5943600"/><a:ext cx="914400" cy="914400"/></p:xfrm>'
            f'<a:graphic><a:graphicData uri="{uri}">{content}</a:graphicData></a:graphic></p:graphicFrame>'
        )
    )


def add_diagram(slide):
    """Plan, with Draft under it, then Ship; stored in another order."""
    points = "".join(
        f'<dgm:pt modelId="{n}"><dgm:t><a:bodyPr/><a:p>{run(text)}</a:p></dgm:t></dgm:pt>'
        for n, text in enumerate(["Ship", "Draft", "Plan"], 1)
    )
    links = "".join(
        f'<dgm:cxn modelId="9{child}" srcId="{parent}" destId="{child}" srcOrd="{order}" destOrd="0"/>'
        for parent, child, order in [(0, 1, 1), (0, 3, 0), (3, 2, 0)]
    )
    links += "".join(
        f'<dgm:cxn modelId="8{n}" type="presOf" srcId="{n}" destId="7{n}" srcOrd="0" destOrd="0"/>'
        for n in "123"
    )
    shapes = "".join(
        f'<dsp:sp modelId="7{n}"><dsp:nvSpPr><dsp:cNvPr id="0" name=""/><dsp:cNvSpPr/></dsp:nvSpPr>'
        f"<dsp:spPr/><dsp:txBody><a:bodyPr/><a:p>{run(text)}</a:p></dsp:txBody></dsp:sp>"
        for n, text in enumerate(["Ship", "Draft", "Plan"], 1)
    )
    drawing = add_part(
        slide.part,
        "/ppt/diagrams/drawing1.xml",
        CONTENT_TYPE.DML_DIAGRAM_DRAWING,
        "http://schemas.microsoft.com/office/2007/relationships/diagramDrawing",
        '<dsp:drawing><dsp:spTree><dsp:nvGrpSpPr><dsp:cNvPr id="0" name=""/><dsp:cNvGrpSpPr/></dsp:nvGrpSpPr>'
        f"<dsp:grpSpPr/>{shapes}</dsp:spTree></dsp:drawing>",
    )
    model = (
        f'<dgm:dataModel><dgm:ptLst><dgm:pt modelId="0" type="doc"/>{points}</dgm:ptLst>'
        f'<dgm:cxnLst>{links}</dgm:cxnLst><dgm:extLst><a:ext uri="{NS["dsp"]}">'
        f'<dsp:dataModelExt relId="{drawing}"/></a:ext></dgm:extLst></dgm:dataModel>'
    )
    kind = CONTENT_TYPE.DML_DIAGRAM_DATA, RELATIONSHIP_TYPE.DIAGRAM_DATA
    link = add_part(slide.part, "/ppt/diagrams/data1.xml", *kind, model)
    add_graphic(slide, NS["dgm"], f'<dgm:relIds r:dm="{link}"/>')


def add_classic_comments(deck, slide):
    """Legal's `lastIdx` is stale, and the reply is stored after another thread."""
    authors = (
        '<p:cmAuthorLst><p:cmAuthor id="0" name="Legal" initials="L" lastIdx="1" clrIdx="0"/>'
        '<p:cmAuthor id="1" name="Finance" initials="F" lastIdx="1" clrIdx="1"/></p:cmAuthorLst>'
    )
    kind = CONTENT_TYPE.PML_COMMENT_AUTHORS, RELATIONSHIP_TYPE.COMMENT_AUTHORS
    add_part(deck.part, "/ppt/commentAuthors.xml", *kind, authors)
    comments = (
        '<p:cmLst><p:cm authorId="0" idx="1"><p:pos x="10" y="10"/><p:text>Is this final?</p:text></p:cm>'
        '<p:cm authorId="0" idx="7"><p:pos x="900" y="10"/><p:text>Add a source.</p:text></p:cm>'
        '<p:cm authorId="1" idx="1"><p:pos x="10" y="106"/><p:text>It is.</p:text><p:extLst>'
        '<p:ext uri="{C676402C-5697-4E1C-873F-D02D1690AC5C}"><p15:threadingInfo>'
        '<p15:parentCm authorId="0" idx="1"/></p15:threadingInfo></p:ext></p:extLst></p:cm></p:cmLst>'
    )
    kind = CONTENT_TYPE.PML_COMMENTS, RELATIONSHIP_TYPE.COMMENTS
    add_part(slide.part, "/ppt/comments/comment1.xml", *kind, comments)


def add_modern_comments(deck, slide, shape):
    author = f'<p188:author id="{LEGAL}" name="Legal" initials="L" userId="Legal" providerId="None"/>'
    kind = "application/vnd.ms-powerpoint.authors+xml", f"{MODERN}/authors"
    add_part(deck.part, "/ppt/authors.xml", *kind, f"<p188:authorLst>{author}</p188:authorLst>")
    signed = f'authorId="{LEGAL}" created="2026-01-05T09:00:00.000"'
    question, answer = (
        f"<p188:txBody><a:bodyPr/><a:p>{run(text)}</a:p></p188:txBody>" for text in ("Too bold?", "Agreed.")
    )
    thread = (
        f'<p188:cmLst><p188:cm id="{LEGAL.replace("1", "2")}" {signed}><ac:deMkLst><pc:docMk/>'
        f'<pc:sldMk cId="0" sldId="{slide.slide_id}"/><ac:spMk id="{shape.shape_id}"/></ac:deMkLst>'
        f'<p188:replyLst><p188:reply id="{LEGAL.replace("1", "3")}" {signed}>{answer}</p188:reply>'
        f"</p188:replyLst>{question}</p188:cm></p188:cmLst>"
    )
    kind = "application/vnd.ms-powerpoint.comments+xml", f"{MODERN}/comments"
    link = add_part(slide.part, f"/ppt/comments/modernComment_{slide.slide_id:X}_0.xml", *kind, thread)
    slide.element.append(
        xml(
            '<p:extLst><p:ext uri="{6950BFC3-D8DA-4A85-94F7-54DA5524770B}">'
            f'<p188:commentRel r:id="{link}"/></p:ext></p:extLst>'
        )
    )


def rich_pptx(*, modern=False):
    deck = pptx.Presentation()
    first = add_slide(deck, "Annual review", "Revenue rose sharply\nCosts fell")
    first.notes_slide.notes_text_frame.text = "Pause for questions"
    add_placeholder(first, "ftr", run("Confidential"))
    second = add_slide(deck, "Regions", "")
    add_box(second.shapes.add_group_shape(), "Grouped words", top=2)
    add_box(second, "Old price", top=3)._element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    table = add_table(second, [["Region", ""], ["North", "Ahead of plan"]])
    table.cell(0, 0).merge(table.cell(0, 1))
    add_chart(second, "Sales by region")
    add_diagram(second)
    third = add_slide(deck, "Backup", "")
    third.element.set("show", "0")
    numbered = '<a:pPr><a:buAutoNum type="arabicPeriod"/></a:pPr>'
    set_paragraphs(third.placeholders[1], numbered + run("First step"), numbered + run("Second step"))
    if modern:
        add_modern_comments(deck, first, first.shapes.title)
    else:
        add_classic_comments(deck, first)
    return saved(deck)


def large_pptx(size, seed):
    """`size` slides of bullets; some have speaker notes or a table."""
    chance = random.Random(seed)

    def sentence(length):
        return f"{' '.join(chance.choices(WORDS.split(), k=length)).capitalize()} {chance.randrange(10**6)}"

    deck = pptx.Presentation()
    for number in range(size):
        slide = add_slide(deck, sentence(3), "\n".join(sentence(9) for _ in range(chance.randint(3, 6))))
        if number % 3 == 0:
            slide.notes_slide.notes_text_frame.text = sentence(40)
        if number % 5 == 4:
            add_table(slide, [[sentence(1) for _ in range(4)] for _ in range(4)])
    return saved(deck)
