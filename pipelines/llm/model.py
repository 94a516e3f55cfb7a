"""Asks a model for words or for JSON, and asks again until the answer is usable."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from apostil.pipelines.errors import ModelFailed
from apostil.pipelines.llm import truncation
from apostil.pipelines.llm.endpoint import Endpoint
from apostil.pipelines.llm.protocol import Declined, Message, Prompt, Reply, TooLong, is_worth_caching
from apostil.pipelines.llm.providers import PROVIDERS
from apostil.pipelines.llm.usage import TokenUsage

_MAX_ATTEMPTS = 3  # at a usable answer
_MAX_ERRORS = 20  # that are sent back
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
_FENCED = re.compile(r"^```\w*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_OPENING = re.compile(r"[\[{]")
_NOT_JSON = "The answer is not JSON."


class ValidatedAnswer(NamedTuple):
    """A model's answer in the form that its caller wants, and what is wrong with it."""

    value: Any
    errors: Sequence[str] = ()


Validator = Callable[[Any], Awaitable[ValidatedAnswer]]


class Model:
    """A language model. A process has one, which all its jobs share. Failures are `ModelFailed`."""

    def __init__(self, spec: str, base_url: str | None = None, api_key: str | None = None) -> None:
        self._api, _, self._name = spec.strip().partition(":")
        if self._api not in PROVIDERS or not self._name:
            raise ValueError("A model is named anthropic:NAME, or openai:NAME for any compatible endpoint.")
        if base_url and not re.match(r"https?://[^/\s]\S*$", base_url := base_url.strip(), re.I):
            raise ValueError("A model's base URL starts with http:// or https:// and a host.")
        if api_key and not re.fullmatch(r"[ -~]*", api_key := api_key.strip()):
            raise ValueError("The model's API key holds characters that no key has. Copy it again.")
        self.spec = spec
        self._base_url, self._api_key = base_url, api_key
        self._endpoint: Endpoint | None = None
        self._loading = asyncio.Lock()

    async def answer(self, system: str, messages: Sequence[Message], usage: TokenUsage) -> Reply:
        """Returns a reply in words, whose `ending` says if it was cut off. Raises `TooLong` if none fit."""
        for _ in range(_MAX_ATTEMPTS):
            reply = await self._call(Prompt(system, messages), usage)
            if text := _THINKING.sub("", reply.text).strip():
                return replace(reply, text=text)
            if reply.ending == "truncated":
                raise TooLong
        raise ModelFailed("The model's answer is empty. Try again, or use another model.")

    async def structured(
        self,
        system: str,
        question: Message,
        schema: dict[str, Any],
        validate: Validator,
        usage: TokenUsage,
    ) -> ValidatedAnswer:
        """Asks for JSON, and sends back what `validate` finds wrong with it.

        Returns the first answer without errors, or else the last, whose value is None if no answer was JSON.
        Raises `TooLong` if an answer is cut off.
        """
        validated, turns = ValidatedAnswer(None, [_NOT_JSON]), [question]
        cache = is_worth_caching(system, question.shared)
        for _ in range(_MAX_ATTEMPTS):
            prompt = Prompt(system, turns, schema, cache)
            reply = await self._call(prompt, usage)
            if reply.ending == "truncated":
                raise TooLong
            if (answer := _json_in(reply.text)) is None:
                errors: Sequence[str] = [_NOT_JSON]
                (await self._connected()).note_schema_ignored(prompt)
            elif not (errors := (validated := await validate(answer)).errors):
                break
            complaint = "\n- ".join(["That answer cannot be used:", *errors[:_MAX_ERRORS]])
            turns = [
                question,
                Message("assistant", reply.text.strip() or "(nothing)"),
                Message("user", f"{complaint}\nGive the whole answer again, corrected, as JSON alone."),
            ]
        return validated

    async def aclose(self) -> None:
        """Closes its connections. The next call opens new ones."""
        if endpoint := self._endpoint:
            self._endpoint = None
            await endpoint.provider.close()

    async def _call(self, prompt: Prompt, usage: TokenUsage) -> Reply:
        """Returns a reply to the whole prompt."""
        reply = await self._reply(prompt, usage)
        count = reply.input_tokens
        is_cut = truncation.is_too_low(count, prompt)
        # A count that may be chance is tested with a second call. The providers' own endpoints never cut.
        if not is_cut and self._base_url and truncation.is_context_size(count):
            is_cut = (await self._reply(truncation.lengthened(prompt), usage)).input_tokens <= count
        if is_cut:
            raise TooLong(
                f"The model's server read only {count:,} tokens of the prompt, and dropped the rest."
            )
        return reply

    async def _reply(self, prompt: Prompt, usage: TokenUsage) -> Reply:
        endpoint = await self._connected()
        failure = (
            f"The model's endpoint does not answer as the {self._api} API does. "
            "Check APOSTIL_MODEL and APOSTIL_MODEL_BASE_URL."
        )
        for _ in range(_MAX_ATTEMPTS):
            with suppress(msgspec.DecodeError, UnicodeError):
                reply = endpoint.provider.read(await endpoint.send(prompt))
                usage.input += reply.input_tokens
                usage.output += reply.output_tokens
                if reply.ending == "declined":
                    raise Declined
                if reply.ending != "broken":
                    return reply
                failure = "The model's endpoint kept breaking off its answer. Try again later."
        raise ModelFailed(failure)

    async def _connected(self) -> Endpoint:
        async with self._loading:
            if self._endpoint is None:
                connect = PROVIDERS[self._api]  # in a thread, since it imports an SDK
                provider = await asyncio.to_thread(connect, self._name, self._base_url, self._api_key)
                self._endpoint = Endpoint(provider)
        return self._endpoint


def _json_in(text: str) -> Any:
    """Returns the JSON in an answer that may have thoughts, a fence or a sentence around it."""
    text = _THINKING.sub("", text)
    for candidate in (text, *_FENCED.findall(text)):
        if opening := _OPENING.search(candidate):
            end = candidate.rfind("}" if opening[0] == "{" else "]") + 1
            with suppress(msgspec.DecodeError, RecursionError):
                return msgspec.json.decode(candidate[opening.start() : end])
    return None
