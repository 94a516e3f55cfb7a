"""Which page of an Office file's layout shows each place. Pages are numbered from 1."""

from msgspec import Struct

from apostil.pipelines.document.a1 import Area


class SheetPage(Struct, frozen=True, array_like=True):
    """What one page shows of a workbook."""

    sheet: str
    area: Area | None  # none for a sheet that is only a chart


class PageMap(Struct, frozen=True, omit_defaults=True):
    """The pages of one layout. Only the list for its kind of document is filled."""

    pages: int
    blocks: list[int] = []  # text: the page on which each block starts
    slides: list[int] = []  # the page of each slide; 0 for one that the copy lacks
    sheets: list[SheetPage] = []  # for each page

    def of_cell(self, sheet: str, row: int, column: int) -> int:
        """Returns the page that shows this cell, or else its sheet's nearest; 0 if that has none."""

        def distance(area: Area | None) -> int:
            if area is None:
                return 0
            return max(area.top - row, row - area.bottom, 0) + max(area.left - column, column - area.right, 0)

        own = [(distance(page.area), n) for n, page in enumerate(self.sheets, 1) if page.sheet == sheet]
        return min(own, default=(0, 0))[1]
