"""The table of a pipeline's operations, which every door for pipelines lists and calls."""

from functools import lru_cache

from apostil.app.operations.jobs import results, status, submit
from apostil.app.operations.jobs.submission import LocalSubmission, Submission, unsuited
from apostil.app.operations.library import chat
from apostil.app.operations.operation import Operation, OperationTable, PipelineCall, by_name
from apostil.pipelines.definition import Definition
from apostil.pipelines.definition.kinds import KINDS

_TAKES = {
    "document": (
        "Takes a .docx, .pdf, .pptx, .xlsx, .odt, .ods or .odp file, and returns it with comments. "
        "A .doc, .rtf, .xls or .ppt comes back in the modern format."
    ),
    "extraction": "Takes a PDF, Office, OpenDocument, PNG, JPEG, TIFF or WebP file, and returns JSON.",
}
_UPLOAD = (
    "For a file on disk, pass only `filename` (its absolute path), then run the `command` from `uploads` "
    "in a shell (`windows_command` in PowerShell). Never type base64: it will be cut short."
)
_PATH = "For a file on disk, pass its absolute `path`. Never type base64: it will be cut short."
_THEN = (
    "For a file on the web, pass `url`. With wait_seconds=45 a job that ends in time gives its `result` "
    "at once; after an upload, or while it runs, call get_job_result with wait_seconds=45."
)
_OWN_COMMENTS = (
    "To add your own comments or tracked changes: submit the file, read it with "
    'get_job_result(view="text"), then submit again with `source_job_id` and `annotations` that quote '
    "its exact words."
)
_STATUS = (
    "Follows a job. With wait_seconds=45 it returns as soon as the job ends; call it again while the status "
    "is queued or running. awaiting_upload means that an upload command has not been run."
)
_RESULT = {
    "document": (
        "The result of a job that has succeeded: the findings, warnings to pass on to the user, and the "
        "annotated copy. {delivery} Other views read the submitted document: `text` is Markdown with block "
        "ids such as [b12], to quote from; `outline` lists clauses, slides or sheets; `search` finds the "
        "words of `query`; `changes` and `comments` list its tracked changes and threads; `formulas` a "
        "workbook's; `image` shows the page, slide or sheet of the copy that holds `at`, to see a chart or "
        "check your work (if you get no picture, download `image_url`). In a long document use `outline` "
        "or `search`, then `text` with `at`. Pass "
        "`next_cursor` as `cursor` for the next page; `text_url` is the whole text."
    ),
    "extraction": (
        "The result of a job that has succeeded: `extraction`, whether it is `valid` under the schema, the "
        "quote and location of each value in `sources`, and warnings to pass on to the user. If there is a "
        '`next_cursor`, pass it as `cursor`: the next page continues the arrays. With view="text" it gives '
        "the document's text, and `outline` and `search` find a place in it for `at`. `image` shows "
        "the page that holds `at`."
    ),
}
_DOWNLOAD = "Save it for the user with `curl -fsS -o FILENAME DOWNLOAD_URL`; the link needs no key."
_OUTPUT_PATH = "A file submitted by `path` has its copy saved beside it, at `output_path`."
_CANCEL = "Stops a job. Returns its status: cancelled, or how it had already ended."


def operations(pipeline: Definition, *, local: bool = False) -> OperationTable[PipelineCall]:
    """Returns the pipeline's tools. `local` is for a caller on this machine, who may name its files."""
    return _operations(pipeline.kind, pipeline.purpose, local)


@lru_cache(maxsize=512)
def _operations(kind: str, purpose: str, local: bool) -> OperationTable[PipelineCall]:
    if not (traits := KINDS[kind]).takes_files:
        return by_name(chat.operation(purpose))
    directions = [purpose, _TAKES[kind], f"{_PATH if local else _UPLOAD} {_THEN}"]
    directions += [_OWN_COMMENTS] if traits.makes_copy else []
    submitting = "\n\n".join(filter(None, directions))
    reading = _RESULT[kind].format(delivery=_OUTPUT_PATH if local else _DOWNLOAD)
    return by_name(
        Operation(
            "submit_document",
            submitting,
            LocalSubmission if local else Submission,
            submit.submit_document,
            unlisted=frozenset([*unsuited(traits), *["file"] * local]),
            meta=None if local else {"openai/fileParams": ["file"]},
        ),
        Operation(
            "get_job_status", _STATUS, status.StatusArguments, status.get_job_status, weight=1, read_only=True
        ),
        Operation(
            "get_job_result", reading, results.ResultArguments, results.get_job_result, 1, read_only=not local
        ),
        Operation("cancel_job", _CANCEL, status.JobArguments, status.cancel_job, weight=1, destructive=True),
    )
