"""Makes a redline of two text documents: the new one, with what the old one had put back as deleted."""

from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import Outcome
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor
from apostil.pipelines.formats.odf.elements import Signature
from apostil.pipelines.formats.odf.odt.reader import ParsedText
from apostil.pipelines.formats.odf.odt.redlining.blocks import BlockComparer
from apostil.pipelines.formats.odf.odt.redlining.importing import Importer
from apostil.pipelines.formats.odf.odt.redlining.margins import paired_margins
from apostil.pipelines.formats.odf.odt.redlining.untracked import Untracked
from apostil.pipelines.formats.odf.odt.tracking import Tracker
from apostil.pipelines.formats.odf.source import OdfSource
from apostil.pipelines.formats.redlining import Redline


def redline(
    old: Document[OdfSource[ParsedText]], new: Document[OdfSource[ParsedText]], author: str
) -> Redline:
    """Returns a file that reads as `new` once all is accepted, and as `old` once all is rejected."""
    earlier, parsed, signature = old.source.take().file, new.source.take(), Signature(author)
    tracker = Tracker(editor := ParagraphEditor(parsed.file), parsed.contents, signature)
    untracked = Untracked(editor, signature)
    stories = [(earlier.body, parsed.file.body), *paired_margins(earlier, parsed.file, untracked)]
    comparer = BlockComparer(importer := Importer(earlier, editor), tracker, untracked)
    for pair in stories:
        comparer.compare(*pair)
    untracked.write()
    comparer.apply()
    editor.finish()
    copy = parsed.file.copy([Outcome("tracked")], untracked.warnings(), importer.finish())
    return Redline(copy.data, copy.warnings)
