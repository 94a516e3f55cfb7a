"""One of the two files that are compared, and how its properties are told from the other's."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from hashlib import sha256

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.settling import FORMER
from apostil.pipelines.formats.docx.source import DocxSource
from apostil.pipelines.formats.docx.tree import Tree
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.package import Element, parse

Property = tuple[str, frozenset[tuple[str, str]], Hashable]  # its name, its attributes and what it holds
Look = frozenset[Property]

STYLE_REFERENCES = ("pStyle", "rStyle", "tblStyle", "basedOn", "next", "link", "numStyleLink")
# Word sets these by itself, and they change nothing that shows.
_UNSEEN = {"lang", "noProof", "webHidden", "cnfStyle", "printerSettings"}
_UNSEEN_ATTRIBUTES = ("rsid", "hint")
_GROUPS = {"rFonts", "ind", "spacing", "pBdr", "tcBorders", "tblBorders", "tcMar", "tblCellMar"}
_BORDERS = {"top", "left", "bottom", "right", "start", "end", "between", "insideH", "insideV"}
_OF_A_NUMBER = ("start", "numFmt", "lvlText", "isLgl", "startOverride")
_SWITCHES = {**dict.fromkeys(markup.ON, "1"), **dict.fromkeys(markup.OFF, "0")}
_DRAWN_FROM = {"image", "hdphoto"}  # the kinds of part that are seen in the part which refers to them


class Version:
    """A Word file, with its styles and lists."""

    def __init__(self, source: DocxSource) -> None:
        self.source, self.package = source, source.package
        self._looks: dict[object, Look] = {}
        self._digests: dict[str, Hashable] = {}
        self._levels: dict[tuple[str, str], Hashable] = {}

    def part(self, kind: str) -> str | None:
        """Returns the name of the main part's part of this kind."""
        return next((link.part for link in self.source.links if link.kind == kind), None)

    def data(self, name: str) -> bytes:
        known = (part.data for part in self.source.parts if part.name == name)
        return next(known, b"") or markup.load(self.package, name)

    def look(self, properties: Element | None) -> Look:
        """Returns what some properties say, as a value that is equal where they show the same."""
        if properties is None:
            return frozenset()
        spelling = tuple([(element.tag, *element.items()) for element in properties.iter()])
        if (look := self._looks.get(spelling)) is None:
            others = FORMER[f"{local_name(properties)}Change"][0]
            own = (one for one in properties.iterchildren("*") if local_name(one) not in others)
            look = self._looks[spelling] = frozenset(found for one in own for found in self._described(one))
        return look

    def digest(self, name: str) -> Hashable:
        """Returns what a picture, chart or other part shows, without the ids that change on saving."""
        if name not in self._digests:
            self._digests[name] = name  # parts may refer to each other in a circle
            content = self.package.read(name)
            if name.lower().endswith(".xml"):
                root = parse(content)
                content = repr([(one.tag, (one.text or "").strip()) for one in root.iter("*")]).encode()
            pictures = (link.part for link in opc.links(self.package, name) if link.kind in _DRAWN_FROM)
            self._digests[name] = sha256(content).digest(), frozenset(map(self.digest, pictures))
        return self._digests[name]

    def number(self, list_id: str, level: str) -> Hashable:
        """Returns how a level of a list is numbered; nothing if it is not. Word gives lists new ids."""
        if (list_id, level) not in self._levels:
            definitions = (one for one in self.list_definition(list_id) if one is not None)
            self._levels[list_id, level] = tuple(
                (local_name(one), *one.values())
                for definition in definitions
                for own in definition.iterchildren("{*}lvl", "{*}lvlOverride", "{*}numStyleLink")
                if _value(own, "ilvl") in {level, ""}
                for one in own.iter()
                if local_name(one) in {*_OF_A_NUMBER, "numStyleLink"}
            )
        return self._levels[list_id, level] and (level, self._levels[list_id, level])

    def list_definition(self, list_id: str) -> tuple[Element | None, Element | None]:
        """Returns a list's w:num, and the w:abstractNum that it is an instance of."""
        instance = self._lists.get(("num", list_id))
        key = "" if instance is None else _value(instance.find("{*}abstractNumId"), "val")
        return instance, self._lists.get(("abstractNum", key))

    @cached_property
    def styles(self) -> Mapping[str, Element]:
        """The styles by id."""
        return {_value(style, "styleId"): style for style in self.definitions("styles", "style")}

    @cached_property
    def default_style(self) -> str:
        """The id of the style of paragraphs that name none."""
        defaults = (key for key, style in self.styles.items() if _value(style, "default") in markup.ON)
        return next((key for key in defaults if _value(self.styles[key], "type") == "paragraph"), "")

    def definitions(self, kind: str, *names: str) -> list[Element]:
        """Returns some elements of the styles or the numbering. They are not to be changed."""
        return Tree(self.package.xml(name)).all(*names) if (name := self.part(kind)) else []

    @cached_property
    def _lists(self) -> dict[tuple[str, str], Element]:
        found = self.definitions("numbering", "num", "abstractNum")
        return {(local_name(one), _value(one, f"{local_name(one)}Id")): one for one in found}

    def _described(self, element: Element) -> Iterator[Property]:
        name = local_name(element)
        named = ((str(key).rpartition("}")[2], _SWITCHES.get(value, value)) for key, value in element.items())
        attributes = {key: value for key, value in named if not key.startswith(_UNSEEN_ATTRIBUTES)}
        if (hanging := attributes.pop("hanging", None)) is not None:
            attributes["firstLine"] = hanging if hanging == "0" else f"-{hanging}"
        if name == "numPr":
            level, list_id = (_value(element.find("{*}" + one), "val") for one in ("ilvl", "numId"))
            yield name, frozenset(), self.number(list_id, level or "0") if list_id else (level,)
        elif name == "tabs":  # each is set or cleared by itself
            for tab in element.iterchildren("*"):
                side, leader = _value(tab, "val").replace("num", "left"), _value(tab, "leader")
                stop = side if side == "clear" else f"{side} tab {leader.removeprefix('none')}"
                yield f"tab at {_value(tab, 'pos')}", frozenset({("val", stop)}), ()
        elif name in _BORDERS and attributes.get("val") in {"nil", "none"}:
            yield name, frozenset({("val", "nil")}), ()
        elif name not in _UNSEEN and (name != "u" or "val" in attributes):
            content = frozenset(one for child in element.iterchildren("*") for one in self._described(child))
            is_switch = not (element.attrib or content or name in _GROUPS)
            if attributes or content or is_switch:
                yield name, frozenset(({"val": "1"} if is_switch else attributes).items()), content or ()


def _value(element: Element | None, attribute: str) -> str:
    """Returns an attribute that is in its element's namespace, or nothing."""
    return (
        ""
        if element is None
        else element.get(str(element.tag).removesuffix(local_name(element)) + attribute, "")
    )
