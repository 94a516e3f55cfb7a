"""Marks and links as they are typed: `~~struck~~`, `<sup>up</sup>`, `<sub>down</sub>`, `[words](address)`."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from urllib.parse import quote

from apostil.pipelines.document.model import Link, Mark, MarkKind, merged_marks

TAG = re.compile("~~|</?su[bp]>")
_TAGS: dict[MarkKind, tuple[str, str]] = {
    "struck": ("~~", "~~"),
    "raised": ("<sup>", "</sup>"),
    "lowered": ("<sub>", "</sub>"),
}
_KINDS = {tag: kind for kind, tags in _TAGS.items() for tag in tags}
LINK_END = re.compile(r"\]\(([^\s()]+)\)")
_ENDS_AN_ADDRESS = re.compile(r"[\s()|]")
_ZERO_WIDTH = "\u200b"


def tagged(text: str, marks: Sequence[Mark]) -> str:
    """Returns the text with its marks written as tags. White space at a mark's edge stays outside."""
    written: list[str] = []
    opened: list[MarkKind] = []
    for start, end, kinds in stretches(len(text), [_trimmed(text, mark) for mark in marks]):
        wanted = [kind for kind in _TAGS if kind in kinds]
        while opened != wanted[: len(opened)]:
            written.append(_TAGS[opened.pop()][1])
        written += [*(_TAGS[kind][0] for kind in wanted[len(opened) :]), text[start:end]]
        opened = wanted
    return "".join([*written, *(_TAGS[kind][1] for kind in reversed(opened))])


def linked(text: str, marks: Sequence[Mark], links: Sequence[Link]) -> str:
    """Returns `tagged` text with its links. One whose words are its address needs no markup."""
    written, done = [], 0
    for link in links:
        words = text[link.start : link.end]
        start = link.end - len(words.lstrip())
        end = start + len(words := words.strip())
        if words and start >= done and link.target.rstrip("/").removeprefix("mailto:") != words.rstrip("/"):
            before, own = (tagged(text[a:b], within(marks, a, b)) for a, b in ((done, start), (start, end)))
            written.append(f"{before}[{own}]({address(link)})")
            done = end
    return "".join([*written, tagged(text[done:], within(marks, done, len(text)))])


def address(link: Link) -> str:
    """Returns a link's address as it is typed."""
    return _ENDS_AN_ADDRESS.sub(lambda found: quote(found[0]), link.target)


def unlinked(text: str, addresses: Collection[str], *, cut_off: bool = False) -> str:
    """Returns the text without the markup of links to these addresses.

    With `cut_off`, a last "[" that is never closed counts as the start of one too.
    """
    opened: list[int] = []
    dropped: list[tuple[int, int]] = []
    for bracket in re.finditer(r"[\[\]]", text):
        if bracket[0] == "[":
            opened.append(bracket.start())
            continue
        start = opened.pop() if opened else None
        if (end := LINK_END.match(text, bracket.start())) and end[1] in addresses:
            dropped += [end.span()] if start is None else [(start, start + 1), end.span()]
    dropped += [(start, start + 1) for start in opened[-1:] if cut_off]
    edges = [0, *(edge for span in sorted(dropped) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def untagged(text: str) -> tuple[str, tuple[Mark, ...]]:
    """Returns the text without tags, and their marks. A tag with no partner marks nothing."""
    marks = []
    opened: dict[MarkKind, int] = {}
    dropped = 0
    for tag in TAG.finditer(text):
        kind, offset = _KINDS[tag[0]], tag.start() - dropped
        dropped += len(tag[0])
        if kind in opened and tag[0] == _TAGS[kind][1]:
            marks.append(Mark(kind, opened.pop(kind), offset))
        elif tag[0] == _TAGS[kind][0]:
            opened[kind] = offset
    return TAG.sub("", text), merged_marks(marks)


def stretches(length: int, marks: Sequence[Mark]) -> list[tuple[int, int, frozenset[MarkKind]]]:
    """Cuts a text of this length where its marks change: (start, end, the kinds that hold there)."""
    changes: dict[int, list[MarkKind]] = {0: [], length: []}
    for mark in marks:
        for edge in (mark.start, mark.end):
            changes.setdefault(edge, []).append(mark.kind)
    found, kinds = [], frozenset[MarkKind]()
    for start, end in pairwise(sorted(changes)):
        for kind in changes[start]:
            kinds ^= {kind}
        found.append((start, end, kinds))
    return found


def within(marks: Iterable[Mark], start: int, end: int, shift: int = 0) -> list[Mark]:
    """Returns the marks of `text[start:end]`, counted as if that stretch began at `shift`."""
    return [
        Mark(mark.kind, max(mark.start, start) - start + shift, min(mark.end, end) - start + shift)
        for mark in marks
        if mark.start < end and start < mark.end
    ]


def without_struck(text: str, marks: Iterable[Mark]) -> str:
    """Returns the text with a character of no width for each struck one, so that offsets still hold."""
    characters = list(text)
    for mark in marks:
        if mark.kind == "struck":
            characters[mark.start : mark.end] = _ZERO_WIDTH * (mark.end - mark.start)
    return "".join(characters)


def _trimmed(text: str, mark: Mark) -> Mark:
    words = text[mark.start : mark.end]
    start = mark.end - len(words.lstrip())
    return Mark(mark.kind, start, start + len(words.strip()))
