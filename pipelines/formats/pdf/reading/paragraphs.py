"""Groups lines into paragraphs."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from apostil.pipelines.document import Mark, Story, merged_marks
from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import GlyphRanges, Line
from apostil.pipelines.formats.pdf.tables import Grid, GridCell

_ITEM = re.compile(
    r"[•◦▪■●‣\uf000-\uf0ff]|(?:[-–*]|\(?(?:\d{1,3}|[a-z]|[ivx]+)\)|\d{1,2}(?:\.\d+)*\.|\d\.\d+) "
)
_SENTENCE_ENDS = tuple(".:;!?。")
_FULL_LINE = 50  # characters


class Paragraph(Struct, gc=False):
    """Lines that become one block: a paragraph, a table's cell or a form field's value."""

    text: str
    lines: Sequence[Line]  # none for a field
    marks: tuple[Mark, ...] = ()
    hidden: bool = False
    size: float = 0  # of its first glyph; 0 where that is not known
    story: Story = "body"
    heading: int = 0
    label: str = ""
    grid: Grid | None = None  # the table that it is a cell of
    cell: GridCell | None = None
    field: Box | None = None  # in the page's own coordinates

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "Paragraph":
        text = "\n".join([line.text for line in lines]).replace(f"{SOFT_HYPHEN}\n", SOFT_HYPHEN)
        paragraph = cls(text, lines, hidden=lines[0].hidden)
        if any(line.marks for line in lines):
            paragraph.marks = paragraph._marks()
        return paragraph

    @property
    def glyphs(self) -> GlyphRanges:
        return tuple([run for line in self.lines for run in line.glyphs])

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


def paragraphs(lines: Sequence[Line]) -> list[Paragraph]:
    """Returns lines that are in reading order as paragraphs."""
    steps = sorted([step for a, b in pairwise(lines) if (step := a.bottom - b.bottom) > 4])
    leading = steps[len(steps) // 4] if len(steps) > 1 else 0
    starts = [n for n in range(len(lines)) if not n or _ends_paragraph(lines[n - 1], lines[n], leading)]
    return [Paragraph.of(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]


def _ends_paragraph(line: Line, following: Line, leading: float) -> bool:
    """Returns whether a line is its paragraph's last. `leading` is the page's usual step between lines."""
    height, next_height = line.top - line.bottom, following.top - following.bottom
    step = line.bottom - following.bottom
    if line.hidden != following.hidden or step < -height:
        return True
    if step > 3 * height or step > 1.25 * max(leading, 1.1 * height):
        return True
    if step < height / 2 or line.text[-1] == SOFT_HYPHEN:  # raised or lowered glyphs, or a broken word
        return False
    ended = line.text.endswith(_SENTENCE_ENDS)
    if step > 1.75 * height and (ended or len(line.text) < _FULL_LINE):  # not double spacing, but a gap
        return True
    if following.text[0].islower():
        return following.text[1:2] == ")"
    if not 0.8 * height <= next_height <= 1.25 * height:
        return True
    if _ITEM.match(following.text) and (ended or not following.text[0].isalnum()):
        return True
    room = following.right - line.right  # a line that only wrapped leaves no room for the next word
    return room > (4 if ended else 10) * height or (ended and following.left - line.left > height)
