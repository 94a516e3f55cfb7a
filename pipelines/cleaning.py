"""Makes a copy that is fit to send, and reads it back to be sure."""

import re
from collections import Counter
from collections.abc import Container, Hashable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from apostil.pipelines import formats
from apostil.pipelines.apply import apply
from apostil.pipelines.document import FURNITURE, Block, Document, revisions
from apostil.pipelines.document.changes import Accept, Reject
from apostil.pipelines.document.folding import SOFT_HYPHEN, squeezed
from apostil.pipelines.errors import ChangesPending, PasswordProtected, Unreadable
from apostil.pipelines.formats.cleaning.sweep import WHOLE_FILE, Kind, Sweep

Settlement = Literal["accept", "reject", "keep"]
Choice = Literal["remove", "keep"]
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


class CleanOptions(Struct, frozen=True, omit_defaults=True):
    """The arguments of `clean`, as a job stores them."""

    changes: Settlement | None = None
    comments: Choice = "remove"
    hidden: Choice = "remove"


class Removed(Struct, frozen=True):
    """How much of one kind the copy no longer has."""

    kind: str
    count: int


class Remaining(Struct, frozen=True):
    """Something that a recipient could still find."""

    kind: str
    location: str  # in the copy


@dataclass(frozen=True)
class Cleaned:
    """A copy to send."""

    data: bytes
    removed: list[Removed]
    remaining: list[Remaining]
    warnings: list[str]


class CleaningFault(Exception):
    """The copy is not what it should be. That is a bug of ours, and the copy is not handed over."""


def clean(
    document: Document[Any],
    changes: Settlement | None = None,
    comments: Choice = "remove",
    hidden: Choice = "remove",
) -> Cleaned:
    """Returns a copy without personal metadata, and by default without comments and hidden content.

    Raises `ChangesPending` if the document has tracked changes and `changes` does not settle or keep them.
    """
    if changes not in {None, *get_args(Settlement)} or not {comments, hidden}.issubset(get_args(Choice)):
        raise ValueError("changes is accept, reject or keep; comments and hidden are remove or keep")
    pending = len(revisions.grouped(document))
    settled = document if changes == "keep" or not pending else _settled(document, changes, pending)
    authors = [one.author for one in settled.comments] + [one.author for one in settled.revisions]
    first, second = (
        Sweep(comments=comments == "remove", hidden=hidden == "remove", listing=listing, authors=authors)
        for listing in (False, True)
    )
    data = formats.sweep(settled, first)
    copy = _read_back(data)
    formats.sweep(copy, second)
    _check(settled, copy, first, second)
    _list_what_was_read(copy, second)
    _list_names_in_comments(copy, set(authors), second)
    removed = Counter[Kind]({"tracked change": pending if settled is not document else 0}) + first.removed
    if count := len(document.comments) - len(copy.comments):
        removed["comment"] = max(count, removed["comment"] * (document.format == "pdf"))
    return Cleaned(
        data,
        [Removed(kind, count) for kind, count in removed.items()],
        [Remaining(kind, location) for kind, location in second.remaining],
        first.warnings,
    )


def _settled(document: Document[Any], changes: Settlement | None, count: int) -> Document[Any]:
    if changes is None:
        raise ChangesPending(
            f"The document has pending tracked changes ({count:,}). Say what becomes of them: "
            "`changes` is accept, reject or keep."
        )
    if changes == "accept" and _is_workbook(document):
        return replace(
            document, revisions=()
        )  # its cells have the new values, and the sweep drops the record
    ids = tuple(revision.id for revision in document.revisions)
    copy = apply(document, [Accept(ids) if changes == "accept" else Reject(ids)])
    settled = _read_back(copy.data)
    if not settled.revisions:
        return settled
    if not (reason := copy.outcomes[0].reason):
        raise CleaningFault("tracked changes are left")
    raise ChangesPending(
        f"The tracked changes could not be {changes}ed. {reason} "
        "Settle them in the file's own program, or send them with `changes` set to keep."
    )


def _read_back(data: bytes) -> Document[Any]:
    try:
        return formats.read(data)
    except (Unreadable, PasswordProtected) as error:
        raise CleaningFault("the copy cannot be read") from error


def _check(original: Document[Any], copy: Document[object], first: Sweep, second: Sweep) -> None:
    """Raises `CleaningFault` if the copy still holds what was to go, or shows anything else than it did."""
    if second.removed:
        raise CleaningFault(f"a second sweep still finds: {', '.join(second.removed)}")
    if copy.revisions and not original.revisions:
        raise CleaningFault("tracked changes are left")
    if first.comments and copy.comments:
        raise CleaningFault("comments are left")
    declared = {location for _, location in second.remaining}
    if first.hidden and not _is_workbook(copy):
        left = (block for block in copy.blocks if block.concealed and block.text.strip())
        if any(block.location not in declared for block in left) or any(part.hidden for part in copy.parts):
            raise CleaningFault("hidden content is left")
    renumbered = set[str]()
    if copy.format == "pptx" and len(copy.parts) != len(original.parts):
        renumbered = {str(original.source.shown_number(slide)) for slide in original.source.slides}
    sheets = {part.name for part in copy.parts}
    before, after = (_visible(one, sheets, renumbered) for one in (original, copy))
    # The text of a PDF's hidden layers is read like any other.
    if after - before or (before - after and not first.removed["hidden layer"]):
        raise CleaningFault("the visible text or the figures have changed")


def _visible(document: Document[object], sheets: set[str], renumbered: Container[str]) -> Counter[Hashable]:
    """Returns what the document shows, and all cells of these `sheets`.

    The `renumbered` slide numbers are left out, since fields in the text follow them.
    """
    shown = [block for block in document.blocks if not block.concealed and block.story != "alt text"]
    if document.format == "pdf":  # whose lines are grouped anew once hidden ones have gone
        letters = Counter[Hashable](
            "".join(squeezed(block.label + block.text) for block in shown if block.story != "text box")
        )
        return letters - Counter(dict.fromkeys(f"-{SOFT_HYPHEN}", letters.total()))
    words = [_words(block, renumbered) for block in shown if block.text.strip()]
    found = Counter[Hashable](one for one in words if one[0] not in FURNITURE)
    found.update({one for one in words if one[0] in FURNITURE})  # which is read once, or once for each page
    for block in document.blocks if _is_workbook(document) else ():
        if (
            (cell := block.cell)
            and cell.table < len(document.parts)
            and document.parts[cell.table].name in sheets
        ):
            found[block.location, cell.value, cell.formula] += 1
    return found


def _words(block: Block, renumbered: Container[str]) -> tuple[str, str]:
    text = block.text
    if renumbered:
        text = _NUMBER.sub(lambda number: "" if number[0] in renumbered else number[0], text)
    return block.story, squeezed(block.label + text)


def _is_workbook(document: Document[object]) -> bool:
    return document.format in {"xlsx", "ods"}


def _list_what_was_read(copy: Document[object], sweep: Sweep) -> None:
    """Adds to what remains the comments, changes and hidden parts that the reader found in the copy."""
    for comment in copy.comments:
        sweep.leave("comment", comment.location)
    for change in revisions.grouped(copy):
        sweep.leave(
            "tracked change", WHOLE_FILE if change.block is None else copy.blocks[change.block].location
        )
    for part in copy.parts:
        if part.hidden and part.kind == "sheet":
            sweep.leave("hidden sheet", part.name)


def _list_names_in_comments(copy: Document[object], authors: set[str], sweep: Sweep) -> None:
    """Lists the comments whose words give away an author, as LibreOffice's "Reply to …" does."""
    names = authors - {"", *(comment.author for comment in copy.comments)}
    if names and copy.comments:
        named = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
        for comment in copy.comments:
            if named.search(comment.text):
                sweep.leave("author name", comment.location)
