"""Tells a file's format from its content, and hands it to that format's reader and writer.

Parsing libraries are imported on first use, so that a command which parses nothing starts quickly.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from apostil.pipelines import limits
from apostil.pipelines.document import Document, Progress, revisions, unreported
from apostil.pipelines.document.changes import Change, Copy
from apostil.pipelines.errors import Unreadable, damaged, out_of_memory
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.protocol import File, Format, WriteOptions
from apostil.pipelines.formats.sniff import container

NAMES = ("docx", "xlsx", "pptx", "pdf", "odt", "ods", "odp")  # of those that take comments


def read(
    data: bytes,
    progress: Progress = unreported,
    *,
    images: bool = False,
    spare_cores: int = 0,
    folder: Path | None = None,
) -> Document[Any]:
    """Returns the document in a file, or raises a `PipelineError` that says why it cannot be read.

    With `images`, a picture is read through OCR. A long PDF is shared with `spare_cores`. A file in an old
    format is converted first, in `folder` or else in a temporary one.
    """
    kind: str = container(data, images=images)
    warnings: tuple[str, ...] = ()
    if kind == "old":
        from apostil.pipelines.formats import old_formats

        converted = old_formats.convert(data, folder)
        kind, data, warnings = "zip", converted.data, (converted.warning,)
    file = File(data, progress, spare_cores)
    extension = kind
    with _blaming_the_file():
        if kind == "zip":
            from apostil.pipelines.formats.package_kind import packaged_format

            kind, extension = packaged_format(file.package)
        document = implementation(kind).read(file)
    if kind != "xlsx":  # its reader has counted, and a second pass over a million cells is dear
        said = sum([len(comment.text) + len(comment.author) for comment in document.comments])
        limits.check_text(said + sum([len(block.text) + len(block.label) for block in document.blocks]))
    warnings += document.warnings
    if count := len(revisions.shown(document)):
        warnings += (
            f"The document has pending tracked changes ({count}). "
            "Its text was read as if they were accepted.",
        )
    return replace(document, extension=extension, warnings=warnings)


def write(document: Document[Any], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns a copy with changes whose repeats and conflicts `apply` has settled."""
    with _blaming_the_file():
        return implementation(document.format).write(document, changes, options)


def sweep(document: Document[Any], sweep: Sweep) -> bytes:
    """Returns a copy without what the sweep is to remove; nothing if it is only listing."""
    package = "odf" if document.format in {"odt", "ods", "odp"} else document.format
    with _blaming_the_file():
        cleaned: bytes = import_module(f"{__name__}.{package}.cleaning").clean(document, sweep)
    return cleaned


def names_anyone(document: Document[Any]) -> bool:
    """Returns whether the file's properties name a person or a company. It costs next to nothing."""
    if document.format == "pdf":
        return bool(document.source.pdf.author.strip())
    from apostil.pipelines.formats.cleaning import personal

    with suppress(Unreadable):  # damage to the properties is no reason to fail a review
        return personal.names_anyone(document.source.package)
    return False


def implementation(kind: str) -> Format[Any]:
    """Returns the format of this name, which is imported on first use."""
    match kind:
        case "docx":
            from apostil.pipelines.formats import docx

            return docx
        case "xlsx":
            from apostil.pipelines.formats import xlsx

            return xlsx
        case "pptx":
            from apostil.pipelines.formats import pptx

            return pptx
        case "pdf":
            from apostil.pipelines.formats import pdf

            return pdf
        case "odt" | "ods" | "odp":
            from apostil.pipelines.formats.odf import odp, ods, odt

            return odt if kind == "odt" else ods if kind == "ods" else odp
        case _:
            from apostil.pipelines.formats import image

            return image


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    """Turns the errors that only a file can cause into its refusal. Any other is a bug of ours."""
    from lxml.etree import XMLSyntaxError

    try:
        yield
    except MemoryError:
        raise out_of_memory() from None
    except RecursionError:
        raise damaged("its content is nested too deeply") from None
    except XMLSyntaxError as error:
        raise damaged(f"its XML is not well-formed, or nested too deeply, at line {error.lineno}") from None
