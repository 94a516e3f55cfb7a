"""Cleans a PDF. It is written afresh, since an appended update keeps all that went before."""

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.pdf.cleaning import annotations, covered, hidden, metadata, resources
from apostil.pipelines.formats.pdf.cleaning.graph import Graph, names_as_bytes
from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.source import PdfSource


def clean(document: Document[PdfSource], sweep: Sweep) -> bytes:
    """Returns the copy, or nothing if the sweep is only listing."""
    with names_as_bytes():
        graph = Graph(objects := Objects(document.source.pdf))
        metadata.remove_history(objects, graph, sweep)
        annotations.remove(graph, sweep)
        hidden.remove(document, graph, sweep)
        resources.remove_unused(graph, sweep)
        metadata.remove(graph, sweep)
        if not sweep.listing:
            return graph.written()
    covered.list_covered(document, sweep)
    return b""
