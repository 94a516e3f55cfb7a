"""What embedded objects and form controls show."""

from functools import cached_property
from urllib.parse import unquote

from lxml import etree

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats import drawingml
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.odf import mathml
from apostil.pipelines.formats.odf.names import CHART, DRAW, FIELD, FORM, HREF, LOEXT, OFFICE, SVG, TEXT, XML
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element, Package

OBJECT, CONTROL, FRAME = DRAW + "object", DRAW + "control", DRAW + "frame"
DESCRIPTIONS = SVG + "desc", SVG + "title"
AS_CHARACTER = "as-char"
_BOXES = "☐☒"
_CHOICES = {FORM + "checkbox": ("state", "checked"), FORM + "radio": ("selected", "true")}
_UNSHOWN = {FORM + name for name in ("password", "hidden", "image", "image-frame", "grid", "generic-control")}


class Objects:
    """Looks into the objects of one package, each only when asked."""

    def __init__(self, package: Package, body: Element) -> None:
        self._package, self._body = package, body
        self._equations: dict[Element, str] = {}

    def text(self, shape: Element) -> str | None:
        """Returns what the frame of an equation, or a form control, shows. Other shapes give none."""
        if shape.tag == CONTROL:
            control = self._controls.get(shape.get(DRAW + "control", ""))
            return None if control is None or control.tag in _UNSHOWN else _control_text(control)
        held = next(shape.iterchildren(OBJECT), None) if shape.tag == FRAME else None
        if held is None or (math := self._content(held)) is None or local_name(math) != "math":
            return None
        if math not in self._equations:
            self._equations[math] = mathml.linear(math)
        return self._equations[math]

    def chart(self, held: Element) -> Element | None:
        """Returns the `chart:chart` of a `draw:object`, if it is a chart."""
        root = self._content(held)
        return None if root is None else root.find(f"{OFFICE}body/{OFFICE}chart/{CHART}chart")

    def _content(self, held: Element) -> Element | None:
        if (inline := next(held.iterchildren("{*}math", OFFICE + "document"), None)) is not None:
            return inline
        try:
            return self._package.xml(f"{part_name(held)}/content.xml")
        except Unreadable:  # it is linked, or broken, and is then reported as not read
            return None

    @cached_property
    def _controls(self) -> dict[str | None, Element]:
        controls = (one for form in self._body.iter(FORM + "form") for one in form.iterchildren(FORM + "*"))
        return {one.get(XML + "id") or one.get(FORM + "id"): one for one in controls}


def part_name(element: Element) -> str:
    """Returns the name of the part, or of the folder of parts, that a picture or object refers to."""
    return unquote(element.get(HREF, "")).removeprefix("#").removeprefix("./").removesuffix("/")


def anchor_of(node: Element) -> str:
    """Returns what a shape in a paragraph is anchored to. Anything else stands there as a character does."""
    if not str(node.tag).startswith(DRAW):
        return AS_CHARACTER
    return next(filter(None, (one.get(TEXT + "anchor-type") for one in node.iter(DRAW + "*"))), "paragraph")


def has_shape_anchored(paragraph: Element) -> bool:
    """Returns whether a shape is anchored to the paragraph as a whole."""
    return any(anchor_of(one) == "paragraph" for one in paragraph.iterchildren(DRAW + "*"))


def alt_text(shape: Element) -> tuple[str, Element]:
    """Returns a shape's description or else its title, and the element that has it."""
    found = list(shape.iterchildren(*DESCRIPTIONS))
    for element in found and [one for tag in DESCRIPTIONS for one in found if one.tag == tag]:
        text = drawingml.alt_text(etree.Element("picture", descr=element.text or "")).strip()
        if text and shape.get(LOEXT + "decorative") != "true":
            return text, element
    return "", shape


def field_text(mark: Element) -> str:
    """Returns what a check box or drop-down list shows that came from Word, as a `field:fieldmark`."""
    settings: dict[str | None, list[str]] = {}
    for one in mark.iterchildren(FIELD + "param"):
        settings.setdefault(one.get(FIELD + "name"), []).append(one.get(FIELD + "value", ""))
    if mark.get(FIELD + "type", "").endswith("FORMCHECKBOX"):
        return _BOXES[settings.get("Checkbox_Checked") == ["true"]]
    chosen = number(settings.get("Dropdown_Selected", [None])[0], 0)
    return "".join(settings.get("Dropdown_ListEntry", [])[chosen : chosen + 1])


def _control_text(control: Element) -> str:
    def current(element: Element, name: str) -> str:
        return element.get(f"{FORM}current-{name}", element.get(FORM + name, ""))

    label = control.get(FORM + "label", "")
    if control.tag in _CHOICES:
        name, chosen = _CHOICES[str(control.tag)]
        return f"{_BOXES[current(control, name) == chosen]} {label}".rstrip()
    if control.tag == FORM + "listbox":
        options = (one for one in control.iterchildren(FORM + "option") if current(one, "selected") == "true")
        return ", ".join(one.get(FORM + "label", "") for one in options)
    return label or current(control, "value")
