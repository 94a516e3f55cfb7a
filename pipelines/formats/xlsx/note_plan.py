"""Decides which cell's note or thread gets each new comment."""

from collections.abc import Callable, Iterator
from functools import cached_property

from apostil.pipelines.document import Document
from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Address, Position
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.document.changes import AddComment, Outcome
from apostil.pipelines.formats.xlsx.comments import REPLY, Comments
from apostil.pipelines.formats.xlsx.sheet import Sheet
from apostil.pipelines.formats.xlsx.workbook import Workbook

# Excel counts UTF-16 units, and calls a file damaged that has more.
_MAX_NOTE, _MAX_AUTHOR = 32_767, 52
_MAX_COMMENT = 32_000
_HIDDEN = "The cell is hidden, and its note shows only when it does."
_SHORTENED = "The comment is longer than a note can be, and was cut short."


class _Stack:
    """The comments of one cell."""

    def __init__(self, texts: list[str], note: str) -> None:
        self._room = _MAX_NOTE - _MAX_AUTHOR - len(REPLY) - max(_length(note), _length(REPLY.join(texts)))
        self.new: dict[str, None] = {}

    def takes(self, text: str) -> bool:
        if text in self.new:
            return True
        if (needed := _length(text) + len(REPLY)) > self._room:
            return False
        self._room -= needed
        self.new[text] = None
        return True


class NotePlan:
    """Decides which cell gets which text."""

    def __init__(self, document: Document[Workbook], comments: Callable[[int], Comments]) -> None:
        self._comments = comments  # by the index of the sheet
        self._stacks: dict[Address, _Stack] = {}
        self._blocks, self._book = document.blocks, document.source
        self._seen_from: dict[Address, Address] = {}
        self._hidden = self._shortened = 0

    def add(self, change: AddComment) -> Outcome:
        """Finds the comment a cell with room for it, and returns its outcome."""
        address, where, moved = self._place(change)
        hidden = self._book.sheets[address.sheet].hides(*address.position)
        home = cell_name(*address.position)
        text = change.comment.wording(quoting=self._needs_quote(change), where=where)
        while not self._stack(address).takes(_shortened(text)):
            address, text = self._below(address), change.comment.wording(where=where or f"cell {home}")
            moved = moved or f"The note of {home} is full"
        whole = _length(text) <= _MAX_COMMENT
        self._hidden += hidden
        self._shortened += not whole
        location = self._book.sheets[address.sheet].location(*address.position)
        reasons = [
            moved and f"{moved}, so the comment is on {location}.",
            _HIDDEN * hidden,
            _SHORTENED * (not whole),
        ]
        return Outcome("commented", " ".join(filter(None, reasons)))

    def reply(self, address: Address, text: str) -> bool:
        """Plans an answer in a cell's note or thread, and returns whether there is room for it."""
        return self._stack(address).takes(text)

    def new_texts(self) -> Iterator[tuple[Address, list[str]]]:
        return ((address, list(stack.new)) for address, stack in sorted(self._stacks.items()) if stack.new)

    def warnings(self) -> list[str]:
        counts = {
            "Comments on hidden cells ({:,}) show only once their sheets, rows or columns do.": self._hidden,
            "Comments longer than a note can be ({:,}) were cut short in the copy.": self._shortened,
        }
        return [warning.format(number) for warning, number in counts.items() if number]

    def _needs_quote(self, change: AddComment) -> bool:
        """Returns whether the comment is on less than its cell, or has nothing to say but a suggestion."""
        comment = change.comment
        return any(
            not comment.text or comment.words.strip() != self._blocks[span.block].text.strip()
            for span in change.spans[:1]
        )

    def _place(self, change: AddComment) -> tuple[Address, str, str]:
        """Returns the comment's cell and, if its words are elsewhere, where they are and why."""
        index = change.spans[0].block if change.spans else None
        if cell := change.cell or (
            index is not None and index not in self._book.anchors and self._blocks[index].cell
        ):
            address, where, moved = Address(cell.table, cell.row, cell.column), "", ""
        elif index is None:
            return self._start, "", ""
        else:
            address, where = self._visible(self._book.anchors[index]), self._blocks[index].story
            moved = f"The {where} cannot hold a note"
        sheet = self._book.sheets[address.sheet]
        if not sheet.takes_notes:
            where = "hidden sheet" if sheet.hidden else f"sheet {sheet.name}"
            return self._start, where, "Only a worksheet can hold a note"
        return address, where, moved

    @cached_property
    def _start(self) -> Address:
        first = min(
            (sheet for sheet in self._book.sheets if sheet.takes_notes), key=lambda sheet: sheet.hidden
        )
        return self._visible(Address(first.index))

    def _stack(self, address: Address) -> _Stack:
        if address not in self._stacks:
            comments, position = self._comments(address.sheet), (address.row, address.column)
            self._stacks[address] = _Stack(comments.texts(position), comments.note(position))
        return self._stacks[address]

    def _visible(self, address: Address) -> Address:
        if address not in self._seen_from:
            self._seen_from[address] = Address(
                address.sheet, *_shown_near(self._book.sheets[address.sheet], address)
            )
        return self._seen_from[address]

    def _below(self, address: Address) -> Address:
        """Returns where the comments go that a cell has no room for."""
        bottom = self._book.sheets[address.sheet].area((address.row, address.column)).bottom
        if bottom >= LAST_ROW:
            return Address(address.sheet, 1, address.column % LAST_COLUMN + 1)
        below = Address(address.sheet, bottom + 1, address.column)
        return max(self._visible(below), below, key=lambda candidate: candidate.row)


def _shown_near(sheet: Sheet, address: Address) -> Position:
    """Returns the first cell from here that is neither hidden nor covered by merged cells."""
    row, column = (
        sheet.rows.first_shown(address.row - 1) + 1,
        sheet.columns.first_shown(address.column - 1) + 1,
    )
    return next((area.corner for area in sheet.merged.values() if area.holds(row, column)), (row, column))


def signature(author: str) -> str:
    """Returns as much of an author's name as Excel takes."""
    return _cut(author, _MAX_AUTHOR)


def _shortened(text: str) -> str:
    return text if _length(text) <= _MAX_COMMENT else _cut(text, _MAX_COMMENT) + "…"


def _length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _cut(text: str, length: int) -> str:
    return text.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore")
