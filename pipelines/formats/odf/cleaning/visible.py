"""Lists what an OpenDocument file holds behind what it shows, and cannot lose without looking different."""

import re

from lxml import etree

from apostil.pipelines.formats.cleaning.sweep import Kind, Sweep, is_local_path
from apostil.pipelines.formats.odf import names
from apostil.pipelines.formats.odf.cleaning.metadata import HREF
from apostil.pipelines.formats.odf.cleaning.trees import Trees
from apostil.pipelines.formats.odf.file import CONTENT
from apostil.pipelines.formats.odf.names import DRAW, FO, OFFICE, TABLE, TEXT, H, P
from apostil.pipelines.formats.odf.styles import Styles
from apostil.pipelines.formats.package import Element

_SOURCES: dict[str, Kind] = {
    DRAW + "object-ole": "embedded file",
    TABLE + "data-pilot-table": "pivot cache",
    TABLE + "cell-range-source": "linked workbook",
    TABLE + "dde-link": "data connection",
    TABLE + "database-source-sql": "data connection",
    TABLE + "database-source-table": "data connection",
    TABLE + "database-source-query": "data connection",
    TEXT + "database-display": "data connection",
    TEXT + "dde-connection-decl": "data connection",
}
_TO_OTHER_FILES = etree.ETXPath(
    f"""//*[(@{TABLE}formula | @{TABLE}expression | @{TABLE}cell-range-address)[contains(., "'#")]]"""
)
_BLACK, _WHITE = "#000000", "#ffffff"


def list_remaining(trees: Trees, sweep: Sweep) -> None:
    for element in trees.all(*_SOURCES):
        sweep.leave(_SOURCES[str(element.tag)], trees.locate(element))
    for formula in _TO_OTHER_FILES(trees.file.body):
        sweep.leave("linked workbook", trees.locate(formula))
    for element in trees.all(DRAW + "object"):
        part = f"{element.get(HREF, '').removeprefix('./').rstrip('/')}/{CONTENT}"
        body = trees.package.xml(part).find(OFFICE + "body/*") if part in trees.package else None
        if body is not None and body.tag != OFFICE + "chart":  # an equation has no body
            sweep.leave("embedded file", trees.locate(element))
        elif body is not None and trees.file.body.tag != OFFICE + "spreadsheet":
            sweep.leave("chart workbook", trees.locate(element))
    for link in trees.all(names.LINK, DRAW + "a"):
        if is_local_path(link.get(HREF, "")):
            sweep.leave("link to a local file", trees.locate(link))
    for root, styles in trees.roots:
        for shape in root.iter(DRAW + "frame", DRAW + "rect", DRAW + "custom-shape"):
            if kind := _of_shape(shape, styles):
                sweep.leave(kind, trees.locate(shape))
    for span in trees.file.body.iter(names.SPAN) if trees.file.body.tag == OFFICE + "text" else ():
        if (span.text or "").strip() and (kind := _of_text(span, trees.file.styles)):
            sweep.leave(kind, trees.locate(span))


def _of_shape(shape: Element, styles: Styles) -> Kind | None:
    def formatting(attribute: str) -> str:
        own = styles.get("graphic", shape.get(DRAW + "style-name"), attribute)
        return (
            own or styles.get("presentation", shape.get(names.PRESENTATION + "style-name"), attribute) or ""
        )

    if shape.find(DRAW + "image") is not None:
        return "cropped picture" if re.search(r"[( ,](?:[1-9]|0\.0?[1-9])", formatting(FO + "clip")) else None
    is_black = formatting(DRAW + "fill-color") == _BLACK and formatting(DRAW + "fill") in {"", "solid"}
    is_opaque = formatting(DRAW + "opacity") in {"", "100%"}
    is_empty = not any("".join(paragraph.itertext()).strip() for paragraph in shape.iter(P, H))
    holder = shape.getparent()
    over_text = holder is not None and (holder.tag != DRAW + "page" or shape.getprevious() is not None)
    return "text under a box" if is_black and is_opaque and is_empty and over_text else None


def _of_text(span: Element, styles: Styles) -> Kind | None:
    colour, ground = (
        styles.get("text", span.get(names.STYLE_NAME), FO + key) for key in ("color", "background-color")
    )
    if colour == ground == _BLACK:
        return "text under a box"
    paragraph = next(span.iterancestors(P, H), span)
    shaded = styles.get("paragraph", paragraph.get(names.STYLE_NAME), FO + "background-color")
    framed = next(span.iterancestors(names.CELL, DRAW + "*"), None) is not None
    is_bare = {ground, shaded} <= {None, "transparent", _WHITE} and not framed
    return "white text" if colour == _WHITE and is_bare else None
