"""The data folder. A file named `format` marks it as ours, and gives the version of what it holds."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from apostil.storage.errors import StorageError, UnusableData
from apostil.storage.migration import FORMAT_VERSION, readable_version

_STAMP = "format"
_LEFT_BY_THE_SYSTEM = {"lost+found", ".DS_Store"}


def prepare(folder: Path) -> int:
    """Creates the folder or takes an empty one, and returns its version. Any other must be ours already."""
    stamp = folder / _STAMP
    with _explained(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not {path.name for path in folder.iterdir()} - _LEFT_BY_THE_SYSTEM:
            stamp.touch(0o600)
        # It is empty from here until the store has been opened, which is also how version 1 began it.
        text = (stamp.read_text(errors="replace").strip() or "1") if stamp.is_file() else ""
        if not text.isdecimal():
            raise UnusableData(
                f"The folder {folder} holds other things, and is no data folder of Apostil's. "
                "Nothing was changed. Set APOSTIL_DATA_DIR to a new or empty folder."
            )
        version = readable_version(text, f"The data folder {folder}")
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    return version


def stamp_as_current(folder: Path) -> None:
    with _explained(folder):
        staged = folder / f".{_STAMP}-{secrets.token_hex(6)}"
        staged.touch(0o600)
        staged.write_text(f"{FORMAT_VERSION}\n")
        staged.replace(folder / _STAMP)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"The data folder {folder} cannot be used ({error.strerror}). Correct APOSTIL_DATA_DIR."
        ) from None
