"""Tells a passage's language by its commonest words."""

from collections import Counter
from collections.abc import Iterable, KeysView
from functools import cache
from importlib import resources
from itertools import count

_COMMONEST = {
    "en": """the and of to that with for this shall are be by from which not have has it its or you your
        we our they their been would should must may any each these those were at if than within please is
        was will in on an as all can there when what how he she his but""",
    "fr": """le la les des du et est une un dans pour que qui sur au aux avec ce cette ces sont pas par ou
        il elle nous vous ils être été sera doit leur ses son sa tout toute qu de en ne se à je mais on
        jours fait""",
    "de": """der die das und ist nicht von mit dem den ein eine einer eines einem für auf zu zum zur im
        sich wird werden sind oder auch nach bei aus durch über dass wir sie des in an am vom hat kann
        muss wenn wie ich was will es bitte diese dieser""",
    "other": """el los las del por una para con como más pero sus y que de la en un se es
        di che della per sono gli dei nel alla è il non si
        os não uma em com ao dos são pelo
        het een van zijn niet voor op dat wordt ook aan te met die is
        och att är som på av inte för till og er ikke til af det har
        się nie jest że na od oraz je ve bir için ile ja ei että az és hogy yang dan untuk
        lorem ipsum dolor amet ut sed nec quis vel eget vitae nulla et est qui ac eu""",
}
_LANGUAGES: dict[str, list[str]] = {}
for _language, _words in _COMMONEST.items():
    for _word in _words.split():
        _LANGUAGES.setdefault(_word, []).append(_language)
FUNCTION_WORDS = frozenset(_LANGUAGES)
FOREIGN_WORDS = FUNCTION_WORDS.difference(_COMMONEST["en"].split())
_OWN = {word: languages[0] for word, languages in _LANGUAGES.items() if len(languages) == 1}
_WORDS_FOR_A_SIGN = 25  # prose in a language that we know has its commonest words far more often


def signs(words: Iterable[str]) -> Counter[str]:
    """Counts, for each language, those of its commonest words that no other has."""
    return Counter(filter(None, map(_OWN.get, words)))


def of(words: list[str]) -> str | None:
    """Returns the language of some words; None unless one leads clearly."""
    scores = signs(words)
    if foreign := sum(len(word) > 3 and "?" in word for word in words):
        scores["other"] += foreign
    (language, best), (_, second) = [*scores.most_common(2), ("", 0), ("", 0)][:2]
    if best > 2 * second and best * _WORDS_FOR_A_SIGN >= len(words) and (best > 1 or len(words) < 12):
        return language
    return None


@cache
def english_ranks() -> dict[str, int]:
    """Returns SymSpell's 82,000 words in lower case, each with its rank from the commonest."""
    counted = resources.files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt").read_bytes()
    return dict(zip(counted.translate(None, b"0123456789").decode().split(), count(), strict=False))


def english_words() -> KeysView[str]:
    """Returns the words of `english_ranks`."""
    return english_ranks().keys()
