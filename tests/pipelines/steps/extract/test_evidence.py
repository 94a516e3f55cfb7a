from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Cell
from apostil.pipelines.steps.extract import tree
from apostil.pipelines.steps.extract.evidence import EvidenceFinder
from apostil.pipelines.steps.extract.passage import Passage
from tests.pipelines.steps.typed import document


def traced(data, *texts, quotes=None, choices=()):
    blocks = [
        text if isinstance(text, Block) else Block(text, f"line {n}") for n, text in enumerate(texts, 1)
    ]
    return EvidenceFinder(Passage(blocks), quotes or {}, choices).trace(data)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("1234.50", "Summe 1.234,50 €"),
        (1234.5, "Total 1\u202f234,50"),
        ("1234.5", "CHF 1'234.50"),
        (123456, "Rs.1,23,456.00"),
        ("173.10", "Miettage 2 173,10"),
        ("-20.48", "Remise -20,48 €"),
        (-20, "Refund -£20"),
        (-20, "Loss (20)"),
        (-5, "RABATT 5,00-"),
        (20, "Delivery - 20"),
        (0.075, "at 7.5%"),
        (1500000, "£1.5 million"),
        (30, "within thirty days"),
        ("9.00", "TOTAL:RM9.00"),
        ("2027-03-05", "le 5 mars 2027"),
        ("2027-03-01", "le 1er mars 2027"),
        ("2027-03-05", "am 5. März 2027"),
        ("2027-03-05", "March 5th, 2027"),
        ("2027-03-05", "the 5th day of March, 2027"),
        ("2027-03-05", "05.03.27"),
        ("2027-03-05", "3/5/2027"),
        ("2027-03-05", "05-MAR-27"),
        ("2027-03-05", "5 de marzo de 2027"),
        ("2027-03-05", "2027年3月5日"),
        ("2027-03-05", "05/03/202718:20"),
        ("2027-03-05T18:20:00", "5 March 2027 at 18:20"),
        ("EUR", "12 €"),
        ("Example Tools, Ltd", "EXAMPLE TOOLS\nLTD."),
        ("Office", "Ofﬁce"),
        ("Corporation", "Corpo\u00adration"),
        ("DE89370400440532013000", "IBAN DE89 3704 0044 0532 0130 00"),
        ("東京", "本社東京都"),
    ],
)
def test_a_value_is_found_however_it_is_spelled(value, text):
    assert traced(value, "Before", text).evidence == tree.Evidence(text.replace("\u00ad", ""), "line 2")
    assert traced(value, "Before", text, quotes={"": text}).evidence.location == "line 2"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("234.50", "1.234,50"),
        (123450, "1.234,50"),
        (12, "1 and 2, or 120"),
        (20, "Refund -20"),
        (-20, "Total 20"),
        (5, "twenty-five, or five hundred"),
        (3, "2027-03-05"),
        ("2027-03-05", "15 March 2027"),
        ("2027-05-03", "05.03.2027"),
        ("2027-03-05T18:20:00", "5 March 2027"),
        ("INV-2027", "INV-2027-001"),
        ("0042", "42"),
        ("Tool", "Tools"),
        ("10.5 kg", "105 kg"),
        ("USD", "12 €"),
        (True, "True"),
    ],
)
def test_a_value_that_is_not_there_has_no_source_and_a_warning(value, text):
    found = traced({"a/b": value}, text)
    assert not tree.evidence(found)
    assert "/a~1b" in next(tree.doubts(found))


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]), st.integers(1, 99))
def test_an_amount_is_found_in_every_style_and_a_near_one_is_not(cents, marks, error):
    amount = Decimal(cents).scaleb(-2)
    text = f"Total {amount:,.2f} EUR".translate(str.maketrans(",.", marks))
    assert traced(str(amount), text).evidence
    assert not traced(str(amount + Decimal(error).scaleb(-2)), text).evidence


@given(st.dates(), st.sampled_from(["%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y", "%Y/%m/%d"]))
def test_a_date_is_found_in_every_style(day, style):
    text = day.strftime(style.replace("%Y", f"{day.year:04}"))
    assert traced(day.isoformat(), f"Due {text}.").evidence


@pytest.mark.parametrize(
    ("value", "quote", "doubt"),
    [
        ("Example Tools Ltd", "Example Tools", "whole"),
        ("2027-03-05", "5 March", "whole"),
        ("1234.50", "Total", "whole"),
        ("234.50", "234,50", "not in the document"),
        ("1234.50", "Amount payable 1.234,50", "not in the document"),
        ("USD", "Total", "whole"),
    ],
)
def test_a_partial_or_invented_quote_gives_no_source(value, quote, doubt):
    texts = ("Example Tools Ltd, 5 March 2027", "Total 1.234,50")
    leaf = traced(value, *texts, quotes={"": quote}, choices={"USD"})
    assert leaf.evidence is None
    assert doubt in leaf.doubt


def test_a_quote_says_which_of_equal_values_is_meant():
    found = traced(
        {"net": -5, "due": -5}, "Net -5", "-5 due", "Paid -5", quotes={"net": "Net -5", "/data/due": "-5 due"}
    )
    assert tree.evidence(found) == {
        "/net": tree.Evidence("Net -5", "line 1"),
        "/due": tree.Evidence("-5 due", "line 2"),
    }


def test_a_judgement_rests_on_its_quote():
    quotes = dict.fromkeys(["/renews", "/kind"], "runs on each year")
    found = traced(
        {"renews": True, "kind": "rolling"}, "It runs on each year.", quotes=quotes, choices={"rolling"}
    )
    assert set(tree.evidence(found)) == {"/renews", "/kind"}


def test_an_item_is_vouched_for_only_by_its_own_row():
    rows = [("Bolt large", "7"), ("Bolt", "2"), ("Bolt", "2"), ("Nut", "9")]
    cells = [
        Block(t, f"R{r}C{c}", cell=Cell(0, r, c))
        for r, row in enumerate(rows, 1)
        for c, t in enumerate(row, 1)
    ]
    items = [("Bolt", 2), ("Bolt", 2), ("Nut", 2), ("Washer", 9)]
    found = traced([{"name": name, "count": count} for name, count in items], *cells)
    assert {path: source.location for path, source in tree.evidence(found).items()} == {
        "/0/name": "R2C1",
        "/0/count": "R2C2",
        "/1/name": "R3C1",
        "/1/count": "R3C2",
        "/2/name": "R4C1",
    }


def test_equal_figures_in_one_row_each_get_their_own_cell():
    cells = [Block(text, f"C{c}", cell=Cell(0, 1, c)) for c, text in enumerate(["Part 3", "3", "3"], 1)]
    found = traced([{"name": "Part 3", "count": 3, "price": 3}], *cells)
    assert [source.location for source in tree.evidence(found).values()] == ["C1", "C2", "C3"]


def test_the_evidence_for_a_cell_has_the_label_beside_it():
    cells = [Block(text, "page 1", cell=Cell(0, 1, c)) for c, text in enumerate(["Total", "19.50"], 1)]
    assert traced("19.50", *cells).evidence.quote.split() == ["Total", "19.50"]


def test_a_cell_gives_its_stored_value_and_hidden_text_is_marked():
    cell = Block("0.33", "Costs!B7", cell=Cell(0, 7, 2, value=0.3333), hidden=True)
    assert traced(0.3333, cell).evidence == tree.Evidence("0.33", "Costs!B7 (hidden)")
    assert traced(0.33, cell, quotes={"": "| 7 | 0.33 |"}).evidence


@pytest.mark.parametrize(
    ("text", "quote", "value"),
    [
        ("Total: 500<sup>1</sup>", "Total: 500<sup>1</sup>", 500),
        ("Total: 500<sup>1</sup>", "Total: 5001", "500"),
        ("Total: 500¹", "Total: 500", 500),
        ("Total: ~~600~~ 500", "Total: ~~600~~ 500", 500),
        ("Total: ~~600~~ 500", "Total: 600 500", 500),
        ("Total: ~~600~~500", "Total: 500", 500),
        ("Of 10<sup>6</sup> parts", "10<sup>6</sup> parts", 1_000_000),
        ("Of 2.5 × 10<sup>-3</sup> g", "2.5 × 10<sup>-3</sup>", 0.0025),
        ("Of 10<sup>6</sup> parts", "Of 106 parts", "10^6"),
        ("Less CO<sub>2</sub> now", "Less CO2", "CO2"),
        ("By Acme<sup>3</sup> Ltd<sup>a</sup>", "By Acme Ltd", "Acme Ltd"),
        ("On 5<sup>th</sup> March 2027<sup>1</sup>", "5th March 2027", "2027-03-05"),
    ],
)
def test_a_value_is_found_beside_marks_whether_its_quote_has_them_or_not(text, quote, value):
    blocks = document(("1.", "Before ~~it~~"), ("2.", text)).blocks
    for quotes in ({}, {"": quote}):
        assert traced(value, *blocks, quotes=quotes).evidence.location == "paragraph 2"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Total: 500<sup>1</sup>", 5001),
        ("Total: 12500<sup>1</sup>", "125001"),
        ("Total: 12500¹", "125001"),
        ("Total: 10<sup>6</sup>", 106),
        ("Total: $10<sup>2</sup>", 100),
        ("Total: ~~600~~ 500", 600),
        ("Total: ~~Acme~~ Zenith", "Acme"),
    ],
)
def test_a_struck_or_run_together_value_is_never_verified(text, value):
    for quotes in ({}, {"": text}, {"": f"Total: {value}"}):
        assert traced(value, *document(text).blocks, quotes=quotes).evidence is None


def test_a_label_in_the_row_or_the_cell_above_tells_equal_values_apart():
    rows = [["Deposit", "Monthly rent"], ["900", "900"]]
    table = [
        Block(text, f"{row}:{column}", cell=Cell(0, row, column))
        for row, texts in enumerate(rows, 1)
        for column, text in enumerate(texts, 1)
    ]
    data = {"deposit": 900, "monthlyRent": 900, "fee": 900}
    for quotes in ({}, {f"/{name}": "900" for name in data}):
        found = tree.evidence(traced(data, "Fee 900", *table, "Fee 5, other 900", quotes=quotes))
        assert [source.location for source in found.values()] == ["2:1", "2:2", "line 1"]
