"""Accepts and rejects revisions in the tree of one part.

Those of formatting are `settle_formatting`'s, and all others `settle_content`'s.
"""

from collections import defaultdict
from collections.abc import Callable, Container

from apostil.pipelines.formats.docx.removal import Remover
from apostil.pipelines.formats.docx.tree import CONTROLS, Tree, parent_of, unwrap
from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import Element

Decide = Callable[[Element], bool | None]  # True accepts a revision, False rejects it, and None leaves it

CONTENT = ("ins", "del", "moveTo", "moveFrom")
CELL_REVISIONS = ("cellIns", "cellDel", "cellMerge")
# By the record of former properties: the children that it does not cover, and whether they come first.
FORMER: dict[str, tuple[tuple[str, ...], bool]] = {
    "rPrChange": (CONTENT, True),
    "pPrChange": (("rPr", "sectPr"), False),
    "sectPrChange": (("headerReference", "footerReference"), True),
    "trPrChange": (("ins", "del"), False),
    "tcPrChange": (CELL_REVISIONS, False),
    "tblPrChange": ((), False),
    "tblPrExChange": ((), False),
    "tblGridChange": ((), False),
}
FORMATTING = (*FORMER, "numberingChange")
_CONTROL_RANGES = tuple(f"customXml{kind}RangeStart" for kind in ("Ins", "Del", "MoveTo", "MoveFrom"))
_ADDING = {"ins", "moveTo", "cellIns", "customXmlInsRangeStart", "customXmlMoveToRangeStart"}
_RESTORED = {"delText": "t", "delInstrText": "instrText"}
_AFTER_MERGE = ("tcBorders", "shd", "noWrap", "tcMar", "textDirection", "tcFitText", "vAlign", "hideMark")
_AFTER_MERGE_TOO = ("headers", *CELL_REVISIONS, "tcPrChange")


def settle_formatting(tree: Tree, decide: Decide) -> None:
    """Settles the revisions of properties, numbering and merged cells."""
    for element in tree.all("numPr"):
        mark = tree.child(element, "ins")
        if mark is not None and _is_pending(tree, mark) and (accept := decide(mark)) is not None:
            detach(mark if accept else element)
    decided = _decided(tree, decide, *FORMATTING, "cellMerge")
    for element, accept in sorted(decided, key=lambda pair: tree.name(pair[0]) == "cellMerge"):
        name, properties = tree.name(element), element.getparent()
        if name == "cellMerge":
            _merge_cell(tree, element, accept=accept)
        elif name in FORMER and not accept and properties is not None:
            _restore(tree, properties, element, *FORMER[name])
        _remove_record(tree, element)


def settle_content(tree: Tree, decide: Decide, kept_comments: Container[str] = ()) -> None:
    """Settles insertions, deletions and moves of text, paragraphs, rows, cells and content controls.

    The comments with these ids stay, nearby, where their words go. Others lose their references.
    """
    remover = Remover(tree, kept_comments)
    going: dict[str, list[Element]] = defaultdict(list)
    restored: list[Element] = []
    moved_marks: set[Element] = set()
    for element, accept in _decided(tree, decide, *CONTENT, "cellIns", "cellDel"):
        subject, owner = _subject(tree, element)
        if accept != (tree.name(element) in _ADDING):
            going[subject].append(owner)
            if subject == "paragraph" and tree.name(element).startswith("move"):
                moved_marks.add(owner)
        elif subject == "runs":
            restored += tree.all(*_RESTORED, within=element)
            unwrap(element)
        if subject != "runs":
            _remove_record(tree, element)
    for text in restored:
        if tree.ancestor(text, "del") is None and tree.name(text) in _RESTORED:
            text.tag = tree.w + _RESTORED[tree.name(text)]
    # From the end, so that whatever takes in the remains of something is known to stay.
    for runs in reversed(going["runs"] + going["run"]):
        remover.runs(runs)
    for structure in reversed(going["equation"]):
        remover.structure(structure)
    _settle_controls(tree, decide)
    remover.cells(going["cell"])
    remover.rows([*going["row"], *_moved_rows(tree, moved_marks)])
    for paragraph in reversed(dict.fromkeys(going["paragraph"])):
        remover.paragraph_mark(paragraph)
    remover.finish()
    _remove_spent_move_ranges(tree)


def _decided(tree: Tree, decide: Decide, *names: str) -> list[tuple[Element, bool]]:
    return [
        (element, accept)
        for element in tree.all(*names)
        if (accept := decide(element)) is not None and _is_pending(tree, element)
    ]


def _is_pending(tree: Tree, element: Element) -> bool:
    """Returns False for the copy of a revision that is only part of some former properties."""
    return tree.ancestor(element, *FORMER) is None


def _subject(tree: Tree, element: Element) -> tuple[str, Element]:
    """Returns what kind of thing an insertion or deletion is of, and the element that would go with it."""
    parent = parent_of(element)
    name, owner = tree.name(parent), parent.getparent()
    if owner is not None and name in {"trPr", "tcPr"}:
        return "row" if name == "trPr" else "cell", owner
    if owner is not None and name == "rPr":
        parent, name = owner, tree.name(owner)
        if name == "r" or name.endswith("math}r"):
            return "run", owner
        if name == "pPr" and tree.name(owner.getparent()) == "p":
            return "paragraph", parent_of(owner)
    if name.endswith("math}ctrlPr") or (name in CONTENT and tree.name(owner).endswith("math}ctrlPr")):
        return "equation", next(parent.iterancestors("{*}ctrlPr"), parent)
    return "other" if name in {"numPr", "pPr", "sdtPr", "sdtEndPr", "style", "lvl"} else "runs", element


def _remove_record(tree: Tree, element: Element) -> None:
    """Removes a revision from among properties, with its copy among former ones and what it leaves empty."""
    name, parent = tree.name(element), element.getparent()
    if parent is None:
        return
    if name in FORMATTING:
        detach(element)
    else:
        unwrap(element)  # in an equation it holds properties of its own
        for former in parent.iterchildren(tree.tags(*FORMER)):
            for copy in tree.all(name, within=former):
                detach(copy)
    for properties in [parent, *parent.iterancestors()]:
        if len(properties) or tree.name(properties) not in {"rPr", "pPr", "trPr", "tblPrEx"}:
            break
        detach(properties)


def _restore(tree: Tree, properties: Element, change: Element, others: tuple[str, ...], first: bool) -> None:
    """Gives properties their former content. The `others` are no part of the change, and stay."""
    kept = list(properties.iterchildren(tree.tags(*others))) if others else []
    former = next(change.iterchildren("*"), None)
    old = []
    if former is not None:
        for stale in tree.all(*CONTENT, *CELL_REVISIONS, *FORMATTING, within=former):
            detach(stale)
        old = [child for child in former if tree.name(child) not in others]
    properties[:] = [*kept, *old, change] if first else [*old, *kept, change]


def _merge_cell(tree: Tree, element: Element, *, accept: bool) -> None:
    """Joins a cell to the one above it or parts them, as the revision says that it is or was."""
    state, cell = tree.get(element, "vMerge" if accept else "vMergeOrig"), tree.ancestor(element, "tc")
    if cell is None or (accept and not state):
        return
    properties = parent_of(element)
    if (merge := tree.child(properties, "vMerge")) is not None:
        detach(merge)
    if state:
        merge = tree.new("vMerge", **{} if state == "cont" else {"val": "restart"})
        tree.add(properties, merge, before=_AFTER_MERGE + _AFTER_MERGE_TOO)
    if state == "cont" and (above := _cell_above(tree, cell)) is not None:
        own = tree.ensured(above, "tcPr")
        if tree.child(own, "vMerge") is None:
            tree.add(own, tree.new("vMerge", val="restart"), before=_AFTER_MERGE + _AFTER_MERGE_TOO)


def _cell_above(tree: Tree, cell: Element) -> Element | None:
    row = tree.ancestor(cell, "tr")
    previous = None if row is None else next(row.itersiblings(tree.w + "tr", preceding=True), None)
    if row is None or previous is None:
        return None
    column = next((number for number, other in tree.columns(row).items() if other is cell), 0)
    return tree.columns(previous).get(column)


def _settle_controls(tree: Tree, decide: Decide) -> None:
    """Settles the content controls whose tags are inserted or deleted. Their text has revisions of its own.

    One range lies around a control's start, and another, which follows the first, around its end.
    """
    if not (starts := tree.all(*_CONTROL_RANGES)):
        return
    names = [name.replace("Start", "End") for name in _CONTROL_RANGES]
    ends = {(tree.name(end).replace("End", "Start"), tree.get(end, "id")): end for end in tree.all(*names)}
    settled: set[tuple[str, Element]] = set()
    going: dict[Element, None] = {}
    for start in starts:
        name = tree.name(start)
        end = ends.get((name, tree.get(start, "id")), start)
        before, after = (set(edge.iterancestors(tree.tags(*CONTROLS))) for edge in (start, end))
        opened = after - before
        if end is not start and end.getparent() is start.getparent():
            for sibling in start.itersiblings():
                if sibling is end:
                    break
                opened.update(tree.all(*CONTROLS, within=sibling))
        accept = decide(start)
        if accept is None and (opened or not any((name, control) in settled for control in before - after)):
            continue
        if accept is not None:
            settled.update((name, control) for control in opened)
            if accept != (name in _ADDING):
                going.update(dict.fromkeys(opened))
        detach(start)
        detach(end)
    for control in going:
        content = tree.child(control, "sdtContent") if tree.name(control) == "sdt" else control
        children = [] if content is None else list(content)
        unwrap(control, [child for child in children if tree.name(child) != "customXmlPr"])


def _moved_rows(tree: Tree, moved: set[Element]) -> list[Element]:
    """Returns the rows all of whose paragraphs are moved away. Word marks a moved table in no other way."""
    rows = dict.fromkeys(row for paragraph in moved for row in paragraph.iterancestors(tree.w + "tr"))
    return [row for row in rows if moved.issuperset(row.iter(tree.p))]


def _remove_spent_move_ranges(tree: Tree) -> None:
    """Removes the ranges that hold no pending move any more."""
    for kind in ("moveFrom", "moveTo"):
        empty: dict[str, Element] = {}
        used: set[str] = set()
        for element in tree.all(kind, f"{kind}RangeStart", f"{kind}RangeEnd"):
            name, key = tree.name(element), tree.get(element, "id")
            if name == kind:
                used.update(empty)
                empty.clear()
            elif name.endswith("Start"):
                empty[key] = element
            elif key not in used:
                detach(empty.pop(key, element))
                detach(element)
        for element in empty.values():
            detach(element)
