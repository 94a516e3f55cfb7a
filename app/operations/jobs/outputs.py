"""Writing a result into a user's own folder, where no file is ever overwritten."""

import itertools
import secrets
from pathlib import Path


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
