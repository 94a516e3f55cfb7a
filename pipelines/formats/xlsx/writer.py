"""Writes a copy of a workbook: direct changes to cells, comments, and changes to notes and threads."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from apostil.pipelines.document import Document
from apostil.pipelines.document.a1 import Position
from apostil.pipelines.document.changes import (
    AddComment,
    Change,
    Copy,
    Outcome,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.formats import opc, thread_fallback
from apostil.pipelines.formats.package import WorkingCopy
from apostil.pipelines.formats.protocol import COMMENT_CHANGES, Capabilities, WriteOptions
from apostil.pipelines.formats.spreadsheet.retyping import accompanied
from apostil.pipelines.formats.xlsx import boxes
from apostil.pipelines.formats.xlsx.comments import CommentsWriter, PersonsWriter
from apostil.pipelines.formats.xlsx.editor import Editor
from apostil.pipelines.formats.xlsx.note_plan import NotePlan, signature
from apostil.pipelines.formats.xlsx.workbook import Workbook

CAPABILITIES = Capabilities(COMMENT_CHANGES, COMMENT_CHANGES | {Replace})
_NO_WORKSHEET = "The workbook has no worksheet, and only cells can hold comments."
_FULL = Outcome("refused", "The cell's note or thread has no room for this answer.")


def write(document: Document[Workbook], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns a copy of the workbook with the changes."""
    book, package = document.source, document.source.package.working_copy()
    if changes and not any(sheet.takes_notes for sheet in book.sheets):
        refused = [Outcome("refused", _NO_WORKSHEET)] * len(changes)
        return Copy(package.data, refused, [f"{_NO_WORKSHEET} None were written."])
    outcomes: dict[int, Outcome] = {}
    warnings = []
    if replacements := {n: change for n, change in enumerate(changes) if isinstance(change, Replace)}:
        editor = Editor(document, package)
        outcomes, warnings = editor.replace(replacements), editor.finish()
    notes = _Notes(document, package)
    notes.remove([key for change in changes if isinstance(change, RemoveComments) for key in change.comments])
    for number, change in enumerate(changes):
        if isinstance(change, Replace):
            outcomes[number] = accompanied(change, outcomes[number], notes.plan.add)
        elif isinstance(change, AddComment):
            outcomes[number] = notes.plan.add(change)
        elif isinstance(change, Reply):
            outcomes[number] = notes.reply(change.thread, change.text)
        else:
            outcomes[number] = notes.resolve(change) if isinstance(change, Resolve) else Outcome("changed")
    warnings += notes.write(signature(options.author))
    if (data := package.save()) is not package.data:
        warnings += opc.signature_warnings(package)
    return Copy(data, [outcomes[number] for number in range(len(changes))], warnings)


class _Notes:
    """The changes to the notes and threads of all sheets. Removals come first, and `write` last."""

    def __init__(self, document: Document[Workbook], package: WorkingCopy) -> None:
        self._book, self._package = document.source, package
        persons = PersonsWriter(package, self._book.part)
        self._sheets = cache(lambda index: CommentsWriter(package, self._book.sheets[index], persons))
        self.plan = NotePlan(document, self._sheets)
        self._thinned: dict[int, set[Position]] = defaultdict(set)  # by sheet, the cells that lost comments

    def remove(self, keys: list[str]) -> None:
        for address, number in sorted((self._book.posts[key] for key in keys), reverse=True):
            self._sheets(address.sheet).remove(address.position, number)
            self._thinned[address.sheet].add(address.position)

    def reply(self, key: str, text: str) -> Outcome:
        address, _ = self._book.posts[key]
        if not self.plan.reply(address, text):
            return _FULL
        is_thread = address.position in self._sheets(address.sheet).threads
        return Outcome("commented") if is_thread else thread_fallback.ADDED_TO_NOTE

    def resolve(self, change: Resolve) -> Outcome:
        outcome = Outcome("changed")
        for key in change.threads:
            address, _ = self._book.posts[key]
            if address.position in (comments := self._sheets(address.sheet)).threads:
                comments.set_resolved(address.position, resolved=change.resolved)
            elif not self.plan.reply(address, thread_fallback.state_text(change)):
                outcome = _FULL
            elif outcome is not _FULL:
                outcome = thread_fallback.state_outcome(change)
        return outcome

    def write(self, author: str) -> list[str]:
        """Writes the planned comments, gives each note its box, and returns the warnings."""
        sheets, shown = self._book.sheets, defaultdict[int, dict[Position, str]](dict)
        for address, texts in self.plan.new_texts():
            (comments := self._sheets(address.sheet)).add(address.position, texts, author)
            shown[address.sheet][address.position] = comments.note(address.position)
        ids = boxes.ShapeIds(self._package, sheets)
        for index, texts_by_cell in shown.items():
            boxes.show(self._package, sheets[index], texts_by_cell, ids)
        for index, positions in self._thinned.items():
            boxes.remove(self._package, sheets[index], self._sheets(index).tidy(positions))
        warnings = self.plan.warnings()
        if names := [sheets[index].name for index in shown if sheets[index].is_protected]:
            warnings.append(
                f"Comments were written on protected sheets ({', '.join(names)}). "
                "To edit or delete them in Excel, you may have to unprotect the sheet."
            )
        return warnings
