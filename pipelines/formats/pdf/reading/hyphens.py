"""Tells a hyphen that belongs to its word, as in "Cooling-Off", from one that a line's end caused."""

import re
from collections.abc import Sequence
from itertools import chain

from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph

_WORD = re.compile(r"[\w-]*")
_FOLDED = bytes.maketrans(b"\n.,;:!?()[]\"'/", b" " * 14).lower()
_MAX_WORD = 30  # characters
_FEW = 20  # hyphens, for which searching the text is quicker than listing its words
_PREFIXES = frozenset({"self", "half", "well", "cross", "quasi", "third", "non"})


def settle_hyphens(paragraphs: Sequence[Paragraph]) -> None:
    """Makes a soft hyphen a real one where its neighbours, or the rest of the document, say that it is."""
    places = [
        (paragraph, found.start())
        for paragraph in paragraphs
        if SOFT_HYPHEN in paragraph.text
        for found in re.finditer(SOFT_HYPHEN, paragraph.text)
    ]
    if not places:
        return
    halves = [_halves(paragraph.text, at) for paragraph, at in places]
    words = _Words(paragraphs, halves)
    broken = [words.has(before + after) for before, after in halves]
    hyphenates = sum(broken) > len(broken) / 4
    for (paragraph, at), (before, after), is_word in zip(places, halves, broken, strict=True):
        is_dash = before.startswith("-") and not after  # as in "-iii-"
        if is_dash or (before and after and not is_word and _is_compound(before, after, words, hyphenates)):
            paragraph.text = f"{paragraph.text[:at]}-{paragraph.text[at + 1 :]}"


def _halves(text: str, at: int) -> tuple[str, str]:
    before = _WORD.match(text[max(at - _MAX_WORD, 0) : at][::-1])
    after = _WORD.match(text, at + 1, at + _MAX_WORD)
    return before[0][::-1] if before else "", after[0] if after else ""


def _is_compound(before: str, after: str, words: "_Words", hyphenates: bool) -> bool:
    """`hyphenates` says that the document does break other words at line ends."""
    if before[-1].isdigit() or after[0].isdigit() or (before[-1].islower() and after[0].isupper()):
        return True
    if words.has(f"{before}-{after}"):
        return True
    if hyphenates:
        return False
    if "-" in before or "-" in after or before.lower() in _PREFIXES:
        return True
    return min(len(before), len(after)) > 3 and words.has(before) and words.has(after)


class _Words:
    """Says which of the words that some halves make are in a document, whatever their case."""

    def __init__(self, paragraphs: Sequence[Paragraph], halves: Sequence[tuple[str, str]]) -> None:
        texts = (paragraph.text.encode().translate(_FOLDED) for paragraph in paragraphs)
        self._found: set[bytes] | bytes
        if len(halves) > _FEW:
            wanted = {word.encode().lower() for a, b in halves for word in (a, b, a + b, f"{a}-{b}")}
            self._found = {
                b" %b " % word for word in wanted.intersection(chain.from_iterable(map(bytes.split, texts)))
            }
        else:
            self._found = b" %b " % b" ".join(texts)

    def has(self, word: str) -> bool:
        return b" %b " % word.encode().lower() in self._found
