"""How large a document may be, and how many cores may work on it."""

import os

from apostil.pipelines.errors import TooLarge

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
FILE_BYTES = 100 * 1024**2
UNPACKED_BYTES = 1024**3
PACKAGE_PARTS = 60_000
PAGES = 5_000
TEXT_CHARACTERS = 50_000_000
ANNOTATIONS = 5_000
PLACES = 50_000  # of all the findings that are on every occurrence of their quote
SUPPORTING_DOCUMENTS = 20


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise TooLarge(f"The file is larger than {FILE_BYTES >> 20} MB. Split it or shrink its pictures.")


def check_text(characters: int) -> None:
    """Refuses a document that yields this much text. A small file can, by showing one text in many places."""
    if characters > TEXT_CHARACTERS:
        raise TooLarge(
            f"The document's text is longer than the limit of {TEXT_CHARACTERS:,} characters. Split it."
        )
