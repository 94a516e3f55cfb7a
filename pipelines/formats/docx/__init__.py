"""Word documents: .docx, and the macro-enabled and template files of the same make."""

from apostil.pipelines.formats.docx.reader import read
from apostil.pipelines.formats.docx.writer import CAPABILITIES, write

__all__ = ["CAPABILITIES", "read", "write"]
