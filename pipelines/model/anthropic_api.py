"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

import anthropic
import msgspec
from msgspec import Struct

from apostil.pipelines.model import transport
from apostil.pipelines.model.wire import ANSWER, Message, Rejected, Reply

_STRUCTURED_TOKENS = 16_000
_PLAIN_TOKENS = 8_192  # a plain request is also the second try, so it asks for what any endpoint gives


class _Block(Struct):
    type: str = "text"
    text: str = ""
    input: Any = None


class _Usage(Struct):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class Api:
    def __init__(self, name: str, base_url: str | None, api_key: str | None) -> None:
        headers = {"anthropic-version": "2023-06-01", **transport.bearer(api_key)}
        if base_url and api_key:
            headers["X-Api-Key"] = api_key  # compatible servers read one header or the other
        self._name = name
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key or transport.NO_KEY,
            # The SDK adds /v1, which people used to OpenAI's addresses have typed already.
            base_url=(base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1"),
            max_retries=transport.RETRIES,
            timeout=transport.TIMEOUT,
            http_client=transport.client(headers),
            open_telemetry=False,
        )
        self._messages = self._client.messages.with_raw_response

    async def send(self, system: str, messages: Sequence[Message], schema: dict[str, Any] | None) -> bytes:
        try:
            response = await self._messages.create(
                model=self._name,
                max_tokens=_STRUCTURED_TOKENS if schema else _PLAIN_TOKENS,
                system=system,
                messages=list(map(_turn, messages)),
                tools=[{"name": ANSWER, "description": "Records the answer.", "input_schema": schema}]
                if schema
                else anthropic.omit,
                tool_choice={"type": "tool", "name": ANSWER} if schema else anthropic.omit,
            )
        except anthropic.APIStatusError as error:
            raise Rejected(error.status_code, error.message) from None
        except anthropic.APIError:
            raise Rejected(None) from None
        return await response.http_response.aread()

    def read(self, body: bytes) -> Reply:
        message = msgspec.json.decode(body, type=_Message)
        usage = message.usage or _Usage()
        calls = [block.input for block in message.content if block.type == "tool_use"]
        read = (usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens)
        return Reply(
            msgspec.json.encode(calls[0]).decode() if calls else "".join(b.text for b in message.content),
            message.stop_reason in {"max_tokens", "model_context_window_exceeded"},
            sum(filter(None, read)),
            usage.output_tokens or 0,
        )

    async def close(self) -> None:
        await self._client.close()


def _turn(message: Message) -> Any:
    pictures = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": picture}}
        for picture in message.pictures
    ]
    content = [*pictures, {"type": "text", "text": message.text}] if pictures else message.text
    return {"role": message.role, "content": content}
