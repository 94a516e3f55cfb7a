"""What differs between the kinds of pipeline. A kind that takes files also has a runner."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from apostil.pipelines.definition import validation
from apostil.pipelines.steps.config import ExtractionConfig, StepsConfig

Kind = Literal["document", "extraction", "chat"]


class KindTraits(NamedTuple):
    """What the pipelines of one kind take and give. The functions are given a `Definition`."""

    fields: frozenset[str]  # of `Definition`, beyond those that every kind has
    needs_model: Callable[[Any], bool]
    mistakes: Callable[[Any], Iterable[validation.Mistake]] = lambda definition: ()
    prefers_model: bool = False  # it asks a model that is configured, even if it can do without
    takes_files: bool = False  # it runs jobs; one that does not answers questions
    takes_images: bool = False
    makes_copy: bool = False  # so it takes a caller's annotations too


KINDS: dict[str, KindTraits] = {
    "document": KindTraits(
        frozenset(StepsConfig.model_fields),
        needs_model=lambda definition: bool(definition.reviews),
        mistakes=validation.mistakes_in_steps,
        takes_files=True,
        makes_copy=True,
    ),
    "extraction": KindTraits(
        frozenset(ExtractionConfig.model_fields),
        needs_model=lambda definition: not (definition.patterns or definition.invoice),
        mistakes=validation.mistakes_in_extraction,
        prefers_model=True,
        takes_files=True,
        takes_images=True,
    ),
    "chat": KindTraits(
        frozenset({"instructions", "library"}),
        needs_model=lambda definition: not definition.library,
        prefers_model=True,
    ),
}
