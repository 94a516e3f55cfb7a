"""Talks to a language model, whoever provides it. Every call goes through `Model`."""

from apostil.pipelines.llm.model import Model, ValidatedAnswer, Validator
from apostil.pipelines.llm.protocol import Message, TooLong, is_worth_caching
from apostil.pipelines.llm.usage import TokenUsage

__all__ = ["Message", "Model", "TokenUsage", "TooLong", "ValidatedAnswer", "Validator", "is_worth_caching"]
