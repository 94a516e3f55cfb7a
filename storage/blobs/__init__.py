"""Files by name, such as "jobs/ID/input-0". The methods block, so a server calls them in a thread."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote


class Download(NamedTuple):
    """A stored file, and the name and type under which a link serves it."""

    name: str
    filename: str
    media_type: str

    @property
    def disposition(self) -> str:
        plain = "".join(c if c.isascii() and (c.isalnum() or c in " ._-()") else "_" for c in self.filename)
        return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(self.filename, safe='')}"


class Blobs(Protocol):
    """A file store. It raises `MissingFile` for an unknown name, and `StorageError` when it is unusable."""

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        """Stores the files, and returns once all are durable.

        A path must be in the scratch folder, and stay as it is.
        """

    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes: ...

    def local(self, name: str, scratch: Path) -> Path:
        """Returns a path to read the file from, in `scratch` if it had to be fetched."""

    def copy(self, source: str, target: str) -> None: ...

    def delete(self, name: str) -> None:
        """Deletes one file, or all under a name that ends in a slash."""

    def listing(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Yields each name under a prefix that is empty or ends in a slash, with when it was written."""

    def link(self, download: Download, seconds: int, base_url: str) -> str:
        """Returns an address that needs no key, and is new each time."""
