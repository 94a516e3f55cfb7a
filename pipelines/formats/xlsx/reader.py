"""A workbook as blocks: sheet by sheet, its cells, text boxes, headers and footers."""

from collections.abc import Iterator

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Comment, Document, Part, Span, Table, comment_id
from apostil.pipelines.document.a1 import Address
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.charts import CUT_SHORT
from apostil.pipelines.formats.elements import (
    is_true,
    relationship_id,
)
from apostil.pipelines.formats.package import Package
from apostil.pipelines.formats.protocol import File
from apostil.pipelines.formats.spreadsheet.reading import NO_RESULTS
from apostil.pipelines.formats.xlsx import surroundings
from apostil.pipelines.formats.xlsx.cells import Cells, Values
from apostil.pipelines.formats.xlsx.comments import Comments, Persons
from apostil.pipelines.formats.xlsx.drawings import Drawings
from apostil.pipelines.formats.xlsx.header_rows import last_header_row
from apostil.pipelines.formats.xlsx.markup import Bulk, SharedStrings, shown
from apostil.pipelines.formats.xlsx.revision_log import read_log
from apostil.pipelines.formats.xlsx.rows import Rows
from apostil.pipelines.formats.xlsx.sheet import Sheet, SheetEntry
from apostil.pipelines.formats.xlsx.styles import Styles
from apostil.pipelines.formats.xlsx.workbook import Workbook

_MAX_NAME = 255  # characters; every cell's location repeats its sheet's name


def read(file: File) -> Document[Workbook]:
    """Returns the workbook in a file."""
    package, main = file.package, opc.main_part(file.package) or ""
    entries = _sheet_entries(package, main)
    limits.check_pages(len(entries), "sheets")
    reader = _Reader(Workbook(package, main, _values(package, main)), len(entries))
    for index, entry in enumerate(entries):
        for done in reader.read_sheet(entry):
            file.progress((index + done) / len(entries))
    file.progress(1)
    return reader.document()


class _Reader:
    """Gathers a workbook's blocks and comments, one sheet after another."""

    def __init__(self, book: Workbook, sheet_count: int) -> None:
        self.book, self._package, self._persons = book, book.package, Persons(book.package, book.part)
        self._drawings = Drawings(book.package, sheet_count)
        self._blocks: list[Block] = []
        self._parts: list[Part] = []
        self._comments: list[Comment] = []
        self._printed: set[tuple[str, str]] = set()  # the headers and footers so far
        self._uncalculated = self._characters = 0

    def read_sheet(self, entry: SheetEntry) -> Iterator[float]:
        """Adds a sheet, and yields the fraction of it that is done."""
        bulk = Bulk(self._package, entry.part, "sheetData")
        sheet = Sheet(self._package, entry, bulk.frame, len(self._parts))
        rows, cells = Rows(sheet, bulk), Cells(sheet, self.book.values, self._characters)
        for piece, done in bulk.pieces("row"):
            cells.add(rows.cells(piece))
            yield done
        cells.settle_merged()
        cells.add_links(opc.addresses(self._package, sheet.part))
        self._uncalculated += cells.uncalculated
        self._characters = cells.characters
        self._parts.append(Part("sheet", sheet.name, len(self._blocks), sheet.hidden))
        self.book.sheets.append(sheet)
        sheet.blocks = range(len(self._blocks), len(self._blocks) + len(cells.blocks))
        self._blocks += cells.blocks
        self._add_surroundings(sheet)
        self._add_comments(sheet)
        limits.check_text(self._characters)

    def document(self) -> Document[Workbook]:
        log = read_log(self.book, self._blocks)
        return Document(
            "xlsx",
            tuple(self._blocks),
            self.book,
            tuple(self._parts),
            (
                *(Table(sheet.name, None, last_header_row(self.book, sheet)) for sheet in self.book.sheets),
                *self._drawings.tables,
            ),
            tuple(self._comments),
            log.revisions,
            pages=len(self._parts),
            warnings=(
                *_warnings(self.book, self._uncalculated, log.unread),
                *[CUT_SHORT] * self._drawings.cut_short,
            ),
        )

    def _add_surroundings(self, sheet: Sheet) -> None:
        found = [*self._drawings.blocks(sheet), *surroundings.validation_messages(sheet)]
        for block in surroundings.headers_and_footers(sheet):
            if (block.story, block.text) not in self._printed:
                self._printed.add((block.story, block.text))
                found.append((Address(sheet.index), block))
        for address, block in found:
            self.book.anchors[len(self._blocks)] = address
            self._blocks.append(block)
            self._characters += len(block.text)

    def _add_comments(self, sheet: Sheet) -> None:
        blocks, first = self._blocks, ""
        for post in Comments(self._package, sheet, self._persons):
            key, index = comment_id(len(self._comments)), sheet.block_at(blocks, post.position)
            first = first if post.number else key
            self.book.posts[key] = Address(sheet.index, *post.position), post.number
            self._characters += len(post.text) + len(post.author)
            self._comments.append(
                Comment(
                    key,
                    post.text,
                    sheet.location(*post.position),
                    sheet.block_near(blocks, post.position),
                    () if index is None else (Span(index, 0, len(blocks[index].text)),),
                    post.author,
                    post.date,
                    first if post.number else None,
                    post.resolved,
                    sheet.hides(*post.position),
                )
            )


def _sheet_entries(package: Package, main: str) -> list[SheetEntry]:
    """Returns the sheets in their order. An entry with no id is a macro module."""
    parts = {link.id: link.part for link in opc.links(package, main)}
    entries = []
    for entry in package.xml(main).iterfind("{*}sheets/{*}sheet"):
        name, link = shown(entry.get("name", "")), relationship_id(entry)
        if len(name) > _MAX_NAME:
            raise damaged("the name of one of its sheets is far longer than Excel allows")
        if link in parts:
            entries.append(
                SheetEntry(
                    parts[link], name, entry.get("state", "visible") != "visible", entry.get("sheetId", "")
                )
            )
        elif link:
            raise damaged(f"its sheet {name} is missing")
    if len({entry.part.lower() for entry in entries}) < len(entries):
        raise damaged("two of its sheets are the same part")
    return entries


def _values(package: Package, main: str) -> Values:
    strings = SharedStrings(package, next(iter(opc.related(package, main, "sharedStrings")), None))
    since_1904 = any(
        is_true(entry.get("date1904")) for entry in package.xml(main).iterchildren("{*}workbookPr")
    )
    return Values(strings, Styles(package, main), MAC_EPOCH if since_1904 else WINDOWS_EPOCH)


def _warnings(book: Workbook, uncalculated: int, unread_changes: int) -> list[str]:
    warnings = []
    if uncalculated:
        warnings.append(NO_RESULTS.format(uncalculated))
    if unread_changes:
        warnings.append(
            f"Tracked changes that are moves, are to whole sheets or cannot be placed ({unread_changes:,}) "
            "are not listed. The cells were read as they are now."
        )
    if names := [s.name for s in book.sheets if s.related("oleObject") or s.related("package")]:
        warnings.append(f"Embedded objects were not read (sheets: {', '.join(names)}).")
    return warnings
