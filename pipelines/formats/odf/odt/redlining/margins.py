"""Pairs the headers and footers of two versions."""

import copy
from collections.abc import Iterator
from itertools import zip_longest

from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.margins import masters_in_use
from apostil.pipelines.formats.odf.names import STYLE, XML, H, P
from apostil.pipelines.formats.odf.odt.reader import first_masters
from apostil.pipelines.formats.odf.odt.redlining.untracked import Untracked
from apostil.pipelines.formats.package import Element

# In the order in which a master page has them.
_MARGINS = [story + side for story in ("header", "footer") for side in ("", "-left", "-first")]


def paired_margins(old: OdfFile, new: OdfFile, untracked: Untracked) -> Iterator[tuple[Element, Element]]:
    """Yields the headers and footers that stand for each other. One that a version lacks is made first.

    The page styles in use are paired by name, and the others in the order of their use.
    """
    ours, theirs = (masters_in_use(file, first_masters(file)) for file in (old, new))
    pairs = [(name, name) for name in theirs if name in ours]
    rest = zip_longest((one for one in ours if one not in theirs), (one for one in theirs if one not in ours))
    for one, other in [*pairs, *rest]:
        if other is None:
            if words := " ".join(
                " ".join("".join(p.itertext()) for p in old.masters[one].iter(P, H)).split()
            ):
                said = f"a page style is no longer used, whose header or footer said “{words}”."
                untracked.add("page styles", new.body, said)
        elif ours:  # the pages of a style that is new had the first one
            pages = old.masters[ours[0] if one is None else one], new.masters[other]
            for name in _MARGINS:
                if any(_shown(page, name) is not None for page in pages):
                    yield _ensured(pages[0], name, old), _ensured(pages[1], name, new)


def _shown(page: Element, name: str) -> Element | None:
    return next(
        (one for one in page.iterchildren("{*}" + name) if one.get(STYLE + "display") != "false"), None
    )


def _ensured(page: Element, name: str, file: OdfFile) -> Element:
    """Returns a header or footer. One that the page style lacks is made, with what its pages showed."""
    if (found := _shown(page, name)) is not None:
        return found
    for unshown in page.findall("{*}" + name):
        page.remove(unshown)
    made, usual = page.makeelement(STYLE + name), _shown(page, name.partition("-")[0])
    made.extend([] if usual is None else map(copy.deepcopy, usual))
    for one in made.iter("*"):
        one.attrib.pop(XML + "id", None)
    page.insert(sum(len(page.findall("{*}" + one)) for one in _MARGINS[: _MARGINS.index(name)]), made)
    file.note_change(made)
    return made
