"""Builds OpenDocument files: small ones from markup, large ones with odfpy."""

import io
import random
import zipfile

from odf import draw, namespaces, opendocument, style, table, text

from apostil.pipelines.formats.odf import names

NAMESPACES = {
    "office": namespaces.OFFICENS,
    "text": namespaces.TEXTNS,
    "table": namespaces.TABLENS,
    "style": namespaces.STYLENS,
    "draw": namespaces.DRAWNS,
    "svg": namespaces.SVGNS,
    "fo": namespaces.FONS,
    "dc": namespaces.DCNS,
    "xlink": namespaces.XLINKNS,
    "presentation": namespaces.PRESENTATIONNS,
    "loext": namespaces.LOEXTNS,
    "number": namespaces.NUMBERNS,
    "chart": namespaces.CHARTNS,
    "of": namespaces.OFNS,
    "calcext": names.CALCEXT[1:-1],
    "officeooo": names.OFFICEOOO[1:-1],
}
_BODIES = {"odt": "text", "ods": "spreadsheet", "odp": "presentation"}
_WORDS = (
    "supplier customer shall deliver invoice within thirty days notice agreement goods services price "
    "quarter budget review payment written consent party term report costs schedule the of and to any each"
)
TRACKED_ROW = (
    '<style:style style:name="Tracked" style:family="table-row">'
    '<style:table-row-properties loext:text-changes-only="false"/></style:style>'
)
SIGNED = "<dc:creator>Finance</dc:creator><dc:date>2026-01-05T10:00:00</dc:date>"
TEXT_STYLES = """
<style:style style:name="Bold" style:family="text">
 <style:text-properties fo:font-weight="bold"/></style:style>
<style:style style:name="Secret" style:family="text">
 <style:text-properties text:display="none"/></style:style>
<style:style style:name="Frame" style:family="graphic"/>
<style:style style:name="H1" style:family="paragraph" style:default-outline-level="1"/>
<style:style style:name="H2" style:family="paragraph" style:default-outline-level="2"/>
<style:style style:name="Plain" style:family="paragraph" style:list-style-name=""/>
<text:outline-style style:name="Outline">
 <text:outline-level-style text:level="1" style:num-format="I" style:num-prefix="Part "/>
 <text:outline-level-style text:level="2" style:num-format="1" text:display-levels="2"/>
</text:outline-style>
<text:list-style style:name="Clauses">
 <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."
  text:start-value="18"/>
 <text:list-level-style-number text:level="2" style:num-format="1" text:display-levels="2"/>
 <text:list-level-style-number text:level="3" style:num-format="a" style:num-prefix="(" style:num-suffix=")"/>
</text:list-style>
<text:list-style style:name="Dots"><text:list-level-style-bullet text:level="1" text:bullet-char="-"/>
</text:list-style>"""


def package(kind, body, *, automatic="", master_automatic="", styles="", masters="", parts=None):
    """Each part declares only the namespaces that it uses."""
    media_type = f"application/vnd.oasis.opendocument.{_BODIES[kind]}"
    files = {
        "content.xml": part_of(
            "content",
            (automatic and f"<office:automatic-styles>{automatic}</office:automatic-styles>")
            + f"<office:body><office:{_BODIES[kind]}>{body}</office:{_BODIES[kind]}></office:body>",
        ),
        "styles.xml": part_of(
            "styles",
            f"<office:styles>{styles}</office:styles><office:automatic-styles>"
            f'<style:page-layout style:name="Page"/>{master_automatic}</office:automatic-styles>'
            f"<office:master-styles>{masters}</office:master-styles>",
        ),
    }
    folders = {name.removesuffix("content.xml") for name in parts or () if name.endswith("/content.xml")}
    listed = {"/": media_type, **dict.fromkeys(files, "text/xml")}
    listed |= {name: "" for name in parts or () if name.startswith(("Pictures/", "Object "))}
    listed |= dict.fromkeys(sorted(folders), "application/vnd.oasis.opendocument.formula")
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{media}"/>'
        for path, media in listed.items()
    )
    files["META-INF/manifest.xml"] = manifest(entries)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", media_type, zipfile.ZIP_STORED)
        for name, content in (files | (parts or {})).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def manifest(entries):
    opening = f'<manifest:manifest xmlns:manifest="{namespaces.MANIFESTNS}" manifest:version="1.2">'
    return f"{opening}{entries}</manifest:manifest>"


def part_of(name, content):
    used = {prefix: uri for prefix, uri in NAMESPACES.items() if f"{prefix}:" in content}
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in used.items())
    return f'<office:document-{name} {declared} office:version="1.2">{content}</office:document-{name}>'


def odt(body, **options):
    return package("odt", body, **{"styles": TEXT_STYLES, **options})


def ods(*rows, **options):
    return package("ods", sheet("Costs", *rows), **options)


def odp(*slides, **options):
    return package("odp", "".join(slides), **options)


def p(content):
    return f"<text:p>{content}</text:p>"


def h(content, level=1):
    return f'<text:h text:style-name="H{level}" text:outline-level="{level}">{content}</text:h>'


def span(content, name="Bold"):
    return f'<text:span text:style-name="{name}">{content}</text:span>'


def link(content):
    return f'<text:a xlink:type="simple" xlink:href="#terms">{content}</text:a>'


def field(content):
    return f'<text:bookmark-ref text:reference-format="text" text:ref-name="t">{content}</text:bookmark-ref>'


def listed(*items, attributes=""):
    content = "".join(f"<text:list-item>{item}</text:list-item>" for item in items)
    return f"<text:list {attributes}>{content}</text:list>"


def footnote(content, number=1):
    citation = f"<text:note-citation>{number}</text:note-citation>"
    body = f"<text:note-body>{p(content)}</text:note-body>"
    return f'<text:note text:note-class="footnote">{citation}{body}</text:note>'


def comment(content, attributes="", tag="office:annotation"):
    return f"<{tag} {attributes}>{SIGNED}{p(content)}</{tag}>"


def frame(content, x=1, y=1, attributes=""):
    size = f'svg:x="{x}cm" svg:y="{y}cm" svg:width="8cm" svg:height="2cm"'
    return f"<draw:frame {size} {attributes}><draw:text-box>{content}</draw:text-box></draw:frame>"


def drawing(content):
    return f'<draw:rect svg:width="4cm" svg:height="2cm">{p(content)}</draw:rect>'


def cell(content="", attributes='office:value-type="string"', before=""):
    return f"<table:table-cell {content and attributes}>{before}{content and p(content)}</table:table-cell>"


def figure(value):
    return cell(str(value), f'office:value-type="float" office:value="{value}"')


def formula(text, result, attributes=""):
    return figure(result).replace(" office:", f' table:formula="of:={text}" {attributes} office:', 1)


def row(*cells, attributes=""):
    return f"<table:table-row{attributes and ' '}{attributes}>{''.join(cells)}</table:table-row>"


def sheet(name, *rows, attributes="", columns='<table:table-column table:number-columns-repeated="4"/>'):
    return f'<table:table table:name="{name}" {attributes}>{columns}{"".join(rows)}</table:table>'


def changed_ods(changes, *rows, **options):
    listed = f"<table:tracked-changes>{''.join(changes)}</table:tracked-changes>"
    return package("ods", listed + sheet("Costs", *rows), **options)


def slide(*shapes, attributes=""):
    return f'<draw:page draw:master-page-name="Default" {attributes}>{"".join(shapes)}</draw:page>'


def master(content, name="Standard", attributes=""):
    opening = f'<style:master-page style:name="{name}" style:page-layout-name="Page" {attributes}>'
    return f"{opening}{content}</style:master-page>"


def signed(author="Finance"):
    return f"<office:change-info>{SIGNED.replace('Finance', author)}</office:change-info>"


def region(name, kind, content="", author="Finance", inserted_by=None):
    change = f"<text:{kind}>{signed(author)}{content}</text:{kind}>"
    change += f"<text:insertion>{signed(inserted_by)}</text:insertion>" if inserted_by else ""
    return f'<text:changed-region xml:id="{name}" text:id="{name}">{change}</text:changed-region>'


def tracked(*regions):
    return f"<text:tracked-changes>{''.join(regions)}</text:tracked-changes>"


def gone(name):
    return f'<text:change text:change-id="{name}"/>'


def cell_change(name, row, column, previous, author="Finance", after=""):
    """Returns the record of a cell's new content. `after` names the change that gave it the previous."""
    address = f'<table:cell-address table:column="{column - 1}" table:row="{row - 1}" table:table="0"/>'
    old = previous.replace("table:table-cell", "table:change-track-table-cell")
    earlier = after and f'table:id="{after}"'
    content = f"{address}{signed(author)}<table:previous {earlier}>{old}</table:previous>"
    return f'<table:cell-content-change table:id="{name}">{content}</table:cell-content-change>'


def sheet_change(name, kind, what, position, content="", author="Finance"):
    """Returns the record of an inserted or deleted row, column or table."""
    attributes = f'table:id="{name}" table:type="{what}" table:position="{position - 1}" table:table="0"'
    return f"<table:{kind} {attributes}>{signed(author)}{content}</table:{kind}>"


def marked(name, content):
    return f'<text:change-start text:change-id="{name}"/>{content}<text:change-end text:change-id="{name}"/>'


def rich_odt():
    changes = region("new", "insertion") + region("old", "deletion", p("sixty"))
    days = '<text:change text:change-id="old"/>' + marked("new", "thirty")
    ranged = (
        comment("Which bank?", 'office:name="c1"') + 'by transfer<office:annotation-end office:name="c1"/>'
    )
    first = p("Payment") + listed(p(f"Invoices are due in {days} days.{footnote('Calendar days.')}"))
    second = listed(p(f"The Customer pays {ranged}:") + listed(p("in euros;"), p("without set-off.")))
    body = (
        f'<text:tracked-changes text:track-changes="false">{changes}</text:tracked-changes>'
        + h("Terms")
        + h("Scope", 2)
        + p(
            f"The {span('Supplier')} follows {field('clause 18')} and {link('the policy')}."
            f"{span('Ask first.', 'Secret')}"
        )
        + listed(first, attributes='text:style-name="Clauses" xml:id="clauses"')
        + sheet("Fees", row(cell("Item"), cell("Fee")), row(cell("Support"), cell("1,200")))
        + listed(second, attributes='text:style-name="Clauses" text:continue-list="clauses"')
        + listed(p("A loose point"), attributes='text:style-name="Dots"')
        + p("Signatures" + frame(p("Sign here"), attributes='draw:style-name="Frame"') + drawing("Stamp"))
        + f'<text:section text:name="Draft" text:display="none">{p("Fallback position")}</text:section>'
    )
    margins = f"<style:header>{p('Confidential')}</style:header><style:footer>{p('Version 2')}</style:footer>"
    return odt(body, masters=master(margins))


def rich_ods():
    costs = sheet(
        "Q1 costs",
        row(
            cell("Rent", before=comment("Check the lease")),
            cell("€1,200.00", 'office:value-type="currency" office:value="1200"'),
        ),
        row(
            cell("Rate"), cell("7.5%", 'office:value-type="percentage" office:value="0.075"'), cell("Margin")
        ),
        row(cell("Due"), cell("5 Jan 2026", 'office:value-type="date" office:date-value="2026-01-05"')),
        row(
            cell("NA"),
            cell(
                "#DIV/0!", 'table:formula="of:=[.B1]/0" office:value-type="string" calcext:value-type="error"'
            ),
        ),
        row(cell("Old rent"), attributes='table:visibility="collapse"'),
        row(
            cell("Total", 'office:value-type="string" table:number-columns-spanned="2"'),
            f"<table:covered-table-cell>{p('Beneath')}</table:covered-table-cell>",
        ),
        row(
            cell("open", 'office:value-type="string" table:number-columns-repeated="2"'),
            attributes='table:number-rows-repeated="2"',
        ),
        row(cell(before=drawing("Draft figures"))),
        columns='<table:table-column table:number-columns-repeated="2"/>'
        '<table:table-column table:visibility="collapse"/>',
    )
    hidden = (
        '<style:style style:name="Off" style:family="table">'
        '<style:table-properties table:display="false"/></style:style>'
    )
    return package(
        "ods",
        costs + sheet("Rates", row(cell("Base")), attributes='table:style-name="Off"'),
        automatic=hidden,
    )


def rich_odp():
    notes = frame(p("Pause here"), attributes='presentation:class="notes"')
    first = slide(
        frame(p("Right column"), 12, 5),
        f"<draw:g>{frame(p('Left below'), 1, 6)}{frame(listed(p('Left above')), 1, 3.5)}</draw:g>",
        frame(p("Results"), 1, 15, 'presentation:class="title"'),
        frame("", 1, 10, 'presentation:class="subtitle" presentation:placeholder="true"'),
        f"<presentation:notes>{notes}</presentation:notes>",
        comment("Source?", 'svg:x="0cm" svg:y="0cm"', "officeooo:annotation"),
        attributes='presentation:use-footer-name="f"',
    )
    figures = sheet("Sales", row(cell("Region"), cell("Sales")), row(cell("North"), cell("12")))
    second = slide(
        f'<draw:frame svg:x="2cm" svg:y="2cm" svg:width="9cm" svg:height="4cm">{figures}</draw:frame>',
        attributes='draw:style-name="Off" presentation:use-footer-name="f"',
    )
    hidden = (
        '<style:style style:name="Off" style:family="drawing-page">'
        '<style:drawing-page-properties presentation:visibility="hidden"/></style:style>'
    )
    footer = '<presentation:footer-decl presentation:name="f">Board pack</presentation:footer-decl>'
    return odp(footer, first, second, automatic=hidden, masters=master(frame(p("Internal")), "Default"))


def large_odt(size, seed):
    chance, document = random.Random(seed), opendocument.OpenDocumentText()
    bold = style.Style(name="Bold", family="text")
    bold.addElement(style.TextProperties(fontweight="bold"))
    document.automaticstyles.addElement(bold)
    for number in range(size):
        if number % 12 == 0:
            document.text.addElement(text.H(outlinelevel=1, text=_sentence(chance, 4)))
            continue
        paragraph = text.P(text=_sentence(chance, 25) + " ")
        paragraph.addElement(text.Span(stylename=bold, text=_sentence(chance, 3)))
        paragraph.addText(f" {_sentence(chance, 20)}")
        document.text.addElement(paragraph)
    return _saved(document)


def large_ods(size, seed):
    chance, document = random.Random(seed), opendocument.OpenDocumentSpreadsheet()
    ledger = table.Table(name="Ledger")
    ledger.addElement(table.TableColumn(numbercolumnsrepeated=5))
    for number in range(1, size // 5 + 1):
        line, count, price = table.TableRow(), chance.randint(1, 90), chance.randint(100, 90_000) / 100
        total = {"value": count * price, "formula": f"of:=[.C{number}]*[.D{number}]"}
        for shown, stored in (
            (f"INV-{number:06}", {}),
            (_sentence(chance, 5), {}),
            (str(count), {"value": count}),
            (f"{price:,.2f}", {"value": price}),
            (f"{count * price:,.2f}", total),
        ):
            entry = table.TableCell(valuetype="float" if stored else "string", **stored)
            entry.addElement(text.P(text=shown))
            line.addElement(entry)
        ledger.addElement(line)
    document.spreadsheet.addElement(ledger)
    return _saved(document)


def large_odp(size, seed):
    chance, document = random.Random(seed), opendocument.OpenDocumentPresentation()
    layout = style.PageLayout(name="Page")
    document.automaticstyles.addElement(layout)
    document.masterstyles.addElement(style.MasterPage(name="Default", pagelayoutname=layout))
    for _ in range(size):
        page = draw.Page(masterpagename="Default")
        for top, lines in ((1, 1), (5, 5)):
            shape, box = draw.Frame(x="1cm", y=f"{top}cm", width="24cm", height="3cm"), draw.TextBox()
            for _ in range(lines):
                box.addElement(text.P(text=_sentence(chance, 8)))
            shape.addElement(box)
            page.addElement(shape)
        document.presentation.addElement(page)
    return _saved(document)


def _sentence(chance, words):
    return " ".join(chance.choices(_WORDS.split(), k=words)).capitalize() + "."


def _saved(document):
    buffer = io.BytesIO()
    document.write(buffer)
    return buffer.getvalue()
