"""Cuts a workbook into pages that look like its sheets on a screen, and tells which cells each shows.

A workbook's own print settings would leave cells out, or shrink them past reading. They are replaced, for
the picture alone, by large pages with a grid, row numbers and column letters.
"""

import re
from collections.abc import Iterator

import pypdfium2
import pypdfium2.raw as c
from lxml import etree
from odf.namespaces import FONS, OFFICENS, STYLENS, TABLENS

from apostil.pipelines.document.a1 import Area
from apostil.pipelines.document.cell_names import column_number
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.package import Package, WorkingCopy
from apostil.pipelines.formats.pdf.pdfium.document import wide_string
from apostil.pipelines.page_images.page_map import SheetPage

_XLSX_SETUP = {
    "printOptions": {"headings": "1", "gridLines": "1"},
    "pageMargins": dict.fromkeys(("left", "right", "top", "bottom", "header", "footer"), "0.2"),
    "pageSetup": {"paperSize": "8", "orientation": "landscape"},  # A3
}
_XLSX_DROPPED = (*_XLSX_SETUP, "pageSetUpPr", "headerFooter", "rowBreaks", "colBreaks", "customSheetViews")
_ODS_SETUP = f"""<setup xmlns="{STYLENS}" xmlns:s="{STYLENS}" xmlns:fo="{FONS}" xmlns:office="{OFFICENS}">
<office:automatic-styles><page-layout s:name="Screen"><page-layout-properties fo:page-width="42cm"
 fo:page-height="29.7cm" s:print-orientation="landscape" fo:margin-left="5mm" fo:margin-right="5mm"
 fo:margin-top="5mm" fo:margin-bottom="5mm" s:print="headers grid charts drawings objects zero-values"/>
</page-layout></office:automatic-styles>
<office:master-styles><master-page s:name="Default" s:page-layout-name="Screen">
<header s:display="false"/><footer s:display="false"/></master-page></office:master-styles></setup>"""
_ODS_DROPPED = (
    f"{{{STYLENS}}}master-page-name",
    f"{{{FONS}}}break-before",
    f"{{{TABLENS}}}print-ranges",
    f"{{{TABLENS}}}print",
)
_ODS_REPEATED = (f"{{{TABLENS}}}table-header-rows", f"{{{TABLENS}}}table-header-columns")
_COLUMN = re.compile("[A-Z]{1,3}")


def set_up(data: bytes, kind: str) -> bytes:
    """Returns the workbook with our print settings in place of its own."""
    package = Package(data).working_copy()
    if kind == "xlsx":
        _set_up_xlsx(package)
    else:
        _set_up_ods(package)
    return package.save()


def _set_up_xlsx(package: WorkingCopy) -> None:
    main = opc.main_part(package) or ""
    for name in list(package.edit(main).iter("{*}definedName")):
        if name.get("name", "").lower().endswith(("print_area", "print_titles")):
            name.clear()
    for part in opc.related(package, main, "worksheet"):
        sheet = package.edit(part)
        etree.strip_elements(sheet, *(f"{{*}}{tag}" for tag in _XLSX_DROPPED))
        for tag, attributes in _XLSX_SETUP.items():
            etree.SubElement(sheet, etree.QName(etree.QName(sheet).namespace, tag), attributes)


def _set_up_ods(package: WorkingCopy) -> None:
    content = package.edit("content.xml")
    etree.strip_attributes(content, *_ODS_DROPPED)
    etree.strip_tags(content, *_ODS_REPEATED)
    if "styles.xml" in package:
        styles = package.edit("styles.xml")
        for ours in list(etree.fromstring(_ODS_SETUP)):
            etree.strip_elements(styles, str(ours.tag))
            styles.append(ours)


def shown(pdf: pypdfium2.PdfDocument) -> list[SheetPage]:
    """Returns what each page shows. The first page of each sheet has a bookmark with its name."""
    names = {place.get_index(): mark.get_title() for mark in pdf.get_toc() if (place := mark.get_dest())}
    pages, sheet = [], ""
    for index, page in enumerate(pdf):
        sheet = names.get(index, sheet)
        pages.append(SheetPage(sheet, _area(_last_texts_first(page))))
        page.close()
    return pages


def _last_texts_first(page: pypdfium2.PdfPage) -> Iterator[str]:
    characters = page.get_textpage()
    for index in reversed(range(c.FPDFPage_CountObjects(page))):
        if c.FPDFPageObj_GetType(drawn := c.FPDFPage_GetObject(page, index)) == c.FPDF_PAGEOBJ_TEXT:
            yield wide_string(c.FPDFTextObj_GetText, drawn, characters).strip()


def _area(texts: Iterator[str]) -> Area | None:
    """Returns the cells on a page, on which the column letters and then the row numbers are drawn last."""
    rows: list[int] = []
    columns: list[int] = []
    for text in filter(None, texts):
        if text.isdecimal() and not columns:
            rows.append(int(text))
        elif rows and _COLUMN.fullmatch(text) and (not columns or column_number(text) < columns[-1]):
            columns.append(column_number(text))
        else:
            break
    return Area(rows[-1], columns[-1], rows[0], columns[0]) if columns else None
