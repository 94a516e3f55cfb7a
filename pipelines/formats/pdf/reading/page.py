"""Makes one page's lines, from the file or from OCR, into paragraphs and cells."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import cast

from msgspec import Struct

from apostil.pipelines.document import Link
from apostil.pipelines.formats.pdf import tables
from apostil.pipelines.formats.pdf.geometry import Box
from apostil.pipelines.formats.pdf.lines import Layer, Line, is_right_to_left
from apostil.pipelines.formats.pdf.reading import marks, order
from apostil.pipelines.formats.pdf.reading.annotations import Annotations, Field, LinkArea
from apostil.pipelines.formats.pdf.reading.columns import columns_apart
from apostil.pipelines.formats.pdf.reading.comments import Thread, threads
from apostil.pipelines.formats.pdf.reading.headings import with_titles_joined
from apostil.pipelines.formats.pdf.reading.overlays import take_overlays
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph, paragraphs
from apostil.pipelines.formats.pdf.reading.positions import Positions
from apostil.pipelines.formats.pdf.reading.styles import Styles


class PageContent(Struct, gc=False):
    """What one page says, in reading order. It is plain data, since it may come from another process."""

    box: Box  # upright
    paragraphs: list[Paragraph]
    threads: Sequence[Thread] = ()


def read_page(
    layer: Layer, lines: Sequence[Line], annotations: Annotations | None = None, styles: Styles | None = None
) -> PageContent:
    """Returns the content of a page that has these lines. A scan has no `styles`."""
    if annotations and (struck := annotations.struck_out()):
        marks.mark_struck_out(layer, lines, [layer.upright(quad) for quad in struck])
    shown, overlays = take_overlays(layer, [line for line in lines if not line.hidden])
    in_order = order.stacked(shown)
    shown = in_order or order.whole_lines(layer, shown)
    items = tables.find_tables(layer, shown, styles.table_tags if styles else None)
    leftwards = is_right_to_left(layer.text[:300])
    items = _with_columns_apart(layer, items, leftwards=leftwards)
    if not in_order:
        items = order.in_reading_order(items, leftwards=leftwards)
    found = _paragraphs_and_cells(items, styles, leftwards=leftwards)
    if styles:
        styles.describe(found)
    found += overlays
    if hidden := [line for line in lines if line.hidden]:
        found += paragraphs(hidden)
    fields = [*(annotations.fields if annotations else ()), *(styles.alt_texts() if styles else ())]
    page = PageContent(layer.box, _with_fields(layer, found, fields) if fields else found)
    if annotations and annotations.links:
        _add_links(layer, page.paragraphs, annotations.links)
    if annotations and annotations.markup:
        page.threads = threads(layer, page.paragraphs, annotations.markup)
    return page


def _with_columns_apart(
    layer: Layer, items: Sequence[Line | tables.Grid], *, leftwards: bool
) -> list[Line | tables.Grid]:
    found: list[Line | tables.Grid] = []
    for kind, alike in groupby(items, type):
        part = list(alike)
        found += columns_apart(layer, cast("list[Line]", part), leftwards=leftwards) if kind is Line else part
    return found


def _paragraphs_and_cells(
    items: Sequence[Line | tables.Grid], styles: Styles | None, *, leftwards: bool
) -> list[Paragraph]:
    found: list[Paragraph] = []
    for kind, alike in groupby(items, type):
        if kind is Line:
            lines = cast("list[Line]", list(alike))
            found += with_titles_joined(
                paragraphs(lines, styles.elements(lines) if styles else (), leftwards=leftwards)
            )
        else:
            found += [cell for grid in cast("Iterator[tables.Grid]", alike) for cell in _cells(grid)]
    return found


def _add_links(layer: Layer, found: Sequence[Paragraph], links: Sequence[LinkArea]) -> None:
    """Gives the paragraphs their links. One that goes on in the next line is one."""
    positions = Positions(layer, found)
    spans = [
        (span, link.target)
        for link in links
        for span in positions.spans_under(map(layer.upright, link.quads))
    ]
    for (number, start, end), target in sorted(spans):
        paragraph = found[number]
        last = paragraph.links[-1] if paragraph.links else Link(0, 0, "")
        if last.target == target and not paragraph.text[last.end : start].strip():
            paragraph.links = (*paragraph.links[:-1], Link(last.start, max(end, last.end), target))
        elif last.end <= start:
            paragraph.links += (Link(start, end, target),)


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
            Paragraph(field.value, (), hidden=field.hidden, story=field.story, label=label, field=field.box)
        )
    return after[-1] + [one for number, paragraph in enumerate(found) for one in (paragraph, *after[number])]
