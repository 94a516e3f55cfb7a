"""PDF: read with PDFium, and annotated by an update appended to the file."""

from apostil.pipelines.formats.pdf.embedded import attachments
from apostil.pipelines.formats.pdf.reading.reader import read
from apostil.pipelines.formats.pdf.writing.writer import annotate

__all__ = ["annotate", "attachments", "read"]
