"""What a page says about itself. It decides who sees the page, so what is in doubt is an error."""

import re
import tomllib
from typing import Any

import yaml

from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library.snapshot import FrontMatter

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value is text: version 1.10, language no
_OPENING = re.compile(r"\s*(-{3,}|\+{3})[ \t]*+(?:ya?ml|toml)?[^\S\n]*\n")
_CLOSING = re.compile(r"^(?:-{3,}|\+{3}|\.{3})[^\S\n]*$", re.MULTILINE)
_RULING = ("public", "groups", "noindex", "hidden")
_FIELD = re.compile(r"\s*[\w-]+ *[:=]")
_RESTRICTION = re.compile(r"(?:^|[{,])[^\w\n{,]*+(public|groups|noindex)[\"']?[^\S\n]*[:=：]", re.I | re.M)
# A block of fields that keeps a page from the public, where it counts for nothing.
_STRAY = re.compile(
    r"(?:\A|^[^\w\n]*[-–—+]{1,3} *\n)\s*+(?:(?>[\w -]+[:=]|- ).*\n\s*+)*?"
    r"(?:groups *[:=]|(?i:public *[:=]\W*(?:false|no)\b|noindex *[:=]\W*true))",
    re.MULTILINE,
)
_FENCE = re.compile(r"```|~~~")
_TOP = 2_000  # characters
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LONGEST = 20_000
_MISPLACED = "it must be the first thing in the file, between two lines of ---"


def read(content: str) -> tuple[FrontMatter, int]:
    """The front matter, and where the text after it starts."""
    declared, start = _leading(content)
    if _STRAY.search(_FENCE.split(content[start : start + _TOP], 1)[0]):
        raise _mistake(_MISPLACED)
    return declared, start


def _leading(content: str) -> tuple[FrontMatter, int]:
    if not (opening := _OPENING.match(content)):
        return FrontMatter(), 0
    closing = _CLOSING.search(content, opening.end(), _LONGEST)
    source = content[opening.end() : closing.start() if closing else _LONGEST]
    restrictions = {name.lower() for name in _RESTRICTION.findall(source)}
    try:
        if not closing:
            raise _NotFields(_MISPLACED)
        fields = _merged(_fields(source, toml=opening[1] == "+++"))
    except _NotFields as error:
        if restrictions or _FIELD.match(source):
            raise _mistake(str(error)) from None
        return FrontMatter(), 0  # a rule above ordinary text
    if lost := restrictions - fields.keys():
        raise _mistake(f"`{min(lost)}:` must start a line of its own, with a space after the colon")
    return _understood(fields), closing.end()


class _NotFields(Exception):
    pass


def _mistake(cause: str) -> Unreadable:
    return Unreadable(f"Its front matter cannot be read ({cause}), so who may see it is unknown. Correct it.")


def _fields(source: str, *, toml: bool) -> list[tuple[str, Any]]:
    """As pairs, so that a name that is given twice can be noticed."""
    try:
        if toml:
            return list(tomllib.loads(source).items())
        node = yaml.compose(source.replace("\t", "  ").replace("\xa0", " "), _LOADER)
    except yaml.MarkedYAMLError as error:
        line = f" on its line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise _NotFields(f"{error.problem}{line}; put quotes around a value that has a colon") from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise _NotFields(" ".join(str(error).split())) from None
    if node is not None and not isinstance(node, yaml.MappingNode):
        raise _NotFields("each line must be `name: value`, with a space after the colon")
    return [(str(name.value), _plain(value)) for name, value in node.value] if node else []


def _plain(node: yaml.Node) -> object:
    """Text, or a list of texts. What is nested more deeply stays a node, which no field takes."""
    if isinstance(node, yaml.SequenceNode):
        return [item.value if isinstance(item, yaml.ScalarNode) else item for item in node.value]
    return node.value if isinstance(node, yaml.ScalarNode) else node


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name.lower(), value) != value and name.lower() in _RULING:
            raise _mistake(f"`{name}` is given twice")
    return fields


def _understood(fields: dict[str, Any]) -> FrontMatter:
    groups = _names(fields.get("groups", ""))
    if groups is None:
        raise _mistake("`groups` must be a list of names")
    public = _switch(fields, "public")
    return FrontMatter(
        title=_text(fields.get("title")),
        description=_text(fields.get("description")),
        url=url if (url := _text(fields.get("url"))).startswith(("http://", "https://")) else "",
        public=False if "groups" in fields else public,
        groups=groups,
        versions=_names(fields.get("version", "")) or (),
        languages=_names(fields.get("language", "")) or (),
        noindex=bool(_switch(fields, "noindex")),
        hidden=bool(_switch(fields, "hidden")),
    )


def _switch(fields: dict[str, Any], name: str) -> bool | None:
    if name not in fields:
        return None
    if (value := _SWITCHES.get(_text(fields[name]).lower())) is None:
        raise _mistake(f"`{name}` must be true or false")
    return value


def _text(value: object) -> str:
    return " ".join(str(value).split())[:300] if isinstance(value, str | int | float) else ""


def _names(value: object) -> tuple[str, ...] | None:
    """From a list, or from one text with commas."""
    items = value if isinstance(value, list) else value.split(",") if isinstance(value, str) else [value]
    if not all(isinstance(item, str | int | float) for item in items):
        return None
    return tuple(sorted(set(filter(None, map(_text, items)))))
