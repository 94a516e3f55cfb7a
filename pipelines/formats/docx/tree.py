"""WordprocessingML as a tree, for the edits that change a part's structure."""

from collections.abc import Iterator
from typing import cast
from xml.sax.saxutils import quoteattr

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.elements import detach
from apostil.pipelines.formats.package import Element, Package, parse

STORY_PARTS = ("footnotes", "endnotes", "header", "footer", "comments")  # by kind of relationship
CONTROLS = ("sdt", "customXml")
# These may stand between blocks as well as between runs, and show nothing.
RANGE_MARKERS = (
    *(f"{name}{edge}" for name in ("bookmark", "perm", "commentRange") for edge in ("Start", "End")),
    *(
        f"{name}Range{edge}"
        for name in (
            "moveFrom",
            "moveTo",
            "customXmlIns",
            "customXmlDel",
            "customXmlMoveFrom",
            "customXmlMoveTo",
        )
        for edge in ("Start", "End")
    ),
)


class Tree:
    """A part's root, with Word's elements named in its namespace, which differs in strict files."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.w = str(root.tag)[: str(root.tag).find("}") + 1]  # "{namespace}"
        self.p, self.r = self.w + "p", self.w + "r"
        self._blocks = set(self.tags("p", "tbl", "altChunk"))
        self._wrappers = set(self.tags(*CONTROLS, "sdtContent"))

    def tags(self, *names: str) -> list[str]:
        return [self.w + name for name in names]

    def name(self, element: Element | None) -> str:
        """Returns the local name of one of Word's own elements, and the whole name of any other."""
        return "" if element is None else str(element.tag).removeprefix(self.w)

    def all(self, *names: str, within: Element | None = None) -> list[Element]:
        return list((self.root if within is None else within).iter(self.tags(*names)))

    def child(self, parent: Element | None, name: str) -> Element | None:
        return None if parent is None else next(parent.iterchildren(self.w + name), None)

    def ancestor(self, element: Element, *names: str) -> Element | None:
        return next(element.iterancestors(self.tags(*names)), None)

    def get(self, element: Element | None, attribute: str) -> str:
        return "" if element is None else element.get(self.w + attribute, "")

    def new(self, name: str, /, **attributes: str) -> Element:
        return self.root.makeelement(
            self.w + name, {self.w + key: value for key, value in attributes.items()}
        )

    def parsed(self, xml: bytes, context: Element | None = None) -> list[Element]:
        """Returns new elements from their markup, whose prefixes are those at `context` or the root."""
        known = {**(self.root if context is None else context).nsmap, "w": self.w[1:-1]}
        used = [prefix for prefix in known if prefix and f"{prefix}:".encode() in xml]
        declared = " ".join(f"xmlns:{prefix}={quoteattr(known[prefix])}" for prefix in used)
        return list(parse(b"<new %b>%b</new>" % (declared.encode(), xml)))

    def ensured(self, parent: Element, name: str, *, before: tuple[str, ...] | None = None) -> Element:
        """Returns the child of this name. One that is missing is added: first, or else last but `before`."""
        if (found := self.child(parent, name)) is None:
            found = self.new(name)
            if before is None:
                parent.insert(0, found)
            else:
                self.add(parent, found, before=before)
        return found

    def add(self, parent: Element, child: Element, *, before: tuple[str, ...]) -> None:
        """Adds a child at the end, or before the first with one of these names."""
        later = next(parent.iterchildren(self.tags(*before)), None) if before else None
        if later is None:
            parent.append(child)
        else:
            later.addprevious(child)

    def prepend(self, paragraph: Element, content: list[Element]) -> None:
        """Puts elements at the start of a paragraph's content."""
        properties = self.child(paragraph, "pPr")
        for element in reversed(content):
            if properties is None:
                paragraph.insert(0, element)
            else:
                properties.addnext(element)

    def neighbour(self, block: Element, *, before: bool = False) -> Element | None:
        """Returns the next or previous paragraph or table of the same cell or story, through any controls."""
        node: Element | None = block
        while node is not None:
            sibling = node.getprevious() if before else node.getnext()
            if sibling is None:
                node = node.getparent()
                if node is None or node.tag not in self._wrappers:
                    return None
                continue
            while sibling.tag in self._wrappers and len(sibling):
                sibling = sibling[-1 if before else 0]
            if sibling.tag in self._blocks:
                return sibling
            node = sibling
        return None

    def members(self, parent: Element, name: str) -> Iterator[Element]:
        """Yields the rows of a table, or the cells of a row, through any controls."""
        for child in parent:
            if child.tag == self.w + name:
                yield child
            elif child.tag in self._wrappers:
                yield from self.members(child, name)

    def span(self, cell: Element) -> int:
        """Returns how many columns a cell takes."""
        return markup.count(self.get(self.child(self.child(cell, "tcPr"), "gridSpan"), "val")) or 1

    def columns(self, row: Element) -> dict[int, Element]:
        """Returns a row's cells by their first column, from 1."""
        skipped = markup.count(self.get(self.child(self.child(row, "trPr"), "gridBefore"), "val"))
        column, found = 1 + (skipped or 0), {}
        for cell in self.members(row, "tc"):
            found[column] = cell
            column += self.span(cell)
        return found


def parent_of(element: Element) -> Element:
    """Returns the parent of an element that is known to have one."""
    return cast(Element, element.getparent())


def unwrap(element: Element, content: list[Element] | None = None) -> None:
    """Puts an element's children, or some other content, in its place."""
    for child in list(element) if content is None else content:
        element.addprevious(child)
    detach(element)


def story_parts(package: Package) -> list[str]:
    """Returns the names of the main part and of the others that hold paragraphs."""
    main = opc.main_part(package) or ""
    return list(
        dict.fromkeys([main, *(link.part for link in opc.links(package, main) if link.kind in STORY_PARTS)])
    )


def mentions(package: Package, name: str, *words: bytes) -> bool:
    """Returns whether a part has any of these words, in UTF-8 or UTF-16. That is far cheaper than parsing."""
    data = package.read(name)
    if b"\0" in data[:4]:
        data = data.replace(b"\0", b"")
    return any(word in data for word in words)
