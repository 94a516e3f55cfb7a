import io

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from apostil.pipelines.definition import shipped
from apostil.pipelines.errors import ModelNotConfigured
from tests.pipelines.model_jobs import Job, word
from tests.support.stand_ins.model import StandIn, extracted

PRINTED = [
    "Example Tools GmbH, invoice R-7 of 05.03.2027 to Example Works AG",
    "Bolts 200 0,50 100,00",
    "Net 90,00 Tax 17,10 Total 107,10 EUR",
    "Pay 57,10 by 4 April 2027 to DE89 3704 0044 0532 0130 00",
]
INVOICE = {
    "invoice_number": "R-7",
    "date": "2027-03-05",
    "due_date": "2027-04-04",
    "seller": "Example Tools GmbH",
    "buyer": "Example Works AG",
    "currency": "EUR",
    "net_total": "90.00",
    "tax_total": "17.10",
    "grand_total": "107.10",
    "amount_due": "57.10",
    "iban": "DE89370400440532013000",
    "lines": [{"description": "Bolts", "quantity": "200", "unit_price": "0.50", "amount": "100.00"}],
}
VERSIONS = {
    "ZUGFeRD-invoice.xml": ("Document", "Header", "Specified", "SupplyChain", "SupplyChain", "", ""),
    "factur-x.xml": ("Invoice", "", "", "Header", "Line", "Header", "Line"),
}


def element(path, *content):
    """Nested elements, from a path whose last step may have attributes."""
    name, _, rest = path.partition("/")
    inner = element(rest, *content) if rest else "".join(content)
    return f"<r:{name}>{inner}</r:{name.split()[0]}>"


def embedded(name):
    root, document, transaction, header, line, header_sum, line_sum = VERSIONS[name]
    e = element
    sums = {
        "LineTotal": "100.00",
        "AllowanceTotal": "10.00",
        "TaxBasisTotal": "90.00",
        "GrandTotal": "107.10",
    }
    sums |= {"TotalPrepaid": "50.00", "DuePayable": "57.10"}
    settlement = e(
        f"Applicable{header}TradeSettlement",
        e("InvoiceCurrencyCode", "EUR"),
        e("SpecifiedTradeSettlementPaymentMeans/PayerPartyDebtorFinancialAccount/IBANID", "DE00"),
        e("SpecifiedTradeSettlementPaymentMeans/PayeePartyCreditorFinancialAccount/IBANID", INVOICE["iban"]),
        e("SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString", "20270404"),
        e(
            f"SpecifiedTradeSettlement{header_sum}MonetarySummation",
            e('TaxTotalAmount currencyID="GBP"', "15.00"),
            e('TaxTotalAmount currencyID="EUR"', "17.10"),
            *(e(f"{kind}Amount", amount) for kind, amount in sums.items()),
        ),
    )
    item = e(
        "IncludedSupplyChainTradeLineItem",
        e("SpecifiedTradeProduct/Name", "\n  Bolts\n"),
        e(
            f"Specified{line}TradeAgreement/NetPriceProductTradePrice",
            e("ChargeAmount", "50.00"),
            e("BasisQuantity", "100"),
        ),
        e(f"Specified{line}TradeDelivery/BilledQuantity", "200"),
        e(
            f"Specified{line}TradeSettlement/SpecifiedTradeSettlement{line_sum}MonetarySummation/LineTotalAmount",
            "100.00",
        ),
    )
    parties = e("SellerTradeParty/Name", INVOICE["seller"]) + e("BuyerTradeParty/Name", INVOICE["buyer"])
    return e(
        f'CrossIndustry{root} xmlns:r="urn:example"',
        e(f"{document}ExchangedDocument", e("ID", "R-7"), e("IssueDateTime/DateTimeString", "20270305")),
        e(
            f"{transaction}SupplyChainTradeTransaction",
            item,
            e(f"Applicable{header}TradeAgreement", parties),
            settlement,
        ),
    )


def pdf(attachments, printed=PRINTED):
    writer = PdfWriter()
    page = writer.add_blank_page(600, 800)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    content = DecodedStreamObject()
    content.set_data(
        f"BT /F 11 Tf 40 TL 50 700 Td {' '.join(f'({line}) Tj T*' for line in printed)} ET".encode()
    )
    page.replace_contents(content)
    for name, text in attachments.items():
        writer.add_attachment(name, text.encode())
    writer.write(data := io.BytesIO())
    return data.getvalue()


def test_the_shipped_pipeline_needs_no_model_to_be_accepted():
    definition = shipped()["invoice"]
    assert (definition.exposed, definition.needs_model) == (True, False)
    assert list(definition.schema_["properties"]) == list(INVOICE)


@pytest.mark.parametrize("name", VERSIONS)
def test_embedded_data_is_read_exactly_with_sources_and_no_model(name):
    job = Job("invoice", pdf({name: embedded(name)}))
    with StandIn() as server:
        report = job.finish(server.model())
    assert not server.requests
    assert report == job.finish()
    assert (report["extraction"], report["valid"], report["warnings"]) == (INVOICE, True, [])
    assert len(report["sources"]) == 15
    assert report["sources"]["/lines/0/unit_price"] == {"quote": PRINTED[1], "location": "page 1"}


@pytest.mark.parametrize(
    ("right", "wrong", "warnings"),
    [
        (
            "107.10",
            "117.10",
            ["is 107.10, but grand_total is 117.10", "prepaid is 67.10", "No source for /grand_total"],
        ),
        ("</r:IssueDateTime>", "</r:IssueDateTime><r:TypeCode>381</r:TypeCode>", ["is a credit note"]),
        (">10.00", ">5.00", ["allowances is 95.00, but net_total is 90.00"]),
        (
            "DE89",
            "DE88",
            ["IBAN DE88370400440532013000 (/iban) is not valid", "/iban: the value is in the embedded"],
        ),
    ],
)
def test_embedded_data_is_checked(right, wrong, warnings):
    report = Job("invoice", pdf({"factur-x.xml": embedded("factur-x.xml").replace(right, wrong)})).finish()
    assert report["valid"] == (right not in {"107.10", "DE89"})
    assert all(part in warning for part, warning in zip(warnings, report["warnings"], strict=True))


ACCOUNT, OTHER_ACCOUNT = "DE89 3704 0044 0532 0130 00", "GB29 NWBK 6016 1331 9268 19"
SUMS = [
    "Bolts 200 0,50 100,00",
    "Net 90,00",
    "VAT 19% 17,10",
    "Total 107,10",
    "Paid 50,00",
    "Amount due 57,10",
]


def printed_as(*lines, right="", wrong=""):
    lines = [line.replace(right, wrong) for line in lines]
    return Job("invoice", pdf({"factur-x.xml": embedded("factur-x.xml")}, lines)).finish()


@pytest.mark.parametrize(
    ("right", "wrong", "path", "message"),
    [
        (
            ACCOUNT,
            OTHER_ACCOUNT,
            "/iban",
            f"The printed IBAN is {OTHER_ACCOUNT} (page 1), but the embedded data has DE89",
        ),
        ("0130 00", "0130 01", "/iban", "The printed IBAN is DE89 3704 0044 0532 0130 01"),
        (
            "Total 107,10",
            "Total 170,10",
            "/grand_total",
            "The printed total is 170,10 (page 1), but the embedded data has 107.10.",
        ),
        ("Net 90,00", "Total HT 95,00 EUR", "/net_total", "The printed total before tax is 95,00"),
        ("17,10", "1,71", "/tax_total", "The printed tax is 1,71"),
        ("Amount due 57,10", "Zahlbetrag: 107,10", "/amount_due", "The printed amount due is 107,10"),
        ("Amount due 57,10", "Bolts and nuts 57,10) Tj T* (To pay 75,10", "/amount_due", "is 75,10"),
        (
            "Amount due 57,10",
            "Maksettava 75,10",
            "/amount_due",
            "asks for 57.10, but that amount is not printed",
        ),
    ],
)
def test_a_printed_value_that_differs_from_the_embedded_one_is_an_error(right, wrong, path, message):
    report = printed_as(*SUMS, f"IBAN {ACCOUNT}", right=right, wrong=wrong)
    ((named, said),) = [error.values() for error in report["errors"]]
    assert (report["valid"], named) == (False, path)
    assert message in said


@pytest.mark.parametrize(
    "lines",
    [
        SUMS,  # with no IBAN
        [*SUMS, "IBAN DE89 XXXX XXXX XXXX 0130 00"],
        [*SUMS, f"Our banks: {OTHER_ACCOUNT}, {ACCOUNT}"],
        ["Subtotal 100,00", "Discount 10,00", "VAT 19% on 90,00 17,10", "Total 57,10"],
        ["Net Tax Total Due", "90,00 17,10 107,10 57,10", "Total weight 12,50"],
        ["Grand total", "107,10", "Payable with 2% discount 55,96", "57,10"],
        ["See the attached data."],
    ],
)
def test_other_figures_and_other_banks_are_no_error(lines):
    assert printed_as(*lines)["errors"] == []


@pytest.mark.parametrize("lines", [["Net 90,00", "Total 90,00"], ["Net 90,00", "Amount due 90,00"]])
def test_a_changed_total_is_an_error_even_where_the_printed_one_is_the_net(lines):
    data = embedded("factur-x.xml").replace("17.10", "0.00").replace("57.10", "90.00")
    data = data.replace(">50.00</r:TotalP", ">0</r:TotalP")
    report = Job("invoice", pdf({"factur-x.xml": data}, lines)).finish()
    assert [error["path"] for error in report["errors"]] == ["/grand_total"]


def test_each_source_is_the_line_with_its_own_label():
    data = embedded("factur-x.xml").replace("20270404", "20270305")
    for right, wrong in [
        ("107.10", "90.00"),
        ("57.10", "90.00"),
        ("17.10", "0.00"),
        (">50.00</r:TotalP", ">0</r:TotalP"),
    ]:
        data = data.replace(right, wrong)
    lines = {
        "": "SARL au capital de 120 000,00 EUR",
        "/due_date": "Due date 05.03.2027",
        "/date": "Invoice date 05.03.2027",
        "/net_total": "Total excl. VAT 90,00",
        "/tax_total": "VAT total 0,00",
        "/grand_total": "Total incl. VAT 90,00",
        "/amount_due": "Zahlbetrag 90,00 EUR",
        "/": "Prepaid 0,00",
    }
    sources = Job("invoice", pdf({"factur-x.xml": data}, lines.values())).finish()["sources"]
    assert sources["/currency"]["quote"] == lines["/amount_due"]
    assert [sources[path]["quote"] for path in lines if path[1:]] == list(lines.values())[1:-1]


def test_a_line_with_another_label_is_no_source():
    report = printed_as("Capital 9 000,00 EUR", "Discount 17,10", "Delivered 04.04.2027", "Amount due 57,10")
    assert list(report["sources"]) == ["/amount_due"]


def test_embedded_data_cannot_read_a_file(tmp_path):
    (tmp_path / "secret").write_text("Hidden")
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    report = Job(
        "invoice", pdf({"factur-x.xml": entity + embedded("factur-x.xml").replace("R-7", "&e;")})
    ).finish()
    assert report["extraction"]["invoice_number"] is None


@pytest.mark.parametrize("attachments", [{}, {"factur-x.xml": "<broken"}, {"terms.xml": "<terms/>"}])
def test_any_other_invoice_needs_the_model(attachments):
    job = Job("invoice", pdf(attachments))
    with pytest.raises(ModelNotConfigured, match="Factur-X"):
        job.finish()
    with StandIn(extracted(INVOICE)) as server:
        report = job.finish(server.model())
    assert (report["extraction"], report["valid"], len(report["sources"])) == (INVOICE, True, 15)
    assert "the sum of the lines is 100.00, but net_total is 90.00" in report["warnings"][0]
    assert any("damaged" in warning for warning in report["warnings"]) == ("factur-x.xml" in attachments)


def test_a_receipt_has_nulls_and_lines_that_include_tax():
    data = {
        "net_total": "10.00",
        "grand_total": "11.90",
        "lines": [{"description": "Tea", "amount": "11.90"}],
    }
    with StandIn(extracted(dict.fromkeys(INVOICE) | data)) as server:
        report = Job("invoice", word("Tea 11.90", "Net 10.00", "Total 11.90")).finish(server.model())
    assert (report["valid"], report["warnings"], report["extraction"]["iban"]) == (True, [], None)
    assert report["extraction"]["lines"][0]["quantity"] is None
