"""Markdown or MDX from the library or from a model, as HTML that can neither run nor load anything."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlencode, urlsplit

from markupsafe import Markup

from apostil.pipelines.library.snapshot import Page

if TYPE_CHECKING:
    from markdown_it.token import Token

PAGES = "/library/pages"
OWN_ANCHOR = re.compile(r" ?\{#([\w-]+)\}\s*$")  # after a heading
_CODE = r"(?P<code>^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]++`)"
_ATTRIBUTES = r"""(?:\s(?:"[^"]{0,500}"|'[^']{0,500}'|\{[^{}]{0,500}\}|[^<>]){0,500}+)?+/?>"""
_HTML = "a|b|br|center|details|div|em|figure|figcaption|i|iframe|img|kbd|p|small|span|strong|summary|u|video"
_UNSHOWN = (
    rf"{_CODE}|^<!-- page (?P<page>\d+) -->|<!--(?s:.){{0,5000}}?-->"
    rf"|</?(?:{_HTML}){_ATTRIBUTES}|^[ \t]*</?[A-Z][a-z][\w.]*{_ATTRIBUTES}[ \t]*$"
)
_IN_MARKDOWN = re.compile(_UNSHOWN, re.MULTILINE)
_IN_MDX = re.compile(
    rf"{_UNSHOWN}|</?[A-Za-z][\w.]*{_ATTRIBUTES}|\{{/\*(?s:.){{0,5000}}?\*/\}}"
    r"|^(?:import|export) .*(?:\n.+)*",
    re.MULTILINE,
)
_TITLE = re.compile(r"""\s(?:title|label|summary)=(["'])([^\n]+?)\1""")
_RAISED_OR_LOWERED = re.compile(r"&lt;(su[pb])&gt;([^<>&]{0,200})&lt;/\1&gt;")


def render(
    markdown: str,
    pages: Sequence[Page],
    anchors: Mapping[int, str] | None = None,
    *,
    keep_lines: bool = False,
) -> Markup:
    """Returns the HTML of Markdown that comes from these pages, against which its links are resolved.

    `anchors` has the id for the heading on each line, counted from 0.
    """
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    # This preset escapes HTML, and makes no link of `javascript:` and its like.
    parser = MarkdownIt("js-default", {"breaks": keep_lines})
    if is_mdx := any(page.path.lower().endswith(".mdx") for page in pages):
        parser.disable("code")  # there, indented text is a component's content
    tokens = parser.parse((_IN_MDX if is_mdx else _IN_MARKDOWN).sub(_for_a_reader, markdown))
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy forbids
        if token.type == "heading_open" and following:
            _anchor(token, following, anchors or {})
        if token.tag == "h1":
            token.tag = "h2"
        for index, child in enumerate(children := token.children or []):
            if child.type == "image":
                children[index] = Token("text", "", 0, content=child.content)
            elif child.type == "link_open":
                address = _in_console(str(child.attrs.pop("href")), pages)
                child.attrs |= {"href": address} if address else {}
    html = parser.renderer.render(tokens, parser.options, {})
    html = _RAISED_OR_LOWERED.sub(r"<\1>\2</\1>", html)
    return Markup(html.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">'))


def address_of(path: str, **place: object) -> str:
    """Returns a page's address in the console, with `section` (an anchor), `at` (an offset) or `page`."""
    query = urlencode({name: value for name, value in place.items() if value})
    return f"{PAGES}/{quote(path)}?{query}".removesuffix("?")


def _for_a_reader(markup: re.Match[str]) -> str:
    """Returns what a reader needs of a tag or a comment, on as many lines, so that anchors keep theirs."""
    if markup["code"]:
        return markup["code"]
    title = _TITLE.search(markup[0]) if markup[0].lstrip()[1:2].isupper() else None
    shown = f"###### Page {markup['page']}" if markup["page"] else f"**{title[2]}** " if title else ""
    return (" " if markup[0].startswith("<br") else shown) + "\n" * markup[0].count("\n")


def _anchor(heading: "Token", words: "Token", anchors: Mapping[int, str]) -> None:
    for line in range(*heading.map or (0, 0)):
        if line in anchors:
            heading.attrs["id"] = anchors[line]
    if words.children:
        words.children[-1].content = OWN_ANCHOR.sub("", words.children[-1].content)


def _in_console(target: str, pages: Sequence[Page]) -> str | None:
    """Returns where a link leads in the console, or None if it is relative to none of the pages."""
    if re.match(r"[a-zA-Z][\w+.-]*:|//", target):
        return target
    link = urlsplit(target)
    path, section = unquote(link.path), unquote(link.fragment)
    if path.startswith("/"):
        return address_of(path.lstrip("/"), section=section)
    holders = [page for page in pages if unquote(target) in page.content or target in page.content]
    if not holders:
        return None
    base = holders[0].path
    whole = posixpath.normpath(posixpath.join("/", posixpath.dirname(base), path)) if path else base
    return address_of(whole.lstrip("/"), section=section)
