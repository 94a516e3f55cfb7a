"""Finds the words of comments and replacements in their paragraphs, and puts marks around them."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from apostil.pipelines.document import Mark, Span
from apostil.pipelines.document.changes import Edit, Replace, Run
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.contents import Words
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.lists import NESTING, container_of
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor, Survivor
from apostil.pipelines.formats.odf.editing.removal import discard
from apostil.pipelines.formats.odf.editing.splicing import Order, Point, Splicer
from apostil.pipelines.formats.odf.elements import Nodes, fill, new, spelled
from apostil.pipelines.formats.odf.formatting import Formatting
from apostil.pipelines.formats.odf.inline import Inline, Piece
from apostil.pipelines.formats.odf.names import CHANGE_END, CHANGE_START, DRAW, TEXT, H, P
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.run_format import RunFormat

SCATTERED = "The words run across table cells, notes or frames."
_EMPTY_PARAGRAPHS = {P, H, names.SPACES, names.TAB, *NESTING, *nodes.WRAPPERS, *nodes.UNSEEN}


class Marked(NamedTuple):
    """The two marks around text that is deleted or inserted."""

    start: Element
    end: Element
    survivor: Survivor | None = None  # where it is known that whole paragraphs are meant


class _NewText(NamedTuple):
    marked: Marked
    text: str
    style: str | None
    original: Survivor | None  # which part of a split paragraph is the old one; none for line breaks


Locate = Callable[[Span], Sequence[Words]]  # a span has words in several paragraphs only in a sheet's cell


def new_marks(survivor: Survivor | None = None) -> Marked:
    return Marked(new(CHANGE_START), new(CHANGE_END), survivor)


def styled(items: Nodes, style: str | None) -> Nodes:
    return [fill(new(names.SPAN, {names.STYLE_NAME: style}), items)] if style else items


class TextEditor:
    """Collects marks by the offsets of the text as it was read. `splice`, then `split`, puts them in."""

    def __init__(self, editor: ParagraphEditor) -> None:
        self.editor, self._file = editor, editor.file
        self.deletions: list[Marked] = []
        self.insertions: list[Marked] = []
        self._splicers: dict[Element, Splicer] = {}
        self._formatting: dict[Element, Formatting] = {}
        self._marks: dict[tuple[Element, bool], tuple[Mark, ...]] = {}
        self._deleted: list[list[Marked]] = []  # for each edit, piece by piece
        self._ends: list[tuple[Element, Element, Marked]] = []  # the deleted ends between two paragraphs
        self._new: list[_NewText] = []
        self._splits: list[tuple[Element, Survivor]] = []

    def formatting(self, paragraph: Element) -> Formatting:
        """Returns what reads the paragraph's pieces and styles."""
        root = self._file.top_of(paragraph)
        if root not in self._formatting:
            self._formatting[root] = Formatting(Inline(root, self._file.styles_of(root), self._file.objects))
        return self._formatting[root]

    def splicer(self, paragraph: Element) -> Splicer:
        if paragraph not in self._splicers:
            self._splicers[paragraph] = Splicer(
                paragraph, self.formatting(paragraph).inline.pieces(paragraph)
            )
        return self._splicers[paragraph]

    def points(self, words: Words) -> tuple[Splicer, Point, Point]:
        """Returns where the words begin and end."""
        splicer = self.splicer(words.paragraph)
        end = splicer.after(words.end, hidden=words.hidden)
        return (
            splicer,
            end if words.start == words.end else splicer.before(words.start, hidden=words.hidden),
            end,
        )

    def obstacle(self, change: Replace, locate: Locate) -> str:
        """Returns why a replacement cannot be made exactly, if it cannot."""
        for edit in change.edits:
            places = [words for span in edit.spans for words in locate(span)]
            if any(words.paragraph.tag not in {P, H} for words in places):
                return "The words are not typed in a paragraph, and cannot be changed."
            if not all(_can_join(first.paragraph, last.paragraph) for first, last in pairwise(places)):
                return SCATTERED
            if "\n" in edit.text and container_of(places[-1].paragraph).tag == TEXT + "numbered-paragraph":
                return "The paragraph is numbered in a way that cannot be continued."
            if reason := self._obstacle_in(places):
                return reason
        return ""

    def replace(self, change: Replace, locate: Locate, *, line_breaks: bool = False) -> None:
        """Marks what a replacement deletes and inserts. A line feed ends a paragraph, or is a line break."""
        opening = change.spans[0]
        for edit in change.edits:
            places = [words for span in edit.spans for words in locate(span)]
            self._delete(places)
            if edit.text:
                prepended = edit.spans == (Span(opening.block, opening.start, opening.start),)
                self._insert(
                    edit, places[-1], prepended=prepended, line_breaks=line_breaks, alone=len(places) == 1
                )

    def splice(self) -> None:
        """Puts in the marks and the new text."""
        for splicer in self._splicers.values():
            splicer.apply()
        for first, last, marked in self._ends:
            self.editor.open(first).append(marked.start)
            nodes.prepend(self.editor.open(last), [marked.end])
        for parts in self._deleted:
            self.deletions += _joined(parts)
        for marked, text, style, original in self._new:
            items: Nodes = []
            for number, line in enumerate(text.split("\n") if original else [text]):
                if number and original:
                    self._splits.append((split := new(names.CHANGE), original))
                    items.append(split)
                items += styled(spelled(line, bare_spaces=True), style) if line else []
            nodes.insert_before(self.editor.open_at(marked.end), items)

    def split(self) -> None:
        """Ends a paragraph at each new line feed. From here on, a paragraph's element may be another."""
        for mark, original in self._splits:
            self.editor.split(mark, original)

    def make_directly(self) -> None:
        """Makes all replacements final, and finishes the editing."""
        self.splice()
        self.split()
        for marked in self.insertions:
            self.editor.remove(marked.start)
            self.editor.remove(marked.end)
        for marked in sorted(self.deletions, key=lambda one: joins(one.start, one.end)):
            discard(self.editor, *marked)
        self.editor.finish()

    def _pieces(self, places: list[Words], number: int) -> list[tuple[int, int, int]]:
        """Returns each piece that an edit deletes in one of its paragraphs, and from where to where."""
        splicer, start, end = self.points(words := places[number])
        if number + 1 < len(places):  # a space at the end is not in the block, and goes with the end
            end = splicer.before(splicer.starts[-1], hidden=words.hidden)
        return list(splicer.between(start, end, hidden=words.hidden))

    def _obstacle_in(self, places: list[Words]) -> str:
        touched: list[tuple[Piece, bool]] = []  # each with whether it is cut through
        for number, words in enumerate(places):
            pieces = self.splicer(words.paragraph).pieces
            touched += (
                (pieces[n], 0 < b - a < len(pieces[n].text)) for n, a, b in self._pieces(places, number)
            )
        fields_alone = bool(touched) and all(piece.slot == "field" for piece, _ in touched)
        if not touched:
            splicer, _, (index, offset) = self.points(places[-1])
            touched = [(splicer.pieces[index], 0 < offset < len(splicer.pieces[index].text))]
        for piece, partly in touched:
            if piece.slot == "field" and (partly or fields_alone):
                if str(piece.node.tag).startswith((DRAW, names.FIELD)):
                    return "The words are in an equation or a form control."
                return "The words are in a field that is recalculated."
            holder = piece.node if piece.slot == "text" else nodes.parent_of(piece.node)
            while holder.tag in nodes.WRAPPERS:
                holder = nodes.parent_of(holder)
            if holder.tag not in {P, H}:
                return "The words are in a content control, ruby text or a field with metadata."
        return ""

    def _delete(self, places: list[Words]) -> None:
        self._deleted.append(parts := [])
        for number, words in enumerate(places):
            splicer = self.splicer(words.paragraph)
            for index, start, end in self._pieces(places, number):
                parts.append(marked := new_marks())
                splicer.mark(Point(index, start), Order.DELETION_START, marked.start)
                splicer.mark(Point(index, end), Order.DELETION_END, marked.end)
            if number + 1 < len(places):
                parts.append(marked := new_marks())
                self._ends.append((words.paragraph, places[number + 1].paragraph, marked))

    def _insert(self, edit: Edit, words: Words, *, prepended: bool, line_breaks: bool, alone: bool) -> None:
        splicer, _, point = self.points(words)
        if prepended:  # it is formatted as the words after it
            point = splicer.before(words.end, hidden=words.hidden)
        self.insertions.append(marked := new_marks())
        splicer.mark(point, Order.PREPENDED if prepended else Order.APPENDED, marked.start, marked.end)
        original: Survivor = "last" if alone and not words.end and splicer.starts[-1] else "first"
        style = self._style(edit, words, words.end if prepended else max(words.end - 1, 0))
        self._new.append(_NewText(marked, edit.text, style, None if line_breaks else original))

    def _style(self, edit: Edit, words: Words, offset: int) -> str | None:
        """Returns the style that gives new text the edit's marks, where the one at `offset` has others."""
        paragraph, formatting, splicer = (
            words.paragraph,
            self.formatting(words.paragraph),
            self.splicer(words.paragraph),
        )
        if formatting.may_mark and (paragraph, words.hidden) not in self._marks:
            text = "".join([piece.text for piece in splicer.pieces if piece.hidden == words.hidden])
            self._marks[paragraph, words.hidden] = formatting.marks(paragraph, text, hidden=words.hidden)
        marks = self._marks.get((paragraph, words.hidden), ())
        own, size = {mark.kind: mark for mark in marks if mark.start <= offset < mark.end}, None

        def format_at(at: int) -> RunFormat:
            return formatting.of_piece(
                splicer.pieces[splicer.before(at, hidden=words.hidden).piece], paragraph
            )

        if (mark := own.get("raised") or own.get("lowered")) and not format_at(offset).script:
            size = format_at(mark.start - 1 if mark.start else mark.end).size
        return self.editor.new_styles.for_text(paragraph, Run("", marks=edit.marks), frozenset(own), size)


def joins(start: Element, end: Element) -> bool:
    """Returns whether a range holds a paragraph's end. Such ranges are cut last, to see what text is left."""
    return nodes.paragraph_of(start) is not nodes.paragraph_of(end)


def _can_join(first: Element, last: Element) -> bool:
    """Returns whether only empty paragraphs lie between two of one cell, note or body."""
    return container_of(first) is container_of(last) and all(
        node.isspace() if isinstance(node, str) else node.tag in _EMPTY_PARAGRAPHS
        for node in nodes.between(first, last)
    )


def _joined(parts: list[Marked]) -> list[Marked]:
    """Returns the ranges, with those that touch made one."""
    found: list[Marked] = []
    for part in parts:
        if found and nodes.touch(found[-1].end, part.start):
            nodes.taken_out(found[-1].end)
            nodes.taken_out(part.start)
            found[-1] = found[-1]._replace(end=part.end)
        else:
            found.append(part)
    return found
