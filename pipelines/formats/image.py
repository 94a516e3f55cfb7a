"""Pictures (PNG, JPEG, TIFF, WebP), which are read by OCR and hold no comments."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from numbers import Real
from typing import Any

from msgspec.structs import replace
from PIL import Image, ImageOps

from apostil.pipelines import ocr
from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import Change, Copy, Outcome
from apostil.pipelines.errors import TooLarge, Unreadable, damaged
from apostil.pipelines.formats.pdf.reading import scans
from apostil.pipelines.formats.pdf.reading.assembly import assemble
from apostil.pipelines.formats.pdf.reading.page import read_page
from apostil.pipelines.formats.pdf.reading.transcript import Transcript
from apostil.pipelines.formats.protocol import Capabilities, File, WriteOptions
from apostil.pipelines.limits import check_pages

CAPABILITIES = Capabilities(tracked=frozenset(), direct=frozenset())
MAX_PIXELS = 120_000_000  # of one page; the largest photographs that phones take by default are smaller
_MODEL_PIXELS = 1_200_000  # vision models shrink what is larger
_MODEL_SIDE = 2_000
_TOO_LARGE = f"The picture has more than {MAX_PIXELS // 10**6} million pixels. Shrink it and submit that."


def read(file: File) -> Document[bytes]:
    """Returns the text of each of the picture's pages."""
    count = sum(1 for _ in _frames(file.data))
    ocr.prepare(count)
    pages, notices = [], []
    for number, frame in enumerate(_frames(file.data), 1):
        transcript = Transcript(_as_seen(frame, ocr.MAX_PIXELS))
        if not transcript.lines:
            notices.append(f"OCR found no text on page {number}.")
        pages.append(read_page(transcript, transcript.lines))
        file.progress(number / count)
    if len(notices) == count:
        raise Unreadable(ocr.NOTHING_FOUND)
    return replace(assemble(pages, {}).document("image", file.data), warnings=tuple(notices))


def write(document: Document[bytes], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns the picture as it is."""
    return Copy(document.source, [Outcome("refused", "A picture cannot hold comments.")] * len(changes))


def pictures(document: Document[Any], count: int) -> list[bytes]:
    """Returns JPEGs for a vision model: the first pages of an image, or the first scanned pages of a PDF."""
    if document.format == "image":
        pages = (_as_seen(frame, _MODEL_PIXELS) for frame in _frames(document.source))
    elif document.format == "pdf":
        pdf = document.source.pdf
        pages = (scans.picture(pdf.readable_page(n), _MODEL_PIXELS) for n in document.source.scanned)
    else:
        return []
    return [_jpeg(page) for page in islice(pages, count)]


def page_picture(data: bytes, index: int, pixels: int) -> Image.Image:
    """Returns one page of a picture file as a viewer shows it, in at most this many pixels."""
    return _as_seen(next(islice(_frames(data), index, None)), pixels)


def _frames(data: bytes) -> Iterator[Image.Image]:
    """Yields each page, not yet decoded. Only a TIFF has several: other frames are previews or animation."""
    with _decoding():
        image = Image.open(BytesIO(data), formats=("PNG", "JPEG", "TIFF", "WEBP"))
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    check_pages(count)
    for number in range(count):
        with _decoding():
            image.seek(number)
        if image.width * image.height > MAX_PIXELS:
            raise TooLarge(_TOO_LARGE)
        if min(image.size) < 1:
            raise damaged("one of its pages has no size")
        yield image


@contextmanager
def _decoding() -> Iterator[None]:
    """Turns any error into a refusal. It is for calls of Pillow alone, which reports damage in many ways."""
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except Image.DecompressionBombError:
            raise TooLarge(_TOO_LARGE) from None
        except MemoryError:
            raise
        except Exception as error:
            raise damaged("the picture cannot be decoded") from error


def _as_seen(frame: Image.Image, pixels: int) -> Image.Image:
    """Returns the page in RGB on white, turned as its EXIF data say, and of at most this many pixels."""
    stretch = 2 if frame.format == "TIFF" and _has_tall_pixels(frame) else 1
    scale = min((pixels / (frame.width * frame.height * stretch)) ** 0.5, 1)
    wanted = int(frame.width * scale) or 1, int(frame.height * scale) or 1
    with _decoding():
        frame.draft("RGB", wanted)
        image = ImageOps.exif_transpose(frame)
        if image.mode.startswith("I;16"):
            image = image.convert("I").point(lambda value: value / 257)
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    scale = min((pixels / (image.width * image.height * stretch)) ** 0.5, 1)
    image = image.resize((int(image.width * scale) or 1, int(image.height * scale * stretch) or 1))
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return image


def _has_tall_pixels(frame: Image.Image) -> bool:
    """Returns whether the pixels are twice as tall as wide, as a fax's are."""
    across, down = frame.info.get("dpi", (1, 1))
    return (
        isinstance(across, Real)
        and isinstance(down, Real)
        and 1.9 * float(down) < float(across) < 2.2 * float(down)
    )


def _jpeg(image: Image.Image) -> bytes:
    image.thumbnail((_MODEL_SIDE, _MODEL_SIDE))
    out = BytesIO()
    image.save(out, "JPEG", quality=85)
    return out.getvalue()
