"""Options as GNU commands take them: clustered, long, and before or after the operands."""

import re

from apostil.pipelines.library.shell.process import UsageError

_NUMBER = re.compile(r"[+-]?[0-9]{1,18}")


class Options:
    """A command's parsed options and operands.

    In `known`, "n|lines=" is one option, named by its first spelling; "=" means that it takes a value.
    """

    def __init__(self, argv: list[str], known: str, *, bare_number: str = "") -> None:
        self.operands: list[str] = []
        self._given: dict[str, list[str]] = {}
        self._known = {
            f"{'-' * min(len(spelling), 2)}{spelling}": option
            for option in known.split()
            for spelling in option.rstrip("=").split("|")
        }
        self._words = words = iter(argv[1:])
        for word in words:
            if word == "--":
                self.operands += words
            elif word.startswith("--"):
                spelling, equals, value = word.partition("=")
                self._take(spelling, value if equals else None)
            elif bare_number and word.startswith("-") and _NUMBER.fullmatch(word):
                self._take(f"-{bare_number}", word[1:])
            elif word.startswith("-") and word != "-":
                for at in range(1, len(word)):
                    if self._take(f"-{word[at]}", word[at + 1 :] or None):
                        break
            else:
                self.operands.append(word)

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def values(self, name: str) -> list[str]:
        """Returns each value that an option was given."""
        return self._given.get(name, [])

    def value(self, name: str, default: str = "") -> str:
        """Returns an option's last value."""
        return self._given.get(name, [default])[-1]

    def count(self, name: str, default: int) -> int:
        """Returns an option's last value as a number, without its sign."""
        return abs(number(self.value(name))) if name in self else default

    def latest(self, *names: str) -> str | None:
        """Returns which of these options was given last, if any was."""
        return next((name for name in reversed(self._given) if name in names), None)

    def _take(self, spelling: str, value: str | None) -> bool:
        """Records an option, and returns whether it took a value."""
        if (option := self._known.get(spelling)) is None:
            short = " ".join(known for known in self._known if len(known) == 2)
            raise UsageError(f"{spelling} is not supported here. The options are: {short}")
        takes = option.endswith("=")
        if takes and value is None and (value := next(self._words, None)) is None:
            raise UsageError(f"{spelling} needs a value")
        name = option.rstrip("=").partition("|")[0]
        self._given[name] = values = self._given.pop(name, [])
        values.append(value or "")
        return takes


def number(text: str) -> int:
    """Returns the whole number in an argument, or raises `UsageError`."""
    if not _NUMBER.fullmatch(text):
        raise UsageError(f"invalid number: {text!r}")
    return int(text)
