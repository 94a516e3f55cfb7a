"""Common misspellings."""

import re
from collections.abc import Iterator

from apostil.pipelines.steps.capitals import SENTENCE_START, cased_like
from apostil.pipelines.steps.checks import misspellings
from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.languages import FOREIGN_WORDS, english_words

CODE = re.compile(r"[@\\_=<>{}#]|://|\w\.\w|\w\(")
# Most short words that are in no dictionary are abbreviations.
_SHORT_BUT_SURE = wordset("teh adn hte taht thsi wiht yuo tehy waht wich tiem jsut alot ahve knwo wnat shal")
_WORDS_BUT_MOSTLY_SLIPS = wordset("payed wether ballance withing incudes")
_ENGLISH = re.compile(r"\b(?:the|and|of|to|for|is|will|shall|we)\b", re.IGNORECASE)
_CITED = re.compile(r" (?:et al|\(?(?:19|20)\d\d\))")  # an author
_HONORIFIC = re.compile(r"(?i)\b(?:mrs?|ms|miss|dr|prof|sir|dear|mme|herrn?|frau)\.? $")
_FEW_WORDS = 40  # words


def spelling(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each known misspelling, with a correction where that is certain."""
    known = context.vocabulary.keys()
    corrections = {
        "en": _english(context),
        "fr": {word: [misspellings.FRENCH[word]] for word in misspellings.FRENCH.keys() & known},
        "de": {word: [misspellings.GERMAN[word]] for word in misspellings.GERMAN.keys() & known},
    }
    suspects = {word for listed in corrections.values() for word in listed if not context.accepts(word)}
    uses = [(start, word, context.language(start) or "en") for start, word in context.occurrences(suspects)]
    proven = _proven(context, uses)
    for start, word, language in uses:
        end = start + len(word)
        typed, right = context.text[start:end], corrections.get(language, {}).get(word)
        if right and _is_a_word(context, start, end, language, proven=word in proven):
            if language == "en" and word.endswith("ys") and word[:-1] in english_words():
                right = [*right, f"{word[:-1]}’s"]
            right = [cased_like(typed, option) for option in right[:3]]
            may_be_a_name = language == "en" and typed.istitle() and len(word) < 7 and word not in proven
            if may_be_a_name and len(right) > 1:
                continue
            certain = len(right) == 1 and not may_be_a_name
            comment = f"“{typed}” looks like a misspelling of {' or '.join(f'“{each}”' for each in right)}."
            yield CheckHit(context.spans(start, end), comment, right[0] if certain else None, key=word)


def _proven(context: CheckContext, uses: list[tuple[int, str, str]]) -> set[str]:
    """Returns the words that are misspelt in lower case and are no names, so are wrong in capitals too."""
    lower, names = set(), set()
    for start, word, language in uses:
        end = start + len(word)
        typed, before, after = context.text[start:end], context.before(start, 30), context.after(end, 30)
        if typed.islower():
            if word not in lower and _is_a_word(context, start, end, language):
                lower.add(word)
        elif (
            _HONORIFIC.search(before)
            or (len(word) < 6 and typed.istitle() and not SENTENCE_START.search(before))
            or (language == "en" and (_CITED.match(after) or _beside_a_name(before, after)))
        ):
            names.add(word)
    return lower - names


def _english(context: CheckContext) -> dict[str, list[str]]:
    """Returns the corrections for English words. `typos` is slow, so it is asked only if one is in doubt."""
    known = context.vocabulary.keys()
    if not known or ("the" not in known and context.language(0) not in {"en", None}):
        return {}
    unknown = [
        word for word in known - english_words() if len(word) > 4 and word.isascii() and word.isalpha()
    ]
    unknown += known & (_SHORT_BUT_SURE | _WORDS_BUT_MOSTLY_SLIPS)
    if len(unknown) > max(_FEW_WORDS, len(known) / 5) and context.is_workbook:  # a list of names
        unknown = [word for start, word in context.occurrences(unknown) if _amid_english(context, start)]
    in_doubt = len(unknown) > _FEW_WORDS or any(
        _is_a_word(context, start, start + len(word), "en") for start, word in context.occurrences(unknown)
    )
    return misspellings.english(set(unknown)) if in_doubt else {}


def _is_a_word(context: CheckContext, start: int, end: int, language: str, *, proven: bool = False) -> bool:
    """Returns whether this is a plain word: no name, code, piece of a word or part of a foreign title."""
    typed, before, after = context.text[start:end], context.before(start, 30), context.after(end, 30)
    whole = before.rpartition(" ")[2] + typed + after.partition(" ")[0]
    if CODE.search(whole) or after.startswith((" [sic", " (sic", "...", "…")) or before.endswith("]"):
        return False
    if language != "en":
        return typed.islower() or typed.istitle() or (proven and typed.isupper())
    if (
        after.startswith("-")
        or before.endswith("- ")
        or re.search(r"\w'$", before)
        or re.match("'[^s]", after)
    ):
        return False
    if before.endswith("-") and len(typed) < 8:
        return False
    if not _amid_english(context, start) and _looks_foreign(before, after):
        return False
    # A short word in capitals is an abbreviation, unless its neighbours are in capitals too.
    if proven and (typed.istitle() or (typed.isupper() and (len(typed) > 5 or (before + after).isupper()))):
        return True
    if typed.istitle() and (_CITED.match(after) or _beside_a_name(before, after)):
        return False
    if typed.istitle() and len(typed) < 8:
        return bool(SENTENCE_START.search(before)) and not after[1:2].isupper() and after[:1] != ","
    return typed.islower() or (len(typed) >= 8 and (typed.istitle() or typed.isupper()))


def _beside_a_name(before: str, after: str) -> bool:
    neighbours = re.findall(r"\b[A-Z][a-z]{3,}(?= $)", before) + re.findall(r"^ ([A-Z][a-z]{3,})\b", after)
    return not english_words().issuperset(map(str.lower, neighbours))


def _looks_foreign(before: str, after: str) -> bool:
    """Returns whether the words on either side are not English."""
    neighbours = {
        word.lower() for word in re.findall(r"[^\W\d]+(?= $)", before) + re.findall(r"^ ([^\W\d]+)", after)
    }
    long = {word for word in neighbours if len(word) > 3}
    return bool(neighbours & FOREIGN_WORDS) or bool(long and long.isdisjoint(english_words()))


def _amid_english(context: CheckContext, offset: int) -> bool:
    return bool(_ENGLISH.search(context.before(offset, 30) + context.after(offset, 40)))
