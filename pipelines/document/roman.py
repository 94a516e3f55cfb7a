"""Roman numerals, written and read."""

_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)
_SIGNS = dict(
    zip(("M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"), _VALUES, strict=True)
)


def roman(number: int) -> str:
    """Returns a positive number in capitals, as "XIV"."""
    written = ""
    for sign, worth in _SIGNS.items():
        count, number = divmod(number, worth)
        written += sign * count
    return written


def roman_value(numeral: str) -> int:
    """Returns the number that a numeral in either case stands for; 0 if it has any other character."""
    values = [_SIGNS.get(letter, 0) for letter in numeral.upper()]
    if not all(values):
        return 0
    return sum(-one if one < after else one for one, after in zip(values, [*values[1:], 0], strict=False))
