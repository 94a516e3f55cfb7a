"""Old formats and page images in a deployment: separate workers, S3, backups, kills, and no LibreOffice."""

import asyncio
import shutil
from contextlib import suppress

import psutil
import pytest

from apostil.storage.jobs import renderings
from apostil.workers import sweeper
from tests.pipelines.formats.pdf.build import rich_pdf
from tests.pipelines.formats.samples import RICH
from tests.storage.stored import files
from tests.support.deployment import Deployment, Refused, connect, eventually, kill
from tests.support.libraries import sync
from tests.support.needs import program
from tests.support.old_files import old_file, slow_rtf
from tests.support.samples import SMALL, comments, pictured

NOTE = {"quote": "best endeavours", "comment": "House style."}


def offices_of(process):
    """The LibreOffice processes under a server or worker."""
    with suppress(psutil.NoSuchProcess):
        return [child for child in process.children(recursive=True) if child.name() == "soffice.bin"]


async def started_office(process):
    return (await asyncio.to_thread(eventually, lambda: offices_of(process)))[0]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def without_libreoffice(monkeypatch, tmp_path):
    """A deployment that finds Redis on its PATH, and nothing else. Its files are made before that."""
    old_file("doc")
    (tmp_path / "redis-server").symlink_to(shutil.which("redis-server"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with Deployment() as deployment:
        yield deployment


async def test_an_old_file_is_told_by_content_and_comes_back_modern(agent):
    job_id = await agent.submit("terms.txt", old_file("doc"), annotations=[NOTE])
    result = await agent.result(job_id)
    assert result["filename"] == "terms.annotated.docx"
    assert "from .doc to .docx" in result["warnings"][0]
    assert comments(await agent.download(result["download_url"])) == [NOTE["comment"]]
    assert (await pictured(agent, job_id))[0]["pages"] == 1


async def test_run_and_the_library_take_old_files(org, server, tmp_path):
    (tmp_path / "costs.xls").write_bytes(old_file("xls"))
    (result,) = server.cli("run", "review", tmp_path / "costs.xls")
    assert result["output_path"] == str(tmp_path / "costs.annotated.xlsx")
    synced = await sync(org, tmp_path / "pages", {"terms.rtf": old_file("rtf"), "deck.ppt": old_file("ppt")})
    assert (synced["pages"], synced["unreadable"]) == (2, [])


async def test_without_libreoffice_refusals_say_how_to_get_it(without_libreoffice):
    without_libreoffice.serve("--workers", "1")
    async with without_libreoffice.organisation() as org, org.agent() as agent:
        await org.set(credits=2)
        error = (await agent.ended(await agent.submit("a.doc", old_file("doc"))))["error"]
        assert "apt install libreoffice" in error["message"]
        word, pdf = await agent.submit("a.docx", SMALL), await agent.submit("a.pdf", rich_pdf())
        await agent.result(word), await agent.result(pdf)
        with pytest.raises(Refused, match=r"^\[unavailable\] .*apt install libreoffice"):
            await pictured(agent, word)
        assert (await pictured(agent, pdf))[0]["page"] == 1
    assert "LibreOffice is not installed" in without_libreoffice.run("doctor").stdout


async def test_separate_workers_on_s3_convert_once_and_the_pages_go_with_their_job(garage, monkeypatch):
    program("soffice")
    with Deployment(**garage.bucket()) as deployment:
        server = deployment.serve("--workers", "0")
        worker = deployment.start("worker", "--workers", "1")
        async with deployment.organisation() as org, org.agent() as agent:
            job_id = await agent.submit("deck.pptx", RICH["pptx"]())
            await agent.result(job_id)
            first, _ = await asyncio.gather(*(pictured(agent, job_id, f"slide {n}") for n in (1, 2)))
            await pictured(agent, job_id, "slide 3")
            made = sorted(name.rpartition("/")[2] for name in files(org.store, renderings.folder(job_id)))
            assert made == ["1-map.msgpack", *(f"1-page-{n}.png" for n in (1, 2, 3)), "1-pages.pdf"]
            assert not any("pdfium" in one.path for one in server.memory_maps())

            kill(worker)  # a page that has been drawn needs none
            assert (await pictured(agent, job_id))[1] == first[1]

            monkeypatch.setattr(sweeper, "_MIN_RETENTION_MS", 0)
            await org.set(retention_days=0)
            await sweeper.expire_jobs(org.store)
            assert not files(org.store, f"jobs/{job_id}/")
            assert await org.store.redis.keys(f"*{job_id}*") == []


async def test_a_backup_leaves_pictures_out_and_they_are_drawn_again(tmp_path):
    with Deployment() as old, Deployment() as new:
        old.serve("--workers", "1")
        async with old.organisation() as org:
            key = (await org.key("comment"))["key"]
            async with connect(old.endpoint("comment"), key) as agent:
                job_id = await agent.submit("a.pdf", rich_pdf())
                await agent.result(job_id)
                before = await pictured(agent, job_id)
            kept = len(files(org.store)) - 1
        assert old.cli("export", tmp_path / "backup")["files"] == kept
        new.cli("import", tmp_path / "backup")
        new.serve("--workers", "1")
        async with connect(new.endpoint("comment"), key) as agent:
            assert await pictured(agent, job_id) == before


async def test_no_libreoffice_outlives_a_cancel_or_its_worker():
    program("soffice")
    with Deployment() as deployment:
        deployment.serve("--workers", "0")
        worker = deployment.start("worker", "--workers", "1")
        async with deployment.organisation() as org, org.agent() as agent:
            job_id = await agent.submit("long.rtf", slow_rtf())
            office = await started_office(worker)
            await agent.call("cancel_job", job_id=job_id)
            eventually(lambda: has_ended(office), 3)
            await asyncio.to_thread(eventually, lambda: not list(org.store.scratch_dir.iterdir()))

            await agent.submit("long.rtf", slow_rtf())
            office = await started_office(worker)
            kill(worker)
            eventually(lambda: has_ended(office), 3)
