"""Why a call was not carried out, in the one form that every door renders."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from apostil.pipelines.errors import InvalidPipeline, PipelineError, UnsupportedFormat
from apostil.storage.errors import Denied, MissingFile, StorageError, UnusableData

MAX_UNFINISHED_JOBS = 2_000
_STATUSES = {
    "invalid_arguments": 400,
    "url_refused": 400,
    "unauthorized": 401,
    "credits_exhausted": 402,
    "forbidden": 403,
    "not_found": 404,
    "unknown_tool": 404,
    "timeout": 408,
    "not_ready": 409,
    "too_large": 413,
    "unsupported_format": 415,
    "quota_exceeded": 429,
    "rate_limited": 429,
    "budget_exhausted": 429,
    "upstream_unavailable": 502,
    "model_not_configured": 503,
    "unavailable": 503,
}
_DENIALS = {
    "credits": (
        "credits_exhausted",
        "The organisation has no credits left. Ask the operator for more.",
    ),
    "daily": ("quota_exceeded", "The organisation has used today's quota. It starts again at midnight UTC."),
    "unfinished": (
        "quota_exceeded",
        f"This key has {MAX_UNFINISHED_JOBS:,} unfinished jobs. Wait for some to end, or cancel them.",
    ),
}


class Refusal(Exception):
    """The message gives the cause, then the remedy. `mistakes` are (field, what is wrong), for a form."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        retry_after: int | None = None,
        mistakes: Sequence[tuple[str, str]] = (),
    ) -> None:
        super().__init__(f"[{code}] {message}")
        self.code, self.message, self.retry_after, self.mistakes = code, message, retry_after, mistakes

    @property
    def status(self) -> int:
        return _STATUSES[self.code]

    def as_data(self) -> dict[str, object]:
        return {"error": {"code": self.code, "message": self.message}}


def invalid(*mistakes: tuple[str, str]) -> Refusal:
    return Refusal(
        "invalid_arguments", f"{str(InvalidPipeline(list(mistakes))).rstrip('.')}.", mistakes=mistakes
    )


@contextmanager
def refusing() -> Iterator[None]:
    """Turns what the layers below raise into a `Refusal`."""
    try:
        yield
    except Denied as denied:
        raise Refusal(*_DENIALS[denied.allowance]) from None
    except InvalidPipeline as error:
        raise invalid(*error.mistakes) from None
    except UnsupportedFormat as error:
        raise Refusal("unsupported_format", str(error)) from None
    except PipelineError as error:
        raise Refusal(error.code if error.code in _STATUSES else "unavailable", str(error)) from None
    except UnusableData as error:
        raise Refusal("unavailable", str(error)) from None
    except MissingFile:
        raise Refusal("not_found", "The job's files have been deleted. Submit the document again.") from None
    except Exception as error:
        from apostil.storage.redis.connection import OUTAGES

        if not isinstance(error, OUTAGES):
            raise
        cause = (
            str(error) if isinstance(error, StorageError) else "The job store cannot be used at the moment."
        )
        raise Refusal("unavailable", f"{cause} Try again shortly.", retry_after=5) from error
