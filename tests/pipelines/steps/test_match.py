import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Block, Span
from apostil.pipelines.steps.patterns import Pattern
from tests.pipelines.steps.typed import document, findings, quotes


def rule(pattern, **fields):
    return {"pattern": pattern, "comment": "House style.", **fields}


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("best endeavours", "best\u00a0endeavours"),
        ("best\u00a0endeavours", "best endeavours"),
        ("best endeavours", "best \n endeavours"),
        ("best endeavours", "best endea\u00advours"),
        ("best endeavours", "best endea\u00ad\nvours"),
        ("third-party", "third\u00adparty"),
        ("third-party", "third\u2011party"),
        ("the Buyer's", "the Buyer’s"),
        ('"as is"', "“as is”"),
        ("résumé", "re\u0301sume\u0301"),
        (r"Gr\w+", "Größe"),
        (r"[\w-]+ung", "Über-Prüfung"),
        (r"\d+\s€", "12\u202f€"),
        (r"\bété\b", "été"),
        (r"\b(in|into)\b", "into"),
        (r"\$\d+", "$12"),
    ],
)
def test_words_are_found_as_a_person_sees_them(pattern, words):
    assert quotes(rule(pattern), f"😀 So {words}, yes") == [words]


def test_a_boundary_is_not_next_to_an_accented_letter():
    assert quotes(rule(r"\b(tat|caf)\b"), "état café, tat tat") == ["tat", "tat"]


@given(
    st.sampled_from([r"\b\w+\b", r"\b(é|éa|a)\b", r"\ba", r"é\b", r"(?:\ba|é\b)", r"\w\W\w", r"a+|é"]),
    st.text("aé.,", max_size=12),
)
def test_words_and_boundaries_agree_with_python(pattern, text):
    assert [groups[0] for groups in Pattern(pattern).matches(text)] == [
        match.span() for match in re.finditer(pattern, text)
    ]


def test_every_occurrence_is_a_finding_but_none_in_a_comment():
    typed = document("asap, asap", Block("asap", "paragraph 1", story="comment"), "Now asap")
    found = findings(typed, rule("asap", name="jargon", severity="info"))
    assert [list(finding.spans) for finding in found] == [[Span(0, 0, 4)], [Span(0, 6, 10)], [Span(2, 4, 8)]]
    assert {(finding.rule, finding.severity) for finding in found} == {("jargon", "info")}


def test_a_match_stays_in_its_paragraph_unless_a_page_cut_the_sentence():
    assert quotes(rule("best endeavours"), "Use best", "endeavours here") == []
    assert quotes(rule("best endeavours"), "Use best", "endeavours here", kind="pdf") == ["best\nendeavours"]
    assert quotes(rule("^Note[^.]*$"), "A Note", "Note\nwell", "on") == ["Note\nwell"]


@pytest.mark.parametrize(
    ("fields", "text", "replacement"),
    [
        (rule(r"(\d+) percent", replacement=r"\1%"), "up 12 percent", "12%"),
        (rule(r"\b(?P<n>\w+) Ltd\b", replacement=r"\g<n> Limited"), "by Müller Ltd.", "Müller Limited"),
        (rule("USD", replacement="$1 or C:\\Temp"), "USD", "$1 or C:\\Temp"),
        (rule("utilise", replacement="use", ignore_case=True), "Utilise it", "Use"),
        (rule("very ", replacement=""), "very good", ""),
    ],
)
def test_replacements(fields, text, replacement):
    assert [finding.replacement for finding in findings(document(text), fields)] == [replacement]


def test_a_pattern_that_makes_other_engines_backtrack_finishes():
    assert quotes(rule("(a+)+$"), "a" * 100_000 + "!") == []
