"""Asks a model for the fields that are not yet known, one piece of the document at a time."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from apostil.pipelines.document import Comment, Document, Progress
from apostil.pipelines.llm import Model, TokenUsage, ValidatedAnswer, Validator
from apostil.pipelines.steps import concealed, pieces, supporting
from apostil.pipelines.steps.config import ExtractionConfig
from apostil.pipelines.steps.extract.known_fields import KnownFields
from apostil.pipelines.steps.extract.schema import Schema
from apostil.pipelines.steps.model_query import ModelQuery, PromptContext, Question, with_instructions

_SYSTEM = f"""\
You extract data from a passage of a document, given as Markdown. The passage may be the whole document \
or one part of it; the other parts are read separately. An outline or a table's header may come with it, \
for context alone. {pieces.MARKS}

Answer with JSON alone, as {{"data": …, "evidence": [{{"path": …, "quote": …}}]}}.
- data follows the schema below. Take values from the passage only. Give null for whatever it does not \
state, even where the schema requires it. Never guess or work out a value. Give every row of a table or \
list, in order, however many.
- evidence has an entry for each value that is not null. path is the value's JSON Pointer within data, \
such as /total. quote is a few words copied exactly from the passage that hold the whole value, or on \
which your judgement rests. Values that you copied into the items of a list need no entry.

The schema of data:
"""


class PreparedExtraction(NamedTuple):
    """What the model is shown, and what it is to give."""

    context: PromptContext
    answer_schema: dict[str, Any]


class ClaimedData(NamedTuple):
    """The values and quotes that a model gave, before they are verified."""

    data: Any
    quotes: dict[str, str]  # by JSON Pointer


class PieceAnswer(NamedTuple):
    """The model's answer on one piece."""

    blocks: range
    comments: Sequence[Comment]  # those that the piece shows
    location: str
    claimed: ClaimedData | None  # None if the answer was not JSON
    errors: Sequence[str]


def prepare(
    config: ExtractionConfig,
    schema: Schema,
    document: Document[object],
    files: Sequence[supporting.SupportingFile],
    known: KnownFields,
) -> PreparedExtraction | None:
    """Returns what to ask the model; None if the document has no text to show it."""
    if not (found := pieces.cut(document, ids=False, include=config.include)):
        return None
    documents, warnings = supporting.prepare(files, found, config.include)
    context = PromptContext(found, documents, [*concealed.warnings(document, config.include), *warnings])
    return PreparedExtraction(context, schema.answer_form(without=known.fields))


async def ask(
    prepared: PreparedExtraction,
    config: ExtractionConfig,
    instructions: str,
    validate: Validator,
    model: Model,
    usage: TokenUsage,
    progress: Progress,
) -> list[PieceAnswer]:
    """Returns the model's answer on each piece. `validate` is to call `validated`."""
    system = _SYSTEM + json.dumps(config.schema_, ensure_ascii=False)
    system = with_instructions(system, config.instructions, instructions)
    query = ModelQuery(prepared.context, model, usage, progress)
    answers = await query.ask([Question(system, prepared.answer_schema, validate)])
    return [
        PieceAnswer(piece.blocks, piece.comments, piece.location, *answer) for _, piece, answer in answers
    ]


def validated(schema: Schema, answer: Any, known: KnownFields, *, whole: bool) -> ValidatedAnswer:
    """Returns the answer as `ClaimedData`, with what the model should mend. `whole`: it saw all the text."""
    data, evidence = answer, None
    if (
        isinstance(answer, dict)
        and "data" in answer
        and ("evidence" in answer or "data" not in schema.fields)
    ):
        data, evidence = answer["data"], answer.get("evidence")
    if known.fields and isinstance(data, dict):
        data = {name: value for name, value in data.items() if name not in known.fields}
    quotes = {
        entry["path"]: entry["quote"]
        for entry in (evidence if isinstance(evidence, list) else ())
        if isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in ("path", "quote"))
    }
    errors = schema.mendable_errors(data, without=known.fields, whole=whole)
    return ValidatedAnswer(ClaimedData(data, quotes), errors)
