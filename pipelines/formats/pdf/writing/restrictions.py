"""What a PDF's permissions and signatures say about adding comments."""

from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.objects import Objects
from apostil.pipelines.formats.pdf.pdfium.document import Pdf

_MAY_ANNOTATE = 1 << 5
_ANNOTATING = 3  # the lowest level of a certification or lock that allows comments
_DEFAULT_LEVEL = 2


def forbidden_by_permissions(pdf: Pdf) -> bool:
    return not c.FPDF_GetDocUserPermissions(pdf.handle) & _MAY_ANNOTATE


def signature_levels(objects: Objects) -> list[int]:
    """Returns how much each signature lets others change: from 1 (nothing) to 3 (comments too)."""
    certification = objects.get(objects.get(objects.catalog, "/Perms"), "/DocMDP")
    levels = [_level(objects, certification, None)] if certification else []
    for field in _signature_fields(objects):
        if signature := objects.get(field, "/V"):
            levels.append(_level(objects, signature, objects.get(field, "/Lock")))
    return levels


def forbidden_by_signature(levels: list[int]) -> bool:
    return any(level < _ANNOTATING for level in levels)


def _level(objects: Objects, signature: Any, lock: Any) -> int:
    levels: list[int] = [objects.integer(lock, "/P") or _ANNOTATING]
    for reference in map(objects.resolve, objects.array(signature, "/Reference")):
        method = objects.get(reference, "/TransformMethod")
        if method in ("/DocMDP", "/FieldMDP"):
            default = _DEFAULT_LEVEL if method == "/DocMDP" else _ANNOTATING
            levels.append(objects.integer(objects.get(reference, "/TransformParams"), "/P") or default)
    return min(levels)


def _signature_fields(objects: Objects) -> Iterator[Any]:
    if b"/ByteRange" not in objects.data:  # a signature cannot be packed, and a form can be long
        return
    pending = list(objects.array(objects.get(objects.catalog, "/AcroForm"), "/Fields"))
    seen = set(map(repr, pending))
    for field in map(objects.resolve, pending):
        if objects.get(objects.get(field, "/V"), "/ByteRange"):
            yield field
        kids = [kid for kid in objects.array(field, "/Kids") if repr(kid) not in seen]
        seen.update(map(repr, kids))
        pending += kids
