"""References that a caller's edits leave with a clause's old number."""

from collections import defaultdict

from apostil.pipelines.document import Document
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.outline import KINDS, canonical, outline
from apostil.pipelines.steps.checks.references import is_to_another_document, references_in

_MAX_NAMED = 20  # references in the warning
_LEAD = 12  # characters before a reference, by which it is known again


def stale_references(original: Document[object], copy: Document[object]) -> list[str]:
    """Returns a warning if references that did not change cite a number that the edits have moved."""
    earlier, context = CheckContext(original), CheckContext(copy)
    before, after = _numbers(earlier), _numbers(context)
    moved = {
        (kind, canonical(old)): f"{old} is now {new}"
        for (kind, text), numbers in before.items()
        if len(numbers) == len(after.get((kind, text), ()))
        for old, new in zip(numbers, after[kind, text], strict=True)
        if old != new
    }
    if not moved:
        return []
    known, stale = (
        {_wording(earlier, one.start, one.end) for one in references_in(earlier)},
        dict[str, None](),
    )
    for reference in references_in(context):
        move = moved.get((KINDS[reference.name], reference.number))
        is_unchanged = _wording(context, reference.start, reference.end) in known
        if move and is_unchanged and not is_to_another_document(context, reference):
            stale[f"{context.block(reference.start).location} ({move})"] = None
    named = list(stale)[:_MAX_NAMED]
    named += [f"and {len(stale) - len(named):,} more"] * (len(stale) > len(named))
    warning = "The edits renumber clauses. References still have the old numbers in the copy's"
    return [f"{warning} {'; '.join(named)}."] if stale else []


def _wording(context: CheckContext, start: int, end: int) -> str:
    return context.text[max(start - _LEAD, 0) : end].rpartition("\n")[2]


def _numbers(context: CheckContext) -> dict[tuple[str, str], list[str]]:
    """Returns the automatic numbers of the paragraphs, by their kind and first words."""
    numbers = defaultdict(list)
    for entry in context.shared(outline):
        if entry.automatic and entry.rest and entry.kind != "item":
            numbers[entry.kind, entry.rest].append(entry.number)
    return numbers
