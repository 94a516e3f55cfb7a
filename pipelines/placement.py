"""Turns findings into changes: finds their words, and says why where that cannot be done."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Comment, Document, Span, block_id, markdown, revisions
from apostil.pipelines.document.anchor import PLACES_NAMED, Anchoring, Query, Spans, locate
from apostil.pipelines.document.cell_names import cell_location, is_workbook
from apostil.pipelines.document.changes import AddComment, Change, Delete, Outcome, Replace
from apostil.pipelines.document.comment_text import NewComment, quoted, writable
from apostil.pipelines.document.folding import keys, squeezed
from apostil.pipelines.document.nearest import nearest
from apostil.pipelines.document.word_diff import UnclearReplacement, edits
from apostil.pipelines.finding import Finding

_AROUND = 30  # characters shown on either side of a place
_OF_A_FORMULA = re.compile(r"^\s*=|[A-Z]\(|\b[A-Z]{1,3}\$?\d+[-+*/:]\$?[A-Z\d]")
# From the least that a finding can get. A finding on several places reports the least of them.
_RANKS = ["refused", "suggested", "commented", "tracked", "changed", "present"]


class Placement(NamedTuple):
    """Where one finding is, and the changes that write it."""

    spans: Spans = ()  # its first place
    location: str = ""
    changes: Sequence[Change] = ()
    known: Outcome | None = None  # its outcome, where that is known before writing
    instead: Outcome | None = None  # its outcome once it is commented, where the comment stands for a change

    def outcome(self, outcomes: Sequence[Outcome]) -> Outcome:
        """Returns the finding's outcome, given those of its changes."""
        if self.known and not outcomes:
            return self.known
        least = min(outcomes, key=lambda outcome: (_RANKS.index(outcome.kind), not outcome.reason))
        if self.known:
            return (
                Outcome("refused", f"{self.known.reason} {least.reason}")
                if least.kind == "refused"
                else self.known
            )
        if self.instead and least.kind == "commented":
            return self.instead
        count = sum(outcome.kind == least.kind for outcome in outcomes)
        if least.reason and count < len(outcomes):
            return Outcome(least.kind, f"In {count:,} of {len(outcomes):,} places: {least.reason}")
        return least


def place(
    document: Document[object], findings: Sequence[Finding], *, repeats: bool = True
) -> list[Placement]:
    """Returns a placement for each finding.

    Without `repeats`, a finding's further places are left alone: each would need a comment of its own.
    """
    found = locate(document, [finding.query for finding in findings])
    placed = _replaced_earlier(document, findings, found)
    lost = [n for n, one in enumerate(found) if findings[n].quote and not one.places and n not in placed]
    placed |= _on_comments(document, {n: findings[n] for n in lost})
    lost = [n for n in lost if n not in placed]
    near = nearest(document.blocks, [markdown.plain(findings[n].quote) for n in lost])
    placed |= {
        n: _not_found(document, findings[n], found[n], span) for n, span in zip(lost, near, strict=True)
    }
    return [
        placed.get(n) or _placement(document, finding, found[n], repeats)
        for n, finding in enumerate(findings)
    ]


def _placement(document: Document[object], finding: Finding, found: Anchoring, repeats: bool) -> Placement:
    if not found.places:
        if found.cell:
            return _on_empty_cell(document, finding, found.cell)
        if finding.block is not None:
            return _not_found(document, finding, found, None)
        return Placement(changes=[AddComment((), NewComment(writable(finding.comment)))])
    first = sorted(found.places[0])
    location = document.blocks[first[0].block].location
    if refusal := _refusal(document, finding, found):
        return Placement(first, location, known=refusal)
    if found.formula:  # it stands for the whole cell
        finding = replace(finding, quote="")
    try:
        changes = [_change(document, finding, spans) for spans in found.places]
        for spans, replacement in finding.repeats if repeats else ():
            changes.append(_change(document, Finding(replacement=replacement), spans))
    except UnclearReplacement as unclear:
        return Placement(first, location, known=Outcome("refused", str(unclear)))
    return Placement(first, location, changes)


def _on_empty_cell(document: Document[object], finding: Finding, cell: Cell) -> Placement:
    location, comment = cell_location(document, cell), NewComment(writable(finding.comment))
    if text := writable(finding.replacement or ""):
        return Placement((), location, [Replace((), text, (), comment, cell)])
    if comment.text:
        return Placement((), location, [AddComment((), comment, cell)])
    return Placement((), location, known=Outcome("present", "The cell is empty already."))


def _change(document: Document[object], finding: Finding, place: Spans) -> Change:
    spans = tuple(sorted(place))
    words = document.words(spans)
    discreet = finding.discreet is not None or any(document.blocks[span.block].concealed for span in spans)
    comment = NewComment(writable(finding.discreet or finding.comment), writable(words), discreet=discreet)
    if finding.replacement is None:
        return AddComment(spans, comment)
    text = writable(finding.replacement)
    if not text and _are_whole_clauses(document, spans, finding.quote):
        return Delete(spans[0].block, spans[-1].block, comment=comment)
    return Replace(spans, text, tuple(edits(document, spans, finding.quote or words, text)), comment)


def _are_whole_clauses(document: Document[object], spans: Spans, quote: str) -> bool:
    """Returns whether deleting only these words would leave a bare number, or an unasked empty paragraph."""
    blocks = [document.blocks[span.block] for span in spans]
    if document.format not in {"docx", "odt"} or not (spans[1:] or blocks[0].label or quote.endswith("\n")):
        return False
    return all(
        block.story == "body"
        and not (block.cell or block.hidden or block.marks or block.text[:start].strip())
        and not block.text[end:].strip()
        for block, (_, start, end) in zip(blocks, spans, strict=True)
    )


def _refusal(document: Document[object], finding: Finding, found: Anchoring) -> Outcome | None:
    """Returns why nothing may be written for a finding that was found, if that is so."""
    if found.too_many:
        return Outcome("refused", f"The quotes occur in more than {limits.PLACES:,} places. Name a block.")
    if finding.replacement is None:
        return None
    if not found.whole:
        where = _described(document, found.places[0])
        return Outcome("refused", f"The quote is only part of a word or number: {where}. Quote all of it.")
    if found.rivals:
        named = enumerate(found.rivals[:PLACES_NAMED], 1)
        places = "; ".join(f"{number}. {_described(document, spans)}" for number, spans in named)
        more = "; and more" if len(found.rivals) > PLACES_NAMED else ""
        return Outcome(
            "ambiguous",
            f'The quote occurs several times: {places}{more}. Give `occurrence`: a number, or "all".',
        )
    return None


def _described(document: Document[object], spans: Spans) -> str:
    """Returns a place with the words around it, as in: clause 2 [b7] “within 130 days of”."""
    block, start, end = spans[0]
    text = document.blocks[block].text
    before, after = text[max(start - _AROUND, 0) : start], text[end : end + _AROUND]
    before = before if start <= _AROUND else before.split(" ", 1)[-1]
    after = after if end + _AROUND >= len(text) else after.rsplit(" ", 1)[0]
    return f"{document.blocks[block].location} [{block_id(block)}] {quoted(before + text[start:end] + after)}"


def _not_found(
    document: Document[object], finding: Finding, found: Anchoring, near: Span | None
) -> Placement:
    """Returns the placement of a finding that is on no words: a comment at the start of the document."""
    where = "the document" if finding.block is None else f"block {quoted(finding.block)}"
    if found.place_error:
        reason = str(found.place_error)
        if found.place_error.rivals:
            return Placement(known=Outcome("ambiguous", reason))
    elif found.occurrences:
        times = "only once" if found.occurrences == 1 else f"only {found.occurrences:,} times"
        reason = f"The quote occurs {times} in {where}."
    else:
        reason = f"The quote is not in {where}."
        if is_workbook(document) and _OF_A_FORMULA.search(finding.quote):
            reason += " For a formula, give its cell as `block` with no quote, and all of the new formula."
        elif near:
            location = f"{document.blocks[near.block].location} [{block_id(near.block)}]"
            reason += f" The nearest words are {quoted(document.words([near]))}, in {location}."
    missing = f"Not found in the document: {quoted(writable(finding.quote or finding.block or ''))}"
    suggestion = None if finding.replacement is None else writable(finding.replacement)
    comment = NewComment(f"{missing}\n{writable(finding.comment)}".strip(), suggestion=suggestion)
    return Placement(changes=[AddComment((), comment)], known=Outcome("not_found", reason))


def _on_comments(document: Document[object], lost: dict[int, Finding]) -> dict[int, Placement]:
    """Places the findings that quote an existing comment. Theirs goes where that comment is."""
    comments = [c for c in document.comments if "Not found in the document" not in c.text]
    if not (lost and comments):
        return {}
    said = Document(document.format, tuple(Block(comment.text, "") for comment in comments), None)
    found = locate(said, [Query(finding.quote, occurrence=finding.occurrence) for finding in lost.values()])
    return {
        number: _beside(document, comments[one.places[0][0].block], finding)
        for (number, finding), one in zip(lost.items(), found, strict=True)
        if one.places and one.whole and finding.block is None and finding.replacement is None
    }


def _beside(document: Document[object], comment: Comment, finding: Finding) -> Placement:
    spans = comment.spans
    if not spans and comment.block >= 0:
        spans = (Span(comment.block, 0, len(document.blocks[comment.block].text)),)
    where = f"comment by {comment.author}" if comment.author else "comment"
    wording = NewComment(
        writable(finding.discreet or finding.comment), writable(finding.quote), discreet=comment.hidden
    )
    return Placement(spans, comment.location, [AddComment(spans, NewComment(wording.wording(where=where)))])


def _replaced_earlier(
    document: Document[object], findings: Sequence[Finding], found: Sequence[Anchoring]
) -> dict[int, Placement]:
    """Places the replacements that are pending in the file already, whose quotes are therefore gone."""
    wanted = [n for n, finding in enumerate(findings) if finding.quote and finding.replacement is not None]
    if not (wanted and document.revisions):
        return {}
    revised = {span.block for revision in document.revisions for span in revision.spans}
    said = {(comment.block, squeezed(comment.text)) for comment in document.comments}
    earlier = locate(revisions.as_rejected(document), [findings[n].query for n in wanted])
    placed = {}
    for number, then in zip(wanted, earlier, strict=True):
        finding, now = findings[number], found[number]
        blocks = sorted({span.block for spans in then.places[:1] for span in spans})
        if not (then.whole and revised.intersection(blocks)):
            continue
        gone = not (now.places and now.whole)
        text, new = keys(
            ["".join(document.blocks[n].text for n in blocks), markdown.plain(finding.replacement or "")]
        )
        if new in text and (gone or any((n, squeezed(writable(finding.comment))) in said for n in blocks)):
            whole = Span(blocks[0], 0, len(document.blocks[blocks[0]].text))
            placed[number] = Placement([whole], document.blocks[blocks[0]].location, known=Outcome("present"))
    return placed
