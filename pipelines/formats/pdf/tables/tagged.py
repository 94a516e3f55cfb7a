"""Reads a table by the file's tags."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from apostil.pipelines.formats.pdf.lines import Layer, Line, glyph_indexes, words_of
from apostil.pipelines.formats.pdf.pdfium.table_tags import TableTags, TaggedTable
from apostil.pipelines.formats.pdf.tables.draft import Draft, DraftCell
from apostil.pipelines.formats.pdf.tables.fragments import Fragment, fragment, whole

_MAX_COLUMNS = 1_000
_SLACK = 2  # points


def fragments_by_content(layer: Layer, line: Line, tags: TableTags) -> Iterator[tuple[int, Fragment]]:
    """Yields the line cut where its marked-content id changes, each piece with that id."""
    first, last = tags.content_ids([line.glyphs[0].start, line.glyphs[-1].stop - 1])
    if (first == last >= 0 and len(line.glyphs) == 1) or line.askew:
        yield first, whole(line)
        return
    words, indexes = words_of(layer, line), glyph_indexes(layer, line.text, line.glyphs)
    numbers = tags.content_ids([indexes[word[0]] for word in words])
    for number, group in groupby(zip(numbers, words, strict=True), itemgetter(0)):
        yield number, fragment(line, [word for _, word in group])


def draft(table: TaggedTable, by_content: dict[int, list[Fragment]]) -> Draft | None:
    """Returns the table; None if its text does not stand where the tags say, as when they leave out spans.

    It takes its fragments out of `by_content`, which goes by marked-content id.
    """
    cells, header_rows = [], 0
    covered: dict[int, int] = {}  # the last row that a cell reaches, by column
    for row, tags in enumerate(table):
        column = 0
        for tag in tags:
            while covered.get(column, -1) >= row:
                column += 1
            if column > _MAX_COLUMNS:
                return None
            last_row, end = min(row + tag.rows, len(table)) - 1, column + tag.columns
            if fragments := [one for number in tag.content for one in by_content.pop(number, ())]:
                cells.append(DraftCell(row, last_row, column, end - 1, fragments))
            covered |= dict.fromkeys(range(column, end), last_row)
            column = end
        if header_rows == row and all(tag.is_header for tag in tags if tag.content):
            header_rows += 1
    extents = _extents(cells)
    if extents and extents[0] > extents[-1]:  # right to left
        extents.reverse()
        last = max([cell.last_column for cell in cells])
        for cell in cells:
            cell.column, cell.last_column = last - cell.last_column, last - cell.column
    if not cells or any(before[1] > after[0] + _SLACK for before, after in pairwise(extents)):
        return None
    return Draft(cells, header_rows if 0 < header_rows < len(table) else None)


def _extents(cells: Sequence[DraftCell]) -> list[tuple[float, float]]:
    """Returns the left and right of each column's text."""
    edges: dict[int, list[float]] = defaultdict(list)
    for cell in cells:
        if cell.column == cell.last_column:
            edges[cell.column] += [edge for one in cell.fragments for edge in (one.left, one.right)]
    return [(min(edges[column]), max(edges[column])) for column in sorted(edges)]
