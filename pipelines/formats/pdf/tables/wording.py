"""What a few words are likely to be, told by their characters alone."""

import re

_CURRENCY = "$€£¥₹₩₪₽"
# A number with its sign, unit or note mark; a date in digits; or what stands in for a missing number.
_FIGURE = re.compile(
    r"(?![\d/]+\)?\.$)(?:[A-Z]{1,3}\s?)?[^\w\"“]{0,5}\d[\W\d]*(?<![,\-–/:])(?:[^\W\d]{1,3}\W{0,2})?"
    rf"|[{_CURRENCY}]?\s*(?:[-–—−‒†‡#…]{{1,3}}|\.\.\.?|\[?\*+\]?|[nN][./]?[aA]\.?) ?%?"
)
_MONEY = re.compile(r"\d[.,]\d\d(?:[-+)]| ?(?:CR|DR|[SH€]))?$")
_YEAR = re.compile(r"(?:[A-Z]{1,3} ?)?(?:19|20)\d\d(?:[-–/](?:19|20)?\d\d)?\W?\w?")
_MARKER = re.compile(
    r"[•◦▪■□●○‣►➢✓✔·§☐☒☑¨o\uf000-\uf8ff]"
    r"|\(?(?:\d{1,3}|[a-zA-Z]{1,2}|[ivxl]{1,6}|[IVXL]{1,6})\)"
    r"|(?:\d{1,3}|[a-zA-Z]|[ivxl]{1,6}|[IVXL]{1,6})\.|\[\w{1,8}\]"
    r"|(?i:(?:section|article|clause|§)\s?)?\d{1,2}(?:\.\d{1,2})+\.?(?:\([a-z]\))?"
    r"|(?i:section|article|clause|§)\s?[\dIVXL]+\W?"
    r"|(?i:exhibit|schedule|annex|appendix|attachment)\s[\dA-Z][\w.()-]{0,7}"
)
_BULLET = re.compile(r"[•◦▪●‣►➢·\uf0a7\uf0b7\uf0d8]")
_CAPTION = re.compile(
    r"(?i:table|tabelle|tableau|tabla|tabella|tabel|tab\.|exhibit|figure|fig\.|chart)\s?[A-Z]{0,3}[-.]?\d"
    r"|(?i:sources?|notes?|quelle|fuente) ?:"
)
_MATHEMATICS = re.compile(r"[=∈∉⊂⊆⊇∪∩→⇒⇔↦∀∃∑∏∫∂√≠≡∘⊗⊕{}]")
_TYPED_RULE = re.compile(r"[-=─━═+|\s\xad]+")
_DASHES = re.compile(r"[-=─━═]{3}")
PREFIXES = frozenset(
    [*_CURRENCY, "US$", "<", ">", "≤", "≥", "±", "("]
)  # stand apart, but belong to what follows
SUFFIXES = frozenset(["%", ")", ")%", "%)"])


def is_figure(text: str) -> bool:
    """Returns whether this is a number or its stand-in: something that never wraps to a second line."""
    return len(text) < 32 and _FIGURE.fullmatch(text) is not None


def is_money(text: str) -> bool:
    """Returns whether this is a number with two decimals."""
    return is_figure(text) and _MONEY.search(text) is not None


def is_year(text: str) -> bool:
    return _YEAR.fullmatch(text) is not None


def is_marker(text: str) -> bool:
    """Returns whether this could be the bullet or number before a list item or clause."""
    return _MARKER.fullmatch(text) is not None


def is_bullet(text: str) -> bool:
    return _BULLET.fullmatch(text) is not None


def is_caption(text: str) -> bool:
    """Returns whether this opens as a table's title or note does."""
    return _CAPTION.match(text) is not None


def is_redaction_notice(text: str) -> bool:
    return "confidential treatment" in text.lower()


def is_typed_rule(text: str) -> bool:
    """Returns whether a line is only dashes, as typewritten tables have for rules."""
    return text[0] in "-=─━═+|" and bool(_TYPED_RULE.fullmatch(text) and _DASHES.search(text))


def is_mathematics(text: str) -> bool:
    return _MATHEMATICS.search(text) is not None


def goes_on(before: str, after: str) -> bool:
    """Returns whether a line reads as the rest of the line before it."""
    if before.endswith(("\xad", ",", "/", "&", " and", " of", " or", " the", " for", " to", " in")):
        return True
    opens_alike = before[0].islower() and " " not in before
    return (after[0].islower() and not opens_alike) or (after[0] in "(&" and not is_marker(after.split()[0]))
