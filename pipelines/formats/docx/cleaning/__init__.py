"""Cleans a Word file."""

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning import office
from apostil.pipelines.formats.cleaning.parts import Parts
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.docx.cleaning import hidden, metadata
from apostil.pipelines.formats.docx.cleaning.locator import Locator
from apostil.pipelines.formats.docx.source import DocxSource


def clean(document: Document[DocxSource], sweep: Sweep) -> bytes:
    """Returns the copy, or nothing if the sweep is only listing."""
    package = document.source.package.working_copy()
    parts = Parts(package, Locator(document) if sweep.listing else lambda part, element: "")
    office.begin(parts, sweep)
    if sweep.comments:
        metadata.remove_comments(parts, sweep)
    hidden.remove(parts, document.source, sweep)
    metadata.remove(parts, sweep)
    return office.finish(parts, sweep)
