"""Enters new annotations in a tagged PDF's structure tree, as PDF/UA asks."""

from collections import defaultdict
from typing import Any

from pypdf.generic import DictionaryObject, IndirectObject, NameObject

from apostil.pipelines.errors import damaged
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.writing.update import Update, pointer

# These may hold only their own kinds of children.
_CLOSED = {"/Form", "/L", "/LI", "/Ruby", "/Warichu", "/TOC", "/Table", "/THead", "/TBody", "/TFoot", "/TR"}
_MAX_DEPTH = 32
_MAX_KEY = 2**30


class Tags:
    """The new entries of a structure tree. Raises `Unreadable` if the file has none that can be added to."""

    def __init__(self, objects: Objects, update: Update) -> None:
        self._objects, self._update = objects, update
        reference = objects.reference(objects.catalog, "/StructTreeRoot")
        self._root = objects.resolve(reference)
        self._tree = objects.get(self._root, "/ParentTree")
        if reference is None or not isinstance(self._tree, DictionaryObject):
            raise damaged("it has no structure tree")
        self._reference = reference
        stated = objects.integer(self._root, "/ParentTreeNextKey") or 0
        self._first_key = max(stated, self._highest_key() + 1)
        if self._first_key > _MAX_KEY:
            raise damaged("its structure tree has no key left")
        self._elements: list[int] = []
        self._children: dict[IndirectObject, list[int]] = defaultdict(list)
        self._owners: dict[IndirectObject, list[Any]] = {}
        self._outermost = self._outermost_element()
        # The language of a comment is not known, but one must be stated for it.
        self._needs_language = objects.get(objects.catalog, "/Lang") is None

    def add(self, annotation: int, page: IndirectObject, content_id: int | None) -> bytes:
        """Tags an annotation, inside the element that has this marked content. Returns its new entry."""
        parent, number = self._owner(page, content_id) or self._outermost, self._update.reserve()
        language = b"/Lang%b" % self._update.string("und", number) if self._needs_language else b""
        self._update.put(
            number,
            b"<</Type/StructElem/S/Annot/P %b/Pg %b%b/K<</Type/OBJR/Obj %d 0 R>>>>"
            % (pointer(parent), pointer(page), language, annotation),
        )
        self._children[parent].append(number)
        self._elements.append(number)
        return b"/StructParent %d" % (self._first_key + len(self._elements) - 1)

    def remove(self, annotation: Any) -> None:
        """Takes a removed annotation out of the element that has nothing else."""
        objects, key = self._objects, self._objects.integer(annotation, "/StructParent")
        if isinstance(element := None if key is None else self._look_up(key), IndirectObject):
            kids = objects.array(objects.resolve(element), "/K") or [
                objects.get(objects.resolve(element), "/K")
            ]
            if len(kids) == 1 and objects.get(objects.resolve(kids[0]), "/Obj") is not None:
                self._update.amend(element, {"/K": b"[]"})

    def finish(self) -> None:
        if not self._elements:
            return
        update, first, end = self._update, self._first_key, self._first_key + len(self._elements)
        pairs = b" ".join(b"%d %d 0 R" % pair for pair in enumerate(self._elements, first))
        key, new = "/Nums", pairs
        if self._objects.array(self._tree, "/Kids"):
            update.put(leaf := update.reserve(), b"<</Limits[%d %d]/Nums[%b]>>" % (first, end - 1, pairs))
            key, new = "/Kids", b"%d 0 R" % leaf
        entries = self._objects.entries_of(self._reference)
        earlier = self._objects.entries(self._objects.followed(entries["/ParentTree"][1])).get(key)
        items = self._objects.items(earlier[1]) if earlier else b""
        update.put(tree := update.reserve(), b"<<%b[%b\n%b]>>" % (key.encode(), items, new))
        changes = {self._reference: {"/ParentTree": b"%d 0 R" % tree, "/ParentTreeNextKey": b"%d" % end}}
        for parent, numbers in self._children.items():
            earlier = self._objects.entries_of(parent).get("/K")
            items = self._objects.items(earlier[1]) if earlier else b""
            added = b" ".join(b"%d 0 R" % number for number in numbers)
            changes.setdefault(parent, {})["/K"] = b"[%b\n%b]" % (items, added)
        for reference, values in changes.items():
            update.amend(reference, values)

    def _outermost_element(self) -> IndirectObject:
        """Returns the element that holds the whole document, or the tree's root where there is none."""
        objects = self._objects
        kids = objects.array(self._root, "/K") or [objects.reference(self._root, "/K")]
        return kids[0] if len(kids) == 1 and self._takes_annotations(kids[0]) else self._reference

    def _owner(self, page: IndirectObject, content_id: int | None) -> IndirectObject | None:
        if content_id is None:
            return None
        if page not in self._owners:
            key = self._objects.integer(self._objects.resolve(page), "/StructParents")
            owners = None if key is None else self._objects.resolve(self._look_up(key))
            self._owners[page] = owners if isinstance(owners, list) else []
        owner = next(iter(self._owners[page][content_id : content_id + 1]), None)
        return owner if self._takes_annotations(owner) else None

    def _takes_annotations(self, reference: Any) -> bool:
        objects = self._objects
        if not isinstance(reference, IndirectObject):
            return False
        if reference in self._children:
            return True
        kind = objects.get(objects.resolve(reference), "/S")
        if not isinstance(kind, NameObject):
            return False
        return (
            kind not in _CLOSED and str(objects.get(objects.get(self._root, "/RoleMap"), kind)) not in _CLOSED
        )

    def _look_up(self, key: int) -> Any:
        objects, node = self._objects, self._tree
        for _ in range(_MAX_DEPTH):
            if not (kids := objects.array(node, "/Kids")):
                break
            node = next((kid for kid in map(objects.resolve, kids) if self._last_key(kid) >= key), None)
        items = objects.array(node, "/Nums")
        return next((value for own, value in zip(items[::2], items[1::2], strict=False) if own == key), None)

    def _highest_key(self) -> int:
        kids = map(self._objects.resolve, self._objects.array(self._tree, "/Kids"))
        keys = [key for key in self._objects.array(self._tree, "/Nums")[::2] if isinstance(key, int)]
        return max([-1, *keys, *map(self._last_key, kids)])

    def _last_key(self, node: Any) -> int:
        limits = self._objects.array(node, "/Limits")
        return limits[-1] if limits and isinstance(limits[-1], int) else -1
