"""The lines of pages with tables, as a viewer or another program copies them: straight across the cells."""

from collections.abc import Iterator, Sequence

from apostil.pipelines.document import Span
from apostil.pipelines.formats.pdf.lines import Line, by_level
from apostil.pipelines.formats.pdf.reading.page import PageContent


def table_lines(pages: Sequence[PageContent]) -> Iterator[list[Span]]:
    """Yields those lines in the order of drawing, and then from the top down. It needs all pages."""
    placed: list[list[tuple[Line, Span]]] = []
    first = 0
    for page in pages:
        if any(paragraph.cell for paragraph in page.paragraphs):
            placed.append(
                [
                    (line, Span(block, start, start + len(line.text)))
                    for block, paragraph in enumerate(page.paragraphs, first)
                    if not paragraph.hidden
                    for line, start in paragraph.line_starts()
                ]
            )
        first += len(page.paragraphs)
    if placed:
        yield [span for page in placed for _, span in sorted(page, key=lambda one: one[0].glyphs[0].start)]
        rows = [
            row for page in placed for row, _, _ in by_level((line, (line.left, span)) for line, span in page)
        ]
        yield [span for row in rows for _, span in sorted(row)]
