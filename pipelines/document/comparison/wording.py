"""Puts differences into words: the comment on each, and the summary of all."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from apostil.pipelines.document.comparison.difference import Difference, DifferenceKind, Subject
from apostil.pipelines.document.model import Document

_MAX_IN_COMMENT, _MAX_IN_SUMMARY = 1000, 70  # characters of a quote
_MAX_NAMED = 5  # differences in a summary
_UNRELATED = "The two documents have next to nothing in common; check that they are the right ones."
_WHOLE: set[Subject] = {"paragraph", "row", "column", "cell", "table", "sheet", "slide", "link", "object"}
_IN_CELLS: dict[Subject, str] = {
    "value": "The value changed",
    "formula": "The formula changed",
    "formula to value": "The formula became a typed value",
    "value to formula": "The typed value became a formula",
}


class Circumstances(NamedTuple):
    """What a summary has to say beside the differences."""

    has_pending: bool  # the new version has tracked changes
    is_redline: bool
    scanned: bool
    recalculated: int
    updated: int  # differences that are only a field's printed value
    unrelated: bool
    unmarked: bool  # a warning names what the redline could not show


def location(new: Document[object], difference: Difference) -> str:
    """Returns where a difference is in the new version."""
    return difference.location or (
        new.blocks[difference.block].location if difference.spans else "the document"
    )


def note(difference: Difference) -> str:
    """Returns what is to be said beside a difference's old and new words."""
    said = [difference.note]
    if difference.kind == "replaced" and difference.subject in _IN_CELLS:
        said.insert(0, f"{_IN_CELLS[difference.subject]}.")
    if difference.undoes is not None:
        said.insert(0, f"It undoes a pending change{f' by {difference.undoes}' * bool(difference.undoes)}.")
    return " ".join(filter(None, said))


def comment(difference: Difference, *, concealed: bool, has_pending: bool) -> str:
    """Returns the comment on a difference. One on `concealed` words repeats none of them."""
    if concealed:
        said = [f"{difference.kind.capitalize()}: hidden text or speaker notes, which are not repeated here."]
    else:
        said = [_described(difference, _MAX_IN_COMMENT), note(difference)]
    if has_pending:
        said.append("Tracked." if difference.tracked else "Not tracked.")
    return " ".join(filter(None, said))


def summary(new: Document[object], found: Sequence[Difference], circumstances: Circumstances) -> str:
    """Returns the summary, which leads with what the new version does not show as tracked."""
    worded = [one for one in found if one.kind != "formatted"]
    untracked = sorted((one for one in worded if not one.tracked), key=_urgency)
    kinds = Counter(one.kind for one in found)
    counts = ", ".join(f"{kinds[kind]:,} {kind}" for kind in get_args(DifferenceKind) if kinds[kind])
    total = f"{_counted(len(found), 'difference')} ({counts})"
    if not found:
        said = [
            "No differences that could be marked; see the warnings."
            if circumstances.unmarked
            else "No differences."
        ]
    elif circumstances.unrelated:
        said = [_UNRELATED, f"In all, {total}."]
    elif not circumstances.has_pending:
        said = [f"{total}, none of them tracked in the newer file{_named(new, untracked)}"]
    elif untracked:
        lead = _not_tracked(len(untracked), "content")
        said = [
            lead + _named(new, untracked),
            f"In all, {total}; {sum(one.tracked for one in found):,} tracked.",
        ]
    elif loose := [one for one in found if not one.tracked]:
        lead = _not_tracked(len(loose), "formatting")
        said = [f"{lead}; all in content are.", f"In all, {total}."]
    else:
        said = [f"{total}, all tracked in the newer file."]
    if circumstances.recalculated:
        said.append(f"Unchanged formulas with another result: {circumstances.recalculated:,}.")
    if circumstances.updated:
        said.append(f"Dates and numbers in fields that printing updated: {circumstances.updated:,}.")
    if circumstances.scanned:
        said.append(
            "A scan was read by OCR, which can misread: check each difference, and figures, on the page."
        )
    if found:
        copy = "is a redline" if circumstances.is_redline else "has a comment on each"
        said.append(f"The copy {copy}.")
    return " ".join(said)


def _urgency(difference: Difference) -> tuple[bool, bool]:
    """Puts an undone change first, and mere punctuation last."""
    words = difference.old + difference.new
    return difference.undoes is None, bool(words) and not any(map(str.isalnum, words))


def _named(new: Document[object], found: Sequence[Difference]) -> str:
    """Returns the end of a sentence, with the first few differences."""
    if not found:
        return "."
    named = [
        _briefly(new, one) + ", which undoes a pending change" * (one.undoes is not None)
        for one in found[:_MAX_NAMED]
    ]
    more = [f"and {len(found) - len(named):,} more"] * (len(found) > len(named))
    return f": {'; '.join([*named, *more])}."


def _briefly(new: Document[object], one: Difference) -> str:
    was, now = _quoted(one.old, _MAX_IN_SUMMARY), _quoted(one.new, _MAX_IN_SUMMARY)
    if one.kind == "replaced" and one.old:
        return f"{location(new, one)}: {was} → {now}"
    if one.kind == "deleted" and one.old_location:
        return f"the former {one.old_location}: deleted {was}"
    described = _described(one, _MAX_IN_SUMMARY).replace(":", "", 1).removesuffix(".")
    return f"{location(new, one)}: {described[0].lower()}{described[1:]}"


def _described(one: Difference, limit: int) -> str:
    what = f" {one.subject}" * (one.subject in _WHOLE)
    old, new = _quoted(one.old, limit), _quoted(one.new, limit)
    if one.kind == "moved":
        return f"Moved{what} from {one.old_location}."
    if one.kind == "formatted":
        return f"Was {old}." if one.old.strip() and one.old != one.new else ""
    if not (one.old or one.new):
        return f"{one.kind.capitalize()}{what}."
    if one.kind == "inserted":
        return f"Inserted{what}: {_quoted(one.new, min(limit, 200))}."
    if one.kind == "deleted":
        return f"Deleted{what}{f' ({one.old_location})' * bool(one.old_location)}: {old}."
    return f"Replaced {old} with {new}."


def _quoted(words: str, limit: int) -> str:
    words = " ".join(words[: 4 * limit].replace("\u00ad", "").split())
    return f"“{words if len(words) <= limit else words[:limit] + '…'}”"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _not_tracked(count: int, what: str) -> str:
    verb = "is" if count == 1 else "are"
    return f"{_counted(count, 'difference')} in {what} {verb} not tracked in the newer file"
