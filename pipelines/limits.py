"""How large a document may be, and what the work on it may use."""

import os
from collections.abc import Callable
from contextvars import ContextVar

from apostil.pipelines.errors import TooLarge

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
FILE_BYTES = 100 * 1024**2
UNPACKED_BYTES = 1024**3
PACKAGE_PARTS = 60_000
PAGES = 5_000
TEXT_CHARACTERS = 50_000_000
ANNOTATIONS = 5_000
EDITS = 5_000
PLACES = 50_000  # of all the findings that are on every occurrence of their quote
SUPPORTING_DOCUMENTS = 20
BATCH_DOCUMENTS = 500  # at most 999, since a document's number is the end of its job's id
# What one pass over a document may use: so much for any, and more for each MB of input, each scanned page
# and each run of LibreOffice.
_SECONDS, _SECONDS_PER_MB, SECONDS_PER_SCAN, SECONDS_PER_CONVERSION = 10, 120, 60, 60
_MEMORY_BYTES, _MEMORY_PER_BYTE, MAX_MEMORY_BYTES = 1024**3, 3 * 1024, 4 * 1024**3

# OCR and LibreOffice call this with the seconds that they may add, for whoever enforces `check_use`.
on_slow_work: ContextVar[Callable[[int], None]] = ContextVar("on_slow_work", default=lambda seconds: None)


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise TooLarge(f"The file is larger than {FILE_BYTES >> 20} MB. Split it or shrink its pictures.")


def check_pages(count: int, unit: str = "pages") -> None:
    if count > PAGES:
        raise TooLarge(f"The document has {count:,} {unit}; the limit is {PAGES:,}. Split it.")


def check_text(characters: int) -> None:
    """Refuses a document that yields this much text. A small file can, by showing one text in many places."""
    if characters > TEXT_CHARACTERS:
        raise TooLarge(
            f"The document's text is longer than the limit of {TEXT_CHARACTERS:,} characters. Split it."
        )


def check_use(seconds: float, memory: int, size: int, extra_seconds: int) -> None:
    """Refuses a document that takes more processor time or memory than an input of `size` bytes should."""
    max_seconds = _SECONDS + size / 1024**2 * _SECONDS_PER_MB + extra_seconds
    max_memory = min(
        MAX_MEMORY_BYTES if extra_seconds else _MEMORY_BYTES + size * _MEMORY_PER_BYTE, MAX_MEMORY_BYTES
    )
    if seconds > max_seconds:
        limit = f"{max_seconds:,.0f} seconds of processor time"
    elif memory > max_memory:
        limit = f"{max_memory / 1024**3:.1f} GB of memory"
    else:
        return
    raise TooLarge(
        f"The document needs more than {limit}, the limit for a file of its size. "
        "Split it, or save it anew from the program that made it."
    )
