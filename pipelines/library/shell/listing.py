"""ls and tree."""

import sys
import time
from collections import Counter

from apostil.pipelines.library.shell.files import joined
from apostil.pipelines.library.shell.options import Options
from apostil.pipelines.library.shell.process import Process, base_name
from apostil.pipelines.library.shell.syntax import matches

Entry = tuple[str, str]  # as it is shown, and its full path


def ls(process: Process) -> None:
    """Runs `ls`, one name to a line."""
    options = Options(
        process.argv,
        "l 1 a|all A|almost-all R|recursive d|directory r|reverse S t h|human-readable F|p color",
    )
    names, folders = options.operands or ["."], process.files.folders
    entries = _ordered(
        process, options, [(name, path) for name in names if (path := process.locate(name, 2))]
    )
    opened = [] if "d" in options else [entry for entry in entries if entry[1] in folders]
    plain = [entry for entry in entries if "d" in options or entry[1] not in folders]
    _rows(process, options, plain)
    waiting, gap = opened[::-1], "\n" * bool(plain)
    while waiting:
        shown, path = waiting.pop()
        if len(names) > 1 or "R" in options:
            process.out.write(f"{gap}{shown}:\n")
        inside = [
            entry for entry in process.children("", path) if entry[0][0] != "." or options.latest("a", "A")
        ]
        inside = _ordered(process, options, [(".", path), ("..", path)] * ("a" in options) + inside)
        _rows(process, options, inside)
        if "R" in options:
            waiting += [
                (joined(shown, name), at) for name, at in inside[::-1] if at in folders and at != path
            ]
        gap = "\n"


def _ordered(process: Process, options: Options, entries: list[Entry]) -> list[Entry]:
    entries.sort()
    if by := options.latest("S", "t"):
        measures = {
            path: process.files.size(path) if by == "S" else _mtime(process, path)
            for _, path in process.clock.each(entries)
        }
        entries.sort(key=lambda entry: -measures[entry[1]])
    return entries[::-1] if "r" in options else entries


def _rows(process: Process, options: Options, entries: list[Entry]) -> None:
    for shown, path in process.clock.each(entries):
        is_folder = path in process.files.folders
        if "l" in options:
            mode = "dr-xr-xr-x" if is_folder else "-r--r--r--"
            changed = time.strftime("%b %d  %Y", time.gmtime(_mtime(process, path)))
            process.out.write(f"{mode} 1 docs docs {process.files.size(path):8} {changed} ")
        process.out.write(f"{shown}{'/' * (is_folder and 'F' in options)}\n")


def _mtime(process: Process, path: str) -> int:
    page = process.files.pages.get(path)
    return page.origin.mtime if page else 0


def tree(process: Process) -> None:
    """Runs `tree`."""
    options = Options(process.argv, "L= d f i a F P= I= noreport dirsfirst")
    folders, deepest, counts = process.files.folders, options.count("L", sys.maxsize), Counter[bool]()

    def among(option: str, path: str) -> bool:
        globs = process.clock.each(glob for given in options.values(option) for glob in given.split("|"))
        return any(matches(base_name(path), glob) for glob in globs)

    def is_listed(path: str) -> bool:
        wanted = path in folders or ("d" not in options and ("P" not in options or among("P", path)))
        return wanted and not among("I", path) and ("a" in options or base_name(path)[0] != ".")

    def branch(shown: str, path: str, indent: str, depth: int) -> None:
        inside = [entry for entry in process.children(shown, path) if is_listed(entry[1])]
        inside.sort(key=lambda entry: "dirsfirst" in options and entry[1] not in folders)
        for index, (name, at) in enumerate(inside, 1):
            fork, bar = ("└── ", "    ") if index == len(inside) else ("├── ", "│\xa0\xa0 ")
            label = (name if "f" in options else base_name(name)) + "/" * (at in folders and "F" in options)
            process.out.write(f"{label}\n" if "i" in options else f"{indent}{fork}{label}\n")
            counts[at in folders] += 1
            if depth < deepest:
                branch(name, at, indent + bar, depth + 1)

    for name in options.operands or ["."]:
        if path := process.locate(name, 2):
            process.out.write(f"{name}\n")
            before = counts.total()
            branch(name, path, "", 1)
            counts[path in folders] += counts.total() > before or path not in folders
    if "noreport" not in options:
        files = "" if "d" in options else f", {counts[False]} file{'s' * (counts[False] != 1)}"
        process.out.write(f"\n{counts[True]} director{'y' if counts[True] == 1 else 'ies'}{files}\n")
