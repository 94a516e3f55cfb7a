"""What a caller asked of a job. It may hold their text, so it is stored as a file, not in Redis."""

from functools import lru_cache

import msgspec
from msgspec import Struct

from apostil.pipelines.definition import Definition
from apostil.pipelines.runners import RunOptions
from apostil.storage.jobs.records import MAIN_INPUT, Job

EARLIER_INPUT = "earlier"  # the name of the input that `compare_with` gives


class RequestedInput(Struct, omit_defaults=True):
    """One of a job's files, as the caller described it."""

    filename: str  # empty where a download is to give it
    url: str | None = None
    sha256: str | None = None


class JobRequest(Struct, omit_defaults=True):
    """The content of a job's `REQUEST` file."""

    definition: str  # of the pipeline, as it was at submission
    inputs: dict[
        str, RequestedInput
    ]  # by name: the document, then any earlier version and those that support it
    options: RunOptions = RunOptions()
    outdated: bool = False  # format version 1 took it, so its block ids are not today's
    documents: list[RequestedInput] = []  # of a batch, whose `inputs` they share

    def inputs_of(self, job: Job) -> dict[str, RequestedInput]:
        """Returns the inputs of the job, or of the batch's document, that this is the request of."""
        return {MAIN_INPUT: self.documents[job.number - 1], **self.inputs} if job.parent else self.inputs


def decode_request(data: bytes) -> JobRequest:
    return msgspec.json.decode(data, type=JobRequest)


@lru_cache(maxsize=512)
def stored_definition(stored: str) -> Definition:
    """Returns the pipeline that was stored as this JSON."""
    return Definition.model_validate_json(stored)
