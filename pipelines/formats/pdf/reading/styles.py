"""What a page's fonts and tags say of its paragraphs."""

import re
from collections.abc import Iterator, Sequence

from apostil.pipelines.formats.pdf.geometry import Box, inverse, transformed
from apostil.pipelines.formats.pdf.lines import Line
from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import font_name
from apostil.pipelines.formats.pdf.pdfium.structure import Tag, Tags, artifact
from apostil.pipelines.formats.pdf.pdfium.survey import TURNS, Drawn
from apostil.pipelines.formats.pdf.reading.annotations import Field, tidy
from apostil.pipelines.formats.pdf.reading.headings import MAX_HEADING
from apostil.pipelines.formats.pdf.reading.paragraphs import Paragraph, opens_note
from apostil.pipelines.formats.pdf.reading.text_layer import TextLayer

_BOLD = re.compile(r"bold|black|heavy|demi|-medi\b|-bd|cmbx|sfbx|sfsx")
_UNTAGGED = Tag(0)


class Styles:
    """The fonts of a page whose text is in the file, and its tags if it has any."""

    def __init__(self, layer: TextLayer, *, tagged: bool) -> None:
        self._layer, self._page = layer, layer.page
        self._bold: dict[int, bool] = {}  # by font
        self._tags = Tags(layer.page) if tagged else None
        self.table_tags = self._tags.tables if self._tags else None

    def elements(self, lines: Sequence[Line]) -> Sequence[int]:
        """Returns for each line the paragraph that the tags put it in, or 0; nothing without tags."""
        return [self._tag(line).element for line in lines] if self._tags and self._tags.by_content else ()

    def describe(self, paragraphs: Sequence[Paragraph]) -> None:
        """Sets the paragraphs' `size`, `bold` and `role`, and the `heading` that a tag gives."""
        page = self._page
        sizes: dict[float, float] = {}  # by the height of a line
        for paragraph in paragraphs:
            if paragraph.cell:
                continue
            first = paragraph.lines[0]
            is_note = bool(first.marks) and opens_note(first)
            index = first.glyphs[-1].stop - 1 if is_note else first.glyphs[0].start
            if (height := (first.top - first.bottom + 0.001) // 0.01) not in sizes:
                sizes[height] = page.size_and_angle(index)[0]
            paragraph.size = sizes[height]
            if self._tags:
                _, paragraph.heading, paragraph.role = self._tag(first)
            if len(paragraph.text) > MAX_HEADING or is_note:
                paragraph.heading = 0
                continue
            piece = page.piece_of(index)
            if self._is_bold(piece):
                last = paragraph.lines[-1].glyphs[-1].stop - 1 - (paragraph.text[-1] in ".:")
                paragraph.bold = self._is_bold(page.piece_of(last))
            paragraph.role = paragraph.role or artifact(piece)
            if paragraph.role == "furniture":
                box = self._layer.box
                level = (first.bottom - box.bottom) / (box.top - box.bottom or 1)
                paragraph.role, paragraph.story = "artifact", "watermark" if 0.25 < level < 0.75 else "body"

    def alt_texts(self) -> Iterator[Field]:
        """Yields the alternative text of each tagged picture or drawing."""
        if not (
            self._tags and (wanted := {n: text for n, text in self._tags.alt_texts.items() if text.strip()})
        ):
            return
        survey, to_page = self._layer.survey, inverse(TURNS[self._page.turns])
        for objects, matrix in [*survey.pictures, *survey.forms, *survey.shapes]:
            for item in objects:
                if text := tidy(wanted.pop(direct.content_id(item), "")):
                    box = Box(*(edge[0] for edge in Drawn([item], matrix).edges()))
                    on_page = Box.around(transformed(x, y, to_page) for x, y in box.corners())
                    yield Field("", text, on_page, hidden=False, story="alt text")

    def _is_bold(self, piece: int) -> bool:
        if (font := direct.font_of_object(piece)) not in self._bold:
            self._bold[font] = _BOLD.search(font_name(font)) is not None
        return self._bold[font]

    def _tag(self, line: Line) -> Tag:
        number = self._page.content_id(line.glyphs[0].start)
        return (
            self._tags.by_content.get(number, _UNTAGGED) if self._tags and number is not None else _UNTAGGED
        )
