"""Reads a presentation slide by slide."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Cell, Document, Part, Progress, Story
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.drawingml import Fonts, Paragraph, clean, list_fonts, marking, paragraphs
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.pptx import classic, geometry, graphics, markup, modern
from apostil.pipelines.formats.pptx.deck import Comment, Deck, Place, Shape, Slide
from apostil.pipelines.formats.pptx.labels import labels, list_style
from apostil.pipelines.formats.pptx.shapes import shapes
from apostil.pipelines.formats.pptx.templates import MARGINALS, TITLES, Template, Templates

_TITLE_LEVEL = 2  # under the heading that the text view gives each slide
_MAX_SLIDES_NAMED = 10
_MOVED = "{*}timing//{*}animMotion//{*}spTgt"


def read(package: Package, kind: str, progress: Progress) -> Document[Deck]:
    deck = Deck(package)
    listed = deck.listed_slides()
    reader = _Reader(deck)
    parts = []
    for number, (slide_id, part) in enumerate(listed, 1):
        if part is None:
            reader.unread["Slides that are missing from the file"].append(number)
            continue
        slide = Slide(part, slide_id, number, package.xml(part), opc.links(package, part))
        hidden = slide.root.get("show") in markup.OFF
        deck.slides.append(slide)
        parts.append(Part("slide", str(number), len(reader.blocks), hidden))
        reader.read_slide(slide, hidden=hidden)
        progress(number / len(listed))
    warnings = [f"{what} were not read ({_slides(numbers)})." for what, numbers in reader.unread.items()]
    return Document(kind, reader.blocks, deck, parts, len(listed), warnings=warnings)


def _slides(numbers: list[int]) -> str:
    names = [str(number) for number in dict.fromkeys(numbers)]
    rest = f" and {len(names) - _MAX_SLIDES_NAMED} more" if len(names) > _MAX_SLIDES_NAMED else ""
    return f"slide{'s' * (len(names) > 1)} {', '.join(names[:_MAX_SLIDES_NAMED])}{rest}"


class _Reader:
    def __init__(self, deck: Deck) -> None:
        self.deck, self.package = deck, deck.package
        self.blocks: list[Block] = []
        self.unread: dict[str, list[int]] = defaultdict(list)
        self.templates = Templates(deck.package)
        self.tables = count()
        self.characters = 0
        self.size = geometry.point(markup.child(deck.root, "sldSz"), "cx", "cy")
        self.fonts = marking(
            list_fonts(markup.child(deck.root, "defaultTextStyle"))
        )  # of all but placeholders
        self.numbering_offset = markup.number(deck.root, "firstSlideNum", 1) - 1
        self.repeating: set[object] = set()  # what many slides show is read on the first of them

    def read_slide(self, slide: Slide, *, hidden: bool) -> None:
        self.slide, self.location, self.hidden = slide, f"slide {slide.number}", hidden
        slide.comments = [*classic.comments(self.deck, slide), *modern.comments(self.deck, slide)]
        waiting: dict[str | None, list[Comment]] = defaultdict(list)
        for comment in slide.comments:
            waiting[comment.shape_id].append(comment)
        layout = self.templates.layout(part) if (part := slide.related("slideLayout")) else None
        for shape in shapes(slide.root, layout):
            slide.shapes[shape.id] = shape
            shape.hidden = shape.hidden or self._is_off_the_slide(shape)
            self._shape(shape, "body", "")
            self._comments(waiting.pop(shape.id, ()))
        if layout and slide.root.get("showMasterSp") not in markup.OFF:
            self._template(layout, "slide layout")
            if layout.parent and layout.root.get("showMasterSp") not in markup.OFF:
                self._template(layout.parent, "slide master")
        for comments in waiting.values():
            self._comments(comments)
        if notes := slide.related("notesSlide"):
            for shape in shapes(self.package.xml(notes)):
                self._shape(shape, "speaker notes", "speaker notes")

    def _is_off_the_slide(self, shape: Shape) -> bool:
        """Whether no show or printout has the shape. An animation may move it in."""
        if not (self.size and geometry.is_outside(shape, self.size)):
            return False
        return not any(target.get("spid") in _ids_from(shape) for target in self.slide.root.iterfind(_MOVED))

    def _is_new(self, thing: object) -> bool:
        known = (thing, self.hidden) in self.repeating
        self.repeating.add((thing, self.hidden))
        return not known

    def _template(self, template: Template, where: str) -> None:
        """Its placeholders hold only prompts; any other text shows on the slide."""
        if self._is_new(template):
            for shape in shapes(template.root):
                if not shape.role and self._is_new(
                    ("".join(map(str, shape.element.itertext())), shape.hidden)
                ):
                    shape.hidden = shape.hidden or self._is_off_the_slide(shape)
                    self._shape(shape, "text box", where)

    def _comments(self, comments: Iterable[Comment]) -> None:
        place = Place(self.slide, where="comment")
        for comment in comments:
            if block := self._block(Paragraph(clean(comment.text)), {}, place, "comment", False):
                block.author = comment.author

    def _shape(self, shape: Shape, story: Story, where: str) -> None:
        is_frame = markup.name(shape.element) == "graphicFrame"
        if is_frame and (graphic := markup.descendant(shape.element, "graphicData")) is not None:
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
            place = Place(self.slide, shape)
            self.blocks.append(Block("", self.location, place, None, "empty placeholder", self.hidden))
        else:
            self._add(found, shape, story, where)

    def _paragraphs(self, holder: Element) -> list[Paragraph]:
        return paragraphs(holder, self.slide.number + self.numbering_offset)

    def _add(self, found: list[Paragraph], shape: Shape, story: Story, where: str) -> None:
        own = markup.descendant(shape.element, "lstStyle")
        fonts = (shape.fonts if shape.role else self.fonts) | list_fonts(own)
        heading = _TITLE_LEVEL if shape.role in TITLES else 0
        shape.lines = len(found)
        for line, (paragraph, label) in enumerate(
            zip(found, labels(found, shape.bullets | list_style(own)), strict=True)
        ):
            depth = paragraph.level + 1 if label or paragraph.level else 0
            if block := self._block(
                paragraph, fonts, Place(self.slide, shape, line, where), story, shape.hidden
            ):
                block.heading, block.label, block.depth = heading, label, depth

    def _block(
        self, paragraph: Paragraph, fonts: Fonts, place: Place, story: Story, hidden: bool
    ) -> Block | None:
        if not (text := paragraph.text).strip():
            return None
        self.characters += len(text)
        limits.check_text(self.characters)
        block = Block(text, self.location, place, None, story, hidden or self.hidden)
        block.marks = paragraph.marks(fonts)
        self.blocks.append(block)
        return block

    def _graphic(self, graphic: Element, shape: Shape, story: Story, where: str) -> None:
        kind = graphic.get("uri", "").rpartition("/")[2]
        if (table := markup.child(graphic, "tbl")) is not None:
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
            if block := self._block(paragraph, {}, Place(self.slide, shape), "text box", shape.hidden):
                block.depth = depth

    def _graphic_data(self, graphic: Element) -> Element | None:
        names = [f"{{{self.deck.relationships}}}{name}" for name in ("dm", "id")]
        ids = {reference.get(name) for reference in graphic.iterchildren("*") for name in names}
        wanted = ("diagramData", "chart", "chartEx")
        part = next((link.part for link in self.slide.links if link.id in ids and link.kind in wanted), None)
        return self.package.xml(part) if part else None

    def _table(self, table: Element, shape: Shape, story: Story, where: str) -> None:
        number = next(self.tables)
        rows = list(table.iterchildren("{*}tr"))
        shape.lines = len(rows)
        for line, row in enumerate(rows):
            place = Place(self.slide, shape, line, where)
            for column, cell in enumerate(row.iterchildren("{*}tc"), 1):
                covered = cell.get("hMerge") in markup.ON or cell.get("vMerge") in markup.ON
                found = self._paragraphs(cell)
                fonts = self.fonts | list_fonts(markup.descendant(cell, "lstStyle"))
                for paragraph, label in zip(found, labels(found, {}), strict=True):
                    if block := self._block(paragraph, fonts, place, story, shape.hidden or covered):
                        block.cell, block.label = Cell(number, line + 1, column), label


def _ids_from(shape: Shape) -> set[str | None]:
    """Returns the ids of the shape and of the groups around it."""
    groups = shape.element.iterancestors("{*}grpSp")
    return {shape.id, *(entry.get("id") for group in groups for entry in group.iterfind("*/{*}cNvPr"))}


def _shows_prompt(shape: Shape, found: list[Paragraph]) -> bool:
    """A space, a second paragraph or a picture as its fill is enough to make the editor drop the prompt."""
    if shape.hidden or len(found) > 1 or (found and found[0].text):
        return False
    return markup.name(shape.element) == "sp" and markup.descendant(shape.element, "blipFill") is None
