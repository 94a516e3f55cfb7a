"""Removes a workbook's notes, threads and history, and the names of those who worked on it."""

import re

from apostil.pipelines.formats.cleaning.parts import Parts
from apostil.pipelines.formats.cleaning.sweep import NO_DATE, Sweep
from apostil.pipelines.formats.package import Element

# Excel's VML need not be well-formed XML.
_SHAPE = re.compile(rb"<(\w+:|)shape\s[^>]*(?<!/)>.*?</\1shape\s*>", re.DOTALL)
_IS_NOTE = re.compile(rb"""ObjectType\s*=\s*["']Note["']""")
_DRAWN = re.compile(rb"<(?:\w+:)?(?:shape|rect|oval|line|group|roundrect)[\s>]")


def remove(parts: Parts, sweep: Sweep, *, keeps_changes: bool) -> None:
    package = parts.package
    _comment_authors(parts, sweep)
    if sweep.comments:
        sweep.took("comment", parts.drop("comments", "threadedComment"))
        parts.drop("person")
        _note_boxes(parts)
    parts.drop("documenttask", "documenttasks")
    sweep.took("personal view", parts.drop("namedSheetView"))
    for sharing in package.xml(parts.main).findall("{*}fileSharing[@userName]"):
        package.edit(parts.main)
        rename(sharing, "userName", sweep)
    for name in parts.named("pivotCacheDefinition"):
        if "refreshedBy" in package.xml(name).attrib:
            rename(package.edit(name), "refreshedBy", sweep)
    if not keeps_changes:
        sweep.took("change history", parts.drop("revisionHeaders"))
        parts.drop("usernames")
    for name in parts.named("revisionHeaders", "usernames"):
        for entry in package.edit(name).iter("{*}header", "{*}userInfo"):
            rename(entry, "userName" if "userName" in entry.attrib else "name", sweep)
            entry.set("dateTime", NO_DATE)
        sweep.leave("change history")
    for name in parts.named("revisionLog"):
        for entry in package.edit(name).iter("{*}rcmt"):
            rename(entry, "author", sweep)


def rename(element: Element, attribute: str, sweep: Sweep) -> None:
    """Puts a pseudonym in place of the name in an attribute."""
    if attribute in element.attrib:
        element.set(attribute, sweep.pseudonym(element.get(attribute, "")))


def _comment_authors(parts: Parts, sweep: Sweep) -> None:
    package = parts.package
    for name in parts.named("comments"):
        root, renamed = package.edit(name), {}
        for author in root.iter("{*}author"):
            if (own := author.text or "") and not own.startswith("tc="):  # which stands for a thread
                author.text = renamed[own] = sweep.pseudonym(own)
        for text in root.iter("{*}t"):  # Excel begins a note with its author's name
            own, colon, rest = (text.text or "").partition(":")
            if colon and own.strip() in renamed:
                text.text = f"{own.replace(own.strip(), renamed[own.strip()])}:{rest}"
    for name in parts.named("person"):
        for person in package.edit(name).iter("{*}person"):
            rename(person, "displayName", sweep)
            person.attrib.update({"userId": person.get("displayName", ""), "providerId": "None"})
    for name in parts.named("threadedComment"):
        for post in package.edit(name).iter("{*}threadedComment"):
            post.attrib.pop("dT", None)


def _note_boxes(parts: Parts) -> None:
    """Removes the boxes of notes from the old kind of drawing, which form controls share."""
    package = parts.package
    for name in parts.named("vmlDrawing"):
        data = package.read(name)
        rest = _SHAPE.sub(lambda shape: b"" if _IS_NOTE.search(shape[0]) else shape[0], data)
        if rest == data:
            continue
        package.put(name, rest)
        if not _DRAWN.search(rest):
            source, link = parts.reached[name.lower()]
            parts.unlink(source, [one for one in parts.relationships(source) if one.get("Id") == link.id])
