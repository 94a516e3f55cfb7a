"""Puts comments on cells: as notes, or as replies where a cell has a thread."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from apostil.pipelines.document import Document
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.a1 import LAST_COLUMN, LAST_ROW, Position
from apostil.pipelines.formats.xlsx import boxes
from apostil.pipelines.formats.xlsx.comments import REPLY, Comments, CommentsWriter, PersonsWriter
from apostil.pipelines.formats.xlsx.reader import Workbook
from apostil.pipelines.formats.xlsx.sheet import Sheet, Spot
from apostil.pipelines.note import Copy, Note

# Excel counts UTF-16 units, and calls a file damaged that has more.
_MAX_NOTE, _MAX_AUTHOR = 32_767, 52
_MAX_COMMENT = 32_000
_NO_WORKSHEET = "The workbook has no worksheet, and only cells can hold comments."
_PRESENT = Outcome("present", "The cell already has this comment.")
_SUGGESTED = "Excel has no tracked changes, so the note suggests the new words."
_HIDDEN = "The cell is hidden, and its note shows only when it does."
_SHORTENED = "The comment is longer than a note can be, and was cut short."


def annotate(document: Document[Workbook], notes: Sequence[Note], author: str) -> Copy:
    book, package = document.source, document.source.package.working_copy()
    if notes and not any(sheet.takes_notes for sheet in book.sheets):
        outcomes = dict.fromkeys(range(len(notes)), Outcome("refused", _NO_WORKSHEET))
        return Copy(package.data, [f"{_NO_WORKSHEET} None were written."], set(outcomes), outcomes)
    persons = PersonsWriter(package, book.part)
    comments = cache(lambda index: CommentsWriter(package, book.sheets[index], persons))
    plan = _Plan(document, comments)
    outcomes = {index: outcome for index, note in enumerate(notes) if (outcome := plan.add(note))}
    by_sheet: dict[int, dict[Position, str]] = defaultdict(dict)
    for (index, row, column), stack in sorted(plan.stacks.items()):
        if stack.new:
            comments(index).add((row, column), list(stack.new), _cut(author, _MAX_AUTHOR))
            by_sheet[index][row, column] = comments(index).note((row, column))
    ids = boxes.ShapeIds(package, book.sheets)
    for index, texts in by_sheet.items():
        boxes.show(package, book.sheets[index], texts, ids)
    warnings = plan.warnings() + _protection_warnings([book.sheets[index] for index in by_sheet])
    if by_sheet:
        warnings += opc.signature_warnings(package)
    return Copy(package.save(), warnings, outcomes=outcomes)


def _protection_warnings(commented: list[Sheet]) -> list[str]:
    if not (names := [sheet.name for sheet in commented if sheet.is_protected]):
        return []
    return [
        f"Comments were written on protected sheets ({', '.join(names)}). "
        "To edit or delete them in Excel, you may have to unprotect the sheet."
    ]


class _Stack:
    """The comments of one cell."""

    def __init__(self, texts: list[str], note: str) -> None:
        self._earlier = "".join(_lines(text) for text in texts if text)
        self._room = _MAX_NOTE - _MAX_AUTHOR - len(REPLY) - max(_length(note), _length(REPLY.join(texts)))
        self.new: dict[str, None] = {}

    def had(self, text: str) -> bool:
        return bool(self._earlier) and _lines(text) in self._earlier

    def takes(self, text: str) -> bool:
        if text in self.new:
            return True
        if (needed := _length(text) + len(REPLY)) > self._room:
            return False
        self._room -= needed
        self.new[text] = None
        return True


class _Plan:
    """Decides which cell gets which text."""

    def __init__(self, document: Document[Workbook], comments: Callable[[int], Comments]) -> None:
        self._comments = comments  # by the index of the sheet
        self.stacks: dict[Spot, _Stack] = {}
        self._blocks, self._book = document.blocks, document.source
        self._seen_from: dict[Spot, Spot] = {}
        self._hidden = self._shortened = 0

    def add(self, note: Note) -> Outcome | None:
        """Returns the note's outcome, unless it is simply a comment on its cell."""
        spot, text, moved = self._place(note)
        hidden = self._book.sheets[spot.sheet].hides(spot.row, spot.column)
        whole, home = _length(text) <= _MAX_COMMENT, cell_name(spot.row, spot.column)
        text = comment = text if whole else _cut(text, _MAX_COMMENT) + "…"
        while not (stack := self._stack(spot)).had(text):
            if stack.takes(text):
                break
            spot, text = self._below(spot), f"On {home}: {comment}"
            moved = moved or f"The note of {home} is full"
        else:
            return _PRESENT
        self._hidden += hidden
        self._shortened += not whole
        suggests = note.replacement is not None
        reasons = [
            _SUGGESTED * suggests,
            moved and f"{moved}, so the comment is on {self._book.sheets[spot.sheet].location(*spot[1:])}.",
            _HIDDEN * hidden,
            _SHORTENED * (not whole),
        ]
        reason = " ".join(filter(None, reasons))
        return Outcome("suggested" if suggests else "commented", reason) if reason else None

    def warnings(self) -> list[str]:
        counts = {
            "Comments on hidden cells ({:,}) show only once their sheets, rows or columns do.": self._hidden,
            "Comments longer than a note can be ({:,}) were cut short in the copy.": self._shortened,
        }
        return [warning.format(number) for warning, number in counts.items() if number]

    def _place(self, note: Note) -> tuple[Spot, str, str]:
        """Returns the note's cell and text, and why that is not where its words are."""
        if not note.spans:
            return self._start, note.text(), ""
        block = self._blocks[note.spans[0].block]
        if block.cell is not None:
            spot = Spot(block.cell.table, block.cell.row, block.cell.column)
            whole_cell = note.words.strip() == block.text.strip()
            text, moved = note.text(quoting=not (whole_cell and note.comment)), ""
        elif block.story == "comment":
            spot, text, moved = block.place, note.text(where=block.story), ""
        else:
            spot, text = self._visible(block.place), note.text(where=block.story)
            moved = f"A {block.story} cannot hold a note"
        sheet = self._book.sheets[spot.sheet]
        if not sheet.takes_notes:
            where = "hidden sheet" if sheet.hidden else f"sheet {sheet.name}"
            return self._start, note.text(where=where), "Only a worksheet can hold a note"
        return spot, text, moved

    @cached_property
    def _start(self) -> Spot:
        first = min(
            (sheet for sheet in self._book.sheets if sheet.takes_notes), key=lambda sheet: sheet.hidden
        )
        return self._visible(Spot(first.index))

    def _stack(self, spot: Spot) -> _Stack:
        if spot not in self.stacks:
            comments, position = self._comments(spot.sheet), (spot.row, spot.column)
            self.stacks[spot] = _Stack(comments.texts(position), comments.note(position))
        return self.stacks[spot]

    def _visible(self, spot: Spot) -> Spot:
        if spot not in self._seen_from:
            self._seen_from[spot] = Spot(spot.sheet, *_shown_near(self._book.sheets[spot.sheet], spot))
        return self._seen_from[spot]

    def _below(self, spot: Spot) -> Spot:
        """Where the comments go that a cell has no room for."""
        bottom = self._book.sheets[spot.sheet].area((spot.row, spot.column)).bottom
        if bottom >= LAST_ROW:
            return Spot(spot.sheet, 1, spot.column % LAST_COLUMN + 1)
        below = Spot(spot.sheet, bottom + 1, spot.column)
        return max(self._visible(below), below, key=lambda candidate: candidate.row)


def _shown_near(sheet: Sheet, spot: Spot) -> Position:
    """The first cell from here that is neither hidden nor covered by merged cells."""
    row, column = sheet.rows.first_shown(spot.row - 1) + 1, sheet.columns.first_shown(spot.column - 1) + 1
    return next((area.corner for area in sheet.merged.values() if area.holds(row, column)), (row, column))


def _lines(text: str) -> str:
    """For finding a comment as whole lines of a note. A suggestion counts as part of the line before it."""
    lines = "\n".join(line.strip() for line in text.strip().split("\n"))
    return f"\n{lines}\n".replace("\nSuggested: ", " Suggested: ")


def _length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _cut(text: str, length: int) -> str:
    return text.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore")
