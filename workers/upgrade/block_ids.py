"""Finds today's block for an id of format version 1, which counted comments and no empty paragraphs."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from apostil.pipelines.document import Document, Progress, block_id, markdown
from apostil.pipelines.document.anchor import Query, locate
from apostil.pipelines.finding import Finding
from apostil.pipelines.runners import Executor, InputFile, RunOptions

_ID = re.compile(r"[\[ ]*b(\d{1,9})[\] ]*", re.IGNORECASE)


def old_numbers(document: Document[object]) -> list[int]:
    """Returns the number that each block had. It is an estimate where a reader now divides text anew."""
    comments = Counter(comment.block for comment in document.comments)
    numbers, count = [], comments[-1]
    for index, block in enumerate(document.blocks):
        count += bool(block.text or block.story == "empty placeholder" or (block.cell and block.cell.formula))
        numbers.append(count)
        count += comments[index]
    return numbers


def old_texts(text: str) -> dict[int, str]:
    """Returns what follows each block's id in a text view of version 1, by the block's number."""
    texts: dict[int, str] = {}
    start = 0
    while (found := text.find(marker := f"[b{len(texts) + 1}] ", start)) >= 0:
        texts[len(texts)] = text[start:found]
        start = found + len(marker)
    return texts | {len(texts): text[start:]}


def number_in(block: str | None) -> int | None:
    """Returns the number of a block id, or None for a location."""
    return int(found[1]) if (found := _ID.fullmatch(block or "")) else None


async def current_options(options: RunOptions, document: InputFile, executor: Executor) -> RunOptions:
    """Returns the options of a request that version 1 took, with today's block ids in its annotations."""
    if not any(map(_names_an_id, options.annotations)):
        return options
    findings = await executor.execute(
        "reading", (0.03, 0.05), _renumbered, document.path, options.annotations
    )
    return replace(options, annotations=findings)


def _names_an_id(finding: Finding) -> bool:
    return number_in(finding.block) is not None or bool(markdown.MARKUP.search(finding.quote))


def _renumbered(progress: Progress, path: Path, findings: Sequence[Finding]) -> list[Finding]:
    """Returns a caller's findings with each id turned into that of the nearest block that has its quote.

    A replacement is not guessed at: unless that block had the very id, it is looked for in the whole
    document, and so written only if its quote stands once.
    """
    from apostil.pipelines import formats

    document = formats.read(path.read_bytes(), progress)
    numbers = old_numbers(document)
    findings = [replace(finding, quote=markdown.MARKUP.sub("", finding.quote)) for finding in findings]
    quotes = list({finding.quote for finding in findings if number_in(finding.block) is not None})
    found = locate(document, [Query(quote, occurrence="all") for quote in quotes])
    blocks = {
        quote: [spans[0].block for spans in one.places] for quote, one in zip(quotes, found, strict=True)
    }

    def current(finding: Finding) -> Finding:
        if (wanted := number_in(finding.block)) is None:
            return finding
        nearest = min(blocks[finding.quote], key=lambda index: abs(numbers[index] - wanted), default=None)
        if nearest is None or (finding.replacement is not None and numbers[nearest] != wanted):
            return replace(finding, block=None, occurrence=None)
        return replace(finding, block=block_id(nearest))

    return [current(finding) for finding in findings]
