"""Slips of English grammar that a few words show: "a" for "an", "it's" for "its", "shall provides"."""

import re
from collections.abc import Iterator

from apostil.pipelines.steps.capitals import SENTENCE_START, cased_like
from apostil.pipelines.steps.checks import dictionary
from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.outline import KINDS
from apostil.pipelines.steps.checks.word_lists import listed, paired, phrases
from apostil.pipelines.steps.languages import FUNCTION_WORDS

# In `CheckContext.letters`. "U" and "h" are left out where they are spoken in more than one way.
_WRONG_ARTICLE = re.compile(
    r" a(?: (?!one|once|eu|ew|oui)(?P<vowel>[aeio]|u(?:n(?!i|an)|[lmp]|nder|rg)|hour|hon(?:est|o)|heir)"
    r"|n (?:[bcdfgjklmnpqrstvwyz]|eu|one |use|usa|usu|uti|uni(?:t|on|q|f|v|l)))"
)
_NOUN = re.compile(r" ([A-Za-z][a-z]{2,}+)(?!\w|\.\w)")
_NAMES_A_LETTER = re.compile(
    rf"(?i)\b(?:{'|'.join(KINDS)}|letter|point|item|part|type|class|option|variable|column|vitamin|if|let) $"
)
_PLURAL = re.compile("(?<![su])s$")  # or a verb
_SHORT_LINE = 40  # characters
_ITS = re.compile(
    r"(?i)\b(?:(?<!none )(?<!all )(?<!some )of"
    r"|to|for|on|in|at|by|with|from|under|into|through|upon|within|and/or) $"
)
_MODALS = ["shall", "must", "should", "would", "could", "will", "may", "cannot"]
_AFTER_A_MODAL = re.compile(r" (?:not )?([a-z]{2,})(?= )")
_NEED_BE = wordset("paid made responsible liable able unable binding payable due given sent")
_SUBJECTLESS = re.compile(r"(?i)\b(?:at|the|a|his|her|their|its|own|free|good|last|of|or|and|what|as) $")
_MAY_CLASH = re.compile("the (?:for|with) (?:loop|state|clause|key)|the by (?:law|prod)")
_AS_IT_MAY_BE = re.compile(r"(?:case may|need|if any there) $")


def grammar(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each slip, with a correction where only one is possible."""
    if "the" not in context.vocabulary and context.language(0) not in {"en", None}:
        return
    for find in (_articles, _confusions, _modals, _participles, _agreement, _clashes):
        for start, end, comment, replacement in find(context):
            before, after = context.before(start, 1), context.after(end, 6)
            is_apart = before in ' \t(“"' and not after.startswith(("-", "'", "/", "(", " [sic", " (sic"))
            if is_apart and context.language(start) == "en" and not context.accepts(context.text[start:end]):
                yield CheckHit(context.spans(start, end), comment, replacement)


_Slip = tuple[int, int, str, str | None]  # start, end, comment, replacement


def _articles(context: CheckContext) -> Iterator[_Slip]:
    """Yields each "a" before a vowel, and each "an" before a consonant."""
    text = context.text
    for match in _WRONG_ARTICLE.finditer(" " + context.letters):
        start = match.start()
        article = text[start : start + (1 if match["vowel"] else 2)]
        noun = _NOUN.match(text, start + len(article))
        if not noun or not _takes_an_article(noun[1]) or _is_a_label(context, start, article, noun[1]):
            continue
        right = f"{article[0]}{'n' if match['vowel'] else ''} {noun[1]}"
        # Before a plural the slip is another, "an" may be "and" or "any", and "a" may be a letter.
        is_doubtful = _PLURAL.search(noun[1]) or _NAMES_A_LETTER.search(context.before(start, 14))
        certain = match["vowel"] and len(noun[1]) > 3 and not is_doubtful
        comment = f"“{text[start : noun.end()]}” should be “{right}”."
        yield start, noun.end(), comment, right if certain else None


def _takes_an_article(typed: str) -> bool:
    word = typed.lower()
    is_small = word in FUNCTION_WORDS or word in listed("after-any-article", "en")
    return not is_small and (len(word) > 3 or typed == word) and dictionary.is_listed(word)


def _is_a_label(context: CheckContext, start: int, article: str, following: str) -> bool:
    """Returns whether an "a" names something, as in "Party A agrees" and "option a applies"."""
    before, is_a_verb = context.before(start, 30), bool(_PLURAL.search(following))
    if article.islower():
        return is_a_verb and bool(_NAMES_A_LETTER.search(before))
    heads_a_line = not before and len(context.after(start, _SHORT_LINE)) < _SHORT_LINE
    return not SENTENCE_START.search(before) or not following.islower() or is_a_verb or heads_a_line


def _confusions(context: CheckContext) -> Iterator[_Slip]:
    """Yields the listed phrases that have one word for another, and "it's" after a preposition."""
    confused = {
        wrong.replace("'", " "): (wrong, right) for wrong, right in paired("confusions", "en").items()
    }
    for start, letters in context.occurrences([*confused, "it s"]):
        end = start + len(letters)
        typed = context.text[start:end]
        if letters in confused and typed.lower() == confused[letters][0]:
            right = cased_like(typed, confused[letters][1])
            yield start, end, f"“{typed}” looks like a slip for “{right}”.", None
        elif typed == "it's" and _ITS.search(context.before(start, 12)) and _is_possessed(context, end):
            yield start, end, "“it’s” means “it is”. The possessive is “its”.", "its"


def _is_possessed(context: CheckContext, end: int) -> bool:
    word = _NOUN.match(context.text, end)
    return bool(word and word[1] not in FUNCTION_WORDS and not word[1].endswith(("ing", "ed", "ly")))


def _modals(context: CheckContext) -> Iterator[_Slip]:
    """Yields each "shall" or "will" whose verb has an ending, as in "shall provides" and "will paid"."""
    verbs = listed("verbs", "en")
    for start, modal in context.occurrences(_MODALS):
        verb = _AFTER_A_MODAL.match(context.text, start + len(modal))
        if not verb or verb[1] in verbs:
            continue
        word = verb[1]
        stems = {word[:-1], word[:-2], f"{word[:-3]}y"} if word.endswith(("s", "ed")) else set()
        is_auxiliary = word in {"is", "are", "has", "was"} and modal != "will"  # a will is a thing too
        is_inflected = is_auxiliary or word in _NEED_BE or not verbs.isdisjoint(stems)
        if (
            is_inflected
            and context.text[start].islower()
            and not _SUBJECTLESS.search(context.before(start, 8))
        ):
            typed = context.text[start : verb.end()]
            yield start, verb.end(), f"“{typed}” lacks a word, or has the wrong form of the verb.", None


def _participles(context: CheckContext) -> Iterator[_Slip]:
    """Yields each "be" or "been" whose verb lacks its ending, as in "shall be deem"."""
    verbs = listed("only-verbs", "en")
    for start, pair in context.occurrences(f"{be} {verb}" for be in ("be", "been") for verb in verbs):
        end = start + len(pair)
        if context.text[start:end] == pair and not _AS_IT_MAY_BE.search(context.before(start, 16)):
            yield start, end, f"“{pair}” has the wrong form of the verb.", None


def _agreement(context: CheckContext) -> Iterator[_Slip]:
    """Yields the likes of "the Parties agrees" and "Each Party agree"."""
    for start, words in context.occurrences(phrases("disagreements", "en")):
        typed, before = context.text[start : start + len(words)], context.before(start, 12)
        if typed.lower() == words and SENTENCE_START.search(before):
            yield start, start + len(words), f"“{typed}” mixes singular and plural.", None


def _clashes(context: CheckContext) -> Iterator[_Slip]:
    """Yields two small words that cannot stand together, as editing leaves them."""
    for start, pair in context.occurrences(phrases("clashes", "en")):
        end = start + len(pair)
        following = _NOUN.match(context.text, end)
        if context.text[start:end] == pair and following and not _MAY_CLASH.match(context.text, start):
            yield start, end, f"“{pair}” has a word too many, or one is missing.", None
