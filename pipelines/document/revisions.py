"""Pending revisions as a person sees them: grouped, and with the text that they replaced."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document.model import Document, Revision, Span

_ADDED, _REMOVED = ("inserted", "moved to"), ("deleted", "moved from")


class PendingChange(NamedTuple):
    """Revisions by one author that read as one change, such as a deletion and the insertion beside it."""

    revisions: tuple[Revision, ...]

    @property
    def id(self) -> str:
        return self.revisions[0].id

    @property
    def author(self) -> str:
        return self.revisions[0].author

    @property
    def kind(self) -> Literal["inserted", "deleted", "replaced", "moved", "formatted"]:
        kinds = {revision.kind for revision in self.revisions}
        if kinds & {"moved to", "moved from"}:
            return "moved"
        if kinds >= {"inserted", "deleted"}:
            return "replaced"
        return "inserted" if "inserted" in kinds else "deleted" if "deleted" in kinds else "formatted"

    @property
    def spans(self) -> list[Span]:
        return [span for revision in self.revisions for span in revision.spans]

    @property
    def block(self) -> int | None:
        """Where its words are: for a move their new place, and for a new paragraph not the one before."""
        spans = [span for one in self.revisions if one.kind == "moved to" for span in one.spans] or self.spans
        worded = [span for span in spans if span.start < span.end] if self.kind == "inserted" else []
        return next((span.block for span in worded or spans), None)


def grouped(document: Document[object]) -> list[PendingChange]:
    """Returns the pending changes in reading order.

    Both ends of a move are one change, and so are the deletions of a note and of its mark.
    """
    groups: list[list[Revision]] = []
    moves: dict[str, list[Revision]] = {}
    latest: dict[tuple[str, bool], list[Revision]] = {}  # by author, and whether they only format
    in_notes = [revision for revision in document.revisions if revision.goes_with]
    for revision in (one for one in document.revisions if not one.goes_with):
        key = revision.author, revision.kind == "formatted"
        group = moves.get(revision.move) if revision.move else latest.get(key)
        if group is None or not (revision.move or _continues(document, group, revision)):
            groups.append(group := [])
        group.append(revision)
        if revision.move:
            moves[revision.move] = group
        else:
            latest[key] = group
    group_of = {revision.id: group for group in groups for revision in group} if in_notes else {}
    for revision in in_notes:
        group_of[revision.goes_with].append(revision)
    return [PendingChange(tuple(group)) for group in groups]


def shown(document: Document[object]) -> list[PendingChange]:
    """Returns the pending changes that a person would see."""
    return [change for change in grouped(document) if not all(one.blank for one in change.revisions)]


def _continues(document: Document[object], group: list[Revision], revision: Revision) -> bool:
    """Returns whether the revision begins where the group ends, or inside the row or cell that it changes."""
    previous = group[-1]
    if not (previous.spans and revision.spans):
        return False
    end, start = previous.spans[-1], revision.spans[0]
    whole = next((r for r in (group[0], previous) if r.subject in {"row", "cell"} and r.spans), None)
    if whole and whole.kind == revision.kind and start.block <= whole.spans[-1].block:
        return True
    if revision.subject not in {"text", "paragraph"} or previous.subject not in {"text", "paragraph"}:
        return False
    if start.block == end.block:
        return start.start <= end.end
    blocks = document.blocks
    ends_paragraph = previous.subject == "paragraph" or blocks[start.block].deleted
    return (
        ends_paragraph
        and start[:2] == (end.block + 1, 0)
        and blocks[start.block].story == blocks[end.block].story
    )


def as_rejected(document: Document[object]) -> Document[None]:
    """Returns the text as it would read with all revisions rejected.

    Each block keeps its index, so paragraphs are neither joined nor split: a paragraph end that comes back
    is a line feed. Blocks that change lose their marks.
    """
    undone: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
    for revision in document.revisions:
        if revision.subject not in {"text", "paragraph"}:
            continue
        if revision.kind in _ADDED:
            for block, start, end in revision.spans:
                undone[block].append((start, end, ""))
        elif revision.kind in _REMOVED and revision.spans:
            block, start, _ = revision.spans[0]
            undone[block].append((start, start, revision.deleted))
    blocks = list(document.blocks)
    for index, edits in undone.items():
        blocks[index] = replace(blocks[index], text=_edited(blocks[index].text, edits), marks=())
    return Document(document.format, tuple(blocks), None, document.parts, document.tables)


def _edited(text: str, edits: Sequence[tuple[int, int, str]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[0]):
        pieces += (text[done:start], new)
        done = max(done, end)
    return "".join([*pieces, text[done:]])
