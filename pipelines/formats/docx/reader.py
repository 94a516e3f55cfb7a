"""Reads a Word document: the body with what hangs on its paragraphs, then headers and footers."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from apostil.pipelines import limits
from apostil.pipelines.document import Document
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx import drawings, markup
from apostil.pipelines.formats.docx.collector import Collector
from apostil.pipelines.formats.docx.paragraphs import Attachment, Host
from apostil.pipelines.formats.docx.revisions import read_revisions
from apostil.pipelines.formats.docx.source import DocxSource, Flow, NoteMark, Paragraph, XmlPart
from apostil.pipelines.formats.docx.spans import SpanFinder
from apostil.pipelines.formats.docx.styles import Styles
from apostil.pipelines.formats.docx.threads import read_comments
from apostil.pipelines.formats.docx.walk import Walk
from apostil.pipelines.formats.numerals import numeral
from apostil.pipelines.formats.protocol import File

NoteKind = Literal["footnote", "endnote"]
_NOTES: dict[NoteKind, str] = {"footnote": "decimal", "endnote": "lowerRoman"}  # with their default numbers
_MARGINS: tuple[Literal["header", "footer"], ...] = ("header", "footer")
_MIN_CHECKED_BESIDE = 50_000  # bytes; a thread costs more than checking fewer
_PAGES = re.compile(rb"Pages>(\d{1,9})<")
_UNREAD = {
    "oleObject": "embedded objects",
    "package": "embedded objects",
    "control": "ActiveX controls",
}


def read(file: File) -> Document[DocxSource]:
    """Returns the document in a Word file."""
    return _read(file, _read_imported)


def _read_imported(data: bytes) -> Document[object]:
    """Returns a Word file that another imports, without those that it imports in turn."""
    return _read(File(data), None)


def _read(file: File, read_word: drawings.ReadWord | None) -> Document[DocxSource]:
    name = opc.main_part(file.package) or ""
    main = XmlPart(name, markup.load(file.package, name))
    if len(main.data) < _MIN_CHECKED_BESIDE:
        markup.check(name, main.data)
        return _Reader(file, main, read_word).document()
    with ThreadPoolExecutor(1) as pool:  # the check takes a third as long as the reading, and can go beside
        checked = pool.submit(markup.check, name, main.data)
        try:
            return _Reader(file, main, read_word).document()
        finally:
            checked.result()


class _Reader:
    """Finds the flows of a document, and has each read in its turn."""

    def __init__(self, file: File, main: XmlPart, read_word: drawings.ReadWord | None) -> None:
        self.package, self.main = file.package, main
        self.parts = [main]
        self.links = opc.links(self.package, main.name)
        self.definitions = {kind: self._related(kind) for kind in ("styles", "numbering")}
        styles, numbering = (part.data if part else b"" for part in self.definitions.values())
        self.collector = Collector(self.package, Styles(styles), numbering, file.progress)
        self.drawings = drawings.Drawings(self.collector, read_word)
        for link in self.links:
            if link.kind in _UNREAD:
                self.collector.not_read(_UNREAD[link.kind])
        self.item_parts = {
            link.kind[:-1]: self._load(link.part)
            for link in self.links
            if link.kind in {"footnotes", "endnotes", "comments"}
        }
        self.unread_notes = {
            kind: markup.by_id(self.item_parts[kind].data, b"w:" + kind.encode())
            for kind in _NOTES
            if kind in self.item_parts
        }

    def document(self) -> Document[DocxSource]:
        data, found = self.main.data, self.collector
        if b"<w:body" not in data:
            raise damaged("it has no body")
        self._walk(Flow(self.main, data.index(b"<w:body"), len(data), "body"))
        found.end_section(self._last_section, len(data))
        self._margins()
        self._unused_notes()
        finder, comments_part = SpanFinder(found.blocks), self.item_parts.get("comment")
        comments, comment_sources = (
            read_comments(self.package, self.links, comments_part, found, finder)
            if comments_part
            else ((), {})
        )
        for part in self.definitions.values():
            if part and b"w:author" in part.data:
                markup.check(part.name, part.data)
                self.parts.append(part)
        revisions, revision_tags = read_revisions(self.parts, found.flows, finder)
        source = DocxSource(
            package=self.package,
            main=self.main,
            links=self.links,
            parts=self.parts,
            comments_part=comments_part,
            styles=found.styles,
            sections=found.sections,
            flows=found.flows,
            paragraphs=found.paragraphs,
            twins=dict(found.twins),
            comments=comment_sources,
            revisions=revision_tags,
        )
        return Document(
            "docx",
            tuple(found.blocks),
            source,
            tables=tuple(found.tables),
            comments=comments,
            revisions=revisions,
            pages=self._pages(),
            warnings=tuple(found.warnings),
        )

    def _pages(self) -> int:
        """Returns the pages that Word last noted, or that breaks make certain. Only a layout could count."""
        limits.check_pages(certain := self.collector.counts["page break"] + 1)
        properties = opc.related(self.package, "", "extended-properties")
        noted = _PAGES.search(self.package.read(properties[0])) if properties else None
        return max(certain, min(int(noted[1]), limits.PAGES) if noted else 0)

    def _walk(self, flow: Flow) -> None:
        Walk(self.collector, flow, self._attach).read()

    def _attach(self, attachment: Attachment, host: Host) -> None:
        """Reads what hangs on a paragraph."""
        if attachment.kind == "footnote" or attachment.kind == "endnote":
            self._note(attachment.kind, attachment, host)
        elif attachment.kind == "text box":
            self._walk(drawings.text_box(attachment, host))
        else:
            self.drawings.add(attachment, host)

    def _note(self, kind: NoteKind, attachment: Attachment, host: Host) -> None:
        tag, counts = attachment.tag, self.collector.counts
        key = markup.attribute(tag[0], b"w:id")
        if not (note := self.unread_notes.get(kind, {}).pop(key, None)):
            return
        number = ""
        if not attachment.deleted and markup.attribute(tag[0], b"w:customMarkFollows") not in markup.ON:
            start, form = self._note_numbers[kind]
            number = numeral(start + counts[kind], form)
            counts[kind] += 1
        location = (
            f"{kind} {number}"
            if number
            else f"{kind} {'' if host.location.startswith('after ') else 'to '}{host.location}"
        )
        flow = Flow(self.item_parts[kind], note.inner, note.close, kind, kind, location, cell=host.cell)
        flow.hidden, flow.deleted = attachment.hidden, attachment.deleted
        if host.flow.story == "body":
            flow.host = host.paragraph
            if not flow.deleted and host.paragraph.start < tag.start() < host.paragraph.close:
                flow.mark = NoteMark(host.paragraph, tag.start(), markup.count(key) or 0)
        self._walk(flow)
        blocks = self.collector.blocks
        first = next((one.block for one in flow.paragraphs if blocks[one.block].text), None)
        if first is not None and not blocks[first].label:
            blocks[first] = replace(blocks[first], label=number)

    @cached_property
    def _note_numbers(self) -> dict[NoteKind, tuple[int, str]]:
        """The first number and the number format of each kind of note."""
        numbers = {}
        for kind, default in _NOTES.items():
            name = f"w:{kind}Pr".encode()
            properties = markup.element(self._last_section, name) + markup.element(self._settings, name)
            start = markup.number(properties, b"w:numStart") or 1
            numbers[kind] = start, markup.value(properties, b"w:numFmt") or default
        return numbers

    def _margins(self) -> None:
        """Reads each header and footer once. One that no section shows is hidden."""
        hosts = self._margin_hosts()
        order = {key: position for position, key in enumerate(hosts)}
        done: set[str] = set()
        for kind in _MARGINS:
            links = [link for link in self.links if link.kind == kind]
            for link in sorted(links, key=lambda link: order.get(link.id, len(order))):
                if link.part not in done:
                    done.add(link.part)
                    part, host = self._load(link.part), hosts.get(link.id)
                    self._walk(
                        Flow(part, 0, len(part.data), kind, kind, kind, host, hidden=link.id not in hosts)
                    )

    def _margin_hosts(self) -> dict[str, Paragraph | None]:
        """Returns the first paragraph of the first section that shows a header or footer, by its `r:id`."""
        hosts: dict[str, Paragraph | None] = {}
        inherited: dict[tuple[str, str], str] = {}
        blocks, paragraphs, start = self.collector.blocks, self.collector.paragraphs, 0
        for properties, _, end in self.collector.sections:
            for kind in _MARGINS:
                for tag in markup.elements(properties, f"w:{kind}Reference".encode()):
                    inherited[kind, markup.attribute(tag, b"w:type")] = markup.attribute(tag, b"r:id")
            host = next((paragraphs[n] for n in range(start, end) if blocks[n].story == "body"), None)
            for (_, pages), key in inherited.items():
                if pages == "first" and not markup.switch(properties, b"w:titlePg"):
                    continue
                if pages != "even" or markup.switch(self._settings, b"w:evenAndOddHeaders"):
                    hosts.setdefault(key, host)
            start = end
        return hosts

    def _unused_notes(self) -> None:
        """Reads the notes that nothing refers to. They are in the file, but Word does not show them."""
        for kind, notes in self.unread_notes.items():
            part, location = self.item_parts[kind], f"unused {kind}"
            for note in list(notes.values()):
                if b"w:type" not in part.data[note.start : note.inner]:
                    self._walk(Flow(part, note.inner, note.close, kind, location, location, hidden=True))

    @cached_property
    def _last_section(self) -> bytes:
        data = self.main.data
        return data[max(data.rfind(b"</w:p>"), 0) :]

    @cached_property
    def _settings(self) -> bytes:
        return part.data if (part := self._related("settings")) else b""

    def _related(self, kind: str) -> XmlPart | None:
        """Returns the main part's part of this kind, which is searched but not checked."""
        name = next((link.part for link in self.links if link.kind == kind), None)
        return XmlPart(name, markup.load(self.package, name)) if name else None

    def _load(self, name: str) -> XmlPart:
        """Returns a part that holds text, after checking it."""
        self.parts.append(XmlPart(name, markup.load(self.package, name)))
        markup.check(name, self.parts[-1].data)
        return self.parts[-1]
