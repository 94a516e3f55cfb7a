"""Marks tables of contents."""

import re
from collections.abc import Sequence
from itertools import pairwise

from apostil.pipelines.formats.pdf.reading.paragraphs import ITEM, Paragraph, ends_sentence

_TITLE = re.compile(
    r"(?i)(?:table\s+of\s+)?contents?|index|inhalt(?:sverzeichnis)?|sommaire|table\s+des\s+matières|[ií]ndice"
    r"|inhoud(?:sopgave)?|目\s*[录次錄]"
)
_TITLE_STARTS = frozenset("TCISÍ目")
_PAGE = re.compile(r"(?:[.…] ?[.…]|[^\d\s,=+−-]\.? )\s*(?:[A-Z\d]{1,2}-)?(\d{1,3}|[ivx]{1,5})$")
_LEADER = re.compile(r"(?:\. ?){4}|…{2}")
_WORD = re.compile(r"[^\W\d]{2}")
_ANNEX = re.compile(r"(?i)schedule|exhibit|annex|appendix|attachment")
_PART = re.compile(rf"(?i)(?:article|section|part|chapter|{_ANNEX.pattern[4:]})\s+\w|\d+\s")
_FIRST = re.compile(r"(?i)(?:\w+ )?(?:1|I|ONE)\b")
_MAX_ENTRY = 160  # characters
_MIN_ENTRIES, _MIN_PLAIN_ENTRIES = 3, 8  # the second with neither a title nor leaders
_MAX_BETWEEN = 4  # paragraphs that are no entries, between two that are


def mark_contents(body: Sequence[Paragraph]) -> None:
    """Sets the story of each entry, given the paragraphs of the body in order."""
    index = 0
    while index < len(body):
        text, end, resume = body[index].text, index, index + 1
        if len(text) < 24 and text[0] in _TITLE_STARTS and _TITLE.fullmatch(text.rstrip(": ")):
            entries = _Entries(body, index + 1, titled=True)
            end = entries.end if entries.count >= _MIN_ENTRIES else index
        elif text[-1].isdigit() and not body[index].cell and _PAGE.search(text[-16:]):
            entries = _Entries(body, index, titled=False)
            end, resume = entries.end if entries.are_paged() else index, max(entries.end, resume)
        if body[index].role == "contents" and text[-1].isdigit():
            end = max(end, index + 1)
        for entry in body[index:end]:
            entry.story, entry.heading = "contents", 0
        index = max(end, resume)


class _Entries:
    """The paragraphs from `start` to `end`, which read like a table of contents of `count` lines."""

    def __init__(self, body: Sequence[Paragraph], start: int, *, titled: bool) -> None:
        self._body, self.end, self.count = body, start, 0
        self._pages: list[int] = []
        self._leaders = 0
        titles = set()
        for index in range(start, len(body)):
            lines = [line.text for line in body[index].lines]
            pages = [page for line in lines if (page := _page_of(line))]
            parts = sum(bool(ITEM.match(f"{line} ") or _PART.match(line)) for line in lines)
            leaders = sum(bool(_LEADER.search(line)) for line in lines)
            title = "".join(filter(str.isalpha, lines[0])).lower()
            text = body[index].text
            is_prose = len(text) > _MAX_ENTRY and (
                len(lines) > 2 * max(len(pages), parts) + 1 or (ends_sentence(text) and not leaders)
            )
            if is_prose or (not pages and title in titles and _FIRST.match(lines[0])):
                break
            least = self._pages[-1] if self._pages else 0 if index < start + 3 else 1000
            goes_on = titled and pages and pages[0].isdigit() and int(pages[0]) >= least
            if (pages and (parts or leaders or goes_on)) or (
                titled and parts and (leaders or self._is_unpaged_entry(index))
            ):
                self.end, self.count, self._leaders = (
                    index + 1,
                    self.count + len(lines),
                    self._leaders + leaders,
                )
                self._pages += [int(page) for page in pages if page.isdigit()]
                titles.add(title)
            elif index - self.end >= (_MAX_BETWEEN if titled else 2 * bool(self.count)):
                break

    def are_paged(self) -> bool:
        """Returns whether enough entries end in page numbers, and those rise."""
        pages = self._pages
        enough = len(pages) >= (_MIN_ENTRIES if self._leaders > 1 else _MIN_PLAIN_ENTRIES)
        return (
            enough
            and pages[0] < pages[-1]
            and sum(a <= b for a, b in pairwise(pages)) >= 0.8 * (len(pages) - 1)
        )

    def _is_unpaged_entry(self, index: int) -> bool:
        """Returns whether a numbered paragraph is still an entry, and not where the text itself begins."""
        paragraph, following = self._body[index], self._body[index + 1 : index + 2]
        if len(paragraph.text) > 90 and paragraph.text.endswith((".", ":", ";")):
            return False
        if _ANNEX.match(paragraph.text):
            return True
        on_next_page = paragraph.lines[0].top > self._body[self.end - 1].lines[0].top + 24
        opens_text = _FIRST.match(paragraph.text) and any(len(one.lines) > 2 for one in following)
        return not ((on_next_page and self._pages) or opens_text)


def _page_of(line: str) -> str:
    """Returns the page number after an entry's words, if there is one. That of "Article 5" is none."""
    found = _PAGE.search(line[-16:])
    is_entry = found and _WORD.search(line) and not _PART.fullmatch(line.rstrip("0123456789") + "0")
    return found[1] if found and is_entry else ""
