"""Changes the threads of a Word package: joins replies to them, resolves them and removes comments."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.threads import SIDE_PARTS
from apostil.pipelines.formats.docx.tree import Tree, mentions, parent_of, story_parts
from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import Element, WorkingCopy

MARKERS = ("commentRangeStart", "commentRangeEnd", "commentReference")


def mark_replies(tree: Tree, replies: Sequence[tuple[Sequence[str], str, bytes]]) -> None:
    """Gives each reply the range of its thread, and a reference after the thread's last.

    A reply is the ids of its thread's comments, its own id, and the run that refers to it.
    """
    markers: dict[str, dict[str, list[Element]]] = defaultdict(lambda: defaultdict(list))
    for marker in tree.all(*MARKERS):
        markers[tree.get(marker, "id")][tree.name(marker)].append(marker)
    latest: dict[str, list[Element]] = {}  # by thread: the runs that refer to its last comment so far
    for thread, key, reference in replies:
        first = markers[thread[0]]
        if thread[0] not in latest:
            referred = (markers[other]["commentReference"] for other in reversed(thread))
            latest[thread[0]] = [parent_of(found) for found in next(filter(None, referred), [])]
        ranged = first["commentRangeStart"] and first["commentRangeEnd"]
        for name in MARKERS[:2] if ranged else ():
            for marker in first[name]:
                marker.addnext(tree.new(name, id=key))
        runs = [tree.parsed(reference)[0] for _ in latest[thread[0]]]
        for previous, run in zip(latest[thread[0]], runs, strict=True):
            previous.addnext(run)
        latest[thread[0]] = runs


def remove_comments(package: WorkingCopy, keys: Collection[str]) -> None:
    """Removes the comments with these `w:id`s from the text, the comments part and its side parts."""
    if not keys:
        return
    for name in story_parts(package):
        if mentions(package, name, b"commentR"):
            tree = Tree(package.xml(name))
            for marker in tree.all(*MARKERS):
                if tree.get(marker, "id") in keys:
                    package.put(name, tree.root)
                    _remove_marker(tree, marker)
    gone: set[str] = set()  # ids of paragraphs, then durable ids too
    links = opc.links(package, opc.main_part(package) or "")
    for name in (link.part for link in links if link.kind == "comments"):
        tree = Tree(package.edit(name))
        for comment in tree.all("comment"):
            if tree.get(comment, "id") in keys:
                gone.update(attribute(paragraph, "paraId").upper() for paragraph in comment.iter(tree.p))
                detach(comment)
    gone.discard("")
    for name in (link.part for kind in SIDE_PARTS for link in links if link.kind == kind):
        for entry in list(package.edit(name).iterchildren("*")):
            own = attribute(entry, "paraId").upper() or "durable " + attribute(entry, "durableId").upper()
            if own in gone:
                gone.add("durable " + attribute(entry, "durableId").upper())
                gone.discard("durable ")
                detach(entry)
            elif attribute(entry, "paraIdParent").upper() in gone:
                del entry.attrib[next(key for key in entry.attrib if str(key).endswith("paraIdParent"))]


def attribute(element: Element, name: str) -> str:
    """Returns the value of the attribute with this local name, or nothing."""
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), "")


def _remove_marker(tree: Tree, marker: Element) -> None:
    """Removes a marker, and the run and the revision around it if it is all that they hold."""
    while tree.name(parent := parent_of(marker)) in {"r", "ins", "del", "moveTo", "moveFrom"}:
        if any(child is not marker and tree.name(child) != "rPr" for child in parent):
            break
        marker = parent
    detach(marker)
