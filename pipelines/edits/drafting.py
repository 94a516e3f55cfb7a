"""Places the edits that insert and delete paragraphs and rows."""

import re
from collections.abc import Iterable

from apostil.pipelines.document import Document, block_id, emphasis, markdown
from apostil.pipelines.document.changes import Delete, Insert, Runs
from apostil.pipelines.document.comment_text import NewComment, quoted, writable
from apostil.pipelines.document.neighbours import Extent, Rows, beside, whole_spans
from apostil.pipelines.document.places import PlaceError, Places
from apostil.pipelines.document.typed_numbers import automatic_label, without_number
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.edits.placed import PlacedEdit, Unplaced, comment_on


class Drafting:
    """The places of one document. `insert` and `delete` raise `Unplaced`."""

    def __init__(self, document: Document[object]) -> None:
        self._document, self._blocks = document, document.blocks
        self._places, self._rows = Places(document), Rows(document)
        self._extents: dict[str, Extent] = {}

    def insert(self, edit: EditRequest) -> PlacedEdit:
        before = edit.before is not None
        extent = self._find(edit.before or edit.after or "")
        block = extent.first if before else extent.last
        like = None if edit.like is None else self._find(edit.like).first
        comment = self._comment(edit, Extent(block, block))
        if edit.cells is not None:
            cells = tuple(_runs(writable(cell).replace("<br>", "\n").split("\n")) for cell in edit.cells)
            return PlacedEdit(self._blocks[block].location, [Insert(block, before, (), cells, like, comment)])
        head = self._blocks[extent.first]
        if like is None and block != extent.first and (head.label or head.heading):
            like = extent.first  # what follows a clause and its sub-clauses is the next clause
        location = self._blocks[extent.first if like == extent.first else block].location
        if self._blocks[block].cell and self._blocks[extent.first].cell != self._blocks[extent.last].cell:
            block, before = self._outside_table(block, before), not before
        lines, note = self._lines(edit.text or "", block if like is None else like)
        return PlacedEdit(location, [Insert(block, before, _runs(lines), None, like, comment)], note=note)

    def delete(self, edit: EditRequest) -> PlacedEdit:
        first, last = self._find(edit.block or "")
        if edit.through is not None:
            if (end := self._find(edit.through)).last < first:
                reason = f"`through` ({block_id(end.last)}) comes before `block` ({block_id(first)})."
                raise Unplaced("refused", reason)
            last = end.last
        change = Delete(first, last, edit.row or self._are_rows(first, last))
        comment = self._comment(edit, self._rows.deleted_by(change))
        return PlacedEdit(self._blocks[first].location, [Delete(first, last, change.rows, comment)])

    def _find(self, typed: str) -> Extent:
        if typed not in self._extents:
            try:
                place = self._places.find(typed)
            except PlaceError as error:
                raise Unplaced("ambiguous" if error.rivals else "not_found", str(error)) from None
            if not (own := self._places.paragraphs(place) or place.blocks):
                raise Unplaced("not_found", f"There is no text at {quoted(typed)}.")
            self._extents[typed] = Extent(own[0], own[-1])
        return self._extents[typed]

    def _are_rows(self, first: int, last: int) -> bool:
        """Returns whether the blocks are whole rows of one table, as "table 2" is."""
        one, other = self._blocks[first].cell, self._blocks[last].cell
        if not (one and other) or one == other or one.table != other.table:
            return False
        return self._rows.around(first).first == first and self._rows.around(last).last == last

    def _outside_table(self, block: int, before: bool) -> int:
        """Returns the paragraph beside the table that a place begins or ends with."""
        live = (n for n in beside(self._document, block, before=before) if not self._blocks[n].deleted)
        if (outside := next(live, None)) is None or self._blocks[outside].cell:
            reason = (
                f"No paragraph stands {'before' if before else 'after'} these cells. "
                "Name one block, or give `cells` for a new row."
            )
            raise Unplaced("refused", reason)
        return outside

    def _lines(self, text: str, like: int) -> tuple[list[str], str]:
        """Returns the new paragraphs, and a note if numbers were left out of them."""
        label = automatic_label(self._document, self._blocks[like])
        typed = [markdown.MARKUP.sub("", line).strip(" ") for line in writable(text).strip("\n").split("\n")]
        if label or not self._is_spaced_out(like):
            typed = [line for line in typed if line.strip()]
        if self._blocks[like].heading:
            typed = [re.sub("^#{1,6} ", "", line) for line in typed]
        lines = [without_number(line, label, len(typed)) for line in typed]
        note = "The number or bullet that you typed is left out, since the document sets its own."
        return lines or [""], note * (lines != typed)

    def _is_spaced_out(self, block: int) -> bool:
        """Returns whether an empty paragraph sets this one apart, so that a blank line means another."""
        around = (next(beside(self._document, block, before=before), None) for before in (True, False))
        return any(n is not None and not (self._blocks[n].text or self._blocks[n].deleted) for n in around)

    def _comment(self, edit: EditRequest, extent: Extent) -> NewComment:
        if edit.comment is None:
            return NewComment()
        return comment_on(self._document, whole_spans(self._document, extent), edit.comment)


def _runs(lines: Iterable[str]) -> tuple[Runs, ...]:
    return tuple(map(emphasis.runs, lines))
