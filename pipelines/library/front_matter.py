"""What a page says about itself. It decides who sees the page, so what is in doubt is an error."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import yaml

from apostil.pipelines import yaml_limits
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library.restrictions import CLOSED_LEVELS, OPEN_LEVELS, meaning_of
from apostil.pipelines.library.snapshot import FrontMatter

Fields = list[tuple[str, Any]]  # as pairs, so that a name that is given twice can be noticed
Effect = Literal["private", "left out"] | tuple[str, ...]  # or the groups that alone may see the page

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value is text: version 1.10, language no
_OPENING = re.compile(r"\s*(-{3,}|\+{3})[ \t]*+(?:ya?ml|toml)?[^\S\n]*\n")
_CLOSING = re.compile(r"^(?:-{3,}|\+{3}|\.{3})[^\S\n]*$", re.MULTILINE)
_OWN_RULES = ("public", "groups", "noindex", "hidden")
_CONTAINERS = ("meta", "metadata", "params", "extra", "custom", "seo", "settings", "options")
_FIELD = re.compile(r"\s*[\w-]+ *[:=]")
# A restriction anywhere in front matter, even where YAML takes it for part of another field.
_RESTRICTION = re.compile(
    r"(?:^|[{,])[^\w\n{,]*+(public|groups|group(?!: )|noindex|private|draft|internal|confidential|restricted"
    r"|visibility)[\"']?[^\S\n]*[:=：]",
    re.IGNORECASE | re.MULTILINE,
)
# Lines of fields where they count for nothing: with no opening line, below other text, or in a comment.
_STRAY_FIELDS = re.compile(
    r"(?:\A\s*+\{?|^[^\w\n]*[-–—+;]{1,3} *\n|<!--|\{/\*)\s*+((?:(?>[\w \"-]+[:=]|- ).*\s*+)+)", re.MULTILINE
)
_NAME_AND_WORD = re.compile(r"^[^\w\n]*+(\w[\w -]*+)[\"']?[^\S\n]*[:=：][^\w\n]*+(\w*)", re.MULTILINE)
_FENCE = re.compile(r"```|~~~")
_TOP = 2_000  # characters
_ON, _OFF = {"true", "yes", "on", "1"}, {"false", "no", "off", "0"}
_CLOSING_LABELS = CLOSED_LEVELS | {"true", "yes", "required"}
_MAX_CHARACTERS = 20_000
_MISPLACED = "it must be the first thing in the file, between two lines of ---"


def read(content: str) -> tuple[FrontMatter, int]:
    """Returns a page's front matter, and where the text after it starts."""
    declared, start = _leading(content)
    top = _FENCE.split(content[start : start + _TOP], 1)[0]
    if any(map(_looks_restricting, _STRAY_FIELDS.findall(top))):
        raise _mistake(_MISPLACED)
    return declared, start


def _looks_restricting(lines: str) -> bool:
    """Says whether lines that were not read as fields would restrict a page. They may also be prose."""
    for name, word in _NAME_AND_WORD.findall(lines):
        meaning, word = meaning_of(name), word.lower()
        if (
            (meaning in {"private", "unpublished"} and word in _ON - {"1"})
            or (meaning in {"public", "published"} and word in _OFF)
            or (meaning == "groups" and (name[0].islower() or word in CLOSED_LEVELS))
        ):
            return True
    return False


def _leading(content: str) -> tuple[FrontMatter, int]:
    if not (opening := _OPENING.match(content)):
        return FrontMatter(), 0
    closing = _CLOSING.search(content, opening.end(), _MAX_CHARACTERS)
    source = content[opening.end() : closing.start() if closing else _MAX_CHARACTERS]
    restrictions = {name.lower() for name in _RESTRICTION.findall(source)}
    try:
        if not closing:
            raise _NotFields(_MISPLACED)
        fields = _fields(source, toml=opening[1] == "+++")
    except _NotFields as error:
        if restrictions or _FIELD.match(source) or _looks_restricting(source):
            raise _mistake(str(error)) from None
        return FrontMatter(), 0  # a rule above ordinary text
    if lost := restrictions - {name for name, _ in fields}:
        raise _mistake(f"`{min(lost)}:` must start a line of its own, with a space after the colon")
    return _understood(fields), closing.end()


class _NotFields(Exception):
    pass


def _mistake(cause: str) -> Unreadable:
    return Unreadable(f"Its front matter cannot be read ({cause}), so who may see it is unknown. Correct it.")


def _fields(source: str, *, toml: bool) -> Fields:
    try:
        if toml:
            return list(_unpacked(tomllib.loads(source).items()))
        source = source.replace("\t", "  ").replace("\xa0", " ")
        yaml_limits.check(source, _LOADER)
        node = yaml.compose(source, _LOADER)
    except yaml_limits.YamlTooLarge as error:
        raise _mistake(str(error)) from None
    except yaml.MarkedYAMLError as error:
        line = f" on its line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise _NotFields(f"{error.problem}{line}; put quotes around a value that has a colon") from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise _NotFields(" ".join(str(error).split())) from None
    if node is not None and not isinstance(node, yaml.MappingNode):
        raise _NotFields("each line must be `name: value`, with a space after the colon")
    return list(_unpacked(_pairs(node))) if node else []


def _pairs(node: yaml.MappingNode) -> Fields:
    return [(_text(name.value), _plain(value)) for name, value in node.value]


def _plain(node: yaml.Node) -> object:
    """Returns a text, or a list of texts. What is nested more deeply stays a node, which no field takes."""
    if isinstance(node, yaml.SequenceNode):
        return [item.value if isinstance(item, yaml.ScalarNode) else item for item in node.value]
    return node.value if isinstance(node, yaml.ScalarNode) else node


def _unpacked(fields: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yields the fields, and the restricting ones from where site generators keep an author's own."""
    for name, value in fields:
        yield name.lower(), value
        if name.lower() in _CONTAINERS and isinstance(value, yaml.MappingNode | dict):
            inner = value.items() if isinstance(value, dict) else _pairs(value)
            yield from ((name.lower(), value) for name, value in inner if meaning_of(name))


def _understood(pairs: Fields) -> FrontMatter:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value and name in _OWN_RULES:
            raise _mistake(f"`{name}` is given twice")
    public = _switch("public", fields["public"]) if "public" in fields else None
    effects = [(name, effect) for name, value in pairs if (effect := _effect(name, value, public))]
    grouped = {effect: name for name, effect in effects if isinstance(effect, tuple)}
    if len(grouped) > 1:
        raise _mistake(f"`{'` and `'.join(grouped.values())}` disagree; name the groups in `groups` alone")
    causes = [*grouped.values()] or [name for name, _ in effects]
    return FrontMatter(
        title=_text(fields.get("title")),
        description=_text(fields.get("description")),
        url=url if (url := _text(fields.get("url"))).startswith(("http://", "https://")) else "",
        public=False if effects else public,
        groups=next(iter(grouped), ()),
        versions=_names(fields.get("version", "")) or (),
        languages=_names(fields.get("language", "")) or (),
        noindex=any(effect == "left out" for _, effect in effects),
        hidden=_switch("hidden", fields.get("hidden", False)),
        restricted_by=causes[0] if causes and set(causes).isdisjoint(_OWN_RULES) else "",
    )


def _effect(name: str, value: object, public: bool | None) -> Effect | None:
    """Returns how a field restricts its page, if it does."""
    if (meaning := meaning_of(name)) is None:
        return None
    words = {word for text in _names(value) or () for word in re.findall(r"\w+", text.casefold())}
    is_level = bool(words) and "group" not in name  # a group may well be called `all` or `internal`
    match meaning:
        case "published" if re.search(r"\d{4}", str(value)):
            return None  # a date
        case "unpublished" | "published":
            return "left out" if _switch(name, value) == (meaning == "unpublished") else None
        case "private" | "public":
            return "private" if _switch(name, value) == (meaning == "private") else None
        case "password":
            return None if words and words <= _OFF else "left out"
        case "groups" | "audience" if is_level and words <= OPEN_LEVELS:
            return None
        case "groups":
            return "private" if is_level and words <= CLOSED_LEVELS else _groups(name, value)
        case "audience":
            return None if public else "private"
    return "private" if not public and words & _CLOSING_LABELS else None


def _groups(name: str, value: object) -> tuple[str, ...]:
    if (groups := _names(value)) is None:
        raise _mistake(f"`{name}` must be a list of names")
    if not groups or {group.casefold() for group in groups} <= {"null", "~"}:
        raise _mistake(f"`{name}` names no group; name one, or write `public: false` in its place")
    return groups


def _switch(name: str, value: object) -> bool:
    if (text := _text(value).lower()) not in _ON | _OFF:
        raise _mistake(f"`{name}` must be true or false")
    return text in _ON


def _text(value: object) -> str:
    return " ".join(str(value).split())[:300] if isinstance(value, str | int | float) else ""


def _names(value: object) -> tuple[str, ...] | None:
    """Returns the names in a list, or in one text with commas; None for any other value."""
    items = value if isinstance(value, list) else value.split(",") if isinstance(value, str) else [value]
    if not all(isinstance(item, str | int | float) for item in items):
        return None
    return tuple(sorted(set(filter(None, map(_text, items)))))
