"""A sheet's cells as blocks."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache

from msgspec.structs import replace
from openpyxl.utils.datetime import from_ISO8601, to_excel

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Link, Mark
from apostil.pipelines.document.a1 import LAST_ROW, Area, Formula, Position
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.elements import (
    integer,
    is_true,
    relationship_id,
)
from apostil.pipelines.formats.number_formats.codes import NumberFormat, number_format
from apostil.pipelines.formats.number_formats.digits import general
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.spreadsheet.reading import formula_link
from apostil.pipelines.formats.xlsx.markup import (
    SharedStrings,
    area_named,
    no_such_cell,
    shown,
    unescaped,
    well_formed,
)
from apostil.pipelines.formats.xlsx.rich_text import Kinds, joined, moved, rich_text
from apostil.pipelines.formats.xlsx.rows import RICH, Fields, attributes
from apostil.pipelines.formats.xlsx.sheet import Sheet, position_of
from apostil.pipelines.formats.xlsx.styles import Styles

# The text, the value, whether that is an error, whether the number format hides it, and the text's marks.
Content = tuple[str, float | str | bool | None, bool, bool, tuple[Mark, ...]]
_NOTHING: Content = ("", None, False, False, ())


@dataclass
class Values:
    """What it takes to understand the values in a workbook's cells."""

    strings: SharedStrings
    styles: Styles
    epoch: datetime

    def reader(self, markup: str) -> Callable[[str], Content]:
        """Returns the function that reads the values of cells with these attributes."""
        cell = attributes(markup)
        code, kinds, *_ = self.styles[integer(cell.get("s"))]
        style = number_format(code, self.epoch)
        if cell.get("t") == "s":
            return lambda raw: self._shared(raw, style, kinds)
        if cell.get("t") == RICH:
            return lambda raw: _rich(well_formed(unescaped(raw).encode(), "of cells"), style, kinds)
        read = self._plain_reader(cell, style)
        return (lambda raw: _marked(read(raw), kinds)) if kinds else read

    def _shared(self, raw: str, style: NumberFormat, kinds: Kinds) -> Content:
        strings, index = self.strings, integer(raw, -1)
        if not 0 <= index < len(strings.texts):
            raise damaged("one of its cells points to a text that the file does not have")
        if (markup := strings.rich.get(index)) and (kinds or "strike" in markup or "vertAlign" in markup):
            return _rich(strings.bulk.parsed(markup), style, kinds)
        content = _text(strings.texts[index], style)
        return _marked(content, kinds) if kinds else content

    def _plain_reader(self, cell: dict[str, str], style: NumberFormat) -> Callable[[str], Content]:
        match cell.get("t"):
            case "str" | "inlineStr":
                return lambda raw: _text(shown(unescaped(raw)), style)
            case "b":
                return lambda raw: (
                    "TRUE" if is_true(raw.strip()) else "FALSE",
                    is_true(raw.strip()),
                    False,
                    False,
                    (),
                )
            case "e" if "vm" in cell:  # the stand-in for a picture or another rich value
                return lambda _: _NOTHING
            case "e":
                return lambda raw: (shown(raw), raw, True, False, ())
            case "d":
                return lambda raw: _number(self._serial(raw), style)
        return lambda raw: _number(raw, style)

    def _serial(self, date: str) -> str:
        try:
            return str(to_excel(from_ISO8601(date), self.epoch))  # type: ignore[no-untyped-call]
        except (ValueError, OverflowError):
            return date


class Cells:
    """Gathers the blocks of one sheet. `characters` counts the workbook's text and formulas so far."""

    def __init__(self, sheet: Sheet, values: Values, characters: int) -> None:
        self.characters = characters
        self.blocks: list[Block] = []
        self.uncalculated = 0
        self._sheet, self._values = sheet, values
        self._shared: dict[str, Formula] = {}
        self._links: list[tuple[Area, str]] = []
        self._blanked: set[Position] = set()  # by their number format

    def add(self, cells: Iterable[Fields]) -> None:
        """Adds a block for each filled cell.

        This loop is most of the time that a workbook takes, so whatever repeats is worked out once.
        """
        sheet, append, table = self._sheet, self.blocks.append, self._sheet.index
        columns: dict[str, tuple[int, str, bool]] = {}
        readers: dict[str, Callable[[str], Content]] = {}
        last_digits, row, row_hidden = "", 0, False
        characters, max_characters = self.characters, limits.TEXT_CHARACTERS
        for letters, digits, markup, formula, raw in cells:
            if digits != last_digits:
                last_digits, row = digits, int(digits)
                if not 0 < row <= LAST_ROW:
                    raise no_such_cell(letters + digits)
                row_hidden = sheet.hidden or sheet.row_heights.get(row) == 0
            try:
                (column, prefix, hidden), read = columns[letters], readers[markup]
            except KeyError:
                column, prefix, hidden = columns[letters] = self._column(letters)
                read = readers[markup] = readers.get(markup) or cache(self._values.reader(markup))
            text, value, error, blanked, marks = read(raw) if raw else _NOTHING
            if formula:
                formula = self._formula(formula, row, column)
                if "cm=" in markup:
                    sheet.spilling.add((row, column))
                if formula and not raw and '"str"' not in markup:
                    text, self.uncalculated = formula, self.uncalculated + 1
                characters += len(formula or "")
            if text or formula:
                cell = Cell(table, row, column, value, formula, error)
                append(Block(text, prefix + digits, cell, "body", hidden or row_hidden or blanked))
                if blanked:
                    self._blanked.add((row, column))
                if marks:
                    self.blocks[-1] = replace(self.blocks[-1], marks=marks)
                if (characters := characters + len(text)) > max_characters:
                    limits.check_text(characters)
        self.characters = characters

    def settle_merged(self) -> None:
        """Gives merged cells their spans. They show their first value only, unless they all hide."""
        blocks, sheet = self.blocks, self._sheet
        for area in sheet.merged.values():
            first = bisect_left(blocks, area.corner, key=position_of)
            if (
                first < len(blocks)
                and (cell := blocks[first].cell)
                and area.corner == (cell.row, cell.column)
            ):
                blocks[first] = replace(
                    blocks[first],
                    cell=replace(cell, rows=area.bottom - area.top + 1, columns=area.right - area.left + 1),
                    hidden=area.corner in self._blanked or sheet.hides(*area.corner),
                )
            for at in self._inside(area):
                if position_of(blocks[at]) != area.corner:
                    blocks[at] = replace(blocks[at], hidden=True)

    def add_links(self, addresses: dict[str, str]) -> None:
        """Gives cells their links, from the sheet's own list and from `HYPERLINK` formulas."""
        for link in self._sheet.frame.iterfind("{*}hyperlinks/{*}hyperlink") if addresses else ():
            if target := addresses.get(relationship_id(link)):
                fragment = link.get("location")
                self._links.append(
                    (area_named(link.get("ref")), f"{target}#{fragment}" if fragment else target)
                )
        for area, target in self._links:
            for at in self._inside(area):
                if text := self.blocks[at].text:
                    self.blocks[at] = replace(self.blocks[at], links=(Link(0, len(text), target),))
                    self.characters += len(target)
            limits.check_text(self.characters)

    def _inside(self, area: Area) -> Iterator[int]:
        """Yields the indexes of the blocks in an area, in time that follows their number and not its size."""
        blocks, wanted, at = self.blocks, area.corner, 0
        while (at := bisect_left(blocks, wanted, at, key=position_of)) < len(blocks):
            row, column = position_of(blocks[at])
            if row > area.bottom:
                break
            if area.holds(row, column):
                yield at
                wanted = row, column + 1
            else:
                wanted = row + (column > area.right), area.left

    def _column(self, letters: str) -> tuple[int, str, bool]:
        column = area_named(f"{letters}1").left
        return column, f"{self._sheet.reference}!{letters}", not self._sheet.columns.size(column - 1)

    def _formula(self, element: str, row: int, column: int) -> str | None:
        tag, _, body = element.partition(">")
        if text := unescaped(body[:-4]):
            text = "=" + shown(text).removeprefix("=")
            if "si=" in tag:
                self._shared[attributes(tag).get("si", "")] = Formula(text, row, column)
            elif "ref=" in tag:
                self._sheet.arrays[row, column] = area_named(attributes(tag).get("ref"))
            if link := formula_link(text):
                self._links.append((Area(row, column, row, column), link))
            return text
        if shared := self._shared.get(_shared_index(tag)):
            return shared.at(row, column)
        if "dataTable" in tag:
            self._sheet.arrays[row, column] = area_named(attributes(tag).get("ref") or cell_name(row, column))
            return "=TABLE({},{})".format(*(attributes(tag).get(cell, "") for cell in ("r1", "r2")))
        return None


@lru_cache(maxsize=4096)
def _shared_index(tag: str) -> str:
    return attributes(tag).get("si", "none")


def _text(value: str, style: NumberFormat) -> Content:
    if not value.strip():
        return "", value, False, False, ()
    text = style.text(value) if style.changes_text else value
    return text or value, value, False, not text, ()


def _rich(holder: Element, style: NumberFormat, kinds: Kinds) -> Content:
    value, marks = rich_text(holder, kinds)
    text, _, _, blanked, _ = _text(value, style)
    words = value.lstrip()  # a number format may put text around the value, and drop its outer spaces
    distance = text.find(words.rstrip()) - (len(value) - len(words))
    return text, value, False, blanked, moved(marks, distance, len(text)) if words.rstrip() in text else ()


def _marked(content: Content, kinds: Kinds) -> Content:
    return *content[:4], joined([(content[0], kinds)])[1]


def _number(raw: str, style: NumberFormat) -> Content:
    try:
        value = float(raw)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        return _text(shown(unescaped(raw)), style)
    if (text := style.number(value)) or not value:  # a format that leaves out zeros keeps no secret
        return text, value, False, False, ()
    return general(value), value, False, True, ()
