"""The counts and lengths that attributes hold."""

import re
from functools import lru_cache

_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(cm|mm|in|pt|pc|px)")
_PERCENTAGE = re.compile(r"[-+]?\d{0,9}\.?\d{1,20}(?=%)")
_CENTIMETRES = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72, "pc": 2.54 / 6, "px": 2.54 / 96}


@lru_cache(maxsize=4096)
def centimetres(length: str | None) -> float:
    """Returns a length in centimetres, and anything that is no length as 0."""
    match = _LENGTH.match(length or "")
    return float(match[1]) * _CENTIMETRES[match[2]] if match else 0


def percentage(value: str) -> float:
    """Returns "50%" as 0.5, and anything that is no percentage as 0."""
    match = _PERCENTAGE.match(value)
    return float(match[0]) / 100 if match else 0


def number(value: str | None, default: int = 1) -> int:
    """Returns the value of an attribute that counts something."""
    return int(value) if value and value.isdecimal() and len(value) < 19 else default
