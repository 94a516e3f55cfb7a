"""Finds the mistakes in a pipeline that its fields' types cannot show.

The steps are imported late, since a server that only lists its tools has no use for them.
"""

from collections.abc import Iterator
from difflib import get_close_matches

from apostil.pipelines.steps.checks import CHECKS
from apostil.pipelines.steps.config import ALL_CHECKS, ExtractionConfig, StepsConfig

Mistake = tuple[str, str]  # the field, and what is wrong with it


def mistakes_in_steps(config: StepsConfig) -> Iterator[Mistake]:
    """Yields a mistake for each unknown check and each faulty pattern."""
    for number, step in enumerate(config.steps):
        if step.check and step.check not in {ALL_CHECKS, *CHECKS}:
            yield f"steps.{number}.check", _unknown_check(step.check)
        elif step.match:
            from apostil.pipelines.steps import match

            yield from ((f"steps.{number}.match.{field}", why) for field, why in match.mistakes(step.match))
    for number, name in enumerate(config.skip_checks):
        if name not in CHECKS:
            yield f"skip_checks.{number}", _unknown_check(name)


def mistakes_in_extraction(config: ExtractionConfig) -> Iterator[Mistake]:
    """Yields the first mistake in the schema, or else those in the patterns."""
    from apostil.pipelines.steps.extract import pattern_fields
    from apostil.pipelines.steps.extract.schema import BadSchema, Schema

    if config.schema_ is None:
        yield "schema", "an extraction pipeline needs a JSON Schema"
        return
    try:
        schema = Schema(config.schema_)
    except BadSchema as error:
        yield ".".join(["schema", *map(str, error.path)]), error.mistake
    else:
        yield from pattern_fields.mistakes(config.patterns, schema)


def _unknown_check(name: str) -> str:
    if nearest := get_close_matches(name.lower(), CHECKS, n=1):
        return f"there is no check called {name!r}. Did you mean {nearest[0]!r}?"
    return f"there is no check called {name!r}. The checks are {', '.join(CHECKS)}."
