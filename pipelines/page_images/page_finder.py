"""Finds the page that shows a place, and says what a page shows. Pages are numbered from 1."""

import re
from bisect import bisect_right

from apostil.pipelines.document import place_names
from apostil.pipelines.document.cell_names import cell_name, sheet_reference
from apostil.pipelines.document.places import Place, PlaceError
from apostil.pipelines.page_images.page_map import PageMap
from apostil.pipelines.views.stored import StoredDocument

_PAGE = re.compile(r"(?:pages?|pp?\.?) ?(\d{1,9})(?: ?(?:-|to) ?\d+)?", re.IGNORECASE)


def target(document: StoredDocument, at: str | None) -> Place | int:
    """Returns the place that was typed, or the number of a page, which only a layout may know."""
    if not (typed := place_names.tidied(at or "")):
        return 1
    try:
        return document.places.find(typed)
    except PlaceError:
        unpaged = not document.parts or document.parts[0].kind == "sheet"
        if unpaged and (number := _PAGE.fullmatch(typed)):
            return int(number[1])
        raise


def page_of(wanted: Place | int, document: StoredDocument, pages: PageMap) -> int:
    """Returns the page on which the target starts, or raises a `PlaceError`."""
    if isinstance(wanted, int):
        if not 0 < wanted <= pages.pages:
            raise PlaceError(f"The document has no page {wanted}. Its pages are 1 to {pages.pages}.")
        return wanted
    if not document.parts:
        return pages.blocks[wanted.blocks.start] if pages.blocks else 1
    part = wanted.part
    if part is None:
        part = bisect_right(document.parts, wanted.blocks.start, key=lambda one: one.start) - 1
    kind, name, *_ = document.parts[part]
    if kind == "sheet":
        page = pages.of_cell(name, *_first_cell(wanted, document, part))
    else:
        page = pages.slides[part] if kind == "slide" else part + 1
    if not page:
        raise PlaceError(f"The {kind} {name} is hidden or empty, or is not in the copy. Give another place.")
    return page


def location(page: int, pages: PageMap) -> str:
    """Returns what a person would call the page."""
    if not pages.sheets:
        return f"{'slide' if pages.slides else 'page'} {page}"
    shown = pages.sheets[page - 1]
    if (area := shown.area) is None:
        return shown.sheet
    return f"{sheet_reference(shown.sheet)}!{cell_name(*area.corner)}:{cell_name(area.bottom, area.right)}"


def _first_cell(place: Place, document: StoredDocument, sheet: int) -> tuple[int, int]:
    if place.area:
        return place.area.corner
    cell = document.blocks[place.blocks.start].cell if place.part is None else None
    return (cell.row, cell.column) if cell and cell.table == sheet else (1, 1)
