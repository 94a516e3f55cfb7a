"""The steps' settings, as a pipeline's owner writes them. They are the parts of a `Definition`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from apostil.pipelines.finding import Severity

ALL_CHECKS = "all"
Included = Literal["hidden", "comments", "speaker-notes"]  # what a model is sent only on request
Text = Annotated[str, StringConstraints(min_length=1)]


class StrictModel(BaseModel):
    """Immutable settings that refuse an unknown field."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, serialize_by_alias=True
    )


class Match(StrictModel):
    """A wording rule: a comment on each occurrence of a pattern."""

    pattern: Text  # RE2 syntax
    comment: Text
    replacement: str | None = None
    severity: Severity = "warning"
    name: Text = "match"  # the `rule` of its findings
    ignore_case: bool = False
    whole_words: bool = True


class Review(StrictModel):
    """What a language model is to look for."""

    instructions: Text
    name: Text = "review"
    include: list[Included] = []


class Step(StrictModel):
    """One entry of `steps`."""

    check: Text | None = None
    match: Match | None = None
    review: Review | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(part is not None for part in (self.check, self.match, self.review)) != 1:
            raise ValueError("a step is exactly one of check, match and review")
        return self


class StepsConfig(StrictModel):
    """The settings of a document pipeline's steps."""

    steps: list[Step] = []
    skip_checks: list[Text] = []
    accept_words: list[Text] = []

    @property
    def reviews(self) -> list[Review]:
        return [step.review for step in self.steps if step.review]

    def runs_check(self, name: str, *, in_all: bool = True) -> bool:
        """Returns whether a step names this check, or `all` where that includes it, and it is not skipped."""
        names = {name, ALL_CHECKS} if in_all else {name}
        return name not in self.skip_checks and any(step.check in names for step in self.steps)


class ExtractionConfig(StrictModel):
    """The settings of an extraction."""

    schema_: dict[str, Any] | None = Field(None, alias="schema")
    patterns: dict[str, Text] = {}  # field: RE2 pattern, whose first group is the value
    invoice: bool = False  # read embedded Factur-X data, and check totals and IBANs
    send_images: bool = False  # give the model the pictures of scans as well as their text
    include: list[Included] = []
    instructions: str = ""
