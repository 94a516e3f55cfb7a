"""Gives the redline the styles and lists that content of the old version needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property

from docx.opc.constants import CONTENT_TYPE
from lxml import etree

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.comparison.version import STYLE_REFERENCES, Version
from apostil.pipelines.formats.docx.extensions import with_namespaces_of
from apostil.pipelines.formats.docx.signature import unused_ids
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.package import Element, WorkingCopy, parse, serialize

_LEVELS = "012345678"
_NOT_COPIED = (
    "nsid",
    "styleLink",
    "pStyle",
    "lvlPicBulletId",
)  # what would tie a list to one of the new version's
_CONTENT_TYPES = {
    "styles": CONTENT_TYPE.WML_STYLES,
    "numbering": CONTENT_TYPE.WML_NUMBERING,
    "footnotes": CONTENT_TYPE.WML_FOOTNOTES,
    "endnotes": CONTENT_TYPE.WML_ENDNOTES,
    "header": CONTENT_TYPE.WML_HEADER,
    "footer": CONTENT_TYPE.WML_FOOTER,
}


def add_empty_part(package: WorkingCopy, main: str, kind: str, model: bytes) -> tuple[str, str]:
    """Adds a part with the root of another and no content. Returns its name and its `r:id`."""
    root = parse(model)
    del root[:]
    stem = f"{main[: main.rfind('/') + 1]}{kind}"
    is_free = kind not in {"header", "footer"} and f"{stem}.xml" not in package
    name = f"{stem}.xml" if is_free else package.unused_name(stem + "{}.xml")
    return name, opc.add_part(package, main, name, serialize(root), _CONTENT_TYPES[kind], kind)


class Definitions:
    """The styles and lists of both versions."""

    def __init__(self, old: Version, new: Version, package: WorkingCopy) -> None:
        self._old, self._new, self._package = old, new, package
        self._trees: dict[str, tuple[str, Tree]] = {}  # by kind of part, each with its name
        self._list_references: dict[
            Element, None
        ] = {}  # the w:numId elements that have ids of the old version
        self._counterparts: dict[str, Counter[str]] = defaultdict(
            Counter
        )  # by old list: the new ones of its items
        self._lists: dict[str, str] = {"0": "0"}
        self._abstract_lists: dict[Element, str] = {}

    @cached_property
    def styles_differ(self) -> bool:
        old, new = (
            one.package.read(name) if (name := one.part("styles")) else b"" for one in (self._old, self._new)
        )
        return old != new

    @cached_property
    def style_ids(self) -> dict[str, str]:
        """The id in the redline of each old style. Ids differ with Word's language, and names do not."""
        by_name = {_name(style): key for key, style in self._new.styles.items()}
        return {
            key: by_name.get(_name(style), f"{key}Old" if key in self._new.styles else key)
            for key, style in self._old.styles.items()
        }

    def rename_styles(self, element: Element) -> Element:
        """Returns an element of the old version, after giving its references to styles the redline's ids."""
        if self.styles_differ and self._renamed:
            tree = Tree(element)
            for reference in tree.all(*STYLE_REFERENCES):
                if key := self._renamed.get(tree.get(reference, "val")):
                    reference.set(tree.w + "val", key)
        return element

    def pair_lists(self, old: Element | None, new: Element | None) -> None:
        """Notes that paragraphs with these properties are one item, in lists that look alike."""
        if old is not None and new is not None:
            ours, theirs = (next(one.iterfind("{*}numPr/{*}numId"), None) for one in (old, new))
            if ours is not None and theirs is not None:
                tree = Tree(ours)
                self._counterparts[tree.get(ours, "val")][tree.get(theirs, "val")] += 1

    def adopt(self, element: Element) -> None:
        """Provides the styles and lists that an element of the old version refers to."""
        tree = Tree(element)
        for reference in tree.all("numId", *STYLE_REFERENCES):
            if tree.name(reference) == "numId":
                self._list_references[reference] = None
            elif self.styles_differ:
                self._copy_style(tree.get(reference, "val"))

    def finish(self) -> None:
        """Gives what was adopted the ids of the redline's lists, now that it is known which go on."""
        while self._list_references:
            references, self._list_references = self._list_references, {}
            for reference in references:
                tree = Tree(reference)
                if (key := tree.get(reference, "val")) not in self._lists:
                    self._lists[key] = self._same_list(key) or self._copy_list(key)
                reference.set(tree.w + "val", self._lists[key])

    def keep_styles_in(self, name: str, tree: Tree) -> None:
        """Has styles added to a tree of the new version's part, which others change too."""
        self._trees["styles"] = name, tree

    def _edited(self, kind: str) -> Tree:
        """Returns the redline's styles or numbering, to be changed. The old version must have that part."""
        if kind not in self._trees:
            model = self._old.data(self._old.part(kind) or "")
            if name := self._new.part(kind):
                data = with_namespaces_of(model, self._new.data(name))
            else:
                name, _ = add_empty_part(self._package, self._new.source.main.name, kind, model)
                data = self._package.read(name)
            self._trees[kind] = name, Tree(parse(data))
        name, tree = self._trees[kind]
        self._package.put(name, tree.root)
        return tree

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {old: new for old, new in self.style_ids.items() if old != new}

    @cached_property
    def _missing_styles(self) -> dict[str, Element]:
        return {
            key: self._old.styles[old] for old, key in self.style_ids.items() if key not in self._new.styles
        }

    def _copy_style(self, key: str) -> None:
        if (style := self._missing_styles.pop(key, None)) is not None:
            tree = self._edited("styles")
            tree.root.append(copy := self.rename_styles(deepcopy(style)))
            copy.set(tree.w + "styleId", key)
            copy.attrib.pop(tree.w + "default", "")
            self.adopt(copy)

    def _same_list(self, key: str) -> str:
        """Returns the new list that an old one has become, or nothing."""
        if self._counterparts[key]:
            return self._counterparts[key].most_common(1)[0][0]
        same = all(self._old.number(key, level) == self._new.number(key, level) for level in _LEVELS)
        return key if same else ""

    def _copy_list(self, key: str) -> str:
        instance, abstract = self._old.list_definition(key)
        if instance is None or abstract is None:
            return "0"
        tree = self._edited("numbering")
        if abstract not in self._abstract_lists:
            self._abstract_lists[abstract] = self._add_definition(
                abstract, before=("num", "numIdMacAtCleanup")
            )
        copy = deepcopy(instance)
        tree.ensured(copy, "abstractNumId").set(tree.w + "val", self._abstract_lists[abstract])
        return self._add_definition(copy, before=("numIdMacAtCleanup",))

    def _add_definition(self, definition: Element, *, before: tuple[str, ...]) -> str:
        """Adds a copy of a w:num or w:abstractNum. Returns its id."""
        tree, copy = self._edited("numbering"), self.rename_styles(deepcopy(definition))
        etree.strip_elements(copy, *tree.tags(*_NOT_COPIED))
        copy.attrib.clear()
        copy.set(f"{tree.w}{local_name(copy)}Id", key := str(next(self._free_ids)))
        tree.add(tree.root, copy, before=before)
        self.adopt(copy)
        return key

    @cached_property
    def _free_ids(self) -> Iterator[int]:
        tree = self._edited("numbering")
        taken = {tree.get(one, f"{local_name(one)}Id") for one in tree.all("num", "abstractNum")}
        return unused_ids(taken, len(taken) + 1)


def _name(style: Element) -> tuple[str, str]:
    tree = Tree(style)
    return tree.get(style, "type"), (
        tree.get(tree.child(style, "name"), "val") or tree.get(style, "styleId")
    ).lower()
