"""What an endpoint's HTTP error means, and what to send instead."""

import re
from collections.abc import Iterator
from dataclasses import replace

from apostil.pipelines.errors import ModelFailed
from apostil.pipelines.llm.protocol import Declined, Rejected, RequestOptions, TooLong

_BAD_REQUEST = {400, 422}
_SMALLER_MAX_TOKENS = (8_192, 4_096)
# There is no common error code for any of these, only each server's own words.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)"  # OpenAI, Azure, Mistral, llama.cpp, LM Studio, OpenRouter
    r"|(prompt|input)( \(\d+ tokens\))? is too long"  # Anthropic, Bedrock, vLLM
    r"|maximum (model|prompt) length"  # vLLM, xAI
    r"|input token count.{0,40} exceeds"  # Gemini
    r"|reduce the length of the (messages|prompt|input)"  # Groq
    r"|`inputs` (tokens|must have less)"  # Text Generation Inference
    r"|too many (input )?tokens|exceeded model token limit",
    re.I,
)
_OVER_MINUTE_LIMIT = re.compile("request too large", re.I)  # one request is more than a minute's tokens
_FILTERED = re.compile(
    r"content[ _](filter|policy|management policy)|invalid_prompt|prohibited_content", re.I
)
_ABOUT_MAX_TOKENS = re.compile(r"max_tokens|(output|maximum) tokens|in the (completion|output)", re.I)
_ABOUT_CACHE = re.compile("cache_control|prompt_cache")


def fallbacks(rejected: Rejected, options: RequestOptions) -> Iterator[RequestOptions]:
    """Yields other ways to send a rejected request, the most promising first. Each asks for less."""
    if rejected.status not in _BAD_REQUEST or _FILTERED.search(rejected.detail):
        return
    if _ABOUT_MAX_TOKENS.search(rejected.detail):
        yield from (replace(options, max_tokens=n) for n in _SMALLER_MAX_TOKENS if n < options.max_tokens)
    if _OVERFLOW.search(rejected.detail):
        return
    if _ABOUT_CACHE.search(rejected.detail):
        yield replace(options, cache=False)
    if options.schema in {"strict", "forced"}:
        yield replace(options, schema="loose")
    yield replace(options, schema="none")  # the prompt describes the answer too
    if options.cache:  # the schema was not the cause
        yield replace(options, schema="strict", cache=False)


def failure(rejected: Rejected) -> ModelFailed:
    """Returns the error to raise. It never repeats the endpoint's text."""
    status, detail = rejected.status, rejected.detail
    if status is None:
        return ModelFailed(
            "The model's endpoint could not be reached, or did not answer in time. "
            "Check APOSTIL_MODEL_BASE_URL and that the model is running."
        )
    if status in _BAD_REQUEST and _FILTERED.search(detail):
        return Declined()
    if status == 413 or (_OVER_MINUTE_LIMIT if status == 429 else _OVERFLOW).search(detail):
        return TooLong()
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
