"""Removes a Word file's comments, and what it records of who worked on it, when and where."""

import re

from lxml import etree

from apostil.pipelines.formats.cleaning.office import remove_elements
from apostil.pipelines.formats.cleaning.parts import Parts
from apostil.pipelines.formats.cleaning.sweep import NO_DATE, Kind, Sweep
from apostil.pipelines.formats.docx import thread_edits
from apostil.pipelines.formats.docx.cleaning import fields
from apostil.pipelines.formats.docx.tree import Tree, mentions
from apostil.pipelines.formats.elements import detach, local_name
from apostil.pipelines.formats.package import Element

STORIES = ("footnotes", "endnotes", "header", "footer", "comments", "glossaryDocument")
_SETTINGS: dict[str, Kind] = {
    "rsids": "editing ids",
    "docId": "editing ids",
    "docVar": "document variable",
    "attachedTemplate": "template path",
    "saveThroughXslt": "file path",
    "mailMerge": "mail merge source",
}
# Without their properties, these would turn into errors or blanks when Word updates them.
_PROPERTY_FIELDS = {
    *("AUTHOR", "LASTSAVEDBY", "TITLE", "SUBJECT", "KEYWORDS", "COMMENTS", "TEMPLATE", "INFO", "REVNUM"),
    *("CREATEDATE", "SAVEDATE", "PRINTDATE", "EDITTIME", "DOCPROPERTY", "DOCVARIABLE"),
}
_LINKING_FIELDS = {"INCLUDETEXT", "INCLUDEPICTURE", "LINK", "DDE", "DDEAUTO", "RD", "DATABASE"}
_PATH = re.compile(r"\b[A-Za-z]:[\\/]|\\\\\\\\|file:|/(?:Users|home|Volumes|var/folders)/")
_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_SESSIONS = ("rsidR", "rsidRPr", "rsidRDefault", "rsidP", "rsidDel", "rsidSect", "rsidTr")


def remove_comments(parts: Parts, sweep: Sweep) -> None:
    package, keys = parts.package, set[str]()
    for name in (parts.main, *parts.named(*STORIES)):
        if mentions(package, name, b"comment"):
            tree = Tree(package.xml(name))
            keys.update(tree.get(one, "id") for one in tree.all("comment", *thread_edits.MARKERS))
    thread_edits.remove_comments(package, keys)
    for name in parts.named("glossaryDocument"):
        remove_elements(parts, name, thread_edits.MARKERS)
    sweep.took("comment", len(keys))
    sweep.took("unused content", bool(parts.drop("comments", "commentsExtended", "commentsIds")) and not keys)


def remove(parts: Parts, sweep: Sweep) -> None:
    """Removes the metadata. Comments and changes that stay get pseudonyms, and lose their dates."""
    package = parts.package
    for name in parts.named("people"):
        for person in package.xml(name).iterchildren("*"):
            sweep.pseudonym(thread_edits.attribute(person, "author"))
    if parts.drop("people", "commentsExtensible", "documenttasks") and not sweep.removed["author name"]:
        sweep.took("application data")
    for name in parts.named("settings"):
        for element, kind in _SETTINGS.items():
            sweep.took(kind, remove_elements(parts, name, [element]))
        remove_elements(parts, name, ["docVars", "linkStyles"])
    unnamed = parts.drop(
        "attachedTemplate", "mailMergeSource", "mailMergeHeaderSource", "recipientData", "transform"
    )
    sweep.took("file path", bool(unnamed) and not {"template path", "mail merge source"} & set(sweep.removed))
    for name in (parts.main, *parts.named(*STORIES, "styles", "stylesWithEffects", "numbering")):
        _story(parts, name, sweep)


def _story(parts: Parts, name: str, sweep: Sweep) -> None:
    package = parts.package
    tree, before = Tree(package.xml(name)), sweep.removed.total()
    has_ids = tree.name(tree.root) != "comments" and mentions(
        package, name, b"paraId="
    )  # replies hang on them
    last_edits = [one for one in tree.all("bookmarkStart") if tree.get(one, "name") == "_GoBack"]
    if has_ids or last_edits or mentions(package, name, b":rsid"):
        ids = [tree.w + session for session in _SESSIONS] + [_W14 + "paraId", _W14 + "textId"] * has_ids
        keys = {tree.get(one, "id") for one in last_edits}
        ends = [one for one in tree.all("bookmarkEnd") if tree.get(one, "id") in keys]
        going = [*tree.all("rsid"), *last_edits, *ends]
        sweep.took("editing ids", bool(going) or _has_attribute(tree.root, ids))
        etree.strip_attributes(tree.root, *ids)
        for element in going:
            detach(element)
    is_signed = _without_authors(tree, sweep)
    # A control that is bound to a property would be emptied with it.
    sweep.took("custom XML", remove_elements(parts, name, ["dataBinding"]))
    for field in fields.fields(tree):
        has_path = bool(_PATH.search(field.code))
        if field.name in _PROPERTY_FIELDS or (field.name in _LINKING_FIELDS and has_path):
            fields.unlink(tree, field)
            sweep.took("file path" if has_path else "document property")
        elif field.name == "HYPERLINK" and has_path:
            sweep.leave("link to a local file", parts.locate(name, field.elements[0]))
    for permission in tree.all("permStart"):
        if tree.get(permission, "ed"):  # the person who may edit there
            sweep.leave("author name", parts.locate(name, permission))
    if is_signed or sweep.removed.total() > before:
        package.edit(name)


def _has_attribute(root: Element, names: list[str]) -> bool:
    wanted = set(names)
    return any(not wanted.isdisjoint(element.keys()) for element in root.iter("*"))


def _without_authors(tree: Tree, sweep: Sweep) -> bool:
    """Takes the names and dates from comments and changes, and returns whether there are any of those."""
    authors = etree.ETXPath(f"descendant-or-self::*/@{tree.w}author")(tree.root)
    signed: list[Element] = [author.getparent() for author in authors]
    for element in signed:
        element.set(tree.w + "author", sweep.pseudonym(tree.get(element, "author")))
        for key, _ in element.items():
            if key.rpartition("}")[2] in {"date", "dateUtc", "initials"}:
                del element.attrib[key]
        if local_name(element) in {"moveFromRangeStart", "moveToRangeStart"}:
            element.set(tree.w + "date", f"{NO_DATE}Z")
    return bool(signed)
