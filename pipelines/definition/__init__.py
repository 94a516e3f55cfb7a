"""A pipeline as its owner writes it."""

import re
from importlib import resources
from typing import Annotated, Any, Self

import yaml
from pydantic import StringConstraints, ValidationError, model_validator
from pydantic_core import ErrorDetails

from apostil.pipelines.definition import yaml_file
from apostil.pipelines.definition.kinds import KINDS, Kind, KindTraits
from apostil.pipelines.definition.validation import Mistake
from apostil.pipelines.errors import InvalidPipeline, ModelNotConfigured
from apostil.pipelines.steps.config import (
    ExtractionConfig,
    Included,
    Match,
    Review,
    Step,
    StepsConfig,
    StrictModel,
)

__all__ = [
    "KINDS",
    "Definition",
    "Included",
    "Kind",
    "KindTraits",
    "Match",
    "Review",
    "Step",
    "from_data",
    "from_yaml",
    "mistakes_in",
    "shipped",
]

MAX_PURPOSE_BYTES = 800  # clients cut a tool's description at 2 KB, and its directions must survive
_NO_MODEL = (
    "This pipeline needs a language model, and none is configured. "
    "Set APOSTIL_MODEL (anthropic:NAME or openai:NAME) on the server, or use a pipeline that needs none."
)
_WORDING = {
    "extra_forbidden": "is not a known field",
    "missing": "is required",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number",
    "greater_than_equal": "must be at least {ge:,.15g}",
    "less_than_equal": "must be at most {le:,.15g}",
}


class _CommonFields(StrictModel):
    """The fields that every kind of pipeline has."""

    id: Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{1,48}$")]
    kind: Kind = "document"
    description: str = ""
    tool_description: str = ""
    active: bool = True
    exposed: bool = False
    json_annotations: bool = True
    author: Annotated[str, StringConstraints(min_length=1, max_length=100)] = "Apostil"


class Definition(ExtractionConfig, StepsConfig, _CommonFields):  # written out from the last base to the first
    """A pipeline of any kind. The fields of the other kinds are empty."""

    library: bool = False  # a chat answers from the documentation library

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for name in sorted({name for kind in KINDS.values() for name in kind.fields} - self.traits.fields):
            if getattr(self, name):
                raise InvalidPipeline(
                    [(name.rstrip("_"), f"does not belong in a pipeline of kind {self.kind}")]
                )
        return self

    @property
    def traits(self) -> KindTraits:
        """What pipelines of its kind take and give."""
        return KINDS[self.kind]

    @property
    def purpose(self) -> str:
        """What an assistant reads of it."""
        return self._whole_purpose.encode()[:MAX_PURPOSE_BYTES].decode(errors="ignore")

    @property
    def purpose_is_cut(self) -> bool:
        return self.purpose != self._whole_purpose

    @property
    def _whole_purpose(self) -> str:
        return (self.tool_description or self.description).strip()

    @property
    def needs_model(self) -> bool:
        """Whether it can do nothing without a model."""
        return self.traits.needs_model(self)

    @property
    def uses_model(self) -> bool:
        """Whether it asks the model, where one is configured."""
        return self.traits.prefers_model or self.needs_model

    def check_model(self, configured: bool) -> None:
        """Raises `ModelNotConfigured` if the pipeline needs a model and none is configured."""
        if not configured and self.needs_model:
            raise ModelNotConfigured(_NO_MODEL)

    def as_data(self) -> dict[str, Any]:
        """Returns its id, its kind and the fields that differ from their defaults."""
        return {"id": self.id, "kind": self.kind} | self.model_dump(mode="json", exclude_defaults=True)

    def as_json(self) -> str:
        """Returns the form in which it is stored."""
        return self.model_dump_json(exclude_defaults=True)

    def as_yaml(self) -> str:
        """Returns the form in which a person edits it."""
        return yaml.safe_dump(self.as_data(), sort_keys=False, allow_unicode=True, width=100)


def from_yaml(source: str | bytes) -> Definition:
    """Returns the pipeline in a YAML file, or raises `InvalidPipeline`."""
    return from_data(yaml_file.load(source))


def from_data(data: object, *, tolerating: re.Pattern[str] | None = None) -> Definition:
    """Returns the pipeline, or raises `InvalidPipeline` for any mistake that shows before a job runs.

    For a draft, `tolerating` matches the paths at which a well-formed value may still be wrong.
    """
    if not isinstance(data, dict):
        raise InvalidPipeline([("", "a pipeline is a mapping with at least an id")])
    try:
        definition = Definition.model_validate(
            {key: value for key, value in data.items() if value is not None}
        )
    except ValidationError as error:
        raise InvalidPipeline(mistakes_in(error)) from None
    found = definition.traits.mistakes(definition)
    if mistakes := [mistake for mistake in found if not (tolerating and tolerating.fullmatch(mistake[0]))]:
        raise InvalidPipeline(mistakes)
    return definition


def mistakes_in(error: ValidationError) -> list[Mistake]:
    """Returns pydantic's first ten complaints, with none of the input, which may be a whole document."""
    return [
        (".".join(map(str, e["loc"])), _in_plain_words(e)) for e in error.errors(include_input=False)[:10]
    ]


def _in_plain_words(error: ErrorDetails) -> str:
    if error["type"] == "string_too_short" and error["ctx"]["min_length"] == 1:
        return "must not be empty"
    if wording := _WORDING.get(error["type"]):
        return wording.format(**error.get("ctx", {}))
    return re.sub(r"^(Input|String) should", "must", error["msg"].removeprefix("Value error, "))


def shipped() -> dict[str, Definition]:
    """Returns the pipelines that every new organisation has, by id."""
    files = sorted(
        resources.files("apostil.pipelines").joinpath("shipped").iterdir(), key=lambda file: file.name
    )
    quickest = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found = [Definition.model_validate(yaml.load(file.read_bytes(), quickest)) for file in files]
    return {definition.id: definition for definition in found}
