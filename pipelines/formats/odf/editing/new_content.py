"""Makes new paragraphs and rows that look like others."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from apostil.pipelines.document.changes import Runs
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.text import TextEditor, styled
from apostil.pipelines.formats.odf.elements import Nodes, new, spelled
from apostil.pipelines.formats.odf.names import STYLE_NAME, TABLE, H, P
from apostil.pipelines.formats.package import Element

_CELL_LOOKS = names.TABLE_STYLE, names.COLUMNS_SPANNED
_MAX_COLUMNS = 1_024  # of one element


class NewContent:
    """Collects new paragraphs and rows. `place` puts them in."""

    def __init__(self, text: TextEditor) -> None:
        self._text, self._editor = text, text.editor
        self._new: dict[Element, Element] = {}  # each new paragraph, and the one that it is to be like
        self._beside: dict[tuple[Element, bool], list[Element]] = defaultdict(list)  # by anchor and `before`
        self._spans: dict[Element, list[str]] = {}
        self.rows: list[Element] = []

    def insert(self, anchor: Element, texts: Sequence[Runs], like: Element, *, before: bool) -> list[Element]:
        """Returns the new paragraphs, which are to stand beside the anchor."""
        made = [self._paragraph(runs, like) for runs in texts]
        self._beside[anchor, before] += made
        return made

    def insert_row(
        self, anchor: Element, cells: Sequence[Sequence[Runs]], like: Element, *, before: bool
    ) -> list[Element]:
        """Returns the paragraphs of a new row, which is to stand beside the anchor."""
        row, made, texts = nodes.bare(like), [], iter(cells)
        row.attrib.pop(names.ROWS_REPEATED, None)
        for pattern in row_cells(like):
            cell = new(names.CELL, {k: v for k in _CELL_LOOKS if (v := pattern.get(k)) is not None})
            first = next(pattern.iter(P, H), None)
            held = [
                self._paragraph(runs, new(P) if first is None else first) for runs in next(texts, ()) or [()]
            ]
            cell.extend(held)
            row.extend(
                [cell, *(new(TABLE + "covered-table-cell") for _ in range(1, grid.spanned(pattern)[1]))]
            )
            made += held
        self._beside[anchor, before].append(row)
        self.rows.append(row)
        return made

    def place(self) -> list[Element]:
        """Puts all in, and returns the new paragraphs."""
        editor = self._editor
        for paragraph, pattern in self._new.items():
            editor.make_like(paragraph, pattern)
        for (anchor, before), made in self._beside.items():
            editor.lists.flatten(anchor)
            for element in made if before else reversed(made):
                (anchor.addprevious if before else anchor.addnext)(element)
        return list(self._new)

    def _paragraph(self, runs: Runs, like: Element) -> Element:
        items: Nodes = []
        for run in runs:
            items += (
                styled(spelled(run.text, bare_spaces=True), self._editor.new_styles.for_text(like, run))
                if run.text
                else []
            )
        for style in self._usual_spans(like) if items else ():
            items = styled(items, style)
        nodes.append(made := new(P), items)
        self._new[made] = like
        return made

    def _usual_spans(self, paragraph: Element) -> list[str]:
        """Returns the styles of the spans around most of a paragraph's plain text, from the innermost."""
        if paragraph not in self._spans:
            formatting, lengths = self._text.formatting(paragraph), Counter[tuple[str, ...]]()
            for piece in formatting.inline.pieces(paragraph):
                if piece.slot in {"text", "tail"} and not (
                    piece.hidden or formatting.of_piece(piece, paragraph).marks
                ):
                    around = [piece.node] * (piece.slot == "text") + list(piece.node.iterancestors())
                    around = around[: around.index(paragraph)]
                    if all(one.tag != names.LINK for one in around):
                        found = (one.get(STYLE_NAME) for one in around if one.tag == names.SPAN)
                        lengths[tuple(filter(None, found))] += len(piece.text)
            self._spans[paragraph] = list(max(lengths, key=lengths.__getitem__, default=()))
        return self._spans[paragraph]


def row_cells(row: Element) -> list[Element]:
    """Returns the cells that a new row like this one has. One under a cell of the row above is its own."""
    found, reach = [], 0
    for column, count, cell in grid.cells(row):
        for repeat in range(column, column + min(count, _MAX_COLUMNS)):
            if repeat > reach:
                found.append(cell)
                reach = repeat + grid.spanned(cell)[1] - 1
    return found
