"""The arguments of `submit_document`, described for a model that has never seen this server."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from apostil.app.operations.jobs.status import WaitSeconds
from apostil.app.operations.operation import Arguments
from apostil.pipelines import limits
from apostil.pipelines.cleaning import Choice, Settlement
from apostil.pipelines.definition import KindTraits
from apostil.pipelines.edit_request import Action, EditRequest
from apostil.pipelines.finding import Severity

_MAX_TEXT, _MAX_NEW_TEXT, _MAX_CELLS = 10_000, 100_000, 1_000
Filename = Annotated[str, Field(min_length=1, max_length=1024)]
Url = Annotated[str, Field(min_length=1, max_length=8192)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]
_ROUTES = ("content_base64", "url", "source_job_id", "path", "file")
_OF_ONE_DOCUMENT = ("filename", *_ROUTES, "from_copy", "sha256", "extraction")
_FOR_A_COPY = ("annotations", "edits", "author", "from_copy", "clean", "compare_with", "omit")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Words = Annotated[str, Field(max_length=_MAX_TEXT), AfterValidator(_not_blank)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_not_blank)]  # of a place, an id or a person
# A result's {quote, location} may be sent back as it is.
Quote = Annotated[
    str, BeforeValidator(lambda given: given.get("quote") if isinstance(given, dict) else given)
]


class CallerAnnotation(Arguments):
    quote: Words | None = Field(
        None, description="The words to comment on, copied exactly, case too. Keep it short."
    )
    comment: Words | None = Field(None, description="A replacement needs none.")
    replacement: str | None = Field(
        None,
        max_length=_MAX_TEXT,
        description="New wording for the whole quote; empty deletes it. Only what differs is tracked.",
    )
    severity: Severity | None = None
    occurrence: Annotated[int, Field(ge=1)] | Literal["all"] | None = Field(
        None,
        description="Which occurrence of the quote, from 1. A replacement needs it if there are several.",
    )
    block: str | None = Field(
        None,
        max_length=200,
        description="Look only here: b12, 21.2, page 4, Costs!B7. With no quote, all of it, or its formula.",
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.comment is None and self.replacement is None:
            raise ValueError("give a comment, a replacement or both")
        if self.quote is None and not (self.block or "").strip():
            raise ValueError("give a quote, or a block for all of that")
        return self


class CallerEdit(Arguments):
    action: Action
    after: Name | None = None
    before: Name | None = None
    text: Annotated[str, Field(max_length=_MAX_NEW_TEXT), AfterValidator(_not_blank)] | None = None
    cells: list[Annotated[str, Field(max_length=_MAX_TEXT)]] | None = Field(None, max_length=_MAX_CELLS)
    like: Name | None = None
    block: Name | None = None
    through: Name | None = None
    row: bool | None = None
    id: Name | None = None
    author: Name | None = None
    all: bool | None = None
    comment: Words | None = None

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        self.request()
        return self

    def request(self) -> EditRequest:
        return EditRequest(**{name: value for name, value in vars(self).items() if value is not None})


class Cleaning(Arguments):
    changes: Settlement | None = None
    comments: Choice = "remove"
    hidden: Choice = "remove"


class SupportingDocument(Arguments):
    filename: Filename | None = Field(None, description="Alone, this gets an upload command of its own.")
    content_base64: str | None = None
    url: Url | None = None

    @model_validator(mode="after")
    def _comes_one_way(self) -> Self:
        if (self.content_base64 is not None and self.url) or not (self.filename or self.url):
            raise ValueError("give a filename, alone or with one of content_base64 and url")
        return self


class EarlierVersion(Arguments):
    job_id: str | None = None
    from_copy: bool | None = None
    filename: Filename | None = None
    content_base64: str | None = None
    url: Url | None = None

    @model_validator(mode="after")
    def _comes_one_way(self) -> Self:
        routes = [
            n for n in ("job_id", "content_base64", "url", "path") if getattr(self, n, None) is not None
        ]
        if len(routes) > 1 or (not self.filename and routes in ([], ["content_base64"])):
            raise ValueError("give one of job_id, url, and filename (alone, or with content_base64)")
        if self.from_copy and self.job_id is None:
            raise ValueError("from_copy needs job_id, the job whose copy is meant")
        return self


class LocalEarlierVersion(EarlierVersion):
    path: Filename | None = None


_COMPARE_WITH = (
    "The earlier version, in any format: an earlier `job_id` (`from_copy` for its copy), `url` or {}. "
    'Makes a redline or a commented copy; view="differences" lists them, and says which were not `tracked`.'
)


def _check_one_way(given: "Submission | BatchDocument") -> None:
    routes = [name for name in _ROUTES if getattr(given, name, None) is not None]
    if len(routes) > 1:
        raise ValueError(f"give the document one way, not as both {routes[0]} and {routes[1]}")
    if given.from_copy and given.source_job_id is None:
        raise ValueError("from_copy needs source_job_id, the job whose copy is meant")
    if not given.filename and routes in ([], ["content_base64"]):
        raise ValueError(
            "give filename (alone, for an upload command, or with content_base64), url or source_job_id"
        )


class BatchDocument(Arguments):
    filename: Filename | None = None
    content_base64: str | None = None
    url: Url | None = None
    source_job_id: str | None = None
    from_copy: bool | None = None
    sha256: Sha256 | None = None

    @model_validator(mode="after")
    def _comes_one_way(self) -> Self:
        _check_one_way(self)
        return self


class LocalBatchDocument(BatchDocument):
    path: Filename | None = None


class AttachedFile(Arguments):
    model_config = ConfigDict(extra="ignore")

    download_url: Url
    file_id: str
    mime_type: str | None = None
    file_name: str | None = Field(None, max_length=1024)


_DOCUMENTS = "A batch, as one job: each document as above{}. The other arguments apply to each."


class Submission(Arguments):
    filename: Filename | None = Field(
        None,
        description="Alone, the absolute path of a file to upload.",
    )
    content_base64: str | None = Field(None, description="The file, for programs. Never type this yourself.")
    url: Url | None = Field(
        None, description="A public address, or a Google, Dropbox, GitHub, SharePoint or OneDrive link."
    )
    source_job_id: str | None = Field(
        None, description="Use the document of this earlier job of yours again."
    )
    from_copy: bool | None = Field(None, description="With source_job_id: go on from that job's copy.")
    file: AttachedFile | None = Field(None, description="A file attached in ChatGPT.")
    documents: Sequence[BatchDocument] | None = Field(
        None,
        min_length=1,
        max_length=limits.BATCH_DOCUMENTS,
        description=_DOCUMENTS.format("; one `upload_command` sends all"),
    )
    wait_seconds: WaitSeconds = 0
    sha256: Sha256 | None = Field(None, description="The file is checked against this.")
    idempotency_key: str | None = Field(
        None,
        min_length=1,
        max_length=256,
        description="A repeat with the same key returns the first job, free.",
    )
    instructions: str | None = Field(
        None, max_length=50_000, description="For the pipeline's model steps, if any."
    )
    supporting_documents: list[SupportingDocument] | None = Field(
        None,
        max_length=limits.SUPPORTING_DOCUMENTS,
        description="A playbook or style guide, for the pipeline's model steps.",
    )
    annotations: list[CallerAnnotation] | None = Field(
        None,
        max_length=limits.ANNOTATIONS,
        description="Your own comments and rewordings.",
    )
    omit: list[Name] | None = Field(
        None,
        max_length=limits.ANNOTATIONS,
        description='Ids or rules of the pipeline\'s findings to leave out; ["all"] runs no step.',
    )
    edits: list[CallerEdit] | None = Field(
        None,
        max_length=limits.EDITS,
        description=(
            "insert: `after` or `before` a block (b12) or place (21.2), `text` (a paragraph a line, "
            "**bold**, *italic*, no automatic number) or a row's `cells`; "
            "styled as its neighbour or `like` a block. "
            "delete: whole paragraphs from `block`, `through` another, or their `row`. "
            "accept, reject (changes) and resolve, reopen, remove (comments): by `id`, `author` or `all`. "
            "reply: `id` of a comment or change, and `comment`, which the others may also have. "
            "All ids are those before any edit. To change words, use an annotation's replacement."
        ),
    )
    author: Annotated[str, Field(max_length=100), AfterValidator(_not_blank)] | None = Field(
        None, description="The name on your comments and changes."
    )
    track: bool | None = Field(
        None, description="false makes your changes directly, also in slides and cells (=… is a formula)."
    )
    clean: Cleaning | None = Field(
        None,
        description=(
            "Makes a copy to send, after any edits: without personal metadata, comments and hidden content. "
            "`changes` is needed if tracked changes are pending. Tell the user what is `remaining`."
        ),
    )
    compare_with: EarlierVersion | None = Field(
        None, description=_COMPARE_WITH.format("`filename` to upload")
    )
    extraction: dict[str, Any] | list[Any] | None = Field(
        None, description="With source_job_id: the data as you read it in the text view, to be verified."
    )
    sources: dict[str, Quote] | None = Field(
        None, description="Optional: by a value's JSON Pointer, a quote that holds it. Others are looked up."
    )

    @model_validator(mode="after")
    def _makes_one_copy(self) -> Self:
        if self.compare_with and (other := "clean" if self.clean else "edits" if self.edits else None):
            raise ValueError(
                f"give compare_with or {other}, not both; a second job can go on from the first one's copy, "
                "with source_job_id and from_copy"
            )
        return self

    @model_validator(mode="after")
    def _has_data_for_its_sources(self) -> Self:
        if self.sources and self.extraction is None:
            raise ValueError("sources needs extraction, the data whose values it quotes")
        return self

    @model_validator(mode="after")
    def _comes_one_way(self) -> Self:
        if self.documents is None:
            _check_one_way(self)
        elif own := next((name for name in _OF_ONE_DOCUMENT if getattr(self, name, None) is not None), None):
            raise ValueError(f"{own} is for one document, and does not go with documents")
        return self


class LocalSubmission(Submission):
    path: Filename | None = Field(None, description="The absolute path of a file on this machine.")
    documents: Sequence[LocalBatchDocument] | None = Field(
        None,
        min_length=1,
        max_length=limits.BATCH_DOCUMENTS,
        description=_DOCUMENTS.format(", or a folder's `path`"),
    )
    compare_with: LocalEarlierVersion | None = Field(None, description=_COMPARE_WITH.format("`path`"))


def unsuited(traits: KindTraits) -> dict[str, str]:
    """Returns the arguments that pipelines of a kind do not take, each with the reason."""
    if traits.makes_copy:
        return dict.fromkeys(("extraction", "sources"), "only an extraction pipeline takes data")
    return dict.fromkeys(_FOR_A_COPY, "an extraction pipeline makes no copy of the document")
