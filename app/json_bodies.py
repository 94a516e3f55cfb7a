"""Refuses a JSON body with too many values as it arrives. Parsed, each takes many times its size."""

from starlette.types import Message, Receive

from apostil.app.errors import Refusal

MAX_VALUES = 100_000  # 5,000 annotations with every field are 35,000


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


def limited(receive: Receive) -> Receive:
    counter = ValueCounter()

    async def counting() -> Message:
        message = await receive()
        counter.feed(message.get("body", b""))
        if counter.values > MAX_VALUES:
            raise Refusal("too_large", f"A request may hold at most {MAX_VALUES:,} JSON values. Send fewer.")
        return message

    return counting
