"""The styles of cells: how they show values, whether they lock a cell, and new ones for typed values."""

import copy
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import count
from operator import itemgetter

from apostil.pipelines.document import Block
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.names import OFFICE, STYLE, TABLE_STYLE
from apostil.pipelines.formats.odf.ods.data_styles import NUMBER, Format, data_style, format_of
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.package import Element

_DATA_STYLE, _NAME = STYLE + "data-style-name", STYLE + "name"
_TEXT_PROPERTIES = STYLE + "text-properties"
_DECIMALS = re.compile(r"\D*\d[\d.,'’\s]*?([.,])\d{1,2}\D*")


class CellStyles:
    """The cell styles of one spreadsheet that is being changed."""

    def __init__(self, book: ParsedBook) -> None:
        self._book, self._file = book, book.file
        self._columns = cache(_column_styles)
        self._made: dict[tuple[str, str], str] = {}
        self._combined: dict[tuple[str | None, str | None], str] = {}
        self._numbers = count(1)

    def name(self, cell: Element, column: int) -> str:
        """Returns the name of a cell's style, which may come from its row or its column."""
        own = cell.get(TABLE_STYLE) or next(cell.iterancestors()).get(names.DEFAULT_CELL_STYLE)
        columns = self._columns(grid.table_of(cell))
        return own or columns[bisect_right(columns, column, key=itemgetter(0)) - 1][1] or "Default"

    def is_locked(self, name: str) -> bool:
        return self._file.styles.get("table-cell", name, STYLE + "cell-protect") not in {
            "none",
            "formula-hidden",
        }

    def format(self, name: str, old: Block | None = None) -> Format:
        style = self._data_styles.get(self._file.styles.get("table-cell", name, _DATA_STYLE))
        return format_of(style, self._data_styles, old, self._point)

    def with_format(self, name: str, code: str) -> str:
        """Returns the name of a style like this one, but with an Excel number format."""
        if (name, code) not in self._made:
            styles, file = self._file.styles, self._file
            made = self._unused_name()
            self._data_styles[made] = data_style(code, made)
            file.add_style(self._data_styles[made], file.body)
            inherited = {STYLE + "parent-style-name": name} if ("table-cell", name) in styles.all else {}
            own = styles.automatic("table-cell", name)
            plain = new(STYLE + "style", {STYLE + "family": "table-cell", **inherited})
            style = plain if own is None else copy.deepcopy(own)
            style.attrib.update({_NAME: made, _DATA_STYLE: made})
            file.add_style(style, file.body)
            self._made[name, code] = made
        return self._made[name, code]

    def combined(self, outer: str | None, inner: str | None) -> str:
        """Returns the name of a text style with the properties of two, of which the inner counts more."""
        if (outer, inner) not in self._combined:
            name = self._combined[outer, inner] = self._unused_name()
            found = (self._file.styles.all.get(("text", one)) for one in (outer, inner))
            properties = (one for style in found if style is not None for one in style.iter(_TEXT_PROPERTIES))
            style = new(STYLE + "style", {_NAME: name, STYLE + "family": "text"})
            style.append(
                new(_TEXT_PROPERTIES, {key: value for one in properties for key, value in one.items()})
            )
            self._file.add_style(style, self._file.body)
        return self._combined[outer, inner]

    def _unused_name(self) -> str:
        while True:
            name = f"ApostilCell{next(self._numbers)}"
            if name not in self._data_styles and all(
                (kind, name) not in self._file.styles.all for kind in ("text", "table-cell")
            ):
                return name

    @cached_property
    def _data_styles(self) -> dict[str | None, Element]:
        roots = [(self._file.styles_root, "styles"), (self._file.root, "automatic-styles")]
        return {
            style.get(_NAME, ""): style
            for root, holder in roots
            if root is not None
            for style in root.iterfind(f"{OFFICE}{holder}/{NUMBER}*")
        }

    @cached_property
    def _point(self) -> str:
        """The decimal sign, as the first cell shows it that leaves no doubt."""
        return next(self._points(), ".")

    def _points(self) -> Iterator[str]:
        for block in self._book.contents.blocks:
            value = block.cell and block.cell.value
            if type(value) is float and not value.is_integer() and (found := _DECIMALS.fullmatch(block.text)):
                yield found[1]


def _column_styles(table: Element) -> list[tuple[int, str | None]]:
    """Returns from which column on each default style holds."""
    return [(0, None), *((first, one.get(names.DEFAULT_CELL_STYLE)) for first, _, one in grid.columns(table))]
