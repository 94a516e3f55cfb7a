"""Marks how the words of a paragraph, and their formatting, differ from those of the old version."""

import copy
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from apostil.pipelines.document.comparison.sequences import Hunk, between
from apostil.pipelines.document.comparison.words import word_diff
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing import nodes, whitespace
from apostil.pipelines.formats.odf.editing.splicing import Order, Splicer
from apostil.pipelines.formats.odf.editing.text import Marked, new_marks, styled
from apostil.pipelines.formats.odf.elements import Nodes, fill, new, spelled
from apostil.pipelines.formats.odf.inline import NOTE, address
from apostil.pipelines.formats.odf.names import DRAW, STYLE, TEXT
from apostil.pipelines.formats.odf.objects import AS_CHARACTER, CONTROL, anchor_of
from apostil.pipelines.formats.odf.odt.redlining.importing import Importer
from apostil.pipelines.formats.odf.odt.redlining.lines import Line, Lines
from apostil.pipelines.formats.odf.odt.redlining.looks import PARENT, Properties
from apostil.pipelines.formats.odf.odt.settling import EARLIER_STYLE
from apostil.pipelines.formats.odf.odt.tracking import Tracker
from apostil.pipelines.formats.package import Element


class Passage:
    """One paragraph, or those that one was split into, as one text with a line feed for each end."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines, self.text = lines, "\n".join(line.text for line in lines)
        self.starts = [0, *accumulate(len(line.text) + 1 for line in lines)]

    def at(self, offset: int) -> tuple[Line, int]:
        index = bisect_right(self.starts, offset) - 1
        return self.lines[index], offset - self.starts[index]

    def parts(self, start: int, end: int) -> Iterator[tuple[Line, int, int, int]]:
        """Yields the parts of each line between two offsets. The index -1 is the end before a line."""
        while True:
            line, first = self.at(start)
            last = min(first + end - start, len(line.text))
            yield from ((line, *part) for part in line.parts(first, last))
            if (start := start + last - first + 1) > end:
                return
            yield self.at(start)[0], -1, 0, 0


class _Kept(NamedTuple):
    """Characters that both versions have, within one piece of each."""

    hunk: Hunk
    old: tuple[Line, int]
    new: tuple[Line, int]


class Difference:
    """How two passages differ."""

    def __init__(self, old: Passage, new: Passage, *, in_index: bool) -> None:
        self.old, self.new = old, new
        # The page number of an entry is worked out anew.
        texts = [_without_page(one.text) if in_index else one.text for one in (old, new)]
        hunks = word_diff(*texts)
        self.kept: list[_Kept] = []
        for same in between(list(hunks), *map(len, texts)):
            for part in self._in_pieces(same):
                if isinstance(part, _Kept):
                    self.kept.append(part)
                else:
                    hunks.append(part)
        self.hunks: list[Hunk] = []
        for hunk in sorted(hunks):
            if self.hunks and self.hunks[-1][1::2] == hunk[::2]:
                before = self.hunks.pop()
                hunk = Hunk(before.old_start, hunk.old_end, before.new_start, hunk.new_end)
            self.hunks.append(hunk)

    def objects(self) -> Iterator[tuple[Element, Element]]:
        """Yields the notes, fields and shapes that both versions have."""
        for _, (old, one), (line, other) in self.kept:
            if (ours := old.pieces[one]).slot == "field" == (theirs := line.pieces[other]).slot:
                yield ours.node, theirs.node

    def joins_at_start(self) -> bool:
        """Returns whether a paragraph would lose all its words with its end, and with them its style."""
        return any(
            not (a and c) and any(part[1] < 0 for part in (*self.old.parts(a, b), *self.new.parts(c, d)))
            for a, b, c, d in self.hunks[:1]
        )

    def strands_a_shape(self) -> bool:
        """Returns whether a shape that comes or goes would stay in LibreOffice, for its anchor."""
        for a, b, c, d in self.hunks:
            for passage, start, end in ((self.old, a, b), (self.new, c, d)):
                pieces = [line.pieces[n] for line, n, _, _ in passage.parts(start, end) if n >= 0]
                anchors = [
                    anchor_of(piece.node) if piece.slot == "field" else AS_CHARACTER for piece in pieces
                ]
                if anchors and (
                    {anchors[0], anchors[-1]} != {AS_CHARACTER} or {*anchors} - {AS_CHARACTER, "char"}
                ):
                    return True
        return False

    def _in_pieces(self, same: Hunk) -> Iterator[_Kept | Hunk]:
        """Cuts equal text at the edges of pieces. What is linked or hidden otherwise comes as a hunk."""
        a, c = same.old_start, same.new_start
        while a < same.old_end:
            (old, at), (new, new_at) = self.old.at(a), self.new.at(c)
            ends = at == len(old.text), new_at == len(new.text)
            if any(ends):  # a paragraph's end is not a line break
                yield from [Hunk(a, a + 1, c, c + 1)] * (not all(ends))
                a, c = a + 1, c + 1
                continue
            one, other = old.index_at(at), new.index_at(new_at)
            length = min(old.starts[one + 1] - at, new.starts[other + 1] - new_at, same.old_end - a)
            hunk = Hunk(a, a := a + length, c, c := c + length)
            alike = _meaning(old, one) == _meaning(new, other)
            yield _Kept(hunk, (old, one), (new, other)) if alike else hunk


class WordMarker:
    """Puts the old words into the new version's paragraphs, and marks around them and the new ones."""

    def __init__(self, old: Lines, new: Lines, importer: Importer, tracker: Tracker) -> None:
        self._old, self._new, self._importer, self._tracker = old, new, importer, tracker
        self._editor = tracker.editor
        self._ends: list[tuple[Element, Element]] = []  # where an old paragraph is to begin, and that one
        self._format_changes: dict[str | None, Element] = {}  # by the earlier style

    @property
    def needs_earlier_style(self) -> bool:
        return any(self._format_changes)

    def mark(self, difference: Difference) -> None:
        formatted = list(self._formatted(difference))
        if not (difference.hunks or formatted):
            return
        passage, tracker = difference.new, self._tracker
        splicers = {line: Splicer(line.paragraph, line.pieces) for line in passage.lines}

        def put(mark: Element, offset: int, order: Order) -> None:
            line, at = passage.at(offset)
            splicer = splicers[line]
            splicer.mark(splicer.before(at) if order >= Order.START else splicer.after(at), order, mark)

        def add(start: int, end: int, change: Element) -> None:
            tracker.add(marked := new_marks(), change)
            put(marked.start, start, Order.PREPENDED)
            put(marked.end, end, Order.DELETION_END)

        deleted = []
        for a, b, c, d in difference.hunks:
            if a < b:
                deleted.append((marked := new_marks(), a, b, passage.at(c)[0].paragraph))
                put(marked.start, c, Order.PREPENDED if c < d else Order.APPENDED)
            if c < d:
                add(c, d, tracker.insertion)
        for start, end, earlier in formatted:
            add(start, end, self._format_change(earlier))
        for line, splicer in splicers.items():
            splicer.apply()
            self._editor.open(line.paragraph)
        for line in difference.old.lines if deleted else ():
            whitespace.drop_collapsed(line.paragraph, self._old.inline(line.paragraph))
        for marked, start, end, host in deleted:
            self._put_back(marked, difference.old.parts(start, end), host)

    def split(self) -> None:
        """Puts back the paragraph ends that went. From here on, a paragraph's element may be another."""
        for mark, original in self._ends:
            paragraph = nodes.paragraph_of(mark)
            assert paragraph is not None
            self._editor.split(mark, "first")
            pattern = nodes.bare(original)
            if name := pattern.get(names.STYLE_NAME):
                pattern.set(names.STYLE_NAME, self._importer.style(name, original, paragraph))
            self._importer.as_paragraph(pattern, original)
            self._editor.adopt(paragraph, pattern)

    def _put_back(self, marked: Marked, parts: Iterator[tuple[Line, int, int, int]], host: Element) -> None:
        """Puts old text after the first mark, in its own formatting and not in that of the new words."""
        nodes.lift(
            marked.start, next(one for one in marked.start.iterancestors() if one.tag not in nodes.WRAPPERS)
        )
        items: Nodes = []
        for (line, run), group in groupby(parts, lambda p: (p[0], p[0].run(p[1]) if p[1] >= 0 else None)):
            if run is None:
                self._ends.append((end := new(names.CHANGE), line.paragraph))
                items.append(end)
                continue
            original = line.paragraph
            held = [item for part in group for item in self._copied(*part, host)]
            for name in reversed(run.spans):
                held = styled(held, self._importer.style(name, original, host))
            if missing := self._missing(original, (), host):
                held = styled(held, self._text_style(missing, None, original, host))
            items += held if run.link is None else [fill(self._link(run.link, host), held)]
        nodes.insert_after(marked.start, [*items, marked.end])
        self._tracker.add(marked, self._tracker.deletion)

    def _copied(self, line: Line, index: int, start: int, end: int, host: Element) -> Nodes:
        piece = line.pieces[index]
        if piece.slot != "field":
            stored = piece.text if piece.slot == "character" else getattr(piece.node, piece.slot)
            return spelled(stored[start:end], bare_spaces=True)
        if piece.node.tag == CONTROL:
            return [self._old.file.objects.text(piece.node) or ""]
        return [self._importer.copy(piece.node, host)]

    def _link(self, original: Element, host: Element) -> Element:
        made = nodes.bare(original)
        for key in (names.STYLE_NAME, TEXT + "visited-style-name"):
            if name := made.get(key):
                made.set(key, self._importer.style(name, original, host))
        return made

    def _formatted(self, difference: Difference) -> Iterator[tuple[int, int, str | None]]:
        """Yields where kept words look otherwise, and the style that they had unless that was none."""
        found: list[tuple[int, int, str | None]] = []
        ours, theirs = (
            side.looks(passage.lines[0].paragraph)
            for side, passage in ((self._old, difference.old), (self._new, difference.new))
        )
        for (_, _, start, end), (old, one), (line, other) in difference.kept:
            text, piece = difference.new.text[start:end], line.pieces[other]
            before, after = old.run(one).spans, line.run(other).spans
            if ours.seen(old.paragraph, before, text) == theirs.seen(line.paragraph, after, text) or (
                piece.slot == "field" and str(piece.node.tag).startswith((DRAW, NOTE))
            ):
                continue
            missing, earlier = self._missing(old.paragraph, before, line.paragraph), None
            if missing or any(theirs.named("text", name) for name in after):
                parent = next(filter(None, (ours.named("text", name) for name in reversed(before))), None)
                earlier = self._text_style(missing, parent, old.paragraph, line.paragraph)
            if found and found[-1][1:] == (start, earlier):
                start = found.pop()[0]
            found.append((start, end, earlier))
        return (one for one in found if not difference.new.text[one[0] : one[1]].isspace())

    def _missing(self, original: Element, spans: tuple[str, ...], host: Element) -> Properties:
        """Returns what text of the `host` needs in order to look as it did in these spans of the original."""
        ours, theirs = self._old.looks(original), self._new.looks(host)
        given, usual = theirs.direct(host), theirs.of_style(host)
        wanted = {key: usual[key] for key in given if usual.get(key)} | ours.direct(original, spans)
        return {key: value for key, value in wanted.items() if given.get(key) != value and "rsid" not in key}

    def _text_style(
        self, properties: Properties, parent: str | None, original: Element, host: Element
    ) -> str:
        made = new(STYLE + "style", {STYLE + "family": "text"} | ({PARENT: parent} if parent else {}))
        made.append(new(STYLE + "text-properties", properties))
        return self._importer.add_style(made, original, host)

    def _format_change(self, earlier: str | None) -> Element:
        if earlier not in self._format_changes:
            self._format_changes[earlier] = new(
                names.FORMAT_CHANGE, {EARLIER_STYLE: earlier} if earlier else {}
            )
            self._format_changes[earlier].extend(map(copy.copy, self._tracker.insertion))
        return self._format_changes[earlier]


def _meaning(line: Line, index: int) -> tuple[bool, str]:
    """Returns whether a piece is hidden, and the address to which it leads."""
    link = line.run(index).link if len(line.paragraph) else None
    return index in line.hidden, "" if link is None else address(link)


def _without_page(entry: str) -> str:
    words, tab, page = entry.rpartition("\t")
    return words + tab if tab and page.isalnum() and len(page) < 6 else entry
