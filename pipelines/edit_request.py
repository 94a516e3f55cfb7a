"""One of a caller's `edits`, and how a result reports it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from apostil.pipelines.document.changes import OutcomeKind

Action = Literal["insert", "delete", "accept", "reject", "reply", "resolve", "reopen", "remove"]
_WHICH = ("id", "author", "all")
# For each action: groups of fields of which it needs exactly one, then those that it may have.
_FIELDS: dict[Action, tuple[tuple[tuple[str, ...], ...], tuple[str, ...]]] = {
    "insert": ((("after", "before"), ("text", "cells")), ("like", "comment")),
    "delete": ((("block",),), ("through", "row", "comment")),
    "accept": ((_WHICH,), ("comment",)),
    "reject": ((_WHICH,), ("comment",)),
    "reply": ((("id",), ("comment",)), ()),
    "resolve": ((_WHICH,), ("comment",)),
    "reopen": ((_WHICH,), ("comment",)),
    "remove": ((_WHICH,), ()),
}


class EditRequest(Struct, frozen=True, omit_defaults=True):
    """An action on paragraphs, rows, pending changes or comment threads.

    Raises `ValueError`, with the remedy, if the fields do not fit the action.
    """

    action: Action
    after: str | None = None  # like `before`, `like`, `block` and `through`: a block id or a place
    before: str | None = None
    text: str | None = None
    cells: Sequence[str] | None = None
    like: str | None = None
    block: str | None = None
    through: str | None = None
    row: bool = False
    id: str | None = None
    author: str | None = None
    all: bool = False
    comment: str | None = None

    def __post_init__(self) -> None:
        if self.action not in _FIELDS:
            raise ValueError(f"action must be one of {', '.join(_FIELDS)}")
        needed, optional = _FIELDS[self.action]
        taken = [*(name for group in needed for name in group), *optional]
        given = [name for name in self.__struct_fields__[1:] if getattr(self, name) not in (None, False)]
        if extra := [name for name in given if name not in taken]:
            raise ValueError(f"{self.action} takes no `{extra[0]}`, only {_listed(taken, 'and')}")
        for group in needed:
            if len(chosen := [name for name in group if name in given]) > 1:
                raise ValueError(
                    f"{self.action} takes {_listed(chosen, 'or')}; give one, in an edit of its own"
                )
            if not chosen:
                raise ValueError(f"{self.action} needs {_listed(group, 'or')}")
        if self.comment is not None and (self.author is not None or self.all):
            raise ValueError(f"a `comment` is on one change or thread, so {self.action} needs its `id`")


class EditResult(Struct, omit_defaults=True):
    """What the copy got for one edit."""

    outcome: OutcomeKind
    location: str  # of the first thing that it names; empty if it names none
    reason: str | None = None  # why the outcome is less than was asked
    count: int = 1  # of the changes or threads that `author` or `all` stood for


def _listed(names: Sequence[str], joint: str) -> str:
    *others, last = ("`all: true`" if name == "all" else f"`{name}`" for name in names)
    return f"{', '.join(others)} {joint} {last}" if others else last
