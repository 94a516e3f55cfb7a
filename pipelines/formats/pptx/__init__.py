"""PowerPoint presentations."""

from apostil.pipelines.formats.pptx.reader import read
from apostil.pipelines.formats.pptx.writer import CAPABILITIES, write

__all__ = ["CAPABILITIES", "read", "write"]
