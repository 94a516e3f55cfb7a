"""Looks up styles, and what they inherit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from lxml import etree

from apostil.pipelines.formats.odf.names import LINE_THROUGH, LINE_THROUGH_TYPE, OFFICE, POSITION, STYLE, TEXT
from apostil.pipelines.formats.package import Element

_FAMILY, _NAME = STYLE + "family", STYLE + "name"
_HIDES_TEXT = etree.ETXPath(f"{STYLE}style[{STYLE}text-properties/@{TEXT}display = 'none']")
_MASTER = STYLE + "master-page-name"
_TURNS = etree.ETXPath(f"{STYLE}style[@{_MASTER} != '']")
_MAY_MARK = etree.ETXPath(
    f"{STYLE}style[{STYLE}text-properties[@{LINE_THROUGH} != 'none' or @{LINE_THROUGH_TYPE} != 'none'"
    f" or @{POSITION}[not(starts-with(., '0%'))]]]"
)
_PARENT = STYLE + "parent-style-name"
_FAMILIES = {TEXT + "list-style": "list", TEXT + "outline-style": "outline"}


class Styles:
    """The styles that one part can use. Lists, the outline and the defaults count as families."""

    def __init__(self, holders: Iterable[Element | None]) -> None:
        self._holders = [holder for holder in holders if holder is not None]
        self.all = {
            _key(style): style
            for holder in self._holders
            for style in holder.iterchildren(STYLE + "style", *_FAMILIES)
        }
        for holder in self._holders:
            self.all |= {
                ("default", style.get(_FAMILY)): style for style in holder.findall(STYLE + "default-style")
            }
        self._inherited: dict[tuple[str, str | None, str], str | None] = {}

    @cached_property
    def hiding(self) -> set[str | None]:
        """The names of the styles that hide text."""
        found = self._with_heirs(_HIDES_TEXT)
        return {name for family, name in found if self.get(family, name, TEXT + "display") == "none"}

    @cached_property
    def marking(self) -> dict[str | None, set[str | None]]:
        """By family, the names of the styles that may strike text or move it off the line."""
        found: dict[str | None, set[str | None]] = {}
        for family, name in self._with_heirs(_MAY_MARK):
            found.setdefault(family, set()).add(name)
        return found

    @cached_property
    def turning(self) -> dict[str | None, str]:
        """The master page to which each style turns that begins a page with one."""
        found = ((name, self.get(family, name, _MASTER)) for family, name in self._with_heirs(_TURNS))
        return {name: master for name, master in found if master}

    def add(self, style: Element) -> None:
        self.all[_key(style)] = style

    def get(self, family: str, name: str | None, attribute: str) -> str | None:
        """Returns an attribute of a style or of its properties, inherited where it has none."""
        key = family, name, attribute
        if key not in self._inherited:
            self._inherited[key] = None  # ends a circle of parents
            if (style := self.all.get((family, name))) is not None:
                own = (value for e in (style, *style) if (value := e.get(attribute)) is not None)
                value = next(own, None)
                if value is None and (parent := style.get(_PARENT)):
                    value = self.get(family, parent, attribute)
                self._inherited[key] = value
        return self._inherited[key]

    def automatic(self, family: str, name: str | None) -> Element | None:
        """Returns the style of this name if it is an automatic one, which stands for direct formatting."""
        style = self.all.get((family, name))
        return style if style is not None and next(style.iterancestors()).tag != OFFICE + "styles" else None

    def _with_heirs(self, select: etree.ETXPath) -> Iterator[tuple[str, str]]:
        """Yields the family and name of the selected styles, and of all that inherit from them."""
        pending = [style for holder in self._holders for style in select(holder)]
        children = defaultdict(list)
        for (family, _), style in self.all.items() if pending else ():
            children[family, style.get(_PARENT)].append(style)
        while pending:
            family, name = pending[-1].get(_FAMILY, ""), pending.pop().get(_NAME, "")
            yield family, name
            pending += children.pop((family, name), ())


def _key(style: Element) -> tuple[str | None, str | None]:
    return style.get(_FAMILY) or _FAMILIES.get(str(style.tag)), style.get(_NAME)
