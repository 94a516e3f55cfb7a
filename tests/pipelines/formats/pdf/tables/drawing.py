"""Draws tables in Courier, which is 6 wide at 10 points, and reads them back as rows of text."""

from itertools import accumulate, pairwise

from apostil.pipelines import formats
from tests.pipelines.formats.pdf.build import ADVANCE, LEADING, LEFT, TOP, Sheet, pdf, show

PADDING = 6


def rule(x0, y0, x1, y1):
    return f"0.5 w {x0} {y0} m {x1} {y1} l S\n"


def table(rows, widths, *, right=(), rules="", y=TOP, gap=6):
    """Content that draws rows cell by cell, in columns so many characters wide.

    The columns in `right` are flush right. `rules` has "-" for level ones and "|" for plumb ones.
    """
    edges = list(accumulate([ADVANCE * width + 2 * PADDING for width in widths], initial=LEFT - PADDING))
    content, levels = "", [y + LEADING]
    for row in rows:
        for column, (text, (start, end)) in enumerate(zip(row, pairwise(edges), strict=True)):
            for number, line in enumerate(text.splitlines()):
                x = end - PADDING - ADVANCE * len(line) if column in right else start + PADDING
                content += show(line, x, y - LEADING * number)
        y -= LEADING * max(text.count("\n") + 1 for text in row) + gap
        levels.append(y + LEADING)
    if "-" in rules:
        content += "".join(rule(edges[0], level, edges[-1], level) for level in levels)
    if "|" in rules:
        content += "".join(rule(x, levels[0], x, levels[-1]) for x in edges)
    return content


def read(*contents):
    return formats.read(pdf(*map(Sheet, contents)))


def grids(document):
    """Each table as rows of texts, with a spanning cell in all of its places."""
    found = [{} for _ in document.tables]
    for block in document.blocks:
        if cell := block.cell:
            for row in range(cell.row, cell.row + cell.rows):
                for column in range(cell.column, cell.column + cell.columns):
                    found[cell.table][row, column] = block.text
    return [
        [
            [places.get((row, column), "") for column in range(1, max(c for _, c in places) + 1)]
            for row in range(1, max(places)[0] + 1)
        ]
        for places in found
    ]
