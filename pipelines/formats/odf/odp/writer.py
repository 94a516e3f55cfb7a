"""Writes a copy of a presentation: comments, changes to them, and direct changes to the text."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import (
    AddComment,
    Change,
    Copy,
    Delete,
    Insert,
    Outcome,
    RemoveComments,
    Replace,
    Reply,
    Resolve,
)
from apostil.pipelines.formats import thread_fallback
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.elements import Signature, add_text
from apostil.pipelines.formats.odf.names import DRAW, SVG
from apostil.pipelines.formats.odf.odp.editor import Editor
from apostil.pipelines.formats.odf.odp.markers import Markers
from apostil.pipelines.formats.odf.odp.reader import ParsedDeck
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import COMMENT_CHANGES, Capabilities, WriteOptions
from apostil.pipelines.formats.slide_edits import planned

CAPABILITIES = Capabilities(COMMENT_CHANGES, COMMENT_CHANGES | {Replace, Insert, Delete})
_NO_SLIDE = "The presentation has no slide that could hold a comment."


def write(
    document: Document[OdfSource[ParsedDeck]], changes: Sequence[Change], options: WriteOptions
) -> Copy:
    """Returns a copy of the presentation with the changes."""
    if not (changes and document.parts):
        refusals = [Outcome("refused", _NO_SLIDE)] * len(changes)
        return Copy(document.source.package.data, refusals, [_NO_SLIDE] if changes else [])
    writer = _Writer(document, options.author)
    outcomes = [writer.add(change) for change in changes]
    edited = any(isinstance(change, Replace | Insert | Delete) for change in changes)
    outdated = writer.editor.write() if edited else []
    writer.remove_comments()
    return writer.deck.file.copy(outcomes, parts=dict.fromkeys(outdated))


class _Writer:
    def __init__(self, document: Document[OdfSource[ParsedDeck]], author: str) -> None:
        self._document, self.deck = document, document.source.take()
        self.author, self.signature = author, Signature(author)
        self._starts = [part.start for part in document.parts]
        self._markers: dict[Element, Markers] = {}
        self._removed: list[Element] = []

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.deck)

    def add(self, change: Change) -> Outcome:
        match change:
            case AddComment():
                return self._comment(change)
            case Reply():
                self._answer(change.thread, change.text)
                return thread_fallback.ADDED_TO_NOTE
            case Resolve():
                for name in change.threads:
                    self._answer(name, thread_fallback.state_text(change))
                return thread_fallback.state_outcome(change)
            case RemoveComments():
                self._removed += (self.deck.comments[name].element for name in change.comments)
                return Outcome("changed")
        assert isinstance(change, Replace | Insert | Delete)
        outcome, comment = planned(self._document, self.editor.plan, change)
        if comment:
            self._comment(comment)
        return outcome

    def remove_comments(self) -> None:
        """Removes the comments that go, and the ends of those that are ranges of text."""
        file, ranges = self.deck.file, {one.get(names.NAME) for one in self._removed} - {None}
        ends = [end for root in file.roots for end in root.iter(names.ANNOTATION_END)] if ranges else []
        for element in (*self._removed, *(end for end in ends if end.get(names.NAME) in ranges)):
            file.note_change(element)
            nodes.taken_out(element)

    def _answer(self, name: str, text: str) -> None:
        self.deck.file.note_change(element := self.deck.comments[name].element)
        add_text(element, f"\n{self.author}:\n{text}")

    def _comment(self, change: AddComment) -> Outcome:
        slide, shape, where = self.deck.slides[0], None, ""
        if change.spans:
            index = change.spans[0].block
            slide = self.deck.slides[bisect_right(self._starts, index) - 1]
            shape = _shape_on(slide, self.deck.contents.elements[index])
            where = self.deck.contents.blocks[index].story if shape is None else ""
        if slide not in self._markers:
            self._markers[slide] = Markers(slide)
        x, y = self._markers[slide].beside(shape)
        position = {SVG + "x": f"{x:.2f}cm", SVG + "y": f"{y:.2f}cm"}
        text = change.comment.wording(quoting=True, where=where)
        slide.append(self.signature.annotation(text, position, names.SLIDE_ANNOTATION))
        reason = where and f"The words are in the {where}, so the comment is at the corner of the slide."
        return Outcome("commented", reason)


def _shape_on(slide: Element, element: Element) -> Element | None:
    """Returns the shape that holds an element, if that lies on the slide itself."""
    holders = [element, *element.iterancestors()]
    if slide not in holders or not str(holders[holders.index(slide) - 1].tag).startswith(DRAW):
        return None
    return next(one for one, parent in pairwise(holders) if parent is slide or parent.tag == DRAW + "g")
