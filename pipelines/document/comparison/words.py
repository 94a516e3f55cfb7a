"""Compares two texts as a careful person would mark them: by whole words, and in few pieces.

A character from `OBJECTS` stands for something that is no text, such as a picture or a note's mark. It is a
word of its own, and one that both texts have is not swept into the changes around it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rapidfuzz.distance import Postfix, Prefix

from apostil.pipelines.document.comparison.sequences import Hunk, between, differing
from apostil.pipelines.document.words import UNSPACED, cuts_word

OBJECTS = range(0xF0000, 0x10FFFE)  # the planes for private use
_LETTER = f"[^\\W{UNSPACED}]"
_WORD = re.compile(
    rf"""(
        [A-Za-z]++(?![\w'’\u00ad\u0300-\u036f])                # most words, quickly
      | (?:(?<![\w)\]%])[-−+](?=[$£€¥]?\.?\d))?(?:[$£€¥](?=\.?\d))?(?:(?<![\w.])\.(?=\d))?
        {_LETTER}++(?:(?:['’]|[\u00ad\u0300-\u036f]++|(?<=\d)[.,:/](?=\d)){_LETTER}++)*+
        (?:[\u0300-\u036f]++|(?<=\d)%)?
      | \S
    )""",
    re.VERBOSE,
)
_OBJECT = re.compile(f"[{chr(OBJECTS[0])}-{chr(OBJECTS[-1])}]")
_STOPS = {**dict.fromkeys(".!?。！？", 3), **dict.fromkeys(";:；：", 2), **dict.fromkeys(",，、)]", 1)}
# Equal words between two changes are marked with them if they have so few letters. That is more where both
# changes are long, since the words then agree by chance.
_MAX_ISLAND, _MAX_CHANCE_ISLAND, _CHANCE_SHARE = 3, 24, 0.3
_MIN_KEPT = 0.25  # of a sentence that is changed in several places; with less it is marked as one
_MAX_SLIDE = 50  # words


class Words:
    """A text cut into words, numbers and signs. The white space between them is in no word."""

    def __init__(self, text: str) -> None:
        pieces = _WORD.split(text)
        self.text = text
        self.words: list[str] = pieces[1::2]
        # Word `n` lies from `edges[2n + 1]` to `edges[2n + 2]`; the space before it starts at `edges[2n]`.
        self.edges = list(accumulate(map(len, pieces), initial=0))

    def extent(self, first: int, end: int) -> tuple[int, int]:
        """Returns where some words start and end in the text; for none, the end of the word before."""
        return self.edges[2 * first + (first < end)], self.edges[2 * end]

    def around(self, first: int, end: int) -> tuple[int, int]:
        """Returns the extent of some words with the white space on both sides."""
        return self.edges[2 * first], self.edges[2 * end + 1]


def word_diff(old: str, new: str, *, joined: bool = True) -> list[Hunk]:
    """Returns the stretches of characters that differ, in order. All between them is exactly equal.

    Without `joined`, changes stay apart however little stands between them.
    """
    if old == new:
        return []
    # Most changed paragraphs are equal for most of their length.
    head = old.rfind(". ", 0, Prefix.similarity(old, new)) + 1
    head = old.rfind(". ", 0, max(head - 1, 0)) + 1
    tail = min(Postfix.similarity(old, new), len(old) - head, len(new) - head)
    tail = len(old) - end - 1 if (end := old.find(". ", len(old) - tail)) >= 0 else 0
    ours, theirs = Words(old[head : len(old) - tail]), Words(new[head : len(new) - tail])
    changed = changed_words(ours.words, theirs.words, joined=joined)
    hunks: list[Hunk] = []
    for index, same in enumerate(between(changed, len(ours.words), len(theirs.words))):
        hunks += _spacing(ours, theirs, same, first=index == 0, last=index == len(changed))
        if index < len(changed):
            hunks.append(in_characters(ours, theirs, changed[index]))
    return whole_words(old, new, [Hunk(*(edge + head for edge in hunk)) for hunk in hunks])


def changed_words(old: Sequence[str], new: Sequence[str], *, joined: bool = True) -> list[Hunk]:
    """Returns the stretches of words that differ, in order."""
    hunks = _slid(old, new, differing(old, new))
    return join_nearby(old, new, hunks) if joined else hunks


def join_nearby(old: Sequence[str], new: Sequence[str], hunks: list[Hunk]) -> list[Hunk]:
    """Returns the hunks of words with those that read as one change made one."""
    if len(hunks) < 2:
        return hunks
    ours, theirs = (list(accumulate(map(len, side), initial=0)) for side in (old, new))

    def size(hunk: Hunk) -> int:
        return max(ours[hunk.old_end] - ours[hunk.old_start], theirs[hunk.new_end] - theirs[hunk.new_start])

    def are_one(left: Hunk, right: Hunk) -> bool:
        island = ours[right.old_start] - ours[left.old_end]
        if island > _MAX_CHANCE_ISLAND or _OBJECT.search("".join(old[left.old_end : right.old_start])):
            return False
        replaces = left.old_start < left.old_end or right.old_start < right.old_end
        replaces &= left.new_start < left.new_end or right.new_start < right.new_end
        if island <= _MAX_ISLAND and replaces and _STOPS.get(old[left.old_end]) != 3:
            return True
        return island <= _CHANCE_SHARE * min(size(left), size(right)) * (1 if replaces else 0.3)

    kept: list[Hunk] = []
    for hunk in hunks:
        while kept and are_one(kept[-1], hunk):
            hunk = _spanning(kept.pop(), hunk)
        kept.append(hunk)
    return [hunk for sentence in _sentences(old, kept) for hunk in _rewritten(old, ours, theirs, *sentence)]


def in_characters(old: Words, new: Words, hunk: Hunk) -> Hunk:
    """Returns a hunk of words as one of characters, with the white space that comes or goes with it."""
    a, b, c, d = *old.around(*hunk[:2]), *new.around(*hunk[2:])
    while a < b and c < d and old.text[a] == new.text[c] and old.text[a].isspace():
        a, c = a + 1, c + 1
    while a < b and c < d and old.text[b - 1] == new.text[d - 1] and old.text[b - 1].isspace():
        b, d = b - 1, d - 1
    return Hunk(a, b, c, d)


def whole_words(old: str, new: str, hunks: Sequence[Hunk]) -> list[Hunk]:
    """Returns hunks of characters widened so that none ends inside "150 000", "twenty-five" or the like."""
    widened: list[Hunk] = []
    for index, (a, b, c, d) in enumerate(hunks):
        floor = widened[-1].old_end if widened else 0
        ceiling = hunks[index + 1].old_start if index + 1 < len(hunks) else len(old)
        while a > floor and (cuts_word(old, a) or cuts_word(new, c)):
            a, c = a - 1, c - 1
        while b < ceiling and (cuts_word(old, b) or cuts_word(new, d)):
            b, d = b + 1, d + 1
        hunk = Hunk(a, b, c, d)
        widened.append(_spanning(widened.pop(), hunk) if widened and a == floor else hunk)
    return widened


def _spanning(first: Hunk, last: Hunk) -> Hunk:
    return Hunk(first.old_start, last.old_end, first.new_start, last.new_end)


def _spacing(old: Words, new: Words, same: Hunk, *, first: bool, last: bool) -> Iterator[Hunk]:
    """Yields the white space that differs among equal words, and at the text's `first` or `last` edge."""
    if same.old_start == same.old_end and not (first and last):
        return
    start, end, shift = (
        same.old_start + (not first),
        same.old_end - (not last),
        same.new_start - same.old_start,
    )
    if old.text[slice(*old.around(start, end))] != new.text[slice(*new.around(start + shift, end + shift))]:
        for at in range(start, end + 1):
            hunk = in_characters(old, new, Hunk(at, at, at + shift, at + shift))
            if hunk.old_start < hunk.old_end or hunk.new_start < hunk.new_end:
                yield hunk


def _slid(old: Sequence[str], new: Sequence[str], hunks: list[Hunk]) -> list[Hunk]:
    """Moves each insertion or deletion along equal words: into the change before or after, else to a stop."""
    done: list[Hunk] = []
    waiting = hunks[::-1]
    while waiting:
        a, b, c, d = hunk = waiting.pop()
        if a < b and c < d:
            done.append(hunk)
            continue
        words, start, end = (old, a, b) if a < b else (new, c, d)
        behind = a - (done[-1].old_end if done else 0)
        ahead = (waiting[-1].old_start if waiting else len(old)) - b
        back = on = 0
        while back < min(behind, _MAX_SLIDE) and words[start - back - 1] == words[end - back - 1]:
            back += 1
        while on < min(ahead, _MAX_SLIDE) and words[start + on] == words[end + on]:
            on += 1
        if done and back == behind:
            waiting.append(_spanning(done.pop(), Hunk(a, b - back, c, d - back)))
        elif waiting and on == ahead:
            waiting.append(_spanning(Hunk(a + on, b, c + on, d), waiting.pop()))
        elif back or on:
            step = max(
                range(on, -back - 1, -1), key=lambda n: _stop(words, start + n) + _stop(words, end + n)
            )
            done.append(Hunk(a + step, b + step, c + step, d + step))
        else:
            done.append(hunk)
    return done


def _stop(words: Sequence[str], at: int) -> int:
    """Returns how good a place for a change's edge there is before this word."""
    return 4 if at in (0, len(words)) else _STOPS.get(words[at - 1], words[at] in "([")


def _sentences(old: Sequence[str], hunks: list[Hunk]) -> Iterator[tuple[int, int, list[Hunk]]]:
    """Yields the first and the end word of each changed sentence of the old text, and its hunks."""
    start = 0
    own: list[Hunk] = []
    for hunk, same in zip([*hunks, None], between(hunks, len(old), 0), strict=True):
        equal = range(same.old_start, same.old_end)
        end = next((n for n in equal if _STOPS.get(old[n], 0) > 1), None)
        if own and (end is not None or hunk is None):
            yield start, len(old) if end is None else end, own
            own = []
        if hunk:
            start = start if end is None else next(n for n in equal[::-1] if _STOPS.get(old[n], 0) > 1) + 1
            own.append(hunk)


def _rewritten(
    old: Sequence[str], ours: list[int], theirs: list[int], start: int, end: int, hunks: list[Hunk]
) -> list[Hunk]:
    """Returns one hunk for a sentence of which little is left. `ours` and `theirs` count the letters."""
    whole = _spanning(hunks[0], hunks[-1])
    if len(hunks) < 2 or _OBJECT.search("".join(old[whole.old_start : whole.old_end])):
        return hunks
    removed = sum(ours[hunk.old_end] - ours[hunk.old_start] for hunk in hunks)
    added = sum(theirs[hunk.new_end] - theirs[hunk.new_start] for hunk in hunks)
    kept = ours[end] - ours[start] - removed
    return [whole] if kept < _MIN_KEPT * (kept + min(removed, added)) * 2 else hunks
