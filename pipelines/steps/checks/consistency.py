"""One term spelled or hyphenated in two ways."""

import re
from collections import defaultdict
from collections.abc import Iterator

from apostil.pipelines.document.folding import SOFT_HYPHEN
from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit

_CITATION = re.compile(r"\b[A-Z]\.?,? \((?:19|20)\d\d[a-z]?\)")  # a title follows, spelled by others
_HYPHEN = re.compile(r"-(?<=[^\W\d]-)([^\W\d]{2,30})(?![\w-])")
# With a hyphen these are other words.
_NOT_THE_SAME = wordset(
    """resign resigned resigns resigning recover recovered recreate recreation reform reformed resent
    resort release released releases represent represented reserve reserved resolve resolved recount
    recollect redress refund relay remark repress research restore retreat return review coop unionized
    into onto anyone everyday maybe notable another within without peutêtre"""
)
_BRITISH_ENDING = re.compile(r"(?<=\w{3})(?:is|(?<=l)ys)(?=(?:e[drs]?|ers|ing|ation(?:s|al)?)$)")
_BRITISH_OR_AMERICAN = """colour/color favour/favor honour/honor labour/labor behaviour/behavior
    neighbour/neighbor endeavour/endeavor harbour/harbor flavour/flavor centre/center fibre/fiber
    litre/liter theatre/theater defence/defense offence/offense catalogue/catalog judgement/judgment
    acknowledgement/acknowledgment fulfilment/fulfillment enrolment/enrollment instalment/installment
    wilful/willful cancelled/canceled cancelling/canceling travelled/traveled travelling/traveling
    labelled/labeled labelling/labeling modelled/modeled modelling/modeling grey/gray ageing/aging
    aluminium/aluminum artefact/artifact adviser/advisor focussed/focused sceptical/skeptical"""
_VARIANTS = {
    "en": _BRITISH_OR_AMERICAN,
    "fr": "clé/clef paiement/payement événement/évènement coût/cout maître/maitre connaître/connaitre",
    "de": """potenzial/potential potenziell/potentiell selbstständig/selbständig aufwendig/aufwändig
        grafik/graphik essenziell/essentiell substanziell/substantiell fotografie/photographie dass/daß
        muss/muß""",
}
_PAIRS = {
    first + ending: (second + ending, language)
    for language, listed in _VARIANTS.items()
    for first, second in (pair.split("/") for pair in listed.split())
    for ending in (
        ("", "e", "en", "er", "es") if language == "de" else ("", "s", "ed", "ing", "able", "al", "ly")
    )
}


def consistency(context: CheckContext) -> Iterator[CheckHit]:
    """Yields a hit for each use of the rarer of two spellings."""
    pairs = [
        pair
        for pair in (*_hyphenated(context), *_spelled(context))
        if not any(map(context.accepts, pair[:2]))
    ]
    spellings = {form.replace("-", " "): form for pair in pairs for form in pair[:2]}
    places: dict[str, list[int]] = defaultdict(list)
    for start, letters in context.occurrences(spellings):
        if _is_plain_use(context, start, spellings[letters]):
            places[spellings[letters]].append(start)
    for one, other, language in pairs:
        if not places[one] or not places[other]:
            continue
        usual, rare = sorted((one, other), key=lambda form: (-len(places[form]), places[form][0]))
        spoken = {context.language(places[form][0]) or "en" for form in (usual, rare)}
        if spoken == {language} or (language is None and len(spoken) == 1 and "other" not in spoken):
            first = places[usual][0]
            model = f"“{context.text[first : first + len(usual)]}” ({context.block(first).location})"
            # However many words it affects, -ise against -ize is one decision.
            key = "-ize" if one.replace("s", "z") == other.replace("s", "z") else rare
            for start in places[rare]:
                comment = f"“{context.text[start : start + len(rare)]}” is also written {model}. "
                comment += "Use either -ise or -ize throughout." if key == "-ize" else "Use one spelling."
                yield CheckHit(context.spans(start, start + len(rare)), comment, key=key)


def _hyphenated(context: CheckContext) -> Iterator[tuple[str, str, None]]:
    letters, known, seen = context.letters, context.vocabulary, set(_NOT_THE_SAME)
    for match in _HYPHEN.finditer(context.text):
        hyphen = match.start()
        head, tail = (
            letters[max(hyphen - 30, 0) : hyphen].rpartition(" ")[2],
            letters[hyphen + 1 : match.end()],
        )
        if head + tail in known and head + tail not in seen and len(head + tail) > 4:
            seen.add(head + tail)
            yield f"{head}-{tail}", head + tail, None


def _spelled(context: CheckContext) -> Iterator[tuple[str, str, str]]:
    known = context.vocabulary
    for word in sorted(_PAIRS.keys() & known.keys()):
        if _PAIRS[word][0] in known:
            yield word, *_PAIRS[word]
    for word in [word for word in known if "z" in word]:
        british = word.replace("iz", "is").replace("yz", "ys")
        if british != word and british in known and _BRITISH_ENDING.search(british) and british != "analyses":
            yield british, word, "en"


def _is_plain_use(context: CheckContext, start: int, form: str) -> bool:
    """Returns whether a word is not in a name, an address or a compound, nor broken over two lines."""
    end = start + len(form)
    typed, before, after = context.text[start:end], context.before(start, 20), context.after(end, 12)
    if typed.lower() != form or SOFT_HYPHEN in context.as_typed(start, end):
        return False
    if re.search(r"[-/.@:<=\\]$", before) or re.match(r"[-/@(=>]|[.:]\w", after):
        return False
    if _CITATION.search(context.before(start, 120)):
        return False
    if typed.islower() or context.language(start) == "de":
        return True
    in_name = re.search(r"[A-Z]\w* (?:(?:of|for|and) )?$", before) or re.match(r" (?:of |for )?[A-Z]", after)
    return typed.replace("-", "")[1:].islower() and not in_name
