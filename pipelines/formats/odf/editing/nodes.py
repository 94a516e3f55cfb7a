"""Moves elements among text. lxml keeps the text after an element as its tail, and moves it along."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.elements import Nodes
from apostil.pipelines.formats.odf.inline import BOOKMARKS, RANGE_MARKS
from apostil.pipelines.formats.odf.names import DRAW, OFFICE, STYLE, TEXT, XML, H, P
from apostil.pipelines.formats.package import Element

WRAPPERS = {names.SPAN, names.LINK}  # can be cut in two, or left out, without a change to the text
PAGE_BREAK = TEXT + "soft-page-break"  # only says where a page ended when the file was saved
UNSEEN = {*RANGE_MARKS, *BOOKMARKS, PAGE_BREAK}
_OWN_STORY = {TEXT + "note-body", names.ANNOTATION, names.DELETION}
PAIRED = {tag for tag in UNSEEN if tag.endswith(("-start", "-end"))} - {names.ANNOTATION_END} | {
    names.FIELD + "fieldmark-start",
    names.FIELD + "fieldmark-end",
}
_PAIR_NAMES = TEXT + "name", TEXT + "id", names.CHANGE_ID
_IDS = {XML + "id", TEXT + "id"}


def parent_of(node: Element) -> Element:
    parent = node.getparent()
    assert parent is not None
    return parent


def paragraph_of(node: Element) -> Element | None:
    """Returns the paragraph in whose text a node stands; none for a node between paragraphs."""
    return next((one for one in holders(node) if one.tag in {P, H}), None)


def story_of(node: Element) -> Element:
    """Returns what holds the run of paragraphs around a node: the body, a note, a shape or a header."""
    return next((one for one in node.iterancestors() if _holds_story(one)), node)


def holders(node: Element) -> Iterator[Element]:
    """Yields the elements around a node within its story, from the innermost."""
    return takewhile(lambda one: not _holds_story(one), node.iterancestors())


def _holds_story(element: Element) -> bool:
    tag = str(element.tag)
    return tag in _OWN_STORY or tag.startswith((DRAW, STYLE)) or tag == OFFICE + "text"


def bare(element: Element) -> Element:
    """Returns an empty element like this one, without its ids."""
    return element.makeelement(element.tag, {k: v for k, v in element.attrib.items() if k not in _IDS})


def append(parent: Element, nodes: Nodes) -> None:
    """Puts text and elements, these with their tails, at the end of an element."""
    last = next(parent.iterchildren(reversed=True), None)
    for node in nodes:
        if not isinstance(node, str):
            parent.append(last := node)
        elif node and last is None:
            parent.text = (parent.text or "") + node
        elif node and last is not None:
            last.tail = (last.tail or "") + node


def prepend(parent: Element, nodes: Nodes) -> None:
    """Puts text and elements at the start of an element."""
    first = parent.makeelement(names.SPAN)
    first.tail, parent.text = parent.text, None
    parent.insert(0, first)
    replace(first, nodes)


def insert_before(reference: Element, nodes: Nodes) -> None:
    previous = reference.getprevious()
    for node in nodes:
        if not isinstance(node, str):
            reference.addprevious(previous := node)
        elif node and previous is None:
            parent_of(reference).text = (parent_of(reference).text or "") + node
        elif node and previous is not None:
            previous.tail = (previous.tail or "") + node


def insert_after(reference: Element, nodes: Nodes) -> None:
    """Puts text and elements between an element and its tail."""
    following = reference.makeelement(names.SPAN)
    following.tail, reference.tail = reference.tail, None
    reference.addnext(following)
    replace(following, nodes)


def replace(node: Element, nodes: Nodes) -> None:
    """Puts text and elements in place of a node, whose tail stays."""
    tail, node.tail = node.tail or "", None
    insert_before(node, [*nodes, tail])
    parent_of(node).remove(node)


def taken_out(node: Element) -> Element:
    """Removes a node without its tail, and returns it."""
    replace(node, [])
    return node


def children(parent: Element) -> Nodes:
    return [parent.text or "", *parent]


def lift(node: Element, ancestor: Element) -> None:
    """Makes a node the child of an ancestor, by cutting in two each element between them."""
    while (parent := parent_of(node)) is not ancestor:
        # What comes before is moved, so that cutting one element at each of many nodes in turn is linear.
        before = split_off(parent, node)
        parent.text, node.tail = node.tail, None
        insert_before(parent, [node] if is_empty(before) else [before, node])
        if is_empty(parent):
            taken_out(parent)


def split_off(parent: Element, child: Element) -> Element:
    """Returns an element like the parent, with all that stood in it before the child."""
    before = bare(parent)
    before.text, parent.text = parent.text, None
    before.extend(reversed(list(child.itersiblings(preceding=True))))
    return before


def is_empty(element: Element) -> bool:
    return not element.text and next(iter(element), None) is None


def between(start: Element, end: Element | None) -> Iterator[str | Element]:
    """Yields the text and elements after one node and before another, and "\\n" at each paragraph's end.

    It does not go into notes, comments and shapes.
    """
    node: Element | None = start
    while node is not None and node is not end:
        if node.tail:
            yield node.tail
        if (following := node.getnext()) is None:
            node = node.getparent()
            if node is not None and node.tag in {P, H}:
                yield "\n"
            continue
        node = following
        while node is not end:
            yield node
            if not isinstance(node.tag, str) or node.tag == TEXT + "note" or _holds_story(node):
                break
            if node.text:
                yield node.text
            if (first := next(iter(node), None)) is None:
                yield from "\n" * (node.tag in {P, H})
                break
            node = first


def touch(start: Element, end: Element) -> bool:
    """Returns whether nothing but the edges of formatting lies between two nodes."""
    return all(not isinstance(node, str) and node.tag in WRAPPERS for node in between(start, end))


def has_content_between(start: Element, end: Element) -> bool:
    """Returns whether text, a paragraph's end or an object lies between two nodes."""
    return any(isinstance(node, str) or _shows(node) for node in between(start, end))


def has_content(element: Element) -> bool:
    """Returns whether a paragraph or span has text or objects."""
    return bool(element.text) or any(child.tail or _shows(child) for child in element)


def content(element: Element) -> Iterator[str | Element]:
    """Yields the text and objects of a paragraph or span."""
    yield from filter(None, [element.text])
    for child in element:
        if child.tag in WRAPPERS:
            yield from content(child)
        elif _shows(child):
            yield child
        yield from filter(None, [child.tail])


def has_content_beside(node: Element, *, preceding: bool) -> bool:
    """Returns whether text or objects stand before a node in its paragraph, or after it."""
    while node.tag not in {P, H}:
        parent = parent_of(node)
        if parent.text if preceding else node.tail:
            return True
        if any(one.tail or _shows(one) for one in node.itersiblings(preceding=preceding)):
            return True
        node = parent
    return False


def _shows(node: Element) -> bool:
    return has_content(node) if node.tag in WRAPPERS else isinstance(node.tag, str) and node.tag not in UNSEEN


def unpaired(marks: Iterable[Element]) -> set[Element]:
    """Returns those marks of bookmarks, fields and changes whose other end is not among them."""
    begun: dict[tuple[str, str | None], list[Element]] = defaultdict(list)
    found = set()
    for mark in marks:
        kind, _, side = str(mark.tag).rpartition("-")
        name = None if "fieldmark" in kind else next(filter(None, map(mark.get, _PAIR_NAMES)), None)
        if side == "start":
            begun[kind, name].append(mark)
            found.add(mark)
        elif begun[kind, name]:
            found.remove(begun[kind, name].pop())
        else:
            found.add(mark)
    return found
