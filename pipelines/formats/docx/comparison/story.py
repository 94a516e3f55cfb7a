"""A part of the redline, and the part of the old version that it is compared with."""

import re
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.comparison.definitions import Definitions
from apostil.pipelines.formats.docx.comparison.inheritance import Inheritance
from apostil.pipelines.formats.docx.comparison.objects import Objects, references
from apostil.pipelines.formats.docx.comparison.pieces import Characters, PieceReader
from apostil.pipelines.formats.docx.comparison.version import Version
from apostil.pipelines.formats.docx.extensions import with_namespaces_of
from apostil.pipelines.formats.docx.marking import Marker
from apostil.pipelines.formats.docx.settling import FORMER
from apostil.pipelines.formats.docx.signature import Signature, Stamps
from apostil.pipelines.formats.docx.text_boxes import mirror_text_boxes
from apostil.pipelines.formats.docx.tree import Tree, parent_of
from apostil.pipelines.formats.elements import detach, local_name
from apostil.pipelines.formats.package import Element, WorkingCopy, parse

# By the properties of a style, mark, table or row: what comes after them in their parent. Others come first.
_BEFORE = {
    ("style", "pPr"): ("rPr", "tblPr", "trPr", "tcPr", "tblStylePr"),
    ("style", "rPr"): ("tblPr", "trPr", "tcPr", "tblStylePr"),
    ("pPr", "rPr"): ("sectPr", "pPrChange"),
    ("tbl", "tblPr"): ("tblGrid", "tr", "sdt", "customXml"),
    ("tbl", "tblGrid"): ("tr", "sdt", "customXml"),
    ("tr", "trPr"): ("tc", "sdt", "customXml", "bookmarkStart", "bookmarkEnd"),
}
_NOT_CARRIED = (
    *("commentRangeStart", "commentRangeEnd", "commentReference", "permStart", "permEnd"),
    *("proofErr", "lastRenderedPageBreak", "printerSettings", "dataBinding"),
)
_DIAGRAM_DRAWING = re.compile(rb'(?<=relId=")[^"]*')
_FIRST_DRAWING = 900_000_000  # Word's own ids are small, or random


@dataclass
class Comparison:
    """What the parts of one redline share."""

    old: Version
    new: Version
    package: WorkingCopy
    signature: Signature
    ids: Iterator[int]  # for revisions and bookmarks
    definitions: Definitions
    characters: Characters = field(default_factory=Characters)
    copies: dict[str, str] = field(default_factory=dict)  # the names in the redline of old parts
    drawing_ids: Iterator[int] = field(default_factory=lambda: count(_FIRST_DRAWING))
    notes: dict[str, "Story"] = field(default_factory=dict)  # by kind: "footnote", "endnote"
    sections: dict[Element, Element] = field(default_factory=dict)  # the old w:sectPr of each new one

    @cached_property
    def inheritance(self) -> Inheritance:
        return Inheritance(self.old, self.definitions.style_ids)


class Story:
    """Writes the revisions of one part. `old_name` is None where the old version has no such part.

    `copied` names the part of the new version that this one is a copy of.
    """

    def __init__(
        self, comparison: Comparison, old_name: str | None, name: str, copied: str | None = None
    ) -> None:
        self.comparison, self.name = comparison, name
        old, new, package = comparison.old, comparison.new, comparison.package
        data = new.data(copied or name) if (copied or name) in new.package else package.read(name)
        old_data = old.data(old_name) if old_name else data
        data = with_namespaces_of(old_data, data)
        self._stamps = Stamps(data, comparison.signature, comparison.ids, track=True)
        self._stamps.used = True
        self.tree = Tree(parse(self._stamps.declared_in(data)))
        self.old_root = comparison.definitions.rename_styles(parse(old_data))
        if not old_name:
            del self.old_root[:]
        self.marker = Marker(self.tree, self._stamps, new.source.styles)
        self._old_objects = Objects(old, old_name or "")
        self.old_pieces = self._reader(self._old_objects, lambda notes: notes.old_notes)
        self.new_pieces = self._reader(Objects(new, copied or name), lambda notes: notes.new_notes)
        self.changed_shapes: dict[Element, None] = {}
        self.old_bookmarks: dict[str, Element] = {}  # by name, the paragraph that stands for each one's
        self.is_changed = False  # in a way that is no revision
        self._bookmarks: dict[Element, None] = {}  # that were carried over
        self._relationships: dict[str, str] = {}

    def mark(self, nodes: Iterable[Element], name: str) -> None:
        """Marks elements as inserted, deleted or moved, and so the notes that they refer to."""
        nodes = list(nodes)
        kinds = self.tree.tags("footnoteReference", "endnoteReference")
        for reference in [one for node in nodes for one in node.iter(kinds)]:
            if notes := self.comparison.notes.get(local_name(reference).removesuffix("Reference")):
                notes.mark_note(reference, is_old=name in {"del", "moveFrom"})
        self.marker.mark(nodes, name)

    def mark_note(self, reference: Element, *, is_old: bool) -> None:
        """Marks all of a note of this part, which only one version has."""
        tree = self.tree
        note = (self.old_notes if is_old else self.new_notes).pop(tree.get(reference, "id"), None)
        if note is not None:
            if is_old:
                tree.root.append(self.carried(note))
                for one in (note, reference):
                    one.set(tree.w + "id", f"old {tree.get(one, 'id')}")  # until the notes are numbered
            self.mark([note], "del" if is_old else "ins")

    def track(self, owner: Element, name: str, old: Element | None, place: Element | None = None) -> bool:
        """Records that properties such as "rPr" were `old`, unless they look the same. Returns whether.

        For those of text, `place` is the old run or paragraph, whose styles may make them needless.
        """
        tree, comparison = self.tree, self.comparison
        own = owner if tree.name(owner) == name else tree.child(owner, name)
        looks = comparison.old.look(old), comparison.new.look(own)
        if looks[0] == looks[1] or (
            place is not None and comparison.inheritance.show_alike(tree, name, place, *looks)
        ):
            return False
        if own is None:
            own = tree.ensured(owner, name, before=_BEFORE.get((tree.name(owner), name)))
        change = self.marker.revision(f"{name}Change")
        if name == "tblGrid":  # it has no author
            for key in [key for key in change.attrib if key != tree.w + "id"]:
                del change.attrib[key]
        others = FORMER[f"{name}Change"][0]
        change.append(former := tree.new(name))
        former.extend([deepcopy(one) for one in (() if old is None else old) if tree.name(one) not in others])
        own.append(change)
        self.carried(former)
        return True

    def carried(self, element: Element) -> Element:
        """Returns an element of the old version, made fit to stand in the redline."""
        tree = self.tree
        for one in tree.all(*_NOT_CARRIED, within=element):
            run = parent_of(one)
            is_all = tree.name(one) == "commentReference" and len(run) == 1 + len(tree.all("rPr", within=run))
            detach(run if is_all else one)
        self.comparison.definitions.adopt(element)
        for one in list(element.iter("*")):
            name = local_name(one)
            if name in {"p", "tr"}:
                one.attrib.clear()  # its ids may be another's here
            elif name in {"bookmarkStart", "bookmarkEnd"}:
                self._bookmarks[one] = None
            elif name == "docPr":
                one.set("id", str(next(self.comparison.drawing_ids)))
            elif name == "id" and tree.name(one.getparent()) == "sdtPr":
                detach(one)
            elif name in {"pict", "object"}:
                _rename_shapes(one, next(self.comparison.drawing_ids))
            for key, value in references(one):
                one.set(key, self._relationship(value))
        return element

    def restore_bookmarks(self, names: set[str]) -> None:
        """Puts these bookmarks of the old version around their paragraphs, unless the redline has them."""
        tree = self.tree
        missing = (names & self.old_bookmarks.keys()) - {
            tree.get(one, "name") for one in tree.all("bookmarkStart")
        }
        for name in sorted(missing):
            paragraph, key = self.old_bookmarks[name], str(next(self.comparison.ids))
            tree.prepend(paragraph, [tree.new("bookmarkStart", id=key, name=name)])
            paragraph.append(tree.new("bookmarkEnd", id=key))

    def finish(self) -> None:
        """Saves the part, if it has changed."""
        if self.marker.count or self.is_changed:
            self._settle_bookmarks()
            mirror_text_boxes(self.tree, list(self.changed_shapes), self._stamps)
            self.comparison.package.put(self.name, self.tree.root)

    @cached_property
    def old_notes(self) -> dict[str, Element]:
        return self._notes(self.old_root)

    @cached_property
    def new_notes(self) -> dict[str, Element]:
        return self._notes(self.tree.root)

    def _notes(self, root: Element) -> dict[str, Element]:
        return {self.tree.get(note, "id"): note for note in root}

    def _reader(self, objects: Objects, side: Callable[["Story"], dict[str, Element]]) -> PieceReader:
        def note(reference: Element) -> Element | None:
            notes = self.comparison.notes.get(local_name(reference).removesuffix("Reference"))
            return side(notes).get(self.tree.get(reference, "id")) if notes else None

        return PieceReader(self.tree, objects, self.comparison.characters, note)

    def _relationship(self, key: str) -> str:
        """Returns the id here of a relationship of the old part, after copying it with what it leads to."""
        link, package = self._old_objects.relationships.get(key), self.comparison.package
        if link is not None and key not in self._relationships:
            attributes = {str(name): value for name, value in link.items() if name != "Id"}
            if part := self._old_objects.parts.get(key):
                copy = opc.copy_part(self.comparison.old.package, part, package, self.comparison.copies)
                attributes["Target"] = opc.target(self.name, copy)
            self._relationships[key] = opc.relate(package, self.name, **attributes)
            if part and link.get("Type", "").endswith("/diagramData"):  # it names a relationship of ours
                data = self.comparison.old.package.read(part)
                package.put(
                    copy, _DIAGRAM_DRAWING.sub(lambda id_: self._relationship(id_[0].decode()).encode(), data)
                )
        return self._relationships.get(key, "")

    def _settle_bookmarks(self) -> None:
        """Keeps the old bookmarks that came over whole, and whose names the new version does not have."""
        tree = self.tree
        if not self._bookmarks:
            return
        taken = {tree.get(one, "name") for one in tree.all("bookmarkStart") if one not in self._bookmarks}
        ends = {tree.get(one, "id"): one for one in self._bookmarks if tree.name(one) == "bookmarkEnd"}
        for start in list(self._bookmarks):
            name = tree.get(start, "name")
            if name and name not in taken and (end := ends.pop(tree.get(start, "id"), None)) is not None:
                key = str(next(self.comparison.ids))
                for edge in (start, end):
                    edge.set(tree.w + "id", key)
                    del self._bookmarks[edge]
        for stray in self._bookmarks:
            detach(stray)


def _rename_shapes(picture: Element, number: int) -> None:
    """Gives the VML shapes of a picture ids that no other has."""
    for shape in picture.iter("{urn:schemas-microsoft-com:vml}*", "{*}OLEObject"):
        key = "ShapeID" if local_name(shape) == "OLEObject" else "id"
        if shape.get(key) and local_name(shape) != "shapetype":
            shape.set(key, f"{shape.get(key)}_{number}")
