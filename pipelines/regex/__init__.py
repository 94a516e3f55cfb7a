"""Runs regular expressions that users wrote, over UTF-8 bytes and in linear time.

RE2 does it where it is installed. It has no wheel for some platforms, and there `machine` gives the same
matches more slowly.
"""

from importlib.util import find_spec
from typing import cast

from apostil.pipelines.regex.interface import Compiled, InvalidRegex, Match

__all__ = ["HAS_RE2", "Compiled", "InvalidRegex", "Match", "compiled"]

HAS_RE2 = find_spec("re2") is not None


def compiled(
    source: str,
    *,
    ignore_case: bool = False,
    never_newline: bool = False,
    longest: bool = False,
    max_memory: int = 8 * 1024**2,
) -> Compiled:
    """Returns `source`, in RE2's syntax, ready to search with. Raises `InvalidRegex`.

    With `longest`, the longest of the leftmost matches wins, as in POSIX, and not the first alternative.
    """
    data = source.encode(errors="replace")
    if not HAS_RE2:
        from apostil.pipelines.regex.machine import Machine
        from apostil.pipelines.regex.syntax import parse

        return Machine(parse(data.decode(), ignore_case), never_newline, longest, max_memory)

    import re2

    options = re2.Options()
    options.log_errors, options.case_sensitive, options.never_nl = False, not ignore_case, never_newline
    options.longest_match, options.max_mem = longest, max_memory
    try:
        return cast(Compiled, re2.compile(data, options))
    except re2.error as error:
        cause = error.args[0]
        raise InvalidRegex(cause.decode(errors="replace") if isinstance(cause, bytes) else cause) from None
