"""Word documents: .docx, and the macro-enabled and template files of the same make."""

from apostil.pipelines.document import Document
from apostil.pipelines.formats.docx.reader import read
from apostil.pipelines.formats.docx.source import DocxSource
from apostil.pipelines.formats.docx.updated_fields import updated_fields
from apostil.pipelines.formats.docx.writer import CAPABILITIES, write
from apostil.pipelines.formats.redlining import Redline

__all__ = ["CAPABILITIES", "read", "redline", "updated_fields", "write"]


def redline(old: Document[DocxSource], new: Document[DocxSource], author: str) -> Redline:
    """Returns the new version with tracked changes that lead to it from the old."""
    from apostil.pipelines.formats.docx.comparison.redline import write_redline  # most jobs compare nothing

    return write_redline(old, new, author)
