"""Takes apart columns of prose, addresses and signatures that stand side by side and are drawn row by row."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from apostil.pipelines.formats.pdf.lines import Layer, Line, joined, split_at_gaps

_MIDDLE = 0.3, 0.72  # of the page's width: where a second column may start
_MIN_GUTTER = 0.9  # line heights
_MIN_PROSE = 5  # rows, of columns that no wide gap gives away
_MAX_STEP = 6  # line heights from one row to the next
# The width of a line for each of its characters that suggests a gap: in line heights, and of the usual.
_MAX_ADVANCE, _SPARSE = 0.75, 1.45
_MIN_WIDTH = 150  # points, of a line that runs through two columns
_LABEL = re.compile(r"[^\W\d][\w .'’/]{0,24}:")
_PARTY = re.compile(
    r"(?i:\b(?:ltd|limited|inc|llc|llp|gmbh|corp|corporation|plc|street|road|avenue|suite)\b)|/s/|_{4}|-{4}"
    r"|\b[A-Z]{2} \d{5}\b|\b[A-Z]{1,2}\d{1,2} \d[A-Z]{2}\b|^\d{4,5} [A-Z][a-z]"  # postal codes
)


class _Band(NamedTuple):
    """The lines up to `end`, on either side of a gutter."""

    end: int
    left: list[Line]
    right: list[Line]
    rows: list[tuple[Line, Line]]  # each piece on the left that one on the right is drawn after


def columns_apart(layer: Layer, lines: list[Line], *, leftwards: bool) -> list[Line]:
    """Returns the lines with each column's pieces together, the first column first."""
    box = layer.box
    least, most = (box.left + share * (box.right - box.left) for share in _MIDDLE)
    middle = (least + most) / 2
    suspects = [line for line in lines if line.left < middle and least < line.right]
    if len(suspects) < _MIN_PROSE or not layer.has_column_start(
        least, most, max(_MIN_PROSE, len(suspects) // 4)
    ):
        suspects = _much_too_wide(suspects)
        if not any(0 < a.bottom - b.bottom < _MAX_STEP * (a.top - a.bottom) for a, b in pairwise(suspects)):
            suspects = []
    if not suspects and not any(a.right < b.left and a.bottom + 2 < b.top for a, b in pairwise(lines)):
        return lines
    wanted, found, index = set(map(id, suspects)), [], 0
    while index < len(lines):
        pieces = _pieces(layer, lines[index]) if id(lines[index]) in wanted else [lines[index]]
        if (following := lines[index + 1 : index + 2]) and following[0].top > lines[index].bottom + 2:
            pieces = pieces + following
        gaps = [
            (a.right, b.left) for a, b in pairwise(pieces) if least < b.left < most + 72 and a.right < b.left
        ]
        band = _band(layer, lines, index, max(gaps, key=lambda gap: gap[1] - gap[0])) if gaps else None
        if band and _are_columns(band):
            found += band.right + band.left if leftwards else band.left + band.right
            index = band.end
        else:
            end = band.end if band and len(band.rows) > 3 else index + 1
            found += lines[index:end]
            index = end
    return found


def _much_too_wide(lines: Sequence[Line]) -> list[Line]:
    """Returns the lines that are far wider than their number of characters suggests."""
    advances = [(line.right - line.left) / len(line.text) / (line.top - line.bottom or 1) for line in lines]
    limit = min(_MAX_ADVANCE, _SPARSE * sorted(advances)[len(advances) // 4]) if lines else 0
    return [
        line
        for line, advance in zip(lines, advances, strict=True)
        if advance > limit and " " in line.text and line.right - line.left > _MIN_WIDTH
    ]


def _pieces(layer: Layer, line: Line) -> list[Line]:
    if line.askew:
        return [line]
    return sorted(
        split_at_gaps(layer, line, _MIN_GUTTER * (line.top - line.bottom)), key=lambda piece: piece.left
    )


def _band(layer: Layer, lines: Sequence[Line], start: int, gap: tuple[float, float]) -> _Band:
    """Returns the lines from `start` on that leave some of this gap free."""
    low, high = gap
    lefts: list[Line] = []
    rights, rows, end, last = [], [], start, None
    while end < len(lines):
        line = lines[end]
        height, step = line.top - line.bottom, lines[max(end - 1, start)].bottom - line.bottom
        pieces = [line] if line.right <= low or line.left >= high else _pieces(layer, line)
        left = [piece for piece in pieces if piece.left + piece.right < low + high]
        right = [piece for piece in pieces if piece.left + piece.right >= low + high]
        low, high = (
            max([low, *(piece.right for piece in left)]),
            min([high, *(piece.left for piece in right)]),
        )
        if high - low < _MIN_GUTTER * height or not -height < step < _MAX_STEP * height:
            break
        end += 1
        if left:
            lefts.append(last := joined(left))
        if right:
            rights.append(joined(right))
            rows += [(last, rights[-1])] if last else []
            last, shared = None, (end, len(lefts))
    if not rights:
        return _Band(start + 1, [], [], [])
    # After the second column's end, only the lines that follow closely are the first's.
    end, count = shared
    while 0 < count < len(lefts) and _is_next_line(lefts[count - 1], lefts[count]):
        end, count = end + 1, count + 1
    return _Band(end, lefts[:count], rights, rows)


def _is_next_line(line: Line, following: Line) -> bool:
    return line.bottom - following.bottom < 1.6 * (line.top - line.bottom)


def _are_columns(band: _Band) -> bool:
    """Returns whether each side reads on by itself, unlike labels and their values or a table's rows."""
    if len(band.rows) < 2:
        return False
    if _is_prose(band.left) and _is_prose(band.right):
        return True
    labels = [(_LABEL.match(left.text), _LABEL.match(right.text)) for left, right in band.rows]
    if (
        sum(left.text.endswith(":") and not _LABEL.match(right.text) for left, right in band.rows)
        > len(band.rows) / 3
    ):
        return False
    if any(left and right for left, right in labels) or any(
        a.text[:8] == b.text[:8] and a.text[0].isalpha() for a, b in band.rows
    ):
        return True
    return all(any(_PARTY.search(line.text) for line in side) for side in (band.left, band.right))


def _is_prose(lines: Sequence[Line]) -> bool:
    wrapped = sum(
        len(a.text) > 24 and b.text[0].isalpha() and not b.text[0].isupper() for a, b in pairwise(lines)
    )
    return wrapped >= max(2, len(lines) / 3)
