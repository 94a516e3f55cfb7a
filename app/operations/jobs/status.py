"""Following and cancelling a job."""

from typing import Annotated

from msgspec.structs import asdict, replace
from pydantic import Field

from apostil.app.errors import ErrorDetail, Refusal, RefusalCode
from apostil.app.operations.jobs import batch_uploads
from apostil.app.operations.jobs.uploads import AwaitingFiles
from apostil.app.operations.operation import Arguments, PipelineCall
from apostil.storage.jobs.records import Job, Status

MAX_WAIT_SECONDS = 45  # clients give up on a call that is silent for a minute
WaitSeconds = Annotated[
    float, Field(ge=0, description=f"Wait up to this long, at most {MAX_WAIT_SECONDS}, for the job to end.")
]


class JobArguments(Arguments):
    job_id: str = Field(max_length=200)


class StatusArguments(JobArguments):
    wait_seconds: WaitSeconds = 0


class JobStatus(AwaitingFiles):
    job_id: str
    status: Status
    progress: float
    stage: str
    error: ErrorDetail | None = None


async def get_job_status(call: PipelineCall, given: StatusArguments) -> JobStatus:
    """Returns how far a job is. A batch also says which files it still awaits."""
    job = await own_job(call, given.job_id, given.wait_seconds)
    if job.documents and job.status == "awaiting_upload":
        return replace(
            status_of(job), **asdict(await batch_uploads.awaited_files(call.store, job, call.base_url))
        )
    return status_of(job)


async def cancel_job(call: PipelineCall, given: JobArguments) -> JobStatus:
    job = await own_job(call, given.job_id)
    await call.store.jobs.cancel(job.id)
    return status_of(await own_job(call, job.id))


async def own_job(call: PipelineCall, job_id: str, wait: float = 0) -> Job:
    """Returns the caller's job, after up to `wait` seconds for it to end. Another's is not found."""
    account = call.account
    if job := await call.store.jobs.wait(job_id, min(wait, MAX_WAIT_SECONDS), account):
        return job
    other = await call.store.jobs.get(job_id)
    if other and (other.org, other.owner) == (account.org, account.owner):
        raise Refusal(
            RefusalCode.NOT_FOUND,
            f"That job belongs to the pipeline {other.pipeline}, and only that one's tools can use it. "
            "To work on its document here, submit the file itself.",
        )
    raise Refusal(
        RefusalCode.NOT_FOUND,
        "There is no such job for this key and pipeline: the id is wrong or another's, or the job has been "
        "deleted. Use a job_id that submit_document returned here.",
    )


def status_of(job: Job) -> JobStatus:
    error = ErrorDetail(job.error_code, job.error_message) if job.error_code else None
    return JobStatus(job.id, job.status, job.progress, job.stage, error)
