"""What a writer is asked to put in a file, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from apostil.pipelines.document import Span
from apostil.pipelines.document.word_diff import Edit
from apostil.pipelines.finding import Outcome

SIGNATURE_VOID = "The original is digitally signed. The signature no longer holds for the annotated copy."
_LONGEST_QUOTE = 200


@dataclass(frozen=True, slots=True)
class Note:
    """One comment. Its texts hold no control character but tab and line feed."""

    comment: str  # empty for a replacement that needs no comment where it is tracked
    spans: Sequence[Span]  # in reading order; none for a comment at the start of the document
    words: str = ""  # the document's own text under `spans`
    replacement: str | None = None
    edits: Sequence[Edit] = ()  # `replacement` cut down; none where another note changes the same words
    discreet: bool = False  # the text must not show `words` or `replacement`

    def text(self, *, quoting: bool = False, tracked: bool = False, where: str = "") -> str:
        """The comment as it is written.

        `quoting` is for a comment that cannot sit on its words, `where` for one that is not even beside them
        ("header"), and `tracked` for one whose replacement shows as a change in the document.
        """
        text = self.comment
        if self.discreet:
            return f"In the {where}: {text}" if where else text
        if self.words and (quoting or where):
            text = f"{f'In the {where}, ' if where else ''}{quoted(self.words)}: {text}"
        if self.replacement is not None and not tracked:
            text += (
                f"\nSuggested: “{self.replacement}”"
                if self.replacement
                else "\nSuggested: delete these words."
            )
        return text.strip()


@dataclass
class Copy:
    data: bytes
    warnings: list[str] = field(default_factory=list)  # whatever was not written, and why
    unwritten: set[int] = field(default_factory=set)  # indexes of the notes that are not in the copy
    # By the index of the note. One that has none here became a comment, with any replacement as a suggestion.
    outcomes: dict[int, Outcome] = field(default_factory=dict)


def quoted(words: str) -> str:
    words = " ".join(words.replace("\u00ad", "").split())
    return f"“{words if len(words) <= _LONGEST_QUOTE else words[:_LONGEST_QUOTE] + '…'}”"


def initials(author: str) -> str:
    return "".join(word[0] for word in author.split()[:3]).upper()
