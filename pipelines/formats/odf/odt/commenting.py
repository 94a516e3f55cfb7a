"""Writes comments, replies and the state of threads into a text document."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import count

from apostil.pipelines.document import Block, Span
from apostil.pipelines.document.changes import AddComment, Outcome, RemoveComments, Reply, Resolve
from apostil.pipelines.document.comment_text import NewComment
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.splicing import Order, Point, Splicer
from apostil.pipelines.formats.odf.editing.text import SCATTERED, TextEditor
from apostil.pipelines.formats.odf.elements import Signature, new, set_attribute
from apostil.pipelines.formats.odf.names import ANNOTATION, ANNOTATION_END, DRAW, NAME, OFFICE, TEXT, H, P
from apostil.pipelines.formats.odf.odt import protection
from apostil.pipelines.formats.odf.odt.reader import ParsedText
from apostil.pipelines.formats.package import Element

_TEXTS = (*grid.CELLS, TEXT + "note-body", DRAW + "text-box", OFFICE + "body")  # no range leads out of these


class Commenter:
    """Collects what is to be said. The text editor's `splice`, then `finish`, writes it."""

    def __init__(self, parsed: ParsedText, text: TextEditor, signature: Signature) -> None:
        self._parsed, self._text, self._signature = parsed, text, signature
        self._file, self._contents, self._editor = parsed.file, parsed.contents, text.editor
        self._takes_comments = partial(protection.takes_comments, parsed.file)
        self._around: list[tuple[Element, Element, Element, Element]] = []  # marks, and what they go around
        self._threads: list[Reply | Resolve | RemoveComments] = []
        taken = {annotation.get(NAME) for annotation in self._file.body.iter(ANNOTATION)}
        self._names = (name for n in count(1) if (name := f"__Annotation__apostil_{n}") not in taken)
        self.unseen = 0  # comments on hidden text
        self.guarded = False  # whether any is on protected text

    def add(self, change: AddComment) -> Outcome:
        if change.revisions and (marks := self._marks_of(change.revisions)):
            self._around.append((*self._pair(change.comment.wording()), *marks))
            return Outcome("commented")
        if not (spans := self._reachable(change.spans)):
            return self._add_beside(change.comment, change.spans[0].block if change.spans else None)
        whole = len(spans) == len(change.spans)
        first, last = (self._text.points(self._contents.words(span)) for span in (spans[0], spans[-1]))
        opening, closing = self._pair(change.comment.wording(quoting=not whole))
        first[0].mark(first[1], Order.START, opening)
        if first[0] is not last[0] or first[1] != last[2]:
            last[0].mark(last[2], Order.END, closing)
        self.unseen += self._contents.blocks[spans[0].block].hidden
        self.guarded |= bool(protection.guard(self._file, first[0].element))
        return Outcome("commented", "" if whole else f"{SCATTERED} The comment is on their first part.")

    def add_on_paragraphs(self, comment: NewComment, block: int, paragraphs: Sequence[Element]) -> str:
        """Adds a comment on whole paragraphs at a block. Returns why it is not on them, if it is not."""
        if not self._takes_comments(self._contents.elements[block]):
            return self._add_beside(comment, block).reason
        texts = [next(one.iterancestors(*_TEXTS), None) for one in paragraphs]
        same = [one for one, text in zip(paragraphs, texts, strict=True) if text is texts[0]]
        self._around.append((*self._pair(comment.wording()), same[0], same[-1]))
        return ""

    def change_thread(self, change: Reply | Resolve | RemoveComments) -> Outcome:
        self._threads.append(change)
        return Outcome("commented" if isinstance(change, Reply) else "changed")

    def finish(self) -> None:
        for opening, closing, first, last in self._around:
            if first.tag in {P, H}:
                nodes.prepend(self._editor.open(first), [opening])
                self._editor.open(last).append(closing)
            else:
                nodes.insert_before(self._editor.open_at(first), [opening])
                nodes.insert_after(self._editor.open_at(last), [closing])
        # Replies come first, so that they get the state of their thread.
        for change in sorted(self._threads, key=lambda one: not isinstance(one, Reply)):
            if isinstance(change, Reply):
                self._reply(change)
            elif isinstance(change, Resolve):
                for annotation in (one for name in change.threads for one in self._members[name]):
                    self._file.note_change(annotation)
                    set_attribute(annotation, names.RESOLVED, str(change.resolved).lower())
            else:
                for annotation in (self._parsed.comments[name].element for name in change.comments):
                    self._remove(annotation)

    def _pair(self, text: str) -> tuple[Element, Element]:
        name = {NAME: next(self._names)}
        return self._signature.annotation(text, name), new(ANNOTATION_END, name)

    def _reachable(self, spans: Sequence[Span]) -> list[Span]:
        """Returns those of the spans that one range can cover, from the first that takes a comment."""
        found = [(span, self._contents.paragraph(span.block)) for span in spans]
        texts = [(span, next(one.iterancestors(*_TEXTS))) for span, one in found if self._takes_comments(one)]
        return [span for span, text in texts if text is texts[0][1]]

    def _marks_of(self, revisions: Sequence[str]) -> tuple[Element, Element] | None:
        """Returns the first and last marks of some revisions, as far as one range can cover them."""
        changes = {change for name in revisions for change in self._parsed.revisions[name].changes}
        marks = sorted(mark for change in changes for mark in self._marks[change])
        held = [(mark, one) for _, mark in marks if (one := nodes.paragraph_of(mark)) is not None]
        texts = [
            (mark, next(one.iterancestors(*_TEXTS)))
            for mark, one in held
            if self._takes_comments(one) and next(one.iterancestors(names.DELETION), None) is None
        ]
        if not texts:
            return None
        # The two ends of a move are far apart, and the comment is on the first.
        first, moved = texts[0], any(self._parsed.revisions[name].revision.move for name in revisions)
        own = [mark for mark, text in texts if text is first[1]]
        own = [
            mark for mark in own if not moved or mark.get(names.CHANGE_ID) == first[0].get(names.CHANGE_ID)
        ]
        return own[0], own[-1]

    @cached_property
    def _marks(self) -> dict[Element, list[tuple[int, Element]]]:
        """The marks of each change, with their numbers in reading order."""
        found = defaultdict(list)
        for number, (mark, record) in enumerate(self._contents.regions.items()):
            for change in record:
                found[change].append((number, mark))
        return found

    def _add_beside(self, comment: NewComment, block: int | None) -> Outcome:
        """Adds a comment without a range: after what holds its words, or else at the document's start."""
        where = "" if block is None else _where(self._contents.blocks[block])
        anchor = None if block is None else self._anchor_of(self._contents.elements[block])
        splicer, point = anchor or self._start
        # It has a name so that it is not taken for a reply to the comment before it.
        splicer.mark(point, Order.START, self._pair(comment.wording(where=where))[0])
        instead = "beside that" if anchor else "at the start of the document"
        reason = where and f"The words are in the {where}, which takes no comment, so it is {instead}."
        return Outcome("commented", reason)

    def _anchor_of(self, inner: Element) -> tuple[Splicer, Point] | None:
        for element in inner.iterancestors(P, H):
            if self._takes_comments(element):
                splicer = self._text.splicer(element)
                found = map(splicer.objects.get, (inner, *inner.iterancestors()))
                return splicer, next(filter(None, found), Point(0, 0))
        return None

    @cached_property
    def _start(self) -> tuple[Splicer, Point]:
        blocks, body = enumerate(self._contents.blocks), self._file.body
        shown = (
            self._contents.elements[n] for n, b in blocks if b.text and b.story == "body" and not b.hidden
        )
        element = next(filter(self._takes_comments, shown), body.find(P))
        if element is None:
            body.append(element := new(P))
        splicer = self._text.splicer(element)
        return splicer, splicer.before(0)

    @cached_property
    def _members(self) -> dict[str, list[Element]]:
        """The annotations of each thread, by the id of its first."""
        found = defaultdict(list)
        for element, comment, _ in self._parsed.comments.values():
            found[comment.parent or comment.id].append(element)
        return found

    @cached_property
    def _ends(self) -> dict[str | None, Element]:
        return {end.get(NAME, ""): end for root in self._file.roots for end in root.iter(ANNOTATION_END)}

    def _reply(self, change: Reply) -> None:
        """Writes a reply straight after its thread, and with the name of the thread's first comment."""
        first, *replies = members = self._members[change.thread]
        last = self._ends.get(first.get(NAME), first)
        while (following := last.getnext()) is not None and not last.tail:
            if following not in members and following not in map(
                self._ends.get, (one.get(NAME) for one in replies)
            ):
                break
            last = following
        first.set(NAME, name := first.get(NAME) or next(self._names))
        for reply in replies:  # they may have been replies only by their place
            set_attribute(reply, names.PARENT_NAME, reply.get(names.PARENT_NAME) or name)
        state = {names.RESOLVED: first.get(names.RESOLVED, "false"), names.PARENT_NAME: name}
        members.append(self._signature.annotation(change.text, state))
        nodes.insert_after(self._editor.open_at(last), [members[-1]])

    def _remove(self, annotation: Element) -> None:
        if parent := annotation.get(names.PARENT_NAME):  # its own replies stay in the thread
            for reply in self._replies_by_parent.get(annotation.get(NAME, ""), ()):
                reply.set(names.PARENT_NAME, parent)
                self._replies_by_parent[parent].append(reply)
        for mark in (self._ends.pop(annotation.get(NAME), None), annotation):
            if mark is not None:
                self._editor.remove(mark)

    @cached_property
    def _replies_by_parent(self) -> dict[str | None, list[Element]]:
        found = defaultdict(list)
        for element, _, _ in self._parsed.comments.values():
            found[element.get(names.PARENT_NAME)].append(element)
        return found


def _where(block: Block) -> str:
    return "hidden cell" if block.story == "body" else block.story
