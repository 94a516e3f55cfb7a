"""What a PDF says of its own structure: its tags, its artifacts and its bookmarks."""

import ctypes
from collections import defaultdict
from itertools import repeat
from typing import Literal, NamedTuple

import pypdfium2.raw as c

from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import Page, Pdf, wide_string
from apostil.pipelines.formats.pdf.pdfium.table_tags import TableTags

Role = Literal["", "contents", "footnote", "artifact", "furniture"]
MAX_TAGGED_PAGES = 200  # for each page, PDFium lists all children of the tree's root
_MAX_BOOKMARKS = 20_000
_HEADINGS = {"H": 1, "Title": 1} | {f"H{level}": level for level in range(1, 7)}
_PARAGRAPHS = {"P", "LI", "TOCI", "TD", "TH", "Caption", "BibEntry", *_HEADINGS}
_ROLES: dict[str, Role] = {"TOC": "contents", "TOCI": "contents", "Note": "footnote", "FENote": "footnote"}


class Tag(NamedTuple):
    """The paragraph of the structure tree that some content belongs to."""

    element: int  # its address; 0 outside any paragraph
    heading: int = 0
    role: Role = ""


class Bookmark(NamedTuple):
    title: str
    level: int  # from 1


class Tags:
    """One page's part of the structure tree. `by_content` and `alt_texts` go by marked-content id."""

    def __init__(self, page: Page) -> None:
        self.by_content: dict[int, Tag] = {}
        self.alt_texts: dict[int, str] = {}
        self.tables = TableTags(page.characters_address)
        if not (tree := c.FPDF_StructTree_GetForPage(page.handle)):
            return
        tops = (
            c.FPDF_StructTree_GetChildAtIndex(tree, n) for n in range(c.FPDF_StructTree_CountChildren(tree))
        )
        pending = [(direct.address(top), Tag(0), "") for top in tops if top]
        seen = set()
        for element, outer, outer_kind in pending:
            if element in seen:
                continue
            seen.add(element)
            kind, tag = direct.kind_of_element(element), outer
            # An item's first paragraph is one with its number, whose element is the item's.
            if kind in _PARAGRAPHS and not (kind == "P" and outer_kind in {"LBody", "TOCI"}):
                tag = Tag(element, _HEADINGS.get(kind, 0), outer.role)
            if kind in _ROLES:
                tag = tag._replace(role=_ROLES[kind])
            elif kind == "Table":
                self.tables.add(element)
            places = range(direct.count_of_element(element))
            children = list(filter(None, map(direct.child_of_element, repeat(element), places)))
            pending += [(child, tag, kind) for child in children]
            if len(children) < len(places) and (tag.element or not children):
                ids = [n for n in map(direct.content_id_of_child, repeat(element), places) if n >= 0]
                self.by_content.update(dict.fromkeys(ids, tag))
                if kind == "Figure" and ids:
                    handle = ctypes.cast(element, c.FPDF_STRUCTELEMENT)
                    self.alt_texts[ids[0]] = wide_string(c.FPDF_StructElement_GetAltText, handle)
        c.FPDF_StructTree_Close(tree)


def is_tagged(pdf: Pdf) -> bool:
    """Returns whether the file has tags, and is short enough for them to be read."""
    return pdf.page_count <= MAX_TAGGED_PAGES and bool(c.FPDFCatalog_IsTagged(pdf.handle))


def artifact(address: int) -> Role:
    """Returns whether the file marks a piece of text as no part of its content, or even as page furniture."""
    for number in range(direct.count_of_marks(address)):
        mark = c.FPDFPageObj_GetMark(ctypes.cast(address, c.FPDF_PAGEOBJECT), number)
        name, size = (ctypes.c_ushort * 16)(), ctypes.c_ulong()
        c.FPDFPageObjMark_GetName(mark, name, len(name) * 2, size)
        if bytes(name).startswith("Artifact".encode("utf-16-le")):
            # PDFium does not give a name's value. The subtypes are Header, Footer and Watermark.
            return "furniture" if c.FPDFPageObjMark_GetParamValueType(mark, b"Subtype") else "artifact"
    return ""


def bookmarks(pdf: Pdf, max_length: int) -> dict[int, list[Bookmark]]:
    """Returns the bookmarks whose titles are no longer than this, by the page that they lead to, from 0."""
    found: dict[int, list[Bookmark]] = defaultdict(list)
    document, title = direct.address(pdf.handle), ctypes.create_string_buffer(2 * max_length + 2)
    pending, seen = [(direct.first_bookmark(document, None), 1)], {None}
    while pending and len(seen) < _MAX_BOOKMARKS:
        bookmark, level = pending.pop()
        if bookmark in seen:
            continue
        seen.add(bookmark)
        size = direct.bookmark_title(bookmark, title, len(title))
        if size <= len(title) and (destination := direct.bookmark_destination(document, bookmark)):
            text = title.raw[: size - 2].decode("utf-16-le", errors="ignore")
            found[direct.page_of_destination(document, destination)].append(Bookmark(text, level))
        pending.append((direct.next_bookmark(document, bookmark), level))
        pending.append((direct.first_bookmark(document, bookmark), level + 1))
    return found
