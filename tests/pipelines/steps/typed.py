"""Documents typed as paragraphs, and what the local steps find in them."""

from apostil.pipelines.definition import from_data
from apostil.pipelines.document import Block, Document, Mark, marks, merged_marks
from apostil.pipelines.document.word_diff import edits
from apostil.pipelines.steps import local


def document(*paragraphs, kind="docx", **fields):
    """A paragraph is a text, with tags for marks; a pair of automatic number and text; or a `Block`."""
    blocks = []
    for number, paragraph in enumerate(paragraphs, 1):
        if not isinstance(paragraph, Block):
            label, text = paragraph if isinstance(paragraph, tuple) else ("", paragraph)
            text, marked = marks.untagged(text)
            paragraph = Block(text, f"paragraph {number}", label=label, marks=marked)
        blocks.append(paragraph)
    return Document(kind, tuple(blocks), None, **fields)


def findings(typed, *steps, **fields):
    steps = [{"check": step} if isinstance(step, str) else {"match": step} for step in steps]
    return list(local.findings(typed, from_data({"id": "test", "steps": steps, **fields})))


def quotes(step, *paragraphs, kind="docx", **fields):
    typed = document(*paragraphs, kind=kind)
    return [typed.words(finding.spans) for finding in findings(typed, step, **fields)]


def corrected(typed, found):
    """The paragraphs, with tags, once every change of these findings is accepted."""
    changes = [
        edit
        for finding in found
        if finding.replacement is not None
        for spans, new, quote in [
            (finding.spans, finding.replacement, finding.quote),
            *((*repeat, "") for repeat in finding.repeats),
        ]
        for edit in edits(typed, spans, quote or typed.words(spans), new)
    ]
    characters = [
        [
            (letter, {m.kind for m in block.marks if m.start <= at < m.end})
            for at, letter in enumerate(block.text)
        ]
        for block in typed.blocks
    ]
    for _, edit in sorted(enumerate(changes), key=lambda pair: (pair[1].spans[0], pair[0]), reverse=True):
        ((block, start, end),) = edit.spans
        characters[block][start:end] = [(letter, edit.marks) for letter in edit.text]
    return [
        marks.tagged(
            "".join(letter for letter, _ in paragraph),
            merged_marks(Mark(kind, at, at + 1) for at, (_, kinds) in enumerate(paragraph) for kind in kinds),
        )
        for paragraph in characters
    ]
