"""Extraction: JSON that follows a schema, with the place of each value in the document."""

import json
from typing import Any

from apostil.pipelines.definition import Definition
from apostil.pipelines.llm import Model, Verdict
from apostil.pipelines.runners.job import Assignment, Host, Outcome, Tokens
from apostil.pipelines.steps import pieces
from apostil.pipelines.steps.consult import FINISHING, READING, Consultation, Question, instructed
from apostil.pipelines.steps.extract import passes

_STAGE = "extracting"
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


async def extract(assignment: Assignment, host: Host, model: Model | None, tokens: Tokens) -> Outcome:
    begun = await host.parse("reading", READING, passes.begin, assignment, model is not None)
    if isinstance(begun, Outcome):
        return begun
    assert model is not None
    definition = assignment.definition
    consultation = Consultation(begun.material, host, _STAGE, model, tokens)
    whole = len(begun.material.pieces) == 1

    async def judge(answer: Any) -> Verdict:
        here = (consultation.progress, consultation.progress)
        return await host.parse(_STAGE, here, passes.judge, definition, answer, begun.known, whole)

    system = _SYSTEM + json.dumps(definition.schema_, ensure_ascii=False)
    system = instructed(system, definition.instructions, assignment.instructions)
    answers = await consultation.ask([Question(system, begun.form, judge)])
    parts = [passes.Part(piece.blocks, piece.location, verdict) for _, piece, verdict in answers]
    warnings = begun.material.warnings
    return await host.parse("verifying", FINISHING, passes.finish, assignment, begun.known, parts, warnings)


def mistakes(definition: Definition) -> list[tuple[str, str]]:
    from apostil.pipelines.steps.extract import fields
    from apostil.pipelines.steps.extract.schema import BadSchema, Schema

    try:
        schema = Schema(definition.schema_ or {})
    except BadSchema as error:
        return [(".".join(["schema", *map(str, error.path)]), error.mistake)]
    return list(fields.mistakes(definition.patterns, schema))
