"""Mends a page's characters where the file says other than what a person reads. No index moves."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.formats.pdf.lines import RIGHT_TO_LEFT
from apostil.pipelines.formats.pdf.pdfium import direct
from apostil.pipelines.formats.pdf.pdfium.document import Page, font_name
from apostil.pipelines.formats.symbol_fonts import SYMBOL_FONTS

FILLER = "\x1f"  # stands where a character is to be left out, and counts as white space
_PLAIN = b"\r\n" + bytes(range(0x20, 0x7F)).replace(b"`", b"")
_SAME = {"\u037e": ";", "\xa0": " ", "\ufeff": FILLER, "\u200b": FILLER}
_SAME |= {"\u2010": "-", "\u2028": " ", "\u2029": " "}
_CONTROLS = "\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\uffff"
_UNPRINTABLE = re.compile(f"[\ud800-\udbff][\udc00-\udfff]|[{_CONTROLS}]")
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_SPACES = re.compile("  +")
_SYMBOL = re.compile("[\uf020-\uf0ff]")
_SYMBOL_FONT = re.compile(r"symbol|wingdings(?:[ -]?\d)?")
_RIGHT_TO_LEFT_WORD = re.compile("[\u0590-\u08ff]{2,}")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
# Two patterns, since one that starts with a fixed letter is found many times faster.
_AFTER_LIGATURES = re.compile(r"f[fil] (?=[^\W\d_])"), re.compile(r"Th (?=[^\W\d_])")
_MAX_ACCENT_DISTANCE = 4  # points, from its letter
_MIN_SPACE = 0.08  # of the height of the type

Edits = Iterator[tuple[int, str]]  # an index, and the character that is to stand there


class Characters:
    """A page's text, with one character for each of PDFium's."""

    def __init__(self, page: Page) -> None:
        self._page, self.text = page, page.text()
        self.garbled = False  # the fonts do not say which letters they draw
        self.right_to_left = False  # some of it is
        if rare := self.text.encode(errors="surrogatepass").translate(None, _PLAIN):
            self._mend("".join(set(rare.decode(errors="surrogatepass"))))
        self._edit(self._spaces_inside_words())

    def _mend(self, rare: str) -> None:
        """Mends what these characters, which are all that the page has beyond plain ASCII, call for."""
        if _SYMBOL.search(rare):
            self._edit(self._symbols())
        if _NO_LETTER.search(rare):
            self.garbled = len(_NO_LETTER.findall(self.text)) > max(len(self.text) / 4, 10)
        if _UNPRINTABLE.search(rare):
            self.text = _UNPRINTABLE.sub(_printable, self.text)
        for character in _SAME.keys() & rare:
            self.text = self.text.replace(character, _SAME[character])
        if "\xa0" in rare and "  " in self.text:
            self.text = _SPACES.sub(lambda found: " " + FILLER * (len(found[0]) - 1), self.text)
        if SOFT_HYPHEN in rare:  # inside a line, where some fonts give it for every hyphen
            left, bottom, right, top = self._page.character_box(self.text.index(SOFT_HYPHEN))
            self.text = self.text.replace(SOFT_HYPHEN, "-" if min(right - left, top - bottom) > 0 else FILLER)
        if _ACCENT.search(rare):
            self._edit(self._accents())
        if RIGHT_TO_LEFT.search(rare):
            self.right_to_left = True
            self.text = _RIGHT_TO_LEFT_WORD.sub(self._ligatures_in_order, self.text)

    def _edit(self, edits: Edits) -> None:
        if wanted := list(edits):
            characters = list(self.text)
            for index, character in wanted:
                characters[index] = character
            self.text = "".join(characters)

    def _symbols(self) -> Edits:
        """Yields the bullets, boxes and signs that Word's symbol fonts give as characters for private use."""
        for found in _SYMBOL.finditer(self.text):
            if font := _SYMBOL_FONT.search(
                font_name(direct.font_of_object(self._page.piece_of(found.start())))
            ):
                codes = SYMBOL_FONTS.get(re.sub(r"[ -]?(\d)", r" \1", font[0]), {})
                yield found.start(), codes.get(ord(found[0]) & 0xFF, found[0])

    def _accents(self) -> Edits:
        """Yields the letters that have an accent drawn over or under them, as TeX does it, each as one."""
        text = self.text
        for found in _ACCENT.finditer(text):
            at = found.start()
            accent = self._page.character_box(at)
            before, after = text[max(at - 4, 0) : at], text[at + 1 : at + 5]
            neighbours = (
                at + 1 + len(after) - len(after.lstrip()),
                at - 1 - len(before) + len(before.rstrip()),
            )
            for letter in neighbours:
                if not (0 <= letter < len(text) and text[letter].isalpha() and text[letter] not in _ACCENTS):
                    continue
                box, (x, y, *_) = self._page.character_box(letter), accent.strip()
                along = box.bottom < y < box.top if self._page.turns % 2 else box.left < x < box.right
                if not (along and box.grown(_MAX_ACCENT_DISTANCE).holds(x, y)):
                    continue
                base = "i" if text[letter] == "ı" else text[letter]
                whole = unicodedata.normalize("NFC", base + _ACCENTS[found[0]])
                first, last = sorted((at, letter))
                yield from ((index, FILLER) for index in range(first, last + 1))
                yield from [(letter, whole)] if len(whole) == 1 else zip((first, last), whole, strict=False)
                break

    def _spaces_inside_words(self) -> Edits:
        """Yields a filler for each space after a ligature that takes no room."""
        for space in [found.end() - 1 for one in _AFTER_LIGATURES for found in one.finditer(self.text)]:
            before, after = self._page.glyph(space - 1), self._page.glyph(space + 1)
            if (both := before.joined(after)) and (
                both.length - before.length - after.length < _MIN_SPACE * both.height
            ):
                yield space, FILLER

    def _ligatures_in_order(self, word: re.Match[str]) -> str:
        """Returns a right-to-left word with each ligature's letters in order: PDFium reverses those too."""
        glyphs = groupby(range(*word.span()), self._page.character_box)
        ligatures = ("".join(word.string[index] for index in indexes)[::-1] for _, indexes in glyphs)
        # It does not reverse a ligature that the file gives as one character, as is common for lam and alef.
        return "".join(letters[::-1] if _ALEF_LAM.fullmatch(letters) else letters for letters in ligatures)


def _printable(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return " "
    return found[0].encode("utf-16-le", errors="surrogatepass").decode("utf-16-le") + FILLER
