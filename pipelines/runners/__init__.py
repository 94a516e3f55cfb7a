"""Runs a pipeline on one document. This part waits; `Host.parse` does all that keeps a processor busy."""

from apostil.pipelines.document import Progress
from apostil.pipelines.errors import ModelNotConfigured
from apostil.pipelines.llm import NO_MODEL, Model
from apostil.pipelines.runners.job import Assignment, Host, Outcome, Tokens

_UNUSED = "This pipeline has no model step, so the instructions and supporting documents were not used."


async def run(assignment: Assignment, host: Host, model: Model | None, tokens: Tokens) -> Outcome:
    """Leaves its files in `assignment.folder`, or raises a `PipelineError`."""
    definition = assignment.definition
    if definition.needs_model and model is None:
        raise ModelNotConfigured(NO_MODEL)
    if definition.kind == "extraction":
        from apostil.pipelines.steps.extract import extract

        return await extract(assignment, host, model, tokens)
    if model and definition.needs_model:
        from apostil.pipelines.steps.review import review

        return await review(assignment, host, model, tokens)
    return await host.parse("reviewing", (0.05, 0.95), _review_in_one_pass, assignment)


def _review_in_one_pass(progress: Progress, assignment: Assignment) -> Outcome:
    from apostil.pipelines.runners import document

    warnings = [_UNUSED] if assignment.instructions or assignment.supporting else []
    return document.deliver(progress, assignment, document.read(progress, assignment), warnings=warnings)
