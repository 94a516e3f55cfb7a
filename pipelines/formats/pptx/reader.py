"""Reads a presentation slide by slide."""

from collections import defaultdict

from msgspec.structs import replace

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Comment, Document, Part, Story, Table, comment_id
from apostil.pipelines.formats import charts, opc
from apostil.pipelines.formats.drawingml import Fonts, Paragraph, alt_text, list_fonts, marking, paragraphs
from apostil.pipelines.formats.elements import (
    child,
    descendant,
    integer,
    is_false,
    is_true,
    relationship_id,
)
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx import classic, geometry, modern
from apostil.pipelines.formats.pptx.comment_spans import CommentSpans
from apostil.pipelines.formats.pptx.deck import Deck, Place, Shape, Slide
from apostil.pipelines.formats.pptx.diagrams import diagram_texts
from apostil.pipelines.formats.pptx.labels import labels, list_style
from apostil.pipelines.formats.pptx.shapes import described_shapes, shapes
from apostil.pipelines.formats.pptx.templates import MARGINALS, TITLES, Template, Templates
from apostil.pipelines.formats.protocol import File

_TITLE_LEVEL = 2  # under the heading that the text view gives each slide
_MAX_SLIDES_NAMED = 10
_MOVED = "{*}timing//{*}animMotion//{*}spTgt"


def read(file: File) -> Document[Deck]:
    """Returns the presentation in a file."""
    package = file.package
    deck = Deck(package)
    listed = deck.listed_slides()
    reader = _Reader(deck)
    parts = []
    for number, (slide_id, part) in enumerate(listed, 1):
        if part is None:
            reader.unread["Slides that are missing from the file were not read"].append(number)
            continue
        slide = Slide(part, slide_id, number, package.xml(part), opc.links(package, part))
        hidden = is_false(slide.root.get("show"))
        deck.slides.append(slide)
        parts.append(Part("slide", str(number), len(reader.blocks), hidden))
        reader.read_slide(slide, hidden=hidden)
        file.progress(number / len(listed))
    return Document(
        "pptx",
        tuple(reader.blocks),
        deck,
        tuple(parts),
        tuple(reader.tables),
        tuple(reader.comments),
        pages=len(listed),
        warnings=tuple(f"{what} ({_slides(numbers)})." for what, numbers in reader.unread.items()),
    )


def _slides(numbers: list[int]) -> str:
    names = [str(number) for number in dict.fromkeys(numbers)]
    rest = f" and {len(names) - _MAX_SLIDES_NAMED} more" if len(names) > _MAX_SLIDES_NAMED else ""
    return f"slide{'s' * (len(names) > 1)} {', '.join(names[:_MAX_SLIDES_NAMED])}{rest}"


class _Reader:
    """Gathers a presentation's blocks, tables and comments, one slide after another."""

    def __init__(self, deck: Deck) -> None:
        self.deck, self.package = deck, deck.package
        self.blocks: list[Block] = []
        self.tables: list[Table] = []
        self.comments: list[Comment] = []
        self.unread: dict[str, list[int]] = defaultdict(list)  # by the warning, the slides that it is about
        self._templates = Templates(deck.package)
        self._characters = 0
        self._size = geometry.point(child(deck.root, "sldSz"), "cx", "cy")
        self._fonts = marking(list_fonts(child(deck.root, "defaultTextStyle")))  # of all but placeholders
        # What many slides show is read on the first of them.
        self._templates_read: set[tuple[Template, bool]] = set()
        self._first_shown: dict[object, Shape] = {}

    def read_slide(self, slide: Slide, *, hidden: bool) -> None:
        self._slide, self._location, self._hidden = slide, f"slide {slide.number}", hidden
        self._number, first = self.deck.shown_number(slide), len(self.blocks)
        layout = self._templates.layout(part) if (part := slide.related("slideLayout")) else None
        self._enter(slide.part, "")
        for shape in shapes(slide.root, layout):
            slide.shapes[shape.id], start = shape, len(self.blocks)
            shape.hidden = shape.hidden or self._is_off_the_slide(shape)
            self._shape(shape, "body")
            shape.blocks = range(start, len(self.blocks))
        self._alt_texts()
        if layout and not is_false(slide.root.get("showMasterSp")):
            self._template(layout, "slide layout")
            if layout.parent and not is_false(layout.root.get("showMasterSp")):
                self._template(layout.parent, "slide master")
        slide.threads = [*classic.threads(self.deck, slide), *modern.threads(self.deck, slide)]
        if slide.threads:
            self._comments(CommentSpans(self.deck, slide, self.blocks, first))
        if notes := slide.related("notesSlide"):
            self._enter(notes, "speaker notes")
            for shape in shapes(self.package.xml(notes)):
                self._shape(shape, "speaker notes")

    def _enter(self, part: str, where: str) -> None:
        """Begins on the slide itself, or on its layout, master or notes, which `where` names."""
        self._part, self._where, self._addresses = part, where, opc.addresses(self.package, part)

    def _is_off_the_slide(self, shape: Shape) -> bool:
        """Returns whether no show or printout has the shape. An animation may move it in."""
        if not (self._size and geometry.is_outside(shape, self._size)):
            return False
        return not any(target.get("spid") in _ids_from(shape) for target in self._slide.root.iterfind(_MOVED))

    def _is_first(self, shape: Shape, key: object) -> bool:
        """Returns whether no earlier shape had this key. If one had, this becomes its twin."""
        first = self._first_shown.setdefault((key, shape.hidden, self._hidden), shape)
        if first is not shape:
            first.twins.append((self._slide, self._part, shape.element))
        return first is shape

    def _template(self, template: Template, where: str) -> None:
        """Adds the text of a layout or master, apart from its placeholders, which hold only prompts."""
        if (template, self._hidden) not in self._templates_read:
            self._templates_read.add((template, self._hidden))
            self._enter(template.part, where)
            for shape in shapes(template.root, placeholders=False):
                if self._is_first(shape, "".join(map(str, shape.element.itertext()))):
                    shape.hidden = shape.hidden or self._is_off_the_slide(shape)
                    self._shape(shape, "text box")

    def _alt_texts(self) -> None:
        for shape, properties in described_shapes(self._slide.root):
            hidden = self._hidden or shape.hidden or self._is_off_the_slide(shape)
            self._slide.shapes.setdefault(shape.id, shape)
            place = Place(self._slide, shape, element=properties, part=self._part)
            self._block(place, Block(alt_text(properties), self._location, None, "alt text", hidden))

    def _comments(self, spans_of: CommentSpans) -> None:
        """Adds the slide's comments. One that is on no words comes after its shapes."""
        placed = [(spans_of.of(thread), thread) for thread in self._slide.threads]
        last = len(self.blocks) - 1
        for spans, thread in sorted(placed, key=lambda entry: entry[0][-1].block if entry[0] else last):
            first, block = comment_id(len(self.comments)), spans[-1].block if spans else last
            hidden = self._hidden or (bool(spans) and all(self.blocks[span.block].hidden for span in spans))
            for number, post in enumerate(thread.posts):
                key, parent = comment_id(len(self.comments)), first if number else None
                self.deck.posts[key] = self._slide, thread, post
                self.comments.append(
                    Comment(
                        key,
                        post.text,
                        self._location,
                        block,
                        spans,
                        post.author,
                        post.date,
                        parent,
                        thread.resolved,
                        hidden,
                    )
                )

    def _shape(self, shape: Shape, story: Story) -> None:
        if shape.kind == "graphicFrame" and (graphic := descendant(shape.element, "graphicData")) is not None:
            self._graphic(graphic, shape, story)
            return
        found = paragraphs(shape.element, self._number)
        if self._is_slide_number(shape, found):
            return
        if shape.role in MARGINALS:
            text = "".join([paragraph.text for paragraph in found])
            text = text.replace(str(self._number), "") if shape.role == "sldNum" else text
            if text.strip() and self._is_first(shape, (text, self._where)):
                marginal: Story = "header" if shape.role == "hdr" else "footer"
                self._text(found, shape, story if story == "speaker notes" else marginal)
        elif shape.role and not self._where and _shows_prompt(shape, found):
            place = Place(self._slide, shape, element=found[0].element if found else None, part=self._part)
            self._block(place, Block("", self._location, None, "empty placeholder", self._hidden))
        else:
            self._text(found, shape, story)

    def _is_slide_number(self, shape: Shape, found: list[Paragraph]) -> bool:
        """Returns whether a shape shows only the slide's number: as a field, or beside the speaker notes."""
        if not found or found[0].text.strip() != str(self._number) or any(p.text for p in found[1:]):
            return False
        is_field = any(piece.element.get("type") == "slidenum" for piece in found[0].pieces)
        return is_field or (self._where == "speaker notes" and shape.role != "body")

    def _text(self, found: list[Paragraph], shape: Shape, story: Story) -> None:
        own = descendant(shape.element, "lstStyle")
        fonts, bullets = shape.fonts if shape.role else self._fonts, shape.bullets
        if own is not None and len(own):
            fonts, bullets = fonts | list_fonts(own), bullets | list_style(own)
        heading = _TITLE_LEVEL if shape.role in TITLES else 0
        shape.lines, hidden = len(found), shape.hidden or self._hidden
        for line, (paragraph, label) in enumerate(zip(found, labels(found, bullets), strict=True)):
            if (filled := bool(paragraph.text.strip())) or not self._where:
                depth = paragraph.level + 1 if label or paragraph.level else 0
                block = Block("", self._location, None, story, hidden, heading * filled, label, depth)
                self._paragraph(paragraph, fonts, shape, line, block)

    def _paragraph(self, paragraph: Paragraph, fonts: Fonts, shape: Shape, line: int, block: Block) -> None:
        """Adds a block with the paragraph's text. Mere white space counts as none."""
        if paragraph.text and not paragraph.text.isspace():
            links = paragraph.links(self._addresses, _link_of(shape)) if self._addresses else ()
            self._characters += sum(len(link.target) for link in links) if links else 0
            block = replace(block, text=paragraph.text, marks=paragraph.marks(fonts), links=links)
        self._block(Place(self._slide, shape, line, self._where, paragraph.element, self._part), block)

    def _block(self, place: Place, block: Block) -> None:
        self._characters += len(block.text)
        limits.check_text(self._characters)
        self.blocks.append(block)
        self.deck.places.append(place)

    def _graphic(self, graphic: Element, shape: Shape, story: Story) -> None:
        if (table := child(graphic, "tbl")) is not None:
            self._table(table, shape, story)
            return
        ids = {value for reference in graphic.iterchildren("*") for value in reference.values()}
        linked = (link for link in opc.links(self.package, self._part) if link.id in ids)
        link = next((link for link in linked if link.kind in {"diagramData", *charts.KINDS}), None)
        hidden, place = shape.hidden or self._hidden, Place(self._slide, shape, where=self._where)
        if link is None:
            self.unread["Embedded objects were not read"].append(self._slide.number)
        elif link.kind == "diagramData":
            for paragraph, depth in diagram_texts(self.package.xml(link.part)):
                if paragraph.text.strip():
                    block = Block(
                        paragraph.text,
                        self._location,
                        None,
                        "text box",
                        hidden,
                        0,
                        "",
                        depth,
                        paragraph.marks({}),
                    )
                    self._block(place._replace(element=paragraph.element, part=link.part), block)
        else:
            chart = charts.read_chart(self.package, link.part)
            titles = (title.element for title in chart.titles if title.text.strip())
            for block in chart.blocks(self._location, self.tables, hidden=hidden):
                self._block(place._replace(element=next(titles, None), part=link.part), block)
            if chart.is_cut_short:
                self.unread[charts.CUT_SHORT.removesuffix(".")].append(self._slide.number)

    def _table(self, table: Element, shape: Shape, story: Story) -> None:
        number, properties = len(self.tables), child(table, "tblPr")
        headed = properties is not None and is_true(properties.get("firstRow"))
        self.tables.append(Table(f"table {number + 1}", header_rows=int(headed)))
        rows = list(table.iterchildren("{*}tr"))
        shape.lines = len(rows)
        for line, row in enumerate(rows):
            for column, element in enumerate(row.iterchildren("{*}tc"), 1):
                cell, covered = Cell(number, line + 1, column), False
                if element.attrib and not (
                    covered := is_true(element.get("hMerge")) or is_true(element.get("vMerge"))
                ):
                    down, across = (max(integer(element.get(name)), 1) for name in ("rowSpan", "gridSpan"))
                    cell = replace(cell, rows=down, columns=across)
                hidden = shape.hidden or self._hidden or covered
                found = paragraphs(element, self._number) or [Paragraph()]
                own = descendant(element, "lstStyle") if any(one.text for one in found) else None
                fonts = self._fonts | list_fonts(own)
                for paragraph, label in zip(found, labels(found, {}), strict=True):
                    if not covered or paragraph.text.strip():
                        block = Block("", self._location, cell, story, hidden, 0, label)
                        self._paragraph(paragraph, fonts, shape, line, block)


def _link_of(shape: Shape) -> str:
    """Returns the id of the link that a click anywhere on the shape follows."""
    link = None if shape.identity is None else child(shape.identity, "hlinkClick")
    return "" if link is None else relationship_id(link)


def _ids_from(shape: Shape) -> set[str | None]:
    """Returns the ids of the shape and of the groups around it."""
    groups = shape.element.iterancestors("{*}grpSp")
    return {shape.id, *(entry.get("id") for group in groups for entry in group.iterfind("*/{*}cNvPr"))}


def _shows_prompt(shape: Shape, found: list[Paragraph]) -> bool:
    """Returns whether a placeholder shows its prompt. A space, a second paragraph or a picture ends that."""
    if shape.hidden or len(found) > 1 or (found and found[0].text):
        return False
    return shape.kind == "sp" and descendant(shape.element, "blipFill") is None
