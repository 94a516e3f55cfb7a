"""Writes notes as comments of the kind that the deck already uses."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

from apostil.pipelines.document import Document
from apostil.pipelines.finding import Outcome
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.pptx import classic, modern, ranges
from apostil.pipelines.formats.pptx.deck import Deck, Draft, Place, Slide
from apostil.pipelines.formats.pptx.markers import Markers
from apostil.pipelines.formats.pptx.repeats import Repeats
from apostil.pipelines.note import Copy, Note

_NO_SLIDES = "The presentation has no slide to hold a comment."
_PRESENT = Outcome("present", "The slide already has this comment.")
_SUGGESTED = "PowerPoint has no tracked changes, so the comment suggests the new words."


def annotate(document: Document[Deck], notes: Sequence[Note], author: str) -> Copy:
    deck = document.source
    if notes and not deck.slides:
        refused = dict.fromkeys(range(len(notes)), Outcome("refused", _NO_SLIDES))
        warning = f"{_NO_SLIDES} None was written. Add a slide and submit it again."
        return Copy(deck.package.data, [warning], set(refused), refused)
    is_modern = any(slide.comments_link(modern=True) for slide in deck.slides)
    slides = cache(lambda slide: _SlideDrafts(document, slide, ranged=is_modern))
    drafts: dict[Slide, list[Draft]] = defaultdict(list)
    outcomes = {}
    for index, note in enumerate(notes):
        place = _place(document, note)
        if not (draft := slides(place.slide).draft(note, place)):
            outcomes[index] = _PRESENT
            continue
        drafts[place.slide].append(draft)
        if outcome := _outcome(note, place):
            outcomes[index] = outcome
    if not drafts:
        return Copy(deck.package.data, outcomes=outcomes)
    date = datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")
    package = deck.package.working_copy()
    (modern.write if is_modern else classic.write)(deck, package, drafts, author, date)
    return Copy(package.save(), opc.signature_warnings(deck.package), outcomes=outcomes)


def _place(document: Document[Deck], note: Note) -> Place:
    """Where the note's words begin. A shape that is not on the slide itself cannot hold a comment."""
    place: Place = (
        document.blocks[note.spans[0].block].place if note.spans else Place(document.source.slides[0])
    )
    return place._replace(shape=None) if place.where else place


def _outcome(note: Note, place: Place) -> Outcome | None:
    """Returns what became of a note that was written, unless it is simply a comment on its words."""
    moved = place.where and f"Words in the {place.where} cannot hold a comment, so it is on their slide."
    if note.replacement is not None:
        return Outcome("suggested", f"{_SUGGESTED} {moved}".strip())
    return Outcome("commented", moved) if moved else None


class _SlideDrafts:
    """Turns the notes of one slide into comments. `ranged` ones are attached to their words."""

    def __init__(self, document: Document[Deck], slide: Slide, *, ranged: bool) -> None:
        self._blocks, self._ranged = document.blocks, ranged
        self._markers = Markers(document.source, slide)
        self._repeats = Repeats(document, slide, self._markers)
        self._shape_text = cache(ranges.shape_text)

    def draft(self, note: Note, place: Place) -> Draft | None:
        """Returns the comment to write, or None if the slide has it already."""
        blocks, shape, words = self._blocks, place.shape, None
        if self._ranged and shape and note.words and (whole := self._shape_text(shape.element)):
            within = [span for span in note.spans if blocks[span.block].place.shape is shape]
            last_line = blocks[within[-1].block].place.line
            words = whole.between((place.line, within[0].start), (last_line, within[-1].end))
        # A range is quoted too, since PowerPoint forgets it once the shape's text no longer matches.
        text = note.text(quoting=True, where=place.where)
        if self._repeats.holds(note, text, place, words):
            return None
        return Draft(text, shape, words, self._markers.claim(place), self._markers.corner(shape))
