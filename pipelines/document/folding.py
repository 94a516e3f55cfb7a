"""Text without the differences that a person who types a quote does not see."""

import re
import unicodedata
from functools import cache
from itertools import accumulate

SOFT_HYPHEN = "\u00ad"
_ALIKE = {
    **dict.fromkeys("'`´‘’‚‛′‹›ʼ\"“”„‟″«»", "'"),
    **dict.fromkeys("‐‑‒–—―−", "-"),
}
_ASCII = bytes(range(128))
_GAPS = bytes(range(1, 33)) + b"-\x7f"
_ASCII_ALIKE = bytes.maketrans(b'"`', b"''")
_BETWEEN_LETTERS = re.compile(f"[^\\s{SOFT_HYPHEN}-]")


@cache
def _plain(character: str) -> str:
    if character in _ALIKE or character == SOFT_HYPHEN:
        return _ALIKE.get(character, character)
    if character.isspace():
        return "\n" if character in "\n\r\v\x85\u2028\u2029" else " "
    if unicodedata.category(character) in {"Cf", "Cc", "Cs"}:
        return ""
    return "".join(_ALIKE.get(part, part) for part in unicodedata.normalize("NFKD", character))


@cache
def _key(character: str) -> bytes:
    return _plain(character).replace(SOFT_HYPHEN, "").encode().translate(None, _GAPS)


def plain(text: str) -> str:
    """With one kind each of quotation mark, dash, space and line end, and with ligatures taken apart."""
    return "".join(map(_plain, text))


def squeezed(text: str) -> str:
    """Without its white space."""
    return "".join(text.split())


def keys(texts: list[str]) -> list[bytes]:
    """Each text as it is searched: plain, and without white space or hyphens."""
    data = "\0".join(texts).encode(errors="surrogatepass")
    if data.count(0) >= len(texts):
        data = "\0".join([text.replace("\0", "") for text in texts]).encode(errors="surrogatepass")
    # A document has few distinct characters that fold, and replacing each runs at the speed of memory.
    for character in set(data.translate(None, _ASCII).decode(errors="surrogatepass")):
        if (spelled := character.encode(errors="surrogatepass")) != _key(character):
            data = data.replace(spelled, _key(character))
    return data.translate(_ASCII_ALIKE, _GAPS).split(b"\0") if texts else []


def key_offsets(text: str) -> list[int]:
    """For each character, where it ends in the text's key."""
    return list(accumulate(map(len, map(_key, text))))


def gaps(text: str) -> list[str]:
    """The white space and hyphens before, between and after the characters of the text's key."""
    return _BETWEEN_LETTERS.split(plain(text))
