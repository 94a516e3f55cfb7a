"""Documents typed as paragraphs, and what the local steps find in them."""

from apostil.pipelines.definition import from_data
from apostil.pipelines.document import Block, Document
from apostil.pipelines.steps import local


def document(*paragraphs, kind="docx", **fields):
    """A paragraph is a text, a pair of automatic number and text, or a `Block`."""
    blocks = []
    for number, paragraph in enumerate(paragraphs, 1):
        if not isinstance(paragraph, Block):
            label, text = paragraph if isinstance(paragraph, tuple) else ("", paragraph)
            paragraph = Block(text, f"paragraph {number}", label=label)
        blocks.append(paragraph)
    return Document(kind, blocks, None, **fields)


def findings(typed, *steps, **fields):
    steps = [{"check": step} if isinstance(step, str) else {"match": step} for step in steps]
    return local.findings(typed, from_data({"id": "test", "steps": steps, **fields}))


def quotes(step, *paragraphs, kind="docx", **fields):
    typed = document(*paragraphs, kind=kind)
    return [typed.words(finding.spans) for finding in findings(typed, step, **fields)]
