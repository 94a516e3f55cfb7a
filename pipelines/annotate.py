"""Puts findings into a copy of their document."""

import re
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from apostil.pipelines import formats, limits
from apostil.pipelines.document import Document, Span, block_id, markdown
from apostil.pipelines.document.anchor import PLACES_NAMED, Anchoring, Spans, anchor, locate
from apostil.pipelines.document.folding import squeezed
from apostil.pipelines.document.marks import without_struck
from apostil.pipelines.document.nearest import nearest
from apostil.pipelines.document.word_diff import Edit, UnclearReplacement, edits
from apostil.pipelines.document.words import cuts_word_in
from apostil.pipelines.finding import Annotation, Finding, Outcome
from apostil.pipelines.note import Copy, Note, quoted

_LINE_END = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_START = "start of the document"
_TRACKING = {"docx", "odt"}
_AROUND = 30  # characters shown on either side of a place
# From the least that a finding can get. A finding on several places reports the least of them.
_RANKS = ["refused", "suggested", "commented", "tracked", "changed", "present"]
_CONFLICT = "An earlier finding changes the same words."
_NO_TRACKING = "This format has no tracked changes."
_WITHHELD = "The new words are left out of the comment, where they would show hidden text or speaker notes."


@dataclass
class Annotated:
    data: bytes
    annotations: list[Annotation]  # in the order of the findings
    warnings: list[str]


@dataclass
class _Plan:
    """What is to be written for one finding."""

    spans: Spans = ()  # its first place
    notes: list[int] = field(default_factory=list)
    outcome: Outcome | None = None  # where that is known before writing


def annotate(document: Document[object], findings: Sequence[Finding], author: str) -> Annotated:
    """Returns a copy of the document with the findings as comments and tracked changes."""
    found = locate(document, findings)
    settled = _settled_earlier(document, findings, found)
    lost = [n for n, one in enumerate(found) if findings[n].quote and not one.places and n not in settled]
    near = dict(
        zip(lost, nearest(document.blocks, [markdown.plain(findings[n].quote) for n in lost]), strict=True)
    )
    planner = _Planner(document)
    plans = [
        _Plan(settled[n], outcome=Outcome("present"))
        if n in settled
        else planner.plan(finding, found[n], near.get(n))
        for n, finding in enumerate(findings)
    ]
    copy = formats.write(document, planner.notes, writable(author))
    annotations = [
        _report(document, finding, plan, plan.outcome or planner.outcome(plan, copy), copy)
        for finding, plan in zip(findings, plans, strict=True)
    ]
    return Annotated(copy.data, annotations, [*document.warnings, *copy.warnings, *_warnings(annotations)])


def writable(text: str) -> str:
    """Returns the text without the characters that XML forbids."""
    return _UNWRITABLE.sub("", _LINE_END.sub("\n", text))


class _Planner:
    """Turns findings into notes, each once."""

    def __init__(self, document: Document[object]) -> None:
        self.notes: list[Note] = []
        self._document = document
        self._numbers: dict[tuple[object, ...], int] = {}
        self._reasons: dict[int, str] = {}  # why a note's replacement is not tracked
        self._changed: dict[int, list[Span]] = {}  # by block, in order

    def plan(self, finding: Finding, found: Anchoring, near: Span | None) -> _Plan:
        document = self._document
        if not found.places:
            number = self._add(_lost_note(finding), finding.quote)
            if not finding.quote and finding.block is None:
                return _Plan((), [number])
            return _Plan((), [number], Outcome("not_found", _why_not_found(document, finding, found, near)))
        first = sorted(found.places[0])
        if refusal := _refusal(document, finding, found):
            return _Plan(first, outcome=refusal)
        wanted = [(finding.comment, finding.quote, spans, finding.replacement) for spans in found.places]
        if document.format in _TRACKING:
            wanted += [("", "", spans, replacement) for spans, replacement in finding.repeats]
        try:
            notes = [self._note(finding, *place) for place in wanted]
        except UnclearReplacement as unclear:
            return _Plan(first, outcome=Outcome("refused", str(unclear)))
        if not (numbers := [self._add(note) for note in notes if note.comment or note.edits]):
            return _Plan(first, outcome=Outcome("present", "The words already read so."))
        return _Plan(first, numbers)

    def outcome(self, plan: _Plan, copy: Copy) -> Outcome:
        outcomes = [self._written(number, copy) for number in plan.notes]
        least = min(outcomes, key=lambda outcome: (_RANKS.index(outcome.kind), not outcome.reason))
        count = sum(outcome.kind == least.kind for outcome in outcomes)
        if least.reason and count < len(outcomes):
            return Outcome(least.kind, f"In {count:,} of {len(outcomes):,} places: {least.reason}")
        return least

    def _written(self, number: int, copy: Copy) -> Outcome:
        note = self.notes[number]
        if number in copy.unwritten:
            return copy.outcomes.get(number) or Outcome("refused", " ".join(copy.warnings))
        kind, reason = copy.outcomes.get(number) or Outcome("commented")
        if kind not in {"commented", "suggested"} or note.replacement is None:
            return Outcome(kind, reason)
        if note.discreet:
            return Outcome("commented", _WITHHELD)
        return Outcome(
            "suggested", self._reasons.get(number) or (reason if kind == "suggested" else "") or _NO_TRACKING
        )

    def _note(
        self, finding: Finding, comment: str, quote: str, place: Spans, replacement: str | None
    ) -> Note:
        document, spans = self._document, sorted(place)
        words = document.words(spans)
        changes: list[Edit] = []
        if replacement is not None:
            replacement = writable(replacement)
            changes = edits(document, spans, quote or words, replacement)
            if _already_made(document, spans, changes):
                changes = []
        discreet = finding.discreet is not None or any(
            document.blocks[span.block].concealed for span in spans
        )
        if discreet and (comment or document.format not in _TRACKING):
            comment = finding.discreet or comment or "A change is proposed to words that are not shown."
        return Note(
            writable(comment), spans, writable(words), replacement if changes else None, changes, discreet
        )

    def _add(self, note: Note, quote: str = "") -> int:
        same = (note.comment, note.replacement, tuple(note.spans) or quote)
        if same not in self._numbers:
            self._numbers[same] = len(self.notes)
            if not self._claim(note.edits):
                self._reasons[len(self.notes)] = _CONFLICT
                note = replace(note, edits=())
            self.notes.append(note)
        return self._numbers[same]

    def _claim(self, changes: Sequence[Edit]) -> bool:
        """Returns whether these words were still free: of two changes to them, the first has them."""
        wanted = [span for edit in changes for span in edit.spans]
        for ours in wanted:
            at = bisect_left(taken := self._changed.setdefault(ours.block, []), ours)
            for theirs in taken[max(at - 1, 0) : at + 1]:
                if ours == theirs or (ours.start < theirs.end and theirs.start < ours.end):
                    return False
        for ours in wanted:
            insort(self._changed[ours.block], ours)
        return True


def _already_made(document: Document[object], spans: Spans, changes: Sequence[Edit]) -> bool:
    """Returns whether the edits only add words at the ends of the quote, which stand there already."""
    first, last = spans[0], spans[-1]
    before, after = (
        "".join(edit.text for edit in changes if list(edit.spans) == [(block, at, at)])
        for block, at in ((first.block, first.start), (last.block, last.end))
    )
    opening, closing = document.blocks[first.block], document.blocks[last.block]
    return (
        all(edit.text for edit in changes)
        and len(before + after) == sum(len(edit.text) for edit in changes)
        and without_struck(opening.text, opening.marks).endswith(before, 0, first.start)
        and without_struck(closing.text, closing.marks).startswith(after, last.end)
        and not cuts_word_in(opening, first.start - len(before))
        and not cuts_word_in(closing, last.end + len(after))
    )


def _refusal(document: Document[object], finding: Finding, found: Anchoring) -> Outcome | None:
    """Returns why nothing may be written for a finding that was found, if that is so."""
    if found.too_many:
        return Outcome("refused", f"The quotes occur in more than {limits.PLACES:,} places. Name a block.")
    if finding.replacement is None:
        return None
    if not found.whole:
        place = _described(document, found.places[0])
        return Outcome("refused", f"The quote is only part of a word or number: {place}. Quote all of it.")
    if found.rivals:
        places = "; ".join(
            f"{n}. {_described(document, s)}" for n, s in enumerate(found.rivals[:PLACES_NAMED], 1)
        )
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


def _why_not_found(document: Document[object], finding: Finding, found: Anchoring, near: Span | None) -> str:
    if found.unknown_block:
        return (
            f"The document has no block or place {quoted(finding.block or '')}. Use an id from the text view."
        )
    where = "the document" if finding.block is None else f"block {quoted(finding.block)}"
    if found.occurrences:
        times = "only once" if found.occurrences == 1 else f"only {found.occurrences:,} times"
        return f"The quote occurs {times} in {where}."
    if near is None:
        return f"The quote is not in {where}."
    place = f"{document.blocks[near.block].location} [{block_id(near.block)}]"
    return f"The quote is not in {where}. The nearest words are {quoted(document.words([near]))}, in {place}."


def _lost_note(finding: Finding) -> Note:
    """Returns the comment at the start of the document, for a finding that is on no words."""
    missing = f"Not found in the document: {quoted(writable(finding.quote))}\n" if finding.quote else ""
    replacement = None if finding.replacement is None else writable(finding.replacement)
    return Note((missing + writable(finding.comment)).strip(), (), replacement=replacement)


def _report(
    document: Document[object], finding: Finding, plan: _Plan, outcome: Outcome, copy: Copy
) -> Annotation:
    spans = plan.spans
    if outcome.kind == "not_found" and plan.notes[0] in copy.unwritten:
        outcome = Outcome("refused", f"{outcome.reason} {' '.join(copy.warnings)}")
    return Annotation(
        quote=finding.quote or document.words(spans).replace("\u00ad", ""),
        comment=finding.comment,
        severity=finding.severity,
        rule=finding.rule,
        location=document.blocks[spans[0].block].location if spans else _START,
        block=block_id(spans[0].block) if spans else None,
        placed=outcome.kind not in {"not_found", "ambiguous", "refused"}
        and (bool(spans) or not finding.quote),
        outcome=outcome.kind,
        reason=outcome.reason or None,
        replacement=finding.replacement,
        occurrence=_occurrence(document, spans[0]) if len(spans) == 1 else 1,
        places=max(len(plan.notes), 1),
    )


def _occurrence(document: Document[object], span: Span) -> int:
    """Returns which of its block's whole occurrences of these words the span is."""
    block = document.blocks[span.block]
    words = block.text[span.start : span.end]
    if not words or block.text.find(words) == span.start:
        return 1
    earlier = re.finditer(re.escape(words), block.text[: span.start])
    return 1 + sum(not any(cuts_word_in(block, edge) for edge in found.span()) for found in earlier)


def _warnings(annotations: list[Annotation]) -> list[str]:
    counts, total = Counter(annotation.outcome for annotation in annotations), len(annotations)
    warnings = []
    if lost := counts["not_found"]:
        warnings.append(
            f"{lost} of {total} quotes are not in the document, so their comments are at its start. "
            "Copy quotes exactly from the text view."
        )
    if unwritten := counts["ambiguous"] + counts["refused"]:
        warnings.append(f"{unwritten} of {total} findings were not written. Each says why, in `reason`.")
    return warnings


def _settled_earlier(
    document: Document[object], findings: Sequence[Finding], found: list[Anchoring]
) -> dict[int, Spans]:
    """Returns the findings that an earlier run wrote into this file, but whose quote is no longer as it was.

    A writer can tell a repeated comment only by its words. These were never there, or were replaced, or lie
    in a block whose id the earlier comments have shifted.
    """
    blocks = document.blocks
    places = [
        one.places[0] if one.places and (one.whole or f.replacement is None) else ()
        for f, one in zip(findings, found, strict=True)
    ]
    absent = [n for n, spans in enumerate(places) if not spans or blocks[spans[0].block].story == "comment"]
    if not absent or not (said := "".join(squeezed(b.text) for b in blocks if b.story == "comment")):
        return {}
    settled: dict[int, Spans] = {}
    traces: list[tuple[int, str]] = []
    for index in absent:
        finding = findings[index]
        beside = Note(writable(finding.comment), (), document.words(places[index]), finding.replacement)
        if squeezed(_lost_note(finding).text()) in said:
            settled[index] = ()
        elif squeezed(beside.text(quoting=True)) in said:
            settled[index] = places[index]
        elif finding.comment and squeezed(writable(finding.comment)) in said:
            if finding.replacement == "":
                settled[index] = ()
            if finding.replacement:
                traces.append((index, markdown.MARKUP.sub("", finding.replacement)))
            if not places[index] and (finding.block or markdown.MARKUP.search(finding.quote)):
                traces.append((index, markdown.MARKUP.sub("", finding.quote)))
    traced = anchor(document, [Finding("", words) for _, words in traces])
    return settled | {index: spans for (index, _), spans in zip(traces, traced, strict=True) if spans}
