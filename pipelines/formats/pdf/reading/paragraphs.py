"""Groups lines into paragraphs."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from apostil.pipelines.document import Link, Mark, Story, merged_marks
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import GlyphRanges, Line, glyphs_of
from apostil.pipelines.formats.pdf.pdfium.structure import Role
from apostil.pipelines.formats.pdf.tables import Grid, GridCell

# What opens a clause or the item of a list.
ITEM = re.compile(
    r"(?P<bullet>[•◦▪■●○‣➢☐☒☑\ue000-\uf8ff] ?|· |o (?=[A-Z]))"
    r"|(?P<bracketed>\(?(?:\d{1,3}|[a-zA-Z]|[a-z]{2}|[ivxl]{2,6}|[IVXL]{2,6})\)) "
    r"|(?:[-–*]|\[\d{1,3}\]|(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})\.) "
    r"|(?:(?i:article|section|clause) )?\d{1,3}(?:\.\d{1,3})+\.? (?![a-z])"
    r"|(?i:article|section|clause) (?:\d{1,3}|[IVXL]+)[.:]? (?![a-z])"
)
SIGNATURE_LINE = re.compile(r"(?i)(?:by|name|title|date|its|attn|attention) ?:|/s/")
_STOPS = tuple(".:;!?。：；！？؟؛")
_LAST_ITEM_BUT_ONE = tuple(f"{stop} {word}" for stop in ";," for word in ("and", "or", "and/or"))
_INLINE_ITEM = re.compile(r"\S +\((?:\d{1,2}|[a-zA-Z]|[ivx]{2,5})\) ")
_LEADER = re.compile(r"(?:\. ?){4}[. ]*(?:\d{1,4}|[ivx]+)$")  # ends an entry of a table of contents
_NO_LAST_WORDS = frozenset(
    [
        f"{word}{s}"
        for name in ("section", "clause", "article")
        for word in (name, name.title())
        for s in ("", "s")
    ]
    + ["of", "the", "to", "in", "No."]
)
_NOTICE = re.compile(
    r"\[?\*+\]? ?(?i:= |confidential (?:treatment|portion|material)|certain )"
)  # on redactions
_FULL_LINE = 50  # characters


class Paragraph(Struct, gc=False):
    """Lines that become one block: a paragraph, a table's cell, a form field's value or a picture's text."""

    text: str
    lines: Sequence[Line]  # none for a field or picture
    story: Story = "body"
    hidden: bool = False
    marks: tuple[Mark, ...] = ()
    links: tuple[Link, ...] = ()
    size: float = 0  # of its first glyph; 0 where that is not known
    bold: bool = False  # known only of a short one
    role: Role = ""  # as far as the file says
    heading: int = 0
    minor: bool = False  # a heading that ends no clause, since nothing but its weight or capitals sets it off
    continued: bool = False
    label: str = ""
    grid: Grid | None = None  # the table that it is a cell of
    cell: GridCell | None = None
    field: Box | None = None  # in the page's own coordinates

    @classmethod
    def of(cls, lines: Sequence[Line], story: Story = "body") -> "Paragraph":
        if len(lines) == 1 and not lines[0].marks:
            return cls(lines[0].text, lines, story, lines[0].hidden)
        text = "\n".join([line.text for line in lines]).replace(f"{SOFT_HYPHEN}\n", SOFT_HYPHEN)
        paragraph = cls(text, lines, story, lines[0].hidden)
        for line in lines:
            if line.marks:
                paragraph.marks = paragraph._marks()
                break
        return paragraph

    @property
    def glyphs(self) -> GlyphRanges:
        return glyphs_of(self.lines)

    def line_starts(self) -> Iterator[tuple[Line, int]]:
        """Yields each line, and where it starts in the text."""
        start = 0
        for line in self.lines:
            yield line, start
            start += len(line.text) + (line.text[-1] != SOFT_HYPHEN)

    def _marks(self) -> tuple[Mark, ...]:
        """Returns the marks of the lines. A strike that goes on in the next line is one."""
        found: list[Mark] = []
        struck_to_end = False
        for line, start in self.line_starts():
            for mark in line.marks:
                goes_on = struck_to_end and mark.kind == "struck" and mark.start == 0
                found.append(Mark(mark.kind, start + mark.start - goes_on, start + mark.end))
            struck_to_end = any(mark.kind == "struck" and mark.end == len(line.text) for mark in line.marks)
        return merged_marks(found)


def ends_sentence(text: str) -> bool:
    if text[-1].isalpha():
        return text.endswith(_LAST_ITEM_BUT_ONE)
    return text.rstrip("”\"’')]」）").endswith(_STOPS)


def opens_note(line: Line) -> bool:
    """Returns whether a line starts with a raised mark."""
    return bool(line.marks) and line.marks[0].start == 0 and line.marks[0].kind == "raised"


def stops_short(text: str) -> bool:
    """Returns whether a text ends in a way that no paragraph does."""
    return text[-1] == "," or text[text.rfind(" ") + 1 :] in _NO_LAST_WORDS


def paragraphs(
    lines: Sequence[Line], elements: Sequence[int] = (), *, leftwards: bool = False
) -> list[Paragraph]:
    """Returns lines that are in reading order as paragraphs. They run `leftwards` in Arabic and Hebrew.

    `elements` has for each line the paragraph that the file's tags put it in, or 0.
    """
    shapes = [replace(line, left=-line.right, right=-line.left) for line in lines] if leftwards else lines
    steps = [line.bottom - following.bottom for line, following in pairwise(shapes)]
    # Most lines are sure to go on with their paragraph: close under a full line, and in lower case.
    doubtful = [
        index
        for index, (step, line, following) in enumerate(zip(steps, shapes, shapes[1:], strict=False), 1)
        if not (
            step <= 1.375 * (line.top - line.bottom) < 2.75 * step
            and (opening := following.text[:5])[0].islower()
            and len(line.text) >= _FULL_LINE
            and opening[1:2] not in ".) "
            and ")" not in opening
            and following.left < line.right
            and not line.askew
            and not (elements and elements[index] != elements[index - 1])
        )
    ]
    usual = sorted([step for step in steps if step > 4])
    leading = usual[len(usual) // 4] if len(usual) > 1 else 0
    gaps = [index for index in doubtful if _stands_apart(shapes, steps, index, leading)]
    starts = [0, *gaps] if lines else []
    if len(gaps) < len(doubtful):
        starts = sorted(starts + _Groups(shapes, elements, [*starts, len(lines)]).starts(doubtful))
    return [Paragraph.of(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]


def _stands_apart(lines: Sequence[Line], steps: Sequence[float], index: int, leading: float) -> bool:
    """Returns whether there is a gap before a line. `leading` is the page's usual step between lines."""
    line, following, step = lines[index - 1], lines[index], steps[index - 1]
    height = line.top - line.bottom
    if line.askew or following.askew:
        return line.askew != following.askew or not _touch(line, following)
    if step < height / 2:  # raised or lowered glyphs, more of the same row, or another column
        return step < -height or following.right < line.left - height
    if step <= 1.375 * height or (step <= 1.75 * height and step <= 1.25 * leading):
        return following.left > line.right + height or following.right < line.left - 6 * height
    if following.text[0].islower() and step < 4 * height and _runs_on(line, following):
        return abs(following.left - line.left) > 4 * height
    return step > 3 * height or not (_is_long(line) and _is_widely_spaced(lines, steps, index))


def _touch(line: Line, other: Line) -> bool:
    return (
        line.left - 12 < other.right
        and other.left - 12 < line.right
        and (line.bottom - 12 < other.top and other.bottom - 12 < line.top)
    )


def _is_widely_spaced(lines: Sequence[Line], steps: Sequence[float], index: int) -> bool:
    """Returns whether the step to this line is the same as those around it, and one is inside a sentence."""
    step = steps[index - 1]
    if 0 < min(steps[index - 2 if index > 1 else 0 : index + 1]) < 0.85 * step:
        return False
    near = range(max(index - 3, 0), min(index + 2, len(steps)))
    return any(abs(steps[n] - step) < 1 and _runs_on(lines[n], lines[n + 1]) for n in near)


def _runs_on(line: Line, following: Line) -> bool:
    """Returns whether a sentence surely goes on from one line to the next."""
    if not _is_long(line) or ends_sentence(line.text) or ITEM.match(following.text):
        return False
    first = following.text[0]
    return (
        (first.isalpha() and not first.isupper())
        or stops_short(line.text)
        or abs(line.right - following.right) < 0.5
    )


def _is_long(line: Line) -> bool:
    return len(line.text) >= _FULL_LINE or line.right - line.left > _FULL_LINE / 3 * (line.top - line.bottom)


class _Groups:
    """Finds the paragraphs that start within groups of lines, which begin and end at `gaps`."""

    def __init__(self, lines: Sequence[Line], elements: Sequence[int], gaps: Sequence[int]) -> None:
        self._lines, self._elements, self._gaps = lines, elements, gaps
        self._widest = max([line.right for line in lines])
        self._first = self._end = 0  # of the group
        self._start = 0  # of the paragraph so far
        self._right: float | None = None

    def starts(self, candidates: Sequence[int]) -> list[int]:
        """Returns those of these lines that start a paragraph with no gap before it."""
        found = []
        for index in candidates:
            if index >= self._end:
                at = bisect_right(self._gaps, index)
                self._first, self._end = self._gaps[at - 1 : at + 1]
                self._start, self._right = self._first, None
            if index > self._first and self._starts_paragraph(index):
                self._start = index
                found.append(index)
        return found

    def _starts_paragraph(self, index: int) -> bool:
        line, following = self._lines[index - 1], self._lines[index]
        before, text, height = line.text, following.text, line.top - line.bottom
        if before[-1] == SOFT_HYPHEN or line.askew or line.bottom - following.bottom < height / 2:
            return False
        tagged = self._elements[index - 1 : index + 1]
        same_tag = bool(tagged) and tagged[0] == tagged[1] > 0
        item, ended = ITEM.match(text), ends_sentence(before)
        if tagged and all(tagged) and not same_tag:  # unless each line has a tag of its own
            return bool(item) or ended or not text[0].islower() or self._has_room(line, following)
        if item and self._opens_item(item, index, ended):
            return True
        if same_tag or text[0].islower():
            return (
                not same_tag
                and not before[-1].isalnum()
                and before[-1] != ","
                and self._has_room(line, following, 12)
            )
        if _NOTICE.match(text) or (before.isdigit() and line.left > following.left + 4 * height):
            return True
        change = (following.top - following.bottom) / (height or 1)
        if not 0.8 <= change <= 1.25 and (ended or not (0.6 < change < 1.6 and _is_long(line))):
            return True
        if (".." in before or ". ." in before) and _LEADER.search(before):
            return True
        if ended and (opens_note(following) or self._is_indented(index)):
            return True
        is_centred = (
            abs(line.left + line.right - following.left - following.right)
            < 4
            < abs(line.left - following.left)
        )
        if is_centred and not ended:
            return False
        return self._has_room(line, following, 1 if ended or item else 3) and (
            ended or not stops_short(before)
        )

    def _opens_item(self, item: re.Match[str], index: int, ended: bool) -> bool:
        """Returns whether a number at the start of a line opens an item, and is not part of a sentence."""
        line, following = self._lines[index - 1], self._lines[index]
        if item["bullet"] or self._has_room(line, following):
            return True
        aligned = abs(following.left - line.left) < 2
        earlier = self._lines[max(self._start, index - 9) : index]
        may_run_on = item["bracketed"] and aligned and not line.text.endswith(".")
        if may_run_on and any(_INLINE_ITEM.search(one.text) for one in earlier):
            return False
        if aligned and line.text[-1].isdigit() and ITEM.match(line.text):  # entries of a table of contents
            return True
        first = self._lines[self._start]
        hangs = not aligned and index - self._start > 1 and ITEM.match(first.text)
        return ended or bool(hangs and abs(following.left - first.left) < 2)

    def _is_indented(self, index: int) -> bool:
        """Returns whether a line is indented like a first line, or lies a little apart."""
        first, line, following = self._lines[self._start], self._lines[index - 1], self._lines[index]
        height, shift = line.top - line.bottom, following.left - line.left
        if line is first:  # its second line may hang
            after = self._lines[index + 1 : min(index + 2, self._end)]
            return (
                shift > height
                and bool(after)
                and after[0].left < following.left - height
                and not ITEM.match(after[0].text)
                and not ITEM.match(line.text)
            )
        step, last_step = line.bottom - following.bottom, self._lines[index - 2].bottom - line.bottom
        return abs(shift) > height * 0.8 or step > last_step + height / 5 > height

    def _has_room(self, line: Line, following: Line, spare: int = 1) -> bool:
        """Returns whether the next word would have fitted on a line, with `spare` times its height left."""
        if self._right is None:
            self._right = self._edge()
        room = self._right - line.right
        height = line.top - line.bottom
        if room < spare * height:
            return False
        word = len(following.text.partition(" ")[0]) if following.text[0] < "\u2e80" else 1
        return (
            room
            > 1.2 * (word + 1) * (following.right - following.left) / len(following.text) + spare * height
        )

    def _edge(self) -> float:
        """Returns how far right the group's lines could reach. Short ones that do not wrap do not show it."""
        lines = self._lines[self._first : self._end]
        left, right = min([line.left for line in lines]), max([line.right for line in lines])
        if right - left < 0.8 * (self._widest - left) and not any(map(_wraps, lines, lines[1:])):
            return self._widest
        return right


def _wraps(line: Line, following: Line) -> bool:
    first = following.text[0]
    return (
        first.isalpha()
        and not first.isupper()
        and (line.text[-1].isalpha() or line.text[-1] in f",{SOFT_HYPHEN}")
    )
