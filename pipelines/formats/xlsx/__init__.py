"""Excel workbooks."""

from apostil.pipelines.formats.xlsx.reader import read
from apostil.pipelines.formats.xlsx.writer import annotate

__all__ = ["annotate", "read"]
