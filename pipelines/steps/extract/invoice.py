"""What an accounts clerk checks on an invoice."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from stdnum import iban

from apostil.pipelines.steps.extract.labels import TOTALS
from apostil.pipelines.steps.extract.passage import DECIMAL

ROUNDING = Decimal("0.005")  # for each line


def warnings(invoice: dict[str, Any], *, sums: bool) -> Iterator[str]:
    """Yields a warning for an invalid IBAN, and for totals that do not add up.

    `sums` is false for embedded data, which is checked against its own allowances and charges.
    """
    account = invoice.get("iban")
    if isinstance(account, str) and not iban.is_valid(account, check_country=False):
        yield f"The IBAN {account} (/iban) is not valid: its length or checksum is wrong."
    net, tax, grand = (amount(invoice.get(name)) for name in TOTALS[:3])
    yield from mismatch("net_total plus tax_total", [net, tax], "grand_total", grand)
    if sums and isinstance(lines := invoice.get("lines"), list):
        amounts = [amount(line.get("amount")) if isinstance(line, dict) else None for line in lines]
        # Lines are priced with tax or without it.
        slack = ROUNDING * len(amounts)
        totals = [
            (name, total) for name, total in (("net_total", net), ("grand_total", grand)) if total is not None
        ]
        found = [list(mismatch("the sum of the lines", amounts, *total, slack)) for total in totals]
        if found and all(found):
            yield f"{found[0][0]} A line may be missing, or a discount or charge may lie outside the lines."


def mismatch(
    what: str, parts: Sequence[Decimal | None], name: str, total: Decimal | None, slack: Decimal = ROUNDING
) -> Iterator[str]:
    """Yields a warning if the parts are all known and do not add up to the total."""
    known = [part for part in parts if part is not None]
    if total is not None and parts and len(known) == len(parts) and abs(sum(known) - total) > slack:
        yield f"The totals do not add up: {what} is {sum(known)}, but {name} is {total}."


def amount(value: object) -> Decimal | None:
    """Returns the value as a decimal number; None if it is none."""
    return Decimal(str(value)) if DECIMAL.fullmatch(str(value)) else None
