import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines.document import Comment, Span
from apostil.pipelines.document.words import cuts_word
from apostil.pipelines.steps.patterns import Pattern
from tests.pipelines.steps.typed import corrected, document, findings, quotes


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
    typed = document("asap, asap", "", "Now asap", comments=(Comment("c1", "asap", "paragraph 1", 0),))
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


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("hereof", "thereof, hereof and whereof", ["hereof"]),
        ("30 days", "130 days, 1.30 days or 30 days", ["30 days"]),
        ("Section 17", "Section 17.2 and Section 17.", ["Section 17"]),
        ("50,000", "£150,000, £50,000,000 or £50,000", ["50,000"]),
        ("tat", "état, tat", ["tat"]),
        ("hereof", "t\u00ad\nhereof", []),
        ("in|into", "into", ["into"]),
        (r"17|17\.2", "17.2", ["17.2"]),
        ("shall( not)?", "shall notify", ["shall"]),
        ("shall($| not)", "shall notify", []),
        ("in|^into", "go into", []),
        (r"\Q(a)", "see (a)", ["(a)"]),
        ("a a", "ba a a", ["a a"]),
        (", and", "tea, and", [", and"]),
        ("合同", "本合同的", ["合同"]),
    ],
)
def test_only_whole_words_and_numbers_match(pattern, text, found):
    assert quotes(rule(pattern), text) == found


def test_parts_of_words_match_on_request():
    assert quotes(rule("ise", whole_words=False), "We organise.") == ["ise"]


@given(st.sampled_from(["a", "a+", "ab|a|b", r"\d+", r"a\W?b?", ".{1,3}"]), st.text("abé1., ", max_size=14))
def test_no_match_cuts_a_word_and_none_that_is_whole_is_missed(pattern, text):
    found = [groups[0] for groups in Pattern(pattern, whole_words=True).matches(text)]
    edges = [at for at in range(len(text) + 1) if not cuts_word(text, at)]
    whole = [(a, b) for a in edges for b in edges if a < b and re.fullmatch(pattern, text[a:b])]
    assert set(found) <= set(whole)
    assert all(any(start <= a < end for start, end in found) for a, _ in whole)


@pytest.mark.parametrize(
    ("pattern", "replacement", "text", "result"),
    [
        ("NDA", "secrecy deed", "Sign the NDA now.", "Sign the secrecy deed now."),
        ("nda", "secrecy deed", "Sign the NDA now.", "Sign the secrecy deed now."),
        ("NDA", "secrecy deed", "NDA terms apply.", "Secrecy deed terms apply."),
        ("NDA terms", "its terms", "See NDA terms.", "See its terms."),
        ("NDA", "secrecy deed", "An NDA, SLA or DPA.", "An secrecy deed, SLA or DPA."),
        ("NDA", "secrecy deed", "SIGN THE NDA NOW.", "SIGN THE SECRECY DEED NOW."),
        (r"u\.s\.", "federal", "By U.S. law.", "By federal law."),
        ("must", "shall", "It MUST end.", "It SHALL end."),
        ("best efforts", "all efforts", "Best Efforts", "All Efforts"),
    ],
)
def test_a_replacement_takes_capitals_but_not_those_of_an_abbreviation(pattern, replacement, text, result):
    typed = document(text)
    assert corrected(typed, findings(typed, rule(pattern, replacement=replacement, ignore_case=True))) == [
        result
    ]


def test_a_pattern_that_makes_other_engines_backtrack_finishes():
    assert quotes(rule("(a+)+$"), "a" * 100_000 + "!") == []
