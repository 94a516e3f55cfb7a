"""Lays an Office file out as a PDF, with LibreOffice, and finds its places on the pages."""

from pathlib import Path

import msgspec
import pypdfium2

from apostil.pipelines import libreoffice, limits
from apostil.pipelines.document import Progress
from apostil.pipelines.formats import old_formats, sniff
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


def lay_out(progress: Progress, file: Path, stored: Path, target: Path) -> bytes:
    """Writes the file's PDF to `target`, and returns its `PageMap` as MessagePack.

    `stored` has the blocks of the document, of which the file may be a changed copy.
    """
    document, data = StoredDocument.from_bytes(stored.read_bytes()), file.read_bytes()
    if sniff.container(data, images=False) == "old":
        data = old_formats.convert(data, target.parent).data
    reader = libreoffice.FILTERS[document.format]
    kind = reader.component
    if kind == "calc":
        data = sheet_pages.set_up(data, document.format)
    writer, options = libreoffice.pdf_writer(kind), _FOR_ALL | _OPTIONS[kind]
    target.write_bytes(libreoffice.convert(data, reader, writer, options, target.parent))
    with pypdfium2.PdfDocument(target) as pdf:
        limits.check_pages(count := len(pdf))
        if kind == "writer":
            found = PageMap(count, blocks=text_pages.of_blocks(document.blocks[:], _texts(pdf)))
        elif kind == "calc":
            found = PageMap(count, sheets=sheet_pages.shown(pdf))
        else:
            found = PageMap(count, slides=_slide_pages([part.hidden for part in document.parts], count))
    return msgspec.msgpack.encode(found)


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
