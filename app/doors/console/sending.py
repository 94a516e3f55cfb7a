"""Starts the job for the files that a page is about to upload."""

from typing import Any

from starlette.responses import Response

from apostil.app.doors.console.request import SignedInRequest
from apostil.app.doors.http import json_response
from apostil.app.errors import Refusal, RefusalCode
from apostil.app.operations.admin import job_admin
from apostil.app.operations.jobs import submit, uploads
from apostil.app.operations.jobs.submission import Submission
from apostil.app.operations.operation import PipelineCall, parse
from apostil.pipelines import limits
from apostil.pipelines.errors import PipelineError
from apostil.pipelines.formats import sniff

LIMITS = {"max_bytes": limits.FILE_BYTES, "max_files": limits.BATCH_DOCUMENTS}  # for the drop zone


async def start(request: SignedInRequest, call: PipelineCall, arguments: dict[str, Any]) -> Response:
    """Submits the form's files, several as a batch. Answers with their addresses, the documents' first."""
    _check_openings(request, images=call.pipeline.traits.takes_images)
    documents = [{"filename": name} for name in request.texts("filename")]
    given = parse(Submission, arguments | (documents[0] if len(documents) == 1 else {"documents": documents}))
    submitted = await submit.submit_document(call, given)
    job = await job_admin.show(request.store, request.caller, submitted.job_id)
    # A result for an assistant has no room for all the addresses of a large batch.
    jobs = [*await request.store.jobs.documents(job), job]
    addresses = [upload for one in jobs for upload in uploads.addresses(one, call.base_url)]
    return json_response(submit.Submitted(job.id, job.status, uploads=addresses))


def _check_openings(request: SignedInRequest, *, images: bool) -> None:
    """Refuses a file whose first bytes show that no pipeline reads it, before it is sent or paid for."""
    for name, opening in zip(request.texts("opening.name"), request.texts("opening"), strict=False):
        try:
            data = bytes.fromhex(opening)
            if not data.startswith(sniff.OLE):  # only the whole of an old Office file tells what it is
                sniff.container(data, images=images)
        except (PipelineError, ValueError) as error:
            raise Refusal(RefusalCode.UNSUPPORTED_FORMAT, f"{name} was not sent. {error}") from None
