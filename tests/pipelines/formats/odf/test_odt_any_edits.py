"""What holds for any mix of edits to a text document."""

import random

from hypothesis import example, given, settings
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import revisions
from apostil.pipelines.document.changes import Accept, Reject
from tests.pipelines.formats.odf.copies import comments, part
from tests.pipelines.formats.odf.drafts import Author, accepted, appearance, rejected, wording

SEEDS = st.integers(0, 2**32)


def pending(data):
    """Returns the words that each author has inserted and deleted."""
    document, found = formats.read(data), {}
    for one in document.revisions:
        if one.subject == "text":
            words = one.deleted or one.withdrawn or document.words(one.spans)
            found[one.author, one.kind] = found.get((one.author, one.kind), "") + words
    return {key: sorted("".join(words.split())) for key, words in found.items() if words.split()}


def edited(author, data, name):
    """Returns a tracked and a direct copy with the same edits."""
    document = formats.read(data)
    edits = author.edits(document)
    tracked, direct = (apply(document, edits, name, track=track) for track in (True, False))
    assert [one.kind.replace("tracked", "changed") for one in tracked.outcomes] == [
        one.kind for one in direct.outcomes
    ]
    return tracked.data, direct.data


def check_one_round(seed):
    author = Author(random.Random(seed))
    tracked, direct = edited(author, original := author.document(), "Ann")
    assert appearance(rejected(tracked)) == appearance(original)
    assert appearance(accepted(tracked)) == appearance(direct)
    for settled in (accepted(tracked), rejected(tracked), direct):
        assert "change-id" not in part(settled) + part(settled, "styles.xml")
        assert sorted(comments(settled)) == sorted(comments(tracked))


def check_two_rounds(seed):
    author = Author(random.Random(seed))
    first, _ = edited(author, original := author.document(), "Ann")
    second, direct = edited(author, first, "Bob")
    assert wording(rejected(second)) == wording(original)
    assert wording(rejected(second, "Bob")) == wording(first)
    assert pending(rejected(second, "Bob")) == pending(first)
    assert wording(rejected(rejected(second, "Bob"))) == wording(original)
    assert wording(rejected(rejected(second, "Ann"))) == wording(original)
    assert wording(accepted(second)) == wording(accepted(direct))
    assert wording(accepted(accepted(second, "Ann"))) == wording(accepted(second))


def check_settling_while_editing(seed):
    author = Author(pick := random.Random(seed))
    first, _ = edited(author, author.document(), "Ann")
    document = formats.read(first)
    decisions = [
        pick.choice([Accept, Reject])(tuple(one.id for one in change.revisions))
        for change in revisions.grouped(document)
        if pick.random() < 0.7
    ]
    both = apply(document, decisions + author.edits(document), "Bob").data
    alone = apply(document, decisions, "Bob").data
    assert words(rejected(both, "Bob")) == words(alone)


def words(data):
    return [(story, text) for story, text, _ in wording(data) if text]


@settings(max_examples=30)
@given(SEEDS)
def test_rejecting_gives_the_original_and_accepting_the_direct_edit(seed):
    check_one_round(seed)


@settings(max_examples=15)
@given(SEEDS)
@example(1474)  # an empty change was all that kept a rejected row
def test_edits_over_pending_ones_can_be_settled_in_any_order(seed):
    check_two_rounds(seed)


@settings(max_examples=20)
@given(SEEDS)
def test_one_job_can_settle_and_edit(seed):
    check_settling_while_editing(seed)
