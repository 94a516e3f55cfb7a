"""Writes notes as comments of the kind that the deck already uses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache

from apostil.pipelines.document import Document
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.pptx import classic, modern, ranges
from apostil.pipelines.formats.pptx.deck import Deck, Draft, Place, Slide
from apostil.pipelines.formats.pptx.markers import Markers
from apostil.pipelines.formats.pptx.repeats import Repeats
from apostil.pipelines.note import Copy, Note

_NO_SLIDES = (
    "The presentation has no slide to hold a comment, so none was written. Add a slide and submit it again."
)


def annotate(document: Document[Deck], notes: Sequence[Note], author: str) -> Copy:
    deck = document.source
    if notes and not deck.slides:
        return Copy(deck.package.data, [_NO_SLIDES], set(range(len(notes))))
    is_modern = any(slide.comments_link(modern=True) for slide in deck.slides)
    by_slide: dict[Slide, list[tuple[Note, Place]]] = defaultdict(list)
    for note in notes:
        place = _place(document, note)
        by_slide[place.slide].append((note, place))
    drafts = {
        slide: new
        for slide, placed in by_slide.items()
        if (new := list(_drafts(document, slide, placed, ranged=is_modern)))
    }
    if not drafts:
        return Copy(deck.package.data)
    date = datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")
    package = deck.package.working_copy()
    (modern.write if is_modern else classic.write)(deck, package, drafts, author, date)
    return Copy(package.save(), opc.signature_warnings(deck.package))


def _place(document: Document[Deck], note: Note) -> Place:
    """Where the note's words begin. A shape that is not on the slide itself cannot hold a comment."""
    place: Place = (
        document.blocks[note.spans[0].block].place if note.spans else Place(document.source.slides[0])
    )
    return place._replace(shape=None) if place.where else place


def _drafts(
    document: Document[Deck], slide: Slide, placed: list[tuple[Note, Place]], *, ranged: bool
) -> Iterator[Draft]:
    markers, repeats = Markers(document.source, slide), Repeats(document, slide)
    shape_text = cache(ranges.shape_text)
    for note, place in placed:
        shape, words = place.shape, None
        if ranged and shape and note.words and (whole := shape_text(shape.element)):
            within = [span for span in note.spans if document.blocks[span.block].place.shape is shape]
            last_line = document.blocks[within[-1].block].place.line
            words = whole.between((place.line, within[0].start), (last_line, within[-1].end))
        # A range is quoted too, since PowerPoint forgets it once the shape's text no longer matches.
        text = note.text(quoting=True, where=place.where)
        if not repeats.holds(note, text, shape, words):
            yield Draft(text, shape, words, markers.claim(place), markers.corner(shape))
