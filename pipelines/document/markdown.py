"""A document as Markdown."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from apostil.pipelines.document import marks
from apostil.pipelines.document.cell_names import column_letters
from apostil.pipelines.document.model import FURNITURE, Block, Cell, Comment, Document, Part, Table

MARKUP = re.compile(r"(?:^\s*#+ )?\[b\d+\] ")
_IN_CELL = str.maketrans("\n\r|", "  ｜")  # of equal length and equal when folded, so that quotes still match
_MAX_EMPTY_CELLS = 20  # for each filled one; a sparser table is a list, or its padding would dwarf its text
_MAX_REPEATED = 300  # characters of a spanning cell that each of its further places shows
_MIN_ROOM_FOR_REPEATS = (
    50_000  # characters in one table; past that and its own length, they show the id alone
)


def render(document: Document[object], *, ids: bool = True) -> str:
    """Returns the whole document as Markdown."""
    turns = _turns(document, _shown(document), ids=ids)
    turns[0] = turns[0].lstrip("\n")
    return "".join(turns)


def plain(quote: str) -> str:
    """Returns a quote from the text view without its block ids and marks."""
    return marks.TAG.sub("", MARKUP.sub("", quote))


def pieces(
    document: Document[object],
    *,
    ids: bool,
    tags: bool = True,
    comments: bool = True,
    indexes: Sequence[int] = (),
    sheets: int | None = None,
) -> list[str]:
    """Returns markup and text in turns: item 2n + 1 is the text of block n. Comments are in the markup.

    Without `tags` for marks and links, it is that text character for character. Both items are empty
    for a block that is not shown. For an excerpt, `indexes` are those of its blocks in the whole document,
    from which their ids come, and `sheets` is the number of sheets there.
    """
    shown = _shown(document)
    turns = _turns(document, shown, ids=ids, tags=tags, comments=comments, indexes=indexes, sheets=sheets)
    if len(shown) == len(document.blocks):
        return turns
    out = [""] * (2 * len(document.blocks))
    for position, index in enumerate(shown):
        out[2 * index : 2 * index + 2] = turns[2 * position : 2 * position + 2]
    return [*out, turns[-1]]


def _turns(
    document: Document[object],
    shown: Sequence[int],
    *,
    ids: bool,
    tags: bool = True,
    comments: bool = True,
    indexes: Sequence[int] = (),
    sheets: int | None = None,
) -> list[str]:
    """Returns `pieces` for the shown blocks alone."""
    blocks = [document.blocks[n] for n in shown] if len(shown) < len(document.blocks) else document.blocks
    numbers = [indexes[n] for n in shown] if indexes else shown
    titles: dict[int, str] = defaultdict(str)  # by the position in `shown` that they come before
    for part in document.parts:
        titles[bisect_left(shown, part.start)] += _title(part)
    said = [(bisect_left(shown, c.block + 1), comment_line(c, ids)) for c in document.comments if comments]
    said.sort(key=lambda comment: comment[0])
    said.reverse()
    if sheets is None:
        sheets = sum(part.kind == "sheet" for part in document.parts)
    out: list[str] = []
    closing, index, begun = "", 0, set[int]()
    while True:
        while said and said[-1][0] <= index:
            closing += said.pop()[1]
        opening = closing + titles.get(index, "")
        if index == len(blocks):
            break
        block = blocks[index]
        if block.cell is None:
            indent = "#" * min(block.heading, 6) + " " if block.heading else "  " * (block.depth - 1)
            marker = f"[b{numbers[index] + 1}] " if ids else ""
            tag = _tags(block) if block.label or block.hidden or block.story != "body" else ""
            out += (f"{opening}\n\n{indent}{marker}{tag}", block.text)
            closing, index = "", index + 1
        else:
            cells, first = _table_from(blocks, index, titles), len(out)
            table = slice(index, index + len(cells))
            closing = _table(
                out, blocks[table], numbers[table], cells, ids=ids, sheet=block.cell.table < sheets
            )
            out[first] = opening + _caption(document.tables, block.cell.table, begun) + out[first]
            index += len(cells)
    for index in [n for n, block in enumerate(blocks) if block.marks or block.links] if tags else ():
        out[2 * index + 1] = marks.linked(out[2 * index + 1], blocks[index].marks, blocks[index].links)
    out.append(f"{opening}\n")
    return out


def _shown(document: Document[object]) -> Sequence[int]:
    """Returns the indexes of all blocks but empty paragraphs and idle furniture. An empty cell keeps one."""
    blocks = document.blocks
    doubtful = [n for n, block in enumerate(blocks) if not block.text or block.story in FURNITURE]
    left_out = _idle_furniture(document, [n for n in doubtful if blocks[n].text])
    empty = [n for n in doubtful if not blocks[n].text]
    rows = {cell.row for n in empty if (cell := blocks[n].cell)}
    filled = (
        {cell for block in blocks if (cell := block.cell) and cell.row in rows and block.text}
        if rows
        else set()
    )
    for index in empty:
        block = blocks[index]
        if block.cell and block.cell not in filled:
            filled.add(block.cell)
        elif block.story != "empty placeholder":
            left_out.add(index)
    return [n for n in range(len(blocks)) if n not in left_out] if left_out else range(len(blocks))


def _idle_furniture(document: Document[object], furniture: Sequence[int]) -> set[int]:
    """Returns the furniture that says nothing new: repeats in a PDF, and numbers that its titles give."""
    starts = [part.start for part in document.parts]
    seen: set[tuple[str, str]] = set()
    idle = set()
    for index in furniture if starts else ():
        block, part = document.blocks[index], document.parts[max(bisect_right(starts, index) - 1, 0)]
        counts = block.story == "line number" or (
            block.story == "page number" and re.findall(r"\d+", block.text)[:1] == [part.name]
        )
        if counts or (part.kind == "page" and not block.cell):
            if (key := (block.story, "" if counts else block.text)) in seen:
                idle.add(index)
            seen.add(key)
    return idle


def comment_title(comment: Comment) -> str:
    """Returns what a comment is, such as "resolved reply by Legal, clause 18.1"."""
    kind = f"{'resolved ' if comment.resolved else ''}{'reply' if comment.parent else 'comment'}"
    author = f" by {comment.author}" if comment.author else ""
    return f"{kind}{author}, {comment.location}"


def is_sparse(cells: Sequence[Cell]) -> bool:
    """Returns whether these cells of one table are better shown as a list than as a grid."""
    places = len({cell.column for cell in cells}) * len({cell.row for cell in cells})
    return places > _MAX_EMPTY_CELLS * len(cells)


def comment_line(comment: Comment, ids: bool) -> str:
    """Returns a comment as the text shows it, after a blank line."""
    marker = f"[{comment.id}] " if ids else ""
    hidden = "(hidden) " if comment.hidden else ""
    return f"\n\n{marker}{hidden}({comment_title(comment)}) {comment.text}"


def _caption(tables: Sequence[Table], number: int, begun: set[int]) -> str:
    """Returns the line before a nested table, or before the rest of a table that was interrupted."""
    if number >= len(tables):
        return ""
    table, again = tables[number], number in begun
    begun.add(number)
    if again:
        return f"\n\n<!-- {table.name}, continued -->"
    if outer := table.parent:
        place = f"row {outer.row}, column {outer.column} of {tables[outer.table].name}"
        return f"\n\n<!-- {table.name}, inside {place} -->"
    return ""


def _title(part: Part) -> str:
    hidden = " (hidden)" if part.hidden else ""
    if part.kind == "page":
        return f"\n\n<!-- page {part.name} -->"
    return f"\n\n# {part.kind.title()} {part.name}{hidden}"


def _tags(block: Block, known_story: str = "body") -> str:
    """Returns what the block is, unless it is plain text of the known story, and its number."""
    tags = "(hidden) " if block.hidden else ""
    if block.story not in {"body", known_story}:
        tags += f"({block.story}) "
    return f"{tags}{block.label} " if block.label else tags


def _table_from(blocks: Sequence[Block], start: int, titles: dict[int, str]) -> list[Cell]:
    first = blocks[start].cell
    assert first
    cells, table = [first], first.table
    for index in range(start + 1, len(blocks)):
        cell = blocks[index].cell
        if cell is None or cell.table != table or index in titles:
            break
        cells.append(cell)
    return cells


def _table(
    out: list[str],
    blocks: Sequence[Block],
    indexes: Sequence[int],
    cells: list[Cell],
    *,
    ids: bool,
    sheet: bool,
) -> str:
    """Adds the table's pieces to `out`, and returns the markup that closes it."""
    columns = sorted({cell.column for cell in cells})
    slots = {column: slot for slot, column in enumerate(columns)}
    last = len(columns) - 1
    # With no more columns than that, no table can be sparse.
    grid = len(columns) <= _MAX_EMPTY_CELLS or not is_sparse(cells)
    rule = "\n|" + "---|" * (len(columns) + sheet)
    head = "\n\n| | " + " | ".join(map(column_letters, columns)) + f" |{rule}" if sheet else "\n"
    pending_rule = "" if sheet else rule
    repeats = _repeats(blocks, indexes, cells, columns) if grid and ids else {}

    def between(row: int, slot: int, stop: int) -> str:
        """Returns the places of a row that have no block, from after `slot` up to `stop`."""
        if row not in repeats:
            return " |" * (stop - slot - 1)
        return "".join(f" |{repeats[row].get(other, '')}" for other in range(slot + 1, stop))

    row = slot = -1
    story = "body"
    for index, cell, block in zip(indexes, cells, blocks, strict=True):
        here, text = slots[cell.column], block.text
        if here == slot + 1 and cell.row == row:
            lead = " | "
        elif not grid:
            lead = f"\n\n{block.location}: "
        elif cell.row != row:
            if row >= 0:
                head, pending_rule = f"{between(row, slot, last + 1)} |{pending_rule}", ""
            row = cell.row
            before = f"{between(row, -1, here)} | " if here else " | "
            lead = f"{head}\n| {row}{before}" if sheet else f"{head}\n{before[1:]}"
        else:
            lead = f"{between(row, slot, here)} | " if here > slot else "<br>"
        if ids:
            lead = f"{lead}[b{index + 1}] "
        if block.hidden or block.label or block.story != story:
            lead += _tags(block, story)
            story = block.story if grid else story
        out.append(lead)
        out.append(text.translate(_IN_CELL) if "\n" in text or "|" in text else text)
        slot = here
    return f"{between(row, slot, last + 1)} |{pending_rule}" if grid else ""


def _repeats(
    blocks: Sequence[Block], indexes: Sequence[int], cells: list[Cell], columns: list[int]
) -> dict[int, dict[int, str]]:
    """Returns what the further places of spanning cells show, by row and by position among the columns."""
    spanning: dict[Cell, list[int]] = defaultdict(list)
    for position in [n for n, cell in enumerate(cells) if cell.rows > 1 or cell.columns > 1]:
        spanning[cells[position]].append(position)
    if not spanning:
        return {}
    rows = sorted({cell.row for cell in cells})
    room = _MIN_ROOM_FOR_REPEATS + sum([len(block.text) for block in blocks])
    repeats: dict[int, dict[int, str]] = defaultdict(dict)
    for cell, own in spanning.items():
        marker = f" [b{indexes[own[0]] + 1}]"
        text = "<br>".join(
            f"{_tags(blocks[n], blocks[n].story)}{marks.tagged(blocks[n].text, blocks[n].marks)}" for n in own
        )
        text = (text if len(text) <= _MAX_REPEATED else f"{text[:_MAX_REPEATED]}…").translate(_IN_CELL)
        across = range(bisect_left(columns, cell.column), bisect_left(columns, cell.column + cell.columns))
        down = rows[bisect_left(rows, cell.row) : bisect_left(rows, cell.row + cell.rows)]
        room -= len(text) * (len(across) * len(down) - 1)
        places = dict.fromkeys(across, f"{marker} {text}" if room >= 0 else marker)
        for row in down:
            repeats[row] |= places
    return repeats
