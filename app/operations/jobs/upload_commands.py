"""The command lines that upload a file. They need no more than curl 7.61, and a file's name stays a name."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_FLAGS, _PATTERN_FLAGS = "-gsSf", "-sSf"  # without -g, brackets in a name are a pattern
_HOME = re.compile(r"~[\w.-]*/", re.ASCII)
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")
_EXPANDS_ON_WINDOWS = re.compile('["“”„$`%!\r\n]|\\\\$')  # between double quotes, in PowerShell or in cmd
_IN_A_PATTERN = re.compile(r"[{}\[\],\\]")


class Transfer(NamedTuple):
    """A file and its address. To one that ends in a slash, curl adds the file's name."""

    filename: str
    url: str


def for_posix(filename: str, url: str) -> str:
    """Returns a line for sh and its like."""
    return f"curl {_FLAGS} {_posix_transfer(_as_path(filename), url)}"


def for_windows(filename: str, url: str) -> str:
    """Returns a line for PowerShell, where `curl` alone may be another command. Most work in cmd too."""
    return f"curl.exe {_FLAGS} {_windows_transfer(_as_path(filename), url)}"


def many_for_posix(transfers: Sequence[Transfer]) -> str:
    """Returns one line that sends all the files. It is short, since a model has to type it."""
    return " ".join([f"curl {_PATTERN_FLAGS}", *(_posix_transfer(*one) for one in _as_patterns(transfers))])


def many_for_windows(transfers: Sequence[Transfer]) -> str:
    """Returns `many_for_posix` for PowerShell."""
    with_slashes = [Transfer(filename.replace("\\", "/"), url) for filename, url in transfers]
    return " ".join(
        [f"curl.exe {_PATTERN_FLAGS}", *(_windows_transfer(*one) for one in _as_patterns(with_slashes))]
    )


def _as_patterns(transfers: Sequence[Transfer]) -> Iterator[Transfer]:
    """Yields the files of each folder that go to one address as one of curl's patterns: folder/{a,b}."""
    groups: dict[tuple[str, str], list[str]] = {}
    for filename, url in transfers:
        folder, slash, name = filename.rpartition("/")
        groups.setdefault((_as_path(folder) + slash or "./", url), []).append(
            _IN_A_PATTERN.sub(r"\\\g<0>", name)
        )
    for (folder, url), escaped in groups.items():
        home = found[0] if (found := _HOME.match(folder)) else ""
        rest, special = _IN_A_PATTERN.subn(r"\\\g<0>", folder[len(home) :])
        yield Transfer(f"{home}{f'{{{rest}}}' if special else rest}{{{','.join(escaped)}}}", url)


def _posix_transfer(path: str, url: str) -> str:
    home = found[0] if (found := _HOME.match(path)) else ""  # the shell expands it only outside quotes
    return f"-T {home}{shlex.quote(path[len(home) :])} {shlex.quote(url)}"


def _windows_transfer(path: str, url: str) -> str:
    from_home = path.startswith(("~/", "~\\"))
    quoted = f"($HOME + {_quoted_for_windows(path[1:])})" if from_home else _quoted_for_windows(path)
    return f"-T {quoted} {_quoted_for_windows(url)}"


def _as_path(filename: str) -> str:
    """Returns a name that curl takes for a file. To it, "-" and "." are its own input."""
    return f"./{filename}" if filename.startswith("-") or filename == "." else filename


def _quoted_for_windows(text: str) -> str:
    if _EXPANDS_ON_WINDOWS.search(text):
        return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"
    return f'"{text}"'
