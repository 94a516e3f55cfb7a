"""What passes to and from a model, whoever provides it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from apostil.pipelines.errors import ModelFailed

ANSWER = "answer"  # the name of the schema, or of the tool, that a structured answer fills


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    pictures: Sequence[str] = ()  # JPEGs in base64


@dataclass(frozen=True)
class Reply:
    text: str  # of the message, or the arguments of its tool call
    truncated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class TooLong(ModelFailed):
    """The request or its answer does not fit the model. A smaller one may."""

    def __init__(self) -> None:
        super().__init__(
            "The text or the answer does not fit the model's limits. "
            "Use a model with a larger context, or fewer supporting documents."
        )


class Rejected(Exception):
    """A call that failed for good. `detail` is the endpoint's text, which may repeat a key or a document."""

    def __init__(self, status: int | None, detail: str = "") -> None:
        super().__init__(status)
        self.status = status  # None: no response came
        self.detail = detail


class Provider(Protocol):
    async def send(self, system: str, messages: Sequence[Message], schema: dict[str, Any] | None) -> bytes:
        """The response's body. Backs off through rate limits and outages, then raises `Rejected`."""

    def read(self, body: bytes) -> Reply:
        """Raises `msgspec.DecodeError` for a body that is not of this API."""

    async def close(self) -> None: ...
