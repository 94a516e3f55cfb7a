"""Tells which of an invoice's fields a printed value is, by the label beside it."""

import re

from apostil.pipelines.steps.extract.passage import Passage, Place

TOTALS = ("net_total", "tax_total", "grand_total", "amount_due")
_OTHER = "other"  # a value that is none of the fields
# The first that a label matches decides: "total excl. VAT" is the net, and "VAT total" the tax.
_AMOUNTS = [
    (
        _OTHER,
        r"discount|rebate|(?<!be )paid|deposit|advance|carried|forward|previous|shipping|weight|capital"
        r"|skonto|rabatt|nachlass|[bu]schl[aä]g|anzahlung|gezahlt|übertrag|position|versand|gewicht|kapital"
        r"|escompte|remise|acompte|déjà|report|poids|pénalit|indemnit",
    ),
    (
        "amount_due",
        r"\bdue\b|balance|payable|\bpay\b|be paid|residual|outstanding|zahl(?:ungs)?betrag|zu zahlen"
        r"|restbetrag|fällig|[àa] payer|à régler|solde|\breste\b|\bdû|a pagar|te betalen",
    ),
    ("grand_total", r"\bin[ck]l|with (?:tax|vat)|\bgross\b|grand total|brutto|\bt\.?t\.?c\b"),
    (
        "net_total",
        r"\bnet\b|netto|\bex[ck]l|(?:before|without|w/o) (?:tax|vat)|sub-? ?total|taxable|\bohne\b"
        r"|zwischensumme|\bh\.?t\b|hors t|sous-total|imponib",
    ),
    ("tax_total", r"\b(?:tax|taxes|vat|gst|ust|mwst|t\.?v\.?a|iva|btw)\b|steuer"),
    ("grand_total", r"total|totaal|invoice amount|gesamt|summe|(?:rechnungs|end)betrag"),
]
_DATES = [
    (_OTHER, r"deliver|ship|order|period|liefer|leistung|bestell|zeitraum|skonto|livraison|commande|période"),
    (
        "due_date",
        r"\bdue\b|\bpay|\bby\b|f[äa]llig|zahl|überweis|[ée]ch[ée]ance|limite|règlement|vencim|scaden",
    ),
    ("date", r"date|datum|invoice|rechnung|factur|\bvom\b|fecha"),
]
_CURRENCY = re.compile(r"currency|währung|devise|monnaie|moneda|valuta")
_CAPITAL = re.compile(r"[ck]apital")  # the seller's, in a letterhead
_BESIDE_CURRENCY = {"net_total": 1, "tax_total": 1, "grand_total": 2, "amount_due": 2}
# With no tax or nothing prepaid these are one figure, and may be printed once.
_MAY_BE_ONE = ({"net_total", "grand_total"}, {"grand_total", "amount_due"})


def total_named(label: str) -> str | None:
    """Returns which of `TOTALS` a label names, if any."""
    return name if (name := _named(_AMOUNTS, label)) in TOTALS else None


def fit(path: str, passage: Passage, place: Place) -> int:
    """Returns how well a place suits a field: the more the better, and below 0 if it is another field's."""
    name = path.removeprefix("/")
    if name == "currency":
        row = passage.text[slice(*passage.row(place[0]))].lower()
        if _CURRENCY.search(row):
            return 3
        return -1 if _CAPITAL.search(row) else _BESIDE_CURRENCY.get(total_named(row) or "", 0)
    if name not in {*TOTALS, "date", "due_date"}:
        return 0
    label = passage.label(place)
    named = _named(_AMOUNTS if name in TOTALS else _DATES, label.text)
    if named == name:
        return 2 + label.adjacent
    if {named, name} in _MAY_BE_ONE:
        return 1
    return -1 if named and label.adjacent else 0


def _named(kinds: list[tuple[str, str]], label: str) -> str | None:
    return next((name for name, pattern in kinds if re.search(pattern, label)), None)
