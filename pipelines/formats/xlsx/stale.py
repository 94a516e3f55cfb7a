"""Removes the stored results that changed cells have outdated: of formulas, charts and linked text boxes."""

from collections.abc import Callable, Collection, Iterator, Sequence

from apostil.pipelines.document import Document
from apostil.pipelines.document.a1 import Address, Area, references
from apostil.pipelines.formats import charts, opc
from apostil.pipelines.formats.elements import add_child, child, detach, local_name
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.spreadsheet.dependants import Dependants, NamedTable
from apostil.pipelines.formats.xlsx.grid import Grid
from apostil.pipelines.formats.xlsx.markup import shown
from apostil.pipelines.formats.xlsx.workbook import Workbook

_CACHES = ("{*}numCache", "{*}strCache", "{*}multiLvlStrCache", "{*}dlblRangeCache", "{*}lvl", "{*}v")
_AFTER_CALCULATION = [
    "{*}" + name
    for name in (
        "oleSize",
        "customWorkbookViews",
        "pivotCaches",
        "smartTagPr",
        "smartTagTypes",
        "webPublishing",
        "fileRecoveryPr",
        "webPublishObjects",
        "extLst",
    )
]


def pivot_sources(book: Workbook, tables: Sequence[NamedTable]) -> Iterator[tuple[str, int, Area]]:
    """Yields the part of each pivot cache that is filled from this workbook, with the sheet and the cells."""
    sheets = {sheet.name.lower(): sheet.index for sheet in book.sheets}
    for part in opc.related(book.package, book.part, "pivotCacheDefinition"):
        for source in book.package.xml(part).iter("{*}worksheetSource", "{*}rangeSet"):
            name, sheet = source.get("name", "").lower(), shown(source.get("sheet", ""))
            yield from ((part, table.sheet, table.area) for table in tables if table.name.lower() == name)
            named = (
                entry.text or "" for entry in book.defined_names if entry.get("name", "").lower() == name
            )
            for found in references(",".join([source.get("ref", ""), *named])):
                if (index := sheets.get((found.sheet or sheet).lower())) is not None:
                    yield part, index, found.area


def drop_stale_results(
    document: Document[Workbook],
    package: WorkingCopy,
    changed: Collection[Address],
    tables: Sequence[NamedTable],
    grids: Callable[[int], Grid],
) -> tuple[int, list[str]]:
    """Returns how many formulas lost their results, and the warnings about charts and pivot tables."""
    book = document.source
    dependants = Dependants(
        document,
        changed,
        [(name.get("name", ""), name.text or "") for name in book.defined_names],
        tables,
        {Address(sheet.index, *at): area for sheet in book.sheets for at, area in sheet.arrays.items()},
        {Address(sheet.index, *at) for sheet in book.sheets for at in sheet.spilling},
    )
    dropped = sum(grids(address.sheet).drop_result(*address.position) for address in dependants.stale)
    warnings = []
    if count := sum(_drop_copies(package, part, sheet, dependants) for sheet, part in _drawn_parts(book)):
        warnings.append(
            f"Charts and shapes that show changed cells ({count}) are filled when the copy is opened."
        )
    if pivots := {
        part for part, sheet, area in pivot_sources(book, tables) if dependants.touches(sheet, area)
    }:
        for part in pivots:
            package.edit(part).set("refreshOnLoad", "1")
        warnings.append(
            "Pivot tables over changed cells show their old figures until the copy is opened for editing."
        )
    return dropped, warnings


def ask_for_calculation(package: WorkingCopy, workbook: str) -> None:
    """Has Excel calculate the workbook when it is opened."""
    root = package.edit(workbook)
    if (settings := child(root, "calcPr")) is None:
        settings = add_child(root, "calcPr")
        if (following := next(root.iterchildren(_AFTER_CALCULATION), None)) is not None:
            following.addprevious(settings)
    settings.set("fullCalcOnLoad", "1")


def _drawn_parts(book: Workbook) -> Iterator[tuple[str, str]]:
    """Yields each drawing, chart and drawing on a chart, after the name of its sheet as a formula has it."""
    for sheet in book.sheets:
        pending = [part] if (part := sheet.linked("drawing")) else []
        for part in pending:
            yield sheet.reference, part
            linked = (
                link.part
                for link in opc.links(book.package, part)
                if link.kind in {*charts.KINDS, "chartUserShapes"}
            )
            pending += [inner for inner in dict.fromkeys(linked) if inner not in pending]


def _drop_copies(package: WorkingCopy, part: str, sheet: str, dependants: Dependants) -> bool:
    """Removes a drawing's or chart's copies of changed cells, and returns whether it had any."""
    root = package.xml(part)
    stale: list[Element] = []
    for formula in root.iter("{*}f"):
        if dependants.reaches(formula.text or ""):
            stale += formula.itersiblings(_CACHES)
    for cache in stale:
        if local_name(cache) == "v":
            cache.text = ""
        else:
            detach(cache)
    for shape in root.iter("{*}sp"):
        link = shape.get("textlink", "")
        if link and dependants.reaches(f"{sheet}!{link}" if link.startswith("$") else link):
            stale += (texts := shape.findall(".//{*}fld/{*}t"))
            for text in texts:
                text.text = ""
    if stale:
        package.edit(part)
    return bool(stale)
