"""Compares two versions of a document, and makes the copy that shows what differs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apostil.pipelines import formats, limits
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Document, Span
from apostil.pipelines.document.changes import Accept, AddComment, Reject
from apostil.pipelines.document.comment_text import NewComment, writable
from apostil.pipelines.document.comparison import fields, wording
from apostil.pipelines.document.comparison.difference import Difference
from apostil.pipelines.formats.printing import Printing
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.redlining import Redline, Redlining
from apostil.pipelines.views.differences import DifferenceEntry, difference_entries

_PENDING = (
    "The document has pending"  # begins a reader's warning; a comparison's summary says what is pending
)
_MAX_UNDER_COMMENT = 20  # blocks
_MAX_WORD = 80  # characters


@dataclass(frozen=True)
class Compared:
    """The differences between two versions, and a copy that shows them."""

    data: bytes  # a redline, or else the new version with a comment on each difference
    is_redline: bool
    differences: list[DifferenceEntry]  # in the order of the new version
    summary: str
    warnings: list[str]


def compare(old: Document[Any], new: Document[Any], author: str = "Apostil") -> Compared:
    """Returns what differs between two versions, each read as if its pending changes were accepted.

    Two Word files or two ODT files give a redline, and any other pair the new version with comments.
    """
    # These are too slow to load for `--help`.
    from apostil.pipelines.document.comparison import documents, pending, redlined

    scanned = any(part.scanned for one in (old, new) for part in one.parts)
    found, recalculated, unrelated = documents.differences(old, new)
    count, found = len(found), _without_updated_fields(old, new, found)
    updated = count - len(found)
    warnings = [f"In the earlier version: {one}" for one in old.warnings if not one.startswith(_PENDING)]
    warnings += (one for one in new.warnings if not one.startswith(_PENDING))
    redline = None
    try:
        redline = _redline(old, new, writable(author))
    except Unwritable as error:
        warnings.append(f"No redline could be made, so the copy has comments. {error}")
    if redline:
        found = [*found, *redlined.beyond_words(formats.read(redline.data), new, found)]
    found = _with_rejectable(old, new, pending.with_tracking(old, new, found))
    found.sort(key=lambda one: one.spans[:1])
    data, unwritten = redline or _commented(old, new, found, author)
    entries = difference_entries(new, found)
    circumstances = wording.Circumstances(
        has_pending=bool(new.revisions),
        is_redline=redline is not None,
        scanned=scanned,
        recalculated=recalculated,
        updated=updated,
        unrelated=unrelated,
        unmarked=bool(redline and redline.warnings),
    )
    summary = wording.summary(new, found, circumstances)
    return Compared(data, redline is not None, entries, summary, [*warnings, *unwritten])


def _without_updated_fields(
    old: Document[Any], new: Document[Any], found: list[Difference]
) -> list[Difference]:
    """Returns the differences between a file and a PDF without those that its fields make."""
    for stored, other in ((old, new), (new, old)):
        implementation = formats.implementation(stored.format)
        if found and other.format == "pdf" and isinstance(implementation, Printing):
            updated = implementation.updated_fields(stored)
            return fields.without_updates(found, stored, updated, is_old=stored is old)
    return found


def _with_rejectable(old: Document[Any], new: Document[Any], found: list[Difference]) -> list[Difference]:
    """Returns the differences, with those as tracked that go when the new pending changes are rejected.

    This finds what the words of revisions cannot tell, as in an equation, whose structure changes too.
    """
    from apostil.pipelines.document.comparison import documents, pending

    if not (new.format in {"docx", "odt"} and (doubted := pending.doubted(new, found))):
        return found
    sent = {(one.author, one.date) for one in old.revisions}
    if not (theirs := tuple(one.id for one in new.revisions if (one.author, one.date) not in sent)):
        return found
    rejected = formats.read(apply(new, [Reject(theirs)]).data)
    return pending.with_rejected(found, doubted, documents.differences(old, rejected).differences)


def _redline(old: Document[Any], new: Document[Any], author: str) -> Redline | None:
    """Returns the redline of two documents, if they are of one format that has redlines."""
    implementation = formats.implementation(new.format)
    if old.format != new.format or not isinstance(implementation, Redlining):
        return None
    return implementation.redline(_accepted(old), _accepted(new), author)


def _accepted(document: Document[Any]) -> Document[Any]:
    if not document.revisions:
        return document
    copy = apply(document, [Accept(tuple(revision.id for revision in document.revisions))])
    accepted = formats.read(copy.data)
    if accepted.revisions:
        raise Unwritable(f"The pending changes cannot be accepted. {copy.outcomes[0].reason}".strip())
    return accepted


def _commented(
    old: Document[object], new: Document[Any], found: Sequence[Difference], author: str
) -> tuple[bytes, list[str]]:
    """Returns the new version with a comment on each difference, and warnings of those that have none."""
    # Where there is no room for all, what was not shown comes first.
    chosen = sorted(found, key=lambda one: (one.kind == "formatted", one.tracked))[: limits.ANNOTATIONS]
    chosen.sort(key=lambda one: one.spans[:1])
    copy = apply(new, [_comment(old, new, one) for one in chosen], author)
    warnings = list(copy.warnings)
    if len(found) > len(chosen):
        warnings.append(f"Only {len(chosen):,} of {len(found):,} differences have a comment. All are listed.")
    if refused := [outcome for outcome in copy.outcomes if outcome.kind == "refused"]:
        warnings.append(f"{len(refused):,} of the differences have no comment. {refused[0].reason}".strip())
    return copy.data, warnings


def _comment(old: Document[object], new: Document[object], difference: Difference) -> AddComment:
    concealed = any(
        document.blocks[span.block].concealed
        for document, spans in ((old, difference.old_spans), (new, difference.spans))
        for span in spans
    )
    text = writable(wording.comment(difference, concealed=concealed, has_pending=bool(new.revisions)))
    if difference.cell:
        return AddComment((), NewComment(text), difference.cell)
    spans = tuple(_with_a_word(new, span) for span in difference.spans[:_MAX_UNDER_COMMENT])
    if difference.subject in {"row", "column", "slide"} and new.parts:
        spans = spans[:1]
    spans = tuple(span for span in spans if span.start < span.end) or spans[:1]
    return AddComment(spans, NewComment(text, discreet=concealed))


def _with_a_word(document: Document[object], span: Span) -> Span:
    """Returns a span that a comment can be seen on: for one without words, with the word beside it."""
    block, start, end = span
    text = document.blocks[block].text
    if text[start:end].strip():
        return span
    if before := text[max(start - _MAX_WORD, 0) : start].rstrip():
        stop = max(start - _MAX_WORD, 0) + len(before)
        return Span(block, stop - len(before.split()[-1]), stop)
    after = text[end : end + _MAX_WORD]
    first = end + len(after) - len(after.lstrip())
    return Span(block, first, first + len(after.split()[0])) if after.strip() else Span(block, 0, len(text))
