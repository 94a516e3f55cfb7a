import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block
from apostil.pipelines.views.search import search
from tests.pipelines.views.documents import listed, prose, sheet


def blocks(document, query, at=None):
    return [int(hit.block[1:]) for hit in listed(search, document, at, query=query)]


def test_the_phrase_comes_first_and_then_the_best_matches_of_its_words():
    document = prose(
        "Each notice is in writing.",
        "The period for which notices are kept is a year.",
        "Nothing to do with it.",
        "The Buyer may give notice after the notice period.",
        "Notice Period",
    )
    assert blocks(document, "notice period") == [5, 4, 2, 1]
    assert blocks(document, "notice period", "b1-b3") == [2, 1]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("terminate", "on Termination"),
        ("party", "both parties"),
        ("parties", "a party"),
        ("liabilities", "its liability"),
        ("indemnified", "shall indemnify"),
        ("fees", "the fee"),
        ("bill", "for billing"),
        ("run", "while running"),
        ("pay", "is paying"),
        ("fevrier", "en Février"),
        ("office", "the oﬃce"),
        ("agreement", "this agree\u00ad\nment"),
        ("1200", "£1,200.00"),
        ("Supplier's", "the Supplier’s"),
        ("договор", "Настоящий Договор"),
        ("合同", "本合同自签订之日起生效"),
        ("the", "the"),
    ],
)
def test_a_word_is_found_in_its_other_forms(query, text):
    assert blocks(prose("Something else", text), query) == [2]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("party", "a partner"),
        ("contract", "the contractor"),
        ("30", "130 or 300"),
        ("fee", "feed"),
        ("?!", "what?!"),
    ],
)
def test_other_words_are_not_found(query, text):
    assert blocks(prose(text), query) == []


def test_furniture_is_found_once_and_a_table_of_contents_never():
    stamp, entry = Block("Secret", "page 1", story="stamp"), Block("Secret 4", "page 1", story="contents")
    [hit] = listed(search, prose(entry, stamp, stamp), query="secret")
    assert (hit.block, hit.text) == ("b2", "(stamp) Secret")


def test_a_hit_in_a_long_block_shows_the_words_around_it():
    [hit] = listed(
        search, prose(f"{'“Before” it. ' * 200}The escrow agent pays.{' After.' * 200}"), query="escrow"
    )
    assert (hit.text[0], hit.text[-1], "The escrow agent pays." in hit.text) == ("…", "…", True)
    assert len(hit.text) < 250


def test_a_search_of_an_area_keeps_to_its_columns():
    assert blocks(sheet(["north", "north"], ["south", "north"]), "north", "B:B") == [2, 4]


WORDS = st.lists(st.sampled_from(["alpha", "beta", "gamma", "7", "longerword1", "longerword2"]), max_size=5)


@given(st.lists(WORDS, max_size=40), WORDS)
def test_every_block_with_a_word_is_listed_once_and_those_with_the_phrase_first(texts, query):
    found = blocks(prose(*map(", ".join, texts)), " ".join(query))
    assert sorted(found) == [n for n, words in enumerate(texts, 1) if set(words) & set(query)]
    has_phrase = [f" {' '.join(query)} " in f" {' '.join(texts[n - 1])} " for n in found]
    assert has_phrase == sorted(has_phrase, reverse=True)
