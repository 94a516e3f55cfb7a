"""A paragraph as one string to compare, with one character for each note, field, picture or shape."""

import hashlib
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from apostil.pipelines.document.comparison.words import OBJECTS
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing.nodes import PAIRED, UNSEEN
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.inline import NOTE, Inline, Piece, around
from apostil.pipelines.formats.odf.names import DRAW, FIELD, HREF, TEXT, H, P
from apostil.pipelines.formats.odf.objects import CONTROL, FRAME, OBJECT, part_name
from apostil.pipelines.formats.odf.odt import protection
from apostil.pipelines.formats.odf.odt.redlining.looks import Looks
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable

TEXT_BOX = DRAW + "text-box"
# Fields that the program works out anew. A new number or date in one is no change.
_COUNTED = {"sequence", "chapter", "date", "time", "file-name", "page-number", "editing-cycles"}
_COUNTED |= {f"{event}-{unit}" for event in ("print", "modification") for unit in ("date", "time")}
# Those that show a value which is stored elsewhere, and which a deleted one would show too.
STORED_ELSEWHERE = {CONTROL} | {
    TEXT + name for name in ("user-field-get", "user-defined", "title", "subject", "description", "keywords")
}


class Run(NamedTuple):
    """What a piece of a paragraph lies in."""

    spans: tuple[str, ...]  # the names of their styles, from the outermost
    link: Element | None


class Line:
    """One paragraph's pieces, each with the characters that stand for it."""

    def __init__(self, paragraph: Element, pieces: list[Piece], hidden: set[int]) -> None:
        self.paragraph, self.pieces, self.hidden = paragraph, pieces, hidden  # the last are their indexes
        self.text = "".join([piece.text for piece in pieces])

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate(len(piece.text) for piece in self.pieces)]

    def index_at(self, offset: int) -> int:
        """Returns the index of the piece that holds a character."""
        return bisect_right(self.starts, offset) - 1

    def parts(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Yields the index of each piece between two offsets, and from where to where in it."""
        while start < end:
            first, last = self.starts[index := self.index_at(start)], min(self.starts[index + 1], end)
            yield index, start - first, last - first
            start = last

    def run(self, index: int) -> Run:
        holders = list(around(self.pieces[index], self.paragraph))[::-1]
        spans = (one.get(names.STYLE_NAME) for one in holders if one.tag == names.SPAN)
        return Run(tuple(filter(None, spans)), next((one for one in holders if one.tag == names.LINK), None))


class Lines:
    """Reads the paragraphs of one version. `characters` is shared with the other."""

    def __init__(self, file: OdfFile, characters: dict[Hashable, str]) -> None:
        self.file, self._characters = file, characters
        self._inline = cache(lambda styles: Inline(new(P), styles, file.objects))
        self._looks, self._digest = cache(Looks), cache(self._digest_of)
        self._lines: dict[Element, Line] = {}

    def inline(self, element: Element) -> Inline:
        return self._inline(self.file.styles_of(element))

    def looks(self, element: Element) -> Looks:
        return self._looks(self.file.styles_of(element))

    def line(self, paragraph: Element) -> Line:
        if paragraph not in self._lines:
            pieces, hidden = self.inline(paragraph).pieces(paragraph), set()
            for index, piece in enumerate(pieces):
                if piece.hidden:
                    piece.hidden = False
                    hidden.add(index)
                if piece.slot in {"field", "object"} and _shows(piece.node):
                    piece.slot, piece.text = "field", self.character(piece.node, piece.text)
            self._lines[paragraph] = Line(paragraph, pieces, hidden)
        return self._lines[paragraph]

    def character(self, node: Element, shown: str = "") -> str:
        """Returns the character that stands for a note, field or shape, and for all that count as it."""
        if (key := self._key(node, shown)) not in self._characters:
            if len(self._characters) == len(OBJECTS):
                raise Unwritable(f"The two versions have more than {len(OBJECTS):,} fields and pictures.")
            self._characters[key] = chr(OBJECTS[len(self._characters)])
        return self._characters[key]

    def text_box(self, shape: Element) -> Element | None:
        """Returns the text box of a frame whose text takes tracked changes."""
        frame = shape.find(FRAME) if shape.tag == DRAW + "a" else shape
        box = None if frame is None or frame.tag != FRAME else frame.find(TEXT_BOX)
        return None if box is None or protection.in_drawing(self.file, box) else box

    def _key(self, node: Element, shown: str) -> Hashable:
        tag, name = str(node.tag), local_name(node)
        if tag == NOTE:  # its text is compared on its own, as is that of a text box
            return tag, node.get(TEXT + "note-class"), node[0].get(TEXT + "label") if len(node) else None
        if node.get(TEXT + "fixed") != "true":
            if tag in STORED_ELSEWHERE:
                return tag, node.get(TEXT + "name")
            if name in _COUNTED or name.endswith("-count"):
                return tag, node.get(TEXT + "name")
        if name.endswith("-ref") and (form := node.get(TEXT + "reference-format")) != "text":
            return tag, form, node.get(TEXT + "ref-name") if name == "bookmark-ref" else None
        if tag.startswith(DRAW) and not shown:
            return TEXT_BOX if self.text_box(node) is not None else tuple(self._drawn(node))
        return tag, shown

    def _drawn(self, shape: Element) -> Iterator[Hashable]:
        """Yields what a picture, object or drawing shows."""
        for one in shape.iter(DRAW + "*", P, H):
            if one.tag in {P, H}:
                yield from filter(None, [self.inline(shape).text(one)])
            elif one.tag == OBJECT and (chart := self.file.objects.chart(one)) is not None:
                from apostil.pipelines.formats.odf.charts import read_chart  # it brings in openpyxl

                titles, series, _ = read_chart(chart)
                yield chart.get(names.CHART + "class"), *(title.text for title in titles), repr(series)
            elif (
                next(one.itersiblings(OBJECT, OBJECT + "-ole", DRAW + "image", preceding=True), None) is None
            ):
                held = one.findtext(names.OFFICE + "binary-data") or one.get(DRAW + "type")
                yield str(one.tag), self._digest(part_name(one)) if one.get(HREF) else held

    def _digest_of(self, name: str) -> bytes | str:
        package = self.file.package
        found = next((one for one in (name, f"{name}/content.xml") if one in package), None)
        return name if found is None else hashlib.sha256(package.read(found)).digest()


def _shows(node: Element) -> bool:
    return node.tag not in UNSEEN and node.tag not in PAIRED and node.tag != FIELD + "fieldmark-separator"
