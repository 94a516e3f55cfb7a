"""A chart as a person reads it: its titles, and a table of its labels and values.

Word, Excel and PowerPoint store charts alike, each with a copy of the values that it draws.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from math import isfinite
from typing import NamedTuple

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from apostil.pipelines.document import Block, Cell, Table
from apostil.pipelines.formats import opc
from apostil.pipelines.formats.drawingml import Paragraph, clean, paragraphs
from apostil.pipelines.formats.elements import child, descendant, integer, is_true
from apostil.pipelines.formats.number_formats.codes import number_format
from apostil.pipelines.formats.package import Element, Package

KINDS = ("chart", "chartEx")  # of the relationships that lead to a chart
MAX_POINTS = 1_000  # of a series; a longer one is a curve, whose points nobody reads
CUT_SHORT = f"Only the first {MAX_POINTS:,} points of each series in a chart were read."
Points = dict[int, str]  # as shown, by index from 0


class Series(NamedTuple):
    name: str
    values: Points
    labels: Sequence[Points] = ()  # its categories, the outermost level first, or its x values


class Chart(NamedTuple):
    titles: Sequence[Paragraph]  # of the chart and its axes, and any other text that is typed on it
    series: Sequence[Series]
    lacks_values: bool = False  # it draws cells of which it has no copy, until a program opens the file

    @property
    def is_cut_short(self) -> bool:
        return any(max(series.values, default=0) >= MAX_POINTS for series in self.series)

    def blocks(
        self, location: str, tables: list[Table], *, hidden: bool, first_table: int = 0
    ) -> list[Block]:
        """Returns the chart's blocks, and adds its table to `tables`, which begin at index `first_table`.

        The table has a column for each series, after its labels unless they are those of the series before.
        """
        blocks = [
            Block(title.text, location, None, "chart", hidden, marks=title.marks({}))
            for title in self.titles
            if title.text.strip()
        ]
        columns: list[Points] = []
        labels: Sequence[Points] = ()
        for series in self.series:
            if series.labels and series.labels != labels:
                columns += (labels := series.labels)
            columns.append({-1: series.name} | series.values)
        if not any(series.values for series in self.series):
            return blocks
        number = first_table + len(tables)
        tables.append(Table(f"table {number + 1}", header_rows=int(any(s.name for s in self.series))))
        points = (
            (index, column, text) for column, texts in enumerate(columns, 1) for index, text in texts.items()
        )
        return blocks + [
            Block(text, location, Cell(number, index + 1 + tables[-1].header_rows, column), "chart", hidden)
            for index, column, text in sorted(points)
            if index < MAX_POINTS and text.strip()
        ]


def read_chart(package: Package, part: str) -> Chart:
    """Returns the chart in a part of either kind."""
    root = package.xml(part)
    setting = child(root, "date1904")
    epoch = MAC_EPOCH if setting is not None and is_true(setting.get("val", "1")) else WINDOWS_EPOCH
    titles = list(_titles(root))
    for shapes in opc.related(package, part, "chartUserShapes"):
        titles += (found for body in package.xml(shapes).iter("{*}txBody") for found in paragraphs(body))
    read = _series if child(root, "chartData") is None else _extended_series
    lacks_values = any(source.getnext() is None for source in root.iterfind(".//{*}ser/*/*/{*}f"))
    return Chart(titles, list(read(root, epoch)), lacks_values)


def _titles(root: Element) -> Iterator[Paragraph]:
    """Yields the titles, whether typed or taken from a cell, and the labels that were typed on points."""
    for holder in root.iter("{*}title", "{*}dLbl", "{*}dispUnitsLbl"):
        source = child(holder, "tx")
        if source is not None and descendant(source, "fld") is None:  # a field stands for a name or value
            yield from paragraphs(source) or (Paragraph(clean(v.text or "")) for v in source.iter("{*}v"))


def _series(root: Element, epoch: datetime) -> Iterator[Series]:
    known: dict[object, list[Points]] = {}  # by their range: most series repeat the labels of the first
    for series in root.iterfind("{*}chart/{*}plotArea/*/{*}ser"):
        name = _name(series)
        labels: list[Points] = []
        for source in series.iterchildren("{*}cat", "{*}xVal"):
            key = source.findtext("*/{*}f") or source
            labels += known.get(key) or known.setdefault(key, _levels(source, epoch))
        for source in series.iterchildren("{*}val", "{*}yVal", "{*}bubbleSize"):
            if levels := _levels(source, epoch):
                yield Series(
                    f"{name} (size)" if str(source.tag).endswith("Size") else name, levels[0], labels
                )


def _levels(source: Element, epoch: datetime) -> list[Points]:
    caches = source.iter("{*}numCache", "{*}numLit", "{*}strCache", "{*}strLit", "{*}lvl")
    return [
        _points(cache, _code(cache), epoch, lambda point: point[0].text if len(point) else "")
        for cache in caches
    ][::-1]


def _code(cache: Element) -> str | None:
    """Returns the number format of a list of numbers; None for one of texts."""
    return cache.findtext("{*}formatCode", "") if "}num" in str(cache.tag) else None


def _extended_series(root: Element, epoch: datetime) -> Iterator[Series]:
    """Yields the series of a waterfall, funnel, treemap or other chart that came with Office 2016."""
    data = {entry.get("id"): entry for entry in root.iterfind("{*}chartData/{*}data")}
    for series in root.iter("{*}series"):
        key = child(series, "dataId")
        if key is None or key.get("val") not in data or is_true(series.get("hidden")):
            continue
        labels: list[Points] = []
        values: list[Points] = []
        for dimension in data[key.get("val")].iterchildren("{*}strDim", "{*}numDim"):
            numeric = str(dimension.tag).endswith("numDim")
            for level in reversed(dimension.findall("{*}lvl")):
                points = _points(
                    level, level.get("formatCode", "") if numeric else None, epoch, lambda p: p.text
                )
                (values if numeric and dimension.get("type") != "x" else labels).append(points)
        yield from (Series(_name(series), points, labels) for points in values)


def _name(series: Element) -> str:
    source = child(series, "tx")
    return "" if source is None else " ".join(clean(value.text or "") for value in source.iter("{*}v"))


def _points(
    cache: Element, code: str | None, epoch: datetime, value: Callable[[Element], str | None]
) -> Points:
    """Returns a list's points as shown, up to the first past the limit."""
    points = {}
    for point in cache.iterchildren("{*}pt"):
        index, text = max(integer(point.get("idx")), 0), value(point) or ""
        points[index] = clean(text) if code is None else _shown(text, point.get("formatCode", code), epoch)
        if index >= MAX_POINTS:
            break
    return points


def _shown(text: str, code: str, epoch: datetime) -> str:
    try:
        number = float(text)
    except ValueError:
        return clean(text)
    return number_format(code, epoch).number(number) if isfinite(number) else text
