import pytest

from apostil.pipelines.formats.headings import is_heading


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Capital Contributions", True),
        ("Limitation of liability.  ", True),
        ("Transfers; Substitute Partners", True),
        ("Listed Transactions and Duties with Respect to Them.", True),
        ("How the price is worked out when the index falls", True),
        ("Each member of the Committee shall have one vote.", False),
        ("Purposes.  The purposes of the Fund are to:", False),
        ("pay the fees;", False),
        ("All Fee Income; and", False),
        ("taxes.", False),
        ("The Supplier shall deliver the goods " * 5, False),
    ],
)
def test_a_numbered_clause_is_no_heading(text, expected):
    assert is_heading(text, numbered=True) == expected


def test_only_a_long_sentence_without_a_number_is_no_heading():
    assert is_heading("We met our targets in every region.", numbered=False)
    assert not is_heading("We met our targets in every region, " * 5 + "as planned.", numbered=False)
