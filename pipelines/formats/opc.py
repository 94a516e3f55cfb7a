"""Relationships and content types, which hold the parts of an Office package together."""

import posixpath
from typing import NamedTuple
from urllib.parse import quote, unquote

from lxml import etree

from apostil.pipelines.formats.package import Element, Package, parse

_TYPES = "[Content_Types].xml"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
_TRANSITIONAL = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_STRICT = "http://purl.oclc.org/ooxml/officeDocument/relationships"


class Link(NamedTuple):
    id: str
    type: str
    part: str

    @property
    def kind(self) -> str:
        """The end of the type, which strict and transitional files share: "comments"."""
        return self.type.rpartition("/")[2]


def links(package: Package, source: str) -> list[Link]:
    """The relationships of a part ("" for the package) that lead to parts which exist."""
    if _rels_name(source) not in package:
        return []
    folder = source.rpartition("/")[0]
    found = []
    for link in package.xml(_rels_name(source)).iterchildren("{*}Relationship"):
        if link.get("TargetMode") == "External":
            continue
        path = posixpath.normpath(
            posixpath.join("/", folder, link.get("Target", "").replace("\\", "/"))
        ).lstrip("/")
        if (part := path if path in package else unquote(path)) in package:
            found.append(Link(link.get("Id", ""), link.get("Type", ""), part))
    return found


def related(package: Package, source: str, kind: str) -> list[str]:
    return [link.part for link in links(package, source) if link.kind == kind]


def main_part(package: Package) -> str | None:
    return next(iter(related(package, "", "officeDocument")), None)


def relationship_namespace(package: Package) -> str:
    """The namespace of `r:id`, which also begins the standard relationship types."""
    return (
        _STRICT
        if any(link.type == f"{_STRICT}/officeDocument" for link in links(package, ""))
        else _TRANSITIONAL
    )


def add_part(
    package: Package, source: str, name: str, content: bytes | Element, content_type: str, relationship: str
) -> str:
    """Adds a part, related to `source` by a full type or by the end of a standard one. Returns the `r:id`."""
    package.put(name, content)
    _declare(package, name, content_type)
    if _rels_name(source) in package:
        root = package.xml(_rels_name(source))
    else:
        root = parse(f'<Relationships xmlns="{_RELATIONSHIPS}"/>'.encode())
    taken = {link.get("Id") for link in root}
    number = len(taken) + 1
    while f"rId{number}" in taken:
        number += 1
    kind = relationship if "/" in relationship else f"{relationship_namespace(package)}/{relationship}"
    target = quote(posixpath.relpath(f"/{name}", posixpath.dirname(f"/{source}")), safe="/%")
    _append(root, "Relationship", Id=f"rId{number}", Type=kind, Target=target)
    package.put(_rels_name(source), root)
    return f"rId{number}"


def signature_warnings(package: Package) -> list[str]:
    """For a writer that has changed the package."""
    if not related(package, "", "origin"):
        return []
    return ["The original is digitally signed. The signature no longer holds for the annotated copy."]


def _declare(package: Package, name: str, content_type: str) -> None:
    types = package.xml(_TYPES)
    extension = name.rpartition(".")[2]
    defaults = {
        e.get("Extension", "").lower(): e.get("ContentType") for e in types.iterchildren("{*}Default")
    }
    if "rels" not in defaults:
        _append(
            types,
            "Default",
            Extension="rels",
            ContentType="application/vnd.openxmlformats-package.relationships+xml",
        )
    if extension == "vml" and extension not in defaults:  # as Office declares it
        _append(types, "Default", Extension=extension, ContentType=content_type)
    elif defaults.get(extension) != content_type and not types.xpath("*[@PartName=$name]", name=f"/{name}"):
        _append(types, "Override", PartName=f"/{name}", ContentType=content_type)
    package.put(_TYPES, types)


def _append(root: Element, name: str, **attributes: str) -> None:
    etree.SubElement(root, etree.QName(etree.QName(root).namespace, name), attributes)


def _rels_name(source: str) -> str:
    folder, name = posixpath.split(source)
    return posixpath.join(folder, "_rels", f"{name}.rels")
