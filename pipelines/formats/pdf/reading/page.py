"""Makes one page's lines, from the file or from OCR, into paragraphs and cells."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from apostil.pipelines.formats.pdf import tables
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Layer, Line
from apostil.pipelines.formats.pdf.reading import marks
from apostil.pipelines.formats.pdf.reading.annotations import Annotations, Field
from apostil.pipelines.formats.pdf.reading.comments import Thread, threads
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph, paragraphs
from apostil.pipelines.formats.pdf.reading.positions import Positions


class PageContent(Struct, gc=False):
    """What one page says, in reading order. It is plain data, since it may come from another process."""

    box: Box  # upright
    paragraphs: list[Paragraph]
    threads: Sequence[Thread] = ()


def read_page(layer: Layer, lines: Sequence[Line], annotations: Annotations | None = None) -> PageContent:
    """Returns the content of a page that has these lines."""
    if annotations and (struck := annotations.struck_out()):
        marks.mark_struck_out(layer, lines, [layer.upright(quad) for quad in struck])
    shown = tables.find_tables(layer, [line for line in lines if not line.hidden])
    found: list[Paragraph] = []
    for is_line, items in groupby(shown, lambda item: isinstance(item, Line)):
        if is_line:
            found += paragraphs([item for item in items if isinstance(item, Line)])
        else:
            found += [cell for item in items if isinstance(item, tables.Grid) for cell in _cells(item)]
    if hidden := [line for line in lines if line.hidden]:
        found += paragraphs(hidden)
    if annotations and annotations.fields:
        found = _with_fields(layer, found, annotations.fields)
    page = PageContent(layer.box, found)
    if annotations and annotations.markup:
        page.threads = threads(layer, found, annotations.markup)
    return page


def _cells(grid: tables.Grid) -> list[Paragraph]:
    found = [Paragraph.of(cell.lines) for cell in grid.cells]
    for paragraph, cell in zip(found, grid.cells, strict=True):
        paragraph.grid, paragraph.cell = grid, cell
    return found


def _with_fields(layer: Layer, found: Sequence[Paragraph], fields: Sequence[Field]) -> list[Paragraph]:
    """Returns the paragraphs with each field's value after the paragraph or table nearest to it."""
    positions = Positions(layer, found)
    last_cells = {id(paragraph.grid): number for number, paragraph in enumerate(found) if paragraph.grid}
    after: dict[int, list[Paragraph]] = defaultdict(list)
    for field in fields:
        near = positions.nearest(layer.upright(field.box.corners()))
        label = field.name and f"{field.name.rstrip(':')}:"
        after[last_cells.get(id(found[near].grid), near) if found else near].append(
            Paragraph(field.value, (), hidden=field.hidden, story="text box", label=label, field=field.box)
        )
    return after[-1] + [one for number, paragraph in enumerate(found) for one in (paragraph, *after[number])]
