"""Marks what the pages repeat around their text: page numbers, headers, footers and stamps.

A file that was set in pages anew has its old ones' furniture anywhere, so this also looks beside each page
number in the middle of a page.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from apostil.pipelines.document import Story
from apostil.pipelines.document.roman import roman_value
from apostil.pipelines.formats.pdf.reading.page import PageContent
from apostil.pipelines.formats.pdf.reading.paragraphs import ITEM, SIGNATURE_LINE, Paragraph

_PAGE_NUMBER = re.compile(
    r"(?P<before>(?:(?i:page|seite|página|pagina|side|sida|strona|p\.) ?:? ?|<PAGE> *|[-–—(\[] ?)?"
    r"(?:[A-Z]{1,4} ?[-–] ?|\d{1,2}[-–])?)"
    r"(?P<number>\d{1,4}|[ivx]{1,6})"
    r"(?P<after> ?[-–—)\]]| ?(?i:of|von|de|sur|di|van|av|af|/) ?\d{1,4}| ?\| ?P ?a ?g ?e|\.)?"
)
# These match text in lower case.
_STAMP = re.compile(
    r"confidential|redacted|omitted|privileged|draft\b|execution (?:copy|version)|envelope id|^source: "
    r"|^[a-z]{2,}[-_ ]?0\d{4,}$"  # a Bates number
)
_SURE_WORDS = ("confidential", "separately", "docusign", "source: ")
_SURE_STAMP = re.compile(
    r"(?s)confidential\s+treatment\s+(?:\w+\s+){0,3}requested|filed\s+separately\s+with|docusign envelope id"
    r"|competitive(?:ly)?\s+harm|^source: .*\d/\d{4}$"
)
_NUMBER = re.compile(r"\d+")
_MARGIN = 0.12  # of the page's height
_DEPTH = 5  # paragraphs from a page's edge that may be furniture
_MAX_HEAD, _MAX_STAMP = 200, 500  # characters
_MIN_PAGE = 150  # points between two page numbers on one page


class _Edge(NamedTuple):
    """The paragraphs at the top or bottom of a page, or on one side of a page number, from there inwards."""

    page: int
    story: Story
    paragraphs: Sequence[Paragraph]


class _Number(NamedTuple):
    """A paragraph that reads like a page number."""

    page: int
    position: int  # among the page's, from the top
    paragraph: Paragraph
    value: int

    @property
    def middle(self) -> float:
        return (self.paragraph.lines[0].left + self.paragraph.lines[0].right) / 2

    def counts_with(self, other: "_Number") -> bool:
        """Returns whether the two are near enough in value and place to number the same pages."""
        return (
            0 < abs(other.value - self.value) < 3
            and 0 <= (other.page - self.page) * (other.value - self.value) < 7
        )

    def is_listed_with(self, other: "_Number") -> bool:
        """Returns whether another number stands just over or under this one, as in a list or a chart."""
        distance = abs(other.paragraph.lines[0].top - self.paragraph.lines[0].top)
        return other.page == self.page and distance < _MIN_PAGE and abs(other.middle - self.middle) < 12


def mark_furniture(pages: Sequence[PageContent], body_size: float) -> None:
    """Sets the story of each paragraph that is furniture."""
    downwards = [
        sorted(
            [p for p in page.paragraphs if p.story == "body" and not p.hidden], key=lambda p: -p.lines[0].top
        )
        for page in pages
    ]
    edges: list[_Edge] = []
    for number, paragraphs in enumerate(downwards):
        edges += (
            _Edge(number, "header", paragraphs[:_DEPTH]),
            _Edge(number, "footer", paragraphs[: -_DEPTH - 1 : -1]),
        )
    for found in _page_numbers(pages, downwards):
        found.paragraph.story, paragraphs = "page number", downwards[found.page]
        if not _margin(pages[found.page], found.paragraph):
            edges.append(
                _Edge(
                    found.page, "footer", paragraphs[max(found.position - _DEPTH, 0) : found.position][::-1]
                )
            )
            edges.append(
                _Edge(found.page, "header", paragraphs[found.position + 1 : found.position + _DEPTH])
            )
    repeats = _Repeats(pages, edges, body_size)
    for edge in edges:
        beside_furniture = False
        for paragraph in edge.paragraphs:
            if paragraph.story == "body" and len(downwards[edge.page]) > 1:
                is_rule = beside_furniture and not paragraph.text.strip("-_= ")
                paragraph.story = edge.story if is_rule else repeats.story(paragraph, edge)
            beside_furniture = paragraph.story != "body"
            if paragraph.story == "body" and not _margin(pages[edge.page], paragraph):
                break


def _margin(page: PageContent, paragraph: Paragraph) -> Story | None:
    """Returns "header" or "footer" for a paragraph that reaches into the top or bottom margin."""
    margin = _MARGIN * (page.box.top - page.box.bottom)
    if paragraph.lines[0].bottom >= page.box.top - margin:
        return "header"
    return "footer" if paragraph.lines[-1].bottom <= page.box.bottom + margin else None


def _page_numbers(
    pages: Sequence[PageContent], downwards: Sequence[Sequence[Paragraph]]
) -> Iterator[_Number]:
    """Yields the numbers that count up from page to page, and those that stand where only such can."""
    by_form: dict[tuple[str, str, bool], list[_Number]] = defaultdict(list)
    for page, paragraphs in enumerate(downwards):
        for position, paragraph in enumerate(paragraphs):
            if (
                len(paragraph.text) < 24
                and not paragraph.cell
                and (found := _PAGE_NUMBER.fullmatch(paragraph.text))
            ):
                digits = found["number"].isdigit()
                value = int(found["number"]) if digits else roman_value(found["number"])
                if _margin(pages[page], paragraph) or _is_alone(paragraphs, position):
                    form = found["before"].replace(" ", ""), (found["after"] or "").strip(), digits
                    by_form[form].append(_Number(page, position, paragraph, value))
    for (before, after, _), numbers in by_form.items():
        if before.startswith("<") or (before[:1].isalpha() and before[-1] not in "-–"):  # "Page 4"
            yield from numbers
            continue
        following = [one for n in numbers for one in downwards[n.page][n.position + 1 : n.position + 2]]
        # Where some cut a sentence in two, the others are no clause numbers either.
        anywhere = bool(before) or sum(one.text[0].islower() for one in following) > len(numbers) / 8
        for index, number in enumerate(numbers):
            others = numbers[max(index - 3, 0) : index] + numbers[index + 1 : index + 4]
            if not any(map(number.is_listed_with, others)):
                counts = any(map(number.counts_with, others))
                place = _place(number, pages[number.page], downwards[number.page])
                if after in {".", ")", "]"}:  # as an item's number has
                    yield from [number] * (counts and place.is_centred)
                elif (counts and (anywhere or any(place))) or (place.is_at_foot and number.value < 1000):
                    yield number


class _Place(NamedTuple):
    """The ways in which a number stands where page numbers do."""

    is_centred: bool
    is_right: bool
    is_outermost: bool
    is_at_foot: bool  # alone, and centred or in the margin


def _place(number: _Number, page: PageContent, paragraphs: Sequence[Paragraph]) -> _Place:
    across = (number.middle - page.box.left) / (page.box.right - page.box.left or 1)
    is_centred, margin = abs(across - 0.5) < 0.125, _margin(page, number.paragraph)
    is_last = 0 < number.position >= len(paragraphs) - 3
    is_at_foot = is_last and (is_centred or margin == "footer") and _is_alone(paragraphs, number.position)
    return _Place(is_centred, across > 0.5, is_last or bool(margin), is_at_foot)


def _is_alone(paragraphs: Sequence[Paragraph], position: int) -> bool:
    """Returns whether nothing stands beside a paragraph of one line."""
    line = paragraphs[position].lines[0]
    others = [*paragraphs[max(position - 1, 0) : position], *paragraphs[position + 1 : position + 2]]
    return not any(
        one.lines[-1].bottom < line.top - 2 and line.bottom + 2 < one.lines[0].top for one in others
    )


class _Repeats:
    """Which texts come again at the pages' edges."""

    def __init__(self, pages: Sequence[PageContent], edges: Sequence[_Edge], body_size: float) -> None:
        self._pages, self._body_size = pages, body_size
        self._anywhere: dict[str, set[int]] = defaultdict(set)  # the `id` of each paragraph, by its words
        by_level: dict[int, list[tuple[int, Paragraph]]] = defaultdict(list)  # in the margins, with its page
        for edge in edges:
            box = pages[edge.page].box
            in_margin = True
            for paragraph in edge.paragraphs:
                if paragraph.story != "body":
                    continue
                if in_margin := in_margin and _margin(pages[edge.page], paragraph) == edge.story:
                    line = paragraph.lines[0 if edge.story == "header" else -1]
                    distance = line.bottom - (box.top if edge.story == "header" else box.bottom)
                    by_level[round(distance / 8)].append((edge.page, paragraph))
                if len(paragraph.text) > _MAX_STAMP:
                    break
                self._anywhere[_words(paragraph.text)].add(id(paragraph))
        self._running = {id(one) for level in by_level.values() for one in self._running_heads(level)}

    def story(self, paragraph: Paragraph, edge: _Edge) -> Story:
        """Returns what a paragraph at this edge is."""
        text = paragraph.text
        if len(text) > _MAX_STAMP or paragraph.heading or paragraph.cell:  # a table's header row repeats too
            return "body"
        margin, count = _margin(self._pages[edge.page], paragraph), len(self._anywhere.get(_words(text), ()))
        is_running = id(paragraph) in self._running or (margin and _is_artifact(paragraph, edge))
        if (is_running or count > 1 or _has_stamp_word(text)) and (
            not (item := ITEM.match(text)) or item[0][0] in "*["
        ):
            if _is_stamp(text, repeated=bool(is_running) or count > 2 or (count > 1 and bool(margin))):
                return "stamp"
            is_running = is_running or (
                count >= max(3, len(self._pages) / 3) and self._may_be_head(paragraph, count)
            )
        return (margin or edge.story) if is_running else "body"

    def _running_heads(self, level: Sequence[tuple[int, Paragraph]]) -> list[Paragraph]:
        """Returns those that repeat among the paragraphs at one height, unless the body is there too."""
        if len(level) < (needed := max(2, min(len(self._pages) // 3, 4))):
            return []
        by_pattern: dict[str, dict[int, Paragraph]] = defaultdict(dict)
        for page, paragraph in level:
            if len(paragraph.text) <= _MAX_HEAD and any(map(str.isalnum, paragraph.text)):
                for pattern in self._patterns(paragraph, page):
                    by_pattern[pattern][page] = paragraph
        repeated = [alike for alike in by_pattern.values() if len(alike) > 1]
        pages = {page for alike in repeated for page in alike}
        if len(pages) < needed or len(pages) < 0.6 * len({page for page, _ in level}):
            return []
        least = 2 if 2 * len(pages) > len(self._pages) else needed
        return [paragraph for alike in repeated if len(alike) >= least for paragraph in alike.values()]

    def _may_be_head(self, paragraph: Paragraph, count: int) -> bool:
        """Returns whether a paragraph that stands at so many edges is no form's or title's text."""
        text = paragraph.text
        if sum(map(str.isalpha, text)) < 6 or SIGNATURE_LINE.match(text) or self._is_large(paragraph):
            return False
        return count * len(text) < self._characters / 8

    @cached_property
    def _characters(self) -> int:
        return sum([len(paragraph.text) for page in self._pages for paragraph in page.paragraphs])

    def _is_large(self, paragraph: Paragraph) -> bool:
        return paragraph.size >= 1.15 * self._body_size > 0

    def _patterns(self, paragraph: Paragraph, page: int) -> Iterator[str]:
        """Yields what may stay the same in a running head: all of it, or all but the page's number."""
        yield (text := paragraph.text)
        if self._is_large(paragraph) or ITEM.match(f"{text} "):  # "Article 2" may open page 2
            return
        for number in islice(_NUMBER.finditer(text), 8):
            offset = f"\0{int(number[0]) - page}\0"
            yield text[: number.start()] + offset + text[number.end() :]
            if (
                len(paragraph.lines) == 1
                and (not number.start() or number.end() == len(text))
                and len(self._pages) > 5
            ):
                yield offset  # beside a title that changes with the chapter


def _is_artifact(paragraph: Paragraph, edge: _Edge) -> bool:
    """Returns whether the file marks a paragraph as furniture. Some mark the text of drawings so too."""
    is_drawing = len(edge.paragraphs) == _DEPTH and all(one.role == "artifact" for one in edge.paragraphs)
    return paragraph.role == "artifact" and (not is_drawing or paragraph is edge.paragraphs[0])


def _words(text: str) -> str:
    return text.replace("\n", " ")


def _has_stamp_word(text: str) -> bool:
    return any(map(text.lower().__contains__, _SURE_WORDS))


def _is_stamp(text: str, *, repeated: bool) -> bool:
    """Returns whether a text at a page's edge says who may see the document, or where it is from."""
    lower = text.lower()
    if repeated:
        return _STAMP.search(lower) is not None
    return _SURE_STAMP.search(lower) is not None and " shall " not in lower
