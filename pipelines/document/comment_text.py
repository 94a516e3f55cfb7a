"""The wording of a new comment, and how to know it again in a file."""

import re
from typing import NamedTuple

from msgspec import Struct

_MAX_QUOTE = 200
_LINE_END = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_LEAD = re.compile(r"(?:In (?P<where>[^“\n]{1,200}?)(?:, (?=“)|: ))?(?:(?P<quote>“.{0,201}?”): ?)?")


class NewComment(Struct, frozen=True):
    """What a new comment says. Its texts hold no control character but tab and line feed."""

    text: str = ""  # empty for a change that needs no comment where it can be made
    words: str = ""  # the document's own text that it is about
    suggestion: str | None = None  # new wording that is not made a change
    discreet: bool = False  # the wording must show neither `words` nor `suggestion`

    def wording(self, *, quoting: bool = False, where: str = "") -> str:
        """Returns the comment as it is written.

        `quoting` is for one that cannot sit on its words, and `where`, such as "header", for one that is not
        even beside them.
        """
        text = self.text
        if self.discreet:
            return f"In the {where}: {text}" if where else text
        if self.words and (quoting or where):
            text = f"{f'In the {where}, ' if where else ''}{quoted(self.words)}: {text}"
        if self.suggestion is not None:
            text += (
                f"\nSuggested: “{self.suggestion}”" if self.suggestion else "\nSuggested: delete these words."
            )
        return text.strip()


class Lead(NamedTuple):
    """What `NewComment.wording` puts before a comment that is not on its words."""

    where: str
    quote: str  # as `quoted` gives it
    length: int


def lead(text: str) -> Lead:
    """Returns the lead that a comment begins with; an empty one if it has none."""
    found = _LEAD.match(text)
    return Lead(found["where"] or "", found["quote"] or "", found.end()) if found else Lead("", "", 0)


def quoted(words: str) -> str:
    """Returns the words on one line, cut short if they are many, in quotation marks."""
    words = " ".join(words.replace("\u00ad", "").split())
    return f"“{words if len(words) <= _MAX_QUOTE else words[:_MAX_QUOTE] + '…'}”"


def writable(text: str) -> str:
    """Returns the text with one kind of line end, and without the characters that XML forbids."""
    return _UNWRITABLE.sub("", _LINE_END.sub("\n", text))


def initials(author: str) -> str:
    return "".join(word[0] for word in author.split()[:3]).upper()
