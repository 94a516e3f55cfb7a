"""What a PDF claims to conform to, PDF/A or PDF/UA, and what that allows its annotations."""

from typing import NamedTuple

from lxml import etree
from pypdf.generic import IndirectObject

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.formats.package import Element, parse
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.writing.update import Update

ARCHIVAL, ACCESSIBLE = "PDF/A", "PDF/UA"
_NAMESPACES = {ARCHIVAL: "http://www.aiim.org/pdfa/ns/id/", ACCESSIBLE: "http://www.aiim.org/pdfua/ns/id/"}
_KNOWN_PARTS = {ARCHIVAL: {"1", "2", "3", "4"}, ACCESSIBLE: {"1", "2"}}
_MAX_STRING = {"1": 65_535, "2": 32_767, "3": 32_767}  # bytes, by the part of PDF/A
_MAX_ARRAY = 8_191  # items, in PDF/A-1
_RGB = 3  # components


class Allowed(NamedTuple):
    """What new annotations may use. A file that claims nothing allows all."""

    device_colour: bool = True  # in an appearance
    colour_entry: bool = True  # /C
    transparency: bool = True
    carets: bool = True
    popups: bool = True


class Claims:
    """The standards that a file's metadata names. `parts` gives the part of each, as "2" for PDF/A-2b."""

    def __init__(self, objects: Objects) -> None:
        self._objects, self._metadata = objects, objects.reference(objects.catalog, "/Metadata")
        self._xmp = _claiming_metadata(objects, self._metadata)
        self.parts = {name: part for name in _NAMESPACES if (part := self._part(name))}
        self.lost = {  # why the copy cannot keep a standard
            name: "this edition of the standard is not one that Apostil knows"
            for name, part in self.parts.items()
            if part not in _KNOWN_PARTS[name]
        }

    def keeps(self, standard: str) -> bool:
        return standard in self.parts and standard not in self.lost

    @property
    def allowed(self) -> Allowed:
        popups = not self.keeps(ACCESSIBLE)  # PDF/UA-1 wants them tagged, and PDF/UA-2 forbids that
        if not self.keeps(ARCHIVAL):
            return Allowed(popups=popups)
        components, is_first = self._output_components(), self.parts[ARCHIVAL] == "1"
        return Allowed(
            device_colour=components == _RGB,
            colour_entry=components == _RGB or not is_first,
            transparency=bool(components) and not is_first,
            carets=not is_first,
            popups=popups,
        )

    def check_limits(self, update: Update) -> None:
        """Gives up a standard if the update holds more than that allows."""
        part = self.parts.get(ARCHIVAL, "")
        if update.longest_string > _MAX_STRING.get(part, update.longest_string):
            self.lost[ARCHIVAL] = "a comment is longer than the standard allows"
        if part == "1" and update.longest_array > _MAX_ARRAY:
            self.lost[ARCHIVAL] = "a page has more comments or marked lines than the standard allows"
        if self.parts.get(ACCESSIBLE) == "2" and update.has_private_characters:
            self.lost[ACCESSIBLE] = "a comment has characters for private use, which the standard forbids"

    def withdraw_lost(self, update: Update) -> list[str]:
        """Takes the claims that no longer hold out of the metadata. Returns a warning for each."""
        if not self.lost or self._xmp is None or self._metadata is None:
            return []
        for name in self.lost:
            etree.strip_elements(self._xmp, f"{{{_NAMESPACES[name]}}}*", with_tail=False)
            etree.strip_attributes(self._xmp, f"{{{_NAMESPACES[name]}}}*")
        update.replace_metadata(self._metadata, etree.tostring(self._xmp.getroottree(), encoding="utf-8"))
        return [
            f"The copy no longer claims to be {name}-{self.parts[name][:9]}, since {why}."
            for name, why in self.lost.items()
        ]

    def _part(self, standard: str) -> str:
        if self._xmp is None:
            return ""
        stated = self._xmp.xpath(
            "string((//id:part | //@id:part)[1])", namespaces={"id": _NAMESPACES[standard]}
        )
        return str(stated).strip()

    def _output_components(self) -> int:
        """Returns the number of colours of the file's output intent, or 0 if it has none."""
        objects = self._objects
        for intent in map(objects.resolve, objects.array(objects.catalog, "/OutputIntents")):
            if objects.get(intent, "/S") == "/GTS_PDFA1":
                return objects.integer(objects.get(intent, "/DestOutputProfile"), "/N") or 0
        return 0


def _claiming_metadata(objects: Objects, reference: IndirectObject | None) -> Element | None:
    """Returns the file's XMP, if it may name a standard. Metadata that cannot be read claims nothing."""
    try:
        xmp = objects.content(reference) if reference else b""
        return parse(xmp.strip(b"\0")) if b"aiim.org/pdf" in xmp.replace(b"\0", b"") else None
    except (Unreadable, etree.XMLSyntaxError):
        return None
