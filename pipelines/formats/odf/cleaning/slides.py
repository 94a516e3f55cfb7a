"""Removes a presentation's hidden slides and speaker notes."""

from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.odf.cleaning.trees import Trees
from apostil.pipelines.formats.odf.names import DRAW, FO, PRESENTATION, STYLE, P
from apostil.pipelines.formats.odf.odp.layout import box
from apostil.pipelines.formats.odf.values import centimetres
from apostil.pipelines.formats.package import Element

_PAGES, _START = PRESENTATION + "pages", PRESENTATION + "start-page"


def remove_hidden(trees: Trees, sweep: Sweep) -> None:
    gone = set[str | None]()
    for slide in trees.file.body.findall(DRAW + "page"):
        visibility = trees.file.styles.get(
            "drawing-page", slide.get(DRAW + "style-name"), PRESENTATION + "visibility"
        )
        if visibility == "hidden" and sweep.takes("hidden slide", trees.locate(slide)):
            trees.take_out(slide)
            gone.add(slide.get(DRAW + "name"))
            continue
        if sweep.listing and _reaches_beyond(trees, slide):
            sweep.leave("off-slide content", trees.locate(slide))
        for notes in slide.findall(PRESENTATION + "notes"):
            typed = any("".join(paragraph.itertext()).strip() for paragraph in notes.iter(P))
            if sweep.takes("speaker notes", trees.locate(slide)) if typed else sweep.hidden:
                trees.take_out(notes)
    for element in trees.all(PRESENTATION + "show", PRESENTATION + "settings") if gone else ():
        if _PAGES in element.attrib:
            element.set(
                _PAGES, ",".join(one for one in element.get(_PAGES, "").split(",") if one not in gone)
            )
        if _START in element.attrib and element.get(_START) in gone:
            del element.attrib[_START]


def _reaches_beyond(trees: Trees, slide: Element) -> bool:
    """Returns whether a shape with text or a picture lies clear of the slide."""
    master = trees.file.masters.get(slide.get(DRAW + "master-page-name"))
    name = None if master is None else master.get(STYLE + "page-layout-name")
    layouts = (one for root, _ in trees.roots[1:] for one in root.iter(STYLE + "page-layout"))
    page = next((one for layout in layouts if layout.get(STYLE + "name") == name for one in layout), slide)
    width, height = (centimetres(page.get(FO + side)) for side in ("page-width", "page-height"))
    for shape in slide.iterchildren(DRAW + "*") if width and height else ():
        left, top, right, bottom = box(shape)
        is_outside = left > width or top > height or right < 0 or bottom < 0
        if is_outside and ("".join(shape.itertext()).strip() or shape.find(DRAW + "image") is not None):
            return True
    return False
