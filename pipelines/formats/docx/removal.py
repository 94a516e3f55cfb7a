"""Takes runs, paragraph marks, cells and rows out of a tree for good, and leaves the rest sound."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import chain

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.tree import CONTROLS, RANGE_MARKERS, Tree, parent_of, unwrap
from apostil.pipelines.formats.elements import detach, local_name
from apostil.pipelines.formats.package import Element

_NO_CONTENT = {*RANGE_MARKERS, "pPr", "proofErr"}
_NO_RUN_CONTENT = {"rPr", "lastRenderedPageBreak", "commentReference"}
_GO_WHEN_EMPTY = {"hyperlink", "fldSimple", "smartTag", "dir", "bdo", "ins", "del", "moveTo", "moveFrom"}
_MATH_GOES_WHEN_EMPTY = {"r", "oMath", "oMathPara"}
_STORIES = ("body", "txbxContent", "footnote", "endnote", "hdr", "ftr", "comment")


class Remover:
    """Removes things from one tree.

    The markers of a range that reaches beyond them stay, as do the references to the `kept_comments`.
    """

    def __init__(self, tree: Tree, kept_comments: Container[str]) -> None:
        self._tree, self._kept = tree, kept_comments
        self._stranded: dict[Element, None] = {}  # markers that lay in what was removed
        self._cut_field = False

    def runs(self, element: Element) -> None:
        """Removes a run, or an element that holds runs."""
        if element.getparent() is None:
            return
        self._cut_field |= next(element.iter(self._tree.w + "fldChar"), None) is not None
        while self._leaves_empty(element):
            element = parent_of(element)
        unwrap(element, self._remains(element))

    def structure(self, control: Element) -> None:
        """Removes the part of an equation, such as a fraction, that an m:ctrlPr is of. Its runs stay."""
        properties = control.getparent()
        if properties is None or not local_name(properties).endswith("Pr"):
            return
        if (structure := properties.getparent()) is not None and structure.getparent() is not None:
            content = list(_arguments(structure))
            if any(local_name(one) not in _NO_CONTENT for one in content):
                unwrap(structure, content)
            else:
                self.runs(structure)

    def cells(self, cells: Sequence[Element]) -> None:
        """Removes cells. A column that loses them all goes, and otherwise a neighbour takes their room."""
        tree, going = self._tree, set(cells)
        tables = dict.fromkeys(table for cell in cells if (table := tree.ancestor(cell, "tbl")) is not None)
        for table in reversed(tables):
            rows = {row: tree.columns(row) for row in tree.members(table, "tr")}
            self.rows([row for row, own in rows.items() if own and going.issuperset(own.values())])
            rows = {row: own for row, own in rows.items() if not going.issuperset(own.values())}
            grid = tree.child(table, "tblGrid")
            columns = [] if grid is None else list(grid.iterchildren(tree.w + "gridCol"))
            lost = [self._columns_of(own, going) for own in rows.values()]
            widest = max((self._width(own) for own in rows.values()), default=0)
            if lost and all(one == lost[0] for one in lost) and widest <= len(columns):
                for number in lost[0]:
                    detach(columns[number - 1])
                columns = []
            for own in reversed(rows.values()):
                self._close_gaps(own, going, len(columns))

    def rows(self, rows: Sequence[Element]) -> None:
        """Removes rows, and any table that has no others."""
        tree = self._tree
        for row in reversed(dict.fromkeys(rows)):
            if (table := tree.ancestor(row, "tbl")) is None:
                continue
            if any(other is not row for other in tree.members(table, "tr")):
                self._pass_on_merges(row)
                self._remove_block(row)
            else:
                if tree.neighbour(table) is None and tree.name(tree.neighbour(table, before=True)) != "p":
                    table.addnext(tree.new("p"))
                self._remove_block(table)

    def paragraph_mark(self, paragraph: Element) -> None:
        """Joins a paragraph to the next, whose properties the two then have.

        Where a table or the end comes next, it goes only if it is empty and need not close a cell or story.
        """
        tree = self._tree
        following = tree.neighbour(paragraph)
        if not self._is_empty(paragraph):
            if following is not None and following.tag == tree.p:
                tree.prepend(following, [child for child in paragraph if tree.name(child) != "pPr"])
                self._remove_block(paragraph)
        elif following is not None or tree.name(tree.neighbour(paragraph, before=True)) == "p":
            self._remove_block(paragraph)
        elif (number := tree.child(tree.child(paragraph, "pPr"), "numPr")) is not None:
            detach(number)

    def finish(self) -> None:
        """Removes the bookmarks and permissions that lost all they held, and the rest of any cut field."""
        tree = self._tree
        pairs = defaultdict(list)
        for marker in self._stranded:
            if (name := tree.name(marker)).startswith(("bookmark", "perm")):
                pairs[name[:4], tree.get(marker, "id")].append(marker)
        for marker in chain.from_iterable(pair for pair in pairs.values() if len(pair) > 1):
            detach(marker)
        if self._cut_field:
            for stray in _stray_field_parts(tree):
                run = parent_of(stray)
                detach(stray)
                if self._is_empty_run(run) and tree.child(run, "commentReference") is None:
                    self.runs(run)

    def _leaves_empty(self, element: Element) -> bool:
        """Returns whether the element is all the content of one that is nothing without any."""
        parent = parent_of(element)
        name = self._tree.name(parent)
        if name not in _GO_WHEN_EMPTY and name.partition("math}")[2] not in _MATH_GOES_WHEN_EMPTY:
            return False
        others = (local_name(child) for child in parent if child is not element)
        return all(other.endswith("Pr") or other in _NO_CONTENT for other in others)

    def _is_empty(self, paragraph: Element) -> bool:
        name = self._tree.name
        return all(name(child) in _NO_CONTENT or self._is_empty_run(child) for child in paragraph)

    def _is_empty_run(self, run: Element) -> bool:
        name = self._tree.name
        return run.tag == self._tree.r and all(
            name(child) in _NO_RUN_CONTENT or (name(child) == "t" and not child.text) for child in run
        )

    def _remains(self, element: Element, *, all_comments: bool = False) -> list[Element]:
        """Returns the markers and comment references inside an element that must outlast it."""
        tree, found = self._tree, []
        box = tree.ancestor(element, "txbxContent")
        for marker in tree.all(*RANGE_MARKERS, "commentReference", within=element):
            if tree.ancestor(marker, "txbxContent") is not box:
                continue
            if tree.name(marker) != "commentReference":
                self._stranded[marker] = None
                found.append(marker)
            elif all_comments or tree.get(marker, "id") in self._kept:
                run = parent_of(marker)
                if not self._is_empty_run(run) or run is element:
                    (run := tree.new("r")).append(marker)
                found.append(run)
        return found

    def _remove_block(self, block: Element) -> None:
        """Removes a paragraph, cell, row or table, with any control that holds nothing else."""
        tree, is_paragraph = self._tree, block.tag == self._tree.p
        while (parent := block.getparent()) is not None and tree.name(parent) in {"sdtContent", *CONTROLS}:
            if any(
                child is not block and tree.name(child) in {"p", "tbl", "tr", "tc", *CONTROLS}
                for child in parent
            ):
                break
            block = parent
        if remains := self._remains(block, all_comments=is_paragraph):
            if (following := self._paragraph_beside(block, before=False)) is not None:
                tree.prepend(following, remains)
            elif (previous := self._paragraph_beside(block, before=True)) is not None:
                previous.extend(remains)
        detach(block)

    def _paragraph_beside(self, block: Element, *, before: bool) -> Element | None:
        """Returns the nearest paragraph after or before a block in its story, in whatever cell."""
        tree = self._tree
        for node in (block, *block.iterancestors()):
            if tree.name(node) in _STORIES:
                break
            for sibling in node.itersiblings(preceding=before):
                box = tree.ancestor(sibling, "txbxContent")
                own = (p for p in sibling.iter(tree.p) if tree.ancestor(p, "txbxContent") is box)
                if (found := next(reversed(list(own)) if before else own, None)) is not None:
                    return found
        return None

    def _pass_on_merges(self, row: Element) -> None:
        """Has the next row begin the vertical merges that begin in this one."""
        tree = self._tree
        following = next(row.itersiblings(tree.w + "tr"), None)
        if following is None or not tree.all("vMerge", within=following):
            return
        below = tree.columns(following)
        for column, cell in tree.columns(row).items():
            own, merge = (tree.child(tree.child(one, "tcPr"), "vMerge") for one in (cell, below.get(column)))
            if merge is not None and tree.get(own, "val") == "restart":
                merge.set(tree.w + "val", "restart")

    def _width(self, cells: dict[int, Element]) -> int:
        return max(column + self._tree.span(cell) - 1 for column, cell in cells.items())

    def _columns_of(self, cells: dict[int, Element], going: set[Element]) -> list[int]:
        spans = ((column, min(self._tree.span(cell), 64)) for column, cell in cells.items() if cell in going)
        return [number for column, span in spans for number in range(column, column + span)]

    def _close_gaps(self, cells: dict[int, Element], going: set[Element], columns: int) -> None:
        """Removes cells of a row, and widens their neighbours by what the row then lacks of the grid."""
        tree = self._tree
        missing = columns - self._width(cells) + len(self._columns_of(cells, going))
        neighbour = next(cell for cell in cells.values() if cell not in going)
        for cell in cells.values():
            if cell not in going:
                neighbour = cell
                continue
            if (gain := min(tree.span(cell), missing)) > 0:
                missing -= gain
                self._widen(neighbour, cell, gain)
            self._remove_block(cell)

    def _widen(self, cell: Element, by: Element, columns: int) -> None:
        tree, span = self._tree, self._tree.span(cell) + columns
        properties = tree.ensured(cell, "tcPr")
        later = tuple(name for child in properties if (name := tree.name(child)) not in {"cnfStyle", "tcW"})
        tree.ensured(properties, "gridSpan", before=later).set(tree.w + "val", str(span))
        own, gained = (tree.child(tree.child(one, "tcPr"), "tcW") for one in (cell, by))
        widths = [markup.count(tree.get(one, "w")) or 0 for one in (own, gained)]
        if own is not None and all(widths) and tree.get(own, "type") == tree.get(gained, "type"):
            own.set(tree.w + "w", str(sum(widths)))


def _arguments(structure: Element) -> Iterator[Element]:
    """Yields what the numerator, denominator and other arguments of a part of an equation hold."""
    for argument in structure:
        if local_name(argument) == "mr":
            yield from _arguments(argument)
        elif not local_name(argument).endswith("Pr"):
            yield from (child for child in argument if not local_name(child).endswith("Pr"))


def _stray_field_parts(tree: Tree) -> list[Element]:
    """Returns the characters and instructions of the fields that lack a beginning or an end."""
    strays: list[Element] = []
    fields: list[list[Element]] = []
    for element in tree.all("fldChar", "instrText", "delInstrText"):
        kind = tree.get(element, "fldCharType")
        if kind == "begin":
            fields.append([element])
        elif not fields:
            strays.append(element)
        elif kind == "end":
            fields.pop()
        else:
            fields[-1].append(element)
    return [*strays, *chain.from_iterable(fields)]
