"""Makes changes in a Word file, and describes what comes of them."""

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import Span
from apostil.pipelines.document.changes import Accept, Insert, Reject, Replace, Run
from apostil.pipelines.document.word_diff import edits
from tests.pipelines.formats.docx.readback import attribute, name, roots

_STORIES = {"document", "footnotes", "endnotes", "hdr", "ftr"}
_HISTORY = {"ins", "del", "moveTo", "moveFrom"}


def changed(data, *changes, track=True):
    return apply(formats.read(data), changes, "Reviewer", track=track)


def settled(data, *, accept, author=None):
    """The file with all revisions settled, or those of one author."""
    ids = tuple(r.id for r in formats.read(data).revisions if author in {None, r.author})
    return changed(data, (Accept if accept else Reject)(ids)).data if ids else data


def insert(block, *lines, **options):
    return Insert(block, paragraphs=tuple((Run(line),) for line in lines), **options)


def insert_row(block, *cells, **options):
    return Insert(block, cells=tuple(((Run(cell),),) for cell in cells), **options)


def replacement(document, spans, text, **options):
    spans = tuple(Span(*span) for span in spans)
    return Replace(spans, text, tuple(edits(document, spans, document.words(spans), text)), **options)


def lines(data):
    """Each block that is not deleted, after its number."""
    return [f"{x.label} {x.text}".strip() for x in formats.read(data).blocks if not x.deleted]


def structure(data):
    """All that a file shows and how it is set, with its revisions, however its runs are cut."""
    return [_described(root) for root in roots(data, _STORIES)]


def _described(element):
    kind = name(element)
    if kind == "r":
        looks = [entry for child in element if name(child) == "rPr" for entry in _described(child)]
        content = (child for child in element if name(child) not in {"rPr", "commentReference"})
        return [(shown, looks) for child in content for shown in _shown(child)]
    inside = [entry for child in element for entry in _described(child)]
    if kind in _HISTORY and len(element):
        return [(kind, attribute(element, "author"), entry) for entry in inside]
    if kind.startswith("commentRange") or (kind.endswith("Pr") and not inside):
        return []
    if kind in {"hyperlink", "smartTag"}:
        return [(kind, entry) for entry in inside]
    values = sorted(value for key, value in element.items() if not key.endswith(("}id", "Ignorable")))
    return [(kind, values, inside)]


def _shown(element):
    return list(element.text or "") if name(element) in {"t", "delText"} else _described(element)
