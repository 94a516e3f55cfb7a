"""Runs a pipeline on one document. This part waits; `Host.parse` does all that keeps a processor busy."""

from typing import TYPE_CHECKING

from apostil.pipelines.document import Progress
from apostil.pipelines.errors import ModelNotConfigured
from apostil.pipelines.job import Assignment, Host, Outcome, Tokens

if TYPE_CHECKING:
    from apostil.pipelines.model import Model

NO_MODEL = (
    "This pipeline needs a language model, and none is configured. "
    "Set APOSTIL_MODEL (anthropic:NAME or openai:NAME) on the server, or use a pipeline that needs none."
)


async def run(assignment: Assignment, host: Host, model: "Model | None", tokens: Tokens) -> Outcome:
    """Leaves its files in `assignment.folder`, or raises a `PipelineError`."""
    if assignment.definition.needs_model and model is None:
        raise ModelNotConfigured(NO_MODEL)
    return await host.parse("reviewing", (0.05, 0.95), _review_in_one_pass, assignment)


def _review_in_one_pass(progress: Progress, assignment: Assignment) -> Outcome:
    from apostil.pipelines import deliver

    return deliver.deliver(progress, assignment, deliver.read(progress, assignment))
