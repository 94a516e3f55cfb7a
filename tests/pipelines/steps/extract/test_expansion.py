import pytest

from apostil.pipelines.definition import Definition, from_data
from apostil.pipelines.errors import InvalidPipeline, TooLarge
from apostil.pipelines.steps.extract.schema import Schema
from tests.pipelines.model_jobs import Job, word

ROOT = {"$ref": "#"}


def chain(link, length=40):
    """A schema in which each definition is `link` of a reference to the next."""
    definitions = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(length)}
    definitions[f"d{length}"] = {"type": "string"}
    return {"type": "object", "properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": definitions}


def pipeline(schema):
    return {"id": "test", "kind": "extraction", "schema": schema, "patterns": {"a": r"Pay (\w+)"}}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    "link",
    [
        lambda next_: {"allOf": [next_, next_]},
        lambda next_: {"oneOf": [next_, {"not": next_}]},
        lambda next_: {"if": next_, "then": next_},
        lambda next_: {**next_, "dependentSchemas": {"a": next_}},
        lambda next_: {"properties": {"a": next_}, "patternProperties": {"a": next_}},
        lambda next_: {"items": next_, "contains": next_},
        lambda next_: {"anyOf": [{"properties": {"a": next_}}, {"additionalProperties": next_}]},
        lambda next_: {"anyOf": [{"properties": {"a": next_}}], "unevaluatedProperties": False},
    ],
)
def test_a_schema_that_doubles_at_each_reference_is_refused_with_the_limit(link):
    from_data(pipeline(chain(link, 5)))
    with pytest.raises(InvalidPipeline, match="limit of 10,000 subschemas"):
        from_data(pipeline(chain(link)))


@pytest.mark.parametrize(
    ("schema", "mistake"),
    [
        ({"properties": {"a": {"anyOf": [{"$ref": "#/properties/a"}]}}}, "leads back to itself"),
        (chain(lambda next_: next_, 5_000), "levels deep"),
    ],
)
def test_references_without_end_are_refused(schema, mistake):
    with pytest.raises(InvalidPipeline, match=mistake):
        from_data(pipeline(schema))


def test_a_stored_schema_that_doubles_fails_its_job_at_once():
    job = Job(pipeline(chain(lambda next_: next_)), word("Pay now"))
    job.definition = Definition.model_validate(pipeline(chain(lambda next_: {"allOf": [next_, next_]})))
    with pytest.raises(TooLarge, match="limit of 10,000"):
        job.finish()


@pytest.mark.parametrize(
    "schema",
    [
        {"anyOf": [{"type": "object", "properties": {"a": ROOT}}] * 2},
        {"$dynamicAnchor": "top", "allOf": [{"properties": {"a": {"$dynamicRef": "#top"}}}] * 2},
    ],
)
def test_a_recursive_schema_that_doubles_takes_only_shallow_data(schema):
    assert Schema(schema).completed(nested(4))[0] == nested(4)
    with pytest.raises(TooLarge, match="limit of 10,000"):
        Schema(schema).completed(nested(40))


@pytest.mark.parametrize(
    "schema", [{"properties": {"a": ROOT}}, chain(lambda next_: {"properties": {"a": next_, "b": next_}}, 60)]
)
def test_definitions_may_be_shared_and_trees_deep(schema):
    assert Schema(schema).mendable_errors(nested(50), without=(), whole=True) == []
