"""Lays out a stretch of a stored document for the review page: paragraphs, tables and findings' words."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar, NamedTuple

from apostil.pipelines.document import Block, Cell, Comment, Mark, MarkKind, Part, Span, markdown
from apostil.pipelines.document.cell_names import column_letters
from apostil.pipelines.views.stored import StoredDocument

# Line ends that only the paper's width caused. Each gives way to one character, so that spans still hold.
_WRAPPED = re.compile("(?<=\u00ad)\n|(?<=.{50})(\n)")


class Run(NamedTuple):
    """A stretch of a paragraph with the same findings and marks throughout."""

    text: str
    findings: tuple[int, ...] = ()  # those that are on these words
    ending: tuple[int, ...] = ()  # those whose words end here
    marks: frozenset[MarkKind] = frozenset()


@dataclass
class Paragraph:
    """A block, or a comment that the file already had."""

    kind: ClassVar[str] = "paragraph"
    runs: list[Run]
    tags: list[str]  # what it is, unless it is plain body text
    label: str = ""
    heading: int = 0
    depth: int = 0
    findings: list[int] = field(default_factory=list)  # those that start in it


@dataclass
class Title:
    """The name of a page, slide or sheet."""

    kind: ClassVar[str] = "title"
    text: str


@dataclass
class GridCell:
    content: list["Item"] = field(default_factory=list)
    rows: int = 1
    columns: int = 1
    label: str = ""  # a sheet's row number or column letter


class Row(NamedTuple):
    cells: list[GridCell]
    findings: list[int]  # to be shown under it


@dataclass
class Grid:
    """A table, or as much of it as the page has."""

    kind: ClassVar[str] = "table"
    sheet: bool
    cells: dict[tuple[int, int], GridCell] = field(default_factory=dict)  # by row and column

    @property
    def findings(self) -> list[int]:
        return [number for cell in self.cells.values() for number in _findings(cell.content)]

    @property
    def width(self) -> int:
        return len({column for _, column in self.cells}) + self.sheet

    def rows(self) -> Iterator[Row]:
        """Yields the rows as HTML has them: with empty cells, and without those that another spans."""
        rows, columns = (sorted({place[axis] for place in self.cells}) for axis in (0, 1))
        if self.sheet:
            yield Row([GridCell(), *(GridCell(label=column_letters(column)) for column in columns)], [])
        covered: set[tuple[int, int]] = set()
        findings: list[int] = []
        for row in rows:
            cells = [GridCell(label=str(row))] if self.sheet else []
            for column in columns:
                if (row, column) in covered:
                    covered.remove((row, column))
                    continue
                cell = self.cells.get((row, column), GridCell())
                down, across = _between(rows, row, cell.rows), _between(columns, column, cell.columns)
                others = {(r, c) for r in down for c in across} - {(row, column)}
                if any(place in self.cells or place in covered for place in others):
                    cells.append(GridCell(cell.content))
                else:
                    cells.append(GridCell(cell.content, len(down), len(across)))
                    covered |= others
                findings += _findings(cell.content)
            # A row of findings must not come between the rows of one cell.
            yield Row(cells, [] if covered else findings)
            findings = findings if covered else []


Item = Paragraph | Title | Grid


def layout(document: StoredDocument, indexes: range, findings: Mapping[int, Sequence[Span]]) -> list[Item]:
    """Returns these blocks with their titles and comments. `findings` has the spans of each, by number."""
    blocks = document.blocks[indexes.start : indexes.stop]
    titles: dict[int, list[Title]] = defaultdict(list)
    for part in document.parts:
        titles[part.start].append(_title(part))
    comments: dict[int, list[Paragraph]] = defaultdict(list)
    for comment in document.comments:
        if comment.block in indexes or comment.block < 0:
            comments[comment.block].append(_comment(comment))
    marked: dict[int, list[tuple[int, Span, Sequence[Span]]]] = defaultdict(list)
    for number, spans in findings.items():
        for span in spans:
            marked[span.block].append((number, span, spans))
    page = _Page(document, blocks)
    page.add(None, *(comments[-1] if not indexes.start else ()))
    for index, block in zip(indexes, blocks, strict=True):
        page.add(None, *titles.get(index, ()))
        paragraph = _paragraph(block, marked.get(index, []), reflow=document.format == "pdf")
        cell = None if block.cell and block.cell.table in page.sparse else block.cell
        if block.cell and not cell:
            paragraph.tags.append(block.location)
        if block.text or cell or paragraph.findings or block.story == "empty placeholder":
            page.add(cell, paragraph)
        page.add(cell, *comments.get(index, ()))
    page.add(None, *(titles[indexes.stop] if indexes.stop == len(document.blocks) else ()))
    return page.content


class _Page:
    """Puts each item into its cell, and each table into the cell that holds it."""

    def __init__(self, document: StoredDocument, blocks: Sequence[Block]) -> None:
        self.content: list[Item] = []
        self._tables, self._sheets = document.tables, sum(part.kind == "sheet" for part in document.parts)
        self._open: dict[int, Grid] = {}
        cells: dict[int, list[Cell]] = defaultdict(list)
        for block in blocks:
            if block.cell:
                cells[block.cell.table].append(block.cell)
        self.sparse = {table for table, own in cells.items() if markdown.is_sparse(own)}

    def add(self, cell: Cell | None, *items: Item) -> None:
        if not items:
            return
        if cell is None:
            self._open.clear()
            self.content += items
            return
        if (grid := self._open.get(cell.table)) is None:
            grid = Grid(sheet=cell.table < self._sheets)
            self.add(self._tables[cell.table].parent if cell.table < len(self._tables) else None, grid)
            self._open[cell.table] = grid
        grid.cells.setdefault((cell.row, cell.column), GridCell([], cell.rows, cell.columns)).content += items


def _between(numbers: list[int], first: int, count: int) -> list[int]:
    return numbers[bisect_left(numbers, first) : bisect_left(numbers, first + count)]


def _findings(content: list[Item]) -> list[int]:
    return [number for item in content if not isinstance(item, Title) for number in item.findings]


def _title(part: Part) -> Title:
    return Title(f"{part.kind.title()} {part.name}{' (hidden)' if part.hidden else ''}")


def _comment(comment: Comment) -> Paragraph:
    return Paragraph([Run(comment.text)], [*["hidden"] * comment.hidden, markdown.comment_title(comment)])


def _paragraph(block: Block, marked: list[tuple[int, Span, Sequence[Span]]], *, reflow: bool) -> Paragraph:
    """Returns a block as a paragraph. `marked` has each finding's number, span here, and spans in all."""
    text = _WRAPPED.sub(lambda end: " " if end[1] else "\u00ad", block.text) if reflow else block.text
    return Paragraph(
        _runs(text, block.marks, [(number, span, span == spans[-1]) for number, span, spans in marked]),
        [*["hidden"] * block.hidden, *([] if block.story == "body" else [block.story])],
        block.label,
        block.heading,
        max(block.depth - 1, 0),
        [number for number, span, spans in marked if span == spans[0]],
    )


def _runs(text: str, marks: Sequence[Mark], findings: list[tuple[int, Span, bool]]) -> list[Run]:
    """Cuts the text where a finding or a mark starts or ends. With each span is whether it is the last."""
    changes: dict[int, set[int | MarkKind]] = defaultdict(set, {0: set(), len(text): set()})
    ending: dict[int, list[int]] = defaultdict(list)
    for number, span, last in findings:
        changes[span.start] ^= {number}
        changes[span.end] ^= {number}
        ending[span.end] += [number] * last
    for mark in marks:
        changes[mark.start] ^= {mark.kind}
        changes[mark.end] ^= {mark.kind}
    runs = [Run("", ending=tuple(ending[0]))] if ending[0] else []
    current: set[int | MarkKind] = set()
    for start, end in pairwise(sorted(changes)):
        current ^= changes[start]
        numbers = tuple(sorted(one for one in current if isinstance(one, int)))
        kinds = frozenset(one for one in current if not isinstance(one, int))
        runs.append(Run(text[start:end], numbers, tuple(ending[end]), kinds))
    return runs
