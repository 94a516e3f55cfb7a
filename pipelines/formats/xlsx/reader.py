"""A workbook as blocks: sheet by sheet, its headers, cells, comments, text boxes and footers."""

from dataclasses import dataclass, field

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from apostil.pipelines import limits
from apostil.pipelines.document import Block, Document, Part, Progress
from apostil.pipelines.errors import damaged
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.package import Element, Package
from apostil.pipelines.formats.xlsx import surroundings
from apostil.pipelines.formats.xlsx.cells import Cells, Style, Values
from apostil.pipelines.formats.xlsx.comments import Comments, Persons
from apostil.pipelines.formats.xlsx.markup import Bulk, SharedStrings, is_true, relationship_id, shown
from apostil.pipelines.formats.xlsx.number_format import BUILT_IN
from apostil.pipelines.formats.xlsx.rich_text import font_kinds
from apostil.pipelines.formats.xlsx.rows import Rows
from apostil.pipelines.formats.xlsx.sheet import Sheet, Spot
from apostil.pipelines.limits import check_pages

_MAX_NAME = 255  # characters; every cell's location repeats its sheet's name


@dataclass
class Workbook:
    package: Package
    part: str
    sheets: list[Sheet] = field(default_factory=list)


def read(package: Package, kind: str, progress: Progress) -> Document[Workbook]:
    main = opc.main_part(package) or ""
    entries = _sheet_entries(package, main)
    check_pages(len(entries), "sheets")
    values, persons = _values(package, main), Persons(package, main)
    book = Workbook(package, main)
    document = Document(kind, [], book, pages=len(entries))
    printed: set[tuple[str, str]] = set()
    uncalculated = characters = 0
    for index, (part, name, hidden) in enumerate(entries):
        bulk = Bulk(package, part, "sheetData")
        sheet = Sheet(package, part, bulk.frame, index, name, hidden)
        rows, cells, comments = (
            Rows(sheet, bulk),
            Cells(sheet, values, characters),
            Comments(package, sheet, persons),
        )
        for piece, done in bulk.pieces("row"):
            cells.add(rows.cells(piece))
            progress((index + done) / len(entries))
        cells.settle_merged()
        uncalculated, characters = uncalculated + cells.uncalculated, cells.characters
        book.sheets.append(sheet)
        document.parts.append(Part("sheet", name, len(document.blocks), hidden))
        document.blocks += cells.blocks
        after_cells = len(document.blocks)
        document.blocks += _comment_blocks(sheet, comments) + surroundings.text_boxes(package, sheet)
        for block in surroundings.headers_and_footers(sheet):
            if (block.story, block.text) not in printed:
                printed.add((block.story, block.text))
                document.blocks.append(block)
        characters += sum(len(block.text) + len(block.author) for block in document.blocks[after_cells:])
        limits.check_text(characters)
    document.warnings += _warnings(book, uncalculated)
    progress(1)
    return document


def _sheet_entries(package: Package, main: str) -> list[tuple[str, str, bool]]:
    """The part and name of each sheet, and whether it is hidden. An entry with no id is a macro module."""
    parts = {link.id: link.part for link in opc.links(package, main)}
    entries = []
    for entry in package.xml(main).iterfind("{*}sheets/{*}sheet"):
        name, link = shown(entry.get("name", "")), relationship_id(entry)
        if len(name) > _MAX_NAME:
            raise damaged("the name of one of its sheets is far longer than Excel allows")
        if link in parts:
            entries.append((parts[link], name, entry.get("state", "visible") != "visible"))
        elif link:
            raise damaged(f"its sheet {name} is missing")
    if len({part.lower() for part, _, _ in entries}) < len(entries):
        raise damaged("two of its sheets are the same part")
    return entries


def _values(package: Package, main: str) -> Values:
    strings = SharedStrings(package, next(iter(opc.related(package, main, "sharedStrings")), None))
    styles = [
        style for part in opc.related(package, main, "styles")[:1] for style in _styles(package.xml(part))
    ]
    since_1904 = any(
        is_true(entry.get("date1904")) for entry in package.xml(main).iterchildren("{*}workbookPr")
    )
    return Values(strings, styles, MAC_EPOCH if since_1904 else WINDOWS_EPOCH)


def _styles(root: Element) -> list[Style]:
    codes = {str(number): code for number, code in BUILT_IN.items()}
    for own in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[own.get("numFmtId", "")] = shown(own.get("formatCode", ""))
    fonts = {str(number): font_kinds(font) for number, font in enumerate(_listed(root, "fonts", "font"))}
    return [
        Style(codes.get(style.get("numFmtId", ""), ""), fonts.get(style.get("fontId", "0"), ()))
        for style in _listed(root, "cellXfs", "xf")
    ]


def _listed(root: Element, listing: str, name: str) -> list[Element]:
    """Returns a list's entries. One that is given in alternative forms counts once."""
    entries = (next(child.iter(f"{{*}}{name}"), None) for child in root.iterfind(f"{{*}}{listing}/*"))
    return [entry for entry in entries if entry is not None]


def _comment_blocks(sheet: Sheet, comments: Comments) -> list[Block]:
    return [
        Block(
            text,
            sheet.location(*position),
            Spot(sheet.index, *position),
            story="comment",
            hidden=sheet.hides(*position),
            author=author,
            marks=marks,
        )
        for position, author, text, marks in comments
        if text.strip()
    ]


def _warnings(book: Workbook, uncalculated: int) -> list[str]:
    warnings = []
    if uncalculated:
        warnings.append(
            f"Formulas with no stored result ({uncalculated:,}) were read as empty. "
            "Open the workbook, save it and submit it again to have their results read."
        )
    if names := [s.name for s in book.sheets if s.related("oleObject") or s.related("package")]:
        warnings.append(f"Embedded objects were not read (sheets: {', '.join(names)}).")
    return warnings
