"""A model's answers in a review, before their quotes are looked for."""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import Struct

from apostil.pipelines.document import Comment
from apostil.pipelines.finding import Severity
from apostil.pipelines.llm import ValidatedAnswer
from apostil.pipelines.steps.config import Included

_FIELDS = {
    "block": {"type": "string"},
    "quote": {"type": "string"},
    "comment": {"type": "string"},
    "severity": {"type": "string", "enum": list(get_args(Severity))},
    "replacement": {"type": ["string", "null"]},
}
_FINDING = {"type": "object", "properties": _FIELDS, "required": list(_FIELDS), "additionalProperties": False}
SCHEMA = {
    "type": "object",
    "properties": {"findings": {"type": "array", "items": _FINDING}},
    "required": ["findings"],
    "additionalProperties": False,
}


class ModelFinding(Struct):
    """A finding as the model gave it."""

    quote: str
    comment: str
    block: str | int | None = None
    severity: str | None = None
    replacement: str | None = None


class PieceFindings(NamedTuple):
    """The model's findings for one step on one piece."""

    rule: str
    blocks: range
    claimed: list[ModelFinding]
    include: frozenset[Included] = frozenset()  # what the model was sent beyond the visible text
    comments: Sequence[Comment] = ()  # those that the piece shows


class ReviewAnswers(NamedTuple):
    """All that the model said about a document."""

    pieces: list[PieceFindings]
    warnings: list[str]
    incomplete: bool  # some of the document was not reviewed


class _Answer(Struct):
    findings: list[ModelFinding]


async def validate(answer: Any) -> ValidatedAnswer:
    """Returns the answer as a list of `ModelFinding`, or says why it is none."""
    try:
        return ValidatedAnswer(
            msgspec.convert({"findings": answer} if isinstance(answer, list) else answer, _Answer).findings
        )
    except msgspec.ValidationError as error:
        return ValidatedAnswer(None, [str(error)])
