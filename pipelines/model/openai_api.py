"""Chat completions, as OpenAI and the many compatible servers offer them."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import openai
from msgspec import Meta, Struct

from apostil.pipelines.model import transport
from apostil.pipelines.model.wire import ANSWER, Message, Rejected, Reply


class _Function(Struct):
    arguments: str | dict[str, Any]


class _ToolCall(Struct):
    function: _Function


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class Api:
    def __init__(self, name: str, base_url: str | None, api_key: str | None) -> None:
        self._name = name
        self._client = openai.AsyncOpenAI(
            api_key=api_key or transport.NO_KEY,
            base_url=base_url or "https://api.openai.com/v1",
            max_retries=transport.RETRIES,
            timeout=transport.TIMEOUT,
            http_client=transport.client(transport.bearer(api_key)),
        )
        self._completions = self._client.chat.completions.with_raw_response

    async def send(self, system: str, messages: Sequence[Message], schema: dict[str, Any] | None) -> bytes:
        try:
            response = await self._completions.create(
                model=self._name,
                messages=[{"role": "system", "content": system}, *map(_turn, messages)],
                response_format={"type": "json_schema", "json_schema": {"name": ANSWER, "schema": schema}}
                if schema
                else openai.omit,
            )
        except openai.APIStatusError as error:
            raise Rejected(error.status_code, error.message) from None
        except openai.APIError:
            raise Rejected(None) from None
        return await response.http_response.aread()

    def read(self, body: bytes) -> Reply:
        completion = msgspec.json.decode(body, type=_Completion)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        return Reply(
            _text(choice.message),
            choice.finish_reason == "length",
            usage.prompt_tokens or 0,
            usage.completion_tokens or 0,
        )

    async def close(self) -> None:
        await self._client.close()


def _turn(message: Message) -> Any:
    pictures = [
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{picture}"}}
        for picture in message.pictures
    ]
    content = [*pictures, {"type": "text", "text": message.text}] if pictures else message.text
    return {"role": message.role, "content": content}


def _text(message: _Message) -> str:
    if message.tool_calls:
        arguments = message.tool_calls[0].function.arguments
        return arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    if isinstance(message.content, list):
        return "".join(part.text for part in message.content)
    return message.content or ""
