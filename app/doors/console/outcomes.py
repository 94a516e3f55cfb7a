"""The page of a job that has succeeded: a review, an extraction, a comparison or a clean copy."""

from collections.abc import Sequence
from typing import NamedTuple

from starlette.responses import Response

from apostil.app.doors.console import extracted, follow_up, review
from apostil.app.doors.console.request import SignedInRequest
from apostil.app.operations.jobs import artefacts
from apostil.pipelines.cleaning import Remaining
from apostil.pipelines.definition import Definition
from apostil.pipelines.document.places import PlaceError
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.runners import ExtractionReport
from apostil.pipelines.views.differences import DifferenceEntry
from apostil.pipelines.views.stored import StoredDocument
from apostil.storage.jobs.records import Job
from apostil.workers.job_request import EARLIER_INPUT, stored_definition

_DIFFERENCES_ON_A_PAGE = 200


class Comparison(NamedTuple):
    """One page of the differences between two versions."""

    earlier: str  # the older file's name
    differences: list[DifferenceEntry]
    untracked: int  # of all pages, like `tracked`
    tracked: int
    number: int
    pages: int


def page(request: SignedInRequest, job: Job, pipeline: Definition | None, **values: object) -> Response:
    """Returns the page. `pipeline` is the job's as it is today, unless it has been removed. This blocks."""
    blobs, number, view = request.store.blobs, request.number("page", 0), request.query("view")
    report = artefacts.report(blobs, job)
    if isinstance(report, ExtractionReport):
        extraction = extracted.extraction(report, number)
        return request.page("extraction.html", job=job, extraction=extraction, **values)
    document, asked = artefacts.document(blobs, job), follow_up.request_of(blobs, job)
    differences = document.differences if document else None
    edits = [
        (edit, result, _deleted_words(document, edit))
        for edit, result in zip(asked.options.edits, report.edits, strict=False)
    ]
    values |= {"job": job, "report": report, "edits": edits}
    if differences is not None and view != "findings":
        comparison = _comparison(asked.inputs[EARLIER_INPUT].filename, differences, number)
        return request.page("comparison.html", comparison=comparison, **values)
    if report.remaining is not None and view != "findings":
        return request.page("cleaned.html", remaining=_by_kind(report.remaining), **values)
    listed_only = differences is not None or report.remaining is not None
    has_pictures = job.format == "pdf" and document is not None and not listed_only
    filters = request.query("severity"), request.query("rule")
    ran_every_step = not (asked.outdated or asked.options.omit)
    return request.page(
        "review.html",
        review=review.review(report, document, *filters, number, pictured=has_pictures and view != "text"),
        has_pictures=has_pictures,
        listed_only=listed_only,
        all_checked=ran_every_step and bool(stored_definition(asked.definition).steps),
        dismissible=bool(pipeline and pipeline.active and not listed_only and not asked.outdated),
        acceptable=follow_up.RULES_THAT_ACCEPT_WORDS,
        **values,
    )


def _comparison(earlier: str, differences: Sequence[DifferenceEntry], number: int) -> Comparison:
    """Puts what is not tracked first, and the wording before the formatting."""
    ordered = sorted(differences, key=lambda one: (one.tracked, one.kind == "formatted"))
    pages = max(-(-len(ordered) // _DIFFERENCES_ON_A_PAGE), 1)
    number, tracked = min(number or 1, pages), sum(one.tracked for one in ordered)
    shown = ordered[(number - 1) * _DIFFERENCES_ON_A_PAGE : number * _DIFFERENCES_ON_A_PAGE]
    return Comparison(earlier, shown, len(ordered) - tracked, tracked, number, pages)


def _deleted_words(document: StoredDocument | None, edit: EditRequest) -> str:
    """Returns the words of the first block that an edit deletes, if it deletes any."""
    if document is None or edit.block is None:
        return ""
    try:
        blocks = document.places.find(edit.block).blocks
    except PlaceError:
        return ""
    goes_on = len(blocks) > 1 or edit.through or edit.row
    return document.blocks[blocks.start].text + (" …" if goes_on else "") if blocks else ""


def _by_kind(remaining: list[Remaining]) -> dict[str, list[str]]:
    locations: dict[str, list[str]] = {}
    for one in remaining:
        locations.setdefault(one.kind, []).append(one.location)
    return locations
