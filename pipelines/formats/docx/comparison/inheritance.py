"""Tells the formatting that shows from that which only repeats a style or Word's own default.

LibreOffice and Google Docs write much of the second kind into every file that they save.
"""

from collections.abc import Hashable, Iterator

from apostil.pipelines.formats.docx.comparison.version import Look, Version
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.package import Element

Settings = dict[tuple[str, str], Hashable]  # by property and attribute, such as ("ind", "left")

_NOTHING = {"0", "none", "nil", "auto", "baseline", "clear", "left", "start", (), None}
_ON_UNLESS_SAID = (
    *("widowControl", "autoSpaceDE", "autoSpaceDN", "adjustRightInd", "snapToGrid"),
    *("kinsoku", "wordWrap", "overflowPunct"),
)
_DEFAULTS: Settings = {
    **{(name, "val"): "1" for name in _ON_UNLESS_SAID},
    ("w", "val"): "100",
    ("spacing", "line"): "240",
    ("outlineLvl", "val"): "9",
}
_NUMBER = "numPr", ""
_SIDES = {"start": "left", "end": "right"}
_UNKNOWN = object()
_INDENTS_OF_A_LIST: Settings = {("ind", "left"): _UNKNOWN, ("ind", "firstLine"): _UNKNOWN}
_MAX_CHAIN = 32  # of styles based on each other, which may form a circle


class Inheritance:
    """What the styles of the old version give its runs and paragraphs."""

    def __init__(self, version: Version, style_ids: dict[str, str]) -> None:
        """`style_ids` has the redline's id of each style."""
        self._version, self._ids = version, {key: own for own, key in style_ids.items()}
        self._default = style_ids.get(version.default_style, "")
        self._inherited: dict[tuple[str, ...], Settings] = {}

    def show_alike(self, tree: Tree, kind: str, place: Element, old: Look, new: Look) -> bool:
        """Returns whether an old run or paragraph would look as it does with the new "rPr" or "pPr"."""
        paragraph = place if place.tag == tree.p else tree.ancestor(place, "p")
        table = None if paragraph is None else tree.ancestor(paragraph, "tbl")
        styles = (
            tree.get(tree.child(tree.child(table, "tblPr"), "tblStyle"), "val"),
            tree.get(tree.child(tree.child(paragraph, "pPr"), "pStyle"), "val") or self._default,
            tree.get(tree.child(tree.child(place, "rPr"), "rStyle"), "val"),
        )
        if (kind, *styles) not in self._inherited:
            self._inherited[kind, *styles] = self._from_styles(tree, kind, *styles)
        inherited, ours, theirs = self._inherited[kind, *styles], dict(_settings(old)), dict(_settings(new))
        if _NUMBER in ours:  # the list's indents then count before the style's
            inherited = inherited | _INDENTS_OF_A_LIST
        values = (
            (ours.get(key, inherited.get(key)), theirs.get(key, inherited.get(key))) for key in ours | theirs
        )
        return all(one == other or (one in _NOTHING and other in _NOTHING) for one, other in values)

    def _from_styles(self, tree: Tree, kind: str, table: str, paragraph: str, run: str) -> Settings:
        look, found = self._version.look, _DEFAULTS | {("pStyle", "val"): self._default}
        for one in self._version.definitions("styles", f"{kind}Default"):
            found.update(_settings(look(tree.child(one, kind))))
        for style in self._chain(tree, table):  # which of its rules apply depends on the cell
            found |= {
                key: _UNKNOWN for one in tree.all(kind, within=style) for key, _ in _settings(look(one))
            }
        numbering = {"ilvl": "0", "numId": "0"}
        for style in (*self._chain(tree, paragraph), *self._chain(tree, run)):
            if (properties := tree.child(style, kind)) is not None:
                found.update(_settings(look(properties)))
                numbering |= {
                    tree.name(one): tree.get(one, "val") for one in tree.all(*numbering, within=properties)
                }
        found[_NUMBER] = self._version.number(numbering["numId"], numbering["ilvl"])
        return _INDENTS_OF_A_LIST | found if found[_NUMBER] else found

    def _chain(self, tree: Tree, key: str) -> list[Element]:
        """Returns a style after those that it is based on."""
        chain: list[Element] = []
        key = self._ids.get(key, key)
        while (style := self._version.styles.get(key)) is not None and len(chain) < _MAX_CHAIN:
            chain.insert(0, style)
            key = tree.get(tree.child(style, "basedOn"), "val")
        return chain


def _settings(look: Look) -> Iterator[tuple[tuple[str, str], Hashable]]:
    for name, attributes, content in look:
        yield from (((name, _SIDES.get(key, key)), value) for key, value in attributes)
        if content or name == "numPr":
            yield (name, ""), content
