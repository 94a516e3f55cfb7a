"""One-time upload addresses, and the commands that use them."""

import asyncio
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from apostil.app.errors import Refusal
from apostil.app.operations.jobs import upload_commands, uploads
from apostil.storage.blobs.disk import RESERVE
from apostil.storage.errors import StorageError
from apostil.workers import sweeper
from apostil.workers.fetch import incoming
from tests.support.samples import word

MB = 1024**2


class Paused:
    """A body that sends its first part, and the rest when it is told to."""

    def __init__(self, first, rest=b""):
        self.first, self.rest, self.begun, self.go_on = first, rest, asyncio.Event(), asyncio.Event()

    async def __aiter__(self):
        yield self.first
        self.begun.set()
        await self.go_on.wait()
        yield self.rest


async def address(agent):
    receipt = await agent.call("submit_document", filename="a.docx")
    return receipt["job_id"], receipt["uploads"][0]["url"]


def receiving(org, url, body):
    """The upload as a second server on the same store would take it."""
    return asyncio.create_task(uploads.receive(org.store, *url.split("/")[-2:], aiter(body)))


async def test_an_address_takes_one_upload_at_a_time_on_any_server(org, agent):
    (job_id, url), document = await address(agent), word()
    first = receiving(org, url, body := Paused(document[:99], document[99:]))
    await body.begun.wait()
    second = await agent.http.put(url, content=word("Another"))
    assert (second.status_code, second.headers["retry-after"]) == (409, "10")
    body.go_on.set()
    await first
    assert await agent.download((await agent.result(job_id))["download_url"]) == document


@pytest.mark.parametrize("limit", ["MAX_IDLE_SECONDS", "MAX_SECONDS"])
async def test_an_upload_that_stalls_is_dropped_and_can_be_sent_again(org, agent, monkeypatch, limit):
    monkeypatch.setattr(uploads, limit, 0.1)
    job_id, url = await address(agent)
    with pytest.raises(Refusal, match=r"^\[timeout\]"):
        await receiving(org, url, Paused(b"PK"))
    assert "the last upload failed: The upload paused" in (await agent.status(job_id))["stage"]
    (await agent.http.put(url, content=word())).raise_for_status()
    await agent.result(job_id)


async def test_an_upload_that_began_in_time_may_end_after_its_address_expires(org):
    await org.set(link_ttl=1)
    async with org.agent() as agent:
        job_id, url = await address(agent)
        upload = receiving(org, url, body := Paused(b"", word()))
        await asyncio.sleep(1.1)
        await sweeper.expire_uploads(org.store)
        body.go_on.set()
        await upload
        await agent.result(job_id)


async def test_paused_transfers_leave_room_for_redis_and_for_other_organisations(tmp_path, monkeypatch):
    def disk_usage(_):
        return SimpleNamespace(free=RESERVE + 17 * MB - sum(p.stat().st_size for p in tmp_path.iterdir()))

    async def paused(name, org):
        body = Paused(bytes(4 * MB))
        transfer = asyncio.create_task(incoming.receive(aiter(body), tmp_path / name, org))
        transfer.add_done_callback(lambda _: body.begun.set())
        await body.begun.wait()
        return transfer

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    flood = [await paused(str(number), "flooding") for number in range(4)]
    other = await paused("other", "quiet")
    assert [transfer.done() for transfer in (*flood, other)] == [False, False, True, True, False]
    assert all(isinstance(transfer.exception(), StorageError) for transfer in flood[2:])
    for transfer in (*flood, other):
        transfer.cancel()


async def test_the_command_finds_a_file_under_the_home_folder(agent, tmp_path):
    (tmp_path / "My $HOME [1].docx").write_bytes(word())
    receipt = await agent.call("submit_document", filename="~/My $HOME [1].docx")
    command = receipt["uploads"][0]["command"]
    assert "--fail-with-body" not in command  # curl has had it only since 7.76
    run = {"shell": True, "env": {"HOME": tmp_path, "PATH": "/usr/bin:/bin"}, "capture_output": True}
    assert subprocess.run(command, **run).returncode == 0
    assert subprocess.run(command, **run).returncode == 22  # the address is used up
    assert (await agent.result(receipt["job_id"]))["filename"] == "My $HOME [1].annotated.docx"


@pytest.mark.parametrize(
    ("filename", "posix", "windows"),
    [
        (r"C:\My files\a & b.docx", r"'C:\My files\a & b.docx'", r'"C:\My files\a & b.docx"'),
        ("~$it's ‘x’.docx", """'~$it'"'"'s ‘x’.docx'""", "'~$it''s ‘‘x’’.docx'"),
        ("~/a b.docx", "~/'a b.docx'", '($HOME + "/a b.docx")'),
        ("~;id/a", "'~;id/a'", '"~;id/a"'),
        ("-", "./-", '"./-"'),
    ],
)
def test_a_name_stays_a_name_in_each_shell(filename, posix, windows):
    assert upload_commands.for_posix(filename, "http://h/u") == f"curl -gsSf -T {posix} http://h/u"
    assert upload_commands.for_windows(filename, "http://h/u") == f'curl.exe -gsSf -T {windows} "http://h/u"'
