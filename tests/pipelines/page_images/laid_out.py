"""Lays a document out in this process."""

import io
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from PIL import Image

from apostil.pipelines import Document, read
from apostil.pipelines.page_images import drawing, layout
from apostil.pipelines.page_images.page_map import PageMap
from apostil.pipelines.views import stored
from tests.support.needs import program


class LaidOut(NamedTuple):
    document: Document
    map: PageMap
    pdf: Path
    texts: list[str]

    def picture(self, page):
        return Image.open(io.BytesIO(drawing.draw(self.pdf, page, self.document.format).data))

    def page_of(self, words):
        return next(p for b, p in zip(self.document.blocks, self.map.blocks, strict=True) if words in b.text)


def laid_out(data, folder, copy=None):
    """The pages of a document, or of its changed `copy`."""
    program("soffice")
    document, pdf = read(data), folder / "pages.pdf"
    (folder / "blocks").write_bytes(stored.encode(document))
    (folder / "file").write_bytes(copy or data)
    found = layout.lay_out(folder / "file", folder / "blocks", pdf)
    texts = [" ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(pdf)]
    return LaidOut(document, found, pdf, texts)
