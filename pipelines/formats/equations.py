"""Office equations (OMML) on one line, as people type them: `E=(1/2)mv^2`."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from apostil.pipelines.formats.elements import child, local_name
from apostil.pipelines.formats.package import Element, parse

_PREFIX = re.compile(rb"[<\s]([A-Za-z_][\w.-]*):[A-Za-z_]")
_NUMBER = r"[0-9]+(?:[.,][0-9]+)?"
# Two letters are a product, and three or more a word.
_ATOM = re.compile(rf"{_NUMBER}|[^\W\d_]{{3,}}|\S[\u0300-\u036f\u20d0-\u20ff]*|[′″‴]+")
_INDEX = re.compile(r"[^\W_]+")
_PLAIN_FRACTION = re.compile(r"[0-9]+/[0-9]+")
_SCRIPT = re.compile(r"[_^]\w+")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SEPARATORS = {"oMathPara": "\n", "eqArr": "; ", "mr": ", ", "m": "; "}
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
_UNSHOWN = {"del", "moveFrom"}
# PowerPoint stores variables as Unicode's bold and italic letters, which nobody types. ℝ and ℒ stay.
_STYLED = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (0x210E, *range(0x1D400, 0x1D49C), *range(0x1D6A8, 0x1D7D8))
} | dict.fromkeys(range(0x2061, 0x2065), "")


def linear(equation: Element) -> str:
    """Returns an `m:oMath` as text, or an `m:oMathPara` with a line for each equation."""
    return _text(equation).strip()


def linear_from_markup(markup: bytes) -> str:
    """Returns the same for an equation that was cut out of its part, and so declares no namespaces."""
    prefixes = set(_PREFIX.findall(markup)) - {b"xml", b"xmlns"}
    declarations = b"".join(b' xmlns:%b="urn:%b"' % (prefix, prefix) for prefix in prefixes)
    return linear(parse(b"<equation%b>%b</equation>" % (declarations, markup)))


def _text(element: Element) -> str:
    name = local_name(element)
    if name.endswith("Pr") or name in _UNSHOWN:
        return ""
    if name == "t":
        return (element.text or "").translate(_STYLED)
    if name in _STRUCTURES:
        return _STRUCTURES[name](element)
    if name in _SEPARATORS:
        text = _SEPARATORS[name].join(filter(None, map(_text, element.iterchildren("*"))))
        return text.replace("&", "") if name == "eqArr" else text  # there it only aligns the lines
    pieces = [(local_name(inner), text) for inner in element.iterchildren("*") if (text := _text(inner))]
    return "".join(_in_sequence(pieces))


def _in_sequence(pieces: list[tuple[str, str]]) -> Iterator[str]:
    """Yields neighbours with the brackets and spaces that keep them apart."""
    texts = ["", *(text for _, text in pieces), ""]
    for (name, text), before, after in zip(pieces, texts, texts[2:], strict=False):
        follows = before[-1:].isalnum() or before.endswith((")", "]", "/"))
        leads = after[:1].isalnum() or after.startswith(("(", "[", "√", "/"))
        if name == "f" and before[-1:].isdigit() and _PLAIN_FRACTION.fullmatch(text) and not leads:
            yield f" {text}"  # a mixed number
        elif name == "f" and (follows or leads):
            yield f"({text})"
        else:
            opens = name in {"func", "limLow"} and before[-1:].isalnum()
            closes = name in _OPEN_ENDED and text[-1].isalnum() and after[:1].isalnum()
            yield f"{' ' * opens}{text}{' ' * closes}"


def _argument(element: Element, name: str) -> str:
    found = child(element, name)
    return "" if found is None else _text(found).strip()


def _setting(element: Element, name: str, default: str) -> str:
    """Returns the value of one of a structure's properties."""
    found = element.find(f"{{*}}{local_name(element)}Pr/{{*}}{name}")
    return default if found is None else next(iter(found.values()), default)


def _is_bracketed(text: str) -> bool:
    if not (closer := _CLOSERS.get(text[:1])):
        return False
    depth = 0
    for at, sign in enumerate(text, 1):
        if not (depth := depth + (sign == text[0]) - (sign == closer)):
            return at == len(text)
    return False


def _grouped(text: str) -> str:
    return text if not text or _ATOM.fullmatch(text) or _is_bracketed(text) else f"({text})"


def _scripts(lower: str, upper: str) -> str:
    lower = lower if _INDEX.fullmatch(lower) else _grouped(lower)
    return f"{lower and '_'}{lower}{'^' if upper.strip('′″‴') else ''}{_grouped(upper)}"


def _scripted(element: Element) -> str:
    base, scripts = _argument(element, "e"), _scripts(_argument(element, "sub"), _argument(element, "sup"))
    base = base if _INDEX.fullmatch(base) else _grouped(base)
    return f"{scripts} {base}" if local_name(element) == "sPre" else base + scripts


def _fraction(element: Element) -> str:
    terms = (_argument(element, name) for name in ("num", "den"))
    above, below = (term if _ATOM.fullmatch(_SCRIPT.sub("", term)) else _grouped(term) for term in terms)
    return f"{above}{'¦' if _setting(element, 'type', 'bar') == 'noBar' else '/'}{below}"


def _delimited(element: Element) -> str:
    inside = _setting(element, "sepChr", "|").join(map(_text, element.iterchildren("{*}e")))
    return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")


def _operator(element: Element) -> str:
    limits = _scripts(_argument(element, "sub"), _argument(element, "sup"))
    return f"{_setting(element, 'chr', '∫')}{limits} {_argument(element, 'e')}"


def _root(element: Element) -> str:
    degree, radicand = _argument(element, "deg"), _grouped(_argument(element, "e"))
    return _ROOTS[degree] + radicand if degree in _ROOTS else f"{radicand}^(1/{_grouped(degree)})"


def _function(element: Element) -> str:
    argument = _argument(element, "e")
    return _argument(element, "fName") + (argument if _is_bracketed(argument) else f" {argument}")


def _limit(element: Element) -> str:
    limit = _argument(element, "lim")
    return _argument(element, "e") + (
        _scripts(limit, "") if local_name(element) == "limLow" else _scripts("", limit)
    )


def _accent(element: Element) -> str:
    return _grouped(_argument(element, "e")) + _setting(element, "chr", "\u0302")


def _bar(element: Element) -> str:
    return _grouped(_argument(element, "e")) + (
        "\u0305" if _setting(element, "pos", "bot") == "top" else "\u0332"
    )


def _phantom(element: Element) -> str:
    return "" if _setting(element, "show", "1") in {"0", "off", "false"} else _argument(element, "e")


_STRUCTURES: dict[str, Callable[[Element], str]] = {
    **dict.fromkeys(("sSup", "sSub", "sSubSup", "sPre"), _scripted),
    **dict.fromkeys(("limLow", "limUpp"), _limit),
    "f": _fraction,
    "d": _delimited,
    "nary": _operator,
    "rad": _root,
    "func": _function,
    "acc": _accent,
    "bar": _bar,
    "phant": _phantom,
}
_OPEN_ENDED = {"sSup", "sSub", "sSubSup", "limLow", "limUpp", "rad", "func"}  # would run on into a neighbour
