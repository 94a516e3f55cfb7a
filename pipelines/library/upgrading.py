"""Makes a library of format version 1 safe to serve until its next sync.

That version took no notice of most restricting front matter, and kept speaker notes. A snapshot is immutable
and may come back from a backup, so this is done whenever one is loaded.
"""

import re

from msgspec.structs import replace

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library import front_matter
from apostil.pipelines.library.pages import DOCUMENTS, rendered_page
from apostil.pipelines.library.snapshot import Audience, Page, Snapshot, decode

_NOTES = "(speaker notes) "
_SLIDE = re.compile(r"(?=\n\n# Slide \d+$)", re.MULTILINE)


def load(data: bytes) -> Snapshot:
    """Returns a stored snapshot, upgraded if it is of format version 1."""
    snapshot = decode(data)
    if snapshot.outdated:
        snapshot.pages = [
            upgraded
            for page in snapshot.pages
            if (
                upgraded := _without_notes(page) if page.path.lower().endswith(DOCUMENTS) else _narrowed(page)
            )
        ]
    return snapshot


def _narrowed(page: Page) -> Page | None:
    """Returns the page for those whom its front matter allows; none if a sync would now leave it out."""
    try:
        declared, _ = front_matter.read(page.content)
    except Unreadable:
        return None
    audience = Audience(page.audience.public and declared.public is not False, declared.groups)
    return None if declared.noindex else replace(page, declared=declared, audience=audience)


def _without_notes(page: Page) -> Page:
    """Returns a deck's page without its speaker notes, which follow all that their slide shows."""
    if _NOTES not in page.content:
        return page
    slides = [
        slide[: slide.rfind("\n\n", 0, at) + 1] if (at := slide.find(_NOTES)) >= 0 else slide
        for slide in _SLIDE.split(page.content)
    ]
    cut = rendered_page(page.path, page.title, "".join(slides))
    # A passage that lost words is found by keyword alone: its old vector would tell of them.
    vectors = {passage.digest: passage.vector for passage in page.passages}
    for passage in cut.passages:
        passage.vector = vectors.get(passage.digest, bytes(len(page.passages[0].vector)))
    return replace(page, content=cut.content, passages=cut.passages)
