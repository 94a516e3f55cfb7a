"""Writes comments of the kind that the deck already uses."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import AddComment, Change, Copy, Outcome
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.pptx import classic, modern, ranges
from apostil.pipelines.formats.pptx.deck import Deck, Draft, Place, Slide
from apostil.pipelines.formats.pptx.markers import Markers
from apostil.pipelines.formats.protocol import Capabilities, WriteOptions

CAPABILITIES = Capabilities(frozenset({AddComment}), frozenset({AddComment}))
_NO_SLIDES = "The presentation has no slide to hold a comment."


def write(document: Document[Deck], changes: Sequence[Change], options: WriteOptions) -> Copy:
    """Returns a copy of the presentation with the changes."""
    deck = document.source
    if not changes:
        return Copy(deck.package.data, [])
    if not deck.slides:
        warning = f"{_NO_SLIDES} None was written. Add a slide and submit it again."
        return Copy(deck.package.data, [Outcome("refused", _NO_SLIDES)] * len(changes), [warning])
    is_modern = any(slide.comments_link(modern=True) for slide in deck.slides)
    slides = cache(lambda slide: _SlideDrafts(deck, slide, ranged=is_modern))
    drafts: dict[Slide, list[Draft]] = defaultdict(list)
    outcomes = []
    for change in changes:
        assert isinstance(change, AddComment)
        place = _place(deck, change)
        drafts[place.slide].append(slides(place.slide).draft(change, place))
        moved = place.where and f"Words in the {place.where} cannot hold a comment, so it is on their slide."
        outcomes.append(Outcome("commented", moved))
    date = datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")
    package = deck.package.working_copy()
    (modern.write if is_modern else classic.write)(deck, package, drafts, options.author, date)
    return Copy(package.save(), outcomes, opc.signature_warnings(deck.package))


def _place(deck: Deck, change: AddComment) -> Place:
    """Returns where the comment's words begin. A shape that is not on the slide itself cannot hold one."""
    place = deck.places[change.spans[0].block] if change.spans else Place(deck.slides[0])
    return place._replace(shape=None) if place.where else place


class _SlideDrafts:
    """Words and places the new comments of one slide. `ranged` ones are attached to their words."""

    def __init__(self, deck: Deck, slide: Slide, *, ranged: bool) -> None:
        self._places, self._ranged = deck.places, ranged
        self._markers = Markers(deck, slide)
        self._shape_text = cache(ranges.shape_text)

    def draft(self, change: AddComment, place: Place) -> Draft:
        shape, words = place.shape, None
        in_text = shape and change.spans[0].block in shape.blocks
        if (
            self._ranged
            and shape
            and in_text
            and change.comment.words
            and (whole := self._shape_text(shape.element))
        ):
            within = [span for span in change.spans if span.block in shape.blocks]
            last_line = self._places[within[-1].block].line
            words = whole.between((place.line, within[0].start), (last_line, within[-1].end))
        # A range is quoted too, since PowerPoint forgets it once the shape's text no longer matches.
        text = change.comment.wording(quoting=True, where=place.where)
        return Draft(text, shape, words, self._markers.claim(place), self._markers.corner(shape))
