"""The text that repeats on pages, sheets or slides. Each wording is read once."""

from collections.abc import Iterable

from apostil.pipelines.document import Block, Story
from apostil.pipelines.formats.odf.flow import Flow, Scope
from apostil.pipelines.formats.odf.names import STYLE
from apostil.pipelines.formats.package import Element

_STORIES: tuple[Story, ...] = "header", "footer"


def read_margins(flow: Flow, masters: Iterable[str | None], place: object = None) -> None:
    """Reads the headers and footers of these master pages, and of those that follow them."""
    source, start = flow.document.source, len(flow.blocks)
    used = [name for name in dict.fromkeys(masters) if name in source.masters]
    for name in used:
        following = source.masters[name].get(STYLE + "next-style-name")
        if following in source.masters and following not in used:
            used.append(following)
    for page in (source.masters[name] for name in used):
        inner = master_flow(flow, page)
        for story in _STORIES:
            for margin in page.iterchildren(*(f"{{*}}{story}{side}" for side in ("", "-first", "-left"))):
                if margin.get(STYLE + "display") != "false":
                    inner.read(margin, Scope(story, story=story, place=place))
    flow.blocks[start:] = unrepeated(flow.blocks[start:], set())


def master_flow(flow: Flow, page: Element) -> Flow:
    inner = Flow(flow.document, page, flow.document.source.master_styles)
    inner.counts = flow.counts
    return inner


def unrepeated(blocks: list[Block], seen: set[tuple[str, str]]) -> list[Block]:
    kept = []
    for block in blocks:
        if (block.story, block.text) not in seen:
            seen.add((block.story, block.text))
            kept.append(block)
    return kept
