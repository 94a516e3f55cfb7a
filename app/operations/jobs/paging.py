"""Cuts a job's findings, warnings and extracted values into pages that a model's context can take."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from apostil.app.operations.operation import Json
from apostil.app.operations.paging import PAGE_BYTES, encoded_size, page_end

_LONGEST_FIELD = 1_500  # characters of one quote or comment, in an annotation that would fill a page
_WARNING_BYTES = 3_500


def clipped(annotation: Json) -> Json:
    if encoded_size(annotation) <= PAGE_BYTES:
        return annotation
    return {
        name: f"{value[:_LONGEST_FIELD]}…"
        if isinstance(value, str) and len(value) > _LONGEST_FIELD
        else value
        for name, value in annotation.items()
    }


def few(warnings: list[str]) -> list[str]:
    shown = [warning[:1000] for warning in warnings]
    end = page_end(shown, 0, _WARNING_BYTES)
    return shown if end >= len(shown) else [*shown[:end], f"There are {len(shown) - end:,} more warnings."]


class _Piece(NamedTuple):
    """A value that stays whole, with all that is said about it."""

    path: tuple[str | int, ...]
    value: Any
    sources: Json
    errors: list[Json]


def extraction_page(report: Json, start: int) -> tuple[Json, int | None]:
    """One page and the start of the next. Pages add up by merging objects and joining arrays."""
    whole = _Piece((), report["extraction"], report["sources"], report["errors"])
    pieces = sorted(_pieces(whole), key=lambda piece: any(isinstance(step, int) for step in piece.path))
    end = page_end(pieces, start)
    page = pieces[start:end]
    errors = [error for piece in page for error in piece.errors]
    return {
        "extraction": _assembled(page),
        "valid": report["valid"],
        "errors": errors[: page_end(errors, 0)],
        "sources": {path: source for piece in page for path, source in piece.sources.items()},
    }, end if end < len(pieces) else None


def _pieces(piece: _Piece) -> Iterator[_Piece]:
    value = piece.value
    if encoded_size(piece) <= PAGE_BYTES or not isinstance(value, dict | list) or not value:
        yield piece
        return
    items = value.items() if isinstance(value, dict) else enumerate(value)
    children = {_escaped(step): _Piece((*piece.path, step), child, {}, []) for step, child in items}
    first = next(iter(children.values()))

    def under(pointer: str) -> _Piece:
        steps = pointer.split("/")[len(piece.path) + 1 :]
        return children.get(steps[0], first) if steps else first

    for pointer, source in piece.sources.items():
        under(pointer).sources[pointer] = source
    for error in piece.errors:
        under(error["path"]).errors.append(error)
    for child in children.values():
        yield from _pieces(child)


def _escaped(step: str | int) -> str:
    return str(step).replace("~", "~0").replace("/", "~1")


def _assembled(pieces: list[_Piece], depth: int = 0) -> Any:
    if not pieces or len(pieces[0].path) == depth:
        return pieces[0].value if pieces else None
    groups: dict[str | int, list[_Piece]] = {}
    for piece in pieces:
        groups.setdefault(piece.path[depth], []).append(piece)
    children = {step: _assembled(group, depth + 1) for step, group in groups.items()}
    return list(children.values()) if isinstance(pieces[0].path[depth], int) else children
