"""Filters with which templates turn values into words."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup


def sentence(text: str) -> str:
    """Returns the text as a sentence. A first word that is an address or a name in code keeps its case."""
    start = text[:1].upper() if text.partition(" ")[0].isalpha() else text[:1]
    return f"{start}{text[1:]}{'' if text.endswith(('.', '?')) else '.'}"


def label(name: str) -> str:
    """Returns a name such as `due_date` as words for people."""
    words = re.sub(r"\biban(?=s?\b)", "IBAN", name.replace("_", " ").replace("-", " "))
    return words[:1].upper() + words[1:]


def figure(number: float, places: int = 0) -> str:
    return f"{number:,.{places}f}"


def money(amount: float) -> str:
    return figure(amount, 4 if 0 < amount < 0.01 else 2)


def counted(number: float, noun: str) -> str:
    return f"{number:,.15g} {noun}{'' if number == 1 else 's'}"


def setting(value: object, name: str) -> str:
    """Returns a value from the audit log in the units of its form."""
    match name, value:
        case _, None:
            return "unlimited"
        case _, list(items):
            return ", ".join(map(str, items)) or "none"
        case "link_ttl", int(seconds):
            return counted(round(seconds / 60, 2), "minute")
        case "retention_days", int(days) | float(days):
            return counted(days, "day")
    return figure(value) if type(value) is int else str(value)


def duration(milliseconds: int) -> str:
    seconds = milliseconds / 1000
    return (
        f"{max(seconds, 0.1):.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {seconds % 60 // 1:.0f} s"
    )


def moment(time: int | str) -> Markup:
    """Returns a `<time>` for milliseconds or ISO text. A script shows it in the reader's own time zone."""
    at = datetime.fromisoformat(time) if isinstance(time, str) else datetime.fromtimestamp(time // 1000, UTC)
    return Markup('<time datetime="{}">{}</time>').format(at.isoformat(), f"{at.day} {at:%b %Y, %H:%M} UTC")


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (sentence, label, figure, money, counted, setting, duration, moment)
}
