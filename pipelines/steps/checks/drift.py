"""Names and defined terms that drift: by a letter, or in their capitals."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from apostil.pipelines.steps.checks import instrument
from apostil.pipelines.steps.checks.context import CheckContext
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.checks.term_definitions import definitions, is_contract
from apostil.pipelines.steps.checks.word_lists import listed
from apostil.pipelines.steps.languages import FUNCTION_WORDS, english_words

_NAME_BEFORE = re.compile(r"(?:(?<![\w&.'-])[A-ZÀ-Ý][\w&'-]*,? ){1,5}$")
_HUMPED = re.compile(r"[a-z][A-Z]")
_ADDRESS = re.compile(r"[/@.]$")
# Unlike "the effective date of the merger" and "the applicable time period".
_STANDS_ALONE = re.compile(r"[,.;:)]| (?:shall|will|may|must|is|are|has|have|and|or|to|as|with|under|by)\b")
_PLAIN_ADJECTIVES = ("relevant ", "applicable ", "other ", "such ", "new ", "existing ", "additional ")
_MIN_LETTERS = 8  # in a firm's name; shorter ones differ by a letter and are two firms
_MAX_FIRMS = 100  # more are a directory, and each pair is compared
_MIN_USES = 5  # of the usual form, for each use of the other
_MAX_SLIPS = 2


def name_drift(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each use of the rarer form of a firm's name or a defined term."""
    yield from _firms(context)
    if context.shared(is_contract):
        yield from _capitals(context)


def _firms(context: CheckContext) -> Iterator[CheckHit]:
    """Yields the names before "Limited", "Inc." or the like that are a letter away from an earlier one."""
    places: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    for start, form in context.occurrences(listed("company-forms", "en", "fr", "de")):
        if context.text[start].isupper() and (named := _NAME_BEFORE.search(context.before(start, 80))):
            first = start - len(named[0])
            places[tuple(context.letters[first:start].split())].append((first, start + len(form)))
    if len(places) > _MAX_FIRMS:
        return
    ranked = sorted(places, key=lambda name: (-len(places[name]), places[name][0]))
    for position, name in enumerate(ranked):
        usual = next((other for other in ranked[:position] if _is_a_letter_away(name, other)), None)
        if usual and len(places[name]) <= _MAX_SLIPS:
            first, last = places[usual][0]
            model = f"“{context.text[first:last]}” ({context.block(first).location})"
            for start, end in places[name]:
                if not context.accepts(typed := context.text[start:end]):
                    comment = f"“{typed}” differs by a letter from {model}. Use the right name throughout."
                    yield CheckHit(context.spans(start, end), comment, key=name)


def _is_a_letter_away(name: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Returns whether two names differ by a slip, unlike "Fund II" and "Fund III"."""
    differing = [pair for pair in zip(name, other, strict=False) if pair[0] != pair[1]]
    if len(name) != len(other) or len(differing) != 1 or len("".join(name)) < _MIN_LETTERS:
        return False
    one, two = differing[0]
    return min(len(one), len(two)) > 3 and (one + two).isalpha() and OSA.distance(one, two) == 1


def _capitals(context: CheckContext) -> Iterator[CheckHit]:
    """Yields the few uses of a term that lack some of its capitals, as "business Day" and "Paypal" do."""
    terms, defining = dict[str, str](), defaultdict(set)
    for term, start, style in context.shared(definitions):
        letters = context.letters[start : start + len(term)]
        has_inner_capital = not term.isupper() and (" " in term or _HUMPED.search(term))
        if style != "mentions" and has_inner_capital and letters == term.lower():
            terms |= dict.fromkeys([letters, f"{letters}s", letters.removesuffix("s")], term)
            defining[term.removesuffix("s")].add(context.index(start))
    right, slips = Counter[str](), defaultdict(list)
    for start, letters in context.occurrences(terms):
        term, typed = terms[letters], context.text[start : start + len(letters)]
        if typed.startswith(term.removesuffix("s")):
            right[term] += 1
        elif context.index(start) in defining[term.removesuffix("s")]:
            continue
        elif typed.partition(" ")[2].removesuffix("s") in context.shared(_terms):
            continue  # "new Service" is a term and an adjective
        elif _lacks_capitals(context, start, typed, term):
            slips[term, typed.islower()].append((start, typed))
    for (term, is_plain), found in slips.items():
        # A period is counted in one way, however it is typed. Other plain words may be meant as such.
        is_a_unit = term.removesuffix("s").endswith(" Day")
        is_rare = len(found) <= _MAX_SLIPS and right[term] >= (_MIN_USES if is_plain else 2) * len(found)
        for start, typed in found:
            if (is_a_unit and right[term] > 1) or (is_rare and _means_the_term(context, start, typed)):
                comment = f"“{typed}” lacks the capitals of the defined term “{term}”."
                yield CheckHit(context.spans(start, start + len(typed)), comment, key=term)


def _lacks_capitals(context: CheckContext, start: int, typed: str, term: str) -> bool:
    """Returns whether these words are in the contract's own prose, with a small letter for a capital."""
    block, end = context.block(start), start + len(typed)
    if (
        block.heading
        or block.story != "body"
        or typed.startswith(_PLAIN_ADJECTIVES)
        or context.accepts(typed)
    ):
        return False
    pairs = zip(typed.split(), term.split(), strict=False)
    is_lowered = any(
        mine not in FUNCTION_WORDS and sum(map(str.isupper, mine)) < sum(map(str.isupper, its))
        for mine, its in pairs
    )
    is_apart = not _ADDRESS.search(context.before(start, 1)) and not re.match(
        r"\.\w|@", context.after(end, 2)
    )
    is_spelled_so = typed.lower().startswith(term.lower().removesuffix("s"))
    return (
        is_lowered
        and is_apart
        and is_spelled_so
        and not (typed.islower() and instrument.annex_of(context, start))
    )


def _means_the_term(context: CheckContext, start: int, typed: str) -> bool:
    """Returns whether words are the term: they have some of its capitals, or stand alone after "the"."""
    before = context.before(start, 6)
    first, _, rest = typed.partition(" ")
    # In "Acme software" and "Your content", the capital is the first word's own.
    is_whose = rest.islower() and (first.isupper() or first in {"Your", "Our"} or _is_a_name(context, first))
    if not typed.islower() and not is_whose:
        return before[-2:-1].isalpha() or not typed[1:].islower()  # a sentence gives any word a capital
    return before.endswith(" the ") and bool(_STANDS_ALONE.match(context.text, start + len(typed)))


def _is_a_name(context: CheckContext, word: str) -> bool:
    """Returns whether a word is no common one, or is a term by itself."""
    return word.istitle() and (word.lower() not in english_words() or word in context.shared(_terms))


def _terms(context: CheckContext) -> set[str]:
    """Returns the defined terms, in the singular."""
    return {found.term.removesuffix("s") for found in context.shared(definitions)}
