"""Whose fault a failed job is: what its caller is told, and whether its credit comes back."""

from apostil.pipelines.llm import TokenUsage
from apostil.workers.parsers.parser import ParserBug
from apostil.workers.parsers.process import traceback_of

OUR_BUG = (
    "Apostil met a fault of its own, and has logged where. The file is not to blame. "
    "Report it to whoever runs Apostil."
)
PARSER_DIED = "Apostil's parser crashed on this document. Save the document anew and submit that."
_REFUNDED = {"unreadable", "password_protected", "needs_ocr", "model_not_configured", "crashed"}


def is_refunded(code: str, tokens: TokenUsage) -> bool:
    """Says whether a job whose files arrived, or a question, gets its credit back.

    A model that never answered is a fault of ours. Once it has, what it was given may be the cause.
    """
    return code in _REFUNDED or (code == "model_failed" and not tokens.input + tokens.output)


def traceback_for_log(error: Exception) -> str:
    """Returns where a bug of ours was raised, without its words, which may be a document's."""
    return str(error) if isinstance(error, ParserBug) else traceback_of(error)
