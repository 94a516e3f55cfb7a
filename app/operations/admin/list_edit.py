"""A change to a list that leaves alone whatever someone else has changed meanwhile."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ListEdit:
    """A list as a form showed it, and as it was sent back."""

    shown: Sequence[str]
    sent: Sequence[str]

    def applied(self, current: Iterable[str]) -> list[str]:
        """Returns the list as it is now, without what the user took out and with what they put in."""
        kept = [item for item in current if item in self.sent or item not in self.shown]
        return list(dict.fromkeys([*kept, *(item for item in self.sent if item not in self.shown)]))
