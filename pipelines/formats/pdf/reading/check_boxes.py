"""Reads check boxes that are drawn as lines, and so are no text, as ☐ and ☒."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Line, Path, cut, glyph_indexes, is_right_to_left, joined
from apostil.pipelines.formats.pdf.pdfium.survey import outline, paint
from apostil.pipelines.formats.pdf.reading.text_layer import TextLayer

_MIN_SIDE, _MAX_SIDE = 5, 18  # points
_MAX_STROKE = 2.5  # points
_REACH = 4  # how many of its own widths a box may stand from its words
_TICKS = frozenset("xX×✓✔✗✘√")


def add_check_boxes(layer: TextLayer, lines: list[Line]) -> None:
    """Puts each box into the line that it stands in or beside."""
    small = [path for path in layer.paths() if path[2] - path[0] < _MAX_SIDE > path[3] - path[1]]
    if not small or not (squares := sorted(_squares(small))):
        return
    small.sort(key=_level)
    levels = list(map(_level, small))
    shown = sorted(
        (n for n, line in enumerate(lines) if not line.hidden and not line.askew),
        key=lambda n: lines[n].bottom,
    )
    bottoms = [lines[n].bottom for n in shown]
    latest = None
    for box, crossed in squares:
        x, y, side, _, _ = box.strip()
        beside = [
            n
            for n in shown[bisect_left(bottoms, y - 2 * side) : bisect_right(bottoms, y)]
            if lines[n].top > y
        ]
        if not beside or (latest and latest.holds(x, y)):  # drawn twice, as a fill and an outline
            continue
        near = small[bisect_left(levels, box.bottom) : bisect_right(levels, box.top)]
        ticked = crossed or any(_is_tick(path, box) for path in near)
        number = min(beside, key=lambda n: max(lines[n].left - x, x - lines[n].right))
        if line := _with_box(layer, lines[number], box, ticked):
            lines[number], latest = line, box


def _squares(paths: Sequence[Path]) -> list[tuple[Box, bool]]:
    """Returns each square outline, and whether its own path ticks it."""
    level: dict[tuple[int, int], list[Path]] = defaultdict(list)
    plumb = set()
    found: list[tuple[Box, bool]] = []
    filled: list[tuple[Box, bool]] = []
    for path in paths:
        left, bottom, right, top, address, _ = path
        width, height = right - left, top - bottom
        if width > _MIN_SIDE and abs(width - height) < width / 4:
            if any(painted := paint(address)):
                rectangular, slanted = outline(address)
                (filled if painted.fill else found).extend(
                    [(Box(left, bottom, right, top), slanted)] * rectangular
                )
        elif width > _MIN_SIDE and height < _MAX_STROKE:
            level[round(left), round(right)].append(path)
        elif height > _MIN_SIDE and width < _MAX_STROKE:
            plumb.add((round((left + right) / 4), round((bottom + top) / 4)))
    for sides in level.values() if plumb else ():  # of boxes that are drawn as four lines
        sides.sort(key=_level)
        for lower, upper in pairwise(sides):
            box = Box(lower[0], lower[1], lower[2], upper[3])
            _, y, width, height, _ = box.strip()
            if abs(width - height) < width / 4 and all(
                any((round(x / 2) + dx, round(y / 2) + dy) in plumb for dx in (-1, 0, 1) for dy in (-1, 0, 1))
                for x in (box.left, box.right)
            ):
                found.append((box, False))
    # A filled square is a bullet, unless it stands in a row with empty ones.
    rows = {
        (round(box.bottom / 2) + dy, round((box.top - box.bottom) / 2))
        for box, _ in found
        for dy in (-1, 0, 1)
    }
    return found + [
        (box, True) for box, _ in filled if (round(box.bottom / 2), round((box.top - box.bottom) / 2)) in rows
    ]


def _is_tick(path: Path, box: Box) -> bool:
    """Returns whether a path is a cross, tick or blot in the box, and not the box itself."""
    inner, side = Box(*path[:4]), box.right - box.left
    x, y, width, height, _ = inner.strip()
    if not box.grown(-side / 5).holds(x, y) or min(width, height) < side / 5:
        return False
    painted = paint(path[4])
    rectangular, _ = outline(path[4])
    return (painted.fill and width < 0.85 * side) if rectangular else any(painted)


def _with_box(layer: TextLayer, line: Line, box: Box, ticked: bool) -> Line | None:
    """Returns the line with the box in its place; None if the box is far from it, or frames other text."""
    indexes = glyph_indexes(layer, line.text, line.glyphs)
    glyphs = [(at, layer.glyph_box(indexes[at])) for at, sign in enumerate(line.text) if not sign.isspace()]
    inside = [at for at, glyph in glyphs if box.left < (glyph.left + glyph.right) / 2 < box.right]
    gaps = [max(glyph.left - box.right, box.left - glyph.right) for _, glyph in glyphs]
    if inside[1:] or (inside and line.text[inside[0]] not in _TICKS):
        return None
    if min(gaps) > _REACH * (box.right - box.left) and not line.left < box.left < line.right:
        return None
    sense = -1 if is_right_to_left(line.text) else 1
    later = (at for at, glyph in glyphs if sense * (glyph.left - box.left) > 0)
    place = inside[0] if inside else next(later, len(line.text))
    before, after = line.text[:place].rstrip(), line.text[place + len(inside) :].lstrip()
    sign = "☒" if ticked or inside else "☐"
    own = Line(sign, (layer.add_check_box(box),), box.left, line.bottom, box.right, line.top)
    return joined(
        [
            *cut(layer, line, [(0, len(before))] * bool(before)),
            own,
            *cut(layer, line, [(len(line.text) - len(after), len(line.text))] * bool(after)),
        ]
    )


def _level(path: Path) -> float:
    return (path[1] + path[3]) / 2
