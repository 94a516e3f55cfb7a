"""What a model that has never seen this server reads of a pipeline's four tools.

Clients cut a description at 2 KB, of which a pipeline's own may take 800 bytes. The whole listing, with the
arguments in `submission`, stays under 3,500 tokens.
"""

STATUS = "A job's status and progress. get_job_result waits too, so this is seldom needed."
CANCEL = "Stops a job. Returns its status: cancelled, or how it had already ended."

_UPLOAD = (
    "Give a `url`, or only `filename` (the absolute path): then run the `command` in `uploads` "
    "(`windows_command` in PowerShell) or, with no shell, give the user `page_url`; then call get_job_result."
)
_PATH = "Give a file's absolute `path`, or a `url`."
_WAIT = "Never type base64. Always pass wait_seconds=45: a job that has its file then returns its `result`."
_TAKES = {
    "document": (
        "Takes Word, PDF, PowerPoint, Excel and OpenDocument files, and returns a copy in the same format "
        "with native comments and tracked changes."
    ),
    "extraction": "Takes PDF, Office and OpenDocument files and pictures, and returns JSON with evidence.",
}
_RECIPES = {
    "document": (
        "Submit once, read with get_job_result's views, then submit again with `source_job_id` and all of "
        "your work:\n"
        "- Comment or reword: `annotations`. To change a slide or cell, add track=false.\n"
        "- Add or delete clauses, accept or reject changes, answer comments: `edits`, with ids from the "
        "views `changes` and `comments`.\n"
        "- What did they change, tracked or not? The new file, and `compare_with` the old.\n"
        "- A copy to send: `clean`.\n"
        "- Many files: `documents`.\n"
        'The pipeline\'s own findings go into the copy too. omit=["all"] skips them: use it to only '
        "read, compare or clean, and with `author` for a copy that goes to the other side."
    ),
    "extraction": (
        'If the job fails with model_not_configured, be the model: read view="text", which has the `schema`, '
        "then submit `source_job_id` with `extraction`. For many files, use `documents`."
    ),
}
_RESULT = {
    "document": (
        "By default, a job's summary, findings and copy. {delivery} Pass on its `warnings`. Check each "
        "`outcome`: only tracked and changed alter the words, and `reason` says why one is less.\n"
        "Other views read the document as submitted, without this job's changes:\n"
        "- text: Markdown with block ids such as [b12], as if changes were accepted. In a long document, "
        "first find the place for `at` with\n"
        "- search (with `query`; a batch too), or the longer outline (clauses, slides, sheets).\n"
        "- changes, comments: pending ones, with their ids.\n"
        "- differences: after `compare_with`. tracked=false means changed without showing it.\n"
        "- formulas: a workbook's.\n"
        "- image: the page of the copy that holds `at`, to see a chart or check your work."
    ),
    "extraction": (
        "By default, a job's `extraction`, whether it is `valid`, each value's quote in `sources`, and "
        "`warnings` to pass on; a batch has a workbook at `table_url`. A next page continues the arrays. The "
        "view text reads the document, outline and search find a place for `at`, and image shows its page."
    ),
}
_DOWNLOAD = "Save the copy with `curl -fsS -o FILENAME DOWNLOAD_URL`, or give the user that link."
_OUTPUT_PATH = "The copy of a `path` is saved beside it, at `output_path`."


def of_submit(kind: str, purpose: str, *, local: bool) -> str:
    ways = f"{_TAKES[kind]} {_PATH if local else _UPLOAD} {_WAIT}"
    return "\n\n".join(filter(None, [purpose, ways, _RECIPES[kind]]))


def of_result(kind: str, *, local: bool) -> str:
    return _RESULT[kind].format(delivery=_OUTPUT_PATH if local else _DOWNLOAD)
