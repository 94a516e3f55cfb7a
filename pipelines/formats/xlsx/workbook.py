"""What the reader keeps of a workbook, for the writer."""

from dataclasses import dataclass, field
from functools import cached_property

from apostil.pipelines.document.a1 import Address
from apostil.pipelines.formats.elements import integer
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.xlsx.cells import Values
from apostil.pipelines.formats.xlsx.sheet import Sheet


@dataclass
class Workbook:
    """A workbook's sheets, and the way back from blocks and comments to their cells."""

    package: Package
    part: str
    values: Values
    sheets: list[Sheet] = field(default_factory=list)
    # For each block that is no cell, by its index: where a note about it goes.
    anchors: dict[int, Address] = field(default_factory=dict)
    # For each comment, by its id: its cell, and its place among that cell's comments.
    posts: dict[str, tuple[Address, int]] = field(default_factory=dict)

    @cached_property
    def defined_names(self) -> list[Element]:
        return self.package.xml(self.part).findall("{*}definedNames/{*}definedName")

    @cached_property
    def print_titles(self) -> dict[int, str]:
        """The rows and columns that each sheet repeats on every printed page, by the sheet's index."""
        titles = (name for name in self.defined_names if name.get("name") == "_xlnm.Print_Titles")
        return {integer(name.get("localSheetId"), -1): name.text or "" for name in titles}
