"""Moves the files that a run made into the file store, and lists them for the job's record."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path

from apostil.pipelines.runners import Artefact
from apostil.storage.blobs import Blobs
from apostil.storage.jobs.records import StoredArtefact

BlobName = Callable[[str], str]  # the name in the file store for a file in the run's folder


async def store(blobs: Blobs, artefacts: Iterable[Artefact], folder: Path, blob_name: BlobName) -> None:
    """Returns once the artefacts in `folder` are durable."""
    await asyncio.to_thread(blobs.put, {blob_name(made.file): folder / made.file for made in artefacts})


def listed(artefacts: Iterable[Artefact], blob_name: BlobName) -> dict[str, StoredArtefact]:
    """Returns the artefacts as `Job.artefacts` holds them."""
    return {
        made.name: StoredArtefact(blob_name(made.file), made.download_name, made.sha256) for made in artefacts
    }
