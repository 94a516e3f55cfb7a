"""Pictures of a document's pages.

An Office file is first laid out as a PDF, with a map from its places to the pages. A page of that, or of a
file that is a PDF or a picture, is then drawn. Both are calls for a parser, which alone loads the libraries.
"""

from pathlib import Path

import msgspec

from apostil.pipelines.document import Progress

NEEDS_NO_LAYOUT = ("pdf", "image")  # formats


def write_layout(progress: Progress, file: Path, stored: Path, folder: Path) -> tuple[Path, Path]:
    """Writes an Office file's `PageMap`, as MessagePack, and its PDF. Returns their paths.

    `stored` has the blocks of the document, of which the file may be a changed copy.
    """
    from apostil.pipelines.page_images.layout import lay_out

    page_map, pdf = folder / "map.msgpack", folder / "pages.pdf"
    page_map.write_bytes(msgspec.msgpack.encode(lay_out(file, stored, pdf)))
    return page_map, pdf


def write_page(progress: Progress, file: Path, page: int, kind: str, folder: Path) -> Path:
    """Writes the picture of a page, and returns its path. The arguments are those of `drawing.draw`."""
    from apostil.pipelines.page_images.drawing import draw

    data, extension = draw(file, page, kind)
    (path := folder / f"page-{page}.{extension}").write_bytes(data)
    return path
