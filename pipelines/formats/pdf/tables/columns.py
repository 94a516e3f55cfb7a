"""Finds the columns of some rows of text, by the white space that runs down between them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from apostil.pipelines.formats.pdf.tables import wording
from apostil.pipelines.formats.pdf.tables.fragments import (
    OVERLAP,
    Fragment,
    TextRow,
    fragment,
    is_typed_space,
)

_MIN_CUT = 0.3  # in line heights: a gap that is a little wider than a space


def with_signs_attached(row: TextRow) -> TextRow:
    """Returns the row with bullets, currency signs and brackets joined to the words that they are for."""
    found: list[Fragment] = []
    for one in row.fragments:
        if found and _belong_together(found[-1], one):
            before = found[-1]
            if before.line is one.line and one.line.text[before.words[-1][1] : one.words[0][0]].isspace():
                found[-1] = fragment(one.line, [*before.words, *one.words])
                continue
        found.append(one)
    return TextRow(found, row.level, row.height)


def _belong_together(before: Fragment, after: Fragment) -> bool:
    if before.text in wording.PREFIXES:
        return after.is_figure
    return wording.is_bullet(before.text) or (after.text in wording.SUFFIXES and before.is_figure)


def gutters(rows: Sequence[TextRow]) -> list[float]:
    """Returns the places between columns, from the left. A few fragments may cross one, as titles do."""
    levels = _levels(rows)
    split = [
        level for level in levels if max([one.left for one in level]) > min([one.right for one in level])
    ]
    steps: Counter[float] = Counter()
    for level in split:
        for one in level:
            steps[one.left] += 1
            steps[one.right] -= 1
    valleys: list[tuple[float, float]] = []
    # Across the page, the number of fragments that cover a place rises in a column and falls between two.
    cover = peak = low = 0
    valley: tuple[float, float] | None = None
    places = sorted(steps)
    for x, following in pairwise(places):
        cover += steps[x]
        if valley and cover > 2 * low:
            valleys.append(valley)
            valley, peak = None, 0
        peak = max(peak, cover)
        if 2 * cover < peak and (not valley or cover < low):
            valley, low = (x, following), cover
    lefts = {round(one.left) for level in split for one in level}
    wrapped = sorted(
        [level[0].right for level in levels if len(level) == 1 and round(level[0].left) in lefts]
    )
    found = []
    for left, right in valleys:  # a cell's later lines may be longer than its first
        at = bisect_left(wrapped, right)
        found.append((max([left, *wrapped[at - 1 : at]]) + right) / 2)
    return _needed(found, split)


def _levels(rows: Sequence[TextRow]) -> list[list[Fragment]]:
    """Returns the fragments of each row, with those of rows that overlap in height as one."""
    levels: list[list[Fragment]] = []
    for n, row in enumerate(rows):
        if (
            n
            and rows[n - 1].level - row.level < OVERLAP * row.height
            and len(levels[-1]) < 4 * len(row.fragments) + 20
        ):
            levels[-1] = levels[-1] + row.fragments
        else:
            levels.append(row.fragments)
    return levels


def _needed(found: list[float], levels: Sequence[Sequence[Fragment]]) -> list[float]:
    """Returns the gutters but for those inside one column, whose heading or cells are set off to a side."""
    filled: list[dict[int, Fragment]] = [{} for _ in range(len(found) + 1)]
    crossings = [0] * len(found)
    for n, level in enumerate(levels):
        for one in level:
            first, last = bisect_right(found, one.left), bisect_left(found, one.right)
            if first >= last:
                filled[last][n] = one
            for gutter in range(first, last):
                crossings[gutter] += 1
    kept, before = [], filled[0]
    for x, crossed, after in zip(found, crossings, filled[1:], strict=True):
        shared = len(before.keys() & after.keys())
        if shared:
            is_needed = shared >= crossed * (1 if _is_flush(after) else 4) and not _are_signs(before, after)
        else:
            is_needed = (
                not crossed and _has_figures(before) and _has_figures(after) and len(before) + len(after) > 2
            )
        if is_needed:
            kept.append(x)
            before = after
        else:
            before = before | after
    return kept


def _is_flush(column: dict[int, Fragment]) -> bool:
    """Returns whether a column has numbers or one left edge, as the words after a justified gap do not."""
    lefts = Counter([round(one.left) for one in column.values()])
    return _has_figures(column) or 2 * max(lefts.values()) > len(column)


def _has_figures(column: dict[int, Fragment]) -> bool:
    return any(one.is_figure and not wording.is_year(one.text) for one in column.values())


def _are_signs(before: dict[int, Fragment], after: dict[int, Fragment]) -> bool:
    """Returns whether either column holds only what belongs to the other: bullets, "$", "%"."""
    return all(one.text in wording.PREFIXES or wording.is_bullet(one.text) for one in before.values()) or all(
        one.text in wording.SUFFIXES for one in after.values()
    )


def assign(rows: Sequence[TextRow], between: Sequence[float]) -> None:
    """Gives each fragment its columns. One that has a gap at each gutter that it crosses is cut there."""
    crossing = [row for row in rows if _place(row.fragments, between)]
    if not crossing:
        return
    inside = [one for row in rows for one in row.fragments if one.first == one.last]
    sides = {round(one.left) for one in inside}, {round(one.right) for one in inside}
    for row in crossing:
        row.fragments = [
            part for one in row.fragments for part in _cut(one, between, sides, len(row.fragments))
        ]
        _place(row.fragments, between)
        _settle(row.fragments, between)


def _place(fragments: Sequence[Fragment], between: Sequence[float]) -> bool:
    """Sets the columns that each fragment reaches into, and returns whether any has several."""
    crosses = False
    for one in fragments:
        one.first = one.last = bisect_right(between, one.left)
        if one.first < len(between) and one.right > between[one.first]:
            one.last, crosses = bisect_left(between, one.right), True
    return crosses


def _cut(
    one: Fragment, between: Sequence[float], sides: tuple[set[int], set[int]], beside: int
) -> list[Fragment]:
    """Returns a fragment cut at the gutters where it seems to be two cells.

    `sides` are the lefts and rights of the table's cells, and the fragment's row has `beside` fragments.
    """
    if one.first == one.last or len(one.words) == 1:
        return [one]
    spaces = [following[2] - word[3] for word, following in pairwise(one.words)]
    least = max(
        _MIN_CUT * one.height, 1.3 * min(spaces) * (len(spaces) > 2)
    )  # a justified line's are all wide
    cuts = [0]
    for n, (word, following) in enumerate(pairwise(one.words), 1):
        gap = spaces[n - 1]
        first, last = (bisect_right(between, (left + right) / 2) for _, _, left, right in (word, following))
        if not any(word[3] - gap <= x <= following[2] + gap for x in between[first:last]):
            continue
        has_figure = any(
            wording.is_figure(one.line.text[start:end]) for start, end, _, _ in (word, following)
        )
        is_aligned = round(following[2]) in sides[0] or round(word[3]) in sides[1]
        is_title = beside == 1 and not has_figure and is_typed_space(word, following)
        if (gap > least and not is_title) or (beside > 2 and (has_figure or is_aligned)):
            cuts.append(n)
    return [fragment(one.line, one.words[start:end]) for start, end in pairwise([*cuts, len(one.words)])]


def _settle(fragments: Sequence[Fragment], between: Sequence[float]) -> None:
    """Takes a fragment out of a column that it only sticks into, if that is its neighbour's."""
    for one in fragments:
        if one.is_figure and one.last == one.first + 1:
            x = between[one.first]
            if min(x - one.left, one.right - x) < (one.right - one.left) / 4:
                one.first = one.last = one.first + (one.middle > x)
    for one, following in pairwise(fragments):
        if one.last == following.first:
            if one.first < one.last and (
                following.first == following.last
                or one.right - between[one.last - 1] < between[one.last] - following.left
            ):
                one.last -= 1
            elif following.first < following.last:
                following.first += 1
