"""The parts of an Office package as a graph, in which a part goes once nothing leads to it."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.cleaning import archive
from apostil.pipelines.formats.cleaning.sweep import WHOLE_FILE
from apostil.pipelines.formats.elements import detach, local_name
from apostil.pipelines.formats.package import Element, WorkingCopy

TYPES = "[Content_Types].xml"
# A part names each relationship of these kinds that it uses.
_EXPLICIT = {
    *("image", "hdphoto", "hyperlink", "oleObject", "package", "chart", "chartEx", "aFChunk", "control"),
    *("audio", "video", "media", "model3d", "header", "footer", "slide", "customXml"),
    *(f"diagram{name}" for name in ("Data", "Layout", "QuickStyle", "Colors", "Drawing")),
}
_QUOTED = re.compile(rb"""=\s*["']([^"'<>\s]{1,64})["']""")
_MAX_SEARCHES = 30  # for ids in one part; for more, it is quicker to index its values
_GO_WHEN_EMPTY = {"ext", "extLst", "custDataLst", "customProperties", "sldLst"}
Locator = Callable[[str, Element | None], str]  # of an element of a part; nothing if it cannot tell


class Reached(NamedTuple):
    """How a part is first come to."""

    source: str
    link: opc.Link


class Parts:
    """A package that is being cleaned. `locator` knows the format's own places."""

    def __init__(self, package: WorkingCopy, locator: Locator = lambda part, element: "") -> None:
        self.package, self.main, self._locator = package, opc.main_part(package) or "", locator
        self._reached: dict[str, Reached] | None = None
        self._referrers: dict[str, dict[str, list[Element]]] = {}

    @property
    def reached(self) -> dict[str, Reached]:
        """The parts that relationships lead to, by their name in lower case, the nearest first."""
        if self._reached is None:
            self._reached, pending = {}, [""]
            for source in pending:
                for link in opc.links(self.package, source):
                    if link.part.lower() not in self._reached:
                        self._reached[link.part.lower()] = Reached(source, link)
                        pending.append(link.part)
        return self._reached

    def named(self, *kinds: str) -> list[str]:
        """Returns the parts that are reached by these kinds of relationship; with none given, all parts."""
        return [link.part for _, link in self.reached.values() if not kinds or link.kind in kinds]

    def xml_parts(self) -> list[str]:
        return [name for name in self.named() if archive.is_xml(name)]

    def relationships(self, source: str) -> list[Element]:
        """Returns all of a part's relationships, also those that lead out of the package or nowhere."""
        name = opc.relationships_part(source)
        return self.package.xml(name).findall("{*}Relationship") if name in self.package else []

    def drop(self, *kinds: str) -> int:
        """Removes all relationships of these kinds, and returns how many there were."""
        return sum(
            self.unlink(source, [one for one in self.relationships(source) if kind_of(one) in kinds])
            for source in ("", *self.named())
        )

    def unlink(self, source: str, relationships: Collection[Element]) -> int:
        """Removes relationships of a part, and the elements that name them. Returns how many."""
        for relationship in relationships:
            self.package.edit(opc.relationships_part(source)).remove(relationship)
            self._reached = None
            for element in self.referrers(source, relationship.get("Id", "")):
                self.package.edit(source)
                if (
                    local_name(element) == "pageSetup"
                ):  # which says more than where the printer's settings are
                    del element.attrib[next(name for name in element.attrib if str(name).endswith("}id"))]
                else:
                    remove_with_wrappers(element)
        return len(relationships)

    def referrers(self, source: str, key: str) -> list[Element]:
        """Returns the elements of a part that name a relationship."""
        if source not in self._referrers:
            self._referrers[source] = found = dict[str, list[Element]]()
            is_named = archive.is_xml(source) and b"/relationships" in self.package.read(source)
            for value in self.package.xml(source).xpath(_NAMING) if is_named else ():
                found.setdefault(str(value), []).append(value.getparent())
        return self._referrers[source].get(key, [])

    def drop_unused_links(self) -> int:
        """Removes the relationships that their part no longer names, such as that to a deleted picture."""
        count = 0
        for source in self.named():
            explicit = [one for one in self.relationships(source) if self._is_explicit(source, one)]
            if explicit and source.lower().endswith((".xml", ".vml")):
                naming = [source, *opc.related(self.package, source, "diagramData")]
                text = b"".join(map(self.package.read, naming)).replace(b"\0", b"")
                used = set(_QUOTED.findall(text)) if len(explicit) > _MAX_SEARCHES else set()
                for relationship in explicit:
                    if (key := relationship.get("Id", "").encode()) not in used and key not in text:
                        self.package.edit(opc.relationships_part(source)).remove(relationship)
                        self._reached, count = None, count + 1
        return count

    def _is_explicit(self, source: str, relationship: Element) -> bool:
        kind = kind_of(relationship)
        if kind == "slide":  # a notes page does not name its slide
            return self.reached[source.lower()].link.kind == "slide" or source == self.main
        return kind in _EXPLICIT and not (kind == "customXml" and source == self.main)

    def unused(self) -> list[str]:
        """Returns the entries of the archive that are no part of the document."""
        kept = {name.lower() for name in self._kept()}
        return [name for name in self.package.names if _key(name) not in kept and not name.endswith("/")]

    def locate(self, part: str, element: Element | None = None) -> str:
        """Returns where a person would look for an element of a part, or for the part."""
        while not (location := self._locator(part, element)):
            if (reached := self.reached.get(part.lower())) is None or not reached.source:
                return WHOLE_FILE
            part, element = reached.source, next(iter(self.referrers(reached.source, reached.link.id)), None)
        return location

    def saved(self) -> bytes:
        """Returns the package with only the parts that are reached."""
        kept = {name.lower() for name in self._kept()}
        names = {_key(name): name for name in self.package.names if _key(name) in kept}
        for override in self.package.xml(TYPES).findall("{*}Override") if TYPES in self.package else ():
            if not kept.intersection({(name := _key(override.get("PartName", ""))), unquote(name)}):
                self.package.edit(TYPES).remove(override)
        return archive.repacked(self.package, names.values())

    def _kept(self) -> Iterator[str]:
        yield TYPES
        for name in ("", *self.named()):
            yield from (name, opc.relationships_part(name))


_NAMING = "//@*[contains(namespace-uri(), '/relationships')]"


def kind_of(relationship: Element) -> str:
    return relationship.get("Type", "").rpartition("/")[2]


def remove_with_wrappers(element: Element) -> None:
    """Removes an element, and those around it that may not be empty."""
    while (
        (parent := element.getparent()) is not None
        and len(parent) == 1
        and local_name(parent) in _GO_WHEN_EMPTY
    ):
        element = parent
    detach(element)


def _key(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()
