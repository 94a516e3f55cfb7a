"""What a person would call each paragraph of the body."""

import re
from typing import NamedTuple

_MAX_HEADING = 60
_TYPED = re.compile(
    r"(?P<dotted>\d{1,3}(?:\.\d{1,3})+)(?:\.?\t|\.?\s+(?=[A-Z“\"(]))"
    r"|(?P<top>\d{1,3})\.\s+(?=\w)"
    r"|(?P<item>\((?:[a-z]|[ivx]{2,5})\))\s"
    r"|(?P<named>(?i:article|section|schedule|exhibit|annex|appendix)\s(?:\d[\d.]*|[IVXL]+|[A-Z])\b)"
    r"(?:\s*$|\s*[\t\n:–—-]|\.?\s+[A-Z])"
)
_CONTENTS_ENTRY = re.compile(r"\t[\divx]+\s*")
_ANNEX = re.compile(r"(?:schedule|exhibit|annex|appendix)\s", re.IGNORECASE)
_NAMED = re.compile(r"[^\W\d]{3,}\.?\s+\w|§|第")  # "Article IV" needs no "clause" before it
_DOTTED = re.compile(r"\d\.\d")
_ROMAN_AFTER = {"(i)": "(h)", "(v)": "(u)", "(x)": "(w)"}


class Label(NamedTuple):
    """A paragraph's number or bullet."""

    text: str
    level: int  # from 0
    series: str  # the same for paragraphs that are counted together; empty for a bullet
    complete: bool  # it repeats the numbers of higher levels, as "18.1" does
    first: bool = False  # of its level, since the count began


class _Clause(NamedTuple):
    label: Label
    name: str


class Locations:
    """Follows the headings and clause numbers of a body, to name each paragraph in turn."""

    def __init__(self) -> None:
        self._open: list[_Clause] = []  # from the outermost
        self._section = ""  # the heading or clause that unnumbered paragraphs are counted from, with a comma
        self._count = 0
        self._interrupted = False  # by an unnumbered paragraph, since the last clause
        self._in_contents = False

    def next(self, text: str, heading: int, label: Label | None) -> str:
        """Returns the location of the next paragraph with text."""
        # A table of contents often ends in its schedules, without page numbers.
        continued = self._in_contents and not heading and _ANNEX.match(text)
        self._in_contents = bool(continued or _CONTENTS_ENTRY.fullmatch(text, max(text.rfind("\t"), 0)))
        if label is None and text[0] in "(0123456789ASE" and not self._in_contents:
            label = self._typed(text)
        if label and label.series and any(map(str.isalnum, label.text)):
            return self._clause(label, heading)
        if heading:
            words = " ".join(text.split())
            name = f"“{words if len(words) <= _MAX_HEADING else words[:_MAX_HEADING].rstrip() + '…'}”"
            self._open, self._section, self._count = [], f"{name}, ", 0
            return f"heading {name}"
        self._count += 1
        self._interrupted = True
        return f"{self._section}paragraph {self._count}"

    def in_table(self, text: str, heading: int, label: Label | None) -> str | None:
        """Returns the location of a clause that is laid out in a table. A plain number is only its row's."""
        if label and label.series and (heading or label.complete):
            return self.next(text, heading, label)
        return None

    def _typed(self, text: str) -> Label | None:
        """Returns the number that the author typed at the start of the text, if any."""
        if not (found := _TYPED.match(text)):
            return None
        if found["named"]:
            word, number = found["named"].split()
            return Label(f"{word.title()} {number}", 0, "typed", complete=True)
        if item := found["item"]:
            letters = [clause.label.text for clause in self._open if clause.label.series == "letters"]
            roman = len(item) > 3 or (item in _ROMAN_AFTER and _ROMAN_AFTER[item] not in letters)
            return Label(item, 0, "roman" if roman else "letters", False, item in {"(a)", "(i)"})
        number = found["dotted"] or found["top"]
        return Label(number, number.count("."), "typed", complete="." in number)

    def _clause(self, label: Label, heading: int) -> str:
        number = label.text.rstrip(".:-–— \t")
        named = bool(_NAMED.match(number))
        full = named or label.complete or bool(_DOTTED.search(number))
        top = label.level == 0 and not number.endswith(")") and bool(heading or number[0].isdigit())
        self._close(label)
        if full or top or (heading and not self._open):
            name = number if named else f"clause {number}"
            self._open.clear()
            if full or heading:  # a plain numbered list does not name the text after it
                self._section, self._count = f"{name}, ", 1
        else:
            name = f"{self._open[-1].name if self._open else f'{self._section}item '}({number.strip('()')})"
        self._open.append(_Clause(label, name))
        self._interrupted = False
        return name

    def _close(self, label: Label) -> None:
        """Ends the clauses that this one is not part of."""
        if label.first and self._interrupted:
            self._open = [clause for clause in self._open[:1] if self._section == f"{clause.name}, "]
        for depth, clause in enumerate(self._open):
            if clause.label.series == label.series and clause.label.level >= label.level:
                del self._open[depth:]
                break
