"""Sends a prompt in the best way that an endpoint takes, and remembers that way."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from apostil.pipelines.llm import rejections
from apostil.pipelines.llm.protocol import Prompt, Provider, Rejected, RequestOptions

_DEADLINE = 15 * 60  # seconds for one request with all its retries
_REMEMBERED_FOR = 3600  # seconds; an endpoint may be upgraded, or have refused by chance


class Endpoint:
    """A provider, and the request options that it has been found to accept."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        # By schema, so that one pipeline's unusual schema costs the others nothing. With when to forget.
        self._accepted: dict[bytes, tuple[RequestOptions, float]] = {}

    async def send(self, prompt: Prompt) -> bytes:
        """Returns the response's body, or raises `ModelFailed`."""
        first = options = self._recall(prompt)
        sent = [self.provider.request(prompt, options)]
        while True:
            try:
                async with asyncio.timeout(_DEADLINE):
                    body = await self.provider.send(sent[-1])
            except TimeoutError:
                raise rejections.failure(Rejected(None)) from None
            except Rejected as rejected:
                if (untried := next(self._untried(prompt, rejected, options, sent), None)) is None:
                    raise rejections.failure(rejected) from None
                options, request = untried
                sent.append(request)
            else:
                if options != first:  # only a success shows what the endpoint objected to
                    self._remember(prompt, options)
                return body

    def note_schema_ignored(self, prompt: Prompt) -> None:
        """Switches to a forced tool call, for a server that ignored a strict schema."""
        if (options := self._recall(prompt)).schema == "strict":
            self._remember(prompt, replace(options, schema="forced"))

    def _recall(self, prompt: Prompt) -> RequestOptions:
        now = time.monotonic()
        self._accepted = {key: entry for key, entry in self._accepted.items() if entry[1] > now}
        entry = self._accepted.get(msgspec.json.encode(prompt.schema))
        return entry[0] if entry else RequestOptions()

    def _remember(self, prompt: Prompt, options: RequestOptions) -> None:
        self._accepted[msgspec.json.encode(prompt.schema)] = options, time.monotonic() + _REMEMBERED_FOR

    def _untried(
        self, prompt: Prompt, rejected: Rejected, options: RequestOptions, sent: list[dict[str, Any]]
    ) -> Iterator[tuple[RequestOptions, dict[str, Any]]]:
        for fallback in rejections.fallbacks(rejected, options):
            if (request := self.provider.request(prompt, fallback)) not in sent:
                yield fallback, request
