"""PDF: read with PDFium, and annotated by an update appended to the file."""

from apostil.pipelines.formats.pdf.embedded import attachments
from apostil.pipelines.formats.pdf.reading.reader import read
from apostil.pipelines.formats.pdf.writing.writer import CAPABILITIES, write

__all__ = ["CAPABILITIES", "attachments", "read", "write"]
