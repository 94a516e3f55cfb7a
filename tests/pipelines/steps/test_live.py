"""Checks and patterns on struck, raised and lowered text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import marks
from tests.pipelines.steps.typed import corrected, document, findings, quotes


@pytest.mark.parametrize(
    "text",
    [
        "It is due in thirty ~~(60)~~ (30) days.",
        "They will send ~~the~~ the goods.",
        "They will ~~recieve~~ receive ~~[insert date] (~~ the goods by ~~31~~28 February 2027.",
        "It has one million (10<sup>6</sup>) parts, and one hundred<sup>(4)</sup> of the rest.",
        "The goods<sup>1)</sup> are in the store.",
    ],
)
def test_marks_cause_no_false_alarm(text):
    assert quotes("all", text) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It is due in thirty ~~(30)~~ (60) days.", "thirty (30) (60)"),
        ("It is due on 31<sup>st</sup> February 2027<sup>2</sup>.", "31st February 2027"),
        ("We have recieved¹ the goods.", "recieved"),
        ("We have ⁴recieved the goods.", "recieved"),
    ],
)
def test_marks_hide_no_fault(text, words):
    assert quotes("all", text) == [words]


def test_a_struck_clause_keeps_its_number_and_a_note_mark_is_no_part_of_one():
    clauses = [
        "1. Fees are due.",
        "~~2. Fees may rise.~~",
        "3. See clause 1<sup>9</sup> and clause 7<sup>1</sup>.",
    ]
    assert quotes("all", *clauses, "4. It ends.") == []
    assert quotes("all", "1. Fees.", "2. See clause 1<sup>9</sup> and clause 7<sup>1</sup>.") == ["clause 7"]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("We have recieved<sup>1</sup> the goods.", "We have received<sup>1</sup> the goods."),
        ("We have recieved<sup>a</sup> the goods.", "We have received<sup>a</sup> the goods."),
        ("We ~~recieve~~recieve the goods.", "We ~~recieve~~receive the goods."),
        ("We recieve it, and ~~recieve~~ the goods.", "We receive it, and ~~recieve~~ the goods."),
        ("We send the ~~old~~ the goods.", "We send the ~~old~~ the goods."),
    ],
)
def test_a_correction_keeps_what_is_marked(text, result):
    typed = document(text)
    assert corrected(typed, findings(typed, "all")) == [result]


@pytest.mark.parametrize(
    ("pattern", "replacement", "text", "result"),
    [
        ("may not", "must not", "It may ~~not~~ sublet.", None),
        ("106", "107", "It has 10<sup>6</sup> parts.", None),
        ("2502", "1", "Pay $250<sup>2</sup>.", None),
        ("250", "260", "Pay $250<sup>2</sup>.", "Pay $260<sup>2</sup>."),
        ("CO", "SO", "Of CO<sub>2</sub>.", "Of SO<sub>2</sub>."),
        ("CO₂", "carbon", "Of CO<sub>2</sub>.", "Of carbon."),
        ("45 days", "60 days", "In ~~30~~45 days.", "In ~~30~~60 days."),
        ("may sublet", "may assign", "It may ~~not~~ sublet.", "It may ~~not~~ assign."),
        (r"(\S+) percent", r"\1 per cent", "Up 5<sup>1</sup> percent.", "Up 5<sup>1</sup> per cent."),
        (r"(\d+)st May", r"\1 May", "On 21<sup>st</sup> May.", "On 21 May."),
    ],
)
def test_a_pattern_reads_the_live_text(pattern, replacement, text, result):
    typed = document(text)
    found = findings(typed, {"pattern": pattern, "replacement": replacement, "comment": "c"})
    assert len(found) == bool(result)
    assert corrected(typed, found) == [result or text]


WORDS = [
    "the ",
    "the ",
    "recieve ",
    "we ",
    "30 ",
    "~~the~~ ",
    "~~recieve~~",
    "~~3~~",
    "<sup>1</sup> ",
    "days ",
]


@given(st.lists(st.sampled_from(WORDS), max_size=10).map("".join))
def test_no_correction_changes_struck_or_raised_text(text):
    def marked(tagged):
        plain, found = marks.untagged(tagged)
        return sorted((mark.kind, letter) for mark in found for letter in plain[mark.start : mark.end])

    for step in (
        "spelling",
        "doubled-words",
        {"pattern": "30 days", "replacement": "a month", "comment": "c"},
    ):
        typed = document(text)
        assert marked(corrected(typed, findings(typed, step))[0]) == marked(text)
