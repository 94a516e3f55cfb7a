"""Answers, resolves, reopens and removes the comments that a page already has."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from pypdf.generic import ArrayObject, DictionaryObject, IndirectObject, NameObject

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.pdf.objects import Objects, from_pypdf
from apostil.pipelines.formats.pdf.reading import annotations
from apostil.pipelines.formats.pdf.source import CommentSource, PdfSource
from apostil.pipelines.formats.pdf.writing.markup import Markup
from apostil.pipelines.formats.pdf.writing.tags import Tags
from apostil.pipelines.formats.pdf.writing.update import Update, pointer


class PageThreads:
    """One page's earlier annotations, by their index in its /Annots."""

    def __init__(self, source: PdfSource, objects: Objects, update: Update, number: int) -> None:
        self._source, self._objects, self._update, self._number = source, objects, update, number
        page: Any = from_pypdf(objects.page(number).get_object)  # pypdf's, with its strings decrypted
        listed = from_pypdf(lambda: page["/Annots"])
        if not isinstance(listed, ArrayObject):
            raise damaged("a page's annotations cannot be found")
        self._items: list[Any] = list(listed)
        self._removed: set[int] = set()
        self._pointers: dict[int, bytes] = {}

    def reply(self, markup: Markup, comment: CommentSource, text: str) -> None:
        markup.reply(self._pointer(comment.index), self._markup[comment.index].box, text)

    def set_state(self, markup: Markup, comment: CommentSource, *, resolved: bool) -> None:
        """Adds a state, which counts if it is the latest. The others' clocks may be ahead of ours."""
        latest = max((self._markup[index].date for index in comment.attached), default="")
        state = "Completed" if resolved else "None"
        markup.state(self._pointer(comment.index), self._markup[comment.index].box, state, latest)

    def remove(self, comment: CommentSource, *, is_first: bool) -> None:
        """Removes a comment with the annotations that belong to it, and a thread with all its answers."""
        indexes = [comment.index, *comment.attached]
        for index in indexes if is_first else ():
            indexes += self._answers.pop(index, ())
        self._removed.update(indexes)

    def finish(self, tags: Tags | None) -> list[bytes]:
        """Returns the syntax of the annotations that stay. A popup goes with its own."""
        gone = [self._items[index] for index in self._removed]
        numbers = {item.idnum for item in gone if isinstance(item, IndirectObject)}
        popups = (self._objects.reference(self._objects.resolve(item), "/Popup") for item in gone)
        numbers |= {popup.idnum for popup in popups if popup}
        if tags:
            for item in gone:
                tags.remove(self._objects.resolve(item))
        kept = []
        for index, item in enumerate(self._items):
            if index in self._removed or (isinstance(item, IndirectObject) and item.idnum in numbers):
                continue
            parent = self._objects.reference(self._objects.resolve(item), "/Parent") if numbers else None
            if parent is None or parent.idnum not in numbers:
                self._mend_answer(index)
                kept.append(self._pointer(index))
        return kept

    def _mend_answer(self, index: int) -> None:
        """Makes an answer to a reply that is removed one to what that reply answered."""
        answered = first = self._markup[index].answers if index in self._markup else None
        seen = set()
        while answered in self._removed and answered not in seen:
            seen.add(answered)
            answered = self._markup[answered].answers
        if answered is None or answered == first:
            return
        if isinstance(item := self._items[index], IndirectObject):
            self._update.amend(item, {"/IRT": self._pointer(answered)})
        else:  # only an annotation that is stored apart can have been answered
            self._items[index] = DictionaryObject(item | {NameObject("/IRT"): self._items[answered]})

    def _pointer(self, index: int) -> bytes:
        """Returns a reference to an annotation. One that stands in the array itself is first stored apart."""
        if index not in self._pointers:
            item = self._items[index]
            is_apart = isinstance(item, IndirectObject)
            self._pointers[index] = pointer(item) if is_apart else self._update.by_reference(item)
        return self._pointers[index]

    @cached_property
    def _markup(self) -> dict[int, annotations.Markup]:
        page = self._source.pdf.readable_page(self._number)
        return {
            one.index: one
            for one in annotations.AnnotationReader(self._source.pdf).read(self._number, page).markup
        }

    @cached_property
    def _answers(self) -> dict[int, list[int]]:
        answers = defaultdict(list)
        for one in self._markup.values():
            if one.answers is not None:
                answers[one.answers].append(one.index)
        return answers
