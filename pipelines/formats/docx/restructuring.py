"""Adds, deletes and splits paragraphs and rows in the tree of one part, as tracked changes.

A paragraph's mark holds its properties, and a paragraph that loses its mark takes those of the next. The last
mark of a cell or story cannot be lost, so there the change is made to the mark before it.
"""

from collections import defaultdict
from collections.abc import Container, Sequence
from copy import deepcopy
from functools import cached_property

from lxml import etree

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.drafting import NewParagraphs, NewRow, Removal, Step
from apostil.pipelines.formats.docx.marking import Marker
from apostil.pipelines.formats.docx.settling import CELL_REVISIONS, CONTENT, FORMATTING
from apostil.pipelines.formats.docx.source import XmlPart
from apostil.pipelines.formats.docx.tracking import SPLIT
from apostil.pipelines.formats.docx.tree import CONTROLS, Tree, parent_of
from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import Element

_OF_THE_MARK = ("rPr", "sectPr", "pPrChange")  # the last children of a w:pPr, which are not its formatting
_NOT_PASSED_ON = (*CONTENT, *CELL_REVISIONS, *FORMATTING, "sectPr")
_NOT_FOR_NEW = ("pageBreakBefore", "vanish", "specVanish", "cnfStyle")
_BEFORE_MERGE = {"cnfStyle", "tcW", "gridSpan", "hMerge"}


class Restructurer:
    """Makes the planned steps in a part. Positions are those of the part as it was read."""

    def __init__(self, tree: Tree, original: XmlPart, marker: Marker) -> None:
        self._tree, self._original, self._marker = tree, original, marker
        self._added_after: dict[Element, list[Element]] = defaultdict(list)

    @cached_property
    def paragraphs(self) -> dict[int, Element]:
        """The paragraphs by where they started. Splices add none before the last, so their order tells."""
        starts = (tag.start() for tag in markup.opening(b"w:p").finditer(self._original.data))
        return dict(zip(starts, self._tree.all("p"), strict=False))

    def make(
        self, steps: Sequence[Step], joins: Sequence[tuple[int, int]], own_comments: Container[str]
    ) -> None:
        """Makes the steps, then gives joined paragraphs the format of their first, then makes the splits."""
        for step in steps:
            if isinstance(step, NewParagraphs):
                like = self.paragraphs[step.like]
                self._place(
                    self.paragraphs[step.beside], [self._paragraph(like, x) for x in step.lines], step.before
                )
            elif isinstance(step, NewRow):
                self._place(self._row_of(step.beside), [self._row(step)], step.before)
        for beside, new in self._added_after.items():
            self._add_after(beside, new)
        self._delete([step for step in steps if isinstance(step, Removal)], own_comments)
        for first, last in sorted(joins):
            self._reformat(self.paragraphs[last], self._format_of(self.paragraphs[first]))
        for split in list(self._tree.root.iter(SPLIT)):
            self._split(split)

    def _place(self, beside: Element, new: list[Element], before: bool) -> None:
        if before:
            for element in new:
                beside.addprevious(element)
        else:
            self._added_after[beside] += new

    def _add_after(self, beside: Element, new: list[Element]) -> None:
        tree = self._tree
        hands_on = bool(new) and beside.tag == tree.p and self._hands_on_its_mark(beside)
        for element in reversed(new):
            beside.addnext(element)
        if hands_on:
            wanted, own = self._format_of(new[-1]), self._properties_like(beside)
            original = tree.ensured(beside, "pPr")
            original.addprevious(own)
            new[-1].replace(new[-1][0], original)
            new[-1].attrib.update(dict(beside.attrib))  # its ids are those of the mark
            beside.attrib.clear()
            self._marker.mark_paragraph(beside, "ins")
            self._reformat(new[-1], wanted)

    def _hands_on_its_mark(self, paragraph: Element) -> bool:
        """Returns whether a paragraph's mark must stay the last of those that are added after it."""
        tree = self._tree
        if self._marker.has_mark(paragraph, "del", "moveFrom"):
            return not self._marker.has_mark(paragraph, "ins", "moveTo")
        if self._marker.has_mark(paragraph, "ins", "moveTo") or self._has(paragraph, "pPrChange"):
            return False
        return self._has(paragraph, "sectPr") or tree.neighbour(paragraph) is None

    def _has(self, paragraph: Element, name: str) -> bool:
        return self._tree.child(self._tree.child(paragraph, "pPr"), name) is not None

    def _paragraph(self, like: Element | None, runs: bytes) -> Element:
        """Returns a new paragraph, whose mark and content are insertions."""
        paragraph = self._tree.new("p")
        paragraph.append(self._properties_like(like, _NOT_FOR_NEW))
        self._marker.mark_paragraph(paragraph, "ins")
        if runs:
            paragraph.append(inserted := self._marker.revision("ins"))
            inserted.extend(self._tree.parsed(runs, like))
        return paragraph

    def _properties_like(self, paragraph: Element | None, without: tuple[str, ...] = ()) -> Element:
        return self._copy(self._tree.child(paragraph, "pPr"), "pPr", without)

    def _copy(self, properties: Element | None, name: str, without: tuple[str, ...] = ()) -> Element:
        """Returns a copy of some properties without their revisions; empty ones in place of none."""
        if properties is None:
            return self._tree.new(name)
        copy = deepcopy(properties)
        etree.strip_elements(copy, *self._tree.tags(*_NOT_PASSED_ON, *without))
        return copy

    def _row_of(self, position: int) -> Element:
        row = self._tree.ancestor(self.paragraphs[position], "tr")
        assert row is not None
        return row

    def _row(self, step: NewRow) -> Element:
        tree, model, row = self._tree, self._row_of(step.like), self._tree.new("tr")
        if (exceptions := tree.child(model, "tblPrEx")) is not None:
            row.append(self._copy(exceptions, "tblPrEx"))
        following = next(self._row_of(step.beside).itersiblings(tree.w + "tr"), None)
        among_headers = step.before or tree.child(tree.child(following, "trPr"), "tblHeader") is not None
        left_out = ("cnfStyle",) if among_headers else ("cnfStyle", "tblHeader")
        row.append(self._copy(tree.child(model, "trPr"), "trPr", left_out))
        self._marker.mark_row(row, "ins")
        for column, old in tree.columns(model).items():
            row.append(cell := tree.new("tc"))
            cell.append(properties := self._copy(tree.child(old, "tcPr"), "tcPr", ("vMerge", "cnfStyle")))
            if column in step.merged:
                properties.insert(
                    sum(tree.name(one) in _BEFORE_MERGE for one in properties), tree.new("vMerge")
                )
            own = [*tree.members(old, "p")]
            like = next((one for one in own if tree.all("t", within=one)), own[0] if own else None)
            cell.extend([self._paragraph(like, runs) for runs in step.cells.get(column) or [b""]])
        return row

    def _delete(self, removals: list[Removal], own_comments: Container[str]) -> None:
        tree, marker = self._tree, self._marker
        for removal in removals:
            for position in removal.rows:
                marker.delete_all(self._row_of(position), own_comments)
            for position in removal.notes:
                note = tree.ancestor(self.paragraphs[position], "footnote", "endnote")
                marker.delete_all(self.paragraphs[position] if note is None else note, own_comments)
        starts = sorted({position for removal in removals for position in removal.paragraphs})
        going = dict.fromkeys(self.paragraphs[position] for position in starts)
        for paragraph in going:
            marker.delete_content(paragraph, own_comments)
        for control in dict.fromkeys(c for paragraph in going for c in self._controls_around(paragraph)):
            own = (
                one for one in control.iter(tree.p) if tree.ancestor(one, "p") is tree.ancestor(control, "p")
            )
            if all(one in going or marker.has_mark(one, "del") for one in own):
                marker.mark_control(control, "del")
        for paragraph in going:
            self._delete_mark(paragraph, going)

    def _controls_around(self, paragraph: Element) -> list[Element]:
        found = []
        while self._tree.name(paragraph := parent_of(paragraph)) in {"sdtContent", *CONTROLS}:
            found += [paragraph] if self._tree.name(paragraph) in CONTROLS else []
        return found

    def _delete_mark(self, paragraph: Element, going: Container[Element]) -> None:
        tree, marker = self._tree, self._marker
        following = tree.neighbour(paragraph)
        if following is not None and following.tag == tree.p and not self._has(paragraph, "sectPr"):
            marker.mark_paragraph(paragraph, "del")
            return
        previous = tree.neighbour(paragraph, before=True)
        while previous is not None and self._vanishes(previous, going):
            previous = tree.neighbour(previous, before=True)
        keeps_tables_apart = following is not None and self._stays(previous) and self._stays(following)
        if following is not None and not keeps_tables_apart and not self._has(paragraph, "sectPr"):
            marker.mark_paragraph(paragraph, "del")
        elif previous is not None and previous.tag == tree.p and not self._has(previous, "sectPr"):
            if self._reformat(paragraph, self._format_of(previous)):
                marker.mark_paragraph(previous, "del")
            elif not self._has(paragraph, "sectPr"):
                marker.mark_paragraph(paragraph, "del")
        else:
            self._unnumber(paragraph)

    def _vanishes(self, block: Element, going: Container[Element]) -> bool:
        """Returns whether a paragraph or table is gone once the deletions are accepted."""
        if block.tag != self._tree.p:
            return not self._stays(block)
        emptied = block in going or not self._tree.all("t", within=block)
        return emptied and self._marker.has_mark(block, "del")

    def _stays(self, block: Element | None) -> bool:
        """Returns whether this is a table that keeps some row."""
        tree = self._tree
        if block is None or block.tag == tree.p:
            return False
        return any(tree.child(tree.child(row, "trPr"), "del") is None for row in tree.members(block, "tr"))

    def _unnumber(self, paragraph: Element) -> None:
        """Takes the number from a paragraph that has to stay, empty."""
        self._reformat_without(
            paragraph, {"numPr", "pStyle"} if self._marker.is_numbered(paragraph) else {"numPr"}
        )

    def _reformat_without(self, paragraph: Element, names: set[str]) -> None:
        self._reformat(
            paragraph, [one for one in self._format_of(paragraph) if self._tree.name(one) not in names]
        )

    def _format_of(self, paragraph: Element) -> list[Element]:
        return [one for one in self._properties_like(paragraph) if self._tree.name(one) not in _OF_THE_MARK]

    def _reformat(self, paragraph: Element, wanted: list[Element]) -> bool:
        """Gives a paragraph other properties, tracked. Returns False if a pending change is in the way."""
        tree, current = self._tree, self._format_of(paragraph)
        if list(map(_described, current)) == list(map(_described, wanted)):
            return True
        properties = tree.ensured(paragraph, "pPr")
        if tree.all("pPrChange", "numberingChange", within=properties):
            return False
        change = self._marker.revision("pPrChange")
        change.append(former := tree.new("pPr"))
        former.extend([one for one in properties if tree.name(one) not in _OF_THE_MARK])
        properties[:0] = wanted
        properties.append(change)
        return True

    def _split(self, point: Element) -> None:
        """Ends a paragraph at a point. What comes before goes into a new one, whose mark is an insertion."""
        tree = self._tree
        while (holder := parent_of(point)).tag != tree.p:  # a link, say, which is cut in two
            half = holder.makeelement(holder.tag, dict(holder.attrib))
            earlier = reversed(list(point.itersiblings(preceding=True)))
            half.extend([deepcopy(one) if tree.name(one).endswith("Pr") else one for one in earlier])
            holder.addprevious(half)
            holder.addprevious(point)
            for piece in (half, holder):
                if all(tree.name(one).endswith("Pr") for one in piece):
                    detach(piece)
        holder.addprevious(first := tree.new("p"))
        first.append(self._properties_like(holder))
        self._marker.mark_paragraph(first, "ins")
        first.extend(
            [one for one in reversed(list(point.itersiblings(preceding=True))) if tree.name(one) != "pPr"]
        )
        detach(point)
        if self._has(holder, "pageBreakBefore"):
            self._reformat_without(holder, {"pageBreakBefore"})


def _described(element: Element) -> object:
    return [(node.tag, sorted(node.items())) for node in element.iter("*")]
