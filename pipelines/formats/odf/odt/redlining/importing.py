"""Copies elements of the old version into the new, with the styles, pictures and lists that they need."""

import copy
import re
from collections import defaultdict
from collections.abc import Hashable
from functools import cache, cached_property
from itertools import count

from lxml import etree

from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.editing.lists import Lists, outermost
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor
from apostil.pipelines.formats.odf.file import OdfFile
from apostil.pipelines.formats.odf.inline import BOOKMARKS, RANGE_MARKS
from apostil.pipelines.formats.odf.names import DRAW, FIELD, HREF, MANIFEST, OFFICE, STYLE, TABLE, TEXT, XML
from apostil.pipelines.formats.odf.numbering import Series
from apostil.pipelines.formats.odf.objects import CONTROL, part_name
from apostil.pipelines.formats.package import Element, serialize

_MANIFEST, _PATH = "META-INF/manifest.xml", MANIFEST + "full-path"
_NAME, _FAMILY, _FONTS = STYLE + "name", STYLE + "family", OFFICE + "font-face-decls"
_STYLE_REFERENCE = re.compile(r"(style|gradient|hatch|image|opacity)-name$|style-override$|}marker-|-dash$")
_IDS = XML + "id", DRAW + "id", DRAW + "chain-next-name"
_UNIQUE = DRAW + "name", TABLE + "name"
_DECLARATIONS = tuple(f"{TEXT}{kind}-decls" for kind in ("variable", "sequence", "user-field"))


class Importer:
    """Knows what the new version has been given so far."""

    def __init__(self, old: OdfFile, editor: ParagraphEditor) -> None:
        self.old, self._editor, self._new = old, editor, editor.file
        self._styles: dict[tuple[Element, str], str] = {}  # by the old part's root, and the old name
        self._parts: dict[str, bytes] = {}
        self._paths: dict[str, str] = {}  # from old to new
        self._old_lists, self._lists = Lists(old), editor.lists
        self._like: dict[Series, Element] = {}  # a list of the new version for a series of the old
        self._series: dict[Series, Series] = {}  # for one that has none
        self._patterns: dict[Element, Element] = {}  # for each list and item of the old
        self._definitions, self._alike = cache(_definitions), cache(_by_content)
        self._has_fields = False
        self._old_lists.survey()
        self._lists.survey()

    def copy(self, original: Element, user: Element) -> Element:
        """Returns a copy for the part that holds `user`. It has no comments, and no name that is taken."""
        made = copy.deepcopy(original)
        made.tail = None
        for old, new in zip(outermost(original), outermost(made), strict=True):
            self._enter(old, new)
        for control in list(made.iter(CONTROL)):
            nodes.replace(control, [self.old.objects.text(control) or ""])
        loose = nodes.unpaired(made.iter(*nodes.PAIRED))
        for mark in list(made.iterdescendants(*RANGE_MARKS, *BOOKMARKS, *nodes.PAIRED, nodes.PAGE_BREAK)):
            kept = mark.tag in BOOKMARKS or str(mark.tag).startswith(FIELD)
            if not kept or mark in loose or mark.get(TEXT + "name", "") in self._taken:
                nodes.taken_out(mark)
        for one in made.iter("*"):
            self._rename(one)
            self._refer(one, _root(original), user)
        return made

    def as_paragraph(self, made: Element, original: Element) -> None:
        """Gives a paragraph the place in a list that one of the old version had."""
        self._old_lists.flatten(original)
        self._lists.put(made, None)
        if member := self._old_lists.get(original):
            for one in member.path:
                if one not in self._patterns:
                    self._patterns[one] = pattern = nodes.bare(one)
                    self._refer(pattern, _root(original), self._user_like(original))
                    if one is member.path[0]:
                        self._enter(one, pattern)
            self._lists.put_like(made, original, self._old_lists, self._patterns)

    def pair_lists(self, old: Element, new: Element) -> bool:
        """Notes that two outermost lists share a paragraph. Returns whether earlier pairs agree with that."""
        earlier = self._like.get(series := self._old_lists.series(old))
        self._like[series] = new
        return earlier is None or self._lists.series(earlier) is self._lists.series(new)

    def style(self, name: str, original: Element, user: Element) -> str:
        """Returns the name that a style of the old version's `original` has in the part that holds `user`."""
        return self._style(name, _root(original), user)

    def add_style(self, style: Element, original: Element, user: Element) -> str:
        """Adds an automatic style that is written in the old version's terms, and returns its name."""
        self._refer_all(style, _root(original), user)
        return self._added([style], user)

    def finish(self) -> dict[str, bytes]:
        """Declares the variables that only the old version had, and returns the parts to be added."""
        for tag in _DECLARATIONS if self._has_fields else ():
            self._declare(tag)
        if not (self._paths and _MANIFEST in self._new.package and _MANIFEST in self.old.package):
            return self._parts
        manifest = copy.deepcopy(self._new.package.xml(_MANIFEST))
        for entry in self.old.package.xml(_MANIFEST).iterchildren(MANIFEST + "file-entry"):
            if path := self._paths.get(entry.get(_PATH, "")):
                manifest.append(added := copy.deepcopy(entry))
                added.set(_PATH, path)
        return self._parts | {_MANIFEST: serialize(manifest)}

    @cached_property
    def _taken(self) -> set[str]:
        """The names of the new version's bookmarks, notes, sections, tables and shapes."""
        paths = [etree.ETXPath(f".//@{key}") for key in (*_UNIQUE, TEXT + "name", TEXT + "id")]
        return {str(name) for root in self._new.roots for path in paths for name in path(root)}

    def _rename(self, element: Element) -> None:
        for key in _IDS:
            element.attrib.pop(key, None)
        tag = str(element.tag)
        self._has_fields |= tag.startswith((TEXT + "variable-", TEXT + "sequence", TEXT + "user-field-"))
        named = tag == TEXT + "section" or tag.endswith(("-index", "index-title", "table-of-content"))
        for key in (*_UNIQUE, TEXT + "id", *[TEXT + "name"] * named):
            if (name := element.get(key)) in self._taken and name and element.tag not in nodes.PAIRED:
                unused = (one for n in count(len(self._taken)) if (one := f"{name}_{n}") not in self._taken)
                element.set(key, name := next(unused))
                self._taken.add(name)

    def _user_like(self, original: Element) -> Element:
        return self._new.body if self.old.in_content(original) else next(iter(self._new.masters.values()))

    def _enter(self, old: Element, made: Element) -> None:
        """Lets a copy of an outermost list go on with the list of the new version that stands for it."""
        for key in (names.CONTINUE_LIST, names.CONTINUE_NUMBERING):
            made.attrib.pop(key, None)
        if (like := self._like.get(series := self._old_lists.series(old))) is not None:
            self._lists.enter(made, self._lists.series(like))
        else:
            self._lists.enter(made, self._series.setdefault(series, Series(series.style)))

    def _refer_all(self, element: Element, part: Element, user: Element) -> None:
        for one in element.iter("*"):
            self._refer(one, part, user)

    def _refer(self, element: Element, part: Element, user: Element) -> None:
        """Brings along what an element's attributes name, and gives them the new names."""
        for key, value in element.items():
            if key == HREF and element.tag not in {names.LINK, DRAW + "a"}:
                if path := self._part(part_name(element)):
                    element.set(key, "./" * value.startswith("./") + path)
            elif "}font-name" in key:
                self._bring(value, part.find(_FONTS), _root(user).find(_FONTS))
            elif value and _STYLE_REFERENCE.search(key):
                element.set(key, self._style(value, part, user))

    def _style(self, name: str, part: Element, user: Element) -> str:
        if (part, name) not in self._styles:
            self._styles[part, name] = name  # ends a circle of styles
            if automatic := self._definitions(part.find(OFFICE + "automatic-styles")).get(name):
                for made in (copies := [copy.deepcopy(one) for one in automatic]):
                    self._refer_all(made, part, user)
                self._styles[part, name] = self._added(copies, user)
            else:
                self._bring(name, self.old.shared("styles"), self._new.shared("styles"))
        return self._styles[part, name]

    def _added(self, styles: list[Element], user: Element) -> str:
        """Returns the name of automatic styles like these, which are added unless the part has them."""
        known = self._alike(_root(user))
        if (key := _content(styles)) not in known:
            taken = self._definitions(_root(user).find(OFFICE + "automatic-styles"))
            known[key] = next(name for n in count(len(known)) if (name := f"Old{n}") not in taken)
            for style in styles:
                style.set(_NAME, known[key])
                self._new.add_style(style, user)
        return known[key]

    def _bring(self, name: str, source: Element | None, target: Element | None) -> None:
        """Copies the named styles or the font of this name, unless the new version has its own."""
        if source is None or target is None:
            return
        present = self._definitions(target)[name]
        for one in self._definitions(source).get(name, ()):
            if all((one.tag, one.get(_FAMILY)) != (other.tag, other.get(_FAMILY)) for other in present):
                present.append(made := copy.deepcopy(one))
                self._refer_all(made, _root(source), target)
                self._new.add_definition(made, target)

    @cached_property
    def _prefix(self) -> str:
        """What makes the name of a part differ from all of the new version's."""
        taken = "\n".join(self._new.package.names).lower()
        return next(prefix for n in count(1) if (prefix := f"Old{n}-").lower() not in taken)

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        """The old version's parts, by each folder that they lie in."""
        found = defaultdict(list)
        for name in self.old.package.names:
            for slash in re.finditer("/", name.removesuffix("/")):
                found[name[: slash.start()]].append(name)
        return found

    def _part(self, name: str) -> str | None:
        """Copies a picture, or the folder of an object. Returns its new name, if it lay in the package."""
        old, new = self.old.package, self._new.package
        held = self._folders.get(name) or [name] * (name in old)
        if not held:
            return None
        if name.startswith("Pictures/") and name in old and name in new and old.read(name) == new.read(name):
            return name
        folder, slash, own = name.rpartition("/")
        renamed = f"{folder}{slash}{self._prefix}{own}"
        for path in held:
            if path not in self._paths:
                self._paths[path] = renamed + path.removeprefix(name)
                self._paths[f"{name}/"] = f"{renamed}/"
                if not path.endswith("/"):
                    self._parts[self._paths[path]] = old.read(path)
        return renamed

    def _declare(self, tag: str) -> None:
        body = self._new.body
        holder = body.find(tag)
        declared = set() if holder is None else {one.get(TEXT + "name") for one in holder}
        for one in self.old.body.iterfind(f"{tag}/*"):
            if one.get(TEXT + "name") not in declared:
                if holder is None:
                    before = {
                        OFFICE + "forms",
                        names.TRACKED_CHANGES,
                        *_DECLARATIONS[: _DECLARATIONS.index(tag)],
                    }
                    body.insert(sum(child.tag in before for child in body), holder := body.makeelement(tag))
                holder.append(copy.deepcopy(one))


def _root(element: Element) -> Element:
    return element.getroottree().getroot()


def _definitions(holder: Element | None) -> dict[str, list[Element]]:
    """Returns the styles, fonts and fills under an element, by name."""
    found = defaultdict(list)
    for one in () if holder is None else holder.iterchildren("*"):
        found[one.get(_NAME) or one.get(DRAW + "name", "")].append(one)
    return found


def _by_content(root: Element) -> dict[Hashable, str]:
    """Returns the names of a part's automatic styles, by what they say."""
    found = _definitions(root.find(OFFICE + "automatic-styles"))
    return {_content(styles): name for name, styles in found.items()}


def _content(styles: list[Element]) -> Hashable:
    return tuple(
        (str(one.tag), frozenset(item for item in one.items() if item[0] != _NAME), (one.text or "").strip())
        for style in styles
        for one in style.iter("*")
    )
