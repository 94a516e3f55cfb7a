"""Reads the text that a tracked deletion has taken out of its paragraph."""

from collections.abc import Iterator

from apostil.pipelines.formats.odf.inline import Inline
from apostil.pipelines.formats.odf.names import CHANGE_INFO, DRAW, H, P
from apostil.pipelines.formats.package import Element


def paragraphs(parent: Element) -> Iterator[Element]:
    """Yields the paragraphs under an element, without those of notes, comments and shapes."""
    for child in parent.iterchildren("*"):
        if child.tag in {P, H}:
            yield child
        elif child.tag != CHANGE_INFO and not str(child.tag).startswith(DRAW):
            yield from paragraphs(child)


def text_of(deletion: Element, inline: Inline) -> str:
    """Returns the deleted text, with a line feed for each deleted paragraph end."""
    return "\n".join("".join([piece.text for piece in inline.pieces(one)]) for one in paragraphs(deletion))
