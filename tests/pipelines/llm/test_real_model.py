import pytest

from apostil.pipelines.llm import Model
from tests.pipelines.model_jobs import Job, word
from tests.support.real_model import real_model  # noqa: F401

pytestmark = pytest.mark.timeout(900)


@pytest.fixture
def model(real_model):  # noqa: F811
    return Model("openai:smollm2", real_model, None)


def test_a_review_gives_findings_only_on_words_of_the_document(model):
    text = "The Supplier shall recieve payment in May."
    job = Job({"steps": [{"review": {"instructions": "Report the one misspelled word."}}]}, word(text))
    report = job.finish(model)
    print(report, job.usage)
    assert all(entry["placed"] and entry["quote"] in text for entry in report["annotations"])
    assert not any("Not reviewed" in warning for warning in report["warnings"])
    assert job.usage.input > 100
    assert job.usage.output > 0


def test_an_extraction_is_valid_and_each_value_has_a_source_or_a_warning(model):
    properties = {"seller": {"type": "string"}, "total": {"type": "number"}}
    pipeline = {"kind": "extraction", "schema": {"type": "object", "properties": properties}}
    job = Job(pipeline, word("Seller: Example Tools Ltd", "Total: 42.50"))
    report = job.finish(model)
    print(report, job.usage)
    assert report["valid"]
    for name in report["extraction"]:
        assert (f"/{name}" in report["sources"]) != (f"/{name}" in " ".join(report["warnings"]))
    assert job.usage.output > 0
