"""The markup and filled form fields that a page already has, as the file states them."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import pypdfium2.raw as c
from msgspec import Struct
from pypdf.generic import IndirectObject

from apostil.pipelines.document import Story
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats.pdf.geometry import Box, Point
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.pdfium.document import Page, Pdf, wide_string
from apostil.pipelines.formats.pdf.source import OWN_NAME

_CHOICES = {c.FPDF_FORMFIELD_COMBOBOX, c.FPDF_FORMFIELD_LISTBOX}
_MAX_ADDRESS = 4096  # bytes
_NO_VALUES = {c.FPDF_FORMFIELD_UNKNOWN, c.FPDF_FORMFIELD_PUSHBUTTON, c.FPDF_FORMFIELD_SIGNATURE}
_BUTTONS = {c.FPDF_FORMFIELD_CHECKBOX, c.FPDF_FORMFIELD_RADIOBUTTON}
_UNSEEN = c.FPDF_ANNOT_FLAG_HIDDEN | c.FPDF_ANNOT_FLAG_NOVIEW
_LINE_END = re.compile("\r\n?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:([Z+-])(\d\d)?'?(\d\d)?)?")


class Field(Struct, gc=False):
    """A form field that is filled in, or a picture's alternative text."""

    name: str
    value: str
    box: Box
    hidden: bool
    story: Story = "text box"


class LinkArea(Struct, gc=False):
    """A part of the page that leads to an address outside the file."""

    target: str
    quads: list[list[Point]]


class Markup(Struct, gc=False):
    """An annotation that someone added: a note, highlight, drawing, reply or change of state."""

    index: int  # in the page's /Annots
    kind: int  # one of PDFium's FPDF_ANNOT_…
    text: str
    author: str
    date: str
    box: Box
    quads: list[list[Point]]  # the corners of each stretch of text that it marks
    hidden: bool
    ours: bool
    answers: int | None  # the index of the annotation that its /IRT names
    grouped: bool  # it is one with that annotation, and no reply to it
    review_state: str | None  # "Completed", "None"…; empty for a state of another model


class Annotations(Struct, gc=False):
    """One page's filled fields, markup and links, in the page's own coordinates."""

    fields: list[Field]
    markup: list[Markup]
    links: list[LinkArea]

    def struck_out(self) -> list[list[Point]]:
        """Returns the stretches that others have struck out. Our own strike-outs only suggest a change."""
        return [
            quad
            for markup in self.markup
            if markup.kind == c.FPDF_ANNOT_STRIKEOUT and not (markup.hidden or markup.ours)
            for quad in markup.quads or [markup.box.corners()]
        ]


class AnnotationReader:
    """Reads the annotations of a file's pages."""

    def __init__(self, pdf: Pdf) -> None:
        self._pdf = pdf

    def read(self, number: int, page: Page) -> Annotations:
        found, unlinked = Annotations([], [], []), []
        for index in range(c.FPDFPage_GetAnnotCount(page.handle)):
            if not (annotation := c.FPDFPage_GetAnnot(page.handle, index)):
                continue
            kind = c.FPDFAnnot_GetSubtype(annotation)
            if kind == c.FPDF_ANNOT_WIDGET:
                found.fields += _filled(self._pdf.form, annotation)
            elif kind == c.FPDF_ANNOT_LINK:
                if target := _address(self._pdf, annotation):
                    found.links.append(
                        LinkArea(target, list(_quads(annotation)) or [_box(annotation).corners()])
                    )
            elif kind != c.FPDF_ANNOT_POPUP:
                found.markup.append(markup := _markup(page, annotation, index, kind))
                if markup.answers is None and c.FPDFAnnot_HasKey(annotation, b"IRT"):
                    unlinked.append(markup)
            c.FPDFPage_CloseAnnot(annotation)
        if unlinked:
            with suppress(Unreadable):
                self._link(number, unlinked)
        return found

    def _link(self, number: int, replies: list[Markup]) -> None:
        """Finds what the replies answer. PDFium follows /IRT only to an annotation that states its /Type."""
        objects = self._objects
        listed = objects.array(objects.resolve(objects.page(number)), "/Annots")
        indexes = {item.idnum: index for index, item in enumerate(listed) if isinstance(item, IndirectObject)}
        for reply in replies:
            for item in listed[reply.index : reply.index + 1]:
                if answered := objects.reference(objects.resolve(item), "/IRT"):
                    reply.answers = indexes.get(answered.idnum)

    @cached_property
    def _objects(self) -> Objects:
        return Objects(self._pdf)


def _markup(page: Page, annotation: Any, index: int, kind: int) -> Markup:
    answers = state = None
    if other := c.FPDFAnnot_GetLinkedAnnot(annotation, b"IRT"):
        answers = c.FPDFPage_GetAnnotIndex(page.handle, other)
        c.FPDFPage_CloseAnnot(other)
    if model := _entry(annotation, b"StateModel"):
        state = (_entry(annotation, b"State") or "None") if model == "Review" else ""
    return Markup(
        index,
        kind,
        text=tidy(_entry(annotation, b"Contents")),
        author=" ".join(tidy(_entry(annotation, b"T")).split()),
        date=_iso_date(_entry(annotation, b"M")) or _iso_date(_entry(annotation, b"CreationDate")),
        box=_box(annotation),
        quads=list(_quads(annotation)),
        hidden=_is_unseen(annotation),
        ours=_entry(annotation, b"NM").startswith(OWN_NAME),
        answers=answers,
        grouped=_entry(annotation, b"RT") == "Group",
        review_state=state,
    )


def _filled(form: Any, widget: Any) -> Iterator[Field]:
    """Yields the widget's field, if that shows a value."""
    kind = c.FPDFAnnot_GetFormFieldType(form, widget)
    if kind < 0 or kind in _NO_VALUES or (kind in _BUTTONS and _entry(widget, b"AS") in {"", "Off"}):
        return
    flags = c.FPDFAnnot_GetFormFieldFlags(form, widget)
    if kind == c.FPDF_FORMFIELD_TEXTFIELD and flags & c.FPDF_FORMFLAG_TEXT_PASSWORD:
        return
    chosen = ", ".join(_chosen(form, widget)) if kind in _CHOICES else ""
    if value := tidy(chosen or wide_string(c.FPDFAnnot_GetFormFieldValue, form, widget)):
        name = wide_string(c.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        name = name or wide_string(c.FPDFAnnot_GetFormFieldName, form, widget)
        yield Field(" ".join(tidy(name).split()), value, _box(widget), _is_unseen(widget))


def _chosen(form: Any, widget: Any) -> Iterator[str]:
    """Yields the chosen options of a list as they are shown. The field's value is only their code."""
    for index in range(c.FPDFAnnot_GetOptionCount(form, widget)):
        if c.FPDFAnnot_IsOptionSelected(form, widget, index):
            yield wide_string(c.FPDFAnnot_GetOptionLabel, form, widget, index)


def _address(pdf: Pdf, annotation: Any) -> str:
    """Returns where a link leads; nothing if that is in the file itself."""
    action = c.FPDFLink_GetAction(c.FPDFAnnot_GetLink(annotation))
    if not action or c.FPDFAction_GetType(action) != c.PDFACTION_URI:
        return ""
    address = ctypes.create_string_buffer(_MAX_ADDRESS)
    c.FPDFAction_GetURIPath(pdf.handle, action, address, _MAX_ADDRESS)
    return " ".join(tidy(address.value.decode(errors="replace")).split())


def _iso_date(written: str) -> str:
    """Returns a PDF's date in ISO 8601, in UTC if it has a zone; nothing if it is no date."""
    if not (found := _DATE.match(written)):
        return ""
    year, month, day, hour, minute, second, zone, hours, minutes = found.groups("")
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    try:
        time = datetime.fromisoformat(
            f"{year}-{month or '01'}-{day or '01'}T{hour or '00'}:{minute or '00'}:{second or '00'}"
        )
        return (time + offset if zone == "-" else time - offset).isoformat() + "Z" * bool(zone)
    except (ValueError, OverflowError):
        return ""


def _is_unseen(annotation: Any) -> bool:
    return bool(c.FPDFAnnot_GetFlags(annotation) & _UNSEEN)


def _box(annotation: Any) -> Box:
    rect = c.FS_RECTF()
    c.FPDFAnnot_GetRect(annotation, rect)
    return Box.around([(rect.left, rect.bottom), (rect.right, rect.top)])


def _entry(annotation: Any, key: bytes) -> str:
    return wide_string(c.FPDFAnnot_GetStringValue, annotation, key)


def _quads(annotation: Any) -> Iterator[list[Point]]:
    quad = c.FS_QUADPOINTSF()
    for index in range(c.FPDFAnnot_CountAttachmentPoints(annotation)):
        c.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        yield [(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)]


def tidy(text: str) -> str:
    """Returns a string of the file with one kind of line end, and no other control character."""
    return _UNPRINTABLE.sub(" ", _LINE_END.sub("\n", text)).strip()
