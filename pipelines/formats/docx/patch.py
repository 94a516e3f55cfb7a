"""Collects what is to be added to a part, and splices it in, cutting runs where it must."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from enum import IntEnum, auto

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.layout import INSERTIONS, RUN, Node, Point, content_start
from apostil.pipelines.formats.docx.signature import Stamps

_PRESERVING = b'<w:t xml:space="preserve">'
_TEXT_TAG = re.compile(rb"<(/?)w:(t|instrText)(?=[\s/>])")
_DELETED = {b"t": b"delText", b"instrText": b"delInstrText"}
_LEADING_SPACE = re.compile(rb"(<w:t[^>]*>)(\s*)")
_MISPLACED = "it has text inside an element that cannot hold any"


class Order(IntEnum):
    """The order of additions at one point. A comment takes in its own insertion, and not its neighbour's."""

    PROPERTIES = auto()
    PROPERTIES_END_TAG = auto()
    END = auto()
    START_BEFORE_INSERTION = auto()
    INSERTION = auto()
    END_AFTER_INSERTION = auto()
    START = auto()
    END_TAG = auto()


class Patch:
    """The additions to one part."""

    def __init__(self, data: bytes, stamps: Stamps) -> None:
        self._data, self.stamps = data, stamps
        self._points: dict[int, Point] = {}
        self._additions: dict[int, list[tuple[Order, bytes]]] = defaultdict(list)
        self._deletions: Counter[int] = Counter()  # how many start at a position, less how many end
        self._opened: set[int] = set()  # ends of tags that closed themselves and now have content
        self.labels: dict[int, bytes] = {}  # attributes for tags, by where the tag's name ends
        self._labelled: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._points or self.labels)

    def add(self, point: Point, order: Order, xml: bytes) -> None:
        self._points[point.position] = point
        self._additions[point.position].append((order, xml))

    def delete(self, start: Point, end: Point) -> None:
        """Marks a stretch of one run as a tracked deletion."""
        for point, change in ((start, 1), (end, -1)):
            self._points[point.position] = point
            self._deletions[point.position] += change

    def open(self, element: markup.Extent, name: bytes) -> None:
        """Makes room in an element such as <w:p/>, for what is added at its `inner`."""
        if element.inner == element.end and element.end not in self._opened:
            self._opened.add(element.end)
            order = Order.PROPERTIES_END_TAG if name.endswith(b"Pr") else Order.END_TAG
            self.add(Point(element.end), order, b"</%b>" % name)

    def apply(self) -> bytes:
        """Returns the part with all additions and deletions."""
        out: list[bytes | memoryview] = []
        view, self._labelled = memoryview(self._data), sorted(self.labels)
        last, reopening, deleting = Point(0), b"", 0
        for position in sorted(self._points):
            point, was_deleting = self._points[position], deleting
            if not self._additions.get(position) and not self._deletions[position]:
                continue
            deleting += self._deletions[position]
            stretch = self._stretch(view, last, point)
            self._check_cut(last, point)
            closing, opening = self._cut(point)
            if was_deleting:
                deleted = _TEXT_TAG.sub(_as_deleted, b"".join((reopening, *stretch, closing)))
                if markup.depth(deleted, 0, len(deleted)):
                    raise damaged(_MISPLACED)
                out.append(b"<w:del %b>%b</w:del>" % (self.stamps.new(), deleted))
            else:
                out += (reopening, *stretch, closing)
            out.append(self._added(point))
            last, reopening = point, opening
        rest = self._stretch(view, last, Point(len(view)))
        return self.stamps.declared_in(b"".join((*out, reopening, *rest)))

    def _stretch(self, view: memoryview, first: Point, last: Point) -> list[bytes | memoryview]:
        """Returns the bytes between two points, with the white space of a cut w:t as visible as it was."""
        start, end = first.position, last.position
        head = tail = b""
        if self._trims(first) and first.text != last.text:
            start = self._data.index(b"<", start)
            words = self._data[first.position : start]
            head = words.rstrip()
            if space := words[len(head) :]:
                head += b"</w:t><w:t>" + space
        if self._trims(last) and first.text != last.text:
            end = last.text
            tail = _LEADING_SPACE.sub(_as_preserving, self._data[end : last.position], count=1)
        elif end in self._opened:
            end, tail = end - 2, b">"
        return [head, self._copy(start, end) if self._labelled else view[start:end], tail]

    def _copy(self, start: int, end: int) -> bytes:
        """Returns some of the part's bytes, with their labels."""
        pieces: list[bytes] = []
        for position in self._labelled[
            bisect_right(self._labelled, start) : bisect_right(self._labelled, end)
        ]:
            pieces += (self._data[start:position], self.labels[position])
            start = position
        return b"".join((*pieces, self._data[start:end]))

    def _trims(self, point: Point) -> bool:
        """Returns whether the point cuts a w:t whose outer white space Word ignores."""
        data = self._data
        return bool(point.text) and b"preserve" not in data[point.text : data.index(b">", point.text)]

    def _check_cut(self, last: Point, point: Point) -> None:
        """Refuses to cut a run inside anything but its text, which would leave tags without their ends."""
        if (run := point.within) and run.name == RUN:
            since = last if last.within is run else Point(run.inner)
            if markup.depth(self._data, since.position, point.position) != bool(point.text) - bool(
                since.text
            ):
                raise damaged(_MISPLACED)

    def _cut(self, point: Point) -> tuple[bytes, bytes]:
        """Returns the tags that end the run at the point, and those that take it up again."""
        closing, opening = (b"</w:t>", _PRESERVING) if point.text else (b"", b"")
        if (run := point.within) and run.name == RUN:
            head = self._copy(run.start, content_start(self._data, run.inner, b"w:rPr"))
            return closing + b"</w:r>", self.stamps.renumbered(head) + opening
        return closing, opening

    def _added(self, point: Point) -> bytes:
        additions = sorted(self._additions.get(point.position, ()), key=lambda addition: addition[0])
        xml = b"".join(xml for _, xml in additions)
        if any(order == Order.INSERTION for order, _ in additions):
            for node in reversed(_insertions_around(point)):  # an insertion cannot lie inside another
                tag = self.stamps.renumbered(self._copy(node.start, node.inner))
                xml = b"</%b>%b%b" % (node.name, xml, tag)
        return xml


def _insertions_around(point: Point) -> list[Node]:
    return [node for node in point.within.lineage() if node.name in INSERTIONS] if point.within else []


def _as_deleted(tag: re.Match[bytes]) -> bytes:
    return b"<%bw:%b" % (tag[1], _DELETED[tag[2]])


def _as_preserving(opening: re.Match[bytes]) -> bytes:
    return (opening[0] + b"</w:t>" if opening[2] else b"") + _PRESERVING
