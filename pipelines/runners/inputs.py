"""Reads a run's input files."""

from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer

from apostil.pipelines import formats
from apostil.pipelines.document import Block, Document, Progress
from apostil.pipelines.errors import PipelineError, UnsupportedFormat
from apostil.pipelines.formats.sniff import container
from apostil.pipelines.runners.interface import RunInput
from apostil.pipelines.steps.supporting import SupportingFile


def read_document(progress: Progress, run_input: RunInput) -> Document[Any]:
    """Returns the document that the run is about."""
    return formats.read(
        run_input.document.path.read_bytes(),
        progress,
        images=run_input.definition.traits.takes_images,
        spare_cores=run_input.spare_cores,
        folder=run_input.folder,
    )


def read_earlier(run_input: RunInput) -> Document[Any]:
    """Returns the version that the document is compared with. An error says that it is about that one."""
    file = run_input.earlier
    assert file
    try:
        return formats.read(
            file.path.read_bytes(), spare_cores=run_input.spare_cores, folder=run_input.folder
        )
    except PipelineError as error:
        raise type(error)(f"The earlier version, {file.filename}, cannot be compared. {error}") from None


def supporting_files(run_input: RunInput) -> list[SupportingFile]:
    """Returns the supporting documents unread, so that only one at a time need be in memory."""
    return [
        SupportingFile(file.filename, partial(_read_any, file.path, run_input.folder))
        for file in run_input.supporting
    ]


def _read_any(path: Path, folder: Path) -> Document[object]:
    """Returns the document in a file that may also be a picture or plain text."""
    data = path.read_bytes()
    try:
        container(data, images=True)
    except UnsupportedFormat:
        text = charset_normalizer.from_bytes(data).best()
        if text is None or "\0" in str(text):
            raise
        return Document("txt", (Block(str(text).replace("\r\n", "\n"), ""),), None)
    return formats.read(data, images=True, folder=folder)
