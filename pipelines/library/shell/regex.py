"""The regular expressions of grep, sed and rg, put into RE2's syntax and run in linear time."""

import re
from collections.abc import Iterator
from typing import Literal

from apostil.pipelines import regex
from apostil.pipelines.library.shell.process import Clock, LimitExceeded, UsageError

Dialect = Literal["basic", "extended", "perl", "fixed"]
_POSIX_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\.|.", re.DOTALL)
_PERL_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|\\.|.", re.DOTALL)
_WORD = r"\pL\pN_"  # RE2's own \w and \b know only ASCII
_REWRITTEN = {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", r"\<": r"\b", r"\>": r"\b"}
_SWAPPED = frozenset("(){}|+?")  # in a basic expression these are plain until they are escaped
_MAX_STEPS = 200_000_000  # states times bytes: about a second of RE2 at its slowest


class Regex:
    """One or more patterns, of which any may match."""

    def __init__(
        self,
        sources: list[str],
        dialect: Dialect,
        clock: Clock,
        *,
        ignore_case: bool = False,
        whole: str | None = None,
    ) -> None:
        """Compiles the patterns. `whole` is "w" to match whole words, and "x" for whole lines."""
        source = "|".join(f"(?:{_translated(source, dialect)})" for source in clock.each(sources))
        frame = {"w": f"(?:^|[^{_WORD}])({{}})(?:[^{_WORD}]|$)", "x": "^(?:{})$"}.get(whole or "", "{}")
        try:
            self._regex = regex.compiled(
                f"(?m){frame.format(source)}",
                ignore_case=ignore_case,
                never_newline=True,
                longest=dialect != "perl",
                max_memory=2 * 1024**2,
            )
        except regex.InvalidRegex as error:
            raise UsageError(
                f"invalid pattern ({str(error)[:100]}). There is no look-around or back-reference; "
                "-F takes plain text"
            ) from None
        self._clock, self._group = clock, int(whole == "w")
        self._max_line = _MAX_STEPS // self._regex.programsize
        self._anchored = r"\A" in source or r"\z" in source
        self.groups: int = self._regex.groups

    def search(self, line: bytes, start: int = 0) -> regex.Match | None:
        self._clock.tick()
        if len(line) > self._max_line:
            raise LimitExceeded("a pattern is too intricate for so long a line")
        return self._regex.search(line, start)

    def matching_lines(self, page: bytes) -> Iterator[int]:
        """Yields the numbers of the lines that match.

        It goes from match to match where it can, since a call costs more than a line.
        """
        number, at = 1, 0
        while at < len(page):
            end = page.find(b"\n", at if self._anchored else at + self._max_line // 2)
            stretch = page[at:end] if end >= 0 else page[at:].removesuffix(b"\n")
            at, done = len(page) if end < 0 else end + 1, 0
            while done <= len(stretch) and (match := self.search(stretch, done)):
                start, _ = match.span()
                yield (number := number + stretch.count(b"\n", done, start))
                number, done = number + 1, stretch.find(b"\n", start) + 1 or len(stretch) + 1
            number += stretch.count(b"\n", done) + (done <= len(stretch))

    def matches(self, line: bytes) -> Iterator[tuple[int, int, regex.Match]]:
        """Yields the start, end and groups of each match in a line."""
        at, last = 0, -1
        while at <= len(line) and (match := self.search(line, at)):
            start, end = match.span(self._group)
            if end != last:
                yield start, end, match
            at = last = end
            if start == end:
                at += 1
                while at < len(line) and line[at] & 0xC0 == 0x80:
                    at += 1


def _translated(source: str, dialect: Dialect) -> str:
    if dialect == "fixed":
        return re.escape(source)
    tokens = (_PERL_TOKEN if dialect == "perl" else _POSIX_TOKEN).findall(source)
    if dialect == "basic":
        tokens = _extended(tokens)
    out = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token.startswith("[") and dialect != "perl":
            token = token.replace("\\", "\\\\")
        token = _REWRITTEN.get(token, token)
        # To RE2 an accented letter is no part of a word, so beside one a boundary is the lack of one.
        accented = any(side.isalpha() and not side.isascii() for side in (before, after))
        out.append(r"\B" if token == r"\b" and accented else token)
    return "".join(out)


def _extended(basic: list[str]) -> list[str]:
    tokens = [f"\\{t}" if t in _SWAPPED else t[1] if t[0] == "\\" and t[1:] in _SWAPPED else t for t in basic]
    for at, token in enumerate(tokens):
        before, after = tokens[at - 1] if at else "(", tokens[at + 1] if at + 1 < len(tokens) else ")"
        if (
            (token == "*" and before in {"(", "|", "^"})
            or (token == "^" and before not in {"(", "|"})
            or (token == "$" and after not in {")", "|"})
        ):
            tokens[at] = f"\\{token}"
    return tokens
