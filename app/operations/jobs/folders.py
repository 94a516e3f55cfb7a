"""The documents in a folder of the user's own machine."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from apostil.pipelines import names

_COPY = re.compile(r"(.*)\.(?:annotated|clean|compared)(?:-\d+)?")
_TABLES = {Path(name).stem for name in (names.FINDINGS_TABLE, names.EXTRACTIONS_TABLE)}


def is_folder(path: Path) -> bool:
    """Says whether this is a folder. What cannot be looked at is none, and then fails as a file."""
    try:
        return path.is_dir()
    except OSError:
        return False


def documents_in(folder: Path, *, images: bool, output: Path | None = None) -> Iterator[Path]:
    """Yields the documents in a folder and in those below it, by name, as their extensions tell.

    It passes over hidden files and folders, links to folders, Office's lock files, and what an earlier run
    left there: a batch's workbook, and a copy that lies beside its original or under `output`. A folder that
    cannot be read is yielded itself, so that it fails as a document.
    """
    extensions = names.DOCUMENT_EXTENSIONS | (names.IMAGE_EXTENSIONS if images else frozenset())
    unread: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=unread.append):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        shown = (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))
        documents = [path for path in shown if path.suffix[1:].lower() in extensions]
        stems = {path.stem for path in documents}
        in_output = output and Path(parent).resolve().is_relative_to(output.resolve())
        for path in documents:
            copy = _COPY.fullmatch(path.stem)
            if (
                not (copy and (in_output or copy[1] in stems))
                and re.sub(r"-\d+$", "", path.stem) not in _TABLES
            ):
                yield path
    yield from (Path(error.filename) for error in unread)
