"""Reads the invoice data that Factur-X and ZUGFeRD 1 and 2 embed in a PDF."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from lxml import etree

from apostil.pipelines.formats.pdf import attachments
from apostil.pipelines.steps.extract.invoice import amount, mismatch

_FILE_NAMES = {"factur-x.xml", "zugferd-invoice.xml", "xrechnung.xml"}
_ROOTS = {"CrossIndustryInvoice", "CrossIndustryDocument"}
# ZUGFeRD 1 says "SupplyChain" where later versions say "Header" or "Line", or has no such word.
_VARYING = re.compile(r"SupplyChain|Header|Line(?=Trade|Monetary)|^Specified|^Applicable")
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)")
_CREDIT_NOTES = {"81", "83", "261", "262", "296", "308", "381", "396", "532"}  # of UNTDID 1001
_SETTLEMENT = "TradeTransaction/TradeSettlement"
_SUMS = f"{_SETTLEMENT}/TradeSettlementMonetarySummation"
_PAYEE_ACCOUNT = f"{_SETTLEMENT}/TradeSettlementPaymentMeans/PayeePartyCreditorFinancialAccount/IBANID"


class EmbeddedInvoice(NamedTuple):
    """The data in an e-invoice's XML."""

    fields: dict[str, Any]  # those of the `invoice` schema
    payee_accounts: list[str]  # IBANs
    accounts: list[str]  # the buyer's too
    parts: list[Decimal]  # amounts that make up the totals, but for any that is the whole of one
    is_adjusted: bool  # something was prepaid or rounded, so the amount due is not the total


def read(pdf: bytes, warnings: list[str]) -> EmbeddedInvoice | None:
    """Returns the embedded invoice; None if the PDF has none.

    Adds to `warnings`, and takes back the reader's warning that the file with the data was not read.
    """
    files = attachments(pdf)
    for name in sorted(files, key=lambda name: name.lower() not in _FILE_NAMES):
        if (root := _parsed(files[name])) is not None:
            warnings[:] = [*_disagreements(root), *(w for w in warnings if not w.endswith(f": {name}."))]
            if (code := _text(root, "ExchangedDocument/TypeCode")) in _CREDIT_NOTES:
                warnings.append(f"This is a credit note (type {code}): its amounts are owed to the buyer.")
            return EmbeddedInvoice(
                _invoice(root),
                _texts(root, _PAYEE_ACCOUNT),
                _texts(root, ".//IBANID"),
                _parts(root),
                any(_amounts(root, f"{_SUMS}/TotalPrepaidAmount", f"{_SUMS}/RoundingAmount")),
            )
        if name.lower() in _FILE_NAMES:
            warnings.append(f"The embedded {name} is damaged or of an unknown kind, and was not used.")
    return None


def _parsed(data: bytes) -> etree._Element | None:
    """Returns an invoice's XML with tags that are the same in every version; None for any other file."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError:
        return None
    if etree.QName(root).localname not in _ROOTS:
        return None
    for element in root.iter(etree.Element):
        element.tag = _VARYING.sub("", etree.QName(element).localname) or "Other"
    return root if root.find(_SUMS) is not None else None


def _invoice(root: etree._Element) -> dict[str, Any]:
    currency = _text(root, f"{_SETTLEMENT}/InvoiceCurrencyCode")
    # The tax may be given a second time, in the currency of the seller's accounts.
    taxes = sorted(
        root.findall(f"{_SUMS}/TaxTotalAmount"), key=lambda tax: tax.get("currencyID", currency) != currency
    )
    lines = [
        {
            "description": _text(line, "TradeProduct/Name"),
            "quantity": _number(line, "TradeDelivery/BilledQuantity"),
            "unit_price": _unit_price(line),
            "amount": _number(line, "TradeSettlement/TradeSettlementMonetarySummation/LineTotalAmount"),
        }
        for line in root.iterfind("TradeTransaction/IncludedTradeLineItem")
    ]
    return {
        "invoice_number": _text(root, "ExchangedDocument/ID"),
        "date": _date(root, "ExchangedDocument/IssueDateTime"),
        "due_date": _date(root, f"{_SETTLEMENT}/TradePaymentTerms/DueDateDateTime"),
        "seller": _text(root, "TradeTransaction/TradeAgreement/SellerTradeParty/Name"),
        "buyer": _text(root, "TradeTransaction/TradeAgreement/BuyerTradeParty/Name"),
        "currency": currency,
        "net_total": _number(root, f"{_SUMS}/TaxBasisTotalAmount"),
        "tax_total": _number(taxes[0], ".") if taxes else None,
        "grand_total": _number(root, f"{_SUMS}/GrandTotalAmount"),
        "amount_due": _number(root, f"{_SUMS}/DuePayableAmount"),
        "iban": _text(root, _PAYEE_ACCOUNT),
        "lines": [line for line in lines if any(line.values())] or None,
    }


def _parts(root: etree._Element) -> list[Decimal]:
    adjustments = _amounts(
        root, f"{_SUMS}/ChargeTotalAmount", f"{_SUMS}/AllowanceTotalAmount", ".//ActualAmount"
    )
    parts = [*adjustments, *_amounts(root, f"{_SUMS}/TotalPrepaidAmount")]
    if any(adjustments):
        parts += _amounts(root, f"{_SUMS}/LineTotalAmount")
    for path in (
        ".//IncludedTradeLineItem//LineTotalAmount",
        f"{_SETTLEMENT}/TradeTax/CalculatedAmount",
        f"{_SETTLEMENT}/TradeTax/BasisAmount",
        f"{_SUMS}/TaxTotalAmount",
    ):
        parts += several if len(several := _amounts(root, path)) > 1 else ()
    return parts


def _amounts(root: etree._Element, *paths: str) -> list[Decimal]:
    found = (amount(_number(element, ".")) for path in paths for element in root.iterfind(path))
    return [each for each in found if each is not None]


def _texts(root: etree._Element, path: str) -> list[str]:
    return [text for element in root.iterfind(path) if (text := _text(element, "."))]


def _disagreements(root: etree._Element) -> Iterator[str]:
    def total(name: str, default: str | None = None) -> Decimal | None:
        return amount(_number(root, f"{_SUMS}/{name}Amount") or default)

    lines = [amount(_number(e, ".")) for e in root.iterfind(".//IncludedTradeLineItem//LineTotalAmount")]
    if root.find(".//ParentLineID") is None:  # a group's amount repeats those of its lines
        yield from mismatch("the sum of the lines", lines, "their stated total", total("LineTotal"))
    parts = [total("LineTotal"), total("ChargeTotal", "0"), -(total("AllowanceTotal") or Decimal())]
    yield from mismatch(
        "the lines' total with charges and allowances", parts, "net_total", total("TaxBasisTotal")
    )
    parts = [total("GrandTotal"), total("Rounding", "0"), -(total("TotalPrepaid") or Decimal())]
    yield from mismatch("grand_total less what was prepaid", parts, "amount_due", total("DuePayable"))


def _unit_price(line: etree._Element) -> str | None:
    """Returns the price of one unit. The data may give it for a hundred."""
    price = _number(line, "TradeAgreement/NetPriceProductTradePrice/ChargeAmount")
    basis = amount(_number(line, "TradeAgreement/NetPriceProductTradePrice/BasisQuantity"))
    return f"{Decimal(price) / basis:f}" if price and basis and basis != 1 else price


def _text(parent: etree._Element, path: str) -> str | None:
    return " ".join((parent.findtext(path) or "").split()) or None


def _number(parent: etree._Element, path: str) -> str | None:
    text = _text(parent, path)
    return f"{Decimal(text):f}" if text and _PLAIN_NUMBER.fullmatch(text) else text


def _date(parent: etree._Element, path: str) -> str | None:
    text = _text(parent, f"{path}/*")
    return text and re.sub(r"^(\d{4})-?(\d\d)-?(\d\d).*", r"\1-\2-\3", text)
