"""A command line as pipelines of commands, and its words with braces and globs expanded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from apostil.pipelines.library.shell.files import Files, joined
from apostil.pipelines.library.shell.process import Clock, LimitExceeded, UsageError

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*+"|\\."""
_TOKEN = re.compile(
    r"[ \t\r]+|\\\n|#[^\n]*|(?P<joint>&&|\|\||[|;\n])|(?P<redirect>[12]?>&[12]|[12&]?>>?|<(?![<(]))"
    rf"""|(?P<word>(?:{_QUOTED}|[^ \t\r\n'"\\|&;<>()`])++)|(?P<other>.)""",
    re.DOTALL,
)
_PIECE = re.compile(rf"""{_QUOTED}|[^'"\\]+""", re.DOTALL)
_SUBSTITUTION = re.compile(r"`|\$[\w({]")
_BRACES = re.compile(r"\{([^{},]*+(?:,[^{},]*+)++)\}")
_WILD = re.compile(r"[*?\[]")
# In a word, a quoted character that would otherwise expand is kept as a noncharacter, which no text has.
_SPECIAL, _STAND_INS = "*?[]{},", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5\ufdd6"
_PROTECT, _RESTORE = str.maketrans(_SPECIAL, _STAND_INS), str.maketrans(_STAND_INS, _SPECIAL)
_AS_PATTERN = str.maketrans({stand_in: f"[{c}]" for stand_in, c in zip(_STAND_INS, _SPECIAL, strict=True)})
_MAX_ALTERNATIVES = 1_000
_MAX_WORDS = 200_000
_NO_SUBSTITUTION = (
    "variables and substitutions are not supported; use xargs, or put the text in single quotes"
)


@dataclass
class Command:
    """A command's words, not yet expanded, and its redirections."""

    words: list[str] = field(default_factory=list)
    redirections: list[tuple[str, str]] = field(default_factory=list)  # such as ("2>", "/dev/null")


@dataclass
class Pipeline:
    """Commands joined by "|"."""

    joint: str  # to the one before: ";", "&&" or "||"
    commands: list[Command] = field(default_factory=lambda: [Command()])


def parse(line: str) -> list[Pipeline]:
    """Returns the pipelines of a command line, or raises `UsageError`."""
    pipelines = [Pipeline(";")]
    tokens = (token for token in _TOKEN.finditer(line) if token.lastgroup)
    for token in tokens:
        command, text = pipelines[-1].commands[-1], token[0]
        if token["word"]:
            command.words.append(_unquoted(text))
        elif token["redirect"]:
            command.redirections.append(_redirection(text, tokens))
        elif token["other"]:
            raise UsageError(
                f"{text} is not closed" if text in "'\"" else f"{text} is not supported here; quote it"
            )
        elif not command.words:
            if text != "\n":
                raise UsageError(f"a command is missing before {text}")
        elif text == "|":
            pipelines[-1].commands.append(Command())
        else:
            pipelines.append(Pipeline(text.replace("\n", ";")))
    if not pipelines[-1].commands[-1].words and pipelines.pop() != Pipeline(";"):
        raise UsageError("a command is missing at the end")
    return pipelines


def expanded(words: list[str], files: Files, cwd: str, clock: Clock) -> list[str]:
    """Returns the words with braces and globs expanded. A glob that matches nothing stays as it is."""
    argv: list[str] = []
    for word in words:
        for pattern in clock.each(alternatives(word)):
            found = _glob(pattern, files, cwd, clock) if _WILD.search(pattern) else []
            argv += found or [pattern.translate(_RESTORE)]
            if len(argv) > _MAX_WORDS:
                raise LimitExceeded(f"a command had over {_MAX_WORDS:,} arguments")
    return argv


def alternatives(word: str) -> list[str]:
    """Expands braces: `a.{md,mdx}` gives `a.md` and `a.mdx`."""
    done, waiting = [], [word]
    while waiting:
        if braces := _BRACES.search(word := waiting.pop()):
            waiting += [
                word[: braces.start()] + each + word[braces.end() :] for each in braces[1].split(",")[::-1]
            ]
        else:
            done.append(word)
        if len(done) + len(waiting) > _MAX_ALTERNATIVES:
            raise LimitExceeded(f"braces gave over {_MAX_ALTERNATIVES:,} words")
    return done


def matches(name: str, pattern: str) -> bool:
    """Returns whether a name matches a glob."""
    return fnmatchcase(name, pattern.replace("[^", "[!"))


def _unquoted(word: str) -> str:
    text = ""
    for piece in _PIECE.findall(word):
        if piece[0] not in "'\\" and _SUBSTITUTION.search(re.sub(r"\\.", " ", piece)):
            raise UsageError(_NO_SUBSTITUTION)
        if piece[0] == '"':
            piece = re.sub(r'\\(?:\n|([$`"\\]))', r"\1", piece[1:-1]).translate(_PROTECT)
        elif piece[0] in "'\\":
            piece = (piece[1:-1] if piece[0] == "'" else piece[1].strip("\n")).translate(_PROTECT)
        text += piece
    return text


def _redirection(operator: str, tokens: Iterator[re.Match[str]]) -> tuple[str, str]:
    if ">&" in operator:
        return operator[:-2], operator[-2:]
    if (token := next(tokens, None)) is None or not token["word"]:
        raise UsageError(f"a file is missing after {operator}")
    target = _unquoted(token["word"]).translate(_RESTORE)
    if operator != "<" and target != "/dev/null":
        raise UsageError(f"{target}: Read-only file system")
    return operator, target


def _glob(pattern: str, files: Files, cwd: str, clock: Clock) -> list[str]:
    """Returns the paths that match. `**` stands for any number of folders."""

    def inside(shown: str) -> list[str]:
        clock.tick()
        return files.folders.get(files.resolve(cwd, shown or ".") or "", [])

    def under(shown: str) -> Iterator[str]:
        yield shown
        for name in inside(shown):
            yield from under(joined(shown, name))

    found = {"/" if pattern.startswith("/") else ""}
    for step in pattern.lstrip("/").split("/"):
        if step == "**":
            found = {below for shown in found for below in under(shown)}
        elif _WILD.search(step):
            wanted = step.translate(_AS_PATTERN)
            found = {
                joined(shown, name)
                for shown in found
                for name in clock.each(inside(shown))
                if matches(name, wanted) and (step[0] == "." or name[0] != ".")
            }
        else:
            found = {joined(shown, step.translate(_RESTORE)) for shown in clock.each(found)}
        if len(found) > _MAX_WORDS:
            raise LimitExceeded(f"a glob matched over {_MAX_WORDS:,} names")
    return sorted(shown for shown in clock.each(found) if files.resolve(cwd, shown))
