"""Writes a copy of a spreadsheet."""

from collections.abc import Sequence

from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import (
    AddComment,
    Change,
    Copy,
    Outcome,
    RemoveComments,
    Reply,
    Resolve,
)
from apostil.pipelines.formats.odf.file import CONTENT
from apostil.pipelines.formats.odf.ods.notes import Notes
from apostil.pipelines.formats.odf.ods.reader import ParsedBook
from apostil.pipelines.formats.odf.ods.sheets import Sheet
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions

_ALWAYS: frozenset[type[Change]] = frozenset({AddComment, Reply, Resolve, RemoveComments})
CAPABILITIES = Capabilities(_ALWAYS, _ALWAYS)
_NO_SHEET = "The spreadsheet has no sheet that could hold a note."


def write(
    document: Document[OdfSource[ParsedBook]], changes: Sequence[Change], options: WriteOptions
) -> Copy:
    """Returns a copy of the spreadsheet with the changes."""
    if not (changes and document.parts):
        refusals = [Outcome("refused", _NO_SHEET)] * len(changes)
        return Copy(document.source.package.data, refusals, [_NO_SHEET] if changes else [])
    book = document.source.take()
    notes = Notes(book, [Sheet(table, book.folds) for table in book.sheets], options.author)
    outcomes = []
    for change in changes:
        assert isinstance(change, AddComment | Reply | Resolve | RemoveComments)
        outcomes.append(notes.add(change) if isinstance(change, AddComment) else notes.change_thread(change))
    warnings = notes.write()
    return book.file.copy(outcomes, warnings, {CONTENT: book.folds.content()})
