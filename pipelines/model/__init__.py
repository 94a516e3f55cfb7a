"""Every call to a language model goes through `Model`."""

import asyncio
import importlib
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from apostil.pipelines.errors import ModelFailed
from apostil.pipelines.job import Tokens
from apostil.pipelines.model.wire import Message, Provider, Rejected, Reply, TooLong

__all__ = ["NO_MODEL", "Message", "Model", "TooLong", "Verdict"]

NO_MODEL = (
    "This pipeline needs a language model, and none is configured. "
    "Set APOSTIL_MODEL (anthropic:NAME or openai:NAME) on the server, or use a pipeline that needs none."
)
ATTEMPTS = 3  # at a usable answer
_DEADLINE = 15 * 60  # seconds for one call with all its retries
_MOST_FAULTS = 20  # that are sent back
_BAD_REQUEST = {400, 422}
_OVERFLOW = re.compile(r"context[ _](length|size|window|limit)|prompt is too long|too many tokens", re.I)
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCED = re.compile(r"^```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_OPENING = re.compile(r"[\[{]")
_NOT_JSON = "The answer is not JSON."


class Verdict(NamedTuple):
    """What an answer comes to, and what is wrong with it."""

    value: Any
    faults: Sequence[str] = ()


class Model:
    """One for each process, shared by all its jobs. Failures are `ModelFailed`."""

    def __init__(self, spec: str, base_url: str | None = None, api_key: str | None = None) -> None:
        self._api, _, self._name = spec.strip().partition(":")
        if self._api not in {"anthropic", "openai"} or not self._name:
            raise ValueError("A model is named anthropic:NAME, or openai:NAME for any compatible endpoint.")
        if base_url and not re.match(r"https?://[^/\s]\S*$", base_url := base_url.strip(), re.I):
            raise ValueError("A model's base URL starts with http:// or https:// and a host.")
        if api_key and not re.fullmatch(r"[ -~]*", api_key := api_key.strip()):
            raise ValueError("The model's API key holds characters that no key has. Copy it again.")
        self.spec = spec
        self._base_url, self._api_key = base_url, api_key
        self._provider: Provider | None = None
        self._loading = asyncio.Lock()

    async def answer(self, system: str, messages: Sequence[Message], tokens: Tokens) -> str:
        for _ in range(ATTEMPTS):
            reply = await self._call(system, messages, None, tokens)
            if text := _THINKING.sub("", reply.text).strip():
                return text
        raise ModelFailed("The model's answer is empty. Try again, or use another model.")

    async def structured(
        self,
        system: str,
        question: Message,
        schema: dict[str, Any],
        judge: Callable[[Any], Awaitable[Verdict]],
        tokens: Tokens,
    ) -> Verdict:
        """Asks for JSON, and sends back what `judge` finds wrong with it. Raises `TooLong` if it is cut off.

        Gives the first verdict without faults, or else the last. Its value is None if no answer was JSON.
        """
        verdict, turns = Verdict(None, [_NOT_JSON]), [question]
        for _ in range(ATTEMPTS):
            reply = await self._call(system, turns, schema, tokens)
            if reply.truncated:
                raise TooLong
            if (answer := _json_in(reply.text)) is None:
                faults: Sequence[str] = [_NOT_JSON]
            elif not (faults := (verdict := await judge(answer)).faults):
                break
            complaint = "\n- ".join(["That answer cannot be used:", *faults[:_MOST_FAULTS]])
            turns = [
                question,
                Message("assistant", reply.text.strip() or "(nothing)"),
                Message("user", f"{complaint}\nGive the whole answer again, corrected, as JSON alone."),
            ]
        return verdict

    async def aclose(self) -> None:
        if provider := self._provider:
            self._provider = None
            await provider.close()

    async def _call(
        self, system: str, messages: Sequence[Message], schema: dict[str, Any] | None, tokens: Tokens
    ) -> Reply:
        provider = await self._connected()
        for _ in range(ATTEMPTS):
            with suppress(msgspec.DecodeError, UnicodeError):
                reply = provider.read(await _send(provider, system, messages, schema))
                tokens.input += reply.input_tokens
                tokens.output += reply.output_tokens
                return reply
        raise ModelFailed(
            f"The model's endpoint does not answer as the {self._api} API does. "
            "Check APOSTIL_MODEL and APOSTIL_MODEL_BASE_URL."
        )

    async def _connected(self) -> Provider:
        async with self._loading:
            if self._provider is None:
                self._provider = await asyncio.to_thread(self._load)  # an SDK takes seconds to import
        return self._provider

    def _load(self) -> Provider:
        module = importlib.import_module(f"{__name__}.{self._api}_api")
        provider: Provider = module.Api(self._name, self._base_url, self._api_key)
        return provider


async def _send(
    provider: Provider, system: str, messages: Sequence[Message], schema: dict[str, Any] | None
) -> bytes:
    try:
        async with asyncio.timeout(_DEADLINE):
            return await provider.send(system, messages, schema)
    except TimeoutError:
        raise _failure(None) from None
    except Rejected as rejected:
        if rejected.status == 413 or (rejected.status in _BAD_REQUEST and _OVERFLOW.search(rejected.detail)):
            raise TooLong from None
        if schema is None or rejected.status not in _BAD_REQUEST:
            raise _failure(rejected.status) from None
    # Not every endpoint takes a schema. The prompt describes the answer too.
    return await _send(provider, system, messages, None)


def _failure(status: int | None) -> ModelFailed:
    if status is None:
        return ModelFailed(
            "The model's endpoint could not be reached, or did not answer in time. "
            "Check APOSTIL_MODEL_BASE_URL and that the model is running."
        )
    if status in {401, 403}:
        cause, remedy = "refused the API key", "Check APOSTIL_MODEL_API_KEY."
    elif status in {402, 429}:
        cause, remedy = "is over its rate limit or quota", "Try again later, or raise the account's limit."
    elif status >= 500:
        cause, remedy = "kept failing", "Try again later."
    elif status in _BAD_REQUEST:
        cause = "refused the request"
        remedy = "Check APOSTIL_MODEL, the account's balance, and that the model takes any pictures sent."
    else:
        cause, remedy = "has no such model or address", "Check APOSTIL_MODEL and APOSTIL_MODEL_BASE_URL."
    return ModelFailed(f"The model's endpoint {cause} (HTTP {status}). {remedy}")


def _json_in(text: str) -> Any:
    """The object or array in an answer that may have thoughts, a fence or a sentence around it."""
    text = _THINKING.sub("", text)
    for candidate in (text, *_FENCED.findall(text)):
        if opening := _OPENING.search(candidate):
            end = candidate.rfind("}" if opening[0] == "{" else "]") + 1
            with suppress(msgspec.DecodeError, RecursionError):
                return msgspec.json.decode(candidate[opening.start() : end])
    return None
