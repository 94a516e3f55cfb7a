"""Word documents: .docx, and the macro-enabled and template files of the same make."""

from apostil.pipelines.formats.docx.reader import read
from apostil.pipelines.formats.docx.writer import annotate

__all__ = ["annotate", "read"]
