"""References that lead to a clause, but not to the one that their words describe."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from apostil.pipelines.steps.checks import instrument
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.outline import (
    OutlineEntry,
    canonical,
    heading_of,
    opens_a_clause,
    outline,
)
from apostil.pipelines.steps.checks.term_definitions import definitions, stems
from apostil.pipelines.steps.languages import FUNCTION_WORDS

Cited = tuple[str, int, int]  # a clause's number, and where the reference to it starts and ends

_CAPTION = re.compile(r" ?[(\[][“\"]?([A-ZÀ-Ý][^()\[\]\n“”\"]{2,80}?)\.?[”\"]?[)\]]")
_THIS = re.compile(r"(?i)\b(?:this|présente?|dieser|diesem) $")
_POINTS = re.compile(r"[”\"]? (?:shall )?(?:ha(?:s|ve) the meaning|is defined|as defined)[a-z ]{0,40} in ")
_DIRECTION = re.compile(r",? (above|below)(?=[,.;)])")
_MAX_NAMESAKES, _MAX_BLOCKS = 20, 50  # clauses with one number, and paragraphs in one, that are looked at
_MAX_CAPTION = 8  # words


def wrong_captions(context: CheckContext, references: Sequence[Cited]) -> Iterator[CheckHit]:
    """Yields a hit for each reference such as "clause 5 (Liability)" whose clause has another heading."""
    captioned = [
        (cited, caption) for cited in references if (caption := _CAPTION.match(context.text, cited[2]))
    ]
    if not captioned:
        return
    headings: dict[str, str] = {}
    numbers: dict[frozenset[str], str] = {}
    own: dict[str, set[str]] = defaultdict(set)  # the gist of each clause's headings
    within: dict[str, set[str]] = defaultdict(set)  # and of those of the clauses in it
    for entry in context.shared(_clauses):
        if heading := heading_of(entry):
            number, gist = canonical(entry.number), _gist(heading)
            headings.setdefault(number, heading)
            numbers.setdefault(gist, entry.number.rstrip("."))
            own[number] |= gist
            for outer in _lineage(number):
                within[outer] |= gist
    right, wrong = 0, []
    for (number, start, end), caption in captioned:
        gist = _gist(caption[1])
        shared = {
            word for word in gist if word in within[number] or any(word in own[n] for n in _lineage(number))
        }
        has_items = context.text[end - 1] == ")"  # which may have captions of their own
        if shared == gist or (shared and gist not in numbers):
            right += 1
        elif number in headings and _is_a_title(caption[1]) and not has_items:
            wrong.append((number, start, caption, numbers.get(gist)))
    for number, start, caption, meant in wrong:
        # Words in brackets may be any aside, unless they are a heading or the document cites by headings.
        if meant or right > 2 * len(wrong):
            comment = f"The heading of {number} is “{headings[number]}”, not “{caption[1]}”"
            comment += f", which heads {meant}." if meant else "."
            yield CheckHit(context.spans(start, caption.end()), comment)


def misplaced(context: CheckContext, references: Sequence[Cited]) -> Iterator[CheckHit]:
    """Yields a hit for each "this Section 6.7.1" that stands in another clause."""
    own = [cited for cited in references if _THIS.search(context.before(cited[1], 10))]
    if not own or context.shared(instrument.amends_another):
        return
    for number, start, end in own:
        if not (entry := _opening(context, start)):
            continue
        here, block, span = canonical(entry.number), context.block(start), context.spans(start, end)[0]
        if _is_kin(number.rstrip(ascii_uppercase), here) or not (entry.name or entry.number[0].isdigit()):
            continue
        # Numbered paragraphs under an article, and articles under a chapter, are counted apart.
        names = {other.name.lower() for other in context.shared(_by_number)[number][:_MAX_NAMESAKES]}
        if "." not in here and ("." in number or names != {entry.name.lower()}):
            continue
        # The cited clause may open in the middle of a paragraph.
        since = " ".join(
            b.text
            for b in context.document.blocks[max(entry.span.block, span.block - _MAX_BLOCKS) : span.block]
        )
        opens = rf"(?:^|[.:;] |\n)(?:(?i:section|article) )?{re.escape(number)}\.?\s+[A-Z(]"
        if not re.search(opens, f"{since}\n{block.text[: span.start]}"):
            words = f"{context.before(start, 10).split()[-1]} {context.text[start:end]}"
            comment = f"“{words}” stands in {entry.number.rstrip('.')}. Correct the number."
            yield CheckHit(context.spans(start, end), comment, key=(number, here))


def wrong_directions(context: CheckContext, references: Sequence[Cited]) -> Iterator[CheckHit]:
    """Yields a hit for each "Section 5.2 above" whose clause is below, and the other way round."""
    for number, start, end in references:
        word = _DIRECTION.match(context.text, end)
        if not word or "." not in number or not (entry := _opening(context, start)):
            continue
        places = context.shared(_by_number)[number]
        if len(places) == 1 and not _is_kin(number, canonical(entry.number)):
            where = "above" if places[0].span < entry.span else "below"
            if where != word[1] and not instrument.annex_of(context, start):
                comment = f"{context.text[start:end]} is {where}. Correct the number or the word."
                yield CheckHit(context.spans(start, word.end()), comment[0].upper() + comment[1:])


def wrong_pointers(context: CheckContext, references: Sequence[Cited]) -> Iterator[CheckHit]:
    """Yields a hit for each "has the meaning given in Section 4.2" whose term another clause defines."""
    found = context.shared(definitions)
    places: dict[str, list[int]] = {}
    for term, start, style in found:
        if style != "points" and context.block(start).story == "body":
            places.setdefault(term, []).append(start)
    starts = [start for _, start, _ in references]
    for term, start, style in found:
        at = bisect_right(starts, start)
        if style != "points" or term not in places or at == len(starts):
            continue
        number, first, last = references[at]
        if (
            not _POINTS.fullmatch(context.text, start + len(term), first)
            or context.after(last, 1) not in ".;"
        ):
            continue
        homes = [entry and canonical(entry.number) for entry in (_opening(context, p) for p in places[term])]
        if all(home and "." in home and not _is_kin(number, home) for home in homes) and "." in number:
            comment = f"“{term}” is defined in {homes[0]}, not in {context.text[first:last]}."
            yield CheckHit(context.spans(first, last), comment)


def _opening(context: CheckContext, offset: int) -> OutlineEntry | None:
    """Returns the entry that opens the clause at an offset, if the reader's location names it too."""
    clauses, block = context.shared(_clauses), context.block(offset)
    place = bisect_right(clauses, context.index(offset), key=lambda entry: entry.span.block)
    if not place or block.story != "body":
        return None
    entry = clauses[place - 1]
    is_located = re.search(rf"(?<![\w.]){re.escape(entry.number.rstrip('.'))}(?!\w|\.\d)", block.location)
    return entry if is_located else None


def _clauses(context: CheckContext) -> list[OutlineEntry]:
    """Returns the entries that surely open a clause."""
    blocks = context.document.blocks
    return [
        entry
        for entry in context.shared(outline)
        if opens_a_clause(entry) and blocks[entry.span.block].story == "body"
        if entry.opens_paragraph and not blocks[entry.span.block].continued
    ]


def _by_number(context: CheckContext) -> dict[str, list[OutlineEntry]]:
    found = defaultdict(list)
    for entry in context.shared(_clauses):
        found[canonical(entry.number)].append(entry)
    return found


def _lineage(number: str) -> list[str]:
    """Returns "4", "4.2" and "4.2.1" for "4.2.1"."""
    parts = number.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _is_kin(number: str, other: str) -> bool:
    """Returns whether two clauses are the same, or one is inside the other."""
    return f"{number}.".startswith(f"{other}.") or other.startswith(f"{number}.")


def _gist(title: str) -> frozenset[str]:
    words = [word for word in re.findall(r"[^\W\d]+", title.lower()) if word not in FUNCTION_WORDS]
    return frozenset(stem[:6] for stem in stems(" ".join(words)))


def _is_a_title(words: str) -> bool:
    return len(words.split()) <= _MAX_CAPTION and not any(map(str.isdigit, words))
