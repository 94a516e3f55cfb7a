"""What passes to and from a model, whoever provides it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from apostil.pipelines.errors import ModelFailed

ANSWER = "answer"  # the name of the schema, or of the tool, that a structured answer fills
# Thinking counts too. A much longer answer would not arrive in ten minutes, the limit without streaming.
MAX_TOKENS = 20_000
_MIN_CACHED = 8_000  # characters; providers cache no prefix much shorter

# `truncated` ran into a limit of tokens; `broken` is a failure that a second try may not meet.
Ending = Literal["complete", "truncated", "declined", "broken"]


@dataclass(frozen=True)
class Message:
    """One turn of a conversation."""

    role: Literal["user", "assistant"]
    text: str
    pictures: Sequence[str] = ()  # JPEGs in base64
    shared: str = ""  # goes before the pictures and the text, and is the same in many requests


@dataclass(frozen=True)
class Prompt:
    """All that one call sends."""

    system: str
    messages: Sequence[Message]
    schema: dict[str, Any] | None = None  # of the answer
    cache: bool = False  # whether other prompts start with the same system and shared text


@dataclass(frozen=True)
class RequestOptions:
    """How a prompt is sent. The defaults are the best way, which an endpoint may refuse."""

    # `forced` is for an endpoint that ignores `strict`: the model must call a tool, where the API has that.
    schema: Literal["strict", "forced", "loose", "none"] = "strict"
    cache: bool = True
    max_tokens: int = MAX_TOKENS


@dataclass(frozen=True)
class Reply:
    """What one call gave, and what it cost."""

    text: str  # of the message, or the arguments of its tool call
    ending: Ending = "complete"
    input_tokens: int = 0
    output_tokens: int = 0


def is_worth_caching(system: str, shared: str) -> bool:
    """Returns whether the start that prompts share is long enough for a provider to cache."""
    return len(system) + len(shared) >= _MIN_CACHED


class TooLong(ModelFailed):
    """The request or its answer does not fit the model. A smaller one may."""

    def __init__(self, cause: str = "The text or the answer does not fit the model's limits.") -> None:
        super().__init__(f"{cause} Use a model with a larger context, or fewer supporting documents.")


class Declined(ModelFailed):
    """The model refused, or a content filter stopped the request or its answer. Asking again is no use."""

    def __init__(self) -> None:
        super().__init__(
            "The model refused to answer, or its provider's content filter stopped it. "
            "Use another model, or ask the provider about its filter."
        )


class Rejected(Exception):
    """A call that failed for good. `detail` is the endpoint's text, which may repeat a key or a document."""

    def __init__(self, status: int | None, detail: str = "") -> None:
        super().__init__(status)
        self.status = status  # None: no response came
        self.detail = detail


class Provider(Protocol):
    """One API's way to write a request, send it and read the response."""

    def request(self, prompt: Prompt, options: RequestOptions) -> dict[str, Any]:
        """Returns the request's body. An option that this API lacks changes nothing."""

    async def send(self, request: dict[str, Any]) -> bytes:
        """Returns the response's body. Backs off through rate limits and outages, then raises `Rejected`."""

    def read(self, body: bytes) -> Reply:
        """Raises `msgspec.DecodeError` for a body that is not of this API."""

    async def close(self) -> None: ...
