"""Non-words that are one slip of the finger from a common word, or from a word of the document's own."""

import re
from itertools import islice
from typing import NamedTuple

from apostil.pipelines.steps.checks import dictionary
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.word_lists import listed
from apostil.pipelines.steps.languages import english_ranks

_CHEMICAL = re.compile("(?:[aei]ne|ide|ase|ium|ol|yl)s?$")  # "ethane" is no slip for "methane"
MAX_LETTERS = 30
_MAX_OWN_WORDS, _MAX_LOOKUPS = 3000, 200
_MAX_USES = 2  # a word that recurs more often is meant, unless its neighbour is far commoner
_MIN_OWN_USES = 3  # for a word in no dictionary to count as the document's own
_COMMON, _VERY_COMMON = 30_000, 10_000  # ranks
_PLAIN = {"dropped", "doubled", "swapped"}  # slips that seldom make another word
_SHORT, _LONG, _VERY_LONG = 6, 8, 11  # letters


class Correction(NamedTuple):
    """What a misspelt word may have been meant as."""

    options: list[str]  # the likeliest first
    certain: bool
    in_capitals: bool = True  # it is a slip with a capital too, where it might be a name


def correction(context: CheckContext, typed: str) -> Correction | None:
    """Returns the words that a non-word is a likely slip for; None if it is more likely meant."""
    ranks, used = english_ranks(), context.vocabulary
    slips = dictionary.neighbours(typed)
    near = {word for word in slips.keys() & used.keys() if _is_established(context, word, typed)}
    near |= slips.keys() & ranks.keys()
    if len(typed) >= _VERY_LONG and not _CHEMICAL.search(typed):
        near.update(word for word, slip in slips.items() if slip in _PLAIN and dictionary.is_listed(word))
    likely = [word for word in near if _is_likely(context, typed, word, slips[word])]
    if not likely:
        return _run_together(typed)
    likely.sort(key=lambda word: (slips[word] not in _PLAIN, -used[word], ranks.get(word, len(ranks)), word))
    best = likely[0]
    is_plain = slips[best] in _PLAIN and typed[-2:] == best[-2:]
    # Many a term of art looks like a short word with a letter more, or another letter.
    if dictionary.is_derived(typed) and not (is_plain and _is_inside(typed, best) and best in used):
        return None
    is_sure = is_plain and len(near) == 1 and len(typed) >= _LONG and used[best] > used[typed]
    certain = is_sure and dictionary.is_listed(best) and not dictionary.is_derived(typed)
    options = [word for word in likely if (slips[word] in _PLAIN) == (slips[best] in _PLAIN)]
    is_usual = used[best] > 0 or ranks.get(best, _COMMON) < _VERY_COMMON or len(typed) >= _VERY_LONG
    is_like_no_name = is_plain or (len(typed) >= _VERY_LONG and used[best] > used[typed])
    return Correction(options, certain, len(typed) >= _SHORT and is_usual and is_like_no_name)


def own_words(context: CheckContext, language: str) -> dict[str, Correction]:
    """Returns the French or German non-words that are a plain slip inside a word that the document repeats.

    These languages inflect and compound too freely for their lists to tell more.
    """
    used, meant = context.vocabulary, {}
    repeated = [w for w, count in used.items() if count >= _MIN_OWN_USES and _LONG <= len(w) <= MAX_LETTERS]
    for word in repeated[:_MAX_OWN_WORDS]:
        for at in range(2, len(word) - 3):
            head, letter, tail = word[:at], word[at], word[at + 1 :]
            for typed in (head + tail, head + letter * 2 + tail, head + tail[0] + letter + tail[1:]):
                if used.get(typed) == 1 and typed.isalpha():
                    meant[typed] = word
    return {
        typed: Correction([word], False)
        for typed, word in islice(meant.items(), _MAX_LOOKUPS)
        if not dictionary.is_listed_in(language, typed)
    }


def _run_together(typed: str) -> Correction | None:
    """Returns the two words that a non-word is, if one of them is a small word that makes no compounds."""
    ranks, small = english_ranks(), listed("small-words", "en")
    for first, second in ((typed[:at], typed[at:]) for at in range(2, len(typed) - 1)):
        other = second if first in small else first if second in small else ""
        is_word = (
            other in small
            or other in {"in", "to", "on", "by", "be", "for", "if", "at"}
            or (len(other) > 3 and ranks.get(other, _COMMON) < _VERY_COMMON)
        )
        if is_word and not dictionary.is_derived(typed):
            return Correction([f"{first} {second}"], False, first in small and second in small)
    return None


def _is_established(context: CheckContext, word: str, typed: str) -> bool:
    count = context.vocabulary[word]
    is_word = dictionary.is_listed(word) or dictionary.is_derived(word)
    return is_word or count >= _MIN_OWN_USES * context.vocabulary[typed]


def _is_likely(context: CheckContext, typed: str, word: str, slip: dictionary.Slip) -> bool:
    """Returns whether `typed` is more likely this slip for `word` than a word that the dictionaries lack."""
    uses, count = context.vocabulary[word], context.vocabulary[typed]
    rank = english_ranks().get(word, 2 * _COMMON)
    if count > _MAX_USES and (uses < _MIN_OWN_USES * count or slip not in _PLAIN):
        return False
    if typed in {f"{word}s", word.removesuffix("s")}:
        return False
    if word[0] != typed[0]:  # fingers seldom miss the first letter, and prefixes make new words
        return slip in {"swapped", "dropped"} and uses > 0 and len(typed) >= _LONG - 1
    if slip in _PLAIN and not word.startswith(typed):
        return len(typed) >= _SHORT + 1 or uses > 0 or rank < _VERY_COMMON
    if len(typed) >= _LONG:
        return uses > 0 or rank < _COMMON
    return len(typed) >= _SHORT and uses > count and rank < _VERY_COMMON


def _is_inside(typed: str, word: str) -> bool:
    """Returns whether two words start alike, so that no prefix makes the difference."""
    return typed[:3] == word[:3] or len(typed) >= _LONG
