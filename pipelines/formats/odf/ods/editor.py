"""Changes cells directly."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Literal

from odf import namespaces

from apostil.pipelines.document import Block, Span
from apostil.pipelines.document.a1 import Address
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.document.changes import Outcome, Replace
from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.contents import Words
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor
from apostil.pipelines.formats.odf.editing.text import TextEditor
from apostil.pipelines.formats.odf.elements import add_text, declare
from apostil.pipelines.formats.odf.names import LINK, SPAN, STYLE_NAME, TABLE, TABLE_STYLE, H, P
from apostil.pipelines.formats.odf.ods import cells, stale
from apostil.pipelines.formats.odf.ods.cell_styles import CellStyles
from apostil.pipelines.formats.odf.ods.data_styles import Format
from apostil.pipelines.formats.odf.ods.formulas import open_formula
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.ods.sheets import Sheet, cells_at
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.spreadsheet import retyping
from apostil.pipelines.formats.spreadsheet.formula_syntax import Scope, check_formula
from apostil.pipelines.formats.spreadsheet.retyping import FixedArea
from apostil.pipelines.formats.spreadsheet.typed_values import Typed

# A value of these types is shown as such also in a cell that has no data style.
_TYPES_SHOWN: dict[str, Literal["date", "number"]] = {
    "date": "date",
    "time": "date",
    "percentage": "number",
    "currency": "number",
}


class Editor:
    """Makes replacements in the cells of a spreadsheet."""

    def __init__(self, book: ParsedBook, sheets: Sequence[Sheet], styles: CellStyles) -> None:
        self._book, self._sheets, self._styles = book, sheets, styles
        self._text = TextEditor(ParagraphEditor(book.file))
        self._cells: dict[Address, Element] = {}
        self._fixed: dict[Address, str] = {}
        self._reworded: list[Element] = []
        self.changed: set[Address] = set()

    def replace(self, changes: Mapping[int, Replace], fixed: Sequence[FixedArea]) -> dict[int, Outcome]:
        """Returns each change's outcome, by the same key. Those to one cell are made or refused together."""
        by_cell, outcomes = retyping.by_cell(self._book.contents.blocks, changes)
        self._fixed = retyping.fixed_cells(by_cell, [*fixed, *self._fixed_areas()])
        self._cells = cells_at(self._sheets, by_cell)
        outcomes |= retyping.outcomes(by_cell, self._change)
        self._text.make_directly()
        for cell in self._reworded:
            self._unnest(cell)
        return outcomes

    def _fixed_areas(self) -> Iterator[FixedArea]:
        body, indexes = self._book.file.body, {sheet.name: n for n, sheet in enumerate(self._sheets)}
        for name, area, _ in stale.pivot_areas(body, "target-range-address"):
            yield indexes.get(name, -1), area, "The cell is in a pivot table."
        for name, area, _ in stale.pivot_areas(body, "cell-range-address"):
            reason = "The cell names a field of a pivot table. Rename it in Calc."
            yield indexes.get(name, -1), area._replace(bottom=area.top), reason
        for index, sheet in enumerate(self._sheets):
            for area in (one for one in sheet.arrays if one[:2] != one[2:]):
                yield (
                    index,
                    area,
                    f"The cell is one of several that the formula in {cell_name(*area.corner)} fills.",
                )

    def _change(self, address: Address, changes: list[Replace]) -> str:
        """Changes one cell, once all is checked, and returns any remark for the outcome."""
        cell = self._cells[address]
        self._check(address, cell, style := self._styles.name(cell, address.column))
        blocks = [self._book.contents.blocks[span.block] for one in changes for span in one.spans]
        block = blocks[0] if blocks else None
        shows = self._styles.format(style, block)
        if shows.kind == "general" and block and (kind := _TYPES_SHOWN.get(cell.get(cells.TYPE, ""))):
            shows = Format(cell.get(cells.TYPE, ""), kind, shows.number)
        text, typed = retyping.retyped(block, changes, shows, cells.DAY_ZERO)
        if typed.kind == "text" and typed.text == text and block and _holds_text(cell, block):
            self._edit_text(cell, block, changes)
        elif typed.kind == "formula":
            self._put_formula(cell, address, typed.text)
        else:
            shown = "" if retyping.is_followed(shows, block) else text.strip()
            if typed.code:
                cell.set(TABLE_STYLE, style := self._styles.with_format(style, typed.code))
            _put(cell, typed, self._styles.format(style) if typed.code else shows, shown)
        self.changed.add(address)
        return retyping.remark(block, changes, text, typed, shows)

    def _check(self, address: Address, cell: Element, style: str) -> None:
        sheet = self._sheets[address.sheet]
        if self._book.file.needs_password_to_modify:
            raise Unwritable("The spreadsheet needs a password to be modified.")
        if address in self._fixed:
            raise Unwritable(self._fixed[address])
        if cell.tag in grid.COVERED:
            merged = cell_name(*sheet.covering(*address.position))
            raise Unwritable(f"The cell is merged into {merged}, which alone shows.")
        if sheet.is_protected and self._styles.is_locked(style):
            raise Unwritable("The sheet is protected, and the cell is locked.")
        if sheet.table.find(TABLE + "table-source") is not None:
            raise Unwritable("The sheet is a link, and is filled from another file.")

    def _edit_text(self, cell: Element, block: Block, changes: list[Replace]) -> None:
        """Changes words of a cell's text. Those that stay keep their formatting."""
        if block.cell and block.cell.value != block.text:
            held = str(block.cell.value)[:60]
            raise Unwritable(
                f"Some of the words come from the cell's format. The cell itself holds only “{held}”."
            )
        paragraphs = list(cell.iterchildren(P, H))
        lengths = [len(self._text.formatting(one).inline.text(one)) for one in paragraphs]
        locate = partial(_words, paragraphs, lengths)
        for change in changes:
            if obstacle := self._text.obstacle(change, locate):
                raise Unwritable(obstacle)
        for change in changes:
            self._text.replace(change, locate)
        cell.attrib.pop(cells.STRING, None)
        self._reworded.append(cell)

    def _unnest(self, cell: Element) -> None:
        """Takes each span out of the span or link around it, where Calc would drop it with its text."""
        for span in [one for paragraph in cell.iterchildren(P, H) for one in paragraph.iter(SPAN)]:
            if (outer := nodes.parent_of(span)).tag == LINK:
                nodes.replace(span, nodes.children(span))
            elif outer.tag == SPAN:
                span.set(STYLE_NAME, self._styles.combined(outer.get(STYLE_NAME), span.get(STYLE_NAME)))
                nodes.lift(span, nodes.parent_of(outer))

    def _put_formula(self, cell: Element, address: Address, formula: str) -> None:
        checked = check_formula(formula, self._scope, address.position)
        is_array = checked.array or cell.get(cells.MATRIX_ROWS)
        cells.empty(cell)
        cell.set(cells.FORMULA, open_formula(checked.text, self._names))
        cell.attrib.update(dict.fromkeys((cells.MATRIX_ROWS, cells.MATRIX_COLUMNS), "1") if is_array else {})
        declare(cell, {"of": namespaces.OFNS})

    @cached_property
    def _names(self) -> dict[str, str]:
        return {sheet.name.lower(): sheet.name for sheet in self._sheets}

    @cached_property
    def _scope(self) -> Scope:
        return Scope(self._names, {name.lower() for name, _ in stale.defined_names(self._book.file.body)})


def _holds_text(cell: Element, block: Block) -> bool:
    """Returns whether a cell's paragraphs are its value, and do not merely show one."""
    typed = block.cell and type(block.cell.value) is str and not (block.cell.formula or block.cell.error)
    return bool(typed) and next(cell.iterchildren(P, H), None) is not None


def _words(paragraphs: list[Element], lengths: list[int], span: Span) -> list[Words]:
    """Returns the words of each paragraph of a cell that a span touches."""
    found, start = [], 0
    for paragraph, length in zip(paragraphs, lengths, strict=True):
        if span.start <= start + length and start <= span.end:
            found.append(Words(paragraph, max(span.start - start, 0), min(span.end - start, length)))
        start += length + 1
    return found


def _put(cell: Element, typed: Typed, shows: Format, shown: str) -> None:
    """Gives a cell a plain value. A number reads as `shown`, or else as the format gives it."""
    currency = cell.get(cells.CURRENCY)
    cells.empty(cell)
    if typed.kind == "text":
        cell.set(cells.TYPE, "string")
        add_text(cell, typed.text)
    elif typed.kind == "truth":
        cells.store(cell, "boolean", typed.value)
        add_text(cell, str(bool(typed.value)).upper())
    elif typed.kind != "empty":
        cells.store(cell, shows.value_type, typed.value)
        cell.attrib.update({cells.CURRENCY: currency} if currency and shows.value_type == "currency" else {})
        add_text(cell, shown or shows.number(typed.value))
