"""Writes changes into a copy of a Word document.

Comments and changes to words are spliced into each part's bytes. Only a part whose structure changes is then
parsed, and `finishing` does the rest. A direct edit is a tracked one that is accepted there.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from apostil.pipelines.document import Comment, Document, Revision, Span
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
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.commenting import SCATTERED, Commenter
from apostil.pipelines.formats.docx.comments import Comments
from apostil.pipelines.formats.docx.drafting import Drafter, NewParagraphs, NewRow, Step
from apostil.pipelines.formats.docx.finishing import TreeWork, finish
from apostil.pipelines.formats.docx.layout import Layouts
from apostil.pipelines.formats.docx.patch import Patch
from apostil.pipelines.formats.docx.protection import Obstacle, Protection, check_editable
from apostil.pipelines.formats.docx.signature import Signature, Stamps, label, revision_ids
from apostil.pipelines.formats.docx.source import DocxSource, Flow, XmlPart
from apostil.pipelines.formats.docx.tracking import Splices, Tracker
from apostil.pipelines.formats.protocol import ALL_CHANGES, Capabilities, WriteOptions

CAPABILITIES = Capabilities(tracked=ALL_CHANGES, direct=ALL_CHANGES)


def write(document: Document[DocxSource], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns a copy of the document with the changes."""
    writer = _Writer(document, options, threaded=any(isinstance(one, Reply | Resolve) for one in changes))
    outcomes = [writer.write(change) for change in changes]
    data, warnings = writer.save()
    return Copy(data, outcomes, warnings)


class _Writer:
    """Takes the changes one by one. One that meets an obstacle leaves no trace."""

    def __init__(self, document: Document[DocxSource], options: WriteOptions, *, threaded: bool) -> None:
        self._document, self._source, self._track = document, document.source, options.track
        self._signature = Signature(options.author)
        self._revision_ids = revision_ids(part.data for part in self._source.parts)
        self._patches: dict[XmlPart, Patch] = {}
        self._work: dict[XmlPart, TreeWork] = {}
        self._layouts, self._protection = Layouts(), Protection(self._source, track=options.track)
        self._comments = Comments(self._source, self._signature, threaded=threaded)
        self._commenter = Commenter(document, self._layouts, self._comments, self._patch(self._source.main))
        self._drafter = Drafter(document, self._layouts, self._protection)
        self._answered: set[str] = set()  # the `w:id`s of the comments in threads that gain a reply
        self._removed: set[str] = set()
        self._edited = False

    def write(self, change: Change) -> Outcome:
        try:
            match change:
                case AddComment():
                    revisions = [self._revisions[key] for key in change.revisions]
                    return Outcome(
                        "commented", self._commenter.add(change.spans, change.comment, None, revisions)
                    )
                case Replace():
                    return self._replace(change)
                case Insert():
                    return self._insert(change)
                case Delete():
                    return self._delete(change)
                case Accept() | Reject():
                    return self._settle(change.revisions, accept=isinstance(change, Accept))
                case Reply():
                    return self._reply(change)
                case Resolve():
                    threads = (self._threads[first] for first in change.threads)
                    keys = (self._key(comment) for thread in threads for comment in thread)
                    self._comments.resolved.update(dict.fromkeys(keys, change.resolved))
                case RemoveComments():
                    self._protection.check_removing_comments()
                    self._removed.update(self._source.comments[one].key for one in change.comments)
        except Obstacle as obstacle:
            return Outcome("refused", str(obstacle))
        return Outcome("changed")

    def save(self) -> tuple[bytes, list[str]]:
        """Returns the copy, and the warnings about it."""
        source = self._source
        if not (self._comments or self._work or self._removed or self._edited):
            return source.package.data, []
        package = source.package.working_copy()
        patched = {
            part: patch.apply() for part, patch in self._patches.items() if patch or part in self._work
        }
        for part, data in patched.items():
            package.put(part.name, data)
        warnings = self._comments.save(package, patched)
        if self._work or self._removed:
            warnings += finish(
                package, source, self._work, set(self._comments.keys), self._answered, self._removed
            )
        warnings += self._protection.warnings(tracked=self._edited)
        return package.save(), [*warnings, *opc.signature_warnings(package)]

    def _made(self, reason: str = "") -> Outcome:
        self._edited = True
        return Outcome("tracked" if self._track else "changed", reason)

    def _replace(self, change: Replace) -> Outcome:
        try:
            planned = self._splices(change)
        except Obstacle as obstacle:
            suggestion = change.as_suggestion().comment
            if not suggestion.wording():
                return Outcome("refused", f"{obstacle} A suggestion would show hidden text.")
            self._commenter.add(change.spans, suggestion)
            return Outcome("suggested", str(obstacle))
        for splices, flow in planned:
            splices.write(self._patch(splices.part))
            if splices.restructures or flow.boxed or not self._track or self._has_insertions:
                self._tree_work(flow, stamped=True).joins.extend(splices.joins)
        return self._made(
            self._commenter.add(change.spans, change.comment, planned[0][0]) if change.comment.text else ""
        )

    def _splices(self, change: Replace) -> list[tuple[Splices, Flow]]:
        """Returns the splices of a replacement: once, or for each header or footer that has its words."""
        source = self._source
        spans = sorted({*change.spans, *(span for edit in change.edits for span in edit.spans)})
        blocks = list(dict.fromkeys(span.block for span in spans))
        for block in blocks:
            check_editable(source.flow_of(block))
        if len(self._commenter.in_one_range(spans)) < len(spans):
            raise Obstacle(SCATTERED)
        versions = source.versions(blocks)
        if any(len(source.with_twins(block)) != len(versions) for block in blocks) or any(
            len(version) < len(blocks) for version in versions
        ):
            raise Obstacle("Another header or footer has only some of these lines. Change them one by one.")
        return [
            (
                Tracker(self._document, self._layouts, self._protection, version).plan(change),
                source.flows[version[blocks[0]].flow],
            )
            for version in versions
        ]

    def _insert(self, change: Insert) -> Outcome:
        steps, displaced = self._drafter.insertion(change), ""
        if change.comment.text:
            lines = _lines_of(steps[0])
            if self._source.flow_of(change.block) is self._source.flows[0] and lines:
                start, end, reference = self._comments.add(change.comment.wording())
                lines[0] = start + lines[0]
                lines[-1] += end + reference
            else:
                displaced = self._commenter.add([self._whole(change.block)], change.comment)
        self._add_steps(steps, [change.block])
        return self._made(displaced)

    def _delete(self, change: Delete) -> Outcome:
        if not (steps := self._drafter.deletion(change)):
            return Outcome("present", "A pending change deletes these paragraphs already.")
        flow, blocks = self._source.flow_of(change.first), range(change.first, change.last + 1)
        own = [block for block in blocks if self._source.flow_of(block) is flow]
        displaced = ""
        if change.comment.text:
            spans = [self._whole(block) for block in own if self._document.blocks[block].text]
            displaced = self._commenter.add(
                self._commenter.in_one_range(spans) or [self._whole(own[0])], change.comment
            )
        self._add_steps(steps, own)
        return self._made(displaced)

    def _add_steps(self, steps: Sequence[Step], blocks: Sequence[int]) -> None:
        for block in blocks:
            for paragraph in self._source.with_twins(block):
                self._tree_work(self._source.flows[paragraph.flow], stamped=True)
        for step in steps:
            self._tree_work(step.part, stamped=True).steps.append(step)

    def _settle(self, ids: Sequence[str], *, accept: bool) -> Outcome:
        blocks, tags = self._document.blocks, []
        for key in ids:
            spans = self._revisions[key].spans
            cell = blocks[spans[0].block].cell if spans else None
            for tag in self._source.revisions[key]:
                self._protection.check_settling(tag.part, tag.element.start, cell.column if cell else 0)
                tags.append(tag)
        for part, element, flow in tags:
            self._patch(part).labels[markup.name_end(part.data, element.start)] = label(accept=accept)
            self._tree_work(self._source.flows[flow] if flow >= 0 else part)
        return Outcome("changed")

    def _reply(self, change: Reply) -> Outcome:
        keys = [self._key(comment) for comment in self._threads[change.thread]]
        markers = self._source.comments[change.thread].markers
        if markers is None or markers.reference < 0:
            raise Obstacle("The comment is on no text, so Word shows neither it nor a reply.")
        *_, reference = self._comments.add(change.text, parent=keys[0])
        self._tree_work(self._source.flows[markers.flow]).replies.append(
            (keys, self._comments.keys[-1], reference)
        )
        self._answered.update(keys)
        return Outcome("commented")

    def _whole(self, block: int) -> Span:
        return Span(block, 0, len(self._document.blocks[block].text))

    def _key(self, comment: Comment) -> str:
        return self._source.comments[comment.id].key

    @cached_property
    def _revisions(self) -> dict[str, Revision]:
        return {revision.id: revision for revision in self._document.revisions}

    @cached_property
    def _has_insertions(self) -> bool:
        """Whether the author has pending insertions already."""
        return any(
            one.kind == "inserted" and one.author == self._signature.author
            for one in self._document.revisions
        )

    @cached_property
    def _threads(self) -> dict[str, list[Comment]]:
        threads = defaultdict(list)
        for comment in self._document.comments:
            threads[comment.parent or comment.id].append(comment)
        return threads

    def _patch(self, part: XmlPart) -> Patch:
        if part not in self._patches:
            stamps = Stamps(part.data, self._signature, self._revision_ids, track=self._track)
            self._patches[part] = Patch(part.data, stamps)
        return self._patches[part]

    def _tree_work(self, place: Flow | XmlPart, *, stamped: bool = False) -> TreeWork:
        """Returns what is to be done in the tree of a part. `stamped` work writes revisions of its own."""
        part = place.part if isinstance(place, Flow) else place
        if part not in self._work:
            self._work[part] = TreeWork(self._patch(part).stamps)
        work = self._work[part]
        work.stamps.used |= stamped
        if stamped and self._has_insertions:
            work.withdraws = self._signature.author
        if isinstance(place, Flow) and place.boxed and place.paragraphs:
            work.boxes.add(place.paragraphs[0].start)
        return work


def _lines_of(step: NewParagraphs | NewRow) -> list[bytes]:
    """Returns the lines that a comment on an insertion covers; in a row, its first cell with text."""
    if isinstance(step, NewParagraphs):
        return step.lines
    return next((lines for lines in step.cells.values() if any(lines)), [])
