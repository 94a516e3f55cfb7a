"""Reads a paragraph as a string in which each picture, field, link or note is one character."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Literal, cast

from msgspec import Struct

from apostil.pipelines.document.comparison.words import OBJECTS
from apostil.pipelines.formats.docx.comparison.objects import Objects, text_of
from apostil.pipelines.formats.docx.tree import CONTROLS, RANGE_MARKERS, Tree, unwrap
from apostil.pipelines.formats.elements import local_name, relationship_id
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable

WRAPPERS = (
    *CONTROLS,
    "sdtContent",
    "smartTag",
    "dir",
    "bdo",
)  # whose content is compared as if it stood bare
FIELD_PARTS = ("begin", "code", "separate", "end")
PRESERVE = "{http://www.w3.org/XML/1998/namespace}space"
Kind = Literal["text", "reference", "object", "mark", "begin", "code", "separate", "end"]

_CHARACTERS = {"tab": "\t", "cr": "\n", "noBreakHyphen": "\u2011", "softHyphen": "\u00ad"}
_UNSHOWN = ("lastRenderedPageBreak", "commentReference", "annotationRef")
_REFERENCES = {"REF", "PAGEREF", "NOTEREF"}
_PAGE_NUMBERS = {"PAGE", "NUMPAGES", "SECTIONPAGES"}  # whose stored result is that of any one page
_IDLE_SWITCH = re.compile(r"\\\*\s*MERGEFORMAT", re.IGNORECASE)
_LINK = re.compile(r'HYPERLINK\s*(?:"([^"]*)"|([^\s"\\]\S*))?(?:.*?\\l\s*"([^"]*)")?', re.IGNORECASE)
_HIDDEN_BOOKMARK = re.compile(r"\b_(?:Toc|Ref|Hlk)\d+")  # Word names these anew


class Piece(Struct, gc=False, eq=False):
    """A stretch of a paragraph.

    A "text" is one run, and can be cut. A "reference" is a cross-reference, which reads as its result and
    changes as a whole. An "object" is one character. A "mark" stands where two paragraphs were joined. The
    parts of a field are left as pieces of their own where the field runs over paragraphs.
    """

    kind: Kind
    text: str
    nodes: list[Element]
    look: Hashable = None  # the formatting, where it is one run
    inner: Sequence["Piece"] = ()  # what a link holds, or a field's result
    stories: Sequence[Element] = ()  # its text boxes, or its note
    said: str = ""  # the words that an object holds


class Characters:
    """Gives each distinct object of the two versions a character."""

    def __init__(self) -> None:
        self._known: dict[Hashable, str] = {}

    def of(self, *key: Hashable) -> str:
        if key not in self._known:
            if len(self._known) == len(OBJECTS):
                raise Unwritable(f"The files have more than {len(OBJECTS):,} pictures, links and fields.")
            self._known[key] = chr(OBJECTS[len(self._known)])
        return self._known[key]


class PieceReader:
    """Reads the paragraphs of one part. `note` returns the footnote or endnote that an element refers to."""

    def __init__(
        self, tree: Tree, objects: Objects, characters: Characters, note: Callable[[Element], Element | None]
    ) -> None:
        self._tree, self._objects, self._character, self._note = tree, objects, characters.of, note
        self._look = objects.version.look
        self._text, self._properties = tree.tags("t", "rPr")
        self._plain = {tree.w + name: text for name, text in _CHARACTERS.items()}
        self._plain |= dict.fromkeys(tree.tags(*_UNSHOWN), "")
        self._wrappers = set(tree.tags(*WRAPPERS))
        self._passed = set(tree.tags(*RANGE_MARKERS, "pPr", "proofErr", "fldData"))

    def read(self, holder: Element) -> list[Piece]:
        """Returns the pieces of a paragraph or link. A run with an object and more is first cut up."""
        pieces: list[Piece] = []
        begins: list[int] = []
        for piece in self._pieces(holder):
            if piece.kind == "begin":
                begins.append(len(pieces))
            pieces.append(piece)
            if piece.kind == "end" and begins:
                start = begins.pop()
                pieces[start:] = [self._complex_field(pieces[start:])]
        return pieces

    def _pieces(self, holder: Element) -> Iterator[Piece]:
        run_tag, plain = self._tree.r, self._look(None)
        for node in list(holder):
            if (tag := node.tag) == run_tag:
                text, look = "", plain
                for child in node:
                    if (tag := child.tag) == self._text:
                        text += child.text or ""
                    elif tag == self._properties:
                        look = self._look(child)
                    elif (character := self._plain_text(child)) is not None:
                        text += character
                    else:
                        yield from self._cut_up(node)
                        break
                else:
                    if text:
                        yield Piece("text", text, [node], look)
            elif tag in self._wrappers:
                yield from self._pieces(node)
            elif tag not in self._passed and not local_name(node).endswith("Pr"):
                yield from self._other(node)

    def _plain_text(self, child: Element) -> str | None:
        """Returns what the child of a run reads as; None if it is an object or part of a field."""
        if child.tag == self._text:
            return child.text or ""
        if self._tree.name(child) == "br" and self._tree.get(child, "type") in {"", "textWrapping"}:
            return "\n"
        return self._plain.get(str(child.tag))

    def _cut_up(self, run: Element) -> Iterator[Piece]:
        properties = self._tree.child(run, "rPr")
        content, runs = [child for child in run if child is not properties], [run]
        if len(content) > 1:
            runs = [_run_like(run, properties, [child]) for child in content]
            unwrap(run, runs)
        look = self._look(properties)
        for own, child in zip(runs, content, strict=True):
            if (text := self._plain_text(child)) is None:
                yield self._object(own, child, look)
            elif text:
                yield Piece("text", text, [own], look)

    def _object(self, run: Element, child: Element, look: Hashable) -> Piece:
        name = self._tree.name(child)
        if name == "instrText" or (name == "fldChar" and self._tree.get(child, "fldCharType") in FIELD_PARTS):
            kind = cast(Kind, self._tree.get(child, "fldCharType") or "code")
            # A field that ends elsewhere is like none of the other version's.
            return Piece(kind, self._character(self._objects.version), [run], said=child.text or "")
        if name in {"footnoteReference", "endnoteReference"}:
            stories = [] if (note := self._note(child)) is None else [note]
            key: Hashable = name, len(stories)
        else:
            key, stories = self._objects.described(child)
        said = "".join(map(text_of, stories))
        return Piece("object", self._character(key), [run], look, (), stories, said)

    def _other(self, node: Element) -> Iterator[Piece]:
        tree = self._tree
        if tree.name(node) == "fldSimple":
            yield self._field([node], tree.get(node, "instr"), self.read(node))
        elif tree.name(node) != "hyperlink":
            key, stories = self._objects.described(node)
            yield Piece("object", self._character(key), [node], stories=stories)
        elif inner := self.read(node):
            address = self._objects.address(relationship_id(node))
            yield self._link([node], address, tree.get(node, "anchor"), inner)

    def _complex_field(self, parts: list[Piece]) -> Piece:
        middle = next((n for n, part in enumerate(parts) if part.kind == "separate"), len(parts) - 1)
        instruction = "".join([part.said if part.kind == "code" else part.text for part in parts[1:middle]])
        form = self._tree.all("checkBox", "ddList", within=parts[0].nodes[0])
        state = [self._objects.form_value(parts[0].nodes[0])] if form else []
        nodes = [node for part in parts for node in part.nodes]
        return self._field(nodes, instruction, parts[middle + 1 : -1], *state)

    def _field(self, nodes: list[Element], instruction: str, result: list[Piece], *state: Hashable) -> Piece:
        words = _HIDDEN_BOOKMARK.sub("", _IDLE_SWITCH.sub("", instruction)).split()
        name, text = words[0].upper() if words else "", joined(result)
        if text and name in _REFERENCES:
            return Piece("reference", text, nodes, inner=result)
        if text and (link := _LINK.match(" ".join(words))):
            return self._link(nodes, (link[1] or link[2] or "").replace("\\\\", "\\"), link[3] or "", result)
        if name in _PAGE_NUMBERS:
            return Piece("object", self._character(*words), nodes)
        shown = bool(text) if name == "FORMTEXT" else text  # typed words are compared one by one
        return Piece(
            "object", self._character(*words, shown, *state), nodes, inner=result, said=spoken(result)
        )

    def _link(self, nodes: list[Element], address: str, anchor: str, inner: list[Piece]) -> Piece:
        anchor = _HIDDEN_BOOKMARK.sub("", anchor)
        key = self._character("link", f"{address}#{anchor}" if anchor else address)
        return Piece("object", key, nodes, inner=inner, said=spoken(inner))

    def cut(self, pieces: Sequence[Piece], offsets: Sequence[int]) -> list[list[Piece]]:
        """Returns the pieces before, between and after some offsets, which rise. Runs are cut there."""
        stretches: list[list[Piece]] = [[] for _ in range(len(offsets) + 1)]
        start = 0
        for piece in pieces:
            end = start + len(piece.text)
            inside = offsets[bisect_right(offsets, start) : bisect_left(offsets, end)]
            for part in self._split(piece, sorted({at - start for at in inside})) if inside else [piece]:
                stretches[bisect_right(offsets, start)].append(part)
                start += len(part.text)
        return stretches

    def _split(self, piece: Piece, offsets: list[int]) -> list[Piece]:
        run, at = piece.nodes[0], 0
        properties = self._tree.child(run, "rPr")
        contents: list[list[Element]] = [[] for _ in range(len(offsets) + 1)]
        for child in [child for child in run if child is not properties]:
            end = at + len(self._plain_text(child) or "")
            inside = offsets[bisect_right(offsets, at) : bisect_left(offsets, end)]
            if not inside:
                contents[bisect_right(offsets, at)].append(child)
            for start, stop in pairwise([at, *inside, end]) if inside else ():
                text = run.makeelement(self._text, {PRESERVE: "preserve"})
                text.text = piece.text[start:stop]
                contents[bisect_right(offsets, start)].append(text)
            at = end
        runs = [_run_like(run, properties, content) for content in contents]
        unwrap(run, runs)
        edges = pairwise([0, *offsets, len(piece.text)])
        return [
            Piece("text", piece.text[a:b], [one], piece.look) for (a, b), one in zip(edges, runs, strict=True)
        ]


def joined(pieces: Iterable[Piece]) -> str:
    return "".join([piece.text for piece in pieces])


def spoken(pieces: Iterable[Piece]) -> str:
    """Returns the text of some pieces with the words inside their objects."""
    return "".join([f"{piece.text} {piece.said} " if piece.said else piece.text for piece in pieces])


def _run_like(run: Element, properties: Element | None, content: list[Element]) -> Element:
    new = run.makeelement(run.tag)
    new.extend(content if properties is None else [deepcopy(properties), *content])
    return new
