"""A number in each of Word's common number formats."""

import re
from collections.abc import Callable
from functools import partial
from string import ascii_lowercase

from apostil.pipelines.document.roman import roman

_MAX_NUMBER = 32_767  # Word counts no further in letters or words
_UNITS = [
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINAL_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "y": "ieth",
    "": "th",
}
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_HAN = "〇一二三四五六七八九"
_HANGUL = "영일이삼사오육칠팔구"
_KOREAN_UNITS = ("", "하나", "둘", "셋", "넷", "다섯", "여섯", "일곱", "여덟", "아홉")
_KOREAN_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_HALF_WIDTH_KANA = "".join(map(chr, range(ord("ｱ"), ord("ﾝ")))) + "ｦﾝ"
_KANA = "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
_IROHA = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン"


def _letters(alphabet: str, number: int) -> str:
    """Returns the letter for a number. After z come aa, bb and cc."""
    rounds, index = divmod(number - 1, len(alphabet))
    return alphabet[index] * (rounds + 1)


def _cycle(signs: str, number: int) -> str:
    return signs[(number - 1) % len(signs)]


def _series(first: str, length: int, number: int) -> str:
    return chr(ord(first) + number - 1) if number <= length else str(number)


def _digits(digits: str, number: int) -> str:
    return "".join(digits[int(digit)] for digit in str(number))


def _ordinal(number: int) -> str:
    ending = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _words(number: int) -> str:
    for worth, name in ((1000, "thousand"), (100, "hundred")):
        if number >= worth:
            count, rest = divmod(number, worth)
            return f"{_words(count)} {name}" + (f" {_words(rest)}" if rest else "")
    if number < 20:
        return _UNITS[number]
    return _TENS[number // 10 - 2] + (f"-{_UNITS[number % 10]}" if number % 10 else "")


def _ordinal_words(number: int) -> str:
    words = _words(number)
    ending = next(ending for ending in _ORDINAL_ENDINGS if words.endswith(ending))
    return words.removesuffix(ending) + _ORDINAL_ENDINGS[ending]


def _counted(digits: str, ten: str, number: int) -> str:
    """Returns a number below 100 with a sign for ten, as in 二十三."""
    if number >= 100:
        return _digits(digits, number)
    tens, units = divmod(number, 10)
    written = (digits[tens] if tens > 1 else "") + ten if tens else ""
    return written + (digits[units] if units else "")


def _hebrew(number: int) -> str:
    hundreds, rest = divmod(number, 100)
    written = (
        "ת" * (hundreds // 4) + " קרש"[hundreds % 4] + " יכלמנסעפצ"[rest // 10] + " אבגדהוזחט"[rest % 10]
    )
    return written.replace(" ", "").replace("יה", "טו").replace("יו", "טז")


def _legal(digits: str, powers: str, number: int) -> str:
    """Returns a number in the signs that cannot be altered by a stroke, as in 壹佰零贰."""
    places = zip(reversed(str(number)), ["", *powers], strict=False)
    signs = [digits[0] if digit == "0" else digits[int(digit)] + power for digit, power in places]
    return re.sub(f"{digits[0]}+", digits[0], "".join(reversed(signs))).rstrip(digits[0])


def _korean_words(number: int) -> str:
    tens, units = divmod(number, 10)
    return _KOREAN_TENS[tens] + _KOREAN_UNITS[units] if number < 100 else str(number)


_HAN_COUNTING = partial(_counted, _HAN, "十")
_FORMATS: dict[str, Callable[[int], str]] = {
    "lowerLetter": partial(_letters, ascii_lowercase),
    "upperLetter": partial(_letters, ascii_lowercase.upper()),
    "lowerRoman": lambda number: roman(number).lower(),
    "upperRoman": roman,
    "ordinal": _ordinal,
    "cardinalText": lambda number: _words(number).capitalize(),
    "ordinalText": lambda number: _ordinal_words(number).capitalize(),
    "hex": "{:X}".format,
    "numberInDash": "- {} -".format,
    "chicago": partial(_letters, "*†‡§"),
    "russianLower": partial(_letters, _RUSSIAN),
    "russianUpper": partial(_letters, _RUSSIAN.upper()),
    "α": partial(_letters, "αβγδεζηθικλμνξοπρστυφχψω"),
    "Α": partial(_letters, "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ"),
    "hebrew1": _hebrew,
    "hebrew2": partial(_cycle, "אבגדהוזחטיכלמנסעפצקרשת"),
    "arabicAlpha": partial(_cycle, "أبتثجحخدذرزسشصضطظعغفقكلمنهوي"),
    "arabicAbjad": partial(_cycle, "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ"),
    "hindiNumbers": partial(_digits, "०१२३४५६७८९"),
    "thaiNumbers": partial(_digits, "๐๑๒๓๔๕๖๗๘๙"),
    "decimalFullWidth": partial(_digits, "０１２３４５６７８９"),
    "decimalEnclosedCircle": partial(_series, "①", 20),
    "decimalEnclosedCircleChinese": partial(_series, "①", 10),
    "decimalEnclosedParen": partial(_series, "⑴", 20),
    "decimalEnclosedFullstop": partial(_series, "⒈", 20),
    "ideographDigital": partial(_digits, _HAN),
    "ideographTraditional": partial(_cycle, "甲乙丙丁戊己庚辛壬癸"),
    "ideographZodiac": partial(_cycle, "子丑寅卯辰巳午未申酉戌亥"),
    "aiueoFullWidth": partial(_cycle, _KANA),
    "irohaFullWidth": partial(_cycle, _IROHA),
    "ganada": partial(_cycle, "가나다라마바사아자차카타파하"),
    "chosung": partial(_cycle, "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
    **dict.fromkeys(("chineseCounting", "chineseCountingThousand", "japaneseCounting"), _HAN_COUNTING),
    **dict.fromkeys(("taiwaneseCounting", "taiwaneseCountingThousand"), _HAN_COUNTING),
    "koreanCounting": partial(_counted, _HANGUL, "십"),
    "koreanDigital": partial(_digits, _HANGUL),
    "koreanDigital2": partial(_digits, "零一二三四五六七八九"),
    "koreanLegal": _korean_words,
    "chineseLegalSimplified": partial(_legal, "零壹贰叁肆伍陆柒捌玖", "拾佰仟萬"),
    "ideographLegalTraditional": partial(_legal, "零壹貳參肆伍陸柒捌玖", "拾佰仟萬"),
    "japaneseLegal": lambda number: _legal("〇壱弐参四伍六七八九", "拾百阡萬", number).replace("〇", ""),
    **dict.fromkeys(("japaneseDigitalTenThousand", "taiwaneseDigital"), partial(_digits, _HAN)),
    "decimalFullWidth2": partial(_digits, "０１２３４５６７８９"),
    "ideographEnclosedCircle": partial(_series, "㊀", 10),
    "aiueo": partial(_cycle, _HALF_WIDTH_KANA),
    "thaiLetters": partial(_letters, "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ"),
}


def numeral(number: int, form: str) -> str:
    """Returns a number as written in a format; as a decimal in an unknown one.

    `form` is a w:numFmt, or the first item of a custom format, such as "001".
    """
    if form in {"none", "bullet"}:
        return ""
    if form in _FORMATS and 0 < number <= _MAX_NUMBER:
        return _FORMATS[form](number)
    return str(number).zfill(2 if form == "decimalZero" else len(form) if form.isdecimal() else 0)
