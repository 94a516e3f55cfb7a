"""Matches the cells that are merged over several rows, whose words are printed beside any of those rows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from apostil.pipelines.document.comparison.printed_version import FREE, Version
from apostil.pipelines.document.comparison.sequences import equal_pairs
from apostil.pipelines.document.model import Cell

_MAX_WORDS = 2000  # in the rows that merged cells hold together
_Cell = tuple[Cell, list[int]]  # with its words


def match_merged_cells(stored: Version, printed: Version) -> None:
    """Links anew the rows with a merged cell, where matching them in order has left words free."""
    for band in _bands(stored):
        own = range(band[0][1][0], band[-1][1][-1] + 1)
        if len(own) > _MAX_WORDS or FREE not in stored.partners[own.start : own.stop]:
            continue
        before = (stored.partners[at] for at in range(own.start - 1, max(own.start - _MAX_WORDS, -1), -1))
        after = stored.partners[own.stop : min(own.stop + _MAX_WORDS, stored.running)]
        start = next((at for at in before if at != FREE), FREE) + 1
        window = range(start, next((at for at in after if at != FREE), printed.running))
        if len(window) <= 2 * _MAX_WORDS:
            _match_band(stored, printed, band, own, window)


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


def _match_band(stored: Version, printed: Version, band: list[_Cell], own: range, window: range) -> None:
    """Finds each merged cell down one printed column, and the other cells in order, if that leaves less."""
    columns: dict[int, list[int]] = defaultdict(list)
    for at in window:
        if cell := printed.cell(at):
            columns[cell.column].append(at)
    pairs: dict[int, int] = {}
    places: list[tuple[int, int]] = []  # the stored and the printed column of each merged cell
    for cell, words in band:
        for column in sorted(columns) if cell.rows > 1 else ():
            # Cells keep to their columns, so that two which changed places still differ.
            if all((cell.column > a, cell.column < a) == (column > b, column < b) for a, b in places) and (
                found := _take(printed, columns[column], [stored.keys[at] for at in words])
            ):
                pairs |= zip(words, found, strict=True)
                places.append((cell.column, column))
                break
    taken = set(pairs.values())
    ours, theirs = [at for at in own if at not in pairs], [at for at in window if at not in taken]
    rest = equal_pairs([stored.keys[at] for at in ours], [printed.keys[at] for at in theirs])
    for one, other in ((stored.cell(ours[a]), printed.cell(theirs[c])) for a, c in rest):
        if one and other and any((one.column - a) * (other.column - b) < 0 for a, b in places):
            return
    pairs |= {ours[a]: theirs[c] for a, c in rest}
    if len(pairs) > sum(stored.partners[at] != FREE for at in own):
        stored.partners[own.start : own.stop] = [pairs.get(at, FREE) for at in own]
        back = {other: one for one, other in pairs.items()}
        printed.partners[window.start : window.stop] = [back.get(at, FREE) for at in window]


def _take(printed: Version, column: list[int], keys: list[str]) -> list[int]:
    """Takes the first words out of a column that fill their cells and read as `keys`."""
    for start in range(len(column) - len(keys) + 1):
        if printed.keys[column[start]] == keys[0] and printed.is_edge(column[start]):
            found = column[start : start + len(keys)]
            if [printed.keys[at] for at in found] == keys and printed.is_edge(found[-1] + 1):
                del column[start : start + len(keys)]
                return found
    return []
