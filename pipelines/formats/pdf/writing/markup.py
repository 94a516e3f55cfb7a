"""The annotations that we write, each with its own appearance so that every viewer shows and prints it."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple
from uuid import uuid4

from pypdf.generic import IndirectObject

from apostil.pipelines.formats.pdf.geometry import Box, Point, Strip, bounds
from apostil.pipelines.formats.pdf.source import OWN_NAME
from apostil.pipelines.formats.pdf.writing.standards import Allowed
from apostil.pipelines.formats.pdf.writing.tags import Tags
from apostil.pipelines.formats.pdf.writing.update import Update, pointer

NOTE_SIZE = 18
_YELLOW, _RED, _BLUE = b"1 0.88 0.2", b"0.86 0.1 0.1", b"0.1 0.3 0.9"
_AMBER, _GREY = b"1 0.7 0", b"0.25 0.25 0.25"
_PRINT, _FIXED_ICON = 4, 28  # flags; the second also keeps the size and angle on a zoomed or turned page
_POPUP_WIDTH, _POPUP_HEIGHT = 200, 120
_MULTIPLY = b"/ExtGState<</Multiply<</Type/ExtGState/BM/Multiply>>>>"
_CALIBRATED = (  # close to sRGB, and allowed whatever the file's output intent
    b"/ColorSpace<</Colours[/CalRGB<</WhitePoint[0.9505 1 1.089]/Gamma[2.2 2.2 2.2]"
    b"/Matrix[0.4124 0.2126 0.0193 0.3576 0.7152 0.1192 0.1805 0.0722 0.9505]>>]>>"
)
_FRAME = 1.2  # points
_MAX_COORDINATE = 1e9


class Target(NamedTuple):
    """The file that annotations go into, and their author."""

    update: Update
    allowed: Allowed
    tags: Tags | None
    author: str


class Markup:
    """Writes one page's new annotations. `numbers` lists their objects.

    In a tagged file, set `content_id` to that of the words which the next annotations are about.
    """

    def __init__(self, file: Target, page: IndirectObject, page_box: Box) -> None:
        self._update, self._allowed, self._tags, self._author = file
        self._page, self._page_box = page, page_box
        self._date = datetime.now(UTC).strftime("D:%Y%m%d%H%M%SZ")
        self.numbers: list[int] = []
        self.content_id: int | None = None

    def highlight(self, lines: Sequence[Strip], text: str) -> None:
        entries = b"/Subtype/Highlight%b" % self._quads(lines)
        if self._allowed.transparency:
            drawing = b"/Multiply gs %b %b f" % (self._fill(_YELLOW), b" ".join(map(_outline, lines)))
            self._add(entries, _YELLOW, bounds(lines), drawing, text, resources=_MULTIPLY)
        else:  # a fill would hide the words
            frames = b" ".join(b"%b h" % _outline(line) for line in lines)
            drawing = b"%b %.2f w %b S" % (self._stroke(_AMBER), _FRAME, frames)
            self._add(entries, _YELLOW, bounds(lines).grown(_FRAME), drawing, text)

    def note(self, left: float, top: float, text: str) -> None:
        box = Box(left, top - NOTE_SIZE, left + NOTE_SIZE, top)
        icon = b"0.7 w 0.5 0.5 17 17 re B 3 5 m 11 5 l 3 9 m 15 9 l 3 13 m 15 13 l S"
        drawing = b"1 0 0 1 %b cm %b %b %b" % (
            _numbers(box[:2]),
            self._fill(_YELLOW),
            self._stroke(_GREY),
            icon,
        )
        self._add(b"/Subtype/Text/Name/Comment", _YELLOW, box, drawing, text)

    def caret(self, after: Strip, text: str, *, replacing: bool) -> int:
        """Marks the place for new text at the end of this strip, and returns the caret's object number."""
        points = _caret_points(after)
        drawing = b"%b %b f" % (self._fill(_BLUE), _path(points))
        return self._add(
            b"/Subtype/Caret%b" % (b"/IT/Replace" * replacing), _BLUE, Box.around(points), drawing, text
        )

    def strike_out(self, lines: Sequence[Strip], text: str, caret: int | None) -> None:
        """Strikes out the lines. With a caret, the two are one replacement."""
        strokes = (
            b"%b w %b S"
            % (_numbers([line.height / 14]), _path([line.point(x * line.length, 0) for x in (-0.5, 0.5)]))
            for line in lines
        )
        entries = b"/Subtype/StrikeOut/IT/StrikeOutTextEdit%b" % self._quads(lines)
        if caret:
            entries += b"/IRT %d 0 R/RT/Group" % caret
        self._add(entries, _RED, bounds(lines), b"%b %b" % (self._stroke(_RED), b" ".join(strokes)), text)

    def reply(self, answered: bytes, box: Box, text: str) -> None:
        """Answers the annotation with this reference and box. It draws nothing, lest it cover the words."""
        self._add(b"/Subtype/Text/Name/Comment/IRT %b" % answered, _YELLOW, box, b"", text, answer=True)

    def state(self, answered: bytes, box: Box, state: str, not_before: str) -> None:
        """Sets an annotation's review state, such as "Completed", as of now or of a later ISO date."""
        theirs = f"D:{''.join(filter(str.isdigit, not_before))}Z"
        texts = {
            b"StateModel": "Review",
            b"State": state,
            b"M": max(self._date, theirs) if not_before else self._date,
        }
        entries = b"/Subtype/Text/IRT %b" % answered
        self._add(entries, _YELLOW, box, b"", f"{state} set by {self._author}", answer=True, texts=texts)

    def _fill(self, colour: bytes) -> bytes:
        return (b"%b rg" if self._allowed.device_colour else b"/Colours cs %b sc") % colour

    def _stroke(self, colour: bytes) -> bytes:
        return self._fill(colour).replace(b"rg", b"RG").replace(b" cs", b" CS").replace(b" sc", b" SC")

    def _quads(self, lines: Sequence[Strip]) -> bytes:
        self._update.longest_array = max(self._update.longest_array, 8 * len(lines))
        return b"/QuadPoints[%b]" % _numbers(
            chain.from_iterable(point for line in lines for point in line.corners())
        )

    def _add(
        self,
        entries: bytes,
        colour: bytes,
        box: Box,
        drawing: bytes,
        text: str,
        *,
        resources: bytes = b"",
        answer: bool = False,
        texts: dict[bytes, str] | None = None,
    ) -> int:
        update, allowed = self._update, self._allowed
        resources += b"" if allowed.device_colour else _CALIBRATED
        look = update.add_stream(
            b"/Type/XObject/Subtype/Form/BBox[%b]/Resources<<%b>>" % (_numbers(box), resources), drawing
        )
        number = update.reserve()
        texts = {
            b"Contents": text,
            b"T": self._author,
            b"M": self._date,
            b"CreationDate": self._date,
            b"NM": f"{OWN_NAME}{uuid4()}",
        } | (texts or {})
        entries += b"".join(b"/%b%b" % (key, update.string(value, number)) for key, value in texts.items())
        entries += b"/AP<</N %d 0 R>>%b" % (look, b"/C[%b]" % colour if allowed.colour_entry else b"")
        if self._tags:
            entries += self._tags.add(number, self._page, self.content_id)
        if answer or not allowed.popups:
            self._put(number, entries, box, _FIXED_ICON if answer else _PRINT)
            return number
        popup = update.reserve()
        self._put(number, b"%b/Popup %d 0 R" % (entries, popup), box, _PRINT)
        self._put(popup, b"/Subtype/Popup/Open false/Parent %d 0 R" % number, self._beside(box), _FIXED_ICON)
        return number

    def _put(self, number: int, entries: bytes, box: Box, flags: int) -> None:
        self._update.put(
            number,
            b"<</Type/Annot%b/Rect[%b]/F %d/P %b>>" % (entries, _numbers(box), flags, pointer(self._page)),
        )
        self.numbers.append(number)

    def _beside(self, box: Box) -> Box:
        right, top = self._page_box.right, max(box.top, self._page_box.bottom + _POPUP_HEIGHT)
        return Box(right - _POPUP_WIDTH, top - _POPUP_HEIGHT, right, top)


def _caret_points(after: Strip) -> list[Point]:
    """Returns the corners of a caret at the end of this strip."""
    end, size = after.length / 2, after.height
    return [after.point(end + x * size, y * size) for x, y in ((-0.22, -0.55), (0, -0.1), (0.22, -0.55))]


def _numbers(values: Iterable[float]) -> bytes:
    """Returns the syntax of numbers. Infinity, where a damaged page can put its text, becomes 0."""
    return b" ".join([b"%.2f" % (value if abs(value) < _MAX_COORDINATE else 0) for value in values])


def _path(points: Sequence[Point]) -> bytes:
    return b"%b m %b l" % (_numbers(points[0]), b" l ".join(map(_numbers, points[1:])))


def _outline(line: Strip) -> bytes:
    a, b, c, d = line.corners()
    return _path([a, b, d, c])
