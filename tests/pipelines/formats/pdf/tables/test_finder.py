from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageDraw

from apostil.pipelines import formats, ocr
from apostil.pipelines.document import markdown
from apostil.pipelines.finding import Finding
from tests.pipelines.formats.pdf.build import File, Sheet, annotated, annotations, boxes, pdf, printed, show
from tests.pipelines.formats.pdf.tables.drawing import grids, read, rule, table

HEADER = ["Date", "Details", "Paid out", "Paid in", "Balance"]
STATEMENT = [
    HEADER,
    ["01 Mar", "Brought forward", "", "", "2,000.00"],
    ["02 Mar", "Transfer 1182", "250.00", "", "1,750.00"],
    ["09 Mar", "Salary", "", "400.00", "2,150.00"],
    ["15 Mar", "Card payment to\nthe corner shop", "75.50", "", "2,074.50"],
    ["", "Standing order", "74.50", "", "2,000.00"],
]
LATER = [
    ["20 Mar", "Rent", "900.00", "", "1,100.00"],
    ["21 Mar", "Water", "40.00", "", "1,060.00"],
    ["28 Mar", "Telephone", "60.00", "", "1,000.00"],
]
PROSE = "The balance is struck at the end of each working day, and any interest\nis added to it once a month."


def statement(rows, **options):
    return table(rows, [7, 20, 9, 9, 9], right={2, 3, 4}, **options)


@pytest.mark.parametrize(("rules", "gap"), [("", 0), ("", 6), ("-", 6), ("|", 2), ("-|", 6)])
def test_money_paid_in_and_out_stays_in_its_column(rules, gap):
    document = read(show(PROSE, y=710) + statement(STATEMENT, rules=rules, gap=gap) + show(PROSE, y=510))
    assert grids(document) == [STATEMENT]
    assert document.tables[0].header_rows == 1
    assert [block.text for block in document.blocks if not block.cell] == [PROSE, PROSE]


@pytest.mark.parametrize(
    "rows",
    [
        [["01.03.", "Miete", "1.250,00-", "", "750,00"], ["02.03.", "Gehalt", "", "2.400,00+", "3.150,00"]],
        [["01/03", "Loyer", "1 250,00", "", "750,00"], ["02/03", "Salaire", "", "2 400,00", "3 150,00"]],
        [["Mar 1", "Check 204", "($250.00)", "", "$750.00"], ["Mar 2", "Deposit", "", "$40.00", "$790.00"]],
        [["1 Mar", "Rent", "250.00", "", "50.00 DR"], ["2 Mar", "Wages", "", "400.00", "350.00 CR"]],
    ],
)
def test_amounts_stay_whole_however_they_are_written(rows):
    assert grids(read(statement([HEADER, *rows, *rows]))) == [[HEADER, *rows, *rows]]


def test_a_column_with_nothing_under_its_heading_is_kept():
    assert grids(read(statement([HEADER, *LATER]))) == [[HEADER, *LATER]]


@pytest.mark.parametrize("later", [LATER, [HEADER, *LATER]])
def test_a_table_goes_on_over_a_page_end_with_its_columns(later):
    first = statement(STATEMENT, y=200) + show("Page 1", 290, 40)
    document = read(first, statement(later, y=720) + show("Page 2", 290, 40))
    assert grids(document) == [STATEMENT + later]
    assert document.blocks[-2].location == "page 2"


@pytest.mark.parametrize(
    "later",
    [
        [["", "Cash", "6.00", "", ""], ["", "Refund", "", "9.00", "2,003.00"], *LATER],
        [["", "Direct debit\nRef 881", "\n6.00", "", ""], ["", "Refund", "", "9.00", "2,003.00"], *LATER],
        [["19 Mar", "Direct debit\nRef 881", "\n6.00", "", "\n1,994.00"], *LATER],
    ],
    ids=["no date", "no date and sums on the last line", "sums on the last line"],
)
def test_the_entries_that_open_a_later_page_are_no_headings(later):
    document = read(statement(STATEMENT, y=200), statement(later, y=720))
    assert grids(document) == [STATEMENT + [[text.strip() for text in row] for row in later]]


def test_a_shaded_row_does_not_make_headings_of_the_entry_above_it():
    shade = "q 0.9 g 66 618 384 18 re f Q\n"
    assert grids(read(shade + statement(STATEMENT[:3]))) == [STATEMENT[:3]]


def test_the_last_entry_may_have_cells_that_those_just_above_it_lack():
    rows = [
        HEADER,
        LATER[0],
        *[["", "Refund", "", "9.00", "1,109.00"]] * 2,
        ["", "Rent back\nfor\nMarch", "", "9.00", "1,127.00"],
    ]
    rows.append(["28 Mar", "Telephone", "60.00", "", ""])
    assert grids(read(statement(rows, gap=12))) == [rows]


def test_another_table_on_the_next_page_is_its_own():
    fees = [["Service", "Fee", "Due"], ["Audit", "900", "May"], ["Tax", "400", "June"], ["Pay", "50", "July"]]
    document = read(statement(STATEMENT, y=200), table(fees, [12, 6, 6], rules="-|", y=720))
    assert grids(document) == [STATEMENT, fees]


def test_a_spanning_cell_is_one_block_and_stands_in_each_of_its_places():
    body = [["North", "10", "12"], ["South", "20", "25"]]
    content = (
        show("Region", y=684) + show("Units sold", 156, 696) + show("2026", 144, 678) + show("2027", 204, 678)
    )
    content += table(body, [10, 8, 8], rules="-|") + rule(66, 708, 258, 708) + rule(138, 690, 258, 690)
    content += "".join(rule(x, 672, x, 708) for x in (66, 138, 258)) + rule(198, 672, 198, 690)
    document = read(content)
    assert grids(document) == [[["Region", "Units sold", "Units sold"], ["Region", "2026", "2027"], *body]]
    assert "| [b2] Units sold | [b2] Units sold |" in "".join(markdown.pieces(document, ids=True))


def test_a_heading_over_two_columns_spans_them_without_rules():
    rows = [["Region", "2026", "2027"], ["North", "10", "12"], ["South", "20", "25"], ["West", "7", "9"]]
    content = show("Units sold", 176, 678) + rule(168, 673, 240, 673) + table(rows, [10, 8, 6], right={1, 2})
    (found,) = grids(read(content))
    assert (found[0][1:], found[2:]) == (["Units sold"] * 2, rows[1:])


def test_tags_give_a_table_that_nothing_else_shows():
    rows = [["Term", "Meaning"], ["Goods", "what is ordered"]]
    file, content, cells = File(), "", "8 0 R 9 0 R 10 0 R 11 0 R"
    file.add(f"<</Type/StructTreeRoot/K[5 0 R]/ParentTree<</Nums[0[{cells}]]>>>>")
    file.add("<</Type/StructElem/S/Table/P 4 0 R/K[6 0 R 7 0 R]>>")
    file.add("<</Type/StructElem/S/TR/P 5 0 R/K[8 0 R 9 0 R]>>")
    file.add("<</Type/StructElem/S/TR/P 5 0 R/K[10 0 R 11 0 R]>>")
    for n, text in enumerate(rows[0] + rows[1]):
        file.add(f"<</Type/StructElem/S/{'TD' if n > 1 else 'TH'}/P {6 + n // 2} 0 R/Pg 13 0 R/K {n}>>")
        content += f"/P<</MCID {n}>> BDC {show(text, 72 + 100 * (n % 2), 660 - 20 * (n // 2))} EMC "
    catalog = "/StructTreeRoot 4 0 R/MarkInfo<</Marked true>>"
    assert grids(formats.read(file.save(Sheet(content, "/StructParents 0"), catalog=catalog))) == [rows]
    assert grids(read(content)) == []


@pytest.mark.parametrize("ruled", [False, True])
def test_a_scanned_statement_is_a_table(ruled):
    rows = [["Details", "Paid out", "Paid in"], ["Rent", "250.00", ""], ["Wages", "", "400.00"]]
    rows += [["Water", "75.50", ""]]
    picture = printed(*[[cell for cell in zip((30, 280, 500), row, strict=True) if cell[1]] for row in rows])
    for x in (20, 260, 480, 680) if ruled else ():
        ImageDraw.Draw(picture).line((x, 37, x, 197), "black", 2)
    for y in range(37, 200, 40) if ruled else ():
        ImageDraw.Draw(picture).line((20, y, 680, y), "black", 2)
    file = File()
    assert grids(formats.read(file.save(file.scan(picture)))) == [rows]


def test_amounts_stay_in_their_rows_on_a_crooked_scan_whose_phrases_show_no_slant(monkeypatch):
    def phrase(text, x, y):
        ends = np.linspace(0, 1, len(text.replace(" ", "")) + 1)
        edges = np.column_stack([ends[:-1], ends[1:]])
        x += 5 * len(text)
        return ocr.Phrase(text, x, y - x * 0.02, 10 * len(text), 20, 0, edges)

    rows, lefts = [HEADER, *STATEMENT[1:4], *LATER], (40, 160, 700, 850, 1000)
    cells = [(text, x, 60 + 28 * n) for n, row in enumerate(rows) for text, x in zip(row, lefts, strict=True)]
    monkeypatch.setattr(ocr, "recognise", lambda picture: [phrase(*cell) for cell in cells if cell[0]])
    file = File()
    assert grids(formats.read(file.save(file.scan(printed(size=(1200, 300)))))) == [rows]


def test_a_stamp_under_a_table_is_no_row():
    rows = [["Period", "Rate", "Fee"], *[[f"Year {n}", "[***]", "[***]"] for n in range(1, 5)]]
    stamp = [["[***]", "Confidential Treatment Requested", ""]]
    assert grids(read(table(rows + stamp, [8, 34, 8]))) == [rows]


def test_a_finding_is_on_its_cell():
    copy = annotated(pdf(Sheet(statement(STATEMENT))), Finding("Whose?", "400.00")).data
    ((left, bottom, right, top),) = boxes(*annotations(copy, "/Highlight"))
    assert (round(left), round(right)) == (342, 378)
    assert bottom < 606 < top


@pytest.mark.parametrize(
    "quote", ["02 Mar Transfer 1182 250.00", "Card payment to 75.50 2,074.50 the corner shop"]
)
def test_a_quote_that_a_viewer_copied_across_the_cells_is_placed(quote):
    assert annotated(pdf(Sheet(statement(STATEMENT))), quote).annotations[0].placed


WORDS = st.sampled_from(["Audit", "Tax advice", "Payroll", "Travel and meals", "Other"])
AMOUNTS = st.integers(1, 999_999).map(lambda cents: f"{cents / 100:,.2f}")


@settings(max_examples=40)
@given(st.lists(st.tuples(WORDS, AMOUNTS, AMOUNTS | st.just(""), AMOUNTS), min_size=3, max_size=8), st.data())
def test_any_table_of_amounts_reads_as_it_was_drawn(body, data):
    rows = [["Service", "Net", "Tax", "Gross"], *map(list, body)]
    rules, right = data.draw(st.sampled_from(["", "-", "-|"])), data.draw(st.sampled_from([(), (1, 2, 3)]))
    assert grids(read(table(rows, [18, 9, 9, 9], rules=rules, right=right))) == [rows]


PIECES = st.sampled_from(["Total", "1.", "12.50", "$", "(a) the goods", "3 400", "By:", "Paid in", "7%"])


@settings(max_examples=60)
@given(st.dictionaries(st.tuples(st.integers(0, 7), st.integers(0, 3)), PIECES, min_size=4), st.booleans())
def test_no_character_is_lost_or_read_twice(cells, ruled):
    rows = [[cells.get((row, column), "") for column in range(4)] for row in range(8)]
    text = "".join(block.text for block in read(table(rows, [14] * 4, rules="-|" * ruled)).blocks)
    assert Counter("".join(text.split())) == Counter("".join(cells.values()).replace(" ", ""))


def test_a_blank_form_with_groups_of_labels_keeps_its_ruled_rows():
    labels = ["Name", "Phone", "Fax", "Bank", "Branch", "Account"]
    content = "".join(rule(x, 580, x, 700) for x in (70, 150, 250, 400))
    content += "".join(rule(150 if n % 3 else 70, 700 - 20 * n, 400, 700 - 20 * n) for n in range(7))
    for n, label in enumerate(labels):
        content += show({1: "Contact", 4: "Payment"}.get(n, ""), 76, 686 - 20 * n) + show(
            label, 156, 686 - 20 * n
        )
    assert grids(read(content)) == [
        [["Contact" if n < 3 else "Payment", one] for n, one in enumerate(labels)]
    ]
