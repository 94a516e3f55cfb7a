"""The fields that need no model: those of an e-invoice's embedded data, and those that patterns find."""

from collections.abc import Callable
from typing import NamedTuple

from apostil.pipelines.document import Document
from apostil.pipelines.errors import TooLarge
from apostil.pipelines.steps.config import ExtractionConfig
from apostil.pipelines.steps.extract import labels, pattern_fields
from apostil.pipelines.steps.extract.evidence import EvidenceFinder
from apostil.pipelines.steps.extract.passage import Passage
from apostil.pipelines.steps.extract.results import FieldError
from apostil.pipelines.steps.extract.schema import BadSchema, Schema
from apostil.pipelines.steps.extract.tree import Tree


class KnownFields(NamedTuple):
    """What was found without a model."""

    fields: dict[str, Tree]
    embedded: bool  # the document is an e-invoice
    errors: list[FieldError]  # where the embedded data is not what the page shows


def schema_of(config: ExtractionConfig) -> Schema:
    """Returns the pipeline's schema, or fails the job: a stored one may be past today's limits."""
    try:
        return Schema(config.schema_ or {})
    except BadSchema as error:
        raise TooLarge(f"The pipeline's schema {error.mistake}.") from None


def find(
    config: ExtractionConfig,
    schema: Schema,
    document: Document[object],
    read_file: Callable[[], bytes],
    warnings: list[str],
) -> KnownFields:
    """Returns the fields that need no model, and adds to `warnings`. A pattern wins over embedded data."""
    visible = Passage([block for block in document.blocks if not block.hidden])
    known = KnownFields({}, False, [])
    if config.invoice and document.format == "pdf":
        known = _embedded(read_file(), schema, visible, warnings) or known
    known.fields.update(pattern_fields.find(config.patterns, schema, visible, warnings))
    return known


def _embedded(pdf: bytes, schema: Schema, visible: Passage, warnings: list[str]) -> KnownFields | None:
    """Returns the fields of an e-invoice, each traced to the page; None for any other PDF."""
    from apostil.pipelines.steps.extract import facturx, printed  # these load the PDF libraries

    if not (invoice := facturx.read(pdf, warnings)):
        return None
    printed_accounts = filter(visible.places, invoice.payee_accounts)
    invoice.fields["iban"] = next(printed_accounts, invoice.fields["iban"])
    errors = printed.differences(invoice, visible, warnings)
    wanted = {
        name: value for name, value in invoice.fields.items() if name in (schema.fields or invoice.fields)
    }
    return KnownFields(EvidenceFinder(visible, exact=True, fit=labels.fit).record(wanted), True, errors)
