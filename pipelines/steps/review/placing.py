"""Puts a model's findings on the document's own words, and drops those whose words are not there."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

from apostil.pipelines.document import Block, Comment, Document, Span, block_id, folding, markdown
from apostil.pipelines.document.anchor import Anchoring, Query, Spans, locate
from apostil.pipelines.finding import SEVERITIES, Finding, Severity
from apostil.pipelines.steps import concealed
from apostil.pipelines.steps.review import fuzzy_quotes
from apostil.pipelines.steps.review.answers import ModelFinding, PieceFindings, ReviewAnswers

_SEVERITY_NAMED: dict[str, Severity] = {name: name for name in SEVERITIES}
_MAX_COMMENT = 2_000
_SAME_COMMENT = 90  # out of 100
_BLOCK_ID = re.compile(r"\[?b?(\d{1,9})\]?")
_DISCREET = "The step “{}” has a finding that concerns text which is not shown. See the job's result."


def findings(document: Document[object], answers: ReviewAnswers) -> tuple[list[Finding], list[str]]:
    """Returns the findings whose words are in the document, and the review's warnings."""
    found, dropped = place(document, answers.pieces)
    lost = f"Dropped {dropped:,} of the model's findings, whose quoted words are not in the document."
    return found, [*answers.warnings, lost] if dropped else answers.warnings


def place(document: Document[object], answers: Sequence[PieceFindings]) -> tuple[list[Finding], int]:
    """Returns the findings, each once, and how many more quote words that the model was not sent."""
    findings: list[Finding] = []
    dropped, concealed_words = 0, concealed.ConcealedWords(document)
    for include in dict.fromkeys(answer.include for answer in answers):
        shown = concealed.blanked(document, include)
        found, lost = _placed(shown, [answer for answer in answers if answer.include == include])
        for finding in found if include - {"comments"} else ():
            _keep_concealed(document, finding, concealed_words)
        findings += found
        dropped += lost
    return _merged(findings), dropped


def _placed(document: Document[object], answers: list[PieceFindings]) -> tuple[list[Finding], int]:
    """Returns the findings on a document that has only what the model was shown, and how many are lost."""
    findings: list[Finding] = []
    strays: list[tuple[str, ModelFinding]] = []
    for rule, blocks, claimed, _, comments in answers:
        for claim, found in zip(claimed, _exact(document, blocks, claimed), strict=True):
            named = [said for said in comments if said.id == str(claim.block).strip("[] ")]
            if finding := (
                _on_comment(named, rule, claim)
                or _at(document, found, rule, claim)
                or _on_comment(comments, rule, claim)
                or _at_nearest(document, blocks, rule, claim)
            ):
                findings.append(finding)
            else:
                strays.append((rule, claim))
    # A quote from outside its piece, such as a heading of the outline.
    elsewhere = _exact(document, range(len(document.blocks)), [claim for _, claim in strays])
    late = [_at(document, found, *stray) for found, stray in zip(elsewhere, strays, strict=True)]
    findings += filter(None, late)
    return [finding for finding in findings if not _overlooks_strike(document, finding)], late.count(None)


def _exact(document: Document[object], blocks: range, claimed: list[ModelFinding]) -> list[Anchoring]:
    """Returns where each quote stands as whole words: in the block that it names, or else in `blocks`."""
    part = Document[object](document.format, document.blocks[blocks.start : blocks.stop], None)
    places = [Anchoring() for _ in claimed]
    for by_block in (True, False):
        wanted = [
            (n, Query(claim.quote, block, unique=True))
            for n, claim in enumerate(claimed)
            if not places[n].places and claim.quote.strip()
            for block in ([block_id(b - blocks.start) for b in _named(claim, blocks)] if by_block else [None])
        ]
        for (n, _), found in zip(wanted, locate(part, [query for _, query in wanted]), strict=True):
            if found.places and found.whole:
                spans = [Span(block + blocks.start, start, end) for block, start, end in found.places[0]]
                places[n] = found._replace(places=[spans])
    return places


def _named(claim: ModelFinding, blocks: range) -> list[int]:
    found = _BLOCK_ID.fullmatch(str(claim.block).strip())
    return [int(found[1]) - 1] if found and int(found[1]) - 1 in blocks else []


def _at(document: Document[object], found: Anchoring, rule: str, claim: ModelFinding) -> Finding | None:
    """Returns the finding on a quote that stands in the document as it is."""
    if not found.places:
        return None
    # Of two "their"s, the model may mean either, and changing the wrong one would add a mistake.
    certain = not found.rivals and not _takes_struck_for_live(document, found.places[0], claim)
    return _finding(rule, claim, found.places[0], claim.replacement if certain else None, claim.quote)


def _on_comment(comments: Sequence[Comment], rule: str, claim: ModelFinding) -> Finding | None:
    """Returns a finding on the words of one of these comments. It has no spans: `placement` finds them."""
    if not (comments and claim.quote.strip()):
        return None
    said = Document[object]("", tuple(Block(comment.text, "") for comment in comments), None)
    (found,) = locate(said, [Query(claim.quote)])
    if not (found.places and found.whole):
        return None
    finding = _finding(rule, claim, [], None, claim.quote)
    finding.quote = claim.quote
    return finding


def _at_nearest(document: Document[object], blocks: range, rule: str, claim: ModelFinding) -> Finding | None:
    """Returns the finding on the words that a slightly wrong quote meant, if there are any."""
    span = fuzzy_quotes.nearest(claim.quote, document.blocks, [*_named(claim, blocks), *blocks])
    if span is None:
        return None
    words, replacement = document.words([span]), None
    if claim.replacement and not document.marks([span]):
        (found,) = _exact(document, blocks, [ModelFinding(words, "", claim.block)])
        if found.places and not found.rivals:
            replacement = fuzzy_quotes.carried_over(claim.quote, claim.replacement, words)
    return _finding(rule, claim, [span], replacement, "")


def _struck(document: Document[object], spans: Spans) -> list[str]:
    words = document.words(spans)
    return [words[mark.start : mark.end] for mark in document.marks(spans) if mark.kind == "struck"]


def _takes_struck_for_live(document: Document[object], spans: Spans, claim: ModelFinding) -> bool:
    """Returns whether a replacement drops struck words that its quote has untagged, as in "the the"."""
    if "~~" in claim.quote or not (struck := _struck(document, spans)):
        return False
    quote, new, *keys = folding.keys([claim.quote, markdown.plain(claim.replacement or ""), *struck])
    (words,) = folding.keys([document.words(spans)])
    return len(quote) >= len(words) and any(new.count(key) < quote.count(key) for key in keys)


def _overlooks_strike(document: Document[object], finding: Finding) -> bool:
    """Returns whether a finding is on struck words alone, without showing that the model saw them as such."""
    struck = "".join(_struck(document, finding.spans))
    words = document.words(finding.spans)
    return bool(words) and folding.squeezed(struck) == folding.squeezed(words) and "~~" not in finding.quote


def _keep_concealed(document: Document[object], finding: Finding, words: concealed.ConcealedWords) -> None:
    """Keeps out of the copy what a model that saw hidden text or speaker notes may have repeated of them."""
    if concealed.on_concealed(document, finding.spans) or words.repeated_in(finding.comment):
        finding.discreet = _DISCREET.format(finding.rule)
    if not concealed.on_concealed(document, finding.spans) and words.repeated_in(finding.replacement or ""):
        finding.comment += f"\nSuggested: “{finding.replacement}”"
        finding.discreet, finding.replacement = _DISCREET.format(finding.rule), None


def _finding(rule: str, claim: ModelFinding, spans: Spans, replacement: str | None, quote: str) -> Finding:
    """Returns a finding. Wording that the model proposed, and that is no `replacement`, is suggested."""
    comment = claim.comment.strip()[:_MAX_COMMENT] or "Check these words."
    proposed = (claim.replacement or "").strip()
    # Models fill the field with nothing, or with the quote, to say that they propose no change.
    if not proposed or claim.replacement == quote:
        replacement = None
    elif replacement is None:
        comment += f"\nSuggested: “{proposed[:_MAX_COMMENT]}”"
    severity = _SEVERITY_NAMED.get((claim.severity or "").lower(), "warning")
    return Finding(comment, quote if replacement or "~~" in quote else "", spans, rule, severity, replacement)


def _merged(findings: list[Finding]) -> list[Finding]:
    """Returns the findings without duplicates, each with the gravest severity that it was given."""
    by_block: dict[int, list[Finding]] = defaultdict(list)
    for finding in findings:
        neighbours = by_block[finding.spans[0].block if finding.spans else -1]
        earlier = next((other for other in neighbours if _same(other, finding)), None)
        if earlier is None:
            neighbours.append(finding)
            continue
        earlier.severity = min(earlier.severity, finding.severity, key=SEVERITIES.index)
        if earlier.replacement is None and finding.replacement is not None:
            earlier.quote, earlier.spans, earlier.replacement = (
                finding.quote,
                finding.spans,
                finding.replacement,
            )
    return [finding for neighbours in by_block.values() for finding in neighbours]


def _same(one: Finding, other: Finding) -> bool:
    if not one.spans:
        return (one.quote, one.comment) == (other.quote, other.comment)
    ours, theirs = one.spans[0], other.spans[0]
    if ours.start >= theirs.end or theirs.start >= ours.end:
        return False
    if ours == theirs and one.replacement is not None and other.replacement is not None:
        return one.replacement == other.replacement
    return fuzz.token_sort_ratio(one.comment, other.comment, processor=default_process) >= _SAME_COMMENT
