"""Turns a caller's edits into changes: finds the places, ids and authors that they name."""

from collections.abc import Sequence

from apostil.pipelines.document import Document
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.edits.answering import Answering
from apostil.pipelines.edits.drafting import Drafting
from apostil.pipelines.edits.placed import PlacedEdit, Unplaced


def place_edits(document: Document[object], edits: Sequence[EditRequest]) -> list[PlacedEdit]:
    """Returns the changes for each edit."""
    drafting, answering = Drafting(document), Answering(document, edits)
    placed = []
    for edit in edits:
        try:
            if edit.action == "insert":
                placed.append(drafting.insert(edit))
            else:
                placed.append(drafting.delete(edit) if edit.action == "delete" else answering.place(edit))
        except Unplaced as unplaced:
            placed.append(PlacedEdit(known=unplaced.outcome))
    return placed
