"""Reads the text that a Word document shows without having it in its paragraphs.

That is the text of charts, diagrams, WordArt and imported files, and the descriptions of pictures.
"""

import re
from collections.abc import Callable, Sequence

from lxml import etree
from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Document, Story, Table
from apostil.pipelines.errors import PipelineError, TooLarge
from apostil.pipelines.formats import drawingml, opc
from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.docx.collector import Collector
from apostil.pipelines.formats.docx.paragraphs import Attachment, Host
from apostil.pipelines.formats.docx.source import Flow, Paragraph

ReadWord = Callable[[bytes], Document[object]]
Content = tuple[Sequence[Block], Sequence[Table]]  # whose cells count the tables from 0

_CHART = re.compile(rb"<\w+:chart" + markup.TAG_REST)
_MARGINS = {"header", "footer"}
_IMPORTED = "imported content"
_BLOCK_WEIGHT = " " * 20  # against the limit of repeated text, which cells with none could else evade


def text_box(attachment: Attachment, host: Host) -> Flow:
    """Returns the flow of a text box."""
    flow = _flow(attachment, host, "text box", "text box")
    flow.boxed = True
    return flow


def _flow(attachment: Attachment, host: Host, story: Story, name: str) -> Flow:
    """Returns the flow of something in a paragraph. Text in a header, or in a text box, is called that."""
    outer, element = host.flow, markup.extent(host.flow.part.data, attachment.tag.start())
    flow = Flow(
        outer.part, element.inner, element.close, story, name, f"{name} at {host.location}", host.paragraph
    )
    flow.cell, flow.hidden, flow.deleted = host.cell, attachment.hidden, attachment.deleted
    if outer.story in {"text box", *_MARGINS}:
        flow.host, flow.location = outer.host, f"{name} in {outer.location}"
        if story in {"text box", "body"}:
            flow.story, flow.name, flow.location = outer.story, outer.name, outer.location
    return flow


class Drawings:
    """Adds such text to the collector. `read_word` reads an imported Word file; without it none is read."""

    def __init__(self, collector: Collector, read_word: ReadWord | None) -> None:
        self._collector, self._package, self._read_word = collector, collector.package, read_word
        self._read: dict[str, Content] = {}  # by part, which a document may show many times
        self._in_margins: set[str] = set()  # the descriptions that headers and footers have had

    def add(self, attachment: Attachment, host: Host) -> None:
        tag, links = attachment.tag[0], self._collector.links(host.flow.part)
        if attachment.kind == "word art":
            self._add(
                _flow(attachment, host, "text box", "text box"),
                [Block(markup.attribute(tag, b" string"), "")],
            )
        elif attachment.kind == "diagram":
            if link := links.get(markup.attribute(tag, b"r:dm")):
                self._add(
                    _flow(attachment, host, "text box", "diagram"), *self._once(link.part, self._diagram)
                )
        elif attachment.kind == "imported":
            if link := links.get(markup.attribute(tag, b"r:id")):
                flow = _flow(attachment, host, "body", _IMPORTED)
                flow.location = _IMPORTED if flow.story == "body" else flow.location
                self._add(flow, *self._once(link.part, self._imported))
        else:
            self._add_description(attachment, host)
            if self._collector.has_charts(host.flow.part) and tag.startswith(b"<wp:docPr"):
                self._add_charts(attachment, host)

    def _add_description(self, attachment: Attachment, host: Host) -> None:
        tag = attachment.tag[0]
        said = markup.attribute(tag, rb"\s(?:descr|alt)"), markup.attribute(tag, rb"\stitle")
        text = drawingml.alt_text(etree.Element("picture", descr=said[0], title=said[1]))
        if text.startswith("Text Box:") or text in self._in_margins:  # Word repeats the box's own words so
            return
        if host.flow.story in _MARGINS:
            self._in_margins.add(text)
        flow = _flow(attachment, host, "alt text", "picture")
        flow.name = "description of a picture"
        self._add(flow, [Block(text, "")])

    def _add_charts(self, attachment: Attachment, host: Host) -> None:
        data, start = host.flow.part.data, attachment.tag.end()
        end = markup.parent_end(data, markup.extent(data, attachment.tag.start()).end)[1]
        box = data.find(b"txbxContent", start, end)  # a chart in there is that paragraph's
        for tag in _CHART.findall(data, start, end if box < 0 else box):
            if link := self._collector.links(host.flow.part).get(markup.attribute(tag, b"r:id")):
                self._add(_flow(attachment, host, "chart", "chart"), *self._once(link.part, self._chart))

    def _add(self, flow: Flow, blocks: Sequence[Block], tables: Sequence[Table] = ()) -> None:
        """Adds blocks and tables as those of a flow."""
        collector, first = self._collector, len(self._collector.tables)

        def placed(cell: Cell | None) -> Cell | None:
            return replace(cell, table=first + cell.table) if cell else flow.cell

        flow.drawn = True
        index = collector.add_flow(flow)
        for table in () if flow.deleted else tables:
            collector.tables.append(
                Table(f"table in {flow.location}", placed(table.parent), table.header_rows)
            )
        for block in blocks:
            collector.count_repeated(block.text + _BLOCK_WEIGHT)
            if not (block.text.strip() or block.cell):
                continue
            if flow.deleted:
                block = Block("", flow.location, None, flow.story, flow.hidden, deleted=True)
            else:
                story = block.story if flow.story == "body" else flow.story
                hidden = flow.hidden or block.hidden
                block = replace(
                    block, location=flow.location, cell=placed(block.cell), story=story, hidden=hidden
                )
            collector.add(block, Paragraph(flow.part, index, flow.start, flow.start, flow.start, [], []))

    def _once(self, part: str, read: Callable[[str], Content]) -> Content:
        if part not in self._read:
            self._read[part] = read(part)
        return self._read[part]

    def _diagram(self, part: str) -> Content:
        lines = drawingml.paragraphs(self._package.xml(part))
        return [Block(line.text, "", marks=line.marks({})) for line in lines], ()

    def _chart(self, part: str) -> Content:
        from apostil.pipelines.formats import charts  # it brings in openpyxl

        chart, tables = charts.read_chart(self._package, part), list[Table]()
        if chart.is_cut_short:
            self._collector.warnings[charts.CUT_SHORT] = None
        return chart.blocks("", tables, hidden=False), tables

    def _imported(self, part: str) -> Content:
        from apostil.pipelines.formats.docx import imported  # it brings in parsers that few files need

        data = self._package.read(part)
        found: Content | None
        try:
            if not data.startswith(b"PK"):
                found = imported.read(data, opc.content_type(self._package, part))
            elif document := self._read_word and self._read_word(data):
                found = document.blocks, document.tables
                self._collector.warnings.update(dict.fromkeys(document.warnings))
                if document.comments or document.revisions:
                    self._collector.warnings[
                        "An imported file has comments or tracked changes of its own."
                    ] = None
            else:
                found = None
        except TooLarge:
            raise
        except PipelineError:
            found = None
        if found is None:
            self._collector.not_read("imported content that Word converts on opening")
        return found or ((), ())
