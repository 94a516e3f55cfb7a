"""Workbooks for tests and benchmarks."""

import io
import random
import zipfile
from datetime import date, timedelta

import openpyxl
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
THREADS = "http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments"
MICROSOFT_LINKS = "http://schemas.microsoft.com/office/2017/10/relationships"
THREAD_ID = "{11111111-1111-1111-1111-111111111111}"
PERSON_ID = "{22222222-2222-2222-2222-222222222222}"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"


def saved(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def relationships(*links):
    """From (id, type, target), where the type may be the end of a standard one."""
    body = "".join(
        f'<Relationship Id="{key}" Type="{kind if "/" in kind else f"{LINKS}/{kind}"}" Target="{target}"/>'
        for key, kind, target in links
    )
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{body}</Relationships>'


def raw_parts(
    rows, *, before="", after="", strings="", formats=(), font="", name="Costs", book="", related=()
):
    """One sheet from its markup.

    Style n + 1 has `formats[n]` and the properties `font`; `related` holds (id, type, name, content).
    """
    codes = "".join(f'<numFmt numFmtId="{164 + n}" formatCode="{code}"/>' for n, code in enumerate(formats))
    styles = "".join(f'<xf numFmtId="{164 + n}" fontId="1"/>' for n in range(len(formats)))
    types = {
        "workbook": "sheet.main",
        "worksheets/sheet1": "worksheet",
        "strings": "sharedStrings",
        "styles": "styles",
    }
    overrides = "".join(
        f'<Override PartName="/xl/{p}.xml" ContentType="{_TYPE.format(t)}"/>' for p, t in types.items()
    )
    return {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>',
        "_rels/.rels": relationships(("rId1", "officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">{book}'
        f'<sheets><sheet name="{name}" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationships(
            ("rId1", "worksheet", "worksheets/sheet1.xml"),
            ("rId2", "sharedStrings", "strings.xml"),
            ("rId3", "styles", "styles.xml"),
            ("rId4", f"{MICROSOFT_LINKS}/person", "persons/person.xml"),
        ),
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{MAIN}" xmlns:r="{LINKS}">{before}'
        f"<sheetData>{rows}</sheetData>{after}</worksheet>",
        "xl/worksheets/_rels/sheet1.xml.rels": relationships(*((k, t, f"../{p}") for k, t, p, _ in related)),
        "xl/strings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
        "xl/styles.xml": f'<styleSheet xmlns="{MAIN}"><numFmts>{codes}</numFmts>'
        f"<fonts><font/><font>{font}</font></fonts>"
        "<fills><fill><patternFill/></fill></fills><borders><border/></borders>"
        f'<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf numFmtId="0"/>{styles}</cellXfs>'
        '<cellStyles><cellStyle name="Normal" xfId="0"/></cellStyles></styleSheet>',
        "xl/persons/person.xml": f'<personList xmlns="{THREADS}">'
        f'<person displayName="Finance" id="{PERSON_ID}"/></personList>',
        **{f"xl/{part}": content for _, _, part, content in related},
    }


def raw(rows, **options):
    return zipped(raw_parts(rows, **options))


def text_row(*texts, row=1):
    cells = (f'<c r="{chr(65 + n)}{row}" t="inlineStr"><is><t>{t}</t></is></c>' for n, t in enumerate(texts))
    return f'<row r="{row}">{"".join(cells)}</row>'


def drawing(*shapes):
    """The `related` entry of text boxes at C3, from (text, attributes of the shape's properties)."""
    anchors = "".join(
        "<twoCellAnchor><from><col>2</col><row>2</row></from>"
        f'<sp><nvSpPr><cNvPr id="{n + 2}" name="Box" {attributes}/></nvSpPr>'
        f"<txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></txBody></sp><clientData/></twoCellAnchor>"
        for n, (text, attributes) in enumerate(shapes)
    )
    spaces = "http://schemas.openxmlformats.org/drawingml/2006"
    content = f'<wsDr xmlns="{spaces}/spreadsheetDrawing" xmlns:a="{spaces}/main">{anchors}</wsDr>'
    return "rId9", "drawing", "drawings/drawing1.xml", content


def thread(cell, text, *, twin=True):
    """The `related` entries of a thread."""
    post = f'<threadedComment ref="{cell}" personId="{PERSON_ID}" id="{THREAD_ID}"><text>{text}</text>'
    threads = f'<ThreadedComments xmlns="{THREADS}">{post}</threadedComment></ThreadedComments>'
    notes = (
        f'<comments xmlns="{MAIN}"><authors><author>tc={THREAD_ID}</author></authors><commentList>'
        f'<comment ref="{cell}" authorId="0"><text><t>[Threaded comment]\n\nComment:\n    {text}</t></text>'
        "</comment></commentList></comments>"
    )
    entries = [("rId7", f"{MICROSOFT_LINKS}/threadedComment", "threadedComments/one.xml", threads)]
    return entries + [("rId8", "comments", "comments1.xml", notes)] * twin


def with_threads():
    """A thread with its twin among the notes, in parts that are all declared."""
    parts = raw_parts(text_row("Rent", "Rates"), related=thread("A1", "Is this net?"))
    types = {
        "comments1": "openxmlformats-officedocument.spreadsheetml.comments",
        "threadedComments/one": "ms-excel.threadedcomments",
        "persons/person": "ms-excel.person",
    }
    declared = "".join(
        f'<Override PartName="/xl/{p}.xml" ContentType="application/vnd.{t}+xml"/>' for p, t in types.items()
    )
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", f"{declared}</Types>")
    return zipped(parts)


def rich_xlsx():
    book = openpyxl.Workbook()
    costs = book.active
    costs.title = "Q1 costs"
    costs.append(["Item", "Share", "Price", "Due", "Total"])
    for row, item in enumerate(["Office rent", "Travel & lodging", "Licences"], 2):
        costs.append([item, 0.075 * row, 1200 * row, date(2026, 1, row), f"=B{row}*C{row}"])
        costs[f"B{row}"].number_format, costs[f"C{row}"].number_format = "0.0%", '"$"#,##0.00'
    costs["A6"], costs["A7"], costs["B7"] = "Figures are before tax", True, "#DIV/0!"
    costs.merge_cells("A6:C6")
    costs["A2"].comment = Comment("Agreed in March", "Finance")
    costs.row_dimensions[4].hidden = costs.column_dimensions["D"].hidden = True
    costs.oddHeader.center.text, costs.oddFooter.right.text = "Draft budget", "Page &P"
    chart = BarChart()
    chart.title = "Costs by item"
    chart.add_data(Reference(costs, 3, 2, 3, 4))
    costs.add_chart(chart, "G2")
    margins = book.create_sheet("Margins")
    margins["A1"], margins.sheet_state = "Lowest acceptable price", "hidden"
    return saved(book)


def with_chart_values(data):
    """Gives the chart of a workbook that openpyxl saved a stored value."""
    parts, name = parts_of(data), "xl/charts/chart1.xml"
    cache = b'</f><numCache><ptCount val="3"/><pt idx="0"><v>2400</v></pt></numCache>'
    return zipped(parts | {name: parts[name].replace(b"</f>", cache)})


def large_xlsx(size, seed):
    """A ledger of `size` cells as Excel saves it, with shared strings and stored results."""
    chance = random.Random(seed)
    goods = ["paper", "toner", "cables", "desks", "chairs", "lamps", "screens", "licences", "freight"]
    regions = ["North", "South", "East", "West"]
    strings = ["Order", "Region", "Date", "Quantity", "Price", "Discount", "Net", "Remark", *regions]
    rows = ["".join(f'<c r="{"ABCDEFGH"[n]}1" t="s"><v>{n}</v></c>' for n in range(8))]
    for row in range(2, size // 8 + 1):
        quantity, price, discount = (
            chance.randint(1, 99),
            chance.randint(100, 99999) / 100,
            chance.randint(0, 4) / 20,
        )
        day = date(2024, 1, 1) + timedelta(chance.randrange(700))
        strings.append(f"Delivery {row} of {' and '.join(chance.sample(goods, 2))}")
        formula = (
            f'<f t="shared" ref="G2:G{size // 8}" si="0">D2*E2*(1-F2)</f>'
            if row == 2
            else '<f t="shared" si="0"/>'
        )
        rows.append(
            f'<c r="A{row}"><v>{100000 + row}</v></c><c r="B{row}" t="s"><v>{chance.randint(8, 11)}</v></c>'
            f'<c r="C{row}" s="1"><v>{(day - date(1899, 12, 30)).days}</v></c>'
            f'<c r="D{row}"><v>{quantity}</v></c>'
            f'<c r="E{row}" s="2"><v>{price}</v></c><c r="F{row}" s="3"><v>{discount}</v></c>'
            f'<c r="G{row}" s="2">{formula}<v>{quantity * price * (1 - discount)}</v></c>'
            f'<c r="H{row}" t="s"><v>{len(strings) - 1}</v></c>'
        )
    return raw(
        "".join(f'<row r="{n}" spans="1:8">{cells}</row>' for n, cells in enumerate(rows, 1)),
        strings="".join(f"<si><t>{text}</t></si>" for text in strings),
        formats=["d mmm yyyy", "#,##0.00", "0%"],
        name="Orders",
    )
