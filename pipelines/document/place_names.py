"""An index of the names by which a document's places are known: locations, clause numbers and titles."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from msgspec import Struct

from apostil.pipelines.document.cell_names import is_workbook
from apostil.pipelines.document.model import Content, Story
from apostil.pipelines.document.sections import Section, clause_name, sections

_ALIKE = {**dict.fromkeys("‐‑‒–—−", "-"), **dict.fromkeys("’‘", "'"), **dict.fromkeys("“”", '"')}


class NamedPlace(Struct, gc=False, array_like=True, omit_defaults=True):
    """Some blocks, under one of their names."""

    key: str
    start: int
    end: int  # the block after the last
    name: str = ""  # of a clause, as its location has it
    inside: str = ""  # the name or title of the outermost section around it
    listed: bool = False  # it is an item of a plain numbered list inside a clause


def tidied(name: str) -> str:
    """Returns a name with single spaces, and plain dashes and quotation marks."""
    return " ".join(_plain(name).split())


def _plain(text: str) -> str:
    for character, plain in () if text.isascii() else _ALIKE.items():
        text = text.replace(character, plain)
    return text


def number_key(number: Sequence[str]) -> str:
    return f"\\number {' '.join(number)}"


def title_key(title: str) -> str:
    return "\\title " + tidied(title).strip("\"'. ").casefold()


def table_key(table: int) -> str:
    return f"\\table {table}"


def index(document: Content, known_sections: Sequence[Section] | None = None) -> list[NamedPlace]:
    """Returns the places by key, and then in reading order. A sheet's cells are not among them."""
    found = [
        *_locations(document),
        *_sections(text_sections(document) if known_sections is None else known_sections),
    ]
    return sorted(found, key=attrgetter("key"))


def text_sections(document: Content) -> list[Section]:
    """Returns the headings and clauses. A workbook has none."""
    return [] if is_workbook(document) else sections(document.blocks)


def _locations(document: Content) -> list[NamedPlace]:
    """Returns each stretch of blocks with one location, and each table. A note between does not end one."""
    sheets = sum(part.kind == "sheet" for part in document.parts)
    found: list[NamedPlace] = []
    latest: dict[Story, tuple[str, NamedPlace]] = {}
    lasting: dict[str, NamedPlace] = {}  # those that other text may interrupt
    tables: dict[int, NamedPlace] = {}
    for position, block in enumerate(document.blocks):
        if cell := block.cell:
            if cell.table < sheets:
                continue
            while cell:
                if cell.table not in tables:
                    tables[cell.table] = NamedPlace(table_key(cell.table), position, 0)
                tables[cell.table].end = position + 1
                cell = document.tables[cell.table].parent if cell.table < len(document.tables) else None
        if block.deleted:
            continue
        location, place = latest.get(block.story, ("", None))
        if place is None or location != block.location:
            if (place := lasting.get(block.location)) is None:
                found.append(place := NamedPlace(block.location, position, 0))
                if block.location.startswith(("table ", "header", "footer")):
                    lasting[block.location] = place
            latest[block.story] = block.location, place
        place.end = position + 1
    keys = _plain("\0".join([place.key for place in found])).casefold().split("\0")
    for place, key in zip(found, keys, strict=False):
        place.key = key
    for number, place in tables.items():
        found.append(place)
        if number < len(document.tables):
            found.append(NamedPlace(tidied(document.tables[number].name).casefold(), place.start, place.end))
    return found


def _sections(found: Sequence[Section]) -> Iterator[NamedPlace]:
    outermost = ""
    for start, end, level, name, title, listed in found:
        inside = outermost if level > 1 else ""
        if level == 1:
            outermost = name or title
        if name and (clause := clause_name(name)):
            yield NamedPlace(number_key(clause.number), start, end, name, inside, listed)
        if title and not title.endswith("…"):
            yield NamedPlace(title_key(title), start, end, name, inside)
