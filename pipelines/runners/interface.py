"""What a run is given and what it returns, in forms that pass between processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import Struct

from apostil.pipelines.cleaning import CleanOptions
from apostil.pipelines.definition import Definition
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.errors import ModelNotConfigured
from apostil.pipelines.finding import Finding

COPY, TEXT, DOCUMENT, REPORT = "copy", "text", "document", "report"  # the names of artefacts
MODEL_FINDINGS = "model-findings"  # likewise, of a run that asked a model to review
TABLE = "table"  # a batch's workbook; its `COPY` is a ZIP


class InputFile(Struct, frozen=True):
    """A file that a run reads."""

    filename: str  # as its sender named it
    path: Path


class CallerExtraction(Struct, frozen=True):
    """The data that a caller extracted in a model's place."""

    data: Any
    quotes: dict[str, str]  # by JSON Pointer


class RunOptions(Struct, frozen=True, omit_defaults=True):
    """What the caller asked for, beyond the pipeline's own steps. A job stores it as it is."""

    annotations: Sequence[Finding] = ()  # the caller's own findings
    instructions: str = ""  # for a model
    edits: Sequence[EditRequest] = ()
    author: str = ""  # in place of the pipeline's
    track: bool = True
    clean: CleanOptions | None = None
    omit: Sequence[str] = ()  # ids or rules of the pipeline's findings, or "all"
    extraction: CallerExtraction | None = None


@dataclass(frozen=True)
class RunInput:
    """One run of a pipeline."""

    definition: Definition
    document: InputFile
    folder: Path  # the run's own, for its artefacts and working files
    supporting: Sequence[InputFile] = ()
    options: RunOptions = RunOptions()  # noqa: RUF009
    spare_cores: int = 0  # that nothing else is using
    earlier: InputFile | None = None  # the version to compare the document with
    model_findings: Path | None = None  # an earlier run's `MODEL_FINDINGS`, so that no model is asked
    one_of_many: bool = False  # the document is in a batch, or on the command line

    @property
    def seldom_read(self) -> bool:
        """Whether its views are unlikely to be asked for: a caller who writes has done the reading."""
        options = self.options
        return self.one_of_many or bool(
            options.annotations or options.edits or options.clean or options.extraction
        )


class EndedDocument(Struct, frozen=True):
    """How one document of a batch ended, with those of its artefacts that the batch collects."""

    job_id: str
    filename: str
    status: str
    error_code: str
    error_message: str
    report: Path | None
    copy: InputFile | None
    compared: Path | None  # its `DOCUMENT`, if that has the differences from an earlier version

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.report, self.copy and self.copy.path, self.compared) if path]


class Artefact(Struct, frozen=True, omit_defaults=True):
    """A file that a run made."""

    name: str  # what it is, such as `COPY`; a run has at most one of each
    file: str  # its name in the run's folder
    media_type: str
    download_name: str = ""  # empty for one that is not handed out
    sha256: str = ""  # of the copy only


class RunResult(Struct, frozen=True):
    """The little that a job's record keeps of a run. All else is in the artefacts."""

    format: str  # of the document
    pages: int
    artefacts: tuple[Artefact, ...]

    def artefact(self, name: str) -> Artefact | None:
        """Returns the artefact of this name, if the run made one."""
        return next((artefact for artefact in self.artefacts if artefact.name == name), None)

    def adding(self, artefact: Artefact) -> "RunResult":
        return RunResult(self.format, self.pages, (*self.artefacts, artefact))


class OnlyRead(ModelNotConfigured):
    """A run that read its document and then lacked a model. Its `result` has the text, and no report."""

    def __init__(self, message: str, result: RunResult) -> None:
        super().__init__(message)
        self.result = result
