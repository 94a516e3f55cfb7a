"""Chat completions, as OpenAI and the many compatible servers offer them."""

import re
from typing import Annotated, Any

import httpx2
import msgspec
import openai
from msgspec import Meta, Struct

from apostil.pipelines.llm import transport
from apostil.pipelines.llm.protocol import ANSWER, Ending, Message, Prompt, Rejected, Reply, RequestOptions
from apostil.pipelines.llm.strict import strict

_AZURE_HOST = re.compile(r"\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$")
_ENDINGS: dict[str, Ending] = {
    "length": "truncated",
    "model_length": "truncated",  # Mistral
    "content_filter": "declined",
    "error": "broken",  # Mistral, OpenRouter
    "abort": "broken",  # vLLM
    "insufficient_system_resource": "broken",  # DeepSeek
}


class _Function(Struct):
    arguments: str | dict[str, Any]


class _ToolCall(Struct):
    function: _Function


class _ContentPart(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_ContentPart] | None = None
    tool_calls: list[_ToolCall] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message | None = None  # Gemini sends none for an answer that it filtered
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class OpenAiProvider:
    """The `Provider` for models named `openai:NAME`."""

    def __init__(self, name: str, base_url: str | None, api_key: str | None) -> None:
        self._name, self._cache_marker = name, _cache_marker(name)
        url, query = transport.split(
            base_url or "https://api.openai.com/v1", "/chat/completions", "/responses"
        )
        headers = transport.bearer(api_key)
        if "api-version" in query or _AZURE_HOST.search(url.host):
            url = _azure_base(url, name, query)
            headers |= {"api-key": api_key} if api_key else {}
        self._client = openai.AsyncOpenAI(
            api_key=api_key or transport.NO_KEY,
            base_url=str(url),
            default_query=query,
            max_retries=transport.RETRIES,
            timeout=transport.TIMEOUT,
            http_client=transport.client(headers),
        )
        self._completions = self._client.chat.completions.with_raw_response

    def request(self, prompt: Prompt, options: RequestOptions) -> dict[str, Any]:
        marker = self._cache_marker if prompt.cache and options.cache else {}
        system: Any = prompt.system
        if marker and not prompt.messages[0].shared:
            system = [{"type": "text", "text": system} | marker]
        turns = [_turn(message, marker) for message in prompt.messages]
        request = {"model": self._name, "messages": [{"role": "system", "content": system}, *turns]}
        if prompt.schema is None or options.schema == "none":
            return request
        answer: dict[str, Any] = {"name": ANSWER, "schema": prompt.schema}
        if options.schema != "loose" and (schema := strict(prompt.schema)):
            answer |= {"schema": schema, "strict": True}
        return request | {"response_format": {"type": "json_schema", "json_schema": answer}}

    async def send(self, request: dict[str, Any]) -> bytes:
        try:
            response = await self._completions.create(**request)
        except openai.APIStatusError as error:
            raise Rejected(error.status_code, error.response.text) from None
        except openai.APIError:
            raise Rejected(None) from None
        body: bytes = await response.http_response.aread()
        return body

    def read(self, body: bytes) -> Reply:
        completion = msgspec.json.decode(body, type=_Completion)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        message = choice.message or _Message()
        reason = (choice.finish_reason or "").partition(":")[0]  # Gemini adds the filter's name
        return Reply(
            _text(message),
            "declined" if message.refusal else _ENDINGS.get(reason, "complete"),
            usage.prompt_tokens or 0,
            usage.completion_tokens or 0,
        )

    async def close(self) -> None:
        await self._client.close()


def _azure_base(url: httpx2.URL, deployment: str, query: dict[str, str]) -> httpx2.URL:
    """Completes an address that names only the Azure resource."""
    if url.path not in {"/", "/openai"}:
        return url
    is_dated = query.get("api-version", "")[:1].isdecimal()
    return url.copy_with(path=f"/openai/deployments/{deployment}" if is_dated else "/openai/v1")


def _cache_marker(model: str) -> dict[str, Any]:
    """Returns what marks the end of a prefix to cache. Other models cache any prefix unasked, or none."""
    if "claude" in model.lower():  # through a router
        return {"cache_control": {"type": "ephemeral"}}
    if re.match(r"gpt-(?![34])\d", model):  # those before 5.6 refuse it, once
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return {}


def _turn(message: Message, cache_marker: dict[str, Any]) -> dict[str, Any]:
    text = message.shared + message.text
    parts: list[dict[str, Any]] = [
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{picture}"}}
        for picture in message.pictures
    ]
    # Some local servers take no list of parts, so there is one only where it is needed.
    if message.shared and (parts or cache_marker):
        parts.insert(0, {"type": "text", "text": message.shared} | cache_marker)
        text = message.text
    return {"role": message.role, "content": [*parts, {"type": "text", "text": text}] if parts else text}


def _text(message: _Message) -> str:
    if message.tool_calls:
        arguments = message.tool_calls[0].function.arguments
        return arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    if isinstance(message.content, list):
        return "".join(part.text for part in message.content)
    return message.content or ""
