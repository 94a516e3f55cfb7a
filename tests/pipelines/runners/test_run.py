"""What every run leaves behind, whatever its kind."""

import hashlib

import pytest

from apostil.pipelines import formats
from apostil.pipelines.document import Span
from apostil.pipelines.errors import InvalidPipeline, ModelNotConfigured
from apostil.pipelines.finding import Finding
from apostil.pipelines.runners import (
    COPY,
    DOCUMENT,
    MODEL_FINDINGS,
    REPORT,
    TEXT,
    DocumentReport,
    ExtractionReport,
    decode_report,
)
from apostil.pipelines.views.stored import StoredDocument
from tests.pipelines.model_jobs import Job, word
from tests.support.stand_ins.model import StandIn, extracted, findings

ORDER = word("Order A-17", "", "We recieve it.")
SCHEMA = {"properties": {"number": {"type": "string"}}}
BY_PATTERN = {"kind": "extraction", "schema": SCHEMA, "patterns": {"number": r"Order (\S+)"}}


@pytest.mark.parametrize(
    ("pipeline", "answer", "report_type"),
    [
        ("review", None, DocumentReport),
        ("proofread", findings(), DocumentReport),
        (BY_PATTERN, None, ExtractionReport),
        ({"kind": "extraction", "schema": SCHEMA}, extracted({"number": "A-17"}), ExtractionReport),
    ],
)
def test_a_run_stores_its_document_its_text_and_a_report_of_its_kind(pipeline, answer, report_type):
    job = Job(pipeline, ORDER)
    with StandIn(answer) as server:
        job.finish(answer and server.model())
    assert job.artefacts.keys() - {COPY, MODEL_FINDINGS} == {DOCUMENT, TEXT, REPORT}
    assert (COPY in job.artefacts) == job.definition.traits.makes_copy
    assert len(job.left) == len(job.artefacts)
    assert StoredDocument.from_bytes(job.artefacts[DOCUMENT]).whole().blocks == formats.read(ORDER).blocks
    assert job.artefacts[TEXT] == b"[b1] Order A-17\n\n[b3] We recieve it.\n"
    assert type(decode_report(job.artefacts[REPORT])) is report_type


def test_the_copy_is_named_typed_and_hashed_and_its_findings_keep_their_spans():
    job = Job("comment", ORDER, annotations=[Finding("Why?", "recieve")])
    job.finish()
    copy = job.result.artefact(COPY)
    assert copy.download_name == "document.annotated.docx"
    assert copy.media_type.endswith("wordprocessingml.document")
    assert copy.sha256 == hashlib.sha256(job.copy).hexdigest()
    assert decode_report(job.artefacts[REPORT]).annotations[0].spans == (Span(2, 3, 10),)


@pytest.mark.parametrize(
    ("pipeline", "error"), [("proofread", ModelNotConfigured), ("docs", InvalidPipeline)]
)
def test_a_pipeline_that_cannot_run_says_why(pipeline, error):
    with pytest.raises(error):
        Job(pipeline, ORDER).finish()
