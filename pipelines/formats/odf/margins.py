"""The text that repeats on pages, sheets or slides. Each wording is read once."""

import re
from collections.abc import Iterable

from lxml import etree

from apostil.pipelines.document import Story
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.flow import Flow
from apostil.pipelines.formats.odf.names import STYLE, TEXT, P
from apostil.pipelines.formats.odf.paragraph_reader import Scope
from apostil.pipelines.formats.package import Element

_STORIES: tuple[Story, ...] = "header", "footer"
_TYPED = etree.ETXPath(f"text() | {TEXT}span/text()")


def masters_in_use(file: OdfFile, masters: Iterable[str | None]) -> list[str | None]:
    """Returns the names of these master pages, and of those that follow them."""
    used = [name for name in dict.fromkeys(masters) if name in file.masters]
    for name in used:
        following = file.masters[name].get(STYLE + "next-style-name")
        if following in file.masters and following not in used:
            used.append(following)
    return used


def read_margins(flow: Flow, file: OdfFile, masters: Iterable[str | None], *, sheet: bool = False) -> None:
    """Reads the headers and footers of these master pages, and of those that follow them."""
    for page in (file.masters[name] for name in masters_in_use(file, masters)):
        for story in _STORIES:
            for margin in page.iterchildren(*(f"{{*}}{story}{side}" for side in ("", "-first", "-left"))):
                if margin.get(STYLE + "display") != "false":
                    printed = list(filter(_is_typed, margin.iter(P)) if sheet else margin)
                    scope = Scope(story, story=story, empties=not sheet, once=True)
                    if printed:
                        flow.within(margin, file.master_styles).read(printed, scope)


def _is_typed(paragraph: Element) -> bool:
    """Returns whether a paragraph is more than the sheet's name or "Page 1", which every sheet has."""
    if next(paragraph.iter(TEXT + "sheet-name", TEXT + "page-number"), None) is None:
        return True
    return len(re.findall(r"[^\W\d]+", " ".join(_TYPED(paragraph)))) > 1
