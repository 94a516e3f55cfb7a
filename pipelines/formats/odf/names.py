"""Namespaces, as the prefixes of lxml's qualified names, and the names that several modules use."""

from odf import namespaces

DC = f"{{{namespaces.DCNS}}}"
DRAW = f"{{{namespaces.DRAWNS}}}"
LOEXT = f"{{{namespaces.LOEXTNS}}}"
MANIFEST = f"{{{namespaces.MANIFESTNS}}}"
OFFICE = f"{{{namespaces.OFFICENS}}}"
PRESENTATION = f"{{{namespaces.PRESENTATIONNS}}}"
STYLE = f"{{{namespaces.STYLENS}}}"
SVG = f"{{{namespaces.SVGNS}}}"
TABLE = f"{{{namespaces.TABLENS}}}"
TEXT = f"{{{namespaces.TEXTNS}}}"
XML = f"{{{namespaces.XMLNS}}}"
# LibreOffice's, which odfpy does not know.
CALCEXT = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
DRAWOOO = "{http://openoffice.org/2010/draw}"
OFFICEOOO = "{http://openoffice.org/2009/office}"

P, H, SPAN, LINK = TEXT + "p", TEXT + "h", TEXT + "span", TEXT + "a"
SPACES, TAB, LINE_BREAK = TEXT + "s", TEXT + "tab", TEXT + "line-break"
CHANGE, CHANGE_START, CHANGE_END = TEXT + "change", TEXT + "change-start", TEXT + "change-end"
CHANGE_ID, TRACKED_CHANGES = TEXT + "change-id", TEXT + "tracked-changes"
STYLE_NAME = TEXT + "style-name"
ANNOTATION, ANNOTATION_END = OFFICE + "annotation", OFFICE + "annotation-end"
SLIDE_ANNOTATION = OFFICEOOO + "annotation"
ROW, CELL = TABLE + "table-row", TABLE + "table-cell"
ROWS_REPEATED, COLUMNS_REPEATED = TABLE + "number-rows-repeated", TABLE + "number-columns-repeated"
