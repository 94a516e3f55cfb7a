"""The numbers and dates in a text, under each reading that their spelling allows, the likeliest first."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal

from apostil.pipelines.calendar_names import months

_NUMBER = re.compile(
    r"\d{1,3}(?:[ '’\xa0\u202f\u2009]\d{3}(?!\d))+(?:[.,]\d+)*|\d+(?:[.,]\d+)*|(?<![\w.,)])\.\d+(?![.,]?\d)"
)
_GROUPING = str.maketrans("", "", " '’\xa0\u202f\u2009")
_FORMS = (  # with the mark that groups thousands
    (re.compile(r"\d*(?:\.\d+)?|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?"), ","),
    (re.compile(r"\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"), "."),
)
_MONEY = r"(?:[$€£¥₹]|[A-Z]{2,3})"
_MINUS = re.compile(rf"(?:(?<![\w.,%-])|(?<=[A-Z]{{2}}))[-−](?:{_MONEY} ?)?\Z")
_DASH = re.compile(rf"[-−–(] ?{_MONEY}? ?\Z")
_MINUS_AFTER = re.compile(r"-(?!\w)| ?CR\b")
_SCALE = re.compile(
    r"\s?(?:(%|per ?cent|prozent)|(millions?|mio|m)\b|(billions?|milliard(?:s|en?)?|mrd|bn)\b)", re.I
)
_SCALES = {1: -2, 2: 6, 3: 9}
# Digits raised after "10" are a power. After any other number they are a note mark, and no part of it.
_POWER = re.compile(r"(?:\s?[×x·*]\s?10|(?<=(?<![\d.,$€£¥₹])10))(⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2})(?![⁰¹²³⁴⁵⁶⁷⁸⁹])")
_MAX_NUMBER = 40
_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve",
    "zéro un deux trois quatre cinq six sept huit neuf dix onze douze",
    "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
)
_IN_WORDS = {word: n for words in _WORDS for n, word in enumerate(words.split())} | {
    **dict.fromkeys(["fourteen", "quatorze", "vierzehn"], 14),
    **dict.fromkeys(["fifteen", "quinze", "fünfzehn"], 15),
    **dict.fromkeys(["twenty", "vingt", "zwanzig"], 20),
    **dict.fromkeys(["thirty", "trente", "dreißig"], 30),
    **dict.fromkeys(["sixty", "soixante", "sechzig"], 60),
    **dict.fromkeys(["ninety", "neunzig"], 90),
}
_NUMBER_WORD = re.compile(
    rf"(?<![\w-])(?<!ty )(?:{'|'.join(_IN_WORDS)})(?![\w-])"
    r"(?! (?:hundred|thousand|million|cents?|mille|et un))",
    re.I,
)
_MONTHS = {
    name[:length]: month
    for name, month in months().items()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"  # juin or juillet
}
_MONTH = rf"(?P<m>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?"
_DATES = [
    re.compile(rf"(?:{form})(?!\d(?!\d:\d\d))", re.I)  # OCR may run a time into the date
    for form in (
        r"(?<!\d)(?P<y>\d{4})\s?[-./年]\s?(?P<m>\d\d?)\s?[-./月]\s?(?P<d>\d\d?)",
        r"(?<!\d)(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        r"(?<!\d)(?P<d>\d\d?) ?(?P<mark>[-./]) ?(?P<m>\d\d?) ?(?P=mark) ?(?P<y>\d{4}|\d\d)",
        r"(?<!\d)(?P<m>\d\d?) ?(?P<mark>[-/]) ?(?P<d>\d\d?) ?(?P=mark) ?(?P<y>\d{4}|\d\d)",
        r"(?<!\d)(?P<m>\d\d?)\.(?P<d>1[3-9]|[23]\d)\.(?P<y>\d{4})",
        rf"(?<!\d){_DAY}[-./\s]{{0,3}}(?:(?:day\s)?of\s|de\s)?{_MONTH}"
        r"[-.,/'’\s]{0,3}(?:de\s)?(?P<y>\d{4}|\d\d(?!,? \d{4}))",
        rf"\b{_MONTH}[-./\s]{{0,3}}{_DAY}[-,/\s]{{1,3}}(?P<y>\d{{4}})",
    )
]


def numbers(text: str) -> Iterator[tuple[Decimal, int, int]]:
    """Yields the value, start and end of each reading of each number."""
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        if end - start > _MAX_NUMBER:
            continue
        yield from _in_context(text, start, end)
        if " " in found[0]:  # "2 173,10" may also be a quantity and a price
            for space in re.finditer(" ", found[0]):
                yield from _in_context(text, start, start + space.start())
                yield from _in_context(text, start + space.end(), end)
    for found in _NUMBER_WORD.finditer(text):
        if (number := _IN_WORDS.get(found[0].lower())) is not None:
            yield Decimal(number), *found.span()


def dates(text: str) -> Iterator[tuple[date, int, int]]:
    """Yields the value, start and end of each reading of each date."""
    for form in _DATES:
        for found in form.finditer(text):
            year = int(found["y"])
            if len(found["y"]) == 2:
                year += 2000 if year < 69 else 1900
            with suppress(ValueError):
                month = _MONTHS.get(found["m"].lower()) or int(found["m"])
                yield date(year, month, int(found["d"])), *found.span()


def _in_context(text: str, start: int, end: int) -> Iterator[tuple[Decimal, int, int]]:
    """Yields the readings of some digits, with the sign and the scale that stand around them."""
    signs, before = [1], max(start - 6, 0)
    if minus := _MINUS.search(text, before, start):
        signs = [-1]
    elif _MINUS_AFTER.match(text, end):
        signs = [-1, 1]
    elif (dash := _DASH.search(text, before, start)) and not text[dash.start() - 1 : dash.start()].isalnum():
        signs = [1, -1]
    scale, power = _SCALE.match(text, end), _POWER.match(text, end)
    digits, first = text[start:end].translate(_GROUPING), minus.start() if minus else start
    for form, thousands in _FORMS:
        if form.fullmatch(digits):
            value = Decimal(digits.replace(thousands, "").replace(",", "."))
            for sign in signs:
                if power:
                    exponent = int(unicodedata.normalize("NFKC", power[1]).replace("−", "-"))
                    base = Decimal(1) if power.start(1) == end else value
                    yield base.copy_sign(sign).scaleb(exponent), first, power.end()
                yield value.copy_sign(sign), first, end
                if scale and scale.lastindex:
                    yield value.copy_sign(sign).scaleb(_SCALES[scale.lastindex]), first, scale.end()
