"""The terms that a document defines, and whether it is a contract."""

import re
from typing import Literal, NamedTuple

from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.languages import FUNCTION_WORDS

# “Fee” means …; “Fee” has the meaning in …; … (the “Fee”); or capitalised words that are merely set apart.
Style = Literal["means", "points", "names", "mentions"]

LABEL = r"(?:(?:[\d.]{1,8}|\(?\w{1,4}\)|[a-zA-Z]\.|[-–−•*])\s+)?"  # a typed number or bullet
_ARTICLE = r"(?:[Tt]h(?:e|is) |[Ll](?:es?|a) |[Ll]'|[Dd](?:er|ie|as) )"
_QUOTED = re.compile(
    rf"""[“"„«‘'`](?<!\w.) ?{_ARTICLE}?([A-ZÀ-Ý][^“”"„«»‘\n]{{1,60}}?)[ ,.]?[”"“»']'?(?!\w)"""
)
_VERB = (
    r"(?:(?P<points>(?:shall )?ha(?:s|ve) the (?:same |respective )?meanings?|(?:is|as) defined|a le sens"
    r"|a la signification|hat die (?:\w+ ){0,6}Bedeutung)"
    r"|(?:shall )?means?|désignent|désigne|signifie|s'entend|bedeutet|bezeichnet|bezeichnen|meint)\b"
)
_VERBS = wordset("means mean meaning désigne désignent signifie bedeutet bezeichnet")
_DEFINES = re.compile(
    rf"""(?: (?:and|or|et|ou|und|oder) [“"„«][^\n]{{1,40}}?[”"“»])? ?[:,]?\s{{1,4}}{_VERB}"""
)
_DEFINES_AN_ENTRY = re.compile(r" ?:| (?:ist|sind|includes|refers to) ")
_UNQUOTED = re.compile(
    rf"\n{LABEL}([A-ZÀ-Ý][\w'-]++(?:(?: and| of)? [A-ZÀ-Ý][\w-]++){{0,4}}+) ?:?\s{{1,2}}{_VERB}"
)
_LEAD_IN = re.compile(
    r"(?i)(?:(?<!\w)\(|\bl' ?|(?<!\bas )\b(?:an?|each) |\b(?:the|this|together|collectively|as|hereinafter"
    r"|hereafter|called|le|la"
    r"|les|ci-après|dénommée?s?|désignée?s?|nachfolgend|nachstehend|folgenden|der|die|das),?:? )$"
)
_ENDS_A_NAMING = re.compile(r"""\)| genannt|,? (?:and|or|et|ou|und|oder)\b[^)]{0,40}[“"„«]""")
_NAMING = re.compile(
    r"(?i)(?:referred to (?:\w+ )?as|hereinafter|ci-après|nachfolgend|nachstehend|im folgenden)\b"
)
_INSTRUMENTS = wordset(
    "agreement contract lease deed licence license contrat convention bail vertrag vertrags vertrages"
    " vereinbarung"
)
_UNDERTAKINGS = wordset("shall hereby parties party agrees clause partie engage parteien verpflichtet")


class TermDefinition(NamedTuple):
    """A place where a term is defined or set apart."""

    term: str
    start: int
    style: Style


def definitions(context: CheckContext) -> list[TermDefinition]:
    """Returns the definitions in reading order."""
    found = [
        TermDefinition(match[1], match.start(1), _style(context, match))
        for match in _QUOTED.finditer(context.text)
        if match[1].count(" ") < 6
    ]
    if not _VERBS.isdisjoint(context.vocabulary):
        found += [
            TermDefinition(match[1], match.start(1) - 1, "points" if match["points"] else "means")
            for match in _UNQUOTED.finditer("\n" + context.text)
            if match[1].split()[0].lower() not in FUNCTION_WORDS
        ]
    return sorted(found, key=lambda definition: definition.start)


def _style(context: CheckContext, quoted: re.Match[str]) -> Style:
    if verb := _DEFINES.match(context.text, quoted.end()):
        return "points" if verb["points"] else "means"
    before, after = context.before(quoted.start(), 100), context.after(quoted.end(), 50)
    if not before.strip("0123456789.()[ \t") and _DEFINES_AN_ENTRY.match(after):
        return "means"
    in_brackets = before.rfind("(") > before.rfind(")") and _ENDS_A_NAMING.match(after)
    if (in_brackets or _NAMING.search(before[-40:])) and _LEAD_IN.search(before[-16:]):
        return "names"
    return "mentions"


def is_contract(context: CheckContext) -> bool:
    """Returns whether the document often speaks of itself and of undertakings, or defines terms."""
    known, length = context.vocabulary, len(context.words)
    instruments, undertakings = (
        sum(known[word] for word in words) for words in (_INSTRUMENTS, _UNDERTAKINGS)
    )
    defined = sum(found.style != "mentions" for found in context.shared(definitions))
    signs = [count for count in (instruments, undertakings, defined) if count * 1000 > length]
    return len(signs) > 1 and sum(signs) * 150 > length


def relies_on_definitions(context: CheckContext) -> bool:
    """Returns whether it is a contract or defines many terms, and not just one in passing."""
    count = sum(found.style != "mentions" for found in context.shared(definitions))
    return context.shared(is_contract) or count * 300 > len(context.words)
