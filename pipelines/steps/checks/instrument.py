"""What kind of legal text a document is: whether it leans on another, is redacted, and has annexes."""

import re
from bisect import bisect_right

from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.outline import ANNEXES, outline

REDACTION = re.compile(r"\[ ?\*[* ]*\]|\*{3,}|\[(?i:redacted|omitted|confidential[a-z ]*)\]")
_AMENDMENTS = [
    *("this amendment", "this addendum", "this variation", "this side letter", "this supplement"),
    *(f"this {nth} amendment" for nth in ("first", "second", "third", "fourth", "fifth")),
    *("is hereby amended", "are hereby amended", "this supplemental agreement", "this amending agreement"),
    *("présent avenant", "dieser nachtrag", "diesem nachtrag"),
]
_RESTATED = re.compile(r"(?i) (?:and restated|in its entirety to read)")
_IMPORTS = re.compile(
    r"(?i)(?:capitali[sz]ed (?:terms|words)|terms (?:used|not))[^.\n]{0,160}(?:meanings?|defined)[^.\n]{0,80}"
    r"\b(?:in|under) (?:the|that|such) (?!this|attached|preamble|body|text)"
    r"|terms defined in the |termes[^.\n]{0,60}majuscule[^.\n]{0,160}dans l"
    r"|definitions[^\n]{0,200}(?:are|is) (?:hereby )?incorporated"
    r"|(?:general terms and conditions|(?<=the )master agreement)[^.\n]{0,120}(?:incorporated|made a part)"
)
_OPENS_AN_IMPORT = [
    *("capitalised", "capitalized", "termes", "terms defined", "terms used", "terms not", "definitions"),
    *("general terms and conditions", "master agreement"),
]
_SENTENCE_END = re.compile(r"(?:^|[.:”] |^\S{1,8} )$")
_FILING = re.compile(r"\d+\.|10|99")  # "Exhibit 10.2" is the whole contract, as it was filed
_FORM = re.compile(r"(?i)\b(?:forms?|template|sample|specimen|example|pro ?forma|modèle|formulaire|muster)\b")
_MIN_PASSAGES = 10
_MAX_TITLE = 120  # characters
_TITLE_BLOCKS = 3


def amends_another(context: CheckContext) -> bool:
    """Returns whether the document opens as an amendment, so that its terms and numbers are another's."""
    opening = max(len(context.text) // 3, 3000)  # a later one is attached to the contract itself
    return any(
        start < opening and not _RESTATED.match(context.text, start + len(words))
        for start, words in context.occurrences(_AMENDMENTS)
    )


def imports_definitions(context: CheckContext) -> bool:
    """Returns whether the document says that another one defines its terms."""
    return any(
        _IMPORTS.match(context.text, start) and not annex_of(context, start)
        for start, _ in context.occurrences(_OPENS_AN_IMPORT)
    )


def omits_passages(context: CheckContext) -> bool:
    """Returns whether whole sentences are redacted, which may hold any term's definition or use."""
    if "*" not in context.text and "[" not in context.text:
        return False
    passages = [
        mark
        for mark in REDACTION.finditer(context.text)
        if _SENTENCE_END.search(before := context.before(mark.start(), 12))
        if context.after(mark.end(), 1) in {".", ""}
        if (before or "[" in mark[0]) and not context.block(mark.start()).cell
    ]
    return len(passages) >= _MIN_PASSAGES


def annexes(context: CheckContext) -> list[int]:
    """Returns the blocks that head a schedule, an exhibit or the like."""
    blocks = context.document.blocks
    return [
        entry.span.block
        for entry in context.shared(outline)
        if entry.kind in ANNEXES and entry.opens_paragraph and not _FILING.match(entry.number)
        if (block := blocks[entry.span.block]).story == "body" and len(block.text) < _MAX_TITLE
    ]


def annex_of(context: CheckContext, offset: int) -> int:
    """Returns which annex holds this offset, from 1; 0 for the main text."""
    return bisect_right(context.shared(annexes), context.index(offset))


def is_in_a_form(context: CheckContext, offset: int) -> bool:
    """Returns whether this offset is in an annex whose title calls it a form."""
    if not (annex := annex_of(context, offset)):
        return False
    start = context.shared(annexes)[annex - 1]
    title = context.document.blocks[start : start + _TITLE_BLOCKS]
    return any(len(block.text) < _MAX_TITLE and _FORM.search(block.text) for block in title)
