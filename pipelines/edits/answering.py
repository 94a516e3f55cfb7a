"""Places the edits that answer the other side: those of pending changes and of comment threads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Generic, TypeVar

from apostil.pipelines.document import Comment, Document, Span, revisions
from apostil.pipelines.document.changes import (
    Accept,
    AddComment,
    Change,
    Reject,
    RemoveComments,
    Reply,
    Resolve,
)
from apostil.pipelines.document.comment_text import quoted, writable
from apostil.pipelines.document.revisions import PendingChange
from apostil.pipelines.document.threads import Threads
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.edits.authors import Authors
from apostil.pipelines.edits.placed import PlacedEdit, Unplaced, comment_on

Item = TypeVar("Item", Comment, PendingChange)
_OPPOSITES = {"accept": "reject", "reject": "accept", "resolve": "reopen", "reopen": "resolve"}
_MAX_LISTED = 8  # ids or authors in a reason


class _Listing(Generic[Item]):
    """A document's pending changes, threads or comments. `by_id` may have several ids for one of them."""

    def __init__(self, noun: str, view: str, by_id: Mapping[str, Item], authors: Authors) -> None:
        self.noun, self._view, self._authors = noun, view, authors
        self._by_id: Mapping[str, Item] = by_id
        self.items: list[Item] = list({item.id: item for item in by_id.values()}.values())
        self._by_author: dict[str, list[int]] = defaultdict(list)
        for number, item in enumerate(self.items):
            self._by_author[item.author].append(number)

    def named_by(self, edit: EditRequest) -> list[Item]:
        """Returns those that an edit names, or raises `Unplaced`."""
        if edit.id is not None:
            return [self._with_id(edit.id)]
        if edit.author is not None:
            return self._by(edit.author)
        if not self.items:
            raise Unplaced("present", f"The document has no {self.noun}s.")
        return self.items

    def _with_id(self, typed: str) -> Item:
        if found := self._by_id.get(_id(typed)):
            return found
        ids = [item.id for item in self.items[:_MAX_LISTED]]
        ids += ["…", self.items[-1].id] if len(self.items) > _MAX_LISTED else []
        has = f'Its {self.noun}s are {", ".join(ids)}; see view="{self._view}".' if ids else "It has none."
        raise Unplaced("not_found", f"The document has no {self.noun} {quoted(typed)}. {has}")

    def _by(self, typed: str) -> list[Item]:
        if len(people := self._authors.find(typed)) > 1:
            rivals = ", ".join(quoted(min(spellings)) for spellings in people[:_MAX_LISTED])
            raise Unplaced("ambiguous", f"{quoted(typed)} could be {rivals}. Give the whole name.")
        if numbers := [n for person in people for name in person for n in self._by_author.get(name, ())]:
            return [self.items[number] for number in sorted(numbers)]
        raise Unplaced("not_found", f"The document has no {self.noun} by {quoted(typed)}. {self._whose}")

    @cached_property
    def _whose(self) -> str:
        most = sorted(self._by_author.items(), key=lambda entry: -len(entry[1]))[:_MAX_LISTED]
        listed = ", ".join(f"{quoted(name)} ({len(numbers):,})" for name, numbers in most)
        return f"Its {self.noun}s are by {listed}." if listed else "It has none."


class Answering:
    """The changes and comments of one document. `place` raises `Unplaced`.

    `all` and `author` leave out what an opposite edit names more narrowly, wherever that is in the list.
    """

    def __init__(self, document: Document[object], edits: Sequence[EditRequest]) -> None:
        self._document, self._edits = document, edits
        self._placed: dict[EditRequest, PlacedEdit] = {}

    def place(self, edit: EditRequest) -> PlacedEdit:
        if edit not in self._placed:
            is_on_change = edit.action == "reply" and _id(edit.id or "").startswith("r")
            place = (
                self._on_changes if is_on_change or edit.action in {"accept", "reject"} else self._on_threads
            )
            self._placed[edit] = place(edit)
        return self._placed[edit]

    def _on_changes(self, edit: EditRequest) -> PlacedEdit:
        chosen, note = self._chosen(edit, self._changes)
        changes: list[Change] = []
        if edit.action != "reply":
            ids = tuple(revision.id for change in chosen for revision in change.revisions)
            changes.append(Accept(ids) if edit.action == "accept" else Reject(ids))
        if edit.comment is not None:
            changes.append(self._comment_on_change(chosen[0], edit.comment))
        block = chosen[0].block
        location = "whole document" if block is None else self._document.blocks[block].location
        return PlacedEdit(location, changes, note=note, named=len(chosen))

    def _on_threads(self, edit: EditRequest) -> PlacedEdit:
        by_thread = edit.action in _OPPOSITES and edit.id is None
        chosen, note = self._chosen(edit, self._threads if by_thread else self._comments)
        ids = tuple(comment.id for comment in chosen)
        changes: list[Change] = []
        if edit.action != "reply":
            changes.append(
                RemoveComments(ids) if edit.action == "remove" else Resolve(ids, edit.action == "resolve")
            )
        if edit.comment is not None:
            changes.append(Reply(ids[0], writable(edit.comment)))
        return PlacedEdit(chosen[0].location, changes, note=note, named=len(chosen))

    def _chosen(self, edit: EditRequest, listing: _Listing[Item]) -> tuple[list[Item], str]:
        """Returns what an edit acts on, and a note on what it leaves to other edits."""
        named = listing.named_by(edit)
        if edit.id is not None or not (opposite := _OPPOSITES.get(edit.action)):
            return named, ""
        taken = self._narrower.get((opposite, "id"), set())
        taken = taken | self._narrower.get((opposite, "author"), set()) if edit.all else taken
        if not (chosen := [item for item in named if item.id not in taken]):
            raise Unplaced("refused", f"Other edits {opposite} all of these {listing.noun}s.")
        left = len(named) - len(chosen)
        return chosen, f"Not the {left:,} that other edits {opposite}." if left else ""

    @cached_property
    def _narrower(self) -> dict[tuple[str, str], set[str]]:
        """The ids of the changes and threads that edits name, by their action and "id" or "author"."""
        named: dict[tuple[str, str], set[str]] = defaultdict(set)
        for edit in {edit for edit in self._edits if edit.action in _OPPOSITES and not edit.all}:
            listing = self._changes if edit.action in {"accept", "reject"} else self._threads
            with suppress(Unplaced):
                ids = [item.id for item in listing.named_by(edit)]
                named[edit.action, "author" if edit.id is None else "id"].update(ids)
        return named

    @cached_property
    def _authors(self) -> Authors:
        names = [comment.author for comment in self._document.comments]
        return Authors(names + [revision.author for revision in self._document.revisions])

    @cached_property
    def _changes(self) -> _Listing[PendingChange]:
        by_id = {one.id: change for change in revisions.grouped(self._document) for one in change.revisions}
        return _Listing("pending change", "changes", by_id, self._authors)

    @cached_property
    def _comments(self) -> _Listing[Comment]:
        return _Listing(
            "comment", "comments", {one.id: one for one in self._document.comments}, self._authors
        )

    @cached_property
    def _threads(self) -> _Listing[Comment]:
        threads = Threads(self._document)
        return _Listing(
            "thread", "comments", {one: threads.first(one) for one in threads.by_id}, self._authors
        )

    def _comment_on_change(self, change: PendingChange, text: str) -> AddComment:
        """Returns a comment on a change's words. Of a move, it is on those in their new place."""
        own = [one for one in change.revisions if not one.goes_with]
        here = [one for one in own if one.kind != "moved from"] or own
        by_block: dict[int, Span] = {}
        for span in (span for one in here for span in one.spans):
            known = by_block.get(span.block, span)
            by_block[span.block] = Span(span.block, min(known.start, span.start), max(known.end, span.end))
        spans = sorted(by_block.values())
        spans = [span for span in spans if span.start < span.end] or spans[:1]
        ids = tuple(one.id for one in here)
        return AddComment(tuple(spans), comment_on(self._document, spans, text), revisions=ids)


def _id(typed: str) -> str:
    return typed.strip("[] ").lower()
