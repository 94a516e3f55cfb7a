"""Keeps a paragraph's spaces as they show while its text is cut and joined.

In a file, white space at a paragraph's start or after other white space collapses. While a paragraph is
edited, every space in it counts.
"""

import re

from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.elements import Nodes, spaces
from apostil.pipelines.formats.odf.inline import CHANGES, COLLAPSED, Inline, Piece
from apostil.pipelines.formats.package import Element

_STORED_TEXT = {"text", "tail"}
_LATER_SPACES = re.compile(r"((?<= ) +)")


def drop_collapsed(paragraph: Element, inline: Inline) -> None:
    """Removes the white space that does not show."""
    after_space = True
    for piece in inline.stored(paragraph):
        if piece.slot in _STORED_TEXT:
            text = COLLAPSED.sub(" ", piece.text)
            if (text := text.lstrip(" ") if after_space else text) != piece.text:
                setattr(piece.node, piece.slot, text or None)
        after_space = _ends_in_space(piece, after_space)


def spell_out(paragraph: Element, inline: Inline) -> None:
    """Writes each space that would collapse as an element."""
    after_space, found = True, []
    for piece in inline.stored(paragraph):
        if piece.slot in _STORED_TEXT and "  " in " " * after_space + piece.text:
            found.append((piece, after_space))
        after_space = _ends_in_space(piece, after_space)
    for piece, after_space in found:
        parts = _LATER_SPACES.split(" " * after_space + piece.text)
        parts[0] = parts[0][after_space:]
        items: Nodes = [spaces(len(part)) if n % 2 else part for n, part in enumerate(parts)]
        setattr(piece.node, piece.slot, None)
        (nodes.prepend if piece.slot == "text" else nodes.insert_after)(piece.node, items)


def _ends_in_space(piece: Piece, after_space: bool) -> bool:
    if piece.slot in _STORED_TEXT:
        return piece.text[-1] in " \t\r\n"
    return after_space and piece.node.tag in CHANGES
