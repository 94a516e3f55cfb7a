"""Markdown from the library or from a model, as HTML that can neither run nor load anything."""

import asyncio

from markupsafe import Markup

PAGES = "/library/pages"


async def render(markdown: str, *, keep_lines: bool = False) -> Markup:
    return await asyncio.to_thread(_render, markdown, keep_lines)


def _render(markdown: str, keep_lines: bool) -> Markup:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    # This preset escapes HTML, and makes no link of `javascript:` and its like.
    parser = MarkdownIt("js-default", {"breaks": keep_lines})
    tokens = parser.parse(markdown)
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy forbids
        if token.tag == "h1":
            token.tag = "h2"
        for index, child in enumerate(children := token.children or []):
            if child.type == "image":
                children[index] = Token("text", "", 0, content=child.content)
            elif child.type == "link_open":
                child.attrs["href"] = _in_console(str(child.attrs["href"]))
    html = parser.renderer.render(tokens, parser.options, {})
    return Markup(html.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">'))


def _in_console(target: str) -> str:
    """Returns a link's target, where one from the documentation's root leads to the library's own page."""
    return f"{PAGES}{target}" if target.startswith("/") and not target.startswith("//") else target
