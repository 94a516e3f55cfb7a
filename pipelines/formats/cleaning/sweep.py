"""One pass over a file, which removes what a recipient should not get and notes what has to stay."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import Literal

# Each is in the singular, as a result's `removed` and `remaining` give it.
HiddenKind = Literal[
    "hidden text",
    "hidden object",
    "hidden slide",
    "hidden sheet",
    "hidden layer",
    "hidden name",
    "speaker notes",
    "off-slide content",
    "scenario",
    "building block",
]
Kind = Literal[
    HiddenKind,
    "comment",
    "drawing or stamp",
    "tracked change",
    "author name",
    "document property",
    "custom property",
    "custom XML",
    "document variable",
    "editing ids",
    "template path",
    "file path",
    "printer settings",
    "mail merge source",
    "thumbnail",
    "picture metadata",
    "application data",
    "change history",
    "earlier version",
    "personal view",
    "unused content",
    "digital signature",
    # These only ever remain.
    "hidden rows",
    "hidden columns",
    "hidden cells",
    "pivot cache",
    "chart workbook",
    "linked workbook",
    "data connection",
    "embedded file",
    "attachment",
    "cropped picture",
    "text under a box",
    "white text",
    "link to a local file",
    "bibliography",
    "macro",
    "form data",
]
NO_DATE = "1980-01-01T00:00:00"  # for a date that a format requires
WHOLE_FILE = "whole file"
_PSEUDONYM = re.compile(r"Author( \d+)?")
_LOCAL_PATH = re.compile(
    r"""\s*["']?(?:file:|[A-Za-z]:[\\/]|\\\\|Macintosh HD:|/(?:Users|home|Volumes|mnt)/)"""
)


class Sweep:
    """What one pass is to remove, what it did remove, and what it left.

    A format's `clean` asks and tells it. A second pass over the copy must remove nothing, and only that one
    is `listing`, so whatever is dear to find can wait for it.
    """

    def __init__(self, *, comments: bool, hidden: bool, listing: bool, authors: Iterable[str] = ()) -> None:
        self.comments, self.hidden, self.listing = comments, hidden, listing
        self.removed = Counter[Kind]()
        self.remaining: dict[tuple[Kind, str], None] = {}  # with their locations, in order
        self.warnings: list[str] = []
        self._pseudonyms: dict[str, str] = {}
        taken = set(authors)
        self._free = (name for number in count(1) if (name := f"Author {number}") not in taken)

    def took(self, kind: Kind, count: int = 1) -> None:
        """Notes that something was removed."""
        if count:
            self.removed[kind] += count

    def leave(self, kind: Kind, location: str = WHOLE_FILE) -> None:
        """Notes something that a recipient could still find."""
        self.remaining[kind, location] = None

    def takes(self, kind: HiddenKind, location: str = WHOLE_FILE) -> bool:
        """Returns whether hidden content is to be removed, and notes it either way."""
        if self.hidden:
            self.took(kind)
        else:
            self.leave(kind, location)
        return self.hidden

    def pseudonym(self, name: str) -> str:
        """Returns what stands for a person in the copy, such as "Author 2". No two people share one."""
        if not name.strip() or _PSEUDONYM.fullmatch(name):
            return name
        if name not in self._pseudonyms:
            self._pseudonyms[name] = next(self._free)
            self.took("author name")
        return self._pseudonyms[name]


def is_local_path(text: str) -> bool:
    """Returns whether the text begins as a path on someone's computer or network does."""
    return bool(_LOCAL_PATH.match(text))


def file_name(path: str) -> str:
    """Returns the end of a path or address, which tells nothing of where the file lies."""
    return re.split(r"[\\/]|%5[Cc]|:", path.partition("?")[0])[-1] or "file"
