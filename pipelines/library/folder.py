"""Finds the files of a folder that belong in its library, without leaving the folder."""

import hashlib
import os
import time
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from apostil.pipelines import limits
from apostil.pipelines.errors import Unreadable
from apostil.pipelines.library.pages import DOCUMENTS, TEXTS, text_of
from apostil.pipelines.library.snapshot import Origin

_IGNORE_FILES = (".mintignore", ".apostilignore")
_SKILLS = ".mintlify/skills/"
_COARSEST_CLOCK = 2  # seconds, on FAT
Rules = tuple[tuple[str, GitIgnoreSpec], ...]  # each with the folder that it is for, the innermost first


class Folder:
    """The folder that a library is synced from."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        if not self.root.is_dir():
            raise Unreadable(f"{root} is not a folder. Name the folder that holds the documentation.")
        self.problems: dict[str, str] = {}  # by path, why it is not in the library

    def files(self) -> dict[str, str]:
        """Returns each page's path, in order, with where its file lies."""
        entries = dict(self._walk("", ()))
        real = {entry.path for entry in entries.values() if not entry.is_symlink()}
        found = {}
        for path, entry in entries.items():
            if not path.isprintable() and any(unicodedata.category(c) in {"Cc", "Cs"} for c in path):
                self.problems[ascii(path)] = "Its name has control characters or is not UTF-8. Rename it."
            elif (target := os.path.realpath(entry) if entry.is_symlink() else entry.path) in real:
                found[unicodedata.normalize("NFC", path)] = target
            else:
                self.problems[path] = (
                    "It is a link to something other than a page of this folder. Copy it in."
                )
        return dict(sorted(found.items()))

    def read_settings(self, path: str) -> str | None:
        """Returns the text of a file that says what is published, if there is one.

        One that cannot be read stops the sync, which might otherwise publish too much.
        """
        file = self.root / path
        try:
            if not file.resolve().is_relative_to(self.root):
                raise Unreadable("It leads out of the folder. Copy it in.")
            return text_of(contents(str(file))[0]) if file.is_file() else None
        except Unreadable as error:
            raise Unreadable(f"{path} cannot be used. {error}") from None

    def _walk(self, prefix: str, rules: Rules) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            entries = list(os.scandir(self.root / prefix))
        except OSError as error:
            self.problems[prefix or "."] = _trouble(error)
            return
        if any(entry.name in _IGNORE_FILES for entry in entries):
            rules = ((prefix, self._rules(prefix)), *rules)
        for entry in entries:
            is_folder = Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()
            path = f"{prefix}{entry.name}{'/' * is_folder}"
            if _unpublished(path, entry.name) or _ignored(path, rules):
                continue
            if is_folder and not entry.is_symlink():
                yield from self._walk(path, rules)
            elif is_folder or (
                path.lower().endswith(TEXTS + DOCUMENTS) and (entry.is_symlink() or entry.is_file())
            ):
                yield path, entry

    def _rules(self, prefix: str) -> GitIgnoreSpec:
        text = "\n".join(self.read_settings(prefix + name) or "" for name in _IGNORE_FILES)
        try:
            return GitIgnoreSpec.from_lines(unicodedata.normalize("NFC", text).splitlines())
        except ValueError as error:
            raise Unreadable(
                f"An ignore file in {self.root / prefix} is wrong ({error}). Correct it."
            ) from None


def contents(file: str) -> tuple[bytes, Origin]:
    """Returns a file's bytes, and what identifies them."""
    try:
        status = Path(file).stat()
        limits.check_size(status.st_size)
        # A file that has just changed may change again within one tick of its disk's clock.
        stamp = _stamp(status) if time.time() - status.st_ctime > _COARSEST_CLOCK else ()
        data = Path(file).read_bytes()
    except OSError as error:
        raise Unreadable(_trouble(error)) from None
    return data, Origin(hashlib.sha256(data).hexdigest(), len(data), int(status.st_mtime), stamp)


def is_unchanged(file: str, origin: Origin) -> bool:
    """Returns whether a file is known, without opening it, to be the one that was read."""
    try:
        return _stamp(os.stat(file)) == origin.stamp  # noqa: PTH116
    except OSError:
        return False


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _trouble(error: OSError) -> str:
    return f"It cannot be opened ({error.strerror}). Check its permissions."


def _unpublished(path: str, name: str) -> bool:
    """Returns whether this is a dot file, a lock file of Office, or an installed package.

    Skills may lie in the dot folder where Mintlify keeps them.
    """
    if path.startswith(".mintlify/") and not name.startswith(".", path == ".mintlify/"):
        return not (_SKILLS.startswith(path) or path.startswith(_SKILLS))
    return name.startswith((".", "~$")) or name == "node_modules"


def _ignored(path: str, rules: Rules) -> bool:
    for prefix, spec in rules:
        ignored = spec.check_file(unicodedata.normalize("NFC", path[len(prefix) :])).include
        if ignored is not None:
            return ignored
    return False
