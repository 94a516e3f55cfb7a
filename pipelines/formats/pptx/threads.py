"""Writes a deck's comments: new ones, of the kind that the deck already uses, and changes to its threads."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache

from apostil.pipelines.document.changes import AddComment, Outcome, RemoveComments, Reply, Resolve
from apostil.pipelines.formats import opc, thread_fallback
from apostil.pipelines.formats.elements import child, detach
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx import classic, modern, ranges
from apostil.pipelines.formats.pptx.deck import Deck, Draft, Place, Shape, Slide, Thread
from apostil.pipelines.formats.pptx.markers import Markers


class ThreadWriter:
    """Writes comments as one author. Changes to threads come before any new comment, and `finish` last."""

    def __init__(self, deck: Deck, package: WorkingCopy, author: str) -> None:
        self._deck, self._package = deck, package
        date = datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")
        self._classic = classic.ClassicWriter(deck, package, author, date)
        self._modern = modern.ModernWriter(deck, package, author, date)
        self._is_modern = any(slide.comments_link(modern=True) for slide in deck.slides)
        self._markers = cache(lambda slide: Markers(deck, slide))
        self._shape_text = cache(ranges.shape_text)
        self._thinned: dict[
            str, tuple[Slide, bool]
        ] = {}  # the parts that lost comments: their slide, and kind

    def change(self, change: Reply | Resolve | RemoveComments) -> Outcome:
        if isinstance(change, Reply):
            self._reply(change.thread, change.text)
            return Outcome("commented")
        if isinstance(change, RemoveComments):
            for key in change.comments:
                self._remove(key)
            return Outcome("changed")
        outcome = Outcome("changed")
        for key in change.threads:
            _, thread, post = self._deck.posts[key]
            if thread.modern:
                modern.set_resolved(self._own(thread, post.element), resolved=change.resolved)
            else:
                self._reply(key, thread_fallback.state_text(change))
                outcome = thread_fallback.state_outcome(change)
        return outcome

    def add(self, change: AddComment, *, on_shape: bool = True) -> Outcome:
        """Adds a comment beside its words. A shape that is not on the slide itself cannot hold one."""
        places = self._deck.places
        place = places[change.spans[0].block] if change.spans else Place(self._deck.slides[0])
        shape, words = place.shape if on_shape and not place.where else None, None
        within = (
            [span for span in change.spans if span.block in shape.blocks and span.start < span.end]
            if shape
            else []
        )
        if self._is_modern and shape and within and (text := self._shape_text(shape.element)):
            words = text.between(
                (places[within[0].block].line, within[0].start),
                (places[within[-1].block].line, within[-1].end),
            )
        # A range is quoted too, since PowerPoint forgets it once the shape's text no longer matches.
        wording, markers = change.comment.wording(quoting=True, where=place.where), self._markers(place.slide)
        draft = Draft(
            wording, shape, words, markers.claim(place._replace(shape=shape)), markers.corner(shape)
        )
        (self._modern if self._is_modern else self._classic).add(place.slide, draft)
        moved = place.where and f"Words in the {place.where} cannot hold a comment, so it is on their slide."
        return Outcome("commented", moved)

    def finish(self, edited: Mapping[Shape, Place]) -> None:
        """Keeps comments on their words in the edited shapes, and removes the parts that hold no comment."""
        by_slide: dict[Slide, dict[str | None, Shape]] = {}
        for shape, place in edited.items():
            if self._is_modern and not place.where and shape.kind == "sp":
                by_slide.setdefault(place.slide, {})[shape.id] = shape
        for slide, shapes in by_slide.items():
            self._move_words(slide, shapes)
        for part, (slide, is_modern) in self._thinned.items():
            if child(self._package.xml(part), "cm") is None:
                opc.remove_part(self._package, slide.part, part)
                if is_modern:
                    modern.forget_comments(self._package, slide)

    def _move_words(self, slide: Slide, shapes: Mapping[str | None, Shape]) -> None:
        for part in opc.related(self._package, slide.part, "comments"):
            for comment in self._package.xml(part).iterchildren("{*}cm"):
                if shape := shapes.get(modern.shape_id(comment)):
                    elements = shape.element, self._package.counterpart(slide.part, shape.element)
                    old, new = map(self._shape_text, elements)
                    if old and new:
                        modern.move_words(comment, old, new)
                        self._package.edit(part)

    def _own(self, thread: Thread, element: Element) -> Element:
        return self._package.counterpart(thread.part, element)

    def _reply(self, key: str, text: str) -> None:
        slide, thread, post = self._deck.posts[key]
        self._own(thread, post.element)  # before the part gains anything
        (self._modern if thread.modern else self._classic).reply(slide, thread, text)

    def _remove(self, key: str) -> None:
        slide, thread, post = self._deck.posts[key]
        parent = (element := self._own(thread, post.element)).getparent()
        detach(element)
        if parent is not None and not len(parent):  # a list of replies may not be empty
            detach(parent)
        self._thinned[thread.part] = slide, thread.modern
