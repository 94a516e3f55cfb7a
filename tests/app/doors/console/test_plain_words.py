import ast
import re
from pathlib import Path

import pytest

from apostil.app.doors.console import extracted
from apostil.app.doors.console.plain_words import plain
from apostil.pipelines.runners import ExtractionReport
from apostil.pipelines.steps.extract import invoice, tree
from apostil.pipelines.steps.extract.results import FieldError

SOURCE = Path(__file__).parents[4] / "pipelines"
WHERE_RESULTS_ARE_WORDED = [
    "runners",
    "edits",
    "llm",
    "annotate.py",
    "apply.py",
    "cleaning.py",
    "placement.py",
]


def messages():
    for place in map(SOURCE.joinpath, WHERE_RESULTS_ARE_WORDED):
        for file in place.glob("*.py") if place.is_dir() else [place]:
            nodes = list(ast.walk(ast.parse(file.read_text())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                    yield node.value


def test_no_message_keeps_the_name_of_a_tool_an_argument_or_a_setting():
    sentences = [text for text in messages() if re.fullmatch(r"[A-Z`].* .*\.", text)]
    assert len(sentences) > 30
    assert [text for text in map(plain, sentences) if not text or re.search(r"`|view=|\w_\w", text)] == []


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        (
            'The quote occurs several times: clause 1.2, clause 3. Give `occurrence`: a number, or "all".',
            "The quote occurs several times: clause 1.2, clause 3.",
        ),
        (
            "It has no tracked changes. With `track: false` it is made. The comment suggests it.",
            "It has no tracked changes. The comment suggests it.",
        ),
        ("Page 3 is a scan. It was not read.", "Page 3 is a scan. It was not read."),
    ],
)
def test_the_cause_stays_and_a_remedy_for_programs_goes(said, shown):
    assert plain(said) == shown


def test_an_invoice_has_its_doubts_beside_its_values_and_no_json_pointer():
    doubt = "the value was not found in the document"
    found = {
        "iban": tree.Leaf("GB00 1234"),
        **{name: tree.Leaf("10.00") for name in ("net_total", "tax_total", "grand_total")},
        "lines": [{"amount": tree.Leaf("1", doubt=doubt)} for _ in range(30)],
    }
    data = tree.plain(found)
    warnings = [*invoice.warnings(data, sums=False), "/lines/11/amount is 1 (page 1).", *tree.doubts(found)]
    errors = [FieldError("/lines/0", "lacks a description")]
    page = extracted.extraction(ExtractionReport(data, False, errors, {}, warnings), 1)
    assert page.remarks == [
        "Lines 1: lacks a description",
        "The IBAN GB00 1234 (“IBAN”) is not valid: its length or checksum is wrong.",
        "The totals do not add up: net total plus tax total is 20.00, but grand total is 10.00.",
        "“Lines 12, Amount” is 1 (page 1).",
        "No evidence was found for 30 values. Each says why, below.",
    ]
    assert [value.doubt for value in page.values] == [""] * 4 + [doubt] * 30
