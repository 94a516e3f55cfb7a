"""The comments and filled form fields that a page already has."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.pdfium.document import Page, Pdf, wide_string

OWN_NAME = "apostil-"  # begins the /NM of the annotations that we write
_NO_COMMENTS = {c.FPDF_ANNOT_LINK, c.FPDF_ANNOT_POPUP}
_NO_VALUES = {c.FPDF_FORMFIELD_UNKNOWN, c.FPDF_FORMFIELD_PUSHBUTTON, c.FPDF_FORMFIELD_SIGNATURE}
_BUTTONS = {c.FPDF_FORMFIELD_CHECKBOX, c.FPDF_FORMFIELD_RADIOBUTTON}
_UNSEEN = c.FPDF_ANNOT_FLAG_HIDDEN | c.FPDF_ANNOT_FLAG_NOVIEW
_LINE_END = re.compile("\r\n?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


class Remark(NamedTuple):
    text: str
    name: str  # a comment's author, or a field's name
    is_comment: bool
    hidden: bool
    box: Box
    lines: list[Box]  # the stretches of text that it marks


def remarks(pdf: Pdf, page: Page) -> Iterator[Remark]:
    for annotation, kind in _annotations(page):
        if kind not in _NO_COMMENTS and (remark := _remark(pdf, annotation, kind != c.FPDF_ANNOT_WIDGET)):
            yield remark


def struck_out(page: Page) -> list[Box]:
    """Returns the stretches that others have struck out. Our own strike-outs only suggest a change."""
    return [
        box
        for annotation, kind in _annotations(page)
        if kind == c.FPDF_ANNOT_STRIKEOUT
        and not c.FPDFAnnot_GetFlags(annotation) & _UNSEEN
        and not _entry(annotation, b"NM").startswith(OWN_NAME)
        for box in list(_marked(annotation)) or [_box(annotation)]
    ]


def _annotations(page: Page) -> Iterator[tuple[Any, int]]:
    """Yields each with its kind. It is valid until the next."""
    for index in range(c.FPDFPage_GetAnnotCount(page.handle)):
        if annotation := c.FPDFPage_GetAnnot(page.handle, index):
            yield annotation, c.FPDFAnnot_GetSubtype(annotation)
            c.FPDFPage_CloseAnnot(annotation)


def _box(annotation: Any) -> Box:
    rect = c.FS_RECTF()
    c.FPDFAnnot_GetRect(annotation, rect)
    return Box.around([(rect.left, rect.bottom), (rect.right, rect.top)])


def _remark(pdf: Pdf, annotation: Any, is_comment: bool) -> Remark | None:
    text, name = _comment(annotation) if is_comment else _field(pdf.form, annotation)
    if not (text := _tidy(text)):
        return None
    box = _box(annotation)
    hidden = bool(c.FPDFAnnot_GetFlags(annotation) & _UNSEEN)
    return Remark(text, " ".join(_tidy(name).split()), is_comment, hidden, box, list(_marked(annotation)))


def _entry(annotation: Any, key: bytes) -> str:
    return wide_string(c.FPDFAnnot_GetStringValue, annotation, key)


def _comment(annotation: Any) -> tuple[str, str]:
    if _entry(annotation, b"RT") == "Group":  # viewers show a strike-out and its caret as the caret alone
        return "", ""
    return _entry(annotation, b"Contents"), _entry(annotation, b"T")


def _field(form: Any, widget: Any) -> tuple[str, str]:
    kind = c.FPDFAnnot_GetFormFieldType(form, widget)
    if kind < 0 or kind in _NO_VALUES or (kind in _BUTTONS and _entry(widget, b"AS") in {"", "Off"}):
        return "", ""
    flags = c.FPDFAnnot_GetFormFieldFlags(form, widget)
    if kind == c.FPDF_FORMFIELD_TEXTFIELD and flags & c.FPDF_FORMFLAG_TEXT_PASSWORD:
        return "", ""
    name = wide_string(c.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or wide_string(c.FPDFAnnot_GetFormFieldName, form, widget)
    return wide_string(c.FPDFAnnot_GetFormFieldValue, form, widget), name


def _marked(annotation: Any) -> Iterator[Box]:
    quad = c.FS_QUADPOINTSF()
    for index in range(c.FPDFAnnot_CountAttachmentPoints(annotation)):
        c.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        yield Box.around([(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)])


def _tidy(text: str) -> str:
    return _UNPRINTABLE.sub(" ", _LINE_END.sub("\n", text)).strip()
