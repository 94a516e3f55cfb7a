import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.formats.locations import Locations, typed_number


def test_schedules_that_end_a_table_of_contents_open_no_schedule():
    texts = [
        "1.\tFees\t3",
        "SCHEDULE 1: PRICES",
        "This agreement is made today.",
        "Schedule 1: Prices",
        "Ten each.",
    ]
    locations = Locations()
    found = [locations.next(text, 0, None) for text in texts]
    assert found == ["paragraph 1", "paragraph 2", "paragraph 3", "Schedule 1", "Schedule 1, paragraph 2"]


@pytest.mark.parametrize(
    "expected",
    [
        {"1. Fees. They are due.": "clause 1", "In euros.": "clause 1, paragraph 2", "2A. Tax": "clause 2A"},
        {
            "4.2 Goods": "clause 4.2",
            "1. red ones": "clause 4.2(1)",
            "2. blue": "clause 4.2(2)",
            "5. Term": "clause 5",
        },
        {
            "2.1 The buyer": "clause 2.1",
            "2.2 the seller": "clause 2.2",
            "3.5 million": "clause 2.2, paragraph 2",
        },
        {
            "1. Term": "clause 1",
            "A. Start.": "clause 1(A)",
            "B. End.": "clause 1(B)",
            "J. Smith": "clause 1, paragraph 2",
        },
        {"3 PAYMENT": "clause 3", "30 days apply.": "clause 3, paragraph 2", "IV. Other Terms": "clause IV"},
        {
            "8. Fees": "clause 8",
            "(iv) four": "clause 8(iv)",
            "(c) three": "clause 8(c)",
            "EXHIBIT “A”": "Exhibit A",
        },
    ],
)
def test_typed_numbers_name_their_paragraphs(expected):
    locations = Locations()
    assert {text: locations.next(text, 0, None) for text in expected} == expected


_PIECES = [
    "1",
    "2A",
    "12",
    "٣",
    "IV",
    "I",
    "a",
    "i",
    "A",
    ".",
    ". ",
    " ",
    "(",
    ") ",
    "§",
    "Section ",
    "Annex ",
    "Fees",
]


@given(st.lists(st.tuples(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=5), st.integers(0, 1))))
def test_every_paragraph_has_a_location(paragraphs):
    locations = Locations()
    assert all(locations.next("".join(pieces), heading, None) for pieces, heading in paragraphs)


def test_a_definition_whose_opening_quotation_mark_is_turned_has_its_number():
    assert typed_number("1.11. ”Deliverables” means goods.")[1] == "1.11"
