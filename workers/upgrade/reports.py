"""Turns a report of format version 1 into today's. It had no outcomes and no spans, and other block ids.

Both are taken from the files: the spans from the job's input, and the outcomes from the comments in its copy.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from apostil.pipelines.document import Document, Progress, Span, block_id
from apostil.pipelines.document.anchor import Query, Spans, locate
from apostil.pipelines.document.changes import Outcome
from apostil.pipelines.document.comment_text import writable
from apostil.pipelines.document.folding import keys, squeezed
from apostil.pipelines.finding import CALLER, Annotation, Finding, Severity, identified
from apostil.pipelines.runners import Artefact, DocumentReport, ExtractionReport, InputFile, Report
from apostil.pipelines.runners.artefacts import write_document, write_report
from apostil.workers.upgrade import block_ids

_AROUND = 40  # characters on either side of a quote that tell its block from others
_TRACKING_FORMATS = {"docx", "odt", "pdf"}


class OldFiles(NamedTuple):
    """What a finished job of version 1 left."""

    report: Path
    text: Path
    document: InputFile
    copy: Path | None  # an extraction has none


class _OldAnnotation(Struct):
    quote: str
    comment: str
    severity: Severity
    rule: str
    location: str
    block: str | None
    placed: bool
    replacement: str | None = None
    occurrence: int = 1  # in its block, counting those inside longer words too


class _OldReport(Struct):
    summary: str = ""
    warnings: list[str] = []
    annotations: list[_OldAnnotation] | None = None  # an extraction has none


def upgrade(progress: Progress, files: OldFiles, folder: Path) -> list[Artefact]:
    """Writes the job's text, blocks and report as today's run would have. This needs a parser."""
    from apostil.pipelines import formats

    document = formats.read(files.document.path.read_bytes(), images=files.copy is None)
    report, old = _decoded(files.report)
    if isinstance(report, DocumentReport) and files.copy and old:
        copy = formats.read(files.copy.read_bytes())
        report.annotations = _annotations(old, files.text.read_text(errors="replace"), document, copy)
    return [*write_document(folder, document, files.document.filename), _write_with_ids(folder, report)]


def upgrade_unread(path: Path, folder: Path, cause: str) -> Artefact:
    """Writes the report of a job whose input cannot be read. Its ids stay those of its old text."""
    report, old = _decoded(path)
    report.warnings.append(
        "An earlier version of Apostil made this result, and this one cannot read its document, so it has "
        f"only the plain text view. {cause}"
    )
    if isinstance(report, DocumentReport):
        unknown = "Whether the replacement is tracked or only suggested was not recorded. See the copy."
        for entry in old:
            outcome = _unplaced(entry) or Outcome("commented", "" if entry.replacement is None else unknown)
            report.annotations.append(_with_outcome(entry, outcome))
    return _write_with_ids(folder, report)


def _write_with_ids(folder: Path, report: Report) -> Artefact:
    """Writes the report. A finding that today's steps make too gets the id that they give it."""
    if isinstance(report, DocumentReport):
        said = (Finding(one.comment, spans=one.spans, rule=one.rule) for one in report.annotations)
        for number, (one, finding) in enumerate(zip(report.annotations, identified(said), strict=True), 1):
            one.id = f"a{number}" if one.rule == CALLER else finding.id
    return write_report(folder, report)


def _decoded(path: Path) -> tuple[Report, list[_OldAnnotation]]:
    """Returns the report without its annotations, and those."""
    old = msgspec.json.decode(data := path.read_bytes(), type=_OldReport)
    if old.annotations is None:
        return msgspec.json.decode(data, type=ExtractionReport), []
    return DocumentReport(old.summary, old.warnings, []), old.annotations


class _Comments:
    """The wording of a file's comments, by the blocks that they are on."""

    def __init__(self, document: Document[object]) -> None:
        self._by_block: dict[int, list[str]] = defaultdict(list)
        self._all = [squeezed(comment.text) for comment in document.comments]
        for comment, text in zip(document.comments, self._all, strict=True):
            for block in {comment.block, *(span.block for span in comment.spans)}:
                self._by_block[block].append(text)

    def saying(self, entry: _OldAnnotation, block: int | None = None) -> list[str]:
        """Returns those that hold the finding's comment: on this block, or anywhere."""
        wording = squeezed(writable(entry.comment))
        return [text for text in (self._all if block is None else self._by_block[block]) if wording in text]


def _annotations(
    old: Sequence[_OldAnnotation], old_text: str, document: Document[object], copy: Document[object]
) -> list[Annotation]:
    before, after = _Comments(document), _Comments(copy)
    annotations = []
    for entry, spans in zip(old, _spans(old, old_text, document, after), strict=True):
        block = spans[0].block if spans else None
        outcome = _unplaced(entry) or _outcome(entry, block, before, after, document.format)
        annotation = _with_outcome(entry, outcome)
        annotations.append(replace(annotation, block=None if block is None else block_id(block), spans=spans))
    return annotations


def _spans(
    old: Sequence[_OldAnnotation], old_text: str, document: Document[object], in_copy: _Comments
) -> list[tuple[Span, ...]]:
    """Returns each finding's words.

    Of the blocks that have its quote, the best has the words that its id had in the old text. Next counts
    that the copy has its comment there, that no like finding is there already, and how near its id is.
    """
    numbers, places = block_ids.old_numbers(document), _places(old, document)
    old_blocks = block_ids.old_texts(old_text)
    taken: set[tuple[str, int, int]] = set()
    found: list[tuple[Span, ...]] = []
    for entry in old:
        wanted = block_ids.number_in(entry.block) or 0
        here = places.get((entry.quote, entry.location), ()) if wanted else ()
        first_in = {spans[0].block: spans for spans in reversed(here)}
        starts = [spans[0] for spans in first_in.values()]
        around = [
            document.blocks[n].text[max(start - _AROUND, 0) : end + _AROUND] for n, start, end in starts
        ]
        old_key, *new_keys = keys([old_blocks.get(wanted, ""), *around])
        ranks = [
            (
                key not in old_key,
                not in_copy.saying(entry, block),
                numbers[block] != wanted and (entry.comment, block, entry.occurrence) in taken,
                abs(numbers[block] - wanted),
                block,
            )
            for block, key in zip(first_in, new_keys, strict=True)
        ]
        if ranks:
            block = min(ranks)[-1]
            taken.add((entry.comment, block, entry.occurrence))
        found.append(_occurrence(document, first_in[block], entry.occurrence) if ranks else ())
    return found


def _places(
    old: Sequence[_OldAnnotation], document: Document[object]
) -> dict[tuple[str, str], Sequence[Spans]]:
    """Returns where each quote stands at each location; or anywhere, if that place has another name now."""
    wanted = list(dict.fromkeys((entry.quote, entry.location) for entry in old if entry.block))
    found = locate(document, [Query(quote, location, "all") for quote, location in wanted])
    places = {key: one.places for key, one in zip(wanted, found, strict=True)}
    lost = list({quote for (quote, _), here in places.items() if not here})
    found = locate(document, [Query(quote, occurrence="all") for quote in lost])
    anywhere = {quote: one.places for quote, one in zip(lost, found, strict=True)}
    return {key: here or anywhere[key[0]] for key, here in places.items()}


def _occurrence(document: Document[object], first: Spans, number: int) -> tuple[Span, ...]:
    """Returns the occurrence in a block as version 1 counted: literally, and inside longer words too."""
    if len(first) == 1 and (words := document.words(first)):
        block = first[0].block
        if found := list(re.finditer(re.escape(words), document.blocks[block].text))[number - 1 : number]:
            return (Span(block, *found[0].span()),)
    return tuple(first)


def _unplaced(entry: _OldAnnotation) -> Outcome | None:
    if entry.placed:
        return None
    if entry.block is None and entry.quote:
        return Outcome("not_found", "The quote is not in the document.")
    return Outcome("refused", "It could not be written into the copy. See the warnings.")


def _outcome(
    entry: _OldAnnotation, block: int | None, before: _Comments, after: _Comments, file_format: str
) -> Outcome:
    """Returns what the copy got for a finding that was placed."""
    # A comment on a header or a note stands on some other block.
    place = block if after.saying(entry, block) else None
    written = after.saying(entry, place)
    if written and written == before.saying(entry, place):
        return Outcome("present")
    if entry.replacement is None or entry.replacement == entry.quote:
        return Outcome("commented")
    suggestion = f"“{entry.replacement}”" if entry.replacement else "delete these words."
    wording = squeezed(writable(f"{entry.comment}Suggested:{suggestion}"))
    if file_format in _TRACKING_FORMATS and not any(wording in text for text in written):
        return Outcome("tracked")
    return Outcome("suggested", "The copy has the replacement in its comment only.")


def _with_outcome(entry: _OldAnnotation, outcome: Outcome) -> Annotation:
    return Annotation("", **asdict(entry), outcome=outcome.kind, reason=outcome.reason or None)
