"""OpenDocument text documents."""

from apostil.pipelines.formats.odf.odt.reader import read
from apostil.pipelines.formats.odf.odt.redlining import redline
from apostil.pipelines.formats.odf.odt.writer import CAPABILITIES, write

__all__ = ["CAPABILITIES", "read", "redline", "write"]
