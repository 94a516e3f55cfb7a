"""What a caller asked of a job. It may hold their text, so it is stored as a file, not in Redis."""

from functools import lru_cache

from msgspec import Struct

from apostil.pipelines.definition import Definition
from apostil.pipelines.finding import Finding

ORDER = "order.json"


class Input(Struct):
    filename: str
    url: str | None = None
    sha256: str | None = None


class Order(Struct):
    definition: str  # as it was at submission
    inputs: list[Input]  # the document, then those that support it
    annotations: list[Finding]
    instructions: str


@lru_cache(maxsize=512)
def stored_definition(stored: str) -> Definition:
    return Definition.model_validate_json(stored)
