"""Marks whole paragraphs and rows as inserted or deleted, each paragraph with one end."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from apostil.pipelines.formats.odf import deletions, names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.text import Marked, new_marks
from apostil.pipelines.formats.odf.inline import FILLER
from apostil.pipelines.formats.odf.names import H, P
from apostil.pipelines.formats.odf.objects import AS_CHARACTER, anchor_of, has_shape_anchored
from apostil.pipelines.formats.odf.odt.tracking import Tracker
from apostil.pipelines.formats.package import Element


class ParagraphMarker:
    """Collects paragraphs and rows, which have to stand in their places by the time of `apply`."""

    def __init__(self, tracker: Tracker, *, pending: bool = True) -> None:
        """`pending` is false for changes that are accepted at once."""
        self._editor, self._tracker, self._pending = tracker.editor, tracker, pending
        self.new: dict[Element, None] = {}
        self.doomed: dict[Element, None] = {}
        self.rows: list[Element] = []  # that come or go; their paragraphs are among the others
        self.rewritten: set[Element] = set()  # those that stay, but with none of their text
        self.emptied: set[Element] = set()  # the paragraphs that stay without text, having no neighbour

    def apply(self, *, exactly: bool = False) -> None:
        """Puts in the marks. With `exactly`, no empty paragraph is left behind or changes its style."""
        editor, rows = self._editor, set(self.rows)
        for row in self.rows:
            editor.new_styles.track(row, tracked=True)
            held = list(deletions.paragraphs(row))
            if held and not any(map(nodes.has_content, held)):
                nodes.append(editor.open(held[0]), [FILLER])
        owning = self._owning_their_ends() if self.new or self.doomed else set()
        for paragraph in (*self.new, *self.doomed):
            self._fill(paragraph)
        for previous, run, following in list(self._runs()):
            careful = exactly and not self._keeps_text(previous) and rows.isdisjoint(nodes.holders(run[0]))
            turns = (b for a, b in pairwise(run) if (a in self.new) != (b in self.new))
            if careful and following is not None and all(map(self._keeps_text, (*turns, following))):
                self._mark_with_own_ends([*run, following])
            elif (
                careful and run[-1].getnext() is not None and not self._needs_an_end(previous, run, following)
            ):
                self._mark_from_outside(run)
            elif previous is not None and (
                following is None or (owning.isdisjoint([previous, *run]) and not _floating_alone(previous))
            ):
                self._mark_with_ends_before([self._fill(previous), *run])
            elif following is not None:
                self._mark_with_own_ends([*run, self._fill(following)])
            else:
                self._mark_alone(run)

    def _fill(self, paragraph: Element) -> Element:
        """Returns a paragraph, with an unseen character if it has only floating shapes.

        Without one, LibreOffice cannot tell whether they are inside a change that begins or ends there.
        """
        if self._pending and (shapes := _floating_alone(paragraph)):
            nodes.insert_after(self._editor.open_at(shapes[-1]), [FILLER])
        return paragraph

    def _keeps_text(self, paragraph: Element | None) -> bool:
        """Returns whether a paragraph has text that stays, and so keeps its style when another is joined."""
        if paragraph is None or paragraph in self.rewritten:
            return False
        return nodes.has_content(paragraph) and not _floating_alone(paragraph)

    def _needs_an_end(self, previous: Element | None, run: list[Element], following: Element | None) -> bool:
        """Returns whether a neighbour's end serves better than outer marks.

        Between those, LibreOffice would keep an empty paragraph, and a shape that is anchored to one.
        """
        if (neighbour := following if previous is None else previous) is None:
            return False
        if any(map(has_shape_anchored, run)) or all(self._editor.alike(neighbour, one) for one in run):
            return True
        return previous is not None and not all(map(nodes.has_content, run))

    def _runs(self) -> Iterator[tuple[Element | None, list[Element], Element | None]]:
        """Yields each unbroken row of new and doomed paragraphs, with any paragraph before and after it."""
        changed, neighbour = {**self.new, **self.doomed}, self._editor.neighbour
        for paragraph in changed:
            if (before := neighbour(paragraph, preceding=True)) not in changed:
                run = [paragraph]
                while (after := neighbour(run[-1], preceding=False)) is not None and after in changed:
                    run.append(after)
                yield before, run, after

    def _owning_their_ends(self) -> set[Element]:
        """Returns the paragraphs that a pending change takes with the end after them, not the one before.

        A change beside one must do the same, or settling only one of the two would join paragraphs.
        """
        found = set()
        for region in self._tracker.regions:
            start, end, first = region.start, region.end, nodes.paragraph_of(region.start)
            if first is None or nodes.has_content_beside(start, preceding=True):
                continue
            if (deletion := region.change(names.DELETION)) is not None and end is None:
                held = list(deletions.paragraphs(deletion))
                found |= {first} if len(held) > 1 and not nodes.has_content(held[-1]) else set()
                continue
            last = None if end is None else nodes.paragraph_of(end)
            if (
                end is not None
                and last not in {None, first}
                and not nodes.has_content_beside(end, preceding=True)
            ):
                inside = (one for one in nodes.between(start, end) if not isinstance(one, str))
                found |= {first, *(one for one in inside if one.tag in {P, H} and one is not last)}
        return found

    def _mark_with_ends_before(self, paragraphs: list[Element]) -> None:
        """Marks all but the first, each with the paragraph end before it, which LibreOffice handles best."""
        for is_new, pairs in groupby(pairwise(paragraphs), lambda pair: pair[1] in self.new):
            same, marked = list(pairs), new_marks("first")
            self._editor.open(same[0][0]).append(marked.start)
            self._editor.open(same[-1][1]).append(marked.end)
            self.add(marked, is_new=is_new)

    def _mark_with_own_ends(self, paragraphs: list[Element]) -> None:
        """Marks all but the last, each with its own end."""
        groups = [
            (key, list(pairs)) for key, pairs in groupby(pairwise(paragraphs), lambda p: p[0] in self.new)
        ]
        for is_new, same in reversed(groups):
            marked = new_marks("last")
            nodes.prepend(self._editor.open(same[0][0]), [marked.start])
            nodes.prepend(self._editor.open(same[-1][1]), [marked.end])
            self.add(marked, is_new=is_new)

    def _mark_from_outside(self, run: list[Element]) -> None:
        """Marks paragraphs with marks that stand outside them, so that none is joined to another."""
        for is_new, group in groupby(run, lambda one: one in self.new):
            same, marked = list(group), new_marks()
            same[0].addprevious(marked.start)
            same[-1].addnext(marked.end)
            self._editor.open_at(marked.start)
            self.add(marked, is_new=is_new)

    def _mark_alone(self, run: list[Element]) -> None:
        """Marks paragraphs that fill a cell or lie between tables, where one end has to stay.

        A new and a doomed paragraph share that end, so that no empty one is left either way.
        """
        editor, mixed = (
            self._editor,
            (n for n in range(len(run) - 1) if (run[n] in self.new) != (run[n + 1] in self.new)),
        )
        at = next(mixed, None)
        if at is None:
            self.emptied.add(run[at := 0])
            self._mark_text(run[0])
        else:
            first, last = run[at : at + 2]
            for paragraph in (first, last):
                self._mark_text(paragraph)
            old, other = (last, first) if first in self.new else (first, last)
            (nodes.append if old is first else nodes.prepend)(old, nodes.children(other))
            nodes.parent_of(other).remove(other)
            run[at : at + 2] = [old]
            editor.open(old)
        self._mark_with_own_ends(run[: at + 1])
        self._mark_with_ends_before(run[at:])

    def _mark_text(self, paragraph: Element) -> None:
        if not nodes.is_empty(self._editor.open(paragraph)):
            nodes.prepend(paragraph, [(marked := new_marks()).start])
            paragraph.append(marked.end)
            self.add(marked, is_new=paragraph in self.new)

    def add(self, marked: Marked, *, is_new: bool) -> None:
        self._tracker.add(marked, self._tracker.insertion if is_new else self._tracker.deletion)


def _floating_alone(paragraph: Element) -> list[Element]:
    """Returns the shapes of a paragraph that has no text, and none that stands as a character."""
    if paragraph.text or next(paragraph.iter(names.DRAW + "*"), None) is None:
        return []
    held = [*nodes.content(paragraph)]
    shapes = [one for one in held if not isinstance(one, str) and anchor_of(one) != AS_CHARACTER]
    return shapes if len(shapes) == len(held) else []
