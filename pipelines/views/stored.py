"""A document as a job stores it: all but its source, in one file that can be read in pieces.

The file has the length of its header, the header, and then lists in chunks, which the header locates. A long
document also has the indexes behind its views. For a short one they are made when a view asks for them,
which takes a few milliseconds, and costs nothing for the many jobs whose views nobody reads.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

from msgspec import Struct, msgpack

from apostil.pipelines.document import Block, Comment, Document, Part, Revision, Table, place_names
from apostil.pipelines.document.cell_names import is_workbook
from apostil.pipelines.document.place_names import NamedPlace
from apostil.pipelines.document.places import Places
from apostil.pipelines.document.sections import Section
from apostil.pipelines.views import chunks
from apostil.pipelines.views.chunks import Chunks, Item, Read, StoredList
from apostil.pipelines.views.differences import DifferenceEntry
from apostil.pipelines.views.formulas import FormulaRun, formula_runs
from apostil.pipelines.views.markup import ChangeEntry, QuotedComment, change_entries, quoted_comments
from apostil.pipelines.views.outline import OutlineItem, outline_items

_MAX_CHUNK = 4096  # blocks, where a chunk grows to the end of a row
_LENGTH = struct.Struct("<I")
_FIRST_READ = 128 * 1024  # holds the header, and all of most documents
_MAX_WITHOUT_INDEXES = 150_000  # bytes of the stored lists
_MAX_IF_SELDOM_READ = 1_000_000  # likewise; a view then takes up to some tens of milliseconds
_MAX_SECTIONS = 150  # likewise, for the indexes that are made from them


class _Header(Struct):
    format: str
    pages: int
    warnings: tuple[str, ...]
    lists: dict[str, Chunks]  # their offsets count from the end of the header
    words: int | None = None  # the offset of the word index


def encode(
    document: Document[object],
    differences: Sequence[DifferenceEntry] | None = None,
    *,
    seldom_read: bool = False,
) -> bytes:
    """Returns the file that `StoredDocument` reads. `differences` are those from an earlier version.

    A document that is `seldom_read` must be far longer before it gets indexes.
    """
    header = _Header(document.format, document.pages, document.warnings, {})
    body: list[bytes] = []
    size = 0

    def add(name: str, items: Sequence[object], starts: list[int] | None = None) -> None:
        nonlocal size
        header.lists[name], encoded = chunks.encode(items, size, starts)
        body.extend(encoded)
        size = header.lists[name].offsets[-1]

    add("parts", document.parts)
    add("tables", document.tables)
    add("comments", document.comments)
    add("blocks", document.blocks, _row_starts(document))
    add("revisions", document.revisions)
    long = size > (_MAX_IF_SELDOM_READ if seldom_read else _MAX_WITHOUT_INDEXES)
    many_blocks = len(document.blocks) > _MAX_SECTIONS and not seldom_read
    sections = place_names.text_sections(document) if long or many_blocks else []
    if long or len(sections) > _MAX_SECTIONS:
        add("names", place_names.index(document, sections))
        add("outline", outline_items(document, sections))
    if differences is not None:
        add("differences", differences)
    if long:
        from apostil.pipelines.views import word_index

        add("changes", change_entries(document))
        add("threads", quoted_comments(document))
        add("formulas", formula_runs(enumerate(document.blocks)) if is_workbook(document) else ())
        header.words = size
        body.append(word_index.build(document.blocks))
    encoded = msgpack.encode(header)
    return b"".join([_LENGTH.pack(len(encoded)), encoded, *body])


def _row_starts(document: Document[object]) -> list[int]:
    """Returns where to cut the blocks so that no row of a table is divided, and then their number."""

    def row(index: int) -> tuple[int, int] | None:
        cell = document.blocks[index].cell
        while cell and cell.table < len(document.tables) and (outer := document.tables[cell.table].parent):
            cell = outer
        return (cell.table, cell.row) if cell else None

    starts, count = [0], len(document.blocks)
    while starts[-1] < count:
        end, limit = min(starts[-1] + chunks.CHUNK, count), min(starts[-1] + _MAX_CHUNK, count)
        if last := row(end - 1):
            while end < limit and row(end) == last:
                end += 1
        starts.append(end)
    return starts


class StoredDocument:
    """A job's document, with the lists of a `Document` and the indexes of its views. Reading may block."""

    def __init__(self, read: Read) -> None:
        self._read_file, self._opening = read, read(0, _FIRST_READ)
        self._body = 0
        (length,) = _LENGTH.unpack_from(self._opening)
        self._header = header = msgpack.decode(self._read(_LENGTH.size, length), type=_Header)
        self._body = _LENGTH.size + length
        self.format, self.pages, self.warnings = header.format, header.pages, header.warnings
        self.blocks = StoredList(self._read, header.lists["blocks"], Block)
        self.parts = StoredList(self._read, header.lists["parts"], Part)
        self.tables = StoredList(self._read, header.lists["tables"], Table)
        self.comments = StoredList(self._read, header.lists["comments"], Comment)
        self.revisions = StoredList(self._read, header.lists["revisions"], Revision)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(lambda start, length: data[start : start + length])

    def whole(self) -> Document[None]:
        """Returns all of the document, at a cost that grows with it."""
        return Document(
            self.format,
            tuple(self.blocks),
            None,
            tuple(self.parts),
            tuple(self.tables),
            tuple(self.comments),
            tuple(self.revisions),
            self.pages,
            self.warnings,
        )

    @property
    def places(self) -> Places:
        return Places(self, lambda: self._names)

    @property
    def outline(self) -> Sequence[OutlineItem]:
        return self._index("outline", OutlineItem, lambda: outline_items(self.whole(), self._sections))

    @property
    def changes(self) -> Sequence[ChangeEntry]:
        if not self.revisions:
            return ()
        return self._index("changes", ChangeEntry, lambda: change_entries(self.whole()))

    @property
    def differences(self) -> Sequence[DifferenceEntry] | None:
        """Those from an earlier version; None if the job compared it with none."""
        stored = self._header.lists.get("differences")
        return None if stored is None else StoredList(self._read, stored, DifferenceEntry)

    @cached_property
    def threads(self) -> Sequence[QuotedComment]:
        """The comments with their words, in the order of their blocks."""
        if not self.comments:
            return ()
        return self._index("threads", QuotedComment, lambda: quoted_comments(self.whole()))

    @property
    def formulas(self) -> Sequence[FormulaRun]:
        return self._index("formulas", FormulaRun, lambda: formula_runs(enumerate(self.blocks)))

    @property
    def words(self) -> Read:
        """A way to read the document's `word_index`."""
        if (offset := self._header.words) is not None:
            return lambda start, length: self._read(offset + start, length)
        from apostil.pipelines.views import word_index

        built = word_index.build(self.blocks[:])
        return lambda start, length: built[start : start + length]

    @cached_property
    def _names(self) -> Sequence[NamedPlace]:
        return self._index("names", NamedPlace, lambda: place_names.index(self.whole(), self._sections))

    @cached_property
    def _sections(self) -> list[Section]:
        return place_names.text_sections(self.whole())

    def _index(self, name: str, kind: type[Item], make: Callable[[], Sequence[Item]]) -> Sequence[Item]:
        stored = self._header.lists.get(name)
        return make() if stored is None else StoredList(self._read, stored, kind)

    def _read(self, start: int, length: int) -> bytes:
        start += self._body
        if start + length <= len(self._opening):
            return self._opening[start : start + length]
        return self._read_file(start, length)
