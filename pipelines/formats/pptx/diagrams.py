"""The text of SmartArt, which lies in parts of its own."""

from collections import defaultdict
from collections.abc import Iterator

from apostil.pipelines.formats.drawingml import Paragraph, paragraphs
from apostil.pipelines.formats.elements import (
    integer,
)
from apostil.pipelines.formats.package import Element


def diagram_texts(data: Element) -> Iterator[tuple[Paragraph, int]]:
    """Yields each paragraph with its depth, as in PowerPoint's text pane."""
    points = {point.get("modelId"): point for point in data.iter("{*}pt") if point.get("type") != "pres"}
    children: dict[str | None, list[str | None]] = defaultdict(list)
    links = [link for link in data.iter("{*}cxn") if link.get("type", "parOf") == "parOf"]
    for link in sorted(links, key=lambda link: integer(link.get("srcOrd"))):
        children[link.get("srcId")] += link.get("parTransId"), link.get("destId"), link.get("sibTransId")
    pending = [(key, 0) for key, point in points.items() if point.get("type") == "doc"]
    while pending:
        key, depth = pending.pop()
        if (point := points.pop(key, None)) is not None:
            yield from ((paragraph, depth) for paragraph in paragraphs(point))
            pending += ((inner, depth + 1) for inner in reversed(children[key]))
