"""The tracked changes of a text document while it is edited, old ones and new.

Every edit is first a pair of marks around text that stays in place. `untangle` parts ranges that overlap,
`settling` accepts and rejects, and `record` writes what is still pending as the file has it.
"""

import copy
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, pairwise, takewhile

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.contents import Contents
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor, Survivor
from apostil.pipelines.formats.odf.editing.removal import in_one_container
from apostil.pipelines.formats.odf.editing.text import Marked, joins, new_marks
from apostil.pipelines.formats.odf.elements import Signature, new
from apostil.pipelines.formats.odf.inline import CHANGES, RANGE_MARKS
from apostil.pipelines.formats.odf.names import (
    CHANGE,
    CHANGE_ID,
    CHANGE_START,
    DELETION,
    INSERTION,
    OFFICE,
    TABLE,
    TEXT,
    XML,
    H,
    P,
)
from apostil.pipelines.formats.odf.objects import AS_CHARACTER, anchor_of, has_shape_anchored
from apostil.pipelines.formats.odf.odt.revisions import marked_regions
from apostil.pipelines.formats.package import Element

_COMMENT = {names.ANNOTATION, names.ANNOTATION_END}
_BLOCKS = {TABLE + "table", TEXT + "section"}


@dataclass(eq=False)
class Region:
    """Some text and the changes to it."""

    start: Element
    end: Element | None  # none where deleted text lies in its record
    changes: list[Element]  # the newest first: a deletion may lie over an insertion
    record: Element | None = None  # none for one that has to be written
    survivor: Survivor | None = None

    def change(self, tag: str) -> Element | None:
        return next((one for one in self.changes if one.tag == tag), None)


class Tracker:
    """Holds the regions of one document."""

    def __init__(self, editor: ParagraphEditor, contents: Contents, signature: Signature) -> None:
        self.editor, self._file, self._signature = editor, editor.file, signature
        self.regions = [
            Region(one.start, one.end, list(one.element.iterchildren("*")), one.element)
            for one in marked_regions(contents)
        ]
        for region in self.regions:
            if region.end is not None and nodes.story_of(region.start) is not nodes.story_of(region.end):
                region.end = None
        self._records = dict.fromkeys(contents.regions.values())
        self.insertion, self.deletion = new(INSERTION), new(DELETION)  # each stands for all new ones
        for change in (self.insertion, self.deletion):
            change.append(signature.change_info())

    def add(self, marked: Marked, change: Element) -> None:
        self.regions.append(Region(marked.start, marked.end, [change], None, marked.survivor))

    def untangle(self, touched: set[Element]) -> None:
        """Cuts insertions and deletions that overlap into regions that do not, if one change is `touched`."""
        if not self._records and len({region.changes[0] for region in self.regions}) < 2:
            return
        ranges = [r for r in self.regions if r.start.tag == CHANGE or (r.end is not None and _is_textual(r))]
        by_mark = {mark: region for region in ranges for mark in (region.start, region.end)}
        clusters: dict[Element, list[Element]] = defaultdict(list)
        depths: dict[Element, int] = defaultdict(int)
        for mark in [one for one in self._marks() if one in by_mark]:
            clusters[story := nodes.story_of(mark)].append(mark)
            depths[story] += 0 if mark.tag == CHANGE else 1 if mark.tag == CHANGE_START else -1
            if not depths[story]:
                cluster = clusters.pop(story)
                if len(cluster) > 2 and any(touched.intersection(by_mark[one].changes) for one in cluster):
                    self._part([(one, by_mark[one]) for one in cluster])
        self.regions = [region for region in self.regions if region.changes]

    def record(self, rows: set[Element]) -> None:
        """Writes the records of new and changed regions, and removes those that no mark names any more.

        `rows` are those that come or go with their text.
        """
        deleted = [(r, r.end) for r in self.regions if r.end is not None and self.deletion in r.changes]
        for region, end in sorted(deleted, key=lambda one: joins(one[0].start, one[1])):
            self._store(region, end, rows)
        self._keep_apart()
        for region in self.regions:
            if region.record is None and region.changes:
                self._write(region)
        while unused := self._unused_records():
            for record in unused:
                if next(record.iter(names.LIST), None) is not None:
                    self.editor.lists.survey()
                self._file.note_change(record)
                nodes.parent_of(record).remove(record)
                del self._records[record]

    def _keep_apart(self) -> None:
        """Dates an insertion earlier that opens the paragraph after one which another closes.

        LibreOffice would make one of two from the same minute, with the paragraph's end between them.
        """
        own = [region for region in self.regions if region.changes == [self.insertion]]
        by_mark = {mark: region for region in own for mark in (region.start, region.end)}
        earlier = new(INSERTION)
        earlier.append(self._signature.change_info(minutes_earlier=2))
        for end, start in pairwise(self._marks() if len(own) > 1 else ()):
            first, second = by_mark.get(end), by_mark.get(start)
            if first and second and first is not second and first.changes == [self.insertion]:
                passed = list(islice((one for one in nodes.between(end, start) if isinstance(one, str)), 2))
                if passed == ["\n"] or (not passed and None in map(nodes.paragraph_of, (end, start))):
                    second.changes = [earlier]

    def _marks(self) -> Iterator[Element]:
        for root in self._file.roots:
            yield from root.iter(*CHANGES)

    def _part(self, cluster: list[tuple[Element, Region]]) -> None:
        """Makes a region of each stretch between two marks, with the changes that hold there."""
        opened: list[Region] = []
        for (mark, region), (following, _) in pairwise(cluster):
            if mark.tag != CHANGE:
                (opened.append if mark is region.start else opened.remove)(region)
            if nodes.touch(mark, following):
                continue
            inserted = [r for r in opened if r.change(INSERTION) is not None]
            deleted = sorted(
                (r for r in opened if r.change(DELETION) is not None), key=lambda r: r.record is None
            )
            own = [r for r in inserted if self.insertion in r.changes]
            layers = own[-1:] or [*deleted[:1], *inserted[-1:]]
            changes = {one.tag: one for layer in layers for one in layer.changes}
            marked = new_marks()
            nodes.insert_after(self.editor.open_at(mark), [marked.start])
            nodes.insert_before(self.editor.open_at(following), [marked.end])
            self.regions.append(Region(*marked[:2], list(changes.values()), None, layers[0].survivor))
        for mark, region in cluster:
            if mark.tag != CHANGE:
                self.editor.remove(mark)
                region.changes = []

    def _store(self, region: Region, end: Element, rows: set[Element]) -> None:
        """Moves newly deleted text into its record, in parts between the comments and marks that stay.

        It stays in place where LibreOffice would not put it back as it was.
        """
        editor, start, survivor = self.editor, region.start, region.survivor
        inside = [one for one in nodes.between(start, end) if not isinstance(one, str)]
        if not in_one_container(start, end) or any(one.tag in _BLOCKS for one in inside):
            return
        if _precedes_a_shape(start, end) or _follows_a_range(start):
            return
        if any(str(one.tag).startswith(names.FIELD) for one in inside):  # form fields that came from Word
            return
        holders = list(nodes.holders(start))
        # In a row that goes, a comment outside the deletion would keep the row, and an item lose its number.
        if not rows.isdisjoint(holders) and (
            any(one.tag in _COMMENT for one in inside)
            or any(one.tag == names.LIST or editor.lists.get(one) for one in holders)
        ):
            return
        if paragraphs := [one for one in inside if one.tag in {P, H}]:
            survivor, first = survivor or editor.survivor(start, end), nodes.paragraph_of(start)
            assert first is not None
            for one in (first, *paragraphs):
                editor.lists.flatten(one)
            # A paragraph that comes back in front of another gets its style, and one after it its list.
            if survivor == "last" and not all(editor.alike(first, one) for one in paragraphs):
                return
            if editor.lists.get(first) and not all(map(editor.lists.get, paragraphs)):
                return
        loose = nodes.unpaired(one for one in inside if one.tag in nodes.PAIRED)
        parts = [Marked(start, end)]
        for staying in (one for one in inside if one in loose or one.tag in RANGE_MARKS):
            marked = new_marks()
            nodes.insert_before(editor.open_at(staying), [marked.end])
            nodes.insert_after(staying, [marked.start])
            parts[-1:] = Marked(parts[-1].start, marked.end), Marked(marked.start, end)
        self._cut_out(parts, survivor, region.changes[1:])
        region.changes = []

    def _cut_out(self, parts: list[Marked], survivor: Survivor | None, beneath: list[Element]) -> None:
        """Makes a region of each part of a deletion, which lies over the changes `beneath`."""
        for start, end, _ in parts:
            if nodes.touch(start, end):
                self.editor.remove(start)
            else:
                deletion, start.tag = copy.deepcopy(self.deletion), CHANGE
                deletion.extend(self.editor.cut(start, end, survivor))
                self.regions.append(Region(start, None, [deletion, *beneath]))
            self.editor.remove(end)

    def _write(self, region: Region) -> None:
        name = next(self._names)
        record = new(names.CHANGED_REGION, {XML + "id": name, TEXT + "id": name})
        for change in region.changes:
            stored = region.start.tag == CHANGE and change.tag == DELETION
            record.append(change if stored else copy.deepcopy(change))
            record[-1].tail = None
        self._list_for(region.start).append(record)
        self._records[record] = None
        for mark in (region.start, region.end):
            if mark is not None:
                mark.set(CHANGE_ID, name)

    def _unused_records(self) -> list[Element]:
        used = {mark.get(CHANGE_ID) for mark in self._marks()}
        return [
            one
            for one in self._records
            if used.isdisjoint((one.get(XML + "id", ""), one.get(TEXT + "id", "")))
        ]

    @cached_property
    def _names(self) -> Iterator[str]:
        records = (record for root in self._file.roots for record in root.iter(names.CHANGED_REGION))
        taken = {record.get(key) for record in records for key in (XML + "id", TEXT + "id")}
        return (name for n in count(1) if (name := f"apostil-change-{n}") not in taken)

    def _list_for(self, mark: Element) -> Element:
        """Returns the list of changes of the body, or of the header or footer that a mark is in."""
        holder = self._file.top_of(mark)
        # Not `iterchildren`, which goes on through the whole body to find a second one.
        found = next((one for one in holder if one.tag == names.TRACKED_CHANGES), None)
        if found is None:
            # Without this attribute, the list would switch on the recording of changes.
            found = new(names.TRACKED_CHANGES, {TEXT + "track-changes": "false"})
            holder.insert(int(holder[0].tag == OFFICE + "forms"), found)
        return found


def _precedes_a_shape(start: Element, end: Element) -> bool:
    """Returns whether a shape is anchored straight after a range, or to a paragraph that it joins.

    LibreOffice would put stored text back behind that anchor, and delete the shape with it.
    """
    paragraphs = (one for one in map(nodes.paragraph_of, (start, end)) if one is not None)
    if joins(start, end) and any(map(has_shape_anchored, paragraphs)):
        return True
    beside = takewhile(lambda one: not isinstance(one, str), nodes.between(end, None))
    return any(not isinstance(one, str) and anchor_of(one) != AS_CHARACTER for one in beside)


def _follows_a_range(start: Element) -> bool:
    """Returns whether a mark opens the paragraph after one that stands between paragraphs.

    LibreOffice would lose text that is stored for that place.
    """
    if nodes.has_content_beside(start, preceding=True):
        return False
    before = (one.getprevious() for one in nodes.holders(start) if one.tag not in nodes.WRAPPERS)
    previous = next((one for one in before if one is not None), None)
    return previous is not None and previous.tag == names.CHANGE_END


def _is_textual(region: Region) -> bool:
    return any(change.tag in {INSERTION, DELETION} for change in region.changes)
