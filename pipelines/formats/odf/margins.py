"""The text that repeats on pages, sheets or slides. Each wording is read once."""

import re
from collections.abc import Iterable

from lxml import etree

from apostil.pipelines.document import Story
from apostil.pipelines.formats.odf.flow import Flow, Scope
from apostil.pipelines.formats.odf.names import STYLE, TEXT, P
from apostil.pipelines.formats.package import Element

_STORIES: tuple[Story, ...] = "header", "footer"
_TYPED = etree.ETXPath(f"text() | {TEXT}span/text()")


def read_margins(flow: Flow, masters: Iterable[str | None], place: object = None) -> None:
    """Reads the headers and footers of these master pages, and of those that follow them."""
    source, start = flow.document.source, len(flow.blocks)
    used = [name for name in dict.fromkeys(masters) if name in source.masters]
    for name in used:
        following = source.masters[name].get(STYLE + "next-style-name")
        if following in source.masters and following not in used:
            used.append(following)
    for page in (source.masters[name] for name in used):
        inner = flow.within(page, source.master_styles)
        for story in _STORIES:
            for margin in page.iterchildren(*(f"{{*}}{story}{side}" for side in ("", "-first", "-left"))):
                if margin.get(STYLE + "display") != "false":
                    printed = filter(_is_typed, margin.iter(P)) if flow.document.format == "ods" else margin
                    inner.read(printed, Scope(story, story=story, place=place))
    flow.drop_repeats(start)


def _is_typed(paragraph: Element) -> bool:
    """Every sheet comes with its name and "Page 1" in its margins, as fields that hold stand-ins."""
    if next(paragraph.iter(TEXT + "sheet-name", TEXT + "page-number"), None) is None:
        return True
    return len(re.findall(r"[^\W\d]+", " ".join(_TYPED(paragraph)))) > 1
