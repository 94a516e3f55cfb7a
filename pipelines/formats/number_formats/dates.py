"""One section of a number format that shows a date, a time or a duration."""

import re
from datetime import datetime

from openpyxl.utils.datetime import WINDOWS_EPOCH

from apostil.pipelines.calendar_names import ENGLISH_MONTHS, ENGLISH_WEEKDAYS
from apostil.pipelines.formats.number_formats.digits import Show, general
from apostil.pipelines.formats.number_formats.locales import BUDDHIST, NO_ERA, Locale

CODE = re.compile(r"y+|e+|g+|b{2,}|a{3,}|m+|d+|h+|s+|\[(?:h+|m+|s+)\]|am/pm|a/p|A/P")
_INVENTED_DAYS = {0: (1900, 1, 0), 60: (1900, 2, 29)}  # Excel takes 1900 for a leap year
_LAST_DAY = datetime.max.toordinal()  # noqa: DTZ901
_HALVES = {"am/pm": ("AM", "PM"), "A/P": ("A", "P"), "a/p": ("a", "p")}
_FIELDS = {
    "y": ("{short_year:02}", "{short_year:02}", "{year}"),
    "m": ("{month}", "{month:02}", "{month_name:.3}", "{month_name}", "{month_name:.1}", "{month_name}"),
    "d": ("{day}", "{day:02}", "{weekday:.3}", "{weekday}"),
    "e": ("{era_year}", "{era_year:0>2}"),
    "g": ("{era[0]}", "{era[1]}", "{era[2]}"),
    "b": ("", "{short_buddhist_year:02}", "{buddhist_year}"),
    "a": ("", "", "{local_weekday[0]}", "{local_weekday[1]}"),
    "h": ("{hour}", "{hour:02}"),
    "minute": ("{minute}", "{minute:02}"),
    "s": ("{second}", "{second:02}"),
}


def section(tokens: list[str], epoch: datetime, locale: Locale) -> Show:
    """Returns the function that shows a serial number by these tokens."""
    template, decimals = _template(tokens)
    has_eras = locale.calendar_years or any(token[0] in "eg" for token in tokens)
    halves = next((_HALVES[token] for token in tokens if token in _HALVES), ())
    ticks_a_second, first_day, since_1900 = 10**decimals, epoch.toordinal(), epoch == WINDOWS_EPOCH

    def show(serial: float) -> str:
        if serial + first_day >= _LAST_DAY + 1:
            return general(serial)
        seconds, ticks = divmod(int(serial * 86400 * ticks_a_second + 0.5), ticks_a_second)
        days, hour = divmod(seconds // 3600, 24)
        date = datetime.fromordinal(min(first_day + days + (since_1900 and days < 60), _LAST_DAY))
        year, month, day = (since_1900 and _INVENTED_DAYS.get(days)) or (date.year, date.month, date.day)
        era, era_year = locale.era(year, month, day) if has_eras else (NO_ERA, year)
        weekday = (first_day + days - 1) % 7
        year = era_year if locale.calendar_years else year
        return template.format(
            year=year,
            short_year=year % 100,
            buddhist_year=date.year + BUDDHIST,
            short_buddhist_year=(date.year + BUDDHIST) % 100,
            era=era,
            era_year="元" if era_year == 1 and locale.first_year_named else f"{era_year}",
            local_weekday=locale.weekdays[weekday],
            month=month,
            month_name=ENGLISH_MONTHS[month - 1],
            day=day,
            weekday=ENGLISH_WEEKDAYS[weekday],
            hour=(hour - 1) % 12 + 1 if halves else hour,
            minute=seconds // 60 % 60,
            second=seconds % 60,
            ticks=ticks,
            half=halves and halves[hour // 12],
            h=seconds // 3600,
            m=seconds // 60,
            s=seconds,
        )

    return show


def _template(tokens: list[str]) -> tuple[str, int]:
    """Returns a template for `str.format`, and the number of decimals that the seconds have."""
    pieces: list[str] = []
    units = ["", *(token.strip("[")[0] for token in tokens if CODE.fullmatch(token)), ""]
    seen = decimals = 0
    for token in tokens:
        if token == "0" and pieces and pieces[-1].startswith((".", "{ticks")):
            decimals += 1
            pieces[len(pieces) - (decimals > 1) :] = [f"{{ticks:0{decimals}}}"]
        elif CODE.fullmatch(token):
            seen += 1
            pieces.append(_field(token, beside_time=units[seen - 1] == "h" or units[seen + 1] == "s"))
        else:
            pieces.append(token.removeprefix('"').replace("{", "{{").replace("}", "}}"))
    return "".join(pieces).strip(), decimals


def _field(code: str, *, beside_time: bool) -> str:
    if code in _HALVES:
        return "{half}"
    if code[0] == "[":
        return f"{{{code[1]}:0{len(code) - 2}}}"
    forms = _FIELDS["minute" if beside_time and code in {"m", "mm"} else code[0]]
    return forms[min(len(code), len(forms)) - 1]
