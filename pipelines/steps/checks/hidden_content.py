"""What a recipient would find that the sender may not have seen."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from apostil.pipelines.document import Document, Span, revisions
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit

_LEFT_BY_WORD = {"Top of Form", "Bottom of Form"}  # around what is pasted from a web page
_OPENING = 80  # characters


def hidden_content(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each hidden sheet or slide, and for hidden text elsewhere."""
    document = context.live.original
    blocks, reported = document.blocks, set[int]()
    for part, following in zip(document.parts, [*document.parts[1:], None], strict=False):
        if part.hidden:
            held = range(part.start, following.start if following else len(blocks))
            reported.update(held)
            # An empty sheet gives nothing away, but a slide may hold pictures.
            if (first := next((n for n in held if blocks[n].text), None)) is not None or part.kind == "slide":
                name = f"Sheet “{part.name}”" if part.kind == "sheet" else f"{part.kind.title()} {part.name}"
                spans = [] if first is None else _opening(document, first)
                yield CheckHit(spans, f"{name} is hidden, but whoever gets the file can read it.")
    cells: dict[int, list[int]] = defaultdict(list)  # by sheet
    for index in [n for n, block in enumerate(blocks) if block.hidden and n not in reported]:
        block = blocks[index]
        if not block.text.strip() or block.text.strip() in _LEFT_BY_WORD:
            continue
        if context.is_workbook and block.cell:
            cells[block.cell.table].append(index)
        else:
            yield CheckHit(
                _opening(document, index), "This text is hidden, but whoever gets the file can read it."
            )
    for sheet, (first, *others) in cells.items():
        more = (
            f" The sheet has {len(others) + 1:,} such cells, up to {blocks[others[-1]].location}."
            if others
            else ""
        )
        comment = f"This cell is in a hidden row or column, but whoever gets the file can read it.{more}"
        yield CheckHit(_opening(document, first), comment, key=sheet)


def pending_revisions(context: CheckContext) -> Iterator[CheckHit]:
    """Yields one hit, at the first pending change, which counts them all."""
    document = context.live.original
    if count := len(revisions.grouped(document)):
        first = min((span.block for revision in document.revisions for span in revision.spans), default=0)
        # The change may have left its own paragraph with no words for a comment to sit on.
        near = chain(range(first, len(document.blocks)), reversed(range(first)))
        index = next((n for n in near if document.blocks[n].text and not document.blocks[n].concealed), None)
        spans = [] if index is None else _opening(document, index)
        if count == 1:
            yield CheckHit(spans, "A tracked change is pending here. Accept or reject it before sending.")
        else:
            yield CheckHit(
                spans, f"{count:,} tracked changes are pending, from here on. Settle them before sending."
            )


def empty_placeholders(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each empty placeholder on a slide."""
    for index, block in enumerate(context.live.original.blocks):
        if block.story == "empty placeholder":
            yield CheckHit([Span(index, 0, 0)], "This placeholder is empty. Fill it or delete it.")


def _opening(document: Document[object], index: int) -> list[Span]:
    text = document.blocks[index].text
    return [Span(index, 0, len(text if len(text) <= _OPENING else text[:_OPENING].rsplit(" ", 1)[0]))]
