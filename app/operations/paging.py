"""Cuts lists and text into pages that a model's context can take."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import msgspec

# A result is under 20,000 tokens, and text full of numbers and markup has one for every 1.6 bytes or so.
MAX_RESULT_BYTES = 30_000
PAGE_BYTES = MAX_RESULT_BYTES - 6_000  # the rest is for links and warnings


def encoded_size(value: object) -> int:
    """Returns the number of bytes that the value takes as JSON."""
    return len(msgspec.json.encode(value))


def page_end(items: Sequence[object], start: int, room: int = PAGE_BYTES) -> int:
    """Returns where the page that begins at `start` ends. It has at least one item."""
    for end in range(start, len(items)):
        room -= encoded_size(items[end]) + 1
        if room < 0:
            return max(end, start + 1)
    return len(items)


def lists_page(lists: Sequence[list[Any]], start: int) -> tuple[list[list[Any]], int | None]:
    """Returns each list's share of a page that runs through them in turn, and the start of the next."""
    edges = [0, *accumulate(map(len, lists))]
    end = page_end([item for items in lists for item in items], start)
    shares = [
        items[max(start - first, 0) : max(min(end, stop) - first, 0)]
        for items, (first, stop) in zip(lists, pairwise(edges), strict=True)
    ]
    return shares, end if end < edges[-1] else None


def text_page(data: bytes) -> bytes:
    """Returns the start of `data` that fills a page, cut after a paragraph or line where there is one."""
    end = len(data)
    while (escaped := encoded_size(data[:end].decode(errors="ignore"))) > PAGE_BYTES:
        end = end * PAGE_BYTES // escaped - 4
    if end == len(data):
        return data
    for mark in (b"\n\n", b"\n", b" "):
        if (cut := data.rfind(mark, end // 2, end)) >= 0:
            return data[: cut + len(mark)]
    return data[:end].decode(errors="ignore").encode()
