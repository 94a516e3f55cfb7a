"""Matches words that one version has row by row, and the other column by column.

A cell that is merged over several rows is printed beside any of them, and a PDF's reader takes two
signature blocks that only tabs keep apart one after the other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from apostil.pipelines.document.comparison.printed_version import FREE, Version
from apostil.pipelines.document.comparison.sequences import equal_pairs
from apostil.pipelines.document.model import Cell

_MAX_WORDS = 2000  # in the rows or lines that are matched together
_INNER_TAB = re.compile(r"(?<=\S) *\t\s*(?=\S)")
_Cell = tuple[Cell, list[int]]  # with its words


def match_columns(one: Version, other: Version) -> None:
    """Links anew the merged cells and tabbed lines of one version, where the plain order left words free."""
    for band in _bands(one) if one.document.tables else ():
        own = range(band[0][1][0], band[-1][1][-1] + 1)
        if window := _window(one, other, own):
            _relink(one, other, own, window, _by_cells(one, other, band, own, window))
    for left, right in _tabbed(one) if one.document.format != "pdf" else ():
        own = range(min(left + right), max(left + right) + 1)
        if window := _window(one, other, own):
            _relink(one, other, own, window, _in_order(one, other, left + right, window))


def _window(one: Version, other: Version, own: range) -> range:
    """Returns the other version's words that stand in the place of some, unless those all have partners."""
    if len(own) > _MAX_WORDS or FREE not in one.partners[own.start : own.stop]:
        return range(0)
    before = (one.partners[at] for at in range(own.start - 1, max(own.start - _MAX_WORDS, -1), -1))
    after = (one.partners[at] for at in range(own.stop, min(own.stop + _MAX_WORDS, one.running)))
    start = next((at for at in before if at != FREE), FREE) + 1
    window = range(start, next((at for at in after if at != FREE), other.running))
    if len(window) > 2 * _MAX_WORDS:
        return range(0)
    linked = {at for at in one.partners[own.start : own.stop] if at != FREE}
    return window if linked == {at for at in window if other.partners[at] != FREE} else range(0)


def _in_order(one: Version, other: Version, ours: Sequence[int], theirs: Sequence[int]) -> dict[int, int]:
    pairs = equal_pairs([one.keys[at] for at in ours], [other.keys[at] for at in theirs])
    return {ours[a]: theirs[c] for a, c in pairs}


def _relink(one: Version, other: Version, own: range, window: range, pairs: dict[int, int]) -> None:
    """Puts these pairs in the place of the present ones, if they are more."""
    if len(pairs) > sum(one.partners[at] != FREE for at in own):
        one.partners[own.start : own.stop] = [pairs.get(at, FREE) for at in own]
        back = {theirs: ours for ours, theirs in pairs.items()}
        other.partners[window.start : window.stop] = [back.get(at, FREE) for at in window]


def _tabbed(version: Version) -> Iterator[tuple[list[int], list[int]]]:
    """Yields the left and the right words of each stretch of lines that a tab parts, as for signatures."""
    blocks, words = version.document.blocks, version.words
    if not any("\t" in block.text for block in blocks):
        return
    left: list[int] = []
    right: list[int] = []
    for index, own in groupby(range(version.running), lambda at: words[at].block):
        tabs = [tab.start() for tab in _INNER_TAB.finditer(blocks[index].text)]
        for at in own if tabs else ():
            (left if words[at].start < tabs[len(tabs) // 2] else right).append(at)
        if not tabs:
            yield from [(left, right)] if left and right else ()
            left, right = [], []
    yield from [(left, right)] if left and right else ()


def _bands(version: Version) -> Iterator[list[_Cell]]:
    """Yields the cells of each stretch of rows that merged cells hold together."""
    band: list[_Cell] = []
    end = 0
    for cell, words in groupby(range(version.running), version.cell):
        if band and not (cell and cell.table == band[0][0].table and cell.row < end):
            if end - band[0][0].row > 1:
                yield band
            band, end = [], 0
        if cell:
            band.append((cell, list(words)))
            end = max(end, cell.row + cell.rows)
    if band and end - band[0][0].row > 1:
        yield band


def _by_cells(one: Version, other: Version, band: list[_Cell], own: range, window: range) -> dict[int, int]:
    """Pairs each merged cell with words down one column of the other version, and the rest in order."""
    columns: dict[int, list[int]] = defaultdict(list)
    for at in window:
        if cell := other.cell(at):
            columns[cell.column].append(at)
    pairs: dict[int, int] = {}
    places: set[tuple[int, int]] = set()  # the column of each merged cell in both versions
    for cell, words in band:
        for column in sorted(columns) if cell.rows > 1 else ():
            # Cells keep to their columns, so that two which changed places still differ.
            if all((cell.column > a, cell.column < a) == (column > b, column < b) for a, b in places) and (
                found := _take(other, columns[column], [one.keys[at] for at in words])
            ):
                pairs |= zip(words, found, strict=True)
                places.add((cell.column, column))
                break
    taken = set(pairs.values())
    rest = _in_order(
        one, other, [at for at in own if at not in pairs], [at for at in window if at not in taken]
    )
    for ours, theirs in ((one.cell(a), other.cell(c)) for a, c in rest.items()):
        if ours and theirs and any((ours.column - a) * (theirs.column - b) < 0 for a, b in places):
            return {}
    return pairs | rest


def _take(version: Version, column: list[int], keys: list[str]) -> list[int]:
    """Takes the first words out of a column that fill their cells and read as `keys`."""
    for start in range(len(column) - len(keys) + 1):
        if version.keys[column[start]] == keys[0] and version.is_edge(column[start]):
            found = column[start : start + len(keys)]
            if [version.keys[at] for at in found] == keys and version.is_edge(found[-1] + 1):
                del column[start : start + len(keys)]
                return found
    return []
