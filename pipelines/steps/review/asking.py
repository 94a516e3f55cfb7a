"""Asks a model for its findings on each piece of a document."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from apostil.pipelines.document import Document, Progress, block_id
from apostil.pipelines.llm import Model, TokenUsage
from apostil.pipelines.steps import concealed, pieces, supporting
from apostil.pipelines.steps.config import Included, Review
from apostil.pipelines.steps.model_query import ModelQuery, PromptContext, Question, with_instructions
from apostil.pipelines.steps.review.answers import SCHEMA, PieceFindings, ReviewAnswers, validate

_SYSTEM = f"""\
You review a passage of a document, given as Markdown. Each paragraph or cell starts with its block id, \
such as [b12]. An outline, a table's header, and a contract's parties and definitions may come with it, \
for context alone: use them to see where the passage names the wrong party or misuses a term, but quote \
only the passage. Not every definition is shown. The document may go on before and after the passage, so \
do not report something as missing merely because the passage lacks it. {pieces.MARKS}

Report every real problem that the instructions ask about, once, and nothing else. No findings is a good \
answer for a sound passage. For each finding give:
- block: the id of the block, such as b12.
- quote: the words at fault, copied exactly from that block with their mistakes and tags, without the id. \
Keep it short, but take in enough words that it occurs only once in the block.
- comment: what is wrong and why, in a sentence or two for the author, in the document's language.
- severity: error, warning or info.
- replacement: the text that should stand in place of the whole quote if you are sure of it, otherwise \
null. To delete words, quote a neighbouring word with them and give that word.

Answer with JSON alone, in this schema:
{json.dumps(SCHEMA)}"""
_UNUSABLE = (
    "The model's answers were not findings in the form asked for. Try again, or use a more capable model."
)


class PreparedReview(NamedTuple):
    """The steps that are shown the same text, and that text."""

    steps: list[Review]
    include: frozenset[Included]
    context: PromptContext


def prepare(
    document: Document[object], steps: Sequence[Review], files: Sequence[supporting.SupportingFile]
) -> list[PreparedReview]:
    """Returns what the model is to be shown for these steps."""
    from apostil.pipelines.steps.review.definitions import with_definitions  # this compiles many patterns

    by_include: dict[frozenset[Included], list[Review]] = defaultdict(list)
    for step in steps:
        by_include[frozenset(step.include)].append(step)
    prepared = []
    for include, alike in by_include.items():
        if found := pieces.cut(document, ids=True, include=include):
            found = with_definitions(document, found)
            context = PromptContext(found, *supporting.prepare(files, found, include))
        else:
            context = PromptContext([], warnings=["The document has no text for the model to review."])
        prepared.append(PreparedReview(alike, include, context))
    prepared[0].context.warnings += concealed.warnings(document, frozenset().union(*by_include))
    return prepared


async def ask(
    prepared: Sequence[PreparedReview], instructions: str, model: Model, usage: TokenUsage, progress: Progress
) -> ReviewAnswers:
    """Returns the model's findings. A piece with no usable answer is named in a warning."""
    warnings = list(dict.fromkeys(warning for review in prepared for warning in review.context.warnings))
    found, incomplete = [], False

    def report(turn: int, done: float) -> None:
        progress((turn + done) / len(prepared))

    for turn, (steps, include, context) in enumerate(prepared):
        questions = [
            Question(with_instructions(_SYSTEM, step.instructions, instructions), SCHEMA, validate)
            for step in steps
        ]
        incomplete |= not context.pieces
        query = ModelQuery(context, model, usage, partial(report, turn))
        for question, piece, answer in await query.ask(questions, unusable=_UNUSABLE):
            name, blocks = steps[question].name, piece.blocks
            if answer.errors:
                incomplete = True
                warnings.append(
                    f"Not reviewed by the step “{name}”: {piece.location} "
                    f"(blocks {block_id(blocks[0])} to {block_id(blocks[-1])}). {answer.errors[0]}"
                )
            else:
                found.append(PieceFindings(name, blocks, answer.value, include, piece.comments))
    return ReviewAnswers(found, warnings, incomplete)
