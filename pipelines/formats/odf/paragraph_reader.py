"""Turns a paragraph into blocks: its text, its hidden text, and places for what a pending deletion took."""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Link, Story
from apostil.pipelines.formats.headings import is_heading
from apostil.pipelines.formats.locations import Label
from apostil.pipelines.formats.odf import deletions, names
from apostil.pipelines.formats.odf.annotations import Annotation, comment_of
from apostil.pipelines.formats.odf.contents import Contents, Position
from apostil.pipelines.formats.odf.formatting import Formatting
from apostil.pipelines.formats.odf.inline import (
    FILLER,
    HIDDEN_PARAGRAPH,
    NOTE,
    RANGE_MARKS,
    Inline,
    Piece,
    is_hidden,
)
from apostil.pipelines.formats.odf.names import (
    DRAW,
    H,
    P,
)
from apostil.pipelines.formats.odf.numbering import Numbering
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.package import Element

BLOCK_WEIGHT = 20  # characters, against the limit of repeated text


class Scope(Struct, gc=False):
    """What the blocks inside an element have in common."""

    location: str = ""  # none in the running text of a text document
    cell: Cell | None = None
    story: Story = "body"
    hidden: bool = False
    heading: int = 0
    empties: bool = False  # whether an empty paragraph is a block
    once: bool = False  # whether a wording that its story has had is left out
    deleted: bool = False  # in a row or cell that a pending change removes


class _Joined(NamedTuple):
    """One of the paragraphs that a pending deletion makes into one."""

    deletion: Element | None  # of the end before it
    deleted: list[Element]  # the notes and shapes at its start that go with that
    pieces: list[Piece]


class ParagraphReader(ABC):
    """Adds paragraphs to `contents`, and notes where their comments and changes are."""

    def __init__(self, contents: Contents, root: Element, styles: Styles) -> None:
        self.contents, self.blocks, self.styles = contents, contents.blocks, styles
        self.inline, self.numbering = Inline(root, styles, contents.objects), Numbering(styles)
        self.formatting = Formatting(self.inline)
        self.location = "start of the document"  # of the latest paragraph of running text
        self._in_deletion = False  # a deletion may hold its own mark
        self._counts: Counter[str] = Counter()
        self._wordings: dict[tuple[Story, str], int] = {}  # the blocks that are read once

    def paragraph(
        self, paragraph: Element, scope: Scope, label: Label | None = None, depth: int = 0, heading: int = 0
    ) -> None:
        text, pieces, hidden = self.inline.plain(paragraph), None, scope.hidden
        if text is None:
            pieces = self.inline.pieces(paragraph)
            text = "".join([piece.text for piece in pieces if not piece.hidden]).rstrip(" ")
            hidden = hidden or any(p.node.tag == HIDDEN_PARAGRAPH and is_hidden(p.node) for p in pieces)
            self._count_repeated(sum([len(piece.text) for piece in pieces if piece.slot == "field"]))
        location, shown = scope.location or self.location, label.text if label else ""
        if text.isspace() or text == FILLER:
            text = ""
        if text and (label or not scope.location):
            # Comments cite locations, so a hidden heading must not name the paragraphs after it.
            location = self.locate(text, 0 if hidden else heading, label, scope)
        if shown:
            self._count_repeated(len(shown))
        marks = self.formatting.marks(paragraph, text, hidden=False) if self.formatting.may_mark else ()
        if heading and (scope.story == "contents" or not is_heading(text, numbered=bool(label))):
            heading = 0
        heading = heading or scope.heading
        block = Block(text, location, scope.cell, scope.story, hidden, heading, shown, depth, marks)
        if paragraph in self.inline.linked:
            block = replace(block, links=self._links(paragraph, len(text)))
        if not text and (scope.deleted or (paragraph, True) in self.inline.deleted):
            block = as_deleted(block)
        if self.inline.deleted:
            self._keep_deleted_text(paragraph, pieces or [])
        if pieces and any(piece.hidden or piece.slot == "object" for piece in pieces):
            self._add_with_objects(block, paragraph, pieces, scope)
        elif text or scope.empties:
            self.add(block, paragraph, scope)

    def add(self, block: Block, element: Element, scope: Scope, wording: str = "") -> int:
        """Adds a block unless it repeats one that is read once, and returns the index of either."""
        if scope.once and (wording := block.text or wording):
            index = self._wordings.setdefault((block.story, wording), len(self.blocks))
            if index < len(self.blocks):
                self.contents.twins[index].append(element)
                return index
        return self.contents.add(block, element)

    def locate(self, text: str, heading: int, label: Label | None, scope: Scope) -> str:
        """Returns the location of a numbered paragraph, or of one of running text."""
        return scope.location

    @abstractmethod
    def shape(self, shape: Element, scope: Scope) -> None: ...

    @abstractmethod
    def _note(self, note: Element, scope: Scope) -> None: ...

    def _count_repeated(self, characters: int) -> None:
        """Counts text that is stored once however often it shows, and so could dwarf the file."""
        self._counts["repeated characters"] += characters
        limits.check_text(self._counts["repeated characters"])

    def _links(self, paragraph: Element, length: int) -> tuple[Link, ...]:
        links = self.inline.links(paragraph)
        self._count_repeated(sum(len(link.target) for link in links))
        return tuple(replace(link, end=min(link.end, length)) for link in links if link.start < length)

    def _keep_places(self, deleted: Iterable[Element], mark: Element, scope: Scope) -> None:
        """Adds a deleted block for each that the notes and shapes in deleted text had, to keep later ids."""
        for node in () if self._in_deletion else deleted:
            contents, counts = self.contents, self._counts
            inner = copy.copy(self)
            inner.contents, inner._counts = Contents(contents.objects), counts.copy()
            inner.blocks, inner._wordings, inner.numbering = inner.contents.blocks, {}, Numbering(self.styles)
            inner._in_deletion = True
            (inner._note if node.tag == NOTE else inner.shape)(node, scope)
            self._count_repeated(len(inner.blocks) * BLOCK_WEIGHT)
            for block in inner.blocks:
                contents.add(as_deleted(block), mark)

    def _objects_in(self, paragraph: Element) -> list[Element]:
        held = (one.node for one in self.inline.stored(paragraph) if one.slot == "object")
        return [node for node in held if node.tag == NOTE or str(node.tag).startswith(DRAW)]

    def _add_with_objects(self, block: Block, paragraph: Element, pieces: list[Piece], scope: Scope) -> None:
        """Adds a paragraph with its hidden text, its notes and shapes, and those that were joined to it.

        The blocks come as they did before any paragraph end was deleted, so that all keep their ids.
        """
        contents, joined = self.contents, self._as_before_joining(pieces)
        filled = [n for n, (*_, held) in enumerate(joined) if any(p.text and not p.hidden for p in held)]
        own, last = (filled[0], filled[-1]) if filled else (0, 0)
        inner = replace(scope, location=block.location, hidden=block.hidden, heading=0)
        offsets: dict[int, int] = {}
        visible = hidden = -1
        for at, (deletion, earlier, held) in enumerate(joined):
            if at == own and (block.text or scope.empties):
                visible = self.add(block, paragraph, scope, "" if block.text else self._deleted_text(held))
                offsets = {visible: 0} | ({hidden: offsets[hidden]} if hidden in offsets else {})
            elif at != own:
                index = contents.add(as_deleted(block), paragraph)
                offsets = offsets if own < at <= last else {index: 0}
            if self._has_hidden_text(held):
                if hidden < 0:
                    offsets[hidden := self._add_hidden_text(paragraph, pieces, inner)] = 0
                else:
                    contents.hidden_pieces.add(contents.add(as_deleted(block), paragraph))
            if deletion is not None:
                contents.positions[deletion] = Position(dict(offsets), len(self.blocks))
                self._keep_places(earlier, paragraph, inner)
            self._read_objects(held, offsets, (visible, hidden), inner)

    def _keep_deleted_text(self, paragraph: Element, pieces: list[Piece]) -> None:
        """Notes what the deletions that stay in place take from a paragraph."""
        for piece in pieces:
            if piece.region is not None:
                self.contents.deleted_text[piece.region].append(piece.deleted)
        if (region := self.inline.deleted.get((paragraph, True))) is not None:
            self.contents.deleted_text[region].append("\n")

    def _as_before_joining(self, pieces: list[Piece]) -> list[_Joined]:
        """Cuts the pieces at each deleted paragraph end."""
        joined = [_Joined(None, [], [])]
        for piece in pieces:
            joined[-1].pieces.append(piece)
            if (deletion := self._deletion(piece)) is not None:
                later = islice(deletions.paragraphs(deletion), 1, None)
                joined += (_Joined(deletion, self._objects_in(one), []) for one in later)
        return joined

    def _deletion(self, piece: Piece) -> Element | None:
        is_mark = piece.slot == "object" and piece.node.tag == names.CHANGE
        return self.inline.deletion(piece.node) if is_mark else None

    def _deleted_text(self, pieces: list[Piece]) -> str:
        found = (deletion for deletion in map(self._deletion, pieces) if deletion is not None)
        return "".join(f"\0{deletions.text_of(deletion, self.inline)}" for deletion in found)

    def _has_hidden_text(self, pieces: list[Piece]) -> bool:
        """Returns whether the pieces have hidden words, or had them before a pending deletion."""
        return any(p.hidden and (p.text.strip() or self._deletion(p) is not None) for p in pieces)

    def _add_hidden_text(self, paragraph: Element, pieces: list[Piece], scope: Scope) -> int:
        text = "".join([piece.text for piece in pieces if piece.hidden]).rstrip(" ")
        marks = self.formatting.marks(paragraph, text, hidden=True)
        block = Block(text, scope.location, scope.cell, scope.story, True, marks=marks)
        self.contents.hidden_pieces.add(index := self.add(block, paragraph, scope))
        return index

    def _read_objects(
        self, pieces: list[Piece], offsets: dict[int, int], blocks: tuple[int, int], scope: Scope
    ) -> None:
        """Reads notes, shapes and marks. `offsets` moves on in `blocks`: the visible text and the hidden."""
        for piece in pieces:
            if piece.slot != "object":
                if (index := blocks[piece.hidden]) in offsets:
                    offsets[index] += len(piece.text)
                continue
            node, inner = piece.node, replace(scope, hidden=True) if piece.hidden else scope
            if (tag := str(node.tag)) in RANGE_MARKS:
                self._mark(node, Position(dict(offsets), len(self.blocks)), inner)
                if (deletion := self._deletion(piece)) is not None:
                    for first in islice(deletions.paragraphs(deletion), 1):
                        self._keep_places(self._objects_in(first), node, inner)
            elif piece.region is not None:  # it is deleted, but may hold comments and changes
                for mark in node.iter(*RANGE_MARKS):
                    self._mark(mark, Position(dict(offsets), len(self.blocks)), inner)
                self._keep_places([node] * (tag == NOTE or tag.startswith(DRAW)), node, inner)
            elif tag == NOTE:
                self._note(node, inner)
            elif tag.startswith(DRAW):
                self.shape(node, inner)

    def _mark(self, mark: Element, position: Position, scope: Scope) -> None:
        if mark in self.contents.positions:  # a deletion that holds its own mark
            return
        self.contents.positions[mark] = position
        if mark.tag == names.ANNOTATION:
            block = next(iter(position.offsets), position.following - 1)
            comment = comment_of(mark, self.inline, scope.location, block, hidden=scope.hidden)
            self.contents.annotations.append(Annotation(mark, comment))
        elif (region := self.inline.regions.get(mark.get(names.CHANGE_ID))) is not None:
            self.contents.regions[mark] = region
        if mark.tag == names.CHANGE and (deletion := self.inline.deletion(mark)) is not None:
            text = deletions.text_of(deletion, self.inline)
            whole = next(mark.iterancestors(P, H), None) is None  # between paragraphs, it holds whole ones
            self.contents.deleted_text[self.contents.regions[mark]] = [text, "\n" * whole]
            for inner in deletion.iter(*RANGE_MARKS):
                self._mark(inner, position, scope)

    def _between_paragraphs(self, mark: Element, scope: Scope) -> None:
        scope = replace(scope, location=scope.location or self.location)
        self._mark(mark, Position({}, len(self.blocks)), scope)
        if mark.tag == names.CHANGE and (deletion := self.inline.deletion(mark)) is not None:
            for _ in deletions.paragraphs(deletion):
                self.contents.add(Block("", scope.location, None, scope.story, deleted=True), mark)
            self.contents.positions[deletion] = Position({}, len(self.blocks))


def as_deleted(block: Block) -> Block:
    return Block("", block.location, None, block.story, block.hidden, deleted=True)
