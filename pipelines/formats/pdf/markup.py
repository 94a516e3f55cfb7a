"""The annotations that we write, each with its own appearance so that every viewer shows and prints it."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from uuid import uuid4

from apostil.pipelines.formats.pdf.geometry import Box, Point, Strip, bounds
from apostil.pipelines.formats.pdf.update import Update

NOTE_SIZE = 18
_YELLOW, _RED, _BLUE = b"1 0.88 0.2", b"0.86 0.1 0.1", b"0.1 0.3 0.9"
_PRINT, _POPUP_FLAGS = 4, 28
_POPUP_WIDTH, _POPUP_HEIGHT = 200, 120
_MULTIPLY = b"/ExtGState<</Multiply<</Type/ExtGState/BM/Multiply>>>>"


class Markup:
    """Writes one page's new annotations. `numbers` lists their objects."""

    def __init__(self, update: Update, page: bytes, page_box: Box, author: str) -> None:
        self._update, self._page, self._page_box, self._author = update, page, page_box, author
        self._date = datetime.now(UTC).strftime("D:%Y%m%d%H%M%SZ")
        self.numbers: list[int] = []

    def highlight(self, lines: Sequence[Strip], text: str) -> None:
        corners = [line.corners() for line in lines]
        drawing = b" ".join(_path([a, b, d, c]) for a, b, c, d in corners)
        drawing = b"/Multiply gs %b rg %b f" % (_YELLOW, drawing)
        entries = b"/Subtype/Highlight/C[%b]%b" % (_YELLOW, _quads(lines))
        self._add(entries, bounds(lines), drawing, text, resources=_MULTIPLY)

    def note(self, left: float, top: float, text: str) -> None:
        box = Box(left, top - NOTE_SIZE, left + NOTE_SIZE, top)
        rules = b"3 5 m 11 5 l 3 9 m 15 9 l 3 13 m 15 13 l S"
        drawing = b"1 0 0 1 %b cm %b rg 0.25 G 0.7 w 0.5 0.5 17 17 re B %b" % (
            _numbers(box[:2]),
            _YELLOW,
            rules,
        )
        self._add(b"/Subtype/Text/Name/Comment/C[%b]" % _YELLOW, box, drawing, text)

    def caret(self, after: Strip, text: str, *, replacing: bool) -> int:
        """The place for new text, at the end of this strip."""
        end, size = after.length / 2, after.height
        points = [
            after.point(end + x * size, y * size) for x, y in ((-0.22, -0.55), (0, -0.1), (0.22, -0.55))
        ]
        entries = b"/Subtype/Caret/C[%b]%b" % (_BLUE, b"/IT/Replace" * replacing)
        return self._add(entries, Box.around(points), b"%b rg %b f" % (_BLUE, _path(points)), text)

    def strike_out(self, lines: Sequence[Strip], text: str, caret: int | None) -> None:
        """With a caret, the two are one replacement."""
        strokes = (
            b"%.2f w %b S" % (line.height / 14, _path([line.point(x * line.length, 0) for x in (-0.5, 0.5)]))
            for line in lines
        )
        entries = b"/Subtype/StrikeOut/IT/StrikeOutTextEdit/C[%b]%b" % (_RED, _quads(lines))
        if caret:
            entries += b"/IRT %d 0 R/RT/Group" % caret
        self._add(entries, bounds(lines), b"%b RG %b" % (_RED, b" ".join(strokes)), text)

    def _add(self, entries: bytes, box: Box, drawing: bytes, text: str, resources: bytes = b"") -> int:
        update, rect = self._update, _numbers(box)
        look = update.add_stream(
            b"/Type/XObject/Subtype/Form/BBox[%b]/Resources<<%b>>" % (rect, resources), drawing
        )
        number, popup = update.reserve(), update.reserve()
        texts = {
            b"Contents": text,
            b"T": self._author,
            b"M": self._date,
            b"CreationDate": self._date,
            b"NM": str(uuid4()),
        }
        entries += b"".join(b"/%b%b" % (key, update.string(value, number)) for key, value in texts.items())
        entries += b"/AP<</N %d 0 R>>/Popup %d 0 R" % (look, popup)
        self._put(number, entries, box, _PRINT)
        self._put(popup, b"/Subtype/Popup/Open false/Parent %d 0 R" % number, self._beside(box), _POPUP_FLAGS)
        return number

    def _put(self, number: int, entries: bytes, box: Box, flags: int) -> None:
        self._update.put(
            number, b"<</Type/Annot%b/Rect[%b]/F %d/P %b>>" % (entries, _numbers(box), flags, self._page)
        )
        self.numbers.append(number)

    def _beside(self, box: Box) -> Box:
        right, top = self._page_box.right, max(box.top, self._page_box.bottom + _POPUP_HEIGHT)
        return Box(right - _POPUP_WIDTH, top - _POPUP_HEIGHT, right, top)


def _numbers(values: Iterable[float]) -> bytes:
    return b" ".join([b"%.2f" % value for value in values])


def _path(points: Sequence[Point]) -> bytes:
    return b"%.2f %.2f m " % points[0] + b" ".join([b"%.2f %.2f l" % point for point in points[1:]])


def _quads(lines: Sequence[Strip]) -> bytes:
    return b"/QuadPoints[%b]" % _numbers(
        chain.from_iterable(point for line in lines for point in line.corners())
    )
