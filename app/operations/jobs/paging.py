"""Cuts a job's findings, warnings and extracted values into pages that a model's context can take."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from apostil.app.operations.paging import PAGE_BYTES, encoded_size, page_end
from apostil.pipelines import json_pointer
from apostil.pipelines.finding import Annotation
from apostil.pipelines.runners import ExtractionReport
from apostil.pipelines.steps.extract.results import Evidence, FieldError

Entry = TypeVar("Entry", bound=Struct)
_MAX_FIELD = 1_500  # characters of one quote or comment, in an entry that would fill a page
_WARNING_BYTES = 3_500


def public(annotation: Annotation) -> Annotation:
    """Returns an annotation as callers see it."""
    return replace(annotation, spans=())


def clipped(entry: Entry) -> Entry:
    """Returns an entry that fits a page. One that does not has its long texts cut short."""
    if encoded_size(entry) <= PAGE_BYTES:
        return entry
    long = {n: v for n, v in asdict(entry).items() if isinstance(v, str) and len(v) > _MAX_FIELD}
    return replace(entry, **{name: f"{value[:_MAX_FIELD]}…" for name, value in long.items()})


def first_warnings(warnings: Sequence[str]) -> list[str]:
    """Returns as many warnings as a result has room for, and then a count of the rest."""
    shown = [warning[:1000] for warning in warnings]
    end = page_end(shown, 0, _WARNING_BYTES)
    return shown if end >= len(shown) else [*shown[:end], f"There are {len(shown) - end:,} more warnings."]


class _Piece(NamedTuple):
    """A value that stays whole, with all that is said about it."""

    path: tuple[str | int, ...]
    value: Any
    sources: dict[str, Evidence]
    errors: list[FieldError]


def extraction_page(report: ExtractionReport, start: int) -> tuple[ExtractionReport, int | None]:
    """Returns one page and the start of the next. Pages add up by merging objects and joining arrays."""
    whole = _Piece((), report.extraction, report.sources, report.errors)
    pieces = sorted(_pieces(whole), key=lambda piece: any(isinstance(step, int) for step in piece.path))
    end = page_end(pieces, start)
    page = pieces[start:end]
    errors = [error for piece in page for error in piece.errors]
    sources = {path: source for piece in page for path, source in piece.sources.items()}
    part = replace(report, extraction=_assembled(page), errors=errors[: page_end(errors, 0)], sources=sources)
    return part, end if end < len(pieces) else None


def _pieces(piece: _Piece) -> Iterator[_Piece]:
    value = piece.value
    if encoded_size(piece) <= PAGE_BYTES or not isinstance(value, dict | list) or not value:
        yield piece
        return
    items = value.items() if isinstance(value, dict) else enumerate(value)
    children = {
        json_pointer.escaped(step): _Piece((*piece.path, step), child, {}, []) for step, child in items
    }
    first = next(iter(children.values()))

    def under(pointer: str) -> _Piece:
        steps = pointer.split("/")[len(piece.path) + 1 :]
        return children.get(steps[0], first) if steps else first

    for pointer, source in piece.sources.items():
        under(pointer).sources[pointer] = source
    for error in piece.errors:
        under(error.path).errors.append(error)
    for child in children.values():
        yield from _pieces(child)


def _assembled(pieces: list[_Piece], depth: int = 0) -> Any:
    if not pieces or len(pieces[0].path) == depth:
        return pieces[0].value if pieces else None
    groups: dict[str | int, list[_Piece]] = {}
    for piece in pieces:
        groups.setdefault(piece.path[depth], []).append(piece)
    children = {step: _assembled(group, depth + 1) for step, group in groups.items()}
    return list(children.values()) if isinstance(pieces[0].path[depth], int) else children
