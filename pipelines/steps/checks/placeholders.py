"""Blanks and drafting notes left in the text."""

import re
from collections.abc import Iterator

from apostil.pipelines.steps.checks import instrument
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.term_definitions import is_contract

_ORDER = (
    r"(?:please )?(?:insert|enter|add|specify|describe|type|fill in|confirm|your|name of|date of|address of"
    r"|note to draft"
    r"|drafting note|ntd|tb[acd]|todo|placeholder|insérer|indiquer|préciser|saisir|votre|nom d[eu]|bitte"
    r"|ihre?|name de[rs])\b(?!-)"
)
_UNFINISHED = (
    r"to be (?:inserted|confirmed|completed|agreed|determined|provided|added|advised|discussed)"
    r"|à (?:compléter|préciser"
    r"|définir|confirmer|insérer)|einfügen|eintragen|ergänzen|einsetzen|eingeben|angeben|here$"
)
_FIELD = (
    r"(?!(?:the|an?|any|each) )(?:[^\W\d][\w'/]*[ _]){0,2}(?:name|date|address|amount|number|title|price"
    r"|company|client|customer|supplier|party"
    r"|city|country|state|jurisdiction|e-?mail|phone|nom|prénom|adresse|montant|société|lieu|ville|datum"
    r"|betrag|firma"
    r"|telephone|recipient|street|website|zip code|postcode|author|anschrift|ort"
    r"|year|month|fee)(?: [A-B1-2])?"
)
_WANTED = re.compile(rf"(?i){_ORDER}.*|.*\b(?:{_UNFINISHED}).*|{_FIELD}")
_BLANK = re.compile(r"[$€£]? ?(?:[●•·*_?][●•·*_?. ]*|[xX]{2,}|\.{4,}|…{2,}| {2,}) ?%?")
_SQUARE = re.compile(r"\[(?<![^\W\d]\[)([^\[\]\n]{1,200})\](?!\()")
_TEMPLATE = re.compile(
    r"\{\{ ?[^\W\d][\w. -]{0,40}\}\}|<<[^\W\d][\w ]{0,40}(?<!\d{4})>>"
    r"|<(?i:insert|enter|insérer) [^<>\n]{1,60}>"
    r"|<[A-Z][a-z]+ (?:Name|Date|Address|Number)>"
)
_GAP = re.compile(r"___(?<=[\w$€£,][ $€£]___)_*+(?= ?%| [a-zà-ÿ]{2}| Tage| E(?:UR|uro))")
_PRICE_GAP = re.compile(r"___(?<=[a-z] [$€£]___)_*+")
_CROSSES = re.compile(
    r"[$€£] ?X[X,.]*X|XX+[./]XX[./]\w+|(?<![\w=/])XXX+\b(?![-/.]\w)|\bXX(?= ?%| (?:days|jours|Tage))"
)
_LINE = re.compile("___+")
_MIN_FORM_LINES = 6  # lines to write on; its blanks are for the reader
_MARKERS = ["tbd", "tbc", "todo", "fixme"]
_PROMPTS = [
    "lorem ipsum",
    "click here to enter text",
    "click or tap here to enter text",
    "click here to enter a date",
    "click or tap to enter a date",
    "click to add text",
    "click to add title",
    "choose an item",
    "cliquez ou appuyez ici pour entrer du texte",
    "cliquez ici pour entrer du texte",
    "klicken oder tippen sie hier  um text einzugeben",
    "klicken sie hier  um text einzugeben",
]
_DRAFTING_NOTE = re.compile(r"(?i)\[(?:note to draft|drafting note|ntd)")
_PRESCRIBED = re.compile(
    r'(?i)(?:following (?:notice|legend|statement|information)|: [“"](?:copyright|portions|this product|©)'
    r"|^[“\"]?copyright )"
    r'[^”"]*$'
)
_SIGNED_ON = re.compile(
    r"(?i)\b(?:signed|executed|witness|sworn)\b[^.]{0,120} (?:this|the) (?:_+ day of .*)?$"
)
_PRIVATE = re.compile(r"(?i)(?:phone|fax|tel|e-?mail|account|no|number)\W{1,3}$")
_CLAUSE_NUMBER = re.compile(r"(?i)(?:section|clause|article|paragraph)s? [\d.]+(?:\(\w+\))* $")
_REDACTING = ["redacted", "redaction", "confidential treatment", "been omitted", "omitted and filed"]
_MIN_MASK = 6  # crosses
_MAX_COMMENTS = 4  # more kinds of placeholder than this are a template's, and share one
_TEMPLATE_LEFT = "This is the first of a template’s blanks, which have not been filled in."
_FILL_IN = "This blank has not been filled in."


def placeholders(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each blank, prompt or drafting note."""
    taken, hits, notes = 0, list[CheckHit](), list[CheckHit]()
    for start, end, is_blank in sorted(_found(context)):
        words = context.text[start:end]
        is_accepted = context.accepts(words) or context.accepts(words.strip("[]"))
        if start >= taken and not is_accepted and not _is_for_the_reader(context, start):
            comment = _FILL_IN if is_blank else f"“{words}” is a placeholder. Replace it with the final text."
            hit = CheckHit(context.spans(start, end), comment, key=comment.casefold())
            (notes if _DRAFTING_NOTE.match(words) else hits).append(hit)
        taken = max(taken, end)
    if len({hit.key for hit in hits}) > _MAX_COMMENTS:
        # A template that a finished contract has attached is a form, whatever its title.
        annexes = context.shared(instrument.annexes)
        is_attached = annexes and hits[0].spans[0].block > annexes[0]
        hits = [] if is_attached else [CheckHit(hit.spans, _TEMPLATE_LEFT) for hit in hits]
    yield from hits + notes


def _is_for_the_reader(context: CheckContext, start: int) -> bool:
    """Returns whether a blank is in an attached form or a prescribed notice, or dates a signature."""
    before = context.before(start, 300)
    is_prescribed = (_PRESCRIBED.search(before) and context.shared(is_contract)) or _SIGNED_ON.search(before)
    return bool(is_prescribed) or instrument.is_in_a_form(context, start)


def _is_redaction(context: CheckContext, mark: str) -> bool:
    """Returns whether stars in brackets stand for words taken out. In a draft, one star is a blank."""
    if not instrument.REDACTION.fullmatch(mark):
        return False
    return mark.count("*") > 1 or context.document.format == "pdf" or context.shared(_is_redacted)


def _found(context: CheckContext) -> Iterator[tuple[int, int, bool]]:
    """Yields where each placeholder starts and ends, and whether it is a mere blank."""
    text = context.text
    for match in _SQUARE.finditer(text):
        is_a_caption = match[1][0].isupper() and _CLAUSE_NUMBER.search(context.before(match.start(), 30))
        if is_a_caption or _is_redaction(context, match[0]):
            continue
        if _BLANK.fullmatch(match[1]):
            if match[1] == "*" and not context.before(match.start(), 1) and context.after(match.end(), 9):
                continue  # a bullet
            if match[1].strip() or context.before(match.start(), 3)[:-1].isalpha():  # else a box to tick
                yield *match.span(), True
        elif _WANTED.fullmatch(match[1].strip()) and not _is_syntax(context, match):
            yield *match.span(), False
    if "{{" in text or "<" in text:
        yield from ((*match.span(), False) for match in _TEMPLATE.finditer(text))
    yield from ((*match.span(), True) for match in _PRICE_GAP.finditer(text))
    if len(_LINE.findall(text)) < _MIN_FORM_LINES or context.shared(is_contract):
        yield from ((*match.span(), True) for match in _GAP.finditer(text))
    if "XX" in text:
        crosses = (match for match in _CROSSES.finditer(text) if not _is_meant(context, match))
        yield from ((*match.span(), True) for match in crosses)
    for start, words in context.occurrences(_MARKERS + _PROMPTS):
        typed = text[start : start + len(words)]
        if words in _MARKERS:
            if typed.isupper() and context.language(start) != "other":
                yield start, start + len(words), False
        elif typed[0].isupper() and (
            words != "choose an item" or context.after(start + len(words), 2) == "."
        ):
            yield start, start + len(words), False


def _is_syntax(context: CheckContext, match: re.Match[str]) -> bool:
    """Returns whether brackets mark the optional part of a command, as in a manual."""
    around = context.before(match.start(), 30) + context.after(match.end(), 30)
    return any(sign in around for sign in ("=", "--", "|"))


def _is_meant(context: CheckContext, crosses: re.Match[str]) -> bool:
    """Returns whether crosses are a numeral, or mask what is private or redacted."""
    before = context.before(crosses.start(), 12)
    if crosses[0] == "XXX":
        return bool(re.search(r"(?i)(?:article|chapter|part|vol\.|title) $", before))
    is_masked = _PRIVATE.search(before) or context.shared(_is_redacted)
    return len(crosses[0]) >= _MIN_MASK and bool(is_masked)


def _is_redacted(context: CheckContext) -> bool:
    return bool(context.occurrences(_REDACTING))
