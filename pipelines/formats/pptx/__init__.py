"""PowerPoint presentations."""

from apostil.pipelines.formats.pptx.reader import read
from apostil.pipelines.formats.pptx.writer import annotate

__all__ = ["annotate", "read"]
