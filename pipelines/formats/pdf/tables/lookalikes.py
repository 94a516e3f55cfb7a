"""Tells tables from what else stands in rows and columns: lists, contents, addresses, formulas and charts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from apostil.pipelines.formats.pdf.lines import is_right_to_left
from apostil.pipelines.formats.pdf.pdfium.shapes import Shapes
from apostil.pipelines.formats.pdf.tables import wording
from apostil.pipelines.formats.pdf.tables.draft import Draft, DraftCell
from apostil.pipelines.formats.pdf.tables.fragments import Fragment, are_aligned

_PAGE_NUMBER = re.compile(r"(?:(\w{1,2})-)?(\d{1,3})|[ivx]{1,5}")
_LEADER_TO_PAGE = re.compile(r"(?:\.\s?){4}\s*[\w-]{1,5}$")
_CONTENTS = re.compile(
    r"(?i)(?:table\sof\s)?contents|index|inhalt\w*|sommaire|índice|p[aá]g(?:e|ina|\.)(?:\W.{0,5})?|seite"
)
_SIGNED = re.compile(r"(?i)(?:by|per|signed|signature)\s?:|(?:\w+:?\s+)?/s/")
_BLOCK_LABEL = re.compile(
    r"(?i)(?:its|name|title|date|witness|print(?:ed)?\sname|attn|attention|if\sto\b.*|with\sa\scopy.*|to|tel"
    r"|telephone|phone|fax|facsimile|e-?mail|address)\.?\s?:|_{5}|\(?(?:name|title|date|signature)\)?$"
)
_ADDRESS = re.compile(
    r"\b(?:Street|Road|Avenue|Ave|Lane|Drive|Boulevard|Blvd|Suite|Floor|Rue|rue|Box\s\d|Tel|Fax|IBAN)\b|\w@\w|www\."
    r"|[sS]tra(?:ß|ss)e\b|str\.|\b[A-Z]\w+,?\s\d{5}(?:-\d{4})?$|^(?:[A-Z]{1,2}[- ])?\d{5}\s[A-Z][a-zäöü]"
    r"|\b[A-Z]{1,2}\d\w?\s\d[A-Z]{2}\b"
)
_OPERATOR = re.compile(r"\||\s[+·]$|^[+·]\s")
_WORD = re.compile(r"[^\W\d]{3}|[\u2e80-\ud7ff]|\*\*|\[\*\]")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_MIN_FORM_ROWS = 6
_PROSE = 60  # characters in a cell
_MIN_NUMBERS = 12  # that make a table with no word in it

Item = TypeVar("Item")
Cells = Sequence[DraftCell]


def is_tagged_table(draft: Draft) -> bool:
    """Returns whether what the tags call a table is one. Word processors lay out much else with tables."""
    table = _Candidate(draft)
    return (
        table.full_rows > 1 and len(table.content_columns) > 1 and not (table.is_contents or table.is_signed)
    )


def is_ruled_table(draft: Draft, drawn: Shapes) -> bool:
    """Returns whether cells that rules enclose are a table."""
    table = _Candidate(draft)
    if not table.is_regular or not table.has_words or table.is_signed or table.has_axis:
        return False
    return not table.has_drawing(drawn)


def is_unruled_table(draft: Draft, drawn: Shapes) -> bool:
    """Returns whether cells that only stand in columns are a table."""
    table = _Candidate(draft)
    full, figures, rules = table.full_rows, table.figure_columns, draft.inner_rules
    if full < 2 or 4 * full < len(table.rows) or 3 * len(draft.cells) < full * len(table.columns):
        return False
    if (
        table.is_formula
        or not table.has_words
        or not table.is_aligned
        or table.is_cramped
        or table.is_ragged
        or table.has_axis
    ):
        return False
    if table.is_contents or table.is_signed or table.is_address_block or table.has_drawing(drawn):
        return False
    own = [column for column in table.content_columns if 3 * len(column) >= full and not _is_labels(column)]
    if len(own) < 2 or (table.is_drawn_by_columns and 2 * rules < full and table.figure_share < 0.8):
        return False
    if figures:
        return full > 2 or (len(own) > 2 and bool(draft.header_rows) and (rules > 0 or figures > 1))
    if full < 3:
        return False
    if len(own) == 2:
        return rules > 1 or (rules > 0 and full > 3)
    return rules > 0 or (full > 3 and not all(map(_is_prose, own)))


def _share(items: Sequence[Item], test: Callable[[Item], object]) -> float:
    return sum([1 for item in items if test(item)]) / max(len(items), 1)


def _grouped(cells: Iterable[DraftCell], key: Callable[[DraftCell], int]) -> list[list[DraftCell]]:
    found: dict[int, list[DraftCell]] = defaultdict(list)
    for cell in cells:
        found[key(cell)].append(cell)
    return [found[number] for number in sorted(found)]


def _is_markers(column: Cells) -> bool:
    """Returns whether a column holds bullets, clause numbers, or numbers that count up."""
    if _share(column, lambda cell: wording.is_marker(cell.text) or cell.text in "-–*") > 0.6:
        return True
    numbers = [int(cell.text) for cell in column if cell.text.isdecimal() and len(cell.text) < 4]
    return sum(b == a + 1 for a, b in pairwise(numbers)) + 1 > max(0.8 * len(column), 1)


def _is_prose(column: Cells) -> bool:
    return sum(len(cell.text) for cell in column) > _PROSE * len(column)


def _address_share(column: Cells) -> float:
    """Returns how much of a column, below its first line, is streets, postcodes, phones or web addresses."""
    return _share(
        [one for cell in column for one in cell.fragments][1:], lambda one: _ADDRESS.search(one.text)
    )


def _is_labels(column: Cells) -> bool:
    return _share(column, lambda cell: cell.text[-1] == ":" or cell.text[0] == ":") > 0.5


def _line_up(one: Fragment, other: Fragment) -> bool:
    """Returns whether two fragments line up at a side, in the middle or, being numbers, at their point."""
    if are_aligned(one, other):
        return True
    is_near = one.is_figure and other.is_figure and abs(one.right - other.right) < 1.5 * one.height
    return is_near and len(one.text.lstrip("-−($0123456789,")) != len(other.text.lstrip("-−($0123456789,"))


def _are_close(cell: DraftCell, following: DraftCell) -> bool:
    gap = min([one.left for one in following.fragments]) - max([one.right for one in cell.fragments])
    return gap < 0.4 * cell.fragments[0].height and not (cell.is_figure and following.is_figure)


class _Candidate:
    """What can be told of some cells."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._cells, self._header = draft, draft.cells, draft.header_rows or 0
        self.columns = _grouped(draft.cells, lambda cell: cell.column)
        self.rows = _grouped([cell for column in self.columns for cell in column], lambda cell: cell.row)
        self._filled = len(draft.cells) / (len(self.rows) * len(self.columns))
        self.full_rows = sum([len(row) > 1 for row in self.rows])

    @cached_property
    def _figure_shares(self) -> list[float]:
        """The share of numbers in each column but the first, below the header."""
        bodies = [[cell for cell in column if cell.row >= self._header] for column in self.columns[1:]]
        shares = [_share(body, lambda cell: cell.is_figure) for body in bodies]
        for n, (body, following) in enumerate(zip(bodies, shares[1:], strict=False)):
            if shares[n] and following < 0.5 and not n and _is_markers(body):
                shares[n] = 0
        return shares

    @property
    def figure_share(self) -> float:
        return max(self._figure_shares, default=0)

    @property
    def figure_columns(self) -> int:
        return sum(share >= 0.5 for share in self._figure_shares)

    @cached_property
    def content_columns(self) -> list[list[DraftCell]]:
        """The columns but for those that only number the text beside them."""
        if self.figure_columns and (self._header or len(self.columns) > 2):
            return self.columns
        *others, last = self.columns[:: -1 if self._is_right_to_left else 1]
        return [column for column in others if not _is_markers(column)] + [last]

    @cached_property
    def _is_right_to_left(self) -> bool:
        return is_right_to_left("".join([cell.text for cell in self._cells]))

    @property
    def has_words(self) -> bool:
        words = (cell for cell in self._cells if _WORD.search(cell.text))
        if next(words, None) and (next(words, None) or self._filled > 0.75):
            return True
        numbers = sum(cell.is_figure and any(map(str.isdigit, cell.text)) for cell in self._cells)
        return numbers >= _MIN_NUMBERS and self._filled > 0.75

    @property
    def is_regular(self) -> bool:
        """Whether boxes share their rows and columns with others, as a diagram's or a chart's do not."""
        heights = Counter([(cell.row, cell.last_row) for cell in self._cells])
        widths = Counter([(cell.column, cell.last_column) for cell in self._cells])
        full = [count for count in heights.values() if count > 1]
        if not full and max(widths.values()) >= _MIN_FORM_ROWS:  # a blank form: labels in labelled groups
            full = [len(row) for row in self.rows if len(row) > 1]
        if not full or (len(full) < 2 and full[0] < 3) or len(self.rows) < 2:
            return False
        shared = sum([count for count in widths.values() if count > 1])
        spanning = sum([cell.row < cell.last_row and cell.column < cell.last_column for cell in self._cells])
        is_filled = self._filled > 1 / 6 or len(self._cells) > 30
        return (
            is_filled and 3 * (shared + max(full)) > 2 * len(self._cells) and 4 * spanning < len(self._cells)
        )

    @property
    def is_aligned(self) -> bool:
        """Whether most cells line up with one of those just above them."""
        found = []
        for column in self.columns[1:]:
            openings = [cell.fragments[0] for cell in column if cell.column == cell.last_column]
            body = [cell.fragments[0] for cell in column if cell.row >= self._header]
            openings = body if len(body) > 2 else openings
            found += [
                any(_line_up(openings[n], other) for other in openings[max(n - 3, 0) : n])
                for n in range(1, len(openings))
            ]
        return _share(found, bool) >= (0.6 if len(self.rows) > 3 else 0.3)

    @property
    def is_cramped(self) -> bool:
        """Whether many cells with words are no farther from their neighbour than words are."""
        pairs = [pair for row in self.rows for pair in pairwise(row)]
        return _share(pairs, lambda pair: _are_close(*pair)) > 0.4

    @property
    def is_ragged(self) -> bool:
        """Whether words run across the columns in many of the rows with several cells, as on a receipt."""
        rows = [row for row in self.rows if len(row) > 1 and row[0].row >= self._header]
        crossed = sum(any(cell.column < cell.last_column for cell in row) for row in rows)
        return crossed > 1 and 3 * crossed >= len(rows) and len(self.columns) < 5

    @property
    def has_axis(self) -> bool:
        """Whether the first column counts down in even steps, beside numbers that are scattered."""
        texts = [cell.text.strip("%$€£ ").replace(",", "") for cell in self.columns[0] if cell.is_figure]
        numbers = [float(text) for text in texts if _PLAIN_NUMBER.fullmatch(text)]
        steps = {round(a - b, 6) for a, b in pairwise(numbers)}
        return (
            self._filled < 0.8
            and len(numbers) > 2
            and len(steps) == 1
            and min(steps) > 0
            and not wording.is_year(texts[0])
        )

    @property
    def is_drawn_by_columns(self) -> bool:
        """Whether one column is drawn after the other, as blocks of text that stand side by side are."""
        orders = [
            [cell.fragments[0].line.glyphs[0].start for cell in row] for row in self.rows if len(row) > 1
        ]
        return _share(list(pairwise(orders)), lambda pair: min(pair[1]) < max(pair[0])) > 0.5

    @property
    def is_contents(self) -> bool:
        """Whether titles, which may be numbered, lead to page numbers that rise."""
        if _share(self._cells, lambda cell: _LEADER_TO_PAGE.search(cell.text[-40:])) > 0.3:
            return True
        pages = []
        for row in self.rows:
            *title, page = [one for cell in row for one in cell.fragments]
            number = _PAGE_NUMBER.fullmatch(page.text)
            if number and title and len(row) < 4 and not any(one.is_figure for one in title[1:]):
                pages.append((number[1] or "", int(number[2] or 0), title[-1].is_figure))
        if len(pages) < 0.6 * self.full_rows or _share(pages, lambda page: page[2]) > 0.5:
            return False
        if _share(list(pairwise(pages)), lambda pair: pair[0][:2] > pair[1][:2]) > 1 / 8:
            return False
        is_headed = len(self.rows[0]) > 1 and not _PAGE_NUMBER.fullmatch(self.rows[0][-1].fragments[-1].text)
        return not is_headed or any(_CONTENTS.fullmatch(cell.text) for row in self.rows[:3] for cell in row)

    @property
    def is_signed(self) -> bool:
        """Whether it is a block of signatures."""
        if len(self.rows) > 12:
            return False
        return any(_SIGNED.match(one.text) for cell in self._cells for one in cell.fragments)

    @property
    def is_address_block(self) -> bool:
        """Whether addresses stand side by side, or it has many of their labels, other than as headings."""
        if len(self.columns) < 5 and sum(0 < _address_share(column) < 0.7 for column in self.columns) > 1:
            return True
        cells = [cell for row in self.rows[1:] for cell in row]
        count = sum(_BLOCK_LABEL.match(one.text) is not None for cell in cells for one in cell.fragments)
        return count > 1 and 7 * count > len(cells) and len(self.rows[0]) < 3 + 2 * (not self._header)

    @property
    def is_formula(self) -> bool:
        signs = _share(
            self._cells, lambda cell: wording.is_mathematics(cell.text) or _OPERATOR.search(cell.text)
        )
        return signs > 0.2 or (
            signs > 0 and _share(self._cells, lambda cell: _WORD.search(cell.text)) < 2 * signs
        )

    def has_drawing(self, drawn: Shapes) -> bool:
        """Returns whether curves, slanting lines or bars run among the cells. Ticks and icons are small.

        A table that is well filled may lie under a stamp or a watermark.
        """
        box, height = self._draft.box, self._cells[0].fragments[0].height
        small = 2.5 * height
        areas = [
            (min(box.right, right) - max(box.left, left)) * (min(box.top, top) - max(box.bottom, bottom))
            for left, bottom, right, top in drawn.figures
            if left < box.right and box.left < right and bottom < box.top and box.bottom < top
            if max(right - left, top - bottom) > small
        ]
        is_solid = (
            self._filled > 0.6 and self.full_rows > 2 and (self.figure_columns or len(self._cells) > 30)
        )
        if not is_solid and (len(areas) > 3 or sum(areas) > 0.25 * box.area):
            return True
        ends = {
            round(right)
            for (left, bottom, right, top), _ in drawn.fills
            if box.holds(right, (bottom + top) / 2) and top - bottom > 0.7 * height
        }
        return len(ends) > 2 * len(self.columns) + 2 and min(self._figure_shares, default=0) > 0.8
