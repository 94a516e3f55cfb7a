"""What a person would call each paragraph of the body."""

import re
from typing import NamedTuple

_MAX_HEADING = 60
_TITLE_START = r"[^\W\d_a-zß-ÿа-я]|[“”\"‘'\[(]"
_TYPED = re.compile(
    rf"(?P<dotted>\d{{1,3}}(?:\.\d{{1,3}})+)(?:\.?\t|\.?\s+(?=[^\W\d]|{_TITLE_START}))"
    r"|(?P<top>\d{1,3}[A-Z]?)\.\s+(?=[\w“\"\[(])"
    rf"|(?P<bare>\d{{1,2}}|[IVX]{{1,5}}(?=\.))\.?\s+(?={_TITLE_START})"
    r"|\(?(?P<item>[a-zA-Z]|[ivx]{2,6}|(?P<letter>[a-z])(?P=letter)|\d{1,2})\)\s"
    r"|(?P<initial>[a-zA-Z])\.\s+(?=\S)"
    r"|(?P<named>(?i:article|section|clause|chapter|schedule|exhibit|annex|appendix|attachment)\s+"
    r"(?:\d+(?:\.\d+)*[A-Z]?|[IVXL]+|[A-Z](?:-\d+)?|[“\"]\w{1,2}[”\"])(?![\w(]|\.\d)|§\s?\d+[a-z]?\b)"
    r"(?:\.?\s*$|\.?\s*[\t\n:–—-]|\.?\s+(?=[A-Z“\"\[]))"
)
_NUMBER_STARTS = frozenset("(§0123456789ASECIVX")
_CAPTION_END = re.compile(r"[.:](?:\s|$)")
_MINOR_WORDS = frozenset(
    {"about", "after", "against", "among", "before", "between", "during", "under", "upon", "with", "within"}
    | {"without", "from", "into", "over", "than", "that", "this", "etc."}
)
_ITEMS = {"letters", "roman", "digits", "capitals"}  # the series of typed items
_MAX_TITLE = 14  # words
_CONTENTS_ENTRY = re.compile(r"\t[\divx]+\s*")
_ANNEX = re.compile(r"(?:schedule|exhibit|annex|appendix|attachment)\s", re.IGNORECASE)
_NAMED = re.compile(r"[^\W\d]{3,}\.?\s+\w|§|第")  # "Article IV" needs no "clause" before it
_DIGITS = re.compile(r"\d+")
_DOTTED = re.compile(r"\d\.\d")
_ROMAN_AFTER = {"(i)": "(h)", "(v)": "(u)", "(x)": "(w)"}


class Label(NamedTuple):
    """A paragraph's number or bullet."""

    text: str
    level: int  # from 0
    series: str  # the same for paragraphs that are counted together; empty for a bullet
    complete: bool  # it repeats the numbers of higher levels, as "18.1" does
    first: bool = False  # of its level, since the count began


class TypedNumber(NamedTuple):
    """A number that the author typed at the start of a paragraph."""

    kind: str  # "dotted" (7.4), "top" (7.), "bare" (7 or VII.), "item" ((a)), "initial" (a.), "named"
    text: str
    end: int  # where the words after it start

    @property
    def depth(self) -> int | None:
        """From 0; None for an item, whose depth depends on what came before."""
        return None if self.kind in {"item", "initial"} else self.text.removesuffix(".0").count(".")

    @property
    def is_annex(self) -> bool:
        return bool(_ANNEX.match(self.text))


def typed_number(text: str, *, titled: bool = False) -> TypedNumber | None:
    """Returns the number at the start of a text. One with no stop counts only if the text is `titled`."""
    if not (text[0] in _NUMBER_STARTS or text[1:2] == "." or ")" in text[1:5]) or not (
        found := _TYPED.match(text)
    ):
        return None
    kind = next(kind for kind in ("dotted", "top", "item", "named", "bare", "initial") if found[kind])
    number = found[kind]
    if kind == "bare" and not (
        titled or text.isupper() or (number[0] > "9" and has_caption(text[found.end() :]))
    ):
        return None
    if kind == "named":
        word, _, rest = " ".join(number.split()).partition(" ")
        number = " ".join([word.title(), rest.strip('“”"')]).strip()
    return TypedNumber(kind, f"({number})" if kind in {"item", "initial"} else number, found.end())


def is_title(text: str) -> bool:
    """Returns whether a text is a few words in capitals, or with a capital on all but the minor ones."""
    words = text.split(maxsplit=_MAX_TITLE)
    return (
        0 < len(words) <= _MAX_TITLE
        and text.lstrip('[“" ')[:1].isupper()
        and not any(word[0].islower() and len(word) > 3 and word not in _MINOR_WORDS for word in words)
        and not _CAPTION_END.search(text.rstrip(".: "), 8)
    )


def has_caption(text: str) -> bool:
    """Returns whether a clause's text is a title, or opens with one, as in "Notices. Any notice…"."""
    end = _CAPTION_END.search(text, 0, 120)
    return is_title(text[: end.start()] if end else text[:200])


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
        self._typed_last: tuple[int, ...] = ()  # the number of the latest typed clause, since any annex began

    @property
    def clause(self) -> str:
        """The name of the clause or item that the latest paragraph is or lies in; empty if there is none."""
        if not self._interrupted:
            return self._open[-1].name if self._open else ""
        return "" if self._section.startswith("“") else self._section.removesuffix(", ")

    def end_clauses(self) -> None:
        """Takes what follows to be part of no clause."""
        self._open, self._section, self._typed_last = [], "", ()

    def next(self, text: str, heading: int, label: Label | None) -> str:
        """Returns the location of the next paragraph with text."""
        # A table of contents often ends in its schedules, without page numbers.
        continued = self._in_contents and not heading and _ANNEX.match(text)
        self._in_contents = bool(
            continued or ("\t" in text and _CONTENTS_ENTRY.fullmatch(text, text.rfind("\t")))
        )
        if label is None and not self._in_contents and (number := typed_number(text, titled=bool(heading))):
            label = self._label(number, text[number.end :])
        if label and label.series and any(map(str.isalnum, label.text)):
            return self._clause(label, heading)
        if heading:
            words = " ".join(text.split())
            name = f"“{words if len(words) <= _MAX_HEADING else words[:_MAX_HEADING].rstrip() + '…'}”"
            self._open, self._section, self._count, self._typed_last = [], f"{name}, ", 0, ()
            return f"heading {name}"
        self._count += 1
        self._interrupted = True
        return f"{self._section}paragraph {self._count}"

    def in_table(self, text: str, heading: int, label: Label | None) -> str | None:
        """Returns the location of a clause that is laid out in a table. A plain number is only its row's."""
        if label and label.series and (heading or label.complete):
            return self.next(text, heading, label)
        return None

    def _label(self, number: TypedNumber, words: str) -> Label | None:
        """Returns a typed number as a label, unless it is only a figure that opens a sentence."""
        text, last = number.text, self._typed_last
        letter = text.strip("()")
        previous = f"({chr(ord(letter) - 1)})" if len(letter) == 1 and letter.isalpha() else None
        follows = any(clause.label.text == previous for clause in self._open)
        if number.kind == "item" or follows or (letter in {"a", "A"} and self._open):
            return self._item(f"({letter})")
        if number.kind == "initial":  # of a name, then
            return None
        values = tuple(int(part[:9]) for part in _DIGITS.findall(text))
        if number.kind == "dotted" and words[:1].islower() and not _may_follow(values, last):
            return None
        captioned = number.kind != "top" or has_caption(words)
        if number.kind == "top" and last and self._open and not (captioned and values[0] in {1, last[0] + 1}):
            counted = any(
                c.label.series == "digits" and c.label.text == f"({values[0] - 1})" for c in self._open
            )
            if counted or (values[0] == 1 and self._section):  # a list inside a clause
                return self._item(f"({text})")
        self._typed_last = () if number.is_annex else values or (0,)
        return Label(text, 0 if number.kind == "named" else number.depth or 0, "typed", complete=captioned)

    def _item(self, text: str) -> Label:
        letters = [clause.label.text for clause in self._open if clause.label.series == "letters"]
        if text[1].isdigit() or text[1].isupper():
            series = "digits" if text[1].isdigit() else "capitals"
        elif text in _ROMAN_AFTER:
            series = "letters" if _ROMAN_AFTER[text] in letters else "roman"
        else:
            series = "roman" if len(text) > 3 and text[1] in "ivx" else "letters"
        return Label(text, 0, series, False, text in {"(a)", "(i)", "(1)", "(A)"})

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
                return
        if (
            label.series in _ITEMS
            and not label.first
            and self._open
            and self._open[-1].label.series in _ITEMS
        ):
            self._open.pop()  # its own list began unnoticed, and so is not inside the last item


def _may_follow(number: tuple[int, ...], last: tuple[int, ...]) -> bool:
    """Returns whether a number is the next after the last, on any level, or the first below it."""
    following = [(*last[:depth], last[depth] + 1) for depth in range(len(last))]
    return number == (*last, 1) or number in following or (number[-1] == 1 and number[:-1] in following)
