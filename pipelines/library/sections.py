"""Cuts Markdown into sections, and long sections into passages that an embedding model takes whole."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PASSAGE = 1_800  # characters
_LONGEST_HEADING = 160
_MARK = re.compile(
    r"^(?:[ \t]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?P<info>.*)"
    r"| {0,3}(?P<hashes>#{1,6})[ \t]+(?P<heading>\S.*)"
    r"|<!-- (?P<page>page \d+) -->"
    r"|(?<![^\n]\n)(?P<underlined>\w.*)\n(?P<rule>={3,}|-{3,})[ \t]*)$",
    re.MULTILINE,
)
_DECORATION = re.compile(r" #+$| ?\{#[\w-]+\}$|\*\*|`|(?<=\])\([^()]*\)|\[(?=[^\[\]]*\]\()|\](?=\()")


class Section(NamedTuple):
    level: int  # 0 for the text before any heading
    trail: tuple[str, ...]  # its heading, after those above it
    start: int
    end: int


def sections(content: str, start: int) -> list[Section]:
    found: list[Section] = []
    above: dict[int, str] = {}
    level = 0
    for mark, depth, heading in _headings(content, start):
        found.append(Section(level, tuple(above.values()), start, mark.start()))
        # A contract's whole clause may be a heading. Then it is text too, and its start names the section.
        is_text = len(mark[0].partition("\n")[0]) > _LONGEST_HEADING
        if len(heading) > _LONGEST_HEADING:
            heading = f"{heading[:_LONGEST_HEADING].rsplit(' ', 1)[0]}…"
        above = {outer: text for outer, text in above.items() if outer < depth} | {depth: heading}
        level, start = depth, mark.start() if is_text else mark.end()
    return [*found, Section(level, tuple(above.values()), start, len(content))]


def pieces(content: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Of about equal length, each ending with a paragraph, line or sentence where it can."""
    while (left := end - start) > _PASSAGE:
        share = left // -(-left // _PASSAGE)
        low, high = start + share * 2 // 3, start + min(share * 4 // 3, _PASSAGE)
        cuts = (content.rfind(mark, low, high) for mark in ("\n\n", "\n", ". ", "。", " "))
        cut = next((cut + 1 for cut in cuts if cut >= 0), high)
        yield start, cut
        start = cut
    yield start, end


def _headings(content: str, start: int) -> Iterator[tuple[re.Match[str], int, str]]:
    fence = ""
    for mark in _MARK.finditer(content, start):
        if mark["fence"]:
            closes = mark["fence"].startswith(fence) and not mark["info"].strip()
            fence = mark["fence"] if not fence else "" if closes else fence
        elif not fence:
            depth = len(mark["hashes"] or "") or (7 if mark["page"] else 1 if "=" in mark["rule"] else 2)
            text = (mark["heading"] or mark["page"] or mark["underlined"])[: 4 * _LONGEST_HEADING]
            yield mark, depth, _DECORATION.sub("", text.strip())
