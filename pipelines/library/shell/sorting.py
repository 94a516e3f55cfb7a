"""sort and uniq. Text is ordered by code point, as in the C locale."""

import re
from collections.abc import Callable
from itertools import groupby, islice
from typing import Any, NamedTuple

from apostil.pipelines.library.shell.options import Options
from apostil.pipelines.library.shell.process import LimitExceeded, Process, UsageError

_MAX_LINES = 200_000  # since sorting itself cannot be interrupted
_KEY = re.compile(r"([1-9][0-9]{0,8})([bfnrV]*)(?:,([1-9][0-9]{0,8})([bfnrV]*))?")
_NUMBER = re.compile(rb"\s*(-?(?:\d+\.?\d*|\.\d+))")
_FIELD = re.compile(rb"[ \t]*+[^ \t]++|[ \t]++")


class _Key(NamedTuple):
    fields: slice | None
    flags: str
    mark: bytes

    def of(self, line: bytes) -> Any:
        if self.fields:
            line = self.mark.join((line.split(self.mark) if self.mark else _FIELD.findall(line))[self.fields])
        if "n" in self.flags:
            return float(found[1]) if (found := _NUMBER.match(line)) else 0
        line = line.lstrip(b" \t") if "b" in self.flags else line
        line = line.upper() if "f" in self.flags else line
        return re.sub(rb"\d+", lambda digits: digits[0].rjust(20, b"0"), line) if "V" in self.flags else line


def sort(process: Process) -> None:
    """Runs `sort`."""
    options = Options(
        process.argv,
        "r|reverse n|numeric-sort u|unique f|ignore-case b|ignore-leading-blanks V|version-sort s|stable "
        "k|key= t|field-separator=",
    )
    keys = _keys(options)
    lines = list(islice(process.bare_lines(options.operands, 2), _MAX_LINES + 1))
    if len(lines) > _MAX_LINES:
        raise LimitExceeded(f"sort was given over {_MAX_LINES:,} lines")
    if process.status:
        return
    if not options.latest("u", "s"):
        lines.sort(reverse="r" in options)
    for key in reversed(keys):
        lines.sort(key=_ticking(process, key), reverse="r" in key.flags)
    if "u" in options:
        parts = [_ticking(process, key) for key in keys]
        lines = [next(same) for _, same in groupby(lines, lambda line: [part(line) for part in parts])]
    process.out.write(b"\n".join([*lines, b""]))


def uniq(process: Process) -> None:
    """Runs `uniq`."""
    options = Options(process.argv, "c|count d|repeated u|unique i|ignore-case")
    if len(options.operands) > 1:
        raise UsageError(f"{options.operands[1]}: Read-only file system")
    for _, same in groupby(process.bare_lines(options.operands), bytes.lower if "i" in options else bytes):
        line, count = next(same), 1 + sum(1 for _ in same)  # noqa: B031
        if ("d" if count == 1 else "u") not in options:
            process.out.write(b"%7d %b\n" % (count, line) if "c" in options else line + b"\n")


def _keys(options: Options) -> list[_Key]:
    flags, mark = "".join(flag for flag in "bfnrV" if flag in options), options.value("t").encode()
    keys = []
    for written in options.values("k"):
        if not (key := _KEY.fullmatch(written)):
            raise UsageError(f"cannot read the key {written!r}. Keys are whole fields, as in -k2,2nr")
        fields = slice(int(key[1]) - 1, int(key[3]) if key[3] else None)
        keys.append(_Key(fields, key[2] + (key[4] or "") or flags, mark))
    return keys or [_Key(None, flags, mark)]


def _ticking(process: Process, key: _Key) -> Callable[[bytes], Any]:
    def of(line: bytes) -> Any:
        process.clock.tick()
        return key.of(line)

    return of
