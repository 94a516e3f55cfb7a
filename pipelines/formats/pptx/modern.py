"""The threaded comments of Microsoft 365 ([MS-PPTX]), which name their slide, shape and words."""

from collections.abc import Iterator
from functools import cached_property

from lxml import etree

from apostil.pipelines.document.comment_text import initials
from apostil.pipelines.formats.drawingml import DRAWING, STRICT_DRAWING, paragraphs
from apostil.pipelines.formats.elements import (
    add_child,
    child,
    descendant,
    detach,
    ensured,
    integer,
    iso_date,
    new_guid,
)
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx import geometry
from apostil.pipelines.formats.pptx.deck import (
    MODERN_RELATIONSHIPS,
    Deck,
    Draft,
    Post,
    Slide,
    Thread,
    add_part,
)
from apostil.pipelines.formats.pptx.ranges import ShapeText, TextRange

_P188 = "http://schemas.microsoft.com/office/powerpoint/2018/8/main"
_PC = "http://schemas.microsoft.com/office/powerpoint/2013/main/command"
_AC = "http://schemas.microsoft.com/office/drawing/2013/main/command"
_COMMENTS_TYPE = "application/vnd.ms-powerpoint.comments+xml"
_AUTHORS_TYPE = "application/vnd.ms-powerpoint.authors+xml"
_COMMENTS_EXTENSION = "{6950BFC3-D8DA-4A85-94F7-54DA5524770B}"
_NO_GUID = "{00000000-0000-0000-0000-000000000000}"
_MONIKERS = {"sp": "spMk", "graphicFrame": "graphicFrameMk", "pic": "picMk"}
_ANY_MONIKER = [f"{{{_AC}}}{kind}Mk" for kind in ("sp", "graphicFrame", "grpSp", "pic", "cxnSp", "ink")]


def threads(deck: Deck, slide: Slide) -> Iterator[Thread]:
    """Yields the slide's modern comments, each with its replies."""
    if not (link := slide.comments_link(modern=True)):
        return
    for comment in deck.package.xml(link.part).iterchildren("{*}cm"):
        yield Thread(
            [_post(deck, entry) for entry in (comment, *comment.iter("{*}reply"))],
            link.part,
            True,
            geometry.point(child(comment, "pos")),
            shape_id(comment),
            _words(comment),
            comment.get("status") in {"resolved", "closed"},
        )


def shape_id(comment: Element) -> str | None:
    """Returns the id of the shape that a comment is on. Those of its groups come before it."""
    return [None, *(moniker.get("id") for moniker in comment.iter(_ANY_MONIKER))][-1]


def _post(deck: Deck, entry: Element) -> Post:
    body = child(entry, "txBody")
    text = "" if body is None else "\n".join(paragraph.text for paragraph in paragraphs(body))
    return Post(text, deck.authors.get(entry.get("authorId"), ""), iso_date(entry.get("created"), 0), entry)


def _words(comment: Element) -> TextRange | None:
    if (marked := descendant(comment, "txMk")) is None or (context := child(marked, "context")) is None:
        return None
    start = integer(marked.get("cp"))
    characters = range(start, start + integer(marked.get("len")))
    return TextRange(characters, integer(context.get("len")), integer(context.get("hash")))


class ModernWriter:
    """Adds and answers modern comments as one author."""

    def __init__(self, deck: Deck, package: WorkingCopy, name: str, date: str) -> None:
        self._deck, self._package, self._name, self._date = deck, package, name, date
        self._drawing = STRICT_DRAWING if "purl.oclc.org" in deck.relationships else DRAWING
        self._lists: dict[Slide, tuple[Element, dict[str, str]]] = {}  # and how a comment names the slide

    def add(self, slide: Slide, draft: Draft) -> None:
        if slide not in self._lists:
            creation = slide.root.find("{*}cSld/{*}extLst/{*}ext/{*}creationId")
            creation_id = 0 if creation is None else integer(creation.get("val"))
            listing = _comment_list(self._deck, self._package, slide, creation_id, self._drawing)
            self._lists[slide] = listing, {"cId": str(creation_id), "sldId": slide.id}
        listing, moniker = self._lists[slide]
        _anchor(comment := self._signed(listing, "cm"), draft, moniker)
        _body(comment, draft.text, self._drawing)

    def reply(self, slide: Slide, thread: Thread, text: str) -> None:
        comment = self._package.counterpart(thread.part, thread.posts[0].element)
        replies = ensured(comment, "replyLst")
        if (following := next(comment.iterchildren("{*}txBody", "{*}extLst"), None)) is not None:
            following.addprevious(replies)
        _body(self._signed(replies, "reply"), text, self._drawing)

    def _signed(self, parent: Element, name: str) -> Element:
        return add_child(parent, name, id=new_guid(), authorId=self._author, created=self._date)

    @cached_property
    def _author(self) -> str:
        return _author_id(self._deck, self._package, self._name)


def set_resolved(comment: Element, *, resolved: bool) -> None:
    if resolved:
        comment.set("status", "resolved")
    else:
        comment.attrib.pop("status", None)


def move_words(comment: Element, old: ShapeText, new: ShapeText) -> None:
    """Keeps a comment on its words in a changed text. If they are gone, PowerPoint shows it on the shape."""
    if (words := _words(comment)) and (moved := old.moved(words, new)):
        marked = descendant(comment, "txMk")
        assert marked is not None
        _set_words(marked, moved)


def forget_comments(package: WorkingCopy, slide: Slide) -> None:
    """Removes the extension that points a slide to its modern comments."""
    for extension in package.edit(slide.part).findall("{*}extLst/{*}ext"):
        if child(extension, "commentRel") is not None:
            detach(extension)


def _set_words(marked: Element, words: TextRange) -> None:
    marked.attrib.update({"cp": str(words.characters.start), "len": str(len(words.characters))})
    ensured(marked, "context").attrib.update({"len": str(words.whole_length), "hash": str(words.whole_hash)})


def _anchor(comment: Element, draft: Draft, slide_moniker: dict[str, str]) -> None:
    shape = draft.shape
    moniker = _MONIKERS.get(shape.kind) if shape and shape.id else None
    if moniker:
        kind = "txMkLst" if draft.words else "deMkLst"
        anchor = etree.SubElement(comment, f"{{{_AC}}}{kind}", nsmap={"ac": _AC})
    else:
        anchor = etree.SubElement(comment, f"{{{_PC}}}sldMkLst", nsmap={"pc": _PC})
    etree.SubElement(anchor, f"{{{_PC}}}docMk", nsmap={"pc": _PC})
    etree.SubElement(anchor, f"{{{_PC}}}sldMk", slide_moniker, nsmap={"pc": _PC})
    if shape and moniker:
        creation = None if shape.identity is None else descendant(shape.identity, "creationId")
        guid = _NO_GUID if creation is None else creation.get("id", _NO_GUID)
        add_child(anchor, moniker, id=shape.id, creationId=guid)
        if words := draft.words:
            _set_words(add_child(anchor, "txMk"), words)
    add_child(comment, "pos", **geometry.attributes(draft.position - (draft.corner if moniker else 0)))


def _body(comment: Element, text: str, drawing: str) -> None:
    body = add_child(comment, "txBody")
    for name in ("bodyPr", "lstStyle"):
        etree.SubElement(body, f"{{{drawing}}}{name}", nsmap={"a": drawing})
    for line in text.split("\n"):
        paragraph = etree.SubElement(body, f"{{{drawing}}}p", nsmap={"a": drawing})
        if line:
            add_child(add_child(paragraph, "r"), "t").text = line


def _author_id(deck: Deck, package: WorkingCopy, name: str) -> str:
    if part := deck.related("authors"):
        for author in deck.package.xml(part).iterchildren("{*}author"):
            if author.get("name") == name and (known := author.get("id")):
                return known
        listing = package.edit(part)
    else:
        listing = etree.Element(f"{{{_P188}}}authorLst", nsmap={"p188": _P188})
        add_part(package, deck.part, "authors", listing, _AUTHORS_TYPE, f"{MODERN_RELATIONSHIPS}/authors")
    guid = new_guid()
    add_child(listing, "author", id=guid, name=name, initials=initials(name), userId=name, providerId="None")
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
    """Adds the extension through which PowerPoint finds a slide's modern comments."""
    attribute = f"{{{deck.relationships}}}id"
    reference = descendant(slide.root, "commentRel")
    if reference is not None and reference.get(attribute) == link_id:
        return
    root = package.edit(slide.part)
    if (reference := descendant(root, "commentRel")) is None:
        if (extensions := child(root, "extLst")) is None:
            extensions = add_child(root, "extLst")
        extension = add_child(extensions, "ext", uri=_COMMENTS_EXTENSION)
        namespaces = {"p188": _P188, "r": deck.relationships}
        reference = etree.SubElement(extension, f"{{{_P188}}}commentRel", nsmap=namespaces)
    reference.set(attribute, link_id)
