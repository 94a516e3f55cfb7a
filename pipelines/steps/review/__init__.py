"""The `review` step: a language model's findings, on words that are really there."""

import json
from collections import defaultdict

from apostil.pipelines import ocr
from apostil.pipelines.definition import Included, Review
from apostil.pipelines.document import Progress, block_id
from apostil.pipelines.llm import Model
from apostil.pipelines.runners.job import Assignment, Host, Outcome, Tokens
from apostil.pipelines.steps import concealed, pieces
from apostil.pipelines.steps.consult import (
    ASKING,
    FINISHING,
    READING,
    Consultation,
    Material,
    Question,
    instructed,
)
from apostil.pipelines.steps.review.remarks import SCHEMA, Remarks, judge

_SYSTEM = f"""\
You review a passage of a document, given as Markdown. Each paragraph or cell starts with its block id, \
such as [b12]. An outline or a table's header may come with it, for context alone. The document may go \
on before and after the passage, so do not report something as missing merely because the passage lacks \
it. {pieces.MARKS}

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


async def review(assignment: Assignment, host: Host, model: Model, tokens: Tokens) -> Outcome:
    # Steps that are shown the same text share its pieces.
    by_include: dict[frozenset[Included], list[Review]] = defaultdict(list)
    for step in assignment.definition.steps:
        if step.review:
            by_include[frozenset(step.review.include)].append(step.review)
    materials = await host.parse("reading", READING, _gather, assignment, list(by_include))
    warnings = list(dict.fromkeys(warning for material in materials for warning in material.warnings))
    remarks, incomplete = [], False
    for turn, ((include, steps), material) in enumerate(zip(by_include.items(), materials, strict=True)):
        questions = [
            Question(instructed(_SYSTEM, step.instructions, assignment.instructions), SCHEMA, judge)
            for step in steps
        ]
        consultation = Consultation(material, _share(host, turn, len(materials)), "reviewing", model, tokens)
        incomplete |= not material.pieces
        for question, piece, verdict in await consultation.ask(questions, unusable=_UNUSABLE):
            name, blocks = steps[question].name, piece.blocks
            if verdict.faults:
                incomplete = True
                warnings.append(
                    f"Not reviewed by the step “{name}”: {piece.location} "
                    f"(blocks {block_id(blocks[0])} to {block_id(blocks[-1])}). {verdict.faults[0]}"
                )
            else:
                remarks.append(Remarks(name, blocks, verdict.value, include))
    return await host.parse("writing", FINISHING, _write, assignment, remarks, warnings, incomplete)


def _share(host: Host, turn: int, turns: int) -> Host:
    """Returns a host that reports one consultation's progress as its share of them all."""
    start, end = ASKING
    return Host(lambda stage, done: host.report(stage, start + (turn * (end - start) + done - start) / turns))


def _gather(
    progress: Progress, assignment: Assignment, includes: list[frozenset[Included]]
) -> list[Material]:
    from apostil.pipelines import formats
    from apostil.pipelines.steps import supporting

    with ocr.remembering(assignment.folder):
        document = formats.read(assignment.document.path.read_bytes(), progress)
    materials = []
    for include in includes:
        if found := pieces.cut(document, ids=True, include=include):
            materials.append(Material(found, *supporting.references(assignment.supporting, found, include)))
        else:
            materials.append(Material([], warnings=["The document has no text for the model to review."]))
    materials[0].warnings += concealed.warnings(document, frozenset().union(*includes))
    return materials


def _write(
    progress: Progress, assignment: Assignment, remarks: list[Remarks], warnings: list[str], incomplete: bool
) -> Outcome:
    from apostil.pipelines.runners import document as deliver
    from apostil.pipelines.steps.review import placing

    with ocr.remembering(assignment.folder):
        document = deliver.read(progress, assignment)
    findings, dropped = placing.place(document, remarks)
    if dropped:
        warnings = [
            *warnings,
            f"Dropped {dropped:,} of the model's findings, whose quoted words are not in the document.",
        ]
    return deliver.deliver(progress, assignment, document, findings, warnings, incomplete=incomplete)
