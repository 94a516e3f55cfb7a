"""Writes a copy of a spreadsheet: notes, direct changes to cells, and tracked changes settled."""

from collections.abc import Mapping, Sequence

from apostil.pipelines.document import Document
from apostil.pipelines.document.a1 import Address
from apostil.pipelines.document.changes import (
    Accept,
    AddComment,
    Change,
    Copy,
    Outcome,
    Reject,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.formats.odf.file import CONTENT
from apostil.pipelines.formats.odf.ods.cell_styles import CellStyles
from apostil.pipelines.formats.odf.ods.editor import Editor
from apostil.pipelines.formats.odf.ods.notes import Notes
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.ods.settling import Settlement, Unsettled
from apostil.pipelines.formats.odf.ods.sheets import Sheet
from apostil.pipelines.formats.odf.ods.stale import Results
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.protocol import COMMENT_CHANGES, Capabilities, Unwritable, WriteOptions
from apostil.pipelines.formats.spreadsheet.retyping import accompanied

_ALWAYS: frozenset[type[Change]] = COMMENT_CHANGES | {Accept, Reject}
CAPABILITIES = Capabilities(_ALWAYS, _ALWAYS | {Replace})
_NO_SHEET = "The spreadsheet has no sheet that could hold a note."


def write(
    document: Document[OdfSource[ParsedBook]], changes: Sequence[Change], options: WriteOptions
) -> Copy:
    """Returns a copy of the spreadsheet with the changes."""
    if not (changes and document.parts):
        refusals = [Outcome("refused", _NO_SHEET)] * len(changes)
        return Copy(document.source.package.data, refusals, [_NO_SHEET] if changes else [])
    refused: dict[int, str] = {}
    while True:
        try:
            return _written(document, changes, refused, options.author)
        except Unsettled as unsettled:  # the file is parsed anew, for the changes that are left
            refused |= unsettled.reasons


def _written(
    document: Document[OdfSource[ParsedBook]],
    changes: Sequence[Change],
    refused: Mapping[int, str],
    author: str,
) -> Copy:
    book = document.source.take()
    sheets, styles = [Sheet(table, book.folds) for table in book.sheets], CellStyles(book)
    notes, settlement = Notes(book, sheets, author), Settlement(book, sheets, styles)
    outcomes = {number: Outcome("refused", reason) for number, reason in refused.items()}
    for number, change in enumerate(changes):
        if isinstance(change, Accept | Reject) and number not in refused:
            try:
                outcomes[number] = Outcome("changed", settlement.plan(number, change))
            except Unwritable as obstacle:
                outcomes[number] = Outcome("refused", str(obstacle))
    changed: set[Address] = set()
    if replacements := {n: change for n, change in enumerate(changes) if isinstance(change, Replace)}:
        editor = Editor(book, sheets, styles)
        outcomes |= editor.replace(replacements, list(settlement.fixed_areas()))
        changed = editor.changed
    for number, change in enumerate(changes):
        if isinstance(change, AddComment):
            outcomes[number] = notes.add(change)
        elif isinstance(change, Replace):
            outcomes[number] = accompanied(change, outcomes[number], notes.add)
        elif isinstance(change, Reply | Resolve | RemoveComments):
            outcomes[number] = notes.change_thread(change)
    warnings = notes.write()
    changed |= settlement.settle_cells()
    results = Results(document, book, sheets)
    if changed or settlement.moves_cells:
        results.drop(changed, everything=settlement.moves_cells)
    settlement.settle_layout(results.stale_charts)
    parts = results.parts()
    in_order = [outcomes[number] for number in range(len(changes))]
    return book.file.copy(
        in_order, [*results.warnings(), *warnings], {**parts, CONTENT: book.folds.content()}
    )
