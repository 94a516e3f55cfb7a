"""Removes a PDF's comments and hidden form fields, or the names and dates of the comments that stay."""

from typing import Any

from pypdf.generic import ArrayObject, DictionaryObject, NameObject, TextStringObject

from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.pdf.cleaning.graph import Graph, entry, items, resolved
from apostil.pipelines.formats.pdf.source import OWN_NAME

_MAY_SIGN = {"/FreeText", "/Stamp", "/Ink"}
_DRAWINGS = {*_MAY_SIGN, "/Line", "/Square", "/Circle", "/Polygon", "/PolyLine"}
_NO_COMMENTS = {
    "/Link",
    "/Widget",
    "/Screen",
    "/Movie",
    "/3D",
    "/RichMedia",
    "/PrinterMark",
    "/TrapNet",
    "/Watermark",
}
_HIDDEN = 2  # the flag
_DARK = 0.2
_DRAWN = (
    "Stamps, drawings and text boxes on a PDF are comments, and were removed. If one is a signature or fills "
    'in a form, clean with `comments: "keep"`.'
)


def remove(graph: Graph, sweep: Sweep) -> None:
    for number, page in enumerate(graph.pages, 1):
        listed = [one for one in items(page, "/Annots") if isinstance(one, DictionaryObject)]
        for annotation in listed:
            if _goes(annotation, f"page {number}", sweep):
                graph.drop(annotation)
        if any(map(graph.is_dropped, listed)):
            kept = [one for one in entry(page, "/Annots") if not graph.is_dropped(resolved(one))]
            page[NameObject("/Annots")] = ArrayObject(kept)
    if sweep.removed:
        _untag(graph)


def _goes(annotation: DictionaryObject, location: str, sweep: Sweep) -> bool:
    kind = entry(annotation, "/Subtype")
    if kind == "/Widget":
        _hidden_value(annotation, location, sweep)
    if kind in _NO_COMMENTS:
        return False
    if _covers(annotation) or kind == "/FileAttachment":  # without its box, covered text would be laid bare
        said = (
            [annotation.pop(key, None) for key in ("/Contents", "/RC", "/Subj", "/Popup")]
            if sweep.comments
            else []
        )
        sweep.took("comment", any(said))
        if kind == "/Redact":
            sweep.leave("text under a box", location)
    elif sweep.comments:
        sweep.took("drawing or stamp" if kind in _DRAWINGS else "comment", kind != "/Popup")
        if kind in _MAY_SIGN and _DRAWN not in sweep.warnings:
            sweep.warnings.append(_DRAWN)
        return True
    elif kind != "/Popup":
        sweep.leave("drawing or stamp" if kind in _DRAWINGS else "comment", location)
    if isinstance(author := entry(annotation, "/T"), str):
        annotation[NameObject("/T")] = TextStringObject(pseudonym := sweep.pseudonym(author))
        if isinstance(state := entry(annotation, "/State"), str):
            annotation.pop("/RC", None)
            annotation[NameObject("/Contents")] = TextStringObject(f"{state} set by {pseudonym}")
    # A thread's latest state is told by its date.
    for key in ("/CreationDate", "/NM") + ("/M",) * ("/State" not in annotation):
        if key != "/NM" or not str(entry(annotation, key)).startswith(OWN_NAME):
            annotation.pop(key, None)
    return False


def _covers(annotation: DictionaryObject) -> bool:
    """Returns whether an annotation is there to hide something: a redaction, filled box or black marker."""
    kind, opacity = entry(annotation, "/Subtype"), entry(annotation, "/CA")
    if kind == "/Redact":
        return True
    colour = [one for one in items(annotation, "/C") if isinstance(one, int | float)]
    is_dark = bool(colour) and (colour[3] > 1 - _DARK if len(colour) == 4 else max(colour) < _DARK)
    is_opaque = not isinstance(opacity, int | float) or opacity > 1 - _DARK
    is_filled = kind in {"/Square", "/Circle", "/Polygon"} and bool(items(annotation, "/IC"))
    return is_opaque and (is_filled or (kind == "/Highlight" and is_dark))


def _hidden_value(widget: DictionaryObject, location: str, sweep: Sweep) -> None:
    """Empties a field that is hidden, unless another of its widgets shows the value."""
    field = widget if "/T" in widget else entry(widget, "/Parent")
    if (
        not _is_unseen(widget)
        or not isinstance(entry(field, "/V"), str)
        or entry(field, "/V") in {"", "/Off"}
    ):
        return
    if not all(map(_is_unseen, items(field, "/Kids"))):
        sweep.leave("hidden text", location)
    elif sweep.takes("hidden text", location):
        for holder in (field, *items(field, "/Kids")):
            for key in ("/V", "/DV", "/RV", "/AP", "/AS"):
                holder.pop(key, None)


def _is_unseen(widget: Any) -> bool:
    return isinstance(flags := entry(widget, "/F"), int) and bool(flags & _HIDDEN)


def _untag(graph: Graph) -> None:
    """Takes removed annotations out of the structure tree, whose elements may repeat their words."""
    for element in graph.dictionaries() if entry(graph.catalog, "/StructTreeRoot") else ():
        kids = entry(element, "/K") if "/S" in element else None
        listed = kids if isinstance(kids, list) else [dict.get(element, "/K")]
        kept = [kid for kid in listed if not graph.is_dropped(entry(resolved(kid), "/Obj"))]
        if kids is not None and len(kept) < len(listed):
            element[NameObject("/K")] = ArrayObject(kept)
            for key in ("/Alt", "/ActualText", "/T") if entry(element, "/S") == "/Annot" else ():
                element.pop(key, None)
