"""The threaded comments of Microsoft 365 ([MS-PPTX]), which name their slide, shape and words."""

import uuid
from collections.abc import Iterator

from lxml import etree

from apostil.pipelines.formats.drawingml import DRAWING, STRICT_DRAWING, paragraphs
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx import geometry, markup
from apostil.pipelines.formats.pptx.deck import MODERN_RELATIONSHIPS, Comment, Deck, Draft, Slide, add_part
from apostil.pipelines.note import initials

_P188 = "http://schemas.microsoft.com/office/powerpoint/2018/8/main"
_PC = "http://schemas.microsoft.com/office/powerpoint/2013/main/command"
_AC = "http://schemas.microsoft.com/office/drawing/2013/main/command"
_COMMENTS_TYPE = "application/vnd.ms-powerpoint.comments+xml"
_AUTHORS_TYPE = "application/vnd.ms-powerpoint.authors+xml"
_COMMENTS_EXTENSION = "{6950BFC3-D8DA-4A85-94F7-54DA5524770B}"
_NO_GUID = "{00000000-0000-0000-0000-000000000000}"
_MONIKERS = {"sp": "spMk", "graphicFrame": "graphicFrameMk"}
_ANY_MONIKER = [f"{{{_AC}}}{kind}Mk" for kind in ("sp", "graphicFrame", "grpSp", "pic", "cxnSp", "ink")]


def comments(deck: Deck, slide: Slide) -> Iterator[Comment]:
    """Each followed by its replies."""
    if not (link := slide.comments_link(modern=True)):
        return
    for thread in deck.package.xml(link.part).iterchildren("{*}cm"):
        shape_ids = [moniker.get("id") for moniker in thread.iter(_ANY_MONIKER)]  # groups come first
        shape_id = shape_ids[-1] if shape_ids else None
        characters = None
        if (words := markup.descendant(thread, "txMk")) is not None:
            start = markup.number(words, "cp")
            characters = range(start, start + markup.number(words, "len"))
        position = geometry.point(markup.child(thread, "pos"))
        for entry in (thread, *thread.iter("{*}reply")):
            if (body := markup.child(entry, "txBody")) is not None:
                text = "\n".join(paragraph.text for paragraph in paragraphs(body))
                yield Comment(
                    text, deck.authors.get(entry.get("authorId"), ""), shape_id, characters, position
                )


def write(deck: Deck, package: WorkingCopy, drafts: dict[Slide, list[Draft]], name: str, date: str) -> None:
    author_id = _author_id(deck, package, name)
    drawing = STRICT_DRAWING if "purl.oclc.org" in deck.relationships else DRAWING
    for slide, new in drafts.items():
        creation = slide.root.find("{*}cSld/{*}extLst/{*}ext/{*}creationId")
        creation_id = 0 if creation is None else markup.number(creation, "val")
        listing = _comment_list(deck, package, slide, creation_id, drawing)
        for draft in new:
            comment = markup.add(listing, "cm", id=_guid(), authorId=author_id, created=date)
            _anchor(comment, draft, {"cId": str(creation_id), "sldId": slide.id})
            _body(comment, draft.text, drawing)


def _anchor(comment: Element, draft: Draft, slide_moniker: dict[str, str]) -> None:
    shape = draft.shape
    moniker = _MONIKERS.get(markup.name(shape.element)) if shape and shape.id else None
    if moniker:
        kind = "txMkLst" if draft.words else "deMkLst"
        anchor = etree.SubElement(comment, f"{{{_AC}}}{kind}", nsmap={"ac": _AC})
    else:
        anchor = etree.SubElement(comment, f"{{{_PC}}}sldMkLst", nsmap={"pc": _PC})
    etree.SubElement(anchor, f"{{{_PC}}}docMk", nsmap={"pc": _PC})
    etree.SubElement(anchor, f"{{{_PC}}}sldMk", slide_moniker, nsmap={"pc": _PC})
    if shape and moniker:
        creation = shape.element.find("*/{*}cNvPr/{*}extLst/{*}ext/{*}creationId")
        guid = _NO_GUID if creation is None else creation.get("id", _NO_GUID)
        markup.add(anchor, moniker, id=shape.id, creationId=guid)
        if words := draft.words:
            marked = markup.add(
                anchor, "txMk", cp=str(words.characters.start), len=str(len(words.characters))
            )
            markup.add(marked, "context", len=str(words.whole_length), hash=str(words.whole_hash))
    markup.add(comment, "pos", **geometry.attributes(draft.position - (draft.corner if moniker else 0)))


def _body(comment: Element, text: str, drawing: str) -> None:
    body = markup.add(comment, "txBody")
    for name in ("bodyPr", "lstStyle"):
        etree.SubElement(body, f"{{{drawing}}}{name}", nsmap={"a": drawing})
    for line in text.split("\n"):
        paragraph = etree.SubElement(body, f"{{{drawing}}}p", nsmap={"a": drawing})
        if line:
            markup.add(markup.add(paragraph, "r"), "t").text = line


def _author_id(deck: Deck, package: WorkingCopy, name: str) -> str:
    if part := deck.related("authors"):
        for author in deck.package.xml(part).iterchildren("{*}author"):
            if author.get("name") == name and (known := author.get("id")):
                return known
        listing = package.edit(part)
    else:
        listing = etree.Element(f"{{{_P188}}}authorLst", nsmap={"p188": _P188})
        add_part(package, deck.part, "authors", listing, _AUTHORS_TYPE, f"{MODERN_RELATIONSHIPS}/authors")
    guid = _guid()
    markup.add(listing, "author", id=guid, name=name, initials=initials(name), userId=name, providerId="None")
    return guid


def _comment_list(deck: Deck, package: WorkingCopy, slide: Slide, creation_id: int, drawing: str) -> Element:
    if link := slide.comments_link(modern=True):
        listing, link_id = package.edit(link.part), link.id
    else:
        listing = etree.Element(f"{{{_P188}}}cmLst", nsmap={"a": drawing, "p188": _P188})
        stem = f"comments/modernComment_{int(slide.id) if slide.id.isdecimal() else 0:X}_{creation_id:X}"
        link_id = add_part(
            package, slide.part, stem, listing, _COMMENTS_TYPE, f"{MODERN_RELATIONSHIPS}/comments"
        )
    _point_to_comments(deck, package, slide, link_id)
    return listing


def _point_to_comments(deck: Deck, package: WorkingCopy, slide: Slide, link_id: str) -> None:
    """PowerPoint finds a slide's modern comments through this extension, not through the relationship."""
    attribute = f"{{{deck.relationships}}}id"
    reference = markup.descendant(slide.root, "commentRel")
    if reference is not None and reference.get(attribute) == link_id:
        return
    root = package.edit(slide.part)
    if (reference := markup.descendant(root, "commentRel")) is None:
        if (extensions := markup.child(root, "extLst")) is None:
            extensions = markup.add(root, "extLst")
        extension = markup.add(extensions, "ext", uri=_COMMENTS_EXTENSION)
        namespaces = {"p188": _P188, "r": deck.relationships}
        reference = etree.SubElement(extension, f"{{{_P188}}}commentRel", nsmap=namespaces)
    reference.set(attribute, link_id)


def _guid() -> str:
    return f"{{{str(uuid.uuid4()).upper()}}}"
