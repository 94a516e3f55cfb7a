"""Reads the pending revisions of a Word file: what each is, whose it is, and which words it is on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Revision, RevisionKind, RevisionSubject, Span, revision_id
from apostil.pipelines.formats.docx import markup, symbols
from apostil.pipelines.formats.docx.markup import Extent
from apostil.pipelines.formats.docx.source import Flow, RevisionTag, XmlPart
from apostil.pipelines.formats.docx.spans import SpanFinder

# These hold runs, or stand among the properties of what they insert or remove.
_CONTENT: dict[bytes, RevisionKind] = {
    b"ins": "inserted",
    b"del": "deleted",
    b"moveTo": "moved to",
    b"moveFrom": "moved from",
}
# These lie around the tags of a content control, which they insert or remove without its text.
_CONTROL_TAGS: dict[bytes, RevisionKind] = {
    b"customXml%bRangeStart" % (name[:1].upper() + name[1:]): kind for name, kind in _CONTENT.items()
}
# By tag: the kind, the subject, and the element that it changes.
_PROPERTIES: dict[bytes, tuple[RevisionKind, RevisionSubject, bytes]] = {
    b"cellIns": ("inserted", "cell", b"w:tc"),
    b"cellDel": ("deleted", "cell", b"w:tc"),
    b"cellMerge": ("formatted", "cell", b"w:tc"),
    b"tcPrChange": ("formatted", "cell", b"w:tc"),
    b"trPrChange": ("formatted", "row", b"w:tr"),
    b"tblPrExChange": ("formatted", "row", b"w:tr"),
    b"tblPrChange": ("formatted", "table", b"w:tbl"),
    b"tblGridChange": ("formatted", "table", b"w:tbl"),
    b"sectPrChange": ("formatted", "section", b""),
    b"pPrChange": ("formatted", "paragraph", b""),
    b"numberingChange": ("formatted", "numbering", b""),
}
_MOVE_RANGES = rb"move(?:From|To)Range(?:Start|End)"
_TAG = re.compile(
    rb"<(?:w:(%b)%b|/mc:Choice\s*>)"
    % (b"|".join([*_CONTENT, *_CONTROL_TAGS, *_PROPERTIES, b"rPrChange", _MOVE_RANGES]), markup.TAG_REST)
)
_CONTROL_EDGE = re.compile(rb"<(/?)w:(?:sdt|customXml)[\s>]")
_REMOVAL = re.compile(rb"<w:(?:del|moveFrom)" + markup.TAG_REST)
_ADDITION = re.compile(rb"<w:(?:ins|moveTo)" + markup.TAG_REST)
_BLANK = re.compile(rb"(?:\s|<w:rPr>.*?</w:rPr>|</?w:(?:r|rPr|commentR\w+)%b)*+" % markup.TAG_REST, re.DOTALL)
_NOTE_MARK = re.compile(rb"<w:(footnote|endnote)Reference" + markup.TAG_REST)
_NOTES = ("footnote", "endnote")
_ADDED = {"inserted", "moved to"}
_DEFINITIONS: dict[bytes, RevisionSubject] = {b"<w:styles": "style", b"<w:numbering": "numbering"}


class _Found(NamedTuple):
    revision: Revision
    tag: RevisionTag


def read_revisions(
    parts: Sequence[XmlPart], flows: Sequence[Flow], finder: SpanFinder
) -> tuple[tuple[Revision, ...], dict[str, list[RevisionTag]]]:
    """Returns the revisions in reading order, and the tags of each by its id."""
    by_part: dict[XmlPart, list[int]] = defaultdict(list)
    for index, flow in enumerate(flows):
        if not flow.drawn:
            by_part[flow.part].append(index)
    # A line that several headers share is one block, so each of its revisions has a tag in each of them.
    merged: dict[tuple[Revision, object], list[RevisionTag]] = defaultdict(list)
    for part in parts:
        if part.revised or _may_be_revised(part):
            seen = Counter[Revision]()
            for revision, tag in _Scan(part, flows, by_part[part], finder).revisions():
                seen[revision] += 1
                merged[revision, seen[revision] if revision.spans else tag].append(tag)
    ordered = sorted(merged.items(), key=lambda item: _order(item[0][0]))
    revisions = tuple(replace(found, id=revision_id(n)) for n, ((found, _), _) in enumerate(ordered))
    tags = {revision.id: own for revision, (_, own) in zip(revisions, ordered, strict=True)}
    return _with_notes_tied(revisions, tags, flows), tags


def _with_notes_tied(
    revisions: tuple[Revision, ...], tags: dict[str, list[RevisionTag]], flows: Sequence[Flow]
) -> tuple[Revision, ...]:
    """Ties the deletions in a note to that of its mark, so that rejecting one leaves no empty note."""
    if not any(flow.deleted and flow.story in _NOTES for flow in flows):
        return revisions
    marks: dict[tuple[str, str, str], str] = {}  # a deletion's id, by the note's kind and id, and the author
    notes: dict[str, tuple[str, str, str]] = {}  # the other way round, for those in a note
    for revision in revisions:
        part, element, flow = tags[revision.id][0]
        if revision.kind != "deleted" or flow < 0:
            continue
        if (story := flows[flow].story) in _NOTES:
            start = part.data.rfind(b"<w:%b " % story.encode(), 0, flows[flow].start)
            key = markup.attribute(part.data[start : flows[flow].start], b"w:id")
            notes[revision.id] = story, key, revision.author
        elif story == "body":
            for mark in _NOTE_MARK.finditer(part.data, element.start, element.end):
                marks[mark[1].decode(), markup.attribute(mark[0], b"w:id"), revision.author] = revision.id
    return tuple(
        replace(one, goes_with=marks.get(notes[one.id], "")) if one.id in notes else one for one in revisions
    )


def _may_be_revised(part: XmlPart) -> bool:
    """Returns whether any author that the part names is not that of a comment."""
    authors = part.data.count(b"w:author")
    return authors > 0 and authors > part.data.count(b"<w:comment ")


def _order(revision: Revision) -> tuple[bool, int, int]:
    return (False, *revision.spans[0][:2]) if revision.spans else (True, 0, 0)


class _Scan:
    """One pass over the revision tags of a part."""

    def __init__(self, part: XmlPart, flows: Sequence[Flow], own: list[int], finder: SpanFinder) -> None:
        self._part, self._data, self._flows, self._finder = part, part.data, flows, finder
        self._ahead = sorted(own, key=lambda index: -flows[index].start)
        self._open: list[int] = []  # the flows around the current position, from the outermost
        self._around: list[tuple[RevisionKind, int]] = []  # the same for revisions that hold runs, with ends
        self._moves: dict[bytes, dict[str, str]] = defaultdict(dict)  # open ranges: names by tag and id
        root = self._data[markup.root_tag(self._data).start() :][:20]
        self._subject = next((subject for tag, subject in _DEFINITIONS.items() if root.startswith(tag)), None)

    def revisions(self) -> Iterator[_Found]:
        data, position = self._data, 0
        while tag := _TAG.search(data, position):
            name, position = tag[1], tag.end()
            if not name:  # the other choices and the fallback say the same again
                position = markup.closing(data, b"mc:AlternateContent", position)[1]
            elif name.startswith(b"move") and name not in _CONTENT:
                self._note_range(name, tag[0])
            else:
                element, flow = markup.extent(data, tag.start()), self._flow_at(position)
                if name not in _CONTENT:
                    position = element.end  # former properties may hold tags that are no longer pending
                if revision := self._revision(name, element, self._flows[flow] if flow >= 0 else None):
                    author, date = markup.attribute(tag[0], b"w:author"), markup.date(tag[0])
                    revision = replace(
                        revision, author=author, date=date, move=self._move(revision, position)
                    )
                    yield _Found(revision, RevisionTag(self._part, element, flow))

    def _flow_at(self, position: int) -> int:
        while self._ahead and self._flows[self._ahead[-1]].start <= position:
            self._open.append(self._ahead.pop())
        while self._open and self._flows[self._open[-1]].end < position:
            self._open.pop()
        return self._open[-1] if self._open else -1

    def _note_range(self, name: bytes, tag: bytes) -> None:
        ranges, key = self._moves[name.partition(b"Range")[0]], markup.attribute(tag, b"w:id")
        if name.endswith(b"Start"):
            ranges[key] = markup.attribute(tag, b"w:name")
        else:
            ranges.pop(key, None)

    def _move(self, revision: Revision, position: int) -> str:
        """Returns the name of the move that a revision here is one end of."""
        if not revision.kind.startswith("moved"):
            return ""
        name = b"moveTo" if revision.kind == "moved to" else b"moveFrom"
        if revision.subject == "paragraph" and not self._moves[name]:  # a mark is stored before its words
            end = self._data.find(b"</w:p>", position)
            start = markup.opening(b"w:%bRangeStart" % name).search(self._data, position, end)
            return markup.attribute(start[0], b"w:name") if start else ""
        return next(reversed(self._moves[name].values()), "")

    def _revision(self, name: bytes, element: Extent, flow: Flow | None) -> Revision | None:
        """Returns the revision that an element records, yet without id, author and date."""
        if self._subject:
            return Revision("", "formatted", self._subject, ())
        if (
            name in _CONTENT
            and element.inner < element.close
            and self._data[element.inner : element.close].strip()
        ):
            return self._of_runs(_CONTENT[name], element, flow)
        if name in _CONTENT or name == b"rPrChange":
            return self._among_properties(_CONTENT.get(name, "formatted"), element, flow)
        if name in _CONTROL_TAGS:
            end = self._data.find(name.replace(b"Start", b"End"), element.end)
            edges = _CONTROL_EDGE.findall(self._data, element.end, max(end, 0))
            if edges and all(edges):  # only the end of a control, which goes with its start
                return None
            return Revision("", _CONTROL_TAGS[name], "text", self._point(flow, element.start))
        kind, subject, changed = _PROPERTIES[name]
        if subject == "section":
            return Revision("", kind, subject, self._paragraph_end(flow, element.end))
        return Revision("", kind, subject, self._whole(flow, element, changed))

    def _of_runs(self, kind: RevisionKind, element: Extent, flow: Flow | None) -> Revision:
        data = self._data
        self._around = [outer for outer in self._around if element.start < outer[1]]
        crossed = any((outer in _ADDED) != (kind in _ADDED) for outer, _ in self._around)
        self._around.append((kind, element.end))
        if kind in _ADDED and not crossed:
            withdrawn = "".join(_texts_of(data, _REMOVAL, element))
            spans = self._finder.words(flow, element.start, element.end) if flow else ()
            blank = bool(_BLANK.fullmatch(data, element.inner, element.close))
            return Revision("", kind, "text", spans, withdrawn=withdrawn, blank=blank)
        text = symbols.run_text(data, element.inner, element.close)
        spans = self._point(flow, element.start, hidden=data.find(b"<w:vanish", *element[1:3]) >= 0)
        if crossed or _ADDITION.search(data, element.inner, element.close):
            return Revision("", kind, "text", spans, withdrawn=text)
        blank = not text and bool(_BLANK.fullmatch(data, element.inner, element.close))
        return Revision("", kind, "text", spans, deleted=text, blank=blank)

    def _among_properties(self, kind: RevisionKind, element: Extent, flow: Flow | None) -> Revision:
        data = self._data
        parent, _, parent_end = markup.parent_end(data, element.end)
        if parent == b"w:trPr":
            return Revision("", kind, "row", self._whole(flow, element, b"w:tr"))
        if parent == b"w:numPr":
            return Revision("", "formatted", "numbering", self._whole(flow, element, b""))
        if parent != b"w:rPr":
            return Revision("", kind, "text", self._point(flow, element.start))
        owner, close, _ = markup.parent_end(data, parent_end)
        if owner != b"w:pPr":
            if kind in {"deleted", "moved from"}:
                text = symbols.run_text(data, parent_end, close)
                return Revision("", kind, "text", self._point(flow, element.start), deleted=text)
            return Revision("", kind, "text", self._finder.words(flow, parent_end, close) if flow else ())
        revision = Revision("", kind, "paragraph", self._paragraph_end(flow, element.end))
        marks = data[data.rfind(b"<w:rPr", 0, element.start) : parent_end].partition(b"<w:rPrChange")[0]
        if kind != "formatted" and _ADDITION.search(marks) and _REMOVAL.search(marks):
            return replace(revision, withdrawn="\n")
        return replace(revision, deleted="\n") if kind in {"deleted", "moved from"} else revision

    def _point(self, flow: Flow | None, position: int, *, hidden: bool = False) -> tuple[Span, ...]:
        return self._finder.point(flow, position, hidden=hidden) if flow else ()

    def _paragraph_end(self, flow: Flow | None, position: int) -> tuple[Span, ...]:
        """Returns an empty span at the end of the paragraph that holds the position, else of the flow."""
        if flow is None or not flow.paragraphs or position > flow.paragraphs[-1].close:
            return self._point(flow, position)
        return self._point(flow, markup.closing(self._data, b"w:p", position)[0])

    def _whole(self, flow: Flow | None, element: Extent, changed: bytes) -> tuple[Span, ...]:
        """Returns the spans of the table, row or cell around the element; by default, of its paragraph."""
        if flow is None:
            return ()
        end = markup.closing(self._data, changed, element.end)[0] if changed else element.end
        return self._finder.whole(flow, element.start, end)


def _texts_of(data: bytes, tags: re.Pattern[bytes], within: Extent) -> Iterator[str]:
    """Yields the text of each element inside another that begins with such a tag."""
    position = within.inner
    while tag := tags.search(data, position, within.close):
        element = markup.extent(data, tag.start())
        yield symbols.run_text(data, element.inner, element.close)
        position = element.end
