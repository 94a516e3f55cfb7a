"""Tells headings from other paragraphs: by tags and bookmarks, or else by their type and numbers."""

import re
from collections.abc import Sequence

from apostil.pipelines.formats.locations import is_title, typed_number
from apostil.pipelines.formats.pdf.pdfium.structure import Bookmark
from apostil.pipelines.formats.pdf.reading.paragraphs import ITEM, SIGNATURE_LINE, Paragraph

MAX_HEADING = 150  # characters
_LARGE = 1.15  # of the body's type
_PROSE = 80  # characters
_MAX_LEVEL = 6
OPENING = 4  # paragraphs
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_NO_HEADING = re.compile(r"(?i)(?:fig(?:ure|\.)|table) ?\d|[\[(]")
_BARE_NUMBER = re.compile(
    r"(?i:article|section|part|chapter|schedule|exhibit|annex|appendix|attachment) [\w.\"“”-]{1,8}"
)


def with_titles_joined(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Makes one paragraph of "ARTICLE IV" and the title under it."""
    found = paragraphs[:1]
    for paragraph in paragraphs[1:]:
        last = found[-1]
        if len(last.text) < 20 and _BARE_NUMBER.fullmatch(last.text) and _is_title_of(last, paragraph):
            found[-1] = Paragraph.of([*last.lines, *paragraph.lines])
        else:
            found.append(paragraph)
    return found


def _is_title_of(number: Paragraph, title: Paragraph) -> bool:
    above, below = number.lines[0], title.lines[0]
    is_aligned = (
        min(abs(above.left - below.left), abs(above.left + above.right - below.left - below.right) / 2) < 12
    )
    is_near = 0 < above.bottom - below.bottom < 3.5 * (above.top - above.bottom)
    is_plain = not (ITEM.match(title.text) or _BARE_NUMBER.match(title.text) or title.text[-1].isdigit())
    return is_aligned and is_near and is_plain and len(title.text) < MAX_HEADING and is_title(title.text)


def mark_bookmarked(paragraphs: Sequence[Paragraph], bookmarks: Sequence[Bookmark]) -> None:
    """Makes a heading of each of a page's paragraphs that a bookmark to that page names."""
    titles = {title: level for title, level in bookmarks if not title.isdigit()}
    short = [one for one in paragraphs if len(one.text) <= MAX_HEADING and not one.cell]
    for paragraph in short:
        if level := titles.pop(paragraph.text, 0):
            paragraph.heading = paragraph.heading or min(level, _MAX_LEVEL)
    levels = {_letters(title): level for title, level in titles.items()}
    for paragraph in short:
        if levels and not paragraph.heading:
            letters = _letters(paragraph.text)
            if letters not in levels and _BARE_NUMBER.match(paragraph.text):
                letters = _letters(paragraph.text.split(maxsplit=2)[-1])
            if letters and letters in levels:
                paragraph.heading = min(levels.pop(letters), _MAX_LEVEL)


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def mark_headings(body: Sequence[Paragraph], body_size: float) -> None:
    """Finds the headings that the file does not name. Where it names some, only numbered ones are added."""
    stated = sum(bool(paragraph.heading) for paragraph in body) > 1
    short = [
        (index, paragraph)
        for index, paragraph in enumerate(body)
        if len(paragraph.text) <= MAX_HEADING
        and not (paragraph.heading or paragraph.cell or paragraph.continued)
    ]
    large, numbered, plain = [], [], []
    for index, paragraph in short:
        text, following = paragraph.text, body[index + 1 : index + 3]
        if (
            len(paragraph.lines) > 3
            or text.endswith((",", ";"))
            or _NO_HEADING.match(text)
            or SIGNATURE_LINE.match(text)
        ):
            continue
        if index < OPENING and is_filing_label(text):
            continue
        is_large = round(2 * paragraph.size) >= _LARGE * 2 * body_size > 0
        if number := typed_number(text, titled=paragraph.bold or is_large):
            title = text[number.end :]
            is_caption = is_title(title) or (paragraph.bold and not title.endswith(".")) or is_large
            if (
                number.depth is not None
                and (is_caption or not title.strip())
                and (is_large or number.is_annex or _leads(paragraph, following))
            ):
                numbered.append((paragraph, number.depth))
        elif stated or not _may_be_title(text):
            continue
        elif is_large:
            large.append(paragraph)
        elif (
            (paragraph.bold or text.isupper())
            and len(paragraph.lines) < 3
            and _leads(paragraph, following[:1])
        ):
            plain.append(paragraph)
    sizes = sorted({round(2 * paragraph.size) for paragraph in large}, reverse=True)
    for paragraph in large:
        paragraph.heading = min(sizes.index(round(2 * paragraph.size)) + 1, _MAX_LEVEL)
    for paragraph, depth in numbered:
        paragraph.heading = min(depth + 1, _MAX_LEVEL)
    _rank_plain(body, plain)


def is_filing_label(text: str) -> bool:
    """Returns whether a paragraph at a document's start names it as part of another: "Exhibit 10.2"."""
    return bool((number := typed_number(text)) and number.is_annex and not text[number.end :].strip())


def _rank_plain(body: Sequence[Paragraph], plain: Sequence[Paragraph]) -> None:
    """Puts each heading that is only bold or in capitals one level under the heading before it."""
    wanted, level = set(map(id, plain)), 0
    for paragraph in body if plain else ():
        if id(paragraph) in wanted:
            paragraph.heading, paragraph.minor = min(level + 1, _MAX_LEVEL), True
        elif paragraph.heading:
            level = paragraph.heading


def _may_be_title(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return (
        (text[0].isalnum() or text[0] in '§“"')
        and letters > max(len(text) / 2, 2)
        and not text.endswith(".")
        and not text[0].islower()
    )


def _leads(paragraph: Paragraph, following: Sequence[Paragraph]) -> bool:
    """Returns whether text or a table comes after a paragraph, as it does after a heading."""
    if not following or following[0].continued:
        return False
    own, after = typed_number(paragraph.text), typed_number(following[0].text)
    if own and after and own.depth == after.depth:  # the next item of a list
        return paragraph.bold
    return any(len(one.text) > _PROSE or one.cell for one in following) or bool(after and own)
