"""Removes the text and shapes that an OpenDocument file holds and does not show."""

from apostil.pipelines.formats.cleaning.sweep import Sweep
from apostil.pipelines.formats.odf import grid, names
from apostil.pipelines.formats.odf.cleaning.trees import Trees
from apostil.pipelines.formats.odf.editing import nodes
from apostil.pipelines.formats.odf.elements import new
from apostil.pipelines.formats.odf.flow import is_hidden_section, is_hidden_shape
from apostil.pipelines.formats.odf.inline import HIDDEN_PARAGRAPH, RANGE_MARKS, Inline, Piece, is_hidden
from apostil.pipelines.formats.odf.names import DRAW, OFFICE, STYLE, TEXT, H, P
from apostil.pipelines.formats.package import Element

_MARGINS = [f"{{*}}{story}{side}" for story in ("header", "footer") for side in ("", "-first", "-left")]
# Numbers would change without the first two, and the others have an end elsewhere.
_NEEDED = (H, names.LIST_ITEM, *RANGE_MARKS, *nodes.PAIRED)


def remove(trees: Trees, sweep: Sweep) -> None:
    _shapes(trees, sweep)
    is_sheet = trees.file.body.tag == OFFICE + "spreadsheet"  # whose covered cells count in formulas
    holders = [one for one in trees.all(TEXT + "section") if is_hidden_section(one)]
    holders += [] if is_sheet else trees.all(*grid.COVERED)
    for master in trees.all(STYLE + "master-page"):
        holders += (one for one in master.iterchildren(_MARGINS) if one.get(STYLE + "display") == "false")
    covered = {paragraph for holder in holders for paragraph in holder.iter(P, H)}
    for root, styles in trees.roots:
        fields = root.iter(HIDDEN_PARAGRAPH, TEXT + "hidden-text")
        with_field = {nodes.paragraph_of(field) for field in fields if is_hidden(field)}
        inline = Inline(new(P), styles)
        for paragraph in list(root.iter(P, H)) if styles.hiding or covered or with_field else ():
            may_hide = paragraph in covered or paragraph in with_field or styles.hiding
            if may_hide and not (is_sheet and _is_a_value(paragraph)):
                _paragraph(trees, paragraph, inline, sweep, covered=paragraph in covered)
    for section in holders if sweep.hidden else ():
        if section.tag == TEXT + "section":
            _remove_if_idle(trees, section)
    for field in trees.all(TEXT + "conditional-text"):  # which has a second wording in store
        if sweep.takes("hidden text", trees.locate(field)):
            trees.take_out(field, leaving=field.text or "")


def _is_a_value(paragraph: Element) -> bool:
    return nodes.parent_of(paragraph).tag in grid.CELLS


def _shapes(trees: Trees, sweep: Sweep) -> None:
    layers = {one.get(DRAW + "name") for one in trees.all(DRAW + "layer") if is_hidden_shape(one)}
    animated = {value for one in trees.all("{*}set", "{*}animate") for value in one.values()}
    for shape in trees.all(DRAW + "*"):
        in_layer = bool(layers) and shape.get(DRAW + "layer") in layers
        if (in_layer or is_hidden_shape(shape)) and shape.tag != DRAW + "layer":
            if shape.get(names.XML + "id") in animated:
                sweep.leave("hidden object", trees.locate(shape))
            elif sweep.takes("hidden layer" if in_layer else "hidden object", trees.locate(shape)):
                trees.take_out(shape)


def _paragraph(trees: Trees, paragraph: Element, inline: Inline, sweep: Sweep, *, covered: bool) -> None:
    pieces = inline.stored(paragraph)
    whole = covered or any(piece.node.tag == HIDDEN_PARAGRAPH and is_hidden(piece.node) for piece in pieces)
    if not any(_says_something(piece) for piece in pieces if whole or piece.hidden):
        return
    if not sweep.takes("hidden text", trees.locate(paragraph)):
        return
    trees.open(paragraph)
    going = [piece for piece in inline.stored(paragraph) if whole or piece.hidden]
    for piece in going:
        if piece.slot in {"text", "tail"}:
            setattr(piece.node, piece.slot, None)
    for piece in going:
        if piece.slot not in {"text", "tail"} and piece.node.tag not in {*RANGE_MARKS, HIDDEN_PARAGRAPH}:
            trees.take_out(piece.node)
    for link in paragraph.findall(f".//{names.LINK}"):
        if not nodes.has_content(link) and next(link.iter(_NEEDED), None) is None:
            trees.take_out(link)
    is_unseen = whole or (paragraph.get(names.STYLE_NAME) in inline.hiding and all(p.hidden for p in pieces))
    if is_unseen and not covered:
        _remove_if_idle(trees, paragraph)


def _says_something(piece: Piece) -> bool:
    if piece.slot == "object":
        return piece.node.tag not in {*RANGE_MARKS, HIDDEN_PARAGRAPH}
    return bool(piece.text.strip()) or (piece.slot == "field" and piece.node.tag == TEXT + "hidden-text")


def _remove_if_idle(trees: Trees, block: Element) -> None:
    """Removes an emptied paragraph or section, unless a number, a range or its cell needs it."""
    parent = block.getparent()
    if parent is None or parent.tag == names.LIST_ITEM or next(block.iter(_NEEDED), None) is not None:
        return
    if any(other is not block for other in parent.iterchildren(P, H)):
        trees.take_out(block)
