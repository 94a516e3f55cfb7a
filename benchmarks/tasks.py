"""What the benchmarks work on: generated documents or a folder of real ones, with quotes to comment on."""

import random
from contextlib import suppress
from typing import NamedTuple

from apostil.pipelines import formats
from apostil.pipelines.errors import PipelineError
from tests.pipelines.formats.samples import LARGE

# Paragraphs, cells, slides or pages of a small, a middling and a large document.
SIZES = {
    "docx": (40, 600, 9000),
    "xlsx": (300, 8000, 150_000),
    "pptx": (8, 40, 300),
    "pdf": (2, 25, 300),
    "odt": (40, 600, 9000),
    "ods": (300, 5000, 50_000),
    "odp": (8, 40, 300),
}


class Task(NamedTuple):
    name: str
    kind: str
    data: bytes
    notes: list[dict[str, str]]


def task(name, data, seed, quotes=12):
    document, chance = formats.read(data), random.Random(seed)
    lines = [
        line.split() for block in document.blocks if block.story == "body" for line in block.text.splitlines()
    ]
    lines = [words for words in lines if any(map(str.isalpha, "".join(words)))]
    notes = []
    for number, words in enumerate(chance.choices(lines, k=quotes) if lines else ()):
        start = chance.randrange(max(len(words) - 5, 1))
        notes.append(
            {"quote": " ".join(words[start : start + 6]), "comment": f"Please confirm point {number}."}
        )
    return Task(name, document.format, data, notes)


def generated(seed):
    return [task(f"{size}.{kind}", LARGE[kind](size, seed), seed) for kind in LARGE for size in SIZES[kind]]


def from_folder(folder, seed):
    found = []
    for path in sorted(folder.rglob("*")):
        if path.suffix[1:].lower() in LARGE:
            with suppress(PipelineError):
                found.append(task(path.name, path.read_bytes(), seed))
    return found
