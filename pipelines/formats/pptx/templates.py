"""Slide layouts and masters, which give placeholders their position, bullets and fonts."""

from functools import cached_property
from typing import NamedTuple

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.drawingml import Fonts, list_fonts, marking
from apostil.pipelines.formats.elements import (
    child,
    descendant,
)
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.pptx.labels import Bullets, list_style

TITLES = ("title", "ctrTitle")
MARGINALS = ("hdr", "ftr", "dt", "sldNum")


class Inheritance(NamedTuple):
    """What a placeholder gets from its layout and master."""

    shapes: tuple[Element, ...]  # nearest first
    bullets: Bullets
    fonts: Fonts  # only those that mark text


def role(placeholder: Element) -> str:
    return placeholder.get("type", "obj")


def _family(role: str) -> str:
    """Returns the master's placeholder that one of this type follows."""
    return "title" if role in TITLES else role if role in MARGINALS else "body"


class Template:
    """A layout, whose parent is its master, or a master."""

    def __init__(self, part: str, root: Element, parent: "Template | None") -> None:
        self.part, self.root, self.parent = part, root, parent
        self._inherited: dict[tuple[str, str | None], Inheritance] = {}

    def inheritance(self, role: str, index: str | None) -> Inheritance:
        if (role, index) not in self._inherited:
            self._inherited[role, index] = self._resolve(role, index)
        return self._inherited[role, index]

    @cached_property
    def _placeholders(self) -> list[tuple[str, str | None, Element]]:
        return [
            (role(placeholder), placeholder.get("idx"), shape)
            for placeholder in self.root.iter("{*}ph")
            for shape in placeholder.iterancestors("{*}sp")
        ]

    def _resolve(self, role: str, index: str | None) -> Inheritance:
        family = _family(role)
        if self.parent:
            above = self.parent.inheritance(family, None)
        else:
            styles = child(self.root, "txStyles")
            style = None if styles is None else child(styles, f"{family}Style")
            above = Inheritance((), list_style(style), marking(list_fonts(style)))
        kin = [entry for entry in self._placeholders if _family(entry[0]) == family]
        if not kin:
            return above
        *_, shape = min(kin, key=lambda entry: (entry[1] != index, entry[0] != role))
        own = descendant(shape, "lstStyle")
        return Inheritance(
            (shape, *above.shapes), above.bullets | list_style(own), marking(above.fonts | list_fonts(own))
        )


class Templates:
    """A presentation's layouts and masters, each read once."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._layouts: dict[str, Template] = {}
        self._masters: dict[str, Template] = {}

    def layout(self, part: str) -> Template:
        if part not in self._layouts:
            masters = map(self._master, opc.related(self._package, part, "slideMaster"))
            self._layouts[part] = Template(part, self._package.xml(part), next(masters, None))
        return self._layouts[part]

    def _master(self, part: str) -> Template:
        if part not in self._masters:
            self._masters[part] = Template(part, self._package.xml(part), None)
        return self._masters[part]
