"""Tells a file's format from its content, and hands it to that format's reader and writer.

Each format is a package with `read` and `annotate`, imported on first use.
"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from lxml.etree import XMLSyntaxError

from apostil.pipelines import limits, names
from apostil.pipelines.document import Document, Progress, unreported
from apostil.pipelines.errors import (
    PasswordProtected,
    TooLarge,
    UnsupportedFormat,
    damaged,
    out_of_memory,
)
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.package import Package
from apostil.pipelines.formats.sniff import TAKEN, container
from apostil.pipelines.note import Copy, Note

MODULES = {
    "docx": "docx",
    "xlsx": "xlsx",
    "pptx": "pptx",
    "pdf": "pdf",
    "odt": "odf",
    "ods": "odf",
    "odp": "odf",
    "image": "image",
}
_ODF = {"text": "odt", "spreadsheet": "ods", "presentation": "odp"}
_MANIFEST = "META-INF/manifest.xml"
_OOXML = {"document": "docx", "workbook": "xlsx", "presentation": "pptx"}


def read(
    data: bytes, progress: Progress = unreported, *, images: bool = False, spare_cores: int = 0
) -> Document[Any]:
    """Raises a `PipelineError` for any file that cannot be read. A long PDF is shared with `spare_cores`."""
    kind: str = container(data, images=images)
    extension = kind
    with _blaming_the_file():
        if kind == "zip":
            package = Package(data)
            kind, extension = _packaged_format(package)
        reader: Callable[..., Document[Any]] = module(kind).read
        if kind == "pdf":
            document = reader(data, progress, spare_cores)
        else:
            document = reader(data, progress) if kind == "image" else reader(package, kind, progress)
    document.extension = extension
    if kind != "xlsx":  # its reader has counted, and a second pass over a million cells is dear
        limits.check_text(sum([len(b.text) + len(b.label) + len(b.author) for b in document.blocks]))
    if document.revisions:
        document.warnings.append(
            f"The document has pending tracked changes ({len(document.revisions)}). "
            "Its text was read as if they were accepted."
        )
    return document


def write(document: Document[Any], notes: Sequence[Note], author: str) -> Copy:
    with _blaming_the_file():
        copy: Copy = module(document.format).annotate(document, notes, author)
    return copy


def module(kind: str) -> Any:
    return importlib.import_module(f"{__name__}.{MODULES[kind]}")


def _packaged_format(package: Package) -> tuple[str, str]:
    """Returns the format, and the extension under which its program opens the file."""
    if "encrypted-package" in package:  # how LibreOffice locks a whole document
        raise PasswordProtected
    if "content.xml" in package:
        stated = _media_type(package)
        kind = _ODF.get(stated.strip().rpartition(".")[2].removesuffix("-template"))
    elif main := opc.main_part(package):
        stated = opc.content_type(package, main)
        kind = None if main.endswith(".bin") else _OOXML.get(package.root_name(main))
    else:
        kind = None
    if kind is None:
        raise UnsupportedFormat(f"The file is a ZIP archive that holds no document of a known kind. {TAKEN}")
    return kind, names.extension_for_type(kind, stated)


def _media_type(package: Package) -> str:
    """Of an OpenDocument file, which need not have the part that states it."""
    if "mimetype" in package:
        return package.read("mimetype").decode(errors="replace")
    if _MANIFEST not in package:
        return ""
    return str(package.xml(_MANIFEST).xpath("string(*[@* = '/']/@*[local-name() = 'media-type'])"))


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    """Turns the errors that only a file can cause into its refusal. Any other is a bug of ours."""
    try:
        yield
    except MemoryError:
        raise out_of_memory() from None
    except RecursionError:
        raise damaged("its content is nested too deeply") from None
    except XMLSyntaxError as error:
        raise damaged(f"its XML is not well-formed, or nested too deeply, at line {error.lineno}") from None


def check_pages(count: int, unit: str = "pages") -> None:
    if count > limits.PAGES:
        raise TooLarge(f"The document has {count:,} {unit}; the limit is {limits.PAGES:,}. Split it.")
