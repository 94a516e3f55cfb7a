"""Marks the differences in sections, and in their headers and footers."""

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.comparison.blocks import compare_blocks
from apostil.pipelines.formats.docx.comparison.definitions import add_empty_part
from apostil.pipelines.formats.docx.comparison.story import Story
from apostil.pipelines.formats.docx.comparison.version import Version
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.elements import detach, relationship_id
from apostil.pipelines.formats.package import Element

Slot = tuple[str, str]  # "header" or "footer", and the pages that it is for
_REFERENCES = ("headerReference", "footerReference")
_SIGNS_OF_CONTENT = (b"<w:r>", b"<w:r ", b"<w:tbl", b"<m:")


class Sections:
    """The sections of both versions. It is made before the bodies are compared, and used after."""

    def __init__(self, body: Story) -> None:
        self._body, self._comparison, self._tree = body, body.comparison, body.tree
        self._old = _margins(self._comparison.old, Tree(body.old_root))
        self._new = _margins(self._comparison.new, body.tree)
        for reference in self._tree.all(*_REFERENCES, within=body.old_root):
            detach(reference)
        self._stories: dict[tuple[str | None, str | None], tuple[Story, str]] = {}  # each with its r:id
        self._unused = {link.part: link.id for link in self._comparison.new.source.links}

    def compare(self) -> list[Story]:
        """Marks the sections. Returns their headers and footers, which are marked too."""
        tree, paired = self._tree, self._comparison.sections
        sections = [one for one in tree.all("sectPr") if one in self._old or one in self._new]
        # A section that one version lacks is there part of the next, and has its headers.
        wanted, old, new = [], dict[Slot, str](), dict[Slot, str]()
        for section in reversed(sections):
            old, new = self._old.get(paired.get(section, section), old), self._new.get(section, new)
            wanted.append({slot: (old.get(slot), new.get(slot)) for slot in (*new, *old)})
        inherits = all(section in paired for section in sections)
        shown: dict[Slot, str] = {}
        for section, margins in zip(sections, reversed(wanted), strict=True):
            own = _references(tree, section)
            for slot, parts in margins.items():
                key = self._compared(slot[0], *parts)
                if key and (slot in own or not inherits or shown.get(slot) != key):
                    self._refer(section, own.get(slot), slot, key)
                shown[slot] = key
            if section in paired:
                self._body.track(section, "sectPr", paired[section])
        return [story for story, _ in self._stories.values()]

    def _compared(self, kind: str, old: str | None, new: str | None) -> str:
        """Returns the `r:id` of the redline of two headers or footers; nothing where none is needed."""
        comparison, main = self._comparison, self._body.name
        if (old, new) not in self._stories:
            if new is None:
                model = comparison.old.data(old or "")
                if not any(sign in model for sign in _SIGNS_OF_CONTENT):
                    return ""
                name, key = add_empty_part(comparison.package, main, kind, model)
            elif key := self._unused.pop(new, ""):
                name = new
            else:  # sections that differed now share it
                name = opc.copy_part(comparison.new.package, new, comparison.package, {})
                relationship = f"{opc.relationship_namespace(comparison.new.package)}/{kind}"
                key = opc.relate(comparison.package, main, Type=relationship, Target=opc.target(main, name))
            story = Story(comparison, old, name, new)
            story.is_changed = name != new
            compare_blocks(story, story.old_root, story.tree.root)
            self._stories[old, new] = story, key
        return self._stories[old, new][1]

    def _refer(self, section: Element, reference: Element | None, slot: Slot, key: str) -> None:
        if reference is None:
            section.insert(0, reference := self._tree.new(f"{slot[0]}Reference", type=slot[1]))
        if relationship_id(reference) != key:
            reference.set(f"{{{opc.relationship_namespace(self._comparison.new.package)}}}id", key)
            self._body.is_changed = True


def _references(tree: Tree, section: Element) -> dict[Slot, Element]:
    found = section.iterchildren(tree.tags(*_REFERENCES))
    return {
        (tree.name(one).removesuffix("Reference"), tree.get(one, "type") or "default"): one for one in found
    }


def _margins(version: Version, tree: Tree) -> dict[Element, dict[Slot, str]]:
    """Returns the header and footer parts of each section, with those that it inherits."""
    parts = {link.id: link.part for link in version.source.links if link.kind in {"header", "footer"}}
    found, margins = {}, dict[Slot, str]()
    for section in tree.all("sectPr"):
        keys = {slot: relationship_id(reference) for slot, reference in _references(tree, section).items()}
        found[section] = margins = margins | {slot: parts[key] for slot, key in keys.items() if key in parts}
    return found
