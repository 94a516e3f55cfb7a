"""Finds the other paragraphs that show a block's words, and must change with it."""

from typing import NamedTuple

from apostil.pipelines.formats import opc
from apostil.pipelines.formats.drawingml import paragraphs
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.pptx.deck import Deck, Place
from apostil.pipelines.formats.protocol import Unwritable


class Twin(NamedTuple):
    part: str
    paragraph: Element


def repeated(deck: Deck, place: Place, text: str) -> list[Twin]:
    """Returns the same paragraph of a footer on later slides, or of a text on other layouts."""
    found = []
    for slide, part, shape in place.shape.twins if place.shape else ():
        same = paragraphs(shape, deck.shown_number(slide))[place.line : place.line + 1]
        if not same or same[0].text != text or same[0].element is None:
            raise Unwritable(
                "Other slides show these words with their own number. Change them in PowerPoint."
            )
        found.append(Twin(part, same[0].element))
    return found


def drawn(deck: Deck, place: Place, text: str) -> list[Twin]:
    """Returns the paragraph in the picture that SmartArt keeps of itself; none for a chart's title."""
    assert place.element is not None
    data = deck.package.xml(place.part)
    point = next(place.element.iterancestors("{*}pt"), None)
    ids = {extension.get("relId") for extension in data.iter("{*}dataModelExt")}
    part = next((link.part for link in opc.links(deck.package, place.slide.part) if link.id in ids), None)
    if point is None or part is None:
        return []
    shapes = {link.get("destId") for link in data.iter("{*}cxn") if link.get("srcId") == point.get("modelId")}
    found = []
    for shape in deck.package.xml(part).iter("{*}sp"):
        same = (
            [p.element for p in paragraphs(shape) if p.text == text] if shape.get("modelId") in shapes else []
        )
        if len(same) > 1:
            raise Unwritable("The diagram has these words twice in one shape. Change them in PowerPoint.")
        found += [Twin(part, element) for element in same if element is not None]
    return found
