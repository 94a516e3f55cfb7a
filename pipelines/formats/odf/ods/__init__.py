"""OpenDocument spreadsheets."""

from apostil.pipelines.formats.odf.ods.reader import read
from apostil.pipelines.formats.odf.ods.writer import CAPABILITIES, write

__all__ = ["CAPABILITIES", "read", "write"]
