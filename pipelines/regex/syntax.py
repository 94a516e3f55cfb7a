"""Parses RE2's syntax into a tree. All of it is here but `\\C` and Unicode scripts such as `\\p{Greek}`."""

import re
import string
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

from apostil.pipelines.regex.interface import InvalidRegex

CharacterTest = Callable[[str], bool]

_MAX_REPEAT = 1_000
_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|x..|[pP].|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)"
_TOKEN = re.compile(
    rf"\\Q.*?(?:\\E|\Z)|{_ESCAPE}|\[\^?+\]?+(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]|\(\?P?<\w+>"
    r"|\(\?[imsU]*(?:-[imsU]+)?[:)]|(?:[*+?]|\{(?:0|[1-9]\d{0,8})(?:,(?:0|[1-9]\d{0,8})?)?\})\??|\(\?.?|.",
    re.DOTALL,
)
_MEMBER = re.compile(
    rf"(\[:\^?\w+:\]|\\[dswDSW]|\\[pP](?:\{{[^}}]*\}}|.))|({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.S
)
_CODE = re.compile(r"\\(?:x([0-9A-Fa-f]{2})|x\{([0-9A-Fa-f]+)\}|(0[0-7]*|[1-7][0-7]+))")
_CATEGORY = re.compile("C[cfos]?|L[lmotu]?|M[cen]?|N[dlo]?|P[cdefios]?|S[ckmo]?|Z[lps]?")
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}
_ALPHANUMERIC = string.ascii_letters + string.digits
WORD = f"{_ALPHANUMERIC}_"
_PERL_CLASSES = {"d": string.digits, "s": "\t\n\f\r ", "w": WORD}
_POSIX_CLASSES = {
    "alnum": _ALPHANUMERIC,
    "alpha": string.ascii_letters,
    "ascii": bytes(range(128)).decode(),
    "blank": " \t",
    "cntrl": bytes([*range(32), 127]).decode(),
    "digit": string.digits,
    "graph": _ALPHANUMERIC + string.punctuation,
    "lower": string.ascii_lowercase,
    "print": f"{_ALPHANUMERIC}{string.punctuation} ",
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "word": WORD,
    "xdigit": string.hexdigits,
}


@dataclass
class Character:
    """Any one character that passes the test."""

    test: CharacterTest


@dataclass
class Assertion:
    """A condition on a place, which takes no character."""

    kind: str  # ^ and $ for a line's ends; else \A, \z, \b or \B


@dataclass
class Group:
    """Alternatives in brackets."""

    number: int | None  # none if it captures nothing
    alternatives: "list[list[Node]]" = field(default_factory=lambda: [[]])


@dataclass
class Repeat:
    """A node with `*`, `+`, `?` or a count."""

    node: "Node"
    minimum: int
    maximum: int | None
    greedy: bool


Node = Character | Assertion | Group | Repeat


@dataclass
class Tree:
    """A whole expression, with the number and the names of its capturing groups."""

    root: Group
    groups: int = 0
    names: dict[bytes, int] = field(default_factory=dict)


def parse(source: str, ignore_case: bool) -> Tree:
    """Returns an expression's tree, or raises `InvalidRegex`."""
    tree = Tree(Group(0))
    group, flags, repeated = tree.root, {"i"} if ignore_case else set(), False
    outer: list[tuple[Group, set[str]]] = []
    for token in _TOKEN.findall(source):
        nodes, repeats = group.alternatives[-1], token[0] in "*+?{" and token != "{"
        if repeats:
            if repeated or not nodes:
                raise InvalidRegex(f"bad repetition operator: {token}")
            nodes[-1] = _repeat(nodes[-1], token, flags)
        elif token == "|":
            group.alternatives.append([])
        elif token == ")":
            if not outer:
                raise InvalidRegex(f"unexpected ): {source}")
            group, flags = outer.pop()
        elif token.startswith("("):
            if not token.endswith(")"):
                outer.append((group, flags))
                nodes.append(group := _opened(token, tree))
            if token.endswith((":", ")")):
                on, _, off = token[2:-1].partition("-")
                flags = (flags | set(on)) - set(off)
        else:
            nodes += _atoms(token, flags)
        repeated = repeats
    if outer:
        raise InvalidRegex(f"missing ): {source}")
    return tree


def _opened(token: str, tree: Tree) -> Group:
    if token.endswith(":"):
        return Group(None)
    tree.groups += 1
    if named := re.search(r"<(\w+)>", token):
        tree.names.setdefault(named[1].encode(), tree.groups)
    elif token != "(":
        raise InvalidRegex(f"invalid perl operator: {token}")
    return Group(tree.groups)


def _repeat(node: Node, token: str, flags: set[str]) -> Repeat:
    lazy = len(token) > 1 and token.endswith("?")
    counts = _COUNTS.get(token[0], token.strip("{}?")).split(",")
    minimum, maximum = int(counts[0]), int(counts[-1]) if counts[-1] else None
    if minimum > _MAX_REPEAT or (maximum is not None and not minimum <= maximum <= _MAX_REPEAT):
        raise InvalidRegex(f"invalid repetition size: {token}")
    return Repeat(node, minimum, maximum, greedy=lazy == ("U" in flags))


def _atoms(token: str, flags: set[str]) -> list[Node]:
    fold = "i" in flags
    if token in {"^", "$"}:
        return [Assertion(token if "m" in flags else r"\A" if token == "^" else r"\z")]
    if token in {r"\A", r"\z", r"\b", r"\B"}:
        return [Assertion(token)]
    if token == ".":
        return [Character(("" if "s" in flags else "\n").__ne__)]
    if token.startswith(r"\Q"):
        return [Character(_cased(letter.__eq__, fold)) for letter in token[2:].removesuffix(r"\E")]
    if token in {"[", "\\"}:
        raise InvalidRegex("missing ]" if token == "[" else "trailing \\")
    members = token[1:-1].removeprefix("^") if token.startswith("[") else token
    tests = [_member(name, first, last, fold) for name, first, last in _MEMBER.findall(members)]
    negated = token.startswith("[^")
    return [Character(lambda character: any(test(character) for test in tests) != negated)]


def _member(name: str, first: str, last: str, fold: bool) -> CharacterTest:
    """Returns the test for one member of a class: a named class, a range or a character."""
    if name:
        test = _cased(_named_class(name), fold)
        negated = name[1].isupper() != ("^" in name)
        return lambda character: test(character) != negated
    low, high = _character(first), _character(last or first)
    if low > high:
        raise InvalidRegex(f"invalid character class range: {first}-{last}")
    return _cased(lambda character: low <= character <= high, fold)


def _named_class(written: str) -> CharacterTest:
    name = written[2:].strip("{}]:^")
    if members := _POSIX_CLASSES.get(name) if written[0] == "[" else _PERL_CLASSES.get(written[1].lower()):
        return members.__contains__
    if written[0] == "\\" and _CATEGORY.fullmatch(name):
        return lambda character: (found := unicodedata.category(character)) != "Cn" and found.startswith(name)
    if name == "Any":
        return bool
    raise InvalidRegex(f"{written} is no class, or needs the package google-re2; give a range such as [α-ω]")


def _character(written: str) -> str:
    if len(written) == 1:
        return written
    if code := _CODE.fullmatch(written):
        if (number := int(code[3], 8) if code[3] else int(code[1] or code[2], 16)) <= 0x10FFFF:
            return chr(number)
    elif len(written) == 2 and written.isascii() and (written[1] in _CONTROLS or not written[1].isalnum()):
        return _CONTROLS.get(written[1], written[1])
    raise InvalidRegex(f"invalid escape sequence: {written}")


def _cased(test: CharacterTest, fold: bool) -> CharacterTest:
    return (lambda character: any(map(test, _spellings(character)))) if fold else test


def _spellings(character: str) -> set[str]:
    """Returns the character in each case. Turkish ı and İ have no other, as in RE2."""
    if character in "ıİ":
        return {character}
    found = {character, character.lower(), character.upper(), character.title(), character.casefold()}
    found |= {*"σςΣ"} if "σ" in found else {"ẞ"} if character == "ß" else set()
    return {spelling for spelling in found if len(spelling) == 1}
