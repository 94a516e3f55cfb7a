"""Keeps JSON bodies quick to parse: refuses one with too many values, and sets large files aside."""

import asyncio
import time
from typing import Any

from starlette.requests import Request
from starlette.types import Message, Receive

from apostil.app.doors.http import too_large
from apostil.app.doors.http.inline_files import InlineFiles
from apostil.app.errors import Refusal, RefusalCode

MAX_VALUES = 100_000  # 5,000 annotations with every field are 35,000
_FEW_VALUES, _VALUES_PER_SECOND = 2_000, 500_000
_MAX_PARSED_WHOLE = 1024**2  # bytes
_next_turns: dict[str, float] = {}  # by organisation


class ValueCounter:
    """Counts the members of objects and arrays in JSON that comes in pieces, without parsing it."""

    def __init__(self) -> None:
        self.values = 0
        self._in_string = False
        self._escaping = False  # the last piece ended between a backslash and its character

    def feed(self, piece: bytes) -> None:
        if not piece:
            return
        if self._escaping:
            piece, self._escaping = piece[1:], False
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
            self._escaping = piece.endswith(b"\\")
        parts = piece.split(b'"') if b'"' in piece else [piece]
        outside = b"".join(parts[self._in_string :: 2])
        self._in_string ^= len(parts) % 2 == 0
        self.values += sum(map(outside.count, b",[{"))


def limited(request: Request, receive: Receive, max_bytes: int) -> Receive:
    """Wraps `receive`. What is parsed from it must go through `with_files`.

    The door has set `state.org`, unless the caller is anonymous.
    """
    counter, size, files = ValueCounter(), 0, None
    if int(request.headers.get("content-length", max_bytes)) > _MAX_PARSED_WHOLE:
        files = request.state.inline_files = InlineFiles()

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        if message["type"] != "http.request":
            return message
        piece = message.get("body", b"")
        if (size := size + len(piece)) > max_bytes:
            raise too_large(max_bytes)
        if files:
            piece = files.feed(piece, last=not message.get("more_body"))
        counter.feed(piece)
        too_many = counter.values > MAX_VALUES
        if too_many or (counter.values > _FEW_VALUES and not message.get("more_body")):
            await _wait_for_turn(getattr(request.state, "org", ""), min(counter.values, MAX_VALUES))
        if too_many:
            raise Refusal(
                RefusalCode.TOO_LARGE, f"A request may hold at most {MAX_VALUES:,} JSON values. Send fewer."
            )
        return {**message, "body": piece}

    return counting


def with_files(request: Request | None, arguments: Any) -> Any:
    """Returns a call's arguments with the files that `limited` set aside. Over stdio there is no request."""
    files = request and getattr(request.state, "inline_files", None)
    return files.restored(arguments) if files else arguments


async def _wait_for_turn(org: str, values: int) -> None:
    """Spaces out an organisation's dense bodies, since all callers wait while one is parsed."""
    now = time.monotonic()
    turn = max(_next_turns.get(org, now), now)
    _next_turns[org] = turn + values / _VALUES_PER_SECOND
    await asyncio.sleep(turn - now)
