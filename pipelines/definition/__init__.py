"""A pipeline as its owner writes it."""

from importlib import resources
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from apostil.pipelines.definition import yaml_file
from apostil.pipelines.definition.kinds import KINDS, Kind, KindTraits
from apostil.pipelines.errors import InvalidPipeline, ModelNotConfigured
from apostil.pipelines.finding import Severity

Included = Literal["hidden", "comments", "speaker-notes"]  # what a model is sent only on request
Text = Annotated[str, StringConstraints(min_length=1)]
_NO_MODEL = (
    "This pipeline needs a language model, and none is configured. "
    "Set APOSTIL_MODEL (anthropic:NAME or openai:NAME) on the server, or use a pipeline that needs none."
)


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, serialize_by_alias=True
    )


class Match(_Strict):
    pattern: Text  # RE2 syntax
    comment: Text
    replacement: str | None = None
    severity: Severity = "warning"
    name: Text = "match"  # the `rule` of its findings
    ignore_case: bool = False
    whole_words: bool = True


class Review(_Strict):
    instructions: Text
    name: Text = "review"
    include: list[Included] = []


class Step(_Strict):
    check: Text | None = None
    match: Match | None = None
    review: Review | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(part is not None for part in (self.check, self.match, self.review)) != 1:
            raise ValueError("a step is exactly one of check, match and review")
        return self


class Definition(_Strict):
    id: Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{1,48}$")]
    kind: Kind = "document"
    description: str = ""
    tool_description: str = ""
    active: bool = True
    exposed: bool = False
    json_annotations: bool = True
    author: Annotated[str, StringConstraints(min_length=1, max_length=100)] = "Apostil"

    steps: list[Step] = []
    skip_checks: list[Text] = []
    accept_words: list[Text] = []

    schema_: dict[str, Any] | None = Field(None, alias="schema")
    patterns: dict[str, Text] = {}  # field: RE2 pattern, whose first group is the value
    invoice: bool = False  # read embedded Factur-X data, and check totals and IBANs
    send_images: bool = False  # give the model the pictures of scans as well as their text
    include: list[Included] = []

    instructions: str = ""
    library: bool = False

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for name in sorted({name for kind in KINDS.values() for name in kind.fields} - self.traits.fields):
            if getattr(self, name):
                raise InvalidPipeline(
                    [(name.rstrip("_"), f"does not belong in a pipeline of kind {self.kind}")]
                )
        if self.kind == "extraction" and self.schema_ is None:
            raise InvalidPipeline([("schema", "an extraction pipeline needs a JSON Schema")])
        return self

    @property
    def traits(self) -> KindTraits:
        """What pipelines of its kind take and give."""
        return KINDS[self.kind]

    @property
    def needs_model(self) -> bool:
        """Whether no job can succeed without a model."""
        if self.kind == "extraction":
            return not self.patterns and not self.invoice
        return not self.library if self.kind == "chat" else any(step.review for step in self.steps)

    @property
    def uses_model(self) -> bool:
        """Whether it asks the model, where one is configured."""
        return self.kind != "document" or self.needs_model

    def check_model(self, configured: bool) -> None:
        """Raises `ModelNotConfigured` if the pipeline needs a model and none is configured."""
        if self.needs_model and not configured:
            raise ModelNotConfigured(_NO_MODEL)

    def as_data(self) -> dict[str, Any]:
        return {"id": self.id, "kind": self.kind} | self.model_dump(mode="json", exclude_defaults=True)

    def as_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.as_data(), sort_keys=False, allow_unicode=True, width=100)


def from_yaml(source: str | bytes) -> Definition:
    return from_data(yaml_file.load(source))


def from_data(data: object) -> Definition:
    """Checks all that can be checked before a job runs."""
    if not isinstance(data, dict):
        raise InvalidPipeline([("", "a pipeline is a mapping with at least an id")])
    try:
        definition = Definition.model_validate(
            {key: value for key, value in data.items() if value is not None}
        )
    except ValidationError as error:
        raise InvalidPipeline(mistakes_in(error)) from None
    # These import the steps, which a server that only lists tools has no use for.
    if definition.kind == "document":
        from apostil.pipelines.steps.local import mistakes
    elif definition.kind == "extraction":
        from apostil.pipelines.steps.extract import mistakes
    else:
        return definition
    if found := mistakes(definition):
        raise InvalidPipeline(found)
    return definition


def mistakes_in(error: ValidationError) -> list[tuple[str, str]]:
    """(field, what is wrong), with none of the input, which may be a whole document."""
    wording = {"extra_forbidden": "is not a known field", "missing": "is required"}
    return [
        (".".join(map(str, e["loc"])), wording.get(e["type"], e["msg"].removeprefix("Value error, ")))
        for e in error.errors(include_input=False)[:10]
    ]


def shipped() -> dict[str, Definition]:
    files = sorted(
        resources.files("apostil.pipelines").joinpath("shipped").iterdir(), key=lambda file: file.name
    )
    quickest = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found = [Definition.model_validate(yaml.load(file.read_bytes(), quickest)) for file in files]
    return {definition.id: definition for definition in found}
