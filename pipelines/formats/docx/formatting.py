"""The struck, raised and lowered text of a paragraph, and the run properties that give new text its marks."""

import re
from collections import Counter
from itertools import groupby, pairwise

from docx.oxml.parser import OxmlElement
from lxml import etree

from apostil.pipelines.document import Mark, MarkKind
from apostil.pipelines.document.changes import Runs
from apostil.pipelines.formats.docx import markup, symbols
from apostil.pipelines.formats.docx.layout import RUN, Layout, content_start
from apostil.pipelines.formats.docx.styles import Styles
from apostil.pipelines.formats.run_format import RunFormat, marks_of

_PROPERTIES = re.compile(rb"\s*<w:rPr(?:\s[^>]*)?(?<!/)>")
_EMPHASIS = re.compile(
    rb"""<w:(?:rStyle|[biu]|caps|highlight|vertAlign)(?=[\s/>])(?!\sw:val=.(?:0|false|none))"""
)
_ALIGNMENTS = {"raised": b"superscript", "lowered": b"subscript", None: b"baseline"}
# The schema fixes the order of run properties: each of these finds the first that comes later.
_AFTER_FONT = re.compile(rb"<(?!/|w:(?:rStyle|rFonts)[\s/>])|\Z")
_AFTER_BOLD = re.compile(rb"<(?!/|w:(?:rStyle|rFonts|b|bCs)[\s/>])|\Z")
_AFTER_STRIKE = re.compile(rb"<(?!/|w:(?:rStyle|rFonts|[bi](?:Cs)?|caps|smallCaps)[\s/>])|\Z")
_AFTER_ALIGNMENT = re.compile(
    rb"<(?:w:(?:rtl|cs|em|lang|eastAsianLayout|specVanish|oMath)[\s/>]|(?!/|w:))|\Z"
)


def marks(layout: Layout, styles: Styles) -> tuple[Mark, ...]:
    """Returns the marks of the paragraph's text."""
    paragraph = layout.paragraph
    atoms = range(len(paragraph.pieces))
    runs = groupby(atoms, lambda atom: styles.run_format(_properties(layout, atom), paragraph.styles))
    return marks_of((markup.text(b"".join(paragraph.pieces[n] for n in same)), form) for form, same in runs)


def in_symbol_fonts(layout: Layout, text: str) -> str:
    """Returns a paragraph's text with the signs that fonts such as Wingdings show for its letters."""
    pieces = []
    for atom, (start, end) in enumerate(pairwise(layout.offsets)):
        typed = layout.data.startswith(b"<w:t", layout.positions[atom])
        font = markup.attribute(_properties(layout, atom), b"w:ascii") if typed else ""
        pieces.append(symbols.in_font(text[start:end], font))
    return "".join(pieces)


def for_new_text(
    layout: Layout, styles: Styles, marked: tuple[Mark, ...], offset: int, wanted: frozenset[MarkKind]
) -> bytes:
    """Returns a w:rPr like that of the character at `offset`, but with exactly the wanted marks.

    `marked` are the marks of the paragraph's text.
    """
    properties = _properties(layout, layout.atom_at(offset))
    script = next((kind for kind in wanted if kind != "struck"), None)
    own = next((m for m in marked if m.kind != "struck" and m.start <= offset < m.end), None)
    moved = own is not None and not styles.run_format(properties, layout.paragraph.styles).script
    if own and moved and own.kind != script:
        # It is moved and set smaller, which no single property undoes.
        beside = own.start - 1 if own.start else min(own.end, layout.offsets[-1] - 1)
        properties = _properties(layout, layout.atom_at(beside))
    elif own and moved:
        wanted -= {own.kind}  # it has that already, though by no property that says so
    return with_marks(properties, styles, layout.paragraph.styles, wanted)


def with_marks(
    properties: bytes, styles: Styles, around: tuple[str, str], wanted: frozenset[MarkKind]
) -> bytes:
    """Returns a w:rPr with this content, changed to give just the wanted marks under the styles `around`."""

    def resolved(properties: bytes) -> RunFormat:
        return styles.run_format(properties, around)

    if symbols.is_symbol_font(markup.attribute(properties, b"w:ascii")):  # it would show letters as signs
        properties = _without(properties, b"w:rFonts")
    if resolved(properties).script != (script := next((kind for kind in wanted if kind != "struck"), None)):
        properties = _without(properties, b"w:vertAlign")
        if resolved(properties).script != script:
            alignment = b'<w:vertAlign w:val="%b"/>' % _ALIGNMENTS[script]
            properties = _with(properties, alignment, _AFTER_ALIGNMENT)
    if resolved(properties).struck != (struck := "struck" in wanted):
        properties = _without(properties, b"w:strike", b"w:dstrike")
        if resolved(properties).struck != struck:
            lines = b"<w:strike/>" if struck else b'<w:strike w:val="0"/><w:dstrike w:val="0"/>'
            properties = _with(properties, lines, _AFTER_STRIKE)
    return b"<w:rPr>%b</w:rPr>" % properties if properties.strip() else b""


def usual(layout: Layout) -> bytes:
    """Returns the run properties of most of a paragraph's plain text; of its mark, if it has no text."""
    lengths = Counter[bytes]()
    for atom, piece in enumerate(layout.paragraph.pieces):
        if piece.strip():
            lengths[_properties(layout, atom)] += len(piece)
    if lengths:
        properties = max(lengths, key=lambda one: (not _EMPHASIS.search(one), lengths[one]))
    else:
        inner = markup.extent(layout.data, layout.paragraph.last).inner
        own = (
            layout.data[inner : content_start(layout.data, inner, b"w:pPr")]
            if inner < layout.paragraph.close
            else b""
        )
        properties = _content(own, tag.end()) if (tag := _PROPERTIES.search(own)) else b""
    return _without(properties, b"w:vanish", b"w:specVanish")


def new_runs(runs: Runs, like: Layout, styles: Styles) -> bytes:
    """Returns the runs of a new paragraph, set like the text of another.

    Where some of them are bold or italic, the others are not, whatever that text is.
    """
    base = usual(like)
    if any(run.bold for run in runs):
        base = _without(base, b"w:b", b"w:bCs")
    if any(run.italic for run in runs):
        base = _without(base, b"w:i", b"w:iCs")
    written = []
    for run in runs:
        properties = _with(base, b"<w:b/><w:bCs/>", _AFTER_FONT) if run.bold else base
        properties = _with(properties, b"<w:i/><w:iCs/>", _AFTER_BOLD) if run.italic else properties
        written.append(new_run(with_marks(properties, styles, like.paragraph.styles, run.marks), run.text))
    return b"".join(written)


def new_run(properties: bytes, text: str) -> bytes:
    """Returns a run with a w:rPr, and with text that may have tabs and line breaks; nothing for no text."""
    if not text:
        return b""
    run = OxmlElement("w:r")
    run.text = text
    return b"<w:r>%b%b" % (properties, etree.tostring(run, encoding="UTF-8").partition(b">")[2])


def _properties(layout: Layout, atom: int) -> bytes:
    """Returns the content of the w:rPr of the atom's run, without that run's own revisions."""
    data, run = layout.data, next(iter(layout.around(layout.positions[atom])), None)
    if run is None or run.name != RUN or not (tag := _PROPERTIES.match(data, run.inner)):
        return b""
    return _content(data, tag.end())


def _content(data: bytes, inner: int) -> bytes:
    properties = data[inner : data.find(b"</w:rPr", inner)]
    if b"w:id" not in properties:
        return properties
    properties = properties.partition(b"<w:rPrChange")[0]
    return _without(properties, b"w:ins", b"w:moveTo", b"w:del", b"w:moveFrom")


def _without(properties: bytes, *names: bytes) -> bytes:
    for name in names:
        if name in properties:
            properties = properties.replace(markup.element(properties, name), b"")
    return properties


def _with(properties: bytes, element: bytes, successor: re.Pattern[bytes]) -> bytes:
    return successor.sub(lambda found: element + found[0], properties, count=1)
