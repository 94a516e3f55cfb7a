"""Compares paragraphs that stand for each other: their words, what they hold, and how they are set."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import pairwise

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.lists import NESTING
from apostil.pipelines.formats.odf.inline import NOTE
from apostil.pipelines.formats.odf.names import DRAW, LIST, STYLE_NAME, SVG, TEXT, H
from apostil.pipelines.formats.odf.numbering import Numbering
from apostil.pipelines.formats.odf.objects import alt_text
from apostil.pipelines.formats.odf.odt.redlining.importing import Importer
from apostil.pipelines.formats.odf.odt.redlining.lines import STORED_ELSEWHERE, Lines
from apostil.pipelines.formats.odf.odt.redlining.looks import Looks, layout_differences, same
from apostil.pipelines.formats.odf.odt.redlining.untracked import Untracked
from apostil.pipelines.formats.odf.odt.redlining.words import Difference, Passage, WordMarker
from apostil.pipelines.formats.odf.odt.tracking import Tracker
from apostil.pipelines.formats.odf.values import number
from apostil.pipelines.formats.package import Element

_OUTLINE_LEVEL = TEXT + "outline-level"
Compare = Callable[[Element, Element], None]  # the contents of two notes or text boxes


class ParagraphComparer:
    """Marks the words at once, and leaves lists as they are."""

    def __init__(self, importer: Importer, tracker: Tracker, untracked: Untracked, compare: Compare) -> None:
        self.old = Lines(importer.old, characters := dict[Hashable, str]())
        self.new = Lines(tracker.editor.file, characters)
        self.words = WordMarker(self.old, self.new, importer, tracker)
        self._importer, self._untracked, self._compare = importer, untracked, compare
        self._numbering, self._restyled = cache(Numbering), cache(_restyled)
        self._styles: set[str | None] = set()  # the named ones that have been compared

    def difference(self, old: Sequence[Element], new: Sequence[Element]) -> Difference:
        in_index = next(new[0].iterancestors(TEXT + "index-body"), None) is not None
        ours, theirs = Passage([*map(self.old.line, old)]), Passage([*map(self.new.line, new)])
        return Difference(ours, theirs, in_index=in_index)

    def is_exact(self, difference: Difference) -> bool:
        """Returns whether changes to words can say it all. Else the paragraphs have to come and go whole."""
        old, new = ([line.paragraph for line in side.lines] for side in (difference.old, difference.new))
        if _level(old[0]) != _level(new[0]) or difference.strands_a_shape():
            return False
        if len(old) == 1 == len(new):
            return True
        direct = [*(self.old.looks(one).seen(one, (), "") for one in old)]
        direct += (self.new.looks(one).seen(one, (), "") for one in new)
        return all(a == b for a, b in pairwise(direct)) and not difference.joins_at_start()

    def mark(self, difference: Difference) -> None:
        old, new = difference.old.lines[0].paragraph, difference.new.lines[0].paragraph
        self._untracked.paragraphs += bool(difference.new.text)
        if _level(old) != _level(new):
            self._untracked.add(
                "numbering", new, "the paragraph's level in the outline or in a list was another."
            )
        elif lists := _lists_around(old):
            self._compare_numbers(old, new, lists[-1], _lists_around(new)[-1])
        if difference.old.text or difference.new.text:
            self._compare_setting(old, new)
        if difference.strands_a_shape():
            said = "a picture or shape came or went here, which LibreOffice may keep either way."
            self._untracked.add("pictures and shapes", new, said)
        objects = list(difference.objects())
        self.words.mark(difference)
        for pair in objects:
            self.compare_objects(*pair)

    def compare_objects(self, old: Element, new: Element) -> None:
        """Compares two notes, fields or shapes that count as the same in their paragraphs."""
        if new.tag == NOTE:
            for bodies in zip(*(one.iterchildren(TEXT + "note-body") for one in (old, new)), strict=False):
                self._compare(*bodies)
        elif new.tag in STORED_ELSEWHERE:
            before, after = (
                side.file.objects.text(one) or one.text or ""
                for side, one in ((self.old, old), (self.new, new))
            )
            if before != after:
                self._untracked.add("fields and form controls", new, f"“{after}” was “{before}”.")
        elif str(new.tag).startswith(DRAW):
            ours, theirs = self.old.text_box(old), self.new.text_box(new)
            if ours is not None and theirs is not None:
                self._compare(ours, theirs)
            if not all(same(old.get(SVG + key, "0"), new.get(SVG + key, "0")) for key in ("width", "height")):
                self._untracked.add("pictures and shapes", new, "a picture or shape had another size.")
            if (before := alt_text(old)[0]) != alt_text(new)[0]:
                said = f"the description “{before}”" if before else "no description"
                self._untracked.add("pictures and shapes", new, f"a picture or shape had {said}.")

    def compare_outlines(self) -> None:
        """Compares how the two versions number the headings that either has."""
        files = self.old.file, self.new.file
        levels = {max(number(one.get(_OUTLINE_LEVEL)), 1) for file in files for one in file.body.iter(H)}
        old, new = ([self._numbering(file.styles).outline_form(n) for n in levels] for file in files)
        if old != new:
            self._untracked.add("numbering", files[1].body, "the headings were numbered in another way.")

    def _compare_numbers(self, old: Element, new: Element, old_list: Element, new_list: Element) -> None:
        forms = [
            self._numbering(side.file.styles_of(one)).form(held, len(_lists_around(one)))
            for side, one, held in ((self.old, old, old_list), (self.new, new, new_list))
        ]
        starts = [nodes.parent_of(one).get(TEXT + "start-value") for one in (old, new)]
        if not self._importer.pair_lists(old_list, new_list) or starts[0] != starts[1]:
            self._untracked.add("numbering", new, "the numbering started or went on otherwise here.")
        if forms[0] != forms[1]:
            self._untracked.add("numbering", new, "the list had another kind of number or bullet.")

    def _compare_setting(self, old: Element, new: Element) -> None:
        ours, theirs = self.old.looks(old), self.new.looks(new)
        if said := self._restyled(ours, old.get(STYLE_NAME), theirs, new.get(STYLE_NAME)):
            self._untracked.add("paragraph formatting", new, said)
        if (name := theirs.named("paragraph", new.get(STYLE_NAME))) not in self._styles:
            self._styles.add(name)
            if ("paragraph", name) in ours.styles.all and (changed := _redefined(ours, theirs, name)):
                said = f"the style “{theirs.shown_name(name)}” had another {_listed(changed)}."
                self._untracked.add("styles", new, said)


def _restyled(ours: Looks, old: str | None, theirs: Looks, new: str | None) -> str:
    """Returns how a paragraph's style or its own layout differs, if it does."""
    named = ours.named("paragraph", old), theirs.named("paragraph", new)
    before, after = ours.shown_name(named[0]), theirs.shown_name(named[1])
    if before != after:
        return f"the paragraph had the style “{before}”, and now has “{after}”."
    changed = layout_differences(
        ours.properties("paragraph", old, "paragraph"), theirs.properties("paragraph", new, "paragraph")
    )
    changed = [one for one in changed if one not in _redefined(ours, theirs, named[1])]
    return f"the paragraph had another {_listed(changed)}." if changed else ""


def _redefined(ours: Looks, theirs: Looks, name: str | None) -> list[str]:
    layouts = (one.properties("paragraph", name, "paragraph") for one in (ours, theirs))
    return ["font"] * (ours.visible(name) != theirs.visible(name)) + layout_differences(*layouts)


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _lists_around(paragraph: Element) -> list[Element]:
    found = []
    while (paragraph := nodes.parent_of(paragraph)).tag in NESTING:
        found += [paragraph] * (paragraph.tag == LIST)
    return found


def _level(paragraph: Element) -> tuple[str | None, int, bool]:
    """Returns a paragraph's level as a heading and in a list, and whether it has a number or bullet there."""
    earlier = paragraph.itersiblings(names.P, H, LIST, preceding=True)
    labelled = nodes.parent_of(paragraph).tag == names.LIST_ITEM and next(earlier, None) is None
    heading = paragraph.get(_OUTLINE_LEVEL, "1") if paragraph.tag == H else None
    return heading, len(_lists_around(paragraph)), labelled
