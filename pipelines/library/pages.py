"""Turns one file into a page."""

from hashlib import blake2b
from itertools import islice
from pathlib import Path, PurePosixPath

from apostil.pipelines.document import Progress
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library import front_matter, terms
from apostil.pipelines.library.sections import Section, passage_bounds, sections
from apostil.pipelines.library.snapshot import FrontMatter, Page, Passage

TEXTS = (".md", ".mdx", ".markdown", ".txt")
DOCUMENTS = (".docx", ".pdf", ".pptx", ".xlsx", ".odt", ".ods", ".odp", ".doc", ".xls", ".ppt", ".rtf")


def text_of(data: bytes) -> str:
    """Returns a UTF-8 file's text, with line feeds for its line ends."""
    if b"\0" in data:
        raise Unreadable("It has NUL bytes, so it is UTF-16 or not text. Save it with the encoding UTF-8.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise Unreadable("It is not UTF-8 text. Save it with the encoding UTF-8.") from None


def text_page(path: str, data: bytes) -> Page:
    """Returns the page for a Markdown or plain text file."""
    content = text_of(data)
    declared, start = front_matter.read(content)
    plain = path.lower().endswith(".txt")
    found = [Section(0, (), start, len(content))] if plain else sections(content, start)
    heading = next((section.trail[-1] for section in found if section.level == 1), "")
    return _page(path, declared.title or heading, content, found, declared)


def document_page(
    progress: Progress, path: str, data: bytes, folder: Path | None = None
) -> tuple[Page, list[str]]:
    """Returns the page and the reader's warnings. Comments, speaker notes and hidden content stay out."""
    from apostil.pipelines import formats
    from apostil.pipelines.document import markdown
    from apostil.pipelines.steps import concealed

    document = formats.read(data, progress, folder=folder)
    shown, _ = concealed.excerpt(document, include=())
    content = markdown.render(shown, ids=False).replace("\xad", "")
    opening = islice((block for block in shown.blocks if block.text), 3)
    heading = next((" ".join(block.text.split())[:200] for block in opening if block.heading), "")
    return rendered_page(path, heading, content), list(document.warnings)


def rendered_page(path: str, title: str, content: str) -> Page:
    """Returns the page for a document's Markdown, which has no front matter."""
    return _page(path, title, content, sections(content, 0), FrontMatter())


def searched_text(page: Page, passage: Passage) -> str:
    """Returns all that a passage is found by: its text, after its title and headings."""
    return f"{passage.context}\n{page.text(passage).strip()}"


def _page(path: str, title: str, content: str, found: list[Section], declared: FrontMatter) -> Page:
    page = Page(path, title or PurePosixPath(path).stem, content, [], declared)
    for section, following in zip(found, [*found[1:], None], strict=True):
        # A bare heading is found through the sections under it.
        if following and following.level > section.level and not content[section.start : section.end].strip():
            continue
        about = [] if page.passages else [declared.description]
        context = "\n".join(filter(None, dict.fromkeys([page.title, *about, *section.trail])))
        for start, end in passage_bounds(content, section.start, section.end):
            passage = Passage(
                section.trail[-1] if section.trail else page.title, start, end, context, b"", b""
            )
            text = searched_text(page, passage)
            passage.digest, passage.terms = (
                blake2b(text.encode(), digest_size=12).digest(),
                terms.packed(text),
            )
            page.passages.append(passage)
    return page
