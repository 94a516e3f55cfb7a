"""The numbers of a document's clauses, schedules, figures and tables, whether typed or automatic."""

import re
from typing import NamedTuple

from apostil.pipelines.document import Span
from apostil.pipelines.document.model import FURNITURE
from apostil.pipelines.document.roman import roman_value
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.joined import LINE_BREAK

CLAUSE = "clause"
_NAMES = {
    CLAUSE: """clause clauses subclause section sections subsection article articles art paragraph paragraphs
        chapter chapters paragraphe paragraphes chapitre chapitres ziffer ziffern ziff abschnitt abschnitts
        abschnitte artikel artikels klausel kapitel kapitels §""",
    "schedule": "schedule schedules",
    "annex": "annex annexes annexe annexure anlage anlagen",
    "appendix": "appendix appendices appendice anhang anhangs",
    "exhibit": "exhibit exhibits",
    "attachment": "attachment attachments",
    "figure": "figure figures fig figs abbildung abbildungen abb",
    "table": "table tables tableau tableaux tabelle tabellen",
}
KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
ANNEXES = {"schedule", "annex", "appendix", "exhibit", "attachment"}
NUMBER = r"(?:(?:[A-Z][.-]?)?\d{1,4}(?:\.\d{1,3}){0,6}[A-Za-z]?|[IVX]{1,6}|[A-Z])(?!\w)"
_OPENING = (
    rf"[ \t\[]{{0,8}}(?:(?:(?P<name>[^\W\d]{{3,11}}\.?(?=\s)|§)[^\S\n]{{0,3}}(?:(?:N[or]\."
    rf"|[Nn]°)[^\S\n]?)?)?(?P<number>{NUMBER})"
    r"|(?P<item>\(?(?:[a-z]|[ivx]{2,7}|\d\d?)\)|[a-z]\.(?=\s)))(?P<punctuation>[.):]?)"
)
_LABEL = re.compile(_OPENING)
_PARAGRAPH = re.compile(f"\n{_OPENING}")
_LINE = re.compile(f"{LINE_BREAK}{_OPENING}")
_RUN_ON = re.compile(
    r"""(?P<before>\w*)[.:]? +(?P<number>(?P<parent>\d[\d.]*)\.1)(?P<punctuation>\.?)(?= [A-ZÀ-Ý"“„«])"""
)
_HEADING = re.compile(r"[\s.:–—-]*([A-ZÀ-Ý][^.:\t]{2,58}?)(?:[.:\t]|\s*$)")
_IN_A_SENTENCE = re.compile(
    r"\b(?:shall|will|may|must|is|are|means|has|have|agrees?|est|sont|ist|sind|wird)\b"
)
_IN_A_REFERENCE = re.compile(r" (?:of|and|or|through|above|below|du|de|des|der)\b")
_MID_SENTENCE = re.compile(r"(?:\d,|[^;] (?:and|or|to|through))\s*$")
_WORDS = re.compile(r"\s*(?!of )(?:[^\W\d]|[\"“„«(\[])")
_MAX_REST = 60  # characters
_NOTES = {"footnote", "endnote"}


class OutlineEntry(NamedTuple):
    """A number that opens a paragraph or a line."""

    kind: str  # a value of KINDS, or "item" for "(a)"
    name: str  # the word before the number, if any
    number: str  # "4.2", "B", "(a)"
    punctuation: str  # after it
    span: Span  # the typed number, or the first words after an automatic one
    rest: str  # how the text goes on
    automatic: bool = False
    opens_paragraph: bool = True  # rather than a line in one


def outline(context: CheckContext) -> list[OutlineEntry]:
    """Returns the entries in reading order. It errs on the side of more."""
    blocks = context.document.blocks
    entries = [*_automatic(context), *_typed(context)]
    # A page's number is no clause's, but a header may be the only place that names a schedule.
    entries = [e for e in entries if e.kind != CLAUSE or blocks[e.span.block].story not in FURNITURE]
    return sorted(entries, key=lambda entry: entry.span)


def opens_a_clause(entry: OutlineEntry) -> bool:
    """Returns whether an entry is a clause's number, and no figure or date that opens a line."""
    return entry.kind == CLAUSE and bool(entry.name or entry.automatic or _WORDS.match(entry.rest))


def heading_of(entry: OutlineEntry) -> str:
    """Returns the heading that follows an entry's number; "" where a sentence does."""
    heading = _HEADING.match(entry.rest)
    is_cut = heading and heading.end() == len(entry.rest) >= _MAX_REST
    return (
        " ".join(heading[1].split())
        if heading and not is_cut and not _IN_A_SENTENCE.search(heading[1])
        else ""
    )


def canonical(number: str) -> str:
    """Returns one spelling for equal numbers: "IV", "04" and "4.0" are all "4"."""
    if number and not number.strip("IVX"):
        return str(roman_value(number) or number)
    return ".".join([part.lstrip("0") or "0" for part in number.upper().split(".")]).removesuffix(".0")


def _kind(match: re.Match[str]) -> str | None:
    if match["item"]:
        return "item"
    return KINDS.get(match["name"].lower().rstrip(".")) if match["name"] else CLAUSE


def _automatic(context: CheckContext) -> list[OutlineEntry]:
    found = []
    for index, block in enumerate(context.document.blocks):
        if block.label and block.story not in _NOTES and (match := _LABEL.match(block.label)):
            number, span = (
                match["number"] or match["item"],
                Span(index, 0, len(block.text[:40].rsplit(" ", 1)[0])),
            )
            if kind := _kind(match):
                found.append(
                    OutlineEntry(
                        kind,
                        match["name"] or "",
                        number,
                        match["punctuation"],
                        span,
                        block.text[:_MAX_REST],
                        True,
                    )
                )
    return found


def _typed(context: CheckContext) -> list[OutlineEntry]:
    joined, found = context.joined, []
    text = "\n" + joined.text
    for pattern in (_PARAGRAPH, _LINE):
        for match in pattern.finditer(text):
            rest = text[match.end() : match.end() + _MAX_REST].partition("\n")[0]
            kind = _kind(match)
            if kind is None or (
                match["name"] and rest.lstrip()[:1].islower() and match["punctuation"] != ":"
            ):
                continue
            group = "item" if match["item"] else "number"
            if match[group].isalpha() and not match["name"] and not match["punctuation"]:
                continue  # the word "A" or "I"
            span = joined.spans(match.start("name" if match["name"] else group) - 1, match.end(group) - 1)[0]
            entry = OutlineEntry(kind, match["name"] or "", match[group], match["punctuation"], span, rest)
            if pattern is _LINE and _is_cited(text[max(match.start() - 16, 0) : match.start()], entry):
                continue
            found.append(entry if pattern is _PARAGRAPH else entry._replace(opens_paragraph=False))
            # "2. Price. 2.1 The price is …"
            first = _RUN_ON.search(rest) if ".1" in rest else None
            if first and first["parent"] == match["number"] and first["before"].lower() not in KINDS:
                start, end = (match.end() + offset for offset in first.span("number"))
                span, rest = joined.spans(start - 1, end - 1)[0], rest[first.end() :]
                found.append(OutlineEntry(CLAUSE, "", first["number"], first["punctuation"], span, rest))
    return found


def _is_cited(before: str, entry: OutlineEntry) -> bool:
    """Returns whether the end of a line has cut a reference such as "paragraph (b) of" in two."""
    if entry.kind == CLAUSE and _MID_SENTENCE.search(before):
        return True
    return "".join(before.lower().split()[-1:]) in KINDS or bool(_IN_A_REFERENCE.match(entry.rest))
