"""New text as it is typed, with `**bold**`, `*italic*` and the tags of `marks`, as formatted runs."""

import re
from itertools import groupby

from apostil.pipelines.document import marks
from apostil.pipelines.document.changes import Run, Runs
from apostil.pipelines.document.words import UNSPACED

_ASTERISKS = re.compile(r"\\\*|\*+")
_IN_WORD = re.compile(f"[^\\W{UNSPACED}]")
_OPENING, _CLOSING = "([{“‘«$€£", ")]}”’»,.;:%"
_ITALIC, _BOLD = 1, 2  # asterisks


def runs(line: str) -> Runs:
    """Returns the runs of one paragraph. An asterisk stays one where it is escaped or has no partner."""
    text, marked = marks.untagged(line)
    dropped, emphasised = _delimiters(text)
    kinds = [kinds for start, end, kinds in marks.stretches(len(text), marked) for _ in range(start, end)]
    characters, depth = [], {_ITALIC: 0, _BOLD: 0}
    for at, character in enumerate(text):
        for width, step in emphasised.get(at, ()):
            depth[width] += step
        if at not in dropped:
            characters.append((character, (depth[_BOLD] > 0, depth[_ITALIC] > 0, kinds[at])))
    return tuple(
        Run("".join(character for character, _ in same), *formatting)
        for formatting, same in groupby(characters, lambda character: character[1])
    )


def _delimiters(text: str) -> tuple[set[int], dict[int, list[tuple[int, int]]]]:
    """Returns the offsets of what is only markup, and where bold or italic begins (1) and ends (-1)."""
    dropped: set[int] = set()
    emphasised: dict[int, list[tuple[int, int]]] = {}
    unclosed: list[list[int]] = []  # the start and end of each opening's asterisks that are left
    for found in _ASTERISKS.finditer(text):
        start, end = found.span()
        if found[0][0] == "\\":
            dropped.add(start)
            continue
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        if end - start > _ITALIC + _BOLD or (before == after and before in "\"'"):
            continue
        can_close = not (before.isspace() or before in _OPENING or (before.isdigit() and after.isdigit()))
        while can_close and unclosed and start < end:
            opening = unclosed[-1]
            width = min(opening[1] - opening[0], end - start, _BOLD)
            dropped.update(range(opening[1] - width, opening[1]), range(start, start + width))
            opening[1] -= width
            emphasised.setdefault(opening[1], []).append((width, 1))
            emphasised.setdefault(start, []).append((width, -1))
            start += width
            if opening[0] == opening[1]:
                unclosed.pop()
        if start == found.start() and not (after.isspace() or after in _CLOSING or _IN_WORD.match(before)):
            unclosed.append([start, end])
    return dropped, emphasised
