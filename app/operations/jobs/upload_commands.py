"""The command lines that upload a file. They need no more than curl 7.61, and a file's name stays a name."""

import re
import shlex

_FLAGS = "-gsSf"  # without -g, brackets in a name are a pattern
_HOME = re.compile(r"~[\w.-]*/", re.ASCII)
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")
_EXPANDS_ON_WINDOWS = re.compile('["“”„$`%!\r\n]|\\\\$')  # between double quotes, in PowerShell or in cmd


def for_posix(filename: str, url: str) -> str:
    """Returns a line for sh and its like."""
    home = found[0] if (found := _HOME.match(filename)) else ""  # the shell expands it only outside quotes
    return f"curl {_FLAGS} -T {home}{shlex.quote(_as_path(filename)[len(home) :])} {shlex.quote(url)}"


def for_windows(filename: str, url: str) -> str:
    """Returns a line for PowerShell, where `curl` alone may be another command. Most work in cmd too."""
    if filename.startswith(("~/", "~\\")):
        path = f"($HOME + {_quoted_for_windows(filename[1:])})"
    else:
        path = _quoted_for_windows(_as_path(filename))
    return f"curl.exe {_FLAGS} -T {path} {_quoted_for_windows(url)}"


def _as_path(filename: str) -> str:
    """Returns a name that curl takes for a file. To it, "-" and "." are its own input."""
    return f"./{filename}" if filename.startswith("-") or filename == "." else filename


def _quoted_for_windows(text: str) -> str:
    if _EXPANDS_ON_WINDOWS.search(text):
        return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"
    return f'"{text}"'
