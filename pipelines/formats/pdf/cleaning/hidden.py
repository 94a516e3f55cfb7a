"""Takes hidden text and hidden layers out of a PDF's pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from pypdf.generic import DictionaryObject, NameObject, NumberObject, TextStringObject

from apostil.pipelines.document import Document
from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.pdf.cleaning import operations as content
from apostil.pipelines.formats.pdf.cleaning.graph import Graph, entry, items
from apostil.pipelines.formats.pdf.cleaning.operations import SHOWING, Operation
from apostil.pipelines.formats.pdf.cleaning.resources import Canvas, canvases
from apostil.pipelines.formats.pdf.pdfium.document import Pdf
from apostil.pipelines.formats.pdf.source import PdfSource

_PATHS = {b"m", b"l", b"c", b"v", b"y", b"h", b"re"}
_PAINTING = {b"S", b"s", b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*", b"n"}
_PICTURES = {b"Do", b"sh", b"INLINE IMAGE"}
_UNNAMED = "Removed layer"


def remove(document: Document[PdfSource], graph: Graph, sweep: Sweep) -> None:
    sources = document.source.blocks
    hidden = [n for n, block in enumerate(document.blocks) if block.hidden and sources[n].glyphs]
    pages = sorted({sources[n].page for n in hidden})
    if pages and sweep.hidden and not sweep.listing:
        _remove_text(document, graph, pages, sweep)
    for number in pages if sweep.listing else ():  # it shares its operation or its line with visible text
        sweep.leave("hidden text", f"page {number + 1}")
    _Layers(graph, sweep).remove()


def _remove_text(document: Document[PdfSource], graph: Graph, pages: Sequence[int], sweep: Sweep) -> None:
    """Removes the operations that draw only hidden text.

    To learn which those are, PDFium reads a trial copy in which each operation is marked with a number.
    """
    touched = {id(one.holder): one for number in pages for one in canvases(graph.pages[number])}
    parsed = [(canvas, content.parsed(canvas)) for canvas in touched.values()]
    starts = [0, *accumulate(len(operations) for _, operations in parsed)]
    for (canvas, operations), start in zip(parsed, starts, strict=False):
        content.store(canvas, _numbered(operations, start))
    trial = Pdf(graph.written())
    showing = [
        n for n, page in enumerate(graph.pages) if any(id(one.holder) in touched for one in canvases(page))
    ]
    seen = _drawing(document, trial, set(showing))
    unwanted = seen[True] - seen[False]
    for (canvas, operations), start in zip(parsed, starts, strict=False):
        own = {index for index in range(len(operations)) if start + index in unwanted}
        going = content.removable_text(operations, own)
        content.store(canvas, list(_without(operations, going)))
        sweep.took("hidden text", len(going))


def _numbered(operations: Sequence[Operation], start: int) -> Iterator[Operation]:
    for number, (operands, operator) in enumerate(operations, start):
        if operator in SHOWING:
            yield [NameObject("/Span"), DictionaryObject({NameObject("/MCID"): NumberObject(number)})], b"BDC"
            yield from ((operands, operator), ([], b"EMC"))
        elif operator == b"BDC" and len(operands) == 2 and operands[0] != "/OC":
            own = operands[1] if isinstance(operands[1], dict) else {}
            yield [operands[0], {key: value for key, value in own.items() if key != "/MCID"}], operator
        else:
            yield operands, operator


def _drawing(document: Document[PdfSource], trial: Pdf, pages: set[int]) -> dict[bool, set[int | None]]:
    """Returns the numbers of the operations that draw text on these pages, by whether it is hidden."""
    found: dict[bool, set[int | None]] = defaultdict(set)
    for block, source in zip(document.blocks, document.source.blocks, strict=True):
        if source.page in pages and source.page not in document.source.transcripts:
            page = trial.readable_page(source.page)
            found[block.hidden].update(page.content_id(glyph) for glyphs in source.glyphs for glyph in glyphs)
    return found


def _without(operations: Sequence[Operation], going: set[int]) -> Iterator[Operation]:
    """Yields the operations that stay. Marked content that loses all its text loses its /ActualText too."""
    opened: list[tuple[Any, set[bool]]] = []  # its properties, and whether each text in it goes
    for index, (operands, operator) in enumerate(operations):
        if operator in {b"BDC", b"BMC"}:
            opened.append((operands[-1] if operands else None, set()))
        elif operator == b"EMC" and opened:
            properties, fates = opened.pop()
            for key in (
                ("/ActualText", "/Alt", "/E") if fates == {True} and isinstance(properties, dict) else ()
            ):
                properties.pop(key, None)
            for _, outer in opened[-1:]:
                outer.update(fates)
        elif operator in SHOWING and opened:
            opened[-1][1].add(index in going)
    for index, operation in enumerate(operations):
        yield from content.without_text(operation) if index in going else [operation]


class _Layers:
    """The layers that are switched off, on screen and in print."""

    def __init__(self, graph: Graph, sweep: Sweep) -> None:
        self._graph, self._sweep = graph, sweep
        properties = entry(graph.catalog, "/OCProperties")
        off = items(properties, "/D", "/OFF")
        if entry(properties, "/D", "/BaseState") == "/OFF":
            on = set(map(id, items(properties, "/D", "/ON")))
            off += [layer for layer in items(properties, "/OCGs") if id(layer) not in on]
        self._off = {id(layer): layer for layer in off if isinstance(layer, DictionaryObject)}
        # Some show only in print or at some sizes.
        self._dynamic = {id(layer) for use in items(properties, "/D", "/AS") for layer in items(use, "/OCGs")}
        self._dynamic &= {key for key, layer in self._off.items() if _may_show(layer)}

    def remove(self) -> None:
        sweep, done = self._sweep, set[int]()
        for number, page in enumerate(self._graph.pages if self._off else (), 1):
            for canvas in canvases(page):
                if id(canvas.holder) not in done and self._may_have_layers(canvas):
                    done.add(id(canvas.holder))
                    self._remove_from(canvas, f"page {number}")
        for key, layer in self._off.items() if sweep.hidden else ():
            if key not in self._dynamic:
                layer[NameObject("/Name")] = TextStringObject(_UNNAMED)

    def _may_have_layers(self, canvas: Canvas) -> bool:
        listed = entry(canvas.resources, "/XObject") or {}
        return b"/OC" in canvas.content or any(entry(listed, name, "/OC") is not None for name in listed)

    def _remove_from(self, canvas: Canvas, location: str) -> None:
        operations = content.parsed(canvas)
        unwanted = set(self._unwanted(canvas, operations, location))
        text = {index for index in unwanted if operations[index][1] in SHOWING}
        going = (unwanted - text) | content.removable_text(operations, text)
        if going != unwanted:
            self._sweep.leave("hidden layer", location)
        if going and self._sweep.takes("hidden layer", location):
            content.store(canvas, list(_without(operations, going)))

    def _unwanted(self, canvas: Canvas, operations: Sequence[Operation], location: str) -> Iterator[int]:
        """Yields the operations that paint in a hidden layer. A path that clips stays, as all state does."""
        depth, path = 0, list[int]()  # how deep inside hidden marked content
        for index, (operands, operator) in enumerate(operations):
            name = operands[-1] if isinstance(operands, list) and operands else None
            if operator in {b"BDC", b"BMC"}:
                named = entry(canvas.resources, "/Properties", name) if isinstance(name, str) else None
                depth += bool(depth or (operands[:1] == ["/OC"] and self._hides(named, location)))
            elif operator == b"EMC":
                depth = max(depth - 1, 0)
            elif operator == b"Do" and not depth and isinstance(name, str):
                yield from [index] * self._hides(entry(canvas.resources, "/XObject", name, "/OC"), location)
            elif depth and operator in _PATHS:
                path.append(index)
            elif depth and operator in _PAINTING:
                yield from [*path, index] if path and path[-1] == index - 1 else ()
                path = []
            elif depth and (operator in SHOWING or operator in _PICTURES):
                yield index

    def _hides(self, membership: Any, location: str) -> bool:
        layers = items(membership, "/OCGs") if entry(membership, "/Type") == "/OCMD" else [membership]
        off = [id(layer) in self._off for layer in layers]
        if not any(off):
            return False
        policy = entry(membership, "/P") or "/AnyOn"
        is_plain = entry(membership, "/VE") is None and self._dynamic.isdisjoint(map(id, layers))
        if is_plain and policy in {"/AnyOn", "/AllOn"}:
            return all(off) or policy == "/AllOn"
        self._sweep.leave("hidden layer", location)
        return False


def _may_show(layer: DictionaryObject) -> bool:
    states = (entry(layer, "/Usage", use, f"{use}State") for use in ("/View", "/Print", "/Export"))
    return "/ON" in states or any(entry(layer, "/Usage", key) is not None for key in ("/Zoom", "/Language"))
