"""find and xargs."""

import re
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from apostil.pipelines.library.shell.options import Options, number
from apostil.pipelines.library.shell.process import MAX_BYTES, LimitExceeded, Process, UsageError, base_name
from apostil.pipelines.library.shell.syntax import matches

_SIZE = re.compile(r"([+-]?)([0-9]{1,12})([ckM]?)")
_UNITS = {"c": 1, "": 512, "k": 1024, "M": 1024**2}
_XARGS = "0|null I|replace= n|max-args= r|no-run-if-empty"


@dataclass
class _Entry:
    shown: str
    path: str
    pruned: bool = False


Test = Callable[[_Entry], bool]


def find(process: Process) -> None:
    """Runs `find`, with the tests and actions that `_Expression` knows."""
    starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), process.argv[1:]))
    expression = _Expression(process, process.argv[1 + len(starts) :])

    def visit(entry: _Entry, depth: int) -> None:
        if depth >= expression.depths["-mindepth"] and expression.test(entry) and not expression.acts:
            process.out.write(f"{entry.shown}\n")
        if depth < expression.depths["-maxdepth"] and not entry.pruned:
            for child in process.children(entry.shown, entry.path):
                visit(_Entry(*child), depth + 1)

    for start in starts or ["."]:
        if path := process.locate(start):
            visit(_Entry(start, path), 0)
    for argv, names in expression.batches:
        if names and _spawn(process, argv + names):
            process.status = 1


class _Expression:
    """The tests and actions of a `find` command, compiled to one function."""

    def __init__(self, process: Process, words: list[str]) -> None:
        self._process, self._words = process, deque(words)
        self.depths = {"-mindepth": 0, "-maxdepth": sys.maxsize}
        self.acts = False
        self.batches: list[tuple[list[str], list[str]]] = []  # of `-exec … {} +`
        self.test = self._either()
        if self._words:
            raise UsageError(f"{self._words[0]} is not expected here")

    def _taking(self, *words: str) -> bool:
        found = bool(self._words) and self._words[0] in words
        if found:
            self._words.popleft()
        return found

    def _next(self, after: str) -> str:
        if not self._words:
            raise UsageError(f"something is missing after {after}")
        return self._words.popleft()

    def _either(self) -> Test:
        tests = [self._all()]
        while self._taking("-o", "-or"):
            tests.append(self._all())
        return lambda entry: any(test(entry) for test in tests)

    def _all(self) -> Test:
        tests = []
        while self._words and self._words[0] not in {"-o", "-or", ")"}:
            if not self._taking("-a", "-and"):
                tests.append(self._one(self._words.popleft()))
        return lambda entry: all(test(entry) for test in self._process.clock.each(tests))

    def _one(self, word: str) -> Test:
        files = self._process.files
        if word in {"!", "-not"}:
            negated = self._one(self._next(word))
            return lambda entry: not negated(entry)
        if word == "(":
            test = self._either()
            if not self._taking(")"):
                raise UsageError("a ( is not closed")
            return test
        if word in self.depths:
            self.depths[word] = number(self._next(word))
            return lambda entry: True
        if word in {"-name", "-iname", "-path", "-ipath"}:
            fold = str.lower if word[1] == "i" else str
            glob, part = fold(self._next(word)), base_name if word.endswith("name") else str
            return lambda entry: matches(fold(part(entry.shown)), glob)
        if word == "-type":
            kinds = self._next(word).split(",")
            return lambda entry: ("d" if entry.path in files.folders else "f") in kinds
        if word == "-empty":
            return lambda entry: not files.size(entry.path)
        return self._size(self._next(word)) if word == "-size" else self._action(word)

    def _size(self, written: str) -> Test:
        if not (size := _SIZE.fullmatch(written)):
            raise UsageError(f"cannot read the size {written!r}; write it as in +10k")

        def fits(entry: _Entry) -> bool:
            units, wanted = -(-self._process.files.size(entry.path) // _UNITS[size[3]]), int(size[2])
            return {"+": units > wanted, "-": units < wanted, "": units == wanted}[size[1]]

        return fits

    def _action(self, word: str) -> Test:
        if word not in {"-print", "-print0", "-prune", "-exec"}:
            raise UsageError(
                f"{word} is not supported here. There are -name, -iname, -path, -ipath, -type, -size, "
                "-empty, -mindepth, -maxdepth, -not, -o, -prune, -print, -print0 and -exec"
            )
        self.acts |= word != "-prune"

        def act(entry: _Entry) -> bool:
            if word == "-prune":
                entry.pruned = True
            else:
                self._process.out.write(entry.shown + ("\0" if word == "-print0" else "\n"))
            return True

        return self._execution() if word == "-exec" else act

    def _execution(self) -> Test:
        argv = [self._next("-exec")]
        while (word := self._next("-exec; end it with \\; or +")) != ";" and (argv[-1], word) != ("{}", "+"):
            argv.append(word)
        if word == ";":
            return lambda entry: not _spawn(self._process, _filled(argv, "{}", entry.shown))
        names: list[str] = []
        self.batches.append((argv[:-1], names))

        def gather(entry: _Entry) -> bool:
            names.append(entry.shown)
            return True

        return gather


def xargs(process: Process) -> None:
    """Runs `xargs`, with -0, -I, -n and -r."""
    own = 1  # its own options end where the command begins
    while own < len(process.argv) and process.argv[own].startswith("-"):
        own += 2 if process.argv[own] in {"-I", "-n"} else 1
    options, argv = Options(process.argv[:own], _XARGS), process.argv[own:] or ["echo"]
    items = _items(process, options)
    if mark := options.value("I"):
        commands = (_filled(argv, mark, item) for item in items)
    else:
        size = options.count("n", 0) or len(items) or 1
        commands = (argv + items[at : at + size] for at in range(0, len(items) or "r" not in options, size))
    for command in commands:
        if status := _spawn(process, command):
            process.status = 127 if status == 127 else 123


def _items(process: Process, options: Options) -> list[str]:
    if len(process.stdin or b"") > MAX_BYTES // 16:
        raise LimitExceeded(f"xargs was given over {MAX_BYTES >> 24} MB")
    text = (process.stdin or b"").decode(errors="replace")
    if "0" in options:
        return list(filter(None, text.split("\0")))
    if "I" in options:
        return list(filter(None, map(str.lstrip, text.split("\n"))))
    return text.split()


def _filled(argv: list[str], mark: str, item: str) -> list[str]:
    if sum(word.count(mark) for word in argv) * len(item) > MAX_BYTES:
        raise LimitExceeded(f"a command had over {MAX_BYTES >> 20} MB of arguments")
    return [word.replace(mark, item) for word in argv]


def _spawn(process: Process, argv: list[str]) -> int:
    return process.spawn(replace(process, argv=argv, stdin=None, status=0))
