"""Makes replacements, insertions and deletions in the text of slides, notes and masters."""

from collections import defaultdict
from functools import cached_property
from itertools import groupby

from apostil.pipelines.document.changes import Delete, Insert, Replace
from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.editing import nodes, removal
from apostil.pipelines.formats.odf.editing.new_content import NewContent
from apostil.pipelines.formats.odf.editing.paragraphs import ParagraphEditor
from apostil.pipelines.formats.odf.editing.selection import Selector
from apostil.pipelines.formats.odf.editing.text import TextEditor
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.names import DRAW, HREF, PRESENTATION, TEXT, XML, P
from apostil.pipelines.formats.odf.objects import DESCRIPTIONS
from apostil.pipelines.formats.odf.odp.reader import ParsedDeck
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.protocol import Unwritable
from apostil.pipelines.formats.run_edits import link_remark
from apostil.pipelines.formats.spreadsheet.typed_values import new_text

_PLACEHOLDER = PRESENTATION + "placeholder"
_PLAIN = "-decl", *DESCRIPTIONS  # the ends of the names of elements that hold text without paragraphs
_TARGET = "{urn:oasis:names:tc:opendocument:xmlns:smil-compatible:1.0}targetElement"
_ANIMATED = "The {} has an animation of its own. Replace its words, or delete it in Impress."


class Editor:
    """Plans direct changes one at a time on the deck as it was read, and then makes them all."""

    def __init__(self, deck: ParsedDeck) -> None:
        self._deck, self._contents, self._blocks = deck, deck.contents, deck.contents.blocks
        self._selector = Selector(deck.file, deck.contents)
        self._text = TextEditor(ParagraphEditor(deck.file))
        self._new = NewContent(self._text)
        self._declared: dict[tuple[Element, int], list[Replace]] = defaultdict(list)  # by element and block
        self._edited: dict[Element, None] = {}  # paragraphs
        self._deleted: dict[Element, None] = {}  # paragraphs and rows

    def plan(self, change: Replace | Insert | Delete) -> str:
        """Takes a change and returns any remark for its outcome, or raises `Unwritable`."""
        if self._deck.file.needs_password_to_modify:
            raise Unwritable("The presentation needs a password to be modified.")
        if isinstance(change, Replace):
            return self._replace(change)
        return self._insert(change) if isinstance(change, Insert) else self._delete(change)

    def write(self) -> list[str]:
        """Makes the planned changes, and returns the parts that show edited tables as they were."""
        editor = self._text.editor
        previews = self._drop_previews()
        for (declaration, block), changes in self._declared.items():
            self._deck.file.note_change(declaration)
            declaration.text = new_text(self._blocks[block], changes)
        for paragraph in self._edited:
            grid.forget_value(paragraph)
        self._new.place()
        self._text.make_directly()
        for element in self._deleted:
            editor.lists.flatten(element)
            holder = nodes.story_of(element)
            removal.drop(editor, element)
            if holder.tag == DRAW + "frame" and holder.find("{*}table") is None:
                nodes.parent_of(holder).remove(holder)
        editor.finish()
        return previews

    def _replace(self, change: Replace) -> str:
        if not change.edits:
            raise Unwritable("A slide has no cells but those of its tables.")
        blocks = sorted({span.block for edit in change.edits for span in edit.spans})
        self._prepare(blocks[0])
        # Many slides may show one declaration of a footer.
        places = list({place.paragraphs[0]: place for place in self._contents.places(blocks)}.values())
        declared = [place for place in places if str(place.paragraphs[0].tag).endswith(_PLAIN)]
        typed = [place for place in places if not str(place.paragraphs[0].tag).endswith(_PLAIN)]
        if declared and (len(blocks) > 1 or any("\n" in edit.text for edit in change.edits)):
            raise Unwritable("A header, footer or picture's description is one line.")
        for place in typed:
            obstacles = map(self._selector.obstacle, place.paragraphs)
            if obstacle := next(filter(None, obstacles), "") or self._text.obstacle(change, place.words):
                raise Unwritable(obstacle)
            if any(len({span.block for span in edit.spans}) > 1 for edit in change.edits):
                self._check_still(place.paragraphs, "paragraph")
        for place in typed:
            self._text.replace(change, place.words, line_breaks=self._contents.has_line_break(change.spans))
            self._edited |= dict.fromkeys(place.paragraphs)
        for place in declared:
            self._declared[place.paragraphs[0], blocks[0]].append(change)
        first = [span for edit in change.edits for span in edit.spans if span.block == blocks[0]]
        repeated = f"The words were also changed where they are repeated ({len(places) - 1})."
        return " ".join(
            filter(None, [link_remark(self._blocks[blocks[0]], first), repeated * (len(places) > 1)])
        )

    def _insert(self, change: Insert) -> str:
        if change.cells is None:
            self._prepare(change.block)
        if change.like is not None:
            self._check_story(change.like)
        for anchor, like, before in self._selector.anchors(change):
            if change.cells is not None:
                self._new.insert_row(anchor, change.cells, like, before=before)
                continue
            self._new.insert(anchor, change.paragraphs, like, before=before)
            if not self._blocks[change.block].text:  # it would show as an empty line
                self._deleted[anchor] = None
        self._edited[self._contents.paragraph(change.block)] = None
        return ""

    def _delete(self, change: Delete) -> str:
        self._check_story(change.first)
        first, elements = self._blocks[change.first], self._contents.elements
        if first.location != self._blocks[change.last].location:
            raise Unwritable("The blocks are on several slides. Delete those of each slide by themselves.")
        own = (n for n in range(change.first, change.last + 1) if self._blocks[n].story == first.story)
        doomed: list[Element] = []
        for shape, group in groupby(own, lambda n: nodes.story_of(elements[n])):
            blocks = list(group)
            in_table = change.rows and self._blocks[blocks[0]].cell is not None
            paragraphs, rows = self._selector.deleted(Delete(blocks[0], blocks[-1], in_table))
            self._check_still(paragraphs, "paragraph")
            if rows and self._animates(shape) and len(rows) == len([*grid.rows(grid.table_of(rows[0]))]):
                raise Unwritable(_ANIMATED.format("table"))
            doomed += [*paragraphs, *rows]
        self._deleted |= dict.fromkeys(doomed)
        return ""

    def _check_story(self, block: int) -> None:
        if self._blocks[block].story == "chart":
            raise Unwritable("A chart is a document of its own. Change its labels and values there.")

    def _prepare(self, block: int) -> None:
        """Checks that a block can take text, and gives an empty placeholder a paragraph for it."""
        self._check_story(block)
        shape = self._contents.elements[block]
        if shape.get(_PLACEHOLDER) == "true" and (box := shape.find(DRAW + "text-box")) is not None:
            del shape.attrib[_PLACEHOLDER]
            box[:] = [new(P)]
            self._contents.elements[block] = box[0]

    def _check_still(self, elements: list[Element], what: str) -> None:
        if any(map(self._animates, elements)):
            raise Unwritable(_ANIMATED.format(what))

    def _animates(self, element: Element) -> bool:
        return any(element.get(name) in self._targets for name in (XML + "id", TEXT + "id", DRAW + "id"))

    @cached_property
    def _targets(self) -> set[str]:
        return {
            name for one in self._deck.file.body.iterfind(f".//*[@{_TARGET}]") if (name := one.get(_TARGET))
        }

    def _drop_previews(self) -> list[str]:
        """Removes the pictures that stand in for edited tables, and returns those that nothing else shows."""
        pictures = set()
        for shape in {nodes.story_of(element) for element in (*self._edited, *self._deleted)}:
            for image in shape.findall(DRAW + "image") if shape.tag == DRAW + "frame" else ():
                pictures.add(image.get(HREF, ""))
                shape.remove(image)
        roots = self._deck.file.roots if pictures else ()
        return sorted(
            pictures - {"", *(one.get(HREF) for root in roots for one in root.iter(DRAW + "image"))}
        )
