"""How the processor time of a comparison grows with the two versions.

python -m benchmarks.comparing
"""

import gc
import random
import time
from functools import partial

from apostil.pipelines import compare, read
from apostil.pipelines.document import Block, Cell, Document, Part, Table
from apostil.pipelines.document.comparison import documents
from tests.pipelines.formats.docx import build
from tests.pipelines.formats.odf import build as odf

PARAGRAPHS, ROWS = 10_000, 20_000
WORDS = [f"{stem}{n}" for stem in ("party", "term", "fee", "notice") for n in range(500)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]


def prose(size, seed=1):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, WEIGHTS, k=30)) + "." for _ in range(size)]


def reworded(texts, every):
    return [text if n % every else text.replace(" ", " not ", 1) for n, text in enumerate(texts)]


def alike(size):
    return ["The Supplier shall deliver the goods within thirty days of each order."] * size


CASES = {
    "one paragraph in 50 differs": lambda size: (prose(size), reworded(prose(size), 50)),
    "every paragraph differs": lambda size: (prose(size), reworded(prose(size), 1)),
    "all paragraphs are alike": lambda size: (alike(size), reworded(alike(size), 50)),
    "all paragraphs moved": lambda size: (prose(size), random.Random(1).sample(prose(size), size)),
    "unrelated": lambda size: (prose(size), prose(size, 2)),
}


def text(kind, paragraphs):
    return Document(kind, tuple(Block(words, "") for words in paragraphs), None)


def sheet(rows):
    cells = (
        Block(str(value), "", Cell(0, row, column, value, f"=A{row}*B{row}" if column == 5 else None))
        for row, values in enumerate(rows, 1)
        for column, value in enumerate(values, 1)
    )
    return Document("xlsx", tuple(cells), None, (Part("sheet", "Data", 0),), (Table("Data"),))


def workbooks(size):
    chance = random.Random(1)
    rows = [[chance.randrange(1000) for _ in range(5)] for _ in range(size)]
    return sheet(rows), sheet([[row[0] + (n % 50 == 0), *row[1:]] for n, row in enumerate(rows) if n % 70])


def seconds(work, old, new):
    """Returns the least time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work(old, new)
        times.append(time.process_time() - start)
        gc.collect()
    return min(times)


def growth(work, pair_of, size):
    tenth, whole = (seconds(work, *pair_of(n)) for n in (size // 10, size))
    return f"{whole:7.2f} s {whole / tenth:5.1f}x"


def main():
    gc.set_threshold(500_000)  # as in a parser
    ways = {
        "differences": (documents.differences, partial(text, "docx"), partial(text, "docx")),
        "against a PDF": (documents.differences, partial(text, "docx"), partial(text, "pdf")),
        "with the redline": (compare, *[lambda texts: read(build.word(*map(build.p, texts)))] * 2),
        "ODT redline": (compare, *[lambda texts: read(odf.odt("".join(map(odf.p, texts))))] * 2),
    }
    print(f"{f'{PARAGRAPHS:,} paragraphs':30}" + "".join(f"{name:>18}" for name in ways))
    for name, case in CASES.items():
        columns = (
            growth(
                work,
                lambda n, case=case, makers=makers: [m(v) for m, v in zip(makers, case(n), strict=True)],
                PARAGRAPHS,
            )
            for work, *makers in ways.values()
        )
        print(f"{name:30}" + "".join(f"{column:>18}" for column in columns), flush=True)
    print(f"{f'a sheet of {ROWS:,} rows':30}{growth(documents.differences, workbooks, ROWS):>18}")


if __name__ == "__main__":
    main()
