"""Changes cells directly, and keeps all that repeats or depends on them consistent."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from apostil.pipelines.document import Block, Document
from apostil.pipelines.document.a1 import Address
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.document.changes import Outcome, Replace
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.elements import add_child, child
from apostil.pipelines.formats.number_formats.codes import number_format
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.run_edits import TextEdit
from apostil.pipelines.formats.spreadsheet import retyping
from apostil.pipelines.formats.spreadsheet.formula_syntax import Checked, Scope, check_formula
from apostil.pipelines.formats.spreadsheet.typed_values import Typed
from apostil.pipelines.formats.xlsx import stale
from apostil.pipelines.formats.xlsx.grid import Grid
from apostil.pipelines.formats.xlsx.markup import area_named, stored
from apostil.pipelines.formats.xlsx.named_tables import NamedTables
from apostil.pipelines.formats.xlsx.rich_text import moved
from apostil.pipelines.formats.xlsx.strings import Run, Strings
from apostil.pipelines.formats.xlsx.styles import NewStyles, Style
from apostil.pipelines.formats.xlsx.workbook import Workbook

_MAX_TEXT = 32_767  # UTF-16 units in a cell


class Editor:
    """Makes replacements in the cells of a working copy. `finish` comes last."""

    def __init__(self, document: Document[Workbook], package: WorkingCopy) -> None:
        self._document, self._book, self._package = document, document.source, package
        self._grids = cache(lambda sheet: Grid(package, self._book.sheets[sheet].part))
        self._strings, self._styles = (
            Strings(self._book, package),
            NewStyles(package, self._book.values.styles),
        )
        self._tables = NamedTables(document, package)
        self._fixed: dict[Address, str] = {}  # why cells that are to change cannot
        self._changed: set[Address] = set()
        self._new_formulas = 0
        self._formulas_changed = False

    def replace(self, changes: Mapping[int, Replace]) -> dict[int, Outcome]:
        """Returns each change's outcome, by the same key. Those to one cell are made or refused together."""
        by_cell, outcomes = retyping.by_cell(self._document.blocks, changes)
        self._fixed = retyping.fixed_cells(by_cell, self._fixed_areas())
        return outcomes | retyping.outcomes(by_cell, self._change)

    def finish(self) -> list[str]:
        """Returns the warnings for the copy."""
        if not self._changed:
            return []
        book, package = self._book, self._package
        self._strings.finish()
        dropped, warnings = stale.drop_stale_results(
            self._document, package, self._changed, self._tables.tables, self._grids
        )
        self._tables.finish()
        if self._formulas_changed:  # Excel works the order of calculation out again
            for part in opc.related(package, book.part, "calcChain"):
                opc.remove_part(package, book.part, part)
        if uncalculated := dropped + self._new_formulas:
            stale.ask_for_calculation(package, book.part)
            warnings.insert(0, retyping.UNCALCULATED.format(uncalculated))
        return warnings

    def _change(self, address: Address, changes: list[Replace]) -> str:
        """Changes one cell, once all is checked, and returns any remark for the outcome."""
        self._check_sheet(address)
        sheet, grid, blocks = (
            self._book.sheets[address.sheet],
            self._grids(address.sheet),
            self._document.blocks,
        )
        style = self._book.values.styles[style_index := grid.style(*address.position)]
        if sheet.is_protected and style.locked:
            raise Unwritable("The sheet is protected, and the cell is locked.")
        block = None if (index := sheet.block_at(blocks, address.position)) is None else blocks[index]
        shows = number_format(style.number_format, self._book.values.epoch)
        is_header = self._tables.is_header(address)
        text, typed = retyping.retyped(block, changes, shows, self._book.values.epoch, as_text=is_header)
        if typed.code and not self._book.values.styles.entries:
            raise Unwritable("The workbook has no styles, so the cell cannot show such a value.")
        formula = (
            check_formula(typed.text, self._scope, address.position) if typed.kind == "formula" else None
        )
        runs = (
            self._runs(address, style, block, changes, typed.text)
            if typed.kind == "text" and typed.text == text
            else [(typed.text, None)]
        )
        typed = typed._replace(text="".join(words for words, _ in runs))
        if len(typed.text.encode("utf-16-le")) > 2 * _MAX_TEXT:
            raise Unwritable(f"A cell holds at most {_MAX_TEXT:,} characters.")
        self._tables.follow(address, typed, formula.stored if formula else "")
        if (old := grid.find(*address.position)) is not None:
            self._strings.release(old)
        cell = grid.emptied(*address.position)
        if typed.code:
            cell.set("s", str(self._styles.with_format(style_index, typed.code)))
        self._fill(cell, address, typed, formula, runs)
        self._changed.add(address)
        self._formulas_changed |= bool(formula or (block and block.cell and block.cell.formula))
        return retyping.remark(block, changes, text, typed, shows)

    def _check_sheet(self, address: Address) -> None:
        sheet, sharing = (
            self._book.sheets[address.sheet],
            child(self._book.package.xml(self._book.part), "fileSharing"),
        )
        if sharing is not None and (sharing.get("reservationPassword") or sharing.get("hashValue")):
            raise Unwritable("The workbook needs a password to be modified.")
        if not sheet.takes_notes:
            raise Unwritable("The sheet has no cells.")
        if address in self._fixed:
            raise Unwritable(self._fixed[address])

    def _fixed_areas(self) -> Iterator[retyping.FixedArea]:
        for _, index, source in stale.pivot_sources(self._book, self._tables.tables):
            yield (
                index,
                source._replace(bottom=source.top),
                "The cell names a field of a pivot table. Rename it in Excel.",
            )
        for sheet in self._book.sheets:
            for area in sheet.merged.values():
                reason = f"The cell is merged into {cell_name(*area.corner)}, which alone shows."
                yield sheet.index, area._replace(left=area.left + 1), reason
                yield sheet.index, area._replace(top=area.top + 1), reason
            for area in sheet.arrays.values():
                if area[:2] != area[2:]:
                    yield (
                        sheet.index,
                        area,
                        f"The cell is one of several that the formula in {cell_name(*area.corner)} fills.",
                    )
            for link in sheet.links:
                for location in (
                    self._book.package.xml(link.part).iterchildren("{*}location")
                    if link.kind == "pivotTable"
                    else ()
                ):
                    yield sheet.index, area_named(location.get("ref")), "The cell is in a pivot table."

    def _runs(
        self, address: Address, style: Style, block: Block | None, changes: list[Replace], text: str
    ) -> list[Run]:
        """Returns the runs of a cell's new text. Words that stay keep their fonts."""
        cell = self._grids(address.sheet).find(*address.position)
        if (
            not block
            or cell is None
            or not block.cell
            or block.cell.formula
            or block.cell.error
            or type(value := block.cell.value) is not str
        ):
            return [(text, None)]
        offset = block.text.find(value.strip()) - (len(value) - len(value.lstrip()))  # a format may add words
        edits = [
            TextEdit(
                span.start - offset,
                span.end - offset,
                *((edit.text, edit.marks) if span == edit.spans[-1] else ()),
            )
            for change in changes
            for edit in change.edits
            for span in edit.spans
        ]
        if value.strip() not in block.text or any(edit.start < 0 or edit.end > len(value) for edit in edits):
            raise Unwritable(
                f"Some of the words come from the cell's format. The cell itself holds only “{value[:60]}”."
            )
        return self._strings.edited(
            cell, style.font, replace(block, text=value, marks=moved(block.marks, -offset, len(value))), edits
        )

    def _fill(
        self, cell: Element, address: Address, typed: Typed, formula: Checked | None, runs: Sequence[Run]
    ) -> None:
        if typed.kind == "text":
            self._strings.put(cell, runs)
        elif formula:
            cell.insert(0, element := add_child(cell, "f"))
            element.text = stored(formula.stored)
            if formula.array or address.position in self._book.sheets[address.sheet].arrays:
                element.attrib.update({"t": "array", "ref": cell_name(*address.position)})
            self._new_formulas += 1
        elif typed.kind != "empty":
            cell.insert(0, element := add_child(cell, "v"))
            element.text = repr(float(typed.value) + 0.0).removesuffix(".0")
            if typed.kind == "truth":
                cell.set("t", "b")

    @cached_property
    def _scope(self) -> Scope:
        names = {name.get("name", "").lower() for name in self._book.defined_names}
        return Scope({sheet.name.lower() for sheet in self._book.sheets}, names, self._tables.tables)
