"""Compares two workbooks. Sheets, columns and rows are matched first, and then the cells where they meet."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from math import isclose
from typing import Literal, NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import a1
from apostil.pipelines.document.cell_names import cell_location, column_letters, sheet_reference
from apostil.pipelines.document.comparison import prose
from apostil.pipelines.document.comparison.difference import Difference, Subject, gap_before, whole
from apostil.pipelines.document.comparison.matching import Matching, match
from apostil.pipelines.document.comparison.sequences import in_order
from apostil.pipelines.document.comparison.similarity import best_pairs
from apostil.pipelines.document.model import Block, Cell, Document, Span

_Line = dict[int, int]  # the blocks of a row by their columns, or of a column by their rows
_Direction = Literal["row", "column"]
_MIN_LIKENESS_RENAMED = 0.4
_MAX_SHOWN = 30  # cells of a sheet, row or column that came or went
_FORMULA = object()  # stands for any formula while rows are matched, since its references shift
_SUBJECTS: dict[tuple[bool, bool], Subject] = {
    (False, False): "value",
    (True, True): "formula",
    (True, False): "formula to value",
    (False, True): "value to formula",
}


class WorkbookDifferences(NamedTuple):
    differences: list[Difference]
    recalculated: int  # formulas that stay, and have another result


def differences(old: Document[object], new: Document[object]) -> WorkbookDifferences:
    """Returns the differences. A formula whose references only followed their cells is none."""
    return _Comparison(old, new).run()


class _Sheet:
    """The cells of one sheet that have content."""

    def __init__(self, document: Document[object], index: int, blocks: range) -> None:
        self.document, self.index, self.blocks = document, index, blocks
        self.name, self.hidden = document.parts[index].name, document.parts[index].hidden
        self.lines: dict[_Direction, dict[int, _Line]] = {
            "row": defaultdict(dict),
            "column": defaultdict(dict),
        }
        self.content: dict[int, Hashable] = {}  # by block
        self.other_blocks: list[int] = []  # such as text boxes
        rows, columns = self.lines.values()
        for at in blocks:
            cell = document.blocks[at].cell
            if cell and cell.table == index and document.blocks[at].story == "body":
                rows[cell.row][cell.column] = columns[cell.column][cell.row] = at
                self.content[at] = _FORMULA if cell.formula else cell.value
            else:
                self.other_blocks.append(at)

    @property
    def lacks_chart_values(self) -> bool:
        """Whether a chart has no copy of the cells that it draws, as an empty block shows."""
        blocks = (self.document.blocks[at] for at in self.other_blocks)
        return any(block.story == "chart" and not block.text for block in blocks)

    def drawn(self, *, chart_values: bool) -> list[int]:
        """Returns the blocks that are no cells, with or without the tables of charts."""
        blocks = self.document.blocks
        return [
            at
            for at in self.other_blocks
            if chart_values or blocks[at].story != "chart" or not blocks[at].cell
        ]

    def shown(self, blocks: Sequence[int]) -> tuple[str, tuple[Span, ...]]:
        """Returns the text and the spans of the first of some cells."""
        texts = [_content(self.document.blocks[at]) for at in blocks[:_MAX_SHOWN]]
        more = [f"and {len(blocks) - _MAX_SHOWN:,} more cells"] * (len(blocks) > _MAX_SHOWN)
        return " | ".join([*texts, *more]), whole(self.document, blocks[:_MAX_SHOWN])

    def line_name(self, direction: _Direction, number: int) -> str:
        name = number if direction == "row" else column_letters(number)
        return f"{sheet_reference(self.name)}!{name}:{name}"


class _Axis:
    """What became of a sheet's rows, or of its columns, by their numbers."""

    def __init__(self, old: list[int], new: list[int], found: Matching) -> None:
        self.pairs = {old[one]: new[other] for one, other in found.pairs.items()}
        self.moved = {old[one] for one in found.moved}
        self.deleted = [(old[one], new[min(at, len(new) - 1)] if new else 0) for one, at in found.deleted]
        self.inserted = [new[other] for other in found.inserted]
        self._kept = sorted(self.pairs.keys() - self.moved)
        self._by_place = dict(zip(sorted(self.pairs), sorted(self.pairs.values()), strict=True))

    def follows(self, old: int, new: int, *, edge: bool) -> bool:
        """Returns whether a reference to `old` becomes one to `new` by itself. `edge` is for a range's."""
        if old in self.pairs:  # sorting leaves the edges of a range where they are
            return new == self.pairs[old] or (edge and new == self._by_place[old])
        # An empty or deleted line goes with those before it, or with those after it.
        at = bisect_left(self._kept, old)
        near = self._kept[max(at - 1, 0) : at + 1]
        shifts = [self.pairs[line] - line for line in near] + [0] * (at == 0)
        return min(shifts) <= new - old <= max(shifts) or (edge and new in map(self.pairs.get, near))


class _Pair:
    """A sheet in both versions."""

    def __init__(self, old: _Sheet, new: _Sheet) -> None:
        self.old, self.new = old, new
        ours, theirs = sorted(old.lines["column"]), sorted(new.lines["column"])
        contents = [
            [tuple(map(sheet.content.get, sheet.lines["column"][number].values())) for number in numbers]
            for sheet, numbers in ((old, ours), (new, theirs))
        ]
        self.columns = _Axis(ours, theirs, match(contents[0], contents[1], _column_features))
        shared = self.columns.pairs
        ours, theirs = sorted(old.lines["row"]), sorted(new.lines["row"])
        before = _rows(old, ours, shared)
        after = _rows(new, theirs, {column: column for column in shared.values()})
        self.rows = _Axis(ours, theirs, match(before, after, lambda row: row))


def _column_features(column: tuple[Hashable, ...]) -> frozenset[Hashable]:
    """Returns a column's values. Its heading weighs as much as a third of them."""
    values = frozenset(column)
    return values.union((column[0], n) for n in range(len(values) // 2 + 1))


def _rows(sheet: _Sheet, numbers: list[int], columns: dict[int, int]) -> list[frozenset[Hashable]]:
    """Returns what each row has in the columns that both versions share."""
    rows, content = sheet.lines["row"], sheet.content
    return [
        frozenset(
            [(columns[column], content[at]) for column, at in rows[number].items() if column in columns]
        )
        for number in numbers
    ]


class _Comparison:
    def __init__(self, old: Document[object], new: Document[object]) -> None:
        self._old, self._new = old, new
        self._ours, self._theirs = _sheets(old), _sheets(new)
        self._pairs = {one.name.casefold(): _Pair(one, other) for one, other in self._paired_sheets()}
        self._recalculated = 0

    def run(self) -> WorkbookDifferences:
        found: list[Difference] = []
        for sheet in self._ours:
            if sheet.name.casefold() not in self._pairs:
                gap = gap_before(self._new, range(len(self._new.blocks)), 0)
                spans = sheet.shown([*sheet.content])[1]
                gone = Difference("deleted", sheet.name, "", spans, gap, "sheet", _size(sheet))
                found.append(replace(gone, location="the workbook", old_location=f"sheet {sheet.name}"))
        kept = {pair.new.index for pair in self._pairs.values()}
        found += (
            _about(sheet, Difference("inserted", "", sheet.name, (), (), note=_size(sheet)))
            for sheet in self._theirs
            if sheet.index not in kept
        )
        order = sorted((pair.old.index, pair.new.index) for pair in self._pairs.values())
        for one, other in sorted({*order} - {*in_order(order)}):
            moved = Difference("moved", self._ours[one].name, self._theirs[other].name, (), ())
            found.append(_about(self._theirs[other], replace(moved, old_location=f"place {one + 1}")))
        for pair in self._pairs.values():
            found += self._in_sheet(pair)
        return WorkbookDifferences(found, self._recalculated)

    def _paired_sheets(self) -> list[tuple[_Sheet, _Sheet]]:
        """Pairs the sheets by name, and the rest by content."""
        names = {sheet.name.casefold(): sheet for sheet in self._theirs}
        ours = [sheet for sheet in self._ours if sheet.name.casefold() not in names]
        pairs = [(one, names.pop(one.name.casefold())) for one in self._ours if one.name.casefold() in names]
        theirs = list(names.values())
        values = [[frozenset(sheet.content.values()) for sheet in side] for side in (ours, theirs)]
        return pairs + [
            (ours[a], theirs[c]) for a, c in best_pairs(values[0], values[1], _MIN_LIKENESS_RENAMED)
        ]

    def _in_sheet(self, pair: _Pair) -> Iterator[Difference]:
        old, new = pair.old, pair.new
        if old.name != new.name:
            yield _about(new, Difference("replaced", old.name, new.name, (), (), note="The sheet's name."))
        if old.hidden != new.hidden:
            note = f"The sheet is {'now' if new.hidden else 'no longer'} hidden."
            yield _about(new, Difference("formatted", old.name, new.name, (), (), note=note))
        yield from _lines(pair, "column", pair.columns)
        yield from _lines(pair, "row", pair.rows)
        shared = pair.columns.pairs
        back = {other: one for one, other in shared.items()}
        for row, new_row in pair.rows.pairs.items():
            ours, theirs = old.lines["row"][row], new.lines["row"][new_row]
            for column, at in ours.items():
                if column in shared and (other := theirs.get(shared[column])) is None:
                    yield self._emptied(at, Cell(new.index, new_row, shared[column]), theirs)
                elif column in shared and other is not None and (found := self._cell(pair, at, other)):
                    yield found
            for column, at in theirs.items():
                if column in back and back[column] not in ours:
                    block = self._new.blocks[at]
                    yield Difference(
                        "inserted", "", _content(block), (), whole(self._new, [at]), _kind(block)
                    )
        charted = not (old.lacks_chart_values or new.lacks_chart_values)
        others = old.drawn(chart_values=charted), new.drawn(chart_values=charted)
        yield from prose.differences(self._old, self._new, *others, by_hidden=old.hidden == new.hidden)

    def _emptied(self, at: int, cell: Cell, row: _Line) -> Difference:
        block, near = self._old.blocks[at], (Span(min(row.values()), 0, 0),)
        gone = Difference("deleted", _content(block), "", whole(self._old, [at]), near, _kind(block))
        return replace(gone, cell=cell, location=cell_location(self._new, cell))

    def _cell(self, pair: _Pair, one: int, other: int) -> Difference | None:
        """Returns the difference in a cell that has content in both versions."""
        old, new = self._old.blocks[one], self._new.blocks[other]
        was, now = old.cell, new.cell
        assert was
        assert now
        equal = _same_value(was.value, now.value)
        if was.formula and now.formula and self._same_formula(pair, was.formula, now.formula):
            if not equal or was.value is None:
                self._recalculated += not equal and was.value is not None and now.value is not None
                return None
        elif was.formula or now.formula or not equal:
            subject = _SUBJECTS[bool(was.formula), bool(now.formula)]
            before, after, note = _content(old), _content(new), ""
            if subject == "value" and before == after:
                before, after, note = _stored(was), _stored(now), f"Both are shown as {new.text}."
            elif subject != "value" and None not in (was.value, now.value):
                note = f"It showed {old.text} and shows {new.text}." if old.text != new.text else ""
            where = whole(self._old, [one]), whole(self._new, [other])
            return Difference("replaced", before, after, *where, subject, note)
        if old.text == new.text or self._old.format != self._new.format:
            return None
        where = whole(self._old, [one]), whole(self._new, [other])
        return Difference(
            "formatted", old.text, new.text, *where, "cell", "The same value in another format."
        )

    def _same_formula(self, own: _Pair, old: str, new: str) -> bool:
        """Returns whether two formulas are one, whose references followed their cells."""
        ours, theirs = list(a1.references(old)), list(a1.references(new))
        if len(ours) != len(theirs) or _frame(old, ours) != _frame(new, theirs):
            return False
        for was, now in zip(ours, theirs, strict=True):
            pair = self._pairs.get(was.sheet.casefold()) if was.sheet else own
            if pair is None:  # another workbook, or a sheet that is gone
                if (was.sheet, was.area) != (now.sheet, now.area):
                    return False
                continue
            same_sheet = (now.sheet or own.new.name).casefold() == pair.new.name.casefold()
            if not (same_sheet and _follows(pair, was.area, now.area)):
                return False
        return True


def _follows(pair: _Pair, old: a1.Area, new: a1.Area) -> bool:
    edge = old.corner != (old.bottom, old.right)
    for axis, last, was, now in (
        (pair.rows, a1.LAST_ROW, old[::2], new[::2]),
        (pair.columns, a1.LAST_COLUMN, old[1::2], new[1::2]),
    ):
        ends = zip(was, now, strict=True)
        if not (was == now == (1, last) or all(axis.follows(*end, edge=edge) for end in ends)):
            return False
    return True


def _frame(formula: str, references: list[a1.Reference]) -> list[str]:
    """Returns the text of a formula around its references."""
    edges = [0, *(edge for one in references for edge in (one.start, one.end)), len(formula)]
    return [formula[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _lines(pair: _Pair, direction: _Direction, axis: _Axis) -> Iterator[Difference]:
    """Yields the rows or columns that came, went, moved or were hidden."""
    old, new = pair.old, pair.new
    ours, theirs = old.lines[direction], new.lines[direction]
    for number, near in axis.deleted:
        text, spans = old.shown([*ours[number].values()])
        gap = tuple(Span(at, 0, 0) for at in [*theirs.get(near, {}).values()][:1])
        gone = Difference(
            "deleted", text, "", spans, gap, direction, old_location=old.line_name(direction, number)
        )
        yield gone if gap else replace(_about(new, gone), subject=direction)
    for number in axis.inserted:
        text, spans = new.shown([*theirs[number].values()])
        yield Difference(
            "inserted", "", text, (), spans, direction, location=new.line_name(direction, number)
        )
    for number, other in axis.pairs.items():
        hidden = _is_hidden(new, theirs[other])
        flipped = old.hidden == new.hidden and _is_hidden(old, ours[number]) != hidden
        if flipped or number in axis.moved:
            (was, before), (now, spans) = (
                old.shown([*ours[number].values()]),
                new.shown([*theirs[other].values()]),
            )
            same = Difference(
                "moved", was, now, before, spans, direction, location=new.line_name(direction, other)
            )
            if number in axis.moved:
                yield replace(same, old_location=old.line_name(direction, number))
            if flipped:
                note = f"The {direction} is {'now' if hidden else 'no longer'} hidden."
                yield replace(same, kind="formatted", note=note)


def _is_hidden(sheet: _Sheet, line: _Line) -> bool:
    return all(sheet.document.blocks[at].hidden for at in line.values())


def _about(sheet: _Sheet, difference: Difference) -> Difference:
    """Returns a difference as one of a whole sheet, which is shown at its first cell."""
    first = whole(sheet.document, [*sheet.content][:1])
    cell = None if first else Cell(sheet.index, 1, 1)
    return replace(difference, spans=first, cell=cell, subject="sheet", location=f"sheet {sheet.name}")


def _sheets(document: Document[object]) -> list[_Sheet]:
    starts = [*(part.start for part in document.parts), len(document.blocks)]
    return [_Sheet(document, index, range(*ends)) for index, ends in enumerate(pairwise(starts))]


def _size(sheet: _Sheet) -> str:
    return f"Cells with content: {len(sheet.content):,}."


def _content(block: Block) -> str:
    return (block.cell and block.cell.formula) or block.text


def _kind(block: Block) -> Subject:
    return "formula" if block.cell and block.cell.formula else "value"


def _stored(cell: Cell) -> str:
    """Returns a value so that a number differs from the same digits as text."""
    return f'"{cell.value}"' if isinstance(cell.value, str) else f"{cell.value or 0:.15g}"


def _same_value(old: object, new: object) -> bool:
    if isinstance(old, bool) != isinstance(new, bool):
        return False
    if old != new and isinstance(old, float | int) and isinstance(new, float | int):
        return isclose(old, new, rel_tol=5e-15)  # programs write 15 or 17 digits
    return old == new
