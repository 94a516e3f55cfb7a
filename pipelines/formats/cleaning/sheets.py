"""What is cleaned alike in all workbooks: which hidden sheets can go, and which cells stay hidden."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence

from apostil.pipelines.document import Document
from apostil.pipelines.document.cell_names import column_letters, sheet_reference
from apostil.pipelines.formats.cleaning.sweep import Sweep

# What these give depends on sheets that no formula need name.
_ANY_SHEET = re.compile(r"(?<![\w.])(?:indirect|sheets?|_xlfn\.sheets?|get\.workbook)\s*\(")
_WORD = re.compile(r"[\w.\\]+")
Stretch = tuple[int, int]  # the first and last row or column, from 1


def needed_sheets(
    formulas: Sequence[str],
    shown: Iterable[int],
    elsewhere: str,
    names: Mapping[str, Sequence[str | int]],
    named_in: Callable[[str], Iterable[int]],
) -> tuple[set[int], set[str]]:
    """Returns the sheets that are shown or referred to, however indirectly, and the names that are in use.

    `formulas` has all that could refer to another, for each sheet, and `elsewhere` for the rest of the file.
    `names` gives what each defined name or table stands for: formulas, or a sheet. `named_in` gives the
    sheets that a formula names. All texts are in lower case.
    """
    sheets, used = set(shown), set[str]()
    pending = [elsewhere, *(formulas[index] for index in sheets)]
    odd = {name for name in names if not _WORD.fullmatch(name)}  # cannot be told in a formula
    while pending:
        text = pending.pop()
        if _ANY_SHEET.search(text):
            return set(range(len(formulas))), set(names)
        found = set(named_in(text))
        for name in (odd | (names.keys() & set(_WORD.findall(text)))) - used:
            used.add(name)
            pending += [meaning for meaning in names[name] if isinstance(meaning, str)]
            found.update(meaning for meaning in names[name] if isinstance(meaning, int))
        pending += [formulas[index] for index in found - sheets]
        sheets |= found
    return sheets, used


def list_hidden_cells(
    document: Document[object], sheet: int, rows: Sequence[Stretch], columns: Sequence[Stretch], sweep: Sweep
) -> None:
    """Lists those of a sheet's hidden rows and columns that hold something, then its other hidden cells."""
    part, following = document.parts[sheet], document.parts[sheet + 1 : sheet + 2]
    blocks = document.blocks[part.start : following[0].start if following else None]
    hidden = [
        (block.cell, block) for block in blocks if block.hidden and block.cell and block.cell.table == sheet
    ]
    prefix = sheet_reference(part.name)
    rows, columns, others = _joined(rows), _joined(columns), []
    for cell, block in hidden:
        if stretch := _around(rows, cell.row):
            sweep.leave("hidden rows", f"{prefix}!{stretch[0]}:{stretch[1]}")
        elif stretch := _around(columns, cell.column):
            sweep.leave("hidden columns", f"{prefix}!{':'.join(map(column_letters, stretch))}")
        else:
            others.append(block.location)
    if others:
        sweep.leave("hidden cells", others[0] + f" and {len(others) - 1:,} more" * (len(others) > 1))


def _joined(stretches: Iterable[Stretch]) -> list[Stretch]:
    joined: list[Stretch] = []
    for first, last in sorted(stretches):
        if joined and first <= joined[-1][1] + 1:
            first, last = joined[-1][0], max(last, joined.pop()[1])
        joined.append((first, last))
    return joined


def _around(stretches: Sequence[Stretch], number: int) -> Stretch | None:
    at = bisect_right(stretches, number, key=lambda stretch: stretch[0]) - 1
    return stretches[at] if at >= 0 and number <= stretches[at][1] else None
