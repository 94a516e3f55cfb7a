"""Adds the automatic styles that new text, paragraphs and rows need."""

import copy
from collections.abc import Callable, Hashable
from itertools import count

from odf import style

from apostil.pipelines.document import MarkKind
from apostil.pipelines.document.changes import Run
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.elements import from_odfpy, new
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.names import FO, STYLE, STYLE_NAME, TABLE_STYLE
from apostil.pipelines.formats.package import Element

_POSITIONS = {"raised": "super 58%", "lowered": "sub 58%", None: "0% 100%"}
_SCRIPTS = "", "asian", "complex"
_PAGE_BREAKS = FO + "break-before", FO + "break-after", STYLE + "master-page-name", STYLE + "page-number"


class NewStyles:
    """Makes each style once for each part of the file."""

    def __init__(self, file: OdfFile) -> None:
        self._file = file
        self._made: dict[Hashable, str] = {}
        self._numbers = count(1)

    def for_text(
        self, user: Element, run: Run, own: frozenset[MarkKind] = frozenset(), size: float | None = None
    ) -> str | None:
        """Returns the name of the style that a run needs where text has the `own` marks, if it needs one.

        `size` is for undoing a mark that was made with a smaller font.
        """
        wanted = run.marks
        properties = {f"fontweight{script}": "bold" for script in _SCRIPTS if run.bold}
        properties |= {f"fontstyle{script}": "italic" for script in _SCRIPTS if run.italic}
        if "struck" in own ^ wanted:
            line = ("solid", "single") if "struck" in wanted else ("none", "none")
            properties["textlinethroughstyle"], properties["textlinethroughtype"] = line
        if (own ^ wanted) - {"struck"}:
            properties["textposition"] = _POSITIONS[next(iter(wanted - {"struck"}), None)]
            properties |= {"fontsize": f"{round(size, 1):g}pt"} if size else {}

        def make() -> Element:
            made = style.Style(name="new", family="text")
            made.addElement(style.TextProperties(**properties))
            return from_odfpy(made)

        return self._once(user, tuple(properties.items()), make) if properties else None

    def without_page_break(self, paragraph: Element) -> str | None:
        """Returns the name of a paragraph's style without the page break that was set on that one alone."""
        own = self._file.styles_of(paragraph).automatic("paragraph", name := paragraph.get(STYLE_NAME))
        if own is None or not any(one.get(key) for one in own.iter() for key in _PAGE_BREAKS):
            return name

        def make() -> Element:
            made = copy.deepcopy(own)
            for one in made.iter("*"):
                for key in _PAGE_BREAKS:
                    one.attrib.pop(key, None)
            return made

        return self._once(paragraph, ("paragraph", name), make)

    def track(self, element: Element, *, tracked: bool) -> None:
        """Gives a row or cell the style that makes it come or go with its text, or the one that does not."""
        family = "table-row" if element.tag == names.ROW else "table-cell"
        styles, name = self._file.styles_of(element), element.get(TABLE_STYLE)
        if (styles.get(family, name, names.TEXT_CHANGES_ONLY) == "false") == tracked:
            return
        own = styles.automatic(family, name)

        def make() -> Element:
            inherited = {STYLE + "parent-style-name": name} if name else {}
            made = (
                new(STYLE + "style", {STYLE + "family": family, **inherited})
                if own is None
                else copy.deepcopy(own)
            )
            earlier = made.find(tag := f"{STYLE}{family}-properties")
            attributes = {} if earlier is None else dict(earlier.attrib)
            attributes.pop(names.TEXT_CHANGES_ONLY, None)
            made.insert(0, new(tag, attributes | ({names.TEXT_CHANGES_ONLY: "false"} if tracked else {})))
            if earlier is not None:
                made[0].extend(earlier)
                made.remove(earlier)
            return made

        element.set(TABLE_STYLE, self._once(element, (family, name, tracked), make))

    def _once(self, user: Element, key: Hashable, make: Callable[[], Element]) -> str:
        styles = self._file.styles_of(user)
        if (styles, key) not in self._made:
            made = make()
            unused = (f"Apostil{n}" for n in self._numbers)
            name = next(one for one in unused if (made.get(STYLE + "family"), one) not in styles.all)
            made.set(STYLE + "name", self._made.setdefault((styles, key), name))
            self._file.add_style(made, user)
        return self._made[styles, key]
