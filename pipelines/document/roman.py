"""Roman numerals, written and read."""

_SIGNS = {
    **{"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40},
    **{"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1},
}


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
