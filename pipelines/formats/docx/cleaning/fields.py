"""Finds the fields of a part, and turns one into the plain text that it shows."""

from dataclasses import dataclass, field

from apostil.pipelines.formats.docx.tree import Tree, unwrap
from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import Element


@dataclass
class Field:
    """A field's code, and the elements that hold it or mark its ends."""

    code: str = ""
    elements: list[Element] = field(default_factory=list)
    has_result: bool = False

    @property
    def name(self) -> str:
        return next(iter(self.code.upper().split()), "")


def fields(tree: Tree) -> list[Field]:
    """Returns the fields that have both of their ends."""
    found = [Field(tree.get(one, "instr"), [one]) for one in tree.all("fldSimple")]
    begun: list[Field] = []
    for element in tree.all("fldChar", "instrText", "delInstrText"):
        kind = tree.get(element, "fldCharType")
        if kind == "begin":
            begun.append(Field(elements=[element]))
        elif begun and kind:
            begun[-1].elements.append(element)
            begun[-1].has_result = True
            found += [begun.pop()] if kind == "end" else []
        elif begun and not begun[-1].has_result:  # past that, it is a result inside another field's code
            begun[-1].elements.append(element)
            begun[-1].code += element.text or ""
    return found


def unlink(tree: Tree, one: Field) -> None:
    """Leaves only the field's result."""
    for element in one.elements:
        if (run := element.getparent()) is None:
            continue
        if tree.name(element) == "fldSimple":
            unwrap(element, [child for child in element if tree.name(child) != "fldData"])
            continue
        detach(element)
        if run.tag == tree.r and all(tree.name(child) == "rPr" for child in run):
            detach(run)
