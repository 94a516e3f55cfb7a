"""Reads the comments that a Word file has, with their threads, dates and words."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import Comment, Span, comment_id, marks
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.collector import Collector
from apostil.pipelines.formats.docx.markup import Extent
from apostil.pipelines.formats.docx.source import CommentMarkers, CommentSource, Flow, XmlPart
from apostil.pipelines.formats.docx.spans import SpanFinder
from apostil.pipelines.formats.docx.walk import Walk
from apostil.pipelines.formats.opc import Link
from apostil.pipelines.formats.package import Package

# The parts in which newer versions of Word keep more about each comment, by their kind of relationship.
THREADS, DURABLE_IDS, DATES = SIDE_PARTS = "commentsExtended", "commentsIds", "commentsExtensible"


class _Found(NamedTuple):
    comment: Comment  # with w:id values for `id` and `parent`
    source: CommentSource


def read_comments(
    package: Package, links: Sequence[Link], part: XmlPart, text: Collector, finder: SpanFinder
) -> tuple[tuple[Comment, ...], dict[str, CommentSource]]:
    """Returns the threads in the order of their places in the `text`, and where each comment is by its id."""
    elements = markup.by_id(part.data, b"w:comment")
    details = _Details(package, links, part.data, elements)
    said = text.apart()
    found: dict[str, _Found] = {}
    for key, element in elements.items():
        tag, markers = part.data[element.start : element.inner], text.comment_markers.get(key)
        comment = Comment(
            key,
            _text(said, part, element),
            "on no text",
            len(text.blocks) - 1,
            author=markup.attribute(tag, b"w:author"),
            date=details.utc.get(key) or markup.date(tag),
            resolved=key in details.resolved,
            hidden=True,
        )
        if markers and markers.reference >= 0:
            comment = _placed(comment, markers, text, finder)
        found[key] = _Found(comment, CommentSource(key, element, markers))
    return _in_threads(found, details)


def _text(said: Collector, part: XmlPart, element: Extent) -> str:
    first = len(said.blocks)
    Walk(said, Flow(part, element.inner, element.close, "text box", location="comment")).read()
    lines = (marks.tagged(b.text, b.marks) if b.marks else b.text for b in said.blocks[first:] if b.text)
    return "\n".join(lines)


def _placed(comment: Comment, markers: CommentMarkers, text: Collector, finder: SpanFinder) -> Comment:
    flow = text.flows[markers.flow]
    end = markers.end if markers.end >= 0 else markers.reference
    spans = finder.words(flow, markers.start if 0 <= markers.start <= end else end, end)
    if not spans:
        return replace(comment, location=flow.location or "start of the document", hidden=flow.hidden)
    block = spans[-1].block
    return replace(
        comment, location=text.blocks[block].location, block=block, spans=spans, hidden=flow.hidden
    )


def _in_threads(
    found: dict[str, _Found], details: "_Details"
) -> tuple[tuple[Comment, ...], dict[str, CommentSource]]:
    threads: dict[str, list[_Found]] = defaultdict(list)
    for key, one in found.items():
        if (first := details.first_of(key)) == key:
            threads[key].insert(0, one)
        else:
            threads[first].append(one)
    comments: list[Comment] = []
    sources: dict[str, CommentSource] = {}
    for thread in sorted(threads.values(), key=lambda thread: _order(thread[0].comment)):
        first_comment, parent = thread[0].comment, None
        for own, source in thread:
            name = comment_id(len(comments))
            comments.append(
                replace(
                    first_comment, id=name, text=own.text, author=own.author, date=own.date, parent=parent
                )
            )
            sources[name], parent = source, parent or name
    return tuple(comments), sources


def _order(comment: Comment) -> tuple[int, tuple[Span, ...]]:
    return comment.block, comment.spans[:1] or (Span(comment.block + 1, 0, 0),)


def paragraph_ids(data: bytes, comment: Extent) -> list[str]:
    """Returns the ids of a comment's paragraphs. The side parts know it by one, as a rule the last."""
    tags = markup.opening(b"w:p").findall(data, comment.inner, comment.close)
    return [key.upper() for tag in tags if (key := markup.attribute(tag, b":paraId"))]


class _Details:
    """What the side parts say of each comment, by its w:id."""

    def __init__(
        self, package: Package, links: Sequence[Link], data: bytes, elements: dict[str, Extent]
    ) -> None:
        entries = {link.kind: _entries(package, link.part) for link in links if link.kind in SIDE_PARTS}
        owners = (
            {own: key for key, at in elements.items() for own in paragraph_ids(data, at)} if entries else {}
        )
        self.resolved: set[str] = set()
        self._parents: dict[str, str] = {}
        for entry in entries.get(THREADS, ()):
            if key := owners.get(entry["paraId"].upper()):
                if entry["done"] in markup.ON:
                    self.resolved.add(key)
                if parent := owners.get(entry["paraIdParent"].upper()):
                    self._parents[key] = parent
        dates = {entry["durableId"].upper(): entry["dateUtc"] for entry in entries.get(DATES, ())}
        self.utc = {
            key: dates.get(entry["durableId"].upper(), "")
            for entry in entries.get(DURABLE_IDS, ())
            if (key := owners.get(entry["paraId"].upper()))
        }
        self._firsts: dict[str, str] = {}

    def first_of(self, key: str) -> str:
        """Returns the comment that begins this one's thread. A circle of replies is cut where it closes."""
        passed: dict[str, None] = {}
        while key not in self._firsts and key in self._parents and key not in passed:
            passed[key] = None
            key = self._parents[key]
        first = self._firsts.get(key, key)
        self._firsts.update(dict.fromkeys(passed, first))
        return first


def _entries(package: Package, name: str) -> list[dict[str, str]]:
    """Returns the attributes of each entry of a side part by local name, with "" for missing ones."""
    return [
        defaultdict(str, {str(key).rpartition("}")[2]: str(value) for key, value in entry.items()})
        for entry in package.xml(name).iterchildren("*")
    ]
