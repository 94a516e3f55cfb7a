"""A workbook's cell styles: what they do to a cell's text, and new ones for cells that get a format."""

from copy import deepcopy
from typing import NamedTuple

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.elements import add_child, child, ensured, integer, is_false
from apostil.pipelines.formats.number_formats.codes import BUILT_IN
from apostil.pipelines.formats.package import Element, Package, WorkingCopy
from apostil.pipelines.formats.xlsx.markup import shown
from apostil.pipelines.formats.xlsx.rich_text import Kinds, font_kinds

_FIRST_OWN_FORMAT = 164


class Style(NamedTuple):
    """What a cell's style does to its text."""

    number_format: str = ""
    kinds: Kinds = ()  # the marks that its font gives
    font: Element | None = None
    locked: bool = True  # once its sheet is protected


class Styles:
    """The styles of a workbook, each worked out on first use."""

    def __init__(self, package: Package, workbook: str) -> None:
        self.part = next(iter(opc.related(package, workbook, "styles")), None)
        self._codes = {str(number): code for number, code in BUILT_IN.items()}
        self._fonts: list[Element] = []
        self.entries: list[Element] = []
        if self.part:
            root = package.xml(self.part)
            for own in root.iterfind("{*}numFmts/{*}numFmt"):
                self._codes[own.get("numFmtId", "")] = shown(own.get("formatCode", ""))
            self._fonts, self.entries = _listed(root, "fonts", "font"), _listed(root, "cellXfs", "xf")

    def __getitem__(self, index: int) -> Style:
        if not 0 <= index < len(self.entries):
            return Style()
        entry = self.entries[index]
        number, protection = integer(entry.get("fontId")), child(entry, "protection")
        font = self._fonts[number] if 0 <= number < len(self._fonts) else None
        return Style(
            self._codes.get(entry.get("numFmtId", ""), ""),
            () if font is None else font_kinds(font),
            font,
            protection is None or not is_false(protection.get("locked")),
        )


class NewStyles:
    """Adds styles that differ from earlier ones by their number format."""

    def __init__(self, package: WorkingCopy, styles: Styles) -> None:
        self._package, self._styles = package, styles
        self._added: dict[tuple[int, str], int] = {}

    def with_format(self, index: int, code: str) -> int:
        """Returns the index of a style like this one, with a number format. The workbook must have styles."""
        if (index, code) not in self._added:
            assert self._styles.part
            root = self._package.edit(self._styles.part)
            entry = deepcopy(self._styles.entries[index if 0 <= index < len(self._styles.entries) else 0])
            entry.attrib.update({"numFmtId": _format_id(root, code), "applyNumberFormat": "1"})
            self._added[index, code] = number = len(self._styles.entries) + len(self._added)
            (listing := ensured(root, "cellXfs")).append(entry)
            listing.set("count", str(number + 1))
        return self._added[index, code]


def _format_id(root: Element, code: str) -> str:
    root.insert(0, listing := ensured(root, "numFmts"))
    for entry in listing.iterchildren("{*}numFmt"):
        if entry.get("formatCode") == code:
            return entry.get("numFmtId", "")
    number = max(
        [_FIRST_OWN_FORMAT, *(integer(entry.get("numFmtId")) + 1 for entry in root.iter("{*}numFmt"))]
    )
    add_child(listing, "numFmt", numFmtId=str(number), formatCode=code)
    listing.set("count", str(len(listing.findall("*"))))
    return str(number)


def _listed(root: Element, listing: str, name: str) -> list[Element]:
    """Returns a list's entries. One that is given in alternative forms counts once."""
    if (holder := child(root, listing)) is None:
        return []
    if child(holder, "AlternateContent") is None:
        return list(holder.iterchildren(f"{{*}}{name}"))
    entries = (next(entry.iter(f"{{*}}{name}"), None) for entry in holder.iterchildren("*"))
    return [entry for entry in entries if entry is not None]
