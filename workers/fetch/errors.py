"""Why a download failed."""

from apostil.pipelines.errors import PipelineError


class FetchFailed(PipelineError):
    """A URL did not give a file."""

    code = "fetch_failed"
