"""Word documents: .docx, and the macro-enabled and template files of the same make."""

from apostil.pipelines.formats.docx.reader import read

__all__ = ["read"]
