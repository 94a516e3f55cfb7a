"""Users' patterns, in RE2's syntax and run in linear time so that none can hang a worker.

RE2's `\\w`, `\\s` and `\\b` know only ASCII, so a pattern is rewritten before it is compiled.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from apostil.pipelines import regex
from apostil.pipelines.document.words import cuts_word

Groups = list[tuple[int, int]]  # where the match and each group start and end; (-1, -1) for an unused group

_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\[0-7]{1,3}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\."
    r"|[^\]\\])*+\]"
    r"|\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|(?:[*+?]|\{\d+(?:,\d*)?\})\??|.",
    re.DOTALL,
)
# Ranges, since \pL compiles to a program so large that RE2 refuses \w{1,500}.
_WORD = (
    r"0-9A-Za-z_\xaa\xad\xb5\xba\xc0-\xd6\xd8-\xf6\xf8-\x{2af}"
    r"\x{300}-\x{1fff}\x{3040}-\x{d7ff}\x{fb00}-\x{fdff}"
)
_SPACE = r"\s\v\x85\pZ"
_MEMBERS = {r"\w": _WORD, r"\s": _SPACE}
_CLASSES = {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", r"\s": f"[{_SPACE}]", r"\S": f"[^{_SPACE}]"}
_AS_SEEN = {
    **dict.fromkeys(" \xa0\u202f", f"(?:[{_SPACE}]+)"),
    **dict.fromkeys("'’", "['‘’ʼ]"),
    **dict.fromkeys('"“”', '["“”„«»]'),
    **dict.fromkeys(["-", r"\-"], r"(?:[-‐‑\xad][\r\n]?)"),
    r"\n": r"[\r\n]",
}
_LINE_END_HYPHEN = r"(?:\xad[\r\n]?)?"
_OPENS, _CLOSES = "_opens", "_closes"
_WORD_CONTEXT = 48  # bytes on either side of an offset that tell whether it is inside a word
_MAX_OTHER_ENDS = 50  # tried in each direction, for a match that ends inside a word


class BadPattern(ValueError):
    """Says what is wrong with a pattern, and what to do."""


class Pattern:
    """Finds words as a person sees them: a space is any white space, and quotation marks are alike.

    With `by_paragraph`, no match goes past a "\\n", and `^` and `$` match at each.
    With `whole_words`, no match starts or ends inside a word or a number.
    """

    def __init__(
        self, source: str, *, ignore_case: bool = False, by_paragraph: bool = False, whole_words: bool = False
    ) -> None:
        as_written = _compile(source, ignore_case, by_paragraph)
        self.groups: int = as_written.groups
        self.names = {name.decode(): number for name, number in as_written.groupindex.items()}
        rewritten = "(?m)" * by_paragraph + _rewrite(source)
        self._regex = _compile(rewritten, ignore_case, by_paragraph)
        self._whole_words = whole_words
        if whole_words:
            self._longest = _compile(rewritten, ignore_case, by_paragraph, longest=True)
            self._to_the_end = _compile(rf"(?:{rewritten})\z", ignore_case, by_paragraph)
            self._has_end_anchor = not {"$", r"\z"}.isdisjoint(_TOKEN.findall(source))
        marks = {number: name.decode() for name, number in self._regex.groupindex.items()}
        self._opens = [number for number, name in marks.items() if name.startswith(_OPENS)]
        self._closes = [number for number, name in marks.items() if name.startswith(_CLOSES)]
        self._own = [n for n in range(self._regex.groups + 1) if n not in self._opens + self._closes]

    def matches_nothing(self) -> bool:
        """Returns whether it matches where there is no text at all."""
        return self._regex.search(b"") is not None

    def matches(self, text: str) -> Iterator[Groups]:
        """Yields each match that is not empty, as offsets into `text`."""
        data = text.encode(errors="replace")
        done = characters = 0
        for groups in self._byte_matches(data):
            characters += len(data[done : groups[0][0]].decode())
            done = groups[0][0]
            yield [
                (characters + len(data[done:start].decode()), characters + len(data[done:end].decode()))
                if start >= 0
                else (-1, -1)
                for start, end in groups
            ]

    def _byte_matches(self, data: bytes) -> Iterator[Groups]:
        position = 0
        while position < len(data) and (match := self._regex.search(data, position)):
            position = match.span()[0] + 1
            groups = self._groups(match)
            if found := self._whole(data, match.span()[0], groups) if self._whole_words else groups:
                if found[0][0] < found[0][1]:
                    yield found
                position = max(found[0][1], position)
            while _cuts_character(data, position) or (self._whole_words and _cuts_word(data, position)):
                position += 1

    def _groups(self, match: regex.Match, shift: int = 0) -> Groups:
        """Returns the pattern's own groups, without the characters that its boundaries took."""
        first, last = match.span()
        start = max([first, *(at for at, _ in map(match.span, self._opens))])
        end = min([last, *(at for at, _ in map(match.span, self._closes) if at >= 0)])
        return [
            (a, b) if a < 0 else (min(max(a, start), end) + shift, max(min(b, end), start) + shift)
            for a, b in map(match.span, self._own)
        ]

    def _whole(self, data: bytes, first: int, groups: Groups) -> Groups | None:
        """Returns this match if it is of whole words, or else a longer or shorter one from `first` that is.

        `in|into` first matches a part of "into", and `shall( not)?` a part of "shall notify".
        """
        start, end = groups[0]
        if _cuts_word(data, start):
            return None
        if not _cuts_word(data, end):
            return groups
        longest = self._longest.search(data, first)
        assert longest
        shift = max(first - 1, 0)  # `^` needs the byte before
        for ends in (range(end + 1, longest.span()[1] + 1), range(end - 1, start, -1)):
            for other in islice((at for at in ends if not _cuts_word(data, at)), _MAX_OTHER_ENDS):
                if self._has_end_anchor and data[other : other + 1].strip(b"\n"):
                    continue  # it would match where the text is cut off
                match = self._to_the_end.search(data[shift:other], first - shift)
                if match and (found := self._groups(match, shift))[0] == (start, other):
                    return found
        return None


def _cuts_character(data: bytes, offset: int) -> bool:
    return offset < len(data) and data[offset] & 0xC0 == 0x80


def _cuts_word(data: bytes, offset: int) -> bool:
    before = data[max(offset - _WORD_CONTEXT, 0) : offset].decode(errors="ignore")
    after = data[offset : offset + _WORD_CONTEXT].decode(errors="ignore")
    return _cuts_character(data, offset) or cuts_word(before + after, len(before))


def _compile(source: str, ignore_case: bool, by_paragraph: bool, *, longest: bool = False) -> regex.Compiled:
    try:
        return regex.compiled(source, ignore_case=ignore_case, never_newline=by_paragraph, longest=longest)
    except regex.InvalidRegex as error:
        raise BadPattern(
            f"is not a valid pattern ({str(error)[:100]}). Patterns use RE2 syntax, which has no "
            "look-around or back-references; put \\ before a literal ( ) [ ] { } . * + ? | ^ $"
        ) from None


def _rewrite(source: str) -> str:
    tokens = _TOKEN.findall(unicodedata.normalize("NFC", source))
    leading, trailing = _at_edge(tokens, forwards=True), _at_edge(tokens, forwards=False)
    out = []
    for index, (before, token, after) in enumerate(
        zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)
    ):
        # RE2 cannot look around, so a boundary at the edge takes a character and marks where the match is.
        if token == r"\b" and index in leading and not _is_symbol(after):
            out.append(f"(?:(?:(?m:^)|[^{_WORD}])(?P<{_OPENS}{index}>))")
        elif token == r"\b" and index in trailing and not _is_symbol(before):
            out.append(f"(?:(?P<{_CLOSES}{index}>)(?:(?m:$)|[^{_WORD}]))")
        elif token == r"\b" and any(side.isalpha() and not side.isascii() for side in (before, after)):
            out.append(r"\B")
        elif token.isalpha():
            apart = unicodedata.normalize("NFD", token)
            letter = token if apart == token else f"(?:{token}|{apart})"
            out.append(f"(?:{_LINE_END_HYPHEN}{letter})" if before.isalpha() else letter)
        elif token.startswith(r"\Q"):
            out.append(token.removesuffix(r"\E") + r"\E")
        elif token.startswith("["):
            out.append(re.sub(r"\\.", lambda escape: _MEMBERS.get(escape[0], escape[0]), token))
        else:
            out.append(_CLASSES.get(token) or _AS_SEEN.get(token, token))
    return "".join(out)


def _is_symbol(token: str) -> bool:
    """Returns whether a token stands for one character that is no part of a word."""
    literal = token[1:] if token.startswith("\\") else token.strip("().|*+?")
    return len(literal) == 1 and not literal.isalnum()


def _at_edge(tokens: list[str], *, forwards: bool) -> set[int]:
    """Returns the tokens before which (or, backwards, after which) a match has taken no character."""
    found, edge, outer = set(), True, [True]
    for index in range(len(tokens)) if forwards else reversed(range(len(tokens))):
        token = tokens[index]
        if edge:
            found.add(index)
        if token.startswith("(?") and token.endswith(")"):
            continue  # flags
        if token.startswith("(" if forwards else ")"):
            outer.append(edge)
        elif token.startswith(")" if forwards else "("):
            outer.pop()
            edge = False
        else:
            edge = token == "|" and outer[-1]
    return found
