"""cat, head, tail, wc, cut and echo."""

import re
import sys
from collections import deque
from collections.abc import Callable
from itertools import islice

from apostil.pipelines.library.shell.options import Options, number
from apostil.pipelines.library.shell.process import Process, UsageError

_ENDS = "n|lines= c|bytes= q|quiet|silent v|verbose"
_RANGE = re.compile(r"([1-9][0-9]{0,8})?(-)?([1-9][0-9]{0,8})?")


def cat(process: Process) -> None:
    """Runs `cat`."""
    options = Options(process.argv, "n|number")
    count, fresh = 0, True
    for _, data in process.inputs(options.operands):
        if "n" not in options:
            process.out.write(data)
            continue
        for line in process.lines(data):
            count += fresh
            process.out.write(b"%6d\t%b" % (count, line) if fresh else line)
            fresh = line.endswith(b"\n")


def head(process: Process) -> None:
    """Runs `head`."""

    def part(data: bytes, amount: str, by_bytes: bool) -> bytes:
        count = number(amount)
        if amount.startswith("-"):
            count = max(count + (len(data) if by_bytes else sum(1 for _ in process.lines(data))), 0)
        return data[:count] if by_bytes else b"".join(islice(process.lines(data), count))

    _ends(process, part)


def tail(process: Process) -> None:
    """Runs `tail`."""

    def part(data: bytes, amount: str, by_bytes: bool) -> bytes:
        count = abs(number(amount))
        if amount.startswith("+"):
            skipped = max(count - 1, 0)
            return data[skipped:] if by_bytes else b"".join(islice(process.lines(data), skipped, None))
        return data[max(len(data) - count, 0) :] if by_bytes else b"".join(deque(process.lines(data), count))

    _ends(process, part)


def _ends(process: Process, part: Callable[[bytes, str, bool], bytes]) -> None:
    options = Options(process.argv, _ENDS, bare_number="n")
    unit, heading = options.latest("n", "c") or "n", options.latest("q", "v")
    for index, (name, data) in enumerate(process.inputs(options.operands)):
        if heading == "v" or (not heading and len(options.operands) > 1):
            process.out.write("\n" * bool(index) + f"==> {'standard input' if name == '-' else name} <==\n")
        process.out.write(part(data, options.value(unit, "10"), unit == "c"))


def wc(process: Process) -> None:
    """Runs `wc`."""
    options = Options(process.argv, "l|lines w|words m|chars c|bytes")
    counters: dict[str, Callable[[bytes], int]] = {
        "l": lambda data: data.count(b"\n"),
        "w": lambda data: sum(len(line.decode(errors="replace").split()) for line in process.lines(data)),
        "m": lambda data: len(data.decode(errors="ignore")),
        "c": len,
    }
    chosen = [name for name in counters if name in options] or list("lwc")
    rows, size = [], 0
    for name, data in process.inputs(options.operands):
        rows.append(([counters[each](data) for each in chosen], f" {name}" if options.operands else ""))
        size += len(data)
    width = len(str(size)) if options.operands else 7
    if len(options.operands) > 1:
        rows.append(([sum(counts[at] for counts, _ in rows) for at in range(len(chosen))], " total"))
    elif len(chosen) == 1:
        width = 1
    for counts, label in process.clock.each(rows):
        process.out.write(" ".join(f"{count:{width}}" for count in counts) + f"{label}\n")


def cut(process: Process) -> None:
    """Runs `cut`."""
    options = Options(process.argv, "d|delimiter= f|fields= c|characters|b|bytes= s|only-delimited")
    spans = []
    for written in options.value(options.latest("f", "c") or "").split(","):
        if not written or not (span := _RANGE.fullmatch(written)):
            raise UsageError("give fields or characters from 1, as in -d: -f1,3 or -c1-80")
        spans.append((int(span[1] or 1) - 1, int(span[3] or (sys.maxsize if span[2] else span[1]))))
    mark = (options.value("d") or "\t") if "f" in options else ""
    for line in process.bare_lines(options.operands):
        text = line.decode(errors="replace")
        if mark in text:
            pieces, kept, done = text.split(mark) if mark else text, list[str](), 0
            for start, end in sorted(spans):
                kept += pieces[max(start, done) : end]
                done = max(done, end)
            process.out.write(f"{mark.join(kept)}\n")
        elif "s" not in options:
            process.out.write(f"{text}\n")


def echo(process: Process) -> None:
    """Runs `echo`."""
    words, flags = process.argv[1:], ""
    while words and re.fullmatch("-[ne]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words)
    if "e" in flags:
        text = re.sub(r"\\([nt\\])", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], "\\"), text)
    process.out.write(text if "n" in flags else f"{text}\n")
