"""Makes changes in a copy of a text document."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import (
    Accept,
    AddComment,
    Change,
    Copy,
    Delete,
    Insert,
    Outcome,
    Reject,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.formats.odf import deletions, grid, names
from apostil.pipelines.formats.odf.editing.new_content import NewContent
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor
from apostil.pipelines.formats.odf.editing.text import TextEditor
from apostil.pipelines.formats.odf.elements import Signature
from apostil.pipelines.formats.odf.objects import DESCRIPTIONS
from apostil.pipelines.formats.odf.odt.commenting import Commenter
from apostil.pipelines.formats.odf.odt.marking import ParagraphMarker
from apostil.pipelines.formats.odf.odt.reader import ParsedText
from apostil.pipelines.formats.odf.odt.selection import TextSelector
from apostil.pipelines.formats.odf.odt.settling import EARLIER_STYLE, settle
from apostil.pipelines.formats.odf.odt.tracking import Tracker
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import ALL_CHANGES, Capabilities, Unwritable, WriteOptions

CAPABILITIES = Capabilities(ALL_CHANGES, ALL_CHANGES)
_PROTECTED = (
    "Some text is protected. Comments were written there all the same, and no words of it were changed."
)
_CHANGES_LOCKED = (
    "The document or its tracked changes are protected. To accept or reject them, first give the password: "
    "on opening, or under Edit > Track Changes > Protect."
)
_EMPTIED = (
    "An empty paragraph stays, since a cell, note or section, and the gap between two tables, needs one."
)
_UNFORMATTED = (
    "The file does not record the formatting before a change, so direct formatting was removed there, "
    "as LibreOffice does."
)


def write(
    document: Document[OdfSource[ParsedText]], changes: Sequence[Change], options: WriteOptions
) -> Copy:
    """Returns a copy of the text document with the changes."""
    if not changes:
        return Copy(document.source.package.data, [])
    writer = _Writer(document.source.take(), options)
    for change in changes:
        writer.add(change)
    return writer.finish()


class _Writer:
    """Checks each change and collects it, then makes all at once, so that none shifts another."""

    def __init__(self, parsed: ParsedText, options: WriteOptions) -> None:
        self._parsed, self._file, self._contents = parsed, parsed.file, parsed.contents
        self._signature, self._track = Signature(options.author), options.track
        self._made = Outcome("tracked" if options.track else "changed")
        self._text = TextEditor(ParagraphEditor(parsed.file))
        self._commenter = Commenter(parsed, self._text, self._signature)
        self._selector = TextSelector(parsed, track=options.track)
        self._added = NewContent(self._text)
        self._outcomes: list[Outcome] = []
        self._accepted: dict[Element, bool] = {}  # by the change's element
        self._deleted: dict[Element, int] = {}  # by paragraph outside deleted rows: the index of its outcome
        self._described: dict[int, list[Replace]] = defaultdict(list)  # by block of alternative text
        self._edited: list[Element] = []  # paragraphs

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self._text.editor, self._contents, self._signature)

    @cached_property
    def _marker(self) -> ParagraphMarker:
        return ParagraphMarker(self._tracker, pending=self._track)

    def add(self, change: Change) -> None:
        try:
            self._outcomes.append(self._outcome(change))
        except Unwritable as refusal:
            self._outcomes.append(Outcome("refused", str(refusal)))

    def finish(self) -> Copy:
        for paragraph in self._edited:
            grid.forget_value(paragraph)
        if self._described:
            self._describe()
        self._text.splice()
        self._commenter.finish()
        shown = self._file.shown_parts() if self._accepted or not self._track else set()
        if self._edited or self._accepted:
            self._edit()
        self._text.editor.finish()
        warnings = []
        if unseen := self._commenter.unseen:
            warnings.append(f"Comments on hidden text ({unseen}) may show only when that text does.")
        if self._commenter.guarded:
            warnings.append(_PROTECTED)
        if self._edited and self._selector.locked:
            warnings.append(_CHANGES_LOCKED)
        return self._file.copy(self._outcomes, warnings, self._file.parts_gone(shown))

    def _describe(self) -> None:
        from apostil.pipelines.formats.spreadsheet.typed_values import new_text  # it brings in openpyxl

        for block, changes in self._described.items():
            for element in (self._contents.elements[block], *self._contents.twins.get(block, ())):
                self._file.note_change(element)
                element.text = new_text(self._contents.blocks[block], changes)

    def _edit(self) -> None:
        """Tracks the edits, and settles what is to be settled. A direct edit is one that is then accepted."""
        tracker, text = self._tracker, self._text
        self._marker.new |= dict.fromkeys(self._added.place())
        self._marker.rows += self._added.rows
        self._marker.apply()
        for paragraph in self._marker.emptied & self._deleted.keys():
            self._outcomes[self._deleted[paragraph]] = self._made._replace(reason=_EMPTIED)
        text.split()
        for change, ranges in ((tracker.deletion, text.deletions), (tracker.insertion, text.insertions)):
            for marked in ranges:
                tracker.add(marked, change)
        own = tracker.insertion, tracker.deletion
        tracker.untangle({*own, *self._accepted})
        accepted = self._accepted if self._track else self._accepted | dict.fromkeys(own, True)
        rows = {*self._contents.tracked_rows, *self._marker.rows}
        settle(tracker, accepted, rows)
        tracker.record(rows)

    def _outcome(self, change: Change) -> Outcome:
        match change:
            case AddComment():
                return self._commenter.add(change)
            case Replace():
                return self._replace(change)
            case Insert():
                return self._insert(change)
            case Delete():
                return self._delete(change)
            case Accept() | Reject():
                return self._settle(change)
        assert isinstance(change, Reply | Resolve | RemoveComments)
        return self._commenter.change_thread(change)

    def _replace(self, change: Replace) -> Outcome:
        blocks = sorted({span.block for edit in change.edits for span in edit.spans})
        places = self._contents.places(blocks)
        paragraphs = [one for place in places for one in place.paragraphs]
        described = all(one.tag in DESCRIPTIONS for one in paragraphs) and len(blocks) == 1
        obstacles = (
            *map(self._selector.obstacle, paragraphs),
            *(self._text.obstacle(change, p.words) for p in places if not described),
        )
        if obstacle := next(filter(None, obstacles), ""):
            if not (suggestion := change.as_suggestion()).comment.wording():
                return Outcome("refused", obstacle)
            self._commenter.add(suggestion)
            return Outcome("suggested", obstacle)
        if described:
            self._described[blocks[0]].append(change)
        else:
            line_breaks = self._contents.has_line_break(change.spans)
            for place in places:
                self._text.replace(change, place.words, line_breaks=line_breaks)
            self._edited += paragraphs
        said = change.comment.text and self._commenter.add(AddComment(change.spans, change.comment)).reason
        return self._made._replace(reason=said)

    def _insert(self, change: Insert) -> Outcome:
        made = []
        for anchor, like, before in self._selector.anchors(change):
            if change.cells is None:
                made.append(self._added.insert(anchor, change.paragraphs, like, before=before))
            else:
                made.append(self._added.insert_row(anchor, change.cells, like, before=before))
        self._edited += self._contents.places([change.block])[0].paragraphs
        return self._with_comment(change, change.block, made[0])

    def _delete(self, change: Delete) -> Outcome:
        paragraphs, rows = self._selector.deleted(change)
        in_rows = [one for row in rows for one in deletions.paragraphs(row)]
        if not (paragraphs or in_rows):
            return Outcome("present", "A pending change deletes this already.")
        self._marker.doomed |= dict.fromkeys([*paragraphs, *in_rows])
        self._marker.rows += rows
        self._deleted |= dict.fromkeys(paragraphs, len(self._outcomes))
        self._edited += [*paragraphs, *in_rows]
        return self._with_comment(change, change.first, paragraphs or in_rows)

    def _with_comment(self, change: Insert | Delete, block: int, paragraphs: list[Element]) -> Outcome:
        said = change.comment.text and self._commenter.add_on_paragraphs(change.comment, block, paragraphs)
        return self._made._replace(reason=said)

    def _settle(self, change: Accept | Reject) -> Outcome:
        changes, accept = self._selector.settled(change), isinstance(change, Accept)
        self._accepted |= dict.fromkeys(changes, accept)
        unknown = any(one.tag == names.FORMAT_CHANGE and not one.get(EARLIER_STYLE) for one in changes)
        return Outcome("changed", _UNFORMATTED if unknown and not accept else "")
