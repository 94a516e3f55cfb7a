"""The terms that a document defines, and whether it is a contract."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.word_lists import listed, phrases
from apostil.pipelines.steps.languages import FUNCTION_WORDS

# “Fee” means …; “Fee” has the meaning in …; … (the “Fee”); or capitalised words that are merely set apart.
Style = Literal["means", "points", "names", "mentions"]

Stems = tuple[str, ...]

PHRASE = r"(?:[A-Z]{1,4} [A-Z])?[a-zà-ÿ]++(?:[ -][A-ZÀ-Ý][a-zà-ÿ]++){0,5}+"  # after its first capital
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
_TERM = r"[A-ZÀ-Ý][\w'-]*+(?:\(s\))?(?:(?: of| and| for| to)? [A-ZÀ-Ý][\w-]*+(?:\(s\))?){0,5}+"
# All that may be a definition, for a check that must not miss one. Bold type leaves no quotation marks.
_SET_APART = [
    re.compile(pattern)
    for pattern in (
        rf"\n{LABEL}(?:The )?({_TERM})(?: or [^:\n]{{1,30}}| \([^()\n]{{1,30}}\))?"
        r" ?(?::|\t(?!\d+\n)|[-–—=] )",
        rf"\((?<![\d)] \()(?:[a-z]+,? ){{0,6}}(?:l')?({_TERM})[),.”\"]",
        r"[“\"”‘«] ?(?:[Tt]he )?([^\W\d][\w -]{2,40}(?:\(s\))?)[,.]? ?[”\"’'»)]",
    )
]
# An entry of a glossary, whose term has a line to itself.
_HEADED = re.compile(r"\n([A-Z][A-Z -]{2,40})(?=\n(?:An?|The|Any) [a-z]+ (?!of this))")
_NAMED = re.compile(rf"(?:,? (?:referred|to|herein|as|called|known|the|an?)\b)*,? ({_TERM})")
_NAMING_WORDS = ["referred to", "hereinafter", "hereafter", "called", "known as"]
_EXPLAINED = re.compile(rf"(?:^|[.:;,)] |[“\"]|\b(?:The|An?) )({_TERM})(?: (?:of|for|under) this \w+)?,? $")
_EXPLAINING_WORDS = [
    *(
        "means",
        "mean",
        "shall mean",
        "refers to",
        "shall refer to",
        "is defined",
        "are defined",
        "consists of",
    ),
    *(
        "shall consist of",
        "includes",
        "shall include",
        "is a",
        "is an",
        "is any",
        "is the",
        "are the",
        "are any",
    ),
    *("are those", "shall be the", "shall be defined", "will be the"),
]
_INSTRUMENTS = wordset(
    "agreement contract lease deed licence license contrat convention bail vertrag vertrags vertrages"
    " vereinbarung"
)
_PRONOUNS = wordset("the all any each no your our such le la les")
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


def loosely_defined(context: CheckContext) -> set[Stems]:
    """Returns all that may be defined in any way: by a dash, a colon, brackets, a cell or a sentence."""
    text = "\n" + context.text
    terms = [found.term for found in context.shared(definitions)]
    terms += [block.text for block in context.document.blocks if block.cell and len(block.text) < 40]
    terms += _HEADED.findall(text)
    terms += [term for pattern in _SET_APART for term in pattern.findall(text)]
    for start, words in context.occurrences(_NAMING_WORDS + _EXPLAINING_WORDS):
        if words in _NAMING_WORDS:
            match = _NAMED.match(context.text, start + len(words))
        else:
            match = _EXPLAINED.search(context.before(start, 80))
        if match:
            terms.append(match[1])
    # “Licensor/Seller” and “Products and Services” define each of their parts.
    return {stems(part) for term in set(terms) for part in (term, *re.split("/| and | or ", term))}


@lru_cache(maxsize=4096)
def stems(phrase: str) -> Stems:
    """Returns a phrase's words without their endings, and without an article before them."""
    words = re.findall(r"\w+", without_article(phrase).lower().replace("(s)", "").replace("'s", ""))
    return tuple(re.sub("(?:ed)?(?:ing)?s?$", "", word).rstrip("seiy") for word in words)


def without_article(phrase: str) -> str:
    """Returns "Seller" for "The Seller" or "Each Seller"."""
    first, _, rest = phrase.partition(" ")
    return rest if rest and first.lower() in _PRONOUNS else phrase


def is_usual(phrase: str) -> bool:
    """Returns whether a phrase is one of the terms that contracts commonly define."""
    words, usual = phrase.lower().replace("-", " "), phrases("usual-terms", "en", "fr")
    return not usual.isdisjoint({words, f"{words}s", words.removesuffix("s"), re.sub("ies$", "y", words)})


def has_definable_noun(phrase: str) -> bool:
    """Returns whether a phrase is built on a noun that contracts like to define."""
    words = phrase.lower().replace("-", " ").split()
    is_french = not phrase.isascii() or words[-1].endswith(("ales", "els", "elles"))  # the noun comes first
    heads = {words[-1], words[0]} if is_french else {words[-1]}
    forms = {form for head in heads for form in (head, head.removesuffix("s"), re.sub("ies$", "y", head))}
    return not forms.isdisjoint(listed("definable-nouns", "en", "fr"))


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
