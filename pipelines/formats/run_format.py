"""Turns the formatting of a paragraph's runs into marks, alike for Word and OpenDocument."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from apostil.pipelines.document import Mark, MarkKind, merged_marks
from apostil.pipelines.document.marks import within

Script = Literal["raised", "lowered"]
# What makes text that is merely moved read as an exponent, an index or a note mark.
_MAX_SIZE = 0.87  # these three as fractions of the size of the text beside it
_MIN_RISE = 0.15
_MIN_DROP = 0.08
_MAX_LENGTH = 20  # characters


class RunFormat(NamedTuple):
    """The formatting of a run that can give it a mark."""

    struck: bool = False
    script: Script | None = None  # set as superscript or subscript
    size: float = 12  # in points
    rise: float = 0  # in points above the line, for text that is merely moved

    @property
    def marks(self) -> frozenset[MarkKind]:
        """The marks that the run has whatever stands beside it."""
        kinds: list[MarkKind | None] = ["struck" if self.struck else None, self.script]
        return frozenset(filter(None, kinds))


def marks_of(runs: Iterable[tuple[str, RunFormat]]) -> tuple[Mark, ...]:
    """Returns the marks of the text that these runs make."""
    distinct = [("".join(text for text, _ in same), form) for form, same in groupby(runs, lambda run: run[1])]
    found: list[Mark] = []
    line: RunFormat | None = None  # of the latest words that stand on the line
    start = 0
    for index, (text, form) in enumerate(distinct):
        script = form.script
        if not script and form.rise:
            following = (later for words, later in distinct[index + 1 : index + 3] if words.strip())
            script = _moved(text, form, line or next(following, form))
        if form.struck:
            found.append(Mark("struck", start, start + len(text)))
        if script:
            found.append(Mark(script, start, start + len(text)))
        elif text.rpartition("\t")[2].strip():
            line = form
        elif "\t" in text:  # what follows is another column
            line = None
        start += len(text)
    return merged_marks(found)


def joined(lines: Sequence[tuple[str, Sequence[Mark]]]) -> tuple[str, tuple[Mark, ...]]:
    """Returns the lines as one text, and their marks in it."""
    found: list[Mark] = []
    start = 0
    for text, marks in lines:
        found += within(marks, 0, len(text), start)
        start += len(text) + 1
    return "\n".join(text for text, _ in lines), tuple(found)


def _moved(text: str, form: RunFormat, line: RunFormat) -> Script | None:
    if form.size > line.size * _MAX_SIZE or not 0 < len(text.strip()) <= _MAX_LENGTH:
        return None
    if form.rise > 0:
        return "raised" if form.rise - line.rise >= line.size * _MIN_RISE else None
    return "lowered" if line.rise - form.rise >= line.size * _MIN_DROP else None
