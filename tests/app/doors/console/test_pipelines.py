import pytest
import yaml

from apostil.app.doors.console.draft import Draft
from apostil.app.operations.admin import pipelines
from apostil.pipelines.definition import from_data
from apostil.pipelines.steps import local
from tests.app.doors.console import furniture
from tests.pipelines.steps.typed import document
from tests.support import samples

INTRICATE = [
    {
        "id": "intricate",
        "description": "\nTwo\nlines, <b> & “quotes”",
        "json_annotations": False,
        "skip_checks": ["spelling"],
        "accept_words": ["per se", "Acme, Inc."],
        "steps": [
            {"match": {"pattern": r"clause (\d+)", "comment": "c", "replacement": "Clause\n\\1"}},
            {"check": "dates"},
            {"review": {"instructions": "Read.\nTwice.", "name": "careful", "include": ["comments"]}},
            {"match": {"pattern": "ise", "comment": "c", "replacement": r"\0d", "whole_words": False}},
            {"check": "all"},
            {"match": {"pattern": r"\(sic\) ", "comment": "c", "replacement": "", "severity": "error"}},
        ],
    },
    {
        "id": "intricate",
        "kind": "extraction",
        "author": "Accounts",
        "json_annotations": False,
        "include": ["hidden", "speaker-notes"],
        "patterns": {"code": r"Code (\w+)"},
        "schema": {
            "$defs": {"party": {"type": "object", "properties": {"name": {"type": "string"}}}},
            "type": "object",
            "required": ["unlisted", "rows", "note", "code"],
            "properties": {
                "code": {"type": "string", "minLength": 2},
                "note": {"type": ["null", "string"], "description": "a\nb"},
                "seller.party": {"$ref": "#/$defs/party"},
                "colour": {"type": "string", "enum": ["red", "blue"]},
                "anything": True,
                "rows": {
                    "type": "array",
                    "maxItems": 9,
                    "items": {
                        "type": "object",
                        "properties": {"parts": {"type": "array", "items": {"type": "object"}}},
                    },
                },
            },
        },
    },
]


async def stored(org, id_):
    return (await pipelines.show(org.store, org.caller, id_)).as_data()


@pytest.mark.parametrize("definition", INTRICATE, ids=["steps", "schema"])
async def test_the_form_loses_nothing_that_it_does_not_show(org, editor, definition):
    await org.apply(**definition)
    for id_ in ("intricate", "comment", "docs", "invoice", "proofread", "review"):
        before = await stored(org, id_)
        form = await editor.open(f"/pipelines/{id_}")
        assert "Saved." in (await form.send("save")).text
        assert await stored(org, id_) == before
        assert "Saved." in (await (await (await form.send("yaml")).send("form")).send("save")).text
        assert await stored(org, id_) == before


@pytest.mark.parametrize("new", [r"\\server\1\g<0>", "C:\\Temp\\", "$1 & more"])
def test_a_plain_rule_has_whole_words_and_a_plain_replacement(new):
    draft = Draft.of(from_data({"id": "style"}))
    draft.rearrange("add match")
    draft.steps[0] = draft.steps[0].model_copy(update={"pattern": "A1", "replacement": new, "comment": "c"})
    definition = from_data(draft.data())
    assert [finding.replacement for finding in local.findings(document("A1 and A12"), definition)] == [new]
    assert Draft.of(definition).steps == draft.steps


async def test_a_new_pipeline_is_named_in_plain_words_and_replaces_none(org, editor):
    page = await editor.open("/new-pipeline")
    for kind in ("document", "extraction", "chat"):
        assert (await page.send("create", id=f" Café {kind}!", kind=kind)).texts("//h1") == [f"cafe-{kind}"]
        assert (await stored(org, f"cafe-{kind}"))["kind"] == kind
    for name, mistake in [("Review", "already"), ("meta", "reserved"), ("…", "letters")]:
        assert mistake in (await page.send("create", id=name)).mistake("id")
    await (await editor.open("/new-pipeline?copy=invoice")).send("create", id="receipts")
    assert await stored(org, "receipts") | {"id": "invoice", "exposed": True} == await stored(org, "invoice")
    await (await editor.open("/pipelines/receipts")).send("remove")
    assert (await editor.open("/pipelines/receipts")).status == 404


async def test_steps_are_added_and_removed_and_mistakes_stand_at_their_field(org, editor):
    page = await (await editor.open("/pipelines/review")).send("rearrange add review", description="Kept")
    page = await page.send("rearrange add match", {"checks.spelling": None})
    page = await page.send(
        "save", {"steps.1.pattern": "(a", "steps.1.expression": "on", "steps.1.comment": "No."}
    )
    assert (page.status, bool(page.mistake("steps.0.instructions"))) == (400, True)
    page = await (await page.send("rearrange remove step 0")).send("save")
    assert (page.value("steps.0.pattern"), bool(page.mistake("steps.0.pattern"))) == ("(a", True)
    await page.send("save", {"steps.0.pattern": "$5 (net)", "steps.0.expression": None})
    saved = await stored(org, "review")
    assert (saved["description"], saved["skip_checks"], saved["steps"][0]) == (
        "Kept",
        ["spelling"],
        {"check": "all"},
    )
    path = await editor.process("review", "Fee.docx", samples.word("The fee is $5 (net) a page."))
    assert (await editor.open(path)).texts("//mark") == ["$5 (net)"]


async def test_checks_that_are_ticked_one_by_one_become_steps(org, editor):
    await (await editor.open("/pipelines/comment")).send(
        "save", {"checks.dates": "on", "checks.amounts": "on"}
    )
    assert (await stored(org, "comment"))["steps"] == [{"check": "amounts"}, {"check": "dates"}]


async def test_fields_are_renamed_retyped_added_and_removed(org, editor):
    await org.apply(
        **furniture.ORDERS | {"schema": furniture.ORDERS["schema"] | {"required": ["order_number", "total"]}}
    )
    page = await (await editor.open("/pipelines/orders")).send("rearrange remove field 1")
    page = await page.send("rearrange add field", {"fields.0.name": "number", "fields.1.type": "date"})
    page = await page.send("rearrange add column 2", {"fields.2.name": "number", "fields.2.type": "table"})
    page = await page.send("save", {"fields.2.columns.0.name": "sum", "fields.2.columns.0.required": "on"})
    assert "name of its own" in page.mistake("fields.2.name")
    page = await page.send("save", {"fields.2.name": "lines", "fields.0.pattern": "("})
    assert page.mistake("fields.0.pattern")
    await page.send("save", {"fields.0.pattern": "No (.+)", "fields.1.required": "on"})
    saved = await stored(org, "orders")
    assert saved["patterns"] == {"number": "No (.+)", "delivery_date": "Due (.+)"}
    assert saved["schema"] == {
        "type": "object",
        "required": ["number", "delivery_date"],
        "properties": {
            "number": {"type": "string"},
            "delivery_date": {"type": "string", "format": "date"},
            "lines": {
                "type": ["array", "null"],
                "items": {"type": "object", "properties": {"sum": {"type": "string"}}, "required": ["sum"]},
            },
        },
    }


async def test_the_yaml_has_unsaved_changes_and_keeps_what_was_typed(org, editor):
    page = await (await editor.open("/pipelines/review")).send("yaml", author="Legal")
    assert yaml.safe_load(page.value("yaml"))["author"] == "Legal"
    assert "author" not in await stored(org, "review")
    for source, mistake in [
        ("id: [", "valid YAML"),
        ("id: review\nsteps: [{check: speling}]", "Did you mean 'spelling'?"),
        ("id: comment", "keeps its id"),
    ]:
        refused = await page.send("save", yaml=source)
        assert (refused.status, refused.value("yaml"), mistake in refused.text) == (400, source, True)
    await page.send("save", yaml="id: review\nkind: chat")
    assert await stored(org, "review") == from_data({"id": "review", "kind": "chat"}).as_data()


async def test_a_colleagues_change_is_replaced_only_on_purpose(org, editor):
    page = await editor.open("/pipelines/comment")
    await org.apply(id="comment", description="Theirs")
    page = await page.send("save", description="Mine")
    assert (page.status, (await stored(org, "comment"))["description"]) == (409, "Theirs")
    await page.send("save")
    assert (await stored(org, "comment"))["description"] == "Mine"


async def test_connect_warns_of_what_would_be_refused_and_mends_it(org, manager, editor):
    await org.apply(id="private", exposed=False)
    key = await org.key("review", scopes=())
    path = f"/pipelines/private/connect?key={key['id']}"
    warnings = ["not exposed", "lacks the MCP scope", "not assigned to private"]
    page = await manager.open(path)
    assert all(warning in page.text for warning in warnings)
    page = await (await page.send("expose")).send("allow")
    assert not any(warning in page.text for warning in warnings)
    assert (await org.store.keys.identify(key["key"])).key.pipelines == ("private", "review")
    page = await editor.open(path)
    assert key["hint"] not in page.response.text.replace(key["id"], "")
    assert "Ask a manager for a key" in page.text
    assert '/api/mcp/pipelines/private --header "Authorization: Bearer YOUR_KEY"' in page.text


async def test_a_key_made_on_the_spot_is_in_every_configuration_once(org, manager):
    page = await (await manager.open("/pipelines/review/connect")).send("create", name="Desk")
    secret, *configurations, _, _ = page.texts("//pre")
    assert [secret in text for text in configurations] == [True] * 4
    key = (await org.store.keys.identify(secret)).key
    assert (key.scopes, key.pipelines) == (("mcp",), ("review",))
    assert secret not in (await manager.open(f"/pipelines/review/connect?key={key.id}")).response.text
