"""Excel workbooks."""

from apostil.pipelines.formats.xlsx.reader import read
from apostil.pipelines.formats.xlsx.writer import CAPABILITIES, write

__all__ = ["CAPABILITIES", "read", "write"]
