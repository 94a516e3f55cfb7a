"""What a document keeps of its file for the writer."""

from collections.abc import Callable
from typing import Generic, TypeVar

from apostil.pipelines.formats.package import Package

Parsed = TypeVar("Parsed")


class OdfSource(Generic[Parsed]):
    """Gives each writer a parsed file of its own to change."""

    def __init__(self, package: Package, parsed: Parsed, parse: Callable[[Package], Parsed]) -> None:
        self.package, self._unused, self._parse = package, [parsed], parse

    def take(self) -> Parsed:
        """Returns what the reader parsed, and from the second time on parses the package anew.

        Most documents are written once, and so pay for no copy of their tree.
        """
        return self._unused.pop() if self._unused else self._parse(self.package)
