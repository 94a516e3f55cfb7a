"""Makes replacements, insertions and deletions in the text of slides, notes, layouts and diagrams.

Each change is first planned on the deck as it was read, where it may be refused. Then all are made at once.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import Delete, Edit, Insert, Replace
from apostil.pipelines.document.neighbours import Rows
from apostil.pipelines.formats.drawingml import read_paragraph
from apostil.pipelines.formats.elements import child, descendant, detach, is_true, local_name
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx import runs, twins
from apostil.pipelines.formats.pptx.animation import Animation
from apostil.pipelines.formats.pptx.deck import Deck, Place, Shape
from apostil.pipelines.formats.pptx.rows import TableEdits
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.run_edits import OldRun, TextEdit, edited_runs, link_remark

_WORDS_ONLY = (
    "Only words can be changed here, not paragraphs or rows: in a chart, diagram, footer or picture."
)
_ANIMATED = "The paragraph has an animation of its own. Replace its words, or delete it in PowerPoint."


@dataclass
class _Plan:
    """What becomes of one paragraph."""

    part: str
    index: int  # of its block, or of the block that it changes with
    edits: list[TextEdit] = field(default_factory=list)
    before: list[Element] = field(default_factory=list)
    after: list[Element] = field(default_factory=list)
    deleted: bool = False
    joined_to: Element | None = None  # the later paragraph that continues it


class Editor:
    """Plans direct changes one at a time, and then writes them."""

    def __init__(self, document: Document[Deck]) -> None:
        self._blocks, self._deck, self._rows = document.blocks, document.source, Rows(document)
        self._plans: dict[Element, _Plan] = {}  # by paragraph
        self._descriptions: dict[int, list[TextEdit]] = defaultdict(list)  # by block
        self._tables: dict[Shape, TableEdits] = {}
        self._animation = Animation()
        self.shapes: dict[Shape, Place] = {}  # those whose text changes

    def plan(self, change: Replace | Insert | Delete) -> str:
        """Takes a change and returns any remark for its outcome, or raises `Unwritable`."""
        if child(self._deck.root, "modifyVerifier") is not None:
            raise Unwritable("The presentation needs a password to be modified.")
        if isinstance(change, Replace):
            return self._replace(change)
        return self._insert(change) if isinstance(change, Insert) else self._delete(change)

    def removes(self, shape: Shape | None) -> bool:
        return shape in self._tables and self._tables[shape].is_emptied

    def _replace(self, change: Replace) -> str:
        if not change.edits:
            raise Unwritable("A slide has no cells but those of its tables.")
        targets = [self._checked(edit) for edit in change.edits]
        for edit, copies in zip(change.edits, targets, strict=True):
            self._edit(edit, copies)
        first = change.edits[0].spans[0].block
        place, spans = self._deck.places[first], [span for edit in change.edits for span in edit.spans]
        remarks = [link_remark(self._blocks[first], [span for span in spans if span.block == first])]
        if place.shape and place.shape.twins:
            remarks.append(f"The words were also changed where they are repeated ({len(place.shape.twins)}).")
        if place.shape and next(place.shape.element.iterancestors("{*}Choice"), None) is not None:
            remarks.append("Programs that cannot draw this shape show a picture of it as it was.")
        return " ".join(filter(None, remarks))

    def _checked(self, edit: Edit) -> list[twins.Twin]:
        """Returns the other paragraphs that the edit is made in too, or raises `Unwritable`."""
        first, last = edit.spans[0].block, edit.spans[-1].block
        place, block = self._editable(first), self._blocks[first]
        if first != last or ("\n" in edit.text and block.story != "alt text"):
            start, end = self._paragraph(first), self._paragraph(last)
            if start.getparent() is not end.getparent():
                raise Unwritable(
                    "The words are in several shapes or cells. Replace those of each by themselves."
                )
            joined = [start, *_between(start, end), end] if first != last else []
            if any(self._animation.moves(place, paragraph) for paragraph in joined):
                raise Unwritable(_ANIMATED)
        if block.story == "alt text":
            return []
        for span in edit.spans:
            self._check_pieces(*span)
        in_graphic = place.shape and place.shape.kind == "graphicFrame" and not block.cell
        return (twins.drawn if in_graphic else twins.repeated)(self._deck, place, block.text)

    def _check_pieces(self, index: int, start: int, end: int) -> None:
        place, at = self._deck.places[index], 0
        assert place.element is not None
        if next(place.element.iterchildren("{*}fld", "{*}m", "{*}AlternateContent"), None) is None:
            return
        for piece in read_paragraph(place.element, self._deck.shown_number(place.slide)).pieces:
            kind, opening, at = local_name(piece.element), at, at + len(piece.text)
            if kind not in {"r", "br"} and start < at and opening < end:
                if kind != "fld":
                    raise Unwritable("The words are in an equation.")
                if opening < start or end < at:
                    raise Unwritable("The words are part of a field, such as a date. Replace all of it.")

    def _editable(self, index: int) -> Place:
        place = self._deck.places[index]
        if place.element is None or place.element.getroottree().getroot() is not self._deck.package.xml(
            place.part
        ):
            if self._blocks[index].story == "chart":
                raise Unwritable("A chart's labels and values come from its workbook. Change them there.")
            raise Unwritable("The shape can hold no text.")
        locks = descendant(place.shape.element[0], "spLocks") if place.shape else None
        if locks is not None and is_true(locks.get("noTextEdit")):
            raise Unwritable("The shape's text is locked.")
        return place

    def _paragraph(self, index: int) -> Element:
        """Returns a block's paragraph, if others can be added beside it and it can be removed."""
        place, block = self._editable(index), self._blocks[index]
        assert place.shape
        assert place.element is not None
        if (
            block.story in {"alt text", "chart"}
            or place.shape.twins
            or (place.shape.kind == "graphicFrame" and not block.cell)
        ):
            raise Unwritable(_WORDS_ONLY)
        return place.element

    def _planned(self, index: int, twin: twins.Twin | None = None) -> _Plan:
        place = self._deck.places[index]
        assert place.shape
        assert place.element is not None
        self.shapes.setdefault(place.shape, place)
        part, paragraph = twin or (place.part, place.element)
        return self._plans.setdefault(paragraph, _Plan(part, index))

    def _edit(self, edit: Edit, copies: list[twins.Twin]) -> None:
        (first, start, end), last = edit.spans[0], edit.spans[-1]
        if self._blocks[first].story == "alt text":
            self._descriptions[first].append(TextEdit(start, end, edit.text))
        elif first == last.block:
            for plan in (self._planned(first), *(self._planned(first, twin) for twin in copies)):
                plan.edits += [
                    TextEdit(start, end, edit.text, edit.marks),
                    *(TextEdit(*s[1:]) for s in edit.spans[1:]),
                ]
        else:
            opening, closing = self._paragraph(first), self._paragraph(last.block)
            plan = self._planned(first)
            plan.edits.append(TextEdit(start, len(self._blocks[first].text), edit.text, edit.marks))
            plan.joined_to = closing
            self._planned(last.block).edits.append(TextEdit(0, last.end))
            for paragraph in _between(opening, closing):
                self._planned(first, twins.Twin(plan.part, paragraph)).deleted = True

    def _insert(self, change: Insert) -> str:
        place, model = self._deck.places[change.block], change.block if change.like is None else change.like
        paragraph, like = self._paragraph(change.block), self._paragraph(model)
        other = self._deck.places[model]
        if change.cells is not None:
            if other.shape is not place.shape:
                raise Unwritable("A new row can look only like a row of its own table.")
            line = None if change.like is None else other.line
            self._table(place).insert(place.line, change.cells, line, before=change.before)
            return ""
        if other.part != place.part and descendant(like, "blip") is not None:
            raise Unwritable("The paragraph in `like` has a picture that belongs to its own slide.")
        plan = self._planned(change.block)
        (plan.before if change.before else plan.after).extend(
            runs.new_paragraph(like, one) for one in change.paragraphs
        )
        plan.deleted |= (
            _is_alone(paragraph) and not self._blocks[change.block].text
        )  # it would show as an empty line
        return ""

    def _delete(self, change: Delete) -> str:
        first, last = self._rows.deleted_by(change)
        places, story = self._deck.places, self._blocks[change.first].story
        if places[first].slide is not places[last].slide:
            raise Unwritable("The blocks are on several slides. Delete those of each slide by themselves.")
        indexes = [n for n in range(first, last + 1) if self._blocks[n].story == story]
        in_one_cell = self._blocks[first].cell and self._blocks[first].cell == self._blocks[last].cell
        rows: list[Place] = []
        single: list[int] = []
        for index in indexes:
            paragraph, row = self._paragraph(index), self._rows.around(index)
            whole_row = first <= row.first and row.last <= last and (change.rows or not in_one_cell)
            if self._blocks[index].cell and whole_row:
                rows.append(places[index])
            elif self._animation.moves(places[index], paragraph):
                raise Unwritable(_ANIMATED)
            else:
                single.append(index)
        self._delete_rows(rows)
        for index in single:
            self._planned(index).deleted = True
        shapes = filter(None, {places[index].shape for index in single if not self._blocks[index].cell})
        emptied = any(
            shape.blocks and first <= shape.blocks[0] and shape.blocks[-1] <= last for shape in shapes
        )
        return "The text is deleted, and its shapes stay on the slide." if emptied else ""

    def _delete_rows(self, rows: list[Place]) -> None:
        lines: dict[Shape | None, set[int]] = defaultdict(set)
        for place in rows:
            lines[place.shape].add(place.line)
        tables = {place.shape: (place, self._table(place)) for place in rows}
        for shape, (place, table) in tables.items():
            if len(table.deleted) + len(lines[shape]) >= len(table.rows) and self._animation.names(place):
                raise Unwritable("The table has an animation, so it must keep a row.")
        for shape, (_, table) in tables.items():
            table.deleted |= lines[shape]

    def _table(self, place: Place) -> TableEdits:
        assert place.shape
        if place.shape not in self._tables:
            self._tables[place.shape] = TableEdits(place.part, place.shape.element)
        return self._tables[place.shape]

    def write(self, package: WorkingCopy) -> None:
        """Makes the planned changes. It must be the first to change the parts that they are in."""
        lines = {old: [package.counterpart(plan.part, old)] for old, plan in self._plans.items()}
        for index, edits in self._descriptions.items():
            self._describe(package, index, edits)
        for old, plan in self._plans.items():
            if plan.edits:
                number = self._deck.shown_number(self._deck.places[plan.index].slide)
                lines[old] = runs.rewritten(
                    read_paragraph(lines[old][0], number), self._blocks[plan.index], plan.edits
                )
            for paragraph in plan.before:
                lines[old][0].addprevious(paragraph)
            for paragraph in reversed(plan.after):
                lines[old][-1].addnext(paragraph)
        for old, plan in sorted(self._plans.items(), key=lambda entry: -entry[1].index):
            if plan.deleted and not (plan.edits and (plan.before or plan.after)):
                _remove(lines[old][0])
            elif plan.joined_to is not None:
                lines[old] = _joined(lines[old], lines[plan.joined_to])
        for table in self._tables.values():
            table.write(package)
        for place in self.shapes.values():
            self._animation.renumber(package, place)

    def _describe(self, package: WorkingCopy, index: int, edits: list[TextEdit]) -> None:
        place, block = self._deck.places[index], self._blocks[index]
        assert place.element is not None
        text = "".join(run.text for run in edited_runs(block, [OldRun(len(block.text))], edits))
        package.counterpart(place.part, place.element).set(
            "descr" if place.element.get("descr") else "title", text
        )


def _between(first: Element, last: Element) -> Iterator[Element]:
    return takewhile(lambda paragraph: paragraph is not last, first.itersiblings("{*}p"))


def _joined(opening: list[Element], closing: list[Element]) -> list[Element]:
    """Joins two paragraphs, each as the lines that it has become. An empty one gives way to the other."""
    if not read_paragraph(opening[-1]).text:
        detach(opening[-1])
        return [*opening[:-1], closing[0]]
    runs.join(opening[-1], closing[0])
    return opening


def _remove(paragraph: Element) -> None:
    """Removes a paragraph. The last of a shape or cell is emptied, since each must have one."""
    if _is_alone(paragraph):
        paragraph.addnext(runs.new_paragraph(paragraph, ()))
    detach(paragraph)


def _is_alone(paragraph: Element) -> bool:
    return all(next(paragraph.itersiblings("{*}p", preceding=way), None) is None for way in (False, True))
