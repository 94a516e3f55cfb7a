"""Cleans an Excel file. No cell's value or formula changes."""

import re

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning import office
from apostil.pipelines.formats.cleaning.parts import Parts
from apostil.pipelines.formats.cleaning.sheets import list_hidden_cells
from apostil.pipelines.formats.cleaning.sweep import Kind, Sweep
from apostil.pipelines.formats.elements import integer, is_true
from apostil.pipelines.formats.xlsx.cleaning import hidden, people
from apostil.pipelines.formats.xlsx.sheet import Sheet
from apostil.pipelines.formats.xlsx.workbook import Workbook

_IN_WORKBOOK: dict[str, Kind] = {
    "absPath": "file path",
    "webPublishObjects": "file path",
    "revisionPtr": "editing ids",
    "customWorkbookViews": "personal view",
}
_VIEW_NAME = re.compile(r"Z_[0-9A-F_]{36}_\.wvu\.")
_STRING_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^>]*\bt\s*=\s*["']s["'][^>]*(?<!/)>.*?<(?:\w+:)?v\b[^>]*>\s*(\d+)""", re.DOTALL
)


def clean(document: Document[Workbook], sweep: Sweep) -> bytes:
    """Returns the copy, or nothing if the sweep is only listing."""
    book = document.source
    locations = {sheet.part: sheet.name for sheet in book.sheets}
    parts = Parts(book.package.working_copy(), lambda part, element: locations.get(part, ""))
    office.begin(parts, sweep)
    people.remove(parts, sweep, keeps_changes=bool(document.revisions))
    for name, kind in _IN_WORKBOOK.items():
        sweep.took(kind, office.remove_elements(parts, parts.main, [name]))
    for defined in parts.package.xml(parts.main).findall("{*}definedNames/{*}definedName"):
        if _VIEW_NAME.match(defined.get("name", "")):
            hidden.remove_name(parts, defined)
    for sheet in book.sheets:
        _sheet(parts, sheet, sweep)
        if sweep.listing and not sheet.hidden:
            rows = [(row, row) for row, height in sheet.row_heights.items() if not height]
            stated = sheet.frame.iterfind("{*}cols/{*}col")
            columns = [(integer(one.get("min"), 1), integer(one.get("max"), 1)) for one in stated]
            columns = [(first, last) for first, last in columns if sheet.columns.hides(first - 1, last)]
            list_hidden_cells(document, sheet.index, rows, columns, sweep)
    hidden.remove(parts, book, sweep)
    for name in parts.named("externalLink"):
        sweep.took("file path", office.remove_elements(parts, name, ["alternateUrls"]))
    for name in parts.named("connections"):
        for connection in parts.package.xml(name).findall("{*}connection[@odcFile]"):
            if not is_true(
                connection.get("onlyUseConnectionFile")
            ):  # it is only where the settings came from
                parts.package.edit(name)
                del connection.attrib["odcFile"]
                sweep.took("file path")
    _unused_strings(parts, sweep)
    return office.finish(parts, sweep)


def _sheet(parts: Parts, sheet: Sheet, sweep: Sweep) -> None:
    """Removes what lies around a sheet's cells. Its part is parsed whole only if there is any."""
    frame = sheet.frame
    if frame.find("{*}customSheetViews") is not None:
        sweep.took("personal view", office.remove_elements(parts, sheet.part, ["customSheetViews"]))
    if frame.find("{*}webPublishItems") is not None:
        sweep.took("file path", office.remove_elements(parts, sheet.part, ["webPublishItems"]))
    if frame.find("{*}scenarios") is not None:
        if sweep.takes("scenario", sheet.name):
            office.remove_elements(parts, sheet.part, ["scenarios"])
        for scenario in parts.package.edit(sheet.part).iter("{*}scenario"):
            people.rename(scenario, "user", sweep)
            scenario.attrib.pop("comment", None)  # "Created by … on …"


def _unused_strings(parts: Parts, sweep: Sweep) -> None:
    """Blanks the shared strings that no cell shows. The others keep their numbers."""
    package = parts.package
    for name in parts.named("sharedStrings"):
        sheets = parts.named("worksheet", "xlMacrosheet", "xlIntlMacrosheet", "dialogsheet", "revisionLog")
        texts = (package.read(sheet).replace(b"\0", b"") for sheet in sheets)
        used = {int(number) for text in texts for number in _STRING_CELL.findall(text)}
        for number, string in enumerate(package.xml(name).findall("{*}si")):
            if number not in used and any(string.itertext()):
                package.edit(name)
                string[:] = [string.makeelement(str(string.tag).removesuffix("si") + "t")]
                string.text = None
                sweep.took("unused content", "hidden sheet" not in sweep.removed)
