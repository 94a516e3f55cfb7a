"""Turns paragraphs, lists, tables and shapes into blocks. All three kinds of document are made of these."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Document, Story
from apostil.pipelines.formats.locations import Label
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.elements import author_of, paragraphs_of, text_of
from apostil.pipelines.formats.odf.formatting import Formatting
from apostil.pipelines.formats.odf.inline import HIDDEN_PARAGRAPH, NOTE, Inline, Run, is_hidden
from apostil.pipelines.formats.odf.names import DRAW, DRAWOOO, LOEXT, TABLE, TEXT, H, P
from apostil.pipelines.formats.odf.numbering import List, Numbering
from apostil.pipelines.formats.odf.source import Source, Styles
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

_LIST, _LIST_ITEM, _LIST_HEADER = TEXT + "list", TEXT + "list-item", TEXT + "list-header"
_TABLES = {TABLE + "table", LOEXT + "table"}
_INDEXES = "table-of-content illustration-index table-index object-index user-index alphabetical-index"
_WRAPPERS = {TEXT + name for name in f"{_INDEXES} bibliography index-body index-title".split()}
_UNREAD = {
    DRAW + "object": "embedded objects, such as charts or formulas",
    DRAW + "object-ole": "embedded objects, such as charts or formulas",
    DRAW + "floating-frame": "frames that show other files",
    DRAW + "control": "form controls",
}
_GEOMETRY = {DRAW + name for name in ("enhanced-geometry", "glue-point", "page-thumbnail", "image-map")}


class Scope(Struct, gc=False):
    """What the blocks inside an element have in common."""

    location: str = ""  # none in the running text of a text document
    cell: Cell | None = None
    story: Story = "body"
    hidden: bool = False
    heading: int = 0
    place: object = None  # where comments go, if not into the paragraph itself


class HiddenText(NamedTuple):
    """The place of a block that holds the hidden runs of a paragraph."""

    paragraph: Element


class Flow:
    def __init__(self, document: Document[Source], root: Element, styles: Styles) -> None:
        self.document, self.blocks, self.styles = document, document.blocks, styles
        self.inline, self.numbering = Inline(root, styles), Numbering(styles)
        self.formatting = Formatting(self.inline)
        self.location = "start of the document"  # of the latest paragraph of running text
        self.counts: Counter[str] = Counter()
        self._repeating: set[tuple[Story, str]] = set()

    def read(self, elements: Iterable[Element], scope: Scope) -> None:
        for element in elements:
            tag = element.tag
            if tag == P:
                self.paragraph(element, scope)
            elif tag == H:
                level = number(element.get(TEXT + "outline-level"))
                self.paragraph(element, scope, self.numbering.heading(element, max(level, 1)), heading=level)
            elif tag == _LIST:
                self._list(element, scope)
            elif tag in _TABLES:
                self._table(element, scope)
            elif tag in _WRAPPERS:
                self.read(element, scope)
            elif tag == TEXT + "section":
                self.read(element, replace(scope, hidden=scope.hidden or _is_hidden_section(element)))
            elif tag == TEXT + "numbered-paragraph":
                style, level = element.get(names.STYLE_NAME), number(element.get(TEXT + "level"))
                self._item(element, scope, self.numbering.list_of(element, style), style, max(level, 1))
            elif tag in {names.CHANGE, names.CHANGE_START}:
                self.document.revisions.append(len(self.blocks))
            elif str(tag).startswith(DRAW):
                self.shape(element, scope)

    def paragraph(
        self, paragraph: Element, scope: Scope, label: Label | None = None, depth: int = 0, heading: int = 0
    ) -> None:
        text, runs, hidden = self.inline.plain(paragraph), None, scope.hidden
        if text is None:
            runs = self.inline.runs(paragraph)
            text = "".join([run.text for run in runs if not run.hidden]).rstrip(" ")
            for run in runs:
                if run.slot == "object" and run.node.tag == HIDDEN_PARAGRAPH:
                    hidden = hidden or is_hidden(run.node)
        location = scope.location or self.location
        if text and not text.isspace():
            if label or not scope.location:
                # Comments cite locations, so a hidden heading must not name the paragraphs after it.
                location = self.locate(text, 0 if hidden else heading, label, scope)
            place, shown = scope.place or paragraph, label.text if label else ""
            heading = heading or scope.heading
            if shown:  # stored once however often it shows, so it could dwarf the file
                self.counts["label characters"] += len(shown)
                limits.check_text(self.counts["label characters"])
            self.blocks.append(
                block := Block(text, location, place, scope.cell, scope.story, hidden, heading, shown, depth)
            )
            if self.formatting.may_mark:
                block.marks = self.formatting.marks(paragraph, text, hidden=False)
        if runs and any(run.hidden or run.slot == "object" for run in runs):
            self._beside(paragraph, runs, Scope(location, scope.cell, scope.story, hidden, 0, scope.place))

    def locate(self, text: str, heading: int, label: Label | None, scope: Scope) -> str:
        """Where a numbered paragraph is, or one of running text."""
        return scope.location

    def shape(self, shape: Element, scope: Scope) -> None:
        if shape.tag in _UNREAD:
            self.counts[_UNREAD[str(shape.tag)]] += 1
        elif len(shape) and shape.tag not in _GEOMETRY:
            self.read(shape, replace(scope, hidden=True) if is_hidden_shape(shape) else scope)

    def comment(self, annotation: Element, scope: Scope) -> None:
        if (text := text_of(annotation, self.inline)).strip():
            place, author = scope.place or annotation, author_of(annotation)
            marks = self.formatting.marks_in(paragraphs_of(annotation, self.inline))
            self.blocks.append(
                Block(text, scope.location, place, scope.cell, "comment", author=author, marks=marks)
            )

    def within(self, root: Element, styles: Styles) -> "Flow":
        """A reader for elements of another tree, which adds to the same document."""
        inner = Flow(self.document, root, styles)
        inner.counts = self.counts
        return inner

    def drop_repeats(self, start: int) -> None:
        """Of the blocks from `start` on, keeps only those whose wording is new in their story."""
        blocks, self.blocks[start:] = self.blocks[start:], []
        for block in blocks:
            if (block.story, block.text) not in self._repeating:
                self._repeating.add((block.story, block.text))
                self.blocks.append(block)

    def finish(self) -> Document[Source]:
        document, last = self.document, max(len(self.blocks) - 1, 0)
        document.revisions[:] = [min(block, last) for block in document.revisions]
        for kind in dict.fromkeys(_UNREAD.values()):
            if self.counts[kind]:
                document.warnings.append(f"The text of {kind} ({self.counts[kind]}) was not read.")
        return document

    def _beside(self, paragraph: Element, runs: list[Run], scope: Scope) -> None:
        """Reads what a paragraph holds besides its visible text."""
        own = max(len(self.blocks) - 1, 0)
        if (text := "".join([run.text for run in runs if run.hidden]).rstrip(" ")).strip():
            place = scope.place or HiddenText(paragraph)
            marks = self.formatting.marks(paragraph, text, hidden=True)
            self.blocks.append(Block(text, scope.location, place, scope.cell, scope.story, True, marks=marks))
        for run in runs:
            if run.slot != "object":
                continue
            tag, inner = str(run.node.tag), replace(scope, hidden=True) if run.hidden else scope
            if tag == names.ANNOTATION:
                self.comment(run.node, inner)
            elif tag == NOTE:
                self._note(run.node, inner)
            elif tag in {names.CHANGE, names.CHANGE_START}:
                self.document.revisions.append(own)
            elif tag.startswith(DRAW):
                self.shape(run.node, inner)

    def _note(self, note: Element, scope: Scope) -> None:
        story: Story = "endnote" if note.get(TEXT + "note-class") == "endnote" else "footnote"
        self.counts[story] += 1
        citation = " ".join((note.findtext(TEXT + "note-citation") or "").split())
        location = f"{story} {citation or self.counts[story]}"
        for body in note.iterchildren(TEXT + "note-body"):
            self.read(body, replace(scope, location=location, story=story))

    def _list(
        self, element: Element, scope: Scope, of: List | None = None, style: str | None = None, level: int = 1
    ) -> None:
        style = element.get(names.STYLE_NAME) or style
        if style is None and (first := next(element.iter(P, H), None)) is not None:
            style = self.numbering.style_of(first)
        of = of or self.numbering.list_of(element, style)
        for item in element:
            if item.tag in {_LIST_ITEM, _LIST_HEADER}:
                self._item(item, scope, of, style, level)

    def _item(self, item: Element, scope: Scope, of: List, style: str | None, level: int) -> None:
        """Only a paragraph that opens its item has a label."""
        labelled, sublists = item.tag != _LIST_HEADER, 0
        for child in item:
            tag = child.tag
            if tag == _LIST:
                if sublists and child.get(TEXT + "continue-numbering") != "true":
                    of.restart(level + 1)
                self._list(child, scope, of, style, level + 1)
                labelled, sublists = False, sublists + 1
            elif tag in (P, H):
                label = self.numbering.item(item, of, style, level) if labelled else None
                heading = number(child.get(TEXT + "outline-level")) if tag == H else 0
                self.paragraph(child, scope, label, level, heading)
                labelled = False

    def _table(self, table: Element, scope: Scope) -> None:
        if scope.cell:  # a nested table is part of the cell that holds it
            for _, _, row in grid.rows(table):
                for cell in row:
                    self.read(cell, scope)
            return
        self.counts["table"] += 1
        index, hidden, place = self.counts["table"], scope.hidden, scope.place
        for at, _, row in grid.rows(table):
            location = scope.location or f"table {index}, row {at}"
            for column, _, cell in grid.cells(row):
                if len(cell):
                    covered = cell.tag in grid.COVERED
                    self.read(
                        cell,
                        Scope(location, Cell(index, at, column), scope.story, hidden or covered, 0, place),
                    )


def is_hidden_shape(shape: Element) -> bool:
    return (shape.get(DRAW + "display") or shape.get(DRAWOOO + "display")) == "none"


def _is_hidden_section(section: Element) -> bool:
    display = section.get(TEXT + "display")
    return display == "none" or (display == "condition" and is_hidden(section))
