"""What a step or a caller says about some words, and how a result reports it."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from apostil.pipelines.document import Span
from apostil.pipelines.document.anchor import Query
from apostil.pipelines.document.changes import OutcomeKind

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first
CALLER = "caller"  # the rule of the caller's own annotations


class Repeat(NamedTuple):
    """A further place that a finding corrects, with no comment of its own."""

    spans: Sequence[Span]
    replacement: str


class Finding(Struct):
    """A comment on some words, a replacement for them, or both.

    A step that knows where the words are gives `spans`; otherwise `quote` is searched for.
    """

    comment: str = ""
    quote: str = ""
    spans: Sequence[Span] = ()
    rule: str = CALLER
    severity: Severity = "info"
    replacement: str | None = None
    occurrence: int | Literal["all"] | None = None  # from 1
    block: str | None = None  # a block id or a location
    repeats: Sequence[Repeat] = ()
    discreet: str | None = None  # the comment for the copy, where `comment` would show concealed words
    id: str = ""  # of a step's finding, from `identified`

    @property
    def query(self) -> Query:
        return Query(self.quote, self.block, self.occurrence, self.replacement is not None, self.spans)


class Annotation(Struct, omit_defaults=True):
    """A finding as a result reports it."""

    id: str
    quote: str
    comment: str
    severity: Severity
    rule: str
    location: str
    block: str | None
    placed: bool
    outcome: OutcomeKind
    reason: str | None = None  # why the outcome is less than was asked
    replacement: str | None = None
    occurrence: int = 1  # in its block
    places: int = 1  # how many the finding is on
    spans: tuple[Span, ...] = ()  # of its first place; stored with the job, and not shown to callers


def is_id(name: str) -> bool:
    """Says whether a name has the form of the id of a step's finding."""
    return re.fullmatch("f[0-9a-f]{8}", name) is not None


def identified(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Gives each finding its id, which is the same whenever the same thing is said of the same words."""
    taken: set[bytes] = set()
    for finding in findings:
        said = f"{finding.rule} {[tuple(span) for span in finding.spans]} {finding.quote} {finding.comment}"
        digest = said.encode(errors="replace")
        while (digest := hashlib.blake2s(digest, digest_size=4).digest()) in taken:
            digest += len(taken).to_bytes(4)
        taken.add(digest)
        finding.id = f"f{digest.hex()}"
        yield finding
