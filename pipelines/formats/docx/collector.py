"""Collects the blocks and tables that the passes over a document's flows find."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Progress, Table, unreported
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.docx.numbering import Numbering
from apostil.pipelines.formats.docx.source import CommentMarkers, Flow, Paragraph, Section, XmlPart
from apostil.pipelines.formats.docx.styles import ParagraphFormat, Styles
from apostil.pipelines.formats.locations import Locations
from apostil.pipelines.formats.package import Package

_TEXT = re.compile(rb"<w:(?:t|delText)(?:\s[^>]*)?>([^<]*)")
_HISTORY = re.compile(
    rb"<w:(ins|del|moveFrom|moveTo|\w+Change)\s[^>]*?w:author=(\S*)|<w:delText[^>]*>([^<]*)"
)


class Collector:
    """What has been read so far, and the counts and caches that all flows share."""

    def __init__(
        self, package: Package, styles: Styles, numbering: bytes, progress: Progress = unreported
    ) -> None:
        self.package, self.styles, self.progress, self._numbering_part = package, styles, progress, numbering
        self.formats: dict[bytes, ParagraphFormat] = {}  # by the content of w:pPr
        self.run_styles: dict[bytes, tuple[bool, bool]] = {}  # by w:rStyle tag: hides, and may mark
        self.locations = Locations()
        self.blocks: list[Block] = []
        self.paragraphs: list[Paragraph] = []
        self.twins: dict[int, list[Paragraph]] = defaultdict(list)
        self.tables: list[Table] = []
        self.flows: list[Flow] = []
        self.sections: list[Section] = []
        self.comment_markers: dict[str, CommentMarkers] = {}  # by w:id
        self.warnings: dict[str, None] = {}
        self.counts: Counter[str] = Counter()
        self._margin_lines: dict[object, Paragraph] = {}
        self._wordings: dict[XmlPart, bytes] = {}
        self._links: dict[XmlPart, dict[str, opc.Link]] = {}
        self._addresses: dict[XmlPart, dict[str, str]] = {}
        self._charted: dict[XmlPart, bool] = {}

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self._numbering_part, self.styles)

    def apart(self) -> "Collector":
        """Returns a collector for text that is not the document's own, such as that of its comments."""
        return Collector(self.package, self.styles, self._numbering_part)

    def links(self, part: XmlPart) -> dict[str, opc.Link]:
        """Returns a part's relationships to other parts, by their ids."""
        if part not in self._links:
            self._links[part] = {link.id: link for link in opc.links(self.package, part.name)}
        return self._links[part]

    def has_charts(self, part: XmlPart) -> bool:
        if part not in self._charted:
            self._charted[part] = any(link.kind.startswith("chart") for link in self.links(part).values())
        return self._charted[part]

    def address(self, part: XmlPart, key: str) -> str:
        """Returns where a part's hyperlink with this `r:id` leads."""
        if part not in self._addresses:
            self._addresses[part] = opc.addresses(self.package, part.name)
        return self._addresses[part].get(key, "")

    def add_flow(self, flow: Flow) -> int:
        self.flows.append(flow)
        return len(self.flows) - 1

    def add(self, block: Block, paragraph: Paragraph) -> None:
        """Adds a block, unless it is a line that an earlier header or footer has too."""
        if block.story in {"header", "footer"} and (first := self._first_twin(block, paragraph)):
            paragraph.block = first.block
            self.twins[first.block].append(paragraph)
        else:
            paragraph.block = len(self.blocks)
            self.blocks.append(block)
            self.paragraphs.append(paragraph)

    def count_repeated(self, text: str) -> None:
        """Counts text that is stored once however often it shows, and so could dwarf the file."""
        self.counts["repeated"] += len(text)
        limits.check_text(self.counts["repeated"])

    def not_read(self, what: str) -> None:
        self.warnings[f"Text in {what} was not read."] = None

    def end_section(self, properties: bytes, end: int) -> None:
        self.sections.append(Section(properties, end, len(self.blocks)))

    def _first_twin(self, block: Block, paragraph: Paragraph) -> Paragraph | None:
        """Returns the same line, with the same revisions, in an earlier part.

        An empty line is the same only in a part with the same words, and at the same place among its lines.
        """
        part = paragraph.part
        line: object = block.text
        history = tuple(_HISTORY.findall(part.data, paragraph.start, paragraph.close))
        if not block.text and not any(text for *_, text in history):
            if part not in self._wordings:
                self._wordings[part] = b"".join(_TEXT.findall(part.data))
            self.counts[part.name] += 1
            line = self._wordings[part], self.counts[part.name]
        shown = self._margin_lines.get((block.story, line, history, False)) if block.hidden else None
        first = shown or self._margin_lines.setdefault((block.story, line, history, block.hidden), paragraph)
        return None if first.part is part else first
