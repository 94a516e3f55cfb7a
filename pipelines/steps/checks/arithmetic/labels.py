"""What the labels of rows and columns say about their figures, in English, French and German."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W\d])(?:{pattern})(?![^\W\d])", re.IGNORECASE)


TOTAL = _words(
    r"(?:sub|sous)?-?totale?s?|totaux|sum(?!\()|somme|\w{0,12}summe|(?:ins)?gesamt(?:betrag|preis)?"
)
_GENERAL = _words(
    r"grand|sub|sous|amount|price|costs?|fees?|charges|expenses|budget|value|due|payable|net|netto|HT|général"
    r"|annual|monthly|estimated|project|invoice|order|in|EUR|USD|GBP|CHF|VAT|tax|excl?|excluding"
)
NET = _words(
    r"sub[- ]?total|sous[- ]total|net|netto\w*|zwischensumme|HT|hors taxes?"
    r"|(?:excl?\.?|excluding|exclusive|ex\.?|before|ohne) (?:of )?(?:VAT|tax|GST|USt|MwSt)"
)
GROSS = _words(
    r"gross|brutto\w*|TTC|rechnungsbetrag|endbetrag|zahlbetrag"
    r"|(?:amount|balance) (?:due|payable)|due payable|à payer"
    r"|(?:incl?\.?|including|inclusive|inkl\.?|with) (?:of )?(?:VAT|tax|GST|USt|MwSt)"
)
TAX = _words(r"VAT|tax(?:es)?|[GHPQ]ST|TVA|USt|MwSt|(?:umsatz|mehrwert)?steuer(?:betrag)?")
DEDUCTION = _words(
    r"less|minus|discounts?|rebates?|credits?|deposit|paid|refunds?|returns|deductions?|retention|advance"
    r"|remise|acompte|moins|rabatt|skonto|abzüglich|abzgl|nachlass|anzahlung"
)
ASIDE = _words(r"of which|thereof|including|memo|optional|dont|davon|darunter")
NOT_ADDED = _words(
    r"averages?|avg|mean|median|rates?|ratio|per|each|unit|index|change|growth|margin|min\w{0,4}|max\w{0,4}"
    r"|cumulative|balance|years?(?! ?\d)|age|rank|no|nr|id|code|error|moyenne|taux|unitaire"
    r"|durchschnitt|einzel\w*|unique|distinct"
)
QUANTITY = _words(r"quantity|qty|units|hours|hrs|days|quantité|qté|heures|menge|anzahl|stunden")
PRICE = _words(r"price|rate|(?:unit|each) cost|cost (?:per|each)|each|prix|tarif|PU|\w*preis|einzel|\w*satz")
AMOUNT = _words(r"amount|total|sub-?total|cost|fees?|net|value|extended|montant|HT|\w*betrag|gesamt\w*|summe")
# Shares that must make a whole, and shares of which a table may list only the largest.
ALL_SHARES = _words(
    r"weight(?:ing)?|allocation|split|instal+ments?|payments?|milestones?|pondération|répartition|gewichtung"
    r"|use of (?:funds|proceeds)|breakdown|of (?:the )?(?:total )?(?:fees?|price|contract)"
)
SHARES = _words(r"share|(?:share)?holding|ownership|stake|of total|quote-part|anteil")
# Each row's share is of a whole of its own.
SEPARATE_WHOLES = _words(
    r"markets?|subsidiar(?:y|ies)|associates?|investments?|investees?|ventures?|entity|filiales?|beteiligung\w*"
    r"|cancell?ation|notice|refund"
)
COUNT = _words(r"items?|number|count|qty|quantity|pages|nombre|anzahl")
_MAX_LABEL = 70  # characters


def is_plain_total(label: str) -> bool:
    """Returns whether a label says only "total", unlike "Total staff", which may be a fact by itself."""
    return not re.search(r"[^\W\d]", _GENERAL.sub("", TOTAL.sub("", label)))


def is_total(label: str) -> bool:
    """Returns whether a label names a sum, unlike "% of total" or a sentence."""
    found = TOTAL.search(label) if len(label) <= _MAX_LABEL else None
    return bool(found) and not re.search(
        r"(?i)%|\b(?:of|du|per|lump)\b", label[: found.start() if found else 0]
    )
