"""Plants one fault at a time in real workbooks, and prints how many each spreadsheet check finds.

python -m tests.pipelines.steps.checks.sheets.plant FOLDER... [--seed X] [--misses]

Sites are chosen with openpyxl's formula translator, not with the checks' own idea of a run or a list.
"""

import argparse
import random
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from msgspec import structs
from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import get_column_letter

from apostil.pipelines import formats
from apostil.pipelines.document import Block, Cell
from apostil.pipelines.steps.checks import sheets
from apostil.pipelines.steps.checks.subject import Subject

A_FILE = 6
NAMES_CODES = re.compile(r"(?i)id\b|code|zip|year|number|\bno\b|phone")


class Book:
    def __init__(self, document, chance):
        self.document, self.chance = document, chance
        cells = [
            (n, block.cell) for n, block in enumerate(document.blocks) if block.cell and block.story == "body"
        ]
        self.index = {(cell.table, cell.row, cell.column): n for n, cell in cells}
        self.cells = chance.sample([cell for _, cell in cells], len(cells))

    def near(self, cell, down=0, right=0):
        index = self.index.get((cell.table, cell.row + down, cell.column + right))
        return None if index is None else self.document.blocks[index].cell

    def text(self, cell):
        return self.document.blocks[self.index[cell.table, cell.row, cell.column]].text

    def changed(self, cell, text=None, **fields):
        index, blocks = self.index[cell.table, cell.row, cell.column], list(self.document.blocks)
        blocks[index] = structs.replace(
            blocks[index], text=text or blocks[index].text, cell=structs.replace(cell, **fields)
        )
        return replace(self.document, blocks=blocks), index

    def added(self, cell):
        index = 1 + max(n for key, n in self.index.items() if key < (cell.table, cell.row, cell.column))
        blocks = list(self.document.blocks)
        blocks.insert(index, Block("1", f"under {name(cell)}", cell=cell))
        parts = [
            part._replace(start=part.start + (n > cell.table)) for n, part in enumerate(self.document.parts)
        ]
        return replace(self.document, blocks=blocks, parts=parts), index

    def figures_up_from(self, cell):
        """The typed numbers from this one up to a heading, and that heading."""
        figures = []
        while is_figure(cell):
            figures.append(cell)
            cell = self.near(cell, -1)
        return figures, cell.value if cell and isinstance(cell.value, str) else None


def name(cell):
    return f"{get_column_letter(cell.column)}{cell.row}"


def is_figure(cell):
    return cell is not None and type(cell.value) is float and not cell.formula


def is_copy(cell, other):
    try:
        return other and other.formula == Translator(cell.formula, name(cell)).translate_formula(name(other))
    except (TranslatorError, TokenizerError, ValueError, IndexError):
        return False


def in_run(book, cell):
    directions = ((1, 0), (0, 1))
    return any(all(is_copy(cell, book.near(cell, d * y, d * x)) for d in (-1, 1, 2)) for y, x in directions)


def formula_runs(book):
    for cell in book.cells:
        if re.search(r"[A-Z]\$?\d", cell.formula or "") and not cell.error and in_run(book, cell):
            typed = book.chance.random() < 0.5
            yield book.changed(cell, "12", value=12.0, formula=None if typed else f"{cell.formula}*1.1")


def short_totals(book):
    """Shortens a workbook's own totals, and puts short ones under its lists."""
    for cell in book.cells:
        if total := re.fullmatch(r"=SUM\(([A-Z]+)(\d+):\1(\d+)\)", cell.formula or ""):
            column, first, last = total[1], int(total[2]), int(total[3])
            if name(cell) == f"{column}{last + 1}" and last - first > 1 and book.near(cell, -1):
                yield book.changed(cell, formula=f"=SUM({column}{first}:{column}{last - 1})")
    for cell in book.cells:
        if is_figure(cell) and book.near(cell, 1) is None:
            figures, heading = book.figures_up_from(cell)
            labels = (book.near(cell, 0, -n) for n in range(1, cell.column))
            if len(figures) > 3 and heading and not any("total" in str(c.value).lower() for c in labels if c):
                first, last = book.chance.choice([(-1, 1), (-1, 1), (-1, 2), (-2, 0)])
                formula = f"=SUM({name(figures[first])}:{name(figures[last])})"
                yield book.added(Cell(cell.table, cell.row + 1, cell.column, 1.0, formula))


def formula_errors(book):
    for cell in book.cells:
        if cell.formula and not cell.error and "#REF!" not in cell.formula:
            error = book.chance.choice(["#DIV/0!", "#N/A", "#VALUE!", "#NAME?", "#REF!"])
            yield book.changed(
                cell, error, value=error, error=True, formula=cell.formula + "+#REF!" * (error == "#REF!")
            )


def numbers_as_text(book):
    for cell in book.cells:
        if (
            is_figure(cell)
            and is_figure(book.near(cell, 1))
            and re.fullmatch(r"-?\$?[\d,.]{1,12}%?", book.text(cell))
        ):
            figures, heading = book.figures_up_from(cell)
            if len(figures) > 1 and heading and not NAMES_CODES.search(heading):
                yield book.changed(cell, value=book.text(cell))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seed", default="")
    parser.add_argument("--misses", action="store_true", help="list the faults that were not found")
    options = parser.parse_args()
    planted, found = Counter(), Counter()
    for path in sorted(
        p for folder in options.folders for p in folder.iterdir() if p.suffix in {".xlsx", ".ods"}
    ):
        book = Book(formats.read(path.read_bytes()), random.Random(path.name + options.seed))
        for plant in (formula_runs, short_totals, formula_errors, numbers_as_text):
            for _, (document, index) in zip(range(A_FILE), plant(book), strict=False):
                hit = any(
                    fault.spans[0].block == index
                    for fault in getattr(sheets, plant.__name__)(Subject(document))
                )
                planted[plant.__name__] += 1
                found[plant.__name__] += hit
                if options.misses and not hit:
                    block = document.blocks[index]
                    print(plant.__name__, path.name, block.location, block.cell.formula or block.text)
    for check, count in planted.items():
        print(f"{check}: {found[check]} of {count} ({found[check] / count:.0%})")


if __name__ == "__main__":
    main()
