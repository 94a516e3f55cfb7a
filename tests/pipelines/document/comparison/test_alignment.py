"""Aligning sequences, paragraphs and words."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document.comparison.paragraphs import align
from apostil.pipelines.document.comparison.sequences import between, differing
from apostil.pipelines.document.comparison.words import OBJECTS, word_diff

PIECES = ["the", "Buyer", "shall", "pay", "30", "1.5", ". ", ", ", " ", "  ", "\t", "-", "(a)", "日本", "’s"]
TEXTS = st.lists(st.sampled_from([*PIECES, chr(OBJECTS[0])]), max_size=25).map("".join)
CLAUSES = [
    "The Supplier shall deliver the goods within thirty days of each order.",
    "Either party may end this agreement by written notice to the other.",
    "Prices exclude value added tax, which is charged at the rate in force.",
    "Nothing here limits liability for death, personal injury or fraud.",
]


def patched(old, new, hunks):
    result = old[:0]
    for same, hunk in zip(between(hunks, len(old), len(new)), [*hunks, None], strict=True):
        assert same.old_start <= same.old_end
        assert old[same.old_start : same.old_end] == new[same.new_start : same.new_end]
        result += old[same.old_start : same.old_end]
        if hunk:
            result += new[hunk.new_start : hunk.new_end]
    return result


def marked(old, new):
    return [(old[a:b], new[c:d]) for a, b, c, d in word_diff(old, new)]


def kinds(old, new):
    return [(pairing.kind, len(pairing.old), len(pairing.new)) for pairing in align(old, new)]


@given(TEXTS, TEXTS, TEXTS, TEXTS, st.booleans())
def test_word_differences_lead_from_the_old_text_to_the_new(head, old, new, tail, joined):
    old, new = head + old + tail, head + new + tail
    assert patched(old, new, word_diff(old, new, joined=joined)) == new


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Pay within 30 days.", "Pay within 130 days.", [("30", "130")]),
        ("See Section 17.2 now.", "See Section 17.3 now.", [("17.2", "17.3")]),
        ("A fee of 150 000 euros.", "A fee of 150 500 euros.", [("150 000", "150 500")]),
        ("We will not charge for it.", "We may charge for it.", [("will not", "may")]),
        ("It is due. It is final.", "It is due. It is net. It is final.", [("", " It is net.")]),
        (
            "Title stays. The risk of loss passes to the Buyer on delivery.",
            "Title stays. Each party bears the cost of its own insurance.",
            [
                (
                    "The risk of loss passes to the Buyer on delivery",
                    "Each party bears the cost of its own insurance",
                )
            ],
        ),
    ],
)
def test_changes_are_whole_words_in_few_pieces(old, new, expected):
    assert marked(old, new) == expected


@given(*[st.lists(st.one_of(st.sampled_from([*CLAUSES, ""]), TEXTS), max_size=9)] * 2)
def test_an_alignment_gives_each_paragraph_once_and_in_order(old, new):
    pairings = align(old, new)
    assert [n for p in pairings if p.kind not in {"inserted", "moved to"} for n in p.old] == [
        *range(len(old))
    ]
    assert [n for p in pairings if p.kind not in {"deleted", "moved from"} for n in p.new] == [
        *range(len(new))
    ]
    for kind, ours, theirs in pairings:
        assert kind != "equal" or [old[n] for n in ours] == [new[n] for n in theirs]


def test_moves_splits_and_changed_paragraphs_are_told_apart():
    a, b, c, d = CLAUSES
    assert kinds([a, b, c, d], [b, c, d, a]) == [("moved from", 1, 1), ("equal", 3, 3), ("moved to", 1, 1)]
    assert kinds([f"{a} {b}", c], [a, b, c]) == [("changed", 1, 2), ("equal", 1, 1)]
    assert kinds([a, c], [d, a.replace("thirty", "sixty"), c]) == [
        ("inserted", 0, 1),
        ("changed", 1, 1),
        ("equal", 1, 1),
    ]


@pytest.mark.parametrize("kinds_of_item", [2, 50, 100_000])
def test_long_sequences_keep_what_is_equal(kinds_of_item):
    rng = random.Random(1)
    old = [rng.randrange(kinds_of_item) for _ in range(12_000)]
    new = [item for item in old if rng.random() > 0.02]
    hunks = differing(old, new)
    assert patched(old, new, hunks) == new
    assert sum(hunk.old_end - hunk.old_start for hunk in hunks) < 1.2 * (len(old) - len(new))
