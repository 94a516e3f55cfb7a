"""OpenDocument text documents, spreadsheets and presentations."""

from collections.abc import Sequence

from apostil.pipelines.document import Document, Progress, unreported
from apostil.pipelines.formats.odf import odp, ods, ods_notes, odt, odt_comments
from apostil.pipelines.formats.odf.source import Source
from apostil.pipelines.formats.package import Package
from apostil.pipelines.note import Copy, Note

_READERS = {"odt": odt.read, "ods": ods.read, "odp": odp.read}
_WRITERS = {"odt": odt_comments.annotate, "ods": ods_notes.annotate, "odp": odp.annotate}


def read(package: Package, kind: str, progress: Progress) -> Document[Source]:
    return _READERS[kind](Source(package, kind), progress)


def annotate(document: Document[Source], notes: Sequence[Note], author: str) -> Copy:
    if not notes:
        return Copy(document.source.package.data)
    if document.source.changed:
        # Writers change the tree in place: most documents are written once, and so need no copy of it.
        document = read(document.source.package, document.format, unreported)
    document.source.changed = True
    return _WRITERS[document.format](document, notes, author)
