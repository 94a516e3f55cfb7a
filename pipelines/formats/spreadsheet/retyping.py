"""What the replacements in a cell come to, in either format of spreadsheet."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal, Protocol

from msgspec.structs import replace

from apostil.pipelines.document import Block
from apostil.pipelines.document.a1 import Address, Area
from apostil.pipelines.document.changes import AddComment, Outcome, Replace
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.run_edits import link_remark
from apostil.pipelines.formats.spreadsheet.typed_values import Display, Typed, new_text, typed_value

UNCALCULATED = (
    "Formulas that are new or depend on changed cells ({:,}) have no stored result. "
    "They are calculated when the copy is opened for editing; a preview shows them empty."
)
# Values whose digits and fields all differ, so that their text tells how a format shows any other.
_EXAMPLES = {"number": 1234567891.25, "date": 48905.57286}
FixedArea = tuple[int, Area, str]  # a sheet, cells of it in which nothing can be typed, and why
ByCell = dict[Address, dict[int, Replace]]  # each change under the caller's key for it


class Shows(Protocol):
    """A cell's number format."""

    @property
    def kind(self) -> Literal["general", "number", "date", "text"]: ...

    @property
    def number(self) -> Callable[[float], str]: ...


def by_cell(blocks: Sequence[Block], changes: Mapping[int, Replace]) -> tuple[ByCell, dict[int, Outcome]]:
    """Returns the changes to each cell, and the refusals of those that are not to one cell."""
    found: ByCell = defaultdict(dict)
    refusals = {}
    for key, change in changes.items():
        edited = [blocks[index] for index in {span.block for edit in change.edits for span in edit.spans}]
        cell = edited[0].cell if edited else change.cell
        if len(edited) > 1:
            reason = "The words are in several cells. Replace those of each cell by themselves."
        elif edited and edited[0].story != "body":
            reason = f"Only cells are changed, and the words are in the {edited[0].story}."
        elif cell is None:
            reason = "The place is that of a pending change. Name a cell."
        else:
            found[Address(cell.table, cell.row, cell.column)][key] = change
            continue
        refusals[key] = Outcome("refused", reason)
    return found, refusals


def fixed_cells(cells: Iterable[Address], areas: Iterable[FixedArea]) -> dict[Address, str]:
    """Returns those of the cells that lie in one of the areas, each with its reason."""
    ordered, found = sorted(cells), dict[Address, str]()
    for sheet, area, reason in areas:
        first, last = Address(sheet, area.top, area.left), Address(sheet, area.bottom, area.right)
        near = ordered[bisect_left(ordered, first) : bisect_right(ordered, last)]
        found |= {address: reason for address in near if area.holds(*address.position)}
    return found


def outcomes(changes: ByCell, make: Callable[[Address, list[Replace]], str]) -> dict[int, Outcome]:
    """Makes or refuses each cell's changes together. `make` returns a remark, or raises `Unwritable`."""
    found: dict[int, Outcome] = {}
    for address in sorted(changes):
        try:
            outcome = Outcome("changed", make(address, list(changes[address].values())))
        except Unwritable as obstacle:
            outcome = Outcome("refused", str(obstacle))
        found |= dict.fromkeys(changes[address], outcome)
    return found


def accompanied(change: Replace, outcome: Outcome, add: Callable[[AddComment], object]) -> Outcome:
    """Adds a replacement's comment, or the suggestion that stands for it, and returns its outcome."""
    if outcome.kind == "refused" and (suggestion := change.as_suggestion()).comment.wording():
        add(suggestion)
        return Outcome("suggested", outcome.reason)
    if outcome.kind == "changed" and change.comment.text:  # its quote is no longer in the cell
        add(AddComment(change.spans, replace(change.comment, words=""), change.cell))
    return outcome


def retyped(
    block: Block | None, changes: list[Replace], shows: Shows, epoch: datetime, *, as_text: bool = False
) -> tuple[str, Typed]:
    """Returns what the cell is to read, and what it then holds."""
    if not block and len(changes) > 1:
        raise Unwritable("Several changes fill the same empty cell.")
    old = block.cell if block else None
    whole = not block or any(_covers(change, block) for change in changes)
    text = changes[0].text if whole and changes[0].text.startswith("=") else new_text(block, changes)
    if as_text or shows.kind == "text":
        return text, typed_value(text, old, Display("text"), whole=whole)
    if shows.kind == "general":  # an example is needed only to show a decimal comma
        half = shows.number(0.5)
        return text, typed_value(text, old, Display("general", half * ("," in half), 0.5, epoch), whole=whole)
    if block and old and type(old.value) is float:
        as_it_was = Display(shows.kind, block.text, old.value, epoch)
        if not is_followed(shows, block):
            return text, typed_value(text, old, as_it_was, whole=whole)
        with suppress(Unwritable):  # a format may show large values otherwise than this one
            typed = typed_value(text, old, as_it_was, whole=whole)
            if typed.kind == shows.kind == "number" and shows.number(typed.value) == text:
                return text, typed
    example = _EXAMPLES[shows.kind]
    display = Display(shows.kind, shows.number(example), example, epoch)
    return text, typed_value(text, old, display, whole=whole)


def is_followed(shows: Shows, block: Block | None) -> bool:
    """Returns false if a cell's number does not read as its format gives it here, as in another language."""
    if not (block and block.cell and type(block.cell.value) is float) or shows.kind == "general":
        return True
    return shows.number(block.cell.value).split() == block.text.split()


def _covers(change: Replace, block: Block) -> bool:
    """Returns whether a replacement's words are all that its cell shows."""
    return any(block.text[start:end].strip() == block.text.strip() for _, start, end in change.spans)


def remark(block: Block | None, changes: list[Replace], text: str, typed: Typed, shows: Shows) -> str:
    """Returns what the caller may not expect of a change that was made."""
    remarks = [typed.remark]
    if (
        typed.kind in {"number", "date"}
        and not typed.code
        and is_followed(shows, block)
        and (now := shows.number(typed.value)) != text.strip()
    ):
        remarks.append(f"The cell shows it as {now or 'nothing'}.")
    if block and block.cell and block.cell.formula and typed.kind != "formula":
        remarks.append(f"The cell's formula is gone: {block.cell.formula}")
    if block:
        remarks.append(link_remark(block, changes[0].spans))
    return " ".join(filter(None, remarks))
