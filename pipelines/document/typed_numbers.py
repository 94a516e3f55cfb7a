"""Tells a clause number or bullet that was typed before new text, where the file numbers by itself."""

import re

from apostil.pipelines.document.model import Block, Document

_LAST_NUMBER = re.compile(r"(.*?)(\d{1,9})(\D*)")
_BULLETS = "-*•·–"


def automatic_label(document: Document[object], block: Block) -> str:
    """Returns the block's number or bullet, unless that is printed or typed."""
    return "" if document.format == "pdf" or block.text.startswith(block.label) else block.label


def without_number(line: str, label: str, reach: int) -> str:
    """Returns the line without a number that is `label`, or at most `reach` past it, at its start."""
    words = label.split()
    typed = line.split(maxsplit=len(words))
    if words and len(typed) > len(words) and _follows(" ".join(typed[:-1]), " ".join(words), reach):
        return typed[-1]
    return line


def shape(label: str) -> str:
    """Returns what the labels of one list level have in common, as "(a)" for "(iv)"."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", label)) if not label.isalpha() else label


def _follows(typed: str, label: str, reach: int) -> bool:
    if not any(map(str.isalnum, label)):
        return typed == label or typed in _BULLETS
    if ours := _LAST_NUMBER.fullmatch(label):
        theirs = _LAST_NUMBER.fullmatch(typed)
        return (
            theirs is not None
            and (theirs[1], theirs[3].rstrip(".")) == (ours[1], ours[3].rstrip("."))
            and 0 <= int(theirs[2]) - int(ours[2]) <= reach
        )
    # Letters and Roman numerals, but not a word in brackets or the "A" of "A party".
    is_numeral = re.fullmatch(r"\W*(?:([a-z])\1?|[ivxl]+)\W+", typed, re.IGNORECASE)
    return bool(is_numeral) and shape(typed) == shape(label) and typed.isupper() == label.isupper()
