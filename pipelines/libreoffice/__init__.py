"""Converts a file with LibreOffice, which is optional.

Each file gets a process and a profile of its own, so nothing passes from one document to the next. The
process counts towards its parser's limits.
"""

import json
import signal
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from apostil.pipelines.errors import PipelineError, TooLarge, Unreadable
from apostil.pipelines.libreoffice import process, sandbox

Component = Literal["writer", "calc", "impress"]  # Linux distributions pack them apart
_HOW_TO_INSTALL = (
    "Install it wherever a worker runs, with `apt install libreoffice-writer libreoffice-calc "
    "libreoffice-impress` or `brew install --cask libreoffice`, or use the container image."
)
_NO_SANDBOX = (
    "This system cannot keep LibreOffice from reading files that a document links to. Run workers on Linux "
    f"5.13 or later with Landlock, or set {sandbox.WAIVER}=1 if you trust every document."
)


class Filter(NamedTuple):
    """One of LibreOffice's readers or writers."""

    name: str
    extension: str
    component: Component


class Unavailable(PipelineError):
    """LibreOffice is not on this machine, or does not work."""

    code = "unavailable"


FILTERS = {  # of our own formats, for reading and for writing
    "docx": Filter("MS Word 2007 XML", "docx", "writer"),
    "xlsx": Filter("Calc MS Excel 2007 XML", "xlsx", "calc"),
    "pptx": Filter("Impress MS PowerPoint 2007 XML", "pptx", "impress"),
    "odt": Filter("writer8", "odt", "writer"),
    "ods": Filter("calc8", "ods", "calc"),
    "odp": Filter("impress8", "odp", "impress"),
}
_EMPTY: dict[Component, tuple[str, str]] = {  # the kind of an empty flat OpenDocument file, and its reader
    "writer": ("text", "OpenDocument Text Flat XML"),
    "calc": ("spreadsheet", "OpenDocument Spreadsheet Flat XML"),
    "impress": ("presentation", "OpenDocument Presentation Flat XML"),
}


def pdf_writer(component: Component) -> Filter:
    return Filter(f"{component}_pdf_Export", "pdf", component)


def convert(
    data: bytes,
    reader: Filter,
    writer: Filter,
    options: Mapping[str, bool | int] | None = None,
    folder: Path | None = None,
) -> bytes:
    """Returns the file as `writer` saves it with these options, or raises a `PipelineError`.

    The working files go into `folder`, where its owner can remove them if this process is killed.
    """
    if (converted := _converted(data, reader, writer, options or {}, folder)) is None:
        check(reader.component, folder)  # before the file is blamed
        raise Unreadable(
            "LibreOffice cannot open the file, which may be damaged. "
            "Open it in the program that made it, save it again, and submit that."
        )
    return converted


def check(component: Component, folder: Path | None = None) -> None:
    """Raises `Unavailable` unless this component converts an empty document."""
    kind, reader = _EMPTY[component]
    empty = (
        '<?xml version="1.0"?>'
        '<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">'
        f"<office:body><office:{kind}/></office:body></office:document>"
    )
    if (
        _converted(empty.encode(), Filter(reader, "xml", component), pdf_writer(component), {}, folder)
        is None
    ):
        raise Unavailable(f"LibreOffice {component.title()} is missing or does not start. {_HOW_TO_INSTALL}")


def _converted(
    data: bytes, reader: Filter, writer: Filter, options: Mapping[str, bool | int], folder: Path | None
) -> bytes | None:
    if (executable := process.find()) is None:
        raise Unavailable(f"LibreOffice is not installed. {_HOW_TO_INSTALL}")
    if not (sandbox.is_available() or sandbox.is_waived()):
        raise Unavailable(_NO_SANDBOX)
    typed = {
        name: {"type": "boolean" if isinstance(value, bool) else "long", "value": json.dumps(value)}
        for name, value in options.items()
    }
    with tempfile.TemporaryDirectory(dir=folder) as name:
        home = Path(name).resolve()
        source, target = home / f"document.{reader.extension}", home / "out" / f"document.{writer.extension}"
        source.write_bytes(data)
        arguments = [
            f"--infilter={reader.name}",  # or it would open what it cannot parse as plain text
            "--convert-to",
            f"{writer.extension}:{writer.name}" + (f":{json.dumps(typed)}" if typed else ""),
            *("--outdir", str(target.parent), str(source)),
        ]
        status = process.run(executable, arguments, home)
        if status == -signal.SIGXFSZ:
            raise TooLarge("The document grows too large when LibreOffice converts it. Split it.")
        return target.read_bytes() if status == 0 and target.exists() else None
