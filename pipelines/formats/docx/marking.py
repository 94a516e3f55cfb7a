"""Marks paragraphs, rows and all that they hold as inserted or deleted, in a tree."""

from collections.abc import Callable, Container, Iterable

from apostil.pipelines.formats.docx.signature import Stamps
from apostil.pipelines.formats.docx.styles import Styles
from apostil.pipelines.formats.docx.tree import CONTROLS, Tree, unwrap
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.package import Element

_DELETED = {"t": "delText", "instrText": "delInstrText"}
_MATH_STRUCTURES = {
    *("acc", "bar", "borderBox", "box", "d", "eqArr", "f", "func", "groupChr", "limLow", "limUpp", "m"),
    *("nary", "phant", "rad", "sPre", "sSub", "sSubSup", "sSup"),
}
_PRESERVE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


class Marker:
    """Writes revisions into one tree, whose root must declare the namespace that the stamps use."""

    def __init__(self, tree: Tree, stamps: Stamps, styles: Styles) -> None:
        self._tree, self._stamps, self._styles = tree, stamps, styles
        self._attributes: dict[str, str] = {}
        self._latest: Element | None = None  # the revision that the next run may join
        self.count = 0  # of the revisions so far

    def revision(self, name: str) -> Element:
        """Returns a new revision with its id, author and date."""
        tree, self.count = self._tree, self.count + 1
        if not self._attributes:
            self._attributes = dict(tree.parsed(b"<w:ins %b/>" % self._stamps.new())[0].attrib)
        return tree.root.makeelement(
            tree.w + name, {**self._attributes, tree.w + "id": str(self._stamps.new_id())}
        )

    def has_mark(self, paragraph: Element, *names: str) -> bool:
        """Returns whether the paragraph's mark has a revision of any of these kinds."""
        tree = self._tree
        mark = tree.child(tree.child(paragraph, "pPr"), "rPr")
        return any(tree.child(mark, name) is not None for name in names)

    def is_numbered(self, paragraph: Element) -> bool:
        """Returns whether the paragraph's style gives it a number."""
        tree = self._tree
        return bool(self._styles.list_id(tree.get(tree.child(tree.child(paragraph, "pPr"), "pStyle"), "val")))

    def mark_paragraph(self, paragraph: Element, name: str) -> None:
        """Marks a paragraph's end as "ins", "del", "moveTo" or "moveFrom", unless it is so already."""
        if not self.has_mark(paragraph, name, "moveFrom"):
            tree = self._tree
            mark = tree.ensured(tree.ensured(paragraph, "pPr"), "rPr", before=("sectPr", "pPrChange"))
            mark.insert(int(name == "del" and tree.child(mark, "ins") is not None), self.revision(name))

    def mark_row(self, row: Element, name: str) -> None:
        """Marks a row as "ins" or "del", unless it is so already."""
        tree = self._tree
        if (properties := tree.child(row, "trPr")) is None:
            row.insert(int(tree.child(row, "tblPrEx") is not None), properties := tree.new("trPr"))
        if tree.child(properties, name) is None:
            tree.add(properties, self.revision(name), before=("trPrChange",))

    def delete_all(self, element: Element, spared_comments: Container[str]) -> None:
        """Deletes a row or note with all that is in it."""
        self.mark([element], "del", lambda run: self._is_spared(run, spared_comments, whole=True))

    def delete_content(self, paragraph: Element, spared_comments: Container[str]) -> None:
        """Deletes what a paragraph holds, but for a note's own mark and these comments' references."""
        self.mark(list(paragraph), "del", lambda run: self._is_spared(run, spared_comments, whole=False))

    def mark(
        self, elements: Iterable[Element], name: str, spared: Callable[[Element], bool] | None = None
    ) -> None:
        """Marks elements and all that they hold as "ins" or "del", but for the runs that are `spared`.

        Runs of plain text may also be "moveFrom" or "moveTo".
        """
        tree = self._tree
        for node in [node for element in elements for node in element.iter("*")]:
            kind = tree.name(node)
            if kind == "r":
                if not (spared and spared(node)):
                    self._mark_run(node, name)
            elif kind == "p":
                self.mark_paragraph(node, name)
            elif kind == "tr":
                self.mark_row(node, name)
            elif kind == "fldSimple":
                for run in self._spell_out(node):
                    self._mark_run(run, name)
            elif kind in CONTROLS:
                self.mark_control(node, name)
            elif kind.endswith("math}r"):
                self._mark_run(node, name)
            elif kind.partition("math}")[2] in _MATH_STRUCTURES:
                self._mark_structure(node, name)

    def mark_control(self, control: Element, name: str) -> None:
        """Marks a content control's own tags."""
        tree, edge = self._tree, f"customXml{name[0].upper()}{name[1:]}Range"
        content = tree.child(control, "sdtContent") if tree.name(control) == "sdt" else control
        if content is None or tree.name(control.getprevious()) == f"{edge}Start":
            return
        (opening, first), (closing, last) = self.range(edge), self.range(edge)
        control.addprevious(opening)
        content.insert(int(tree.child(content, "customXmlPr") is not None), first)
        content.append(closing)
        control.addnext(last)

    def range(self, name: str) -> tuple[Element, Element]:
        """Returns the start and the end of a new revision such as "moveToRange"."""
        start = self.revision(f"{name}Start")
        for key in [key for key in start.attrib if str(key).endswith("dateUtc")]:  # Word has none here
            del start.attrib[key]
        return start, self._tree.new(f"{name}End", id=self._tree.get(start, "id"))

    def _is_spared(self, run: Element, comments: Container[str], *, whole: bool) -> bool:
        tree = self._tree
        return any(
            (name == "commentReference" and tree.get(child, "id") in comments)
            or (name in {"footnoteRef", "endnoteRef"} and not whole and tree.child(run, "t") is None)
            for child in run
            if (name := tree.name(child))
        )

    def _mark_run(self, run: Element, name: str) -> None:
        tree = self._tree
        if tree.name(tree.ancestor(run, "del", "moveFrom", "p", "r")) in {"del", "moveFrom"}:
            return
        if run.tag != tree.r and tree.all("del", "moveFrom", within=run):
            return
        for child in run if name == "del" else ():
            if (kind := tree.name(child)) in _DELETED:
                child.tag = tree.w + _DELETED[kind]
        if tree.name(run.getparent()) in {"rt", "rubyBase"}:  # it goes with the run around it
            return
        if self._latest is None or run.getprevious() is not self._latest or tree.name(self._latest) != name:
            self._latest = self.revision(name)
            run.addprevious(self._latest)
        self._latest.append(run)

    def _mark_structure(self, structure: Element, name: str) -> None:
        """Marks a fraction or other part of an equation, which Word records in its properties."""
        math = str(structure.tag).removesuffix(local_name(structure))
        if (properties := structure.find(tag := f"{math}{local_name(structure)}Pr")) is None:
            structure.insert(0, properties := structure.makeelement(tag))
        if (parent := properties.find(f"{math}ctrlPr")) is None:
            properties.append(parent := structure.makeelement(f"{math}ctrlPr"))
        if not self._tree.all("del", within=parent):
            inserted = self._tree.child(parent, "ins")
            holder, revision = parent if inserted is None else inserted, self.revision(name)
            revision.extend(list(holder))
            holder.append(revision)

    def _spell_out(self, field: Element) -> list[Element]:
        """Writes a simple field as runs, since only runs can be marked. Returns those around its result."""
        tree = self._tree
        code = tree.root.makeelement(tree.w + "instrText", _PRESERVE)
        code.text = tree.get(field, "instr")
        begin, separate, end = (
            tree.new("fldChar", fldCharType=kind) for kind in ("begin", "separate", "end")
        )
        begin.attrib.update({key: value for key, value in field.items() if key != tree.w + "instr"})
        begin.extend(list(field.iterchildren(tree.w + "fldData")))
        runs = [tree.new("r") for _ in range(4)]
        for run, child in zip(runs, (begin, code, separate, end), strict=True):
            run.append(child)
        unwrap(field, [*runs[:3], *field, runs[3]])
        return runs
