"""MathML on one line, as people type it. It is put in Office's terms first, so that both read alike."""

from collections.abc import Iterator
from itertools import pairwise

from lxml import etree

from apostil.pipelines.formats import equations
from apostil.pipelines.formats.elements import local_name
from apostil.pipelines.formats.package import Element

_TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_UNSHOWN = {"annotation", "annotation-xml", "mphantom", "none"}
# Office's name of each structure, then those of its arguments.
_STRUCTURES = {
    "mfrac": ("f", "num", "den"),
    "mroot": ("rad", "e", "deg"),
    **dict.fromkeys(("msub", "munder"), ("sSub", "e", "sub")),
    **dict.fromkeys(("msup", "mover"), ("sSup", "e", "sup")),
    **dict.fromkeys(("msubsup", "munderover"), ("sSubSup", "e", "sub", "sup")),
}
_ROWS = {"mtable": "m", "mtr": "mr", "mlabeledtr": "mr", "mtd": "e"}
_ACCENTS = dict(
    zip("^ˆ~˜¯‾˙¨→⃗ˇ", "\u0302\u0302\u0303\u0303\u0305\u0305\u0307\u0308\u20d7\u20d7\u030c", strict=True)
)


def linear(math: Element) -> str:
    """Returns a `math` element as text."""
    return equations.linear(_holding("oMath", math))


def _holding(name: str, *contents: Element) -> Element:
    made = etree.Element(name)
    for one, following in pairwise([*contents, None]):
        assert one is not None
        made.extend(_converted(one))
        if following is not None and _is_function(one) and _begins_a_term(following):
            made.append(_typed(" "))
    return made


def _is_function(element: Element) -> bool:
    return local_name(element) in {"mi", "mo"} and len(text := _token(element)) > 1 and text.isalpha()


def _begins_a_term(element: Element) -> bool:
    return _token(element)[:1].isalnum() or _token(element) == "\u2061"  # the unseen "apply function"


def _token(element: Element) -> str:
    return " ".join(etree.tostring(element, encoding=str, method="text", with_tail=False).split())


def _typed(text: str) -> Element:
    made = etree.Element("t")
    made.text = text
    return made


def _converted(element: Element) -> Iterator[Element]:
    name, children = local_name(element), list(element.iterchildren("*"))
    if name == "mtext":
        yield _typed(element.text or "")
    elif name in _TOKENS or name == "mspace":
        yield _typed(_token(element) or " " * (name == "mspace"))
    elif name == "mover" and len(children) == 2 and (accent := _ACCENTS.get(_token(children[1]))):
        made = _structure("acc", _holding("e", children[0]))
        yield _with_setting(made, "chr", accent)
    elif name in _STRUCTURES:
        kind, *arguments = _STRUCTURES[name]
        made = _structure(kind, *map(_holding, arguments, children))
        yield _with_setting(made, "type", "noBar") if element.get("linethickness") == "0" else made
    elif name == "msqrt":
        yield _structure("rad", _holding("e", *children))
    elif name == "mmultiscripts" and children:
        yield _with_scripts(children)
    elif name == "mfenced":
        made = _structure("d", *(_holding("e", one) for one in children))
        for ours, theirs, usual in (("open", "begChr", "("), ("close", "endChr", ")")):
            _with_setting(made, theirs, element.get(ours, usual))
        yield _with_setting(made, "sepChr", element.get("separators", ",")[:1])
    elif name in _ROWS:
        yield _holding(_ROWS[name], *children)
    elif name not in _UNSHOWN:
        yield from list(_holding("e", *children))


def _structure(name: str, *arguments: Element) -> Element:
    made = etree.Element(name)
    made.extend(arguments)
    return made


def _with_setting(structure: Element, name: str, value: str) -> Element:
    etree.SubElement(etree.SubElement(structure, f"{structure.tag!s}Pr"), name, val=value)
    return structure


def _with_scripts(children: list[Element]) -> Element:
    """Returns a base with pairs of scripts after it, and after `mprescripts` those before it."""
    made, kind, pair = _holding("e", children[0]), "sSubSup", list[Element]()
    for one in children[1:]:
        if local_name(one) == "mprescripts":
            kind = "sPre"
        elif len(pair := [*pair, one]) == 2:
            made, pair = _structure("e", _structure(kind, made, *map(_holding, ("sub", "sup"), pair))), []
    return made
