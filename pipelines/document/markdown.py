"""A document as Markdown."""

import re
from collections import defaultdict
from collections.abc import Sequence

from apostil.pipelines.document import Block, Cell, Document, Part, marks

MARKUP = re.compile(r"(?:^\s*#+ )?\[b\d+\] ")
_IN_CELL = str.maketrans("\n\r|", "  ｜")  # of equal length and equal when folded, so that quotes still match
_MOST_EMPTY_CELLS = 20  # for each filled one; a sparser table is a list, or its padding would dwarf its text


def render(document: Document[object], *, ids: bool = True) -> str:
    return "".join(pieces(document, ids=ids)).lstrip("\n")


def plain(quote: str) -> str:
    """Returns a quote from the text view without its block ids and marks."""
    return marks.TAG.sub("", MARKUP.sub("", quote))


def pieces(
    document: Document[object], *, ids: bool, tags: bool = True, indexes: Sequence[int] = ()
) -> list[str]:
    """Returns markup and text in turns: item 2n + 1 is the text of block n.

    Without `tags` for struck, raised and lowered text, it is that text character for character.
    For an excerpt, `indexes` are those of its blocks in the whole document, from which their ids come.
    """
    blocks = document.blocks
    indexes = indexes or range(len(blocks))
    titles: dict[int, str] = defaultdict(str)
    for part in document.parts:
        titles[part.start] += _title(part)
    sheets = any(part.kind == "sheet" for part in document.parts)
    out: list[str] = []
    closing, index = "", 0
    while index < len(blocks):
        opening = closing + titles.get(index, "")
        if blocks[index].cell is None:
            block = blocks[index]
            indent = "#" * min(block.heading, 6) + " " if block.heading else "  " * max(block.depth - 1, 0)
            marker = f"[b{indexes[index] + 1}] " if ids else ""
            out += (f"{opening}\n\n{indent}{marker}{_tags(block)}", block.text)
            closing, index = "", index + 1
        else:
            cells = _table_from(blocks, index, titles)
            first = len(out)
            table = slice(index, index + len(cells))
            closing = _table(out, blocks[table], indexes[table], cells, ids=ids, sheet=sheets)
            out[first] = opening + out[first]
            index += len(cells)
    out.append(f"{closing}{titles.get(index, '')}\n")
    for index in [n for n, block in enumerate(blocks) if block.marks] if tags else ():
        out[2 * index + 1] = marks.tagged(out[2 * index + 1], blocks[index].marks)
    return out


def column_letters(column: int) -> str:
    return "" if column < 1 else column_letters((column - 1) // 26) + chr(65 + (column - 1) % 26)


def _title(part: Part) -> str:
    hidden = " (hidden)" if part.hidden else ""
    if part.kind == "page":
        return f"\n\n<!-- page {part.name} -->"
    return f"\n\n# {part.kind.title()} {part.name}{hidden}"


def _tags(block: Block) -> str:
    """What the block is, unless it is plain body text, and its number."""
    tags = "(hidden) " if block.hidden else ""
    if block.story == "comment":
        tags += f"(comment{f' by {block.author}' if block.author else ''}, {block.location}) "
    elif block.story != "body":
        tags += f"({block.story}) "
    return f"{tags}{block.label} " if block.label else tags


def _table_from(blocks: list[Block], start: int, titles: dict[int, str]) -> list[Cell]:
    first = blocks[start].cell
    assert first
    cells = [first]
    for index in range(start + 1, len(blocks)):
        cell = blocks[index].cell
        if cell is None or cell.table != first.table or index in titles:
            break
        cells.append(cell)
    return cells


def _table(
    out: list[str], blocks: list[Block], indexes: Sequence[int], cells: list[Cell], *, ids: bool, sheet: bool
) -> str:
    """Adds the table's pieces to `out`, and returns the markup that closes it."""
    columns = sorted({cell.column for cell in cells})
    slots = {column: slot for slot, column in enumerate(columns)}
    last = len(columns) - 1
    grid = len(columns) * len({cell.row for cell in cells}) <= _MOST_EMPTY_CELLS * len(cells)
    rule = "\n|" + "---|" * (len(columns) + sheet)
    head = "\n\n| | " + " | ".join(map(column_letters, columns)) + f" |{rule}" if sheet else "\n"
    pending_rule = "" if sheet else rule
    row = slot = -1
    for index, cell, block in zip(indexes, cells, blocks, strict=True):
        here, text = slots[cell.column], block.text
        if not grid:
            lead = f"\n\n{block.location}: "
        elif cell.row == row:
            lead = " | " * (here - slot) or "<br>"
        else:
            if row >= 0:
                head, pending_rule = " |" * (last - slot + 1) + pending_rule, ""
            row = cell.row
            lead = f"{head}\n| {row} | {'| ' * here}" if sheet else f"{head}\n| {'| ' * here}"
        if ids:
            lead = f"{lead}[b{index + 1}] "
        if block.hidden or block.label or block.story != "body":
            lead += _tags(block)
        out.append(lead)
        out.append(text.translate(_IN_CELL) if "\n" in text or "|" in text else text)
        slot = here
    return " |" * (last - slot + 1) + pending_rule if grid else ""
