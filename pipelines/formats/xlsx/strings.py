"""Writes the texts of changed cells, with their runs, and keeps the list of shared strings in step."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property, lru_cache

from apostil.pipelines.document import Block
from apostil.pipelines.formats.elements import add_child, child, detach, integer, local_name
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.run_edits import Marks, OldRun, TextEdit, edited_runs
from apostil.pipelines.formats.xlsx.markup import Bulk, shown, stored
from apostil.pipelines.formats.xlsx.rows import Rows, attributes
from apostil.pipelines.formats.xlsx.workbook import Workbook

Run = tuple[str, Element | None]  # a text, and its font unless that is the cell's
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_FONT_ORDER = " b i strike condense extend outline shadow u vertAlign sz color rFont family charset scheme "
_ALIGNMENTS = {"raised": "superscript", "lowered": "subscript"}


class Strings:
    """The texts of a workbook's cells. New ones are shared where the workbook shares any."""

    def __init__(self, book: Workbook, package: WorkingCopy) -> None:
        self._book, self._package, self._part = book, package, book.values.strings.part
        self._released: Counter[int] = Counter()  # how many cells have let go of each shared string
        self._added: dict[str, int] = {}
        self._taken = 0

    def edited(
        self, cell: Element, font: Element | None, block: Block, edits: Sequence[TextEdit]
    ) -> list[Run]:
        """Returns the runs of a cell's text after edits. `block` has that text without any number format."""
        holder = self._entries[integer(cell.findtext("{*}v"))] if cell.get("t") == "s" else child(cell, "is")
        old: list[Run] = [(block.text, None)]
        if holder is not None and child(holder, "r") is not None:
            old = [
                (shown(run.findtext("{*}t") or ""), child(run, "rPr"))
                for run in (holder, *holder.findall("{*}r"))
            ]
        runs = []
        for run in edited_runs(block, [OldRun(len(text)) for text, _ in old], edits):
            own = deepcopy(old[run.source][1])
            runs.append(
                (
                    run.text,
                    own if run.marks is None else _marked(cell, font if own is None else own, run.marks),
                )
            )
        return runs

    def release(self, cell: Element) -> None:
        """Notes that a cell is about to lose its content."""
        if cell.get("t") == "s" and self._part:
            self._released[integer(cell.findtext("{*}v"), -1)] += 1

    def put(self, cell: Element, runs: Sequence[Run]) -> None:
        """Gives an empty cell a text."""
        if not self._part:
            cell.set("t", "inlineStr")
            cell.insert(0, _filled(add_child(cell, "is"), runs))
            return
        plain = "".join(text for text, _ in runs) if all(font is None for _, font in runs) else None
        if (index := None if plain is None else self._added.get(plain)) is None:
            index = len(self._entries)
            entry = _filled(add_child(self._root, "si"), runs)
            if index:  # before any extensions
                self._entries[-1].addnext(entry)
            self._entries.append(entry)
            self._added |= {} if plain is None else {plain: index}
        cell.set("t", "s")
        cell.insert(0, value := add_child(cell, "v"))
        value.text = str(index)
        self._taken += 1

    def finish(self) -> None:
        """Empties the shared strings that no cell shows any more, lest the old words be left behind."""
        if not (self._part and (self._released or self._taken)):
            return
        root = self._package.edit(self._part)
        for index, count in self._uses().items() if self._released else ():
            if count == self._released[index]:
                self._entries[index].clear(keep_tail=True)
                add_child(self._entries[index], "t")
        if root.get("count"):
            root.set("count", str(max(integer(root.get("count")) + self._taken - self._released.total(), 0)))
        if root.get("uniqueCount"):
            root.set("uniqueCount", str(len(self._entries)))

    def _uses(self) -> Counter[int]:
        """Returns how many cells of the original show each shared string that is released."""
        uses: Counter[str | None] = Counter()
        for sheet in self._book.sheets:
            rows = Rows(sheet, bulk := Bulk(self._book.package, sheet.part, "sheetData"))
            for piece, _ in bulk.pieces("row"):
                uses.update(raw for _, _, markup, _, raw in rows.cells(piece) if _is_shared(markup))
        found: Counter[int] = Counter()
        for raw, count in uses.items():
            if (index := integer(raw, -1)) in self._released and index >= 0:
                found[index] += count
        return found

    @cached_property
    def _root(self) -> Element:
        assert self._part
        return self._package.xml(self._part)

    @cached_property
    def _entries(self) -> list[Element]:
        return self._root.findall("{*}si")


@lru_cache(maxsize=1024)
def _is_shared(markup: str) -> bool:
    return attributes(markup).get("t") == "s"


def _marked(cell: Element, font: Element | None, marks: Marks) -> Element:
    """Returns a run's font with exactly these marks, from that of a run or of a cell."""
    detach(properties := add_child(cell, "rPr"))
    for entry in () if font is None else font.iterchildren("*"):
        if (name := local_name(entry)) not in {"strike", "vertAlign"}:
            add_child(properties, "rFont" if name == "name" else name, **dict(entry.items()))
    if "struck" in marks:
        add_child(properties, "strike")
    for kind in marks & _ALIGNMENTS.keys():
        add_child(properties, "vertAlign", val=_ALIGNMENTS[kind])
    properties[:] = sorted(properties, key=lambda entry: _FONT_ORDER.find(f" {local_name(entry)} "))
    return properties


def _filled(holder: Element, runs: Sequence[Run]) -> Element:
    is_plain = all(font is None for _, font in runs)
    for text, font in [("".join(text for text, _ in runs), None)] if is_plain else runs:
        run = holder if is_plain else add_child(holder, "r")
        if font is not None:
            run.append(font)
        (element := add_child(run, "t")).text = stored(text)
        if text != text.strip() or "\n" in text:
            element.set(_SPACE, "preserve")
    return holder
