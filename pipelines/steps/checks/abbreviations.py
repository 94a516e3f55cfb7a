"""Abbreviations that are never spelled out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter

from apostil.pipelines.steps.checks import instrument
from apostil.pipelines.steps.checks.context import CheckContext, wordset
from apostil.pipelines.steps.checks.hit import CheckHit
from apostil.pipelines.steps.languages import FUNCTION_WORDS, english_words

_CAPITALS = re.compile(r"[A-Z](?<!\w.)[A-Z]{2,5}(?=s?(?!\w))")
_FAMILIAR = wordset(
    """USA UAE USSR NATO UNESCO UNICEF OECD NASA FBI CIA BBC CNN NHS IRS SEC WHO WTO IMF NGO HMRC EUR USD
    GBP CHF JPY CAD AUD CNY INR VAT GDP IBAN BIC SWIFT SEPA ATM PIN CEO CFO CTO COO LLC LLP PLC LTD INC
    GMT UTC CET CEST BST EST EDT PST PDT CST CDT MST FAQ ASAP RSVP FYI DIY VIP MBA PHD ISBN ISSN DOI ISO
    DIN ANSI IEEE PDF HTML XML CSS CSV JSON SQL HTTP HTTPS FTP URL URI WWW API USB CPU GPU RAM ROM DVD GPS
    SMS LAN WLAN VPN DNS TCP PHP DLL ASCII GUID UTF JPEG JPG PNG GIF TIFF SVG RGB CMYK ZIP DOC DOCX XLS
    XLSX PPT PPTX RTF DOS GUI LCD LED IBM SAP GNU MIT AWS DNA RNA HIV AIDS COVID MRI GDPR TBD TBC TODO
    FIXME TVA TTC SARL SAS EURL SCI RCS SIRET SIREN RIB CDD CDI PME SMIC RGPD CNIL INSEE URSSAF SNCF ONU
    OTAN PIB CEDEX PDG BGB HGB ZPO AGB DSGVO GMBH OHG HRB PKW LKW PLZ EDV BRD DDR TÜV ARD ZDF CDU CSU SPD
    FDP REF YES OFF NEW END ONE TWO SET GET ADD SUM MAX MIN NOW OUT USE TOP RED BIG LOW"""
)
_NUMERAL = re.compile(r"[IVXLC]+|(.)\1+")
_EXPLAINED_AFTER = re.compile(
    r"s?(?:[”\"»']| »| ?\(\w|:| ?=| [-–—] |\t| (?:stands for|means|is (?:an?|the|short)|steht für"
    r"|signifie)\b|, (?:or|the|an?) )"
)
_EXPLAINED_BEFORE = re.compile(r"(?:\((?:\w+ )?|[“\"„«] ?|, or |\[| [-–—] )$")
# After an article it stands for a thing. Without one it is more often the name of a firm or a product.
_ARTICLE = re.compile(
    r"\b(?i:the|an?|our|your|its|their|this|each|any|every|all|les?|la|une?|du|des|au|chaque|notre|votre"
    r"|de[mnr]|die|das|eine?[mnrs]?|jede[mnrs]?|unsere?) (?:[a-zà-ÿ]+ )?$|\b[lL]'$"
)
_IN_A_NAME = re.compile(r"[-/_(]|\.\w| ?\d| [A-Z]")
_SMALL_WORDS = wordset("of and for the on in to de du des la le les et d l für und der zur von s")
_SHORT_DOCUMENT = 400  # words; in a longer one, an abbreviation that is used once or twice is an aside
_MAX_USES = 10  # one that is used more often is the subject, which its readers know
_MAX_SEARCHED = 200  # each takes a pass over the text
_MAX_COMMENTS = 3  # comments; more abbreviations than this share one


def abbreviations(context: CheckContext) -> Iterator[CheckHit]:
    """Yields the uses of each obscure abbreviation, or one hit for all if there are many."""
    if context.shared(instrument.amends_another):
        return
    places: dict[str, list[int]] = defaultdict(list)
    for match in _CAPITALS.finditer(context.text):
        places[match[0]].append(match.start())
    least = 1 if len(context.words) < _SHORT_DOCUMENT else 3
    unexplained = {
        short: used
        for short, starts in places.items()
        if least <= len(starts) <= _MAX_USES and _is_obscure(context, short, len(starts))
        if (used := _unexplained_uses(context, short, starts))
    }
    if unexplained:
        shorts = list(unexplained)[:_MAX_SEARCHED]
        spelled_out = _spelled_out(context, set(shorts))
        unexplained = {short: unexplained[short] for short in shorts if short not in spelled_out}
    if len(unexplained) > _MAX_COMMENTS:
        short, (start, *_) = next(iter(unexplained.items()))
        commonest = Counter({name: len(places[name]) for name in unexplained}).most_common(20)
        listed = ", ".join(name for name, _ in commonest) + (" and others" if len(unexplained) > 20 else "")
        yield CheckHit(
            context.spans(start, start + len(short)), f"These abbreviations are never spelled out: {listed}."
        )
        return
    for short, used in unexplained.items():
        for start in [used[0], *(other for other in places[short] if other != used[0])]:
            yield CheckHit(context.spans(start, start + len(short)), f"“{short}” is never spelled out.")


def _is_obscure(context: CheckContext, short: str, count: int) -> bool:
    """Returns whether capitals are neither a well-known abbreviation nor a word or name."""
    if (
        short in _FAMILIAR
        or context.accepts(short)
        or short.lower() in FUNCTION_WORDS
        or _NUMERAL.fullmatch(short)
    ):
        return False
    return context.vocabulary[short.lower()] <= count and not (
        len(short) > 3 and short.lower() in english_words()
    )


def _unexplained_uses(context: CheckContext, short: str, starts: list[int]) -> list[int]:
    """Returns where an abbreviation stands for a thing; nowhere if any use explains it."""
    used = []
    for start in starts:
        before, after = context.before(start, 24), context.after(start + len(short), 16)
        in_glossary = not before and not after and context.block(start).cell
        if _EXPLAINED_AFTER.match(after) or _EXPLAINED_BEFORE.search(before) or in_glossary:
            return []
        if (_ARTICLE.search(before) and not _IN_A_NAME.match(after) and not before.isupper()) or after[
            :1
        ] == "s":
            used.append(start)
    return used if used and context.language(used[0]) in {"en", "fr", "de"} else []


def _spelled_out(context: CheckContext, shorts: set[str]) -> set[str]:
    """Returns the abbreviations whose letters open a run of words, with or without its small words."""
    words = context.words
    weighty = [word for word in words if word not in _SMALL_WORDS]
    found: set[str] = set()
    for run in (words, weighty):
        initials = "".join(map(itemgetter(0), run))
        for short in shorts - found:
            for match in re.finditer(short.lower(), initials):
                if _is_expansion(context, short, run[match.start() : match.end()]):
                    found.add(short)
                    break
    return found


def _is_expansion(context: CheckContext, short: str, words: list[str]) -> bool:
    """Returns whether these words spell the abbreviation out.

    Three initials come together by chance in any long text, so there the words must be capitalised.
    """
    if (
        short.lower() in words
        or FUNCTION_WORDS.intersection(words) - _SMALL_WORDS
        or _SMALL_WORDS & {words[0], words[-1]}
    ):
        return False
    if len(short) > 3 or len(context.words) < _SHORT_DOCUMENT:
        return True
    title = " ".join(word if word in _SMALL_WORDS else word.title() for word in words)
    return title in context.shared(_titles) or (not title.istitle() and title in context.text)


def _titles(context: CheckContext) -> set[str]:
    """Returns each three capitalised words in a row."""
    runs = re.findall(r"[A-Z][a-zà-ÿ]++(?:[ -](?:[a-z]{2,3} ){0,2}[A-Z][a-zà-ÿ]++){2,}", context.text)
    titles = [[word for word in re.split("[ -]", run) if word.istitle()] for run in runs]
    return {" ".join(words[n : n + 3]) for words in titles for n in range(len(words) - 2)}
