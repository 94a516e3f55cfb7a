"""Characters that are not stored as text: those of symbol fonts, form fields and equations."""

import re
from xml.sax.saxutils import escape

from apostil.pipelines.formats.docx import markup
from apostil.pipelines.formats.symbol_fonts import SYMBOL_FONTS

CHARACTERS = {b"tab": b"\t", b"ptab": b"\t", b"noBreakHyphen": "\u2011".encode()}  # by the name of their tag
_UNKNOWN = "□"
_RUN_CONTENT = re.compile(
    rb"<(?:w:(t|delText|tab|ptab|noBreakHyphen|br|cr|sym|txbxContent|rt)|m:t)" + markup.TAG_REST + b"([^<]*)"
)


_MATH_TAG = re.compile(rb"<(/?)([mw]:\w+)" + markup.TAG_REST + b"([^<]*)")
_SIMPLE = re.compile(r"[\w.]*|\([^()]*\)")
_SCRIPTS = {"m:sub": "_", "m:sup": "^", "m:lim": "_", "m:den": "/"}
_JOINTS = {"m:oMathPara": "\n", "m:eqArr": "; ", "m:m": "; ", "m:mr": ", ", "m:func": " "}
_Children = list[tuple[str, str]]  # name and text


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


def equation(data: bytes) -> bytes:
    """Returns an equation on one line, such as "(a+b)/2", as XML text."""
    stack: list[_Children] = [[]]
    for tag in _MATH_TAG.finditer(data):
        name = tag[2].decode()
        if tag[1]:
            children = stack.pop()
            stack[-1].append((name, _linear(name, children)))
        elif tag[0][: -len(tag[3]) or None].endswith(b"/>"):
            stack[-1].append((name, markup.attribute(tag[0], b"m:val")))
        else:
            stack.append([("", markup.text(tag[3]))] if name in {"m:t", "w:t"} else [])
        if name in {"m:chr", "m:begChr", "m:endChr", "m:sepChr"} and not tag[1] and len(stack) > 2:
            stack[-2].append((f"={name}", markup.attribute(tag[0], b"m:val")))
    return escape(stack[0][0][1]).encode()


def _linear(name: str, children: _Children) -> str:
    if name.endswith("Pr") or name in {"w:del", "w:moveFrom"}:
        return ""
    signs = {child[1:]: text for child, text in children if child.startswith("=")}
    texts = [text for child, text in children if text and not child.startswith("=")]
    joined = _JOINTS.get(name, "").join(texts)
    match name:
        case "m:d":
            inside = signs.get("m:sepChr", "|").join(texts)
            return signs.get("m:begChr", "(") + inside + signs.get("m:endChr", ")")
        case "m:nary":
            return signs.get("m:chr", "∫") + "".join(texts[:-1]) + " " + "".join(texts[-1:])
        case "m:rad":
            return "".join(f"[{degree}]" for degree in texts[:-1]) + "√" + _grouped("".join(texts[-1:]))
        case "m:acc":
            return joined + signs.get("m:chr", "\u0302")
        case "m:num":
            return _grouped(joined)
    return _SCRIPTS[name] + _grouped(joined) if name in _SCRIPTS and joined else joined


def _grouped(text: str) -> str:
    return text if _SIMPLE.fullmatch(text) else f"({text})"
