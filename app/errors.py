"""Why a call was not carried out, in the one form that every door renders."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Self

import msgspec

from apostil.pipelines.errors import InvalidPipeline, PipelineError, UnsupportedFormat
from apostil.storage.errors import Denied, MissingFile, StorageError, UnusableData

MAX_UNFINISHED_JOBS = 2_000


class RefusalCode(StrEnum):
    """The kind of a refusal, as callers see it, with the HTTP status that it is sent with."""

    INVALID_ARGUMENTS = "invalid_arguments", 400
    URL_REFUSED = "url_refused", 400
    UNAUTHORIZED = "unauthorized", 401
    CREDITS_EXHAUSTED = "credits_exhausted", 402
    FORBIDDEN = "forbidden", 403
    NOT_FOUND = "not_found", 404
    UNKNOWN_TOOL = "unknown_tool", 404
    TIMEOUT = "timeout", 408
    NOT_READY = "not_ready", 409
    TOO_LARGE = "too_large", 413
    UNSUPPORTED_FORMAT = "unsupported_format", 415
    QUOTA_EXCEEDED = "quota_exceeded", 429
    RATE_LIMITED = "rate_limited", 429
    BUDGET_EXHAUSTED = "budget_exhausted", 429
    UPSTREAM_UNAVAILABLE = "upstream_unavailable", 502
    MODEL_NOT_CONFIGURED = "model_not_configured", 503
    UNAVAILABLE = "unavailable", 503

    status: int

    def __new__(cls, value: str, status: int) -> Self:
        member = str.__new__(cls, value)
        member._value_, member.status = value, status
        return member


_CODES = {code.value: code for code in RefusalCode}
_DENIALS = {
    "credits": (
        RefusalCode.CREDITS_EXHAUSTED,
        "The organisation has no credits left, or fewer than a batch's documents. Ask the operator for more.",
    ),
    "daily": (
        RefusalCode.QUOTA_EXCEEDED,
        "This would pass the organisation's quota for today. It starts again at midnight UTC.",
    ),
    "unfinished": (
        RefusalCode.QUOTA_EXCEEDED,
        f"A key may have {MAX_UNFINISHED_JOBS:,} unfinished jobs. Wait for some to end, or cancel them.",
    ),
}


class ErrorDetail(msgspec.Struct):
    """The code and message of a refusal or of a failed job."""

    code: str
    message: str


class ErrorBody(msgspec.Struct):
    """A refusal as JSON."""

    error: ErrorDetail


class Refusal(Exception):
    """A call that was not carried out.

    The message gives the cause, then the remedy. `mistakes` are (field, what is wrong), for a form to show.
    """

    def __init__(
        self,
        code: RefusalCode,
        message: str,
        *,
        retry_after: int | None = None,
        mistakes: Sequence[tuple[str, str]] = (),
    ) -> None:
        super().__init__(f"[{code}] {message}")
        self.code, self.message, self.retry_after, self.mistakes = code, message, retry_after, mistakes

    @property
    def status(self) -> int:
        return self.code.status

    @property
    def body(self) -> ErrorBody:
        return ErrorBody(ErrorDetail(self.code, self.message))


def invalid(*mistakes: tuple[str, str]) -> Refusal:
    """Returns the refusal of wrong arguments, each given as (field, what is wrong)."""
    message = f"{str(InvalidPipeline(list(mistakes))).rstrip('.')}."
    return Refusal(RefusalCode.INVALID_ARGUMENTS, message, mistakes=mistakes)


@contextmanager
def refusing() -> Iterator[None]:
    """Turns what the layers below raise into a `Refusal`. A bug passes through as it is."""
    try:
        yield
    except Denied as denied:
        raise Refusal(*_DENIALS[denied.allowance]) from None
    except InvalidPipeline as error:
        raise invalid(*error.mistakes) from None
    except UnsupportedFormat as error:
        raise Refusal(RefusalCode.UNSUPPORTED_FORMAT, str(error)) from None
    except PipelineError as error:
        raise Refusal(_CODES.get(error.code, RefusalCode.UNAVAILABLE), str(error)) from None
    except UnusableData as error:
        raise Refusal(RefusalCode.UNAVAILABLE, str(error)) from None
    except MissingFile:
        raise Refusal(
            RefusalCode.NOT_FOUND, "The job's files have been deleted. Submit the document again."
        ) from None
    except Exception as error:
        from apostil.storage.redis.connection import OUTAGES

        if not isinstance(error, OUTAGES):
            raise
        cause = (
            str(error) if isinstance(error, StorageError) else "The job store cannot be used at the moment."
        )
        raise Refusal(RefusalCode.UNAVAILABLE, f"{cause} Try again shortly.", retry_after=5) from error
