"""Takes lists apart so that their paragraphs can be edited as neighbours, and puts them together again.

A word processor knows only paragraphs, each with a list and a level. In the file they are nested elements.
"""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple, TypeGuard

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing.nodes import PAGE_BREAK, bare, parent_of
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.names import LIST, LIST_HEADER, LIST_ITEM, STYLE_NAME, TEXT, XML
from apostil.pipelines.formats.odf.numbering import Numbering, Series
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.package import Element

NESTING = {LIST, LIST_ITEM, LIST_HEADER}
_CACHED = {PAGE_BREAK, TEXT + "number"}  # what the program works out anew
_ID = XML + "id"


class Membership(NamedTuple):
    """The place of a paragraph in a list."""

    path: tuple[Element, ...]  # the list, item, list, item… that it stood in
    opens: int  # the index in `path` of the first that begins with it


def container_of(paragraph: Element) -> Element:
    """Returns what holds a paragraph, or the list that it is in."""
    return next(one for one in paragraph.iterancestors() if one.tag not in NESTING)


class Lists:
    """The lists of a file that is edited."""

    def __init__(self, file: OdfFile) -> None:
        self._file = file
        self._trees: list[tuple[Element, Styles]] = []
        self._members: dict[Element, Membership] = {}
        self._numbered: set[Element] = set()  # the items that a paragraph opened
        self._series: dict[Element, Series] = {}  # of each outermost list

    def survey(self) -> None:
        """Notes which lists are numbered together. It is due before any list is moved or removed."""
        if self._trees:
            return
        self._trees = [(root, self._file.styles_of(root)) for root in self._file.roots]
        for root, styles in self._trees:
            numbering = Numbering(styles)
            self._series |= {one: numbering.series_of(one) for one in outermost(root)}

    def flatten(self, element: Element) -> None:
        """Puts the paragraphs of the list that an element is, or is in, in that list's place."""
        self.survey()
        while parent_of(element).tag in NESTING:
            element = parent_of(element)
        if element.tag != LIST:
            return
        before: tuple[Element, ...] = ()
        for leaf, path in list(_leaves(element, (element,))):
            common = next((n for n, one in enumerate(path) if before[n : n + 1] != (one,)), len(path))
            if common == len(before) and common < len(path):  # the lists around it come of themselves
                common = len(path) - 1
            if common == len(path) - 1 and path[-1].tag == LIST_HEADER:
                common += 1
            elif common < len(path):
                self._numbered.add(path[-1])
            self._members[leaf], before, leaf.tail = Membership(path, common), path, None
            element.addprevious(leaf)
        parent_of(element).remove(element)

    def get(self, paragraph: Element) -> Membership | None:
        return self._members.get(paragraph)

    def put(self, paragraph: Element, membership: Membership | None) -> None:
        if membership:
            self._members[paragraph] = membership
        else:
            self._members.pop(paragraph, None)

    def series(self, outer: Element) -> Series:
        return self._series[outer]

    def enter(self, outer: Element, series: Series) -> None:
        """Makes a list from another file part of a series."""
        self._series[outer] = series

    def put_like(
        self, paragraph: Element, original: Element, other: "Lists", copies: Mapping[Element, Element]
    ) -> None:
        """Gives a paragraph the place that the `original` has in another file, in copies of its lists."""
        path, opens = other._members[original]
        self._numbered.update(copies[one] for one in path if one in other._numbered)
        self._members[paragraph] = Membership(tuple(copies[one] for one in path), opens)

    def like(self, paragraph: Element) -> Membership | None:
        """Returns the place of another paragraph at this one's level, with a number if this one has one."""
        if not (member := self.get(paragraph)):
            return None
        path = member.path
        if member.opens == len(path):
            return member
        return Membership((*path[:-1], _plain_item(path[-1])), len(path) - 1)

    def level(self, paragraph: Element) -> object:
        """Returns what is equal for two paragraphs that are numbered alike."""
        if not (member := self.get(paragraph)):
            return None
        return self._series[member.path[0]], len(member.path), member.opens < len(member.path)

    def rebuild(self) -> None:
        """Nests the paragraphs in their lists again, and lets each list go on from the right one."""
        used: set[Element] = set()
        containers = dict.fromkeys(leaf.getparent() for leaf in self._members)
        # The lists of the text keep their ids, and those of deletions get none.
        for container in sorted(filter(_is_there, containers), key=lambda one: one.tag == names.DELETION):
            opened: list[Element] = []
            for child in list(container):
                if member := self._members.get(child):
                    self._nest(child, member, opened, used)
                elif child.tag != PAGE_BREAK:
                    opened.clear()
        self._members.clear()
        for root, styles in self._trees:
            self._link(root, Numbering(styles))

    def _nest(self, leaf: Element, member: Membership, opened: list[Element], used: set[Element]) -> None:
        """Puts a leaf into the lists and items that are `opened`, or opens those that it needs."""
        path, depth = member.path, 0
        while depth < min(member.opens, len(opened)) and (
            depth % 2 or self._goes_on(opened[depth], path[depth])
        ):
            depth += 1
        del opened[depth:]
        for depth, pattern in enumerate(path[len(opened) :], len(opened)):
            if depth % 2 and depth == len(path) - 1 and member.opens > depth:
                made = pattern.makeelement(LIST_HEADER)  # it has no number, and no item before it
            elif depth % 2 and depth < len(path) - 1 and (pattern in self._numbered or pattern in used):
                made = pattern.makeelement(LIST_ITEM)
            else:
                made = bare(pattern) if pattern in used else pattern.makeelement(pattern.tag, pattern.attrib)
                used.add(pattern)
            if opened:
                if made.tag == LIST and _follows_list(made, opened[-1]) and not _follows_list(pattern):
                    made.set(names.CONTINUE_NUMBERING, "true")  # a second list in an item would begin again
                opened[-1].append(made)
            else:
                leaf.addprevious(made)
                self._series[made] = self._series[pattern]
            opened.append(made)
        opened[-1].append(leaf)

    def _goes_on(self, opened: Element, wanted: Element) -> bool:
        same_series = self._series.get(opened) is self._series.get(wanted)
        return same_series and opened.get(STYLE_NAME) == wanted.get(STYLE_NAME)

    def _link(self, root: Element, numbering: Numbering) -> None:
        """Corrects each list that would now go on from another than the last of its series."""
        lists = [one for one in outermost(root) if one in self._series]
        taken = {one.get(_ID) for one in root.iter(LIST)}
        ids = (name for n in count(1) if (name := f"apostil-list-{n}") not in taken)
        latest: dict[Series, tuple[Element, Series]] = {}
        seen: set[str | None] = {None}
        for one in lists:
            previous, series = latest.get(self._series[one], (None, None))
            continued = numbering.continued(one)
            if continued is not numbering.outline and (
                continued is not series or one.get(names.CONTINUE_LIST) not in seen
            ):
                one.attrib.pop(names.CONTINUE_NUMBERING, None)
                one.attrib.pop(names.CONTINUE_LIST, None)
                if previous is not None and series:
                    previous.set(_ID, name := previous.get(_ID) or next(ids))
                    one.set(names.CONTINUE_LIST, name)
                    numbering.name(name, series)
            seen.add(one.get(_ID))
            latest[self._series[one]] = one, numbering.series_of(one)


def _is_there(container: Element | None) -> TypeGuard[Element]:
    return container is not None


def _follows_list(element: Element, parent: Element | None = None) -> bool:
    """Returns whether a list comes before an element, or would at the end of `parent`."""
    earlier = element.itersiblings(LIST, preceding=True) if parent is None else parent.iterchildren(LIST)
    return next(earlier, None) is not None


def _plain_item(item: Element) -> Element:
    plain = bare(item)
    plain.attrib.pop(TEXT + "start-value", None)
    return plain


def outermost(root: Element) -> Iterator[Element]:
    """Yields the lists under an element that lie in no other."""
    return (one for one in root.iter(LIST) if parent_of(one).tag not in NESTING)


def _leaves(parent: Element, path: tuple[Element, ...]) -> Iterator[tuple[Element, tuple[Element, ...]]]:
    for child in parent.iterchildren("*"):
        if child.tag in NESTING and next(child.iterchildren("*"), None) is not None:
            yield from _leaves(child, (*path, child))
        elif child.tag not in _CACHED:
            yield child, path
