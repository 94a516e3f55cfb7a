"""Turns a model's remarks into findings on the document's own words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import get_args

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

from apostil.pipelines.anchor import Spans, anchor
from apostil.pipelines.document import Document, Span, block_id
from apostil.pipelines.finding import Finding, Severity
from apostil.pipelines.steps.review import mending
from apostil.pipelines.steps.review.remarks import Remark, Remarks

_SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first
_SEVERITY_NAMED: dict[str, Severity] = {name: name for name in _SEVERITIES}
_OCCURRENCES = 8  # looked at, for one that is of whole words
_LONGEST_COMMENT = 2_000
_SAME_COMMENT = 90  # out of 100
_BLOCK_ID = re.compile(r"\[?b?(\d{1,9})\]?")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\u0e00-\uffff])[^\W\u0e00-\uffff]|(?<=\d)[.,]\d|(?<=\d[.,])\d")


def place(document: Document[object], answers: Sequence[Remarks]) -> tuple[list[Finding], int]:
    """The findings, each once, and how many remarks quote words that are not in the document."""
    findings: list[Finding] = []
    strays: list[tuple[str, Remark]] = []
    for rule, blocks, remarks in answers:
        for remark, places in zip(remarks, _exact(document, blocks, remarks), strict=True):
            if finding := _at(places, rule, remark) or _mended(document, blocks, rule, remark):
                findings.append(finding)
            else:
                strays.append((rule, remark))
    # A quote from outside its piece, such as a heading of the outline.
    elsewhere = _exact(document, range(len(document.blocks)), [remark for _, remark in strays])
    late = [_at(places, *stray) for places, stray in zip(elsewhere, strays, strict=True)]
    return _merged([*findings, *filter(None, late)]), late.count(None)


def _exact(document: Document[object], blocks: range, remarks: list[Remark]) -> list[list[Spans]]:
    """For each remark, where its quote stands as whole words: in the block it names, or else in `blocks`."""
    part = Document[object](document.format, document.blocks[blocks.start : blocks.stop], None)
    places: list[list[Spans]] = [[] for _ in remarks]
    for by_block in (True, False):
        wanted = [
            (n, Finding("", remark.quote, occurrence=occurrence, block=block))
            for n, remark in enumerate(remarks)
            if not places[n]
            for block in (
                [block_id(b - blocks.start) for b in _named(remark, blocks)] if by_block else [None]
            )
            for occurrence in range(1, _OCCURRENCES + 1)
        ]
        for (n, _), found in zip(wanted, anchor(part, [finding for _, finding in wanted]), strict=True):
            spans = [Span(block + blocks.start, start, end) for block, start, end in found]
            if spans and spans not in places[n] and _whole_words(document, spans):
                places[n].append(spans)
    return places


def _named(remark: Remark, blocks: range) -> list[int]:
    found = _BLOCK_ID.fullmatch(str(remark.block).strip())
    return [int(found[1]) - 1] if found and int(found[1]) - 1 in blocks else []


def _whole_words(document: Document[object], spans: Spans) -> bool:
    edges = ((spans[0].block, spans[0].start), (spans[-1].block, spans[-1].end))
    return not any(_INSIDE_A_WORD.match(document.blocks[block].text, at) for block, at in edges)


def _at(places: list[Spans], rule: str, remark: Remark) -> Finding | None:
    if not places:
        return None
    # Of two "their"s, the model may mean either, and changing the wrong one would add a mistake.
    certain = len(places) == 1 or len(remark.quote.split()) > 2
    return _finding(rule, remark, places[0], remark.replacement if certain else None, remark.quote)


def _mended(document: Document[object], blocks: range, rule: str, remark: Remark) -> Finding | None:
    span = mending.nearest(remark.quote, document.blocks, [*_named(remark, blocks), *blocks])
    if span is None:
        return None
    words = document.words([span])
    replacement = remark.replacement and mending.carried_over(remark.quote, remark.replacement, words)
    return _finding(rule, remark, [span], replacement, "")


def _finding(rule: str, remark: Remark, spans: Spans, replacement: str | None, quote: str) -> Finding:
    comment = remark.comment.strip()[:_LONGEST_COMMENT] or "Check these words."
    proposed = (remark.replacement or "").strip()
    # Models fill the field with nothing, or with the quote, to say that they propose no change.
    if not proposed or remark.replacement == quote:
        replacement = None
    elif replacement is None:
        comment += f"\nSuggested: “{proposed[:_LONGEST_COMMENT]}”"
    severity = _SEVERITY_NAMED.get((remark.severity or "").lower(), "warning")
    return Finding(comment, quote if replacement else "", spans, rule, severity, replacement)


def _merged(findings: list[Finding]) -> list[Finding]:
    by_block: dict[int, list[Finding]] = defaultdict(list)
    for finding in findings:
        neighbours = by_block[finding.spans[0].block]
        earlier = next((other for other in neighbours if _same(other, finding)), None)
        if earlier is None:
            neighbours.append(finding)
            continue
        earlier.severity = min(earlier.severity, finding.severity, key=_SEVERITIES.index)
        if earlier.replacement is None and finding.replacement is not None:
            earlier.quote, earlier.spans, earlier.replacement = (
                finding.quote,
                finding.spans,
                finding.replacement,
            )
    return [finding for neighbours in by_block.values() for finding in neighbours]


def _same(one: Finding, other: Finding) -> bool:
    ours, theirs = one.spans[0], other.spans[0]
    if ours.start >= theirs.end or theirs.start >= ours.end:
        return False
    if ours == theirs and one.replacement is not None and other.replacement is not None:
        return one.replacement == other.replacement
    return fuzz.token_sort_ratio(one.comment, other.comment, processor=default_process) >= _SAME_COMMENT
