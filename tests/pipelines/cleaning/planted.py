"""A file of each format with a word planted in every place that `clean` covers.

A word begins with "zebra" in metadata, "okapi" in comments and "quagga" in hidden content.
"""

import io
import re
import zipfile

import openpyxl
import pptx
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.scenario import InputCells, Scenario, ScenarioList
from PIL import Image, PngImagePlugin
from pypdf import PdfReader, PdfWriter
from pypdf.generic import StreamObject

from tests.pipelines.formats.docx import build as w
from tests.pipelines.formats.odf import build as o
from tests.pipelines.formats.pdf import build as d
from tests.pipelines.formats.pptx import build as s
from tests.pipelines.formats.xlsx import build as x

WORD = re.compile(r"(?:zebra|okapi|quagga)[A-Z][A-Za-z]*")
SHOWN = "The price is 1,200 euros."
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
_EXCEL = "http://schemas.microsoft.com/office/spreadsheetml/2010/11"
_TYPE = "application/vnd.openxmlformats-officedocument."


def words_in(data):
    """Returns the planted words in a file's bytes, as they are and unpacked."""
    return {
        word for layer in _layers(data) for word in WORD.findall(layer.replace(b"\0", b"").decode("latin1"))
    }


def _layers(data):
    yield data
    if data.startswith(b"PK\x03\x04"):
        for part in x.parts_of(data).values():
            yield from _layers(part)
    elif data.startswith(b"%PDF"):
        reader = PdfReader(io.BytesIO(data))
        for number in range(1, reader.trailer["/Size"]):
            value = reader.get_object(number)
            yield repr(value).encode()
            if isinstance(value, StreamObject):
                yield (content := value.get_data())
                yield from (
                    bytes.fromhex(one.decode()) for one in re.findall(rb"<((?:[\da-f]{2})+)>", content)
                )


def jpeg():
    exif = Image.Exif()
    exif[0x13B] = "zebraPhotographer"
    Image.new("RGB", (8, 8), "teal").save(out := io.BytesIO(), "JPEG", exif=exif, comment="zebraCaption")
    return out.getvalue()


def png():
    (info := PngImagePlugin.PngInfo()).add_text("Author", "zebraPainter")
    Image.new("RGB", (8, 8), "teal").save(out := io.BytesIO(), "PNG", pnginfo=info)
    return out.getvalue()


class Office:
    """An Office package to plant in."""

    def __init__(self, data):
        self.parts = x.parts_of(data)

    def put(self, name, markup, *, before):
        assert before.encode() in self.parts[name]
        self.parts[name] = self.parts[name].replace(before.encode(), (markup + before).encode(), 1)

    def link(self, source, kind, target, key, mode=""):
        folder, _, name = source.rpartition("/")
        links = f"{folder}/_rels/{name}.rels".lstrip("/")
        self.parts.setdefault(links, x.relationships().encode())
        kind = kind if "/" in kind else f"{_OFFICE}/relationships/{kind}"
        link = f'<Relationship Id="{key}" Type="{kind}" Target="{target}" {mode}/>'
        self.put(links, link, before="</Relationships>")

    def link_out(self, source, kind, target, key):
        self.link(source, kind, target, key, 'TargetMode="External"')

    def add(self, source, kind, name, content_type, content, key=None):
        if name not in self.parts:
            self.link(source, kind, f"/{name}", key or f"part{len(self.parts)}")
            declared = f'<Override PartName="/{name}" ContentType="{content_type}"/>'
            self.put("[Content_Types].xml", declared, before="</Types>")
        self.parts[name] = content if isinstance(content, bytes) else content.encode()

    def with_metadata(self, main):
        """Returns the file with all that the three formats have in common."""
        self.add(
            *("", f"{_PACKAGE}/relationships/metadata/core-properties", "docProps/core.xml"),
            "application/vnd.openxmlformats-package.core-properties+xml",
            f'<coreProperties xmlns="{_PACKAGE}/metadata/core-properties" '
            'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>zebraTitle</dc:title>'
            "<dc:creator>zebraCreator</dc:creator><lastModifiedBy>zebraEditor</lastModifiedBy>"
            "<keywords>zebraKeyword</keywords></coreProperties>",
        )
        self.add(
            *("", "extended-properties", "docProps/app.xml", f"{_TYPE}extended-properties+xml"),
            f'<Properties xmlns="{_OFFICE}/extended-properties"><Company>zebraCompany</Company>'
            "<Manager>zebraManager</Manager><Template>zebraModel.dotx</Template></Properties>",
        )
        self.add(
            *("", "custom-properties", "docProps/custom.xml", f"{_TYPE}custom-properties+xml"),
            f'<Properties xmlns="{_OFFICE}/custom-properties" xmlns:vt="{_OFFICE}/docPropsVTypes">'
            '<property fmtid="{D5CDD505-2E9C-101B-9397-08002B2CF9AE}" pid="2" name="Matter">'
            "<vt:lpwstr>zebraMatter</vt:lpwstr></property></Properties>",
        )
        thumbnail = f"{_PACKAGE}/relationships/metadata/thumbnail"
        self.add("", thumbnail, "docProps/thumbnail.jpeg", "image/jpeg", "zebraThumbnail")
        self.add(main, "customXml", "customXml/item9.xml", "application/xml", "<client>zebraStore</client>")
        self.add("", "customXml", "customXml/item8.xml", "application/xml", "<client>zebraPackage</client>")
        self.add("", "https://example.com/addIn", "addIn.xml", "application/xml", "<user>zebraAddIn</user>")
        self.add(main, "image", "media/deleted.png", "image/png", "zebraDeletedPicture")
        self.parts[main] += b"<!-- zebraSignedByProgram -->"
        with zipfile.ZipFile(buffer := io.BytesIO(x.zipped(self.parts)), "a") as archive:
            archive.writestr("[trash]/0000.dat", "zebraTrash")
            archive.comment = b"zebraArchive"
        return buffer.getvalue()


def docx():
    hidden, by = "<w:vanish/>", 'w:author="zebraDrafter" w:date="2026-01-05T10:00:00Z"'
    picture = (
        '<w:r><w:pict><v:shape alt="C:\\Users\\zebraDesktop\\logo.jpg" style="width:9pt;height:9pt">'
        '<v:imagedata r:id="logo"/></v:shape></w:pict></w:r>'
    )
    unseen_box = (
        '<w:r><w:pict><v:rect style="visibility:hidden;width:90pt;height:30pt"><v:textbox><w:txbxContent>'
        f"{w.p('quaggaShape')}</w:txbxContent></v:textbox></v:rect></w:pict></w:r>"
    )
    merged = (
        w.row(w.cell(w.p("Fee"), properties='<w:vMerge w:val="restart"/>'), "10"),
        w.row(w.cell(w.p("quaggaMerged"), properties="<w:vMerge/>"), "20"),
    )
    body = (
        w.p(w.commented(0, SHOWN), w.run("quaggaRun", hidden), w.reference("footnote", 1), picture),
        w.p(
            "Pay ",
            f'<w:ins w:id="70" {by}>{w.run("soon")}</w:ins>',
            w.run("quaggaStyled", '<w:rStyle w:val="Off"/>'),
        ),
        w.styled("quaggaParagraph", "Drafting"),
        w.p(w.field('INCLUDETEXT "C:\\\\zebraIncluded\\\\terms.docx"', "Standard terms"), unseen_box),
        w.p("Sign here", w.text_box(w.p("Stamp", w.run("quaggaInBox", hidden)))),
        w.table(*merged),
        w.p(w.control("Buyer", properties='<w:dataBinding w:xpath="/zebraBinding" w:storeItemID="{0}"/>')),
        w.section("header1", ("header2", "first"), extra='<w:printerSettings r:id="printer"/>'),
    )
    remarks = w.comment(0, "okapiBody") + w.comment(1, "okapiInNote") + w.comment(2, "okapiForgotten")
    data = w.word(
        *body,
        styles=w.style("Off", f"<w:rPr>{hidden}</w:rPr>", "character")
        + w.style("Drafting", f"<w:rPr>{hidden}</w:rPr>"),
        comments=remarks.replace('"Legal"', '"zebraReviewer" w:initials="zebraIni"'),
        footnotes=w.note("footnote", 1, w.p(w.commented(1, "Net."), w.run("quaggaInNote", hidden)))
        + w.note("footnote", 2, w.p("quaggaUnusedNote")),
        header1=w.p("Draft", w.run("quaggaInHeader", hidden)),
        header2=w.p("quaggaUnshownHeader"),
        settings='<w:attachedTemplate r:id="template"/><w:mailMerge><w:mainDocumentType w:val="formLetters"/>'
        '<w:dataType w:val="native"/><w:query w:val="SELECT * FROM zebraAddresses"/></w:mailMerge>'
        '<w:docVars><w:docVar w:name="client" w:val="zebraVariable"/></w:docVars>',
    )
    file, main = Office(data), "word/document.xml"
    file.link_out("word/settings.xml", "attachedTemplate", "file:///C:/zebraTemplates/a.dotx", "template")
    file.add(main, "image", "word/media/logo.jpeg", "image/jpeg", jpeg(), "logo")
    settings = f"{_TYPE}wordprocessingml.printerSettings"
    file.add(
        main, "printerSettings", "word/printer.bin", settings, "zebraPrinter".encode("utf-16"), "printer"
    )
    file.add(
        *(main, "http://schemas.microsoft.com/office/2011/relationships/people", "word/people.xml"),
        f"{_TYPE}wordprocessingml.people+xml",
        '<p:people xmlns:p="http://schemas.microsoft.com/office/word/2012/wordml">'
        '<p:person p:author="zebraReviewer"><p:presenceInfo p:providerId="AD" p:userId="zebraLogin"/>'
        "</p:person></p:people>",
    )
    file.add(
        *(main, "glossaryDocument", "word/glossary/document.xml"),
        f"{_TYPE}wordprocessingml.document.glossary+xml",
        f'<w:glossaryDocument {w.NAMESPACES}><w:docParts><w:docPart><w:docPartPr><w:name w:val="Fallback"/>'
        f"</w:docPartPr><w:docPartBody>{w.p('quaggaBuildingBlock')}</w:docPartBody></w:docPart></w:docParts>"
        "</w:glossaryDocument>",
    )
    return file.with_metadata(main)


def xlsx():
    book = openpyxl.Workbook()
    costs = book.active
    costs.append([SHOWN, 1200, "=B1*2"])
    costs["A1"].comment = Comment("okapiNote", "zebraReviewer")
    costs.add_image(openpyxl.drawing.image.Image(io.BytesIO(png())), "E5")
    costs.evenHeader.center.text = "quaggaUnshownHeader"
    worst = Scenario([InputCells(r="B1", val="900")], name="quaggaScenario", user="zebraPlanner")
    costs.scenarios = ScenarioList([worst])
    for name, content, state in [("quaggaSheet", "quaggaCell", "hidden"), ("B", "quaggaDeep", "veryHidden")]:
        sheet = book.create_sheet(name)
        sheet["A1"], sheet.sheet_state = content, state
    book.defined_names["floor"] = DefinedName("floor", attr_text='"quaggaName"', hidden=True)
    file, main, sheet = Office(x.saved(book)), "xl/workbook.xml", "xl/worksheets/sheet1.xml"
    file.put(main, '<fileSharing userName="zebraOwner"/>', before="<workbookPr")
    file.put(
        main,
        '<mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        f'<mc:Choice xmlns:x15="{_EXCEL}/main" Requires="x15">'
        f'<absPath xmlns="{_EXCEL}/ac" url="C:\\zebraFolder"/>'
        "</mc:Choice></mc:AlternateContent>",
        before="<workbookProtection",
    )
    view = f'<customWorkbookView name="zebraView" guid="{x.PERSON_ID}" windowWidth="9" windowHeight="9" '
    file.put(
        main, f'<customWorkbookViews>{view}activeSheetId="1"/></customWorkbookViews>', before="</workbook>"
    )
    strings = f'<sst xmlns="{x.MAIN}"><si><t>zebraUnusedString</t></si></sst>'
    file.add(
        main, "sharedStrings", "xl/sharedStrings.xml", f"{_TYPE}spreadsheetml.sharedStrings+xml", strings
    )
    file.put(sheet, f'<pageSetup xmlns:r="{x.LINKS}" r:id="printer"/>', before="<headerFooter")
    settings = f"{_TYPE}spreadsheetml.printerSettings"
    file.add(sheet, "printerSettings", "xl/printer.bin", settings, "zebraPrinter".encode("utf-16"), "printer")
    ((_, kind, name, thread),) = x.thread("B1", "okapiThread", twin=False)
    file.add(sheet, kind, f"xl/{name}", "application/vnd.ms-excel.threadedcomments+xml", thread)
    file.add(
        *(
            main,
            f"{x.MICROSOFT_LINKS}/person",
            "xl/persons/person.xml",
            "application/vnd.ms-excel.person+xml",
        ),
        f'<personList xmlns="{x.THREADS}"><person displayName="zebraPerson" id="{x.PERSON_ID}" '
        'userId="zebraLogin" providerId="AD"/></personList>',
    )
    return file.with_metadata(main)


def pptx_():
    deck = pptx.Presentation()
    first, second = s.add_slide(deck, "Offer", SHOWN), s.add_slide(deck, "Terms", "Net.")
    first.notes_slide.notes_text_frame.text = "quaggaNotes"
    first.shapes.add_picture(io.BytesIO(jpeg()), 0, 0)._element.xpath(".//p:cNvPr")[0].set(
        "descr", "/Users/zebraDesktop/logo.jpg"
    )
    s.add_box(first, "quaggaShape")._element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    s.add_box(first, "quaggaBeside", left=-5)
    table = s.add_table(second, [["Fee", ""]])
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 1).text = "quaggaMerged"
    backup = s.add_slide(deck, "quaggaSlide", "")
    backup.element.set("show", "0")
    backup.notes_slide.notes_text_frame.text = "quaggaNotesOfSlide"
    s.add_box(second, "More").click_action.target_slide = backup
    s.add_classic_comments(deck, first)
    s.add_modern_comments(deck, second, second.shapes.title)
    data = s.replaced(
        s.saved(deck),
        ("Is this final?", "okapiClassic"),
        ("Too bold?", "okapiModern"),
        ("Agreed.", "okapiReply"),
        ('name="Legal" initials="L"', 'name="zebraReviewer" initials="zebraIni"'),
        ('userId="Legal"', 'userId="zebraLogin"'),
    )
    file, main = Office(data), "ppt/presentation.xml"
    file.parts["ppt/printerSettings/printerSettings1.bin"] = b"zebraPrinter"
    tags = f'<tagLst xmlns="{s.NS["p"]}"><tag name="CLIENT" val="zebraTag"/></tagLst>'
    file.add(
        "ppt/slides/slide1.xml", "tags", "ppt/tags/tag1.xml", f"{_TYPE}presentationml.tags+xml", tags, "tags"
    )
    file.put(
        "ppt/slides/slide1.xml", '<p:custDataLst><p:tags r:id="tags"/></p:custDataLst>', before="</p:cSld>"
    )
    return file.with_metadata(main)


def pdf():
    file, at = d.File(), "/Rect[300 655 318 673]"
    remark = file.add(f"<</Subtype/Text{at}/Contents(okapiNote)/T(zebraReviewer)/NM(zebraId)>>")
    reply = file.add(f"<</Subtype/Text{at}/Contents(okapiReply)/IRT {remark}>>")
    typed = file.add(f"<</Subtype/FreeText{at}/Contents(okapiTyped)/DA(/F 9 Tf)>>")
    field = file.add(f"<</Subtype/Widget/FT/Tx/F 2/T(Floor)/V(quaggaField){at}>>")
    layer, photo = file.add("<</Type/OCG/Name(quaggaLayerName)>>"), jpeg()
    image = "/Subtype/Image/Width 8/Height 8/ColorSpace/DeviceRGB/BitsPerComponent 8"
    picture = file.add(
        b"<<%b/Filter/DCTDecode/Length %d>>stream\n%b\nendstream" % (image.encode(), len(photo), photo)
    )
    taken_off = file.stream(d.show("zebraUnusedForm"), "/Subtype/Form/BBox[0 0 612 792]")
    file.add("(zebraUnreachable)")
    page = d.Sheet(
        d.show(SHOWN)
        + d.show("quaggaInvisible", y=500, before="3 Tr")
        + d.show("quaggaWhite", y=400, before="1 g")
        + d.show("quaggaBeside", x=700)
        + f"/OC /L BDC {d.show('quaggaLayer', y=300)} EMC q 8 0 0 8 72 72 cm /I Do Q",
        f"/Annots[{remark} {reply} {typed} {field}]/Thumb {file.stream('zebraThumbnail', image)}"
        "/PieceInfo<</Editor<</Private(zebraPrivate)>>>>",
        f"/Properties<</L {layer}>>/XObject<</I {picture}/Old {taken_off}>>",
    )
    xmp = file.stream(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<Description><creator xmlns="http://purl.org/dc/elements/1.1/">zebraXmp</creator></Description>'
        "</RDF></x:xmpmeta>",
        "/Type/Metadata/Subtype/XML",
    )
    layers = f"/OCProperties<</OCGs[{layer}]/D<</OFF[{layer}]>>>>"
    captured = "/Names<</URLS<</Names[(file:///C|/zebraCaptured.txt)<</S/SPS>>]>>>>"
    data = file.save(page, catalog=f"/Metadata {xmp}/AcroForm<</Fields[{field}]>>{layers}{captured}")
    for properties in ({"/Author": "zebraEarlier"}, {"/Author": "zebraCreator", "/Matter": "zebraMatter"}):
        writer = PdfWriter(io.BytesIO(data), incremental=True)
        writer.add_metadata(properties)
        writer.write(out := io.BytesIO())
        data = out.getvalue()
    return data


def _open_document(kind, body, **options):
    """Returns the file with all that the three formats have in common."""
    office = f'xmlns:office="{o.NAMESPACES["office"]}" office:version="1.2"'
    parts = {
        "meta.xml": f'<office:document-meta {office} xmlns:dc="{o.NAMESPACES["dc"]}" '
        f'xmlns:xlink="{o.NAMESPACES["xlink"]}" xmlns="urn:oasis:names:tc:opendocument:xmlns:meta:1.0">'
        "<office:meta><initial-creator>zebraCreator</initial-creator><dc:creator>zebraEditor</dc:creator>"
        '<dc:title>zebraTitle</dc:title><template xlink:href="file:///home/zebraTemplates/a.ott"/>'
        "<user-defined>zebraMatter</user-defined></office:meta></office:document-meta>",
        "settings.xml": f"<office:document-settings {office} "
        'xmlns:c="urn:oasis:names:tc:opendocument:xmlns:config:1.0"><office:settings>'
        '<c:config-item-set c:name="ooo:configuration-settings">'
        '<c:config-item c:name="PrinterName" c:type="string">zebraPrinter</c:config-item>'
        '<c:config-item c:name="ColorTableURL" c:type="string">file:///home/zebraProfile/a</c:config-item>'
        '<c:config-item c:name="CurrentDatabaseDataSource" c:type="string">zebraAddresses</c:config-item>'
        "</c:config-item-set></office:settings></office:document-settings>",
        "Thumbnails/thumbnail.png": "zebraThumbnail",
        "Versions/Version1": x.zipped({"content.xml": "zebraEarlier"}),
        "manifest.rdf": "<rdf>zebraStatement</rdf>",
        "Pictures/logo.png": png(),
        "Pictures/deleted.png": "zebraDeletedPicture",
    }
    return o.package(kind, body.replace("Finance", "zebraReviewer"), parts=parts, **options)


_PICTURE = (
    '<draw:frame svg:width="1cm" svg:height="1cm"><draw:image xlink:href="Pictures/logo.png"/></draw:frame>'
)


def odt():
    changes = o.tracked(o.region("new", "insertion", author="zebraDrafter"))
    variable = (
        '<text:user-field-decl text:name="v" office:value-type="string" office:string-value="zebraVariable"/>'
    )
    field = (
        '<text:hidden-text text:condition="ooow:1" text:is-hidden="true" text:string-value="quaggaField"/>'
    )
    covered = f"<table:covered-table-cell>{o.p('quaggaMerged')}</table:covered-table-cell>"
    body = (
        f"{changes}<text:user-field-decls>{variable}</text:user-field-decls>"
        + o.p(o.comment("okapiBody") + SHOWN + o.span("quaggaRun", "Secret") + _PICTURE)
        + o.p(f"Pay {o.marked('new', 'soon')}{field}" + o.footnote(f"Net.{o.span('quaggaInNote', 'Secret')}"))
        + o.p("Sign here" + o.frame(o.p("quaggaShape"), attributes='draw:display="none"'))
        + o.sheet("Fees", o.row(o.cell("Fee", 'table:number-columns-spanned="2"'), covered))
        + f'<text:section text:name="Draft" text:display="none">{o.p("quaggaSection")}</text:section>'
    )
    margins = (
        f"<style:header>{o.p('Draft' + o.span('quaggaInHeader', 'Secret'))}</style:header>"
        f'<style:footer style:display="false">{o.p("quaggaUnshownFooter")}</style:footer>'
    )
    return _open_document("odt", body, styles=o.TEXT_STYLES, masters=o.master(margins))


def ods():
    settled = o.cell_change("ct1", 1, 1, o.cell("zebraFormerValue"), author="zebraDrafter")
    settled = settled.replace('table:id="ct1"', 'table:id="ct1" table:acceptance-state="accepted"')
    shapes = _PICTURE + o.frame(o.p("quaggaShape"), attributes='draw:display="none"')
    body = (
        f"<table:tracked-changes>{settled}</table:tracked-changes>"
        + o.sheet("Costs", o.row(o.cell(SHOWN, before=o.comment("okapiNote")), o.cell(before=shapes)))
        + o.sheet("quaggaSheet", o.row(o.cell("quaggaCell")), attributes='table:style-name="Off"')
    )
    off = (
        '<style:style style:name="Off" style:family="table">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    footer = f'<style:footer style:display="false">{o.p("quaggaUnshownFooter")}</style:footer>'
    return _open_document("ods", body, automatic=off, masters=o.master(footer))


def odp():
    notes = o.frame(o.p("quaggaNotes"), attributes='presentation:class="notes"')
    first = o.slide(
        o.frame(o.p(SHOWN)) + _PICTURE,
        o.frame(o.p("quaggaShape"), attributes='draw:display="none"'),
        f"<presentation:notes>{notes}</presentation:notes>",
        o.comment("okapiNote", 'svg:x="0cm" svg:y="0cm"', "officeooo:annotation"),
    )
    backup = o.slide(o.frame(o.p("quaggaSlide")), attributes='draw:name="quaggaName" draw:style-name="Off"')
    off = (
        '<style:style style:name="Off" style:family="drawing-page">'
        '<style:drawing-page-properties presentation:visibility="hidden"/></style:style>'
    )
    return _open_document("odp", first + backup, automatic=off, masters=o.master("", "Default"))


PLANTED = {"docx": docx, "xlsx": xlsx, "pptx": pptx_, "pdf": pdf, "odt": odt, "ods": ods, "odp": odp}
