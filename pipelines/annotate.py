"""Puts findings into a copy of their document."""

import re
from bisect import bisect_left, insort
from collections.abc import Sequence
from dataclasses import dataclass

from apostil.pipelines import formats, markdown
from apostil.pipelines.anchor import Spans, anchor
from apostil.pipelines.document import Document, Span, block_id
from apostil.pipelines.edits import Edit, edits
from apostil.pipelines.finding import Annotation, Finding
from apostil.pipelines.folding import squeezed
from apostil.pipelines.note import Note, quoted

Changed = dict[int, list[Span]]  # by block, in order
_LINE_END = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_START = "start of the document"


@dataclass
class Annotated:
    data: bytes
    annotations: list[Annotation]  # in the order of the findings
    warnings: list[str]


def annotate(document: Document[object], findings: Sequence[Finding], author: str) -> Annotated:
    """Uses up the document: its writer changes what its reader parsed."""
    places = anchor(document, findings)
    settled = _settled_earlier(document, findings, places)
    changed: Changed = {}
    notes: dict[tuple[object, ...], tuple[int, Note]] = {}
    annotations, numbers = [], []
    for index, (finding, spans) in enumerate(zip(findings, places, strict=True)):
        spans = sorted(settled.get(index, spans))
        annotations.append(_report(document, finding, spans))
        same = (finding.comment, finding.replacement, tuple(spans) or finding.quote)
        if index not in settled and same not in notes:
            notes[same] = len(notes), _note(document, finding, spans, changed)
        numbers.append(None if index in settled else notes[same][0])
    copy = formats.write(document, [note for _, note in notes.values()], writable(author))
    warnings = [*document.warnings, *copy.warnings]
    if lost := sum(
        not entry.placed for entry, n in zip(annotations, numbers, strict=True) if n not in copy.unwritten
    ):
        warnings.append(
            f"{lost} of {len(findings)} quotes are not in the document, so their comments are at its start. "
            "Copy quotes exactly from the text view."
        )
    for entry, number in zip(annotations, numbers, strict=True):
        entry.placed &= number not in copy.unwritten
    return Annotated(copy.data, annotations, warnings)


def writable(text: str) -> str:
    """Without the characters that XML forbids."""
    return _UNWRITABLE.sub("", _LINE_END.sub("\n", text))


def _report(document: Document[object], finding: Finding, spans: Spans) -> Annotation:
    return Annotation(
        quote=finding.quote or document.words(spans).replace("\u00ad", ""),
        comment=finding.comment,
        severity=finding.severity,
        rule=finding.rule,
        location=document.blocks[spans[0].block].location if spans else _START,
        block=block_id(spans[0].block) if spans else None,
        placed=bool(spans) or not finding.quote,
        replacement=finding.replacement,
        occurrence=_occurrence(document, spans[0]) if len(spans) == 1 else 1,
    )


def _occurrence(document: Document[object], span: Span) -> int:
    text = document.blocks[span.block].text
    return text.count(text[span.start : span.end], 0, span.end) if span.start < span.end else 1


def _note(document: Document[object], finding: Finding, spans: Spans, changed: Changed) -> Note:
    comment = writable(finding.comment)
    replacement = None if finding.replacement is None else writable(finding.replacement)
    if not spans:
        missing = f"Not found in the document: {quoted(writable(finding.quote))}\n" if finding.quote else ""
        return Note(missing + comment, (), replacement=replacement)
    words = document.words(spans)
    changes = [] if replacement is None else edits(document, spans, finding.quote or words, replacement)
    if not changes:
        replacement = None
    return Note(comment, spans, writable(words), replacement, changes if _claim(changes, changed) else ())


def _claim(changes: list[Edit], changed: Changed) -> bool:
    """Two changes to the same words cannot both be tracked, so the first has them."""
    wanted = [span for edit in changes for span in edit.spans]
    for ours in wanted:
        at = bisect_left(taken := changed.setdefault(ours.block, []), ours)
        for theirs in taken[max(at - 1, 0) : at + 1]:
            if ours == theirs or (ours.start < theirs.end and theirs.start < ours.end):
                return False
    for ours in wanted:
        insort(changed[ours.block], ours)
    return True


def _settled_earlier(
    document: Document[object], findings: Sequence[Finding], places: list[Spans]
) -> dict[int, Spans]:
    """Findings that an earlier run wrote into this file, but whose quote cannot be found as it was then.

    A writer can tell a repeated comment only by its words. These were never there, or were replaced, or lie
    in a block whose id the earlier comments have shifted.
    """
    blocks = document.blocks
    absent = [n for n, spans in enumerate(places) if not spans or blocks[spans[0].block].story == "comment"]
    if not absent or not (said := "".join(squeezed(b.text) for b in blocks if b.story == "comment")):
        return {}
    settled: dict[int, Spans] = {}
    traces: list[tuple[int, str]] = []
    for index in absent:
        finding = findings[index]
        if squeezed(_note(document, finding, (), {}).text()) in said:
            settled[index] = ()
        elif squeezed(_note(document, finding, places[index], {}).text(quoting=True)) in said:
            settled[index] = places[index]
        elif squeezed(writable(finding.comment)) in said:
            if finding.replacement == "":
                settled[index] = ()
            if finding.replacement:
                traces.append((index, markdown.MARKUP.sub("", finding.replacement)))
            if not places[index] and (finding.block or markdown.MARKUP.search(finding.quote)):
                traces.append((index, markdown.MARKUP.sub("", finding.quote)))
    found = anchor(document, [Finding("", words) for _, words in traces])
    return settled | {index: spans for (index, _), spans in zip(traces, found, strict=True) if spans}
