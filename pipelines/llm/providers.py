"""The APIs that a model can be reached through, by the prefix of its name.

Each SDK takes seconds to import, so it is imported only when a model is first called.
"""

from collections.abc import Callable

from apostil.pipelines.llm.protocol import Provider

Connect = Callable[[str, str | None, str | None], Provider]  # the model's name, its base URL, the API key


def _anthropic(name: str, base_url: str | None, api_key: str | None) -> Provider:
    from apostil.pipelines.llm.anthropic_api import AnthropicProvider

    return AnthropicProvider(name, base_url, api_key)


def _openai(name: str, base_url: str | None, api_key: str | None) -> Provider:
    from apostil.pipelines.llm.openai_api import OpenAiProvider

    return OpenAiProvider(name, base_url, api_key)


PROVIDERS: dict[str, Connect] = {"anthropic": _anthropic, "openai": _openai}
