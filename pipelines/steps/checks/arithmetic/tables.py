"""A document's figures by row and column: its tables, and its lines that end in a figure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from apostil.pipelines.document import Span
from apostil.pipelines.document.model import FURNITURE
from apostil.pipelines.steps.checks.arithmetic.figure import FIGURE, Figure, decimal_mark, figure_of
from apostil.pipelines.steps.checks.context import CheckContext

_NIL = re.compile(r"[$€£]?\s*(?:[-–—−]*|(?i:nil|n/?a|none|free|included|incl\.))")
_ENDS_IN_FIGURE = re.compile(r"[\d)€$£%]\s*$|\d ?(?:[A-Z]{3}|[kKmM]|bn|million)$")
_LINE = re.compile(
    rf"\s*(?P<label>[\W_]*+\w.*?)(?:[\s:=]|\.\.)[\s:.…_]*+(?:[-–—]\s+)?+(?P<figure>{FIGURE.pattern})"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_MAX_LINE, _MAX_FIGURE = 100, 40  # characters
_LEADER = re.compile(r"[.…_ ]{4,}")
_MAX_LEADER = 300  # characters
_LAST_COLUMN = _MAX_LINE + _MAX_LEADER  # lines are matched up from the right, where their amounts are


@dataclass(eq=False, slots=True)
class Row:
    """A row's figures and its other cells, each by column."""

    figures: dict[int, Figure] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return " ".join(self.texts.values())


class FigureTable(NamedTuple):
    """A table, or a run of lines. Rows with no figures are kept, since they head the others."""

    rows: list[Row]
    first: int  # block
    last: int
    is_lines: bool = False

    def headings(self) -> dict[int, str]:
        """Returns the text above the first figures, by column."""
        found: dict[int, str] = defaultdict(str)
        for row in self.rows:
            if row.figures:
                break
            for column, text in row.texts.items():
                found[column] += f" {text}"
        return found


class _Entry(NamedTuple):
    """The text of a cell, before it is known which decimal mark its table has."""

    text: str
    span: Span


_Cells = dict[int, dict[int, _Entry]]  # by row and column


def figure_tables(context: CheckContext) -> list[FigureTable]:
    """Returns the tables and runs of lines that have figures, in reading order."""
    found = [
        (cells, is_lines, printed) for cells, is_lines in _grids(context) if (printed := _printed(cells))
    ]
    if not found:
        return []
    usual = decimal_mark(match for _, _, printed in found for match in printed.values())
    usual = usual or ("," if context.language(0) in {"fr", "de"} else ".")
    tables = [
        _table(cells, printed, decimal_mark(printed.values()) or usual, is_lines)
        for cells, is_lines, printed in found
    ]
    return sorted(tables, key=lambda table: table.first)


def _grids(context: CheckContext) -> Iterator[tuple[_Cells, bool]]:
    """Yields the cells of each table and of each run of lines, and whether they are lines."""
    tables: dict[int, _Cells] = defaultdict(lambda: defaultdict(dict))
    lines: _Cells = {}
    for index, block in enumerate(context.document.blocks):
        text, cell = block.text, block.cell
        if not text or block.story in FURNITURE or block.story in {"contents", "chart"}:
            continue
        if cell:
            row, entry = tables[cell.table][cell.row], _Entry(text.strip(), Span(index, 0, len(text)))
            if earlier := row.get(cell.column):
                entry = earlier._replace(text=f"{earlier.text}\n{entry.text}")
            row[cell.column] = entry
        is_set_out = not cell and ("\t" in text or _ENDS_IN_FIGURE.search(text, max(len(text) - 12, 0)))
        for line in re.finditer(r"[^\n\v]+", text) if is_set_out else [None]:
            if line and (entries := _line_entries(index, line)):
                if not lines and (title := _title(context, index, line.start())):
                    lines[0] = {_LAST_COLUMN: title}
                lines[len(lines)] = entries
            elif lines:
                yield lines, True
                lines = {}
    yield lines, True
    yield from ((cells, False) for cells in tables.values())


def _line_entries(index: int, line: re.Match[str]) -> dict[int, _Entry]:
    """Returns a line's cells: those between its tabs, or else its label and the figure that ends it."""
    if len(line[0]) > _MAX_LINE + _MAX_LEADER or len(_LEADER.sub("", line[0])) > _MAX_LINE:
        return {}
    entries, start, parts = {}, line.start(), line[0].split("\t")
    if len(parts) > 2:
        for column, part in enumerate(parts, _LAST_COLUMN - len(parts) + 1):
            if part.strip():
                entries[column] = _Entry(part.strip(), Span(index, start, start + len(part)))
            start += len(part) + 1
    elif _ENDS_IN_FIGURE.search(line[0][-12:]) and (match := _LINE.fullmatch(line.string, *line.span())):
        for column, name in ((1, "label"), (_LAST_COLUMN, "figure")):
            entries[column] = _Entry(match[name].strip(), Span(index, *match.span(name)))
    return entries


def _title(context: CheckContext, index: int, start: int) -> _Entry | None:
    """Returns the words that introduce a run of lines, which begins at this place."""
    blocks = context.document.blocks
    text = (blocks[index].text[:start] if start or not index else blocks[index - 1].text).strip()
    if not text.endswith(":") and not (index and not start and blocks[index - 1].heading):
        return None
    return _Entry(text[-_MAX_LINE:].rpartition(". ")[2], Span(index, start, start))


def _printed(cells: _Cells) -> dict[Span, re.Match[str]]:
    return {
        span: match
        for row in cells.values()
        for text, span in row.values()
        if span.start < span.end
        and len(text) <= _MAX_FIGURE
        and "\n" not in text
        and (match := FIGURE.fullmatch(text))
    }


def _table(cells: _Cells, printed: dict[Span, re.Match[str]], point: str, is_lines: bool) -> FigureTable:
    rows = []
    for entries in cells.values():
        rows.append(row := Row())
        for column, (text, span) in entries.items():
            if span in printed and (figure := figure_of(printed[span], point, span)):
                row.figures[column] = figure
            elif not _NIL.fullmatch(text):
                row.texts[column] = text
        name_years(row)
    blocks = [span.block for entries in cells.values() for _, span in entries.values()]
    return FigureTable(rows, min(blocks), max(blocks), is_lines)


def name_years(row: Row) -> None:
    """Makes texts of a row's figures if they are all years, which head columns."""
    if row.figures and all(_YEAR.fullmatch(figure.text) for figure in row.figures.values()):
        row.texts |= {column: figure.text for column, figure in row.figures.items()}
        row.figures = {}
