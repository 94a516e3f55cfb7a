"""Builds and rebuilds the runs and paragraphs of a text body."""

from collections.abc import Sequence
from copy import deepcopy

from lxml import etree

from apostil.pipelines.document import Block
from apostil.pipelines.document.changes import Runs
from apostil.pipelines.formats.drawingml import Paragraph, Piece, read_paragraph
from apostil.pipelines.formats.elements import add_child, child, detach, local_name
from apostil.pipelines.formats.package import Element
from apostil.pipelines.formats.run_edits import (
    PARAGRAPH_END,
    Marks,
    NewRun,
    OldRun,
    RunKind,
    TextEdit,
    edited_runs,
)

_SHIFTS = {"raised": "30000", "lowered": "-25000"}  # as PowerPoint's own buttons set them


def rewritten(paragraph: Paragraph, block: Block, edits: Sequence[TextEdit]) -> list[Element]:
    """Makes edits in a paragraph. Returns it, and the new paragraphs after it that line feeds have made."""
    assert paragraph.element is not None
    pieces, lines = paragraph.pieces, [paragraph.element]
    if not block.text:  # it may hold white space, which reads as nothing
        pieces = [piece._replace(text="") for piece in pieces]
    runs = edited_runs(block, [OldRun(len(piece.text), _kind(piece)) for piece in pieces], edits, split=True)
    usual = _usual_properties(paragraph)
    for piece in pieces:
        if piece.text or local_name(piece.element) in {"r", "br"}:
            detach(piece.element)
    blank = _emptied(lines[0])
    contents: list[list[Element]] = [[]]
    for run in runs:
        if run == PARAGRAPH_END:
            lines[-1].addnext(following := deepcopy(blank))
            lines.append(following)
            contents.append([])
        else:
            contents[-1].append(_built(run, pieces, blank, usual))
    for line, content in zip(lines, contents, strict=True):
        _append(line, content or [_run(blank, "", _look(usual))])  # an empty run keeps the font
    return lines


def new_paragraph(model: Element, runs: Runs) -> Element:
    """Returns a paragraph with the level, bullet and usual font of another."""
    paragraph, usual = _emptied(model), _usual_properties(read_paragraph(model))
    content = []
    for run in runs or [None]:
        properties = _look(usual)
        content.append(element := _run(paragraph, run.text if run else "", properties))
        if run and (run.bold or run.italic):
            _properties(element).attrib.update(
                {name: "1" for name, on in (("b", run.bold), ("i", run.italic)) if on}
            )
        if run and run.marks:
            _mark(_properties(element), run.marks)
    _append(paragraph, content)
    return paragraph


def join(first: Element, second: Element) -> None:
    """Moves the content of a paragraph to the end of the one before it, and removes it."""
    _append(first, [piece.element for piece in read_paragraph(second).pieces if piece.text])
    detach(second)


def _kind(piece: Piece) -> RunKind:
    if local_name(piece.element) != "r":
        return "fixed"
    return "text" if piece.properties is None or child(piece.properties, "hlinkClick") is None else "link"


def _built(run: NewRun, pieces: Sequence[Piece], blank: Element, usual: Element | None) -> Element:
    piece = pieces[run.source] if run.source >= 0 else None
    if piece and not run.apart and _kind(piece) == "fixed":
        return piece.element
    if piece and not run.apart:
        properties = deepcopy(piece.properties)
        if properties is not None and run.text != piece.text:
            properties.attrib.pop("err", None)  # the red line under a word that is now mended
    else:
        properties = _look(
            usual if piece is None or piece.properties is None else piece.properties, keep_marks=True
        )
    element = _run(blank, run.text, properties)
    if run.marks is not None:
        _mark(_properties(element), run.marks)
    return element


def _usual_properties(paragraph: Paragraph) -> Element | None:
    """Returns the properties of the longest run that is no link, or else those of the paragraph's end."""
    runs = [piece for piece in paragraph.pieces if local_name(piece.element) == "r"]
    if runs:
        return max(runs, key=lambda piece: (_kind(piece) == "text", len(piece.text))).properties
    return None if paragraph.element is None else child(paragraph.element, "endParaRPr")


def _look(properties: Element | None, *, keep_marks: bool = False) -> Element | None:
    """Returns a copy of a run's properties for other words, without its link."""
    if properties is None:
        return None
    look = deepcopy(properties)
    look.tag = str(look.tag).removesuffix(local_name(look)) + "rPr"
    for name in ("err", *(() if keep_marks else ("strike", "baseline"))):
        look.attrib.pop(name, None)
    for link in list(look.iterchildren("{*}hlinkClick", "{*}hlinkMouseOver")):
        detach(link)
    return look


def _emptied(paragraph: Element) -> Element:
    """Returns a new paragraph with the properties of this one and no text."""
    empty = etree.Element(paragraph.tag, nsmap={paragraph.prefix: etree.QName(paragraph).namespace or ""})
    empty.extend(map(deepcopy, paragraph.iterchildren("{*}pPr", "{*}endParaRPr")))
    return empty


def _run(paragraph: Element, text: str, properties: Element | None) -> Element:
    """Returns a run in the paragraph's namespace, which is in no tree yet."""
    detach(run := add_child(paragraph, "r"))
    if properties is not None:
        run.append(properties)
    add_child(run, "t").text = text
    return run


def _properties(run: Element) -> Element:
    if len(run) == 1:
        run.insert(0, add_child(run, "rPr"))
    return run[0]


def _mark(properties: Element, marks: Marks) -> None:
    properties.set("strike", "sngStrike" if "struck" in marks else "noStrike")
    properties.set("baseline", next((_SHIFTS[kind] for kind in marks if kind in _SHIFTS), "0"))


def _append(paragraph: Element, content: list[Element]) -> None:
    paragraph.extend([*content, *paragraph.findall("{*}endParaRPr")])
