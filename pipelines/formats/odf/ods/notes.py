"""Writes, answers and removes the notes on cells."""

import copy
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from odf import style

from apostil.pipelines.document import Cell
from apostil.pipelines.document.a1 import Position
from apostil.pipelines.document.changes import AddComment, Outcome, RemoveComments, Reply, Resolve
from apostil.pipelines.formats import thread_fallback
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.elements import Signature, add_text, from_odfpy
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.names import DRAW, OFFICE, STYLE, SVG
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.ods.sheets import Sheet
from apostil.pipelines.formats.odf.values import centimetres
from apostil.pipelines.formats.package import Element

_STYLE = "ApostilNote"
_WIDTH, _LINE_HEIGHT, _GAP = 8, 0.45, 0.4  # in centimetres
_LINE_LENGTH = 40  # characters
_COLUMN_WIDTH, _ROW_HEIGHT = 2.258, 0.452  # LibreOffice's defaults
_PROTECTED = "A sheet is protected. Its notes were written all the same."


class Notes:
    """Collects the changes to notes, and then writes them sheet by sheet."""

    def __init__(self, book: ParsedBook, sheets: Sequence[Sheet], author: str) -> None:
        self._book, self._sheets, self._author = book, sheets, author
        # By sheet and cell: the new texts, and the indexes of the notes that go.
        self._texts: dict[int, dict[Position, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._removed: dict[int, dict[Position, set[int]]] = defaultdict(lambda: defaultdict(set))

    def add(self, change: AddComment) -> Outcome:
        """Gives a comment to the cell that takes it."""
        book = self._book
        if not change.spans:
            shown = next((n for n, part in enumerate(book.contents.parts) if not part.hidden), 0)
            self._say(change.cell or Cell(shown, 1, 1), change.comment.wording())
            return Outcome("commented")
        block = book.contents.blocks[index := change.spans[0].block]
        where = "" if block.story == "body" else block.story
        reason = where and f"The words are in the {where}, which takes no note, so it is on a cell."
        cell = book.anchors.get(index) or block.cell
        assert cell
        # A note on a cell that a merged one covers would never show.
        own = cell.row, cell.column
        position = self._sheets[cell.table].covering(*own) if block.hidden else own
        if position != own:
            reason = reason or "The words are under a merged cell, so the note is on that."
        quoting = bool(reason) or change.comment.words != block.text
        self._say(Cell(cell.table, *position), change.comment.wording(quoting=quoting, where=where))
        return Outcome("commented", reason)

    def change_thread(self, change: Reply | Resolve | RemoveComments) -> Outcome:
        notes = self._book.comments
        if isinstance(change, Reply):
            self._say(notes[change.thread].cell, change.text)
            return thread_fallback.ADDED_TO_NOTE
        if isinstance(change, Resolve):
            for name in change.threads:
                self._say(notes[name].cell, thread_fallback.state_text(change))
            return thread_fallback.state_outcome(change)
        for cell, _, index in (notes[name] for name in change.comments):
            self._removed[cell.table][cell.row, cell.column].add(index)
        return Outcome("changed")

    def write(self) -> list[str]:
        """Makes the changes, and returns the warnings for the copy."""
        for sheet, removed in self._removed.items():
            for position, cell in self._sheets[sheet].cells(removed).items():
                for index, note in enumerate(cell.findall(names.ANNOTATION)):
                    if index in removed[position]:
                        cell.remove(note)
        for sheet, texts in self._texts.items():
            self._write(self._sheets[sheet], texts)
        return [_PROTECTED] if any(self._sheets[sheet].is_protected for sheet in self._texts) else []

    @cached_property
    def _signature(self) -> Signature:
        return Signature(self._author)

    def _say(self, cell: Cell, text: str) -> None:
        self._texts[cell.table][cell.row, cell.column].append(text)

    def _write(self, sheet: Sheet, texts: dict[Position, list[str]]) -> None:
        cells = sheet.cells(texts)
        left = self._ruler(grid.columns(sheet.table), "table-column", "column-width", _COLUMN_WIDTH)
        top = self._ruler(grid.rows(sheet.table), "table-row", "row-height", _ROW_HEIGHT)
        for (row, column), cell in cells.items():
            text, note = "\n\n".join(dict.fromkeys(texts[row, column])), cell.find(names.ANNOTATION)
            if note is None:
                right = left.at(column + grid.spanned(cell)[1])
                cell.insert(0, self._signature.annotation(text, _box(text, right + _GAP, top.at(row))))
                _add_style(self._book.file)
            else:  # a cell has room for one note
                add_text(note, f"\n{self._author}:\n{text}")

    def _ruler(self, repeats: grid.Repeats, family: str, size: str, default: float) -> "_Ruler":
        ruler, styles = _Ruler(), self._book.file.styles
        for first, count, element in repeats:
            shown = self._book.folds.shown_styles(element, count)
            sizes = (
                (centimetres(styles.get(family, name, STYLE + size)) or default) * times
                for name, times in shown.items()
            )
            ruler.add(first, sum(sizes) / count)
        return ruler


class _Ruler:
    """How far from the sheet's corner each row or column begins."""

    def __init__(self) -> None:
        self.firsts, self.offsets, self.sizes = [1], [0.0], [_COLUMN_WIDTH]

    def add(self, first: int, size: float) -> None:
        if size != self.sizes[-1]:
            self.offsets.append(self.at(first))
            self.firsts.append(first)
            self.sizes.append(size)

    def at(self, position: int) -> float:
        run = bisect_right(self.firsts, position) - 1
        return self.offsets[run] + (position - self.firsts[run]) * self.sizes[run]


def _box(text: str, x: float, y: float) -> dict[str, str]:
    lines = sum(len(line) // _LINE_LENGTH + 1 for line in text.split("\n"))
    sizes = {"x": x, "y": y, "width": _WIDTH, "height": (lines + 1) * _LINE_HEIGHT}
    box = {SVG + name: f"{size:.2f}cm" for name, size in sizes.items()}
    return {OFFICE + "display": "false", DRAW + "style-name": _STYLE, **box}


def _add_style(file: OdfFile) -> None:
    if ("graphic", _STYLE) not in file.styles.all:
        file.add_style(copy.deepcopy(_style()), file.body)


@cache
def _style() -> Element:
    """Returns the style of new notes: black on yellow, in a box that grows with its text."""
    note = style.Style(name=_STYLE, family="graphic")
    note.addElement(
        style.GraphicProperties(
            fill="solid",
            fillcolor="#ffffc0",
            autogrowheight="true",
            autogrowwidth="false",
            padding="0.1cm",
            shadowoffsetx="0.1cm",
            shadowoffsety="0.1cm",
        )
    )
    return from_odfpy(note)
