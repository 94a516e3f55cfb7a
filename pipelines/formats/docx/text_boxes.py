"""Keeps the two copies of a text box alike. Word stores one for itself, and one for older programs."""

from copy import deepcopy

from apostil.pipelines.formats.docx.signature import Stamps
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.package import Element


def mirror_text_boxes(tree: Tree, shapes: list[Element], stamps: Stamps) -> None:
    """Copies the text boxes in each mc:AlternateContent from its first choice to the others."""
    for shape in sorted(shapes, key=lambda one: -sum(1 for _ in one.iterancestors())):
        first, *others = (_outermost_boxes(branch) for branch in shape.iterchildren("*"))
        for boxes in (boxes for boxes in others if len(boxes) == len(first)):
            for original, stale in zip(first, boxes, strict=True):
                stale[:] = list(deepcopy(original))
                _renumber(tree, stale, stamps)


def _renumber(tree: Tree, copy: Element, stamps: Stamps) -> None:
    """Gives the revisions and bookmarks in a copy ids of their own. Those of comments stay, as in Word."""
    renamed: dict[tuple[str, str], str] = {}
    for element in copy.iter("*"):
        name, key = tree.name(element), tree.get(element, "id")
        if tree.get(element, "author") or name == "bookmarkStart":
            element.set(tree.w + "id", str(stamps.new_id()))
            renamed[name.removesuffix("Start"), key] = tree.get(element, "id")
        elif name.endswith("End") and (name.removesuffix("End"), key) in renamed:
            element.set(tree.w + "id", renamed[name.removesuffix("End"), key])


def _outermost_boxes(branch: Element) -> list[Element]:
    around = next(branch.iterancestors("{*}txbxContent"), None)
    boxes = branch.iter("{*}txbxContent")
    return [box for box in boxes if next(box.iterancestors("{*}txbxContent"), None) is around]
