"""Reading a batch's result, and searching all its documents."""

import asyncio
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from apostil.app.operations.jobs import artefacts, outputs, paging
from apostil.app.operations.operation import PipelineCall, Result
from apostil.app.operations.paging import page_end
from apostil.app.operations.timestamps import timestamp
from apostil.pipelines.runners import COPY, DOCUMENT, TABLE, BatchEntry
from apostil.storage.blobs import Blobs
from apostil.storage.jobs.records import Job
from apostil.storage.redis.connection import now_ms

_MAX_HITS = 40  # on one page
_MAX_WITH_THE_PHRASE, _MAX_OTHERS = 100, 3  # hits of one document
_AT_ONCE = 4  # documents being searched


class ListedDocument(BatchEntry):
    output_path: str | None = None


class BatchResult(Result, kw_only=True):
    """A page of a batch's documents, with links to the ZIP of their copies and to the workbook."""

    summary: str
    download_url: str | None = None
    filename: str | None = None
    sha256: str | None = None
    table_url: str | None = None
    table_path: str | None = None
    expires_at: str
    warnings: list[str]
    documents: list[ListedDocument]
    next_cursor: str | None = None


class BatchHit(Struct, gc=False):
    """A block that matches, and the document that it is in."""

    job_id: str
    filename: str
    block: str
    location: str
    text: str


class BatchSearchResult(Result):
    search: list[BatchHit]
    warnings: list[str] | None = None
    next_cursor: str | None = None


async def page(call: PipelineCall, batch: Job, start: int) -> tuple[BatchResult, int | None]:
    """Returns a page of the result, and the start of the next. Files that came by path get their copies."""
    blobs, seconds = call.store.blobs, call.caller.org.link_ttl
    report = await call.store.reading(lambda: artefacts.batch_report(blobs, batch))
    documents = [ListedDocument(**asdict(entry)) for entry in report.documents[start:]]
    result = BatchResult(
        summary=report.summary,
        expires_at=timestamp(now_ms() + seconds * 1000),
        warnings=report.warnings,
        documents=documents,
    )
    if copies := batch.artefacts.get(COPY):
        result.download_url = artefacts.link(blobs, copies, seconds, call.base_url)
        result.filename, result.sha256 = copies.download_name, copies.sha256
    if table := batch.artefacts.get(TABLE):
        result.table_url = artefacts.link(blobs, table, seconds, call.base_url)
    if batch.origin:
        jobs = await call.store.jobs.documents(batch)
        await asyncio.to_thread(_save, blobs, batch, jobs[start:], result)
    end = page_end(documents, 0)
    result.documents, result.warnings = documents[:end], paging.first_warnings(result.warnings)
    return result, start + end if end < len(documents) else None


async def search(
    call: PipelineCall, batch: Job, query: str, start: int
) -> tuple[BatchSearchResult, int | None]:
    """Returns a page of hits, and the start of the next.

    The phrase itself comes first, and then what has the most of its words. Among equals, each document's
    best hit comes before any document's second.
    """
    jobs = await call.store.jobs.documents(batch)
    shares = await asyncio.gather(
        *(asyncio.to_thread(_ranked, call.store.blobs, jobs[n::_AT_ONCE], query) for n in range(_AT_ONCE))
    )
    ranked = sorted((entry for share in shares for entry in share), key=lambda entry: entry[0])
    hits = [hit for _, hit in ranked]
    end = min(page_end(hits, start), start + _MAX_HITS)
    warnings = []
    if unread := [job.filename for job in jobs if DOCUMENT not in job.artefacts]:
        warnings.append(f"These documents were not read, and so not searched: {', '.join(unread)}")
    if cut := [hit.filename for rank, hit in ranked if rank.of_its_kind == _MAX_WITH_THE_PHRASE - 1]:
        warnings.append(f"Each of these may have more hits, which its own job gives: {', '.join(cut)}")
    shown = paging.first_warnings(warnings) if warnings and not start else None
    return BatchSearchResult(hits[start:end], shown), end if end < len(hits) else None


class _Rank(NamedTuple):
    """A hit's place in the order; the least comes first."""

    lacks_the_phrase: bool
    words_lacking: int
    of_its_kind: int  # how many of its document's hits, with the phrase or without as it is, come before it
    document: int


def _ranked(blobs: Blobs, jobs: list[Job], query: str) -> list[tuple[_Rank, BatchHit]]:
    from apostil.pipelines.views.search import best_matches  # numpy would slow every start

    ranked = []
    for job in jobs:
        if document := artefacts.document(blobs, job):
            matches = best_matches(document, query, _MAX_WITH_THE_PHRASE, _MAX_OTHERS)
            for _, kind in groupby(matches, key=lambda match: match.has_phrase):
                for earlier, (hit, has_phrase, words_lacking) in enumerate(kind):
                    rank = _Rank(not has_phrase, words_lacking, earlier, job.number)
                    ranked.append((rank, BatchHit(job.id, job.filename, hit.block, hit.location, hit.text)))
    return ranked


def _save(blobs: Blobs, batch: Job, jobs: list[Job], result: BatchResult) -> None:
    """Saves each copy beside its original, and the workbook in the batch's folder."""
    for job, listed in zip(jobs, result.documents, strict=True):
        if job.origin and COPY in job.artefacts:
            listed.output_path = outputs.deliver(
                blobs, job.artefacts[COPY], Path(job.origin).parent, result.warnings
            )
    if table := batch.artefacts.get(TABLE):
        result.table_path = outputs.deliver(blobs, table, Path(batch.origin), result.warnings)
