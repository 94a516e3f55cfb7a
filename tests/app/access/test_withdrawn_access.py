"""Access ends with what it rested on, also after an upgrade, and reaches no further than was given."""

import asyncio

import httpx
import pytest

from apostil.app.access import callers
from apostil.app.errors import Refusal
from apostil.app.operations.admin import keys, pipelines, users
from apostil.storage import migration
from apostil.storage.redis.connection import digest
from tests.app.doors.console.people import PASSWORD, invitation, member
from tests.app.doors.gateway.doors import refusal, through
from tests.app.doors.oauth.apps import registered, user
from tests.support.deployment import Deployment
from tests.support.libraries import page, sync

NEW = "quite another set of words"


async def assigned(org):
    return [key.pipelines for key in await keys.listing(org.store, org.caller)]


async def caller_of(org, email):
    return await callers.of_user(org.store, await org.store.users.by_email(email), "127.0.0.1")


async def token_for(org, maker, email):
    return (await users.invite(org.store, maker, email, "")).link.rpartition("/")[2]


async def works(org, token):
    try:
        await users.invited(org.store, token)
    except Refusal:
        return False
    return True


@pytest.fixture
async def alone():
    """An organisation in a store of its own, with no server."""
    with Deployment() as deployment:
        async with deployment.organisation("default") as org:
            yield org


@pytest.mark.parametrize("door", ["json", "mcp"])
async def test_private_pages_need_a_chat_over_the_library(server, org, tmp_path, door):
    await sync(org, tmp_path, {"open.md": page("Open words.", public="true"), "staff.md": "Staff words."})
    await org.apply(id="talk", kind="chat", instructions="Be brief.")
    await org.apply(id="off", kind="chat", instructions="Be brief.", library=True, active=False)
    for assignment, paths in ((["review", "talk", "off"], ["open.md"]), (["docs"], ["open.md", "staff.md"])):
        async with through(door, server, (await org.key(*assignment))["key"]) as client:
            assert [d["path"] for d in (await client.call("docs.list_docs"))["documents"]] == paths
            assert (
                sorted(h["path"] for h in (await client.call("docs.search_docs", query="words"))["hits"])
                == paths
            )
            assert (await client.call("docs.query_docs_filesystem", command="ls"))["stdout"].split() == paths
            assert (await refusal(client, "docs.read_doc", path="staff.md") is None) == ("staff.md" in paths)


async def test_group_names_ignore_case_spacing_and_how_accents_are_stored(server, org, tmp_path):
    await sync(
        org, tmp_path, {"a.md": page("A", groups="E\u0301QUIPE Legal"), "b.md": page("B", groups="other")}
    )
    email = await user(org, groups=["équipe  legal", "Équipe legal"])
    assert (await org.store.users.by_email(email)).groups == ("équipe  legal",)
    async with registered(server) as app:
        listed = (await app.list_docs(await app.tokens(email))).text
    assert ("a.md" in listed, "b.md" in listed) == (True, False)


async def test_a_removed_pipeline_leaves_its_keys(server, org):
    only, both = await org.key("review"), await org.key("review", "comment")
    assert await pipelines.remove(org.store, org.caller, "review") == sorted([only["id"], both["id"]])
    await org.apply(id="review")
    assert sorted(await assigned(org)) == [(), ("comment",)]
    async with through("json", server, both["key"]) as client:
        assert await refusal(client, "review.get_job_status", job_id="x") == "forbidden"


async def test_changes_to_a_key_that_race_undo_nothing(org):
    key = (await org.key("review", "comment"))["id"]
    await asyncio.gather(
        *(keys.update(org.store, org.caller, key, name=f"Name {n}") for n in range(3)),
        pipelines.remove(org.store, org.caller, "review"),
        keys.revoke(org.store, org.caller, key),
        *(keys.update(org.store, org.caller, key, name=f"Name {n}") for n in range(3)),
        return_exceptions=True,
    )
    (found,) = await keys.listing(org.store, org.caller)
    assert (found.pipelines, found.revoked) == (("comment",), True)


async def test_a_form_that_was_open_does_not_put_a_removed_pipeline_back(org):
    key = await org.key("review", "planned")
    async with member(org, "manager") as manager:
        form = await manager.open(f"/keys/{key['id']}")
        await pipelines.remove(org.store, org.caller, "review")
        await form.send("save")
    assert await assigned(org) == [("planned",)]


async def test_the_upgrade_takes_removed_pipelines_off_keys(alone):
    await alone.key("review", "removed")
    await migration.migrate_store(alone.store.redis, alone.store.blobs)
    assert await assigned(alone) == [("review",)]
    assert await pipelines.show(alone.store, alone.caller, "review")


async def happen(org, event, manager, other):
    if event in {"removed", "came back"}:
        await users.remove(org.store, org.caller, manager.name)
    if event == "came back":
        await asyncio.sleep(0.002)
        await invitation(org, "manager", email=manager.name)
    if event == "demoted":
        await users.update(org.store, org.caller, manager.name, "editor", None)
    if event.endswith("password"):
        who = manager if event.startswith("maker") else await caller_of(org, other)
        await users.change_password(org.store, who, PASSWORD, NEW)


EVENTS = ["nothing", "removed", "came back", "demoted", "maker's password", "own password"]


@pytest.mark.parametrize("event", EVENTS)
async def test_a_link_ends_with_its_makers_role_and_with_either_password(org, event):
    manager, other = await caller_of(org, await user(org, "manager")), await user(org, "manager")
    reset = await token_for(org, manager, other)
    added = await users.add(org.store, manager, f"new@{org.name}.example", "manager", (), "")
    await happen(org, event, manager, other)
    assert await works(org, reset) == (event == "nothing")
    assert await works(org, added.link.rpartition("/")[2]) == (event in {"nothing", "own password"})


async def test_the_upgrade_keeps_only_the_links_that_would_hold_today(alone):
    org, tokens = alone, {}
    for event in [*EVENTS, "by command"]:
        manager, other = await caller_of(org, await user(org, "manager")), await user(org)
        tokens[event] = await token_for(org, org.caller if event == "by command" else manager, other)
        subject = (await org.store.users.by_email(other)).id
        await org.store.redis.set(f"apostil:invitation:{digest(tokens[event])}", subject, ex=60)
        await happen(org, event, manager, other)
    for _ in range(2):
        await migration.migrate_store(org.store.redis, org.store.blobs)
    assert [event for event, token in tokens.items() if await works(org, token)] == ["nothing", "by command"]
    assert 0 < await org.store.redis.ttl(f"apostil:invitation:{digest(tokens['nothing'])}") <= 60


async def test_the_first_link_does_not_come_back_when_the_last_manager_goes(alone):
    token = (await users.first_manager_link(alone.store, "")).rpartition("/")[2]
    assert await works(alone, token)
    await users.remove(alone.store, alone.caller, await user(alone, "manager"))
    assert not await works(alone, token)


@pytest.mark.parametrize(
    "path",
    [
        "/sign-in",
        "/invitations/x",
        "/metrics",
        "/.well-known/mcp",
        "/.well-known/mcp/server-card.json",
        "/.well-known/oauth-authorization-server",
        "/authed/mcp",
        "/authed/mcp/oauth/authorize",
        "/authed/mcp/oauth/token",
        "/no-such-page",
    ],
)
async def test_on_loopback_nothing_answers_to_a_foreign_host(server, path):
    async with httpx.AsyncClient(base_url=server.url, trust_env=False, verify=False) as http:
        for host in ("rebound.example", f"localhost.rebound.example:{server.port}", "localhost:1.example"):
            answer = await http.get(path, headers={"Host": host})
            assert (answer.status_code, "rebound" in answer.text) == (421, False)
        for host in (f"LocalHost:{server.port}", "[::1]:9000", "127.0.0.1"):
            assert (await http.get(path, headers={"Host": host})).status_code != 421


def test_the_public_address_is_no_foreign_host():
    with Deployment(public_url="https://apostil.example") as deployment:
        deployment.serve("--workers", 0)
        for path, host in (("/sign-in", "apostil.example"), ("/healthz", "probe.example")):
            assert (
                httpx.get(deployment.url + path, headers={"Host": host}, trust_env=False).status_code == 200
            )
