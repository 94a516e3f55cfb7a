"""Removes a workbook's hidden shapes, and the hidden sheets and names that nothing refers to."""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.cleaning.parts import Parts
from apostil.pipelines.formats.cleaning.sheets import needed_sheets
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.elements import descendant, detach, integer, is_true, local_name
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.xlsx.sheet import Sheet
from apostil.pipelines.formats.xlsx.workbook import Workbook

_CELLS = re.compile(r"<(\w+:|)sheetData\b.*</\1sheetData\s*>", re.DOTALL)
_FORMULA = re.compile(r"<(?:\w+:)?f\b[^>]*(?<!/)>([^<]*)")
_TAG = re.compile(r"<[^>]*>")
_VALUE = re.compile(r"""\s(?!xmlns)([\w:]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
# Other parts of the workbook count on these, by ids that no formula shows.
_ENTANGLED = {"pivotTable", "slicer", "timeline", "queryTable", "tableSingleCells"}
_SHARED = {"sharedStrings", "styles", "theme", "calcChain", "comments", "threadedComment", "externalLink"}
_UNUSED_MARGINS = {"even": "differentOddEven", "firs": "differentFirst"}


def remove(parts: Parts, book: Workbook, sweep: Sweep) -> None:
    defined = parts.package.xml(parts.main).findall("{*}definedNames/{*}definedName")
    hidden_names = [one for one in defined if is_true(one.get("hidden")) and not _is_built_in(one)]
    if hidden_names or any(sheet.hidden for sheet in book.sheets):
        finder = _SheetFinder(book.sheets)
        needed, used = _needed(parts, book, defined, finder)
        unneeded = [sheet for sheet in book.sheets if sheet.index not in needed]
        going = {sheet.index for sheet in unneeded if sweep.takes("hidden sheet", sheet.name)}
        hidden = set(hidden_names)
        for name in defined:
            is_idle = name in hidden and (own := name.get("name", "")).lower() not in used
            scope = {integer(name.get("localSheetId"), -1), *finder(_meaning(name))}
            if going & scope or (is_idle and sweep.takes("hidden name", own)):
                remove_name(parts, name)
        _remove_sheets(parts, book.sheets, going)
    for drawing in parts.named("drawing"):
        _hidden_shapes(parts, drawing, sweep)
    for sheet in book.sheets:
        has_unused = sheet.part.lower() in parts.reached and list(_unused_margins(sheet.frame))
        if has_unused and sweep.takes("hidden text", f"header or footer of {sheet.name}"):
            for line in list(_unused_margins(parts.package.edit(sheet.part))):
                detach(line)


def remove_name(parts: Parts, name: Element) -> None:
    parts.package.edit(parts.main)
    holder = name.getparent()
    detach(holder if holder is not None and len(holder) == 1 else name)


class _SheetFinder:
    """Finds the sheets that a text in lower case may name. In doubt, it does."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._indexes = {
            spelling: sheet.index
            for sheet in sheets
            for spelling in (sheet.name.lower(), sheet.name.lower().replace("'", "''"))
        }
        name = "|".join(map(re.escape, sorted(self._indexes, key=len, reverse=True)))
        self._reference = re.compile(rf"(?<!\w)({name})(?:'?:'?({name}))?'?!|sheet=({name})\n")

    def __call__(self, text: str) -> Iterator[int]:
        for found in set(self._reference.findall(text)):
            ends = [self._indexes[name] for name in found if name]
            yield from range(min(ends), max(ends) + 1)  # Jan:Dec!B2 takes in those between


def _needed(
    parts: Parts, book: Workbook, defined: Sequence[Element], finder: _SheetFinder
) -> tuple[set[int], set[str]]:
    package = parts.package
    if parts.named("vbaProject", "xlMacrosheet", "xlIntlMacrosheet", "revisionHeaders"):
        return {sheet.index for sheet in book.sheets}, {one.get("name", "").lower() for one in defined}
    names: dict[str, list[str | int]] = defaultdict(list)
    formulas, shown, owned = [], [], {parts.main}
    for sheet in book.sheets:
        own = _descendants(parts, sheet.part)
        owned.update(own)
        formulas.append("\n".join(_references(parts, name) for name in own))
        if not sheet.hidden or any(
            link.kind in _ENTANGLED for one in own for link in opc.links(package, one)
        ):
            shown.append(sheet.index)
        for table in opc.related(package, sheet.part, "table"):
            for key in ("name", "displayName"):
                names[package.xml(table).get(key, "").lower()].append(sheet.index)
    for name in defined:
        names[name.get("name", "").lower()].append(_meaning(name))
        if (scope := integer(name.get("localSheetId"), -1)) in range(len(formulas)) and _is_built_in(name):
            formulas[scope] += f"\n{_meaning(name)}"
    others = (link.part for _, link in parts.reached.values() if link.kind not in _SHARED)
    elsewhere = "\n".join(
        _references(parts, name) for name in others if name not in owned and name.startswith("xl/")
    )
    return needed_sheets(formulas, shown or [0], elsewhere, names, finder)


def _descendants(parts: Parts, sheet: str) -> list[str]:
    """Returns a sheet's part with its drawings, charts, tables and the like. A pivot cache is the book's."""
    found = {sheet: None}
    for source in (pending := [sheet]):
        for link in opc.links(parts.package, source):
            if link.part not in found and link.kind not in {"pivotCacheDefinition", *_SHARED}:
                found[link.part] = None
                pending.append(link.part)
    return list(found)


def _references(parts: Parts, name: str) -> str:
    """Returns all in a part that could be a formula or a link: its text and attributes, but no values."""
    if not name.lower().endswith((".xml", ".vml")):
        return ""
    data = parts.package.read(name)
    text = data.decode("utf-16" if data[:2] in {b"\xff\xfe", b"\xfe\xff"} else "utf-8", errors="replace")
    found = [unquote(one.get("Target", "")) for one in parts.relationships(name)]
    if cells := _CELLS.search(text):
        found += _FORMULA.findall(cells[0])
        text = text[: cells.start()] + text[cells.end() :]
    found += _TAG.split(text)
    for key, *value in _VALUE.findall(text):
        found.append(f"{'sheet=' * (key == 'sheet')}{''.join(value)}")
    return html.unescape("\n".join([*dict.fromkeys(found), ""])).lower()


def _meaning(name: Element) -> str:
    return (name.text or "").lower()


def _is_built_in(name: Element) -> bool:
    return name.get("name", "").startswith("_xl")


def _remove_sheets(parts: Parts, sheets: Sequence[Sheet], going: set[int]) -> None:
    if not going:
        return
    root = parts.package.edit(parts.main)
    positions = {sheet.id: position for position, sheet in enumerate(sheets)}
    gone = sorted(
        n
        for n, one in enumerate(root.iterfind("{*}sheets/*"))
        if positions.get(one.get("sheetId", "")) in going
    )
    names = {sheets[index].part for index in going}
    keys = {link.id for link in opc.links(parts.package, parts.main) if link.part in names}
    parts.unlink(parts.main, [one for one in parts.relationships(parts.main) if one.get("Id") in keys])
    parts.drop("calcChain")  # which Excel makes anew
    last = len(root.findall("{*}sheets/*")) - 1
    for element in root.iter("{*}definedName", "{*}workbookView"):
        for key in {"localSheetId", "activeTab", "firstSheet"}.intersection(element.attrib):
            position = integer(element.get(key))
            element.set(key, str(min(position - bisect_left(gone, position), last)))


def _hidden_shapes(parts: Parts, name: str, sweep: Sweep) -> None:
    """Removes the shapes that are marked as hidden. A form control is so marked, and shows all the same."""
    for properties in list(parts.package.xml(name).iter("{*}cNvPr")):
        if is_true(properties.get("hidden")) and descendant(properties, "compatExt") is None:
            shape, *outer = list(properties.iterancestors())[1:]
            in_group = local_name(outer[0]) == "grpSp" if outer else True
            if outer and sweep.takes("hidden object", parts.locate(name)):
                parts.package.edit(name)
                detach(shape if in_group or len(outer) < 2 else outer[-2])


def _unused_margins(sheet: Element) -> Iterator[Element]:
    for holder in sheet.iterchildren("{*}headerFooter"):
        for line in holder.iterchildren("{*}*"):
            flag = _UNUSED_MARGINS.get(local_name(line)[:4])
            if flag and (line.text or "").strip() and not is_true(holder.get(flag)):
                yield line
