"""Rewords for people what results and refusals say to assistants and programs."""

import re
from collections.abc import Iterable

from apostil.app.doors.console.template_filters import label

_SET_A_MODEL = "Ask whoever runs this server to set one up."
_REWORDINGS = {
    r"An assistant can be the model: .*": _SET_A_MODEL,
    r"Set APOSTIL_MODEL .*": _SET_A_MODEL,
    r"Check APOSTIL_\w+.*": "Ask whoever runs this server to check its settings for the model.",
    r"Install (?:OCR|it wherever) .*": "Ask whoever runs this server to install what is missing.",
    r", or have its network added to APOSTIL_FETCH_ALLOW": "",
    r"has no usable Factur-X or ZUGFeRD data": "is not an e-invoice (Factur-X or ZUGFeRD)",
    r"Before it is sent, `clean` removes that": "Make a clean copy before you send it",
    r"`clean` writes it afresh": "A clean copy does not",
    r"`clean` came after your edits and annotations": "Cleaning came after the edits and comments",
    r'clean with `comments: "keep"`': "clean the file again and keep the comments",
    r"Say what becomes of them: .*": "Choose what becomes of them.",
    r"send them with `changes` set to keep": "keep them",
    r"Each says why, in `reason`": "Each says why",
    r"With `track: false` only your own changes are made\. ": "",
    r"`omit` has ids that none of the findings has: .*": "Some findings to be left out were not found again.",
    r"\b([Ww])ith `omit`": r"\1hen findings are left out",
    r"Not valid under the schema": "To be checked against the document",
    r" \((?:[\d,]+ (?:error|warning|info)(?:, )?)+\)": "",
    r"has no block b\d+\..*": "has no such place.",
    r"Submit an? (?=\.docx)": "Choose a ",
}
# A later sentence that names an argument, a view or a command is a remedy that only a program can follow.
_FOR_PROGRAMS = re.compile(
    r"(?<=\.) (?=[A-Z`])(?:(?!\. |“).)*?(?:`|view=|text view|[Nn]ame a block|block id).*?\.(?= |$)"
)
_NO_SOURCE = "No source for "


def plain(text: str) -> str:
    """Returns a warning, a reason or a failure without the names of arguments, tools and settings."""
    for pattern, words in _REWORDINGS.items():
        text = re.sub(pattern, words, text)
    return re.sub(r"`([^`]+)`", r"“\1”", _FOR_PROGRAMS.sub("", text))


def names_in(path: str) -> list[str]:
    """Returns the names that a JSON Pointer is made of. Items count from 1."""
    keys = (key.replace("~1", "/").replace("~0", "~") for key in path.split("/")[1:])
    return [str(int(key) + 1) if re.fullmatch("[0-9]{1,9}", key) else key for key in keys]


def field_name(path: str) -> str:
    """Returns how the page names the value at a JSON Pointer, such as "Lines 3, Amount"."""
    return "".join(f" {n}" if n.isdecimal() else f", {label(n)}" for n in names_in(path)).lstrip(", ")


class FieldWords:
    """Rewords the remarks on one extraction, which name its values by JSON Pointer."""

    def __init__(self, paths: Iterable[str]) -> None:
        shapes = {re.sub(r"/[0-9]+(?=/|$)", "/[0-9]+", re.escape(path)) for path in paths if path}
        self._paths = re.compile(
            rf"(?<![\w/])(?:{'|'.join(sorted(shapes, key=len, reverse=True)) or '(?!)'})"
        )
        fields = {shape.split("/")[1] for shape in shapes if "_" in shape.split("/")[1]}
        self._fields = re.compile(rf"\b(?:{'|'.join(fields) or '(?!)'})\b")

    def plain(self, text: str) -> str:
        text = self._paths.sub(lambda path: f"“{field_name(path[0])}”", plain(text))
        return self._fields.sub(lambda field: field[0].replace("_", " "), text)

    def doubts(self, warning: str) -> dict[str, str]:
        """Returns why each value has no evidence, by its pointer, if that is what this warning lists."""
        paths = self._paths.findall(warning) if warning.startswith(_NO_SOURCE) else []
        return dict.fromkeys(paths, warning.rpartition(": ")[2].removesuffix("."))
