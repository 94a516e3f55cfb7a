"""What each format provides: a reader, a writer, and a statement of what that writer can do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar, get_args

from apostil.pipelines.document import Document, Progress, unreported
from apostil.pipelines.document.changes import AddComment, Change, Copy, RemoveComments, Reply, Resolve

if TYPE_CHECKING:
    from apostil.pipelines.formats.package import Package

Source = TypeVar("Source")
ALL_CHANGES: frozenset[type[Change]] = frozenset(get_args(Change))
COMMENT_CHANGES: frozenset[type[Change]] = frozenset({AddComment, Reply, Resolve, RemoveComments})
SIGNATURE_VOID = "The original is digitally signed. The signature no longer holds for the annotated copy."
STILL_INSIDE = (
    "No viewer shows the removed comments, but the copy holds the original whole. `clean` writes it afresh."
)
SIGNATURE_HOLDS = (
    "The original is digitally signed. The signature still covers it inside the copy, "
    "and viewers will say that comments were added after signing."
)
SIGNATURE_REMOVED = (
    "The original is digitally signed. The signature would not hold for the clean copy, which has none."
)


@dataclass(frozen=True)
class File:
    """A file to read."""

    data: bytes
    progress: Progress = unreported
    spare_cores: int = 0  # that a reader may share a long file with

    @cached_property
    def package(self) -> "Package":
        """The file as a ZIP package."""
        from apostil.pipelines.formats.package import Package

        return Package(self.data)


class Unwritable(Exception):
    """A change cannot be made exactly. The message is the reason that its outcome gives."""


class WriteOptions(NamedTuple):
    author: str
    track: bool = True  # False makes insertions, deletions and replacements directly


class Capabilities(NamedTuple):
    """The kinds of change that a writer takes, with tracking and without."""

    tracked: frozenset[type[Change]]
    direct: frozenset[type[Change]]


class Format(Protocol[Source]):
    """A file format. Its package is the implementation: a module can satisfy a protocol."""

    @property
    def CAPABILITIES(self) -> Capabilities: ...  # noqa: N802

    def read(self, file: File) -> Document[Source]:
        """Returns the document, or raises a `PipelineError` that says what is wrong with the file."""

    def write(self, document: Document[Source], changes: Sequence[Change], options: WriteOptions) -> Copy:
        """Returns a copy with the changes, and leaves the document as it was.

        Each change is of a kind that the format takes, is not in the file already, and conflicts with no
        other. A `Replace` that cannot be made is written `as_suggestion`. No changes give the file itself.
        """
