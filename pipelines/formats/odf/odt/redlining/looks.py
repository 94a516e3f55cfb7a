"""How text and paragraphs look, in terms that can be compared between two files."""

import re
from collections.abc import Sequence

from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.odf.names import FO, STYLE, STYLE_NAME
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.odf.values import centimetres
from apostil.pipelines.formats.package import Element

Properties = dict[str, str]
PARENT = STYLE + "parent-style-name"
_SCRIPTS = "-asian", "-complex"
# What a reader sees of text, each with the value that it has where no style gives one.
_OF_TEXT = {
    **{FO + name: "normal" for name in ("font-weight", "font-style", "font-variant", "letter-spacing")},
    **{f"{STYLE}text-{name}-style": "none" for name in ("underline", "overline", "line-through")},
    FO + "font-size": "12pt",
    FO + "color": "#000000",
    FO + "background-color": "transparent",
    FO + "text-transform": "none",
    STYLE + "font-name": "",
    STYLE + "text-position": "0% 100%",
}
_OF_OTHER_SCRIPTS = {
    f"{STYLE}font-{name}{script}": value
    for name, value in (("weight", "normal"), ("style", "normal"), ("size", "12pt"), ("name", ""))
    for script in _SCRIPTS
}
_USUAL = _OF_TEXT | _OF_OTHER_SCRIPTS
_SIDES = "left", "right", "top", "bottom"
# What a reader sees of a paragraph or cell, each with what a person calls it and its usual value.
_OF_BLOCKS = {
    FO + "text-align": ("alignment", "start"),
    **{FO + name: ("indent", "0") for name in ("margin-left", "margin-right", "text-indent")},
    **{FO + name: ("spacing", "0") for name in ("margin-top", "margin-bottom")},
    FO + "line-height": ("line spacing", "100%"),
    **{FO + name: ("page break", "auto") for name in ("break-before", "break-after")},
    FO + "background-color": ("background", "transparent"),
    **{FO + name: ("border", "none") for name in ("border", *(f"border-{side}" for side in _SIDES))},
}
_LATIN = re.compile("[\0-\u058f\u1e00-\u2bff\U000f0000-\U0010ffff]*")
_LENGTH = re.compile(r"-?[\d.]+[a-z]{2}")
_TOLERANCE = 0.02  # centimetres, which a change of unit may cost


class Looks:
    """Resolves the styles of one part of a file."""

    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        self._resolved: dict[tuple[str, str | None, str], Properties] = {}
        self._seen: dict[tuple[object, ...], frozenset[tuple[str, str]]] = {}

    def properties(self, family: str, name: str | None, kind: str = "text") -> Properties:
        """Returns a style's properties of one kind, with those that it inherits."""
        if (key := (family, name, kind)) not in self._resolved:
            self._resolved[key] = {}  # ends a circle of parents
            if (style := self.styles.all.get((family, name))) is not None:
                self._resolved[key] = self.properties(family, style.get(PARENT), kind) | _own(style, kind)
        return self._resolved[key]

    def named(self, family: str, name: str | None) -> str | None:
        """Returns the name of the style that a person chose, which an automatic one only builds on."""
        automatic = self.styles.automatic(family, name)
        return name if automatic is None else automatic.get(PARENT)

    def shown_name(self, name: str | None) -> str:
        style = self.styles.all.get(("paragraph", name))
        return (name or "Standard") if style is None else style.get(STYLE + "display-name", name or "")

    def of_style(self, paragraph: Element) -> Properties:
        """Returns the properties that a paragraph's text has from its named style."""
        name = self.named("paragraph", paragraph.get(STYLE_NAME))
        return _USUAL | self.properties("default", "paragraph") | self.properties("paragraph", name)

    def direct(self, paragraph: Element, spans: Sequence[str] = ()) -> Properties:
        """Returns the properties that were set on text, in its spans or for its whole paragraph."""
        automatic = self.styles.automatic("paragraph", paragraph.get(STYLE_NAME))
        found = {} if automatic is None else _own(automatic, "text")
        for name in spans:
            found |= self.properties("text", name)
        return found

    def seen(self, paragraph: Element, spans: tuple[str, ...], text: str) -> frozenset[tuple[str, str]]:
        """Returns those direct properties that make a difference to how some text looks."""
        latin = bool(_LATIN.fullmatch(text))
        if (key := (paragraph.get(STYLE_NAME), spans, latin)) not in self._seen:
            usual, direct = self.of_style(paragraph), self.direct(paragraph, spans)
            self._seen[key] = frozenset(
                (name, _plain(name, direct[name]))
                for name in (_OF_TEXT if latin else _USUAL)
                if name in direct and _plain(name, direct[name]) != _plain(name, usual[name])
            )
        return self._seen[key]

    def visible(self, name: str | None) -> Properties:
        """Returns what a reader sees of the text of a paragraph style."""
        found = _USUAL | self.properties("default", "paragraph") | self.properties("paragraph", name)
        return {key: _plain(key, found[key]) for key in _OF_TEXT}


def layout_differences(old: Properties, new: Properties) -> list[str]:
    """Returns what a person would call each way in which two paragraphs or cells are laid out otherwise."""
    if old == new:
        return []
    changed = (
        word
        for key, (word, usual) in _OF_BLOCKS.items()
        if not same(old.get(key, usual), new.get(key, usual))
    )
    return list(dict.fromkeys(changed))


def same(one: str, other: str) -> bool:
    """Returns whether two values of a property mean the same, in whatever units."""
    if all(value == "0" or _LENGTH.fullmatch(value) for value in (one, other)):
        return abs(centimetres(one) - centimetres(other)) < _TOLERANCE
    return one == other or {one, other} in ({"start", "left"}, {"end", "right"})


def _own(style: Element, kind: str) -> Properties:
    held = (one for one in style.iterchildren(STYLE + "*") if local_name(one) == f"{kind}-properties")
    return {name: value for one in held for name, value in one.items()}


def _plain(name: str, value: str) -> str:
    """Returns a value in one spelling. A font that is declared twice has a digit after its name."""
    return value.rstrip("0123456789") if "font-name" in name else value.lower()
