"""What a check reports."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from apostil.pipelines.document import Span


class CheckHit(NamedTuple):
    """Of a check's faults with the same `key`, the first gets the comment, and each its correction."""

    spans: Sequence[Span]
    comment: str
    replacement: str | None = None  # only where it is certain, since it becomes a tracked change
    key: Hashable = None  # by default the comment
