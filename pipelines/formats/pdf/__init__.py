"""PDF: read with PDFium, and annotated by an update appended to the file."""

from apostil.pipelines.formats.pdf.embedded import attachments
from apostil.pipelines.formats.pdf.reader import read
from apostil.pipelines.formats.pdf.writer import annotate

__all__ = ["annotate", "attachments", "read"]
