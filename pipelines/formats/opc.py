"""Relationships and content types, which hold the parts of an Office package together."""

import posixpath
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import quote, unquote

from lxml import etree

from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import Element, Package, WorkingCopy, parse
from apostil.pipelines.formats.protocol import SIGNATURE_VOID

_TYPES = "[Content_Types].xml"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
_TRANSITIONAL = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_STRICT = "http://purl.oclc.org/ooxml/officeDocument/relationships"


class Link(NamedTuple):
    """A relationship to another part of the package."""

    id: str
    type: str
    part: str

    @property
    def kind(self) -> str:
        """The end of the type, which strict and transitional files share: "comments"."""
        return self.type.rpartition("/")[2]


def links(package: Package, source: str) -> list[Link]:
    """Returns the relationships of a part ("" for the package) that lead to parts which exist."""
    return list(package.look_up(_links, source))


def _links(package: Package, source: str) -> list[Link]:
    if (name := _rels_name(source)) not in package:
        return []
    folder = source.rpartition("/")[0]
    found = []
    for link in package.xml(name).iterchildren("{*}Relationship"):
        if link.get("TargetMode") != "External":
            path = _resolved(folder, link.get("Target", ""))
            if path in package or (path := unquote(path)) in package:
                found.append(Link(link.get("Id", ""), link.get("Type", ""), path))
    return found


@lru_cache(maxsize=4096)
def _resolved(folder: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/"))).lstrip("/")


def related(package: Package, source: str, kind: str) -> list[str]:
    return [link.part for link in package.look_up(_links, source) if link.kind == kind]


def addresses(package: Package, source: str) -> dict[str, str]:
    """Returns the targets of a part's hyperlinks that lead out of the file, by relationship id."""
    name = _rels_name(source)
    return {
        link.get("Id", ""): link.get("Target", "")
        for link in (package.xml(name) if name in package else ())
        if link.get("TargetMode") == "External" and link.get("Type", "").endswith("/hyperlink")
    }


def main_part(package: Package) -> str | None:
    return next(iter(related(package, "", "officeDocument")), None)


def content_type(package: Package, part: str) -> str:
    """Returns the type that the package declares for the part, or "" if it declares none."""
    if _TYPES not in package:
        return ""
    root, name = package.xml(_TYPES), f"/{part}".lower()
    wanted = unquote(name)
    overrides = (e for e in root.iter("{*}Override") if unquote(e.get("PartName", "")).lower() == wanted)
    defaults = (e for e in root.iter("{*}Default") if name.endswith(f".{e.get('Extension', '').lower()}"))
    return next((e.get("ContentType", "") for e in chain(overrides, defaults)), "")


def relationship_namespace(package: Package) -> str:
    """Returns the namespace of `r:id`, which also begins the standard relationship types."""
    return (
        _STRICT
        if any(link.type == f"{_STRICT}/officeDocument" for link in links(package, ""))
        else _TRANSITIONAL
    )


def add_part(
    package: WorkingCopy,
    source: str,
    name: str,
    content: bytes | Element,
    content_type: str,
    relationship: str,
) -> str:
    """Adds a part, related to `source` by a full type or by the end of a standard one. Returns the `r:id`."""
    package.put(name, content)
    package.once(_ContentTypes).declare(name, content_type)
    kind = (
        relationship if "/" in relationship else f"{relationship_namespace(package.original)}/{relationship}"
    )
    return relate(package, source, Type=kind, Target=target(source, name))


def relate(package: WorkingCopy, source: str, **attributes: str) -> str:
    """Gives a part a relationship with these attributes. Returns its `r:id`."""
    if _rels_name(source) in package:
        root = package.xml(_rels_name(source))
    else:
        root = parse(f'<Relationships xmlns="{_RELATIONSHIPS}"/>'.encode())
    taken = package.once(_relationship_ids)
    if root not in taken:
        taken[root] = {link.get("Id", "") for link in root}
    number = len(taken[root]) + 1
    while (key := f"rId{number}") in taken[root]:
        number += 1
    taken[root].add(key)
    _append(root, "Relationship", Id=key, **attributes)
    package.put(_rels_name(source), root)
    return key


def _relationship_ids(_: WorkingCopy) -> dict[Element, set[str]]:
    """Returns a store for the ids in each list of relationships, so that adding many stays cheap."""
    return {}


def target(source: str, name: str) -> str:
    """Returns how a relationship of `source` names another part."""
    return quote(posixpath.relpath(f"/{name}", posixpath.dirname(f"/{source}")), safe="/%")


def relationships(package: Package, source: str) -> dict[str, Element]:
    """Returns all of a part's relationships by id, also those that lead out of the file or nowhere."""
    name = _rels_name(source)
    found = package.xml(name).iterchildren("{*}Relationship") if name in package else ()
    return {link.get("Id", ""): link for link in found}


def copy_part(origin: Package, name: str, package: WorkingCopy, copies: dict[str, str]) -> str:
    """Copies a part under a free name, with all that it refers to. Returns that name.

    `copies` has the new names of the parts that are copied already, and gains these.
    """
    if name not in copies:
        stem, extension = posixpath.splitext(name.replace("{", "").replace("}", ""))
        copies[name] = copy = package.unused_name(f"{stem.rstrip('0123456789')}{{}}{extension}")
        package.put(copy, origin.read(name))
        package.once(_ContentTypes).declare(copy, content_type(origin, name) or "application/octet-stream")
        if _rels_name(name) in origin:
            parts = {link.id: link.part for link in links(origin, name)}
            package.put(_rels_name(copy), parse(origin.read(_rels_name(name))))
            for key, link in relationships(package, copy).items():
                if key in parts:
                    link.set("Target", target(copy, copy_part(origin, parts[key], package, copies)))
    return copies[name]


def unrelate(package: WorkingCopy, source: str, kind: str) -> None:
    """Removes the part's relationships of this kind, also those that lead nowhere."""
    if (name := _rels_name(source)) in package:
        for link in package.xml(name).findall("{*}Relationship"):
            if link.get("Type", "").endswith(f"/{kind}"):
                package.edit(name).remove(link)


def remove_part(package: WorkingCopy, source: str, name: str) -> None:
    """Removes a part that only `source` refers to, with that relationship and its own content type."""
    ids = {link.id for link in links(package, source) if link.part == name}
    for link in package.edit(_rels_name(source)).findall("{*}Relationship"):
        if link.get("Id") in ids:
            detach(link)
    package.once(_ContentTypes).forget(name)
    package.remove(name)
    package.remove(_rels_name(name))


def signature_warnings(package: Package) -> list[str]:
    """Returns the warning that a signed package needs once it has been changed."""
    return [SIGNATURE_VOID] if related(package, "", "origin") else []


class _ContentTypes:
    """What a package declares, read once however many parts are added."""

    def __init__(self, package: WorkingCopy) -> None:
        self._root = root = package.edit(_TYPES)
        self._defaults = {
            e.get("Extension", "").lower(): e.get("ContentType") for e in root.iter("{*}Default")
        }
        self._overrides = {e.get("PartName", "").lower(): e for e in root.iter("{*}Override")}

    def declare(self, name: str, content_type: str) -> None:
        extension = name.rpartition(".")[2]
        self._default("rels", "application/vnd.openxmlformats-package.relationships+xml")
        if extension == "vml":  # as Office declares it
            self._default(extension, content_type)
        if (stale := self._overrides.get(f"/{name}".lower())) is not None:
            stale.set("ContentType", content_type)
        elif self._defaults.get(extension) != content_type:
            _append(self._root, "Override", PartName=f"/{name}", ContentType=content_type)

    def forget(self, name: str) -> None:
        for spelling in {name, quote(name)}:
            if (override := self._overrides.pop(f"/{spelling}".lower(), None)) is not None:
                detach(override)

    def _default(self, extension: str, content_type: str) -> None:
        if extension not in self._defaults:
            self._defaults[extension] = content_type
            _append(self._root, "Default", Extension=extension, ContentType=content_type)


def _append(root: Element, name: str, **attributes: str) -> None:
    etree.SubElement(root, etree.QName(etree.QName(root).namespace, name), attributes)


def _rels_name(source: str) -> str:
    folder, slash, name = source.rpartition("/")
    return f"{folder}{slash}_rels/{name}.rels"


relationships_part = _rels_name
