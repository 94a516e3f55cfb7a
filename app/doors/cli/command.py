"""What commands share: their options, opening the store, and printing a result or a refusal."""

import json
import re
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from apostil.app.access.callers import Caller
    from apostil.app.services import Services
    from apostil.app.settings import Settings

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
T = TypeVar("T")
Org = Annotated[str, typer.Option("--org", help="The organisation.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def group(summary: str) -> typer.Typer:
    return typer.Typer(help=summary, no_args_is_help=True)


@contextmanager
def exit_on_refusal(as_json: bool = False) -> Iterator[None]:
    """Ends the command with a refusal's message and status 1."""
    from apostil.app.errors import Refusal, refusing

    try:
        with refusing():
            yield
    except Refusal as refusal:
        if isinstance(refusal.__cause__, BrokenPipeError):  # whoever read our output, such as `head`, is done
            raise refusal.__cause__ from None
        if as_json:
            print(_as_json(refusal.body))
        warn(f"apostil: {refusal}")
        raise typer.Exit(1) from None


def run_async(start: "Callable[[Settings], Coroutine[Any, Any, T]]", as_json: bool = False) -> T:
    """Loads the settings, and runs `start` with them on an event loop. A refusal ends the command."""
    import uvloop

    from apostil.app import settings

    with exit_on_refusal(as_json):
        result: T = uvloop.run(start(settings.load()))
    return result


def run_as_operator(org: str, as_json: bool, action: "Callable[[Services, Caller], Awaitable[T]]") -> T:
    """Runs an operation as the operator, whether or not a server is up."""
    from apostil.app.access.callers import operator
    from apostil.app.services import open_services

    async def start(settings: "Settings") -> T:
        async with open_services(settings) as services:
            return await action(services, await operator(services.store, org))

    return run_async(start, as_json)


def show(value: object, as_json: bool, text: str) -> None:
    """Prints a command's result: the value with --json, or else the text."""
    print(_as_json(value, indent=2) if as_json else printable(text))


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show_table(rows: Sequence[object], as_json: bool, columns: Sequence[str], empty: str) -> None:
    show(rows, as_json, table(rows, columns) if rows else empty)


def table(rows: Sequence[object], columns: Sequence[str]) -> str:
    """Returns these fields of the rows as plain columns, never wrapped or cut, so that ids can be piped."""
    lines = [
        [name.replace("_", " ").upper() for name in columns],
        *([cell(getattr(row, name)) for name in columns] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return "-" if value in (None, "") else " ".join(str(value).split())


def printable(text: str) -> str:
    """Returns the text without control characters, so that a document cannot drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def _as_json(value: object, indent: int | None = None) -> str:
    """Returns structs and pydantic models as JSON, in ASCII, which any terminal can take."""
    import msgspec

    return json.dumps(
        msgspec.to_builtins(value, enc_hook=lambda model: model.model_dump(mode="json")), indent=indent
    )
