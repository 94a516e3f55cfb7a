"""A contract's parties and definitions, which a model is shown with each piece of it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from apostil.pipelines.document import Document
from apostil.pipelines.steps import concealed
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.term_definitions import TermDefinition, definitions, relies_on_definitions
from apostil.pipelines.steps.pieces import Piece

_MAX_PARTIES, _MAX_DEFINITIONS, _MAX_ENTRY = 1_500, 2_500, 300  # characters
_OPENING = 3_000  # characters
_MAX_TERMS = 1_000
_BETWEEN = re.compile(r"(?i)\b(?:between|among|entre|zwischen)\b")
_SENTENCE_END = re.compile(r"(?<=[a-z)”\"]{4})\. (?=[A-Z“\"])")


def with_definitions(document: Document[object], pieces: Sequence[Piece]) -> list[Piece]:
    """Returns the pieces, each with the parties and the definitions of the terms that it uses.

    These come from visible text alone. A document of one piece needs none.
    """
    if len(pieces) < 2:
        return list(pieces)
    context = CheckContext(concealed.blanked(document, include=()))
    if context.is_workbook or not relies_on_definitions(context):
        return list(pieces)
    found = [entry for entry in context.shared(definitions) if entry.style != "mentions"][:_MAX_TERMS]
    opening = _parties(context, found)
    parties = context.text[opening.start : opening.stop]
    entries: dict[str, str] = {}
    for definition in sorted(found, key=lambda definition: definition.style == "points"):
        if definition.term not in entries and definition.start not in opening:
            entries[definition.term] = _entry(context, definition)
    return [replace(piece, parties=parties, definitions=_used(entries, piece.text)) for piece in pieces]


def _parties(context: CheckContext, found: Sequence[TermDefinition]) -> range:
    """Returns the offsets of the opening paragraphs that say whom the contract binds, and name them."""
    named = [definition.start for definition in found if definition.style == "names"]
    first = named[0] if named else 0
    between = _BETWEEN.search(context.text, max(first - _MAX_PARTIES // 2, 0), first or _OPENING)
    if not (named or between):
        return range(0)
    first = between.start() if between else first
    start = first - len(context.before(first, _MAX_ENTRY))
    # Without names in brackets, the parties follow "between" on lines of their own.
    last = max((at for at in named if at < start + _MAX_PARTIES), default=first + _MAX_ENTRY)
    return range(start, min(last + len(context.after(last, _MAX_PARTIES)), start + _MAX_PARTIES))


def _entry(context: CheckContext, definition: TermDefinition) -> str:
    """Returns the words that define a term: those after it, or for a name in brackets those before."""
    start, length = definition.start, len(definition.term)
    if definition.style == "names":
        sentence = _SENTENCE_END.split(context.before(start, _MAX_ENTRY))[-1]
        return sentence + context.after(start, length + 2)
    words = context.before(start, 1).strip() + context.after(start, _MAX_ENTRY + 1)
    return words if len(words) <= _MAX_ENTRY else f"{words[:_MAX_ENTRY].rpartition(' ')[0]} […]"


def _used(entries: dict[str, str], text: str) -> str:
    """Returns as many as fit of the definitions that a text uses, the most used first."""
    text = " ".join(text.split())
    uses = {term: text.count(term.removesuffix("s")) for term in entries}
    chosen, room = [], _MAX_DEFINITIONS
    for term in sorted(filter(uses.get, entries), key=lambda term: -uses[term]):
        if len(entries[term]) < room and entries[term] not in chosen:
            chosen.append(entries[term])
            room -= len(entries[term]) + 1
    return "\n".join(chosen)
