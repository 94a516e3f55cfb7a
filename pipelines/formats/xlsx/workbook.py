"""What the reader keeps of a workbook, for the writer."""

from dataclasses import dataclass, field

from apostil.pipelines.document.a1 import Address
from apostil.pipelines.formats.package import Package
from apostil.pipelines.formats.xlsx.sheet import Sheet


@dataclass
class Workbook:
    """A workbook's sheets, and the way back from blocks and comments to their cells."""

    package: Package
    part: str
    sheets: list[Sheet] = field(default_factory=list)
    # For each block that is no cell, by its index: where a note about it goes.
    anchors: dict[int, Address] = field(default_factory=dict)
    # For each comment, by its id: its cell, and its place among that cell's comments.
    posts: dict[str, tuple[Address, int]] = field(default_factory=dict)
