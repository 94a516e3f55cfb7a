"""The comments of ISO 29500: a text at a point of a slide."""

from collections.abc import Iterator
from functools import cache, cached_property

from lxml import etree
from pptx.opc.constants import CONTENT_TYPE
from pptx.util import Inches

from apostil.pipelines.document.comment_text import initials
from apostil.pipelines.formats.drawingml import clean
from apostil.pipelines.formats.elements import (
    add_child,
    child,
    descendant,
    integer,
    iso_date,
    new_root,
)
from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx import geometry
from apostil.pipelines.formats.pptx.deck import Deck, Draft, Post, Slide, Thread, add_part
from apostil.pipelines.formats.thread_fallback import reads_as_resolved

_P15 = "http://schemas.microsoft.com/office/powerpoint/2012/main"
_THREADING_EXTENSION = "{C676402C-5697-4E1C-873F-D02D1690AC5C}"  # also says that the date is in UTC
_UNIT = Inches(1) / 576  # what PowerPoint counts positions in, though the schema says EMU


def threads(deck: Deck, slide: Slide) -> Iterator[Thread]:
    """Yields the slide's classic comments, each with its replies."""
    if not (link := slide.comments_link(modern=False)):
        return
    grouped: dict[tuple[str | None, str | None], list[Element]] = {}
    for comment in _existing(deck, slide):
        parent = descendant(comment, "parentCm")
        first = comment if parent is None else parent
        grouped.setdefault((first.get("authorId"), first.get("idx")), []).append(comment)
    for comments in grouped.values():
        comments.sort(key=lambda comment: descendant(comment, "parentCm") is not None)
        position = geometry.point(child(comments[0], "pos")) * _UNIT
        posts = [_post(deck, comment) for comment in comments]
        resolved = reads_as_resolved("\n".join(post.text for post in posts))
        yield Thread(posts, link.part, False, position, resolved=resolved)


def _post(deck: Deck, comment: Element) -> Post:
    threading = descendant(comment, "threadingInfo")
    bias = None if threading is None else threading.get("timeZoneBias")
    date = iso_date(comment.get("dt"), None if bias is None else integer(bias))
    return Post(
        clean(comment.findtext("{*}text", "")), deck.authors.get(comment.get("authorId"), ""), date, comment
    )


class ClassicWriter:
    """Adds and answers classic comments as one author."""

    def __init__(self, deck: Deck, package: WorkingCopy, name: str, date: str) -> None:
        self._deck, self._package, self._name, self._date = deck, package, name, date
        self._lists = cache(lambda slide: _comment_list(deck, package, slide))

    def add(self, slide: Slide, draft: Draft) -> None:
        self._comment(self._lists(slide), draft.text, draft.position)

    def reply(self, slide: Slide, thread: Thread, text: str) -> None:
        first = thread.posts[0].element
        if (parent := descendant(first, "parentCm")) is not None:  # it answers one that is gone
            first = parent
        threading = self._comment(self._lists(slide), text, thread.position)
        add_child(threading, "parentCm", authorId=first.get("authorId", "0"), idx=first.get("idx", "0"))

    def _comment(self, listing: Element, text: str, position: complex) -> Element:
        """Appends a comment, and returns its `threadingInfo`."""
        author = self._author
        author.set("lastIdx", index := str(integer(author.get("lastIdx")) + 1))
        comment = add_child(listing, "cm", authorId=author.get("id", ""), dt=self._date, idx=index)
        add_child(comment, "pos", **geometry.attributes(position / _UNIT))
        add_child(comment, "text").text = text
        extension = add_child(add_child(comment, "extLst"), "ext", uri=_THREADING_EXTENSION)
        return etree.SubElement(extension, f"{{{_P15}}}threadingInfo", timeZoneBias="0", nsmap={"p15": _P15})

    @cached_property
    def _author(self) -> Element:
        """The author's entry, whose `lastIdx` is the highest in use."""
        existing = [comment for slide in self._deck.slides for comment in _existing(self._deck, slide)]
        author = _author(self._deck, self._package, self._name, existing)
        own = (
            integer(comment.get("idx")) for comment in existing if comment.get("authorId") == author.get("id")
        )
        author.set("lastIdx", str(max([integer(author.get("lastIdx")), *own])))
        return author


def _existing(deck: Deck, slide: Slide) -> Iterator[Element]:
    link = slide.comments_link(modern=False)
    return deck.package.xml(link.part).iterchildren("{*}cm") if link else iter(())


def _author(deck: Deck, package: WorkingCopy, name: str, existing: list[Element]) -> Element:
    if part := deck.related("commentAuthors"):
        listing = package.edit(part)
    else:
        listing = _root(deck, "cmAuthorLst")
        add_part(
            package, deck.part, "commentAuthors", listing, CONTENT_TYPE.PML_COMMENT_AUTHORS, "commentAuthors"
        )
    authors = list(listing.iterchildren("{*}cmAuthor"))
    for author in authors:
        if author.get("name") == name:
            return author
    # A comment whose author is missing from the list must not become ours.
    taken = {integer(a.get("id")) for a in authors} | {integer(c.get("authorId")) for c in existing}
    free, colour = _first_free(taken), _first_free({integer(author.get("clrIdx")) for author in authors})
    return add_child(
        listing, "cmAuthor", id=free, name=name, initials=initials(name), lastIdx="0", clrIdx=colour
    )


def _first_free(taken: set[int]) -> str:
    return str(min(set(range(len(taken) + 1)) - taken))


def _comment_list(deck: Deck, package: WorkingCopy, slide: Slide) -> Element:
    if link := slide.comments_link(modern=False):
        return package.edit(link.part)
    listing = _root(deck, "cmLst")
    add_part(
        package, slide.part, f"comments/comment{slide.number}", listing, CONTENT_TYPE.PML_COMMENTS, "comments"
    )
    return listing


def _root(deck: Deck, name: str) -> Element:
    return new_root(etree.QName(deck.root).namespace or "", name, "p")
