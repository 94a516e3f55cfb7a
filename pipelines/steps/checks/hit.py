"""What a check reports."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from apostil.pipelines.document import Span


class CheckHit(NamedTuple):
    """One place where a check found a mistake.

    Hits with the same `key` become one finding: the first gets the comment, and each its correction.
    """

    spans: Sequence[Span]
    comment: str
    replacement: str | None = None  # only where it is certain, since it becomes a tracked change
    key: Hashable = None  # by default the comment
