"""The outline of a document: its headings and clauses, its slides, or its sheets."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import Struct

from apostil.pipelines.document import FURNITURE, Block, Document, Part, block_id
from apostil.pipelines.document.a1 import Area
from apostil.pipelines.document.cell_names import sheet_reference
from apostil.pipelines.document.sections import Section
from apostil.pipelines.views import headers

_MAX_TITLE, _MAX_HEADER = 100, 400  # characters
_MAX_COMPLETE = 200  # sections of an outline that shows them all unasked


class OutlineEntry(Struct, gc=False):
    """A heading, clause, slide or sheet, as the view shows it."""

    block: str | None  # none for an empty slide or sheet
    location: str
    title: str
    level: int
    characters: int  # of all that lies under it


class OutlineItem(Struct, gc=False, array_like=True):
    """An entry, and what decides whether a view has it."""

    start: int
    entry: OutlineEntry
    minor: bool = False  # a sub-clause of a long document, shown only for a place that was asked for


def outline_items(document: Document[object], sections: Sequence[Section]) -> list[OutlineItem]:
    """Returns the outline in reading order. That of a PDF with no headings is its pages."""
    blocks, parts = document.blocks, document.parts
    if parts and not (parts[0].kind == "page" and sections):
        return list(_parts(document))
    lengths = [0, *accumulate([len(block.text) for block in blocks])]
    items = []
    for start, end, level, name, title, listed in sections:
        entry = OutlineEntry(
            block_id(start), blocks[start].location, title, level, lengths[end] - lengths[start]
        )
        deep = listed or name.endswith(")") or name.count(".") > 1
        items.append(OutlineItem(start, entry, deep and level > 1 and len(sections) > _MAX_COMPLETE))
    return items


def _parts(document: Document[object]) -> Iterator[OutlineItem]:
    ends = [*(part.start for part in document.parts[1:]), len(document.blocks)]
    for number, (part, end) in enumerate(zip(document.parts, ends, strict=True)):
        blocks = document.blocks[part.start : end]
        if part.kind == "sheet":
            location, title = _sheet(document, number, part, blocks)
        else:
            location, title = f"{part.kind} {part.name}", _title(blocks)
        title = f"(hidden) {title}".strip() if part.hidden else title
        characters = sum([len(block.text) for block in blocks])
        entry = OutlineEntry(block_id(part.start) if blocks else None, location, title, 1, characters)
        yield OutlineItem(part.start, entry)


def _sheet(document: Document[object], number: int, part: Part, blocks: Sequence[Block]) -> tuple[str, str]:
    """Returns a sheet's extent as a place, and its name with its header row."""
    cells = [cell for block in blocks if (cell := block.cell) and cell.table == number]
    if not cells:
        return sheet_reference(part.name), part.name
    columns = {cell.column for cell in cells}
    extent = Area(cells[0].row, min(columns), cells[-1].row, max(columns))
    row = " | ".join(
        blocks[n].text for n in headers.header(blocks, number, document.tables[number], sheet=True)
    )
    title = f"{part.name}: {_shortened(row, _MAX_HEADER)}" if row else part.name
    return f"{sheet_reference(part.name)}!{extent.name}", title


def _title(blocks: Sequence[Block]) -> str:
    """Returns the heading of a slide or page, or else its first words."""
    worded = [block for block in blocks if block.text.strip() and block.story not in FURNITURE]
    shown = [block for block in worded if block.heading] or [b for b in worded if b.story != "speaker notes"]
    return _shortened(shown[0].text, _MAX_TITLE) if shown else ""


def _shortened(text: str, length: int) -> str:
    text = " ".join(text[: 2 * length].replace("\u00ad", "").split())
    return text if len(text) <= length else f"{text[:length].rstrip()}…"
