"""Documents that link to things outside themselves, in every way that LibreOffice could follow.

Each builder takes the address of a folder that holds `TARGETS`.
"""

import io

import docx
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from PIL import Image

from tests.pipelines.formats.odf import build as odf
from tests.pipelines.formats.xlsx import build as xlsx
from tests.support.old_files import saved_as

LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def _settings(**values):
    """The part with a document's own settings, for LibreOffice's view and for its configuration alike."""
    items = "".join(
        f'<c:config-item c:name="{name}" c:type="{"short" if value.isdigit() else "boolean"}">{value}'
        "</c:config-item>"
        for name, value in values.items()
    )
    sets = "".join(
        f'<c:config-item-set c:name="ooo:{name}-settings">{items}</c:config-item-set>'
        for name in ("view", "configuration")
    )
    return {
        "settings.xml": '<document-settings xmlns="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
        'xmlns:c="urn:oasis:names:tc:opendocument:xmlns:config:1.0" '
        f'xmlns:ooo="http://openoffice.org/2004/office"><settings>{sets}</settings></document-settings>'
    }


_ASKING_FOR_UPDATES = _settings(LinkUpdateMode="2")


def picture():
    out = io.BytesIO()
    Image.new("RGB", (40, 40), "magenta").save(out, "PNG")
    return out.getvalue()


TARGETS = {
    "picture.png": picture(),
    "section.txt": b"Outside words",
    "template.odt": odf.odt(odf.p("Outside words")),
    "prices.ods": odf.ods(odf.row(odf.cell("Outside words"))),
}


def _frame(content):
    return f'<draw:frame svg:width="3cm" svg:height="3cm" text:anchor-type="as-char">{content}</draw:frame>'


def _odf_links(base):
    return "".join(
        _frame(f'<draw:{tag} xlink:type="simple" xlink:href="{base}/{name}" xlink:actuate="onLoad"/>')
        for tag, name in (
            ("image", "picture.png"),
            ("object", "prices.ods"),
            ("floating-frame", "template.odt"),
        )
    )


def _package(kind, body, parts, **options):
    """An OpenDocument file with these further parts."""
    media_type = f"application/vnd.oasis.opendocument.{'text' if kind == 'odt' else 'spreadsheet'}"
    entries = {"/": media_type} | dict.fromkeys(("content.xml", "styles.xml", *parts), "text/xml")
    listed = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{media}"/>'
        for path, media in entries.items()
    )
    return odf.package(kind, body, parts=parts | {"META-INF/manifest.xml": odf.manifest(listed)}, **options)


def with_settings(body, **values):
    return _package("odt", body, _settings(**values))


def with_macro(statement):
    """A text that runs this statement of Basic when it is opened."""
    library = 'xmlns:library="http://openoffice.org/2000/library"'
    scripts = (
        '<office:scripts><office:event-listeners><script:event-listener script:language="ooo:script" '
        'xmlns:script="urn:oasis:names:tc:opendocument:xmlns:script:1.0" '
        'xmlns:dom="http://www.w3.org/2001/xml-events" '
        'xmlns:ooo="http://openoffice.org/2004/office" xmlns:xlink="http://www.w3.org/1999/xlink" '
        'script:event-name="dom:load" '
        'xlink:href="vnd.sun.star.script:Standard.Module.Main?language=Basic&amp;location=document"/>'
        "</office:event-listeners></office:scripts><office:body>"
    )
    parts = {
        "Basic/script-lc.xml": f'<library:libraries {library}><library:library library:name="Standard" '
        'library:link="false"/></library:libraries>',
        "Basic/Standard/script-lb.xml": f'<library:library {library} library:name="Standard">'
        '<library:element library:name="Module"/></library:library>',
        "Basic/Standard/Module.xml": '<script:module xmlns:script="http://openoffice.org/2000/script" '
        f'script:name="Module" script:language="StarBasic">Sub Main\n{statement}\nEnd Sub</script:module>',
    }
    content = xlsx.parts_of(odf.odt(odf.p("Terms")))["content.xml"].decode().replace("<office:body>", scripts)
    return _package("odt", "", parts | {"content.xml": content})


def odt(base):
    section = (
        f'<text:section text:name="Linked"><text:section-source xlink:href="{base}/section.txt" '
        f'text:filter-name="Text"/>{odf.p("Stored words")}</text:section>'
    )
    background = (
        '<style:style style:name="Papered" style:family="paragraph"><style:paragraph-properties>'
        f'<style:background-image xlink:href="{base}/picture.png"/>'
        "</style:paragraph-properties></style:style>"
    )
    body = section + f'<text:p text:style-name="Papered">Terms{_odf_links(base)}</text:p>'
    return _package("odt", body, _ASKING_FOR_UPDATES, automatic=background)


def ods(base):
    formulas = (f'COM.MICROSOFT.WEBSERVICE("{base}/section.txt")', f"['{base}/prices.ods'#$Costs.A1]")
    cells = [
        f'<table:table-cell table:formula="of:={text.replace(chr(34), "&quot;")}"/>' for text in formulas
    ]
    source = f'xlink:href="{base}/prices.ods" table:filter-name="calc8"'
    extent = 'table:last-column-spanned="1" table:last-row-spanned="1"'
    area = f'<table:cell-range-source table:name="Costs" {source} {extent}/>'
    own = odf.sheet("Own", odf.row(odf.cell("Terms"), *cells, odf.cell(before=area + _odf_links(base))))
    linked = odf.sheet(
        "Linked",
        odf.row(odf.cell("Stored")),
        columns=f'<table:table-source {source} table:table-name="Costs"/>',
    )
    return _package("ods", own + linked, _ASKING_FOR_UPDATES)


def odp(base):
    return odf.odp(odf.slide(odf.frame(odf.p("Terms")), _odf_links(base)))


def _link_picture(part, blip, base):
    del blip.attrib[qn("r:embed")]
    blip.set(qn("r:link"), part.relate_to(f"{base}/picture.png", f"{LINKS}/image", is_external=True))


def _saved(document):
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


def docx_(base):
    document = docx.Document()
    paragraph = document.add_paragraph("Terms")._p
    _link_picture(
        document.part, document.add_picture(io.BytesIO(picture()))._inline.xpath(".//a:blip")[0], base
    )
    for code in (f'INCLUDETEXT "{base}/section.txt"', f'INCLUDEPICTURE "{base}/picture.png" \\d'):
        paragraph.append(
            parse_xml(
                f"<w:fldSimple {nsdecls('w')} w:instr='{code}'><w:r><w:t>Stored</w:t></w:r></w:fldSimple>"
            )
        )
    settings = document.part._settings_part
    key = settings.relate_to(f"{base}/template.odt", f"{LINKS}/attachedTemplate", is_external=True)
    settings.element.insert(0, parse_xml(f'<w:attachedTemplate {nsdecls("w", "r")} r:id="{key}"/>'))
    return _saved(document)


def xlsx_(base):
    cells = f'<c r="B1"><f>_xlfn.WEBSERVICE("{base}/section.txt")</f></c><c r="C1"><f>[1]Costs!A1</f></c>'
    parts = xlsx.raw_parts(f'<row r="1"><c r="A1"><v>1</v></c>{cells}</row>')
    references = '<externalReferences><externalReference r:id="far"/></externalReferences>'
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace("</sheets>", f"</sheets>{references}")
    link = f'<Relationship Id="far" Type="{LINKS}/externalLink" Target="far.xml"/></Relationships>'
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace(
        "</Relationships>", link
    )
    parts["xl/far.xml"] = (
        f'<externalLink xmlns="{xlsx.MAIN}" xmlns:r="{LINKS}"><externalBook r:id="book">'
        '<sheetNames><sheetName val="Costs"/></sheetNames></externalBook></externalLink>'
    )
    outside = xlsx.relationships(("book", "externalLinkPath", f"{base}/prices.ods"))
    parts["xl/_rels/far.xml.rels"] = outside.replace("Target=", 'TargetMode="External" Target=')
    return xlsx.zipped(parts)


def pptx_(base):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    shape = slide.shapes.add_picture(io.BytesIO(picture()), 0, 0)
    _link_picture(slide.part, shape._element.xpath(".//a:blip")[0], base)
    return _saved(deck)


def rtf(base):
    fields = "".join(
        rf"{{\field{{\*\fldinst {code}}}{{\fldrslt }}}}"
        for code in (rf'INCLUDEPICTURE "{base}/picture.png" \\d', f'INCLUDETEXT "{base}/section.txt"')
    )
    return rf"{{\rtf1\ansi{{\*\template {base}/template.odt}}Terms {fields}\par}}".encode()


BUILDERS = {
    "odt": odt,
    "ods": ods,
    "odp": odp,
    "docx": docx_,
    "xlsx": xlsx_,
    "pptx": pptx_,
    "rtf": rtf,
    "doc": lambda base: saved_as("doc", "odt", odt(base)),
    "xls": lambda base: saved_as("xls", "ods", ods(base)),
    "ppt": lambda base: saved_as("ppt", "odp", odp(base)),
}
