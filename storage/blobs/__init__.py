"""Files by name, such as "jobs/ID/input-0". The methods block, so a server calls them in a thread."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote


class Download(NamedTuple):
    name: str
    filename: str
    media_type: str

    @property
    def disposition(self) -> str:
        plain = "".join(c if c.isascii() and (c.isalnum() or c in " ._-()") else "_" for c in self.filename)
        return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(self.filename, safe='')}"


class Blobs(Protocol):
    """Raises `MissingFile` for a name that it does not have, and `StorageError` when it cannot be used."""

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        """Returns once all are durable. A path must be in the scratch folder, and stay as it is."""

    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes: ...

    def local(self, name: str, scratch: Path) -> Path:
        """A path to read the file from, in `scratch` if it had to be fetched."""

    def copy(self, source: str, target: str) -> None: ...

    def delete(self, name: str) -> None:
        """One file, or all under a name that ends in a slash."""

    def listing(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Each name under a prefix that is empty or ends in a slash, with the time when it was written."""

    def link(self, download: Download, seconds: int, base_url: str) -> str:
        """An address that needs no key, and is new each time."""
