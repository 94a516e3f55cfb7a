"""A read-only imitation of a shell over a library's pages. It starts no program and opens no file."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from apostil.pipelines.library.shell import find, grep, listing, sed, sorting, syntax, text
from apostil.pipelines.library.shell.files import Files
from apostil.pipelines.library.shell.process import (
    Clock,
    LimitExceeded,
    Process,
    Stream,
    UsageError,
    check_words,
)

_STOPPED = 124  # as `timeout` has it
_ERROR_ROOM = 2_000
_MISUSED = {"grep": 2, "egrep": 2, "rg": 2, "ls": 2, "sort": 2}  # the others give 1
_NARROW = "Narrow it: name fewer files, or use head, sed -n 'FROM,TOp', rg -l or rg -m."


class Result(NamedTuple):
    """What a command line printed, and how it ended."""

    stdout: str
    stderr: str
    exit_code: int


def run(line: str, files: Files, room: int) -> Result:
    """Runs a command line. `room` limits its standard output, in bytes of JSON."""
    shell = Process(files, Clock(), _spawn, "/", ["shell"], None, Stream(), Stream())
    notes = ""
    try:
        for pipeline in syntax.parse(line):
            if pipeline.joint == ";" or (pipeline.joint == "&&") == (shell.status == 0):
                _pipe(shell, pipeline.commands)
    except UsageError as error:
        notes, shell.status = f"shell: {error}\n"[-_ERROR_ROOM:], 2
    except (LimitExceeded, RecursionError) as stop:
        cause = stop if isinstance(stop, LimitExceeded) else "it is nested too deeply"
        notes, shell.status = f"[Stopped, so the output is incomplete: {cause}. {_NARROW}]\n", _STOPPED
    (out, shown), (err, reported) = _fitted(shell.out, room), _fitted(shell.err, _ERROR_ROOM)
    if reported < len(shell.err):
        err += "[Further errors were cut.]\n"
    if shown < len(shell.out):
        lines = f"{shell.out.count(10, 0, shown):,} of {shell.out.count(10):,} lines"
        notes += f"[The output was cut (truncated) after {shown:,} bytes, {lines}. {_NARROW}]\n"
    return Result(out, err + notes, shell.status)


def _pipe(shell: Process, commands: list[syntax.Command]) -> None:
    piped = None
    for command in commands:
        out = shell.out if command is commands[-1] else Stream()
        check_words(command.words)
        argv = syntax.expanded(command.words, shell.files, shell.cwd, shell.clock)
        process = Process(shell.files, shell.clock, _spawn, shell.cwd, argv, piped, out, shell.err)
        for operator, target in command.redirections:
            _redirect(process, operator, target)
        shell.status = process.status or _spawn(process)
        piped = None if out is shell.out else bytes(out)
        if len(commands) == 1:
            shell.cwd = process.cwd


def _redirect(process: Process, operator: str, target: str) -> None:
    if operator == "<":
        process.stdin = (
            b"" if target == "/dev/null" else b"".join(data for _, data in process.inputs([target]))
        )
        return
    stream = {"&1": process.out, "&2": process.err}.get(target, Stream())
    if operator[0] != "2":
        process.out = stream
    if operator[0] in "2&":
        process.err = stream


def _spawn(process: Process) -> int:
    """Runs one command, and returns its status."""
    process.clock.tick()
    check_words(process.argv)
    if (command := _COMMANDS.get(process.argv[0])) is None:
        process.complain(f"command not found. This is not a real shell; it has {', '.join(_COMMANDS)}", 127)
        return process.status
    try:
        command(process)
    except UsageError as error:
        process.complain(str(error), _MISUSED.get(process.argv[0], 1))
    return process.status


def _fitted(stream: Stream, room: int) -> tuple[str, int]:
    """Returns as much of the output as fits, in whole lines if it can, and its length in bytes."""
    end = min(len(stream), room)
    while (size := len(msgspec.json.encode(stream[:end].decode(errors="replace")))) > room:
        end = end * room // size - 1
    if end < len(stream):
        end = stream.rfind(b"\n", end // 2, end) + 1 or end
    return stream[:end].decode(errors="replace"), end


def _cd(process: Process) -> None:
    name = process.argv[1] if process.argv[1:] else "/"
    if (path := process.locate(name)) in process.files.pages:
        raise UsageError(f"{name}: Not a directory")
    process.cwd = path or process.cwd


def _egrep(process: Process) -> None:
    process.argv.insert(1, "-E")
    grep.grep(process)


_COMMANDS: dict[str, Callable[[Process], None]] = {
    "cat": text.cat,
    "cd": _cd,
    "cut": text.cut,
    "echo": text.echo,
    "egrep": _egrep,
    "find": find.find,
    "grep": grep.grep,
    "head": text.head,
    "ls": listing.ls,
    "pwd": lambda process: process.out.write(f"{process.cwd}\n"),
    "rg": grep.rg,
    "sed": sed.sed,
    "sort": sorting.sort,
    "tail": text.tail,
    "tree": listing.tree,
    "true": lambda process: None,
    "uniq": sorting.uniq,
    "wc": text.wc,
    "xargs": find.xargs,
}
