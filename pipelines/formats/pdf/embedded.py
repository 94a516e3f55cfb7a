"""The files that are embedded in a PDF."""

from contextlib import suppress
from io import BytesIO
from itertools import islice

from pypdf import PdfReader, apply_configuration
from pypdf.generic import EmbeddedFile

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats.pdf.objects import from_pypdf

_MAX_FILES = 50
_MAX_BYTES = 32 * 1024**2  # of all files together, unpacked


def attachments(data: bytes) -> dict[str, bytes]:
    """Returns the embedded files by name, but for damaged ones and those past the limits."""
    found: dict[str, bytes] = {}
    room = _MAX_BYTES
    with suppress(Unreadable), apply_configuration(zlib_maximum_output_length=_MAX_BYTES):
        for file in from_pypdf(_listed, data):
            with suppress(Unreadable):
                name, content = from_pypdf(_unpacked, file)
                if (room := room - len(content)) < 0:
                    break
                found.setdefault(name, content)
    return found


def _listed(data: bytes) -> list[EmbeddedFile]:
    return list(islice(PdfReader(BytesIO(data[data.find(b"%PDF-") :])).attachment_list, _MAX_FILES))


def _unpacked(file: EmbeddedFile) -> tuple[str, bytes]:
    return str(file.alternative_name or file.name), file.content
