"""Cleans an OpenDocument text, spreadsheet or presentation."""

from typing import Any

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.odf.cleaning import hidden, metadata, package, sheets, slides, visible
from apostil.pipelines.formats.odf.cleaning.trees import Trees
from apostil.pipelines.formats.odf.source import OdfSource


def clean(document: Document[OdfSource[Any]], sweep: Sweep) -> bytes:
    """Returns the copy, or nothing if the sweep is only listing."""
    trees = Trees(document)
    package.note_unused(trees.package, sweep)
    metadata.remove(trees, sweep, keeps_changes=bool(document.revisions))
    if document.format == "ods":
        sheets.remove_hidden(trees, document, sweep)
    elif document.format == "odp":
        slides.remove_hidden(trees, sweep)
    hidden.remove(trees, sweep)
    trees.finish()
    if sweep.listing:
        visible.list_remaining(trees, sweep)
    return package.finish(trees.package, sweep)
