"""Takes the markup of plain rows apart, at a fraction of a parser's cost.

Nearly all rows hold only cells with one line of unformatted text. Any other is for the parser.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from apostil.pipelines.formats.odf.inline import COLLAPSED
from apostil.pipelines.formats.odf.names import CALCEXT, OFFICE, TABLE, TEXT

_PREFIXES = {"table": TABLE, "office": OFFICE, "text": TEXT, "calcext": CALCEXT}
_ENTITY = "&(?:amp|lt|gt|quot|apos);"
_QUOTED = rf'"((?:[^"<&\x00-\x1f]++|{_ENTITY})*+)"'
_OTHERS = r'((?: (?!table:formula=|office:(?:[a-z]++-|)value=)[\w:-]++="[^"<&]*+")*+)'
_FORMULA = f"(?: table:formula={_QUOTED}|)"
_SPACES = re.compile(r'<text:s(?: text:c="[0-9]{1,2}"|)/>')
_LINE = rf"((?:[^<&\x00-\x1f\x7f-\x9f\uf020-\uf0ff\ufffe\uffff]++|{_ENTITY}|{_SPACES.pattern})++)"
ROW = re.compile(r'\s*+<table:table-row((?: [\w:-]++="[^"<&]*+")*+)>')
# Gives other attributes, a formula, others, a value's prefix and the value, a formula, others, the text,
# and the slash of an empty paragraph. The last group has all from where the markup is of another kind.
CELL = re.compile(
    rf"\s*+<table:(?:table-cell|covered-table-cell(?=[^<>]*+(?<=/)>)){_OTHERS}{_FORMULA}{_OTHERS}"
    rf"(?: office:([a-z]++-|)value={_QUOTED}|){_FORMULA}{_OTHERS}"
    rf"(?: ?/>|>\s*+<text:p(?:>{_LINE}</text:p>|(/)>)\s*+</table:table-cell>)\s*+|(.+)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r' ([\w-]+):([\w-]+)="([^"]*)"')


def has_usual_prefixes(namespaces: Mapping[str | None, str]) -> bool:
    """Returns whether these expressions can read markup under some namespace declarations."""
    usual = {name[1:-1]: prefix for prefix, name in _PREFIXES.items()}
    named = (
        (usual.get(uri), prefix) for prefix, uri in namespaces.items() if uri in usual or prefix in _PREFIXES
    )
    return (
        all(expected == prefix for expected, prefix in named)
        and {"table", "office", "text"} <= namespaces.keys()
    )


def unescaped(markup: str) -> str:
    plain = markup.replace("&quot;", '"').replace("&apos;", "'").replace("&lt;", "<").replace("&gt;", ">")
    return plain.replace("&amp;", "&")


def text_of(line: str) -> str:
    """Returns what the content of a paragraph shows."""
    line = COLLAPSED.sub(" ", line).lstrip(" ")
    line = _SPACES.sub(lambda spaces: " " * int(spaces[0][16:-3] or 1), line)
    return unescaped(line).rstrip(" ")


@lru_cache(maxsize=4096)
def attributes(markup: str) -> dict[str, str]:
    """Returns attributes by their names as lxml has them. Those of other namespaces are left out."""
    found = _ATTRIBUTE.findall(markup)
    return {_PREFIXES[prefix] + name: value for prefix, name, value in found if prefix in _PREFIXES}
