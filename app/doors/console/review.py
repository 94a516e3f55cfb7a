"""A reviewed document with its findings, made ready for one page of the console. These functions block."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from apostil.app.doors.console.review_layout import Item, layout
from apostil.pipelines.finding import Annotation
from apostil.pipelines.runners import DocumentReport
from apostil.pipelines.views.stored import StoredDocument

_PAGE_BYTES = 56_000  # of stored blocks
_PICTURES_ON_A_PAGE = 10
_FULL_PAGE = 2_500  # characters; a PDF's page with fewer is taken to end in blank paper


class Review(NamedTuple):
    """One page of a document, with its findings."""

    findings: dict[int, Annotation]  # by number, those that pass the filters
    severities: Counter[str]  # each count is under the other filter
    rules: Counter[str]
    numbers_by_rule: dict[str, list[int]]  # of all findings, whatever the filters
    content: list[Item] | None  # none where the job has no blocks, or is shown in pictures
    pictures: dict[int, list[int]]  # the findings on each of a PDF's own pages, by its number
    low: set[int]  # those of them that seem to be in the lower half of their page
    loose: list[int]  # the findings on this page that are on no words
    number: int
    findings_by_page: list[list[int]]

    def beyond(self, step: int) -> tuple[int, int] | None:
        """Returns the page and number of the next (1) or previous (-1) finding on another page."""
        count = len(self.findings_by_page)
        for distance in range(1, count):
            index = (self.number - 1 + step * distance) % count
            if numbers := self.findings_by_page[index]:
                return index + 1, numbers[0 if step > 0 else -1]
        return None


def review(
    report: DocumentReport,
    document: StoredDocument | None,
    severity: str,
    rule: str,
    number: int,
    *,
    pictured: bool = False,
) -> Review:
    """Returns one page of the document: without a number, the first that has a finding.

    With `pictured` it has some of a PDF's own pages in place of its text.
    """
    everything = report.annotations
    findings = {
        n: found
        for n, found in enumerate(everything, 1)
        if severity in {"", found.severity} and rule in {"", found.rule}
    }
    picture_starts = [part.start for part in document.parts] if document and pictured else []
    starts = picture_starts[::_PICTURES_ON_A_PAGE] or (
        document.blocks.page_starts(_PAGE_BYTES) if document else [0]
    )
    by_page = _grouped(findings, starts)
    number = min(number or next((n for n, numbers in enumerate(by_page, 1) if numbers), 1), len(starts))
    placed = {n: findings[n] for n in by_page[number - 1] if findings[n].spans}
    content, pictures, low = None, {}, set()
    if document and picture_starts:
        first = (number - 1) * _PICTURES_ON_A_PAGE
        pictures = dict(
            enumerate(_grouped(placed, picture_starts[first : first + _PICTURES_ON_A_PAGE]), first + 1)
        )
        edges = [*picture_starts, len(document.blocks)]
        for page, numbers in pictures.items():
            low |= _in_lower_half(
                document, range(edges[page - 1], edges[page]), {n: placed[n] for n in numbers}
            )
    elif document:
        shown = range(*[*starts, len(document.blocks)][number - 1 : number + 1])
        content = layout(document, shown, {n: found.spans for n, found in placed.items()})
    by_rule: dict[str, list[int]] = {}
    for n, found in enumerate(everything, 1):
        by_rule.setdefault(found.rule, []).append(n)
    return Review(
        findings,
        Counter(found.severity for found in everything if rule in {"", found.rule}),
        Counter(found.rule for found in everything if severity in {"", found.severity}),
        by_rule,
        content,
        pictures,
        low,
        [n for n in by_page[number - 1] if n not in placed],
        number,
        by_page,
    )


def _in_lower_half(document: StoredDocument, page: range, findings: Mapping[int, Annotation]) -> set[int]:
    """Judges by the amount of text above each finding, since a job does not store where its words stand."""
    above = [0, *accumulate(len(block.text) for block in document.blocks[page.start : page.stop])]
    middle = max(above[-1], _FULL_PAGE) / 2
    spans = {n: found.spans[0] for n, found in findings.items()}
    return {n for n, span in spans.items() if above[span.block - page.start] + span.start > middle}


def _grouped(findings: Mapping[int, Annotation], starts: list[int]) -> list[list[int]]:
    """Returns the findings from each of these blocks to the next. One on no words is with the first."""
    groups: list[list[int]] = [[] for _ in starts]
    for n, found in findings.items():
        groups[max(bisect_right(starts, found.spans[0].block) - 1, 0) if found.spans else 0].append(n)
    return groups
