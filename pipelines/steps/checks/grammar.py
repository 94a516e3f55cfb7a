"""Slips of English grammar that a few words show: "a" for "an", "it's" for "its", "shall provides"."""

import re
from collections.abc import Iterator

from apostil.pipelines.steps.capitals import SENTENCE_START, cased_like
from apostil.pipelines.steps.checks import dictionary
from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.word_lists import listed, paired
from apostil.pipelines.steps.languages import FUNCTION_WORDS

# In `CheckContext.letters`. "U" and "h" are left out where they are spoken in more than one way.
_WRONG_ARTICLE = re.compile(
    r" a(?: (?!one|once|eu|ew|oui)(?P<vowel>[aeio]|u(?:n(?!i|an)|[lmp]|nder|rg)|hour|hon(?:est|o)|heir)"
    r"|n (?:[bcdfgjklmnpqrstvwyz]|eu|one |use|usa|usu|uti|uni(?:t|on|q|f|v|l)))"
)
_NOUN = re.compile(r" ([A-Za-z][a-z]{2,})(?![\w.]\w)")
_NAMES_A_LETTER = re.compile(r"(?i)\b(?:letter|point|item|part|type|option|variable|column|vitamin) $")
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
_DISAGREEING = [
    *(
        f"{who} {verb}s"
        for who in ("the parties", "both parties")
        for verb in ("agree", "acknowledge", "wish")
    ),
    *(
        f"{who} party {verb}"
        for who in ("each", "either", "neither")
        for verb in ("agree", "acknowledge", "have")
    ),
    *("each parties", "either parties", "the parties has", "the parties is", "this agreements"),
]
_CLASHES = [
    *(f"the {word}" for word in wordset("a an its this their any each such of shall for with by")),
    *("a the", "an the", "its the", "shall will", "will shall", "shall may"),
]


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
    text = context.text
    for match in _WRONG_ARTICLE.finditer(" " + context.letters):
        start = match.start()
        article = text[start : start + (1 if match["vowel"] else 2)]
        noun, before = _NOUN.match(text, start + len(article)), context.before(start, 30)
        if not noun or not dictionary.is_listed(word := noun[1].lower()):
            continue
        # A capital "A" is often a name, as in "Party A agrees", and "a" may be one too.
        if not article.islower() and not (SENTENCE_START.search(before) and noun[1].islower()):
            continue
        if word in FUNCTION_WORDS:
            continue
        is_a_label = article == "A" and (
            word.endswith("s") or (len(before) < 3 and len(context.after(start, 40)) < 40)
        )
        if is_a_label or (len(word) < 4 and not word.islower()) or word in listed("after-any-article", "en"):
            continue
        right = f"{article[0]}{'n' if match['vowel'] else ''} {noun[1]}"
        # Before a plural or a verb, the slip is in another word.
        certain = (
            not re.search("(?<!s)s$", word) and len(word) > 3 and not _NAMES_A_LETTER.search(before[-10:])
        )
        comment = f"“{text[start : noun.end()]}” should be “{right}”."
        if certain or not (word.endswith("s") and _NAMES_A_LETTER.search(before[-10:])):
            yield start, noun.end(), comment, right if certain and match["vowel"] else None


def _confusions(context: CheckContext) -> Iterator[_Slip]:
    """Yields the listed phrases that have one word for another, and "it's" after a preposition."""
    phrases = {wrong.replace("'", " "): (wrong, right) for wrong, right in paired("confusions", "en").items()}
    for start, letters in context.occurrences([*phrases, "it s"]):
        end = start + len(letters)
        typed = context.text[start:end]
        if letters in phrases and typed.lower() == phrases[letters][0]:
            right = cased_like(typed, phrases[letters][1])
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
    """Yields the likes of "the Parties agrees", "each Party agree" and "each Parties"."""
    for start, words in context.occurrences(_DISAGREEING):
        typed, before = context.text[start : start + len(words)], context.before(start, 12)
        opens = SENTENCE_START.search(before) or words.startswith(("each parties", "either parties", "this"))
        if opens and typed.lower() == words and context.after(start + len(words), 1) != "'":
            yield start, start + len(words), f"“{typed}” mixes singular and plural.", None


def _clashes(context: CheckContext) -> Iterator[_Slip]:
    """Yields two small words that cannot stand together, as editing leaves them."""
    for start, pair in context.occurrences(_CLASHES):
        end = start + len(pair)
        following = _NOUN.match(context.text, end)
        if context.text[start:end] == pair and following and not _MAY_CLASH.match(context.text, start):
            yield start, end, f"“{pair}” has a word too many, or one is missing.", None
