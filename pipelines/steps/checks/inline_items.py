"""Items in running text whose letters skip or repeat: "(a) …, (b) … and (d) …"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from apostil.pipelines.document.roman import roman_value
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.instrument import REDACTION
from apostil.pipelines.steps.checks.outline import KINDS

_ITEM = re.compile(r"\((?<= \()([a-h]|[ivx]{1,4})\)(?= ?[\w“\"$])")
_CITES = re.compile(
    rf"(?i)(?:\b(?:sub-?)?(?:{'|'.join(KINDS)}|items?|parts?)"
    r"|\d|\(\w{1,4}\)(?:,? (?:and|or|to|through)|,)?) $"
)
_CITED = re.compile(r" (?:above|below|of this|hereof|through|(?:and|or|to) \()")
_AFTER_AN_ITEM = re.compile(r"(?:[,;]| and| or| and/or) $")


def inline_items(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit where a list in one paragraph, having counted up from its first item, goes wrong."""
    lists: dict[tuple[int, bool], list[tuple[int, re.Match[str]]]] = {}
    paragraph = end = -1
    for item in _ITEM.finditer(context.text):
        if item.start() > end:
            paragraph, end = item.start(), context.text.index("\n", item.start())
        if not _CITES.search(context.before(item.start(), 24)) and not _CITED.match(context.text, item.end()):
            is_numeral = item[1][0] in "ivx"
            value = roman_value(item[1]) if is_numeral else ord(item[1]) - ord("a") + 1
            lists.setdefault((paragraph, is_numeral), []).append((value or 0, item))
    for items in lists.values():
        # Lists inside lists, or one after another, cannot be told apart.
        if items[0][0] != 1 or [value for value, _ in items].count(1) > 1:
            continue
        for (previous, earlier), (value, item) in pairwise(items):
            if value == previous + 1:
                continue
            between = context.text[earlier.end() : item.start()]
            is_plain = _AFTER_AN_ITEM.search(between[-8:]) and ". " not in between
            if is_plain and value - previous in {0, 2} and not _may_hide_an_item(between):
                how = f"has {item[0]} twice" if value == previous else f"jumps from {earlier[0]} to {item[0]}"
                word = context.after(item.end() + 1, 30).partition(" ")[0]
                yield CheckHit(
                    context.spans(item.start(), item.end() + 1 + len(word)),
                    f"This list {how}.",
                    key=item.start(),
                )
            break


def _may_hide_an_item(text: str) -> bool:
    """Returns whether text has a redaction, or a label that was not taken for an item."""
    return bool(
        REDACTION.search(text)
        or re.search(r"(?i)(?<![\w)])\(? ?(?:[a-z]|[ivx]{2,4}) ?\)|[a-z]\(\w+\) ", text)
    )
