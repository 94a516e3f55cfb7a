"""Bytes in, bytes and findings out. Knows nothing of Redis, MCP or settings.

The names in `__all__` are the public interface, which docs/python.md describes.
"""

from apostil.pipelines.annotate import Annotated, annotate
from apostil.pipelines.apply import apply
from apostil.pipelines.cleaning import Cleaned, clean
from apostil.pipelines.comparing import Compared, compare
from apostil.pipelines.document import Block, Comment, Document, Revision, Span
from apostil.pipelines.document.changes import Change, Copy, Outcome
from apostil.pipelines.document.markdown import render
from apostil.pipelines.edit_request import EditRequest, EditResult
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.finding import Annotation, Finding
from apostil.pipelines.formats import read
from apostil.pipelines.views.differences import DifferenceEntry

__all__ = [
    "Annotated",
    "Annotation",
    "Block",
    "Change",
    "Cleaned",
    "Comment",
    "Compared",
    "Copy",
    "DifferenceEntry",
    "Document",
    "EditRequest",
    "EditResult",
    "Finding",
    "Outcome",
    "PipelineError",
    "Revision",
    "Span",
    "annotate",
    "apply",
    "clean",
    "compare",
    "read",
    "render",
]
