"""Marks the differences inside a paragraph: words, objects and formatting."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from apostil.pipelines.document.comparison.sequences import Hunk
from apostil.pipelines.document.comparison.words import word_diff
from apostil.pipelines.formats.docx.comparison.gaps import Gap, fill
from apostil.pipelines.formats.docx.comparison.pieces import Piece, joined
from apostil.pipelines.formats.docx.comparison.story import Story
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.package import Element

Pieces = Sequence[Piece]
CompareStories = Callable[[Story, Element, Element], None]  # for the content of notes and text boxes


class Inline:
    """Compares the pieces of paragraphs in one part."""

    def __init__(self, story: Story, compare_stories: CompareStories) -> None:
        self._story, self._compare_stories = story, compare_stories

    def compare(self, old: Pieces, new: Pieces, holder: Element) -> None:
        """Turns the new pieces, which are those of `holder`, into a redline."""
        ours, theirs = self._stretches(old, new)
        for index in range(1, len(ours), 2):
            fill(self._story, _gap(ours, index), _gap(theirs, index), holder)
            self._mark(ours[index], "del")
            self._mark(theirs[index], "ins")
        for same in zip(ours[::2], theirs[::2], strict=True):
            self._compare_equal(*map(_spread, same))

    def move(self, old: Pieces, new: Pieces) -> None:
        """Marks the words that a paragraph has in both its places as moved, and all else as new or gone."""
        ours, theirs = self._stretches(old, new)
        for stretches, moved, changed in ((ours, "moveFrom", "del"), (theirs, "moveTo", "ins")):
            for index, stretch in enumerate(stretches):
                for piece in stretch:
                    self._mark([piece], moved if piece.kind == "text" and index % 2 == 0 else changed)

    def _mark(self, pieces: Pieces, name: str) -> None:
        self._story.mark([node for piece in pieces if piece.kind != "mark" for node in piece.nodes], name)

    def _stretches(self, old: Pieces, new: Pieces) -> tuple[list[Pieces], list[Pieces]]:
        """Returns the pieces of each side in stretches that are equal and that differ, by turns."""
        texts = self._texts(old, new)
        if texts[0] == texts[1]:
            return [old], [new]
        hunks = _widened(word_diff(*texts), old, new)
        return (
            [*self._story.old_pieces.cut(old, [edge for hunk in hunks for edge in hunk[:2]])],
            [*self._story.new_pieces.cut(new, [edge for hunk in hunks for edge in hunk[2:]])],
        )

    def _texts(self, old: Pieces, new: Pieces) -> tuple[str, str]:
        """Returns both texts. Of several notes, links or text boxes, those with equal words are paired."""
        ours, theirs = (Counter([(one.text, one.said) for one in side if one.said]) for side in (old, new))
        if len(ours) < 2 > len(theirs):
            return joined(old), joined(new)
        same = {key: self._story.comparison.characters.of(*key) for key in ours if ours[key] == theirs[key]}
        texts = ["".join([same.get((one.text, one.said), one.text) for one in side]) for side in (old, new)]
        return texts[0], texts[1]

    def _compare_equal(self, old: Pieces, new: Pieces) -> None:
        """Marks what differs in pieces that read the same: their formatting, and what their objects hold."""
        story, edges, formers = self._story, list[int](), list[Piece]()
        for start, end, ours, theirs in _overlaps(old, new):
            if ours.kind == "object" == theirs.kind:
                self._compare_objects(ours, theirs)
            if ours.look != theirs.look and None not in (ours.look, theirs.look):
                if edges and edges[-1] == start and formers[-1].look == ours.look:
                    edges[-1] = end
                else:
                    edges += start, end
                    formers.append(ours)
        if formers:
            for former, stretch in zip(formers, story.new_pieces.cut(new, edges)[1::2], strict=True):
                for piece in stretch:
                    run = former.nodes[0]
                    story.track(piece.nodes[0], "rPr", story.tree.child(run, "rPr"), run)

    def _compare_objects(self, old: Piece, new: Piece) -> None:
        story = self._story
        if new.inner:
            self.compare(old.inner, new.inner, new.nodes[0])
        for ours, theirs in zip(old.stories, new.stories, strict=True):
            count = story.marker.count
            self._compare_stories(story.comparison.notes.get(local_name(theirs), story), ours, theirs)
            if story.marker.count > count:
                story.changed_shapes.update(dict.fromkeys(theirs.iterancestors("{*}AlternateContent")))


def _gap(stretches: list[Pieces], index: int) -> Gap:
    before, own, after = stretches[index - 1 : index + 2]
    nodes = [node for piece in own for node in piece.nodes]
    return Gap(before[-1].nodes[-1] if before else None, nodes, after[0].nodes[0] if after else None)


def _spread(pieces: Pieces) -> list[Piece]:
    """Returns the pieces with the result of each cross-reference in its place."""
    return [
        one for piece in pieces for one in (_spread(piece.inner) if piece.kind == "reference" else (piece,))
    ]


def _overlaps(old: Pieces, new: Pieces) -> Iterator[tuple[int, int, Piece, Piece]]:
    """Yields each stretch of one text that lies in one old and one new piece."""
    theirs, at, their_end, our_end = iter(new), 0, 0, 0
    for piece in old:
        our_end += len(piece.text)
        while at < our_end:
            if at == their_end:
                other = next(theirs)
                their_end += len(other.text)
            end = min(our_end, their_end)
            yield at, end, piece, other
            at = end


def _widened(hunks: list[Hunk], old: Pieces, new: Pieces) -> list[Hunk]:
    """Returns the hunks so wide that none cuts through a cross-reference."""
    ours, theirs = _Uncuttable(old), _Uncuttable(new)
    done: list[Hunk] = []
    waiting = hunks[::-1]
    while waiting:
        a, b, c, d = waiting.pop()
        while True:
            back, on = (
                max(ours.around(a)[0], theirs.around(c)[0]),
                max(ours.around(b)[1], theirs.around(d)[1]),
            )
            if done and a - back <= done[-1].old_end:
                a, _, c, _ = done.pop()
            elif waiting and b + on >= waiting[-1].old_start:
                _, b, _, d = waiting.pop()
            elif back or on:
                a, b, c, d = a - back, b + on, c - back, d + on
            else:
                break
        done.append(Hunk(a, b, c, d))
    return done


class _Uncuttable:
    """Where the cross-references of a text lie."""

    def __init__(self, pieces: Pieces) -> None:
        ends = accumulate(len(piece.text) for piece in pieces)
        self._spans = [
            (end - len(piece.text), end)
            for piece, end in zip(pieces, ends, strict=True)
            if piece.kind == "reference"
        ]

    def around(self, offset: int) -> tuple[int, int]:
        """Returns how far an offset is from both edges of the one that it lies inside; else zeros."""
        index = bisect_right(self._spans, (offset, offset)) - 1
        start, end = self._spans[index] if index >= 0 else (0, 0)
        return (offset - start, end - offset) if offset < end else (0, 0)
