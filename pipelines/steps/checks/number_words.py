"""Reads whole numbers written in English, French or German words."""

import re


def _counting(words: str, first: int, step: int) -> dict[str, int]:
    return {form: first + n * step for n, word in enumerate(words.split()) for form in word.split("/")}


_ENGLISH = {
    **_counting(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen", 0, 1
    ),
    **_counting("fifteen sixteen seventeen eighteen nineteen", 15, 1),
    **_counting("twenty thirty forty/fourty fifty sixty seventy eighty ninety hundred", 20, 10),
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
}
_FRENCH = {
    **_counting("zéro un/une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze", 0, 1),
    **_counting("quinze seize", 15, 1),
    **_counting(
        "vingt/vingts trente quarante cinquante soixante septante huitante nonante cent/cents", 20, 10
    ),
    "mille": 10**3,
    "million": 10**6,
    "millions": 10**6,
    "milliard": 10**9,
    "milliards": 10**9,
}
_GERMAN = {
    **_counting(
        "null ein/eins/eine/einem/einen/einer/eines zwei drei vier fünf sechs sieben acht neun zehn", 0, 1
    ),
    **_counting("elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn", 11, 1),
    **_counting("zwanzig dreißig/dreissig vierzig fünfzig sechzig siebzig achtzig neunzig hundert", 20, 10),
    "tausend": 10**3,
    "million": 10**6,
    "millionen": 10**6,
    "milliarde": 10**9,
    "milliarden": 10**9,
}
_GERMAN_PART = re.compile(
    "|".join([*sorted(_GERMAN, key=len, reverse=True), "und"]).replace("eins|", "eins(?!e|i)|")
)
_OPENING = re.compile("|".join({*_ENGLISH, *_FRENCH, *_GERMAN}), re.IGNORECASE)
_IRREGULAR_ORDINALS = {
    "first": "one",
    "second": "two",
    "third": "three",
    "fifth": "five",
    "eighth": "eight",
    "ninth": "nine",
    "twelfth": "twelve",
}
_AND = -1
_MAX_WORDS = 24  # words


def may_begin(text: str) -> bool:
    """Returns whether the text starts like a number in words."""
    return bool(_OPENING.match(text))


def english(value: int) -> str | None:
    """Returns the one English word for a number, if it has one."""
    return next((word for word, number in _ENGLISH.items() if number == value), None)


def cardinal(ordinal: str) -> str:
    """Returns "five" for "fifth"; "" for a word that is no English ordinal."""
    regular = re.sub("ieth$", "yth", ordinal).removesuffix("th") if ordinal.endswith("th") else ""
    return _IRREGULAR_ORDINALS.get(ordinal, regular)


def ending(words: list[str]) -> tuple[int, int]:
    """Returns how many of the last words make one number, and that number."""
    best = 0, 0
    for read in (_english, _french, _german):
        values: list[int] = []
        for count, word in enumerate(reversed(words[-_MAX_WORDS:]), 1):
            if not (parts := read(word)):
                break
            values[:0] = parts
            if count > best[0] and (value := _value(values, read is _french, read is _german)) is not None:
                best = count, value
    # On their own these are hundredths of a dollar, or what is left of "1.5 million".
    partial = best[0] == 1 and words[-1] in {"cent", "cents", "million", "millions", "millionen", "billion"}
    return (0, 0) if partial else best


def _english(word: str) -> list[int]:
    word = word.removesuffix(",") if word.endswith(("thousand,", "illion,")) else word
    return [_AND] if word == "and" else [_ENGLISH[word]] if word in _ENGLISH else []


def _french(word: str) -> list[int]:
    return [_AND] if word == "et" else [_FRENCH[word]] if word in _FRENCH else []


def _german(word: str) -> list[int]:
    parts = _GERMAN_PART.findall(word)
    return [_GERMAN.get(part, _AND) for part in parts] if "".join(parts) == word else []


def _value(values: list[int], french: bool, german: bool) -> int | None:
    """Returns the number that these parts make; None if they are out of order, as in "two thirty"."""
    if _AND in (values[0], values[-1]):
        return None
    total = group = 0
    room, scale = 100, 10**12  # the next part is below `room`, the next multiplier below `scale`
    previous = 0
    for position, value in enumerate(values):
        if value == _AND:
            if german and 0 < previous < 10 and 20 <= values[position + 1] < 100:  # "einundzwanzig"
                room = 100
            elif previous < 100 and not (french and values[position + 1] in (1, 11)):
                return None
        elif value >= 1000:
            if value >= scale:
                return None
            total, group, room, scale = total + (group or 1) * value, 0, 100, value
        elif value == 100:
            if group >= 100:
                return None
            group, room = (group or 1) * 100, 100
        elif french and (previous, value) == (4, 20):
            group, room = group + 76, 20
        elif value < room:
            group += value
            room = 20 if french and value == 60 else 10 if value >= 20 or (french and value == 10) else 0
        else:
            return None
        previous = value
    return total + group
