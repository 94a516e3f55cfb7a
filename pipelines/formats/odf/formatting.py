"""The struck, raised and lowered text of a paragraph."""

from apostil.pipelines.document import Mark
from apostil.pipelines.document.marks import within
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.inline import Inline, Piece
from apostil.pipelines.formats.odf.names import (
    DRAW,
    FO,
    LINK,
    PRESENTATION,
    SPAN,
    STYLE_NAME,
    TABLE,
    TEXT,
)
from apostil.pipelines.formats.odf.values import centimetres, percentage
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.run_format import RunFormat, Script, joined, marks_of

_SHAPE_STYLES = (
    ("graphic", DRAW + "style-name"),
    ("presentation", PRESENTATION + "style-name"),
    ("paragraph", DRAW + "text-style-name"),
)
_CELL_STYLE = TABLE + "style-name"
# What may lie between a paragraph and the cell or shape whose style it inherits.
_PASSED = {DRAW + "text-box", *(TEXT + name for name in ("list", "list-item", "list-header", "section"))}
_SCRIPTS: dict[str, Script] = {"super": "raised", "sub": "lowered"}
_POINTS_PER_CENTIMETRE = 72 / 2.54


class Formatting:
    """Resolves the styles that one reader of paragraphs sees."""

    def __init__(self, inline: Inline) -> None:
        self.inline, self._styles = inline, inline.styles
        self._marking = self._styles.marking
        self.may_mark = bool(self._marking)
        self._only_own_styles_mark = self._marking.keys() <= {"text", "paragraph"}  # no cell or shape does
        self._applied: dict[tuple[RunFormat, str, str | None], RunFormat] = {}
        self._default = self._with(RunFormat(), "default", "paragraph") if self.may_mark else RunFormat()

    def marks(
        self, paragraph: Element, text: str, *, hidden: bool | None = None, column_style: str | None = None
    ) -> tuple[Mark, ...]:
        """Returns the marks of `text`, which is the paragraph's hidden text, its visible text, or all of it.

        `column_style` is for a cell that has no style of its own or from its row.
        """
        if not (text and self._may_have_marks(paragraph, column_style)):
            return ()
        pieces = (
            piece for piece in self.inline.pieces(paragraph) if piece.text and hidden in {None, piece.hidden}
        )
        known = {paragraph: self._of_paragraph(paragraph, column_style)}
        found = marks_of((piece.text, self._of(_holder(piece), known)) for piece in pieces)
        return tuple(within(found, 0, len(text)))

    def marks_in(self, paragraphs: list[Element], column_style: str | None = None) -> tuple[Mark, ...]:
        """Returns the marks of the text that the paragraphs make, one to a line."""
        if not any(self._may_have_marks(paragraph, column_style) for paragraph in paragraphs):
            return ()
        lines = zip(paragraphs, map(self.inline.text, paragraphs), strict=True)
        return joined([(text, self.marks(p, text, column_style=column_style)) for p, text in lines])[1]

    def of_piece(self, piece: Piece, paragraph: Element) -> RunFormat:
        return self._of(_holder(piece), {paragraph: self._of_paragraph(paragraph, None)})

    def _may_have_marks(self, paragraph: Element, column_style: str | None) -> bool:
        if len(paragraph) and (marking := self._marking.get("text")):
            for span in paragraph.iter(SPAN, LINK):
                if span.get(STYLE_NAME) in marking:
                    return True
        if self._only_own_styles_mark:
            return paragraph.get(STYLE_NAME) in self._marking.get("paragraph", ())
        form = self._of_paragraph(paragraph, column_style)
        return form.struck or bool(form.script or form.rise)

    def _of(self, element: Element, known: dict[Element, RunFormat]) -> RunFormat:
        """Returns the format of the text that lies directly in the element. `known` has its paragraph's."""
        if element not in known:
            outer = self._of(next(element.iterancestors()), known)
            known[element] = self._with(outer, "text", element.get(STYLE_NAME))
        return known[element]

    def _of_paragraph(self, paragraph: Element, column_style: str | None) -> RunFormat:
        return self._with(self._around(paragraph, column_style), "paragraph", paragraph.get(STYLE_NAME))

    def _around(self, paragraph: Element, column_style: str | None) -> RunFormat:
        """Returns what a paragraph inherits from its cell or shape."""
        holder = paragraph.getparent()
        while holder is not None and holder.tag in _PASSED:
            holder = holder.getparent()
        form = self._default
        if holder is None:
            return form
        if (tag := str(holder.tag)) in grid.CELLS:
            name = holder.get(_CELL_STYLE) or next(holder.iterancestors()).get(names.DEFAULT_CELL_STYLE)
            return self._with(form, "table-cell", name or column_style)
        for family, attribute in _SHAPE_STYLES if tag.startswith(DRAW) else ():
            form = self._with(form, family, holder.get(attribute))
        return form

    def _with(self, outer: RunFormat, family: str, name: str | None) -> RunFormat:
        if name is None:
            return outer
        if (key := (outer, family, name)) not in self._applied:
            self._applied[key] = self._resolved(outer, family, name)
        return self._applied[key]

    def _resolved(self, outer: RunFormat, family: str, name: str) -> RunFormat:
        struck, script, size, rise = outer
        get = self._styles.get
        if line := get(family, name, names.LINE_THROUGH) or get(family, name, names.LINE_THROUGH_TYPE):
            struck = line != "none"
        if stated := get(family, name, FO + "font-size"):
            size = size * percentage(stated) or centimetres(stated) * _POINTS_PER_CENTIMETRE or size
        if position := get(family, name, names.POSITION):
            shift, scale, *_ = *position.split(), "", ""
            script, rise = _SCRIPTS.get(shift), percentage(shift) * size
            if rise and percentage(scale) < 1:  # with no scale, it is as small as the program sees fit
                script, rise = "raised" if rise > 0 else "lowered", 0
        return RunFormat(struck, script, size, rise)


def _holder(piece: Piece) -> Element:
    return piece.node if piece.slot == "text" else next(piece.node.iterancestors())
