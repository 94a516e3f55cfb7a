"""Takes the base64 out of a large JSON body as it arrives, since all callers wait while a body is parsed."""

import re
import secrets
from collections.abc import Generator
from typing import Any

import msgspec

from apostil.app.errors import Refusal, RefusalCode

_OPENING = re.compile(rb'content_base64"\s{0,20}:\s{0,20}"')  # in valid JSON, only ever the start of a value
_OPENING_LENGTH = 60
_SAFE_END = re.compile(rb".*[A-Za-z0-9]{8}", re.DOTALL)  # inside no escape, and no character of several bytes
_TAIL = 256  # bytes in which a safe end is looked for


class InlineFiles:
    """The values of `content_base64` in one body. What is parsed has a short name in place of each."""

    def __init__(self) -> None:
        self._prefix = secrets.token_hex(8)
        self._texts: dict[str, str] = {}
        self._reading = self._read()
        next(self._reading)

    def feed(self, piece: bytes, *, last: bool) -> bytes:
        """Returns what is to be parsed in place of this piece of the body."""
        return self._reading.send((piece, last))

    def restored(self, value: Any) -> Any:
        """Returns parsed JSON with each file back in its place."""
        if not self._texts:
            return value
        if isinstance(value, dict):
            return {name: self.restored(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.restored(item) for item in value]
        return self._texts.get(value, value) if isinstance(value, str) else value

    def _read(self) -> Generator[bytes, tuple[bytes, bool], None]:
        """A generator, since only a local variable's text grows in place, with no copy of all before."""
        unread, passed = bytearray(), bytearray()
        text: str | None = None  # of the file that is arriving
        while True:
            piece, last = yield bytes(passed)
            searched = len(unread)
            unread += piece
            passed.clear()
            while True:
                if text is None:
                    if not (opening := _OPENING.search(unread)):
                        passed += _taken(
                            unread, len(unread) if last else max(len(unread) - _OPENING_LENGTH, 0)
                        )
                        break
                    passed += _taken(unread, opening.end())
                    text, searched = "", 0
                elif (end := unread.find(b'"', searched)) < 0:
                    if safe := _SAFE_END.match(unread, max(len(unread) - _TAIL, 0)):
                        text += _decoded(_taken(unread, safe.end()))
                    break
                else:
                    text += _decoded(_taken(unread, end))
                    name = f"{self._prefix}-{len(self._texts)}"
                    self._texts[name], text = text, None
                    passed += name.encode()


def _taken(data: bytearray, length: int) -> bytearray:
    start = data[:length]
    del data[:length]
    return start


def _decoded(inside: bytearray) -> str:
    """Returns a stretch of a JSON string as text. One that ends at an escaped quote is no base64 either."""
    try:
        return msgspec.json.decode(b'"' + inside + b'"', type=str)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Refusal(
            RefusalCode.INVALID_ARGUMENTS, "content_base64 is not base64. Send the file again."
        ) from None
