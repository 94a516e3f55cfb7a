"""An extraction's work in a parser process. The server imports this too, so it loads parsers late."""

import base64
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from apostil.pipelines.definition import Definition
from apostil.pipelines.document import Block, Document, Progress, markdown
from apostil.pipelines.errors import ModelNotConfigured, TooLarge
from apostil.pipelines.llm import Verdict
from apostil.pipelines.runners.job import REPORT, TEXT, Assignment, Outcome
from apostil.pipelines.steps import concealed, pieces
from apostil.pipelines.steps.consult import Material
from apostil.pipelines.steps.extract import tree
from apostil.pipelines.steps.extract.tree import Tree

if TYPE_CHECKING:
    from apostil.pipelines.steps.extract.schema import Schema

_READ = "read.msgpack"  # spares the last pass a second reading, which for a scan is a second OCR
_MOST_PICTURES = 10
_NO_EMBEDDED_DATA = (
    "This document has no usable Factur-X or ZUGFeRD data, so reading it needs a language model, "
    "and none is configured. Set APOSTIL_MODEL (anthropic:NAME or openai:NAME) on the server."
)


class Known(NamedTuple):
    """The fields that need no model."""

    fields: dict[str, Tree]
    embedded: bool
    errors: list[dict[str, str]]  # where the embedded data is not what the page shows


class Begun(NamedTuple):
    material: Material
    form: dict[str, Any]  # of the model's answer
    known: Known


class Part(NamedTuple):
    blocks: range
    location: str
    verdict: Verdict  # whose value is a `Claim`, unless the answer was not JSON


class Claim(NamedTuple):
    data: Any
    quotes: dict[str, str]  # by JSON Pointer


class _Read(msgspec.Struct):
    outcome: Outcome
    blocks: list[Block]


def begin(progress: Progress, assignment: Assignment, has_model: bool) -> Begun | Outcome:
    """Reads the document, and ends the job there if no model is to be asked."""
    from apostil.pipelines import formats
    from apostil.pipelines.steps.extract.schema import BadSchema, Schema

    definition, data = assignment.definition, assignment.document.path.read_bytes()
    try:
        schema = Schema(definition.schema_ or {})
    except BadSchema as error:  # a stored pipeline was checked only by the version that stored it
        raise TooLarge(f"The pipeline's schema {error.mistake}.") from None
    document = formats.read(data, progress, images=True)
    (assignment.folder / TEXT).write_bytes(markdown.render(document).encode(errors="replace"))
    warnings = list(document.warnings)
    known = _without_model(definition, schema, document, data, warnings)
    left = [name for name in schema.fields if name not in known.fields]
    if not has_model and not known.fields:
        raise ModelNotConfigured(_NO_EMBEDDED_DATA)
    if has_model and (left or not known.fields):
        if material := _material(assignment, document, warnings):
            shown = concealed.blanked(document, definition.include).blocks
            blocks = [msgspec.structs.replace(block, place=None) for block in shown]
            read = _Read(Outcome(document.format, document.pages), blocks)
            (assignment.folder / _READ).write_bytes(msgspec.msgpack.encode(read))
            return Begun(material, schema.answer_form(without=known.fields), known)
        warnings.append("The document has no text.")
    elif left:
        warnings.append(f"No language model is configured, so these were not looked for: {', '.join(left)}.")
    _write(assignment, known, None, [], warnings)
    return Outcome(document.format, document.pages)


def judge(progress: Progress, definition: Definition, answer: Any, known: Known, whole: bool) -> Verdict:
    from apostil.pipelines.steps.extract.schema import Schema

    schema = Schema(definition.schema_ or {})
    data, evidence = answer, None
    if (
        isinstance(answer, dict)
        and "data" in answer
        and ("evidence" in answer or "data" not in schema.fields)
    ):
        data, evidence = answer["data"], answer.get("evidence")
    if known.fields and isinstance(data, dict):
        data = {name: value for name, value in data.items() if name not in known.fields}
    quotes = {
        entry["path"]: entry["quote"]
        for entry in (evidence if isinstance(evidence, list) else ())
        if isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in ("path", "quote"))
    }
    return Verdict(Claim(data, quotes), schema.faults(data, without=known.fields, whole=whole))


def finish(
    progress: Progress, assignment: Assignment, known: Known, parts: Sequence[Part], warnings: list[str]
) -> Outcome:
    from apostil.pipelines.steps.extract import labels
    from apostil.pipelines.steps.extract.evidence import Tracer
    from apostil.pipelines.steps.extract.passage import Passage
    from apostil.pipelines.steps.extract.schema import Schema

    definition, path = assignment.definition, assignment.folder / _READ
    read = msgspec.msgpack.decode(path.read_bytes(), type=_Read)
    path.unlink()
    choices = Schema(definition.schema_ or {}).choices
    merger = tree.Merger(last_wins=labels.TOTALS if definition.invoice else ())
    errors = []
    for done, (blocks, location, (claim, faults)) in enumerate(parts):
        if claim is not None:
            passage = Passage(read.blocks[blocks.start : blocks.stop])
            merger.add(
                Tracer(passage, claim.quotes, choices, fit=labels.fit if definition.invoice else None).trace(
                    claim.data
                )
            )
        if claim is None or (faults and len(parts) > 1):
            errors.append(
                {"path": "", "message": f"The model gave no valid answer for {location}. {faults[0]}"}
            )
        progress(done / len(parts))
    _write(assignment, known, merger.merged, errors, [*warnings, *merger.conflicts])
    return read.outcome


def _without_model(
    definition: Definition, schema: "Schema", document: Document[object], data: bytes, warnings: list[str]
) -> Known:
    from apostil.pipelines.steps.extract import facturx, fields, labels, printed
    from apostil.pipelines.steps.extract.evidence import Tracer
    from apostil.pipelines.steps.extract.passage import Passage

    visible = Passage([block for block in document.blocks if not block.hidden and block.story != "comment"])
    embedded = facturx.read(data, warnings) if definition.invoice and document.format == "pdf" else None
    found: dict[str, Tree] = {}
    errors = []
    if embedded:
        accounts = filter(visible.places, embedded.payee_accounts)
        embedded.fields["iban"] = next(
            accounts, embedded.fields["iban"]
        )  # of several, the one that is printed
        errors = printed.differences(embedded, visible, warnings)
        names = schema.fields or embedded.fields
        wanted = {name: value for name, value in embedded.fields.items() if name in names}
        found = Tracer(visible, exact=True, fit=labels.fit).record(wanted)
    found |= fields.find(definition.patterns, schema, visible, warnings)
    return Known(found, embedded is not None, errors)


def _material(assignment: Assignment, document: Document[object], warnings: list[str]) -> Material | None:
    from apostil.pipelines.steps import supporting

    include = assignment.definition.include
    if not (found := pieces.cut(document, ids=False, include=include)):
        return None
    references, remarks = supporting.references(assignment.supporting, found, include)
    material = Material(found, references, [*warnings, *concealed.warnings(document, include), *remarks])
    if assignment.definition.send_images:
        from apostil.pipelines.formats.image import pictures

        material.pictures = [base64.b64encode(jpeg).decode() for jpeg in pictures(document, _MOST_PICTURES)]
    return material


def _write(
    assignment: Assignment, known: Known, answered: Tree, errors: list[dict[str, str]], warnings: list[str]
) -> None:
    from apostil.pipelines.steps.extract import invoice
    from apostil.pipelines.steps.extract.schema import Schema

    definition = assignment.definition
    found = (answered if isinstance(answered, dict) else {}) | known.fields if known.fields else answered
    extraction, invalid = Schema(definition.schema_ or {}).settle(tree.plain(found))
    if definition.invoice and isinstance(extraction, dict):
        warnings = [*invoice.warnings(extraction, sums=not known.embedded), *warnings]
    errors = [*known.errors, *errors, *tree.misreadings(found)]
    report = {
        "extraction": extraction,
        "valid": not errors and not invalid,
        "errors": [*errors, *invalid],
        "sources": tree.sources(found),
        "warnings": [*warnings, *tree.doubts(found)],
    }
    (assignment.folder / REPORT).write_bytes(msgspec.json.encode(report))
