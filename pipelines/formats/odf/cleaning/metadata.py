"""Removes an OpenDocument file's comments, and what its content records of who worked on it and where."""

import re

from lxml import etree

from apostil.pipelines.formats.cleaning.sweep import NO_DATE, Sweep, file_name, is_local_path
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.cleaning.trees import Trees
from apostil.pipelines.formats.odf.names import DC, DRAW, OFFICEOOO, SVG, TABLE, TEXT

HREF = "{http://www.w3.org/1999/xlink}href"
_COMMENTS = (names.ANNOTATION, names.SLIDE_ANNOTATION)
# Without their properties, these would go blank when the file is opened.
_PROPERTY_FIELDS = (
    *("initial-creator", "creator", "title", "subject", "keywords", "description", "user-defined"),
    *("creation-date", "creation-time", "modification-date", "modification-time", "print-date", "print-time"),
    *("printed-by", "editing-cycles", "editing-duration", "template-name"),
)
_SOURCES = (
    *(DRAW + name for name in ("image", "object", "object-ole", "plugin", "floating-frame")),
    TEXT + "section-source",
    TEXT + "alphabetical-index-auto-mark-file",
    names.STYLE + "background-image",
    names.PRESENTATION + "sound",
)
_SIGNED = {"creator-initials", "sender-initials", "date-string"}


def remove(trees: Trees, sweep: Sweep, *, keeps_changes: bool) -> None:
    for holder in trees.all(*_COMMENTS, names.CHANGE_INFO):
        for detail in list(holder.iterchildren("*")):
            if detail.tag == DC + "creator":
                detail.text = sweep.pseudonym(detail.text or "")
            elif detail.tag == DC + "date":
                detail.text = NO_DATE
            elif local_name(detail) in _SIGNED or (holder.tag == names.CHANGE_INFO and sweep.comments):
                holder.remove(detail)  # which for a change is the comment on it
    for comment in trees.all(*_COMMENTS, names.ANNOTATION_END) if sweep.comments else ():
        trees.take_out(comment)
        sweep.took("comment", comment.tag != names.ANNOTATION_END)
    for history in trees.all(TABLE + "tracked-changes"):  # which keeps the changes that were settled too
        if keeps_changes:
            sweep.leave("change history")
        elif len(history):
            history[:] = []
            sweep.took("change history")
    for field in trees.all(*(TEXT + name for name in _PROPERTY_FIELDS)):
        if field.text != "???" and field.text:  # a sheet's header has that in place of the value
            trees.take_out(field, leaving=field.text)
            sweep.took("document property")
    _editing_ids(trees, sweep)
    _variables(trees, sweep)
    _paths(trees, sweep)


def _editing_ids(trees: Trees, sweep: Sweep) -> None:
    keys = (OFFICEOOO + "rsid", OFFICEOOO + "paragraph-rsid")
    marked = [one for one in trees.all(names.STYLE + "text-properties") if any(map(one.get, keys))]
    for properties in marked:
        etree.strip_attributes(properties, *keys)
    sweep.took("editing ids", bool(marked))


def _variables(trees: Trees, sweep: Sweep) -> None:
    """Removes the variables that no field shows or counts on, and lists the others that none shows."""
    if not (declared := trees.all(TEXT + "user-field-decl")):
        return
    shown = {one.get(TEXT + "name") for one in trees.all(TEXT + "user-field-get", TEXT + "user-field-input")}
    formulas = (value for root, _ in trees.roots for value in root.xpath(_FORMULAS))
    counted = set(re.findall(r"\w+", " ".join(formulas)))
    for declaration in declared:
        if (name := declaration.get(TEXT + "name", "")) not in shown:
            if counted.intersection(re.findall(r"\w+", name)):
                sweep.leave("document variable")
            else:
                trees.take_out(declaration)
                sweep.took("document variable")


_FORMULAS = "//@*[local-name() = 'formula' or local-name() = 'condition']"


def _paths(trees: Trees, sweep: Sweep) -> None:
    for source in trees.all(*_SOURCES):
        if is_local_path(path := source.get(HREF, "")) or (path.startswith("../") and path.count("/") > 1):
            source.set(HREF, f"../{file_name(path)}")
            sweep.took("file path")
    for description in trees.all(SVG + "title", SVG + "desc"):
        if is_local_path(description.text or ""):
            description.text = None
            sweep.took("file path")
