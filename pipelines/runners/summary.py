"""A result's summary: what was found, what the copy got, and what was not checked."""

from collections import Counter
from collections.abc import Iterable, Sequence

from apostil.pipelines import limits
from apostil.pipelines.cleaning import Cleaned, CleanOptions
from apostil.pipelines.document import Document
from apostil.pipelines.document.changes import OutcomeKind
from apostil.pipelines.edit_request import EditResult
from apostil.pipelines.finding import SEVERITIES, Annotation

_OUTCOMES: dict[OutcomeKind, str] = {
    "tracked": "tracked",
    "changed": "changed",
    "suggested": "only suggested",
    "commented": "commented",
    "present": "already there",
    "not_found": "not found",
    "ambiguous": "not written",
    "refused": "not written",
}
_SOME, _NEARLY_ALL = 0.1, 0.8  # shares of the text
_AROUND_THE_BODY = {"header", "footer"}
_UNCHANGED = "The copy is the same as the original."
_INCOMPLETE = "Parts of the document were not reviewed; see the warnings."


def gaps(document: Document[object], *, has_steps: bool, foreign_share: float, dropped: int) -> list[str]:
    """Returns a sentence on each thing that was not checked or not reported."""
    found = []
    if has_steps and not any(
        block.text.strip() and block.story not in _AROUND_THE_BODY for block in document.blocks
    ):
        found.append("No text was read from the body of the document, so none was checked.")
    elif foreign_share >= _SOME:
        part = (
            "the text" if foreign_share >= _NEARLY_ALL else f"about {round(foreign_share, 1):.0%} of the text"
        )
        found.append(
            f"The wording of {part} was not checked: its language was not recognised as English, French or "
            "German, which are those that the built-in checks know."
        )
    if dropped:
        found.append(
            f"{counted(dropped, 'finding')} past the limit of {limits.ANNOTATIONS:,} went unwritten; "
            "errors were kept first, then warnings."
        )
    return found


def summarise(
    annotations: Sequence[Annotation],
    edits: Sequence[EditResult],
    gaps: Sequence[str],
    *,
    has_steps: bool,
    warned: bool,
    incomplete: bool,
    omitting: bool,
) -> str:
    """Returns the summary.

    `warned` is for a reader's warnings, `incomplete` for a review with holes, and `omitting` for `omit`.
    """
    none = "No findings but those omitted" if omitting else "No findings"
    gaps = [*gaps, _INCOMPLETE] if incomplete else gaps
    counts = _edit_counts(edits)
    if annotations:
        return " ".join([*counts, _counts(annotations), *gaps])
    if edits:
        return " ".join([*counts, *(gaps or [f"{none}."] * has_steps)])
    if gaps:
        return " ".join([*gaps, _UNCHANGED])
    if not has_steps:
        cause = "every step was omitted" if omitting else "the pipeline has no steps"
        return f"Nothing was checked: {cause}, and no annotations were given. {_UNCHANGED}"
    return f"{none}{' in what was read; see the warnings' if warned else ''}. {_UNCHANGED}"


def summarise_cleaning(
    copy: Cleaned,
    own: Sequence[Annotation],
    edits: Sequence[EditResult],
    findings: Sequence[Annotation],
    gaps: Sequence[str],
    *,
    rejecting: bool,
) -> str:
    """Returns the summary of a job that cleans. `own` are the caller's annotations."""
    said = [*_edit_counts(edits), *([_counts(own)] if own else [])]
    counts = {one.kind: one.count for one in copy.removed}
    if settled := counts.pop("tracked change", 0):
        said.append(f"{counted(settled, 'tracked change')} {'rejected' if rejecting else 'accepted'}.")
    if removed := ", ".join(f"{kind} ({count:,})" for kind, count in counts.items()):
        said.append(f"Removed: {removed}.")
    elif not settled:
        said.append("There was nothing to remove.")
    if left := Counter(one.kind for one in copy.remaining):
        kinds = ", ".join(f"{kind} ({counted(count, 'place')})" for kind, count in left.items())
        said.append(f"A recipient could still find: {kinds}.")
    return " ".join([*said, *_only_listed(findings), *gaps])


def summarise_comparison(
    compared: str, own: Sequence[Annotation], findings: Sequence[Annotation], gaps: Sequence[str]
) -> str:
    """Returns the summary of a job that compares, which leads with the comparison's own."""
    return " ".join([compared, *([_counts(own)] if own else []), *_only_listed(findings), *gaps])


def _only_listed(findings: Sequence[Annotation]) -> list[str]:
    return [f"Listed and not written: {counted(len(findings), 'finding')}."] * bool(findings)


def undone_by_cleaning(outcomes: Sequence[OutcomeKind], options: CleanOptions) -> list[str]:
    """Returns a warning if cleaning took out again what the same job wrote."""
    undone = {"commented", "suggested"} if options.comments == "remove" else set()
    undone |= {"tracked"} if options.changes == "reject" else set()
    count = sum(outcome in undone for outcome in outcomes)
    return [f"`clean` came after your edits and annotations, and undid {count:,} of them."] * bool(count)


def before_sending(comments: int, *, named: bool) -> list[str]:
    """Returns a warning if a document has comments, or properties that name someone."""
    has = [counted(comments, "comment")] * bool(comments) + ["personal metadata, such as its author"] * named
    return [f"The document still has {' and '.join(has)}. Before it is sent, `clean` removes that."] * bool(
        has
    )


def _edit_counts(edits: Sequence[EditResult]) -> list[str]:
    return [f"{counted(len(edits), 'edit')}: {_by_outcome(edit.outcome for edit in edits)}."] * bool(edits)


def _counts(annotations: Sequence[Annotation]) -> str:
    severities = Counter(annotation.severity for annotation in annotations)
    by_severity = ", ".join(f"{severities[name]:,} {name}" for name in SEVERITIES if severities[name])
    by_outcome = _by_outcome(annotation.outcome for annotation in annotations)
    return f"{counted(len(annotations), 'finding')} ({by_severity}): {by_outcome}."


def _by_outcome(kinds: Iterable[OutcomeKind]) -> str:
    outcomes = Counter(map(_OUTCOMES.__getitem__, kinds))
    return ", ".join(
        f"{outcomes[name]:,} {name}" for name in dict.fromkeys(_OUTCOMES.values()) if outcomes[name]
    )


def counted(count: int, noun: str) -> str:
    """Returns the number with its noun, such as "2 findings"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
