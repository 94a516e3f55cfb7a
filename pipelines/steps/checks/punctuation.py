"""Slips of punctuation: a space before a comma, two full stops, no space after a comma or a sentence."""

import re
from collections.abc import Iterator

from apostil.pipelines.steps.checks import dictionary
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.spelling import CODE
from apostil.pipelines.steps.checks.term_definitions import is_contract
from apostil.pipelines.steps.checks.word_lists import listed
from apostil.pipelines.steps.joined import LINE_BREAK
from apostil.pipelines.steps.languages import FUNCTION_WORDS, english_words

# Each starts with its mark, which is quick to find. French puts a space before a semicolon.
_SLIP = re.compile(
    r"[,.;](?:(?<=[^\W\d_]{2} .)(?<!;)(?P<spaced>)(?= [^\W\d_]|\n)"
    r"|(?<=[^\W\d_]{2}.)(?:(?<=\.)\.|(?<=,),|(?<=;);)(?P<doubled>)(?= [^\W\d_]|\n)"
    r"|(?<=[a-zà-ÿ]{2}.)(?:(?<=,)[.;]|(?<=;)[.,])(?P<mixed>)(?=[ \n])"
    r"|(?<=[a-z]{2} ,)(?P<shifted>)(?=[a-z]{2})"
    r"|(?<=[A-Za-z]{4}\.)(?P<midway>)(?= [a-z]{2})"
    r"|(?<=[a-zà-ÿ]{2}.)(?P<tight>)(?:(?<!\.)(?=[A-Za-z][a-z])|(?=[A-Z][a-z]* )))"
)
_BARE_END = re.compile(r"\n(?<=[a-z]{3}\n)(?=.)")
_CLAUSE = re.compile(r"(?:(?i:section|article) )?\d+(?:\.\d*)+\s+[A-Z“\"]")
_SHALL = re.compile(r" (?:shall|will|may|agrees?|means) ")
_WORD_BEFORE = re.compile(r"[^\W\d_]+ ?$")
_WORD_AFTER = re.compile(r"[^\W\d_]+")
_COMMENTS = {
    "spaced": "There is a space before this {}.",
    "doubled": "This {} is typed twice.",
    "mixed": "One of these two punctuation marks is too many.",
    "shifted": "The space belongs after this {}.",
    "midway": "This {} is in the middle of a sentence, or the next word lacks its capital.",
    "tight": "A space is missing after this {}.",
}
_NAMES = {",": "comma", ".": "full stop", ";": "semicolon"}
_MAX_SLIPS = 3  # of one kind; more are a habit, or come from how the file was made, and share a comment
_MIN_CLAUSE = 100  # characters
_MIN_WORDS = 6  # around a slip, for it to be in prose


def punctuation(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each slip in prose, on the word before it."""
    found: dict[str, list[CheckHit]] = {kind: [] for kind in _COMMENTS}
    for match in _SLIP.finditer(context.text):
        assert match.lastgroup
        if hit := _hit(context, match, match.lastgroup):
            found[match.lastgroup].append(hit)
    found["unended"] = list(_unended(context)) if context.shared(is_contract) else []
    for hits in found.values():
        yield from hits if len(hits) <= _MAX_SLIPS else (hit._replace(key=None) for hit in hits)


def _unended(context: CheckContext) -> Iterator[CheckHit]:
    """Yields the clauses of a contract that end with no mark, between others that end with a full stop."""
    for match in _BARE_END.finditer(context.text):
        start = context.text.rfind("\n", 0, match.start()) + 1
        word, block = _WORD_BEFORE.search(context.before(match.start(), 30)), context.block(match.start() - 1)
        following = context.block(match.end())
        if CODE.search(context.before(match.start(), 30).rpartition(" ")[2]):
            continue
        if not word or word[0].lower() in FUNCTION_WORDS or word[0].startswith("follow") or block.cell:
            continue
        is_a_sentence = match.start() - start > _MIN_CLAUSE and _SHALL.search(
            context.text, start, match.start()
        )
        opens_a_clause = _CLAUSE.match(f"{following.label} {following.text[:40]}".lstrip())
        is_body = block.story == following.story == "body" and not block.heading
        if is_a_sentence and opens_a_clause and is_body and context.text[start - 2 : start] == ".\n":
            spans = context.spans(match.start() - len(word[0]), match.start())
            yield CheckHit(spans, "This clause ends without a full stop.", key=start)


def _hit(context: CheckContext, match: re.Match[str], kind: str) -> CheckHit | None:
    mark, before, after = match[0][0], context.before(match.start(), 60), context.after(match.end(), 60)
    word = _WORD_BEFORE.search(before)
    assert word
    start, end = match.start() - len(word[0]), match.end()
    words = context.letters[match.start() - len(before) : end + len(after)].split()
    around = f"{before[: word.start()][-12:]} {after[:20]}"
    if len(words) < _MIN_WORDS or FUNCTION_WORDS.isdisjoint(words) or CODE.search(around):
        return None
    language = context.language(start)
    right: str | None = word[0].rstrip() + mark
    if kind == "tight":
        following = _WORD_AFTER.match(after)
        assert following
        if (
            language != "en"
            or not _are_words(word[0], following[0], mark)
            or before[: word.start()][-1:] != " "
        ):
            return None
        right, end = f"{right} {following[0]}", end + following.end()
    elif kind == "midway" and not (language == "en" and _is_midway(context, word[0], after)):
        return None
    elif kind in {"mixed", "shifted", "midway"}:
        right = None
    elif kind == "doubled" and mark == "." and after[1:2].islower():
        return None  # an ellipsis, of a sort
    elif kind == "spaced" and _is_a_gap(context, start, end, word[0]):
        return None
    # Elsewhere, a formula or a picture may stand in the space, and two dots may be meant as three.
    if (kind == "spaced" or match[0] == "..") and not context.shared(is_contract):
        right = None
    if language == "other" or context.accepts(context.text[start:end]):
        return None
    return CheckHit(context.spans(start, end), _COMMENTS[kind].format(_NAMES[mark]), right, key=start)


def _are_words(first: str, second: str, mark: str) -> bool:
    """Returns whether a mark stands between two words, and not in a name such as "System.Console"."""
    if mark == "." and (second.lower() not in FUNCTION_WORDS or len(first) < 4):
        return False
    return dictionary.is_listed(first.lower()) and dictionary.is_listed(second.lower())


def _is_midway(context: CheckContext, word: str, after: str) -> bool:
    """Returns whether a contract has a full stop between a word that is no abbreviation and a small one."""
    is_whole = word.lower() in english_words() and word.lower() not in listed("abbreviated", "en")
    return is_whole and after.split()[0] in FUNCTION_WORDS and context.shared(is_contract)


def _is_a_gap(context: CheckContext, start: int, end: int, word: str) -> bool:
    """Returns whether the space before a mark stands for something: a blank, a formula or a line's end."""
    typed = context.as_typed(start, end)
    # A PDF's spaces are partly guessed from gaps, which a change of font opens. Terms change the font.
    is_guessed = context.document.format == "pdf" and not word.islower()
    return is_guessed or LINE_BREAK in typed or word.strip().lower() in FUNCTION_WORDS
