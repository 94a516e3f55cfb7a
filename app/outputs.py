"""Writing a result into a user's own folder."""

import itertools
import secrets
from pathlib import Path


def save(target: Path, data: bytes) -> Path:
    """The file appears whole or not at all."""
    partial = target.with_name(f".apostil-{secrets.token_hex(6)}")
    try:
        partial.write_bytes(data)
        return partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def save_as_new(target: Path, data: bytes) -> Path:
    """Under a numbered name if another file has this one: its owner may have worked on it since."""
    for number in itertools.count(1):
        path = target if number == 1 else target.with_stem(f"{target.stem}-{number}")
        if not path.exists():
            return save(path, data)
        if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
            break
    return path
