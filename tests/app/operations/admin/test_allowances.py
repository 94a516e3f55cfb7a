"""Credits, quotas and usage."""

from contextlib import AsyncExitStack
from dataclasses import replace

import anyio
import pytest

from apostil.app.errors import Refusal
from apostil.app.operations.admin import organisations
from tests.support.deployment import Deployment, Refused, connect, free_port
from tests.support.samples import word
from tests.support.stand_ins.web import Web


async def test_at_zero_credits_only_new_work_is_refused(org):
    await org.set(credits=1)
    async with org.agent() as agent:
        job_id = await agent.submit("a.docx", word())
        with pytest.raises(Refused, match=r"^\[credits_exhausted\]"):
            await agent.submit("a.docx", word())
        await agent.result(job_id)
        assert (await agent.call("cancel_job", job_id=job_id))["status"] == "succeeded"
    shown = await org.show()
    (row,) = shown["usage"]["rows"]
    assert (shown["credits"], row["calls"], row["pipeline"], row["channel"]) == (0, 1, "comment", "mcp")


async def test_the_daily_quota_costs_no_credit(org):
    await org.set(jobs_per_day=1, credits=5)
    async with org.agent() as agent:
        await agent.ended(await agent.submit("a.docx", word()[:500]))
        with pytest.raises(Refused, match=r"^\[quota_exceeded\]"):
            await agent.submit("a.docx", word())
    shown = await org.show()
    assert (shown["credits"], shown["usage"]["failures"]) == (5, 1)


async def test_the_credit_comes_back_for_a_file_that_never_arrives_or_is_turned_away(org):
    async def uploaded(data):
        receipt = await agent.call("submit_document", filename="a.docx")
        await agent.http.put(receipt["uploads"][0]["url"], content=data)
        return receipt["job_id"]

    async def credits_after(job_id):
        status = await agent.status(job_id, 45)
        return status.get("error", {}).get("code", status["status"]), (await org.show())["credits"]

    await org.set(credits=1)
    async with org.agent() as agent:
        assert await credits_after(await uploaded(b"plain text")) == ("unreadable", 1)
        locked = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
        assert await credits_after(await uploaded(locked)) == ("password_protected", 1)
        with Web({}) as web:
            missing = await agent.call("submit_document", url=f"{web.url}/a.docx")
            assert await credits_after(missing["job_id"]) == ("fetch_failed", 1)
        unsent = await agent.submit("a.docx", word(), supporting_documents=[{"filename": "b.docx"}])
        await agent.call("cancel_job", job_id=unsent)
        assert await credits_after(unsent) == ("cancelled", 1)
        await org.set(link_ttl=1)
        late = await agent.call("submit_document", filename="a.docx")
        assert await credits_after(late["job_id"]) == ("upload_expired", 1)
        assert await credits_after(await agent.submit("a.docx", word())) == ("succeeded", 0)
    usage = (await org.show())["usage"]
    assert (usage["calls"], usage["refunds"]) == (6, 5)


async def test_200_submissions_through_two_servers_take_exactly_the_50_credits():
    outcomes = []

    async def submit(agent):
        try:
            outcomes.append((await agent.call("submit_document", filename="a.docx"))["status"])
        except Refused as refusal:
            outcomes.append(str(refusal).split()[0])

    with Deployment() as deployment:
        ports = [deployment.port, free_port()]
        for port in ports:
            deployment.serve("--workers", "0", port=port)
        async with deployment.organisation() as org, AsyncExitStack() as stack:
            await org.set(credits=50)
            key = (await org.key("comment"))["key"]
            urls = [f"http://127.0.0.1:{port}/api/mcp/pipelines/comment" for port in ports]
            agents = [await stack.enter_async_context(connect(url, key)) for url in urls]
            async with anyio.create_task_group() as group:
                for n in range(200):
                    group.start_soon(submit, agents[n % 2])
            assert (await org.show())["credits"] == 0
        assert len(list((deployment.folder / "data/files/jobs").iterdir())) == 50
        assert deployment.printed.count("claude mcp add") == 1
    assert (outcomes.count("awaiting_upload"), outcomes.count("[credits_exhausted]")) == (50, 150)


async def test_only_the_operators_own_organisation_sets_its_allowances(server, org):
    await org.set(credits=1)
    with pytest.raises(Refusal, match="whoever runs this server"):
        await organisations.change(
            org.store, replace(org.caller, id="user_1"), organisations.SettingChanges(credits=None)
        )
    assert (await org.show())["credits"] == 1
    async with server.organisation("default") as default:
        assert replace(default.caller, id="user_2").sets_allowances
