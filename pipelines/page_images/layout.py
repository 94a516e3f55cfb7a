"""Lays an Office file out as a PDF, with LibreOffice, and finds its places on the pages."""

from pathlib import Path

import pypdfium2
from lxml import etree

from apostil.pipelines import libreoffice, limits
from apostil.pipelines.formats import old_formats, opc, sniff
from apostil.pipelines.formats.package import Package
from apostil.pipelines.page_images import sheet_pages, text_pages
from apostil.pipelines.page_images.page_map import PageMap
from apostil.pipelines.views.stored import StoredDocument

_FOR_ALL: dict[str, bool | int] = {
    "ExportFormFields": False,  # so that they are drawn into the page
    "UseTaggedPDF": False,
    "ReduceImageResolution": True,
    "MaxImageResolution": 150,
}
_OPTIONS: dict[libreoffice.Component, dict[str, bool | int]] = {
    "writer": {"ExportNotesInMargin": True, "ExportNotes": False, "ExportBookmarks": False},
    "calc": {"ExportNotes": True, "ExportBookmarks": True},
    "impress": {"ExportNotes": True, "ExportHiddenSlides": True},
}


def lay_out(file: Path, stored: Path, target: Path) -> PageMap:
    """Writes the file's PDF to `target`, and returns where the `stored` document's places are in it."""
    document, data = StoredDocument.from_bytes(stored.read_bytes()), file.read_bytes()
    if sniff.container(data, images=False) == "old":
        data = old_formats.convert(data, target.parent).data
    reader = libreoffice.FILTERS[document.format]
    kind = reader.component
    if kind == "calc":
        data = sheet_pages.set_up(data, document.format)
    elif kind == "writer":
        data = _showing_changes(data)
    writer, options = libreoffice.pdf_writer(kind), _FOR_ALL | _OPTIONS[kind]
    target.write_bytes(libreoffice.convert(data, reader, writer, options, target.parent))
    with pypdfium2.PdfDocument(target) as pdf:
        limits.check_pages(count := len(pdf))
        if kind == "writer":
            return PageMap(count, blocks=text_pages.of_blocks(document.blocks[:], _texts(pdf)))
        if kind == "calc":
            return PageMap(count, sheets=sheet_pages.shown(pdf))
    return PageMap(count, slides=_slide_pages([part.hidden for part in document.parts], count))


def _showing_changes(data: bytes) -> bytes:
    """Returns a Word or ODT file without the setting by which it may hide its tracked changes."""
    package = Package(data).working_copy()
    if "content.xml" in package:
        if "settings.xml" in package:
            package.put("settings.xml", package.read("settings.xml").replace(b"ShowRedlineChanges", b"None"))
    else:
        for part in opc.related(package, opc.main_part(package) or "", "settings"):
            etree.strip_elements(package.edit(part), "{*}revisionView")
    return package.save()


def _texts(pdf: pypdfium2.PdfDocument) -> list[str]:
    texts = []
    for page in pdf:
        texts.append(page.get_textpage().get_text_range())
        page.close()
    return texts


def _slide_pages(hidden: list[bool], count: int) -> list[int]:
    """Returns the page of each slide. A copy with fewer slides than its document has lost the hidden ones."""
    pages = iter(range(1, count + 1))
    return [0 if left_out and count < len(hidden) else next(pages, 0) for left_out in hidden]
