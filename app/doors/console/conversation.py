"""A conversation with a chat pipeline, as Try it shows it."""

import asyncio
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from apostil.app.doors.console import library, markdown
from apostil.app.doors.console.request import SignedInRequest
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.library import chat
from apostil.app.operations.operation import PipelineCall, parse
from apostil.storage.conversations import CitedPassage, Conversations, Turn


class ShownAnswer(NamedTuple):
    """One turn, ready for its template."""

    question: str
    html: Markup
    sources: list[tuple[CitedPassage, str]]  # each with its address


async def ask(request: SignedInRequest, call: PipelineCall) -> Response:
    """Answers the form's question with the fragment that shows the answer."""
    arguments = {name: request.text(name) for name in ("message", "conversation_id") if request.text(name)}
    try:
        conversation, turn, _ = await chat.take_turn(call, parse(chat.Question, arguments))
    except Refusal as refusal:
        if refusal.code != RefusalCode.NOT_FOUND:
            raise
        message = "This conversation has been deleted after its time was up. Choose Start afresh."
        raise Refusal(refusal.code, message) from None
    return request.page("answer.html", conversation=conversation, answer=await _shown(request, turn))


async def earlier_answers(request: SignedInRequest, call: PipelineCall) -> list[ShownAnswer]:
    """Returns the turns of the conversation that the address names, if it is the user's own."""
    conversation = request.query("conversation")
    turns = await Conversations(request.store.redis).turns(call.account, conversation) if conversation else []
    return [await _shown(request, turn) for turn in turns]


async def _shown(request: SignedInRequest, turn: Turn) -> ShownAnswer:
    visible = (await library.call_of(request).view()).pages if turn.sources else {}
    pages = [visible[source.path] for source in turn.sources if source.path in visible]
    html = await asyncio.to_thread(markdown.render, turn.answer, pages, keep_lines=True)
    sources = [(source, markdown.address_of(source.path, at=source.start)) for source in turn.sources]
    return ShownAnswer(turn.question, html, sources)
