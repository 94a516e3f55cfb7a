"""grep and rg, which differ in their defaults and in how they choose files."""

import sys
from collections import deque
from collections.abc import Callable, Iterator

from apostil.pipelines.library.shell.options import Options
from apostil.pipelines.library.shell.process import Process, Stream, UsageError, base_name
from apostil.pipelines.library.shell.regex import Dialect, Regex
from apostil.pipelines.library.shell.syntax import alternatives, matches

_BOTH = (
    "i|ignore-case v|invert-match n|line-number l|files-with-matches c|count o|only-matching w|word-regexp "
    "x|line-regexp F|fixed-strings e|regexp= q|quiet m|max-count= A|after-context= B|before-context= "
    "C|context= H|with-filename a|text "
)
_GREP = _BOTH + (
    "L|files-without-match h|no-filename E|extended-regexp G|basic-regexp P|perl-regexp r|R|recursive "
    "s|no-messages I include= exclude= exclude-dir= color|colour"
)
_RG = _BOTH + (
    "files-without-match I|no-filename N|no-line-number S|smart-case s|case-sensitive g|glob= t|type= "
    "T|type-not= d|max-depth= files no-heading hidden u|no-ignore P|pcre2 color= sort="
)
_DIALECTS: dict[str | None, Dialect] = {"E": "extended", "P": "perl", "F": "fixed"}
_TYPES = {"md": "*.{md,mdx,markdown}", "markdown": "*.{md,mdx,markdown}"}
Chooser = Callable[[str, bool, int], bool]  # by a path as it is shown, whether it is a folder, and its depth


def grep(process: Process) -> None:
    """Runs GNU `grep`."""
    options = Options(process.argv, _GREP, bare_number="C")
    dialect = _DIALECTS.get(options.latest("E", "P", "F", "G"), "basic")
    whole = options.latest("x") or options.latest("w")
    regex = Regex(_patterns(options), dialect, process.clock, ignore_case="i" in options, whole=whole)

    def chosen(shown: str, is_folder: bool, depth: int) -> bool:
        def among(option: str) -> bool:
            return any(matches(base_name(shown), glob) for glob in process.clock.each(options.values(option)))

        if is_folder:
            return not (shown and among("exclude-dir"))
        return not among("exclude") and ("include" not in options or among("include"))

    names = options.operands or ([""] if "r" in options else ["-"])
    if "s" in options:
        process.err = Stream()
    _Search(process, options, regex, names, chosen if "r" in options else None).run()


def rg(process: Process) -> None:
    """Runs ripgrep, as it behaves when its output is no terminal."""
    options = Options(process.argv, _RG)
    patterns = [] if "files" in options else _patterns(options)
    names = options.operands or ([""] if process.stdin is None or "files" in options else ["-"])
    chosen = _rg_chooser(process, options)
    if "files" in options:
        listed = list(_files(process, names, chosen))
        process.out.write("".join(f"{name}\n" for name in listed))
        process.status = process.status or int(not listed)
        return
    case = options.latest("i", "S", "s")
    capitals = any(
        c.isupper() and b != "\\" for text in patterns for b, c in zip(f" {text}", text, strict=False)
    )
    regex = Regex(
        patterns,
        "fixed" if "F" in options else "perl",
        process.clock,
        ignore_case=case == "i" or (case == "S" and not capitals),
        whole=options.latest("x", "w"),
    )
    _Search(process, options, regex, names, chosen).run()


def _patterns(options: Options) -> list[str]:
    if "e" not in options and not options.operands:
        raise UsageError("a pattern is missing")
    return [line for text in options.values("e") or [options.operands.pop(0)] for line in text.split("\n")]


def _rg_chooser(process: Process, options: Options) -> Chooser:
    def kinds(option: str) -> list[str]:
        return [
            glob for kind in options.values(option) for glob in alternatives(_TYPES.get(kind, f"*.{kind}"))
        ]

    wanted, unwanted, deepest = kinds("t"), kinds("T"), options.count("d", sys.maxsize)
    globs = [glob for given in process.clock.each(options.values("g")) for glob in alternatives(given)]
    only_globbed = any(not glob.startswith("!") for glob in globs)

    def chosen(shown: str, is_folder: bool, depth: int) -> bool:
        if depth == 0 or depth > deepest:
            return depth == 0
        for glob in process.clock.each(reversed(globs)):
            if _fits(shown, glob.removeprefix("!"), is_folder):
                return not glob.startswith("!")
        if is_folder or only_globbed:
            return is_folder
        typed = [
            any(matches(shown, glob) for glob in process.clock.each(each)) for each in (wanted, unwanted)
        ]
        return (typed[0] or not wanted) and not typed[1]

    return chosen


def _fits(shown: str, glob: str, is_folder: bool) -> bool:
    """Returns whether a path matches a glob. As in an ignore file, one with no slash is for the last name."""
    if glob.endswith("/") and not is_folder:
        return False
    if "/" not in (glob := glob.rstrip("/")):
        return matches(base_name(shown), glob)
    names = shown.removeprefix("./").strip("/").split("/")
    reached = {0}  # how many of the names the steps so far can have taken
    for step in glob.strip("/").split("/"):
        if step == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and matches(names[at], step)}
    return len(names) in reached


def _files(process: Process, names: list[str], chosen: Chooser) -> Iterator[str]:
    def walk(shown: str, path: str, depth: int) -> Iterator[str]:
        if chosen(shown, path in process.files.folders, depth):
            yield from [shown] if path in process.files.pages else ()
            for child in process.children(shown, path):
                yield from walk(*child, depth + 1)

    for name in names:
        if name == "-":
            yield name
        elif path := process.locate(name or ".", 2):
            yield from walk(name, path, 0)


class _Search:
    """The search and its output, which `grep` and `rg` share."""

    def __init__(
        self, process: Process, options: Options, regex: Regex, names: list[str], chosen: Chooser | None
    ):
        self._process, self._options, self._regex = process, options, regex
        self._is_rg = process.argv[0] == "rg"
        self._names = list(_files(process, names, chosen)) if chosen else names
        several = len(names) > 1 or self._names != names
        labelling = options.latest("H", "I" if self._is_rg else "h")
        self._labelled = labelling == "H" if labelling else several
        self._numbered = options.latest("n", "N") == "n"
        self._before, self._after = (options.count(side, options.count("C", 0)) for side in "BA")
        self._separated = bool(self._before or self._after) or (
            not self._is_rg and bool(options.latest(*"ABC"))
        )
        self._printed = False

    def run(self) -> None:
        process, found = self._process, False
        mode = self._options.latest("q") or self._options.latest("l", "L", "files-without-match")
        for name, data in process.inputs(self._names, 2) if self._names else ():
            name = name if name != "-" else "<stdin>" if self._is_rg else "(standard input)"
            label = name if self._labelled else ""
            selected = self._selected(data)
            if mode:
                count = int(any(hit for hit, _ in selected))
                process.out.write(f"{name}\n" if mode != "q" and bool(count) == (mode == "l") else "")
            elif "c" in self._options:
                count = sum(self._weight(line) for hit, line in selected if hit)
                process.out.write(f"{label}{':' * bool(label)}{count}\n" if count or not self._is_rg else "")
            else:
                count = self._print(label, selected)
            found |= bool(count) != (mode == "files-without-match")
        process.status = 0 if found and mode == "q" else process.status or int(not found)

    def _weight(self, line: bytes) -> int:
        """Returns what a line adds to a count: 1, or for `rg -o` the number of its matches."""
        return sum(1 for _ in self._regex.matches(line)) if self._is_rg and "o" in self._options else 1

    def _selected(self, data: bytes) -> Iterator[tuple[bool, bytes]]:
        inverted, left = "v" in self._options, self._options.count("m", sys.maxsize)
        matching = self._regex.matching_lines(data)
        if (upcoming := next(matching, None)) is None and not inverted:
            return
        for number, line in enumerate(self._process.lines(data), 1):
            hit = left > 0 and (number == upcoming) != inverted
            upcoming = next(matching, None) if number == upcoming else upcoming
            left -= hit
            yield hit, line.removesuffix(b"\n")

    def _print(self, label: str, selected: Iterator[tuple[bool, bytes]]) -> int:
        waiting: deque[tuple[int, bytes]] = deque(maxlen=self._before)
        count = trailing = 0
        last = -1
        for number, (hit, line) in enumerate(selected, 1):
            if not hit and not trailing:
                waiting.append((number, line))
                continue
            if self._separated and self._printed and number - len(waiting) != last + 1:
                self._process.out.write("--\n")
            while waiting:
                self._line(label, *waiting.popleft(), "-")
            self._line(label, number, line, ":" if hit else "-")
            count, trailing = count + hit, self._after if hit else trailing - 1
            last, self._printed = number, True
        return count

    def _line(self, label: str, number: int, line: bytes, mark: str) -> None:
        prefix = (f"{label}{mark}" if label else "") + (f"{number}{mark}" if self._numbered else "")
        parts = [line]
        if "o" in self._options and not (self._is_rg and (mark == "-" or "v" in self._options)):
            parts = [
                line[start:end] for start, end, _ in self._regex.matches(line) if end > start and mark == ":"
            ]
        for part in parts:
            self._process.out.write(b"%b%b\n" % (prefix.encode(), part))
