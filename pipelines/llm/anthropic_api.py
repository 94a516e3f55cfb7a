"""Anthropic's Messages API."""

from typing import Any

import anthropic
import msgspec
from msgspec import Struct

from apostil.pipelines.llm import transport
from apostil.pipelines.llm.protocol import ANSWER, Ending, Message, Prompt, Rejected, Reply, RequestOptions
from apostil.pipelines.llm.strict import strict

_CACHED = {"cache_control": {"type": "ephemeral"}}
_TOOL = {"name": ANSWER, "description": "Records the answer. Give your whole answer in one call of this."}
_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "declined",
    "schema_enforcement_failed": "broken",
}


class _ContentBlock(Struct):
    type: str = "text"
    text: str = ""
    input: Any = None


class _Usage(Struct):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None


class _Message(Struct):
    content: list[_ContentBlock]
    stop_reason: str | None = None
    usage: _Usage | None = None


class AnthropicProvider:
    """The `Provider` for models named `anthropic:NAME`."""

    def __init__(self, name: str, base_url: str | None, api_key: str | None) -> None:
        headers = {"anthropic-version": "2023-06-01", **transport.bearer(api_key)}
        if base_url and api_key:
            headers["X-Api-Key"] = api_key  # compatible servers read one header or the other
        self._name = name
        # The SDK adds /v1, which people used to OpenAI's addresses have typed already.
        url, query = transport.split(base_url or "https://api.anthropic.com", "/messages", "/v1")
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key or transport.NO_KEY,
            base_url=str(url),
            default_query=query,
            max_retries=transport.RETRIES,
            timeout=transport.TIMEOUT,
            http_client=transport.client(headers),
            open_telemetry=False,
        )
        self._messages = self._client.messages.with_raw_response

    def request(self, prompt: Prompt, options: RequestOptions) -> dict[str, Any]:
        cache = prompt.cache and options.cache
        request = {
            "model": self._name,
            "max_tokens": options.max_tokens,
            "system": prompt.system,
            "messages": [_turn(message, cache) for message in prompt.messages],
        }
        if cache and not prompt.messages[0].shared:
            request["system"] = [{"type": "text", "text": prompt.system} | _CACHED]
        if prompt.schema is None or options.schema == "none":
            return request
        if options.schema == "strict" and (schema := strict(prompt.schema)):
            return request | {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
        if options.schema == "forced":  # which Anthropic's current models refuse
            request["tool_choice"] = {"type": "tool", "name": ANSWER}
        return request | {"tools": [_TOOL | {"input_schema": prompt.schema}]}  # a tool takes any schema

    async def send(self, request: dict[str, Any]) -> bytes:
        try:
            response = await self._messages.create(**request)
        except anthropic.APIStatusError as error:
            raise Rejected(error.status_code, error.response.text) from None
        except anthropic.APIError:
            raise Rejected(None) from None
        body: bytes = await response.http_response.aread()
        return body

    def read(self, body: bytes) -> Reply:
        message = msgspec.json.decode(body, type=_Message)
        usage = message.usage or _Usage()
        calls = [block.input for block in message.content if block.type == "tool_use"]
        read = (usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens)
        return Reply(
            msgspec.json.encode(calls[0]).decode() if calls else "".join(b.text for b in message.content),
            _ENDINGS.get(message.stop_reason, "complete"),
            sum(filter(None, read)),
            usage.output_tokens or 0,
        )

    async def close(self) -> None:
        await self._client.close()


def _turn(message: Message, cache: bool) -> dict[str, Any]:
    blocks: list[dict[str, Any]] = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": picture}}
        for picture in message.pictures
    ]
    if message.shared:
        blocks.insert(0, {"type": "text", "text": message.shared, **(_CACHED if cache else {})})
    content = [*blocks, {"type": "text", "text": message.text}] if blocks else message.text
    return {"role": message.role, "content": content}
