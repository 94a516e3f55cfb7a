"""Compares an e-invoice's embedded data with what is printed on its pages."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from stdnum import iban

from apostil.pipelines.json_pointer import pointer
from apostil.pipelines.steps.checks.ibans import find_ibans
from apostil.pipelines.steps.extract import labels
from apostil.pipelines.steps.extract.facturx import EmbeddedInvoice
from apostil.pipelines.steps.extract.invoice import ROUNDING, amount
from apostil.pipelines.steps.extract.passage import Passage, Place
from apostil.pipelines.steps.extract.results import FieldError

_NAMES = {
    "net_total": "total before tax",
    "tax_total": "tax",
    "grand_total": "total",
    "amount_due": "amount due",
}
_CURRENCY = r"(?:[$€£¥₹]|\b[A-Z]{3}\b)"
_CENTS = re.compile(r"[.,]\d\d\Z")
_CURRENCY_BEFORE, _CURRENCY_AFTER = re.compile(rf"{_CURRENCY}\s?\Z"), re.compile(rf"\s?{_CURRENCY}")
_NO_AMOUNT = re.compile(r"\s?%|[-./]\d")
_FIGURE_FOLLOWS = re.compile(rf"(?:\W|{_CURRENCY})*\d")
_MAX_LABEL_WORDS = 5  # a longer one is a sentence, and may be about anything
_REMEDY = "Ask the seller which is right before paying."


class _Figure(NamedTuple):
    place: Place
    readings: set[Decimal]  # without their signs, since a credit note may print the other

    def is_any_of(self, *amounts: Decimal | None) -> bool:
        known = [abs(each) for each in amounts if each is not None]
        return any(abs(reading - each) <= ROUNDING for reading in self.readings for each in known)


def differences(invoice: EmbeddedInvoice, page: Passage, warnings: list[str]) -> list[FieldError]:
    """Returns an error for the IBAN and for each total that the page gives otherwise than the data."""
    found = [*_account(invoice, page, warnings), *_totals(invoice, page)]
    return [FieldError(pointer("", name), f"{message} {_REMEDY}") for name, message in found]


def _account(invoice: EmbeddedInvoice, page: Passage, warnings: list[str]) -> Iterator[tuple[str, str]]:
    if not (account := invoice.fields["iban"]):
        return
    known = set(map(iban.compact, invoice.accounts))
    if not (others := [(start, end) for start, end, number in find_ibans(page.text) if number not in known]):
        return
    if not page.places(account):
        yield "iban", f"The printed IBAN is {_cited(page, others[0])}, but the embedded data has {account}."
    else:  # many sellers list all their banks
        warnings.append(
            f"The IBAN {_cited(page, others[0])} is also printed, and is not in the embedded data."
        )


def _totals(invoice: EmbeddedInvoice, page: Passage) -> Iterator[tuple[str, str]]:
    figures = [_Figure(place, set(map(abs, readings))) for place, readings in page.figures().items()]
    amounts = [figure for figure in figures if _is_money(page.text, *figure.place)]
    labelled: dict[str | None, list[_Figure]] = {}
    for figure in amounts:
        labelled.setdefault(labels.total_named(page.label(figure.place).text), []).append(figure)
    totals = {name: amount(invoice.fields[name]) for name in labels.TOTALS}
    # Every invoice prints what is to be paid, which is its total too unless something was prepaid.
    is_net_of_payments = invoice.is_adjusted and totals["amount_due"] is not None
    payable = {"amount_due"} if is_net_of_payments else {"amount_due", "grand_total"}
    for name, value in totals.items():
        if value is None or any(figure.is_any_of(value) for figure in labelled.get(name, ())):
            continue
        is_printed = any(figure.is_any_of(value) for figure in figures)
        alike = _labelled_alike(invoice, totals, name)
        unexplained = [figure for figure in labelled.get(name, ()) if not figure.is_any_of(*alike)]
        plain = [figure for figure in unexplained if _is_plainly_labelled(page, figure.place)]
        # A value that is printed somewhere may have a label that we missed, so more evidence is needed.
        if rivals := plain or ([] if is_printed else unexplained):
            printed = _cited(page, rivals[-1].place)
            yield name, f"The printed {_NAMES[name]} is {printed}, but the embedded data has {value}."
        elif name in payable and value and amounts and not is_printed:
            yield name, f"The embedded data asks for {value}, but that amount is not printed on the invoice."


def _labelled_alike(
    invoice: EmbeddedInvoice, totals: dict[str, Decimal | None], name: str
) -> list[Decimal | None]:
    """Returns the data's other amounts that an honest invoice may print under a label like this total's."""
    if name == "amount_due":
        return []
    alike: list[Decimal | None] = [*invoice.parts]
    if name == "tax_total":
        alike.append(totals["net_total"])  # "VAT at 20% on 90.00"
    if name == "grand_total":
        alike += [totals["net_total"], totals["tax_total"]] if totals["tax_total"] else []
        alike += [totals["amount_due"]] if invoice.is_adjusted else []
    return alike


def _is_money(text: str, start: int, end: int) -> bool:
    signs = (
        _CENTS.search(text, start, end)
        or _CURRENCY_AFTER.match(text, end)
        or _CURRENCY_BEFORE.search(text, max(start - 4, 0), start)
    )
    return bool(signs) and text[end - 1].isdigit() and not _NO_AMOUNT.match(text, end)


def _is_plainly_labelled(page: Passage, place: Place) -> bool:
    """Returns whether a figure stands alone after a short label, so that it can be nothing else."""
    label = page.label(place)
    alone = not _FIGURE_FOLLOWS.match(page.text, place[1], page.row(place[0])[1])
    return label.adjacent and alone and len(label.text.split()) <= _MAX_LABEL_WORDS


def _cited(page: Passage, place: Place) -> str:
    evidence = page.evidence(place)
    return f"{evidence.quote} ({evidence.location})"
