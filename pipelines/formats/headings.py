"""Tells headings from the clauses that contracts set in heading styles for the sake of their numbers."""

import re

_MAX_CHARACTERS = 150
_MAX_WORDS = 4  # of a heading that ends as a sentence does, unless it is in title case
_LIST_ITEM_END = re.compile(r"[;,；，](?:\s+\w{1,4}(?:/or)?)?$")
_OPENING, _CLOSING = "[(“\"'«„ \t", "])”\"'» \t\n\u00a0"


def is_heading(text: str, *, numbered: bool) -> bool:
    """Returns whether a paragraph in a heading style reads as a heading, and not as a clause or list item."""
    text = text.lstrip(_OPENING).rstrip(_CLOSING)
    if len(text) > _MAX_CHARACTERS:
        return not numbered and not text.endswith((".", ":", ";", "。"))
    if not numbered:
        return True
    words = text.split()
    if text.endswith(("。", ";")) or (words and words[0].islower() and _LIST_ITEM_END.search(text)):
        return False
    if "; " in text[-9:] and _LIST_ITEM_END.search(text):
        return False
    if not text.endswith((".", ":", ",")):
        return True
    long_words = [word for word in words if len(word) > 3]
    in_title_case = sum(word.islower() for word in long_words) * 4 <= len(long_words)
    return not words[0].islower() and (len(words) <= _MAX_WORDS or (in_title_case and text.endswith(".")))
