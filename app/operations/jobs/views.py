"""The views of a job's document, a page at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from apostil.app.errors import invalid
from apostil.app.operations.jobs import paging
from apostil.app.operations.operation import Result
from apostil.app.operations.paging import page_end
from apostil.pipelines.document.cell_names import is_workbook
from apostil.pipelines.document.places import Place, PlaceError
from apostil.pipelines.views import lists, text
from apostil.pipelines.views.differences import DifferenceEntry
from apostil.pipelines.views.lists import FormulaEntry, Hit, Listing
from apostil.pipelines.views.markup import ChangeEntry, CommentEntry
from apostil.pipelines.views.outline import OutlineEntry
from apostil.pipelines.views.stored import StoredDocument
from apostil.pipelines.views.text import Position

ListView = Literal["outline", "search", "changes", "comments", "formulas", "differences"]
_LISTS: dict[str, Callable[[StoredDocument, Place | None, int], Listing[Any]]] = {
    "outline": lists.outline,
    "changes": lists.changes,
    "comments": lists.comments,
    "formulas": lists.formulas,
    "differences": lists.differences,
}
_NOTHING = {
    "outline": 'The document has no headings or numbered clauses. Use view="search" or view="text".',
    "formulas": "Only a workbook has formulas.",
}


class ViewResult(Result):
    """A page of one view, under that view's name. The first has warnings about what was not read."""

    text: str | None = None
    outline: list[OutlineEntry] | None = None
    search: list[Hit] | None = None
    changes: list[ChangeEntry] | None = None
    comments: list[CommentEntry] | None = None
    formulas: list[FormulaEntry] | None = None
    differences: list[DifferenceEntry] | None = None
    warnings: list[str] | None = None
    next_cursor: str | None = None


def text_view(
    document: StoredDocument, at: str | None, start: Position, room: int
) -> tuple[ViewResult, Position | None]:
    """Returns a page of the text of at most `room` bytes, and where the next starts."""
    page, following = text.page(document, _place(document, at), start, room)
    return ViewResult(text=page, warnings=_warnings(document, start)), following


def list_view(
    document: StoredDocument, view: ListView, at: str | None, query: str, start: Position
) -> tuple[ViewResult, Position | None]:
    """Returns a page of a view that is a list, and where the next starts."""
    if view == "differences" and document.differences is None:
        raise invalid(("view", "this job compared nothing; submit the document with compare_with"))
    listing = _LISTS.get(view) or partial(_search, query=query)
    entries, positions, following = listing(document, _place(document, at), start.item)
    if (end := page_end(entries, 0)) < len(entries):
        following = positions[end]
    result = ViewResult(warnings=_warnings(document, start))
    setattr(result, view, [paging.clipped(entry) for entry in entries[:end]] if end == 1 else entries[:end])
    if not (entries or at or following) and view in _NOTHING and not is_workbook(document):
        result.warnings = [_NOTHING[view], *(result.warnings or ())]
    return result, None if following is None else Position(following)


def _search(document: StoredDocument, place: Place | None, start: int, query: str) -> Listing[Hit]:
    from apostil.pipelines.views.search import search  # numpy would slow every start

    return search(document, place, start, query)


def _place(document: StoredDocument, at: str | None) -> Place | None:
    try:
        return document.places.find(at) if at and at.strip() else None
    except PlaceError as error:
        raise invalid(("at", str(error))) from None


def _warnings(document: StoredDocument, start: Position) -> list[str] | None:
    return paging.first_warnings(document.warnings) if document.warnings and start == Position() else None
