"""What a format provides so that two of its files can be compared as a redline."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from apostil.pipelines.document import Document

Source_contra = TypeVar("Source_contra", contravariant=True)


class Redline(NamedTuple):
    """A file whose pending changes lead from an old version to a new one."""

    data: bytes
    warnings: Sequence[str] = ()  # one for each kind of difference that could not be marked


@runtime_checkable
class Redlining(Protocol[Source_contra]):
    """A format that writes redlines. Its package is the implementation, as with `Format`."""

    def redline(self, old: Document[Source_contra], new: Document[Source_contra], author: str) -> Redline:
        """Returns a file that reads as `new` once all is accepted, and as `old` once all is rejected.

        Neither document has pending revisions, and both stay usable. Raises `Unwritable`, with the reason,
        where no true redline can be written.
        """
