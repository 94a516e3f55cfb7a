"""What a model says of a piece, before any of it is believed."""

from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import Struct

from apostil.pipelines.definition import Included
from apostil.pipelines.finding import Severity
from apostil.pipelines.llm import Verdict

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


class Remark(Struct):
    quote: str
    comment: str
    block: str | int | None = None
    severity: str | None = None
    replacement: str | None = None


class Remarks(NamedTuple):
    """Those of one step on one piece."""

    rule: str
    blocks: range
    remarks: list[Remark]
    include: frozenset[Included] = frozenset()  # what the model was sent beyond the visible text


class _Answer(Struct):
    findings: list[Remark]


async def judge(answer: Any) -> Verdict:
    try:
        return Verdict(
            msgspec.convert({"findings": answer} if isinstance(answer, list) else answer, _Answer).findings
        )
    except msgspec.ValidationError as error:
        return Verdict(None, [str(error)])
