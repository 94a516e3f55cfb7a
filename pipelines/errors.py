"""Why a document could not be processed. Every message gives the cause, then the remedy."""

from typing import ClassVar


class PipelineError(Exception):
    """`code` is the error code of the failed job."""

    code: ClassVar[str]


class Unreadable(PipelineError):
    code = "unreadable"


class UnsupportedFormat(Unreadable):
    """A sound file of a kind that this pipeline does not take."""


class PasswordProtected(PipelineError):
    code = "password_protected"

    def __init__(
        self,
        message: str = "The file is protected by a password. Save a copy without one and submit that.",
    ) -> None:
        super().__init__(message)


class NeedsOcr(PipelineError):
    code = "needs_ocr"


class ChangesPending(PipelineError):
    code = "changes_pending"


class TooLarge(PipelineError):
    code = "too_large"


class ModelNotConfigured(PipelineError):
    code = "model_not_configured"


class ModelFailed(PipelineError):
    code = "model_failed"


class InvalidPipeline(PipelineError):
    """Mistakes in a pipeline's definition, as (field, what is wrong)."""

    code = "invalid_arguments"

    def __init__(self, mistakes: list[tuple[str, str]]) -> None:
        super().__init__(mistakes)
        self.mistakes = mistakes

    def __str__(self) -> str:
        return "; ".join(f"{field}: {mistake}" if field else mistake for field, mistake in self.mistakes)


def damaged(cause: object) -> Unreadable:
    return Unreadable(
        f"The file is damaged or incomplete ({cause}). Open it, save it again, and submit the whole file."
    )


def out_of_memory() -> TooLarge:
    return TooLarge("The document needs more memory than a job may use. Split it.")
