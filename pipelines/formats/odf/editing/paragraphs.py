"""Splits and joins paragraphs, and cuts out or puts back what lies between two marks."""

from functools import cached_property
from itertools import takewhile
from typing import Literal

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing import nodes, whitespace
from apostil.pipelines.formats.odf.editing.lists import Lists
from apostil.pipelines.formats.odf.editing.new_styles import NewStyles
from apostil.pipelines.formats.odf.editing.nodes import PAGE_BREAK, WRAPPERS, paragraph_of, parent_of
from apostil.pipelines.formats.odf.elements import Nodes, new
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import STYLE_NAME, TEXT, H, P
from apostil.pipelines.formats.package import Element

Survivor = Literal["first", "last"]  # the paragraph whose style and number two have once they are joined
_LOOKS = STYLE_NAME, *(TEXT + name for name in ("outline-level", "is-list-header", "class-names"))


class ParagraphEditor:
    """Edits the paragraphs of one file. Their white space and lists are right again only after `finish`."""

    def __init__(self, file: OdfFile) -> None:
        self.file, self.new_styles = file, NewStyles(file)
        self.lists = Lists(file)
        self._restored: set[Element] = set()  # the paragraphs whose style came back from a deletion
        self._opened: dict[Element, None] = {}  # the paragraphs in which every space counts

    @cached_property
    def _inline(self) -> Inline:
        return Inline(new(P), self.file.styles)

    def open(self, paragraph: Element) -> Element:
        """Makes a paragraph ready to have its text changed, and returns it."""
        if paragraph not in self._opened:
            self._opened[paragraph] = None
            self.file.note_change(paragraph)
            whitespace.drop_collapsed(paragraph, self._inline)
        return paragraph

    def open_at(self, mark: Element) -> Element:
        """Opens the paragraph that a mark is in, if it is in one, and returns the mark."""
        if (paragraph := paragraph_of(mark)) is not None:
            self.open(paragraph)
        else:
            self.file.note_change(mark)
        return mark

    def finish(self) -> None:
        for paragraph in self._opened:
            whitespace.spell_out(paragraph, self._inline)
        self.lists.rebuild()

    def neighbour(self, paragraph: Element, *, preceding: bool) -> Element | None:
        """Returns the paragraph straight before or after this one, in a list or not."""
        self.lists.flatten(paragraph)
        while True:
            others = paragraph.itersiblings("*", preceding=preceding)
            other = next((one for one in others if one.tag != PAGE_BREAK), None)
            if other is None or other.tag != names.LIST:
                return other if other is not None and other.tag in {P, H} else None
            self.lists.flatten(other)

    def make_like(self, paragraph: Element, pattern: Element) -> Element:
        """Gives a new paragraph the style and list of another, without its page break, and returns it."""
        if pattern.getparent() is not None:
            self.lists.flatten(pattern)
        self.adopt(paragraph, self._look_alike(pattern))
        self._opened[paragraph] = None
        if name := self.new_styles.without_page_break(pattern):
            paragraph.set(STYLE_NAME, name)
        return paragraph

    def alike(self, one: Element, other: Element) -> bool:
        """Returns whether two paragraphs have one style, and one level of one list."""
        same = one.tag == other.tag and all(one.get(name) == other.get(name) for name in _LOOKS)
        return same and self.lists.level(one) == self.lists.level(other)

    def split(self, mark: Element, original: Survivor) -> None:
        """Ends a paragraph at a mark, which goes. The one that is not the `original` is a new one like it."""
        last = self._paragraph(mark)
        other = self.make_like(new(P), last)
        first = self._split_off(mark)
        nodes.taken_out(mark)
        if original == "first":
            self.adopt(first, last)
        self.adopt(last if original == "first" else first, other)

    def survivor(self, start: Element, end: Element) -> Survivor:
        """Returns whose style is left when all between two marks goes: the last's if the first goes whole."""
        if nodes.has_content_beside(start, preceding=True):
            return "first"
        if nodes.has_content_beside(end, preceding=False):
            return "last"
        only_first = nodes.has_content_beside(start, preceding=False)
        return "last" if only_first and not nodes.has_content_beside(end, preceding=True) else "first"

    def cut(self, start: Element, end: Element, survivor: Survivor | None = None) -> list[Element]:
        """Takes out all between two marks under one container, and returns it as whole paragraphs.

        The paragraphs of the marks become one, in which the marks then touch.
        """
        first, last = self._paragraph(start), self._paragraph(end)
        if first is last:
            return [self._cut_within(first, start, end)]
        survivor = survivor or self.survivor(start, end)
        for mark, paragraph in ((start, first), (end, last)):
            self.lists.flatten(paragraph)
            nodes.lift(mark, paragraph)
        middle = list(takewhile(lambda one: one is not last, first.itersiblings()))
        head, tail = self._look_alike(first), self._look_alike(last)
        self.adopt(*((tail, last) if survivor == "first" else (head, first)))
        if survivor == "last":
            self.adopt(first, last)
        nodes.append(head, [start.tail or "", *start.itersiblings()])
        start.tail = None
        nodes.append(tail, nodes.children(nodes.split_off(last, end)))
        first.extend(list(last))
        for gone in (*middle, last):
            gone.tail = None
            parent_of(gone).remove(gone)
        return [head, *middle, tail]

    def remove(self, mark: Element) -> None:
        """Removes a mark or a comment, and the formatting that held nothing else."""
        holder = parent_of(self.open_at(mark))
        nodes.taken_out(mark)
        while holder.tag in WRAPPERS and nodes.is_empty(holder):
            holder, empty = parent_of(holder), holder
            nodes.taken_out(empty)

    def restore(self, start: Element, end: Element, blocks: list[Element]) -> None:
        """Puts what `cut` returned between two marks that touch."""
        if not blocks:
            return
        if paragraph_of(start) is None:
            nodes.insert_before(self.open_at(end), [*blocks])
            return
        if len(blocks) > 1 or blocks[0].tag not in {P, H}:
            blocks = self._from_paragraph_to_paragraph(self._paragraph(start), start, blocks)
        if len(blocks) == 1:
            self._restore_within(start, end, self.open(blocks[0]))
            return
        last, (head, *middle, tail) = self._paragraph(start), blocks
        end.tail, start.tail = None, end.tail
        nodes.taken_out(end)
        nodes.lift(start, last)
        # Whether the paragraph that holds the mark is what is left of the last, and not of the first.
        keeps_last = (
            last not in self._restored
            and not nodes.has_content_beside(start, preceding=True)
            and (nodes.has_content(last) or (nodes.has_content(head) and not nodes.has_content(tail)))
            and (self.alike(last, tail) or not self.alike(last, head))
        )
        nodes.insert_after(start, [end])
        first = self._split_off(end)
        self.adopt(first, head if keeps_last else last)
        if not keeps_last:
            self.adopt(last, tail)
            self._restored.add(last)
        nodes.append(first, nodes.children(self.open(head)))
        nodes.insert_before(last, [*middle])
        nodes.insert_before(end, nodes.children(self.open(tail)))

    def _paragraph(self, mark: Element) -> Element:
        paragraph = paragraph_of(mark)
        assert paragraph is not None
        return self.open(paragraph)

    def _look_alike(self, pattern: Element) -> Element:
        made = pattern.makeelement(pattern.tag, {k: v for k in _LOOKS if (v := pattern.get(k)) is not None})
        self._opened[made] = None
        self.lists.put(made, self.lists.like(pattern))
        return made

    def adopt(self, paragraph: Element, pattern: Element) -> None:
        """Gives a paragraph the kind, attributes and place in a list of another."""
        paragraph.tag = pattern.tag
        paragraph.attrib.clear()
        paragraph.attrib.update(pattern.attrib)
        self.lists.put(paragraph, self.lists.get(pattern))

    def _split_off(self, mark: Element) -> Element:
        """Moves all before a mark into a paragraph before the mark's, and returns that."""
        last = self._paragraph(mark)
        self.lists.flatten(last)
        nodes.lift(mark, last)
        last.addprevious(first := nodes.split_off(last, mark))
        self._opened[first] = None
        return first

    def _cut_within(self, paragraph: Element, start: Element, end: Element) -> Element:
        above_end = set(end.iterancestors())
        common = next(one for one in start.iterancestors() if one in above_end)
        nodes.lift(start, common)
        nodes.lift(end, common)
        held: Nodes = [start.tail or "", *takewhile(lambda one: one is not end, start.itersiblings())]
        start.tail, made = None, self._look_alike(paragraph)
        self.lists.put(made, None)
        holder = made
        for wrapper in reversed(_wrappers(start)):
            holder.append(holder := nodes.bare(wrapper))
        nodes.append(holder, held)
        return made

    def _restore_within(self, start: Element, end: Element, paragraph: Element) -> None:
        """Puts a paragraph's content between two marks, inside as much of their formatting as it shares."""
        holder, wrappers = paragraph, _wrappers(start)
        while wrappers and not holder.text and len(holder) == 1 and not holder[0].tail:
            if (holder[0].tag, dict(holder[0].attrib)) != (wrappers[-1].tag, dict(wrappers[-1].attrib)):
                break
            holder = holder[0]
            wrappers.pop()
        if wrappers:
            outer = parent_of(wrappers[-1])
            nodes.lift(start, outer)
            nodes.lift(end, outer)
        nodes.insert_before(end, nodes.children(holder))

    def _from_paragraph_to_paragraph(
        self, host: Element, mark: Element, blocks: list[Element]
    ) -> list[Element]:
        """Returns the blocks without lists at their ends, and with a paragraph at each."""
        self.lists.flatten(host)
        holder = parent_of(blocks[0])
        for one in blocks:
            self.lists.flatten(one)
        found = [one for one in holder.iterchildren("*") if one.tag not in {names.CHANGE_INFO, PAGE_BREAK}]
        if not nodes.has_content_beside(mark, preceding=True):
            while found and found[0].tag not in {P, H}:
                host.addprevious(found.pop(0))
        opening = [] if found and found[0].tag in {P, H} else [self._look_alike(host)]
        closing = [self._look_alike(host)] if found and found[-1].tag not in {P, H} else []
        return [*opening, *found, *closing]


def _wrappers(node: Element) -> list[Element]:
    """Returns the spans and links straight around a node, from the innermost."""
    return list(takewhile(lambda one: one.tag in WRAPPERS, node.iterancestors()))
