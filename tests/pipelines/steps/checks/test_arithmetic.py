"""Arithmetic in tables and lines. In each example, ⟦⟧ marks what must be reported, and | parts the cells."""

import random
import re

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Block, Cell
from tests.pipelines.model_jobs import word
from tests.pipelines.steps.typed import document, findings

EXAMPLES = {
    "column": "Item|Cost; Rent|£1,200; Power|£300; Water|£150; Total|⟦£1,750⟧",
    "plain counts": "Office|Staff; Leeds|120; York|45; Hull|30; Total|⟦215⟧",
    "one column of several": "Area|2025|2026; North|120|130; South|245|260; West|310|330; Total|675|⟦780⟧",
    "a row left out": "Item|Cost; Rent|$1,200; Power|$310; Water|$150; Total|⟦$1,350⟧",
    "row": "Area|Q1|Q2|Total; North|120|130|250; South|245|260|⟦550⟧; West|310|330|640",
    "both ways": "Area|Q1|Q2|Total; North|120|130|250; South|⟦254⟧|260|505; West|310|330|640;"
    " Total|675|720|1,395",
    "row, once": "Area|Q1|Q2|Total; North|120|130|250; South|245|260|⟦550⟧; West|310|330|640;"
    " Total|675|720|1,395",
    "gross": "Item|Net|VAT|Gross; A|100.00|20.00|120.00; B|50.00|10.00|⟦66.00⟧; C|10.00|2.00|12.00",
    "subtotal": "Item|Cost; A|$110; B|$220; Subtotal|⟦$350⟧; C|$400; D|$510; Subtotal|$910; Total|$1,240",
    "grand total": "Item|Cost; A|$110; B|$220; Subtotal|$330; C|$400; D|$510; Subtotal|$910; Total|⟦$1,420⟧",
    "product, once": "Item|Qty|Unit price|Amount; A|10|£5|£50; B|500|£90|⟦£54,000⟧; Total|||£45,050",
    "product and total": "Item|Qty|Unit price|Amount; A|10|£5|£50; B|500|£90|⟦£54,000⟧; Total|||⟦£152,000⟧",
    "hours": "Task|Hours|Rate|Fee; Draft|2.5 h|$200/h|$500; Call|3 h|$200/h|⟦$800⟧",
    "decimal commas": "Ware|Menge|Preis|Betrag; A|2|1.200,50 €|2.401,00 €; B|3|10,00 €|⟦33,00 €⟧",
    "spaces": "Poste|Montant; Loyer|1 200,50 €; Eau|300,25 €; Total|⟦1 600,75 €⟧",
    "foot": "Parts|2,100; Labor|630; Subtotal|2,730; Sales Tax 10.2%|278.46; GRAND TOTAL|⟦5,738⟧",
    "foot in lines": "Subtotal: 2,730; Sales tax (10.2%) ..... 278.46; Total\t⟦5,738⟧",
    "foot in one paragraph": "Total HT 1 000,00 €\nTVA 20 % 200,00 €\nTotal TTC ⟦1 250,00 €⟧",
    "tax": "Net|£1,000.00; VAT at 20%|⟦£250.00⟧; Total|£1,250.00",
    "tax, once": "Net|£1,000.00; VAT at 20%|⟦£20.00⟧; Total|£1,200.00",
    "lines": "Design: $1,200; Build: $3,400; Hosting: $250; Total: ⟦$4,950⟧",
    "tabs": "Item\tQty\tPrice\tAmount; A\t10\t$5.00\t$50.00; B\t4\t$3.00\t⟦$21.00⟧; Total\t$71.00",
    "bullets": "Product – $1.2m; Sales – $0.8m; Support – $0.5m; Total – ⟦$2.9m⟧",
    "contents": "1. Subtotal ........ 3; 2. Tax ........ 4; 3. Total ........ 12",
    "prose": "The fee is $2,730 plus tax of $278.46, a total of ⟦$5,738⟧.",
    "sound prose": "It is £100 plus VAT of £20, totalling £120, or $5 plus tax of $1, total $72 a year.",
    "after a table": "Item|Cost; A|$100; B|$250; Other charges:; Post: $300; Boxes: $200; Total: $850",
    "a second list": "Income|Amount; Pay|2,500; Costs|Amount; Rent|812; Food|503; Total|⟦5,315⟧",
    "shares": "Milestone|Payment; Signature|40%; Delivery|40%; Acceptance|⟦30%⟧",
    "shares with a total": "Holder|Share; Ann|50%; Bob|30%; Cy|30%; Total|⟦100%⟧",
    "shares that admit it": "Holder|Share; Ann|50%; Bob|30%; Cy|30%; Total|⟦110%⟧",
    "shares in lines": "The budget's allocation:; Sales: 50%; Research: 35%; Support: ⟦25%⟧",
    "instalments": "It is payable thus:; (a) 40% on signature,; (b) 40% on delivery,; (c) ⟦30%⟧ on use.",
    "sound instalments": "It is payable as follows:; (a) 40% on signature,; (b) 60% on delivery.",
    "rounding": "Area|Sales|Share; A|1.4|33%; B|1.4|33%; C|1.4|33%; Total|4.3|100%",
    "rounded to hundreds": "Area|People; A|1,400; B|2,300; C|5,100; Total|8,900",
    "brackets": "Item|£; Sales|1,200; Returns|(200); Fees|-50; Other|–; Total|950",
    "deduction": "Item|Cost; Goods|$1,200; Freight|$100; Less deposit|$300; Total|$1,000",
    "unnamed deduction": "Item|Cost; Goods|$1,200; Freight|$400; Trade-in|$300; Total|$1,300",
    "of which": "Item|Cost; Rent|$1,200; Fuel|$500; of which diesel|$200; Total|$1,700",
    "groups": "Area|Staff; Europe|300; France|100; Spain|200; Asia|150; Total|450",
    "unnamed subtotal": "Item|£; Sales|900; Fees|300; Income|1,200; Grants|150; Total|1,350",
    "averages": "Area|Staff|Pay|Age; A|10|$500|41; B|30|$700|35; Total|40|$650|36.5",
    "units": "Item|Weight; Flour|2 kg; Salt|500 g; Total|2.5 kg",
    "scales": "Item|Cost; Plant|$1.2m; Tools|$300k; Total|$1.5m",
    "redacted": "Item|Cost; A|$1,200; B|[***]; C|$300; Total|$2,000",
    "years": "Item|2025; A|1,200; B|1,300; Total|2,500",
    "total first": "Area|Staff; Total|450; North|300; South|150",
    "facts": "Fact|Value; Offices|120; Staff|450; Total customers|700",
    "other measures": "Key figures|2026; Revenue|$1,200; Net income|$300; Total assets|$2,500",
    "accounts": "Item|£; Revenue|900; Costs|(500); Profit before tax|400; Tax|(80); Total for the year|320",
    "discounted": "Item|Qty|Price|Discount|Amount; A|10|$5.00|10%|$45.00; B|2|$8.00||$16.00",
    "for a year": "Item|Qty|Price|Amount; Setup|1|$500|$500; Seats|10|$20|$2,400",
    "rounded price": "Item|Qty|Price|Amount; A|3,000|$0.33|$1,000.00; B|1|$5.00|$5.00",
    "tax included": "Subtotal|119.00; VAT 19%|19.00; Total|119.00",
    "tax on a part": "Subtotal|$500.00; Sales tax 10%|$20.00; Total|$520.00",
    "charges": "Subtotal|$500.00; Discount|$50.00; Shipping|$10.00; Tax 10%|$46.00; Total|$506.00",
    "paid": "Subtotal: $500.00; Tax: $50.00; Total: $550.00; Paid: $100.00; Balance due: $450.00",
    "largest holders": "Holder|Share; Ann|50%; Bob|30%; Cy|10%",
    "a scale": "Days before|% of fee; over 60|10%; 30 to 59|25%; 7 to 29|50%",
    "subsidiaries": "Subsidiary|Ownership; Alpha|51%; Beta|60%",
    "markets": "Country|Market share; France|40%; Spain|35%; Italy|45%",
    "a count": "Subtotal: 7.00; Payment: 7.00; Change: 0.00; Total items: 10",
    "a receipt": "Subtotal: 7.00; GST: 0.42; Total incl of GST: 7.42; Tax: 0.42; Total items: 10",
    "cumulative": "Milestone|Payment; Signature|20%; Acceptance|100%",
    "several answers": "Reason|Respondents; Price|60%; Speed|55%",
    "numbered lines": "See page 12; See table 14; Total 30",
}


def typed(example):
    blocks = []
    for row, line in enumerate(re.sub("[⟦⟧]", "", example).split("; "), 1):
        cells = enumerate(line.split("|"), 1)
        blocks += [Block(text, f"row {row}", Cell(0, row, n)) for n, text in cells] if "|" in line else [line]
    return document(*blocks)


def comments(example):
    return [finding.comment for finding in findings(typed(example), "arithmetic")]


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    read = typed(EXAMPLES[name])
    found = [read.words(finding.spans) for finding in findings(read, "arithmetic")]
    assert found == re.findall("⟦(.*?)⟧", EXAMPLES[name])


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        ("foot", "2,730 + 278.46 is 3,008.46, not 5,738."),
        ("decimal commas", "3 × 10,00 € is 30,00 €, not 33,00 €."),
        ("spaces", "1 200,50 € + 300,25 € is 1 500,75 €, not 1 600,75 €."),
        ("tax", "20% of £1,000.00 is £200.00, not £250.00."),
        ("both ways", "The totals of this row and column both need 245, not 254."),
        ("shares", "These shares make 110%, not 100%: 40% + 40% + 30%."),
    ],
)
def test_a_comment_shows_the_working_in_the_documents_own_notation(name, comment):
    assert comments(EXAMPLES[name]) == [comment]


def test_a_table_that_goes_on_from_another_is_not_judged_alone():
    first = [["Item", "Cost"], ["A", "$100"], ["B", "$250"]]
    second = [["Item", "Cost"], ["C", "$400"], ["D", "$520"], ["Total", "$1,270"]]
    assert not findings(formats.read(word(first, "", second)), "arithmetic")
    assert findings(formats.read(word(second)), "arithmetic")


def test_no_comment_repeats_a_hidden_figure():
    read = typed("Item|Cost; A|$1,200; B|$300; Secret|$777; Total|$2,400")
    blocks = [Block(b.text, b.location, b.cell, hidden=b.cell.row == 4) for b in read.blocks]
    assert not any(re.search("777|2,277", f.comment) for f in findings(document(*blocks), "arithmetic"))


@pytest.mark.parametrize("seed", range(30))
def test_rounded_tables_with_subtotals_add_up_until_a_total_is_changed(seed):
    rng = random.Random(seed)
    groups = [[[rng.uniform(50, 900) for _ in "abc"] for _ in range(rng.randint(2, 6))] for _ in range(3)]

    def line(label, rows, error=0):
        sums = [sum(column) for column in zip(*rows, strict=True)]
        return "|".join([label, f"{sums[0] + error:,.1f}", *(f"{n:,.1f}" for n in (*sums[1:], sum(sums)))])

    lines = ["Area|Q1|Q2|Q3|Total"]
    for group in groups:
        lines += [*(line("Town", [row]) for row in group), line("Subtotal", group)]
    rows = [row for group in groups for row in group]
    assert comments("; ".join([*lines, line("Total", rows)])) == []
    assert len(comments("; ".join([*lines, line("Total", rows, error=100)]))) == 1
