from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from apostil.pipelines.document import Block, Cell, Document, Part, Span, Table
from apostil.pipelines.document.anchor import Query, locate
from apostil.pipelines.document.cell_names import cell_name
from apostil.pipelines.document.places import PlaceError, Places
from apostil.pipelines.document.sections import sections


def clause(number, text, heading=0):
    return Block(text, f"clause {number}", label=number.rpartition("(")[2] or number, heading=heading)


CONTRACT = Document(
    "docx",
    (
        Block("Supply agreement", "paragraph 1"),
        clause("1", "Payment", 1),
        clause("1.1", "Due date. Invoices are due in 30 days:"),
        clause("1.1(a)", "in euros; and"),
        Block("Or dollars.", "footnote 1", story="footnote"),
        clause("1.1(b)", "without set-off,"),  # b6
        Block("unless agreed.", "clause 1.1, paragraph 2"),
        clause("1.2", "The Buyer needs:"),
        clause("1", "an invoice"),
        clause("2", "a receipt"),
        clause("1.10", "Interest is due."),  # b11
        clause("2", "Law", 1),
        Block("Fee", "table 1, row 1", Cell(0, 1, 1)),
        Block("100", "table 1, row 2", Cell(0, 2, 1)),
        Block("", "after table 1, row 2"),
        Block("SCHEDULE 1: Prices", "Schedule 1"),  # b16
        clause("1.1", "Prices are fixed for 30 days."),
        Block("Exhibit A-1", "Exhibit A-1", label="A-1"),
        Block("Draft", "header", story="header"),
    ),
    None,
    tables=(Table("table 1"),),
)
SIGNED = Document(
    "pdf",
    (
        Block("ARTICLE IV", "Article IV, page 1"),
        Block("NOTICES", "Article IV, page 1", heading=1),
        Block("Section 4.01 Form. In writing", "Section 4.01, page 1"),
        Block("1", "page 1", story="page number"),
        Block("and within 4 days.", "Section 4.01, page 2"),
        Block("(a) by post", "Section 4.01(a), page 2"),  # b6
        Block("a courier will do", "Section 4.01(a), page 2"),
        Block("ARTICLE V", "Article V, page 3"),
    ),
    None,
    (Part("page", "1", 0), Part("page", "2", 4), Part("page", "3", 7)),
)


def workbook(*names):
    cells = [(sheet, row, column) for sheet in range(len(names)) for row in (1, 2, 5) for column in (1, 2, 4)]
    blocks = [
        Block("x", f"{names[s]}!{cell_name(row, column)}", Cell(s, row, column)) for s, row, column in cells
    ]
    parts = tuple(Part("sheet", name, 9 * number) for number, name in enumerate(names))
    return Document("xlsx", tuple(blocks), None, parts, tuple(map(Table, names)))


BOOK = workbook("P&L", "Bob's costs", "Q1")


def numbers(document, typed):
    places = Places(document)
    return [index + 1 for index in places.indexes(places.find(typed))]


@pytest.mark.parametrize(
    ("document", "spellings", "first", "last"),
    [
        (CONTRACT, "b3|[b3]|B3| b3 ", 3, 3),
        (CONTRACT, "b3-b6|b3–6|[b3] to [b6]", 3, 6),
        (CONTRACT, "b18-b99", 18, 19),
        (CONTRACT, "1|clause 1|Article I|§ 1|art. 1|Section 1.|Payment|“payment”|1 Payment", 2, 11),
        (CONTRACT, "clause 1.1 of clause 1|Payment, 1.1|Due date", 3, 7),
        (CONTRACT, "1.1(a)|1.1 (a)|Section 1.1.a|cl. 1.1(A)", 4, 5),
        (CONTRACT, "1.1(b)", 6, 6),
        (CONTRACT, "clause 1.1, paragraph 2", 7, 7),
        (CONTRACT, "1.2|Section 1.2 (Documents)|s. 1.2", 8, 10),
        (CONTRACT, "1.2-1.10|Sections 1.2 to 1.10|clause 1.2 – clause 1.10", 8, 11),
        (CONTRACT, "2|Law", 12, 14),
        (CONTRACT, "table 1", 13, 14),
        (CONTRACT, "Table 1, row 2", 14, 14),
        (CONTRACT, "Schedule 1|SCHEDULE I|sch. 1|Prices", 16, 17),
        (CONTRACT, "Schedule 1, clause 1.1|1.1 of Schedule 1", 17, 17),
        (CONTRACT, "Exhibit A-1", 18, 18),
        (CONTRACT, "footnote 1", 5, 5),
        (CONTRACT, "paragraph 1", 1, 1),
        (SIGNED, "Article IV|article 4|IV|4|Notices", 1, 7),
        (SIGNED, "4.1|4.01|Section 4.01|clause 4.1, page 2|Section 4.01, page 1", 3, 7),
        (SIGNED, "4.01(a)|Section 4.01(a), page 2", 6, 7),
        (SIGNED, "page 2|p. 2|Page2", 5, 7),
        (SIGNED, "page 2-3|pages 2–3|pp. 2 to 9|page 2 - page 3", 5, 8),
        (BOOK, "P&L!D5|'P&L'!$D$5|p&l!d5|=P&L!D5|b9", 9, 9),
        (BOOK, "Bob's costs|'Bob''s costs'|sheet Bob’s costs", 10, 18),
        (BOOK, "Q1", 19, 27),
        (BOOK, "P&L!2:5|P&L!A2:Z99|P&L!D5:A2", 4, 9),
        (workbook("Only"), "B2|Only!B2", 5, 5),
    ],
)
def test_a_place_is_found_however_it_is_typed(document, spellings, first, last):
    for typed in spellings.split("|"):
        assert numbers(document, typed) == list(range(first, last + 1)), typed


def test_an_area_has_only_its_columns_and_an_empty_cell_has_no_block():
    assert numbers(BOOK, "P&L!B1:C5") == numbers(BOOK, "P&L!B:B") == [2, 5, 8]
    place = Places(BOOK).find("Q1!C2")
    assert (list(place.blocks), place.cell) == ([], Cell(2, 2, 3))


@pytest.mark.parametrize(
    ("document", "typed", "words", "rivals"),
    [
        (CONTRACT, "1.1", "2 places: b3-b7 in clause 1, “Due date.*; b17 in Schedule 1, “Prices", 2),
        (CONTRACT, "1.2(c)", "no place “1.2.c.”. The nearest is clause 1.2: b8-b10", 0),
        (CONTRACT, "Schedule 2", 'no place .* view="outline"', 0),
        (CONTRACT, "b20", "Its blocks are b1 to b19", 0),
        (CONTRACT, "b6-b3", "ends before it starts", 0),
        (CONTRACT, "page 2", "does not record pages", 0),
        (SIGNED, "page 4", "no page 4. Its pages are 1 to 3", 0),
        (BOOK, "D5", "could be on any sheet. Name one, as in 'P&L'!D5", 3),
        (BOOK, "Costs!D5", "no sheet “Costs”.*'P&L', 'Bob''s costs', 'Q1'", 0),
        (BOOK, "P&L!ZZZZ1", "names no cells", 0),
    ],
)
def test_a_place_that_is_unknown_or_ambiguous_says_so(document, typed, words, rivals):
    with pytest.raises(PlaceError, match=words) as raised:
        Places(document).find(typed)
    assert len(raised.value.rivals) == rivals


WORDS = [
    "b",
    "1",
    "0",
    ".",
    "-",
    " ",
    "(",
    ")",
    "a",
    "IV",
    "!",
    ":",
    "page ",
    "Section ",
    " of ",
    ", ",
    "§",
    "²",
    "'",
]


@given(st.sampled_from([CONTRACT, SIGNED, BOOK]), st.lists(st.sampled_from(WORDS), max_size=7).map("".join))
def test_any_text_is_a_place_or_an_error(document, typed):
    with suppress(PlaceError):
        assert set(numbers(document, typed)) <= set(range(1, len(document.blocks) + 1))


def test_sections_have_their_levels_and_titles():
    assert [(one.level, one.name, one.title) for one in sections(SIGNED.blocks)] == [
        (1, "Article IV", "NOTICES"),
        (2, "Section 4.01", "Form"),
        (3, "Section 4.01(a)", "by post…"),
        (1, "Article V", ""),
    ]


def test_text_that_starts_with_its_clauses_number_opens_no_clause():
    texts = ("1. Terms", "1 year is the term.", "(a) or less")
    blocks = map(Block, texts, ("clause 1, page 1", "clause 1, page 1", "clause 1(a), page 1"))
    assert [one.name for one in sections(list(blocks))] == ["clause 1", "clause 1(a)"]


def test_a_quote_at_a_cell_is_found_in_the_chart_that_lies_there():
    book = workbook("Only")
    book = replace(book, blocks=(*book.blocks, Block("Sales", "Only!F9", story="chart")))
    assert locate(book, [Query("Sales", "F9")])[0].places == [[Span(9, 0, 5)]]


def test_a_location_with_its_page_has_every_block_that_bears_it():
    blocks = tuple(Block(text, "clause 9, page 1") for text in ("9. Law", "IN WITNESS whereof"))
    assert numbers(Document("pdf", blocks, None, (Part("page", "1", 0),)), "clause 9, page 1") == [1, 2]


def test_the_signatures_are_no_part_of_the_last_clause():
    blocks = (clause("9", "Law", 1), Block("IN WITNESS whereof", "clause 9, paragraph 2"))
    assert numbers(Document("docx", blocks, None), "9") == [1]


def test_a_quote_is_looked_for_at_its_place_and_may_settle_which_is_meant():
    def found(quote, block, document=CONTRACT):
        return locate(document, [Query(quote, block)])[0]

    assert found("set-off", "Section 1").places == [[Span(5, 8, 15)]]
    assert found("fixed", "1.1").places == [[Span(16, 11, 16)]]
    assert len(found("30 days", "1.1").place_error.rivals) == 2
    assert [span.block for span in found("", "Payment, 1.1").places[0]] == [2, 3, 5, 6]
    assert found("", "P&L!C2", BOOK).cell == Cell(0, 2, 3)


def test_a_clause_numbered_with_a_nought_holds_its_sub_clauses():
    titles = {"1.0": "Terms", "1.1": "Goods", "1.2": "Price", "2.0": "Law", "2.1": "Courts"}
    document = Document("docx", tuple(clause(*one) for one in titles.items()), None)
    assert [section.level for section in sections(document.blocks)] == [1, 2, 2, 1, 2]
    for typed in ("1.0", "1", "Section 1", "Terms"):
        assert numbers(document, typed) == [1, 2, 3]
