"""Backups, taken and restored on real stores."""

import gzip
import io
import random
import stat
import tarfile
import tracemalloc
import zlib
from contextlib import suppress

import pytest

from apostil.storage import backup, installation
from apostil.storage.errors import BadBackup
from apostil.storage.jobs.records import AwaitedInput
from apostil.storage.location import Location
from apostil.storage.store import open_store
from apostil.workers import sweeper
from tests.storage.stored import accepted, ended, files, records

ODD = 'Zürich "\\ \x00 🙂'


@pytest.fixture
async def source(tmp_path):
    async with open_store(Location(tmp_path / "source")) as store:
        await store.organisations.create("default", {"comment": "{}"})
        yield store


@pytest.fixture
async def target(tmp_path):
    async with open_store(Location(tmp_path / "target")) as store:
        yield store


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.tar.gz"


async def test_every_record_and_file_comes_back_as_it_was(source, target, file):
    redis = source.redis
    await source.organisations.change("default", {"credits": 10**12})
    await redis.set("apostil:new-text", ODD, ex=1000)
    await redis.rpush("apostil:new-list", *range(2501), ODD, "")
    await redis.zadd("apostil:new-ranks", {str(n): n / 3 for n in range(1500)} | {ODD: float("inf")})
    await redis.hset("apostil:new-hash", mapping={ODD: ""} | dict.fromkeys(range(777), 1))
    for n in range(20):
        await ended(source, filename=ODD, idempotency=f"once-{n}")
    await accepted(
        source,
        status="awaiting_upload",
        awaited={"document": AwaitedInput("b.docx", "token")},
        upload_by=2**42,
    )
    source.blobs.put({"library/default/snapshot_1": b"pages"})
    before = await records(source)
    await redis.set("another-program", 1)

    assert await backup.export(source, file) == await backup.restore(target, file, replace=False)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    after = await records(target)
    del after[installation.KEY], after["apostil:erasure:counts"]
    assert after == before
    assert 900 < await target.redis.ttl("apostil:new-text") <= 1000
    assert files(target) == files(source)
    assert files(target, "library/") == {"library/default/snapshot_1": b"pages"}


async def test_a_running_job_is_queued_again_and_not_charged_again(source, target, file):
    await source.organisations.change("default", {"credits": 5})
    job = await accepted(source)
    await source.queue.claim()
    await backup.export(source, file)
    await backup.restore(target, file, replace=False)
    claimed = (await target.queue.claim()).job
    assert (claimed.id, claimed.attempt, claimed.abandoned) == (job.id, 2, 0)
    assert (await target.organisations.get("default")).credits == 4


async def test_a_job_that_is_being_deleted_is_left_out_whole(source, target, file, monkeypatch):
    expired, kept = await ended(source, seconds_ago=10**7), await ended(source)

    def delete_one_file_and_die(folder, delete=source.blobs.delete):
        delete(f"{folder}input-0")
        raise ConnectionError

    monkeypatch.setattr(source.blobs, "delete", delete_one_file_and_die)
    with pytest.raises(ConnectionError):
        await sweeper.expire_jobs(source)
    assert await source.jobs.get(expired.id)
    await backup.export(source, file)
    await backup.restore(target, file, replace=False)
    assert [job.id for job in await target.history.newest("default", {}, None, 10)] == [kept.id]
    assert set(files(target)) == {kept.blob("input-document"), kept.blob("request.json")}


def rewritten(data, change):
    """A sound archive of other members."""
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        members = change({member.name: tar.extractfile(member).read() for member in tar})
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def unpacked(data):
    """Some changed bytes only take the same zeros from another place, which is no damage."""
    with suppress(OSError, EOFError, zlib.error):
        return gzip.decompress(data)


async def test_a_bad_archive_is_refused_and_changes_nothing(source, target, file):
    await ended(source)
    source.blobs.put({"library/default/snapshot_1": random.Random(1).randbytes(50_000)})
    await backup.export(source, file)
    await accepted(target)
    good, before = file.read_bytes(), (await records(target), files(target, ""))
    places = [*range(10, len(good), 997), *range(len(good) - 8, len(good))]
    flipped = [good[:place] + bytes([good[place] ^ 0x55]) + good[place + 1 :] for place in places]
    damaged = [
        *(good[:place] for place in (0, *places)),
        *(data for data in flipped if unpacked(data) != unpacked(good)),
        b"PK\x03\x04",
        gzip.compress(b"text"),
        rewritten(good, lambda members: members | {"files/../escaped": b""}),
        rewritten(good, lambda members: members | {"files//absolute": b""}),
        rewritten(good, lambda members: members | {"records.json": b'[["other","string",["1"],null]]'}),
        rewritten(good, lambda members: members | {"jobs-1.json": b'[{"id":"job_1"}]'}),
        rewritten(good, lambda members: {"apostil.json": members["apostil.json"]}),
    ]
    newer = rewritten(good, lambda members: members | {"apostil.json": b'{"format":3,"more":1}'})
    for data, words in [*((data, "damaged") for data in damaged), (newer, "format version 3")]:
        file.write_bytes(data)
        with pytest.raises(BadBackup, match=words):
            await backup.restore(target, file, replace=True)
    assert (await records(target), files(target, "")) == before


async def test_data_is_replaced_only_when_asked_and_then_wholly(source, target, file):
    await ended(source)
    await backup.export(source, file)
    old = await accepted(target, "other")
    target.blobs.put({"library/other/snapshot_1": b"old"})
    before = await records(target), files(target, "")
    with pytest.raises(BadBackup, match="--replace"):
        await backup.restore(target, file, replace=False)
    assert (await records(target), files(target, "")) == before
    for _ in range(2):
        await backup.restore(target, file, replace=True)
        assert files(target) == files(source)
    assert old.id not in repr(await records(target))
    assert not files(target, "library/")


async def test_replacing_spares_the_files_of_another_installation(source, target, file):
    await backup.export(source, file)
    theirs = {
        f"{installation.MARKS}other": b"",
        "jobs/job_theirs/input-0": b"x",
        "library/theirs/snapshot_1": b"y",
    }
    target.blobs.put(theirs)
    await backup.restore(target, file, replace=True)
    assert files(target, "").items() >= theirs.items()


@pytest.mark.parametrize("replace", [False, True])
async def test_what_others_keep_among_our_files_is_neither_exported_nor_deleted(
    source, target, file, replace
):
    theirs = {"taxes.pdf": b"1", "library/novels/emma.txt": b"2", "jobs/applications/cv.docx": b"3"}
    source.blobs.put({"holiday.jpg": b"4"})
    target.blobs.put(theirs)
    assert (await backup.export(source, file)).files == 0
    await backup.restore(target, file, replace=replace)
    assert files(target, "").items() >= theirs.items()


@pytest.mark.parametrize("content", [b"PK\x03\x04 a contract", gzip.compress(b"notes", mtime=0), b"\x1f"])
async def test_export_replaces_a_backup_and_no_other_file(source, file, content):
    file.write_bytes(content)
    with pytest.raises(BadBackup, match="is no backup"):
        await backup.export(source, file)
    assert file.read_bytes() == content
    file.write_bytes(b"")  # as mktemp leaves it
    await backup.export(source, file)
    await ended(source)
    assert (await backup.export(source, file)).jobs == 1


async def test_a_failed_export_leaves_the_earlier_backup(source, file, monkeypatch):
    await backup.export(source, file)
    earlier = file.read_bytes()
    monkeypatch.setattr(source.blobs, "listing", lambda prefix: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await backup.export(source, file)
    assert file.read_bytes() == earlier
    assert not list(file.parent.glob(".*"))


async def test_files_stream(source, target, file):
    job = await ended(source)
    source.blobs.put({job.blob("large"): bytes(80 * 1024**2)})
    tracemalloc.start()
    try:
        await backup.export(source, file)
        await backup.restore(target, file, replace=False)
        assert tracemalloc.get_traced_memory()[1] < 10 * 1024**2
    finally:
        tracemalloc.stop()
