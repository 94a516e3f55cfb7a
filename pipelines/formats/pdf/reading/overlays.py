"""Takes out of a page's lines what is printed over or beside its text: watermarks, stamps, line numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from apostil.pipelines.document import Story
from apostil.pipelines.formats.pdf.lines import Layer, Line, cut
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph

_LEADING_NUMBER = re.compile(r"(\d{1,4})(?: +|$)")
_TRAILING_NUMBER = re.compile(r"(?<!\S)(\d{1,4})$")
_WATERMARK = re.compile(
    r"(?i)\W*(?:draft|confidential|copy|sample|specimen|void|entwurf|brouillon|borrador)\b"
)
_HUGE = 36  # points
_MARGIN = 0.12  # of the page's width
_MIN_NUMBERED = 4  # lines
_STEPS = {1, 2, 5, 10}  # from one line number to the next


def take_overlays(layer: Layer, lines: list[Line]) -> tuple[list[Line], list[Paragraph]]:
    """Returns the lines without overlays, and the overlays as paragraphs with their story."""
    overlays = []
    if suspects := [line for line in lines if line.askew or line.top - line.bottom > _HUGE]:
        level = [line for line in lines if not line.askew and line.top - line.bottom <= _HUGE]
        repeats = Counter(line.text for line in suspects)
        stories = [(line, _story(layer, line, level, repeats[line.text])) for line in suspects]
        overlays = [Paragraph.of([line], story) for line, story in stories if story != "body"]
        taken = {id(overlay.lines[0]) for overlay in overlays}
        lines = [line for line in lines if id(line) not in taken]
    if len([line for line in lines if line.text[0] <= "9" or "0" <= line.text[-1] <= "9"]) < _MIN_NUMBERED:
        return lines, overlays
    for end, pattern in ((0, _LEADING_NUMBER.match), (-1, _TRAILING_NUMBER.search)):
        numbered = [line for line in lines if line.text[end].isdigit()]
        if len(numbered) >= _MIN_NUMBERED:
            found = [(line, number) for line in numbered if (number := pattern(line.text))]
            if numbers := _line_numbers(layer, lines, found, leading=end == 0):
                overlays.append(Paragraph.of([number for number, _ in numbers.values()], "line number"))
                lines = [rest for line in lines for rest in numbers.get(id(line), (line, [line]))[1]]
    return lines, overlays


def _story(layer: Layer, line: Line, level: Sequence[Line], repeats: int) -> Story:
    """Returns what a line is that lies askew or is huge, given the level lines of a usual size."""
    width, height = line.right - line.left, line.top - line.bottom
    crossed = sum(
        line.bottom < (other.bottom + other.top) / 2 < line.top
        and min(line.right, other.right) - max(line.left, other.left) > width / 4
        for other in level
    )
    if not line.askew:
        return (
            "watermark"
            if len(line.text) > 2 and (crossed > 1 or (_WATERMARK.fullmatch(line.text) and level))
            else "body"
        )
    first = layer.glyph_box(line.glyphs[0].start)
    size = max(first.right - first.left, first.top - first.bottom)
    is_oblique = min(width, height) > 1.5 * size
    if (
        len(line.text) > 2
        and size > _HUGE * 0.7
        and ((is_oblique and min(width, height) > max(width, height) / 2) or crossed > 1)
    ):
        return "watermark"
    if is_oblique and (_WATERMARK.match(line.text) or (repeats > 2 and crossed)):
        return "watermark"
    margin = _MARGIN * (layer.box.right - layer.box.left)
    in_margin = line.right < layer.box.left + margin or line.left > layer.box.right - margin
    is_beside_all = all(line.right < other.left or other.right < line.left for other in level)
    return "stamp" if in_margin and is_beside_all and len(level) > 9 < len(line.text) else "body"


def _line_numbers(
    layer: Layer, lines: Sequence[Line], found: list[tuple[Line, re.Match[str]]], *, leading: bool
) -> dict[int, tuple[Line, list[Line]]]:
    """Returns by the `id` of each line that has a number in the margin that number, and the line's rest."""
    values = {int(number[1]) for _, number in found}
    if not any(sum(value + step in values for value in values) >= _MIN_NUMBERED - 1 for step in _STEPS):
        return {}
    numbers = [cut(layer, line, [number.span(1)])[0] for line, number in found]
    outermost = min(numbers, key=lambda number: number.left if leading else -number.right)
    column = [
        (line, match, number)
        for (line, match), number in zip(found, numbers, strict=True)
        if number.left < outermost.right and outermost.left < number.right
    ]
    column.sort(key=lambda entry: -entry[2].bottom)
    steps = Counter(int(b.text) - int(a.text) for (*_, a), (*_, b) in pairwise(column))
    step, count = steps.most_common(1)[0] if steps else (0, 0)
    if step not in _STEPS or count < max(_MIN_NUMBERED - 1, 0.8 * steps.total()):
        return {}
    taken = {}
    for line, match, number in column:
        rest = (match.end(), len(line.text)) if leading else (0, len(line.text[: match.start()].rstrip()))
        taken[id(line)] = number, cut(layer, line, [rest] if rest[0] < rest[1] else [])
    top, bottom = column[0][2].top, column[-1][2].bottom
    text = [
        rest
        for line in lines
        for rest in taken.get(id(line), (line, [line]))[1]
        if bottom < rest.top and rest.bottom < top
    ]
    if leading:
        is_apart = all(line.left > outermost.right + 2 for line in text)
    else:
        is_apart = all(line.right < outermost.left - 2 for line in text)
    return taken if is_apart and _number_lines([entry[2] for entry in column], step, text, layer) else {}


def _number_lines(numbers: Sequence[Line], step: int, text: Sequence[Line], layer: Layer) -> bool:
    """Returns whether a column of numbers counts lines of text, and not clauses, items or rows."""
    lines = [line for line in text if len(line.text) > 2]
    if len(lines) > 1.3 * step * len(numbers) or (step > 1 and len(lines) < (step - 1) * (len(numbers) - 1)):
        return False
    span = numbers[0].top - numbers[-1].bottom
    fills_page = span > 0.7 * (layer.box.top - layer.box.bottom)
    if fills_page and numbers[0].text == "1" and len(lines) < 0.9 * len(numbers):  # as on pleading paper
        return True
    wrapped = sum(len(a.text) > 40 and b.text[0].islower() for a, b in pairwise(lines))
    return wrapped >= max(len(lines) / 5, 2)
