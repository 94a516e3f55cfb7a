"""Writing a result into a user's own folder, where no file is ever overwritten."""

import itertools
import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from apostil.storage.blobs import Blobs

if TYPE_CHECKING:  # it brings in Redis, which `apostil run` does without
    from apostil.storage.jobs.records import StoredArtefact


def deliver(blobs: Blobs, artefact: "StoredArtefact", folder: Path, warnings: list[str]) -> str | None:
    """Saves a job's file in the folder and returns its path, or adds a warning that says why it could not."""
    target = folder / artefact.download_name
    try:
        return str(save_as_new(target, blobs.read(artefact.blob)))
    except OSError as error:
        warnings.append(f"{target} could not be saved ({error.strerror}). Use its link.")
        return None


def save_as_new(target: Path, data: bytes, *, reuse_identical: bool = True) -> Path:
    """Writes the file and returns its path, which has a number if the name was taken.

    With `reuse_identical`, a file that already holds exactly this is returned instead.
    """
    for number in itertools.count(1):
        path = target if number == 1 else target.with_stem(f"{target.stem}-{number}")
        try:
            path.touch(exist_ok=False)  # takes the name, so that two at once cannot choose the same
        except FileExistsError:
            if reuse_identical and _holds(path, data):
                return path
        else:
            break
    partial = path.with_name(f".apostil-{secrets.token_hex(6)}")
    try:
        partial.write_bytes(data)
        return partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        path.unlink()
        raise


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
