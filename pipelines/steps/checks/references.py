"""References to parts of the document that do not exist."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from apostil.pipelines.steps.checks import captions, instrument
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.outline import (
    ANNEXES,
    CLAUSE,
    KINDS,
    NUMBER,
    canonical,
    opens_a_clause,
    outline,
)
from apostil.pipelines.steps.checks.term_definitions import is_contract

_CITED = rf"(?P<number>{NUMBER})(?P<items>(?: ?\((?:[a-z]{{1,2}}|[ivx]{{3,5}}|[A-Z]|\d\d?)\)){{0,5}})"
_FIRST = re.compile(rf"\.? {{0,3}}(?:(?:N[or]\.|[Nn]°) ?)?{_CITED}")
_TITLE = r"(?: \([^()\n]{5,80}\))?"
_NEXT = re.compile(rf"{_TITLE}(?:,? (?:and|or|to|through|et|ou|à|und|oder|bis|&) |, ){_CITED}")
_QUANTITY = re.compile(
    r"[,/:-]\d|\.\d|'|-\w| ?%| (?:[a-z]+ )?(?:days?|weeks?|months?|years?|hours?|times|jours?|mois|ans)\b"
    r"| (?:Tage?n?|Wochen?|Monate?n?|Jahre?n?)\b"
)
_MORE = (
    r"(?:,? ?(?:\([^()\n]{1,80}\)|and\b|or\b|to\b|through\b|et seq\.?|et suivants|et\b|und\b|ff?\.|Abs\."
    r"|Absatz|Satz|S\."
    r"|Nr\.|lit\. \w|al\.|alinéa|[Pp]ara(?:graph)?\b\.?|[Ss]ections?\b|[Aa]rticles?\b|§|\d[\w.-]*+)){0,12}"
)
_OURS = (
    r"(?i:this|these|the present|la présente|ce|cette|présente?s?|dies\w+|vorliegenden|schedule|annexe?"
    r"|appendix"
    r"|(?:the |l')(?:agreement|contract|lease|terms|accord|annexe)|la convention|contrat|vertrag\w*"
    r"|vereinbarung)\b"
)
_ELSEWHERE_AFTER = re.compile(
    rf"{_MORE},? (?:(?:of|de|du|des|der) (?!{_OURS})|(?:in|to|under|from) (?:the (?!Agreement|Contract)[A-Z]"
    r"|\[)"
    r"|there(?:of|to|under|in)\b|[A-Z][a-zä]{0,6}[A-Z]"
    r"|\w+(?:gesetz|ordnung|gesetzbuch)\b|C(?:ode|\.) |Township\b)"
)
_ELSEWHERE_BEFORE = re.compile(
    r"(?:\b(?:Code|Act|Regulations?|Regs?\.|Rules?|Directive|Law|Statutes?|Constitution|Convention|Treaty"
    r"|Standard)"
    r"|[A-Z]\.?[A-Z]\.?|(?:Title|Part|RFC|ISO) [\dIVX]+|\d{4}\)?|\]),? \(?§?$"
)
_BROKEN_FIELD = re.compile(
    r"Error! (?:Reference source not found|Bookmark not defined)|Error: Reference source not found"
    r"|Erreur ! (?:Source du renvoi introuvable|Signet non défini)"
    r"|Fehler! (?:Verweisquelle konnte nicht gefunden werden|Textmarke nicht definiert)"
)
_AS_A_VERB = re.compile(r"\b(?:to|will|shall|please) (?:schedule|table|exhibit) \d+ (?!unless)[a-z]{3,}s\b")
_REDACTED_ITEM = re.compile(rf"(?m)(?:^|\.) *(?:{instrument.REDACTION.pattern})\.? *$")
_MAX_OVERSHOOT = 10  # clauses; a number further past the last is a statute's
_LABEL_BLOCKS = 3
_PICTURES = {"figure", "table"}


class Reference(NamedTuple):
    """One number that the text cites."""

    name: str  # in lower case
    number: str
    items: str  # "(a)(ii)"
    start: int
    end: int
    after: int  # the end of the list that it is in
    before: int  # and the start


def cross_references(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each broken field, and each reference to a number that is not there."""
    if "! " in context.text or "Error: " in context.text:
        for match in _BROKEN_FIELD.finditer(context.text):
            yield CheckHit(
                context.spans(*match.span()), "This reference is broken: what it pointed to is gone."
            )
    references = list(references_in(context))
    if not references:
        return
    targets = _Targets(context)
    resolved: dict[str, set[str]] = defaultdict(set)
    dangling, foreign, to_clauses = [], set(), []
    for reference in references:
        kind = KINDS[reference.name]
        if targets.has(kind, reference.number, reference.items):
            resolved[kind].add(reference.number)
            if kind == CLAUSE and not is_to_another_document(context, reference):
                to_clauses.append((reference.number, reference.start, reference.end))
        elif is_to_another_document(context, reference):
            foreign.add((kind, reference.number))
        elif kind in ANNEXES and not _cites_an_annex(context, reference):
            continue
        elif targets.could_have(kind, reference) and context.language(reference.start) != "other":
            dangling.append(reference)
    yield from captions.wrong_captions(context, to_clauses)
    yield from captions.misplaced(context, to_clauses)
    yield from captions.wrong_directions(context, to_clauses)
    yield from captions.wrong_pointers(context, to_clauses)
    dangling = [ref for ref in dangling if (KINDS[ref.name], ref.number) not in foreign]
    missing: dict[str, set[str]] = defaultdict(set)
    for reference in dangling:
        missing[KINDS[reference.name]].add(reference.number)
    for name, number, items, start, end, _, before in dangling:
        # Where most references lead nowhere, they are to another text, or the numbers could not be read.
        if len(missing[KINDS[name]]) <= max(3, len(resolved[KINDS[name]]) // 2):
            cited = context.text[before : before + len(name)].removesuffix("s")
            cited += (
                context.text[start + len(name) : end] if start == before else f" {context.text[start:end]}"
            )
            comment = f"This document has no {cited}. Correct the reference, or add what it refers to."
            key: Hashable = KINDS[name], number, items
            if KINDS[name] in ANNEXES and not context.shared(instrument.annexes):
                key = "not attached"  # the schedules are all in other files, which is one matter
            yield CheckHit(context.spans(start, end), comment, key=key)


def references_in(context: CheckContext) -> Iterator[Reference]:
    """Yields each reference to a clause, schedule, figure or table, in reading order."""
    text = context.text
    signs = [(match.start(), "§") for match in re.finditer("§", text)]
    for opening, name in sorted(context.occurrences(KINDS) + signs):
        position = opening + len(name)
        match = _FIRST.match(text, position)
        if (
            not match
            or (text[position] == "." and len(name) > 4)
            or context.block(opening).story == "contents"
        ):
            continue
        if text[opening].islower() and _AS_A_VERB.search(
            context.before(opening, 8) + context.after(opening, 40)
        ):
            continue
        listed = [match]
        while len(listed) < 20 and (match := _NEXT.match(text, match.end())):
            if ("." in match["number"], match["number"].isalpha()) != (
                "." in listed[0]["number"],
                listed[0]["number"].isalpha(),
            ):
                break
            listed.append(match)
        for match in listed:
            first = match is listed[0]
            if _QUANTITY.match(text, match.end()) or not (
                first or name[-1] in "snx§" or "." in match["number"]
            ):
                break
            number, items = canonical(match["number"]), match["items"].replace(" ", "")
            start = opening if first else match.start("number")
            yield Reference(name, number, items, start, match.end(), listed[-1].end(), opening)


def is_to_another_document(context: CheckContext, reference: Reference) -> bool:
    """Returns whether the words around a reference show that it is to a statute or another contract."""
    after = context.after(reference.after, 200)
    return bool(
        (context.shared(_amends_another) and not after.startswith((" of this", " du présent", " dieses")))
        or _ELSEWHERE_AFTER.match(after)
        or _ELSEWHERE_BEFORE.search(context.before(reference.before, 24))
    )


def _cites_an_annex(context: CheckContext, reference: Reference) -> bool:
    """Returns False for the label of a filing, and for what an attached form will have attached in turn."""
    is_a_label = not context.before(reference.start, 1) and context.index(reference.start) < _LABEL_BLOCKS
    return not is_a_label and not instrument.is_in_a_form(context, reference.start)


def _amends_another(context: CheckContext) -> bool:
    return context.shared(instrument.amends_another) or bool(context.occurrences(["this letter"]))


def _is_a_whole_contract(context: CheckContext) -> bool:
    """Returns whether this is a contract itself, and no PDF, whose numbers may be pictures."""
    speaks_of_itself = context.occurrences(["this agreement", "this contract"])
    return bool(speaks_of_itself) and context.document.format != "pdf" and context.shared(is_contract)


def _located_items(context: CheckContext) -> set[str]:
    """Returns the items, such as "10.4(d)", in which the reader has located a block."""
    locations = "\n".join({block.location for block in context.document.blocks})
    return set(re.findall(r" ([\d.]+\(\w+\))", locations.lower()))


class _Targets:
    """All that a reference could mean."""

    def __init__(self, context: CheckContext) -> None:
        self.context = context
        self.numbers: dict[str, set[str]] = defaultdict(set)
        self.names: set[str] = set()  # how the words before numbers start
        self.clauses: list[tuple[str, int, bool]] = []  # number, block, whether a name comes before it
        self.places: dict[str, list[int]] = defaultdict(list)  # number: positions in `clauses`
        self.items: dict[str, set[str]] = {}
        parent = ""
        for entry in context.shared(outline):
            number = canonical(entry.number.strip("()."))
            if entry.kind == "item":
                self.numbers[CLAUSE].add(f"{parent}.{number}")
                continue
            parts = number.split(".")
            self.numbers[entry.kind].update(".".join(parts[:n]) for n in range(1, len(parts) + 1))
            self.names.add(entry.name.lower()[:3])
            if not opens_a_clause(entry):
                continue
            # Under "Article 2" or at a lower level, paragraph "1." is cited as 2.1.
            if entry.name or (not parent.isalpha() and context.document.blocks[entry.span.block].depth == 1):
                parent = number
            else:
                self.numbers[CLAUSE].add(f"{parent}.{number}")
            self.places[number].append(len(self.clauses))
            self.clauses.append((number, entry.span.block, bool(entry.name)))

    def has(self, kind: str, number: str, items: str) -> bool:
        """Returns whether the document has this part."""
        numbers = self.numbers[kind]
        if kind != CLAUSE:
            # "Figure 2b" is in Figure 2, and an appendix may be headed by its letter alone.
            whole = number.rstrip("ABCDEFGH") if kind in _PICTURES else number.partition(".")[0]
            return (
                number in numbers or whole in numbers or (whole.isalpha() and whole in self.numbers[CLAUSE])
            )
        if number not in numbers:
            return number[-1].isalpha() and number[:-1] in numbers
        item = items[1:].partition(")")[0].lower()
        if not item or not self._items_in(number) or item in self._items_in(number):
            return True
        return f"{number}({item})" in self.context.shared(_located_items)

    def could_have(self, kind: str, reference: Reference) -> bool:
        """Returns whether the document numbers things of this kind in this way."""
        numbers, top = self.numbers[kind], reference.number.partition(".")[0]
        if re.fullmatch(r"\d\d[A-Z]", top):
            return False  # an official form, such as Schedule 13D
        if kind != CLAUSE and not numbers:
            return kind not in _PICTURES and self.context.shared(is_contract)
        if kind not in {CLAUSE, *_PICTURES} and numbers.isdisjoint("1A"):
            return False  # this is one appendix of a larger document
        if not top.isdecimal():
            return kind != CLAUSE and any(number[0].isalpha() for number in numbers)
        if kind != CLAUSE:
            return int(top) < 100
        cites_law = reference.name in {"§", "art"} and reference.name not in self.names
        if not self.clauses:
            return reference.name == CLAUSE and self.context.shared(_is_a_whole_contract)
        is_near = any(
            str(int(top) - step) in numbers for step in range(_MAX_OVERSHOOT if int(top) < 100 else 2)
        )
        return {"1", "2"} <= numbers and not cites_law and is_near

    def _items_in(self, number: str) -> set[str]:
        """Returns the letters of a clause's items, whether they open a paragraph or run on in one."""
        if number not in self.items:
            blocks, found, is_redacted = self.context.document.blocks, set[str](), False
            for place in self.places[number]:
                end = place + 1
                while end < len(self.clauses) and self._is_under(end, place):
                    end += 1
                stop = self.clauses[end][1] if end < len(self.clauses) else len(blocks)
                text = "".join(f"\n{b.label} {b.text}" for b in blocks[self.clauses[place][1] : stop])
                found.update(
                    re.findall(r"\((?<![\w)]\()(\w{1,4})\)", text), re.findall(r"\n ?(\w{1,4})[.)]\s", text)
                )
                is_redacted = is_redacted or bool(_REDACTED_ITEM.search(text))
            is_known = found & {"a", "i", "A"} and not is_redacted
            self.items[number] = {item.lower() for item in found} if is_known else set()
        return self.items[number]

    def _is_under(self, later: int, earlier: int) -> bool:
        """Returns whether a clause is under another, as 2.1 is under 2, or "1." under "Section 2"."""
        (number, _, named), (parent, _, parent_named) = self.clauses[later], self.clauses[earlier]
        return number.startswith(f"{parent}.") or (parent_named and not named)
