"""Marks what differs between two stretches that are paired: runs, paragraphs, rows or cells."""

from collections.abc import Sequence
from typing import NamedTuple

from apostil.pipelines.formats.docx.comparison.pieces import WRAPPERS
from apostil.pipelines.formats.docx.comparison.story import Story
from apostil.pipelines.formats.docx.tree import CONTROLS, RANGE_MARKERS, Tree, parent_of
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.package import Element

_NO_CONTENT = {*RANGE_MARKERS, "proofErr"}
_MAX_MOVED_WHOLE = 100  # children


class Gap(NamedTuple):
    """The elements that one version has and the other lacks, and the paired ones on either side."""

    before: Element | None
    nodes: Sequence[Element]
    after: Element | None


def fill(story: Story, old: Gap, new: Gap, holder: Element) -> None:
    """Moves the old elements to their place among the new, and marks controls that come or go with them.

    The elements themselves are the caller's to mark. `holder` takes them if there is nothing to go beside.
    """
    tree = story.tree
    gone, added = _lifted(tree, old.nodes), _lifted(tree, new.nodes)
    refilled = len(gone) == 1 == len(added) and _is_wrapper(tree, gone[0]) and gone[0].tag == added[0].tag
    if refilled and len(set(map(parent_of, new.nodes))) == 1:  # the same control, with other words
        gone, added = list(old.nodes), list(new.nodes)
    if gone:
        home = parent_of(gone[0])
        wrapped = _is_wrapper(tree, home)
        if wrapped and new.before is not None and home is _parent(old.before):
            _put(gone, after=new.before)
        elif added:
            _put(gone, before=added[0] if wrapped else _outside(tree, added[0], first=True))
        elif wrapped and new.after is not None and home is _parent(old.after):
            _put(gone, before=new.after)
        elif new.before is not None:
            _put(gone, after=_outside(tree, new.before, first=False))
        elif new.after is not None:
            _put(gone, before=_outside(tree, new.after, first=True))
        else:
            holder.extend(gone)
        for node in gone:
            story.carried(node)
    for nodes, own, name in ((gone, old.nodes, "del"), (added, new.nodes, "ins")):
        for control in _controls(tree, nodes, set(own)):
            story.marker.mark_control(control, name)


def _put(nodes: list[Element], *, before: Element | None = None, after: Element | None = None) -> None:
    # Moving a large element takes lxml quadratic time, so its content goes piece by piece.
    holders = (one for node in nodes for one in node.iter("{*}tbl", "{*}tc", "{*}sdtContent"))
    contents = [(holder, list(holder)) for holder in holders if len(holder) > _MAX_MOVED_WHOLE]
    for holder, _ in reversed(contents):
        del holder[:]
    if before is not None:
        for node in nodes:
            before.addprevious(node)
    elif after is not None:
        for node in reversed(nodes):
            after.addnext(node)
    for holder, content in contents:
        holder.extend(content)


def _parent(node: Element | None) -> Element | None:
    return None if node is None else node.getparent()


def _is_wrapper(tree: Tree, element: Element | None) -> bool:
    return tree.name(element) in WRAPPERS


def _is_content(element: Element) -> bool:
    return local_name(element) not in _NO_CONTENT and not local_name(element).endswith("Pr")


def _lifted(tree: Tree, nodes: Sequence[Element]) -> list[Element]:
    """Returns the nodes, with a wrapper such as a content control in place of those that are all it holds."""
    found = dict.fromkeys(nodes)
    while True:
        parents = {parent for node in found if _is_wrapper(tree, parent := parent_of(node))}
        whole = {one for one in parents if all(child in found or not _is_content(child) for child in one)}
        if not whole:
            return list(found)
        found = {parent if (parent := parent_of(node)) in whole else node: None for node in found}


def _outside(tree: Tree, node: Element, *, first: bool) -> Element:
    """Returns the outermost wrapper of which a node is the first or the last content; else the node."""
    while _is_wrapper(tree, node.getparent()) and not any(
        map(_is_content, node.itersiblings(preceding=first))
    ):
        node = parent_of(node)
    return node


def _controls(tree: Tree, nodes: Sequence[Element], own: set[Element]) -> list[Element]:
    """Returns the content controls among some nodes, and inside them, that lie around the `own` elements."""
    found = []
    for node in nodes:
        if node not in own and _is_wrapper(tree, node):
            found += [node] if tree.name(node) in CONTROLS else []
            found += _controls(tree, list(node), own)
    return found
