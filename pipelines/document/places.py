"""Finds a place as people type it: "b40-b60", "Section 21.2", "page 4", "P&L!D5" and the like.

This one routine serves a view's `at`, an annotation's `block` and the blocks of an edit.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from apostil.pipelines.document import folding, place_names
from apostil.pipelines.document.a1 import LAST_COLUMN, LAST_ROW, Area
from apostil.pipelines.document.cell_names import column_number, is_workbook, sheet_reference
from apostil.pipelines.document.comment_text import quoted
from apostil.pipelines.document.model import Block, Cell, Content, block_id
from apostil.pipelines.document.place_names import NamedPlace
from apostil.pipelines.document.sections import ANNEXES, ClauseName, clause_name

_IDS = re.compile(r"\[?b(\d{1,9})\]?(?: ?(?:-|\.\.|:|to) ?\[?b?(\d{1,9})\]?)?", re.IGNORECASE)
_PAGES = re.compile(r"(pages?|pp?\.?|slides?) ?(\d{1,9})(?: ?(?:-|to) ?(?:\1 ?)?(\d{1,9}))?", re.IGNORECASE)
_AREA = re.compile(r"([A-Z]{1,3})?(\d{1,7})?(?::([A-Z]{1,3})?(\d{1,7})?)?")
_THROUGH = re.compile(r" ?- ?| to | through ")
_INSIDE = re.compile(r" (?:of|in) (?:the )?")
_SHORT_WORD = re.compile(r"^(?:(art)|(sec|sect|ss?)|(cl)|(sch|sched)|(ch|chap))\.? ?(?=\d)|^(art)\.? ")
_SHORT_WORDS = ("article", "section", "clause", "schedule", "chapter", "article")
_WITH_TITLE = re.compile(r"((?:[^\W\d]+\.? |§ ?)?[^ ]+?)[.:]? [(“\"-]? ?[^\W\d]{3}.*")
_CLAUSE_WORDS = {"", "clause", "subclause", "section", "subsection", "article", "paragraph", "§"}
_MAX_NAMED = 6  # places or sheets in an error
_MAX_BETWEEN_CELLS = 64  # blocks of a sheet that are no cell and still come before its last
_AFTER_ALL_CELLS = (LAST_ROW + 1, 0)


class Place(NamedTuple):
    """The blocks at a place."""

    blocks: range  # with the notes, page furniture and empty paragraphs that lie between them
    part: int | None = None  # the index of the page, slide or sheet that was named; of several, the first
    area: Area | None = None  # for cells of that sheet: those that are meant
    cell: Cell | None = None  # for a single cell that is empty, and so has no block

    def has(self, block: Block) -> bool:
        """Returns whether one of `blocks` is meant, and not a cell beside the area."""
        if self.area is None:
            return True
        cell = block.cell
        return cell is not None and cell.table == self.part and self.area.holds(cell.row, cell.column)


class PlaceError(Exception):
    """A place is unknown, or could mean any of its `rivals`. The message gives the cause and the remedy."""

    def __init__(self, message: str, rivals: Sequence[Place] = ()) -> None:
        super().__init__(message)
        self.rivals = rivals


class Places:
    """The places of one document. `names` gives `place_names.index` of it, where that is stored."""

    def __init__(self, document: Content, names: Callable[[], Sequence[NamedPlace]] | None = None) -> None:
        self._document, self._blocks = document, document.blocks
        self._load_names = names or (lambda: place_names.index(document))

    def find(self, typed: str) -> Place:
        """Returns the place that was typed, or raises a `PlaceError`."""
        text = place_names.tidied(typed)
        # In a workbook B7 is a cell. An id is always shown in lower case.
        if (ids := _IDS.fullmatch(text)) and not (self._sheets and text.startswith("B")):
            return self._between_ids(int(ids[1]), int(ids[2] or ids[1]))
        if self._sheets and (place := self._in_a_sheet(text)):
            return place
        if pages := _PAGES.fullmatch(text):
            return self._pages(pages[1].lower(), int(pages[2]), int(pages[3] or pages[2]))
        found = self._by_name(text.casefold())
        if len(found) == 1:
            return Place(range(found[0].start, found[0].end))
        raise self._ambiguous(typed, found) if found else self._unknown(typed, text.casefold())

    def indexes(self, place: Place) -> Sequence[int]:
        """Returns the indexes of all blocks at a place."""
        if place.area is None:
            return place.blocks
        blocks = self._blocks[place.blocks.start : place.blocks.stop]
        return [index for index, block in zip(place.blocks, blocks, strict=True) if place.has(block)]

    def paragraphs(self, place: Place) -> list[int]:
        """Returns a place's own blocks, without the notes, text boxes and furniture that lie between."""
        indexes = [index for index in self.indexes(place) if not self._blocks[index].deleted]
        stories = {self._blocks[index].story for index in indexes}
        story = "body" if "body" in stories or not indexes else self._blocks[indexes[0]].story
        return [index for index in indexes if self._blocks[index].story == story]

    def over(self, place: Place) -> range:
        """Returns the blocks of a chart, text box or picture that has a single cell as its location."""
        if place.area is None or place.part is None or ":" in place.area.name:
            return range(0)
        location = f"{sheet_reference(self._document.parts[place.part].name)}!{place.area.name}"
        found = list(self._named(place_names.tidied(location).casefold()))
        return range(found[0].start, max(one.end for one in found)) if found else range(0)

    def table(self, number: int) -> range:
        """Returns the blocks of the table with this index, which is no sheet."""
        return next(
            (range(one.start, one.end) for one in self._named(place_names.table_key(number))), range(0)
        )

    def part(self, number: int) -> range:
        """Returns the blocks of the page, slide or sheet with this index."""
        own, *following = self._document.parts[number : number + 2]
        return range(own.start, following[0].start if following else len(self._blocks))

    def cells(self, sheet: int, area: Area) -> Place:
        """Returns the place of an area of a sheet."""
        blocks = self.part(sheet)

        def position(index: int) -> tuple[int, int]:
            for later in range(index, min(index + _MAX_BETWEEN_CELLS, blocks.stop)):
                if (cell := self._blocks[later].cell) and cell.table == sheet:
                    return cell.row, cell.column
            return _AFTER_ALL_CELLS

        first, stop = (
            bisect_left(blocks, at, key=position) for at in (area.corner, (area.bottom, area.right + 1))
        )
        empty = first == stop and area.corner == (area.bottom, area.right)
        return Place(blocks[first:stop], sheet, area, Cell(sheet, *area.corner) if empty else None)

    @cached_property
    def _names(self) -> Sequence[NamedPlace]:
        return self._load_names()

    @cached_property
    def _sheets(self) -> dict[str, int]:
        """The index of each sheet, by its folded name."""
        parts = self._document.parts if is_workbook(self._document) else ()
        return {place_names.tidied(part.name).casefold(): number for number, part in enumerate(parts)}

    def _between_ids(self, first: int, last: int) -> Place:
        if not 0 < first <= len(self._blocks):
            has = f"Its blocks are b1 to b{len(self._blocks)}." if self._blocks else "It has no text."
            raise PlaceError(f"The document has no block b{first}. {has}")
        if last < first:
            raise PlaceError(f"The range b{first}-b{last} ends before it starts. Turn it round.")
        return Place(range(first - 1, min(last, len(self._blocks))))

    def _pages(self, word: str, first: int, last: int) -> Place:
        parts, asked = self._document.parts, "slide" if word.startswith("s") else "page"
        if not parts or self._sheets:
            raise PlaceError(f"This file does not record {asked}s. {self._advice()}")
        if not 0 < first <= min(last, len(parts)):
            kind = parts[0].kind
            wrong = f"{kind} {first}" if first <= last else f"{kind}s {first}-{last}"
            raise PlaceError(f"The document has no {wrong}. Its {kind}s are 1 to {len(parts)}.")
        return Place(range(self.part(first - 1).start, self.part(min(last, len(parts)) - 1).stop), first - 1)

    def _in_a_sheet(self, text: str) -> Place | None:
        """Returns the sheet or cells that the text names, or None if it is another kind of place."""
        if (sheet := self._sheet(text)) is not None:
            return Place(self.part(sheet), sheet)
        name, mark, reference = text.removeprefix("=").rpartition("!")
        area = _area(reference)
        if not mark:
            if area and len(self._sheets) > 1:
                rivals = [self.cells(sheet, area) for sheet in list(self._sheets.values())[:_MAX_NAMED]]
                example = f"{sheet_reference(self._document.parts[0].name)}!{reference}"
                raise PlaceError(f"{quoted(text)} could be on any sheet. Name one, as in {example}.", rivals)
            return self.cells(0, area) if area else None
        if (sheet := self._sheet(name)) is None:
            raise PlaceError(f"The workbook has no sheet {quoted(name)}. {self._advice()}")
        if area is None:
            raise PlaceError(f"{quoted(reference)} names no cells. Write them like D5, A1:F40, C:C or 5:9.")
        return self.cells(sheet, area)

    def _sheet(self, typed: str) -> int | None:
        name = typed.casefold().strip()
        bare = name.removeprefix("sheet ")
        spellings = (name, bare, bare[1:-1].replace("''", "'") if bare.startswith("'") else bare)
        return next((self._sheets[one] for one in spellings if one in self._sheets), None)

    def _named(self, key: str) -> Iterator[NamedPlace]:
        names = self._names
        position = bisect_left(names, key, key=lambda one: one.key)
        while position < len(names) and names[position].key == key:
            yield names[position]
            position += 1

    def _by_name(self, text: str) -> list[NamedPlace]:
        """Returns all that a clause's name, a location, a title or a range of them could mean."""
        if found := self._on_a_page(text) or self._single(text) or self._within(text):
            return found
        for joint in list(_THROUGH.finditer(text))[:_MAX_NAMED]:
            opening, closing = text[: joint.start()], text[joint.end() :]
            word = opening.rpartition(" ")[0]
            starts = self._single(opening)
            ends = starts and (self._single(f"{word} {closing}".strip()) or self._single(closing))
            found = [
                replace(start, end=end.end)
                for start in starts[:_MAX_NAMED]
                for end in [end for end in ends if end.start >= start.start][:1]
            ]
            if found:
                return found
        titled = _WITH_TITLE.fullmatch(text)
        return self._clauses(titled[1]) if titled else []

    def _single(self, text: str) -> list[NamedPlace]:
        if text.startswith("paragraph") and (found := list(self._named(text))):
            return found
        title = place_names.title_key(text.removeprefix("heading "))
        return self._clauses(text) or list(self._named(title)) or list(self._named(text))

    def _on_a_page(self, text: str) -> list[NamedPlace]:
        """Returns the clauses for "clause 7.4, page 12": whole, and with all blocks of this location."""
        name, _, last = text.rpartition(", ")
        if not (name and (pages := _PAGES.fullmatch(last))):
            return []
        page = self._pages(pages[1], int(pages[2]), int(pages[3] or pages[2])).blocks
        clauses = self._clauses(name, lists=True) or self._single(name)
        found = [one for one in clauses if one.start < page.stop and page.start < one.end]
        for run in self._named(text):
            if (before := bisect_right(found, run.start, key=lambda one: one.start) - 1) < 0:
                found.insert(0, run)
            else:
                found[before] = replace(found[before], end=max(found[before].end, run.end))
        return found

    def _within(self, text: str) -> list[NamedPlace]:
        """Returns the places for "Schedule 2, clause 1" or "clause 1 of Schedule 2"."""
        inner, *outer = _INSIDE.split(text, 1) if _INSIDE.search(text) else text.split(", ", 1)[::-1]
        if not outer:
            return []
        around, inside = self._single(outer[0]), self._clauses(inner, lists=True) or self._single(inner)
        return [one for one in inside if any(o.start <= one.start < o.end for o in around[:_MAX_NAMED])]

    def _clauses(self, text: str, *, lists: bool = False) -> list[NamedPlace]:
        """Returns the clauses with this number. Of several, those win that are written as it was typed."""
        if (typed := _typed_clause(text)) is None:
            return []
        numbered = list(self._named(place_names.number_key(typed.number)))
        if len(typed.number) == 1:  # clause 16 may be printed as 16.0
            numbered = [*self._named(place_names.number_key((*typed.number, "0"))), *numbered]
        found = [(one, clause_name(one.name)) for one in sorted(numbered, key=lambda one: one.start)]
        alike = [one for one, name in found if name and name.word == typed.word]
        if typed.word in _CLAUSE_WORDS:
            others = [one for one, name in found if name and name.word in _CLAUSE_WORDS]
            alike = others if typed.word == "clause" else alike or others
            # Lacking clauses of that number, "4" may mean Part 4, but never Schedule 4.
            alike = alike or [
                one for one, name in found if not typed.word and name and name.word not in ANNEXES
            ]
        alike = [one for one in alike if lists or not one.listed] or alike
        number = folding.squeezed(text).rstrip(".")
        return [one for one in alike if number.endswith(one.name.split()[-1].casefold())] or alike

    def _ambiguous(self, typed: str, found: Sequence[NamedPlace]) -> PlaceError:
        named = "; ".join(map(self._described, found[:_MAX_NAMED]))
        more = f"; and {len(found) - _MAX_NAMED:,} more" if len(found) > _MAX_NAMED else ""
        return PlaceError(
            f"{quoted(typed)} could mean {len(found):,} places: {named}{more}. Give the block ids.",
            [Place(range(one.start, one.end)) for one in found],
        )

    def _described(self, place: NamedPlace) -> str:
        ids = block_id(place.start) + (f"-{block_id(place.end - 1)}" if place.end > place.start + 1 else "")
        inside = f" in {place.inside}" if place.inside else ""
        return f"{ids}{inside}, {quoted(self._blocks[place.start].text[:50])}"

    def _unknown(self, typed: str, text: str) -> PlaceError:
        message = f"The document has no place {quoted(typed)}."
        clause = _typed_clause(text)
        for length in range(len(clause.number) - 1, 0, -1) if clause else ():
            assert clause
            if outer := next(self._named(place_names.number_key(clause.number[:length])), None):
                return PlaceError(f"{message} The nearest is {outer.name}: {self._described(outer)}.")
        return PlaceError(f"{message} {self._advice()}")

    def _advice(self) -> str:
        parts = self._document.parts
        if self._sheets:
            sheets = ", ".join(sheet_reference(part.name) for part in parts[:_MAX_NAMED])
            return (
                f"Give a sheet ({sheets}{', …' * (len(parts) > _MAX_NAMED)}), cells as in Sheet!B7, or an id."
            )
        numbered = f"a {parts[0].kind} such as “{parts[0].kind} 1”, " if parts else ""
        return f'Give {numbered}a block id, or a clause or heading from view="outline" or view="search".'


def _typed_clause(text: str) -> ClauseName | None:
    """Returns the clause that is typed, also as in "art. 4", "Sections 2.1" or "21.2 (a)"."""
    text = _SHORT_WORD.sub(lambda short: f"{_SHORT_WORDS[(short.lastindex or 1) - 1]} ", text)
    clause = clause_name(re.sub(r"(?<=[\d)]) (?=\(\w{1,5}\))", "", text).replace("§§", "§"))
    if clause is None or re.search(r"\d-\d+\.", text):
        return None
    singular = clause.word.removesuffix("s")
    return clause._replace(word=singular) if singular in _CLAUSE_WORDS | ANNEXES else clause


def _area(reference: str) -> Area | None:
    """Returns the cells that "D5", "$A$1:F40", "C:C" or "5:9" names."""
    if not (found := _AREA.fullmatch(reference.replace("$", "").replace(" ", "").replace("-", ":").upper())):
        return None
    left, top, right, bottom = found.groups()
    if not (right or bottom):
        if not (left and top) or ":" in found[0]:
            return None
        right, bottom = left, top
    if bool(left) != bool(right) or not (left or (top and bottom)):
        return None
    rows = sorted((int(top or 1), int(bottom or LAST_ROW)))
    columns = sorted((column_number(left or "A"), column_number(right) if right else LAST_COLUMN))
    fits = rows[0] > 0 and rows[1] <= LAST_ROW and columns[1] <= LAST_COLUMN
    return Area(rows[0], columns[0], rows[1], columns[1]) if fits else None
