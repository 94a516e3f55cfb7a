"""One section of a number format: digits, fractions and exponents.

A section is a list of tokens. A literal starts with a quotation mark; any other token is a code.
"""

import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

Show = Callable[[float], str]
EXPONENTS = {"E+", "E-", "e+", "e-"}
_PADDING = {"0": "0", "?": " ", "#": ""}
_NUDGE = 1 + 1e-15  # Excel rounds a half away from zero, and takes 1.005 for a half
_WIDE = Context(prec=1000, rounding=ROUND_HALF_UP)
_PLAIN = re.compile(r"(x*)#*0(?:\.0+)?(x*)")
_FRACTION = re.compile(r"(0+)x*/x*(0+|[1-9][0-9]*)")


def general(number: float) -> str:
    """Returns a number as the format General shows it: in eleven characters at most, the sign apart."""
    size = abs(number)
    if size < 1e11 and (size >= 1e10 or number.is_integer()):
        return str(round(number))
    if 1 <= size < 1e10:
        return f"{number * _NUDGE:.10g}"
    if 1e-4 <= size < 1 or (size < 1 and round(size, 9) == size):
        return f"{number * _NUDGE:.9f}".rstrip("0").rstrip(".")
    mantissa, _, exponent = f"{number:.5E}".partition("E")
    return f"{mantissa.rstrip('0').rstrip('.')}E{exponent}"


def literal(tokens: list[str]) -> str:
    return "".join(token.removeprefix('"') for token in tokens)


def section(tokens: list[str]) -> Show:
    """Returns the function that shows a number, without its sign, by these tokens."""
    if "general" in tokens:
        at = tokens.index("general")
        before, after = literal(tokens[:at]), literal(tokens[at + 1 :])
        return lambda number: f"{before}{general(number)}{after}".strip()
    tokens, grouped, scale = _without_commas(tokens)
    shape = "".join(token if len(token) == 1 and token in "0123456789#?./" else "x" for token in tokens)
    if not any(token in _PADDING for token in tokens):
        return lambda _: literal(tokens).strip()
    if plain := _PLAIN.fullmatch(shape):
        return _plain(tokens, plain, grouped, scale)
    if fraction := _FRACTION.search(shape.replace("#", "0").replace("?", "0")):
        show = _fraction(tokens, fraction, grouped)
    elif EXPONENTS.intersection(tokens):
        show, scale = _scientific(tokens, grouped), 1
    else:
        show = _decimal(tokens, grouped)
    return lambda number: " ".join(show(number * scale).split())


def _without_commas(tokens: list[str]) -> tuple[list[str], bool, float]:
    """Returns the tokens without their commas, whether they group thousands, and what scales the number.

    A comma between digits groups thousands, and one after them divides by a thousand.
    """
    kept: list[str] = []
    grouped, scale = False, 100.0 ** tokens.count("%")
    for index, token in enumerate(tokens):
        if token != "," or not kept or kept[-1] not in {*_PADDING, "."}:
            kept.append(token)
        elif next((later for later in tokens[index:] if later != ","), "") in _PADDING:
            grouped = True
        else:
            scale /= 1000
    return kept, grouped, scale


def _rounded(number: float, decimals: int, separator: str = "") -> str:
    if number < 10.0 ** (12 - decimals):
        return f"{number * _NUDGE:{separator}.{decimals}f}"
    return f"{_WIDE.quantize(Decimal(f'{number:.15g}'), Decimal(10) ** -decimals):{separator}f}"


def _plain(tokens: list[str], shape: re.Match[str], grouped: bool, scale: float) -> Show:
    """Returns the function for the usual case: one number between two literals."""
    before, after = literal(tokens[: shape.end(1)]).lstrip(), literal(tokens[shape.start(2) :]).rstrip()
    decimals, separator = shape[0].count("0") - 1, "," * grouped
    return lambda number: before + _rounded(number * scale, decimals, separator) + after


def _decimal(tokens: list[str], grouped: bool) -> Show:
    point = tokens.index(".") if "." in tokens else len(tokens)
    decimals = _places(tokens[point:])

    def show(number: float) -> str:
        whole, _, part = _rounded(number, decimals).partition(".")
        return _integer(tokens[:point], whole.lstrip("0"), grouped) + _fill(tokens[point:], part.rstrip("0"))

    return show


def _scientific(tokens: list[str], grouped: bool) -> Show:
    at = next(index for index, token in enumerate(tokens) if token in EXPONENTS)
    point = tokens.index(".") if "." in tokens[:at] else at
    mantissa, width, decimals = (
        _decimal(tokens[:at], grouped),
        _places(tokens[:point]),
        _places(tokens[point:at]),
    )

    def show(number: float) -> str:
        step = width or 1
        exponent = (math.floor(math.log10(number)) + (not width)) // step * step if number else 0
        if float(_rounded(number / 10.0**exponent, decimals)) >= 10**width:
            exponent += step
        sign = "-" if exponent < 0 else tokens[at][1].strip("-")
        power = _integer(tokens[at + 1 :], str(abs(exponent)))
        return f"{mantissa(number / 10.0**exponent)}{tokens[at][0]}{sign}{power}"

    return show


def _fraction(tokens: list[str], shape: re.Match[str], grouped: bool) -> Show:
    before, after = tokens[: shape.start()], literal(tokens[shape.end() :])
    above, below = tokens[slice(*shape.span(1))], tokens[slice(*shape.span(2))]
    bar, fixed = literal(tokens[shape.end(1) : shape.start(2)]), int(shape[2])

    def show(number: float) -> str:
        if fixed:
            numerator, denominator = int(_rounded(number * fixed, 0)), fixed
        else:
            numerator, denominator = (
                Fraction(number).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
            )
        if not _places(before):
            return f"{literal(before)}{_integer(above, str(numerator))}{bar}{denominator}{after}"
        whole, numerator = divmod(numerator, denominator)
        if not numerator and "0" not in above:
            return _integer(before, str(whole), grouped) + after
        integer = _integer(before, str(whole).lstrip("0"), grouped)
        return f"{integer}{_integer(above, str(numerator))}{bar}{denominator}{after}"

    return show


def _places(tokens: list[str]) -> int:
    return sum(token in _PADDING for token in tokens)


def _fill(tokens: list[str], digits: str) -> str:
    """Puts digits into the places from the left."""
    rest = iter(digits)
    return "".join(next(rest, _PADDING[t]) if t in _PADDING else t.removeprefix('"') for t in tokens)


def _integer(tokens: list[str], digits: str, grouped: bool = False) -> str:
    """Puts digits into the places from the right. The first place takes all that are left over."""
    pieces: list[str] = []
    rest, places, written = list(digits), _places(tokens), 0
    for token in reversed(tokens):
        if token not in _PADDING:
            pieces.append(token.removeprefix('"'))
            continue
        places -= 1
        taken = [rest.pop() for _ in range(min(len(rest), 1) if places else len(rest))]
        for digit in taken or _PADDING[token]:
            pieces.append(f"{digit}," if grouped and written and not written % 3 and digit != " " else digit)
            written += 1
    return "".join(reversed(pieces)) + "".join(rest)
