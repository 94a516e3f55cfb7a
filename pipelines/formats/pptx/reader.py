"""Reads a presentation slide by slide."""

from collections import defaultdict

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Comment, Document, Mark, Part, Story, Table, comment_id
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.drawingml import Fonts, Paragraph, list_fonts, marking, paragraphs
from apostil.pipelines.formats.elements import (
    child,
    descendant,
    integer,
    is_false,
    is_true,
    local_name,
)
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx import classic, geometry, graphics, modern
from apostil.pipelines.formats.pptx.comment_spans import CommentSpans
from apostil.pipelines.formats.pptx.deck import Deck, Place, Shape, Slide
from apostil.pipelines.formats.pptx.labels import labels, list_style
from apostil.pipelines.formats.pptx.shapes import shapes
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
            reader.unread["Slides that are missing from the file"].append(number)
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
        warnings=tuple(
            f"{what} were not read ({_slides(numbers)})." for what, numbers in reader.unread.items()
        ),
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
        self.unread: dict[str, list[int]] = defaultdict(list)
        self.templates = Templates(deck.package)
        self.tables: list[Table] = []
        self.comments: list[Comment] = []
        self.characters = 0
        self.size = geometry.point(child(deck.root, "sldSz"), "cx", "cy")
        self.fonts = marking(list_fonts(child(deck.root, "defaultTextStyle")))  # of all but placeholders
        self.numbering_offset = integer(deck.root.get("firstSlideNum"), 1) - 1
        self.repeating: set[object] = set()  # what many slides show is read on the first of them

    def read_slide(self, slide: Slide, *, hidden: bool) -> None:
        self.slide, self.location, self.hidden = slide, f"slide {slide.number}", hidden
        first = len(self.blocks)
        layout = self.templates.layout(part) if (part := slide.related("slideLayout")) else None
        for shape in shapes(slide.root, layout):
            slide.shapes[shape.id], start = shape, len(self.blocks)
            shape.hidden = shape.hidden or self._is_off_the_slide(shape)
            self._shape(shape, "body", "")
            shape.blocks = range(start, len(self.blocks))
        if layout and not is_false(slide.root.get("showMasterSp")):
            self._template(layout, "slide layout")
            if layout.parent and not is_false(layout.root.get("showMasterSp")):
                self._template(layout.parent, "slide master")
        slide.threads = [*classic.threads(self.deck, slide), *modern.threads(self.deck, slide)]
        if slide.threads:
            self._comments(CommentSpans(self.deck, slide, self.blocks, first))
        if notes := slide.related("notesSlide"):
            for shape in shapes(self.package.xml(notes)):
                self._shape(shape, "speaker notes", "speaker notes")

    def _is_off_the_slide(self, shape: Shape) -> bool:
        """Returns whether no show or printout has the shape. An animation may move it in."""
        if not (self.size and geometry.is_outside(shape, self.size)):
            return False
        return not any(target.get("spid") in _ids_from(shape) for target in self.slide.root.iterfind(_MOVED))

    def _is_new(self, thing: object) -> bool:
        known = (thing, self.hidden) in self.repeating
        self.repeating.add((thing, self.hidden))
        return not known

    def _template(self, template: Template, where: str) -> None:
        """Adds the text of a layout or master, apart from its placeholders, which hold only prompts."""
        if self._is_new(template):
            for shape in shapes(template.root):
                if not shape.role and self._is_new(
                    ("".join(map(str, shape.element.itertext())), shape.hidden)
                ):
                    shape.hidden = shape.hidden or self._is_off_the_slide(shape)
                    self._shape(shape, "text box", where)

    def _comments(self, spans_of: CommentSpans) -> None:
        """Adds the slide's comments. One that is on no words comes after its shapes."""
        placed = [(spans_of.of(thread), thread) for thread in self.slide.threads]
        last = len(self.blocks) - 1
        for spans, thread in sorted(placed, key=lambda entry: entry[0][-1].block if entry[0] else last):
            first, block = comment_id(len(self.comments)), spans[-1].block if spans else last
            hidden = self.hidden or (bool(spans) and all(self.blocks[span.block].hidden for span in spans))
            for number, (text, author, date) in enumerate(thread.posts):
                key, parent = comment_id(len(self.comments)), first if number else None
                self.comments.append(
                    Comment(
                        key, text, self.location, block, spans, author, date, parent, thread.resolved, hidden
                    )
                )

    def _shape(self, shape: Shape, story: Story, where: str) -> None:
        is_frame = local_name(shape.element) == "graphicFrame"
        if is_frame and (graphic := descendant(shape.element, "graphicData")) is not None:
            self._graphic(graphic, shape, story, where)
            return
        found = self._paragraphs(shape.element)
        if shape.role in MARGINALS:
            text = "".join(paragraph.text for paragraph in found)
            if shape.role == "sldNum":
                text = text.replace(str(self.slide.number + self.numbering_offset), "")
            if text.strip() and self._is_new((text, where, shape.hidden)):
                marginal: Story = "header" if shape.role == "hdr" else "footer"
                self._add(found, shape, story if story == "speaker notes" else marginal, where)
        elif shape.role and not where and _shows_prompt(shape, found):
            self._block(
                Place(self.slide, shape), Block("", self.location, None, "empty placeholder", self.hidden)
            )
        else:
            self._add(found, shape, story, where)

    def _paragraphs(self, holder: Element) -> list[Paragraph]:
        return paragraphs(holder, self.slide.number + self.numbering_offset)

    def _add(self, found: list[Paragraph], shape: Shape, story: Story, where: str) -> None:
        own = descendant(shape.element, "lstStyle")
        fonts = (shape.fonts if shape.role else self.fonts) | list_fonts(own)
        heading = _TITLE_LEVEL if shape.role in TITLES else 0
        shape.lines, hidden = len(found), shape.hidden or self.hidden
        for line, (paragraph, label) in enumerate(
            zip(found, labels(found, shape.bullets | list_style(own)), strict=True)
        ):
            depth = paragraph.level + 1 if label or paragraph.level else 0
            text, marks = _content(paragraph, fonts)
            block = Block(
                text, self.location, None, story, hidden, heading if text else 0, label, depth, marks
            )
            if text or not where:
                self._block(Place(self.slide, shape, line, where), block)

    def _block(self, place: Place, block: Block) -> None:
        self.characters += len(block.text)
        limits.check_text(self.characters)
        self.blocks.append(block)
        self.deck.places.append(place)

    def _graphic(self, graphic: Element, shape: Shape, story: Story, where: str) -> None:
        kind = graphic.get("uri", "").rpartition("/")[2]
        if (table := child(graphic, "tbl")) is not None:
            self._table(table, shape, story, where)
            return
        data = None if where else self._graphic_data(graphic)
        if data is not None and kind == "diagram":
            texts = graphics.diagram_texts(data)
        elif data is not None and kind in {"chart", "chartex"}:
            texts = graphics.chart_texts(data)
            self.unread["The labels and values of charts"].append(self.slide.number)
        else:
            self.unread["Embedded objects"].append(self.slide.number)
            return
        for paragraph, depth in texts:
            text, marks = _content(paragraph, {})
            if text:
                hidden = shape.hidden or self.hidden
                block = Block(text, self.location, None, "text box", hidden, depth=depth, marks=marks)
                self._block(Place(self.slide, shape), block)

    def _graphic_data(self, graphic: Element) -> Element | None:
        names = [f"{{{self.deck.relationships}}}{name}" for name in ("dm", "id")]
        ids = {reference.get(name) for reference in graphic.iterchildren("*") for name in names}
        wanted = ("diagramData", "chart", "chartEx")
        part = next((link.part for link in self.slide.links if link.id in ids and link.kind in wanted), None)
        return self.package.xml(part) if part else None

    def _table(self, table: Element, shape: Shape, story: Story, where: str) -> None:
        number, properties = len(self.tables), child(table, "tblPr")
        headed = properties is not None and is_true(properties.get("firstRow"))
        self.tables.append(Table(f"table {number + 1}", header_rows=int(headed)))
        rows = list(table.iterchildren("{*}tr"))
        shape.lines = len(rows)
        for line, row in enumerate(rows):
            place = Place(self.slide, shape, line, where)
            for column, element in enumerate(row.iterchildren("{*}tc"), 1):
                covered = is_true(element.get("hMerge")) or is_true(element.get("vMerge"))
                down, across = (max(integer(element.get(name)), 1) for name in ("rowSpan", "gridSpan"))
                cell = Cell(
                    number, line + 1, column, rows=1 if covered else down, columns=1 if covered else across
                )
                hidden = shape.hidden or self.hidden or covered
                found = self._paragraphs(element) or [Paragraph()]
                fonts = self.fonts | list_fonts(descendant(element, "lstStyle"))
                for paragraph, label in zip(found, labels(found, {}), strict=True):
                    text, marks = _content(paragraph, fonts)
                    if text or not covered:
                        self._block(
                            place, Block(text, self.location, cell, story, hidden, 0, label, 0, marks)
                        )


def _content(paragraph: Paragraph, fonts: Fonts) -> tuple[str, tuple[Mark, ...]]:
    """Returns a paragraph's text and marks. One of mere white space is empty."""
    return (paragraph.text, paragraph.marks(fonts)) if paragraph.text.strip() else ("", ())


def _ids_from(shape: Shape) -> set[str | None]:
    """Returns the ids of the shape and of the groups around it."""
    groups = shape.element.iterancestors("{*}grpSp")
    return {shape.id, *(entry.get("id") for group in groups for entry in group.iterfind("*/{*}cNvPr"))}


def _shows_prompt(shape: Shape, found: list[Paragraph]) -> bool:
    """Returns whether a placeholder shows its prompt. A space, a second paragraph or a picture ends that."""
    if shape.hidden or len(found) > 1 or (found and found[0].text):
        return False
    return local_name(shape.element) == "sp" and descendant(shape.element, "blipFill") is None
