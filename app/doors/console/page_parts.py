"""A library page as the console shows it: in parts if it is long, with an anchor on each heading."""

import re
from bisect import bisect_right
from collections import Counter
from contextlib import suppress
from urllib.parse import quote

from markupsafe import Markup

from apostil.app.doors.console import markdown
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library.sections import sections
from apostil.pipelines.library.snapshot import Page

_PART_CHARACTERS = 100_000
_TABLE_HEAD = re.compile(r"^\|.*\n\|[ :|-]*-[ :|-]*\n", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*\n", re.MULTILINE)


class PageParts:
    """The parts of one page, numbered from 1."""

    def __init__(self, page: Page) -> None:
        self._page, content = page, page.content
        start = _body_start(content)
        self._anchors = _anchors(content, start)
        title = re.compile(rf"\s*# {re.escape(page.title)}[ \t]*\n").match(content, start)
        self._starts = [title.end() if title else start]  # the screen shows the title by itself
        while len(content) - (low := self._starts[-1]) > _PART_CHARACTERS * 3 // 2:
            low, high = low + _PART_CHARACTERS // 2, low + _PART_CHARACTERS
            cuts = (content.rfind(edge, low, high) for edge in ("\n#", "\n\n", "\n", " "))
            self._starts.append(next((cut + 1 for cut in cuts if cut >= 0), high))

    @property
    def count(self) -> int:
        return len(self._starts)

    def offset_of(self, anchor: str) -> int:
        """Returns where the section with this anchor starts, or 0 if there is none."""
        found = (offset for offset, own in self._anchors.items() if _letters(own) == _letters(anchor))
        return next(found, 0)

    def address_at(self, offset: int) -> str:
        """Returns the address of the part that holds this offset, with the anchor of its section."""
        number = max(bisect_right(self._starts, offset), 1)
        above = [anchor for at, anchor in self._anchors.items() if self._starts[number - 1] <= at <= offset]
        address = markdown.address_of(self._page.path, page=number if number > 1 else None)
        return f"{address}#{quote(above[-1])}" if above else address

    def html(self, number: int) -> Markup:
        content = self._page.content
        start, end = [*self._starts, len(content)][number - 1 : number + 1]
        opening = _left_open(content[:start]) if number > 1 else ""
        anchors, line, counted = {}, opening.count("\n"), start
        for offset, anchor in self._anchors.items():
            if start <= offset <= end:
                line, counted = line + content.count("\n", counted, offset), offset
                anchors[line] = anchor
        return markdown.render(opening + content[start:end], [self._page], anchors)


def _body_start(content: str) -> int:
    from apostil.pipelines.library import front_matter

    with suppress(Unreadable):  # a converted document may start with a rule
        return front_matter.read(content)[1]
    return 0


def _anchors(content: str, start: int) -> dict[int, str]:
    """Returns each heading's anchor, as documentation sites make it, by an offset on the heading's line."""
    anchors, used = {}, Counter[str]()
    for section in sections(content, start)[1:]:
        own = markdown.OWN_ANCHOR.search(content[content.rfind("\n", 0, section.start) + 1 : section.start])
        name = own[1] if own else re.sub(r"[^\w -]", "", section.trail[-1].lower()).replace(" ", "-")
        anchors[section.start] = f"{name}-{used[name]}" if used[name] else name
        used[name] += 1
    return anchors


def _letters(anchor: str) -> str:
    """Returns what is compared of an anchor. Sites differ in what they make of punctuation."""
    return re.sub(r"[\W_]", "", anchor.casefold())


def _left_open(before: str) -> str:
    """Returns the lines that open the code block or table in which this text ends, if it ends in one."""
    if len(fences := _FENCE.findall(before)) % 2:
        return str(fences[-1])
    head = _TABLE_HEAD.search(before, before.rfind("\n\n") + 1)
    return head[0] if head else ""
