"""Collects the blocks and tables that the passes over a document's flows find."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Progress, Table, unreported
from apostil.pipelines.formats.docx.numbering import Numbering
from apostil.pipelines.formats.docx.source import CommentMarkers, Flow, Paragraph, Section, XmlPart
from apostil.pipelines.formats.docx.styles import ParagraphFormat, Styles
from apostil.pipelines.formats.locations import Locations

_TEXT = re.compile(rb"<w:(?:t|delText)(?:\s[^>]*)?>([^<]*)")
_HISTORY = re.compile(
    rb"<w:(ins|del|moveFrom|moveTo|\w+Change)\s[^>]*?w:author=(\S*)|<w:delText[^>]*>([^<]*)"
)


class Collector:
    """What has been read so far, and the counts and caches that all flows share."""

    def __init__(self, styles: Styles, numbering: bytes, progress: Progress = unreported) -> None:
        self.styles, self.progress, self._numbering_part = styles, progress, numbering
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
        self.not_read: list[str] = []
        self.counts: Counter[str] = Counter()
        self._margin_lines: dict[object, Paragraph] = {}
        self._wordings: dict[XmlPart, bytes] = {}

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self._numbering_part, self.styles)

    def apart(self) -> "Collector":
        """Returns a collector for text that is not the document's own, such as that of its comments."""
        return Collector(self.styles, self._numbering_part)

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
