"""The author, date and id of each new comment and revision."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from xml.sax.saxutils import quoteattr

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.extensions import Extension

_ID = re.compile(rb"""w:id\s*=\s*["']([^"']*)["']""")
_DATE = "%Y-%m-%dT%H:%M:00Z"
_FIRST_REVISION = 100_000  # clear of the ids of new comments
LABEL = "apostil-accept"  # an attribute that says how a revision is to be settled; it is never saved


def label(*, accept: bool) -> bytes:
    return f' {LABEL}="{accept:d}"'.encode()


class Signature:
    """Who writes, and when. Word keeps minutes only, and takes `w:date` for local time despite its "Z"."""

    def __init__(self, author: str) -> None:
        now = datetime.now(UTC)
        self.author, self.utc = author, now.strftime(_DATE)
        self.attributes = f'w:author={quoteattr(author)} w:date="{now.astimezone():{_DATE}}"'.encode()


class Stamps:
    """The attributes of the new revisions in one part. Without `track`, they are labelled to be accepted."""

    def __init__(self, data: bytes, signature: Signature, ids: Iterator[int], *, track: bool) -> None:
        self._data, self._signature, self._ids, self._track = data, signature, ids, track
        self.used = False  # whether the part is to have any

    def new(self) -> bytes:
        self.used = True
        return b'w:id="%d" %b' % (self.new_id(), self._attributes)

    def new_id(self) -> int:
        return next(self._ids)

    def renumbered(self, tags: bytes) -> bytes:
        """Returns the tags with new ids, which a revision needs when it is cut in two."""
        return _ID.sub(lambda _: b'w:id="%d"' % next(self._ids), tags)

    def declared_in(self, data: bytes) -> bytes:
        """Returns the changed part with the namespace that the stamps use."""
        return self._extension.declared_in(data) if self.used and self._track else data

    @cached_property
    def _extension(self) -> Extension:
        return Extension(self._data, b"w16du")

    @cached_property
    def _attributes(self) -> bytes:
        signature = self._signature
        if not self._track:
            return signature.attributes + label(accept=True)
        return b'%b %b:dateUtc="%b"' % (signature.attributes, self._extension.prefix, signature.utc.encode())


def revision_ids(parts: Iterable[bytes]) -> Iterator[int]:
    """Yields unused ids. Finding those in use takes a pass over the parts, so it waits for the first call."""
    yield from unused_ids({key.decode() for data in parts for key in _ID.findall(data)}, _FIRST_REVISION)


def unused_ids(taken: set[str], start: int) -> Iterator[int]:
    numbers = set(map(markup.count, taken))
    return (number for number in count(start) if number not in numbers)
