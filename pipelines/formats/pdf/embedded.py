"""The files that are embedded in a PDF."""

from contextlib import suppress
from io import BytesIO
from itertools import islice

from pypdf import PdfReader, apply_configuration

_MOST_FILES = 50
_MOST_BYTES = 32 * 1024**2  # of all files together, unpacked


def attachments(data: bytes) -> dict[str, bytes]:
    """By file name. One that is damaged, or for which the bounds leave no room, is left out."""
    found: dict[str, bytes] = {}
    room = _MOST_BYTES
    # A damaged file makes pypdf raise errors of any kind, and the pages may be readable all the same.
    with suppress(Exception), apply_configuration(zlib_maximum_output_length=_MOST_BYTES):
        for file in islice(PdfReader(BytesIO(data[data.find(b"%PDF-") :])).attachment_list, _MOST_FILES):
            with suppress(Exception):
                if (room := room - len(file.content)) < 0:
                    break
                found.setdefault(str(file.alternative_name or file.name), file.content)
    return found
