"""The outcome of a note, from what a Word or OpenDocument writer did with it."""

from apostil.pipelines.finding import Outcome
from apostil.pipelines.note import Note

_ONLY_SUGGESTED = "The file already has this suggestion in a comment. The words are unchanged."
_WITHHELD = "A suggestion would show hidden text."


def uncommented(note: Note, *, tracked: bool, obstacle: str) -> Outcome | None:
    """Returns the outcome of a note that gets no comment, since it would have nothing to say."""
    if note.comment or note.replacement is None:
        return None
    if tracked:
        return Outcome("tracked")
    return Outcome("refused", f"{obstacle} {_WITHHELD}".lstrip()) if note.discreet else None


def outcome(
    note: Note, *, said: bool, tracked: bool = False, obstacle: str = "", displaced: str = ""
) -> Outcome:
    """Returns the outcome of a note with a comment, which the file may already have `said`.

    `obstacle` is why its replacement is not tracked, and `displaced` why the comment is not on its words.
    """
    if tracked:
        return Outcome("tracked", "" if said else displaced)
    if note.replacement is None:
        return Outcome("present") if said else Outcome("commented", displaced)
    if said:
        return Outcome("present", "" if note.discreet else _ONLY_SUGGESTED)
    return Outcome("suggested", obstacle)
