"""Text as the words that keyword search compares."""

import re
import struct
import unicodedata
from collections import Counter
from functools import lru_cache
from hashlib import blake2b

from apostil.pipelines.document.stems import FILLERS, stem

PACKING = [("term", "<u8"), ("count", "<u2")]  # of `packed`, as numpy reads it
_ENTRY = struct.Struct("<QH")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Lao, Japanese, Chinese, Korean
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+")
_IDENTIFIER = re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:[_.][a-z0-9]++)+")
_IGNORED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d]")  # accents, soft hyphens and joiners


def words(text: str) -> list[str]:
    """Returns a text's words, folded. An identifier such as `max_size` counts whole and by its parts."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", text)))
    text = text.casefold()
    pairs = [run[at : at + size] for run in _RUN.findall(text) for size in (1, 2) for at in range(len(run))]
    return [*_WORD.findall(text), *_IDENTIFIER.findall(text), *pairs]


@lru_cache(maxsize=1 << 16)
def term(word: str) -> int:
    """Returns a hash of the word's stem."""
    return int.from_bytes(blake2b(stem(word).encode(), digest_size=8).digest())


def packed(text: str) -> bytes:
    """Returns a text's terms with their counts, laid out as `PACKING` says."""
    counts = Counter(map(term, words(text)))
    return b"".join(_ENTRY.pack(found, min(count, 0xFFFF)) for found, count in counts.items())


def query_terms(query: str) -> dict[int, int]:
    """Returns a query's terms with their weights.

    Words such as "how" count only where there are no others, and an identifier counts double.
    """
    everything = words(query)
    telling = [word for word in everything if word not in FILLERS] or everything
    return {term(word): 2 if _IDENTIFIER.fullmatch(word) else 1 for word in telling}
