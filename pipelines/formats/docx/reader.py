"""Reads a Word document: the body with what hangs on its paragraphs, then headers and footers."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Literal

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Document, Mark, Progress
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import drawingml, opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.numbering import Numbering
from apostil.pipelines.formats.docx.source import Aside, NoteMark, Paragraph, Section, Source, XmlPart
from apostil.pipelines.formats.docx.story import Attachment, Setting, Tag, Walk
from apostil.pipelines.formats.docx.styles import Format, Styles
from apostil.pipelines.formats.locations import Locations
from apostil.pipelines.formats.numerals import numeral
from apostil.pipelines.formats.package import Package
from apostil.pipelines.formats.run_format import joined
from apostil.pipelines.limits import check_pages

Note = Literal["footnote", "endnote"]
_NOTES: dict[Note, str] = {"footnote": "decimal", "endnote": "lowerRoman"}  # with their default numbers
_MARGINS: tuple[Literal["header", "footer"], ...] = ("header", "footer")
_PAGES = re.compile(rb"Pages>(\d{1,9})<")
_UNREAD = {
    "aFChunk": "imported content that Word converts on opening",
    "oleObject": "embedded objects",
    "package": "embedded objects",
    "chart": "charts",
    "chartEx": "charts",
    "control": "ActiveX controls",
}


def read(package: Package, kind: str, progress: Progress) -> Document[Source]:
    name = opc.main_part(package) or ""
    main = XmlPart(name, markup.load(package, name))
    with ThreadPoolExecutor(
        1
    ) as pool:  # the check takes a third as long as the reading, and can go beside it
        checked = pool.submit(markup.check, name, main.data)
        try:
            return Reader(package, main, progress).document(kind)
        finally:
            checked.result()


class Reader:
    """What the walks over a document's stories share."""

    def __init__(self, package: Package, main: XmlPart, progress: Progress) -> None:
        self.package, self.main, self.progress = package, main, progress
        self.parts = [main]
        self.links = opc.links(package, self.main.name)
        self.styles = Styles(self._related("styles"))
        self.formats: dict[bytes, Format] = {}  # by the content of w:pPr
        self.run_styles: dict[
            bytes, tuple[bool, bool]
        ] = {}  # by w:rStyle tag: whether it hides, and may mark
        self.cells: dict[bytes, tuple[int, bool, bool]] = {}  # by the content of w:tcPr
        self.locations = Locations()
        self.blocks: list[Block] = []
        self.revisions: list[int] = []
        self.sections: list[Section] = []
        self.note_marks: dict[tuple[XmlPart, int], NoteMark] = {}
        self.not_read = [_UNREAD[link.kind] for link in self.links if link.kind in _UNREAD]
        self.counts: Counter[str] = Counter()
        self.comment_texts: dict[str, str] = {}
        self.item_parts = {
            link.kind[:-1]: self._load(link.part)
            for link in self.links
            if link.kind in {"footnotes", "endnotes", "comments"}
        }
        self.pending = {kind: self._items(kind) for kind in (*_NOTES, "comment")}

    def document(self, kind: str) -> Document[Source]:
        data = self.main.data
        if b"<w:body" not in data:
            raise damaged("it has no body")
        Walk(self, self.main, Setting("body")).read(data.index(b"<w:body"), len(data))
        self.end_section(self._last_section, len(data))
        self._margins()
        self._unreferenced()
        source = Source(
            package=self.package,
            main=self.main,
            parts=self.parts,
            comments=self.item_parts.get("comment"),
            comment_texts=self.comment_texts,
            styles=self.styles,
            links=self.links,
            sections=self.sections,
            note_marks=self.note_marks,
        )
        revisions = [min(block, max(len(self.blocks) - 1, 0)) for block in self.revisions]
        warnings = [f"Text in {what} was not read." for what in dict.fromkeys(self.not_read)]
        return Document(kind, self.blocks, source, [], self._pages(), revisions, warnings)

    def _pages(self) -> int:
        """Only a layout could count them. These are what Word last noted, or what breaks make certain."""
        check_pages(certain := self.counts["page break"] + 1)
        properties = opc.related(self.package, "", "extended-properties")
        noted = _PAGES.search(self.package.read(properties[0])) if properties else None
        return max(certain, min(int(noted[1]), limits.PAGES) if noted else 0)

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self._related("numbering"), self.styles)

    def count_repeated(self, text: str) -> None:
        """Counts text that is stored once however often it shows, and so could dwarf the file."""
        self.counts["repeated"] += len(text)
        limits.check_text(self.counts["repeated"])

    def revision(self) -> None:
        self.revisions.append(len(self.blocks))

    def end_section(self, properties: bytes, end: int) -> None:
        self.sections.append(Section(properties, end, len(self.blocks)))

    def new_table(self, *, numbered: bool) -> tuple[int, str]:
        """Its id and its name. People count only the tables of the body."""
        self.counts["table"] += 1
        self.counts["body table"] += numbered
        return self.counts["table"], f"table {self.counts['body table']}"

    def attach(self, attachment: Attachment, part: XmlPart, host: Setting) -> None:
        """Reads what hangs on a paragraph. `host` is the setting of that paragraph."""
        tag = attachment.tag
        if attachment.kind == "comment":
            self._comment(markup.attribute(tag[0], b"w:id"), host)
        elif attachment.kind == "footnote" or attachment.kind == "endnote":
            self._note(attachment.kind, tag, host)
        else:
            self._drawing(attachment, part, host)

    def _drawing(self, attachment: Attachment, part: XmlPart, host: Setting) -> None:
        tag, setting = attachment.tag, host
        if host.story in {"body", *_NOTES} and host.aside:
            name = "diagram" if attachment.kind == "diagram" else "text box"
            aside = Aside(host.aside.host, name)
            setting = host._replace(story="text box", location=f"{name} at {host.location}", aside=aside)
        if attachment.kind == "text box":
            box = markup.extent(part.data, tag.start())
            Walk(self, part, setting).read(box.inner, box.close)
            return
        word_art = attachment.kind == "word art"
        story, location, place, cell, hidden = setting
        for text, marks in (
            [(markup.attribute(tag[0], b" string"), ())] if word_art else self._diagram(part, tag[0])
        ):
            self.count_repeated(text)
            if text.strip():
                self.blocks.append(Block(text, location, place, cell, story, hidden, marks=marks))

    def _diagram(self, part: XmlPart, tag: bytes) -> list[tuple[str, tuple[Mark, ...]]]:
        links = self.links if part is self.main else opc.links(self.package, part.name)
        wanted = markup.attribute(tag, b"r:dm")
        return [
            (paragraph.text, paragraph.marks({}))
            for link in links
            if link.id == wanted
            for paragraph in drawingml.paragraphs(self.package.xml(link.part))
        ]

    def _note(self, kind: Note, tag: Tag, host: Setting) -> None:
        reference, key = tag[0], markup.attribute(tag[0], b"w:id")
        if not (note := self.pending[kind].pop(key, None)):
            return
        mark = ""
        if markup.attribute(reference, b"w:customMarkFollows") not in {"1", "true", "on"}:
            start, form = self._note_numbers[kind]
            mark = numeral(start + self.counts[kind], form)
            self.counts[kind] += 1
        part, first = self.item_parts[kind], len(self.blocks)
        holder = host.aside.host if host.aside and host.story == "body" else None
        if holder and holder.start < tag.start() < holder.close:
            self.note_marks[part, note.inner] = NoteMark(holder, tag.start(), markup.count(key) or 0)
        location = f"{kind} {mark}" if mark else f"{kind} to {host.location}"
        Walk(self, part, Setting(kind, location, None, host.cell, host.hidden)).read(note.inner, note.close)
        if first < len(self.blocks) and self.blocks[first].story == kind:
            self.blocks[first].label = self.blocks[first].label or mark

    @cached_property
    def _note_numbers(self) -> dict[Note, tuple[int, str]]:
        numbers = {}
        for kind, default in _NOTES.items():
            name = f"w:{kind}Pr".encode()
            properties = markup.element(self._last_section, name) + markup.element(self._settings, name)
            start = markup.number(properties, b"w:numStart") or 1
            numbers[kind] = start, markup.value(properties, b"w:numFmt") or default
        return numbers

    def _comment(self, key: str, host: Setting) -> None:
        if not (comment := self.pending["comment"].pop(key, None)):
            return
        part = self.item_parts["comment"]
        author = markup.attribute(part.data[comment.start : comment.inner], b"w:author")
        aside = Aside(
            host.aside.host if host.aside else None, f"comment by {author}" if author else "comment"
        )
        first, revisions = len(self.blocks), len(self.revisions)
        Walk(self, part, Setting("comment", host.location, aside)).read(comment.inner, comment.close)
        text, marks = joined([(block.text, block.marks) for block in self.blocks[first:]])
        self.comment_texts[key] = text
        del self.blocks[first:], self.revisions[revisions:]
        if text:
            self.blocks.append(
                Block(text, host.location, aside, host.cell, "comment", author=author, marks=marks)
            )

    def _margins(self) -> None:
        """Each header and footer once, for the first section that shows it. One that none shows is hidden."""
        hosts = self._margin_hosts()
        seen: set[tuple[str, str, bool]] = set()
        done: set[str] = set()
        for kind in _MARGINS:
            links = [link for link in self.links if link.kind == kind]
            order = {key: position for position, key in enumerate(hosts)}
            for link in sorted(links, key=lambda link: order.get(link.id, len(order))):
                if link.part in done:
                    continue
                done.add(link.part)
                part, first = self._load(link.part), len(self.blocks)
                setting = Setting(kind, kind, Aside(hosts.get(link.id), kind), hidden=link.id not in hosts)
                Walk(self, part, setting).read(0, len(part.data))
                new = [
                    b
                    for b in self.blocks[first:]
                    if not {(kind, b.text, False), (kind, b.text, b.hidden)} & seen
                ]
                seen.update((kind, block.text, block.hidden) for block in new)
                self.blocks[first:] = new

    def _margin_hosts(self) -> dict[str, Paragraph | None]:
        """By relationship id, the first paragraph of the first section that shows the header or footer."""
        hosts: dict[str, Paragraph | None] = {}
        inherited: dict[tuple[str, str], str] = {}
        start = 0
        for properties, _, end in self.sections:
            for kind in _MARGINS:
                for tag in markup.elements(properties, f"w:{kind}Reference".encode()):
                    inherited[kind, markup.attribute(tag, b"w:type")] = markup.attribute(tag, b"r:id")
            places = (self.blocks[n].place for n in range(start, end) if self.blocks[n].story == "body")
            host = next(places, None)
            for (_, pages), key in inherited.items():
                if pages == "first" and not markup.switch(properties, b"w:titlePg"):
                    continue
                if pages != "even" or markup.switch(self._settings, b"w:evenAndOddHeaders"):
                    hosts.setdefault(key, host)
            start = end
        return hosts

    def _unreferenced(self) -> None:
        """Notes and comments that nothing refers to are in the file, but Word does not show them."""
        for kind in _NOTES:
            for note in list(self.pending[kind].values()):
                part = self.item_parts[kind]
                if b"w:type" not in part.data[note.start : note.inner]:
                    location = f"unused {kind}"
                    setting = Setting(kind, location, Aside(None, location), hidden=True)
                    Walk(self, part, setting).read(note.inner, note.close)
        first = len(self.blocks)
        for key in list(self.pending["comment"]):
            self._comment(key, Setting("comment", "on no text"))
        for block in self.blocks[first:]:
            block.hidden = True

    @cached_property
    def _last_section(self) -> bytes:
        data = self.main.data
        return data[max(data.rfind(b"</w:p>"), 0) :]

    @cached_property
    def _settings(self) -> bytes:
        return self._related("settings")

    def _related(self, kind: str) -> bytes:
        return next((markup.load(self.package, link.part) for link in self.links if link.kind == kind), b"")

    def _load(self, name: str) -> XmlPart:
        self.parts.append(XmlPart(name, markup.load(self.package, name)))
        markup.check(name, self.parts[-1].data)
        return self.parts[-1]

    def _items(self, kind: str) -> dict[str, markup.Extent]:
        """The footnotes, endnotes or comments, by id."""
        data = self.item_parts[kind].data if kind in self.item_parts else b""
        items = markup.extents(data, f"w:{kind}".encode())
        return {markup.attribute(data[item.start : item.inner], b"w:id"): item for item in items}
