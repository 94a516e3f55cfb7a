"""OpenDocument presentations."""

from apostil.pipelines.formats.odf.odp.reader import read
from apostil.pipelines.formats.odf.odp.writer import CAPABILITIES, write

__all__ = ["CAPABILITIES", "read", "write"]
