"""Checks a model's values against the document, joins them with the known ones, and makes the report."""

from collections.abc import Sequence

from apostil.pipelines.document import Block, Document, Progress, unreported
from apostil.pipelines.steps import concealed
from apostil.pipelines.steps.config import ExtractionConfig
from apostil.pipelines.steps.extract import invoice, labels, tree
from apostil.pipelines.steps.extract.asking import PieceAnswer
from apostil.pipelines.steps.extract.evidence import EvidenceFinder
from apostil.pipelines.steps.extract.known_fields import KnownFields, schema_of
from apostil.pipelines.steps.extract.passage import Passage
from apostil.pipelines.steps.extract.results import ExtractionReport, FieldError


def report(
    config: ExtractionConfig,
    document: Document[object],
    known: KnownFields,
    answers: Sequence[PieceAnswer],
    warnings: Sequence[str],
    progress: Progress = unreported,
) -> ExtractionReport:
    """Returns the data, the evidence for each value, and what is invalid or in doubt."""
    schema, shown = schema_of(config), concealed.blanked(document, config.include).blocks
    merger = tree.Merger(last_wins=labels.TOTALS if config.invoice else ())
    errors = list(known.errors)
    for done, answer in enumerate(answers):
        if claimed := answer.claimed:
            comments = [Block(said.text, said.location, hidden=said.hidden) for said in answer.comments]
            passage = Passage([*shown[answer.blocks.start : answer.blocks.stop], *comments])
            finder = EvidenceFinder(
                passage, claimed.quotes, schema.choices, fit=labels.fit if config.invoice else None
            )
            merger.add(finder.trace(claimed.data))
        if not claimed or (answer.errors and len(answers) > 1):
            message = f"The model gave no valid answer for {answer.location}. {answer.errors[0]}"
            errors.append(FieldError("", message))
        progress(done / len(answers))
    found = merger.merged
    if known.fields:
        found = (found if isinstance(found, dict) else {}) | known.fields
    extraction, invalid = schema.completed(tree.plain(found))
    errors += [*tree.misreadings(found), *invalid]
    warnings = [*warnings, *merger.conflicts, *tree.doubts(found)]
    if config.invoice and isinstance(extraction, dict):
        warnings[:0] = invoice.warnings(extraction, sums=not known.embedded)
    return ExtractionReport(extraction, not errors, errors, tree.evidence(found), warnings)
