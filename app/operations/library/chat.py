"""`ask`, the one tool of a chat pipeline."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from typing import Annotated

from pydantic import Field, StringConstraints

from apostil.app.access.library import LibraryReader
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations import paging
from apostil.app.operations.library.cache import LibraryCache, SearchOutcome
from apostil.app.operations.operation import Arguments, Notify, Operation, PipelineCall, Result
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.library import answering
from apostil.pipelines.library.answering import ChatAnswer, Exchange
from apostil.pipelines.llm import TokenUsage, TooLong
from apostil.storage.accounts.organisations import retention_ms
from apostil.storage.conversations import CitedPassage, Conversations, Turn
from apostil.storage.redis.connection import new_id, now_ms
from apostil.storage.store import Store
from apostil.workers.failures import is_refunded
from apostil.workers.sweeper import Chore

_DIRECTIONS = (
    "Ask in plain words. For a follow-up, pass the `conversation_id` of the last answer. A number such as "
    "[1] in the answer refers to that entry of `sources`."
)
_CUT = "\n\n[The answer was cut here because of its length. Ask for the rest.]"
_PROGRESS_EVERY = 2  # seconds


class Question(Arguments):
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=32_000)]
    conversation_id: str | None = Field(None, max_length=200, description="Leave it out to start afresh.")


class Citation(Result):
    path: str
    section: str


class ChatReply(Result):
    answer: str
    conversation_id: str
    sources: list[Citation]
    notice: str | None = None


def operation(purpose: str) -> Operation[PipelineCall, Question, ChatReply]:
    return Operation("ask", f"{purpose}\n\n{_DIRECTIONS}".lstrip(), Question, ask)


async def ask(call: PipelineCall, given: Question) -> ChatReply:
    conversation, turn, notice = await take_turn(call, given)
    citations = [Citation(source.path, source.section) for source in turn.sources]
    return ChatReply(turn.answer, conversation, citations, notice)


async def take_turn(call: PipelineCall, given: Question) -> tuple[str, Turn, str | None]:
    """Answers a question, for one credit. Returns its conversation's id, the new turn, and any notice."""
    call.pipeline.check_model(call.services.model is not None)
    conversations, started = Conversations(call.store.redis), time.monotonic()
    history = await _history(call, conversations, given.conversation_id)
    conversation = given.conversation_id or new_id("conv")
    async with _reporting(call.notify):
        found = await _retrieve(call, given.message, history) if call.pipeline.library else None
        async with _charged(call, started) as tokens:
            text, sources, truncated = await _answer(call, given.message, history, found, tokens)
            if (shown := paging.text_page(text.encode()).decode()) != text or truncated:
                text = shown + _CUT
            cited = (CitedPassage(hit.page.path, hit.passage.section, hit.passage.start) for hit in sources)
            turn = Turn(given.message, text, sources=tuple(cited))
            await conversations.add(call.account, conversation, turn)
    return conversation, turn, found.notice if found else None


async def expire_conversations(store: Store) -> None:
    """Deletes the conversations that have passed their organisation's retention."""
    for name in await store.organisations.names():
        if org := await store.organisations.get(name):
            await Conversations(store.redis).forget(name, now_ms() - retention_ms(org.retention_days))


CHORES: list[Chore] = [expire_conversations]


async def _history(
    call: PipelineCall, conversations: Conversations, conversation: str | None
) -> list[Exchange]:
    turns = await conversations.turns(call.account, conversation) if conversation else []
    if conversation and not turns:
        raise Refusal(
            RefusalCode.NOT_FOUND,
            "There is no such conversation for this key and pipeline; it may have passed its retention. "
            "Leave conversation_id out to start a new one.",
        )
    return [(turn.question, turn.answer) for turn in turns]


async def _retrieve(call: PipelineCall, question: str, history: list[Exchange]) -> SearchOutcome:
    reader = LibraryReader(call.caller.org.name, signed_in=True, groups=call.caller.groups)
    queries = answering.queries(question, history)
    return await call.services.shared(LibraryCache).search(reader, queries, answering.MAX_PASSAGES)


async def _answer(
    call: PipelineCall,
    question: str,
    history: list[Exchange],
    found: SearchOutcome | None,
    tokens: TokenUsage,
) -> ChatAnswer:
    hits = found.hits if found else None
    if (model := call.services.model) is None:
        return answering.from_passages(hits or [])
    try:
        return await answering.from_model(model, call.pipeline.instructions, question, history, hits, tokens)
    except TooLong:
        raise Refusal(
            RefusalCode.TOO_LARGE, "The message does not fit the model's context. Shorten it."
        ) from None


@asynccontextmanager
async def _charged(call: PipelineCall, started: float) -> AsyncIterator[TokenUsage]:
    """Takes the credit, and counts what was used however the answer ends."""
    paid = await call.store.usage.charge(call.account)
    tokens, failures = TokenUsage(), 0
    try:
        yield tokens
    except Exception as error:
        failures = 1
        if is_refunded(error.code if isinstance(error, Refusal | PipelineError) else "crashed", tokens):
            await call.store.usage.refund(call.account, paid)
        raise
    finally:
        spent = round((time.monotonic() - started) * 1000)
        await asyncio.shield(
            call.store.usage.count(
                call.account, tokens.input, tokens.output, milliseconds=spent, failures=failures
            )
        )


@asynccontextmanager
async def _reporting(notify: Notify) -> AsyncIterator[None]:
    """Reports progress while the context lasts, so that a client does not give up on a slow answer."""

    async def report() -> None:
        for step in count(1):
            await asyncio.sleep(_PROGRESS_EVERY)
            await notify(step, "working on the answer")

    reporter = asyncio.create_task(report())
    try:
        yield
    finally:
        reporter.cancel()
        await asyncio.gather(reporter, return_exceptions=True)
