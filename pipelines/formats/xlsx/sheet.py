"""A sheet apart from its cells: its parts, and the sizes of its rows and columns."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from apostil.pipelines.document import Block
from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Area, Position
from apostil.pipelines.document.cell_names import cell_name, sheet_reference
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.elements import (
    integer,
    is_true,
    local_name,
    relationship_id,
)
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.xlsx.axis import Axis
from apostil.pipelines.formats.xlsx.markup import area_named, size

_PIXELS_A_DIGIT = 7
PIXELS_A_POINT = 4 / 3


class SheetEntry(NamedTuple):
    """A sheet as its workbook lists it."""

    part: str
    name: str
    hidden: bool
    id: str


class Sheet:
    """A worksheet or chart sheet. `frame` is its XML without its rows."""

    def __init__(self, package: Package, entry: SheetEntry, frame: Element, index: int) -> None:
        self.part, self.name, self.hidden, self.id = entry
        self.frame, self.index = frame, index
        self.reference = sheet_reference(self.name)
        self.links = opc.links(package, self.part)
        self.takes_notes = local_name(frame) == "worksheet"
        self.blocks = range(0)  # the indexes of its cells among the document's blocks
        self.arrays: dict[Position, Area] = {}  # the cells that an array formula fills, by the first of them
        self.spilling: set[Position] = set()  # those of them whose size follows their result
        self.row_heights: dict[int, float] = {}  # in points, where not the default; 0 for a hidden row
        merged = (area_named(merge.get("ref")) for merge in frame.iterfind("{*}mergeCells/{*}mergeCell"))
        self.merged = {area.corner: area for area in merged}
        defaults = next((dict(element.items()) for element in frame.iterchildren("{*}sheetFormatPr")), {})
        self._default_height = size(defaults.get("defaultRowHeight")) or 15
        default_width = size(defaults.get("defaultColWidth")) or 9.14
        widths = (
            (integer(column.get("min"), 1) - 1, integer(column.get("max"), 1), _width(column, default_width))
            for column in frame.iterfind("{*}cols/{*}col")
        )
        self.columns = Axis(widths, default_width * _PIXELS_A_DIGIT, LAST_COLUMN)

    @cached_property
    def rows(self) -> Axis:
        """The heights of the rows, which are known once the cells have been read."""
        heights = ((row - 1, row, height * PIXELS_A_POINT) for row, height in self.row_heights.items())
        return Axis(heights, self._default_height * PIXELS_A_POINT, LAST_ROW)

    def hides(self, row: int, column: int) -> bool:
        """Returns whether nothing shows of the cell, or of the merged cells that begin with it."""
        unseen = self.row_heights.get(row) == 0 or not self.columns.size(column - 1)
        return self.hidden or (unseen and self.hides_all(self.area((row, column))))

    def hides_all(self, area: Area) -> bool:
        """Returns whether all the rows or all the columns of these cells are hidden."""
        return self.rows.hides(area.top - 1, area.bottom) or self.columns.hides(area.left - 1, area.right)

    @property
    def is_protected(self) -> bool:
        return any(is_true(entry.get("sheet")) for entry in self.frame.iterchildren("{*}sheetProtection"))

    def area(self, position: Position) -> Area:
        """Returns the cell, or the merged cells that begin with it."""
        return self.merged.get(position) or Area(*position, *position)

    def block_at(self, blocks: Sequence[Block], position: Position) -> int | None:
        """Returns the index of a cell's block; None for an empty cell."""
        index = self.block_near(blocks, position)
        return index if index in self.blocks and position_of(blocks[index]) == position else None

    def block_near(self, blocks: Sequence[Block], position: Position) -> int:
        """Returns the index of the last filled cell up to this one, or else of the sheet's first block."""
        own = self.blocks
        before = bisect_right(blocks, position, own.start, own.stop, key=position_of) - 1
        return min(max(before, own.start), own.stop - 1)

    def location(self, row: int, column: int) -> str:
        return f"{self.reference}!{cell_name(row, column)}"

    def related(self, kind: str) -> str | None:
        return next((link.part for link in self.links if link.kind == kind), None)

    def linked(self, element: str) -> str | None:
        """Returns the part that a child such as `legacyDrawing` points to."""
        ids = {relationship_id(child) for child in self.frame.iter(f"{{*}}{element}")}
        return next((link.part for link in self.links if link.id in ids), None)


def position_of(block: Block) -> Position:
    assert block.cell is not None
    return block.cell.row, block.cell.column


def _width(column: Element, default: float) -> float:
    width = 0 if is_true(column.get("hidden")) else size(column.get("width"))
    return (default if width is None else width) * _PIXELS_A_DIGIT
