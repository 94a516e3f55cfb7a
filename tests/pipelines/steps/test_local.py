import io
import re
import subprocess
import sys
from pathlib import Path

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apostil.pipelines import formats
from apostil.pipelines.annotate import annotate
from apostil.pipelines.definition import from_data
from apostil.pipelines.document import Block, Comment
from apostil.pipelines.errors import InvalidPipeline
from apostil.pipelines.steps.checks import CHECKS
from apostil.pipelines.steps.checks.functions import function_of
from tests.pipelines.model_jobs import word
from tests.pipelines.steps.typed import corrected, document, findings
from tests.support.needs import libreoffice

CONTRACT = [
    "1. In this Agreement “Fee” means the price, and “Term” means one year.",
    "2. The Fee is due within thirty (60) days, subject to Clause 9.4.",
    "3. The parties shall recieve the the goods by 31 February 2027.",
    "5. They shall meet on Monday 5 March 2027 and again on [insert date].",
]
FAULTS = {
    "cross-references": ["Clause 9.4"],
    "numbering": ["5"],
    "defined-terms": ["Term"],
    "amounts": ["thirty (60)"],
    "dates": ["31 February 2027", "Monday 5 March 2027"],
    "placeholders": ["[insert date]"],
    "spelling": ["recieve"],
    "doubled-words": ["the the"],
}


def by_rule(typed):
    found = {}
    for finding in findings(typed, "all"):
        found.setdefault(finding.rule, []).append(" ".join(typed.words(finding.spans).split()))
    return found


@pytest.fixture
def contract(tmp_path):
    made = docx.Document()
    for paragraph in CONTRACT:
        made.add_paragraph(paragraph)
    made.save(path := tmp_path / "contract.docx")
    return path


def test_a_contract_is_reviewed_and_only_certain_corrections_are_tracked(contract):
    typed = formats.read(contract.read_bytes())
    assert by_rule(typed) == FAULTS
    copy = annotate(typed, findings(typed, "all"), "Reviewer")
    assert len(list(docx.Document(io.BytesIO(copy.data)).comments)) == 9
    body = [block.text for block in formats.read(copy.data).blocks if block.story == "body"]
    assert body == [line.replace("recieve the the", "receive the") for line in CONTRACT]


@pytest.mark.parametrize("kind", ["pdf", "odt"])
def test_other_formats_give_the_same_findings(contract, kind):
    assert by_rule(formats.read(libreoffice(contract, kind))) == FAULTS


def test_checks_can_be_skipped_and_none_runs_twice():
    found = findings(document(*CONTRACT), "all", "dates", skip_checks=["spelling", "numbering"])
    assert sorted(finding.rule for finding in found) == [
        *("amounts", "cross-references", "dates", "dates", "defined-terms", "doubled-words", "placeholders")
    ]


def test_accepted_words_are_left_alone():
    text = "We recieve the SLA by e-mail, or by email."
    typed, steps = document(text), ("all", "abbreviations")
    assert [typed.words(found.spans) for found in findings(typed, *steps)] == ["recieve", "email", "SLA"]
    assert findings(typed, *steps, accept_words=["Recieve", "SLA", "email"]) == []


def test_a_recurring_fault_is_reported_once_with_its_count():
    (finding,) = findings(document("We recieve it.", "Yes.", "They recieve and recieve."), "spelling")
    assert finding.comment.endswith("This occurs 3 times; see also paragraph 3.")


def test_a_recurring_slip_is_corrected_everywhere_in_its_own_capitals():
    texts = [
        "We recieve teh goods. Recieve the the rest.",
        "How We Recieve",
        "THEY RECIEVE TEH GOODS",
        "The the end",
    ]
    texts += ["Teh goods are at recieve@example.com, and we recieve [sic] them."]
    typed = document(*texts)
    found = findings(typed, "spelling", "doubled-words")
    assert len(found) == 3
    assert corrected(typed, found) == [
        "We receive the goods. Receive the rest.",
        "How We Receive",
        "THEY RECEIVE THE GOODS",
        "The end",
        "The goods are at recieve@example.com, and we recieve [sic] them.",
    ]


def test_a_name_is_not_corrected_with_the_slip_that_it_looks_like():
    typed = document("We have teh goods of Mr Teh.", "Teh is the buyer of all the goods.")
    assert corrected(typed, findings(typed, "spelling")) == [
        "We have the goods of Mr Teh.",
        "Teh is the buyer of all the goods.",
    ]


def test_a_recurring_slip_has_one_comment_in_the_copy():
    typed = formats.read(word("We recieve it.", "They recieve and Recieve."))
    copy = annotate(typed, findings(typed, "spelling"), "Reviewer")
    assert len(list(docx.Document(io.BytesIO(copy.data)).comments)) == 1
    body = [block.text for block in formats.read(copy.data).blocks if block.story == "body"]
    assert body == ["We receive it.", "They receive and Receive."]


def test_existing_comments_are_not_checked():
    said = Comment("c1", "We recieve the the [date].", "paragraph 1", 0)
    assert findings(document("Fine.", comments=(said,)), "all") == []


@pytest.mark.parametrize(
    ("fields", "field", "wording"),
    [
        ({"steps": [{"check": "cross-refrences"}]}, "steps.0.check", "Did you mean 'cross-references'"),
        ({"skip_checks": ["zzz"]}, "skip_checks.0", "The checks are cross-references, numbering"),
        ({"steps": [{"match": {"pattern": "(?=a)", "comment": "c"}}]}, "steps.0.match.pattern", "RE2"),
        ({"steps": [{"match": {"pattern": "a*", "comment": "c"}}]}, "steps.0.match.pattern", "no text"),
        (
            {"steps": [{"match": {"pattern": "(a)", "comment": "c", "replacement": r"\2"}}]},
            "steps.0.match.replacement",
            "no such group",
        ),
    ],
)
def test_mistakes_name_their_field(fields, field, wording):
    with pytest.raises(InvalidPipeline) as refusal:
        from_data({"id": "test", **fields})
    ((named, mistake),) = refusal.value.mistakes
    assert named == field
    assert wording in mistake


PIECES = [
    *["~~", "<sup>", "</sup>", "<sub>", "</sub>", "recieve "],
    *"()[]“”\"«»§ \n\t.,-'\u00ad\u0301İß😀²٣\ud800\x00",
    *[
        "Clause ",
        "Schedule ",
        "1",
        "2.",
        "0",
        "IV",
        "(a) ",
        "the ",
        "thirty ",
        "and ",
        " means ",
        "Fee",
        "May ",
    ],
    *["31 ", "2027", "Agreement shall ", "SLA ", "DE89 3704 0044 0532 0130 01", "e-mail ", "email ", "___"],
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=6),
    st.sampled_from(["docx", "pdf"]),
)
def test_any_text_gives_spans_inside_its_blocks(paragraphs, kind):
    typed = document(*paragraphs, kind=kind)
    for finding in findings(typed, "all", {"pattern": r"\b\w+ \S", "comment": "c"}):
        assert finding.spans
        assert all(0 <= start < end <= len(typed.blocks[block].text) for block, start, end in finding.spans)


def test_the_manual_lists_every_check_with_its_severity():
    manual = (Path(__file__).parents[3] / "docs" / "checks.md").read_text()
    listed = re.findall(r"^\| `([a-z-]+)` \| (error|warning|info) \|", manual, re.MULTILINE)
    assert listed == [(check.name, check.severity) for check in CHECKS.values()]


def test_every_listed_check_has_its_own_function():
    assert [function_of(check).__name__.replace("_", "-") for check in CHECKS.values()] == list(CHECKS)


def test_validating_a_pipeline_imports_no_check():
    program = (
        "import sys; from apostil.pipelines.definition import from_data;"
        "from_data({'id': 'a', 'steps': [{'check': 'spelling'}]}); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert [name for name in loaded if ".steps.checks" in name] == ["apostil.pipelines.steps.checks"]


def test_empty_paragraphs_change_no_finding():
    spaced = [
        each
        for n, line in enumerate(CONTRACT, 1)
        for each in (Block(line, f"paragraph {n}"), *[Block("", "")] * 5)
    ]
    assert by_rule(document(*spaced)) == FAULTS
