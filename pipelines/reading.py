"""A job's text view, taken apart again so that a person can read it page by page, with its findings.

This is the reverse of `markdown.render`. It needs no parser, and takes apart only the page that is asked for.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar, NamedTuple, get_args

from apostil.pipelines.document import Block, Document, Span, Story
from apostil.pipelines.document.anchor import anchor
from apostil.pipelines.finding import Annotation, Finding

PAGE_BYTES = 48_000
_TITLE = r"<!-- page (\d+) -->|# ((?:Slide|Sheet) [^\n]*)"
# Before a paragraph, a table or a row, but never between a table's head and its first row.
_BREAK = re.compile(rb"\n(?:\n[^\n]{0,200}?|(?:\n|(?<!\n\n)(?<!-\|\n))\| [^\n]*?)\[b\d+\] ")
_TITLE_BEFORE = re.compile(rf"\n\n(?:{_TITLE})\Z".encode())
_ID = re.compile(rb"\[b(\d{1,9})\] ")
_LEAD = re.compile(r"\n*(?:(#+) |( *)|([^\n]{1,200}?): )\[b(\d{1,9})\] ")
_IN_CELL = re.compile(r"(?:^ |<br>)\[b(\d{1,9})\] ")
_STORIES = "|".join(story for story in get_args(Story) if story not in {"body", "comment"})
_TAGS = re.compile(rf"\((hidden|{_STORIES}|comment(?: by .{{0,200}}?)?, (?:[^()\n]|\(\w*\)){{0,200}})\) ")
_WRAPPED = re.compile("(?<=\u00ad)\n|(?<=.{50})(\n)")


class Run(NamedTuple):
    text: str
    findings: tuple[int, ...]  # those that are on these words
    ending: tuple[int, ...]  # those whose words end here


@dataclass
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    number: int
    text: str
    heading: int = 0
    depth: int = 0
    tags: list[str] = field(default_factory=list)  # what it is, unless it is plain body text
    runs: list[Run] = field(default_factory=list)
    findings: list[int] = field(default_factory=list)  # those that start in it


class Cell(NamedTuple):
    paragraphs: list[Paragraph]
    label: str  # a sheet's row number or column letter


@dataclass
class Table:
    kind: ClassVar[str] = "table"
    rows: list[list[Cell]]


@dataclass
class Title:
    """Of a page, slide or sheet."""

    kind: ClassVar[str] = "title"
    text: str


class Page(NamedTuple):
    content: list[Paragraph | Table | Title]
    loose: list[int]  # findings that are on no block


class Reading:
    """Findings are known by their numbers, which are the keys of `annotations`."""

    def __init__(self, text: bytes, annotations: Mapping[int, Annotation]) -> None:
        self._text, self._annotations = text, annotations
        self._starts = list(_page_starts(text))
        self._first_blocks = [int(m[1]) if (m := _ID.search(text, start)) else 1 for start in self._starts]
        self.findings: list[list[int]] = [[] for _ in self._starts]  # of each page
        for number, annotation in annotations.items():
            self.findings[max(bisect_right(self._first_blocks, _block_of(annotation)) - 1, 0)].append(number)

    def page(self, index: int, *, reflow: bool = False) -> Page:
        """`reflow` joins long lines, for a format in which they end only because the paper does."""
        start, end = [*self._starts, len(self._text)][index : index + 2]
        text = (self._column_letters(start) + self._text[start:end]).decode(errors="replace")
        content = _content(text, self._first_blocks[index])
        paragraphs = list(_paragraphs(content))
        for paragraph in paragraphs if reflow else ():
            paragraph.text = _WRAPPED.sub(lambda end: " " if end[1] else "", paragraph.text)
        loose = _mark(paragraphs, {number: self._annotations[number] for number in self.findings[index]})
        return Page(content, loose)

    def _column_letters(self, start: int) -> bytes:
        """For a page that starts in the middle of a sheet."""
        if not self._text.startswith(b"\n| ", start):
            return b""
        gap = self._text.rfind(b"\n\n", 0, start)
        table = gap + 2 if gap >= 0 else 0
        head = self._text[table : self._text.find(b"\n", table)]
        return b"" if _ID.search(head) else head


def _page_starts(text: bytes) -> Iterator[int]:
    start = 0
    yield start
    while found := _BREAK.search(text, start + PAGE_BYTES):
        title = _TITLE_BEFORE.search(text, max(found.start() - 300, start), found.start())
        start = found.start()
        yield (title or found).start()


def _content(text: str, expected: int) -> list[Paragraph | Table | Title]:
    """Blocks are numbered without gaps, which tells their markers from the same characters in their text."""
    content: list[Paragraph | Table | Title] = []
    for chunk in text.strip("\n").split("\n\n"):
        if chunk.lstrip("\n").startswith("| ") and f"[b{expected}] " in chunk:
            table, expected = _table(chunk, expected)
            content.append(table)
        elif (lead := _LEAD.match(chunk)) and int(lead[4]) == expected:
            paragraph = _paragraph(expected, chunk[lead.end() :])
            paragraph.heading, paragraph.depth = len(lead[1] or ""), len(lead[2] or "") // 2
            paragraph.tags += [lead[3]] if lead[3] else []
            content.append(paragraph)
            expected += 1
        elif title := re.fullmatch(_TITLE, chunk.lstrip("\n")):
            content.append(Title(title[2] or f"Page {title[1]}"))
        elif content and isinstance(content[-1], Paragraph):
            content[-1].text += f"\n\n{chunk}"
    return content


def _table(chunk: str, expected: int) -> tuple[Table, int]:
    rows = []
    for line in chunk.split("\n"):
        if not line.startswith("| "):
            continue
        row = []
        for written in line.split("|")[1:-1]:
            markers = []
            for marker in _IN_CELL.finditer(written):
                if int(marker[1]) == expected:
                    markers.append(marker)
                    expected += 1
            ends = [*(marker.start() for marker in markers), len(written) - 1][1:]
            found = [
                _paragraph(int(m[1]), written[m.end() : end]) for m, end in zip(markers, ends, strict=True)
            ]
            row.append(Cell(found, "" if found else written.strip()))
        rows.append(row)
    return Table(rows), expected


def _paragraph(number: int, text: str) -> Paragraph:
    tags, start = [], 0
    while tag := _TAGS.match(text, start):
        tags.append(tag[1])
        start = tag.end()
    return Paragraph(number, text[start:], tags=tags)


def _paragraphs(content: list[Paragraph | Table | Title]) -> Iterator[Paragraph]:
    for item in content:
        if isinstance(item, Paragraph):
            yield item
        elif isinstance(item, Table):
            yield from (paragraph for row in item.rows for cell in row for paragraph in cell.paragraphs)


def _block_of(annotation: Annotation) -> int:
    return int(annotation.block[1:]) if annotation.block else 0


def _mark(paragraphs: list[Paragraph], annotations: Mapping[int, Annotation]) -> list[int]:
    """Gives each paragraph its runs and findings. Returns the findings that belong to none."""
    indexes = {paragraph.number: index for index, paragraph in enumerate(paragraphs)}
    placed: dict[int, Finding] = {}
    for number, annotation in annotations.items():
        if (index := indexes.get(_block_of(annotation))) is not None:
            placed[number] = Finding(
                "", annotation.quote, occurrence=annotation.occurrence, block=f"b{index + 1}"
            )
            paragraphs[index].findings.append(number)
    document = Document[object]("", [Block(paragraph.text, "") for paragraph in paragraphs], None)
    stretches: dict[int, list[tuple[int, Span, bool]]] = defaultdict(list)
    for number, spans in zip(placed, anchor(document, list(placed.values())), strict=True):
        for span in spans:
            stretches[span.block].append((number, span, span is spans[-1]))
    for index, paragraph in enumerate(paragraphs):
        paragraph.runs = _runs(paragraph.text, stretches[index])
    return [number for number in annotations if number not in placed]


def _runs(text: str, stretches: list[tuple[int, Span, bool]]) -> list[Run]:
    opening, closing = defaultdict(list), defaultdict(list)
    for number, span, last in stretches:
        opening[span.start].append(number)
        closing[span.end].append((number, last))
    runs, open_now = [], set[int]()
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        open_now.update(opening[start])
        ending = tuple(number for number, last in closing[end] if last)
        runs.append(Run(text[start:end], tuple(sorted(open_now)), ending))
        open_now.difference_update(number for number, _ in closing[end])
    return runs
