"""Word files for tests: small ones from markup, and long ones through python-docx."""

import io
import random
import zipfile
from xml.sax.saxutils import escape

import docx

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
R = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{W}" xmlns:r="{R}" xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" '
    'xmlns:w16se="http://schemas.microsoft.com/office/word/2015/wordml/symex" '
    'xmlns:dgm="http://schemas.openxmlformats.org/drawingml/2006/diagram" '
    'xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"'
)
BY_LEGAL = 'w:author="Legal" w:date="2026-01-05T10:00:00Z"'
STRUCK, RAISED = "<w:strike/>", '<w:vertAlign w:val="superscript"/>'
_OFFICE = "http://schemas.microsoft.com/office"
# By part: its root, the end of its namespace, and the year of its relationship type.
_SIDE_PARTS = {
    "commentsExtended": ("commentsEx", "2012/wordml", "2011"),
    "commentsIds": ("commentsIds", "2016/wordml/cid", "2016/09"),
    "commentsExtensible": ("commentsExtensible", "2018/wordml/cex", "2018/08"),
}
SIDE_PARTS = {
    part: f'<x:{root} xmlns:x="{_OFFICE}/word/{namespace}"/>'.encode()
    for part, (root, namespace, _) in _SIDE_PARTS.items()
}
_WORDML = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
)
_ROOTS = {"header": "hdr", "footer": "ftr"}
_WORDS = (
    "the supplier shall provide services under this agreement and customer must pay all fees within "
    "thirty days of each invoice unless either party gives written notice that information was disclosed"
)


def run(text, properties=""):
    properties = f"<w:rPr>{properties}</w:rPr>" if properties else ""
    pieces = (
        f'<w:t xml:space="preserve">{escape(piece)}</w:t>' if piece else "" for piece in text.split("\t")
    )
    return f"<w:r>{properties}{'<w:tab/>'.join(pieces)}</w:r>"


def runs(*content):
    """Markup as it is, and anything else as a run."""
    return "".join(item if item.startswith(("<w:", "<m")) else run(item) for item in content)


def p(*content, properties=""):
    return f"<w:p>{f'<w:pPr>{properties}</w:pPr>' if properties else ''}{runs(*content)}</w:p>"


def item(text, level=0, number=1):
    return p(text, properties=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>')


def styled(text, name):
    return p(text, properties=f'<w:pStyle w:val="{name}"/>')


def style(name, content, kind="paragraph"):
    return f'<w:style w:type="{kind}" w:styleId="{name}"><w:name w:val="{name}"/>{content}</w:style>'


def level(index, form, text, extra="", start=1):
    return (
        f'<w:lvl w:ilvl="{index}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>{extra}'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
    )


def abstract(*levels, key=0):
    return f'<w:abstractNum w:abstractNumId="{key}">{"".join(levels)}</w:abstractNum>'


def instance(number=1, key=0, overrides=""):
    return f'<w:num w:numId="{number}"><w:abstractNumId w:val="{key}"/>{overrides}</w:num>'


def clauses(start=1):
    return abstract(
        level(0, "decimal", "%1.", start=start),
        level(1, "decimal", "%1.%2"),
        level(2, "lowerLetter", "(%3)"),
        level(3, "lowerRoman", "(%4)"),
    )


def cell(*content, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{''.join(content)}</w:tc>"


def row(*cells, properties=""):
    cells = "".join(text if text.startswith("<w:") else cell(p(text)) for text in cells)
    return f"<w:tr>{f'<w:trPr>{properties}</w:trPr>' if properties else ''}{cells}</w:tr>"


def table(*rows):
    return f"<w:tbl><w:tblPr/><w:tblGrid><w:gridCol/><w:gridCol/></w:tblGrid>{''.join(rows)}</w:tbl>"


def inserted(*content, key=901, tag="ins"):
    return f'<w:{tag} w:id="{key}" {BY_LEGAL}>{runs(*content)}</w:{tag}>'


def deleted(text, key=902):
    return f'<w:del w:id="{key}" {BY_LEGAL}><w:r><w:delText>{text}</w:delText></w:r></w:del>'


def stamp(tag, key=903):
    """A revision that stands among properties."""
    return f'<w:{tag} w:id="{key}" {BY_LEGAL}/>'


def mark(tag, key=904):
    """Paragraph properties with a revision of the paragraph's mark."""
    return f"<w:rPr>{stamp(tag, key)}</w:rPr>"


def former(tag, properties="", key=905):
    """The record of what properties such as "rPr" were before a revision."""
    return f'<w:{tag}Change w:id="{key}" {BY_LEGAL}><w:{tag}>{properties}</w:{tag}></w:{tag}Change>'


def moved(end, *content):
    """The end "From" or "To" of a move."""
    key = 910 + len(end)
    start = f'<w:move{end}RangeStart w:id="{key}" {BY_LEGAL} w:name="move1"/>'
    return start + inserted(*content, key=key + 1, tag=f"move{end}") + f'<w:move{end}RangeEnd w:id="{key}"/>'


def field(instruction, *result, inner=""):
    def edge(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    code = f'<w:r><w:instrText xml:space="preserve"> {instruction} </w:instrText></w:r>{inner}'
    return edge("begin") + code + edge("separate") + runs(*result) + edge("end")


def link(*content):
    return f'<w:hyperlink w:anchor="top">{runs(*content)}</w:hyperlink>'


def control(*content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{runs(*content)}</w:sdtContent></w:sdt>"


def text_box(*paragraphs):
    box = f"<v:textbox><w:txbxContent>{''.join(paragraphs)}</w:txbxContent></v:textbox>"
    shape = f'<w:pict><v:rect style="width:144pt;height:36pt">{box}</v:rect></w:pict>'
    return (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="wps">{shape}</mc:Choice>'
        f"<mc:Fallback>{shape}</mc:Fallback></mc:AlternateContent></w:r>"
    )


def reference(kind, key):
    return f'<w:r><w:{kind}Reference w:id="{key}"/></w:r>'


def note(kind, key, *paragraphs):
    return f'<w:{kind} w:id="{key}">{"".join(paragraphs)}</w:{kind}>'


def commented(key, *content):
    start, end = (f'<w:commentRange{edge} w:id="{key}"/>' for edge in ("Start", "End"))
    return start + runs(*content) + end + reference("comment", key)


def comment(key, text):
    return f'<w:comment w:id="{key}" {BY_LEGAL}>{p(text)}</w:comment>'


def section(*parts, extra=""):
    """Each part is a name such as "header1", or that and the pages that it is for."""
    named = [(part, "default") if isinstance(part, str) else part for part in parts]
    references = (f'<w:{name[:6]}Reference w:type="{pages}" r:id="{name}"/>' for name, pages in named)
    return f"<w:sectPr>{''.join(references)}{extra}</w:sectPr>"


def word(
    *body, main="word/document.xml", main_type=f"{_WORDML}.document.main+xml", respell=str.encode, **parts
):
    """Each part is its root's content, or all of it as bytes. `respell` rewrites each part's XML."""
    folder, _, name = main.rpartition("/")
    files = {main: f"<w:document {NAMESPACES}><w:body>{''.join(body)}</w:body></w:document>"}
    types, links = f'<Override PartName="/{main}" ContentType="{main_type}"/>', ""
    for part, content in parts.items():
        kind = part.rstrip("0123456789")
        root = _ROOTS.get(kind, kind)
        whole = (
            content.decode() if isinstance(content, bytes) else f"<w:{root} {NAMESPACES}>{content}</w:{root}>"
        )
        files[f"{folder}/{part}.xml"] = whole
        types += f'<Override PartName="/{folder}/{part}.xml" ContentType="{_WORDML}.{kind}+xml"/>'
        stem = f"{_OFFICE}/{_SIDE_PARTS[kind][2]}/relationships" if kind in _SIDE_PARTS else R
        links += f'<Relationship Id="{part}" Type="{stem}/{kind}" Target="{part}.xml"/>'
    files[f"{folder}/_rels/{name}.rels"] = _LINKS.format(links)
    files["_rels/.rels"] = _LINKS.format(
        f'<Relationship Id="rId1" Type="{R}/officeDocument" Target="{main}"/>'
    )
    files["[Content_Types].xml"] = (
        '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>'
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, xml in files.items():
            archive.writestr(zipfile.ZipInfo(path), respell(xml), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def rich_docx(**options) -> bytes:
    return word(
        styled("Supply agreement", "Title1"),
        item("Payment"),
        item(
            runs(
                "Fees are due within ",
                deleted("sixty"),
                inserted("thirty"),
                " days.",
                reference("footnote", 1),
            ),
            1,
        ),
        item(
            runs("Subject to clause ", field("REF pay \\r", "1.1"), ", see ", link("the price list"), "."), 2
        ),
        table(row("Item", "Price"), row("Support", cell(p("1,200"), table(row("net", "gross")), p()))),
        p(
            "The ",
            run("Supplier", "<w:b/>"),
            " uses ",
            commented(0, "best endeavours"),
            run(" secretly", "<w:vanish/>"),
        ),
        p("Signed by ", control("the Customer"), text_box(p("Draft for discussion"))),
        section("header1", "footer1"),
        styles=style("Title1", '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>'),
        numbering=clauses() + instance(),
        footnotes=note("footnote", 1, p("Counted from the invoice date.")),
        comments=comment(0, "Too strong?"),
        header1=p("Strictly confidential"),
        footer1=p("Version 3"),
        **options,
    )


def threaded() -> bytes:
    """A resolved thread of two, an open comment, and one that nothing refers to."""
    said = {5: "Please halve this.", 2: "Agreed.", 1: "Too long.", 9: "Forgotten."}
    entries = '<x:commentEx x:paraId="0000000A" x:done="1"/>'
    entries += '<x:commentEx x:paraId="0000000B" x:paraIdParent="0000000A"/>'
    return word(
        p("Deliver in ", commented(1, commented(2, "10 days")), "."),
        p("Pay in ", commented(5, "45 days"), "."),
        comments="".join(
            comment(key, text).replace("<w:p>", f'<w:p w14:paraId="{key + 9:08X}">')
            for key, text in said.items()
        ),
        commentsExtended=SIDE_PARTS["commentsExtended"].replace(b"/>", f">{entries}</x:commentsEx>".encode()),
    )


def large_docx(size: int, seed: int) -> bytes:
    """A contract of `size` paragraphs, with headings, numbered items, mixed formatting and tables."""
    chance, words = random.Random(seed), _WORDS.split()

    def prose(count):
        return " ".join(chance.choices(words, k=count))

    body = []
    for index in range(size):
        if index % 25 == 0:
            body.append(styled(f"{prose(3).title()} {index // 25 + 1}", "Heading1"))
        elif index % 100 == 99:
            body.append(table(*(row(prose(3), f"{chance.randrange(10_000):,}") for _ in range(4))))
        else:
            content = (
                f"Term {index}: {prose(12)} ",
                run(prose(2), "<w:b/>"),
                f" {prose(chance.randrange(40))}.",
            )
            body.append(p(*content, properties='<w:pStyle w:val="ListNumber"/>' if index % 5 == 1 else ""))
    template, buffer = io.BytesIO(), io.BytesIO()
    docx.Document().save(template)
    with zipfile.ZipFile(template) as source, zipfile.ZipFile(buffer, "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            if name == "word/document.xml":
                content = content.replace(b"<w:body>", f"<w:body>{''.join(body)}".encode())
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
