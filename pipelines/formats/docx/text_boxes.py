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
                renamed: dict[str, str] = {}
                for revision in (one for one in stale.iter("*") if tree.get(one, "author")):
                    renamed[tree.get(revision, "id")] = key = str(stamps.new_id())
                    revision.set(tree.w + "id", key)
                for end in stale.iter("*"):
                    if tree.name(end).endswith("RangeEnd") and tree.name(end) != "commentRangeEnd":
                        end.set(tree.w + "id", renamed.get(key := tree.get(end, "id"), key))


def _outermost_boxes(branch: Element) -> list[Element]:
    around = next(branch.iterancestors("{*}txbxContent"), None)
    boxes = branch.iter("{*}txbxContent")
    return [box for box in boxes if next(box.iterancestors("{*}txbxContent"), None) is around]
