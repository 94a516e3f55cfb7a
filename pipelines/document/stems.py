"""English words as a search compares them."""

import re
from functools import lru_cache

import snowballstemmer

# Words that tell nothing about what is sought.
FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a about an and any are as at be been being but by can could did do does for from had has have how i "
        "if in into is it its me my of on or our s should so some such t than that the their them then there "
        "these they this those to us was we were what when where which who why will with would you your",
    )
)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Returns the stem of a word in lower case."""
    return str(snowballstemmer.stemmer("english").stemWord(word))  # threads cannot share a stemmer
