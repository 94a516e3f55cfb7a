import json

import pytest

from apostil.pipelines.definition import Match, from_yaml, shipped
from apostil.pipelines.errors import InvalidPipeline


@pytest.mark.parametrize("typed", ["1.10", "010", "12:30", "No", "2027-01-01", "1_000"])
def test_words_that_look_like_values_stay_as_they_were_typed(typed):
    source = (
        f"id: 2027\nexposed: Yes\nsteps:\n  - match: {{pattern: {typed}, comment: c, replacement: {typed}}}"
    )
    definition = from_yaml(source)
    assert (definition.id, definition.exposed) == ("2027", True)
    assert definition.steps[0].match.pattern == definition.steps[0].match.replacement == typed


def test_a_schema_keeps_its_numbers_and_switches():
    source = "id: a\nkind: extraction\nschema: {type: object, maxProperties: 3, additionalProperties: false}"
    assert from_yaml(source).schema_ == {"type": "object", "maxProperties": 3, "additionalProperties": False}


def test_a_file_that_a_program_wrote_as_json():
    given = {"id": "a", "kind": "extraction", "author": "Légal 🙂", "schema": {"description": "𠮷"}}
    assert from_yaml(json.dumps(given)).as_data() == given


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("id: a\nsteps: [{check: all}]\nsteps: []", "`steps` is given twice, on line 3"),
        ("id: a\nsteps:\n\t- check: all", "line 3. Indent with spaces"),
        ("id:\xa0a\nauthor: Legal", "no-break space"),
        ("```yaml\nid: a\n```", "line 1. Remove the lines of backticks"),
        ("id: a\nauthor: Légal\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_slip_in_the_yaml_is_named(source, message):
    with pytest.raises(InvalidPipeline, match=message):
        from_yaml(source)


def test_a_step_can_take_its_fields_from_another():
    steps = "[{match: &a {pattern: x, comment: Why}}, {match: {<<: *a, pattern: y}}]"
    assert from_yaml(f"id: a\nsteps: {steps}").steps[1].match == Match(pattern="y", comment="Why")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(encoding):
    assert from_yaml("id: a\r\nauthor: Légal\r\nsteps:\r\n".encode(encoding)).author == "Légal"


@pytest.mark.parametrize(
    "source",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12)),
        "id: &a [*a]",
        "[" * 5000,
        "? - &a0 [x]\n" + "".join(f"  - &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12)) + ": 1",
        f"id: a\nkind: extraction\nschema: {{title: &a {'x' * 5_000}, examples: [{'*a, ' * 500}]}}",
    ],
    ids=["aliases", "a circle", "nesting", "in a name", "a long text"],
)
def test_a_small_file_cannot_grow_without_bound(source):
    with pytest.raises(InvalidPipeline, match=r"100,000 values|1,000,000 characters|100 levels"):
        from_yaml(source)


@pytest.mark.parametrize("definition", shipped().values(), ids=shipped())
def test_what_show_prints_can_be_applied_again(definition):
    assert from_yaml(definition.as_yaml()) == definition
    assert definition.active
    assert definition.exposed
