"""Runs mixed jobs through the processes of compose.yaml while they are killed, and checks every job."""

import asyncio
import hashlib
import io
import random
import re
import sys
import time
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import httpx
import openpyxl
import pypdf

from apostil.storage.jobs.records import document_id
from apostil.storage.location import Location
from apostil.storage.redis.connection import OUTAGES
from apostil.storage.store import open_store
from tests.pipelines.formats.odf import build as odf
from tests.pipelines.formats.pdf import build as pdf
from tests.pipelines.formats.pptx import build as pptx
from tests.pipelines.formats.xlsx import build as xlsx
from tests.support.deployment import Refused
from tests.support.rpc_client import RpcClient, inline
from tests.support.samples import word
from tests.support.stand_ins.compose import Stack
from tests.support.stand_ins.model import Reply, StandIn, findings
from tests.support.stand_ins.web import Web

PIPELINES = {"comment": 5, "review": 4, "proofread": 1}
ROUTES = {"base64": 6, "upload": 2, "url": 2}
FATES = {"succeeded": 92, "failed": 4, "cancelled": 4}  # a damaged file fails
SIZES = {1: 48, 4: 2, 16: 1}  # documents in one submission; a third of all are in batches
FAULTS = ("worker", "server", "redis", "worker", "s3")
_CLIENTS, _CREDITS = 24, 10**6
_READY = "worker ready"  # its health check cannot tell workers apart, since here they share a host name
_MAX_JOB_SECONDS = 300  # seconds for one job
_IN_ALL = "The goods"
_A_COMMENT = re.compile(r"This is job \d+")


def deck(text):
    presentation, slide = pptx.blank()
    pptx.add_box(slide, text)
    return pptx.saved(presentation)


BUILDERS = {
    "docx": word,
    "pdf": lambda text: pdf.pdf(pdf.Sheet(pdf.show(text))),
    "pptx": deck,
    "xlsx": lambda text: xlsx.raw(xlsx.text_row(text)),
    "odt": lambda text: odf.odt(odf.p(text)),
    "ods": lambda text: odf.ods(odf.row(odf.cell(odf.p(text)))),
    "odp": lambda text: odf.odp(odf.slide(odf.frame(odf.p(text)))),
}


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        return [package.read(name) for name in package.namelist()]


def words_in(data):
    """Returns a file's text and comments, read without Apostil."""
    if data.startswith(b"%PDF"):
        (page,) = pypdf.PdfReader(io.BytesIO(data)).pages
        return page.extract_text() + "".join(
            note.get_object().get("/Contents", "") for note in page.annotations
        )
    return b"".join(members(data)).decode(errors="replace")


@dataclass
class PlannedJob:
    """One job. Its document has a sentence, and its comment a number, that tell it from the others.

    A batch has `documents`, whose comment is the batch's.
    """

    number: int
    filename: str
    sentence: str
    data: bytes
    pipeline: str
    route: str
    fate: str
    job_id: str = ""
    status: str = ""
    documents: list = field(default_factory=list)

    @property
    def comment(self):
        return f"This is job {self.number} alone."


def planned_jobs(chance, count):
    documents = [
        (f"{n}.{kind}", sentence := f"The goods of lot {n} travel as {kind}.", build(sentence))
        for kind, build in BUILDERS.items()
        for n in range(6)
    ]

    def one_of(mix):
        return chance.choices(list(mix), mix.values())[0]

    def planned(number, pipeline):
        (filename, sentence, data), fate = chance.choice(documents), one_of(FATES)
        data = data[:60] if fate == "failed" else data
        return PlannedJob(number, filename, sentence, data, pipeline, one_of(ROUTES), fate)

    number = 0
    while number < count:
        size, pipeline = min(one_of(SIZES), count - number), one_of(PIPELINES)
        jobs = [planned(number + n, pipeline) for n in range(size)]
        fate = "cancelled" if jobs[0].fate == "cancelled" else "succeeded"
        yield (
            jobs[0] if size == 1 else PlannedJob(number, "", _IN_ALL, b"", pipeline, "", fate, documents=jobs)
        )
        number += size


@dataclass
class Fault:
    service: str
    replica: int
    seconds: float  # before it is started again
    after_jobs: int
    last_job: int  # of its stretch


@dataclass
class Report:
    wrong: list = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    statuses: Counter = field(default_factory=Counter)
    takeovers: list = field(default_factory=list)  # seconds
    retries: int = 0
    batches: int = 0

    def expect(self, what, found, wanted):
        if found != wanted:
            self.wrong.append(f"{what}: {found!r}, not {wanted!r}")


class Clients:
    """The callers. Each repeats a call that met an outage, as it is told to, and accepts no other refusal."""

    def __init__(self, stack, web, report):
        self.stack, self.web, self.report = stack, web, report
        self.key = stack.key(*PIPELINES)
        self.finished = self.released = 0  # jobs are held back until their fault can strike

    async def work(self, waiting):
        for planned_job in waiting:
            while planned_job.number >= self.released:
                await asyncio.sleep(0.05)
            try:
                async with (
                    asyncio.timeout(_MAX_JOB_SECONDS),
                    RpcClient(self.stack.endpoint(planned_job.pipeline), self.key) as client,
                ):
                    await self.submit(client, planned_job)
                    await self.follow(client, planned_job)
            except (Refused, TimeoutError, httpx.HTTPError) as error:
                self.report.wrong.append(f"job {planned_job.number} {planned_job.job_id}: {error!r}")
            self.finished += len(planned_job.documents) or 1

    async def retrying(self, action, *arguments, **keywords):
        while True:
            try:
                return await action(*arguments, **keywords)
            except Refused as refusal:
                if not str(refusal).startswith("[unavailable]") or "fault of its own" in str(refusal):
                    raise
            except httpx.HTTPStatusError as error:
                if error.response.status_code not in {409, 502, 503}:  # 409: a killed server held the upload
                    raise
            except httpx.TransportError:
                pass
            self.report.retries += 1
            await asyncio.sleep(0.3)

    def given(self, planned_job):
        return {
            "base64": inline(planned_job.filename, planned_job.data),
            "upload": {"filename": planned_job.filename},
            "url": {"url": f"{self.web.url}/{planned_job.number}/{planned_job.filename}"},
        }[planned_job.route]

    async def submit(self, client, planned_job):
        documents = planned_job.documents
        arguments = {"documents": [*map(self.given, documents)]} if documents else self.given(planned_job)
        arguments["annotations"] = [{"quote": planned_job.sentence, "comment": planned_job.comment}]

        async def once():
            receipt = await client.call(
                "submit_document", idempotency_key=str(planned_job.number), **arguments
            )
            job_id = receipt["job_id"]
            self.report.expect(f"job {planned_job.number}'s id", job_id, planned_job.job_id or job_id)
            planned_job.job_id = job_id
            for number, document in enumerate(documents, 1):
                document.job_id = document_id(job_id, number)
            for upload in receipt.get("uploads", ()):
                (data,) = (one.data for one in documents or [planned_job] if one.job_id in upload["url"])
                (await client.put(upload["url"], content=data)).raise_for_status()

        await self.retrying(once)

    async def follow(self, client, planned_job):
        allowed = {planned_job.fate}
        if planned_job.fate == "cancelled":
            cancelled = await self.retrying(client.call, "cancel_job", job_id=planned_job.job_id)
            allowed = {cancelled["status"]} - {"failed"}
        self.check_end(planned_job, await self.retrying(client.ended, planned_job.job_id), allowed)
        for document in planned_job.documents:
            allowed = {"failed" if document.fate == "failed" else "succeeded"}
            allowed |= {planned_job.status} - {"succeeded"}
            status = await self.retrying(client.call, "get_job_status", job_id=document.job_id)
            self.check_end(document, status, allowed)
        if planned_job.status == "succeeded":
            await self.check_result(client, planned_job)

    def check_end(self, planned_job, status, allowed):
        planned_job.status = status["status"]
        if planned_job.status not in allowed or status.get("error", {}).get("code") not in {
            None,
            "unreadable",
        }:
            self.report.wrong.append(f"job {planned_job.number} was to be {planned_job.fate}: {status}")

    async def check_result(self, client, planned_job):
        what, documents = f"job {planned_job.number}'s", planned_job.documents
        result = await self.retrying(client.call, "get_job_result", job_id=planned_job.job_id)
        succeeded = [one for one in documents or [planned_job] if one.status == "succeeded"]
        copies = []
        if succeeded:
            copies = [await self.retrying(client.download, result["download_url"])]
            self.report.expect(f"{what} checksum", hashlib.sha256(copies[0]).hexdigest(), result["sha256"])
        if documents:
            copies = copies and members(copies[0])
            table = openpyxl.load_workbook(
                io.BytesIO(await self.retrying(client.download, result["table_url"]))
            )
            ended = [(one.job_id, one.status) for one in documents]
            self.report.expect(
                f"{what} list", [(one["job_id"], one["status"]) for one in result["documents"]], ended
            )
            self.report.expect(
                f"{what} table", [(row[-1], row[1]) for row in table["Documents"].values][1:], ended
            )
        self.report.expect(f"{what} copies", len(copies), len(succeeded))
        for one, words in zip(succeeded, map(words_in, copies), strict=False):
            words = re.sub("<office:annotation.*?</office:annotation>|<[^>]*>", "", words) + words
            found = one.sentence in words, planned_job.comment in words, len(set(_A_COMMENT.findall(words)))
            self.report.expect(f"job {one.number}'s file", found, (True, True, 1))


class FaultInjector:
    def __init__(self, stack, store, report):
        self.stack, self.store, self.report = stack, store, report

    async def run(self, plan, clients):
        """Kills and restarts containers by the plan. Faults overlap, unless they are of one service."""
        async with asyncio.TaskGroup() as group:
            reviving = {}
            for fault in plan:
                if fault.service in reviving:
                    await reviving[fault.service]
                clients.released = fault.last_job
                while clients.finished < fault.after_jobs:
                    await asyncio.sleep(0.02)
                containers, now = self.stack.named(fault.service), time.time()
                victim = containers[fault.replica % len(containers)]
                await asyncio.to_thread(victim.kill)
                self.report.faults[fault.service] += 1
                reviving[fault.service] = group.create_task(self.revive(victim, fault.seconds))
                if fault.service == "worker":
                    group.create_task(self.time_takeovers(now))
            clients.released = sys.maxsize

    async def revive(self, container, seconds):
        """Starts the container again, as often as it takes: what starts while Redis is down exits."""
        await asyncio.sleep(seconds)
        starts = container.log.count(_READY)

        def ready():
            return container.log.count(_READY) > starts if container.name == "worker" else container.healthy()

        async with asyncio.timeout(_MAX_JOB_SECONDS):
            while container.process.poll() is not None or not await asyncio.to_thread(ready):
                if container.process.poll() is not None:
                    container.start()
                await asyncio.sleep(0.3)

    async def time_takeovers(self, killed):
        """Times the running jobs that a claim then finds abandoned, which were the dead worker's."""
        running = await self.read(self.store.history.newest, "default", {"status": "running"}, None, 1000)
        for batch in [job for job in running if job.documents]:
            running.remove(batch)
            running += [
                job for job in await self.read(self.store.jobs.documents, batch) if job.status == "running"
            ]
        while running:
            await asyncio.sleep(0.2)
            later = [await self.read(self.store.jobs.get, job.id) for job in running]
            pairs = list(zip(running, later, strict=True))
            self.report.takeovers += [
                new.started / 1000 - killed for old, new in pairs if new.abandoned > old.abandoned
            ]
            running = [old for old, new in pairs if (new.status, new.attempt) == ("running", old.attempt)]

    async def read(self, action, *arguments):
        while True:
            with suppress(*OUTAGES):
                return await action(*arguments)


def faults(chance, jobs, count):
    """Yields one fault for each stretch of the jobs."""
    services = [FAULTS[n % len(FAULTS)] for n in range(count)]
    chance.shuffle(services)
    for n, service in enumerate(services):
        after, seconds = (
            n + chance.uniform(0.05, 0.6),
            chance.uniform(*((3, 10) if service == "s3" else (0, 2))),
        )
        yield Fault(service, chance.randrange(2), seconds, int(after * jobs / count), (n + 1) * jobs // count)


async def audit(store, planned, report):
    """Checks records, credits and usage. A job that ended twice would leave the totals above the records."""
    jobs = {job.id: job for job in await store.history.newest("default", {}, None, 10 * len(planned))}
    batches = {job_id: jobs.pop(job_id) for job_id, job in list(jobs.items()) if job.documents}
    for batch in batches.values():
        jobs |= {job.id: job for job in await store.jobs.documents(batch)}
    report.batches = len(batches)
    today = datetime.now(UTC).date()
    rows = await store.usage.rows("default", [today - timedelta(1), today])
    report.statuses.update(job.status for job in jobs.values())
    differing = {(one.job_id, one.status) for job in planned for one in (job, *job.documents)}
    differing ^= {(job.id, job.status) for job in (jobs | batches).values()}
    planned = [one for job in planned for one in job.documents or [job]]
    report.expect("jobs whose record is not what their caller saw", differing, set())
    # The damaged files, and the jobs that were cancelled before their document was downloaded.
    refunds = sum(job.status == "failed" or "document" not in job.inputs for job in jobs.values())
    spent = _CREDITS - (await store.organisations.get("default")).credits
    report.expect("credits spent", spent, len(planned) - refunds)
    report.expect("refunds counted", sum(row.refunds for row in rows), refunds)
    report.expect("calls counted", sum(row.calls for row in rows), len(planned))
    report.expect("failures counted", sum(row.failures for row in rows), report.statuses["failed"])
    worked = sum(max(job.ended - job.started, 0) for job in jobs.values() if job.started)
    report.expect("milliseconds counted", sum(row.milliseconds for row in rows), worked)
    left = [*await store.redis.keys("arq:job:*"), *await store.redis.keys("apostil:unfinished:*")]
    report.expect("left in the queue", (await store.queue.length(), left), (0, []))


async def run(seed, jobs, fault_count):
    chance, report = random.Random(seed), Report()
    planned = list(planned_jobs(chance, jobs))
    plan = list(faults(chance, jobs, fault_count))
    pages = {
        f"/{one.number}/{one.filename}": (200, {}, one.data)
        for job in planned
        for one in job.documents or [job]
    }
    with (
        StandIn(Reply(findings(), delay=1)) as model,
        Web(pages) as web,
        Stack(PARSERS=1, APOSTIL_FETCH_ALLOW="127.0.0.1", **model.environment()) as stack,
    ):
        stack.cli("orgs", "set", "default", "--credits", _CREDITS)
        clients, waiting = Clients(stack, web, report), iter(planned)
        async with open_store(Location(stack.folder / "observer", stack.redis_url)) as store:
            injecting = FaultInjector(stack, store, report).run(plan, clients)
            await asyncio.gather(injecting, *(clients.work(waiting) for _ in range(_CLIENTS)))
            await audit(store, planned, report)
        for container in stack.named("server", "worker"):
            report.wrong += [line[-3000:] for line in container.log.split("\n") if "Traceback" in line]
    return report
