"""Numbers whose words and digits disagree: "thirty (60)", "€5,000 (six thousand euros)"."""

import re
from collections.abc import Iterator

from apostil.pipelines.steps.checks import figures, number_words
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit

_SIGN = r"(?:(?:US|[ACS])?[$€£¥]|EUR|USD|GBP|CHF|CAD|AUD)"
_MONEY = (
    rf"(?:{_SIGN}|(?i:(?:US |U\.S\. |United States |Swiss )?(?:dollars?|euros?|francs?|franken)"
    r"|pounds?(?: sterling)?))"
)
_PERCENT = r"(?:%|(?i:per ?cent\.?|pour ?cent|prozent|vom hundert))"
_TIME = (
    r"(?i:(?:(?:business|working|calendar) )?(?:days?|weeks?|months?|years?|hours?)|jours?|mois|ans?|tagen?"
    r"|wochen|monaten?|jahren?)"
)
_UNIT = rf"(?:(?P<percent>{_PERCENT})|(?P<money>(?:d'|de )?{_MONEY})|(?P<time>{_TIME}))"
_DIGITS = (
    rf"(?P<sign>{_SIGN} ?)?(?P<digits>\d{{1,3}}(?:[ ,.']\d{{3}}){{1,4}}(?:[.,]\d\d?)?"
    rf"|\d{{1,12}}(?:[.,]\d\d?)?)(?:[.,][-–]{{1,2}})?(?: ?{_UNIT})?"
)
_BRACKETED = re.compile(r"\((?<![\d)]\()([^()\n]{1,160})\)")
_ONLY_DIGITS = re.compile(rf" ?{_DIGITS}(?: HT| TTC)? ?")
_ENDS_IN_DIGITS = re.compile(rf"(?<![\w.,/-]){_DIGITS} ?$")
_ENDS_IN_UNIT = re.compile(rf"(?: {_UNIT})?(?: only)? ?$")
_IN_WORDS = re.compile(r"(?i)(?:in words|in worten|i\. ?w\.|en (?:toutes )?lettres|say):? ")
_WORD = re.compile(r"[^\s-]+")
_NOT_WHOLE = {"point", "virgule", "komma", "half", "quarter", "demi"}
_VERB = re.compile(r" (?:is|are|was|were|has|have|had|est|sont|ist|sind)\b")
_ROUNDED = re.compile(r"(?:than|over|under|about|nearly|almost|approximately|environ|etwa|rund) $")
_COUNTS = re.compile(r" (?!the |an? )[^\W\d]")


def amounts(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each number in prose that disagrees with itself or with its neighbours."""
    for find in (_restated, figures.wrong_number_words, figures.misgrouped, figures.wrong_shares):
        yield from find(context)


def _restated(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each number that is given again in brackets, with another value."""
    for bracket in _BRACKETED.finditer(context.text):
        inside = bracket[1]
        if digits := _ONLY_DIGITS.fullmatch(inside):
            before = context.before(bracket.start(), 160)
            if not (words := _number_ending(before)):
                continue
            start = bracket.start() - len(before) + words[0]
            if _is_list_item(context, digits, bracket, words[1]):
                continue
        elif number_words.may_begin(inside := _IN_WORDS.sub("", inside, count=1)):
            before = context.before(bracket.start(), 40)
            words, digits = _number_ending(inside), _ENDS_IN_DIGITS.search(before)
            if not words or words[0] or not digits or digits["digits"][0] == "0":
                continue
            start = bracket.start() - len(before) + digits.start()
        else:
            continue
        _, value, unit = words
        if (
            _ROUNDED.search(context.before(start, 16))
            and not digits["digits"].isdecimal()
            and unit == "percent"
        ):
            continue
        if (
            _same_unit(unit, digits)
            and value != _whole(digits["digits"])
            and context.language(start) != "other"
        ):
            comment = f"The words say {value:,}, but the digits say {digits['digits']}."
            yield CheckHit(context.spans(start, bracket.end()), comment)


def _number_ending(text: str) -> tuple[int, int, str | None] | None:
    """Returns the start, the value and the kind of unit of the number in words that ends the text."""
    unit = _ENDS_IN_UNIT.search(text, max(len(text) - 32, 0))
    assert unit  # all of it is optional
    words = list(_WORD.finditer(text, 0, unit.start()))
    spelled = [word[0].lower().lstrip('[“"(') for word in words]
    count, value = number_words.ending(spelled)
    if not count or _NOT_WHOLE.intersection(spelled[-count - 2 : -count]):
        return None
    return words[-count].start(), value, unit.lastgroup


def _is_list_item(context: CheckContext, digits: re.Match[str], bracket: re.Match[str], value: int) -> bool:
    """Returns whether bracketed digits number an item or a note, or are a year, and so no amount."""
    if not digits[0].isdecimal():
        return False
    if _VERB.match(context.text, bracket.end()):
        return True
    number = int(digits[0])
    if 1900 <= number <= 2100 and value < 100:
        return True
    before = context.before(bracket.start(), 300)
    listed = re.search(rf"(?:^|[:;,.] )\({number - 1}\) ", before)
    return bool(listed) or (value == 1 and not _COUNTS.match(context.text, bracket.end()))


def _same_unit(unit: str | None, digits: re.Match[str]) -> bool:
    """Returns whether words and digits count the same thing, unlike "two years (24 months)"."""
    theirs = "money" if digits["sign"] else digits.lastgroup
    if theirs == "digits":
        return True
    return theirs != "time" and (
        unit == theirs or (unit is None and (theirs == "money" or digits.re is _ENDS_IN_DIGITS))
    )


def _whole(digits: str) -> int:
    """Returns the digits' value without the cents, which words often leave out."""
    return int(re.sub(r"[.,]\d\d?$|\D", "", digits))
