"""The text view: a page of a stored document as Markdown."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from apostil.pipelines.document import Block, Comment, Document, Part, markdown
from apostil.pipelines.document.cell_names import is_workbook
from apostil.pipelines.document.places import Place
from apostil.pipelines.views import headers
from apostil.pipelines.views.chunks import CHUNK
from apostil.pipelines.views.stored import StoredDocument

Numbered = list[tuple[int, Block]]  # blocks with their indexes
_MAX_LOOKED_AT = 4096  # blocks for one page, where most lie beside the area
_MARKUP_BYTES = 15  # about what a block's id and the markup around it take
_FILL = 0.92  # of a page that an estimate aims at, so that it seldom has to be rendered twice


class Position(NamedTuple):
    """Where a page starts."""

    item: int = 0  # the index of a block, or a position in a list
    offset: int = 0  # in characters of a block that takes several pages


def page(
    document: StoredDocument, place: Place | None, start: Position, room: int
) -> tuple[str, Position | None]:
    """Returns the text from `start` on that takes `room` bytes as JSON, and where the next page starts.

    A page ends with a whole paragraph or row where one fits. It repeats the header of a table that it starts
    in, and the name of a sheet.
    """
    if place and place.cell and (floating := document.places.over(place)):
        place = Place(floating)
    scope = _scope(document, place)
    rest = range(min(max(start.item, scope.start), scope.stop), scope.stop)
    blocks, stop = _candidates(document, place, rest, 0 if start.offset else room)
    while True:
        text = _rendered(document, place, blocks, range(rest.start, stop))
        if (size := len(json.encode(text))) <= room or len(blocks) <= 1:
            break
        count = _row_start(blocks, max(int(len(blocks) * _FILL * room / size), 1))
        blocks, stop = blocks[:count], blocks[count][0]
    following = Position(stop) if stop < scope.stop else None
    if following:
        text += "\n"
    elif place and not start.item and not any(block.text for _, block in blocks):
        text = f"{text}\n<!-- no text at this place -->\n".lstrip()
    shown = _opening(text[start.offset : start.offset + room + 3], room)
    if start.offset + len(shown) < len(text):
        following = Position(rest.start, start.offset + len(shown))
    return shown, following


def _scope(document: StoredDocument, place: Place | None) -> range:
    """Returns the blocks to show. Part of a row would look like a row with empty cells, so it is all."""
    blocks = document.blocks
    if place is None or place.area or not place.blocks:
        return place.blocks if place else range(len(blocks))
    start, stop = place.blocks.start, place.blocks.stop
    while start > max(place.blocks.start - CHUNK, 0) and _in_one_row(blocks[start - 1], blocks[start]):
        start -= 1
    while stop < min(place.blocks.stop + CHUNK, len(blocks)) and _in_one_row(blocks[stop - 1], blocks[stop]):
        stop += 1
    return range(start, stop)


def _in_one_row(block: Block, other: Block) -> bool:
    one, two = block.cell, other.cell
    return one is not None and two is not None and (one.table, one.row) == (two.table, two.row)


def _candidates(
    document: StoredDocument, place: Place | None, rest: range, room: int
) -> tuple[Numbered, int]:
    """Returns the blocks that should about fill a page, at least one, and the index after them."""
    blocks: Numbered = []
    left, stop = room * _FILL, min(rest.stop, rest.start + _MAX_LOOKED_AT)
    for first in range(rest.start, stop, CHUNK):
        for index, block in enumerate(document.blocks[first : min(first + CHUNK, stop)], first):
            if place is None or place.has(block):
                blocks.append((index, block))
                left -= len(block.text) + _MARKUP_BYTES
                if left < 0 and len(blocks) > 1:
                    count = _row_start(blocks, len(blocks) - 1)
                    return blocks[:count], blocks[count][0]
    if stop < rest.stop and len(blocks) > 1:
        count = _row_start(blocks, len(blocks) - 1)
        return blocks[:count], blocks[count][0]
    return blocks, stop


def _row_start(blocks: Numbered, position: int) -> int:
    """Returns the position at which this one's row starts; or this one, if that row is the first."""
    start = position
    while start and _in_one_row(blocks[start - 1][1], blocks[start][1]):
        start -= 1
    return start or position


def _rendered(document: StoredDocument, place: Place | None, blocks: Numbered, covered: range) -> str:
    header = _header(document, place, blocks)
    indexes = [index for index, _ in header + blocks]
    parts = tuple(
        part._replace(start=bisect_left(indexes, part.start)) for part in _parts(document, place, covered)
    )
    own = indexes[len(header) :]
    comments = tuple(
        replace(comment, block=len(header) + bisect_right(own, comment.block) - 1)
        for comment in _comments(document, place, covered)
    )
    excerpt = Document(
        document.format,
        tuple(block for _, block in header + blocks),
        None,
        parts,
        tuple(document.tables) if any(block.cell for _, block in blocks) else (),
        comments,
    )
    sheets = len(document.parts) if is_workbook(document) else 0
    return "".join(markdown.pieces(excerpt, ids=True, indexes=indexes, sheets=sheets)).lstrip("\n")


def _parts(document: StoredDocument, place: Place | None, covered: range) -> list[Part]:
    """Returns the pages, slides or sheets whose titles the page has."""
    parts = document.parts
    first, stop = (bisect_left(parts, edge, key=_start) for edge in (covered.start, covered.stop))
    starts_inside = first > 0 and not (first < len(parts) and parts[first].start == covered.start)
    if starts_inside and (place or is_workbook(document)):
        first -= 1
    if place is None:
        return parts[first : None if covered.stop == len(document.blocks) else stop]
    if place.part is None:
        return parts[first:stop]
    if place.area or not covered:
        return [parts[place.part]]
    return parts[max(first, place.part) : stop]


def _start(part: Part) -> int:
    return part.start


def _comments(document: StoredDocument, place: Place | None, covered: range) -> list[Comment]:
    threads = document.threads
    edges = (covered.start or -1, covered.stop)
    first, stop = (bisect_left(threads, edge, key=lambda one: one.comment.block) for edge in edges)
    found = [one.comment for one in threads[first:stop]]
    if place and place.area:
        return [
            comment for comment in found if comment.block >= 0 and place.has(document.blocks[comment.block])
        ]
    return found


def _header(document: StoredDocument, place: Place | None, blocks: Numbered) -> Numbered:
    """Returns the header of the table that the blocks start in, if that lies before them."""
    if not blocks or not (cell := blocks[0][1].cell) or cell.table >= len(document.tables):
        return []
    sheet = is_workbook(document) and cell.table < len(document.parts)
    whole = document.places.part(cell.table) if sheet else document.places.table(cell.table)
    opening = document.blocks[whole.start : min(whole.stop, whole.start + headers.MAX_BLOCKS)]
    found = headers.header(opening, cell.table, document.tables[cell.table], sheet=sheet)
    area = place and place.area
    return [
        (whole.start + position, block)
        for position in found
        if (own := (block := opening[position]).cell)
        and own.row < cell.row
        and (not area or area.left <= own.column <= area.right)
    ]


def _opening(text: str, room: int) -> str:
    """Returns the start of a text that fits, cut after a line or a word where there is one."""
    end = len(text)
    while (size := len(json.encode(text[:end]))) > room + 2:
        end = end * room // size
    if end == len(text):
        return text
    cut = text.rfind("\n", end // 2, end) + 1 or text.rfind(" ", end // 2, end) + 1
    return text[: cut or end]
