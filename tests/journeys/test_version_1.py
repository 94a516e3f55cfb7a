"""A data folder and a backup that the release of format version 1 wrote. `version_1/make.py` made them."""

import asyncio
import hashlib
import json
import tarfile
from pathlib import Path

import pytest

from apostil.app.operations.jobs import artefacts
from apostil.pipelines import formats
from apostil.storage.jobs.records import Jobs
from apostil.storage.location import Location
from apostil.storage.redis.connection import now_ms
from apostil.storage.redis.private import PrivateRedis
from apostil.storage.store import open_store
from apostil.workers.upgrade.upgrader import Upgrader
from tests.app.doors.console.people import member
from tests.storage.stored import files
from tests.support.deployment import Deployment, Refused, connect
from tests.support.stand_ins.model import StandIn

DATA = Path(__file__).with_name("version_1")
ANSWERS = json.loads((DATA / "answers.json").read_text())
FINISHED = ANSWERS["finished"]
OUTCOMES = {
    "contract": ["commented", "tracked", "suggested", "commented", "present", "suggested", "not_found"],
    "style": ["commented", "commented"],
    **{kind: ["tracked"] for kind in ("pdf", "odt")},
    **{kind: ["suggested"] for kind in ("xlsx", "pptx", "ods", "odp")},
}


def unpack(folder):
    with tarfile.open(DATA / "data.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    return Location(folder / "data")


def job_id(name):
    return FINISHED[name]["status"]["job_id"]


async def put_off_the_upload(folder):
    """Its deadline passed an hour after the data was made."""
    awaiting, later = ANSWERS["awaiting"]["job_id"], now_ms() + 3_600_000
    with PrivateRedis(folder / "redis") as private:
        async with private.connect() as redis:
            await redis.hset(f"apostil:job:{awaiting}", "upload_by", later)
            await redis.zadd("apostil:uploads", {awaiting: later}, xx=True)


@pytest.fixture(scope="module")
def model():
    with StandIn("An answer.") as running:
        yield running


@pytest.fixture(scope="module", params=["data folder", "backup"])
def upgraded(request, model):
    settings = {name.removeprefix("APOSTIL_").lower(): value for name, value in model.environment().items()}
    with Deployment(**settings) as deployment:
        if request.param == "backup":
            deployment.cli("import", DATA / "backup.tar.gz")
        else:
            unpack(deployment.folder)
        asyncio.run(put_off_the_upload(deployment.folder / "data"))
        deployment.serve("--workers", 1)
        assert deployment.cli("orgs", "show", "default")["credits"] == ANSWERS["credits"]
        yield deployment


def agent_of(deployment, pipeline="comment"):
    return connect(deployment.endpoint(pipeline), ANSWERS["key"])


async def test_finished_jobs_keep_their_copies_and_gain_true_outcomes_and_spans(upgraded):
    async with upgraded.organisation("default") as org:
        for name, outcomes in OUTCOMES.items():
            old = FINISHED[name]["result"]
            async with agent_of(upgraded, FINISHED[name]["pipeline"]) as agent:
                new = await agent.result(job_id(name))
                copy, text = [await agent.download(new[link]) for link in ("download_url", "text_url")]
            assert hashlib.sha256(copy).hexdigest() == old["sha256"]
            assert all(new[field] == old[field] for field in ("filename", "sha256", "summary", "warnings"))
            assert [entry["outcome"] for entry in new["annotations"]] == outcomes, name
            job = await org.store.jobs.get(job_id(name))
            document = artefacts.document(org.store.blobs, job).whole()
            stored = artefacts.report(org.store.blobs, job).annotations
            for was, now, whole in zip(old["annotations"], new["annotations"], stored, strict=True):
                assert all(now[field] == was[field] for field in was.keys() - {"block"})
                assert "spans" not in now
                if was["placed"]:
                    assert document.words(whole.spans) == was["quote"]
                    assert document.blocks[whole.spans[0].block].location.endswith(was["location"])
                    assert f"[{now['block']}] " in text.decode()
            if name == "contract":
                assert (stored[0].block, stored[3].spans) == ("b6", ((6, 61, 66),))


async def test_an_extraction_and_a_failed_job_read_as_before(upgraded):
    async with agent_of(upgraded, "orders") as agent:
        assert await agent.result(job_id("extraction")) == FINISHED["extraction"]["result"]
        assert "Total 1,234.50" in (await agent.result(job_id("extraction"), view="text"))["text"]
    async with agent_of(upgraded) as agent:
        assert await agent.status(job_id("failed")) == FINISHED["failed"]["status"]


async def test_the_console_shows_its_reviews(upgraded):
    async with upgraded.organisation("default") as org, member(org, "manager") as manager:
        contract, pdf = [await manager.open(f"/jobs/{job_id(name)}") for name in ("contract", "pdf")]
        assert contract.texts("//mark")
        assert "Dismiss" not in contract.text
        assert (await manager.http.get(pdf.html.xpath("//figure//img/@src")[0])).status_code == 200


async def test_a_queued_job_runs_on_the_blocks_that_its_old_ids_named(upgraded):
    async with agent_of(upgraded) as agent:
        result = await agent.result(ANSWERS["queued"])
        copy = formats.read(await agent.download(result["download_url"]))
    assert [(entry["block"], entry["outcome"]) for entry in result["annotations"]] == [
        ("b6", "tracked"),
        ("b5", "commented"),
    ]
    assert [block.text[-8:] for block in copy.blocks[4:6]] == ["30 days.", "14 days."]


async def test_an_old_job_has_the_new_views(upgraded):
    async with agent_of(upgraded) as agent:
        [comment] = (await agent.result(job_id("contract"), view="comments"))["comments"]
    assert (comment["quote"], comment["text"]) == ("Supply agreement", "Is this final?")


async def test_upload_addresses_and_earlier_jobs_can_still_be_used(upgraded):
    async with agent_of(upgraded) as agent:
        again = await agent.call("submit_document", source_job_id=job_id("contract"))
        contract = await agent.download((await agent.result(again["job_id"]))["download_url"])
        for upload, content in zip(ANSWERS["awaiting"]["uploads"], (contract, b"Notes"), strict=True):
            address = f"{upgraded.url}/uploads/{upload['url'].split('/uploads/')[1]}"
            (await agent.http.put(address, content=content)).raise_for_status()
        assert (await agent.result(ANSWERS["awaiting"]["job_id"]))["filename"] == "late.annotated.docx"
    async with agent_of(upgraded, "style") as agent:
        assert await agent.submit("contract.docx", contract, idempotency_key="once") == job_id("style")


async def test_the_library_and_a_conversation_carry_on(upgraded, model):
    async with connect(f"{upgraded.url}/mcp") as reader:
        assert (await reader.call("search_docs", query="link"))["hits"][0]["path"] == "links.md"
    async with agent_of(upgraded, "docs") as agent:
        await agent.call("ask", message="Why?", conversation_id=ANSWERS["conversation"]["conversation_id"])
    assert model.requests[-1].turns == ["How long does a link last?", "For one hour [1].", "Why?"]


@pytest.fixture
async def store(tmp_path):
    async with open_store(unpack(tmp_path)) as opened:
        yield opened


@pytest.fixture
async def upgrader(store):
    yield (made := Upgrader(store))
    await made.aclose()


async def test_an_upgrade_that_is_cut_off_starts_again(store, upgrader, monkeypatch):
    async def die(*_):
        raise InterruptedError

    old = await store.jobs.get(job_id("contract"))
    with monkeypatch.context() as patch:
        patch.setattr(Jobs, "replace_outdated", die)
        with pytest.raises(InterruptedError):
            await upgrader.upgraded(old)
    assert await store.jobs.get(old.id) == old
    new = await upgrader.upgraded(old)
    assert [entry.outcome for entry in artefacts.report(store.blobs, new).annotations] == OUTCOMES["contract"]


async def test_of_two_servers_that_upgrade_a_job_one_wins(store, upgrader):
    old, other = await store.jobs.get(job_id("pdf")), Upgrader(store)
    before = set(files(store))
    first, second = await asyncio.gather(upgrader.upgraded(old), other.upgraded(old))
    await other.aclose()
    assert first == second
    assert set(files(store)) == before | {artefact.blob for artefact in first.artefacts.values()}


async def test_a_job_whose_input_cannot_be_read_keeps_its_findings_and_its_text(store, upgrader):
    old = await store.jobs.get(job_id("contract"))
    store.blobs.put({old.inputs["document"]: b"PK\x03\x04 and no more"})
    job = await upgrader.upgraded(old)
    report = artefacts.report(store.blobs, job)
    assert [entry.block for entry in report.annotations] == [
        entry["block"] for entry in FINISHED["contract"]["result"]["annotations"]
    ]
    assert b"[b4] The Buyer pays" in store.blobs.read(job.artefacts["text"].blob)
    assert "not recorded" in report.annotations[1].reason
    assert "cannot read its document" in report.warnings[-1]
    assert (job.outdated, artefacts.document(store.blobs, job)) == (False, None)


async def test_such_a_job_serves_its_old_text_and_refuses_other_views():
    with Deployment() as deployment:
        (unpack(deployment.folder).data_dir / f"files/jobs/{job_id('contract')}/input-0").unlink()
        deployment.serve("--workers", 0)
        async with agent_of(deployment) as agent:
            assert "[b4] The Buyer pays" in (await agent.result(job_id("contract"), view="text"))["text"]
            with pytest.raises(Refused, match=r"^\[not_found\] .*earlier version"):
                await agent.result(job_id("contract"), view="outline")
