"""What a number format's locale, such as `[$-411]`, does to dates: eras and the names of weekdays."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apostil.pipelines.calendar_names import ENGLISH_WEEKDAYS

BUDDHIST = 543  # years ahead of the Gregorian calendar
Names = tuple[str, str, str]  # of an era: its initial, its short name and its full name
NO_ERA: Names = ("", "", "")
# By calendar, each era's first day and names, the latest first.
_ERAS: dict[int, list[tuple[tuple[int, int, int], Names]]] = {
    3: [
        ((2019, 5, 1), ("R", "令", "令和")),
        ((1989, 1, 8), ("H", "平", "平成")),
        ((1926, 12, 25), ("S", "昭", "昭和")),
        ((1912, 7, 30), ("T", "大", "大正")),
        ((1868, 1, 1), ("M", "明", "明治")),
    ],
    4: [((1912, 1, 1), ("", "民國", "中華民國"))],
    5: [((-2332, 1, 1), ("", "단기", "단기"))],
    7: [((1 - BUDDHIST, 1, 1), ("", "พ.ศ.", "พ.ศ."))],
}
_TAG = re.compile(r"\[\$[^]-]*-(?:([0-9A-Fa-f]{1,8})|([a-z]{2}-[A-Z]{2})[^],]*(?:,([0-9A-Fa-f]{1,4}))?)]")
_LANGUAGES = {"ja-JP": 0x411, "zh-TW": 0x404, "zh-CN": 0x804, "ko-KR": 0x412, "th-TH": 0x41E}
_CALENDARS = {0x411: 3, 0x404: 4, 0x41E: 7}  # that the codes `g` and `e` follow in each language
_ENGLISH = [(name[:3], name) for name in ENGLISH_WEEKDAYS]
_WEEKDAYS = {
    0x411: [(day, f"{day}曜日") for day in "月火水木金土日"],
    0x412: [(day, f"{day}요일") for day in "월화수목금토일"],
    0x404: [(f"週{day}", f"星期{day}") for day in "一二三四五六日"],
    0x804: [(f"周{day}", f"星期{day}") for day in "一二三四五六日"],
}


class Locale(NamedTuple):
    """How one format counts years and names weekdays."""

    calendar: int  # Windows' number for it
    calendar_years: bool  # `yyyy` counts in that calendar too
    first_year_named: bool  # as 元年
    weekdays: Sequence[tuple[str, str]]  # for `aaa` and `aaaa`, from Monday

    @classmethod
    def of(cls, code: str, *, names_era: bool) -> "Locale":
        """Returns a format's locale. One that names an era and states no locale is Japanese."""
        tag = _TAG.search(code)
        number = 0x411 * names_era
        if tag:
            number = int(tag[1], 16) if tag[1] else _LANGUAGES.get(tag[2], 0) | int(tag[3] or "0", 16) << 16
        language, stated = number & 0xFFFF, number >> 16 & 0x7F
        calendar = stated if stated in _ERAS else _CALENDARS.get(language, 0)
        return cls(
            calendar, stated in {5, 7}, "gannen" in code and "年" in code, _WEEKDAYS.get(language, _ENGLISH)
        )

    def era(self, year: int, month: int, day: int) -> tuple[Names, int]:
        """Returns the era of a Gregorian date, and its year in that era."""
        begun = (
            (names, year - first[0] + 1)
            for first, names in _ERAS.get(self.calendar, ())
            if (year, month, day) >= first
        )
        return next(begun, (NO_ERA, year))
