"""Tells from a reply's count of input tokens that the server silently dropped part of the prompt."""

import re
from dataclasses import replace

from apostil.pipelines.llm.protocol import Prompt

_MIN_COUNT = 256  # no context is smaller, so a lower count is a placeholder
_MIN_CONTEXT = 1024
_MARGIN = 0.75  # for tokenizers that split less
_UNSPACED = r"\u0e00-\u0eff\u3000-\ud7ff"  # Thai, Lao, Chinese, Japanese and Korean
_PUNCTUATION = r"!-/:-@\[-`{-~"
# Tokenizers split text about like this before they look anything up, so each piece is a token or more.
_PIECE = re.compile(
    rf"[{_PUNCTUATION}]?[^\s\d{_PUNCTUATION}{_UNSPACED}]+|[{_UNSPACED}]{{1,6}}|\d{{1,3}}|[{_PUNCTUATION}]+"
)


def is_too_low(count: int, prompt: Prompt) -> bool:
    """Returns whether no tokenizer could have made so few tokens of the prompt."""
    texts = [prompt.system, *(message.shared + message.text for message in prompt.messages)]
    return _MIN_COUNT <= count < _MARGIN * sum(len(_PIECE.findall(text)) for text in texts)


def is_context_size(count: int) -> bool:
    """Returns whether a count is all but a power of two, as when Ollama has cut a prompt."""
    return any(n >= _MIN_CONTEXT and n.bit_count() == 1 for n in range(count - 4, count + 2))


def lengthened(prompt: Prompt) -> Prompt:
    """Returns the same prompt with a few more tokens, which a server that cuts it will not count."""
    *earlier, last = prompt.messages
    return replace(
        prompt, messages=[*earlier, replace(last, text=f"{last.text}\n\n(This message ends here.)")]
    )
