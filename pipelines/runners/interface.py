"""What a run is given and what it returns, in forms that pass between processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from apostil.pipelines.cleaning import CleanOptions
from apostil.pipelines.definition import Definition
from apostil.pipelines.edit_request import EditRequest
from apostil.pipelines.finding import Finding

COPY, TEXT, DOCUMENT, REPORT = "copy", "text", "document", "report"  # the names of artefacts


class InputFile(Struct, frozen=True):
    """A file that a run reads."""

    filename: str  # as its sender named it
    path: Path


class RunOptions(Struct, frozen=True, omit_defaults=True):
    """What the caller asked for, beyond the pipeline's own steps. A job stores it as it is."""

    annotations: Sequence[Finding] = ()  # the caller's own findings
    instructions: str = ""  # for a model
    edits: Sequence[EditRequest] = ()
    author: str = ""  # in place of the pipeline's
    track: bool = True
    clean: CleanOptions | None = None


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
