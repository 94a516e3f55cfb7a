"""Why a download failed."""

from apostil.pipelines.errors import PipelineError


class FetchFailed(PipelineError):
    code = "fetch_failed"
