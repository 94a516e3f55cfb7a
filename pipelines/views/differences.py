"""The differences from an earlier version, as their view lists them."""

from collections.abc import Sequence

from msgspec import Struct

from apostil.pipelines.document import Document, block_id
from apostil.pipelines.document.comparison import wording
from apostil.pipelines.document.comparison.difference import Difference, DifferenceKind, Subject

_AROUND = 40  # characters on each side of a difference


class DifferenceEntry(Struct, gc=False, omit_defaults=True):
    """A difference, as the view shows it. `location` and `block` are those of the new version."""

    kind: DifferenceKind
    old: str
    new: str
    location: str
    block: str | None
    tracked: bool  # the new version shows it as a pending change
    subject: Subject = "text"  # what differs, where that is more than words: "row", "formula to value"
    context: str | None = None  # the new version's words around it
    old_location: str | None = None  # of what was deleted whole, or moved
    note: str | None = None

    @property
    def index(self) -> int:
        """That of its block; -1 without one."""
        return int(self.block[1:]) - 1 if self.block else -1


def difference_entries(new: Document[object], found: Sequence[Difference]) -> list[DifferenceEntry]:
    """Returns an entry for each difference."""
    return [
        DifferenceEntry(
            one.kind,
            one.old,
            one.new,
            wording.location(new, one),
            block_id(one.block) if one.spans else None,
            one.tracked,
            one.subject,
            _context(new, one),
            one.old_location or None,
            wording.note(one) or None,
        )
        for one in found
    ]


def _context(new: Document[object], difference: Difference) -> str | None:
    """Returns the words around a short difference in the wording, so that it can be judged by itself."""
    if (
        difference.subject != "text"
        or difference.kind in {"formatted", "moved"}
        or len(difference.spans) != 1
    ):
        return None
    block, start, end = difference.spans[0]
    text = new.blocks[block].text
    if end - start > 2 * _AROUND or end - start == len(text):
        return None
    first = text.find(" ", start - _AROUND, start) + 1 if start > _AROUND else 0
    last = text.rfind(" ", end, end + _AROUND) if end + _AROUND < len(text) else len(text)
    first, last = max(first, start - _AROUND), last if last >= 0 else end + _AROUND
    words = " ".join(text[first:last].replace("\u00ad", "").split())
    return f"{'…' * (first > 0)}{words}{'…' * (last < len(text))}"
