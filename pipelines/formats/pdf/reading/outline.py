"""Says what each paragraph is. Only the whole document shows what is usual in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.pdfium.structure import Bookmark
from apostil.pipelines.formats.pdf.reading.contents import mark_contents
from apostil.pipelines.formats.pdf.reading.furniture import mark_furniture
from apostil.pipelines.formats.pdf.reading.headings import mark_bookmarked, mark_headings
from apostil.pipelines.formats.pdf.reading.hyphens import settle_hyphens
from apostil.pipelines.formats.pdf.reading.page import PageContent
from apostil.pipelines.formats.pdf.reading.paragraphs import (
    ITEM,
    Paragraph,
    ends_sentence,
    opens_note,
    stops_short,
)

_NOTE_MARK = re.compile(r"\d{1,3}(?!\d)|[*∗†‡§¶]+")
_MAX_NOTES = 60  # paragraphs on one page
_SMALL = 0.95  # of the body's type
_FULL_LINE = 30  # characters, in a narrow column


def mark_outline(pages: Sequence[PageContent], bookmarks: Mapping[int, Sequence[Bookmark]]) -> None:
    """Sets the paragraphs' `story`, `heading` and `continued`."""
    everything = [paragraph for page in pages for paragraph in page.paragraphs]
    body_size = _usual_size(everything)
    settle_hyphens(everything)
    mark_furniture(pages, body_size)
    by_page = [_body(page.paragraphs) for page in pages]
    for paragraphs in by_page:
        _mark_footnotes(paragraphs, body_size)
    mark_contents(_body(everything))
    for number, marked in bookmarks.items():
        if 0 <= number < len(pages):
            mark_bookmarked(_body(by_page[number]), marked)
    body = _body(everything)
    _mark_continued(pages)
    mark_headings(body, body_size)


def _usual_size(paragraphs: Sequence[Paragraph]) -> float:
    """Returns the size of the type that most of the text is in, to half a point; 0 if none is known."""
    by_size: dict[float, int] = defaultdict(int)
    for paragraph in paragraphs:
        by_size[paragraph.size] += len(paragraph.text)
    characters: Counter[float] = Counter()
    for size, count in by_size.items():
        characters[round(2 * size) / 2] += count * bool(size)
    return max(characters, key=characters.__getitem__, default=0)


def _body(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    return [paragraph for paragraph in paragraphs if paragraph.story == "body" and not paragraph.hidden]


def _mark_footnotes(paragraphs: Sequence[Paragraph], body_size: float) -> None:
    """Marks what is tagged as a note, and what ends a page from the first paragraph that opens like one."""
    for paragraph in paragraphs:
        if paragraph.role == "footnote":
            paragraph.story = "footnote"
    called = {
        one.text[mark.start : mark.end]
        for one in paragraphs
        for mark in one.marks
        if mark.kind == "raised" and mark.start
    }
    if not called:
        return
    called.update(*map(_NOTE_MARK.findall, list(called)))
    for paragraph in paragraphs[1:][-_MAX_NOTES:]:
        if not ((found := _NOTE_MARK.match(paragraph.text)) and found[0] in called) or paragraph.cell:
            continue
        first = paragraph.lines[0]
        below = [
            one
            for one in paragraphs
            if one.lines[0].top <= first.top
            and one.lines[0].left < first.right
            and first.left < one.lines[0].right + 20
        ]
        is_small = all(0 < one.size < _SMALL * body_size for one in below)
        if is_small or (opens_note(first) and all(_NOTE_MARK.match(one.text) for one in below)):
            for note in below:
                note.story, note.heading = "footnote", 0


def _mark_continued(pages: Sequence[PageContent]) -> None:
    last = None
    for page in pages:
        interrupted = True
        for paragraph in page.paragraphs:
            if paragraph.story != "body" or paragraph.hidden:
                interrupted = True
                continue
            if last and (interrupted or paragraph.text[0].islower()):
                paragraph.continued = _goes_on(last, paragraph, interrupted)
            last, interrupted = paragraph, False


def _goes_on(paragraph: Paragraph, following: Paragraph, interrupted: bool) -> bool:
    """Returns whether a paragraph is the rest of the one before, past furniture or in another column."""
    last, first = paragraph.lines[-1], following.lines[0]
    if following.cell or following.heading or paragraph.cell or paragraph.heading:
        return False
    if last.text[-1] == SOFT_HYPHEN:
        return True
    if len(paragraph.text) < _FULL_LINE or (
        ITEM.match(following.text) and (last.text[-1] == "," or not stops_short(last.text))
    ):
        return False
    height = last.top - last.bottom
    if following.text[0].islower():
        if ends_sentence(last.text):
            return interrupted and len(last.text) > 2 * _FULL_LINE
        return interrupted or first.bottom > last.top
    if ends_sentence(last.text) or abs(first.top - first.bottom - height) > height / 8:
        return False
    is_full = last.right > max(first.right, *(line.right for line in paragraph.lines)) - 6 * height
    is_prose = len(first.text) > 2 * _FULL_LINE or first.text.endswith((".", ";"))
    return is_prose and ((is_full and len(last.text) > 2 * _FULL_LINE) or stops_short(last.text))
