"""The comments of ISO 29500: a text at a point of a slide."""

from collections.abc import Iterator

from lxml import etree
from pptx.opc.constants import CONTENT_TYPE
from pptx.util import Inches

from apostil.pipelines.formats.package import Element, WorkingCopy
from apostil.pipelines.formats.pptx import geometry, markup
from apostil.pipelines.formats.pptx.deck import Comment, Deck, Draft, Slide, add_part
from apostil.pipelines.note import initials

_P15 = "http://schemas.microsoft.com/office/powerpoint/2012/main"
_THREADING_EXTENSION = "{C676402C-5697-4E1C-873F-D02D1690AC5C}"  # also says that the date is in UTC
_UNIT = Inches(1) / 576  # what PowerPoint counts positions in, though the schema says EMU


def comments(deck: Deck, slide: Slide) -> Iterator[Comment]:
    """Each followed by its replies."""
    threads: dict[tuple[str | None, str | None], list[Element]] = {}
    for comment in _existing(deck, slide):
        parent = markup.descendant(comment, "parentCm")
        first = comment if parent is None else parent
        threads.setdefault((first.get("authorId"), first.get("idx")), []).append(comment)
    for thread in threads.values():
        for comment in thread:
            author = deck.authors.get(comment.get("authorId"), "")
            position = geometry.point(markup.child(comment, "pos")) * _UNIT
            yield Comment(comment.findtext("{*}text", ""), author, None, None, position)


def write(deck: Deck, package: WorkingCopy, drafts: dict[Slide, list[Draft]], name: str, date: str) -> None:
    existing = [comment for slide in deck.slides for comment in _existing(deck, slide)]
    author = _author(deck, package, name, existing)
    author_id = author.get("id", "")
    indexes = (markup.number(comment, "idx") for comment in existing if comment.get("authorId") == author_id)
    index = max([markup.number(author, "lastIdx"), *indexes])
    for slide, new in drafts.items():
        listing = _comment_list(deck, package, slide)
        for draft in new:
            index += 1
            comment = markup.add(listing, "cm", authorId=author_id, dt=date, idx=str(index))
            markup.add(comment, "pos", **geometry.attributes(draft.position / _UNIT))
            markup.add(comment, "text").text = draft.text
            extension = markup.add(markup.add(comment, "extLst"), "ext", uri=_THREADING_EXTENSION)
            etree.SubElement(extension, f"{{{_P15}}}threadingInfo", timeZoneBias="0", nsmap={"p15": _P15})
    author.set("lastIdx", str(index))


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
    taken = {markup.number(a, "id") for a in authors} | {markup.number(c, "authorId") for c in existing}
    free, colour = _first_free(taken), _first_free({markup.number(author, "clrIdx") for author in authors})
    return markup.add(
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
    namespace = etree.QName(deck.root).namespace or ""
    return etree.Element(f"{{{namespace}}}{name}", nsmap={"p": namespace})
