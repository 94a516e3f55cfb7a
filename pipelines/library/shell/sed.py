"""The part of sed that reads: addresses, ranges and groups, with p, d, q, = and s."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from apostil.pipelines.library.shell.options import Options
from apostil.pipelines.library.shell.process import Process, Stream, UsageError
from apostil.pipelines.library.shell.regex import Regex
from apostil.pipelines.regex import Match

_ADDRESS = r"[0-9]{1,18}(?:~[0-9]{1,18})?|\$|/(?:[^/\\]|\\.)*+/I?"
_COMMAND = re.compile(
    rf"[\s;]*+(?:(?P<first>{_ADDRESS})(?: *+, *+(?P<last>\+[0-9]{{1,18}}|{_ADDRESS}))?)? *+(?P<negated>!)? *+"
    r"(?P<verb>[{}]|(?:[pdq=]|s(?P<mark>[^\w\s\\])(?P<pattern>(?:\\.|(?!(?P=mark))[^\\])*+)(?P=mark)"
    r"(?P<replacement>(?:\\.|(?!(?P=mark))[^\\])*+)(?P=mark)(?P<flags>[gpiI]*))(?= *(?:[;}\n]|$)))"
)
_IN_REPLACEMENT = re.compile(rb"\\(.)|&|[^\\&]+", re.DOTALL)


class _Line(NamedTuple):
    number: int
    text: bytes
    is_last: bool


Address = Callable[[_Line], bool]


@dataclass
class _Command:
    """One command of a script, with the state of its range."""

    written: re.Match[str]
    first: Address | None
    last: Address | None  # None if the range ends at a number
    regex: Regex | None
    group_end: int = 0  # of "{", the index after its "}"
    opened: int | None = None  # the line at which its range began

    def applies(self, line: _Line) -> bool:
        return self._addressed(line) != bool(self.written["negated"])

    def _addressed(self, line: _Line) -> bool:
        if self.first is None or not (last := self.written["last"]):
            return self.first is None or self.first(line)
        if self.opened is not None:
            if self.last:
                self.opened = None if self.last(line) else self.opened
                return True
            if line.number <= int(last) + (self.opened if last[0] == "+" else 0):
                return True
        self.opened = line.number if self.first(line) else None
        return self.opened is not None


def sed(process: Process) -> None:
    """Runs `sed`."""
    options = Options(process.argv, "n|quiet|silent E|r|regexp-extended e|expression=")
    if "e" not in options and not options.operands:
        raise UsageError("a script is missing, as in sed -n '10,20p' FILE")
    commands = _compile("\n".join(options.values("e") or [options.operands.pop(0)]), "E" in options, process)
    owed = b""  # a file's last line may lack its end, which it gets if more is printed

    def emit(text: bytes, end: bytes) -> None:
        nonlocal owed
        process.out.write(owed + text + end)
        owed = b"" if end else b"\n"

    for line, end in _lines(process, options.operands):
        line, ending = _edit(commands, line, partial(emit, end=end), process)
        if ending != "d" and "n" not in options:
            emit(line.text, end)
        if ending == "q":
            process.out.write(owed)
            return


def _lines(process: Process, names: list[str]) -> Iterator[tuple[_Line, bytes]]:
    lines = (line for _, data in process.inputs(names, 2) for line in process.lines(data))
    number, following = 0, next(lines, None)
    while (line := following) is not None:
        number, following, text = number + 1, next(lines, None), line.removesuffix(b"\n")
        yield _Line(number, text, following is None), line[len(text) :]


def _edit(
    commands: list[_Command], line: _Line, show: Callable[[bytes], None], process: Process
) -> tuple[_Line, str]:
    """Returns the line after the script, and "d" or "q" if that ended it."""
    skipped_to = 0
    for index, command in enumerate(process.clock.each(commands)):
        verb = command.written["verb"]
        if index < skipped_to:
            continue
        if not command.applies(line):
            skipped_to = command.group_end
        elif verb in {"d", "q"}:
            return line, verb
        elif verb == "p":
            show(line.text)
        elif verb == "=":
            process.out.write(f"{line.number}\n")
        elif command.regex and (text := _substituted(command.regex, command.written, line.text)) is not None:
            line = line._replace(text=text)
            if "p" in command.written["flags"]:
                show(text)
    return line, ""


def _substituted(regex: Regex, written: re.Match[str], text: bytes) -> bytes | None:
    out, done = Stream(), None
    for start, end, match in regex.matches(text):
        out.write(text[done or 0 : start])
        for piece in _IN_REPLACEMENT.finditer(written["replacement"].encode(errors="replace")):
            out.write(_filled(piece, text, match, regex.groups))
        done = end
        if "g" not in written["flags"]:
            break
    return None if done is None else bytes(out) + text[done:]


def _filled(piece: re.Match[bytes], text: bytes, match: Match, groups: int) -> bytes:
    if piece[0] != b"&" and not (piece[1] or b"").isdigit():
        return {b"n": b"\n", b"t": b"\t"}.get(piece[1], piece[1] or piece[0])
    if (group := int(piece[1] or 0)) > groups:
        raise UsageError(f"the pattern has no group \\{group}")
    return text[slice(*match.span(group))]


def _compile(script: str, extended: bool, process: Process) -> list[_Command]:
    def regex(source: str, flags: str) -> Regex:
        return Regex(
            [source], "extended" if extended else "basic", process.clock, ignore_case="i" in flags.lower()
        )

    def address(text: str) -> Address:
        if text == "$":
            return lambda line: line.is_last
        if text[0] == "/":
            pattern = regex(*text[1:].rsplit("/", 1))
            return lambda line: pattern.search(line.text) is not None
        start, every = map(int, f"{text}~0".split("~")[:2])
        return lambda line: line.number in range(start, sys.maxsize, every or sys.maxsize)

    commands: list[_Command] = []
    groups: list[_Command] = []
    at, script = 0, script.rstrip("; \n")
    while at < len(script):
        process.clock.tick()
        if not (written := _COMMAND.match(script, at)) or (written["verb"] == "}" and not groups):
            raise UsageError(f"cannot read {script[at:][:40]!r}. The commands here are p, d, q, = and s")
        first, last, at = written["first"], written["last"], written.end()
        ends = address(last) if last and not last.lstrip("+").isdigit() else None
        pattern = regex(written["pattern"], written["flags"]) if written["mark"] else None
        commands.append(
            _Command(
                written, address(first) if first else None, ends, pattern, opened=0 if first == "0" else None
            )
        )
        if written["verb"] == "{":
            groups.append(commands[-1])
        elif written["verb"] == "}":
            groups.pop().group_end = len(commands)
    if groups:
        raise UsageError("a { is not closed")
    return commands
