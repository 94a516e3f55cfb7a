"""Characters that are not stored as text: those of symbol fonts, form fields and equations."""

import re
from xml.sax.saxutils import escape

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.equations import linear_from_markup
from apostil.pipelines.formats.symbol_fonts import SYMBOL_FONTS

CHARACTERS = {b"tab": b"\t", b"ptab": b"\t", b"noBreakHyphen": "\u2011".encode()}  # by the name of their tag
_UNKNOWN = "□"
_RUN_CONTENT = re.compile(
    rb"<(?:w:(t|delText|tab|ptab|noBreakHyphen|br|cr|sym|txbxContent|rt)|m:t)" + markup.TAG_REST + b"([^<]*)"
)


def run_text(data: bytes, start: int, end: int) -> str:
    """Returns what the runs in this stretch show, deleted ones too, without the text of their text boxes."""
    pieces = []
    while tag := _RUN_CONTENT.search(data, start, end):
        name, start = tag[1], tag.end()
        if name in {b"txbxContent", b"rt"}:
            start = markup.extent(data, tag.start()).end
        elif name in {b"br", b"cr"}:
            pieces.append("\n")
        else:
            pieces.append(markup.text(symbol(tag[0]) if name == b"sym" else CHARACTERS.get(name, tag[2])))
    return "".join(pieces)


def symbol(tag: bytes) -> bytes:
    """Returns what a w:sym shows, as XML text."""
    digits = markup.attribute(tag, b"w:char")
    code = int(digits, 16) if re.fullmatch(r"[0-9A-Fa-f]{1,4}", digits) else 0
    font = markup.attribute(tag, b"w:font").lower()
    if font in SYMBOL_FONTS or code >> 8 == 0xF0:
        character = SYMBOL_FONTS.get(font, {}).get(code & 0xFF, _UNKNOWN)
    else:
        character = chr(code) if chr(code).isprintable() else _UNKNOWN
    return escape(character).encode()


def form_value(field: bytes) -> bytes:
    """Returns what the check box or drop-down list in a w:fldChar shows, as XML text."""
    if b"<w:checkBox" in field:
        checked = markup.switch(field, b"w:checked")
        return ("☒" if (markup.switch(field, b"w:default") if checked is None else checked) else "☐").encode()
    entries = [markup.attribute(entry, b"w:val") for entry in markup.elements(field, b"w:listEntry")]
    chosen = markup.number(field, b"w:result") or 0
    return escape(entries[chosen]).encode() if chosen < len(entries) else b""


def is_symbol_font(font: str) -> bool:
    return font.lower() in SYMBOL_FONTS


def in_font(text: str, font: str) -> str:
    """Returns the text with the signs that are known for it in a font of symbols; in another, as it is."""
    if not (signs := SYMBOL_FONTS.get(font.lower())):
        return text
    return text.translate({**signs, **{0xF000 + code: sign for code, sign in signs.items()}})


def equation(data: bytes) -> bytes:
    """Returns an equation on one line, such as "(a+b)/2", as XML text; nothing if all of it is deleted."""
    text = linear_from_markup(data)
    if b"<w:del " in data and not any(map(str.isalnum, text)):
        return b""
    return escape(text).encode()
