"""Removes a spreadsheet's hidden sheets that nothing refers to, and lists its hidden rows and columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning.sheets import list_hidden_cells, needed_sheets
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.odf import grid
from apostil.pipelines.formats.odf.cleaning import package
from apostil.pipelines.formats.odf.cleaning.metadata import HREF
from apostil.pipelines.formats.odf.cleaning.trees import Trees
from apostil.pipelines.formats.odf.file import CONTENT
from apostil.pipelines.formats.odf.names import DRAW, OFFICE, TABLE
from apostil.pipelines.formats.package import Element

_NAME = TABLE + "name"
_NAMED = (TABLE + "named-range", TABLE + "named-expression", TABLE + "database-range")
_BASE = "base-cell-address"  # which only says what a relative reference counts from
_NO_REFERENCES = (
    f"}}{_BASE}",
    "}style-name",
    "}value-type",
    _NAME,
    OFFICE + "value",
    OFFICE + "string-value",
)


def remove_hidden(trees: Trees, document: Document[object], sweep: Sweep) -> None:
    sheets = trees.file.body.findall(TABLE + "table")
    for index, (sheet, part) in enumerate(zip(sheets, document.parts, strict=False)):
        if sheet.find(TABLE + "table-source") is not None:
            sweep.leave("linked workbook", part.name)
        elif sweep.listing and not part.hidden:
            rows, columns = (
                [(first, first + count - 1) for first, count, line in lines if not grid.is_shown(line)]
                for lines in (grid.rows(sheet), grid.columns(sheet))
            )
            list_hidden_cells(document, index, rows, columns, sweep)
    shown = [index for index, part in enumerate(document.parts) if not part.hidden]
    if len(shown) == len(sheets) or document.revisions or package.has_macros(trees.package):
        return
    finder = _SheetFinder([sheet.get(_NAME, "") for sheet in sheets])
    needed = _needed(trees, sheets, shown or [0], finder)
    going = {
        n
        for n, one in enumerate(sheets)
        if n not in needed and sweep.takes("hidden sheet", one.get(_NAME, ""))
    }
    for index in going:
        trees.take_out(sheets[index])
    for named in trees.all(*_NAMED):
        if going.intersection(finder(_meaning(named))):
            trees.take_out(named)
    first = sheets[min(needed)].get(_NAME, "").replace("'", "''")
    for root, _ in trees.roots if going else ():
        for address in root.xpath(f"//@*[local-name() = '{_BASE}']"):
            if going.intersection(finder(address.lower())):
                address.getparent().set(address.attrname, f"$'{first}'.{address.rpartition('.')[2]}")
    package.forget_sheets(trees.package, {sheets[index].get(_NAME, "") for index in going})


class _SheetFinder:
    """Finds the sheets that a text in lower case may name. In doubt, it does."""

    def __init__(self, names: Sequence[str]) -> None:
        self._indexes = {
            spelling: index
            for index, name in enumerate(names)
            for spelling in (name.lower(), name.lower().replace("'", "''"))
        }
        name = "|".join(map(re.escape, sorted(self._indexes, key=len, reverse=True)))
        self._reference = re.compile(
            rf"(?<!\w)({name})'?[.!](?:[$\w]*:\$?'?({name})'?\.)?|#\$?'?({name})(?!\w)"
        )

    def __call__(self, text: str) -> Iterator[int]:
        for found in set(self._reference.findall(text)):
            if ends := [self._indexes[name] for name in found if name]:
                yield from range(min(ends), max(ends) + 1)


def _needed(trees: Trees, sheets: Sequence[Element], shown: Sequence[int], finder: _SheetFinder) -> set[int]:
    names: dict[str, list[str | int]] = defaultdict(list)
    for named in trees.all(*_NAMED):
        names[named.get(_NAME, "").lower()].append(_meaning(named))
    outside = (TABLE + "table", TABLE + "named-expressions", TABLE + "database-ranges")
    others = [one for one in trees.file.body.iterchildren("*") if one.tag not in outside]
    others += trees.all(OFFICE + "automatic-styles", OFFICE + "styles")
    elsewhere = "\n".join(_references(trees, one) for one in others)
    linked = [index for index, sheet in enumerate(sheets) if sheet.find(TABLE + "table-source") is not None]
    formulas = [_references(trees, sheet) for sheet in sheets]
    return needed_sheets(formulas, [*shown, *linked], elsewhere, names, finder)[0]


def _references(trees: Trees, holder: Element) -> str:
    """Returns all in an element and in its charts that could be a formula, a range or a link."""
    found: dict[str, None] = {}
    for element in holder.iter("*"):
        for key, value in element.items():
            if not key.endswith(_NO_REFERENCES):
                found[unquote(value) if key == HREF else value] = None
        chart = f"{element.get(HREF, '').removeprefix('./').rstrip('/')}/{CONTENT}"
        if element.tag == DRAW + "object" and chart in trees.package:
            found.update(dict.fromkeys(trees.package.xml(chart).xpath("//@*")))
    return "\n".join(found).lower()


def _meaning(named: Element) -> str:
    return "\n".join(value for key, value in named.items() if not key.endswith(_NO_REFERENCES)).lower()
