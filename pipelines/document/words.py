"""The one rule for where a word or a number begins and ends."""

import re
import unicodedata

from apostil.pipelines.document.model import Block

# Scripts with no space between words, or none before a particle. Any two of their characters may be parted.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_CHINESE_DIGIT = "[〇零一二三四五六七八九十百千万萬亿億两壹贰叁肆伍陆柒捌玖拾佰仟]"
_LETTER = f"[^\\W_{UNSPACED}²³¹⁰-₟]"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_UNITS = "one|two|three|four|five|six|seven|eight|nine|first|second|third|fifth|ninth"
_HYPHEN = "[-‐‑]"
_UNSEEN = re.compile("\u00ad[\n\r]?|[\u200c\u200d\u2060\ufeff]")
_REACH = 12  # characters on either side that can decide
# Each alternative is a stretch that must not be cut anywhere inside.
_JOINED = re.compile(
    rf"""(?=(
        \d[.,:/'’]\d | \d{_HYPHEN}\d                           # 17.2, 150,000, 10:30, 2027-01-02
      | (?<![\d.,])\d{{1,3}}(?:[ \u00a0\u2009\u202f]\d{{3}})+(?!\d)   # 150 000
      | (?<![\w.])\.\d                                          # .5
      | \b[A-Z](?:\.|{_HYPHEN})\d                               # Exhibit A-1
      | (?i:(?:{_TENS}){_HYPHEN}(?:{_UNITS}))                   # twenty-five
      | (?i:n['’]t\b) | (?<=\w)['’](?i:s\b)                     # can't; 's, which may be parted from its noun
      | {_LETTER}_{_LETTER} | __
      | {_CHINESE_DIGIT}{{2}} | {_LETTER}{{2}}
    ))""",
    re.VERBOSE,
)


def cuts_word(text: str, offset: int) -> bool:
    """Returns whether `offset` lies inside a word or a number, as after the "1" of "130" or of "1.5".

    The parts of "third-party" and the noun of "Supplier's" count as words of their own.
    """
    if not 0 < offset < len(text):
        return False
    pair = text[offset - 1 : offset + 1]
    if pair.isascii():
        if pair.isalnum():
            return True
        if pair.strip().isalpha() and text[offset - 2 : offset - 1] != "\u00ad":
            return False
    before = _UNSEEN.sub("", text[max(offset - _REACH, 0) : offset])
    after = _UNSEEN.sub("", text[offset : offset + _REACH])
    if not before or not after:
        return False
    if _is_accent(after[0]):
        return True
    window = "".join(character for character in before if not _is_accent(character))
    return any(joined.start(1) < len(window) < joined.end(1) for joined in _JOINED.finditer(window + after))


def cuts_word_in(block: Block, offset: int) -> bool:
    """Returns `cuts_word` for a block: raised or lowered text stands alone, and struck text is absent."""
    text = block.text
    for mark in block.marks:
        if offset in (mark.start, mark.end):
            if mark.kind != "struck":
                return False
            before = text[max(mark.start - _REACH, 0) : mark.start]
            return cuts_word(before + text[mark.end : mark.end + _REACH], len(before))
    return cuts_word(text, offset)


def _is_accent(character: str) -> bool:
    return character >= "\u0300" and unicodedata.category(character).startswith("M")
