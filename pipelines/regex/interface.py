"""The part of RE2's interface that both engines have."""

from typing import Protocol


class InvalidRegex(ValueError):
    """Says what is wrong with an expression."""


class Match(Protocol):
    """One match of an expression."""

    def span(self, group: int = 0, /) -> tuple[int, int]:
        """Returns the group's byte offsets, or (-1, -1) if it took no part in the match."""


class Compiled(Protocol):
    """An expression that is ready to search with."""

    @property
    def groups(self) -> int: ...

    @property
    def groupindex(self) -> dict[bytes, int]: ...

    @property
    def programsize(self) -> int:
        """The most work that one byte of text can cause, in steps of RE2."""

    def search(self, data: bytes, start: int = 0, /) -> Match | None:
        """Returns the first match from this byte offset on."""
