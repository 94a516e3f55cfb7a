"""Cuts Markdown into sections, and long sections into passages that an embedding model takes whole."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MAX_PASSAGE = 1_800  # characters
_MAX_HEADING = 160
_MARK = re.compile(
    r"^(?:[ \t]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?P<info>.*)"
    r"| {0,3}(?P<hashes>#{1,6})[ \t]+(?P<heading>\S.*)"
    r"|<!-- (?P<page>page \d+) -->"
    r"|(?<![^\n]\n)(?P<underlined>\w.*)\n(?P<rule>={3,}|-{3,})[ \t]*)$",
    re.MULTILINE,
)
_DECORATION = re.compile(r" #+$| ?\{#[\w-]+\}$|\*\*|`|(?<=\])\([^()]*\)|\[(?=[^\[\]]*\]\()|\](?=\()")


class Section(NamedTuple):
    """The text from one heading to the next."""

    level: int  # 0 for the text before any heading
    trail: tuple[str, ...]  # its heading, after those above it
    start: int
    end: int


def sections(content: str, start: int) -> list[Section]:
    """Returns the sections of the Markdown from `start` on."""
    found: list[Section] = []
    above: dict[int, str] = {}
    level = 0
    for match, depth, heading in _headings(content, start):
        found.append(Section(level, tuple(above.values()), start, match.start()))
        # A contract's whole clause may be a heading. Then it is text too, and its start names the section.
        is_text = len(match[0].partition("\n")[0]) > _MAX_HEADING
        if len(heading) > _MAX_HEADING:
            heading = f"{heading[:_MAX_HEADING].rsplit(' ', 1)[0]}…"
        above = {outer: text for outer, text in above.items() if outer < depth} | {depth: heading}
        level, start = depth, match.start() if is_text else match.end()
    return [*found, Section(level, tuple(above.values()), start, len(content))]


def passage_bounds(content: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yields passages of about equal length that end with a paragraph, line or sentence if they can."""
    while (left := end - start) > _MAX_PASSAGE:
        share = left // -(-left // _MAX_PASSAGE)
        low, high = start + share * 2 // 3, start + min(share * 4 // 3, _MAX_PASSAGE)
        cuts = (content.rfind(match, low, high) for match in ("\n\n", "\n", ". ", "。", " "))
        cut = next((cut + 1 for cut in cuts if cut >= 0), high)
        yield start, cut
        start = cut
    yield start, end


def _headings(content: str, start: int) -> Iterator[tuple[re.Match[str], int, str]]:
    fence = ""
    for match in _MARK.finditer(content, start):
        if match["fence"]:
            closes = match["fence"].startswith(fence) and not match["info"].strip()
            fence = match["fence"] if not fence else "" if closes else fence
        elif not fence:
            depth = len(match["hashes"] or "") or (7 if match["page"] else 1 if "=" in match["rule"] else 2)
            text = (match["heading"] or match["page"] or match["underlined"])[: 4 * _MAX_HEADING]
            yield match, depth, _DECORATION.sub("", text.strip())
