"""Known misspellings, and slips of the finger."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from apostil.pipelines.steps.capitals import SENTENCE_START, cased_like
from apostil.pipelines.steps.checks import dictionary, misspellings, slips
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.slips import Correction
from apostil.pipelines.steps.checks.word_lists import listed, paired
from apostil.pipelines.steps.languages import FOREIGN_WORDS, english_words

CODE = re.compile(r"[@\\_=<>{}#]|://|\w\.\w|\w\(")
_ENGLISH = re.compile(r"\b(?:the|and|of|to|for|is|will|shall|we)\b", re.IGNORECASE)
_CITED = re.compile(r" (?:et al|\(?(?:19|20)\d\d\))")  # an author
_HONORIFIC = re.compile(r"(?i)\b(?:mrs?|ms|miss|dr|prof|sir|dear|mme|herrn?|frau)\.? $")
_DETERMINER = re.compile(r"(?i)\b(?:the|this|such|any|each|all|an?|its) $")
_FIRM = re.compile(r"[®™]|,? (?:Inc|Ltd|LLC|Corp|GmbH|Limited|S\.?A|B\.?V|N\.?V|INC|LTD)\b")
_AND, _WORDS_FOR_AN_AND = {"fr": "et", "de": "und"}, 300  # a quick sign that a document is in the language
_LIGATURE = re.compile("f(?=[fil])|^t(?=h)")
_FEW_WORDS = 40  # words
_MAX_SUSPECTS = 2000  # each takes a tenth of a millisecond
_MAX_RARE_USES = 2


def spelling(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each misspelt word, with a correction where that is certain."""
    corrections = {
        "en": _english(context),
        **{other: _french_or_german(context, other) for other in ("fr", "de")},
    }
    suspects = {word for found in corrections.values() for word in found if not context.accepts(word)}
    uses = [(start, word, context.language(start) or "en") for start, word in context.occurrences(suspects)]
    proven = _proven(context, uses)
    for start, word, language in uses:
        end = start + len(word)
        typed, correction = context.text[start:end], corrections.get(language, {}).get(word)
        if not correction or not (typed.islower() or correction.in_capitals or word in proven):
            continue
        is_sure = word in proven or (language == "en" and _is_a_term(context, start, end, correction))
        if _is_a_word(context, start, end, language, proven=is_sure):
            yield from _hit(
                context, start, word, correction, may_be_a_name=language == "en" and word not in proven
            )


def _hit(
    context: CheckContext, start: int, word: str, correction: Correction, *, may_be_a_name: bool
) -> Iterator[CheckHit]:
    """Yields the hit on one use of a word, unless it is more likely a name, such as "Synopsys"."""
    typed, right, used = context.text[start : start + len(word)], correction.options, context.vocabulary
    if word.endswith("ys") and word[:-1] in english_words():
        right = [*right, f"{word[:-1]}’s"]
    certain = correction.certain and len(right) == 1
    if may_be_a_name and typed.istitle():
        is_short, is_alone = len(word) < 7, not any(map(used.get, right))
        recurs = used[word] > _MAX_RARE_USES and not context.is_workbook
        if (is_short and len(right) > 1) or (is_alone and recurs):
            return
        opens_a_sentence = SENTENCE_START.search(context.before(start, 30)) and used[word] == 1
        certain = certain and not is_short and bool(opens_a_sentence or not is_alone)
    right = [cased_like(typed, option) for option in right[:3]]
    comment = f"“{typed}” looks like a misspelling of {' or '.join(f'“{each}”' for each in right)}."
    yield CheckHit(context.spans(start, start + len(word)), comment, right[0] if certain else None, key=word)


def _french_or_german(context: CheckContext, language: str) -> dict[str, Correction]:
    is_spoken = context.vocabulary[_AND[language]] * _WORDS_FOR_AN_AND > len(context.words)
    return (slips.own_words(context, language) if is_spoken else {}) | _listed(context, language)


def _listed(context: CheckContext, language: str) -> dict[str, Correction]:
    right = paired("misspellings", language)
    return {word: Correction([right[word]], True) for word in right.keys() & context.vocabulary.keys()}


def _is_a_term(context: CheckContext, start: int, end: int, correction: Correction) -> bool:
    """Returns whether a word with a capital follows an article, as terms do and names seldom."""
    is_introduced = correction.in_capitals and _DETERMINER.search(context.before(start, 6))
    return bool(is_introduced) and not _beside_a_name("", context.after(end, 30))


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


def _english(context: CheckContext) -> dict[str, Correction]:
    """Returns the corrections for English words."""
    known = context.vocabulary
    if not known or ("the" not in known and context.language(0) not in {"en", None}):
        return {}
    unknown = [
        word
        for word in filterfalse(english_words().__contains__, known)
        if 4 < len(word) <= slips.MAX_LETTERS and word.isascii() and word.isalpha() and len(set(word)) > 2
    ]
    unknown += known.keys() & listed("short-misspellings", "en")
    places: dict[str, list[int]] = defaultdict(list)
    # A long list of names, in a workbook, is not worth a look.
    is_a_list = len(unknown) > max(_FEW_WORDS, len(known) / 5) and context.is_workbook
    for start, word in context.occurrences(unknown):
        if not is_a_list or _amid_english(context, start):
            places[word].append(start)
    doubtful = [
        word
        for word, starts in places.items()
        if listed("trade-words", "en").isdisjoint({word, word.removesuffix("s")})
        if not _is_a_fragment(context, starts[0], starts[0] + len(word))
        if not all(_names_a_firm(context, at, at + len(word)) for at in starts[:20])
        if any(_is_a_word(context, at, at + len(word), "en", proven=True) for at in starts[:20])
    ]
    found = {
        word: correction
        for word in doubtful[:_MAX_SUSPECTS]
        if len(word) > 4 and not dictionary.is_listed(word)
        if all(_may_be_a_slip(context, at, at + len(word)) for at in places[word][:20])
        if (correction := slips.correction(context, word))
    }
    if doubtful:  # `typos` is slow to ask
        found |= {word: Correction(right, True) for word, right in misspellings.english(doubtful).items()}
    if context.document.format == "pdf":
        found = {word: each for word, each in found.items() if not _lost_a_ligature(word, each.options)}
    rare = paired("rare-words", "en")
    for word in rare.keys() & known.keys():
        if known[word] <= _MAX_RARE_USES:
            found[word] = Correction([rare[word]], False)
    return found | _listed(context, "en")


def _lost_a_ligature(word: str, options: list[str]) -> bool:
    """Returns whether a word may be rightly printed, in a PDF that gives a ligature as one letter."""
    return any(word in {_LIGATURE.sub("", option), _LIGATURE.sub("", option, count=1)} for option in options)


def _may_be_a_slip(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether nothing here marks a non-word as meant: as a name, as code or as a foreign word."""
    typed, before, after = context.text[start:end], context.before(start, 30), context.after(end, 30)
    if not (typed.islower() or typed.isupper() or typed.istitle()):
        return False
    if before.endswith(("“", '"', "‘", "/", ".")) or CODE.search(before[-3:] + after[:2]):
        return False
    return not (_HONORIFIC.search(before) and not typed.islower()) and not _looks_foreign(before, after)


def _names_a_firm(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether a word is before "Inc." or the like, or after a name in capitals."""
    if context.text[start].islower():
        return False
    name = re.search(r"\b[A-Z]{4,}(?= $)", context.before(start, 30))
    return bool(_FIRM.match(context.text, end) or (name and _is_unknown(name[0].lower())))


def _is_unknown(word: str) -> bool:
    return not dictionary.is_listed(word) and not dictionary.is_derived(word)


def _is_a_fragment(context: CheckContext, start: int, end: int) -> bool:
    """Returns whether a non-word makes a word with what stands before or after it, as "previ- ous" does."""
    word = context.letters[start:end]
    previous = context.letters[start - len(context.before(start, 20)) : start].split()[-1:]
    following = context.letters[end : end + len(context.after(end, 20))].split()[:1]
    wholes = [*(half + word for half in previous), *(word + half for half in following if half != "s")]
    return any(whole in english_words() for whole in wholes)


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
    return not all(word.lower() in english_words() for word in neighbours)


def _looks_foreign(before: str, after: str) -> bool:
    """Returns whether the words on either side are not English."""
    neighbours = {
        word.lower() for word in re.findall(r"[^\W\d]+(?= $)", before) + re.findall(r"^ ([^\W\d]+)", after)
    }
    if neighbours & FOREIGN_WORDS:
        return True
    long = {word for word in neighbours if len(word) > 3}
    return len(long) == len(neighbours) > 0 and not any(map(dictionary.is_listed, long))


def _amid_english(context: CheckContext, offset: int) -> bool:
    return bool(_ENGLISH.search(context.before(offset, 30) + context.after(offset, 40)))
