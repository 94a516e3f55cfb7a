"""References that a caller's edits leave with a clause's old number."""

from collections.abc import Callable, Iterator

from rapidfuzz.distance import Indel

from apostil.pipelines.document import Block, Document
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.outline import KINDS, OutlineEntry, canonical, outline
from apostil.pipelines.steps.checks.references import is_to_another_document, references_in

_MAX_NAMED = 20  # references in the warning
_LEAD = 12  # characters before a reference, by which it is known again
_Read = Callable[[], Document[object]]


def stale_references(original: Document[object], read_copy: _Read, read_oldest: _Read | None) -> list[str]:
    """Returns a warning if references that did not change cite a number that the edits moved or deleted.

    `read_oldest` gives the original with its pending changes rejected. A reference means what it did in the
    oldest version that has it. Neither file is read unless it can matter, since each costs a whole parse.
    """
    earlier = [CheckContext(original)]
    if not (
        any(references_in(earlier[0])) or (read_oldest and _may_bring_back_a_reference(earlier[0], original))
    ):
        return []
    context = CheckContext(read_copy())
    moves = [_moves(earlier[0], context)]
    if not moves[0]:
        return []
    if read_oldest:
        earlier.insert(0, CheckContext(read_oldest()))
        moves.insert(0, _moves(earlier[0], context))
    known = [{_wording(one, found.start, found.end) for found in references_in(one)} for one in earlier]
    stale = dict[str, None]()
    for reference in references_in(context):
        wording = _wording(context, reference.start, reference.end)
        moved = next((own for own, has in zip(moves, known, strict=True) if wording in has), {})
        move = moved.get((KINDS[reference.name], reference.number))
        if move and not is_to_another_document(context, reference):
            stale[f"{context.block(reference.start).location} ({move})"] = None
    named = list(stale)[:_MAX_NAMED]
    named += [f"and {len(stale) - len(named):,} more"] * (len(stale) > len(named))
    warning = "The edits renumber or delete clauses. References still have the old numbers in the copy's"
    return [f"{warning} {'; '.join(named)}."] if stale else []


def _may_bring_back_a_reference(live: CheckContext, original: Document[object]) -> bool:
    """Returns whether the live or the deleted text has a word with which references begin."""
    deleted = Block(" ".join(one.deleted for one in original.revisions), "")
    texts = live, CheckContext(Document("txt", (deleted,), None))
    return any("§" in one.text or one.occurrences(KINDS) for one in texts)


def _moves(earlier: CheckContext, later: CheckContext) -> dict[tuple[str, str], str]:
    """Returns what became of each number that changed, by its kind and canonical form."""
    return {
        (old.kind, canonical(old.number)): f"{old.number} is {f'now {new.number}' if new else 'deleted'}"
        for old, new in _fates(_numbered(earlier), _numbered(later))
        if new is None or old.number != new.number
    }


def _wording(context: CheckContext, start: int, end: int) -> str:
    return context.text[max(start - _LEAD, 0) : end].rpartition("\n")[2]


def _numbered(context: CheckContext) -> list[OutlineEntry]:
    """Returns the paragraphs with automatic numbers."""
    return [one for one in context.shared(outline) if one.automatic and one.rest and one.kind != "item"]


def _fates(
    before: list[OutlineEntry], after: list[OutlineEntry]
) -> Iterator[tuple[OutlineEntry, OutlineEntry | None]]:
    """Yields each earlier paragraph with what it became, or None if it is gone, where that can be told."""
    keys = [[(one.kind, one.rest) for one in side] for side in (before, after)]
    old = new = 0
    for start, new_start, size in Indel.opcodes(*keys).as_matching_blocks():
        if new == new_start:
            yield from ((one, None) for one in before[old:start])
        elif start - old == new_start - new:  # their first words were changed
            yield from zip(before[old:start], after[new:new_start], strict=True)
        old, new = start + size, new_start + size
        yield from zip(before[start:old], after[new_start:new], strict=True)
