"""PDF: read with PDFium, and annotated by an update appended to the file."""

from apostil.pipelines.formats.pdf.embedded import attachments
from apostil.pipelines.formats.pdf.reader import read

__all__ = ["attachments", "read"]
